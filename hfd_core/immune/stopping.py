"""When are there enough detectors? Each rule gives, for a round, the number of non-self points to
draw, and the most of them that may be uncovered."""

from collections.abc import Callable
from math import ceil, log, sqrt

from scipy import special, stats


def exact(coverage: float, significance: float, round_: int) -> tuple[int, int]:
    """A binomial test. Round k spends 1/(k(k + 1)) of the significance, and those sum to one."""
    level = significance / (round_ * (round_ + 1))
    count = ceil(10 * log(1 / level) / (1 - coverage))  # enough to pass a little above the target
    return count, int(stats.binom.ppf(level, count, 1 - coverage)) - 1


def paper(coverage: float, significance: float, round_: int) -> tuple[int, int]:
    """The normal approximation, at the full significance in every round."""
    p, q, z = coverage, 1 - coverage, float(special.ndtri(1 - significance))
    count = max(ceil(round(5 / min(p, q), 6)), int(z**2 * p / q) + 1)  # or it could never pass
    return count, ceil(count * q - z * sqrt(count * p * q)) - 1


def streak(coverage: float, significance: float, round_: int) -> tuple[int, int]:
    """No test: 1 / (1 - coverage) covered points in a row."""
    return ceil(round(1 / (1 - coverage), 6)), 0


RULES: dict[str, Callable[[float, float, int], tuple[int, int]]] = {
    "exact": exact,
    "paper": paper,
    "streak": streak,
}
