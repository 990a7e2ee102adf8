"""At a --More-- between two levels the map is still the old one, and every view describes that."""

import pickle
import re

import internals
import key_logs
import numpy as np
import pytest
from oracle import NleGame, assert_same_frame
from random_play import ESCAPE, TO_FIRST_TURN, go_to_level, press, wish

import nlewrap
from nlewrap.nethack import NETHACKOPTIONS, NLE_BL_DLEVEL, NLE_BL_DNUM
from nlewrap.views.text import text_view

DESCRIPTIONS = "screen_descriptions"
KEYS = ("glyphs", "chars", "blstats", "message", DESCRIPTIONS)
HERO = ("role:val", "race:dwa", "gender:fem", "align:law")  # in wizard mode, NLE ignores `character`
SETTINGS = {"wizard": True, "options": (*NETHACKOPTIONS, "pettype:none", *HERO)}
MAPPED = b"\x06" + ESCAPE * 3
STRONG = b"#levelchange\r30\r" + ESCAPE * 60


def stand_on(symbol):
    return MAPPED + b"\x14" + symbol + b"." + ESCAPE * 9


def holding(item):
    return go_to_level(2) + MAPPED + wish(item) + MAPPED


def made(state):
    return b"#wizintrinsic\r:" + state + b"*\r\r" + ESCAPE * 2


def onto_the_portal(game):
    """The keys that teleport the hero to the west of it, and step in."""
    x, y = game.observe("blstats")["blstats"][:2]
    down, right = np.argwhere(game.observe(DESCRIPTIONS)[DESCRIPTIONS].view("S80")[..., 0] == b"magic portal")[0]
    return b"\x14" + b"l" * (right - 1 - x) + b"j" * (down - y) + b".l"


# The keys that prepare each way off a level, those that take it, and what is then underfoot.
WAYS = {
    "stairs down": (stand_on(b">"), b">", "staircase down"),
    "stairs up": (go_to_level(2) + stand_on(b"<"), b"<", "staircase up"),
    "falling down stairs": (made(b"*fumbl") + stand_on(b">"), b">", "staircase down"),
    "ladder": (STRONG + b"\x16?\r:*tower1*\r" + ESCAPE * 9 + stand_on(b">"), b">", "ladder down"),
    "trap door": (holding("trap door"), b"hl", "trap door"),
    "hole": (holding("wand of digging"), b"zf>", "hole"),
    "level teleport": (holding("cursed scroll of teleportation") + made(b"*confus"), b"rf  5\r", None),
    "portal": (STRONG + b"\x16?\r:*Val-strt*\r" + ESCAPE * 9 + MAPPED, onto_the_portal, "magic portal"),
    "through the ceiling": (holding("cursed potion of gain level"), b"qf", None),
}


def place_words(game):
    """The parts of the text view that tell of the level."""
    view = text_view(game, with_map=True)
    return view.map, view.sights, view.directions, re.search("at x=.*", view.status, re.S)[0]


def assert_describes_the_map(game, expected, underfoot):
    """`expected` is NLE's frame."""
    before = internals.memory_hash(game)
    texts = expected[DESCRIPTIONS].view("S80")[..., 0]
    (y, x), *_ = np.argwhere(np.char.endswith(texts, b"called wizard"))
    _, sights, _, status = place_words(game)
    assert status.startswith(f"at x={x} y={y}")
    assert re.findall("Underfoot: (.*)", status) == [underfoot] * bool(underfoot)
    assert game.describe(x, y).encode() == texts[y, x]
    for name, offsets in (line.rsplit(": ", 1) for line in sights.splitlines()):
        steps = {way: int(count) for count, way in re.findall(r"(\d+) (\w+)", offsets)}
        south, east = (steps.get(way, 0) - steps.get(back, 0) for way, back in (("south", "north"), ("east", "west")))
        assert name.encode() == texts[y + south, x + east]
    assert_same_frame(game.observe(KEYS), expected)
    assert internals.memory_hash(game) == before


@key_logs.as_recorded
@pytest.mark.parametrize("descriptions", ["pure", "nle"])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_off_a_level(way, descriptions):
    prepare, leave, underfoot = WAYS[way]
    game = nlewrap.Game(KEYS, descriptions=descriptions, **SETTINGS)
    with NleGame(KEYS, **SETTINGS) as theirs:
        for either in (game, theirs):
            either.reset(nlewrap.Seeds(3, 3))
            frame = press(either, TO_FIRST_TURN + prepare)
        # The frame before the new map is drawn is the one between the levels.
        level = frame["blstats"][[NLE_BL_DNUM, NLE_BL_DLEVEL]].tolist()
        for key in (leave(game) if callable(leave) else leave) + b" " * 5:
            (ours, _), (frame, _) = game.step(key), theirs.step(key)
            if frame["blstats"][[NLE_BL_DNUM, NLE_BL_DLEVEL]].tolist() != level:
                break
            expected, selected = ({name: array.copy() for name, array in one.items()} for one in (frame, ours))
            snapshot = game.snapshot()
        else:
            pytest.fail("the hero stayed")
        assert_same_frame(ours, frame)
    assert_same_frame(selected, expected)
    other = nlewrap.Game(KEYS, descriptions=descriptions, **SETTINGS)
    for moment in (snapshot, pickle.loads(pickle.dumps(snapshot))):
        other.restore(moment)
        assert other.prompt.kind == "more"
        assert_describes_the_map(other, expected, underfoot)
        assert_same_frame(other.step(ord(" "))[0], frame)


@key_logs.as_recorded
def test_what_was_in_sight_stays_so_on_the_stairs():
    game = nlewrap.Game((), **SETTINGS)
    game.reset(nlewrap.Seeds(3, 3))
    press(game, TO_FIRST_TURN + go_to_level(2) + stand_on(b">"))
    before = place_words(game)
    assert 0 < before[1].count("(remembered)") < len(before[1].splitlines())
    game.step(ord(">"))
    assert (game.messages, place_words(game)) == (["You descend the stairs."], before)


@key_logs.as_recorded
def test_a_fall_down_the_stairs_that_kills():
    game = nlewrap.Game(KEYS, **SETTINGS)
    game.reset(nlewrap.Seeds(3, 3))
    press(game, TO_FIRST_TURN + made(b"*fumbl") + stand_on(b">"))
    for _ in range(2000):
        if game.prompt is None:
            goes_down = game.observe("blstats")["blstats"][NLE_BL_DLEVEL] == 1
            before, key = place_words(game), ">" if goes_down else "<"
        else:
            key = "y" if game.prompt.text.startswith("Die?") else "\x1b"
        if game.step(ord(key))[1]:
            break
    assert "stairs" in game.killer
    assert place_words(game)[1:] == before[1:]
