"""The papers' own figures and claims, from config/published.yaml."""

from functools import cache
from typing import Any

from pydantic import ValidationError

from calolab.errors import CalolabError
from calolab.paths import ROOT
from calolab.report.settings import StudyClaims
from calolab.yaml_files import read_config_file


@cache
def _read() -> dict[str, Any]:
    return read_config_file(ROOT / "config/published.yaml")


def published(study: str) -> dict[str, Any]:
    return _read()[study]


def study_claims(study: str) -> StudyClaims:
    try:
        return StudyClaims.model_validate(_read()["claims"].get(study, {"title": study}))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, ["claims", study, *fault["loc"]]))
        raise CalolabError(f"config/published.yaml: {key}: {fault['msg']}") from None
