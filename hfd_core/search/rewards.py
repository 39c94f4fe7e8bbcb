"""Rewards that train a child: one at a time, or for a whole space at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

import pandas as pd
import xarray as xr
from joblib import Parallel, delayed

from hfd_core import checks
from hfd_core.evaluation import Results, Task, in_workers, run_experiment
from hfd_core.progress import progress
from hfd_core.search.space import Outcome, Reward, Space, attempt, checked_space, choice_of
from hfd_core.splits import Grouped, Split

MAX_SURVEYED = 100_000


@dataclass(frozen=True, eq=False)
class ValidationAccuracy:
    """A reward: the accuracy, in per cent, of a child on groups held out of the training runs.

    It is given no test runs, so none can reach it. Children train in a worker process, and the
    cache keeps their predictions.

    Args:
        make: Gives an unfitted classifier for a choice, which it takes as keywords.
        runs: The training runs.
        split: Its first fold is the validation set.
        seed: Of that split and of every child.
    """

    make: Callable[..., Any]
    runs: xr.DataArray
    split: Split = field(default_factory=Grouped)
    seed: int = 0

    def results(self, **choice: Any) -> Results:
        """One child's fit and its predictions for the validation set."""
        task = Task(self.runs, self.split, max_folds=1)
        return run_experiment({"child": self.make(**choice)}, {"validation": task}, [self.seed])

    def __call__(self, **choice: Any) -> float:
        with in_workers():
            rows = self.results(**choice).predictions
        return 100 * float((rows.label == rows.predicted).mean())


@dataclass(frozen=True, eq=False)
class Survey:
    """The reward of every child in a space. It is itself a reward, which only looks them up."""

    space: Space
    outcomes: dict[tuple[int, ...], Outcome]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each child: its choice, its ``reward`` and the ``problem`` if it failed."""
        return pd.DataFrame(
            choice_of(self.space, actions) | {"reward": value, "problem": problem}
            for actions, (value, problem) in self.outcomes.items()
        )

    def __call__(self, **choice: Any) -> float:
        if set(choice) != set(self.space) or any(choice[n] not in self.space[n] for n in choice):
            # Not a ValueError, which would blame the child.
            raise KeyError(f"the survey has no child {choice}; its space is {self.space}")
        actions = tuple(options.index(choice[name]) for name, options in self.space.items())
        value, problem = self.outcomes[actions]
        if problem:
            raise ValueError(problem)
        return value


def survey(space: Space, rewards: Mapping[Any, Reward]) -> dict[Any, Survey]:
    """Try every child once under each named reward, so that many searches can share the work."""
    space = checked_space(space)
    checks.instance("rewards", rewards, Mapping, "a dict of names and rewards")
    size = prod(map(len, space.values()))
    checks.number("the number of children in a survey", size, 1, MAX_SURVEYED)
    children = list(product(*(range(len(options)) for options in space.values())))
    # One job for all of a child's rewards, which can then share its compilation.
    jobs = (delayed(_attempts)(rewards, choice_of(space, actions)) for actions in children)
    with in_workers():
        found = list(progress(Parallel(return_as="generator")(jobs), size, "surveying"))
    return {
        name: Survey(space, dict(zip(children, outcomes, strict=True)))
        for name, outcomes in zip(rewards, zip(*found, strict=True), strict=True)
    }


def _attempts(rewards: Mapping[Any, Reward], choice: Mapping[str, Any]) -> list[Outcome]:
    return [attempt(reward, choice) for reward in rewards.values()]
