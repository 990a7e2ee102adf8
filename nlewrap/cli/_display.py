"""The user's terminal: a game's screen out, and keys in."""

from __future__ import annotations

import contextlib
import curses
import locale
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from nlewrap._gamedata.symbols import Symbols
from nlewrap.observations import Observation
from nlewrap.views._render import for_printing
from nlewrap.views._screen import BRIGHT, COLUMNS, INVERSE, ROWS, Screen, as_text

ESCAPE = 27
STDIN, STDOUT = 0, 1
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_ESCAPE_MILLISECONDS = 25  # for the rest of an arrow key's sequence to arrive


def is_interactive() -> bool:
    return os.isatty(STDIN) and os.isatty(STDOUT)


def print_plainly(obs: Observation, symbols: Symbols) -> None:
    for line in as_text(Screen.of(obs, for_printing(symbols)).chars).split("\n"):
        print(line.rstrip())


@contextlib.contextmanager
def ending_signals(handler: Callable[..., Any] | signal.Handlers) -> Iterator[None]:
    """Handles Ctrl-C and the other signals that ask a program to end."""
    earlier = {number: signal.signal(number, handler) for number in _ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, earlier_handler in earlier.items():
            signal.signal(number, earlier_handler)


class Display:
    def __init__(self, window: curses.window) -> None:
        self._window = window
        self._pairs = [0] * 8
        if curses.has_colors():
            curses.start_color()
            with contextlib.suppress(curses.error):
                curses.use_default_colors()
                # Gray is the terminal's own text colour, and black would be invisible.
                for color in range(curses.COLOR_WHITE):
                    curses.init_pair(color + 1, color or curses.COLOR_BLUE, -1)
                    self._pairs[color] = curses.color_pair(color + 1)

    def show(
        self,
        obs: Observation,
        symbols: Symbols,
        caption: str,
        may_cover: bool = True,
        lines: Sequence[str] = (),
        lines_on_top: bool = False,
    ) -> None:
        """Where there is no line to spare, a caption that may do so covers the hero's attributes.

        `lines` go beneath the caption, as far as they fit, or else over the map.
        """
        window, screen = self._window, Screen.of(obs, symbols.within(locale.nl_langinfo(locale.CODESET)))
        height, width = window.getmaxyx()
        window.erase()
        for row, cells in enumerate(zip(screen.chars.tolist(), screen.colors.tolist(), strict=True)):
            for column, (char, color) in enumerate(zip(*cells, strict=True)):
                if row < height and column < width and (char != ord(" ") or color & INVERSE):
                    style = self._pairs[color % 8] | curses.A_BOLD * bool(color & BRIGHT)
                    self._put(row, column, chr(char), style | curses.A_REVERSE * bool(color & INVERSE))
        if height > ROWS or (may_cover and height >= ROWS - 1):
            self._put(ROWS if height > ROWS else ROWS - 2, 0, caption.ljust(COLUMNS)[:width], curses.A_REVERSE)
        rows = range(ROWS - 2) if lines_on_top else range(ROWS + 1, height)
        for row, line in zip(rows, lines, strict=False):
            self._put(row, 0, line.ljust(COLUMNS)[:width], curses.A_NORMAL)
        window.move(min(screen.cursor[0], height - 1), min(screen.cursor[1], width - 1))
        window.refresh()

    def _put(self, row: int, column: int, text: str, style: int) -> None:
        # Curses writes the terminal's last cell and then reports an error, as it does for a letter that it lacks.
        with contextlib.suppress(curses.error, UnicodeError):
            self._window.addstr(row, column, text, style)

    def key(self, seconds: float | None = None) -> int | None:
        """A byte or one of curses' KEY_ codes, or None if `seconds` pass first or the terminal changes size."""
        self._window.timeout(-1 if seconds is None else round(seconds * 1000))
        key = self._window.getch()
        if key < 0 and not os.isatty(STDIN):  # it has hung up
            raise KeyboardInterrupt
        return None if key < 0 or key == curses.KEY_RESIZE else key


@contextlib.contextmanager
def open_display() -> Iterator[Display]:
    """Takes over the terminal, and gives it back however the block ends."""
    try:
        curses.setupterm()
    except curses.error as error:
        raise OSError(f"can't draw on this terminal, whose TERM is {os.environ.get('TERM')!r}: {error}") from None
    if not curses.tigetstr("cup"):
        raise OSError(f"can't draw on this terminal, whose TERM is {os.environ.get('TERM')!r}: it has no cursor")
    with ending_signals(signal.default_int_handler):
        window = curses.initscr()
        try:
            height, width = window.getmaxyx()
            if height < ROWS or width < COLUMNS:
                raise OSError(f"the terminal is {width} by {height}, and NetHack needs {COLUMNS} by {ROWS}")
            curses.noecho()
            curses.cbreak()
            curses.nonl()  # to NetHack, a line feed means "run south"
            curses.set_escdelay(_ESCAPE_MILLISECONDS)
            window.keypad(True)
            yield Display(window)
        finally:
            with contextlib.suppress(curses.error):  # after a hang-up there is nothing to restore
                curses.endwin()
