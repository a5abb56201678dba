"""The summary of each event, as the trees' features."""

from typing import Any

import torch

from calolab.events.features import Features
from calolab.events.table import Events
from calolab.nn.hit_tools import padded
from calolab.studies.custom.features.shower import ShowerFinder
from calolab.studies.custom.features.summary import Summariser, names_of
from calolab.studies.custom.survey import Scales
from calolab.training.batching import in_batches

EVENTS_AT_ONCE = 256


def features(events: Events, scales: dict[str, Any]) -> Features:
    finder, names = ShowerFinder(known := Scales(**scales)), list[str]()
    summariser = Summariser(known)

    def summary_of(some: Events) -> dict[str, torch.Tensor]:
        summary = summariser(finder(padded(some, some.hits)), finder.half_extent)
        names[:] = names_of(summary)
        return {"summary": torch.cat(list(summary.values()), dim=1)}

    found = in_batches(summary_of, events, EVENTS_AT_ONCE, torch.device("cpu"))
    return dict(zip(names, found["summary"].T, strict=True))
