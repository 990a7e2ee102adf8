"""Telling what a user has overridden, so that each override runs or is refused.

A class is native if `@native` marks it: the C core then does what its methods say. Anything that differs from the
marked classes as they were defined is an override, whether it is in a subclass, patched into a class or set on an env.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from itertools import repeat
from typing import Any, TypeVar

from numpy.typing import NDArray

ObservationTuple = tuple[NDArray[Any], ...]

# NLE keeps these whatever the keys, and its subclasses count on them.
ALWAYS_KEPT = ("glyphs", "blstats", "message", "program_state", "internal")

# With any of these overridden, Python judges each step, by the methods that state the task's rules.
RULES = frozenset(
    {
        *("_reward_fn", "_is_episode_end", "_check_abort", "_get_time_penalty", "_get_end_status"),
        *("_get_observation", "_get_information", "oracle_glyph", "remove_alignment_blstats", "_python_rewards"),
        *("_has_succeeded", "_around_hero", "_progress", "_gain", "_out_of_steps"),
        *("penalty_mode", "penalty_step", "penalty_time", "_max_episode_steps", "no_progress_timeout"),
    }
)
# What native code does in the middle of a step, where no Python can run.
_REFUSED = {
    **dict.fromkeys(
        ("_perform_known_steps", "_in_moveloop"), "pass allow_all_modes=True, and answer the prompts in step()"
    ),
    "_quit_game": "an episode that is cut short is left as it stands",
    **{f"_{name}": f"pass {name}=, or set it on the env" for name in ("allow_all_yn_questions", "allow_all_modes")},
}
WATCHED = RULES | _REFUSED.keys()
# These have had their effect by the time that an env is made, or have none on play.
_CONSTRUCTION = {"metadata", "StepStatus", "_default_options", "_as_nle", "_task"}
# Users don't set these themselves.
_AS_ASKED_FOR = {
    "_python_rewards": "its rules with a reward manager",
    "remove_alignment_blstats": "blstats for include_alignment_blstats=False",
}

_ABSENT = object()
_Class = TypeVar("_Class", bound=type)
_as_defined: dict[type, dict[str, Any]] = {}


def native(env_class: _Class) -> _Class:
    """Marks a class whose rules are also stated in C, under its `_task`."""
    _as_defined[env_class] = {name: getattr(env_class, name, None) for name in dir(env_class)}
    return env_class


def is_native(env_class: type) -> bool:
    return env_class in _as_defined


def _native_members(env: Any) -> dict[str, Any]:
    return next(_as_defined[owner] for owner in type(env).__mro__ if owner in _as_defined)


def _overridden(env: Any, names: Any) -> list[str]:
    members, env_class, own = _native_members(env), type(env), vars(env)

    def differs(name: str) -> bool:
        ours, theirs = members.get(name, _ABSENT), own.get(name, getattr(env_class, name, _ABSENT))
        return theirs is not ours and not (type(theirs) is int and theirs == ours)

    return sorted(filter(differs, names))


def check_can_run(env: Any, name: str) -> None:
    if name in _REFUSED:
        raise TypeError(
            f"{type(env).__name__} overrides {name}, which nlewrap can't run, since it handles prompts and endings "
            f"natively: {_REFUSED[name]}"
        )


@functools.lru_cache(maxsize=256)
def _quick_check(env_class: type) -> Callable[[Any], bool]:
    """Gives a function that is true only of an env with no override. It is quick, since every reset asks."""
    members = next(_as_defined[owner] for owner in env_class.__mro__ if owner in _as_defined)
    present, absent = [*WATCHED & members.keys()], _REFUSED.keys() - members.keys()
    read, expected, names = operator.attrgetter(*present), [members[name] for name in present], {*present}

    def is_untouched(env: Any) -> bool:
        try:
            is_same = all(map(operator.is_, read(env_class), expected))
        except AttributeError:
            return False
        return is_same and vars(env).keys().isdisjoint(names) and not any(map(hasattr, repeat(env), absent))

    return is_untouched


def needs_python(env: Any) -> bool:
    """Raises TypeError for an override that can't run."""
    if _quick_check(type(env))(env):  # type: ignore[arg-type]
        return False
    members = _native_members(env)
    names = [name for name in _overridden(env, WATCHED) if name in members or name in _REFUSED]
    for name in names:
        check_can_run(env, name)
    return bool(names)


def check_none_beside_rules(env: Any, about_to_set: str | None = None) -> None:
    """The hooks state the task's own rules, so they would silently replace those given as data."""
    members = _native_members(env)
    if names := [name for name in (*_overridden(env, RULES), about_to_set) if name in members]:
        raise TypeError(
            f"{type(env).__name__} overrides {', '.join(map(str, names))} in Python, so it can't take rules= too: "
            "state that in the rules, or in a wrapper"
        )


def lost_in_a_batch(env: Any) -> list[str]:
    """The overrides that a vector env would skip, since it only makes such an env and reads its settings."""
    members = _native_members(env)
    methods = {name for name, member in members.items() if callable(member) or isinstance(member, property)}
    names = (methods | (RULES & members.keys())) - _CONSTRUCTION
    lost = _overridden(env, (name for name in names if not name.startswith("__")))
    return [_AS_ASKED_FOR.get(name, name) for name in lost]


class Setting:
    """An attribute that NLE reads at every step, so that setting it takes effect at once here too."""

    def __init__(self, name: str, is_limit: bool = False) -> None:
        self._name, self._is_limit = name, is_limit

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self
        return getattr(env._core.limits if self._is_limit else env._core.task, self._name)

    def __set__(self, env: Any, value: Any) -> None:
        if hasattr(env, "_core"):  # before that, NLE's constructor would overwrite it too
            env._change_settings(self._is_limit, **{self._name: value})
