"""More events of the hard kind, made by moving showers towards the calorimeter's edges.

Most protons that pass for electrons interact in the first cubes, or lose their tail through a face.
The lattice repeats, so a shower moved by whole cubes, less the hits that fall outside, is nearly
one that could have happened. Only the faces' backsplash differs.
"""

from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.cells import only_hits
from calolab.events.table import Events
from calolab.nn.hit_tools import padded
from calolab.studies.herd.detector.cubes import CUBE_CM, INDICES, NORMALS, OFFSETS_CM, PITCH_CM
from calolab.studies.herd.features.shower_frame import FrameFinder, cube_at

MOST_CUBES = 7
DRAWS = 64
SHORTEST_PATH_CM = 28
CONTAINED_CM = 35  # behind the centre of energy
SHOWERING_GEV = 0.07  # over twice a minimum-ionising hit
SLACK_CM = CUBE_CM / 2


def _crossings(point: Array, axis: Array) -> tuple[Array, Array]:
    """How far along the axis (N, 3) lines through points (N, DRAWS, 3) enter, and leave."""
    slope = (axis @ NORMALS.T)[:, None]
    distance = (OFFSETS_CM - point @ NORMALS.T) / np.where(slope == 0, 1e-9, slope)
    entering = slope < 0
    return np.where(entering, distance, -np.inf).max(2), np.where(entering, np.inf, distance).min(2)


def draw_steps(events: Events, finder: FrameFinder, rng: np.random.Generator) -> Array:
    """(N, 3), in cubes; zero where none of the draws will do.

    An electron still enters where its shower begins. A proton may also lose its track up to where
    it interacts, which is as likely in any cube. A shower that leaked gets no more room behind it.
    """
    hits = {k: v.to(finder.centres.device) for k, v in padded(events, ("cell", "energy")).items()}
    frame = finder(**hits)
    start = frame.depth.where(frame.energy > SHOWERING_GEV, frame.centre).amin(1, keepdim=True)
    entry, axis, path, centre, start = (
        t.cpu().numpy() for t in (frame.entry, frame.axis, frame.path, frame.centre, start)
    )
    latest = np.where(events.columns["electron"][:, None], 0, start - CUBE_CM).clip(0) + SLACK_CM

    steps = rng.integers(-MOST_CUBES, MOST_CUBES + 1, (len(events), DRAWS, 3))
    enters, leaves = _crossings(entry[:, None] + steps * PITCH_CM, axis)
    furthest = path + SLACK_CM + enters * (path - centre > CONTAINED_CM)
    fits = (enters > -SLACK_CM) & (enters < latest) & (leaves < furthest)
    fits &= leaves - enters > SHORTEST_PATH_CM
    return steps[np.arange(len(events)), fits.argmax(axis=1)] * fits.any(axis=1)[:, None]


def moved(events: Events, steps: Array) -> Events:
    cell = cube_at(INDICES[events.hits["cell"]] + steps[events.owner])
    return only_hits(replace(events, hits=events.hits | {"cell": cell}), cell < len(INDICES))
