"""Watch a replay or a ttyrec, or export it as a page or a GIF.

Space pauses. Left and right go one step, down and up 100, Page Down and Page Up 1,000, Home and End to either
end. A number and Enter go to that step. + and - change the speed, and q leaves. The step's messages and the agent's
notes are beneath the screen, and m puts them on top. Outside a terminal, one screen is printed as plain text:
that of --start, or the last.
"""

from __future__ import annotations

import argparse
import curses
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

from nlewrap._gamedata.symbols import Symbols
from nlewrap._util.checks import integer
from nlewrap._util.files import write_atomically
from nlewrap.cli import _common
from nlewrap.cli._display import Display, is_interactive, open_display, print_plainly
from nlewrap.cli._timeline import Timeline
from nlewrap.cli._ttyrec import TtyrecTimeline, is_ttyrec
from nlewrap.observations import Observation
from nlewrap.replay import Replay
from nlewrap.replay._narrator import Details
from nlewrap.views import _gif
from nlewrap.views._screen import COLUMNS, TERMINAL_KEYS

_SECONDS_BETWEEN_FRAMES = 1 / 60
_JUMPS = {
    curses.KEY_RIGHT: 1,
    curses.KEY_LEFT: -1,
    curses.KEY_DOWN: 100,
    curses.KEY_UP: -100,
    curses.KEY_NPAGE: 1000,
    curses.KEY_PPAGE: -1000,
}
_SPEEDS = {ord("+"): 2, ord("="): 2, ord("-"): 0.5}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="from `nlewrap play`, a saved snapshot or replay, or a ttyrec")
    add("--start", type=int, metavar="STEP", help="the step to begin at, paused")
    add("--fps", type=_common.fps, default=10, help="frames a second (default: 10)")
    add("--html", type=Path, metavar="FILE", help="write a page for a browser, and show nothing")
    add("--force", action="store_true", help="replace the page or the GIF if it exists")
    add = parser.add_argument_group("for a GIF").add_argument
    add("--gif", type=Path, metavar="FILE", help=f"write this, of at most {_gif.MAX_FRAMES:,} frames, and show nothing")
    add("--stop", type=int, metavar="STEP", help="the last step (default: the end)")
    add("--every", type=int, metavar="N", help="take one step in N (default: 1)")


def _open(path: Path, keys: tuple[str, ...]) -> Timeline | TtyrecTimeline:
    if path.suffix.lower() == ".des":
        raise ValueError(f"{path} is a level and not a game: play it with `nlewrap play --task {path}`")
    return TtyrecTimeline(path) if is_ttyrec(path) else Timeline(Replay.load(path), keys)


def run(options: argparse.Namespace) -> None:
    if options.html:
        _write_page(options)
        return
    timeline = _open(options.file, _gif.KEYS if options.gif else TERMINAL_KEYS)
    start = integer("--start", options.start or 0, 0, timeline.length)
    if options.gif:
        _export(timeline, start, options)
        return
    if options.stop is not None or options.every is not None:
        raise ValueError("--stop and --every are for --gif")
    if is_interactive():
        timeline.seek(start)
        with open_display() as display:
            _Viewer(timeline, options.fps, paused=options.start is not None).run(display)
    else:
        timeline.seek(timeline.length if options.start is None else start)
        print_plainly(*timeline.frame())
        for line in _story(timeline.details()) if isinstance(timeline, Timeline) else ():
            print(line)
    print(timeline.summary())


def _write_page(options: argparse.Namespace) -> None:
    for name in ("gif", "start", "stop", "every"):
        if getattr(options, name) is not None:
            raise ValueError(f"--{name} can't go with --html, whose page has the whole game")
    if is_ttyrec(options.file):
        raise ValueError(f"--html needs a replay, and {options.file} is a ttyrec")
    _common.refuse_to_overwrite(options.html, options.force)
    Replay.load(options.file).to_html(options.html)
    print(f"Saved {options.html}")


def _export(timeline: Timeline | TtyrecTimeline, start: int, options: argparse.Namespace) -> None:
    length = timeline.length
    stop = integer("--stop", length if options.stop is None else options.stop, start, length)
    every = integer("--every", 1 if options.every is None else options.every, 1)
    steps = range(start, stop + every, every)  # the last is cut back to `stop`
    if len(steps) > _gif.MAX_FRAMES:
        raise ValueError(
            f"that is {len(steps):,} frames, over a GIF's limit of {_gif.MAX_FRAMES:,}: "
            f"pass --every {-(-(stop - start) // (_gif.MAX_FRAMES - 1))}, or --start and --stop"
        )
    _common.refuse_to_overwrite(options.gif, options.force)

    def frames() -> Iterator[tuple[Observation, Symbols]]:
        for step in steps:
            timeline.seek(min(step, stop))
            yield timeline.frame()

    write_atomically(options.gif, _gif.encode(frames(), options.fps))
    print(f"Saved {options.gif}, of steps {start:,} to {stop:,}")


def _story(details: Details) -> list[str]:
    """A step's messages, notes and action, in lines that fit the screen and are safe to send to it."""
    messages, action, notes = details
    parts = [("Said: ", "  ".join(messages)), *(("Note: ", note) for note in notes), ("Next: ", action or "")]
    return [
        line
        for label, text in parts
        for line in textwrap.wrap(
            _common.printable(" ".join(text.split())), COLUMNS, initial_indent=label, subsequent_indent=" " * len(label)
        )
    ]


class _Viewer:
    def __init__(self, timeline: Timeline | TtyrecTimeline, fps: float, paused: bool) -> None:
        self._timeline, self._fps, self._paused = timeline, fps, paused
        self._typed = ""  # the number of a step to go to
        self._story_on_top = False

    def run(self, display: Display) -> None:
        timeline = self._timeline
        while True:
            self._paused |= timeline.position == timeline.length
            steps = max(1, round(self._fps * _SECONDS_BETWEEN_FRAMES))
            deadline = time.monotonic() + steps / self._fps
            details = timeline.details()
            display.show(
                *timeline.frame(), self._caption(details), lines=_story(details), lines_on_top=self._story_on_top
            )
            key = display.key(None if self._paused else max(0, deadline - time.monotonic()))
            if key == ord("q"):
                return
            if key is not None:
                self._obey(key)
            elif not self._paused:
                timeline.seek(timeline.position + steps)

    def _caption(self, details: Details) -> str:
        position, length = self._timeline.position, self._timeline.length
        if self._typed:
            return f" go to step {self._typed}"
        if position == length:
            ending = self._timeline.ending() or "the end"
            return f" {position:,}/{length:,}  {ending}  | arrows  m notes  q quit"
        paused = f"paused, next: {_common.printable(details.action):.24}" if details.action else "paused"
        state = paused if self._paused else f"{self._fps:g} steps/s"
        return f" {position:,}/{length:,}  {state}  | space  arrows  +/-  m notes  q quit"

    def _obey(self, key: int) -> None:
        timeline, typed, self._typed = self._timeline, self._typed, ""
        places = {curses.KEY_HOME: 0, curses.KEY_END: timeline.length}
        places |= {jump: timeline.position + steps for jump, steps in _JUMPS.items()}
        if typed:
            places |= dict.fromkeys((ord("\r"), curses.KEY_ENTER), int(typed))
        if key in places:
            timeline.seek(places[key])
            self._paused = True
        elif ord("0") <= key <= ord("9"):
            self._typed, self._paused = (typed + chr(key))[:9], True
        elif key == curses.KEY_BACKSPACE:
            self._typed = typed[:-1]
        elif key == ord(" "):
            self._paused = not self._paused
        elif key == ord("m"):
            self._story_on_top = not self._story_on_top
        elif key in _SPEEDS:
            self._fps = min(max(self._fps * _SPEEDS[key], _common.MIN_FPS), _common.MAX_FPS)
