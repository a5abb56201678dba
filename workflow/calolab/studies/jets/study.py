"""The study: its taggers, and the stages and jobs of its autoencoders and generators."""

from typing import Any

from calolab.names import model_module
from calolab.pipeline.plan import Job, Needs
from calolab.planning import needs
from calolab.planning.planner import Planner, Trained, models_of, with_earlier_stages
from calolab.planning.published import published
from calolab.planning.study import Baseline, Shipped, Simulated, Study
from calolab.report.sections.contenders import Contender, Error
from calolab.studies.jets.settings import (
    BASELINES,
    FLOOR,
    HIT_BRANCHES,
    QUARK_OR_GLUON,
    Jets,
    LatentGenerator,
    MnistSwd,
    Sliced,
    SparseSwd,
)

JETS = "Pythia 8 quark and gluon jets with pile-up, through a parametrised detector response"


class Description(Study):
    settings: Jets
    targets = (QUARK_OR_GLUON,)
    graph_reader = "inputs.graph_reader:Reader"
    ranges, notices = "inputs.ranges:QUANTITIES", "notices:notices"
    sparse_images, dense_images = "inputs.log_images:as_images", "inputs.log_images:dense_images"
    image_caption = "φ runs across and η down. Tracks are red, ECAL green and HCAL blue."
    headline = ("auc", "classifier_auc", "recon_loss")
    evaluation = "evaluation.metrics:JetsEvaluation"
    own_layout = {"unit_gev": 1.0}  # noqa: RUF012
    file_keys = ("layout", "unit_gev")
    same_hits = {"place": HIT_BRANCHES[:2], "energy": HIT_BRANCHES[2:]}  # noqa: RUF012
    shipped = (
        Shipped(
            "hitnet",
            "Gives the probability that a jet image is a quark's and not a gluon's.",
            JETS,
            (
                "Other images than 125×125 pixels of tracks, ECAL and HCAL, or heavy-flavour jets.",
                "Another range of pT, amount of pile-up or parton shower, without a check.",
                "The ML4SCI files or real jets, without a check: their detector is not our "
                "response.",
            ),
        ),
        Shipped(
            "sparse_swd",
            "Generates sparse images of quark or gluon jets.",
            JETS,
            (
                "In place of a detector simulation: it imitates our parametrised response.",
                "A chosen pT or amount of pile-up: it repeats the mixture that it learnt.",
                "Rare jets, and correlations that the measures above do not test.",
            ),
        ),
    )

    def simulated(self) -> list[Simulated]:
        study = self.settings
        arguments = {"settings": study.collisions, "response": study.response}
        return [Simulated("test", "jets", study.events, study.shard_events, arguments, 9, 2.6)]

    def reading(self, sample: str | None) -> dict[str, Any]:
        shared = self.settings.model_dump(mode="json", include={"layout", "unit_gev", "response"})
        return shared | {"seed": self.seed, "need_labels": sample is not None}

    def baselines(self) -> dict[str, Baseline]:
        code = "models.baselines:fit"
        return {name: Baseline(code, options={"observable": of}) for name, of in BASELINES.items()}

    def errors(self) -> list[Error]:
        return [
            Error("test", "auc", 1, "taggers: 1 − AUC"),
            Error("test", "classifier_auc", 0.5, "generators: classifier AUC − 0.5"),
        ]

    def _tables(self, planner: Planner, name: str) -> list[Job]:
        if not isinstance(self.settings.models[name], MnistSwd):
            return planner.training
        mnist = self.settings.mnist
        files = planner.plan.user_files(f"{self.name}.mnist.files", mnist.files)
        inputs: dict[str, Any] = {"splits": self.settings.splits, "seed": self.seed}
        inputs |= {"sources": files, "digits": sorted(mnist.digits)}
        return [planner.add("convert", "mnist", "inputs.mnist:convert", **inputs)]

    def train(self, planner: Planner, name: str, label: str) -> Trained:
        """A generator is trained around a frozen first stage, and its file holds both."""
        model, tables = self.settings.models[name], self._tables(planner, name)
        if isinstance(model, SparseSwd):
            cascade = planner.train(name, f"{name}_cascade", model.cascade).model
            return planner.train(name, name, start=(cascade, "cascade."))
        if not isinstance(model, Sliced):
            return planner.train(name, label)
        # Without it, so that a change to the generator leaves its autoencoder alone.
        frozen = model.model_copy(update={"generator": None})
        first = planner.train(name, name, frozen, tables)
        if model.generator is None:
            return first
        whole = LatentGenerator.model_validate(dict(model.generator) | {"autoencoder": frozen})
        start = (first.model, "autoencoder.")
        return planner.train(name, f"{name}_generator", whole, tables, start=start)._replace(
            label=name
        )

    def _apply(self, planner: Planner, step: str, each: Trained, call: str, **more: Any) -> Job:
        minutes = 0.2 + with_earlier_stages(each.model)[0].needs.minutes / 2
        more["needs"] = Needs(1, 8000, minutes, gpus=1, basis="at most half the training")
        more |= {"seed": self.seed, "device": planner.device, "loads": models_of(each.model)}
        return planner.add(step, each.name, call, model=each.model, **more)

    def _judge(self, planner: Planner, name: str, sample: Job | None) -> tuple[str, str, Job]:
        classifier = self.settings.judge.hit_classifier
        job = planner.add(
            "judge",
            name,
            "evaluation.two_sample_tests:judge",
            needs=needs.training(classifier, 0),
            loads=[model_module(self.name, classifier.architecture)],
            sample=sample,
            tables=planner.training,
            settings=self.settings.judge,
            seed=self.seed,
            device=planner.device,
        )
        return "test", name, job

    def own_jobs(self, planner: Planner) -> dict[str, list[Any]]:
        reconstructions, judged, count = [], [], self.settings.judge.events
        self.autoencoders: list[tuple[Any, ...]] = []
        self.sparse: list[tuple[Any, ...]] = []
        for each in planner.trained:
            if (model := self.settings.models[each.name]).predicts:
                continue
            stages, on_digits = with_earlier_stages(each.model), isinstance(model, MnistSwd)
            if not isinstance(model, SparseSwd):
                tables, call = (
                    self._tables(planner, each.name),
                    "evaluation.reconstruct:reconstruct",
                )
                job = self._apply(planner, "reconstruct", each, call, tables=tables)
                # The sample's name already says that a model is of digits.
                row = (
                    ("mnist", each.name.removeprefix("mnist_"))
                    if on_digits
                    else ("test", each.name)
                )
                reconstructions.append((*row, job))
                self.autoencoders.append((*row, job, stages))
            if len(stages) > 1 and not on_digits:
                call = "generation.sampling:generate"
                jets = self._apply(planner, "generate", each, call, count=count)
                judged.append(self._judge(planner, each.name, jets))
                planner.contenders.append(Contender("test", each.name, stages, jets, count))
                self.sparse += [(each.name, *stages, jets)] * isinstance(model, SparseSwd)
        floor = [self._judge(planner, FLOOR, None)] if judged else []
        return {"reconstructions": reconstructions, "judged": judged + floor}

    def sections(self, planner: Planner) -> list[Job]:
        results = planner.present(
            "results",
            "report.paper_results:present",
            taggers=[t for t in planner.trained if self.settings.models[t.name].predicts],
            autoencoders=self.autoencoders,
            sparse=self.sparse,
            tables=planner.training,
            published=published(self.name),
        )
        return [
            planner.describe("report.events:describe", simulated=not self.settings.files),
            results,
        ]
