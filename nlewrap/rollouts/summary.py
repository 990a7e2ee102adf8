"""Means and rates of outcomes, with 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nlewrap._util.pickling import Versioned
from nlewrap.env.tasks import NetHackStaircase
from nlewrap.rollouts.results import Outcome

__all__ = ["Estimate", "Group", "Summary", "summarize"]

_CONFIDENCE, _NORMAL_QUANTILE = 0.95, 1.959963984540054
_CAUSES_SHOWN = 10


class Estimate(NamedTuple):
    """A mean or a rate, with its 95% interval. The mean of one episode has NaN for its bounds."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".4g"
        return f"{self.value:{spec}}" + ("" if math.isnan(self.low) else f" ({self.low:{spec}} to {self.high:{spec}})")

    def __str__(self) -> str:
        return format(self)


@dataclass(frozen=True)
class Group(Versioned):
    """The statistics of some episodes. Means have Student's interval, and rates have Wilson's.

    Attributes:
        episodes: How many there are.
        share: Their share of all the episodes.
        success: The rate of endings as `TASK_SUCCESSFUL`.
        score: The mean of the last info's "score", and `depth` that of its "depth".
    """

    episodes: int
    share: Estimate
    success: Estimate
    episode_return: Estimate
    length: Estimate
    score: Estimate
    depth: Estimate


@dataclass(frozen=True)
class Summary(Versioned):
    """Outcomes as a whole and in groups, the largest first. Printing it gives a table.

    Attributes:
        by_role: By the role's code, such as "val".
        by_cause: By the last info's "killer", or else "success", "truncated", "engine error" or "terminated".
    """

    overall: Group
    by_role: dict[str, Group]
    by_cause: dict[str, Group]

    def __str__(self) -> str:
        rows = [["", "episodes", "share", "return", "success", "score", "length"], _row("all", self.overall)]
        rows += [_row(f"role: {role}", group) for role, group in self.by_role.items()]
        rows += [_row(cause, group) for cause, group in list(self.by_cause.items())[:_CAUSES_SHOWN]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if (hidden := len(self.by_cause) - _CAUSES_SHOWN) > 0:
            lines.append(f"and {hidden} more in by_cause")
        return "\n".join([*lines, "In brackets: 95% intervals"])


def _row(name: str, group: Group) -> list[str]:
    rates = f"{group.share:.1%}", f"{group.success:.1%}"
    means = f"{group.episode_return:.2f}", f"{group.score:.1f}", f"{group.length.value:.0f}"
    return [name, str(group.episodes), "" if name == "all" else rates[0], means[0], rates[1], *means[1:]]


def summarize(outcomes: Iterable[Outcome]) -> Summary:
    """Takes the means and rates of outcomes: overall, by role and by what ended the episode.

    Args:
        outcomes: From `nlewrap.evaluate`, or the Ray evaluator.

    Raises:
        ValueError: If there are none.
    """
    everything = []
    for outcome in outcomes:
        if not isinstance(outcome, Outcome):
            raise TypeError(f"outcomes must be those of nlewrap.evaluate, not {type(outcome).__name__}")
        everything.append(outcome)
    if not everything:
        raise ValueError("there are no outcomes to summarize")
    return Summary(_group(everything, len(everything)), _groups(everything, _role), _groups(everything, _cause))


def _succeeded(outcome: Outcome) -> bool:
    return bool(outcome.info["end_status"] == NetHackStaircase.StepStatus.TASK_SUCCESSFUL)


def _role(outcome: Outcome) -> str:
    role = (outcome.reset_info or {}).get("role")
    return role if isinstance(role, str) else "unknown"


def _cause(outcome: Outcome) -> str:
    if _succeeded(outcome):
        return "success"
    if outcome.info.get("engine_error"):
        return "engine error"
    return outcome.info.get("killer") or ("terminated" if outcome.terminated else "truncated")


def _groups(outcomes: list[Outcome], name_of: Callable[[Outcome], str]) -> dict[str, Group]:
    members: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        members.setdefault(name_of(outcome), []).append(outcome)
    names = sorted(members, key=lambda name: (-len(members[name]), name))
    return {name: _group(members[name], len(outcomes)) for name in names}


def _group(outcomes: list[Outcome], total: int) -> Group:
    count = len(outcomes)
    columns = [(one.episode_return, one.length, one.info["score"], one.info["depth"]) for one in outcomes]
    means = map(_mean, zip(*columns, strict=True))
    return Group(count, _rate(count, total), _rate(sum(map(_succeeded, outcomes)), count), *means)


def _rate(hits: int, count: int) -> Estimate:
    """Wilson's interval, which unlike the normal one holds near 0 and 1."""
    rate, squared = hits / count, _NORMAL_QUANTILE**2
    centre = (hits + squared / 2) / (count + squared)
    margin = _NORMAL_QUANTILE * math.sqrt(hits * (1 - rate) + squared / 4) / (count + squared)
    return Estimate(rate, centre - margin if hits else 0.0, centre + margin if hits < count else 1.0)


def _mean(values: Sequence[float]) -> Estimate:
    count, mean = len(values), float(np.mean(values))
    margin = _student_quantile(count - 1) * float(np.std(values, ddof=1)) / math.sqrt(count) if count > 1 else math.nan
    return Estimate(mean, mean - margin, mean + margin)


def _student_quantile(freedom: int) -> float:
    """The t within which Student's distribution has 95% of its mass."""
    # With t = sqrt(freedom) * tan(angle), the density is cos(angle) ** (freedom - 1), on a range that is finite.
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 2001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(_CONFIDENCE * mass[-1], mass, edges[1:]))
