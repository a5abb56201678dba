from calolab.events.formats.branches import Branches
from calolab.events.reader import EventReader
from calolab.seeds import stream
from calolab.simulation.shard import write_shard

HITS, LABELS = ("e", "x", "y", "z"), ("kind", "true_energy", "px", "py", "pz")


def simulate(output, seed, first, count):
    def shower(number):
        rng = stream(seed, number)
        kind, energy, axis = rng.integers(3), rng.uniform(2, 20), rng.normal(size=3)
        places = axis / (axis @ axis) ** 0.5 + rng.normal(0, 0.1 * 2**kind, (20, 3))
        values = (energy * rng.dirichlet([5] * 20), *places.T, kind, energy, *axis)
        return dict(zip(HITS + LABELS, values, strict=True))

    write_shard(output, "events", range(first, first + count), shower)


class Reader(EventReader):
    branches = Branches("events", HITS, LABELS)


def features(events):
    sums = {k: events.sum(events.hits[k]) for k in HITS}
    return sums | {f"{k}_var": events.sum(events.hits[k] ** 2) - sums[k] ** 2 / 20 for k in HITS}
