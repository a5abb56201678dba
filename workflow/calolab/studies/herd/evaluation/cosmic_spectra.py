"""What a cosmic-ray analysis would get, in bins of deposited energy and under real spectra.

A real analysis cannot know an event's true band, so here the deposit chooses the model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calolab.arrays import Array
from calolab.measures.intervals import Estimate
from calolab.studies.herd.detector.bands import band_of
from calolab.studies.herd.evaluation import rejection
from calolab.studies.herd.evaluation.scores_by_band import Scored
from calolab.studies.herd.settings import Spectra

DECADES = 4  # from 1 GeV
MIN_COVERAGE = 0.9
MIN_EVENTS = 5  # of validation electrons, test electrons and test protons in a bin


@dataclass(frozen=True)
class WorkingPoint:
    """One model, bin and target efficiency. Counts are of test events; the rest is weighted."""

    model: str
    deposit_gev: tuple[float, float]
    target_pct: int
    electrons: int
    protons: int
    survivors: int
    efficiency_pct: float
    rejection: Estimate
    contamination_pct: Estimate


def _weighted(sample: Scored, spectra: Spectra) -> Scored:
    weights = rejection.cosmic_weights(sample.columns["true_energy"], sample.electron, spectra)
    return Scored(sample.columns | {"weight": weights}, sample.by_band)


def filled_bins(sample: Scored, spectra: Spectra) -> Iterator[tuple[float, float]]:
    """Those that miss little flux from beyond the sample's range of true energies."""
    steps = np.arange(DECADES * spectra.bins_per_decade + 1)
    energy, deposit = sample.columns["true_energy"], sample.columns["deposit"]
    species = ((sample.electron, spectra.electron_index), (~sample.electron, spectra.proton_index))
    for edges in pairwise((10 ** (steps / spectra.bins_per_decade)).tolist()):
        shares = (
            rejection.coverage(edges, energy[of], deposit[of], index) for of, index in species
        )
        if min(shares) >= MIN_COVERAGE:
            yield edges


def _in_bin(edges: tuple[float, float], validation: Scored, test: Scored) -> Iterator[WorkingPoint]:
    band = str(band_of(np.sqrt(np.prod(edges))))
    electron, weight = test.electron, test.columns["weight"]
    for model in (model for model, bands in test.by_band.items() if band in bands):
        for percent in rejection.EFFICIENCIES_PCT:
            known = validation.by_band[model][band]
            cut = rejection.cut_for(percent / 100, known, validation.columns["weight"])
            passed: Array = test.by_band[model][band] >= cut
            kept = weight[electron & passed].sum()
            survival = rejection.surviving_share(passed[~electron], weight[~electron])
            yield WorkingPoint(
                model,
                edges,
                percent,
                electrons=int(electron.sum()),
                protons=int((~electron).sum()),
                survivors=int(passed[~electron].sum()),
                efficiency_pct=float(100 * kept / weight[electron].sum()),
                rejection=rejection.rejection(survival),
                contamination_pct=rejection.contamination_pct(
                    survival, weight[~electron].sum(), kept
                ),
            )


def working_points(held_out: Scored, spectra: Spectra) -> list[WorkingPoint]:
    """Validation electrons set each bin's cuts, and test events measure them."""
    validation, test = (_weighted(held_out.split(name), spectra) for name in ("validation", "test"))
    points: list[WorkingPoint] = []
    for low, high in filled_bins(held_out, spectra):
        known, unseen = (
            part.where((low <= part.columns["deposit"]) & (part.columns["deposit"] < high))
            for part in (validation.where(validation.electron), test)
        )
        if min(len(known), unseen.electron.sum(), (~unseen.electron).sum()) >= MIN_EVENTS:
            points += _in_bin((low, high), known, unseen)
    return points
