"""`calolab predict` and `calolab export`."""

import glob
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from calolab.apply.outputs import WRITERS
from calolab.apply.predictor import Columns
from calolab.commands.models import code_of, model_file, predictor_of, reader_of
from calolab.config import Config, WholeConfig, known_study, load_config, merge, parse_assignment
from calolab.errors import CalolabError
from calolab.memory import keep_freed_memory
from calolab.paths import as_typed, example_file
from calolab.training.model_file import read_model
from calolab.user_outputs import refuse_to_replace, replacing
from calolab.yaml_files import read_config_file


@dataclass(frozen=True)
class Options:
    """What both commands take."""

    study: str
    output: Path
    model: Path | None
    config_files: Sequence[Path]
    assignments: Sequence[str]
    tree: str | None
    branches: Sequence[str]

    def config(self) -> Config:
        """As for `calolab run`, but `--set` may leave out the study's name."""
        known_study(self.study)
        assigned = [
            tree if tree.keys() <= WholeConfig.model_fields.keys() else {self.study: tree}
            for tree in map(parse_assignment, self.assignments)
        ]
        layout: dict[str, Any] = {"branches": {}} | ({"tree": self.tree} if self.tree else {})
        for pair in self.branches:
            ours, _, theirs = pair.partition("=")
            if not theirs:
                raise CalolabError(f"--branch {pair}: expected OURS=YOURS")
            layout["branches"][ours] = theirs
        files = map(read_config_file, self.config_files)
        return load_config(merge({}, *files, *assigned, {self.study: {"layout": layout}}))


def _tell(line: str) -> None:
    print(f"calolab: {line}", file=sys.stderr)


def _files(patterns: Sequence[str]) -> Iterator[Path]:
    """Each is opened now, so that a slip in the last name does not show after an hour."""
    for pattern in patterns:
        typed = as_typed(pattern)
        matches = [] if typed.exists() else sorted(glob.glob(str(typed), recursive=True))  # noqa: PTH207
        for path in map(Path, matches) if matches else [typed]:
            try:
                path.open("rb").close()
            except OSError as error:
                raise CalolabError(f"{path}: {error.strerror}") from error
            yield path


def _output(options: Options, suffixes: Collection[str], inputs: Sequence[Path]) -> Path:
    output = as_typed(options.output)
    if output.suffix.lower() not in suffixes or output.is_dir():
        raise CalolabError(f"{output}: the output must be a file ending in {' or '.join(suffixes)}")
    inputs = [*inputs, *(as_typed(path) for path in options.config_files)]
    if output.exists() and any(map(output.samefile, inputs)):
        raise CalolabError(f"{output} is also an input; choose another output")
    refuse_to_replace(output)
    return output


def _with_file(table: Columns, path: Path) -> pa.Table:
    return pa.table(table | {"file": pa.repeat(str(path), len(table["entry"]))})


def predict_command(options: Options, patterns: Sequence[str], example: bool = False) -> None:
    keep_freed_memory()
    config = options.config()
    study = config.study(options.study)
    if not (patterns := [*patterns, *[str(example_file(study.name))] * example]):
        raise CalolabError("name a file of events, or try --example")
    model, files = model_file(study, options.model), list(_files(patterns))
    output = _output(options, WRITERS, [model, *files])
    predictor, written = predictor_of(study, model, config.device), 0

    def tables() -> Iterator[pa.Table]:
        nonlocal written
        for path in files:
            for table in predictor.rows(path, predictor.reader.read(path, False, _tell), _tell):
                written += len(table["entry"])
                yield _with_file(table, path)

    with replacing(output) as scratch:
        schema = _with_file(predictor.no_rows, output).schema
        WRITERS[output.suffix.lower()](scratch, schema, tables())
    print(f"calolab: {written:,} rows from {_named(model, options)} are in {output}")


def export_command(options: Options) -> None:
    study = options.config().study(options.study)
    model = model_file(study, options.model)
    output = _output(options, [".onnx"], [model])
    whole = read_model(model)
    network, architecture = getattr(whole, "network", whole), whole.settings.architecture
    if network.settings.architecture != "hitnet":
        raise CalolabError(f"{model} holds no hit network: its architecture is {architecture}")

    from calolab.apply.export import CHECKED_HITS, checked_onnx

    print("calolab: tracing the network, which takes up to a minute", flush=True)
    graph = checked_onnx(study.name, network, reader_of(study), code_of(study, study.graph_reader))
    with replacing(output) as scratch:
        scratch.write_bytes(graph)
    what = _named(model, options)
    if network is not whole:
        _tell(f"this is the hit network inside `{architecture}`, so its scores are not the whole's")
        what = f"the hit network of {what}"
    lengths = ", ".join(map(str, CHECKED_HITS))
    print(f"calolab: {output} holds {what}, and agrees with torch on events of {lengths} hits")


def _named(model: Path, options: Options) -> str:
    return str(model) if options.model else f"the shipped model {model.stem}"
