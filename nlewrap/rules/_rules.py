"""A task's reward and endings, as one value."""

from __future__ import annotations

import enum
import json
import types
from collections.abc import Mapping
from typing import Any

from nlewrap._native import lib
from nlewrap._util.checks import integer
from nlewrap._util.pickling import builders, reduced, stored_as
from nlewrap.rules._cells import checked_text
from nlewrap.rules._term import Term, as_term, check_size, from_nodes, operands_first, to_nodes

MAX_PARTS: int = lib.NW_MAX_REWARD_PARTS
MAX_METRICS: int = lib.NW_MAX_METRICS
_FIELDS = ("reward", "success", "failure", "truncate")
_OPTIONAL_DATA = {"truncate", "metrics"}


@stored_as("nlewrap.rules")
class StepStatus(enum.IntEnum):
    """The values of `info["end_status"]`: whether the episode goes on, and how it ended."""

    ABORTED = -1
    RUNNING = 0
    DEATH = 1
    TASK_SUCCESSFUL = 2


@stored_as("nlewrap.rules")
class Rules:
    """A task as data, for any env's `rules` argument. What is left out is the id's own.

    Rules can't be changed, and they are equal if they were written alike.

    Args:
        reward: A term or a number. Or a dict of up to 32 named parts, which are added in order: the last `info` of
            an episode then has each part's sum under "reward_parts".
        success: Terminates the episode as `TASK_SUCCESSFUL`.
        failure: Terminates it as `DEATH`, even if `success` holds too.
        truncate: Truncates it, as a step limit does.
        metrics: Up to 32 named terms, which pay nothing. The last `info` has their last values under "metrics".

    Raises:
        TypeError: For anything that is no term or number.
        ValueError: Past 2,000 terms in all, for a bad name, or if `success` or `failure` uses `succeeded`.
    """

    __slots__ = ("_failure", "_json", "_metrics", "_parts", "_reward", "_success", "_truncate")

    def __init__(
        self,
        reward: Term | float | Mapping[str, Term | float] | None = None,
        success: Term | float | None = None,
        failure: Term | float | None = None,
        truncate: Term | float | None = None,
        metrics: Mapping[str, Term | float] | None = None,
    ) -> None:
        if not isinstance(metrics, Mapping | None):
            raise TypeError(f"metrics must be a dict of named terms, not {metrics!r:.100}")
        integer("the number of metrics", len(metrics or ()), 0, MAX_METRICS)
        self._metrics = {_checked_name("a metric", name): as_term(term) for name, term in (metrics or {}).items()}
        self._parts: dict[str, Term] = {}
        if isinstance(reward, Mapping):
            integer("the number of the reward's parts", len(reward), 1, MAX_PARTS)
            self._parts = {_checked_name("a part", name): as_term(part) for name, part in reward.items()}
            head, *rest = self._parts.values()
            reward = sum(rest, head)
        self._reward, self._success, self._failure, self._truncate = terms = [
            None if term is None else as_term(term) for term in (reward, success, failure, truncate)
        ]
        check_size(sum(term._size for term in (*terms, *self._metrics.values()) if term is not None))
        if any(term._kind == "succeeded" for term in operands_first(one for one in terms[1:3] if one is not None)):
            raise ValueError("success and failure can't use `succeeded`, since they decide it")
        given = {name: term for name, term in zip(_FIELDS, terms, strict=True) if term is not None}
        nodes, positions = to_nodes([*given.values(), *self._parts.values(), *self._metrics.values()])
        remaining = iter(positions)
        data: dict[str, Any] = {
            "terms": nodes,
            **dict.fromkeys(_FIELDS[:3]),
            **dict(zip(given, remaining, strict=False)),
        }
        for field, named in (("reward", self._parts), ("metrics", self._metrics)):
            if named:
                data[field] = list(zip(named, remaining, strict=False))
        self._json = json.dumps(data)

    @property
    def reward(self) -> Term | None:
        """With named parts, their sum."""
        return self._reward

    @property
    def parts(self) -> Mapping[str, Term]:
        """The reward's named parts, if it has any."""
        return types.MappingProxyType(self._parts)

    @property
    def success(self) -> Term | None:
        return self._success

    @property
    def failure(self) -> Term | None:
        return self._failure

    @property
    def truncate(self) -> Term | None:
        return self._truncate

    @property
    def metrics(self) -> Mapping[str, Term]:
        return types.MappingProxyType(self._metrics)

    def to_data(self) -> dict[str, Any]:
        """Returns the rules as dicts, lists, strings and numbers, which JSON can hold."""
        return dict(json.loads(self._json))

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Rules:
        """Returns the rules of which `to_data` gave this.

        Raises:
            ValueError: If anything in it is wrong. It is checked as new rules are.
        """
        try:
            if data.keys() - _OPTIONAL_DATA != {"terms", *_FIELDS[:3]}:
                raise ValueError(
                    "they must have exactly these entries: terms, reward, success, failure, any truncate and metrics"
                )
            terms = from_nodes(data["terms"])

            def term_at(position: Any) -> Any:
                return None if position is None else terms[integer("a term's position", position, 0, len(terms) - 1)]

            def named(what: str, entries: Any) -> dict[str, Any]:
                found = {name: term_at(position) for name, position in entries}
                if len(found) < len(entries):
                    raise ValueError(f"two {what} have the same name")
                return found

            reward = data["reward"]
            return Rules(
                named("parts of the reward", reward) if isinstance(reward, list) else term_at(reward),
                term_at(data["success"]),
                term_at(data["failure"]),
                term_at(data.get("truncate")),
                named("metrics", data.get("metrics", ())),
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"bad rules: {error!s:.500}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __deepcopy__(self, memo: dict[int, Any]) -> Rules:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("rules", data=self.to_data())

    def __repr__(self) -> str:
        values = self._parts or self._reward, self._success, self._failure, self._truncate, self._metrics or None
        names = *_FIELDS, "metrics"
        given = (f"{name}={value!r}" for name, value in zip(names, values, strict=True) if value is not None)
        return f"Rules({', '.join(given)})"


def _checked_name(what: str, name: Any) -> str:
    if checked_text(f"the name of {what}", name).startswith("_"):  # a vector env's infos have their masks there
        raise ValueError(f"the name of {what} can't begin with an underscore, as {name!r} does")
    return str(name)


def checked_rules(rules: Any) -> Rules | None:
    if rules is not None and not isinstance(rules, Rules):
        raise TypeError(f"rules must be a nlewrap.rules.Rules, not {rules!r:.100}")
    return None if rules is None or rules == Rules() else rules


builders["rules"] = Rules.from_data
