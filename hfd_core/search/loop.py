"""The one search loop, and the two ways to propose its children."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd

from hfd_core import checks
from hfd_core.files import atomic, cache_root
from hfd_core.fingerprint import fingerprint
from hfd_core.progress import progress
from hfd_core.search.controller import Controller
from hfd_core.search.space import Outcome, Reward, Space, attempt, checked_space, choice_of

SAVE_EVERY = 0.5  # seconds


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """What a search found. Printing it names the best child and every failure.

    Args:
        best: The first choice that earned the highest reward.
        trials: A row for each iteration: the choice, its ``reward``, the ``problem`` if it failed,
            and how many different ``children`` had been tried by then.
    """

    best: dict[str, Any]
    trials: pd.DataFrame

    def __repr__(self) -> str:
        problems = self.trials.drop_duplicates("children").query("problem != ''").problem
        lines = [
            f"Best of {self.trials.children.max()} children in {len(self.trials)} iterations: "
            f"{self.best}, with a reward of {self.trials.reward.max():.4g}."
        ]
        return "\n".join(
            lines + [f"{n} failed: {why}" for why, n in problems.value_counts().items()]
        )


def policy_search(
    space: Space, reward: Reward, iterations: int = 100, seed: int = 0, **controller: Any
) -> Search:
    """Search with an LSTM controller that learns by REINFORCE.

    A child is tried once, however often it is proposed. One that raises ``ValueError`` or
    ``FloatingPointError``, or whose reward is not finite, earns minus infinity. After an
    interruption, the same call resumes.

    Args:
        space: Each decision's name and its options, such as ``{"width": [3, 5, 7]}``.
        reward: Takes one option of each decision as keywords. Higher is better.
        iterations: Children to propose.
        seed: Of the controller.
        controller: Further arguments of :class:`Controller`.
    """
    space = checked_space(space)
    policy = Controller(list(map(len, space.values())), seed=seed, **controller)
    return _search(space, reward, iterations, policy)


def random_search(space: Space, reward: Reward, iterations: int = 100, seed: int = 0) -> Search:
    """As :func:`policy_search`, but at random. No child comes twice until all have come."""
    space = checked_space(space)
    return _search(space, reward, iterations, _Lottery(list(map(len, space.values())), seed))


class _Lottery:
    def __init__(self, options: Sequence[int], seed: int) -> None:
        self.options, self.rng = options, np.random.default_rng(checks.whole("seed", seed, 0))
        self.drawn: set[tuple[int, ...]] = set()

    def propose(self) -> tuple[int, ...]:
        while True:
            actions = tuple(self.rng.integers(self.options).tolist())
            if actions not in self.drawn or len(self.drawn) == prod(self.options):
                return actions

    def learn(self, actions: tuple[int, ...], reward: float) -> None:
        self.drawn.add(actions)


def _search(space: Space, reward: Reward, iterations: int, policy: Controller | _Lottery) -> Search:
    checks.whole("iterations", iterations)
    # The proposals follow from the seed and the rewards, so the rewards are all there is to save.
    journal = cache_root() / "searches" / f"{fingerprint(space, reward, policy)}.json"
    saved: dict[str, Outcome] = {}
    with suppress(OSError, ValueError):  # absent or cut short
        saved = json.loads(journal.read_bytes())

    rows: list[dict[str, Any]] = []
    seen, last_save = set(), monotonic()
    for _ in progress(range(iterations), iterations, "searching"):
        actions = policy.propose()
        choice, key = choice_of(space, actions), str(actions)
        if key not in saved:
            saved[key] = attempt(reward, choice)
            if monotonic() - last_save > SAVE_EVERY:
                with atomic(journal) as partial:
                    partial.write_text(json.dumps(saved), encoding="utf-8")
                last_save = monotonic()
        value, problem = saved[key]
        policy.learn(actions, value)
        seen.add(key)
        rows.append(choice | {"reward": value, "problem": problem, "children": len(seen)})
    journal.unlink(missing_ok=True)

    best = max(rows, key=lambda row: row["reward"])
    if best["problem"]:
        raise ValueError(f"every child failed, the first because {best['problem']}")
    trials = pd.DataFrame(rows, pd.RangeIndex(1, iterations + 1, name="iteration"))
    return Search({name: best[name] for name in space}, trials)
