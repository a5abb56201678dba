"""The richer features: what each zone of a shower holds, and how unlike an electron's that is.

Zones have soft edges. Cubes sit on a lattice, so a sharp one would let rounding move a hit across.
"""

import torch
from torch import Tensor

from calolab.studies.herd.detector.cubes import CUBE_CM, PITCH_CM
from calolab.studies.herd.features.shower_frame import Frame, mean, widening

SOFTEST_GEV = 0.01  # a third of what a minimum-ionising particle leaves in a cube
HITS_GROW_AS = 0.62  # an electron's hits, as a power of its deposit
PROBES = 12
Named = dict[str, Tensor]


def above(values: Tensor, edge: float | Tensor, softness: float = 0.5) -> Tensor:
    return ((values - edge) / softness).sigmoid()


def hardness(energy: Tensor) -> Tensor:
    return (energy / SOFTEST_GEV).log1p()


def surprise(frame: Frame) -> Tensor:
    """ln(seen / expected) for each hit, and zero for padding. (B, H)"""
    ratio = frame.energy / (frame.expected + 0.4 * SOFTEST_GEV)
    return ratio.where(frame.energy > 0, 1).log()


def _zones(frame: Frame) -> Named:
    """How far each hit belongs to each. (B, H)"""
    past, halo = frame.depth - frame.centre, above(frame.radius, 4)
    front, back = above(-past, 3, 1), above(past, 3, 1)
    zones = {"all": torch.ones_like(past)}
    zones |= {f"beyond_{cm}cm": above(frame.radius, cm) for cm in (3, 6, 10, 16)}
    zones |= {f"first_{cm}cm": above(-frame.depth, -cm) for cm in (4, 8, 12)}
    zones |= {f"tail_{cm}cm": above(past, cm, 1) for cm in (10, 20)}
    for name, part in {"front": front, "middle": 1 - front - back, "back": back}.items():
        zones |= {name: part, f"{name}_core": part * (1 - halo), f"{name}_halo": part * halo}
    return zones | {
        "last_8cm": above(frame.depth, frame.path - 8),
        "surface": above(-frame.margin, -CUBE_CM),
        "isolated": 1 - frame.beside.sum(2).sign(),
        "mip_like": above(frame.energy, 0.021, 0.002) * above(-frame.energy, -0.045, 0.004),
    }


def _zone_features(frame: Frame) -> Named:
    """Sums are scaled so that an electron's change little with its energy."""
    zones, excess = _zones(frame), surprise(frame)
    each = frame.energy.sign() / (frame.deposit + 0.1) ** HITS_GROW_AS
    quantities = {
        "share": frame.energy / frame.deposit,
        "hits": each,
        "hardness": each * hardness(frame.energy),
        "excess": each * excess.relu().square(),
        "deficit": each * (-excess).relu().square(),
    }
    weights = torch.stack(list(zones.values()), dim=1)  # (B, zones, H)
    sums = weights @ torch.stack(list(quantities.values()), dim=2)  # (B, zones, quantities)
    peaks = (weights * excess.relu()[:, None]).amax(2, keepdim=True)
    columns = torch.cat([(sums + 1e-3).log(), peaks], dim=2).flatten(1).split(1, dim=1)
    names = [f"{zone}_{quantity}" for zone in zones for quantity in (*quantities, "peak")]
    features = dict(zip(names, columns, strict=True))
    del features["all_share"]  # 1 but for rounding, which standardising would magnify
    return features


def _geometry(frame: Frame) -> Named:
    """How the axis crosses the calorimeter. One along a gap between cubes meets little LYSO."""
    steps = torch.arange(PROBES, device=frame.axis.device)[:, None] + 0.5
    probes = frame.entry[:, None] + steps / PROBES * (frame.centre * frame.axis)[:, None]
    pitch = probes.new_tensor(PITCH_CM)
    within = above(-(probes - (probes / pitch).round() * pitch).abs(), -CUBE_CM / 2, 0.2)
    slopes = frame.axis.abs()
    return {
        "conviction": frame.conviction,
        "path": frame.path,
        "path_left": frame.path - frame.centre,
        "least_slope": slopes.amin(1, keepdim=True),
        "most_slope": slopes.amax(1, keepdim=True),
        "slope_x": slopes[:, :1],  # the gaps are widest in x
        "margin": mean(frame.margin, frame.energy),
        "lyso_crossed": (within[..., 0] * within[..., 1] * within[..., 2]).mean(1, keepdim=True),
    }


def _profile(frame: Frame) -> Named:
    energy, lit, excess = frame.energy, frame.energy.sign(), surprise(frame)
    share, past = energy / frame.deposit, (frame.depth - frame.centre) / (frame.length + 1)
    features = {
        "deposit": hardness(frame.deposit),
        "hits": lit.sum(1, keepdim=True).log1p(),
        "hottest": share.amax(1, keepdim=True),
        "concentration": mean(share, energy),
        "centre": frame.centre,
        "centre_for_energy": frame.centre - 2 * hardness(frame.deposit),
        "length": frame.length.log1p(),
        "skewness": mean(past**3, energy).asinh(),
        "kurtosis": mean(past**4, energy).log1p(),
        "widening": widening(past, frame.radius, energy),
        "trailing": mean(past, lit),
        "peak_depth": mean(frame.depth, energy * share.square()),
        "neighbours": mean(frame.beside.sign().sum(2), lit),
        "roughness": mean(hardness(energy) - hardness(frame.beside.sum(2)), energy.sqrt()),
        "outliers": mean((excess - 1.5).relu(), lit),
    }
    for name, weights in {"hit": lit, "root": energy.sqrt(), "energy": energy}.items():
        features[f"radius_by_{name}"] = mean(frame.radius, weights).log1p()
        features[f"surprise_by_{name}"] = mean(excess, weights)
        features[f"misfit_by_{name}"] = mean(excess.square(), weights).log1p()
    for cm in (3, 6, 9, 13):
        early = energy * above(-frame.depth, -cm, 0.3)
        features[f"energy_within_{cm}cm"] = hardness(early.sum(1, keepdim=True))
    for cm in (8, 14, 20):
        late = energy * above(frame.depth - frame.centre, cm, 0.3)
        features[f"hottest_past_{cm}cm"] = hardness(late.amax(1, keepdim=True))
    # A proton leaves a faint track up to where it interacts; an electron showers at once.
    lead = (frame.centre - frame.depth) * above(-frame.radius, -4.5)
    for mev in (10, 60, 200):
        longest = (lead * (energy >= mev / 1000)).amax(1, keepdim=True).relu()
        features[f"rise_from_{mev}mev"] = longest
        features[f"start_at_{mev}mev"] = (frame.centre - longest).asinh()
    return features


def shape_features(frame: Frame) -> Named:
    """Each is (B, 1), and finite also for an event with no hits."""
    return _geometry(frame) | _profile(frame) | _zone_features(frame)
