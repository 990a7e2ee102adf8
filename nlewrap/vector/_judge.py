"""`judge=`: a user's function that has the last word on each batch of steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.pool import Ids, Outcomes
from nlewrap.observations import Observation

Judge = Callable[[Observation, NDArray[np.float64], Ids], tuple[Any, Any]]
Rulings = tuple[NDArray[np.float64], NDArray[np.bool_]]


def ask(judge: Judge, obs: Observation, outcomes: Outcomes, ids: Ids) -> Rulings:
    """Returns a reward for every row, and whether to terminate it. The judge sees only the rows that stepped."""
    rewards, terminate = outcomes["reward"].copy(), np.zeros(len(ids), bool)
    rows = np.flatnonzero(outcomes["stepped"] & ~outcomes["faulted"])
    if len(rows):
        seen = obs.copy() if len(rows) == len(ids) else {key: array[rows] for key, array in obs.items()}
        rewards[rows], terminate[rows] = _checked(judge(seen, rewards[rows], ids[rows]), len(rows))
    return rewards, terminate


def _checked(verdict: Any, count: int) -> Rulings:
    if not isinstance(verdict, tuple | list) or len(verdict) != 2:
        raise TypeError(f"judge must return (rewards, terminate), not {type(verdict).__name__}")
    rewards, terminate = np.asarray(verdict[0]), np.asarray(False if verdict[1] is None else verdict[1])
    for name, values, kinds, what in (("rewards", rewards, "biuf", "numbers"), ("terminate", terminate, "b", "bools")):
        if values.shape not in ((), (count,)):
            raise ValueError(f"judge's {name} must have shape ({count},), not {values.shape}")
        if values.dtype.kind not in kinds:
            raise TypeError(f"judge's {name} must be {what}, not {values.dtype}")
    if not np.isfinite(rewards).all():
        raise ValueError("judge's rewards must be finite, and some are NaN or infinite")
    return rewards, terminate
