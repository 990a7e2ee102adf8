"""MiniHack's envs as `nlewrap run` has them. Each calls the methods that MiniHack's does, which dictates them."""

from __future__ import annotations

import functools
import os
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native.fields import WINDOW_KEYS, Crop
from nlewrap._native.keys import space_of
from nlewrap._util.pickling import stored_as
from nlewrap.compat._nle import box_of, spaces_for
from nlewrap.compat._pictures import GlyphMapper
from nlewrap.compat._twins import stands_for, twin_of
from nlewrap.env._built_in import overrides_of
from nlewrap.env._nethack import ObservationTuple
from nlewrap.minihack import _boxoban_levels, _minigrid, _puzzles, base, envs, reward_manager
from nlewrap.minihack._grid_levels import Layout, grid_env
from nlewrap.minihack.level_generator import PATH_DAT_DIR, LevelGenerator
from nlewrap.observations import OBSERVATION_KEYS

_KEYS = (*OBSERVATION_KEYS, *WINDOW_KEYS, "pixel")
_NO_LEVEL = "MAZE: \"empty\", ' '\n"  # until `update` gives one


def crop_space(key: str, height: int, width: int, pad: int = 0) -> Any:
    return box_of(key, space_of([key], Crop(height, width, pad))[key])


_Ours = twin_of(base.MiniHack, "minihack.base")


@stands_for(base.MiniHack, "minihack.base")
class MiniHack(_Ours):  # type: ignore[misc, valid-type]
    """`nlewrap.minihack.MiniHack`, with the behaviour of NLE's envs, and MiniHack's way of drawing from `seeds`."""

    def __init__(
        self,
        *args: Any,
        des_file: Any,
        seeds: Sequence[int] | None = None,
        observation_keys: Iterable[str] = base.MH_DEFAULT_OBS_KEYS,
        **kwargs: Any,
    ) -> None:
        self._level_seeds, self._glyph_mapper, keys = seeds, GlyphMapper(), list(observation_keys)
        known = [key for key in keys if key in _KEYS]  # a subclass may have more
        super().__init__(
            *args, des_file=des_file if callable(des_file) else _NO_LEVEL, observation_keys=known, **kwargs
        )
        self._minihack_obs_keys.extend(key for key in keys if key not in known)
        if isinstance(des_file, Path):
            des_file = des_file.name if des_file.parent == Path(PATH_DAT_DIR) else os.fspath(des_file)
        if not callable(des_file):
            self.update(des_file)
        spaces, boxes = spaces_for(self), space_of(OBSERVATION_KEYS).items()
        self.observation_space = spaces.Dict(
            self._get_obs_space_dict({key: box_of(key, box, spaces) for key, box in boxes})
        )

    def _get_obs_space_dict(self, space_dict: dict[str, Any]) -> dict[str, Any]:
        known = space_dict | dict(self.observation_space.items())
        for key in self._minihack_obs_keys:
            if key not in known:
                raise ValueError(f"unknown observation key {key!r}; the keys are {', '.join(_KEYS)}")
        is_short = self.remove_alignment_blstats
        return {
            key: known[key] if key == "blstats" and is_short else space_dict.get(key, known[key])
            for key in self._minihack_obs_keys
        }

    def update(self, des_file: Any) -> None:
        """Gives later episodes another level."""
        self._patch_nhdat(des_file)

    def _patch_nhdat(self, des_file: Any) -> None:
        super().update(des_file)

    def reset(self, *args: Any, sample_seed: bool = True, **kwargs: Any) -> Any:
        """Starts an episode. With `sample_seed`, the `random` module picks its seed from any `seeds`."""
        if sample_seed and self._level_seeds is not None:
            self.seed(*[random.choice(self._level_seeds)] * 2, reseed=False)
        return super(_Ours, self).reset(*args, **kwargs)

    def _get_observation(self, observation: ObservationTuple) -> Any:
        obs, fields = (
            super()._get_observation(observation),
            dict(zip(self._observation_keys, observation, strict=False)),
        )
        for key in self._minihack_obs_keys:
            if key in WINDOW_KEYS and key != "pixel_crop":
                place = fields["tty_cursor"][::-1] if key.startswith("tty_") else fields["blstats"][:2]
                obs[key] = self._crop_observation(fields[WINDOW_KEYS[key]], place)
        for key in {"pixel", "pixel_crop"}.intersection(self._minihack_obs_keys):
            obs[key] = self._glyph_mapper.to_rgb(fields["glyphs"] if key == "pixel" else obs["glyphs_crop"])
        return obs

    def _crop_observation(self, obs: NDArray[Any], loc: Any) -> NDArray[Any]:
        height, width = self.obs_crop_h, self.obs_crop_w
        top, left = int(loc[1]) - height // 2, int(loc[0]) - width // 2
        inside = obs[max(top, 0) : top + height, max(left, 0) : left + width]
        if inside.shape[:2] == (height, width):
            return inside.copy()
        crop = np.full((height, width, *obs.shape[2:]), self.obs_crop_pad).astype(obs.dtype)
        crop[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
        return crop


MiniHackNavigation = twin_of(base.MiniHackNavigation, "minihack.navigation")
MiniHackSkill = twin_of(base.MiniHackSkill, "minihack.skills")


def _makes_own_levels(env: Any, names: set[str]) -> bool:
    """Whether a program has had a hand in how levels are made. Until then, they are compiled ahead in batches."""
    return not (overrides_of(env) | env._nlewrap.changed).isdisjoint({"update", "_patch_nhdat", *names})


@stands_for(_minigrid.MiniGridHack, "minihack.envs.minigrid")
class MiniGridHack(twin_of(_minigrid.MiniGridHack, "minihack.envs.minigrid")):  # type: ignore[misc]
    """A new layout of a MiniGrid env in each episode."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._nlewrap_maker = maker = self.nethack._core.level_source
        self.wall, self.door_state, self.num_mon, self.num_trap = maker[1:]

    @functools.cached_property
    def minigrid_env(self) -> Any:
        """The env whose layouts `get_env_desc` takes."""
        return grid_env(self._nlewrap_maker.name)

    def get_env_map(self, env: Any) -> Layout:
        """Returns the map of a MiniGrid env's present layout, and the places of its start, goal and doors."""
        return Layout.of(env.unwrapped, self.wall)

    def get_env_desc(self) -> str:
        """Returns the level of a new layout."""
        self.minigrid_env.reset()
        return Layout(*self.get_env_map(self.minigrid_env)).des(self.door_state, self.num_mon, self.num_trap)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        """Starts an episode, in a new layout."""
        is_changed = (self.wall, self.door_state, self.num_mon, self.num_trap) != self._nlewrap_maker[1:]
        if is_changed or "minigrid_env" in vars(self) or _makes_own_levels(self, {"get_env_desc", "get_env_map"}):
            self.update(self.get_env_desc())
        return super().reset(*args, **kwargs)


def load_boxoban_levels(cur_levels_path: str) -> list[str]:
    """Returns the rows of each puzzle in a folder's files, as one text."""
    paths = _boxoban_levels.BoxobanMaker.of(Path(cur_levels_path), ()).paths
    return [
        f"{puzzle.partition(chr(10))[2].rstrip()}\n" for path in paths for puzzle in _boxoban_levels.puzzles_in(path)
    ]


@stands_for(_puzzles.BoxoHack, "minihack.envs.boxohack")
class BoxoHack(twin_of(_puzzles.BoxoHack, "minihack.envs.boxohack")):  # type: ignore[misc]
    """A Boxoban puzzle in each episode."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        folder = getattr(sys.modules.get("minihack.envs.boxohack"), "LEVELS_PATH", None)
        super().__init__(*args, **{"puzzles": folder} | kwargs)
        self._nlewrap_maker = self.nethack._core.level_source

    @functools.cached_property
    def _levels(self) -> list[str]:
        return load_boxoban_levels(os.path.dirname(self._nlewrap_maker.paths[0]))

    def get_env_map(self, level: list[str]) -> tuple[str, dict[str, Any]]:
        """Returns the map of a puzzle's rows, and the places of its "boulders", "fountains" and "player"."""
        return _boxoban_levels.read_puzzle(level)

    def get_lvl_gen(self) -> LevelGenerator:
        """Returns the level of a puzzle that the `random` module picks."""
        rows = random.choice(self._levels).split("\n")
        return _boxoban_levels.level_of(*self.get_env_map(rows), self._nlewrap_maker.flags)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        """Starts an episode, with a new puzzle."""
        if "_levels" in vars(self) or _makes_own_levels(self, {"get_lvl_gen", "get_env_map"}):
            self.update(self.get_lvl_gen().get_des())
        return super().reset(*args, **kwargs)


def task_named(name: str) -> Any:
    """Its ancestors come first, so that each gets its own module."""
    ours, modules = getattr(envs, name), envs.modules()
    return [twin_of(one, modules[one.__name__]) for one in reversed(ours.__mro__) if one.__name__ in modules][-1]


@stored_as("minihack.reward_manager")
class SequentialRewardManager(reward_manager.SequentialRewardManager):
    """As in MiniHack, it never calls its custom functions."""

    def _payers(self) -> Iterable[reward_manager.RewardFunction]:
        return (payer for payer in super()._payers() if payer not in self.custom_reward_functions)
