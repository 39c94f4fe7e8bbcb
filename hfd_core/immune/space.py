"""The scaled space: the self spheres, the box around them, and balls inside it."""

from typing import Any

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from hfd_core.threads import in_threads

NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf}
BLOCK = 32  # balls that are measured at once
PAIRS_PER_JOB = 5 * 10**6  # of a point and a ball
MAX_BATCH, MAX_TRIES = 2**16, 10**7  # points


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz", "reassoc", "contract"})
def _margins(
    points: np.ndarray, centres: np.ndarray, radii: np.ndarray, norm: float, any_will_do: bool
) -> np.ndarray:
    out, sums, least = np.empty(len(points)), np.empty(BLOCK), np.empty(BLOCK)
    for i in range(len(points)):
        least[:] = 1e300
        for block in range(len(radii)):
            sums[:] = 0.0
            for axis in range(points.shape[1]):
                x = points[i, axis]
                for k in range(len(sums)):
                    gap = abs(x - centres[block, axis, k])
                    if norm == 2:
                        sums[k] += gap * gap
                    else:
                        sums[k] = sums[k] + gap if norm == 1 else max(sums[k], gap)
            inside = 0
            for k in range(len(sums)):
                margin = (np.sqrt(sums[k]) if norm == 2 else sums[k]) - radii[block, k]
                least[k] = min(least[k], margin)
                inside += margin < 0
            if any_will_do and inside:
                break
        smallest = 1e300
        for k in range(len(least)):  # faster than least.min(), which looks for NaN
            smallest = min(smallest, least[k])
        out[i] = smallest
    return out


class Space:
    """Spheres of one ``radius`` around the self points, and the smallest box that holds them."""

    def __init__(self, points: np.ndarray, radius: float, norm: float) -> None:
        self.tree, self.radius, self.norm = KDTree(points, balanced_tree=False), radius, norm
        self.low, self.high = points.min(axis=0) - radius, points.max(axis=0) + radius

    def __getstate__(self) -> dict[str, Any]:
        """Not the tree itself, whose stored indices SciPy would follow unchecked."""
        return {"points": np.array(self.tree.data), "radius": self.radius, "norm": self.norm}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Space.__init__(self, **state)

    def nearest(self, points: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the nearest self points, and their indices."""
        return self.tree.query(points, count, p=self.norm)

    def room(self, centres: np.ndarray) -> np.ndarray:
        """The largest radius at which a ball touches no self sphere. It is negative inside one."""
        return self.nearest(centres)[0] - self.radius

    def is_self(self, points: np.ndarray) -> np.ndarray:
        return np.isfinite(
            self.tree.query(points, p=self.norm, distance_upper_bound=self.radius)[0]
        )

    def length(self, vectors: np.ndarray) -> np.ndarray:
        return np.linalg.norm(vectors, self.norm, axis=-1)

    def margins(
        self, points: np.ndarray, centres: np.ndarray, radii: np.ndarray, any_will_do: bool = False
    ) -> np.ndarray:
        """How far each point lies outside the nearest ball. ``any_will_do`` asks only the sign."""
        # Blocks of (axis, ball) suit the processor. The last is filled up with repeats.
        order = np.resize(np.arange(len(radii)), (-(-len(radii) // BLOCK), BLOCK))
        blocks = np.ascontiguousarray(centres[order].swapaxes(1, 2))
        sizes, jobs = radii[order], 1 + len(points) * len(radii) // PAIRS_PER_JOB
        parts = np.array_split(np.ascontiguousarray(points), jobs)
        found = in_threads(
            lambda part: _margins(part, blocks, sizes, self.norm, any_will_do), parts, "scoring"
        )
        return np.concatenate(found)

    def missed(
        self, count: int, centres: np.ndarray, radii: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw ``count`` non-self points evenly from the box. Returns those that no ball covers.

        If ten million tries give too few, those that turn up are repeated to stand for all.
        """
        found, left, tried = [], count, 0
        while left and tried < (MAX_TRIES if left < count else MAX_BATCH):
            size = int(np.clip(left * (tried + 1) / (count - left + 1), 256, MAX_BATCH))
            points = rng.uniform(self.low, self.high, (size, len(self.low)))
            drawn = points[~self.is_self(points)][:left]
            found.append(drawn[self.margins(drawn, centres, radii, any_will_do=True) >= 0])
            left, tried = left - len(drawn), tried + size
        return np.concatenate(found).repeat(-(-count // max(count - left, 1)), axis=0)
