"""One native environment, under `Game`, the Gymnasium envs and each row of a vector env.

Native code owns the game, the task, the limits and the seeds. This owns the arrays and the files, and lends the
arrays for one call at a time.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nlewrap._core.arrays import FreshArrays, ReusedArrays, registered, zeroed_arrays
from nlewrap._core.infos.keys import STATUSES, STOPS, Info, step_info
from nlewrap._core.levels import Supply, supplies_for
from nlewrap._core.looking import ReadOnlyCore
from nlewrap._core.replays import agent_notes, replay_file
from nlewrap._core.replays.inputs import MAX_WIZKIT_LENGTH, History, Setup, Verdict
from nlewrap._core.reset import Reset
from nlewrap._core.saved_game import SavedGame, native_string, read_string
from nlewrap._core.settings.actions import EVERY_KEY, Action, Actions, Given, actions_for, checked_texts, native_actions
from nlewrap._core.settings.config import native_config
from nlewrap._core.settings.task import INNER_SWITCHES, Limits, Task
from nlewrap._core.starts import Starts, native_starts
from nlewrap._core.ttyrecs.writer import Files, Recorder, Recording, Series, new_piece
from nlewrap._native import address_of, check, ffi, lib, steps
from nlewrap._native.fields import Crop
from nlewrap._util.calls import Claim, change_and_follow, finish_if_interrupted, one_thread_per_claim
from nlewrap._util.checks import ordered, strings
from nlewrap._util.pickling import builders, reduced
from nlewrap.commands import TEXTS
from nlewrap.levels._level import Level, LevelMaker
from nlewrap.observations import Observation
from nlewrap.rules import Rules
from nlewrap.rules._program import program_for
from nlewrap.seeds import Seeds

_NULL, _SNAPSHOT_PLACE = ffi.NULL, ffi.typeof("nw_snapshot **")
_ARGUMENT_FOR = {"name": "task", "takes_commands": 'actions="commands"'}
# So that the games of one vector env share theirs in its pickle.
_game_facts = functools.lru_cache(maxsize=16)(replay_file.game_facts)
_native_texts = functools.lru_cache(maxsize=16)(lambda texts: ffi.new("char[]", "\n".join(texts).encode()))

Step = tuple[Observation, float, bool, bool, Info]


class Fault(Exception):
    """NetHack failed. The layers above, which can make a replay of `saved`, raise an `EngineError` for it."""

    def __init__(self, cause: str, saved: SavedGame | None) -> None:
        super().__init__(cause)
        self.cause, self.saved = cause, saved


class Core(ReadOnlyCore):
    """A native env with its arrays and files. Its callers hold `claim` around each use, but `step` takes it itself.

    Attributes:
        result, counters: The live `nw_result` and `nw_counters`. Closing leaves them as they were.
        series: If set, it names the files to record each episode in.
        supply: Where its levels come from, or None in NetHack's own dungeon.
        has_progress_in_python: Whether its env has state that a snapshot lacks, so that only step 0 can be restored.
    """

    has_progress_in_python = False

    def __init__(
        self,
        setup: Setup,
        task: Task,
        limits: Limits | None = None,
        copy: bool = True,
        level: Level | LevelMaker | None = None,
        actions: Actions = EVERY_KEY,
    ) -> None:
        self.setup, self.actions, self.claim = setup, actions, Claim()
        config, pool = native_config(setup.config), ffi.from_buffer("uint64_t[]", setup.seed_pool)
        self.program = program = program_for(setup.task_name, setup.rules)
        made, native_limits = ffi.new("nw_env **"), (limits or Limits()).to_native()
        check(lib.nw_env_new(config, program.native, task.to_native(), native_limits, pool, len(pool), made))
        # Freed with the last reference, so `close` can't pull it from under a thread that is stepping.
        texts = _native_texts(setup.texts)
        needs = config, program, pool, texts
        self._handle = ffi.gc(made[0], lambda env, free=lib.nw_env_free, keep_alive=needs: free(env))
        lib.nw_env_set_texts(self._handle, texts)
        self.result = self._view(lib.nw_env_result)
        self.counters, self._native_task = self._view(lib.nw_env_counters), self._view(lib.nw_env_task)
        self._copy = copy
        keys, crop = setup.keys, setup.crop
        self._output = FreshArrays(keys, crop) if copy else ReusedArrays(zeroed_arrays(keys, crop), crop)
        self._assigned: frozenset[str] = frozenset()  # the settings of the task that were changed on this env
        self.series: Series | None = None
        self._recorder: Recorder | None = None
        self._stepper: Any = None  # for the usual step, once there is a game
        self._info_keys = tuple(step_info(self.result, task.takes_commands))
        self.supply: Supply | None = None
        self.starts: Starts | None = None
        if level is not None:
            self.set_supply(Supply(level))

    def close(self) -> None:
        self._stepper = self._handle = None
        views = self.result, self.counters, self._native_task
        self.result, self.counters, self._native_task = (ffi.new(ffi.typeof(view), view[0]) for view in views)
        if self._recorder is not None:
            self._recorder.close()

    # ---- Settings

    @property
    def task(self) -> Task:
        handle = self.handle
        return Task.from_native(self.setup.task_name, lib.nw_env_task(handle))

    def change_task(self, **changes: Any) -> None:
        task = dataclasses.replace(self.task, **changes)
        if self.has_game:
            self._assigned |= changes.keys()
        check(lib.nw_env_set_task(self.handle, task.to_native()))

    @property
    def answers_in_python(self) -> bool:
        """The same as `task.answered_in_python`, but quick enough to ask at every step."""
        return bool(self._native_task.answered_in_python)

    @property
    def limits(self) -> Limits:
        handle = self.handle
        return Limits.from_native(lib.nw_env_limits(handle))

    def is_at_a_limit(self) -> bool:
        limits, counters = self.limits, self.counters
        pairs = (limits.max_episode_steps, counters.steps), (limits.no_progress_timeout, counters.idle_steps)
        return any(limit is not None and count >= limit for limit, count in pairs)

    def change_limits(self, **changes: Any) -> None:
        lib.nw_env_set_limits(self.handle, dataclasses.replace(self.limits, **changes).to_native())

    def set_actions(self, actions: Sequence[Action] | str) -> None:
        new = actions_for(actions)
        if new.are_commands != self.actions.are_commands:
            raise ValueError("an env can't change between keys and commands: make another")
        self._stepper, self.actions = None, new
        self._stepper = self._new_stepper(self._output)

    def show_only(self, keys: Sequence[str], info_keys: Sequence[str]) -> None:
        """Leaves the rest out of what steps return, in a core that does not copy."""
        assert isinstance(self._output, ReusedArrays)
        self._output.shown, self._info_keys = {key: self._output.arrays[key] for key in keys}, tuple(info_keys)
        self._stepper = self._new_stepper(self._output)

    def set_next_seeds(self, seeds: Seeds) -> None:
        lib.nw_env_set_next_seeds(self.handle, [seeds._to_native()])

    def set_supply(self, supply: Supply) -> None:
        native = supply.to_native()

        def change() -> None:
            lib.nw_env_set_levels(self.handle, native)
            self.supply = supply

        finish_if_interrupted(change)

    def set_starts(self, starts: Starts | None) -> None:
        def change() -> None:
            lib.nw_env_set_starts(self.handle, native_starts(starts))
            self.starts = starts

        finish_if_interrupted(change)

    @property
    def level_source(self) -> Level | LevelMaker | None:
        return None if self.supply is None else self.supply.source

    def carryover(self) -> dict[str, Any]:
        """What the env takes from one episode to the next, as arguments for `carry_over`.

        It has no stream of seeds unless that was seeded, so copies of an unseeded env each keep one of their own.
        """
        handle = self.handle
        native = lib.nw_env_carryover(handle)
        return {
            "wizkit": read_string(native.wizkit),
            "next_seeds": Seeds._from_native(native.next_seeds) if native.has_next_seeds else None,
            "frozen_steps": native.frozen_steps,
        } | ({"stream": native.stream, "seeded": True} if native.seeded else {})

    def carry_over(self, wizkit: str = "", next_seeds: Seeds | None = None, **fields: Any) -> None:
        """Sets what an env takes from one episode to the next. `fields` are members of `nw_carryover`."""
        native = lib.nw_env_carryover(self.handle)
        native.wizkit = held = native_string(wizkit)  # noqa: F841
        if next_seeds is not None:
            fields |= {"next_seeds": next_seeds._to_native(), "has_next_seeds": True}
        for name, value in fields.items():
            setattr(native, name, value)
        lib.nw_env_set_carryover(self.handle, ffi.addressof(native))

    # ---- Starting an episode

    def checked_wizkit(self, items: Any) -> Any:
        """For a `Reset`. Only a game can tell a bad wish, so a spare one does, and this one loses nothing."""
        if items is None:
            return None
        if not self.setup.config.wizard:
            raise ValueError("wizkit_items needs wizard=True")
        wishes = "\n".join(strings("wizkit_items", ordered("wizkit_items", items), MAX_WIZKIT_LENGTH))
        if len(wishes) > MAX_WIZKIT_LENGTH or "\0" in wishes:
            raise ValueError(f"wizkit_items must be text of at most {MAX_WIZKIT_LENGTH:,} characters in all")
        wizkit = native_string(wishes)
        if wishes and wishes != self.carryover()["wizkit"]:
            Core(self.setup, self.task, level=self.level_source).reset(Reset(0, wizkit=wizkit))
        return wizkit

    def check_restorable(self, saved: SavedGame, must_go_on: bool) -> None:
        if must_go_on and lib.nw_env_would_find_ended(self.handle, saved.handle):
            raise ValueError("the snapshot's episode has ended, so a reset can't resume it; restore() shows its end")
        if self.has_progress_in_python and saved.steps:
            raise ValueError(
                "this env keeps its task's progress in Python, which a snapshot does not carry: copy the env with "
                'copy.deepcopy, or begin a new episode there with options={"start": snapshot}'
            )
        if saved.setup is self.setup and lib.nw_env_has_task_of(self.handle, saved.handle):
            return
        our_task, their_task = self.task, saved.task
        if saved.setup.rules != self.setup.rules:
            there, here = saved.setup.rules, self.setup.rules
            raise ValueError(
                f"the snapshot is of a different configuration: rules ({there!r:.200} there, {here!r:.200} here)"
            )
        if (saved.setup.config, their_task) == (self.setup.config, our_task):  # a tuple first tries `is`
            return
        differences = [
            f"observation_keys (tty_* keys or ttyrecs: {there} there, {here} here)"
            if name == "terminal"
            else f"{_ARGUMENT_FOR.get(name, name)} ({repr(there)[:200]} there, {repr(here)[:200]} here)"
            for theirs, ours in ((their_task, our_task), (saved.setup.config, self.setup.config))
            for name, here in vars(ours).items()
            if (there := getattr(theirs, name)) != here and name not in (*self._assigned, *INNER_SWITCHES)
        ]
        if differences:
            raise ValueError(f"the snapshot is of a different configuration: {'; '.join(differences)}")

    def reset(
        self, reset: Reset, buffers: Any = None, files: Files | None = None, then: Callable[[], object] | None = None
    ) -> Observation:
        """Begins or resumes an episode. If it does, whatever is raised, `then` is called, perhaps twice."""
        is_plain = self._stepper and buffers is None and reset.level is None and not (files or then or self.series)
        if not is_plain or (self.supply is not None and self.supply.has_maker):
            return self._reset_and_follow(reset, buffers, files, then)
        obs, target = self._output.take()
        if status := lib.nw_env_reset(self.handle, [reset.to_native()], target.pointers, _NULL):
            self.check(status)
        target.deliver()
        return obs

    def _reset_and_follow(
        self, reset: Reset, buffers: Any, files: Files | None, then: Callable[[], object] | None
    ) -> Observation:
        """For a reset that changes something in Python too."""
        handle, crop = self.handle, self.setup.crop
        output = self._output if buffers is None else registered(buffers, self.setup.keys, crop)
        fields, supply = reset.to_native(), self.supply
        if reset.level is not None or (supply is not None and supply.has_maker):
            for supply in supplies_for([(handle, self.supply)], [reset]).values():
                fields["levels"] = supply.to_native()
        obs, target = output.take()
        if self.series is not None:
            files = self.series.next_files()
        recorder, new = self._recorder_for(files), None if files is None else Recording(files)
        old, piece, switch = None if recorder is None else recorder.recording, None, _NULL
        if recorder is not None:
            piece = new_piece()
            recording = {
                "quit": old is not None and old.quits,
                "rest": piece,
                "record_next": files is not None,
                "with_records": files is not None and files.ttyrec is not None,
            }
            switch = ffi.new("nw_ttyrec_switch *", recording)
        status = lib.NW_OK

        def change() -> None:
            nonlocal status
            status = lib.nw_env_reset(handle, [fields], target.pointers, switch)
            if status not in (lib.NW_FAULT, lib.NW_BAD_OPTION):  # after those, the old episode is gone
                check(status)

        def follow() -> None:
            self._output, self._stepper, self.supply = output, self._new_stepper(output), supply
            if recorder is not None:
                recorder.recording = new
            if self.series is not None and files is not None:
                self.series.advance_past(files)
            if then is not None:
                then()
            if old is not None:
                old.finish(piece)

        change_and_follow(change, lambda: lib.nw_env_revision(handle), follow)
        self.check(status)
        target.deliver()
        if new is not None and (reset.saved is not None or lib.nw_env_has_start(handle)):
            new.paint(self.observe(("tty_chars", "tty_colors", "tty_cursor")))
        return obs

    def _new_stepper(self, output: FreshArrays | ReusedArrays) -> Any:
        """native/python/stepper.h declares it."""
        handle = self._handle
        if handle is None or self._recorder is not None or not self.setup.config.fast_paths & lib.NW_FAST_STEPS:
            return None
        return steps.Stepper(
            address=address_of(handle),
            handle=handle,
            claim=self.claim,
            frames=output.loans,
            info=dict.fromkeys(self._info_keys),
            keys=self.actions.addresses,
            table=self.actions,
            actions=np.empty(self.actions.sizes.shape, np.int64),
            statuses=STATUSES,
            stops=STOPS,
        )

    def _recorder_for(self, files: Files | None) -> Recorder | None:
        if files is not None:
            files.create()
            if self._recorder is None:
                recorder = Recorder(self.handle, self.claim)
                # For when the env is dropped, or the program ends, without a `close`.
                weakref.finalize(self, recorder.close)
                self._recorder = recorder
        return self._recorder

    # ---- Playing

    def step(self, action: Any) -> Step:
        """Gymnasium's step, for one of `actions`. If NetHack fails, the info has the `Fault` under "fault"."""
        step: Step = (self._stepper and self._stepper.step(action, self.latest_step)) or self._step_plainly(action)
        return step

    @one_thread_per_claim
    def _step_plainly(self, action: Any) -> Step:
        return self.latest_step(self.press(self.actions.read(action)))

    def info(self) -> Info:
        """The present frame's, but for any fault."""
        info, result = step_info(self.result, self._native_task.takes_commands), self.result
        has_ending = (result.terminated or result.truncated) and "killer" in self._info_keys
        return {key: info[key] for key in self._info_keys} | (self.ending() if has_ending else {})

    def latest_step(self, obs: Observation) -> Step:
        result = self.result
        info = self.info() | ({"fault": self.fault()} if result.faulted else {})
        return obs, result.reward, result.terminated, result.truncated, info

    def press(self, action: Given | int) -> Observation:
        """Plays a step, or presses a number as a raw key, which is no step. If NetHack fails, `result` says so."""
        handle, (obs, target) = self.handle, self._output.take()
        if isinstance(action, int):
            status = lib.nw_env_press_raw(handle, action, target.pointers)
        else:
            status = lib.nw_env_step(handle, native_actions([action]), target.pointers)
        if status != lib.NW_FAULT:
            check(status)
        if self._recorder is not None and self._recorder.recording is not None:
            self._recorder.recording.count_step(handle)
            if self.result.over:
                self._recorder.stop()
        target.deliver()
        return obs

    def pay(self, reward: float) -> None:
        """Replaces the reward of the latest step, in the replay too."""
        check(lib.nw_env_pay(self.handle, reward))

    def conclude(self, verdict: Verdict) -> None:
        """Replaces how the episode stands. A game that has ended stays so."""
        check(lib.nw_env_conclude(self.handle, [verdict._asdict()]))
        if self._recorder is not None and self.result.over:
            self._recorder.stop()

    def reseed(self, seeds: Seeds) -> None:
        check(lib.nw_env_reseed(self.handle, [seeds._to_native()]))

    def checked_note(self, note: Any) -> bytes:
        """For `annotate`."""
        check(lib.NW_OK if self.has_game else lib.NW_NOT_STARTED)
        return agent_notes.checked(note, lib.nw_env_annotations_size(self.handle))

    def annotate(self, note: bytes) -> None:
        check(lib.nw_env_annotate(self.handle, note, len(note)))

    def fault(self) -> Fault:
        return Fault(self.fault_cause, self._capture())

    def check(self, status: int) -> None:
        if status == lib.NW_FAULT:
            raise self.fault()
        if status == lib.NW_BAD_OPTION:
            raise ValueError(f"bad wizkit_items or rcfile: {self.fault_cause}")
        check(status)

    @property
    def reused_arrays(self) -> Observation:
        """Those that get every frame, in a core that does not copy."""
        assert isinstance(self._output, ReusedArrays)
        return self._output.arrays

    def show_ending(self) -> None:
        """Writes the frame that NLE ends on to those arrays."""
        check(lib.nw_env_observe_ending(self.handle, self._output.take()[1].pointers))

    def frame(self) -> Observation:
        """The present frame, in the arrays that a step would return."""
        obs, target = self._output.take()
        self.observe_into(target)
        target.deliver()
        return obs

    # ---- Copying

    def _capture(self) -> SavedGame:
        made = ffi.new(_SNAPSHOT_PLACE)
        if status := lib.nw_env_snapshot(self.handle, made):
            check(status)
        return SavedGame(made[0], self.setup)

    def history(self) -> History:
        return self._capture().history(self.fault_cause if self.result.faulted else None)

    def check_sound(self) -> None:
        if self.result.faulted:
            raise self.fault()

    def save(self) -> SavedGame:
        self.check_sound()
        return self._capture()

    def __reduce__(self) -> tuple[Any, ...]:
        """The game is stored as a replay at once, since a pickler keeps all that it is given until it is done."""
        saved = replay_file.encode(self.history()) if self._has_game_to_copy() else None
        return reduced("core", saved=saved, **self._all_but_the_game())

    def __deepcopy__(self, memo: dict[int, Any]) -> Core:
        saved = self._capture() if self._has_game_to_copy() else None
        return _rebuilt(saved=saved, **copy.deepcopy(self._all_but_the_game(), memo))

    def _has_game_to_copy(self) -> bool:
        return self.has_game and not self.result.faulted

    def _all_but_the_game(self) -> dict[str, Any]:
        return {
            "game": _game_facts(self.setup.config),
            "task": replay_file.task_facts(self.task),
            "limits": dict(vars(self.limits)),
            "keys": self.setup.keys,
            "crop": tuple(self.setup.crop),
            "seed_pool": self.setup.seed_pool,
            "subclass": self.setup.subclass,
            "rules": self.setup.rules,
            "copy": self._copy,
            "assigned": sorted(self._assigned),
            "carryover": self.carryover(),
            "verdict": Verdict.of(self.result)._asdict(),
            "series": self.series,
            "level": self.level_source,
            "starts": self.starts,
            "actions": None if self.actions is EVERY_KEY else self.actions.given,
            "texts": self.setup.texts if self.actions.are_commands else None,
        }

    def resume(self, saved: SavedGame, verdict: Verdict) -> None:
        """Takes up an episode, with its task's settings, and writes no frame."""
        check(lib.nw_env_set_task(self.handle, saved.task.to_native()))
        self.check(lib.nw_env_reset(self.handle, [Reset(saved=saved).to_native()], _NULL, _NULL))
        self._stepper = self._new_stepper(self._output)
        if any(verdict):
            self.conclude(verdict)


def _rebuilt(
    game: dict[str, Any],
    task: dict[str, Any],
    limits: dict[str, Any],
    keys: tuple[str, ...],
    crop: tuple[int, int, int],
    seed_pool: bytes,
    subclass: str | None,
    rules: Rules | None,
    copy: bool,
    assigned: list[str],
    carryover: dict[str, Any],
    saved: SavedGame | bytes | None,
    verdict: dict[str, Any],
    series: Series | None,
    level: Level | LevelMaker | None,
    starts: Starts | None,
    actions: Sequence[Action] | str | None = None,
    texts: Sequence[str] | None = None,
) -> Core:
    setup = Setup(
        replay_file.config_from(game),
        task["task"],
        keys,
        seed_pool,
        subclass,
        rules,
        Crop(*crop),
        TEXTS if texts is None else checked_texts(texts),
    )
    core = Core(
        setup,
        replay_file.task_from(task),
        Limits(**limits),
        copy,
        level,
        actions_for(actions),
    )
    if saved is not None:
        core.resume(builders["saved game"](saved) if isinstance(saved, bytes) else saved, Verdict(**verdict))
    core.carry_over(**carryover)
    core.set_starts(starts)
    core._assigned, core.series = frozenset(assigned), series
    return core


builders["core"] = _rebuilt
