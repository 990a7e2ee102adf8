"""The Gymnasium environment that every task builds on."""

from __future__ import annotations

import enum
import secrets
import struct
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium as gym

from nlewrap._checks import choice, integer
from nlewrap._config import NETHACKOPTIONS, StrPath, make_config
from nlewrap._core import Core, Setup
from nlewrap._fresh_arrays import FreshArrays
from nlewrap._inspection import Inspection
from nlewrap._native import check, error_for, ffi, lib
from nlewrap._rules import Rules
from nlewrap.env._python_rules import ALWAYS_KEPT, EngineView, ObservationTuple, Rule, overrides_rules
from nlewrap.errors import EngineError, EngineWarning
from nlewrap.nethack.actions import USEFUL_ACTIONS
from nlewrap.nethack.constants import NLE_BL_SCORE
from nlewrap.observations import Observation, _checked_keys, _space
from nlewrap.seeds import Seeds, _checked_pool
from nlewrap.snapshot import Snapshot
from nlewrap.views._render import MODES, renderer
from nlewrap.views._ttyrec import Series

__all__ = ["DEFAULT_KEYS", "FULL_ACTIONS", "NLE"]

FULL_ACTIONS = USEFUL_ACTIONS
DEFAULT_KEYS = (
    *("glyphs", "chars", "colors", "specials", "blstats", "message"),
    *("inv_glyphs", "inv_strs", "inv_letters", "inv_oclasses"),
    *("screen_descriptions", "tty_chars", "tty_colors", "tty_cursor"),
)
_RESET_OPTIONS = ("buffers", "seeds", "snapshot", "wizkit_items")

_Info = dict[str, Any]
_Step = tuple[Observation, float, bool, bool, _Info]

_NULL = ffi.NULL
_read_result = struct.Struct("dqqii???").unpack_from  # the start of nw_result, in one call


def _checked_reset_options(options: Any, known: tuple[str, ...] = _RESET_OPTIONS) -> dict[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f"the options of reset must be a dict, not {type(options).__name__}")
    for name in options or ():
        if name not in known:
            raise ValueError(f"unknown reset option {name!r}; the options are {', '.join(known)}")
    given = {name: value for name, value in (options or {}).items() if value is not None}
    if "snapshot" in given and "wizkit_items" in given:
        raise ValueError("wizkit_items are for a new game, so they can't go with a snapshot")
    return given


def _fault_info(error: EngineError) -> _Info:
    message = f"{error}. The episode is truncated, and info['replay'] plays it again."
    warnings.warn(message, EngineWarning, stacklevel=4)
    return {"engine_error": str(error), "replay": error.replay}


class NLE(Inspection, gym.Env[Observation, Any]):
    """NetHack with nearly every command as an action, and the change in score as the reward.

    The arguments up to `fix_moon_phase` are NLE's, and mean what they do there. `Game` explains those that say
    which game is played.

    Args:
        save_ttyrec_every: Records the first episode as a ttyrec, and one in this many after it. 0 records none.
        savedir: The folder for those and the xlogfile. By default, a new one in ./nle_data.
        max_episode_steps: The step that truncates an episode, or None for no limit. Under `gym.make`, the
            `TimeLimit` wrapper gets this argument instead.
        actions: The key that each action presses.
        allow_all_yn_questions: Leaves every yes/no question to the agent. Otherwise only those about eating,
            attacking, praying and directions are, and the rest are declined.
        allow_all_modes: Leaves menus, text entry and --More-- to the agent too.
        copy: Returns new arrays from each step. False reuses the env's own.
        seed_pool: Core seeds for resets to draw from, such as a training or a test set.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": list(MODES), "render_fps": 42}  # type: ignore[misc]

    class StepStatus(enum.IntEnum):
        ABORTED = -1
        RUNNING = 0
        DEATH = 1

    _task = "NetHack"
    _default_options: tuple[str, ...] = NETHACKOPTIONS

    _max_episode_steps = Rule("max_episode_steps")
    _allow_all_yn_questions = Rule("allow_all_yn_questions")
    _allow_all_modes = Rule("allow_all_modes")

    def __init__(
        self,
        save_ttyrec_every: int = 0,
        savedir: StrPath | None = None,
        character: str = "mon-hum-neu-mal",
        max_episode_steps: float | None = 5000,
        observation_keys: Iterable[str] = DEFAULT_KEYS,
        actions: Sequence[int] | None = None,
        options: Sequence[str] | None = None,
        wizard: bool = False,
        allow_all_yn_questions: bool = False,
        allow_all_modes: bool = False,
        spawn_monsters: bool = True,
        render_mode: str | None = "human",
        fix_moon_phase: bool = False,
        *,
        copy: bool = True,
        descriptions: str = "pure",
        rcfile: StrPath | None = None,
        seed_pool: Sequence[int] | None = None,
        data_files: Mapping[str, bytes | StrPath] | None = None,
    ) -> None:
        renderer(render_mode)  # refuses an unknown one
        keys = _checked_keys(observation_keys)
        if not keys:
            raise ValueError("observation_keys must name at least one key")
        self.actions = FULL_ACTIONS if actions is None else actions
        integer("the number of actions", len(self.actions), 1)
        self._action_keys = {action: choice("each key in actions", key, 256) for action, key in enumerate(self.actions)}
        config = make_config(
            (*keys, "tty_chars") if save_ttyrec_every else keys,  # a ttyrec is what goes to the terminal
            character=character,
            options=options,
            wizard=wizard,
            descriptions=descriptions,
            rcfile=rcfile,
            spawn_monsters=spawn_monsters,
            fix_moon_phase=fix_moon_phase,
            data_files=data_files,
            defaults=self._default_options,
        )
        self._judged_in_python = overrides_rules(type(self))
        rules = Rules(
            self._task,
            max_episode_steps=max_episode_steps,
            allow_all_yn_questions=allow_all_yn_questions,
            allow_all_modes=allow_all_modes,
            judged_in_python=self._judged_in_python,
        )
        self._core = Core(Setup(config, rules, keys, _checked_pool(seed_pool)), own_arrays=not copy)
        self._core.series = Series(savedir, save_ttyrec_every) if save_ttyrec_every else None
        self.savedir = None if self._core.series is None else str(self._core.series.folder)
        self.nethack = EngineView(self._core)
        self.character = character
        self.render_mode = render_mode
        self.observation_space = _space(keys)
        self.action_space = gym.spaces.Discrete(len(self.actions))
        self._copy = bool(copy)
        self._fresh_arrays = FreshArrays(keys)
        self._statuses = {int(status): status for status in self.StepStatus}

        # The names by which NLE's subclasses and wrappers find their way in an observation tuple.
        self._observation_keys = list(dict.fromkeys(keys + ALWAYS_KEPT))
        (
            self._glyph_index,
            self._blstats_index,
            self._message_index,
            self._program_state_index,
            self._internal_index,
        ) = (self._observation_keys.index(key) for key in ALWAYS_KEPT)
        self._last_judged: ObservationTuple | None = None  # None once Python has ended the episode

    # ---- Episodes

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, _Info]:
        """Starts an episode. `seed` fixes it and all later ones.

        The options are "buffers" (arrays to register), "seeds" (a `Seeds` for this episode), "snapshot" (to
        start from, with "seeds" for another future) and "wizkit_items" (wishes, in wizard mode).
        """
        given = _checked_reset_options(options)
        seed = None if seed is None else integer("seed", seed, 0)
        core = self._core
        if "snapshot" in given:
            core.restore(given["snapshot"], given.get("seeds"), given.get("buffers"))
            core.seed_stream(seed)
        else:
            seeds = given.get("seeds", self.nethack._next_seeds)
            core.reset(seed, seeds, given.get("buffers"), given.get("wizkit_items"))
            self.nethack._next_seeds = None
        super().reset(seed=seed)
        self._on_arrival()
        return self._observation(), self._info() | core.identity()

    def restore(self, snapshot: Snapshot, seeds: Seeds | None = None) -> Observation:
        """Goes back to a snapshot and returns its frame. New `seeds` give the same state another future."""
        self._core.restore(snapshot, seeds)
        self._on_arrival()
        return self._observation()

    def step(self, action: Any) -> _Step:
        try:
            key = self._action_keys[action]
        except (KeyError, TypeError):
            key = self._action_keys[choice("action", action, len(self.actions))]
        core = self._core
        handle = core.handle  # holding it keeps the result's memory alive
        if self._judged_in_python:
            return self._step_in_python(action, key)
        if self._copy and not core.has_callers_arrays:
            obs, pointers = self._fresh_arrays.take()
        else:
            obs, pointers = core.arrays.copy(), _NULL
        if status := core.press(handle, key, pointers):
            return self._after_failure(status)
        reward, score, turns, depth, end_status, terminated, truncated, ascended = _read_result(core.result_bytes)
        info = {
            "end_status": self._statuses[end_status],
            "is_ascended": ascended,
            "killer": core.killer if terminated else None,
            "score": score,
            "depth": depth,
            "turns": turns,
        }
        return obs, reward, terminated, truncated, info

    def _after_failure(self, status: int) -> _Step:
        if status != lib.NW_FAULT:
            raise error_for(status)
        return self._observation(), 0.0, False, True, self._info() | _fault_info(self._core.fault())

    def _observation(self) -> Observation:
        core = self._core
        if core.has_callers_arrays or not self._copy:
            return core.arrays.copy()
        obs, pointers = self._fresh_arrays.take()
        check(lib.nw_env_observe(core.handle, pointers))
        return obs

    def _info(self) -> _Info:
        result = self._core.result
        return {
            "end_status": self._statuses.get(result.end_status, result.end_status),
            "is_ascended": result.ascended,
            "killer": self._core.killer,
            "score": result.score,
            "depth": result.depth,
            "turns": result.turns,
        }

    def render(self) -> Any:
        """Prints the screen for "human", and the message, inventory and map for "full". Returns the map as text for
        "ansi", and in tiles for "rgb_array" and "pixel"."""
        keys, show = renderer(self.render_mode, self._core.setup.config.terminal)
        return show(self._core.observe(keys)) if keys else None

    def close(self) -> None:
        self._core.close()

    def seed(
        self, core: int | None = None, disp: int | None = None, reseed: bool = False, lgen: int | None = None
    ) -> tuple[int, int, bool, int | None]:
        """Gives the next reset these seeds, with random ones for None, and returns them. See `Seeds`."""
        core, disp = (secrets.randbits(63) if seed is None else seed for seed in (core, disp))
        self.nethack.set_initial_seeds(core, disp, reseed, lgen)
        return core, disp, reseed, lgen

    def get_seeds(self) -> tuple[int, int, bool, int | None]:
        """The present episode's `(core, disp, reseed, lgen)`."""
        return self.nethack.get_current_seeds()

    def print_action_meanings(self) -> None:
        for action, key in enumerate(self.actions):
            print(action, repr(key))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    # ---- The rules in Python. They run only for a subclass that overrides one of them.

    @property
    def last_observation(self) -> ObservationTuple:
        """The present frame, in the order of `_observation_keys`."""
        return tuple(self._core.observe((self._observation_keys,)).values()) if self._core.started else ()

    @property
    def _steps(self) -> int:
        steps: int = self._core.counters.steps
        return steps

    def _on_arrival(self) -> None:
        """Follows a reset or a restore."""
        if self._judged_in_python:
            self._last_judged = self.last_observation
            self._load_counters()

    def _load_counters(self) -> None:
        """Sets a task's Python counters from the native ones, which are what a snapshot carries."""

    def _step_in_python(self, action: Any, key: int) -> _Step:
        core, before = self._core, self._last_judged
        if before is None:
            raise error_for(lib.NW_EPISODE_OVER if core.started else lib.NW_NOT_STARTED)
        if status := core.press(core.handle, key, _NULL):
            return self._after_failure(status)
        # The hooks see what they would on NLE, which at the end of a game is an empty frame.
        observation, game_over = self.last_observation, core.result.terminated
        try:
            end_status = self._get_end_status(observation, game_over)
            truncated = bool(end_status == self.StepStatus.ABORTED or (end_status and self._out_of_steps()))
            reward = float(self._reward_fn(before, action, observation, end_status))
        finally:
            check(lib.nw_env_conclude(core.handle))
        self._last_judged = None if end_status else observation
        if end_status:
            core.stop_recording()
        terminated = bool(end_status) and end_status != self.StepStatus.ABORTED
        return self._observation(), reward, terminated, truncated, self._info() | {"end_status": end_status}

    def _get_end_status(self, observation: ObservationTuple, done: bool) -> Any:
        aborted = self._check_abort(observation)
        status = self._is_episode_end(observation)
        return self.StepStatus(done or status or (self.StepStatus.ABORTED if aborted else self.StepStatus.RUNNING))

    def _out_of_steps(self) -> bool:
        rules, counters = self._core.setup.rules, self._core.counters
        limits = (rules.max_episode_steps, counters.steps), (rules.no_progress_timeout, counters.idle_steps)
        return any(limit is not None and count >= limit for limit, count in limits)

    def _check_abort(self, observation: ObservationTuple) -> bool:
        return self._out_of_steps()

    def _is_episode_end(self, observation: ObservationTuple) -> Any:
        """Override this to end episodes: return a `StepStatus` other than RUNNING."""
        return self.StepStatus.RUNNING

    def _reward_fn(
        self, last_observation: ObservationTuple, action: Any, observation: ObservationTuple, end_status: Any
    ) -> float:
        """Override this for another reward."""
        return self._gain(last_observation, observation, NLE_BL_SCORE) if self.nethack.in_normal_game() else 0.0

    def _gain(self, last_observation: ObservationTuple, observation: ObservationTuple, stat: int) -> int:
        return int(observation[self._blstats_index][stat] - last_observation[self._blstats_index][stat])
