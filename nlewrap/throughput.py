"""Steps and game turns per second."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from nlewrap._util.pickling import Versioned

__all__ = ["ThroughputMeter"]

_MARKS_PER_WINDOW = 64
_TIME, _STEPS, _TURNS = range(3)


class ThroughputMeter(Versioned):
    """Counts steps, game turns and episodes, and gives rates for the whole run and the last `window` seconds.

    Every figure is as of the latest `update`, so figures agree with each other and hold still once a run is
    over. A rate is 0.0 until time has passed. A copied or unpickled meter carries on from its `elapsed`.

    Args:
        window: The seconds that the recent rates cover.
        clock: Gives the time in seconds.

    Raises:
        ValueError: If `window` is not a positive, finite number.
    """

    def __init__(self, window: float = 5.0, clock: Callable[[], float] = time.perf_counter) -> None:
        if not 0 < window < math.inf:
            raise ValueError(f"window must be a positive, finite number of seconds, not {window!r}")
        self._window = window
        self._clock = clock
        self.reset()

    def reset(self) -> None:
        """Clear every count, and wait for a new start."""
        self._origin: float | None = None
        self._elapsed = 0.0
        self._steps = self._turns = self._episodes = 0
        # A mark is (elapsed, steps, turns). They are spaced out, so a fixed number covers the window.
        self._first_mark = (0.0, 0, 0)
        self._marks: deque[tuple[float, int, int]] = deque(maxlen=_MARKS_PER_WINDOW + 2)
        self._next_mark_time = 0.0

    def start(self) -> None:
        """Start timing now, unless timing has started."""
        if self._origin is None:
            self._origin = self._clock()
            self._first_mark = self._mark()

    def update(self, steps: int, turns: int, episodes: int = 0) -> None:
        """Add one finished batch.

        Without `start`, the first batch starts the timing. How long it took is unknown, so it counts in the
        totals and not in the rates.
        """
        # A narrow NumPy integer would pass its type on to the total, which would then overflow.
        self._steps += int(steps)
        self._turns += int(turns)
        self._episodes += int(episodes)
        if self._origin is None:
            self.start()
            return
        self._elapsed = self._clock() - self._origin
        if self._elapsed >= self._next_mark_time:
            self._mark()

    @property
    def steps(self) -> int:
        """Steps counted so far."""
        return self._steps

    @property
    def turns(self) -> int:
        """Game turns counted so far."""
        return self._turns

    @property
    def episodes(self) -> int:
        """Finished episodes counted so far."""
        return self._episodes

    @property
    def elapsed(self) -> float:
        """Seconds from the start to the latest update."""
        return self._elapsed

    @property
    def steps_per_second(self) -> float:
        """Steps per second since the start."""
        return self._lifetime_rate(_STEPS, self._steps)

    @property
    def turns_per_second(self) -> float:
        """Game turns per second since the start."""
        return self._lifetime_rate(_TURNS, self._turns)

    @property
    def recent_steps_per_second(self) -> float:
        """Steps per second in the last `window` seconds."""
        return self._recent_rate(_STEPS, self._steps)

    @property
    def recent_turns_per_second(self) -> float:
        """Game turns per second in the last `window` seconds."""
        return self._recent_rate(_TURNS, self._turns)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._marks = self._marks.copy()  # `copy.copy` passes the original's own.
        if self._origin is not None:
            # Another process's clock may count from another zero.
            self._origin = self._clock() - self._elapsed

    def _mark(self) -> tuple[float, int, int]:
        mark = (self._elapsed, self._steps, self._turns)
        self._marks.append(mark)
        self._next_mark_time = self._elapsed + self._window / _MARKS_PER_WINDOW
        return mark

    def _lifetime_rate(self, counter: int, total: int) -> float:
        return (total - self._first_mark[counter]) / self._elapsed if self._elapsed > 0 else 0.0

    def _recent_rate(self, counter: int, total: int) -> float:
        if self._elapsed <= self._window:
            return self._lifetime_rate(counter, total)
        marks = np.array([*self._marks, (self._elapsed, self._steps, self._turns)])
        # A batch that straddles the window's edge counts in proportion.
        before_window = np.interp(self._elapsed - self._window, marks[:, _TIME], marks[:, counter])
        return (total - float(before_window)) / self._window
