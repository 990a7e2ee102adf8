"""What the views read from a game, besides its frame. Callers hold the core's claim."""

from __future__ import annotations

import dataclasses
import functools
from typing import NamedTuple

from nlewrap._core.core import Core
from nlewrap._core.replays.inputs import Setup
from nlewrap._core.reset import Reset
from nlewrap._core.settings.config import Config
from nlewrap._core.settings.task import Task
from nlewrap._gamedata.symbols import Symbols, read_symbols
from nlewrap._native import check, ffi, lib
from nlewrap._native.fields import FIELDS
from nlewrap.prompt import Prompt

_PREFIXES = frozenset(b"FGMgm")


class KeyLayout(NamedTuple):
    """The keys as the options have bound them.

    Attributes:
        usual: For each key, the one that has its command by default, or 0.
        before_count: What is pressed ahead of a count's digits.
        escape_is_meta: Whether Escape, as a command, waits for a second key.
    """

    usual: bytes
    before_count: bytes
    escape_is_meta: bool

    def keys_for(self, usual_key: int) -> list[int]:
        """The keys that do what this one does by default. It comes first, if it still does."""
        return _keys_by_command(self.usual).get(usual_key, [])


@functools.lru_cache(maxsize=16)
def _keys_by_command(usual: bytes) -> dict[int, list[int]]:
    keys: dict[int, list[int]] = {}
    for key in sorted(range(1, len(usual)), key=lambda key: usual[key] != key):
        keys.setdefault(usual[key], []).append(key)
    return keys


def key_layout(core: Core) -> KeyLayout:
    native = ffi.new("nw_keys *")
    check(lib.nw_env_keys(core.handle, native))
    return KeyLayout(ffi.buffer(native.usual)[:], bytes([native.count]).strip(b"\0"), native.escape_is_meta)


@functools.lru_cache(maxsize=16)
def first_key_layout(config: Config) -> KeyLayout:
    """The key layout of a new game, for callers that have none yet."""
    core = Core(Setup(dataclasses.replace(config, has_levels=False), "Game", ()), Task("Game"))
    core.reset(Reset(0))
    return key_layout(core)


class Situation(NamedTuple):
    """What the meaning of an action in words depends on."""

    prompt: Prompt | None
    layout: KeyLayout
    wizard: bool
    escape_is_meta: bool  # as the next key
    is_over: bool


def situation(core: Core) -> Situation:
    prompt, layout = core.prompt(), key_layout(core)
    is_meta = layout.escape_is_meta and prompt is None and layout.usual[max(core.counters.key, 0)] not in _PREFIXES
    return Situation(prompt, layout, core.setup.config.wizard, is_meta, core.result.over)


def symbols_of(core: Core) -> Symbols:
    return read_symbols(core.handle)


def item_letters(core: Core) -> bytes:
    """The letter that chooses each row of `inv_strs`. Under `!fixinv`, `inv_letters` can be out of date."""
    letters = ffi.new("uint8_t[]", FIELDS["inv_letters"].shape[0])
    check(lib.nw_env_item_letters(core.handle, letters))
    return bytes(ffi.buffer(letters))


def underfoot_parts(core: Core) -> tuple[bytes, bytes]:
    """A line for each thing that the hero stands on: those of the ground, and then those of the objects."""
    buffer, ends = ffi.new("char[]", lib.NW_UNDERFOOT_SIZE), ffi.new("size_t[2]")
    check(lib.nw_env_underfoot(core.handle, buffer, ends))
    lines: bytes = ffi.unpack(buffer, ends[1])
    return lines[: ends[0]], lines[ends[0] :]


def underfoot(core: Core) -> bytes:
    return b"".join(underfoot_parts(core))
