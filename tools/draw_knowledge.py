"""Draws a position of a bot's game, and the maps of it: `python tools/draw_knowledge.py > docs/knowledge.svg`."""

import itertools
import sys
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from draw_minihack import PALETTE

from nlewrap.knowledge import Hero, Terrain

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import key_logs

GAME, KEYS_PRESSED = "games/bot-13", 4348
WIDTH, HEIGHT, MARGIN = 6, 10, 14  # of a cell, and around a panel
PANEL_WIDTH, PANEL_HEIGHT = 79 * WIDTH + 2 * MARGIN, 21 * HEIGHT + 3 * MARGIN
DIM = "#2c2c2c"
GROUND = {  # for the legend, and by the codes
    "rock": ("#3a3126", [Terrain.ROCK]),
    "wall": ("#8a8a8a", [Terrain.WALL]),
    "floor": ("#35603f", [Terrain.FLOOR]),
    "corridor": ("#a8905a", [Terrain.CORRIDOR]),
    "door": ("#f08a30", [Terrain.DOORWAY, Terrain.OPEN_DOOR, Terrain.CLOSED_DOOR]),
    "stairs": ("#ffee55", [Terrain.STAIRS_UP, Terrain.STAIRS_DOWN]),
    "trap": ("#f06ad8", list(Terrain)[Terrain.TRAP :]),
    "other": ("#5aa0ff", list(Terrain)[1:]),
}


def position() -> Any:
    log = key_logs.load(GAME)
    game, obs = log.start(("chars", "colors", "hero", "terrain", "visible", "visits", "distances"))
    for key in log.keys[:KEYS_PRESSED]:
        game.step(key)
    return obs


def shade(share: float) -> str:
    """From blue for 0, through green, to yellow for 1."""
    stops = np.array([(60, 80, 190), (40, 170, 150), (255, 235, 80)])
    return "#" + "".join(f"{round(np.interp(share, (0, 0.5, 1), channel)):02x}" for channel in stops.T)


def cells(colour_at: Callable[[int, int], str | None]) -> Iterator[str]:
    for y in range(21):
        x = 0
        for colour, run in itertools.groupby(colour_at(y, column) for column in range(79)):
            length = len(list(run))
            if colour:
                place = f'x="{x * WIDTH}" y="{y * HEIGHT}" width="{length * WIDTH}" height="{HEIGHT}"'
                yield f'<rect {place} fill="{colour}"/>'
            x += length


def screen(obs: Any) -> Iterator[str]:
    """Each character has its own position, so that the cells line up in any font."""
    for y, (row, colours) in enumerate(zip(obs["chars"], obs["colors"], strict=True)):
        for colour, run in itertools.groupby(np.flatnonzero(row != ord(" ")), colours.item):
            xs = list(run)
            places, text = " ".join(str(x * WIDTH) for x in xs), escape(row[xs].tobytes().decode(), quote=False)
            yield f'<text x="{places}" y="{y * HEIGHT + 8}" fill="{PALETTE[colour]}" font-size="10">{text}</text>'


def legend(entries: dict[str, str]) -> Iterator[str]:
    """Beside a panel's title, from the right."""
    x = 79 * WIDTH
    for words, colour in reversed(entries.items()):
        x -= 6 * len(words) + 16
        yield f'<rect x="{x}" y="-15" width="7" height="9" fill="{colour}"/>'
        yield f'<text x="{x + 9}" y="-7" fill="#ccc" font-size="10">{words}</text>'


def panels(obs: Any) -> Iterator[tuple[str, list[str]]]:
    terrain, visits, distances = obs["terrain"], obs["visits"], obs["distances"]
    x, y = obs["hero"][[Hero.X, Hero.Y]]
    hero = f'<circle cx="{(x + 0.5) * WIDTH}" cy="{(y + 0.5) * HEIGHT}" r="3.5" fill="#fff" stroke="#000"/>'

    def over_the_ground(shown: Any, colour_at: Callable[[int, int], str], entries: dict[str, str]) -> list[str]:
        drawn = cells(lambda y, x: colour_at(y, x) if shown[y, x] else DIM if terrain[y, x] > Terrain.ROCK else None)
        return [*drawn, hero, *legend(entries)]

    def scaled(values: Any, lowest: int, scale: Callable[[Any], Any]) -> list[str]:
        top = values.max()
        marks = {str(mark): shade(scale(mark) / scale(top)) for mark in (lowest, top // 4, top // 2, top)}
        return over_the_ground(values >= lowest, lambda y, x: shade(scale(values[y, x]) / scale(top)), marks)

    ground = cells(lambda y, x: next((colour for colour, codes in GROUND.values() if terrain[y, x] in codes), None))
    yield "The screen", list(screen(obs))
    yield "terrain", [*ground, hero, *legend({name: colour for name, (colour, _) in GROUND.items()})]
    yield "visible", over_the_ground(obs["visible"], lambda y, x: shade(1), {"in sight": shade(1), "remembered": DIM})
    yield "visits", scaled(visits, 1, np.log)
    yield "distances", scaled(distances, 0, float)


def picture() -> str:
    parts = []
    for (column, row), (title, shapes) in zip(
        [(0.5, 0), (0, 1), (1, 1), (0, 2), (1, 2)], panels(position()), strict=True
    ):
        parts.append(f'<g transform="translate({column * PANEL_WIDTH + MARGIN:g} {row * PANEL_HEIGHT + 2 * MARGIN})">')
        parts += [f'<text y="-6" fill="#fd8" font-size="13">{title}</text>', *shapes, "</g>"]
    size = f'width="{2 * PANEL_WIDTH}" height="{3 * PANEL_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" shape-rendering="crispEdges">'
    return "\n".join([opening, f'<rect {size} fill="#111"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.write(picture())
