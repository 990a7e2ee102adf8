"""Gymnasium's and NLE's render modes. Each observes what it needs, so it works whichever keys are selected."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from nlewrap._gamedata.symbols import DEFAULT, Symbols
from nlewrap._gamedata.terminal import tty_render
from nlewrap.observations import Observation
from nlewrap.views import _tiles
from nlewrap.views._screen import COMPOSED_KEYS, TERMINAL_KEYS, Screen, as_text

MODES = ("human", "ansi", "full", "pixel", "rgb_array")


class Renderer(NamedTuple):
    keys: tuple[str, ...]
    show: Callable[[Observation, Symbols], Any]


def for_printing(symbols: Symbols) -> Symbols:
    return symbols.within(getattr(sys.stdout, "encoding", None) or "utf-8")


def _print_screen(obs: Observation, symbols: Symbols) -> None:
    print(tty_render(*Screen.of(obs, for_printing(symbols))))


def _print_in_full(obs: Observation, symbols: Symbols) -> None:
    print(obs["message"].tobytes().partition(b"\0")[0])
    for letter, name in zip(obs["inv_letters"], obs["inv_strs"], strict=True):
        if name.any():
            print(as_text(DEFAULT.draw(letter)), as_text(DEFAULT.draw(name)).rstrip())
    print(tty_render(for_printing(symbols).draw(obs["chars"]), obs["colors"]))


def renderer(mode: Any, has_terminal: bool = False) -> Renderer:
    """The keys that a render mode needs, and how it shows them. Raises ValueError for an unknown mode."""
    if mode is None:
        return Renderer((), lambda obs, symbols: None)
    if mode == "human":
        return Renderer(TERMINAL_KEYS if has_terminal else COMPOSED_KEYS, _print_screen)
    if mode in ("ansi", "string"):  # NLE has both names
        return Renderer(("chars",), lambda obs, symbols: as_text(symbols.draw(obs["chars"])))
    if mode == "full":
        return Renderer(("message", "inv_letters", "inv_strs", "chars", "colors"), _print_in_full)
    if mode in ("pixel", "rgb_array"):
        return Renderer(("glyphs",), lambda obs, symbols: _tiles.draw(obs["glyphs"]))
    raise ValueError(f"render_mode must be None or one of {', '.join(MODES)}, not {mode!r}")
