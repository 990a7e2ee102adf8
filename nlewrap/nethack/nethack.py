"""The names that agents import from `nle.nethack.nethack`."""

from nlewrap.nethack.constants import (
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
from nlewrap.nethack.terminal import tty_render

__all__ = [
    "BLSTATS_SHAPE",
    "DUNGEON_SHAPE",
    "INTERNAL_SHAPE",
    "INV_SIZE",
    "INV_STRS_SHAPE",
    "MESSAGE_SHAPE",
    "MISC_SHAPE",
    "PROGRAM_STATE_SHAPE",
    "SCREEN_DESCRIPTIONS_SHAPE",
    "TERMINAL_SHAPE",
    "TILE_RENDER_SHAPE",
    "TILE_SHAPE",
    "TTYREC_VERSION",
    "tty_render",
]
