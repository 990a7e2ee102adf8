"""Envs, vector envs and games in pickles of version 1."""

import importlib
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap._core.core import Core
from nlewrap._core.starts import Starts
from nlewrap._gamedata import constants, tables
from nlewrap._util.pickling import builders, stand_in, upgrades
from nlewrap.env._built_in import built_in_of, needs_answers, overrides_of
from nlewrap.env._hooks import Counter, Hooks, frame_layout
from nlewrap.env._nethack import Nethack
from nlewrap.vector import NetHackVectorEnv

# What envs kept of their own workings.
_GONE = (
    *("_action_keys", "_statuses", "_judged_in_python", "_last_judged", "_being_judged", "StepStatus"),
    *("_default_options", "_manager_data", "_has_users_rules", "_python_rewards", "_was_seeded"),
    *("_previous_obs", "_previous_action", "_hidden_keys", "_fresh_keys"),
)


class _StepLimit(gym.Wrapper[Any, Any, Any, Any]):
    """It passed every call on, as a plain wrapper does."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = gym.Wrapper  # type: ignore[assignment]
        vars(self).update(state)


builders.update({"origins": Starts, "engine view": lambda core: None})
stand_in("nlewrap.env", StepLimit=_StepLimit)
stand_in("nlewrap.nethack.constants", game_end_types=constants.game_end_types)
stand_in("nlewrap.nethack.tables", **{name: getattr(tables, name) for name in tables.__all__})


@upgrades("core", 1)
def _upgrade_core(values: dict[str, Any]) -> None:
    values["starts"] = values.pop("origins", None)
    if not values["carryover"].get("seeded"):
        values["carryover"].pop("stream", None)


@upgrades("pool", 1)
def _upgrade_pool(values: dict[str, Any]) -> None:
    values["starts"] = values.pop("origins", None)
    give_actions(values["cores"], values.pop("action_keys"))


def give_actions(cores: Sequence[Core], actions: Sequence[int]) -> None:
    for core in cores:
        core.set_actions(actions)


@upgrades(NetHackVectorEnv, 1)
def _upgrade_vector_env(envs: NetHackVectorEnv, attributes: dict[str, Any]) -> None:
    pool = attributes["_pool"]
    give_actions(pool.cores, attributes.pop("actions"))  # the same keys, with their names
    pool.actions.given = pool.cores[0].actions.given
    for name, value in {"infos": "full", "_judge": None, "_folder": None, "judge_failures": 0}.items():
        attributes.setdefault(name, value)


@upgrades(Nethack, 1)
def _upgrade_nethack(raw: Nethack, attributes: dict[str, Any]) -> None:
    del attributes["_engine"]
    raw._attach(attributes.pop("game")._core, attributes.pop("_keys"))


@upgrades(Hooks, 1)
def _upgrade_env(env: Any, attributes: dict[str, Any]) -> None:
    """For ours, and for those of `nlewrap run`."""
    core, known = attributes["_core"], built_in_of(type(env))
    for name in _GONE:
        attributes.pop(name, None)
    shown = attributes.pop("_shown_keys", core.setup.keys)
    if core.setup.config.has_levels and "reward_win" in attributes:
        attributes |= frame_layout(shown, attributes["_observation_keys"])
        attributes |= dict(zip(("obs_crop_h", "obs_crop_w", "obs_crop_pad"), core.setup.crop, strict=True))
        attributes["_minihack_obs_keys"] = list(shown)
    else:
        attributes |= frame_layout(shown)
    if "_targets" in attributes:
        attributes["_goal_pos_set"] = set(map(tuple, np.argwhere(attributes.pop("_targets")).tolist()))
    attributes.setdefault("_episode", -1)
    vars(env).update(attributes)
    raw_class = importlib.import_module("nlewrap.compat._nethack").Nethack if known.as_nle else Nethack
    attributes["nethack"] = vars(env)["nethack"] = raw_class._of_env(core, attributes["_observation_keys"])
    if core.task.judged_in_python:
        core.change_task(answered_in_python=needs_answers(env, overrides_of(env)))
        attributes |= {
            name: getattr(env, name)
            for name, one in known.members.items()
            if isinstance(one, Counter) and not known.as_nle
        }
    if known.as_nle:
        _upgrade_as_nle(env, attributes, shown)
    else:
        attributes.setdefault("_wants_numbers", False)
        core.set_actions(attributes.pop("actions"))
        del vars(env)["actions"]


def _upgrade_as_nle(env: Any, attributes: dict[str, Any], shown: tuple[str, ...]) -> None:
    """Its settings were native, and are now plain attributes."""
    core = attributes.pop("_core")
    del vars(env)["_core"]
    for name, value in (vars(core.task) | vars(core.limits)).items():
        if name.startswith(("penalty", "no_progress", "allow", "max")):
            attributes.setdefault(name if name.startswith(("penalty", "no_progress")) else f"_{name}", value)
    is_hooked, uncounted = core.task.judged_in_python, attributes.pop("_uncounted_steps", 0)
    core.change_limits(max_episode_steps=None, no_progress_timeout=None)
    if is_hooked:
        attributes["_steps"] = core.result.episode_length - uncounted
    if core.setup.config.has_levels:
        attributes["_glyph_mapper"] = importlib.import_module("nlewrap.compat._pictures").GlyphMapper()
        attributes["_nlewrap_maker"] = maker = core.level_source
        attributes |= (
            dict(zip(("wall", "door_state", "num_mon", "num_trap"), maker[1:], strict=True))
            if hasattr(maker, "wall")
            else {}
        )
    attributes["_nlewrap"] = {"shown": shown, "is_old": False, "always_hooked": is_hooked, "changed": set()}
