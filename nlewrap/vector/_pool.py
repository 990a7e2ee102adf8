"""The native thread pool, under the vector env and the collector. It knows nothing of Gymnasium."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._core import Core
from nlewrap._native import check, error_for, ffi, lib, text
from nlewrap.errors import CallOrderError, EngineError, ResetNeededError
from nlewrap.observations import Observation, _pointers, allocate

STEP, RESET, SHOW, SHOW_RESTORED = lib.NW_STEP, lib.NW_RESET, lib.NW_SHOW, lib.NW_SHOW_RESTORED
NEXT_STEP, SAME_STEP, DISABLED = (
    lib.NW_AUTORESET_NEXT_STEP,
    lib.NW_AUTORESET_SAME_STEP,
    lib.NW_AUTORESET_DISABLED,
)

# Native waits return this often, so that Python can raise KeyboardInterrupt.
SLICE_SECONDS = 0.05
_CLOSED = "this vector env has been closed"

_RESULT_FIELDS = {
    **{"reward": "f8", "score": "i8", "turns": "i8", "depth": "i4", "end_status": "i4"},
    **{"terminated": "?", "truncated": "?", "ascended": "?", "faulted": "?"},
    **{"turns_taken": "i4", "episode_return": "f8", "episode_length": "i8"},
}
OUTCOME = np.dtype(
    {
        "names": [*_RESULT_FIELDS, "stepped", "restarted", "restored"],
        "formats": [*_RESULT_FIELDS.values(), "?", "?", "?"],
        "offsets": [ffi.offsetof("nw_result", name) for name in _RESULT_FIELDS]
        + [ffi.offsetof("nw_outcome", name) for name in ("stepped", "restarted", "restored")],
        "itemsize": lib.nw_outcome_stride(),
    }
)


def integers(name: str, values: Any, count: int | None = None) -> NDArray[np.int64]:
    """One contiguous row of integers. Floats are refused, not rounded."""
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise ValueError(f"{name} must be integers, not {array.dtype}")
    if array.ndim != 1 or count not in (None, len(array)):
        raise ValueError(f"{name} must have shape ({'n' if count is None else count},), not {array.shape}")
    return np.ascontiguousarray(array, np.int64)


def _pointer(kind: str, array: NDArray[Any] | None) -> Any:
    return ffi.NULL if array is None else ffi.from_buffer(kind, array)


def _park(handle: Any, lock: threading.Lock) -> None:
    """A thread that is in a call keeps everything alive, so then the workers can be left."""
    if lock.acquire(blocking=False):
        lib.nw_pool_park(handle)
        lock.release()


class Pool:
    """Runs jobs for its cores: a step, a reset, or just writing the frame again.

    An env is in flight from `send` until `join` or `receive` takes it back, and nothing else may touch it or its
    outcome until then. Hold the pool, `with pool:`, around each use.

    Attributes:
        outcomes: What each env's latest job came to, as a live array of `OUTCOME`.
        tally: Counts over the envs that the latest `join` or `receive` took back.
        finals: After a same-step reset, that env's row has the frame on which the episode ended.
        home: The arrays, a row for each env, that `aim_home` keeps up to date.
    """

    def __init__(self, cores: Sequence[Core], threads: int, action_keys: bytes) -> None:
        self.cores, self.threads, self.action_keys = tuple(cores), threads, action_keys
        self.keys = cores[0].setup.keys
        handles = [core.handle for core in cores]
        made = ffi.new("nw_pool **")
        check(lib.nw_pool_new(handles, len(handles), threads, action_keys, len(action_keys), made))
        # The workers stop before what they write to can go.
        self._in_use: list[object] = [handles, None]
        self._handle = ffi.gc(made[0], lambda pool, free=lib.nw_pool_free, keep_alive=self._in_use: free(pool))
        self._lock = threading.Lock()
        # The cycle collector frees handles in any order, but only after this has run. It runs at exit too.
        self._parker = weakref.finalize(self, _park, self._handle, self._lock)
        self.tally, outcomes = (
            ffi.gc(view(self._handle), lambda _, keep_alive=self._handle: None)
            for view in (lib.nw_pool_tally, lib.nw_pool_outcomes)
        )
        self.outcome_bytes = np.frombuffer(ffi.buffer(outcomes, len(cores) * OUTCOME.itemsize), np.uint8)
        self.outcomes = self.outcome_bytes.view(OUTCOME)
        # Zeroed pages cost nothing until they are written.
        self.finals = allocate(self.keys, len(cores))
        self.home = allocate(self.keys, len(cores))
        self._final_pointers = _pointers(self.finals)
        self._home_aim: tuple[int, int] | None = None
        self._home_is_current = False

    def __reduce__(self) -> tuple[Any, ...]:
        if self.in_flight:
            raise CallOrderError("can't copy a vector env while it has steps in flight")
        return Pool, (self.cores, self.threads, self.action_keys)

    # Properties that hand over the lock's own methods: Ctrl-C could stop one of ours with the lock still held.

    @property
    def __enter__(self) -> Callable[[], object]:
        if self._lock.locked():
            raise error_for(lib.NW_BUSY)
        if self._handle is None:
            raise CallOrderError(_CLOSED)
        return self._lock.__enter__

    @property
    def __exit__(self) -> Callable[[Any, Any, Any], None]:
        return self._lock.__exit__

    @property
    def _live(self) -> Any:
        if self._handle is None:
            raise CallOrderError(_CLOSED)
        return self._handle

    def close(self) -> None:
        """Drops the jobs that have not begun. It is safe from a signal handler or another thread.

        A call that is under way holds the handle, and so everything else, until it raises CallOrderError.
        """
        self._parker.detach()
        self._handle = None
        self._in_use = [None, None]
        self.tally = ffi.new("nw_tally *", self.tally[0])
        self.outcome_bytes = self.outcome_bytes.copy()
        self.outcomes = self.outcome_bytes.view(OUTCOME)
        for core in self.cores:
            core.close()

    @property
    def in_flight(self) -> int:
        return 0 if self._handle is None else int(lib.nw_pool_in_flight(self._handle))

    def is_in_flight(self, env_id: int) -> bool:
        return bool(lib.nw_pool_is_in_flight(self._live, env_id))

    # ---- Where frames go. Nothing may be in flight when this changes.

    def aim(self, arrays: Observation, autoreset: int, pointers: Any = None) -> None:
        """Each job writes a whole row of these checked arrays: its env's, or the one that `send` names."""
        self._in_use[1] = arrays, self.finals
        lib.nw_pool_aim(self._live, pointers or _pointers(arrays), True, self._final_pointers, autoreset)
        self._home_aim = None
        self._home_is_current = False

    def aim_home(self, autoreset: int, refresh: bool = True) -> None:
        """Each job writes what changed to its env's row of `home`, which is first brought up to date."""
        if self._home_aim != (id(self.home), autoreset):
            self._home_is_current = False
            self._in_use[1] = self.home, self.finals
            lib.nw_pool_aim(self._live, _pointers(self.home), False, self._final_pointers, autoreset)
            self._home_aim = id(self.home), autoreset
        if refresh and not self._home_is_current:
            self.run(SHOW, self.started_ids())
        self._home_is_current = True

    def started_ids(self) -> NDArray[np.int64]:
        return np.flatnonzero([core.started for core in self.cores])

    # ---- Jobs

    def send(
        self,
        command: int,
        ids: NDArray[np.int64] | None = None,
        actions: NDArray[np.int64] | None = None,
        rows: NDArray[np.int64] | None = None,
        joining: bool = False,
    ) -> None:
        """Queues a job for each env, or none at all if one is bad. The arrays come from `integers`.

        A step for an env whose episode is over resets it instead, unless autoreset is disabled. `rows` are not
        checked.
        """
        count = len(self.cores) if ids is None else len(ids)
        pointers = [_pointer("int64_t[]", array) for array in (ids, actions, rows)]
        if status := lib.nw_pool_send(self._live, command, *pointers, count, joining):
            raise self._refusal(status, ids, actions)

    def _refusal(self, status: int, ids: NDArray[np.int64] | None, actions: Any) -> Exception:
        position = self.tally.culprit
        env_id = position if ids is None or position >= len(ids) else ids[position]
        if status == lib.NW_BAD_ACTION:
            return ValueError(
                f"bad action {actions[position]} for env {env_id}: actions are from 0 to {len(self.action_keys) - 1}"
            )
        if status == lib.NW_BAD_ENV_ID:
            return ValueError(f"bad env id {env_id}: ids are from 0 to {len(self.cores) - 1}")
        if status == lib.NW_REPEATED_ENV_ID:
            return ValueError(f"env id {env_id} is repeated")
        if status == lib.NW_ENV_IN_FLIGHT:
            return CallOrderError(f"env {env_id} is still in flight: recv() must return it before it is sent again")
        if status == lib.NW_EPISODE_OVER:
            return ResetNeededError(
                f"the episode of env {env_id} has ended and autoreset is disabled: reset it, with reset_mask"
            )
        return error_for(status)

    def join(self) -> None:
        """Works alongside the threads until nothing is in flight. The engine's time limit bounds the wait."""
        while (status := lib.nw_pool_join(self._live, SLICE_SECONDS)) == lib.NW_TIMED_OUT:
            pass
        check(status)

    def run(
        self,
        command: int,
        ids: NDArray[np.int64] | None = None,
        actions: NDArray[np.int64] | None = None,
        rows: NDArray[np.int64] | None = None,
    ) -> None:
        self.send(command, ids, actions, rows, joining=True)
        self.join()

    def step_all(self, actions: NDArray[np.int64]) -> None:
        """`run` for a step of every env, in one native call."""
        status = lib.nw_pool_step(self._live, ffi.from_buffer("int64_t[]", actions), SLICE_SECONDS)
        if status == lib.NW_TIMED_OUT:
            self.join()
        elif status:
            raise self._refusal(status, None, actions)

    def receive(self, count: int, timeout: float) -> NDArray[np.int64]:
        """The ids of the first `count` envs to finish. After a TimeoutError they are all still in flight."""
        ids = np.empty(count, np.int64)
        deadline = time.monotonic() + timeout
        while True:
            left = deadline - time.monotonic()
            status = lib.nw_pool_receive(self._live, count, _pointer("int64_t[]", ids), min(left, SLICE_SECONDS))
            if status != lib.NW_TIMED_OUT:
                check(status)
                return ids
            if left <= SLICE_SECONDS:
                raise TimeoutError(
                    f"fewer than {count} envs finished within {timeout} seconds; they are still in flight"
                )

    # ---- Endings. Ask before the env's next job.

    def killer(self, env_id: int) -> str | None:
        return None if self.outcomes["faulted"][env_id] else text(lib.nw_pool_cause(self._live, env_id)) or None

    def fault(self, env_id: int) -> EngineError:
        """The error for an env whose outcome is `faulted`. Only the first call has its replay."""
        cause, wreck = (
            text(lib.nw_pool_cause(self._live, env_id)),
            lib.nw_pool_take_wreck(self._live, env_id),
        )
        return Core.engine_error(cause, self.cores[env_id].wrap(wreck) if wreck else None)
