"""The description of `custom`. The user's config and a survey of their files fill it in."""

import math
from pathlib import Path
from typing import Any

from calolab.errors import CalolabError
from calolab.files import read_json_or, write_json
from calolab.models.settings import Blend
from calolab.paths import WORK, as_typed
from calolab.pipeline.fingerprints import checksum_of, digest
from calolab.pipeline.plan import Job, Plan, UserFile
from calolab.planning.planner import Planner, Trained
from calolab.planning.study import Baseline, Simulated, Study
from calolab.studies.custom.settings import (
    Custom,
    Files,
    Hitnet,
    SurveyedCombined,
    SurveyedHitnet,
    SurveyedTrees,
    Trees,
)
from calolab.studies.custom.survey import Survey

SURVEYING = "calolab.studies.custom.inputs.surveying"
START = "`calolab inspect FILE` prints a config to start from"
SEEN_PER_ROOT, MOST_EPOCHS = 1200, 40
FEWEST_IN_A_SHARE = 100
REPEAT_TOLERANCE = 1e-5  # in a calorimeter of few cells, different events are much alike


def steps_for(events: int, batch_size: int) -> int:
    """Many passes over few events, and one over millions."""
    seen = min(MOST_EPOCHS * events, max(SEEN_PER_ROOT * math.sqrt(events), events))
    return math.ceil(seen / batch_size)


class Description(Study):
    settings: Custom
    features = "features.table:features"
    graph_reader = "inputs.graph_reader:Reader"
    ranges = "inputs.ranges:QUANTITIES"
    file_keys = ("hits", "event", "layout", "survey")

    @property
    def has_events(self) -> bool:
        return bool(self.settings.files)

    def simulated(self) -> list[Simulated]:
        return []

    def _labelled_files(self, plan: Plan, key: str, entries: list[Files]) -> list[UserFile]:
        found = []
        for entry in entries:
            for file in plan.user_files(key, [entry.path]):
                if self.labels.setdefault(file.checksum, entry.labels) != entry.labels:
                    raise CalolabError(f"config: {key}: {file.path} is given two sets of labels")
                found.append(file)
        return list(dict.fromkeys(found))

    def _survey(self, plan: Plan, files: list[UserFile]) -> Survey:
        """Kept, since each job on a cluster plans the run again."""
        given = self.settings
        maps = {
            hits.map: plan.user_files("custom.hits.map", [hits.map])[0]
            for hits in given.detectors
            if hits.map
        }
        used = {"hits", "event", "map", "targets", "layout", "select", "splits"}
        contents = [(f.checksum, self.labels.get(f.checksum)) for f in (*files, *maps.values())]
        settings = given.model_dump(mode="json", include=used)
        key = digest([plan.fingerprints.code([SURVEYING]), settings, contents, self.seed])
        if not (found := read_json_or(kept := WORK / f".cache/survey-{key[:12]}.json", None)):
            from calolab.studies.custom.inputs.surveying import survey  # NumPy is slow to import

            labelled = [(file.path, self.labels[file.checksum]) for file in files]
            paths = {name: file.path for name, file in maps.items()}
            found = survey(given, labelled, paths, self.seed).model_dump(mode="json")
            write_json(kept, found)
        return Survey.model_validate(found)

    def _surveyed(self, model: Any, survey: Survey) -> Any:
        if not isinstance(model, Hitnet):
            kind = SurveyedTrees if isinstance(model, Trees) else SurveyedCombined
            return kind(**dict(model), survey=survey)
        steps = model.steps or steps_for(survey.training_events, model.batch_size)
        schedule = {"steps": steps, "warmup_steps": min(model.warmup_steps, steps // 10)}
        own = dict(model) | schedule | {"symmetries": self.given.symmetries}
        return SurveyedHitnet(**own, survey=survey)

    def prepare(self, plan: Plan) -> None:
        given = self.given = self.settings
        for key in ("files", "hits", "targets"):
            if not getattr(given, key):
                raise CalolabError(f"config: custom.{key} is missing; {START}")
        self.labels: dict[str, dict[str, float | str]] = {}
        survey = self._survey(plan, self._labelled_files(plan, "custom.files", given.files))
        for name, entries in given.external.items():
            self._labelled_files(plan, f"custom.external.{name}", entries)
        for symmetry in given.symmetries:
            needed = 2 if symmetry == "rotate_z" else "xyz".index(symmetry[-1]) + 1
            needed = 3 if any(target.kind == "direction" for target in survey.targets) else needed
            if survey.scales.dimensions < needed or survey.scales.embedded:
                raise CalolabError(f"config: custom.symmetries: {symmetry} needs x, y and z")
        self.targets = survey.targets
        self.same_hits = {"place": [*survey.scales.axes, "detector"], "tolerance": REPEAT_TOLERANCE}
        planned = {
            "files": [entry.path for entry in given.files],
            "external": {name: [e.path for e in each] for name, each in given.external.items()},
            "hits": [hits.model_copy(update={"map": None}) for hits in given.hits],
            "map": None,  # the survey holds it
            "survey": survey,
            "models": {name: self._surveyed(m, survey) for name, m in given.models.items()},
        }
        self.settings = given.model_copy(update=planned)

    @property
    def survey(self) -> Survey:
        if self.settings.survey is None:
            raise CalolabError("this model's file does not say how its events were read")
        return self.settings.survey

    def reading(self, sample: str | None) -> dict[str, Any]:
        settings, survey = self.settings, self.survey
        if len(settings.hits) != len(survey.cells):
            raise CalolabError(f"the model learnt from {len(survey.cells)} entries in custom.hits")
        for hits, cells in zip(settings.detectors, survey.cells, strict=True):
            path = as_typed(hits.map) if hits.map else Path()
            if path.is_file() and checksum_of(path) != (cells and cells.checksum):
                raise CalolabError(f"{path} is not the map that the model learnt with, and keeps")
        return {
            "layout": settings.layout,
            "hits": settings.hits,
            "event": settings.numbers,
            "questions": settings.targets,
            "cells": survey.cells,
            "survey": survey.model_copy(update={"cells": []}),
        }

    def reading_of(self, file: UserFile) -> dict[str, Any]:
        return {"given": self.labels[file.checksum]}

    def feature_options(self) -> dict[str, Any]:
        return {"scales": self.survey.scales.model_dump(mode="json")}

    def baselines(self) -> dict[str, Baseline]:
        options = {"targets": self.targets, "scales": self.survey.scales}
        return {**super().baselines(), "plain": Baseline("models.plain:fit", "events", options)}

    def model_names(self) -> list[str]:
        """From the simplest."""
        order, models = ("xgboost", "hitnet", "combined"), self.settings.models
        return sorted(models, key=lambda name: (order.index(models[name].architecture), name))

    def train(self, planner: Planner, name: str, label: str) -> Trained:
        journals = {each.name: each.journal for each in planner.trained}
        if isinstance(self.settings.models[name], Blend) and journals.get("xgboost"):
            return planner.train(name, label, searched=journals["xgboost"])
        return planner.train(name, label)

    def _smaller_trainings(self, planner: Planner) -> list[tuple[str, int, Job]]:
        """Each model's name, its number of training events, and its test predictions."""
        found, survey = [], self.survey
        sizes = {round(share * survey.training_events) for share in self.given.training_shares}
        for size in sorted(size for size in sizes if size >= FEWEST_IN_A_SHARE):
            tables = planner.subset(planner.training, [("train", size), ("validation", size)])
            smaller = survey.model_copy(update={"training_events": size})
            for name, entry in self.given.models.items():
                if isinstance(entry, Hitnet) or (
                    isinstance(entry, Trees) and size < entry.most_events
                ):
                    model = self._surveyed(entry.model_copy(update={"search": None}), smaller)
                    trained = planner.train(name, f"{name}_from_{size}", model, tables)
                    found.append((name, size, planner.predict(name, trained.model)))
        return found

    def sections(self, planner: Planner) -> list[Job]:
        shared: dict[str, Any] = {"survey": self.survey}
        names = [hits.energy for hits in self.settings.hits]
        axes = max((hits.position for hits in self.settings.hits), key=len)
        return [
            planner.describe("report.events:describe", detectors=names, axes=axes, **shared),
            planner.present(
                "results",
                "report.results:present",
                trained=planner.trained,
                smaller=self._smaller_trainings(planner),
                **shared,
            ),
        ]
