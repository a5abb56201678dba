"""The `calolab` command. Each subcommand imports what it needs, so `--help` is instant."""

import argparse
import sys
from pathlib import Path

from calolab.errors import CalolabError


def _run(arguments: argparse.Namespace, others: list[str]) -> None:
    from calolab.pipeline.launch import launch

    launch(arguments.preset, arguments.configfile, arguments.set, arguments.profile, others)


def _generate(arguments: argparse.Namespace) -> None:
    from calolab.jets.command import generate_command

    generate_command(arguments.n, arguments.output, arguments.model, arguments.seed)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="calolab", description="Reproduce calorimeter machine-learning papers."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run the workflow in the current folder",
        usage="calolab run [STUDY ...] [options] [Snakemake's options]",
        description="Run the named studies, or all of them, on all cores. Other options, such as "
        "-n, --cores and --directory, go to Snakemake.",
        allow_abbrev=False,
    )
    run.add_argument("--preset", help="quick (the default), desktop, paper or smoke")
    run.add_argument(
        "--configfile", type=Path, action="append", default=[], help="a YAML file of settings"
    )
    run.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, by dotted key"
    )
    run.add_argument("--profile", metavar="NAME", help="slurm, or a Snakemake profile of your own")
    run.set_defaults(command=_run, passes_on=True)

    generate = commands.add_parser(
        "generate",
        help="sample jets from a trained generator",
        description="Sample jet images, and write them in the ML4SCI HDF5 layout.",
    )
    generate.add_argument("-n", type=int, required=True, help="how many jets")
    generate.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.h5")
    generate.add_argument(
        "--model", type=Path, help="a generator's file; by default, that of a run under results/"
    )
    generate.add_argument("--seed", type=int, default=1, help="another seed gives other jets")
    generate.set_defaults(command=_generate)
    return parser


def main() -> None:
    parser = build_parser()
    arguments, others = parser.parse_known_args()
    try:
        if getattr(arguments, "passes_on", False):
            arguments.command(arguments, others)
        else:
            arguments.command(parser.parse_args())
    except CalolabError as error:
        sys.exit(f"calolab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
