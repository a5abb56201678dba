"""Where HERD's 7,497 LYSO cubes are, in cm from the calorimeter's centre, z up."""

import numpy as np

CUBE_CM = 3.0
PITCH_CM = np.array([3.8, 3.51, 3.51])
REACH = 10  # cubes on each side of the central one
CORNER_CUT = 14  # a layer holds the cubes with |i| + |j| up to this

_steps = np.arange(-REACH, REACH + 1)
_grid = np.stack(np.meshgrid(_steps, _steps, _steps, indexing="ij"), axis=-1).reshape(-1, 3)
INDICES = _grid[np.abs(_grid[:, :2]).sum(axis=1) <= CORNER_CUT]  # (7497, 3)
CENTRES_CM = INDICES * PITCH_CM

# The envelope is the octagonal prism around the cubes: the points with NORMALS @ x <= OFFSETS_CM.
_directions = np.array(
    [(0, 0, -1), (0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
    + [(i / PITCH_CM[0], j / PITCH_CM[1], 0) for i in (1, -1) for j in (1, -1)]
)
NORMALS = _directions / np.linalg.norm(_directions, axis=1, keepdims=True)
OFFSETS_CM = (CENTRES_CM @ NORMALS.T).max(axis=0) + CUBE_CM / 2 * np.abs(NORMALS).sum(axis=1)
BOTTOM_FACE = 0
