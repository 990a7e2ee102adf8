"""The built-in env classes, whose rules are also stated natively, and what a user's class changes of them."""

from __future__ import annotations

import dataclasses
import inspect
import types
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import gymnasium as gym

from nlewrap._core.settings.actions import wants_commands
from nlewrap._core.settings.settings import ENV_ARGUMENTS, Settings, signature_of
from nlewrap._gamedata.actions import USEFUL_ACTIONS
from nlewrap._util.pickling import Versioned
from nlewrap.commands import COMMAND_KEYS
from nlewrap.env._native import NativeEnv
from nlewrap.game._inspection import OwnSignature
from nlewrap.rules._overlay import laid_over
from nlewrap.rules._rules import checked_rules

_Class = TypeVar("_Class", bound=type)

# Those that NLE takes by position too, in its order.
_NLE_ARGUMENTS = (
    *("save_ttyrec_every", "savedir", "character", "max_episode_steps", "observation_keys", "actions", "options"),
    *("wizard", "allow_all_yn_questions", "allow_all_modes", "spawn_monsters", "render_mode", "fix_moon_phase"),
)
# No step calls these, so an env that overrides them can still be judged natively.
_OUTSIDE_A_STEP = {*dir(NativeEnv), "seed", "get_seeds", "print_action_meanings", "update", "_patch_nhdat"}
_NO_CONCERN = {*dir(gym.Env), *dir(Versioned)} - {"reset", "step", "render", "close"}
# With any of these overridden, Python has to answer the prompts too.
PROMPT_HOOKS = frozenset({"_perform_known_steps", "_in_moveloop", "_allow_all_yn_questions", "_allow_all_modes"})


class BuiltIn(NamedTuple):
    """What is known of a built-in class. It is kept apart from the class, whose names are all a subclass's to use."""

    defaults: dict[str, Any]  # for `Settings`. Those that the task alone takes are among them
    signature: inspect.Signature = inspect.Signature()  # of the settings that it takes
    limit_comes_first: bool = False  # whether the step limit cancels a success on the same step
    presses_keys: bool = False  # whether its `step` does, besides the agent's
    only_as_nle: frozenset[str] = frozenset()  # names that have an effect only under `nlewrap run`
    members: Mapping[str, Any] = {}  # by name
    hooks: frozenset[str] = frozenset()  # the names of those that steps depend on

    @property
    def as_nle(self) -> bool:
        return bool(self.defaults.get("as_nle"))


BUILT_INS: dict[type, BuiltIn] = {}
_AS_DEFINED: dict[type, dict[str, Any]] = {}  # the bodies of those and of their ancestors


def built_in_of(env_class: type) -> BuiltIn:
    """That of its nearest built-in ancestor."""
    return next((BUILT_INS[owner] for owner in env_class.__mro__ if owner in BUILT_INS), BuiltIn({}))


def built_in(
    *, limit_comes_first: bool = False, presses_keys: bool = False, only_as_nle: Collection[str] = (), **defaults: Any
) -> Callable[[_Class], _Class]:
    """Marks a built-in class. What it is given adds to what its parent has."""

    def mark(env_class: _Class) -> _Class:
        parent = built_in_of(env_class)
        names = [name for name in dir(env_class) if name not in _NO_CONCERN and not name.startswith("__")]
        every_default = parent.defaults | defaults
        takes = [name for name in (*ENV_ARGUMENTS, *every_default) if name not in ("task", "default_options", "as_nle")]
        signature = signature_of(_NLE_ARGUMENTS, takes, every_default)
        if every_default["task"].startswith("NetHack"):  # MiniHack's constructors spell theirs out
            env_class.__signature__ = OwnSignature(signature)  # type: ignore[attr-defined]
        BUILT_INS[env_class] = BuiltIn(
            every_default,
            signature,
            parent.limit_comes_first or limit_comes_first,
            parent.presses_keys or presses_keys,
            parent.only_as_nle.union(only_as_nle),
            {name: getattr(env_class, name) for name in names},
            frozenset(names) - _OUTSIDE_A_STEP,
        )
        for owner in env_class.__mro__:
            _AS_DEFINED.setdefault(owner, dict(vars(owner)))
        return env_class

    return mark


def refuse_idle(env: Any, problem: str) -> None:
    """For an argument that would do nothing. Programs under `nlewrap run` may pass such ones."""
    Settings(as_nle=built_in_of(type(env)).as_nle).refuse_idle(problem)


def overrides_of(env: Any) -> set[str]:
    """The members that differ from the built-in class as it was defined: in a subclass, by a patch, or on the env."""
    members, names = built_in_of(type(env)).members, set[str]()
    for owner in type(env).__mro__:
        defined = _AS_DEFINED.get(owner, {})
        names.update(
            name
            for name, member in vars(owner).items()
            if name in members and defined.get(name, _AS_DEFINED) is not member
        )
    return names.union(name for name in vars(env).keys() & members if isinstance(members[name], types.FunctionType))


def needs_answers(env: Any, hooks: Collection[str]) -> bool:
    """Whether an env that is judged in Python, with these overridden, has its prompts answered there too."""
    known = built_in_of(type(env))
    # NLE asks `_check_abort` before it answers, too.
    return known.presses_keys or not PROMPT_HOOKS.isdisjoint(hooks) or (known.as_nle and "_check_abort" in hooks)


def settings_for(env: Any, values: Sequence[Any], named: dict[str, Any]) -> Settings:
    """Reads the arguments of an env's constructor, and settles whether its steps are native.

    A built-in class may add three: `_default_options`, `_own_rules`, and `_in_python` if those can't state its task.
    """
    known, owner = built_in_of(type(env)), type(env).__name__
    own_rules, in_python = named.pop("_own_rules", None), named.pop("_in_python", False)
    decided = {"default_options": named.pop("_default_options")} if "_default_options" in named else {}
    arguments = known.signature.bind(*values, **named).arguments
    given = known.defaults | decided | arguments
    hooks, rules = overrides_of(env) & known.hooks, checked_rules(given.get("rules"))
    if (hooks or in_python) and rules is not None:
        what = f"overrides {', '.join(sorted(hooks))}" if hooks else "has a reward manager or blstats that it works out"
        raise TypeError(
            f"{owner} {what} in Python, so it can't take rules= too: state that in the rules, or in a wrapper"
        )
    if own_rules is not None and not (hooks or in_python):
        rules = own_rules if rules is None else laid_over(own_rules, rules)
    if given.get("actions") is None:
        given["actions"] = USEFUL_ACTIONS
    if takes_commands := wants_commands(given["actions"]):
        if known.as_nle:
            raise ValueError("`nlewrap run` has NLE's keys and no commands: use an id that begins with nlewrap/")
        if answering := sorted(PROMPT_HOOKS & hooks):
            raise TypeError(f"{owner} overrides {', '.join(answering)}, but commands answer the game's prompts")
        if "observation_keys" not in arguments:
            given["observation_keys"] = (*given["observation_keys"], *COMMAND_KEYS)
    return dataclasses.replace(
        Settings(**given),
        rules=rules,
        subclass=None if type(env) in BUILT_INS else owner,
        judged_in_python=bool(hooks or in_python),
        answered_in_python=bool(hooks or in_python) and not takes_commands and needs_answers(env, hooks),
    )
