"""A search space, and one trial in it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf, isfinite
from typing import Any, SupportsFloat

import numpy as np

from hfd_core import checks

Space = Mapping[str, Sequence[Any]]
Reward = Callable[..., float]
Outcome = tuple[float, str]

COLUMNS = ("reward", "problem", "children")


def checked_space(space: Space) -> dict[str, list[Any]]:
    """Each decision's name and its options."""
    checks.instance("space", space, Mapping, 'a dict such as {"width": [3, 5]}')
    for name in checks.names("space", space):
        options = space[name]
        if name in COLUMNS:
            raise ValueError(f"a decision must not be named {name!r}, which is a column of results")
        if isinstance(options, str | set) or not (isinstance(options, Collection) and len(options)):
            raise ValueError(f"{name} must be a list of at least one option, got {options!r}")
    return {
        name: options.tolist() if isinstance(options, np.ndarray) else list(options)
        for name, options in space.items()
    }


def choice_of(space: Space, actions: Sequence[int]) -> dict[str, Any]:
    """The options that the numbers stand for."""
    return {name: space[name][action] for name, action in zip(space, actions, strict=True)}


def attempt(reward: Reward, choice: Mapping[str, Any]) -> Outcome:
    """The reward and no problem; or, for a child that fails, minus infinity and the reason."""
    checks.instance("reward", reward, Callable, "a function")
    try:
        value = reward(**choice)
    except (ValueError, FloatingPointError) as error:
        return -inf, str(error) or type(error).__name__
    checks.instance("what the reward returns", value, SupportsFloat, "a number")
    return (float(value), "") if isfinite(value) else (-inf, f"the reward is {value}")
