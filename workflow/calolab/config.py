"""The typed config: the defaults, then the preset, then what the user sets."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Literal, get_args

import yaml
from pydantic import ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError
from pydantic_core import ErrorDetails

from calolab.antineutron.settings import Antineutron
from calolab.errors import CalolabError
from calolab.herd.settings import Herd
from calolab.jets.settings import Jets
from calolab.paths import ROOT, as_typed
from calolab.settings import Device, Settings, nearest

Preset = Literal["quick", "desktop", "paper", "smoke"]
Study = Literal["antineutron", "herd", "jets"]
STUDIES: tuple[str, ...] = get_args(Study)
Tree = dict[str, Any]
NOT_INHERITED = {"search", "tables"}


class Cluster(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # an account may be a number

    account: str | None
    partition: str | None
    gpu_partition: str | None
    gpus: bool
    max_hours: PositiveFloat
    max_memory_mb: PositiveInt


class Config(Settings):
    preset: Preset
    studies: list[Study]
    paths_from: Path
    seed: NonNegativeInt
    device: Device
    cluster: Cluster
    antineutron: Antineutron
    herd: Herd
    jets: Jets


class _Loader(yaml.SafeLoader):
    """YAML as people type it: `1e-3` is a number, and a key given twice is a mistake."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"  # a sample may be called 2024, or `off`
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML would read the account 012345 as octal."""
        return node.value if re.fullmatch(r"0\d+", node.value) else self.construct_yaml_int(node)


# A key with nothing under it, its lines commented out, sets nothing. Only `null` removes.
_Loader.add_constructor("tag:yaml.org,2002:null", lambda _, node: None if node.value else {})
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.][\d_.]*[eE][-+]?\d+$"), list("-+.0123456789")
)


def parse_yaml(text: str | bytes, source: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CalolabError(f"{source}{line}: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise CalolabError(f"{source}: {str(error).splitlines()[0]}") from error


def read_config_file(path: Path) -> Tree:
    try:
        tree = parse_yaml(as_typed(path).read_bytes(), path) or {}
    except OSError as error:
        raise CalolabError(f"{path}: {error.strerror}") from error
    if not isinstance(tree, dict):
        raise CalolabError(f"{path}: expected lines of `key: value`")
    return tree


def parse_assignment(assignment: str) -> Tree:
    """`a.b=1` as `{"a": {"b": 1}}`."""
    key, equals, text = assignment.partition("=")
    if not equals or not text.strip():
        raise CalolabError(f"--set {assignment}: expected KEY=VALUE")
    # A glob may start with a star, which YAML would take for an alias.
    value: Any = text if text.startswith("*") else parse_yaml(text, f"--set {assignment}")
    return reduce(lambda inner, name: {name: inner}, reversed(key.strip().split(".")), value)


def merge(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> Tree:
    merged = dict(base)
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if nested else value
    return merged


def _keys_by_architecture(study: str) -> dict[str, set[str]]:
    section: Any = Config.model_fields[study].annotation
    _, entry = get_args(section.model_fields["models"].annotation)
    union = get_args(entry)[0]
    return {
        architecture: set(kind.model_fields)
        for kind in get_args(union) or [union]
        for architecture in get_args(kind.model_fields["architecture"].annotation)
    }


def _inherit(study: str, models: Tree, ours: Tree) -> Tree:
    """Fill in each entry that is `like` another. A removed one can still be a pattern."""
    patterns = {k: v for k, v in [*ours.items(), *models.items()] if isinstance(v, dict)}
    keys_of = _keys_by_architecture(study)

    def filled(name: str, path: tuple[str, ...]) -> Tree:
        own = dict(patterns[name])
        if "like" not in own:
            return own
        like, key = str(own.pop("like")), f"config: {study}.models.{name}.like"
        if like not in patterns:
            raise CalolabError(f"{key}: no model {like}; the nearest is {nearest(like, patterns)}")
        if like in path:
            raise CalolabError(f"{key}: {' is like '.join([*path, like])}, in a circle")
        pattern = filled(like, (*path, like))
        wanted = keys_of.get(str(own.get("architecture")), set(pattern)) - NOT_INHERITED
        return merge({k: v for k, v in pattern.items() if k in wanted}, own)

    return {k: filled(k, (k,)) if isinstance(v, dict) else v for k, v in models.items()}


def load_config(overrides: Mapping[str, Any]) -> Config:
    defaults = read_config_file(ROOT / "config/config.yaml")
    preset = overrides.get("preset", defaults["preset"])
    if preset not in get_args(Preset):
        suggestion = nearest(str(preset), get_args(Preset))
        raise CalolabError(f"config: there is no preset {preset}; the nearest is {suggestion}")
    ours = merge(defaults, read_config_file(ROOT / f"config/presets/{preset}.yaml"))
    tree = merge(ours, overrides)
    for study in STUDIES:
        if isinstance(tree[study], dict) and isinstance(tree[study].get("models"), dict):
            models = _inherit(study, tree[study]["models"], ours[study]["models"])
            tree[study] = tree[study] | {"models": models}
    try:
        return Config.model_validate(tree)
    except ValidationError as error:
        faults = dict.fromkeys(_explain(fault, tree) for fault in error.errors())
        raise CalolabError("\n".join(f"config: {fault}" for fault in faults)) from None


def _explain(fault: ErrorDetails, tree: Tree) -> str:
    """One line that names the key as the user would type it."""
    context: dict[str, Any] = fault.get("ctx", {})
    names: list[str] = []
    parent, node = tree, tree
    for part in fault["loc"]:
        if isinstance(node, dict) and part not in node and part == node.get("architecture"):
            continue  # pydantic names the member of a union as if it were a key
        names.append(str(part))
        if isinstance(node, dict):
            parent, node = node, node.get(str(part))  # type: ignore[assignment]

    def dotted(*more: object, up: int = 0) -> str:
        return ".".join(map(str, [*names[: len(names) - up], *more]))

    match fault["type"]:
        case "unknown_key":
            unknown, valid = dotted(context["key"]), dotted(context["nearest"])
            return f"unknown key {unknown}; the nearest valid key is {valid}"
        case "union_tag_not_found":
            known = [k for k, v in parent.items() if isinstance(v, dict) and "architecture" in v]
            valid = dotted(nearest(names[-1], known or ["NAME"]), up=1)
            return (
                f"unknown model {dotted()}; the nearest valid key is {valid} "
                "(a new model needs an `architecture`)"
            )
        case "switch":
            return f"{dotted(context['key'])} {fault['msg']}"
        case "missing":
            return f"{dotted()} is missing"
        case "value_error":
            return f"{dotted()}: {context['error']}"
    if fault["input"] == {}:
        return f"{dotted()} has no value"
    return f"{dotted()}: {fault['msg'].replace('Input should', 'must')}, not {fault['input']!r}"
