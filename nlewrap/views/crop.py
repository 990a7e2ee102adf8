"""The part of the map around the hero, as most NetHack models take it."""

from __future__ import annotations

import itertools
import reprlib
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._core.crop import copy_windows
from nlewrap._gamedata.constants import BLSTATS_SHAPE, DUNGEON_SHAPE
from nlewrap._native.fields import UNSEEN
from nlewrap._native.keys import LARGEST_SIDE
from nlewrap._util.checks import integer, strings
from nlewrap._util.pickling import builders, reduced
from nlewrap.observations import Observation

__all__ = ["BLANKS", "CropObservation", "VectorCropObservation", "crop"]

BLANKS: Mapping[str, int] = dict(UNSEEN)
"""What each map key holds for a cell that has not been seen."""

_Size = int | tuple[int, int]


def _checked_size(size: Any) -> tuple[int, int]:
    sides = tuple(itertools.islice(size, 3)) if isinstance(size, Iterable) else (size, size)
    if len(sides) != 2 or isinstance(size, Mapping | AbstractSet):
        raise ValueError(f"size must be a number or (height, width), not {reprlib.repr(size)}")
    return integer("size", sides[0], 1, LARGEST_SIDE), integer("size", sides[1], 1, LARGEST_SIDE)


def _unseen_in(maps: NDArray[Any]) -> int:
    """What these maps hold for an unseen cell. The top row, which is nearly always terrain, tells their kind."""
    usual = np.max(maps[..., 0, :].sum(-1, np.float64), initial=0) / maps.shape[-1]
    return BLANKS["glyphs"] if usual > 255 else BLANKS["chars"] if usual > 16 else 0


def crop(
    maps: Any, blstats: Any, size: _Size = 9, *, fill: float | None = None, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Cuts `[..., height, width]` out of `[..., 21, 79]`, with the hero at `[height // 2, width // 2]`.

    Args:
        maps: Any map key, with any leading dimensions, such as envs and steps.
        blstats: With the same leading dimensions. It says where the hero is.
        size: One side or `(height, width)`, up to 255.
        fill: The value of cells beyond the map's edge. By default they are unseen, as in `BLANKS`. Glyphs and
            characters are known by their values, so give it for a map of your own.
        out: A contiguous array to write to.

    Returns:
        `out`, or a new array.

    Raises:
        ValueError: If the shapes don't agree, or `out` can't be written to.
    """
    maps, blstats, sides = np.asarray(maps), np.asarray(blstats), _checked_size(size)
    batch = maps.shape[:-2]
    if maps.shape[-2:] != DUNGEON_SHAPE or maps.dtype.kind not in "biuf":
        raise ValueError(f"maps must be numbers of shape (..., 21, 79), not {maps.dtype} {maps.shape}")
    # MiniHack can leave out the last entry.
    if blstats.shape not in (batch + BLSTATS_SHAPE, (*batch, BLSTATS_SHAPE[0] - 1)) or blstats.dtype.kind not in "iu":
        raise ValueError(
            f"blstats must be integers of shape {batch + BLSTATS_SHAPE}, not {blstats.dtype} {blstats.shape}"
        )
    if out is None:
        out = np.empty(batch + sides, maps.dtype)
    elif not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (batch + sides, maps.dtype):
        raise ValueError(f"out must be a {maps.dtype} array of shape {batch + sides}")
    elif not (out.flags.c_contiguous and out.flags.writeable):
        raise ValueError("out is strided or read-only")
    elif np.may_share_memory(out, maps) or np.may_share_memory(out, blstats):
        raise ValueError("out overlaps maps or blstats")
    copy_windows(np.ascontiguousarray(maps), blstats, _unseen_in(maps) if fill is None else fill, out)
    return out


class _Cropper:
    """Adds crops to observations and their spaces, with any leading dimensions. Both wrappers use it."""

    def __init__(self, size: _Size, keys: Iterable[str]) -> None:
        self.size, self.keys = _checked_size(size), strings("keys", keys)
        if not self.keys or not set(self.keys) <= set(BLANKS):
            raise ValueError(f"a crop needs some of the map keys {', '.join(BLANKS)}, and no others; got {self.keys}")

    @classmethod
    def of(cls, space: Any, size: _Size, keys: Iterable[str] | None) -> _Cropper:
        selected = getattr(space, "spaces", {})
        cropper = cls(size, [key for key in BLANKS if key in selected] if keys is None else keys)
        for key in (*cropper.keys, "blstats"):
            if key not in selected:
                raise ValueError(f"a crop needs {key!r} in observation_keys")
        return cropper

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("cropper", size=self.size, keys=self.keys)

    def space(self, space: Any) -> gym.spaces.Dict:
        crops = {
            f"{key}_crop": gym.spaces.Box(box.low.min(), box.high.max(), box.shape[:-2] + self.size, box.dtype)
            for key, box in space.items()
            if key in self.keys
        }
        return gym.spaces.Dict({**space, **crops})

    def add(self, observation: Observation) -> Observation:
        blstats = observation["blstats"]
        return observation | {
            f"{key}_crop": crop(observation[key], blstats, self.size, fill=BLANKS[key]) for key in self.keys
        }

    def add_to_batch(self, batch: Any) -> Any:
        """For what a vector env's `reset`, `step` or `recv` returns."""
        observation, *rest, info = batch
        finals, ended = info.get("final_obs"), info.get("_final_obs", ())
        if isinstance(finals, dict):  # with infos="numeric" it is one batch, with zeros where no episode ended
            info["final_obs"] = self.add(finals)
            for key in self.keys:
                info["final_obs"][f"{key}_crop"][~ended] = 0
        else:
            for row in np.flatnonzero(ended):
                finals[row] = self.add(finals[row])
        return self.add(observation), *rest, info


builders["cropper"] = _Cropper


class CropObservation(gym.ObservationWrapper[Observation, Any, Observation], gym.utils.RecordConstructorArgs):
    """Adds "glyphs_crop" and the like for each of `keys`, by default every selected map key.

    Args:
        env: It must have "blstats" and those keys.
        size: One side or `(height, width)`, up to 255.
        keys: Any of "glyphs", "chars", "colors" and "specials".

    Raises:
        ValueError: If a key is missing, or for a bad size.
    """

    def __init__(self, env: gym.Env[Observation, Any], size: _Size = 9, keys: Iterable[str] | None = None) -> None:
        self._cropper = _Cropper.of(env.observation_space, size, keys)
        gym.utils.RecordConstructorArgs.__init__(self, size=size, keys=self._cropper.keys)
        super().__init__(env)
        self.observation_space = self._cropper.space(env.observation_space)

    def observation(self, observation: Observation) -> Observation:
        """Returns the observation with its crops."""
        return self._cropper.add(observation)


class VectorCropObservation(gym.vector.VectorWrapper):
    """`CropObservation` for a vector env, with one native call a key. It crops `recv` and "final_obs" too."""

    env: Any

    def __init__(
        self, env: gym.vector.VectorEnv[Any, Any, Any], size: _Size = 9, keys: Iterable[str] | None = None
    ) -> None:
        super().__init__(env)
        self._cropper = _Cropper.of(env.single_observation_space, size, keys)
        self.single_observation_space = self._cropper.space(env.single_observation_space)
        self.observation_space = self._cropper.space(env.observation_space)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        """The vector env's `reset`, with crops."""
        return self._cropper.add_to_batch(self.env.reset(seed=seed, options=options))

    def step(self, actions: Any, *arguments: Any, **named: Any) -> Any:
        """The vector env's `step`, with crops."""
        return self._cropper.add_to_batch(self.env.step(actions, *arguments, **named))

    def async_reset(self, **arguments: Any) -> None:
        """The vector env's `async_reset`."""
        self.env.async_reset(**arguments)

    def send(self, *arguments: Any, **named: Any) -> None:
        """The vector env's `send`."""
        self.env.send(*arguments, **named)

    def recv(self, *arguments: Any, **named: Any) -> Any:
        """The vector env's `recv`, with crops."""
        return self._cropper.add_to_batch(self.env.recv(*arguments, **named))
