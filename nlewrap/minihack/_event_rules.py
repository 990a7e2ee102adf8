"""Stating a reward manager in rules.

Events count the first frame, which most terms leave out. And on the step that ends the game they see NLE's empty frame,
where terms see the last one of play.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

from nlewrap import rules as r
from nlewrap.minihack import reward_manager as managers
from nlewrap.rules import Term
from nlewrap.rules._term import as_term


class _EventData(NamedTuple):
    kind: type
    subject: tuple[Any, ...]
    reward: float
    repeatable: bool
    required: bool
    sufficient: bool
    takes_commands: bool = False


class ManagerData(NamedTuple):
    """All that a manager's rules depend on."""

    kind: type
    members: tuple[Any, ...]  # events, or a group's managers
    stairs_functions: int
    required: bool
    sufficient: bool


class _NeedsPython(Exception):
    pass


_SUBJECTS: dict[type, Any] = {
    managers.MessageEvent: lambda event: event.messages,
    managers.CoordEvent: lambda event: event.coordinates,
    managers.LocEvent: lambda event: [event.loc],
    managers.LocActionEvent: lambda event: [event.loc, event.action],
}


def _data_of(part: Any, seen: set[int], takes_commands: bool) -> Any:
    kind = type(part)
    if id(part) in seen or any(map(callable, getattr(part, "__dict__", {}).values())):
        raise _NeedsPython  # what is used twice has one state for both uses
    seen.add(id(part))
    ends = bool(getattr(part, "terminal_required", False)), bool(getattr(part, "terminal_sufficient", False))
    if kind in _SUBJECTS:
        return _EventData(kind, tuple(_SUBJECTS[kind](part)), part.reward, bool(part.repeatable), *ends, takes_commands)
    if kind is managers.GroupedRewardManager:
        return ManagerData(kind, tuple(_data_of(one, seen, takes_commands) for one in part.reward_managers), 0, *ends)
    if kind not in (managers.RewardManager, managers.SequentialRewardManager):
        raise _NeedsPython
    if any(function is not managers.stairs_reward_function for function in part.custom_reward_functions):
        raise _NeedsPython
    return ManagerData(
        kind,
        tuple(_data_of(one, seen, takes_commands) for one in part.events),
        len(part.custom_reward_functions),
        *ends,
    )


def data_of(manager: Any, takes_commands: bool = False) -> ManagerData | None:
    """None if it has code of the user's."""
    try:
        data: ManagerData = _data_of(manager, set(), takes_commands)
    except _NeedsPython:
        return None
    return data


# ---- Terms. None stands for "always", which keeps the usual rules short.


def _both(a: Term | None, b: Term) -> Term:
    return b if a is None else a & b


def _joined(join: Any, terms: Iterable[Term], of_none: float) -> Term:
    listed = list(terms)
    return functools.reduce(join, listed) if listed else as_term(of_none)


def _latest_step(condition: Term) -> Term:
    return r.total(r.gain(r.steps * condition))


def _happens(event: _EventData, checked: Term | None) -> Term:
    if event.kind is managers.MessageEvent:
        return _both(checked, r.in_play & _joined(operator.or_, map(r.top_line, event.subject), 0))
    if event.kind is managers.CoordEvent:
        return _both(checked, r.where(r.in_play, r.at(*event.subject), event.subject == (0, 0)))
    is_unseen = _both(checked, ~(r.in_play & r.count(r.described(event.subject[0]))))
    if event.kind is managers.LocEvent:
        return is_unseen
    asked, yes = r.pressed(event.subject[1]) & is_unseen, r.pressed("y")
    # Each `y` of an unbroken run confirms again.
    is_open = _latest_step(asked) >= r.maximum(_latest_step(~yes), 1) if event.repeatable else r.previous(asked)
    is_confirmed = is_open & yes & ~asked if event.subject[1] == ord("y") else is_open & yes
    if event.takes_commands:
        is_confirmed |= asked & _joined(operator.or_, (r.verb == int(one) for one in managers.VERBS_THAT_SAY_YES), 0)
    return _both(checked, is_confirmed)


def _new_since_last_step(count: Term) -> Term:
    """Step 1 also gets what the first frame had."""
    return r.change(r.where(r.steps, count, 0))


def _paid_each_time(happens: Term) -> Term:
    return _new_since_last_step(r.total(happens) + r.first(happens))


def _of_events(manager: ManagerData, checked: Term | None) -> tuple[Term, Term]:
    is_sequence = manager.kind is managers.SequentialRewardManager
    rewards, achieved, events = [], list[Term](), manager.members
    for event in events:
        waits = is_sequence and bool(achieved)
        happens = _happens(event, _both(checked, r.previous(achieved[-1]) & r.steps) if waits else checked)
        so_far = r.ever(happens) if waits else r.ever(happens) | r.first(happens)
        achieved.append(as_term(0) if event.repeatable else so_far)
        rewards.append(event.reward * (_paid_each_time(happens) if event.repeatable else _new_since_last_step(so_far)))
    rewards += [_paid_each_time(_both(checked, r.on_stairs_down))] * manager.stairs_functions
    reward = _joined(operator.add, rewards, 0)
    if is_sequence:
        return reward, achieved[-1] if achieved else as_term(1)
    endings = [done for event, done in zip(events, achieved, strict=True) if event.sufficient]
    if not any(event.required and event.sufficient for event in events):  # otherwise having them all adds nothing
        endings.append(
            _joined(operator.and_, (done for one, done in zip(events, achieved, strict=True) if one.required), 1)
        )
    return reward, _joined(operator.or_, endings, 0)


def _of_group(group: ManagerData, checked: Term | None) -> tuple[Term, Term]:
    rewards, deciders = [], []
    for member in group.members:
        reward, is_complete = reward_and_success(member, checked)
        rewards.append(reward)
        deciders.append((member, is_complete))
        if member.required and member.sufficient:  # no later one is ever reached
            break
        if member.required or member.sufficient:
            checked = _both(checked, is_complete if member.required else ~is_complete)
    success = as_term(1)
    for member, is_complete in reversed(deciders):
        if member.required and member.sufficient:
            success = is_complete
        elif member.required or member.sufficient:
            success = is_complete & success if member.required else is_complete | success
    return _joined(operator.add, rewards, 0), success


def reward_and_success(manager: ManagerData, checked: Term | None = None) -> tuple[Term, Term]:
    """`checked` says on which frames the manager is asked.

    Raises:
        ValueError: If rules can't hold it: it is too large, or has a text that is empty or not printable.
    """
    return (_of_group if manager.kind is managers.GroupedRewardManager else _of_events)(manager, checked)
