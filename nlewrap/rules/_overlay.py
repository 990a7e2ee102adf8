"""Laying a user's rules over a task's own."""

from __future__ import annotations

from typing import NamedTuple

from nlewrap.rules._rules import Rules
from nlewrap.rules._term import Term, as_term, replaced
from nlewrap.rules._vocabulary import ascended, game_over, steps


class Overlay(NamedTuple):
    """The terms of both in one set, which has no `task_reward` and may be over the size limit of `Rules`."""

    reward: Term
    parts: dict[str, Term]
    success: Term
    failure: Term | None
    truncate: Term | None
    metrics: dict[str, Term]


def overlay(own: Rules, given: Rules, own_success_counts: Term | float = 1) -> Overlay:
    """What `given` leaves out, and its `task_reward`, become those of `own`, which has only a reward and a success."""
    reward, success = (as_term(0 if term is None else term) for term in (own.reward, own.success))
    # An ending that reads the task's reward gets the one for the task's own success, or it would depend on itself.
    for_endings = replaced(reward, "succeeded", success & own_success_counts & (ascended | ~game_over))
    return Overlay(
        reward if given.reward is None else replaced(given.reward, "task_reward", reward),
        {name: replaced(part, "task_reward", reward) for name, part in given.parts.items()},
        success if given.success is None else replaced(given.success, "task_reward", for_endings),
        None if given.failure is None else replaced(given.failure, "task_reward", for_endings),
        None if given.truncate is None else replaced(given.truncate, "task_reward", reward),
        {name: replaced(metric, "task_reward", reward) for name, metric in given.metrics.items()},
    )


def laid_over(own: Rules, given: Rules) -> Rules:
    """The overlay as rules, for a task whose own depend on its arguments. Like a user's, those end no first frame."""
    both = overlay(own, given, steps)
    return Rules(both.parts or both.reward, both.success, both.failure, both.truncate, both.metrics)
