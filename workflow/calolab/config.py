"""The typed config: the defaults, then the preset, then what the user sets."""

import re
import reprlib
from collections.abc import Mapping
from functools import reduce
from importlib import import_module
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    ValidationError,
    create_model,
)
from pydantic_core import ErrorDetails

from calolab.errors import CalolabError
from calolab.paths import PACKAGE, ROOT
from calolab.pipeline.settings import Cluster
from calolab.planning.study import Study
from calolab.settings import AnyPath, Device, Settings, nearest
from calolab.yaml_files import Tree, parse_yaml, read_config_file

Preset = Literal["quick", "desktop", "paper", "smoke"]
STUDIES = tuple(sorted(path.parent.name for path in PACKAGE.glob("studies/*/study.py")))
DESCRIPTIONS: dict[str, type[Study]] = {
    name: import_module(f"calolab.studies.{name}.study").Description for name in STUDIES
}
MOST_FAULTS = 3
NOT_INHERITED = {"search", "tables"}


def _usable_name(name: str) -> str:
    if name.lower() == "reference":
        raise ValueError("results/reference holds the tracked results; choose another name")
    if not re.fullmatch(r"\w[\w.=+-]{0,99}", name, re.ASCII):
        raise ValueError("use letters, digits and _ . = + -, and begin with a letter or a digit")
    return name


class Config(Settings):
    """Besides these, it has a section for each study."""

    preset: Preset
    name: Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_usable_name)] | None
    studies: list[Literal[STUDIES]]  # type: ignore[valid-type]
    paths_from: AnyPath
    seed: NonNegativeInt
    device: Device
    cluster: Cluster

    def study(self, name: str) -> Study:
        return DESCRIPTIONS[name](getattr(self, name), self.seed)


SECTIONS: Any = {name: kind.__annotations__["settings"] for name, kind in DESCRIPTIONS.items()}
WholeConfig = create_model("Config", __base__=Config, **SECTIONS)


def known_study(name: str) -> str:
    if name not in STUDIES:
        raise CalolabError(f"there is no study {name}; the nearest is {nearest(name, STUDIES)}")
    return name


def parse_assignment(assignment: str) -> Tree:
    """`a.b=1` as `{"a": {"b": 1}}`."""
    key, equals, text = assignment.partition("=")
    if not equals or not text.strip():
        raise CalolabError(f"--set {assignment}: expected KEY=VALUE")
    # Anything else is a path or a name, in which #, * or : mean nothing.
    is_yaml = re.fullmatch(r"""\s*([\[{"'].*|[\w.+-]+|~)\s*""", text, re.S)
    value: Any = parse_yaml(text, f"--set {assignment}") if is_yaml else text
    return reduce(lambda inner, name: {name: inner}, reversed(key.strip().split(".")), value)


def merge(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> Tree:
    merged = dict(base)
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if nested else value
    return merged


def _keys_by_architecture(study: str) -> dict[str, set[str]]:
    _, entry = get_args(SECTIONS[study].model_fields["models"].annotation)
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
        return WholeConfig.model_validate(tree)
    except ValidationError as error:
        faults = dict.fromkeys(_explain(fault, tree) for fault in error.errors())
        more = f" (and {len(faults) - MOST_FAULTS} more)" * (len(faults) > MOST_FAULTS)
        lines = [f"config: {fault}" for fault in faults][:MOST_FAULTS]
        raise CalolabError("\n".join(lines) + more) from None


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
        case "of_key":
            return f"{dotted(context['key'])} {fault['msg']}"
        case "missing":
            return f"{dotted()} is missing"
        case "value_error":
            return f"{dotted()}: {context['error']}"
    if fault["input"] == {}:
        return f"{dotted()} has no value"
    given = reprlib.repr(fault["input"])
    return f"{dotted()}: {fault['msg'].replace('Input should', 'must')}, not {given}"
