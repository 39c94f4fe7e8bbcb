"""Four ways to turn uncovered points into detectors: balls, as (centres, radii)."""

import numpy as np
from scipy.spatial import KDTree

from hfd_core.immune.space import Space

Balls = tuple[np.ndarray, np.ndarray]

GROWTH_STEPS = 40
MAX_RADIUS = 3.0  # seen from inside the unit cube, a larger ball is hardly flatter
CANDIDATES = 400
WORTHWHILE = 0.6  # of the best candidate's gain


def fixed(space: Space, points: np.ndarray, radius: float) -> Balls:
    """One radius for all. Points too near to self are dropped."""
    centres = points[space.room(points) > radius]
    return centres, np.full(len(centres), radius)


def variable(space: Space, points: np.ndarray) -> Balls:
    """The V-detector: each ball reaches the nearest self sphere."""
    return points, space.room(points)


def enlarged(space: Space, points: np.ndarray) -> Balls:
    """The paper's: back away from the nearest self point, by half its lead on the second."""
    distances, indices = space.nearest(points, 2)
    first, second = distances.T
    away = (points - space.tree.data[indices[:, 0]]) / first[:, None]
    return points + (second - first)[:, None] / 2 * away, (first + second) / 2 - space.radius


def grown(space: Space, points: np.ndarray, rng: np.random.Generator) -> Balls:
    """Climb to a locally largest empty ball that still holds the point it started from."""
    centres, radii = enlarged(space, points)
    steps = np.maximum(radii, space.radius)
    for _ in range(GROWTH_STEPS):
        # Outward from the starting point, and at random, which slides past self points in the way.
        outward, aside = centres - points, rng.standard_normal(points.shape)
        heading = outward / (space.length(outward)[:, None] + 1e-12)
        heading += aside / space.length(aside)[:, None]
        moved = centres + steps[:, None] / 2 * heading
        room = np.minimum(space.room(moved), MAX_RADIUS)
        better = (room > radii) & (space.length(moved - points) < room)
        centres[better], radii[better] = moved[better], room[better]
        steps *= np.where(better, 1.5, 0.85)
    return centres, radii


def in_turn(space: Space, points: np.ndarray, balls: Balls, limit: int) -> Balls:
    """Keep each point's ball, unless one that was kept before it covers that point."""
    centres, radii = balls
    left = np.arange(len(points))
    kept: list[int] = []
    while len(left) and len(kept) < limit:
        first, left = left[0], left[1:]
        kept.append(first)
        left = left[space.length(points[left] - centres[first]) >= radii[first]]
    return centres[kept], radii[kept]


def greedy_cover(
    space: Space, points: np.ndarray, spare: float, rng: np.random.Generator, limit: int
) -> Balls:
    """Grow balls from some points, and keep those that cover most others, until few are left."""
    kept: list[tuple[np.ndarray, float]] = []
    while len(points) > spare and len(kept) < limit:
        centres, radii = grown(space, points[rng.permutation(len(points))[:CANDIDATES]], rng)
        tree = KDTree(points, balanced_tree=False)
        members = [np.array(m, int) for m in tree.query_ball_point(centres, radii, p=space.norm)]
        gains, left = np.array([len(m) for m in members]), np.ones(len(points), bool)
        least = max(WORTHWHILE * gains.max(), 1)  # below that, fresh candidates do better
        while gains[best := gains.argmax()] >= least and left.sum() > spare and len(kept) < limit:
            # Gains only fall, so just the leader's needs a recount.
            if (gain := left[members[best]].sum()) == gains[best]:
                kept.append((centres[best], radii[best]))
                left[members[best]], gain = False, 0
            gains[best] = gain
        if left.all():
            break
        points = points[left]
    return np.array([centre for centre, _ in kept]).reshape(-1, len(space.low)), np.array(
        [radius for _, radius in kept]
    )
