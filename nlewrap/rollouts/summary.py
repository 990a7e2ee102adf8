"""Means, medians and rates of outcomes, with 95% intervals."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nlewrap._core.infos.keys import PREFIXES, Info
from nlewrap._core.infos.record import PLACES
from nlewrap._gamedata.characters import CODES
from nlewrap._util.files import StrPath
from nlewrap._util.pickling import Versioned
from nlewrap.rollouts._progression import checked_table, progression_of
from nlewrap.rollouts.results import Episode, Outcome
from nlewrap.rules import StepStatus

__all__ = ["Estimate", "Group", "Summary", "summarize"]

_CONFIDENCE, _NORMAL_QUANTILE = 0.95, 1.959963984540054
_CAUSES_SHOWN = 10
_MEANS = (
    "episode_return",
    "length",
    "score",
    "depth",
    "points",
    "deepest_level",
    "highest_experience_level",
    "explored",
    "progression",
)
_SHARES = ("share", "success", "progression", *PLACES)  # which print as percentages


class Estimate(NamedTuple):
    """A value with its 95% interval. The bounds are NaN for a mean of one episode, or a median of under six."""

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
    """The statistics of some episodes. Most are the means of their last infos' entries with the same names.

    One is None if an episode lacks what it needs, as those that earlier releases stored do.

    Attributes:
        episodes: How many there are.
        share: Their share of all the episodes.
        success: The rate of endings as `TASK_SUCCESSFUL`.
        depth: Where they ended.
        median_score: What the NetHack Challenge ranks by.
        progression: BALROG's, if its table was given, in that table's units.
        mines: The rate of reaching the Gnomish Mines, and so are `minetown` and `sokoban`.
        metrics: The mean of each of the rules' metrics.
    """

    episodes: int
    share: Estimate
    success: Estimate
    episode_return: Estimate
    length: Estimate
    score: Estimate
    depth: Estimate
    median_score: Estimate | None = None
    points: Estimate | None = None
    deepest_level: Estimate | None = None
    highest_experience_level: Estimate | None = None
    explored: Estimate | None = None
    progression: Estimate | None = None
    mines: Estimate | None = None
    minetown: Estimate | None = None
    sokoban: Estimate | None = None
    metrics: dict[str, Estimate] | None = dataclasses.field(default=None, hash=False)

    def estimates(self) -> dict[str, Estimate]:
        """Those that it has, by name. The name of a metric begins with "metric_"."""
        found = {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}
        return found | {PREFIXES["metrics"] + name: value for name, value in (self.metrics or {}).items()}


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

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each group, for `pandas.DataFrame` or `csv.DictWriter`.

        "by" is "all", "role" or "cause", and "group" is its name. An estimate `x` is "x", "x_low" and "x_high".
        """
        kinds = {"all": {"all": self.overall}, "role": self.by_role, "cause": self.by_cause}
        rows: list[dict[str, Any]] = []
        for by, groups in kinds.items():
            for name, group in groups.items():
                rows.append({"by": by, "group": name, "episodes": group.episodes})
                for key in (key for key in group.estimates() if key in self.overall.estimates()):
                    rows[-1].update(zip((key, f"{key}_low", f"{key}_high"), group.estimates()[key], strict=True))
        return rows

    def plot(self, names: Sequence[str] = ("median_score", "deepest_level", "highest_experience_level")) -> Any:
        """Draws these estimates with their intervals, overall and by role, and returns the Matplotlib figure."""
        names = [names] if isinstance(names, str) else list(names)
        if not names or not set(names) <= self.overall.estimates().keys():
            raise ValueError(f"can't plot {names}: choose from {', '.join(self.overall.estimates())}")
        from matplotlib import pyplot  # type: ignore[import-not-found, unused-ignore]

        groups = {"all": self.overall} | self.by_role
        size = 1.5 + 3 * len(names), 1 + 0.3 * len(groups)
        figure, (row,) = pyplot.subplots(1, len(names), sharey=True, squeeze=False, figsize=size, layout="constrained")
        labels = [f"{label} ({group.episodes})" for label, group in groups.items()]
        for axes, name in zip(row, names, strict=True):
            values, lows, highs = np.array([group.estimates()[name] for group in groups.values()]).T
            axes.errorbar(values, labels, xerr=np.abs([values - lows, highs - values]), fmt="o", capsize=3)
            axes.set_xlabel(name.replace("_", " "))
        row[0].invert_yaxis()
        return figure

    def __str__(self) -> str:
        overall = [["episodes", str(self.overall.episodes)]] + [
            [name.replace("_", " "), format(value, ".1%" if name in _SHARES and value.value <= 1 else ".2f")]
            for name, value in self.overall.estimates().items()
            if name != "share"
        ]
        rows = [["", "episodes", "share", "return", "median score", "deepest level", "success"]]
        rows += [_row(f"role: {role}", group) for role, group in self.by_role.items()]
        rows += [_row(cause, group) for cause, group in list(self.by_cause.items())[:_CAUSES_SHOWN]]
        lines = [*_aligned(overall), "", *_aligned(rows)]
        if (hidden := len(self.by_cause) - _CAUSES_SHOWN) > 0:
            lines.append(f"and {hidden} more in by_cause")
        return "\n".join([*lines, "In brackets: 95% intervals"])


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _row(name: str, group: Group) -> list[str]:
    median = "" if group.median_score is None else f"{group.median_score:.0f}"
    deepest = "" if group.deepest_level is None else f"{group.deepest_level.value:.1f}"
    share, success = f"{group.share:.1%}", f"{group.success.value:.1%}"
    return [name, str(group.episodes), share, f"{group.episode_return:.2f}", median, deepest, success]


def summarize(
    outcomes: Iterable[Outcome | Episode | Info], progression: StrPath | Mapping[str, float] | None = None
) -> Summary:
    """Takes the statistics of outcomes: overall, by role and by what ended the episode.

    Args:
        outcomes: From `nlewrap.evaluate`, or the Ray evaluator. Or `Episode`s, a rollout's `final_infos`, or the values
            of a `ReplayDataset`'s `outcomes`.
        progression: BALROG's table, or the path of its JSON file. An episode's progression is the larger of the entries
            "Dlvl:N" and "Xp:N" for its deepest level and its highest experience level.

    Raises:
        ValueError: If there are none, or the table is bad or lacks an entry.
    """
    table = None if progression is None else checked_table(progression)
    endings = list(map(_facts, outcomes))
    if not endings:
        raise ValueError("there are no outcomes to summarize")
    if table is not None:
        endings = [one | {"progression": progression_of(table, one)} for one in endings]
    return Summary(_group(endings, len(endings)), _groups(endings, _role), _groups(endings, _cause))


def _facts(outcome: Any) -> Info:
    """An episode's last info, with its totals, and with its metrics as numeric infos have them."""
    info: Any
    if isinstance(outcome, Outcome):
        totals = {"episode_return": outcome.episode_return, "episode_length": outcome.length}
        info = (
            {"role": (outcome.reset_info or {}).get("role"), "terminated": outcome.terminated} | outcome.info | totals
        )
    else:
        info = outcome.info if isinstance(outcome, Episode) else outcome
    if not isinstance(info, Mapping) or not {"end_status", "score", "depth", "episode_return"} <= info.keys():
        raise TypeError(
            f"outcomes must be those of nlewrap.evaluate, episodes or their last infos, not {type(outcome).__name__}"
        )
    metrics = {PREFIXES["metrics"] + name: value for name, value in info.get("metrics", {}).items()}
    return {**info, **metrics, "length": info["episode_length"]}


def _succeeded(ending: Info) -> bool:
    return bool(ending["end_status"] == StepStatus.TASK_SUCCESSFUL)


def _role(ending: Info) -> str:
    role = ending.get("role")
    return role if isinstance(role, str) else "unknown" if role is None or role < 0 else CODES["role"][role]


def _cause(ending: Info) -> str:
    if _succeeded(ending):
        return "success"
    if ending.get("engine_error"):
        return "engine error"
    terminated = ending.get("terminated", ending["end_status"] != StepStatus.ABORTED)
    return ending.get("killer") or ("terminated" if terminated else "truncated")


def _groups(endings: list[Info], name_of: Callable[[Info], str]) -> dict[str, Group]:
    members: dict[str, list[Info]] = {}
    for ending in endings:
        members.setdefault(name_of(ending), []).append(ending)
    names = sorted(members, key=lambda name: (-len(members[name]), name))
    return {name: _group(members[name], len(endings)) for name in names}


def _group(endings: list[Info], total: int) -> Group:
    count, prefix = len(endings), PREFIXES["metrics"]
    keys = *_MEANS, "reached", *(key for key in endings[0] if key.startswith(prefix))
    columns: dict[str, list[Any]] = {
        key: column for key in keys if None not in (column := [one.get(key) for one in endings])
    }
    found: dict[str, Any] = {}
    if reached := columns.pop("reached", None):
        for bit, place in enumerate(PLACES):
            found[place] = _rate(
                sum(one >> bit & 1 if isinstance(one, int) else place in one for one in reached), count
            )
    found |= {key: _mean(column) for key, column in columns.items()}
    metrics = {key.removeprefix(prefix): found.pop(key) for key in columns if key.startswith(prefix)}
    rates = _rate(count, total), _rate(sum(map(_succeeded, endings)), count)
    return Group(count, *rates, median_score=_median(columns["score"]), metrics=metrics, **found)


def _median(values: Sequence[float]) -> Estimate:
    """The interval is between two of the values, so it holds whatever their distribution."""
    count, ordered = len(values), np.sort(values).astype(float)
    # The chance that exactly k of them are below the true median, for each k, is binomial.
    ways = np.cumsum(np.log(np.append(1, np.arange(count, 0, -1) / np.arange(1, count + 1))))
    rank = int(np.sum(np.cumsum(np.exp(ways - count * math.log(2))) <= (1 - _CONFIDENCE) / 2))
    low, high = ordered[[rank - 1, -rank]].tolist() if rank else (math.nan, math.nan)
    return Estimate(float(np.median(ordered)), low, high)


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
