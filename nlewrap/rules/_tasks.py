"""NLE's tasks, stated in rules."""

from __future__ import annotations

from nlewrap._gamedata.constants import GLYPH_CMAP_OFF, GLYPH_INVIS_OFF, GLYPH_PET_OFF, MAX_GLYPH
from nlewrap.rules._cells import Cells, glyphs
from nlewrap.rules._rules import Rules
from nlewrap.rules._term import Term, unchecked
from nlewrap.rules._vocabulary import (
    adjacent,
    at_step_limit,
    change,
    count,
    in_play,
    maximum,
    nutrition,
    on_stairs_down,
    shows,
    stat,
    steps,
    succeeded,
    time_penalty,
    where,
)

_ORACLE_GLYPH = 270
KNOWN_CELLS = count(Cells(("glyphs", 0, GLYPH_CMAP_OFF - 1, GLYPH_CMAP_OFF + 1, MAX_GLYPH)))  # all but solid rock


def _around_hero(cells: Cells) -> Term:
    """Whether such a cell is at or beside the hero. NLE's slice of the map is empty in the first row and column."""
    x, y = stat("x"), stat("y")
    return in_play & (x >= 1) & (y >= 1) & (adjacent(cells) | shows(cells, x, y))


def _while_playing(progress: Term) -> Rules:
    return Rules(where(in_play, progress + time_penalty, 0))


def _reaching(goal: Term) -> Rules:
    return Rules(succeeded + time_penalty, goal)


_points = where(in_play, change(stat("score")), 0)

TASK_RULES = {
    "Game": Rules(0),
    "NetHack": Rules(_points),
    "NetHackScore": Rules(_points + time_penalty),
    "NetHackChallenge": Rules(_points + time_penalty),
    "NetHackStaircase": _reaching(on_stairs_down),
    "NetHackStaircasePet": _reaching(on_stairs_down & _around_hero(glyphs(range(GLYPH_PET_OFF, GLYPH_INVIS_OFF)))),
    "NetHackOracle": _reaching(_around_hero(glyphs(_ORACLE_GLYPH))),
    "NetHackGold": _while_playing(change(stat("gold"))),
    "NetHackEat": _while_playing(maximum(change(nutrition), 0)),
    # This is `explored` without the first frame, since NLE pays for that at the first step.
    "NetHackScout": _while_playing(change(unchecked("sum_over_levels", where(steps, KNOWN_CELLS, 0)))),
    # Other rules of a MiniHack env depend on its arguments, and are laid over these.
    "MiniHack": _reaching(on_stairs_down & ~at_step_limit),
    "MiniHackKeyDoor": _reaching(on_stairs_down & ~at_step_limit),
}
# These skip the time penalty when the game ends, so the next episode inherits their run of frozen steps.
PAYS_ONLY_IN_PLAY = ("NetHackGold", "NetHackEat", "NetHackScout")
# In these, applying beside a closed door with a key in the pack first unlocks and opens it.
UNLOCKS_DOORS = ("MiniHackKeyDoor",)
