"""Scripted players for the soak and the parity run. Each is an endless stream of keys that ignores the screen."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nlewrap.cli._mature import explorer
from nlewrap.commands import COMMAND_KEYS, sample

ROLES = ("arc", "bar", "cav", "hea", "kni", "mon", "pri", "rog", "ran", "sam", "tou", "val", "wiz")

_ESCAPE = "\x1b\x1b"
_DIRECTIONS = "hjklyubn"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Three letters can stand for a level that the menu hides, and NetHack then reads uninitialised memory.
_SPECIAL_LEVELS = _LETTERS.replace("f", "") + "ABCDGHIJ"
_MOVES = (*_DIRECTIONS, *_DIRECTIONS, *_DIRECTIONS.upper(), " ", " ", "\r", "s", "9s", ",", ":", ">", "<")
_LOOKS = (
    *("\x0f  ", "#overview\r  ", "#annotate\rhere\r", "i  ", "\\  ", "\x18   ", ";hh.", "/m  ", "\x10", "+ ", "$"),
    *(f"#terrain\r{choice}\r  " for choice in "abc"),
    *("#conduct\r ", "#enhance\r ", "_<.", "_>.", "^j"),
)
_WISHES = (
    *(f"wand of {kind}" for kind in ("digging", "fire", "cold", "polymorph", "teleportation", "striking", "light")),
    *(f"wand of {kind}" for kind in ("create monster", "make invisible", "probing", "cancellation", "undead turning")),
    *(f"potion of {kind}" for kind in ("hallucination", "confusion", "blindness", "levitation", "object detection")),
    *(f"potion of {kind}" for kind in ("monster detection", "see invisible", "polymorph", "gain level", "speed")),
    *(f"scroll of {kind}" for kind in ("magic mapping", "teleportation", "earth", "amnesia", "gold detection")),
    *(f"scroll of {kind}" for kind in ("punishment", "taming", "stinking cloud", "identify", "light")),
    *(f"ring of {kind}" for kind in ("conflict", "warning", "teleport control", "polymorph control")),
    *("amulet of ESP", "blindfold", "pick-axe", "expensive camera", "bag of tricks", "crystal ball", "magic lamp"),
    *("drum of earthquake", "land mine", "leash", "20 darts", "2000 gold pieces", "cockatrice corpse", "large box"),
)
COMMANDERS_KEYS = ("blstats", "hero", "monsters", *COMMAND_KEYS)
_MONSTERS = ("dust vortex", "giant mimic", "long worm", "water nymph", "black light", "tame horse", "gelatinous cube")
_USES = {"wand": "z", "potion": "q", "scroll": "r", "ring": "P", "amulet": "P", "20": "t"}


def _deed(rng: random.Random) -> str:
    roll, direction = rng.random(), rng.choice(_DIRECTIONS)
    if roll < 0.80:
        return rng.choice(_MOVES)
    if roll < 0.87:
        return rng.choice("Fo\x04cf") + direction
    if roll < 0.96:
        return rng.choice("aqrzetdwWTPRZE") + rng.choice(_LETTERS) + direction + _ESCAPE
    return _ESCAPE + rng.choice(_LOOKS) + _ESCAPE


def _wish(rng: random.Random) -> str:
    """Wishes for a thing, and tries to use it under a few letters, since its own is unknown."""
    wish = rng.choice(_WISHES)
    use = _USES.get(wish.split()[0], "a")
    tries = (f"{use}{letter}{rng.choice(_DIRECTIONS + '.>r')}  {_ESCAPE}" for letter in rng.sample(_LETTERS[4:], 5))
    return f"{_ESCAPE}\x17{wish}\r {_ESCAPE}{''.join(tries)}"


def walker(rng: random.Random) -> Iterator[bytes]:
    """Moves, fights, uses things, and looks at the overview, the terrain and the other lists."""
    while True:
        yield _deed(rng).encode()


def typist(rng: random.Random) -> Iterator[bytes]:
    """Presses all 256 keys, with enough moves among them for time to pass."""
    while True:
        yield rng.randbytes(rng.randrange(1, 12))
        yield "".join(rng.choices(_MOVES, k=2)).encode()


def tourist(rng: random.Random) -> Iterator[bytes]:
    """In wizard mode, teleports down the dungeon and into its branches, with wishes and monsters on the way."""
    while True:
        yield f"{_ESCAPE}#levelchange\r{rng.randrange(15, 31)}\r{' ' * 24}".encode()
        for depth in range(rng.randrange(2, 5), 54, rng.randrange(2, 6)):
            # The menu lists the special levels of every branch, over two pages or more.
            where = f"?\r{rng.choice(('', '>'))}{rng.choice(_SPECIAL_LEVELS)}" if rng.random() < 0.3 else depth
            yield f"{_ESCAPE * 3}\x16{where}\r  {_ESCAPE}".encode()
            if rng.random() < 0.5:
                yield b"\x06 "  # maps the level
            if rng.random() < 0.5:
                yield _wish(rng).encode()
            if rng.random() < 0.2:
                yield f"{_ESCAPE}\x07{rng.choice(_MONSTERS)}\r".encode()
            # A "y" would answer the question whether to die.
            yield "".join(_deed(rng) for _ in range(rng.randrange(20, 80))).replace("y", "k").encode()


def commander(obs: Any, rng: np.random.Generator) -> Any:
    """A command for each game of a batch. Most get it further, and the rest are any that are allowed."""
    games = np.arange(len(obs["hero"]))
    return np.where(rng.random((len(games), 1)) < 0.6, explorer(obs, games), sample(obs, rng))


Player = Callable[[random.Random], Iterator[bytes]]


def keys_of(player: Player, seed: int) -> Iterator[int]:
    return itertools.chain.from_iterable(player(random.Random(seed)))
