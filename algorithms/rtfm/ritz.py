"""A fast LTSA for points that lie along one curve, as the pixels of delayed spectrograms do.

It minimises the exact form's alignment cost, but only over cubic splines of the first principal coordinate (the
Rayleigh-Ritz method), so the eigenproblem has about 15 unknowns instead of one for each point.
"""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_SPANS = 12
_ANCHORS_PER_E_FOLD = 48  # of rank, counted from the brightest point
_STRAYS = 200  # further anchors, shared out by distance from the curve


def fast_ltsa(points: Array, neighbours: int = 20) -> Array:
    """Two columns like those of `exact_ltsa`, or zeros if the points are too alike to have a shape."""
    count, width = points.shape
    if not 3 < neighbours < count or width < 2:
        raise ValueError(f"cannot take 2 dimensions from {neighbours} neighbours in {points.shape} points")
    centred = points.T - points.mean(axis=0)[:, None]
    axes = np.linalg.eigh((centred @ centred.T).astype(float))[1][:, ::-1]
    axes[:, 0] *= -np.copysign(1, axes[:, 0].sum())  # so that the brightest point sorts first
    rotated = axes.T.astype(points.dtype) @ points.T
    order = np.argsort(rotated[0])
    rotated = rotated.take(order, axis=1).astype(np.float32, copy=False)

    # Nearly all pixels are dark, but the shape is in the few bright ones: sample both evenly in the logarithm of rank.
    knots = np.unique(rotated[0, np.r_[0, np.geomspace(neighbours / 2, count - 1, _SPANS).astype(int)]])
    if len(knots) < 2:
        return np.zeros((count, 2))
    anchors, weights = _anchors(rotated)
    basis = _splines(rotated[0], np.pad(knots.astype(float), 3, mode="edge"))
    misfits = _misfits(rotated, basis, _nearest(rotated, anchors, neighbours), np.sqrt(weights))

    # The splines sum to 1, so removing their means takes away the constant solution and leaves one with no variance.
    means = basis.T @ np.full(count, 1 / count)
    variances, mixtures = np.linalg.eigh(basis.T @ basis - count * np.outer(means, means))
    kept = variances > 1e-10 * count
    if kept.sum() < 2:
        return np.zeros((count, 2))
    mixtures = mixtures[:, kept] / np.sqrt(variances[kept])
    best = mixtures @ np.linalg.eigh(mixtures.T @ (misfits.T @ misfits) @ mixtures)[1][:, :2]
    coordinates = np.empty((count, 2))
    coordinates[order] = basis @ best - means @ best
    return coordinates


def _anchors(points: Array) -> tuple[Array, Array]:
    """Which of the sorted points get a patch, and how many each stands for.

    A point far off the curve has a wide patch, and a few such patches can hold most of the cost. An even sample misses
    them and finds the wrong horseshoe, so a point's chance grows with its distance.
    """
    strays = np.square(points[2:]).sum(axis=0) + 1e-30
    chances = np.minimum(_ANCHORS_PER_E_FOLD / np.arange(1, len(strays) + 1) + _STRAYS / strays.sum() * strays, 1)
    anchors = np.flatnonzero(np.diff(np.cumsum(chances).astype(int), prepend=0))
    return anchors, 1 / chances[anchors]


@kernel
def _splines(positions: Array, knots: Array) -> Array:
    """Cubic B-splines (a column each) at ascending positions, by de Boor's recurrence."""
    basis = np.zeros((len(positions), len(knots) - 4))
    span = 3
    for row in range(len(positions)):
        x = positions[row]
        while span < len(knots) - 5 and x >= knots[span + 1]:
            span += 1
        basis[row, span - 3] = 1
        for degree in range(1, 4):
            carried = 0.0
            for i in range(degree):
                left, right = knots[span + i + 1 - degree], knots[span + i + 1]
                share = basis[row, span - 3 + i] / (right - left)
                basis[row, span - 3 + i] = carried + (right - x) * share
                carried = (x - left) * share
            basis[row, span - 3 + degree] = carried
    return basis


@kernel
def _nearest(points: Array, anchors: Array, neighbours: int) -> Array:
    """The nearest points to each anchor. Points are columns, sorted by their first row."""
    width, count = points.shape
    block = 32
    members = np.zeros((len(anchors), neighbours), np.int64)
    closest = np.zeros(neighbours, np.float32)
    distances = np.zeros(block, np.float32)
    for row in range(len(anchors)):
        anchor = anchors[row]
        closest[:] = np.inf
        left = right = anchor
        while left > 0 or right < count:
            # Grow the searched run on its nearer side, until the first row alone puts the rest too far away.
            left_gap = points[0, anchor] - points[0, left - 1] if left > 0 else np.inf
            right_gap = points[0, right] - points[0, anchor] if right < count else np.inf
            if min(left_gap, right_gap) ** 2 >= closest[-1]:
                break
            if left_gap < right_gap:
                first, last = max(left - block, 0), left
                left = first
            else:
                first, last = right, min(right + block, count)
                right = last
            distances[:] = 0
            for axis in range(width):
                run, centre = points[axis, first:last], points[axis, anchor]
                for i in range(len(run)):
                    distances[i] += (run[i] - centre) * (run[i] - centre)
            for step in range(last - first):
                i = step if first >= anchor else last - first - 1 - step  # nearest first, so that few are displaced
                if distances[i] < closest[-1]:
                    place = neighbours - 1
                    while place > 0 and closest[place - 1] > distances[i]:
                        closest[place], members[row, place] = closest[place - 1], members[row, place - 1]
                        place -= 1
                    closest[place], members[row, place] = distances[i], first + i
    return members


@kernel
def _misfits(points: Array, basis: Array, members: Array, weights: Array) -> Array:
    """What each patch's constant and two tangents leave unexplained of each spline: a row for each member."""
    width, (patches, neighbours), splines = len(points), members.shape, basis.shape[1]
    misfits = np.zeros((patches * neighbours, splines))
    patch = np.zeros((width, neighbours))
    fitted = np.zeros((3, neighbours))
    fitted[0] = neighbours**-0.5
    loadings = np.zeros(max(width, splines))
    for row in range(patches):
        for axis in range(width):
            mean = 0.0
            for i in range(neighbours):
                patch[axis, i] = points[axis, members[row, i]]
                mean += patch[axis, i]
            for i in range(neighbours):
                patch[axis, i] -= mean / neighbours
        # Orthogonal iteration finds the tangents. The global principal axes are a close start.
        for sweep in range(3):
            for tangent in range(1, 3):
                for axis in range(width):
                    loadings[axis] = _dot(patch, axis, fitted, tangent) if sweep else axis == tangent - 1
                for i in range(neighbours):
                    fitted[tangent, i] = 0
                for axis in range(width):
                    for i in range(neighbours):
                        fitted[tangent, i] += loadings[axis] * patch[axis, i]
                _orthonormalise(fitted, tangent)
        misfit = misfits[row * neighbours :]
        for i in range(neighbours):
            for spline in range(splines):
                misfit[i, spline] = weights[row] * basis[members[row, i], spline]
        for fit in range(3):
            loadings[:] = 0
            for i in range(neighbours):
                for spline in range(splines):
                    loadings[spline] += fitted[fit, i] * misfit[i, spline]
            for i in range(neighbours):
                for spline in range(splines):
                    misfit[i, spline] -= fitted[fit, i] * loadings[spline]
    return misfits


@kernel
def _orthonormalise(vectors: Array, row: int) -> None:
    """Make a row orthonormal to those above it, or zero if they already span it."""
    before = _dot(vectors, row, vectors, row)
    for other in range(row):
        overlap = _dot(vectors, row, vectors, other)
        for i in range(vectors.shape[1]):
            vectors[row, i] -= overlap * vectors[other, i]
    after = _dot(vectors, row, vectors, row)
    scale = 1 / np.sqrt(after) if after > 1e-16 * before else 0.0
    for i in range(vectors.shape[1]):
        vectors[row, i] *= scale


@kernel
def _dot(first: Array, first_row: int, second: Array, second_row: int) -> float:
    total = 0.0
    for i in range(first.shape[1]):
        total += first[first_row, i] * second[second_row, i]
    return total
