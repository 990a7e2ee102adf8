"""The native thread pool, under the vector env. It knows nothing of Gymnasium."""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core.arrays import ArraySet, FreshArrays, FreshColumns, ReusedArrays, zeroed_arrays
from nlewrap._core.core import Core, Fault
from nlewrap._core.infos.keys import Info, step_keys, with_masks
from nlewrap._core.infos.record import read_ending
from nlewrap._core.levels import Order, fill, supplies_for
from nlewrap._core.playback.player import take_back_step
from nlewrap._core.reset import Reset
from nlewrap._core.saved_game import SavedGame
from nlewrap._core.settings.actions import bad_action, native_actions
from nlewrap._core.starts import Starts, native_starts
from nlewrap._core.trays import MOST_TRAYS, Trays
from nlewrap._native import address_of, check, error_for, ffi, lib, steps, text
from nlewrap._native.structs import dtype_of, reader_of
from nlewrap._util.calls import Claim, change_and_follow, finish_if_interrupted
from nlewrap._util.checks import choices
from nlewrap._util.pickling import builders, reduced
from nlewrap.errors import CallOrderError, ResetNeededError
from nlewrap.observations import Observation

Ids = NDArray[np.int64]
Outcomes = NDArray[Any]  # of `nw_outcome`

MAX_ENVS: int = lib.NW_MAX_GAMES
MAX_THREADS: int = lib.NW_MAX_THREADS
NEXT_STEP, SAME_STEP, DISABLED = lib.NW_AUTORESET_NEXT_STEP, lib.NW_AUTORESET_SAME_STEP, lib.NW_AUTORESET_DISABLED
JOINING, SENT_RESET = lib.NW_POOL_JOINING, lib.NW_POOL_SENT_RESET

# Native waits return this often, so that Python can raise KeyboardInterrupt.
_SLICE_SECONDS = 0.05
_CLOSED = "this vector env has been closed"
_OUTCOME = dtype_of("nw_outcome")
_read_tally = reader_of("nw_pool_state", "steps", "turns", "ended", "began")
_from_buffer = ffi.from_buffer
_INTEGERS, _OUTCOMES = ffi.typeof("int64_t[]"), ffi.typeof("nw_outcome[]")


def _park(handle: Any, claim: Claim) -> None:
    """A thread that is in a call keeps everything alive, so then the workers can be left."""
    if claim.setdefault(0, handle) is handle:
        lib.nw_pool_park(handle)
        del claim[0]


class Pool:
    """Runs batches of jobs for its cores. Its callers hold `claim` around each use.

    An env is in flight from being sent until `join` or `receive` takes it back, and nothing else may touch it until
    then. A batch is checked whole before any of it runs.

    Attributes:
        state: The live `nw_pool_state`, which alone says what the pool is doing.
        finals: After a same-step reset, that env's row has the frame on which the episode ended.
    """

    def __init__(
        self,
        cores: Sequence[Core],
        threads: int,
        begun: Sequence[bool],
        judged: bool = False,
        keeps_episodes: bool = False,
        starts: Starts | None = None,
    ) -> None:
        """`begun` says which envs have been reset. The copy of one that had just faulted has, and has no game."""
        self.cores, self.threads, self.actions = tuple(cores), threads, cores[0].actions
        self.judged, self.keeps_episodes = judged, keeps_episodes
        self.keys, self.crop, self.claim = cores[0].setup.keys, cores[0].setup.crop, Claim()
        self.finals = zeroed_arrays(self.keys, self.crop, (len(cores),))
        self.step_keys = step_keys(self.actions.are_commands)
        self.step_keys_and_masks = with_masks(self.step_keys)
        handles, table = [core.handle for core in cores], self.actions.native
        finals = ArraySet(self.finals, self.crop)
        settings = {
            "envs": ffi.new("nw_env *[]", handles),
            "begun": ffi.new("bool[]", list(begun)),
            "env_count": len(handles),
            "thread_count": threads,
            "actions": table,
            "action_count": len(table),
            "finals": finals.pointers,
            "judged": judged,
            "keeps_episodes": keeps_episodes,
        }
        made = ffi.new("nw_pool **")
        check(lib.nw_pool_new([settings], made))
        # The workers stop before what they write to can go. The last two are the latest batch's copies and target.
        self._in_use: list[object] = [handles, finals, self.actions, None, None]
        handle = ffi.gc(made[0], lambda pool, free=lib.nw_pool_free, keep_alive=self._in_use: free(pool))
        self._handle = handle
        # The cycle collector frees handles in any order, but only after this has run. It runs at exit too.
        self._parker = weakref.finalize(self, _park, handle, self.claim)
        self.state = ffi.gc(lib.nw_pool_state_of(handle), lambda _, keep_alive=handle: None)
        self._state_bytes = ffi.buffer(self.state)
        self.all_true = np.frombuffer(b"\1" * len(cores), bool)  # which can't be made writable
        self.columns = FreshColumns(len(cores), self.step_keys)
        self._stepper: Any = None
        self._tray_stepper: Any = None
        self._trays: Trays | None = None
        self.starts: Starts | None = None
        if starts is not None:
            self.set_starts(starts)

    def set_starts(self, starts: Starts | None) -> None:
        def change() -> None:
            lib.nw_pool_set_starts(self.handle, native_starts(starts))
            self.starts = starts
            for core in self.cores:
                core.starts = None

        finish_if_interrupted(change)

    def step_quickly_into(self, output: FreshArrays | ReusedArrays) -> None:
        self._stepper = self._new_stepper(len(self.cores), output, self.columns)

    def _new_stepper(self, rows: int, frames: FreshArrays | ReusedArrays, columns: FreshColumns, **more: Any) -> Any:
        """native/python/stepper.h declares it."""
        handle = self._handle
        if handle is None or self.judged or not self.cores[0].setup.config.fast_paths & lib.NW_FAST_STEPS:
            return None
        return steps.Stepper(
            address=address_of(handle),
            handle=handle,
            in_use=self._in_use,
            claim=self.claim,
            frames=frames.loans,
            info=dict.fromkeys(self.step_keys_and_masks),
            actions=np.empty((rows, *self.actions.sizes.shape), np.int64),
            columns=columns.loans,
            outcomes=np.empty(rows, _OUTCOME),
            mask=self.all_true[:rows],
            **more,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        self.finish_interrupted_call()
        if self.state.in_flight or self.state.held:
            raise CallOrderError("can't copy a vector env while it has steps in flight")
        begun = [lib.nw_pool_has_begun(self.handle, env_id) for env_id in range(len(self.cores))]
        return reduced(
            "pool",
            cores=self.cores,
            threads=self.threads,
            begun=begun,
            judged=self.judged,
            keeps_episodes=self.keeps_episodes,
            starts=self.starts,
        )

    @property
    def handle(self) -> Any:
        if (handle := self._handle) is None:
            raise CallOrderError(_CLOSED)
        return handle

    def check_open(self) -> None:
        if self._handle is None:
            raise CallOrderError(_CLOSED)

    def close(self) -> None:
        """Drops the jobs that have not begun. It is safe from a signal handler or another thread.

        A call that is under way holds the handle, and so everything else, until it raises CallOrderError.
        """
        # No variable here may hold a stepper, or the threads would run on while the cores close.
        if self._stepper is not None:
            self._stepper.address = None
        if self._tray_stepper is not None:
            self._tray_stepper.address = None
        self._stepper = self._tray_stepper = self._trays = self._handle = None
        self._parker.detach()
        self._in_use = [None, None]
        self.state = ffi.new("nw_pool_state *", {"revision": self.state.revision})
        self._state_bytes = ffi.buffer(self.state)
        for core in self.cores:
            core.close()

    # ---- The usual calls, which take the claim themselves. Unless all is as usual, they do nothing and return None.

    def step_quickly(
        self, actions: Any, autoreset: int, finish: Callable[..., Any], warn: bool, out: Any, copy: bool
    ) -> Any:
        """Steps every env, and returns `finish(batch, warn, outcomes)`."""
        return self._stepper and self._stepper.step_all(actions, autoreset, finish, warn, out, copy)

    def send_quickly(self, actions: Any, ids: Any, autoreset: int) -> Any:
        return self._tray_stepper and self._tray_stepper.send(actions, ids, autoreset)

    def receive_quickly(self, finish: Callable[..., Any], warn: bool) -> Any:
        """Waits a moment for a batch of the expected size, and returns `finish(batch, warn, outcomes, ids)`."""
        return self._tray_stepper and self._tray_stepper.receive(finish, warn)

    # ---- Sending. `target` gets the frames: each in its env's row, or with `packed` in the order of `ids`.

    def expect_batches_of(self, rows: int) -> None:
        """From now on, the threads gather what `receive` returns in batches of that size, for `received_frames`."""
        count = -(len(self.cores) // -rows)
        if self._trays is None and count <= MOST_TRAYS and not (self.judged or self.state.in_flight):
            self._in_use.insert(0, trays := Trays(self.keys, self.crop, self.step_keys, count, rows))
            ids = np.empty(rows, np.int64)
            stepper = self._new_stepper(rows, trays.spares, trays.columns, ids=ids, trays=trays.filling)

            def change() -> None:
                trays.give_to(self.handle)
                self._trays, self._tray_stepper = trays, stepper

            finish_if_interrupted(change)

    def send_steps(
        self,
        ids: Ids,
        given: Any,
        target: ArraySet,
        autoreset: int,
        *,
        joining: bool,
        packed: bool = False,
        copies: ArraySet | None = None,
    ) -> None:
        """`given` has an action or a string for each env. `joining` says that `join` comes next."""
        fields: dict[str, Any] = {"autoreset": autoreset, "packed": packed}
        if isinstance(given, list | tuple) and any(isinstance(one, self.actions.string_type) for one in given):
            checked = [self.actions.read(one) for one in given]
            given, fields["strings"] = [one.action for one in checked], native_actions(checked)
        actions = choices("actions", given, len(ids), *self.actions.sizes.shape)
        fields["actions"] = _from_buffer(_INTEGERS, actions)
        while (status := self._send(lib.NW_STEP, ids, target, joining, fields, copies)) == lib.NW_NEEDS_LEVELS:
            self._make_levels(ids[self.state.culprit])
        if status:
            raise self._refusal(status, ids, actions)

    def send_resets(self, ids: Ids, resets: Sequence[Reset], target: ArraySet, *, joining: bool) -> None:
        """The rows of the other idle envs are brought up to date too, if `joining`."""
        cores, natives, supplies = [self.cores[i] for i in ids.tolist()], [reset.to_native() for reset in resets], {}
        if self.cores[0].supply is not None or any(reset.level is not None for reset in resets):
            self.check_idle(ids, must_have_begun=False)
            supplies = supplies_for([(core.handle, core.supply) for core in cores], resets)
        for position, supply in supplies.items():
            natives[position]["levels"] = supply.to_native()

        def send() -> None:
            fields = {"resets": ffi.new("nw_reset[]", natives), "show_others": joining}
            if status := self._send(lib.NW_RESET, ids, target, joining, fields):
                raise self._refusal(status, ids)

        def follow() -> None:
            for position, supply in supplies.items():
                cores[position].supply = supply

        change_and_follow(send, lambda: self.state.revision, follow)

    def _make_levels(self, needy_id: int) -> None:
        """One env has run out. Every idle one is topped up with it, so that the compiler runs seldom."""
        orders = {
            core: Order(core.handle, core.supply, {}, env_id == needy_id)
            for env_id, core in enumerate(self.cores)
            if core.supply is not None
            and core.supply.has_maker
            and not lib.nw_pool_check_idle(self.handle, [env_id], 1, False)
        }
        for core, supply in zip(orders, fill(list(orders.values())), strict=True):
            core.set_supply(supply)

    def observe(self, ids: Ids, target: ArraySet) -> None:
        if status := self._send(lib.NW_OBSERVE, ids, target, True, {"packed": True}):
            raise self._refusal(status, ids)
        self.join()

    def _send(
        self,
        command: int,
        ids: Ids,
        target: ArraySet,
        joining: bool,
        fields: dict[str, Any],
        copies: ArraySet | None = None,
    ) -> int:
        assert not self.state.in_flight or self._in_use[-1] is target, "workers are writing to other arrays"
        self._in_use[-2:] = copies, target
        fields["copies"] = copies.pointers if copies else ffi.NULL
        fields.update(
            command=command, ids=_from_buffer(_INTEGERS, ids), count=len(ids), arrays=target.pointers, joining=joining
        )
        return int(lib.nw_pool_send(self.handle, [fields]))

    def _refusal(self, status: int, ids: Ids, actions: Any = None) -> Exception:
        position = self.state.culprit
        env_id = ids[position] if position < len(ids) else None
        if status == lib.NW_BAD_ACTION:
            return bad_action(actions[position], self.actions.sizes, env_id)
        if status == lib.NW_BAD_ENV_ID:
            return ValueError(f"bad env id {env_id}: each env id must be from 0 to {len(self.cores) - 1}")
        if status == lib.NW_REPEATED_ENV_ID:
            return ValueError(f"env id {env_id} is repeated")
        if status == lib.NW_ENV_IN_FLIGHT:
            return CallOrderError(f"env {env_id} is still in flight: recv() it first, or pass only other envs' ids")
        if status == lib.NW_EPISODE_OVER:
            return ResetNeededError(
                f"the episode of env {env_id} has ended and autoreset is disabled: reset it, with reset_mask"
            )
        return error_for(status)

    # ---- Receiving

    def join(self, count: int = 0) -> Outcomes:
        """Works alongside the threads until nothing is in flight. The engine's time limit bounds the wait.

        `count` is the size of the batch just sent, if its outcomes are wanted. They are in its order.
        """
        outcomes = np.empty(count, _OUTCOME)
        pointer = _from_buffer(_OUTCOMES, outcomes) if count else ffi.NULL
        while (status := lib.nw_pool_join(self.handle, pointer, _SLICE_SECONDS)) == lib.NW_TIMED_OUT:
            pass
        check(status)
        return outcomes

    def receive(self, count: int, timeout: float) -> tuple[Ids, Outcomes]:
        """The first `count` envs to finish. After a TimeoutError they are all still in flight.

        Any that are held, because their judge raised, come first.
        """
        if self.state.held:
            if self.state.held < count:
                self._receive(count - self.state.held, timeout)
            ids, outcomes = self.held()
            return ids[:count], outcomes[:count]
        return self._receive(count, timeout)

    def _receive(self, count: int, timeout: float) -> tuple[Ids, Outcomes]:
        ids, outcomes = np.empty(count, np.int64), np.empty(count, _OUTCOME)
        pointers = _from_buffer(_INTEGERS, ids), _from_buffer(_OUTCOMES, outcomes)
        deadline = time.monotonic() + timeout
        while True:
            left = deadline - time.monotonic()
            status = lib.nw_pool_receive(self.handle, count, *pointers, min(left, _SLICE_SECONDS))
            if status != lib.NW_TIMED_OUT:
                check(status)
                return ids, outcomes
            if left <= _SLICE_SECONDS:
                raise TimeoutError(
                    f"fewer than {count} envs finished within {timeout} seconds; they are still in flight"
                )

    def received_frames(self) -> Observation | None:
        """Those of the envs that `receive` has just returned, if the threads have gathered just those."""
        return self._trays.take(self.state.tray) if self._trays and self.state.tray >= 0 else None

    def fresh_columns(self, count: int) -> Observation:
        """For a batch with that many rows. The steppers use the same ones when they come round again."""
        source = self._trays.columns if self._trays and count == self._trays.rows else self.columns
        return {name: column[:count] for name, column in source.take()[0].items() if name != "env_id"}

    def tally(self) -> tuple[Any, ...]:
        """The steps, turns, endings and starts of the envs that were last taken back."""
        return _read_tally(self._state_bytes)

    def finish_interrupted_call(self) -> None:
        if self.state.phase == JOINING:
            self.join()
        if self.state.held and self.state.held_joined:
            self.take_back_held()

    # ---- Judging

    def held(self) -> tuple[Ids, Outcomes]:
        ids, outcomes = np.empty(self.state.held, np.int64), np.empty(self.state.held, _OUTCOME)
        lib.nw_pool_held(self.handle, _from_buffer(_INTEGERS, ids), _from_buffer(_OUTCOMES, outcomes))
        return ids, outcomes

    def judge(self, ids: Ids, rewards: NDArray[np.float64], terminate: NDArray[np.bool_]) -> Outcomes:
        outcomes = np.empty(len(ids), _OUTCOME)
        rulings = _from_buffer("double[]", rewards), _from_buffer("bool[]", terminate)
        pointers = _from_buffer(_INTEGERS, ids), len(ids), *rulings, _from_buffer(_OUTCOMES, outcomes)
        check(lib.nw_pool_judge(self.handle, *pointers))
        return outcomes

    def take_back_held(self, but_for: Container[int] = ()) -> None:
        """A snapshot before every step would cost too much, so this plays each episode again."""
        ids, outcomes = self.held()
        for env_id, outcome in zip(ids.tolist(), outcomes, strict=True):
            if env_id not in but_for:
                if outcome["stepped"]:
                    take_back_step(self.cores[env_id], int(outcome["episode_length"]))
                lib.nw_pool_release(self.handle, env_id)

    # ---- Envs that are not in flight

    def check_idle(self, ids: Ids, must_have_begun: bool = True) -> None:
        if status := lib.nw_pool_check_idle(self.handle, _from_buffer(_INTEGERS, ids), len(ids), must_have_begun):
            raise self._refusal(status, ids)

    def action_masks(self, ids: Ids) -> NDArray[np.bool_]:
        masks = np.empty((len(ids), len(self.actions.keys)), np.bool_)
        pointers = _from_buffer(_INTEGERS, ids), len(ids), self.actions.first_keys, _from_buffer("bool[]", masks)
        if status := lib.nw_pool_action_masks(self.handle, *pointers):
            raise self._refusal(status, ids)
        return masks

    def ending(self, env_id: int) -> Info:
        """What the last info adds, for the env's latest episode that ended."""
        handle = self.handle
        return read_ending(lib.nw_pool_episode_end(handle, env_id), self.cores[env_id].program.names)

    def fault(self, env_id: int) -> Fault:
        """For an env whose outcome is `faulted`. Only the first call has the episode."""
        handle = self.handle
        native = lib.nw_pool_take_episode(handle, env_id)
        saved = SavedGame(native, self.cores[env_id].setup) if native else None
        return Fault(text(lib.nw_pool_episode_end(handle, env_id).fault), saved)


builders["pool"] = Pool
