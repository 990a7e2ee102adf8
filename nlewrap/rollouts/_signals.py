"""Keeps Ctrl-C from landing between playing a step and recording it."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# Those whose Python handlers commonly raise: Ctrl-C, a request to shut down, and a timeout.
_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGALRM


class HeldSignals:
    """A block that puts off signals' Python handlers until its end, or until `allowing`. It can be entered once."""

    def __init__(self) -> None:
        self._handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}
        self._held: list[int] = []
        self._allowed = False

    def __enter__(self) -> None:
        if threading.current_thread() is not threading.main_thread():  # handlers run in no other
            return
        try:
            for number in _SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._on_signal)
        except BaseException:  # from a signal that was not held yet
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        try:
            self._restore()
        except BaseException:  # from a handler that was back already
            self._restore()
            raise
        finally:
            self._allowed = True
        while self._held:
            self._on_signal(self._held.pop(0), None)

    def _restore(self) -> None:
        for number, handler in reversed(self._handlers.items()):
            signal.signal(number, handler)

    def allowing(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls a function that is safe to interrupt."""
        try:
            self._allowed = True
            while self._held:
                self._on_signal(self._held.pop(0), None)
            return function(*arguments)
        finally:
            self._allowed = False

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._allowed:
            self._handlers[number](number, frame)
        elif number not in self._held:
            self._held.append(number)
