"""The Gymnasium environment that every task builds on."""

from __future__ import annotations

import enum
import logging
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium as gym

from nlewrap._core.core import Core, quick_step
from nlewrap._core.infos.keys import Info, read_step
from nlewrap._core.infos.numeric import numeric_info, wants_numbers
from nlewrap._core.levels import Supply
from nlewrap._core.reading import symbols_of
from nlewrap._core.replays.inputs import Setup
from nlewrap._core.reset import Reset
from nlewrap._core.settings.arguments import make_config
from nlewrap._core.settings.seeding import checked_pool, checked_seeds
from nlewrap._core.settings.task import Limits, Task
from nlewrap._core.ttyrecs.writer import Series
from nlewrap._gamedata.actions import USEFUL_ACTIONS
from nlewrap._gamedata.constants import DUNGEON_SHAPE, INV_STRS_SHAPE, MESSAGE_SHAPE
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._native.keys import checked_crop, checked_keys, space_of
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import choice, integer
from nlewrap._util.files import StrPath
from nlewrap.env import _overrides
from nlewrap.env._engine import Engine
from nlewrap.env._hooks import (
    ASCII_ESC,
    ASCII_SPACE,
    SKIP_EXCEPTIONS,
    ASCII_n,
    ASCII_y,
    PythonRules,
    Step,
    storing_its_reward,
)
from nlewrap.env._overrides import ALWAYS_KEPT, Setting, native
from nlewrap.env._reset_options import checked_reset_options
from nlewrap.env._starts import checked_start, checked_starts
from nlewrap.env._step_limit import take_over_time_limits
from nlewrap.errors import EngineError, EngineWarning, SettingWarning
from nlewrap.game._inspection import one_thread_at_a_time, resuming
from nlewrap.levels._level import Level, LevelMaker, checked_level
from nlewrap.observations import OBSERVATION_KEYS, Observation
from nlewrap.replay import Snapshot
from nlewrap.replay._replay import engine_error, engine_errors
from nlewrap.rules import Rules, StepStatus
from nlewrap.rules._rules import checked_rules
from nlewrap.seeds import Seeds
from nlewrap.views._render import MODES, renderer

__all__ = ["DEFAULT_KEYS", "DUNGEON_SHAPE", "FULL_ACTIONS", "NLE", "NLE_SPACE_ITEMS", "SKIP_EXCEPTIONS"]
__all__ += ["ASCII_ESC", "ASCII_SPACE", "ASCII_n", "ASCII_y"]
__all__ += ["DEFAULT_INVSTR_PAD", "DEFAULT_INV_PAD", "DEFAULT_MSG_PAD"]

logger = logging.getLogger(__name__)  # programs set the level of NLE's

(DEFAULT_MSG_PAD,), (DEFAULT_INV_PAD, DEFAULT_INVSTR_PAD) = MESSAGE_SHAPE, INV_STRS_SHAPE
NLE_SPACE_ITEMS = tuple(space_of(OBSERVATION_KEYS).items())
FULL_ACTIONS = USEFUL_ACTIONS
DEFAULT_KEYS = (
    *("glyphs", "chars", "colors", "specials", "blstats", "message"),
    *("inv_glyphs", "inv_strs", "inv_letters", "inv_oclasses"),
    *("screen_descriptions", "tty_chars", "tty_colors", "tty_cursor"),
)


def _fault_info(error: EngineError) -> Info:
    return {"engine_error": str(error), "replay": error.replay}


def _fault_warning(cause: str) -> str:
    return f"{cause}. The episode is truncated, and info['replay'] plays it again."


def _keys_of(actions: Sequence[int]) -> dict[int, int]:
    integer("the number of actions", len(actions), 1)
    return {action: choice("each key in actions", key, 256) for action, key in enumerate(actions)}


@native
class NLE(PythonRules, gym.Env[Observation, Any]):
    """NetHack with nearly every command as an action, and the change in score as the reward.

    The arguments up to `fix_moon_phase` are NLE's, and mean what they do there. `Game` explains those that say
    which game is played.

    Args:
        save_ttyrec_every: Records the first episode as a ttyrec, and one in this many after it. 0 records none.
        savedir: The folder for those and the xlogfile. By default, a new one in ./nle_data.
        max_episode_steps: The step that truncates an episode, or None or -1 for no limit.
        actions: The key that each action presses.
        allow_all_yn_questions: Leaves every yes/no question to the agent. Otherwise only those about eating,
            attacking, praying and directions are, and the rest are declined.
        allow_all_modes: Leaves menus, text entry and --More-- to the agent too.
        copy: Returns new arrays from each step. False reuses the env's own.
        seed_pool: Core seeds for resets to draw from, such as a training or a test set.
        rules: A `nlewrap.rules.Rules`, for a reward and endings of your own. What it leaves out is the task's.
        level, obs_crop_h, obs_crop_w, obs_crop_pad: As for `Game`.
        infos: "numeric" gives only numbers, under the same keys at every reset and step.

    Raises:
        ValueError: For an unknown key, character or option.
        TypeError: If a subclass overrides something that can't run, such as `_perform_known_steps`, or has
            `rules` and overrides a hook such as `_reward_fn`.
        MemoryError: If the process has no room for another game.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": list(MODES), "render_fps": 42}  # type: ignore[misc]

    class StepStatus(enum.IntEnum):
        ABORTED = -1
        RUNNING = 0
        DEATH = 1

    _task = "NetHack"
    _default_options: tuple[str, ...] = NETHACKOPTIONS
    _as_nle = False
    _make_engine: Any = Engine
    _episode = -1  # from 0 at the first reset

    _max_episode_steps = Setting("max_episode_steps", is_limit=True)
    _allow_all_yn_questions = Setting("allow_all_yn_questions")
    _allow_all_modes = Setting("allow_all_modes")

    def __init_subclass__(cls, _pays_natively: bool = False, **named: Any) -> None:
        super().__init_subclass__(**named)
        owner = next(one for one in cls.__mro__ if "step" in vars(one))
        if (owner is cls or not issubclass(owner, NLE)) and not _pays_natively:
            cls.step = storing_its_reward(cls.step)  # type: ignore[method-assign]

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
        rules: Rules | None = None,
        level: Level | StrPath | LevelMaker | None = None,
        obs_crop_h: int = 9,
        obs_crop_w: int = 9,
        obs_crop_pad: int | None = None,
        infos: str = "full",
    ) -> None:
        renderer(render_mode)  # refuses an unknown one
        self._wants_numbers = wants_numbers(infos)
        keys, crop = checked_keys(observation_keys), checked_crop(obs_crop_h, obs_crop_w, obs_crop_pad)
        if not keys:
            raise ValueError("observation_keys must name at least one key")
        self.actions = FULL_ACTIONS if actions is None else actions
        self._action_keys = _keys_of(self.actions)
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
            has_levels=level is not None,
            action_keys=[
                int(key) for key in self.actions if isinstance(key, enum.Enum) and "Challenge" not in self._task
            ],
            as_nle=self._as_nle,
        )
        if (rules := checked_rules(rules)) is not None:
            _overrides.check_none_beside_rules(self)
            if StepStatus.TASK_SUCCESSFUL not in list(map(int, self.StepStatus)):
                vars(self)["StepStatus"] = StepStatus
        self._judged_in_python = _overrides.needs_python(self)
        task = Task(
            self._task,
            allow_all_yn_questions=allow_all_yn_questions,
            allow_all_modes=allow_all_modes,
            judged_in_python=self._judged_in_python,
        )
        subclass = None if _overrides.is_native(type(self)) else type(self).__name__
        setup = Setup(config, self._task, keys, checked_pool(seed_pool), subclass, rules, crop)
        self._core = Core(setup, task, Limits(max_episode_steps), bool(copy), checked_level(level))
        if savedir is not None and not save_ttyrec_every:
            warn_from_outside("savedir does nothing without save_ttyrec_every=1 or more.", SettingWarning)
        self._core.series = Series(savedir, save_ttyrec_every) if save_ttyrec_every else None
        self.savedir = None if self._core.series is None else str(self._core.series.folder)
        self._save_ttyrec_every = save_ttyrec_every
        self.nethack = self._make_engine(self._core, ())
        self.character = character
        self.render_mode = render_mode
        self.observation_space = space_of(keys, crop)
        self.action_space = gym.spaces.Discrete(len(self.actions))
        self._statuses = {int(status): status for status in self.StepStatus}

        # The names by which NLE's subclasses and wrappers find their way in an observation tuple.
        self._observation_keys = list(dict.fromkeys(keys + ALWAYS_KEPT))
        self._original_observation_keys: Sequence[str] = keys
        self._original_indices = tuple(range(len(keys)))
        (
            self._glyph_index,
            self._blstats_index,
            self._message_index,
            self._program_state_index,
            self._internal_index,
        ) = (self._observation_keys.index(key) for key in ALWAYS_KEPT)

    # ---- Settings and overrides

    @property
    def _has_rules(self) -> bool:
        return hasattr(self, "_core") and self._core.setup.rules is not None

    def __setattr__(self, name: str, value: Any) -> None:
        """NLE reads `actions` and its hooks at every step, so setting one takes effect at once."""
        is_override = name in _overrides.WATCHED and not isinstance(getattr(type(self), name, None), Setting)
        if is_override:
            _overrides.check_can_run(self, name)
            if self._has_rules:
                _overrides.check_none_beside_rules(self, name)
        if (is_override or name == "actions") and hasattr(self, "_core"):
            self._set_in_play(name, value)
        else:
            super().__setattr__(name, value)
        if name == "_observation_keys" and hasattr(self, "nethack"):
            self.nethack._keys = value

    @one_thread_at_a_time
    def _set_in_play(self, name: str, value: Any) -> None:
        if name == "actions":
            vars(self).update(actions=value, _action_keys=_keys_of(value))
        else:
            super().__setattr__(name, value)
            self._follow_overrides()

    def _follow_overrides(self) -> None:
        needed = _overrides.needs_python(self)
        if needed and self._has_rules:
            _overrides.check_none_beside_rules(self)
        if needed or self._judged_in_python:
            self._judged_in_python = True  # which is safe whatever native code thinks, and False is not
            self._core.change_task(judged_in_python=needed)
            self._judged_in_python = needed

    @one_thread_at_a_time
    def _change_settings(self, are_limits: bool, **changes: Any) -> None:
        (self._core.change_limits if are_limits else self._core.change_task)(**changes)

    @one_thread_at_a_time
    def _set_level(self, level: Level | StrPath | LevelMaker) -> None:
        """For later resets, in an env that was made with a level."""
        assert self._core.supply is not None
        self._core.set_supply(Supply(level if callable(level) else Level.compile(level)))

    @one_thread_at_a_time
    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_last_judged"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self).setdefault("_wants_numbers", False)  # for older pickles. A default on the class would slow `step`
        vars(self)["nethack"] = self._make_engine(self._core, self._observation_keys)

    # ---- Episodes

    @one_thread_at_a_time
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Starts an episode, at any point of the old one.

        Args:
            seed: Fixes this episode and all later ones.
            options: Any of "buffers" (arrays to write every frame to), "seeds" (a `Seeds` for this episode),
                "snapshot" (to resume, with "seeds" for another future), "start" (a snapshot of any game, to begin
                a new episode from), "wizkit_items" (wishes, in wizard mode) and
                "level" (for this episode and later ones, in an env that was made with one).

        Returns:
            The first frame, and an info with the hero's role, race, gender and alignment and the episode's seeds.

        Raises:
            ValueError: For a bad option. The old episode then goes on.
            EngineError: If NetHack itself fails.
        """
        core, given = self._core, checked_reset_options(options)
        seed = None if seed is None else integer("seed", seed, 0)
        with engine_errors():
            if not given:
                reset = Reset(seed)
            elif "snapshot" in given:
                reset = resuming(core, given["snapshot"], given.get("seeds"), seed)
            else:
                wizkit, level = core.checked_wizkit(given.get("wizkit_items")), checked_level(given.get("level"))
                starts = checked_start(given.get("start"), core.setup.config)
                reset = Reset(seed, checked_seeds(given.get("seeds")), wizkit=wizkit, level=level, starts=starts)
            if type(self).step is NLE.step:  # another might take several steps for each of the wrapper's
                take_over_time_limits(self)
            obs = self._start(reset, given.get("buffers"))
        vars(self)["_episode"] = self._episode + 1
        info = self._info()
        info = (self._get_information(info["end_status"]) if self._judged_in_python else info) | core.identity()
        return obs, numeric_info(info, core.program.part_names) if self._wants_numbers else info

    def _start(self, reset: Reset, buffers: Any = None) -> Any:
        self._follow_overrides()  # a class may have been patched
        seed_gymnasium = None if reset.stream_seed is None else lambda: super(NLE, self).reset(seed=reset.stream_seed)
        obs = self._core.reset(reset, buffers, then=seed_gymnasium)
        if not self._judged_in_python:
            return obs
        self._frame_before_step()
        return self._as_subclass_shows(obs)

    @one_thread_at_a_time
    def restore(self, snapshot: Snapshot, seeds: Seeds | None = None) -> Observation:
        """Goes back to a snapshot.

        Args:
            snapshot: Of the same task, with the same settings.
            seeds: New ones give the same state another future.

        Returns:
            The snapshot's frame.

        Raises:
            ValueError: If the settings differ. It names those that do.
        """
        with engine_errors():
            obs: Observation = self._start(resuming(self._core, snapshot, seeds))
        return obs

    @one_thread_at_a_time
    def set_starts(self, snapshots: Sequence[Snapshot | None] | None, weights: Sequence[float] | None = None) -> None:
        """Makes later resets begin from saved games. The episode's seed draws one, and "start_index" tells which.

        Args:
            snapshots: Of any task or `Game`. An entry of None is a new game, and None for them all ends this.
            weights: The chance of each, in proportion. By default, the same.

        Raises:
            ValueError: For a snapshot whose settings can't be carried over. It names the setting.
        """
        with engine_errors():
            self._core.set_starts(checked_starts(snapshots, weights, self._core.setup.config))

    def step(self, action: Any) -> Step:
        """Presses the action's key, and answers the prompts that the task answers.

        Args:
            action: An index into `actions`, as a whole number of any type.

        Returns:
            The frame, the reward, `terminated`, `truncated` and an info. If NetHack itself fails, the episode is
            truncated with an `EngineWarning`, and the info has "engine_error" and "replay".

        Raises:
            ValueError: If there is no such action.
            ResetNeededError: If no episode has begun, or it has ended.
        """
        ready = None if self._judged_in_python else self._core.ready
        step: Step = quick_step(ready, self._action_keys, action, self._statuses, _result, self) or self._step(action)
        return (*step[:4], numeric_info(step[4], self._core.program.part_names)) if self._wants_numbers else step

    @one_thread_at_a_time
    def _step(self, action: Any) -> Step:
        key = self._action_keys[choice("action", action, len(self._action_keys))]
        if self._judged_in_python:
            return self._step_in_python(action, key) or self._result(self._core.frame())
        return self._result(self._core.step(key))

    def _result(self, obs: Observation) -> Step:
        core = self._core
        reward, terminated, truncated, info = read_step(core.result_bytes, self._statuses)
        if terminated or truncated:
            info |= {"killer": core.killer if terminated else None} | core.record() | self._reward_parts()
        if not core.result.faulted:
            self._warn_of_overrun()
            return obs, reward, terminated, truncated, info
        error = engine_error(core.fault())
        warn_from_outside(_fault_warning(str(error)), EngineWarning)
        return self._as_subclass_shows(obs), reward, terminated, truncated, info | _fault_info(error)

    def _reward_parts(self) -> Info:
        return {"reward_parts": self._core.reward_parts()} if self._core.program.part_names else {}

    @one_thread_at_a_time
    def observe_ending(self, *keys: str | Iterable[str], out: Any = None) -> Observation:
        """Computes the frame that NLE ends an episode on: an empty map, and the top-ten list on the terminal.

        If the hero is alive, it is that of quitting now, as NLE does at a limit or a success. The game does not
        change. The arguments and errors are those of `observe`.
        """
        with engine_errors():
            self._core.check_sound()
        return self._core.observe_ending(keys, out)

    @one_thread_at_a_time
    def render(self) -> Any:
        """Prints the screen in "human" mode, and the message, inventory and map in "full".

        Returns:
            The map as text in "ansi" mode, in tiles in "rgb_array" and "pixel", and otherwise None.
        """
        keys, show = renderer(self.render_mode, self._core.setup.config.terminal)
        return show(self._frame_to_render(keys), symbols_of(self._core)) if keys else None

    def _frame_to_render(self, keys: tuple[str, ...]) -> Observation:
        return self._core.observe(keys)

    def close(self) -> None:
        """Completes any ttyrec, and frees the game's memory."""
        self._core.close()

    # ---- The rest of NLE's interface. Its `env/base.py` dictates what these return and print.

    def seed(
        self, core: int | None = None, disp: int | None = None, reseed: bool = False, lgen: int | None = None
    ) -> tuple[int, int, bool, int | None]:
        """Gives the next reset its seeds. The arguments and errors are those of `Seeds`.

        Returns:
            `(core, disp, reseed, lgen)`, with a random number for `core` or `disp` if it was None.
        """
        core, disp = (secrets.randbits(63) if seed is None else seed for seed in (core, disp))
        self.nethack.set_initial_seeds(core, disp, reseed, lgen)
        return core, disp, reseed, lgen

    def get_seeds(self) -> tuple[int, int, bool, int | None]:
        """Returns the present episode's `(core, disp, reseed, lgen)`."""
        return self.nethack.get_current_seeds()

    def print_action_meanings(self) -> None:
        """Prints each action and its key, a line for each."""
        print("\n".join(f"{action} {key!r}" for action, key in enumerate(self.actions)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


_result = NLE._result  # a global is quicker for `step` to find
