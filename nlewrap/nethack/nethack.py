"""The names that agents import from `nle.nethack.nethack`."""

from __future__ import annotations

from typing import Any

from nlewrap._gamedata.constants import (
    BLSTATS_SHAPE,
    DUNGEON_SHAPE,
    INTERNAL_SHAPE,
    INV_SIZE,
    INV_STRS_SHAPE,
    MESSAGE_SHAPE,
    MISC_SHAPE,
    PROGRAM_STATE_SHAPE,
    SCREEN_DESCRIPTIONS_SHAPE,
    TERMINAL_SHAPE,
    TILE_RENDER_SHAPE,
    TILE_SHAPE,
    TTYREC_VERSION,
)
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._gamedata.terminal import tty_render
from nlewrap._native.fields import NLE_FIELDS
from nlewrap.env._nethack import HACKDIR, Nethack

__all__ = [
    "BLSTATS_SHAPE",
    "DUNGEON_SHAPE",
    "HACKDIR",
    "INTERNAL_SHAPE",
    "INV_SIZE",
    "INV_STRS_SHAPE",
    "MESSAGE_SHAPE",
    "MISC_SHAPE",
    "NETHACKOPTIONS",
    "OBSERVATION_DESC",
    "PROGRAM_STATE_SHAPE",
    "SCREEN_DESCRIPTIONS_SHAPE",
    "TERMINAL_SHAPE",
    "TILE_RENDER_SHAPE",
    "TILE_SHAPE",
    "TTYREC_VERSION",
    "Nethack",
    "tty_render",
]

OBSERVATION_DESC: dict[str, dict[str, Any]] = {
    key: {"shape": field.shape, "dtype": field.dtype.type} for key, field in NLE_FIELDS.items()
}
