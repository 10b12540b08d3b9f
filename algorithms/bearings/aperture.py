"""The shape of an array, and what follows from it."""

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import RealArray

UP = np.array([0.0, 0.0, 1.0])
_THIN = 0.1  # of its length: a narrower array is a line
_THICK = 0.15  # of its length: a flatter array cannot tell up from down


def toward(bearing_deg: ArrayLike, elevation_deg: ArrayLike) -> RealArray:
    """Unit vectors (east, north, up), along the last axis."""
    bearing, elevation = np.broadcast_arrays(np.radians(bearing_deg), np.radians(elevation_deg))
    return np.stack([np.sin(bearing) * np.cos(elevation), np.cos(bearing) * np.cos(elevation), np.sin(elevation)], -1)


class Aperture:
    """An array's principal axes, and the circle of directions that it measures best.

    That circle runs through `front` (broadside) and `along`: the horizon, or a meridian for a vertical array.
    """

    def __init__(self, positions: RealArray) -> None:
        centred = positions - positions.mean(axis=0)
        middle = centred[np.argmin(np.linalg.norm(centred, axis=1))]
        # Channels are kept from the middle outward, so that the first few always make a compact array.
        self.order = np.argsort(np.linalg.norm(centred - middle, axis=1), kind="stable")
        self.positions = centred[self.order]

        moments = centred.T @ centred / len(centred)
        variances, axes = np.linalg.eigh(moments)
        self.thickness_m, self.width_m, self.length_m = np.sqrt(np.maximum(variances, 0))  # rms, along the axes
        self.vertical = bool(self.width_m < _THIN * self.length_m and axes[2, 2] ** 2 > 0.5)
        self.solid = bool(self.thickness_m > _THICK * self.length_m)

        east, north = np.linalg.eigh(moments[:2, :2])[1][:, 0]
        # North wins unless broadside is within 30 degrees of east, so that no usual layout lies on the boundary.
        self.front = np.array([east, north, 0]) * np.sign(north if abs(north) > 0.5 else east)
        self.broadside_deg = float(np.degrees(np.arctan2(*self.front[:2])))
        self.along = UP if self.vertical else np.cross(self.front, UP)
        self.pole = np.cross(self.front, self.along)
        self.depth_m = float(np.std(centred @ self.front))
        flattest = axes[:, 0]
        self.normal = flattest * np.copysign(1, flattest @ (UP if abs(flattest[2]) > 0.5 else self.front))

        # The rms length of the first 1, 2, 3... channels.
        counts = np.arange(1, len(centred) + 1)[:, None, None]
        means = np.cumsum(self.positions, axis=0)[:, None] / counts
        squares = np.cumsum(self.positions[:, :, None] * self.positions[:, None], axis=0) / counts
        self.inner_length_m = np.sqrt(np.abs(np.linalg.eigvalsh(squares - means.mT * means)[:, -1]))

    def links_m(self) -> RealArray:
        """The lengths of the shortest links that join all the hydrophones (Prim's minimum spanning tree)."""
        newest, outside = self.positions[0], self.positions[1:]
        reach, links = np.full(len(outside), np.inf), []
        while len(outside):
            reach = np.minimum(reach, np.linalg.norm(outside - newest, axis=1))
            nearest = np.argmin(reach)
            newest = outside[nearest]
            links.append(reach[nearest])
            outside, reach = np.delete(outside, nearest, axis=0), np.delete(reach, nearest)
        return np.array(links or [0.0])
