"""Pairs of games that differ only in something hidden have equal arrays, until the player finds it out."""

import pytest
from oracle import assert_same_frame
from random_play import ESCAPE, press
from screens import KNOWLEDGE
from worlds import IDENTIFY_ALL, ROOM, level, made, start

from nlewrap.views.text import text_view

FETCH = b"lll,"  # what is at (4, 1)
MAP = b"\x06" + ESCAPE * 2
SENSE = made("monster det") + b"s"


def objects(one, other):
    return [level(f"OBJECT: {thing}") for thing in (one, other)], FETCH, IDENTIFY_ALL


def lying(symbol, name, traits="uncursed"):
    return f"('{symbol}', \"{name}\"), (4,1), {traits}"


def beside_closet(door, closet):
    rows = ROOM.strip().split()
    return "\n".join([*rows[:2], rows[2][:-1] + door + closet, *rows[3:]])


# The two levels, keys that learn nothing of the difference, and keys that then do.
PAIRS = {
    "a curse": objects(lying(")", "mace", "cursed, 0"), lying(")", "mace", "blessed, 0")),
    "an enchantment": objects(lying("[", "ring mail", "uncursed, 3"), lying("[", "ring mail", "uncursed, -2")),
    "charges": objects(lying("/", "cold", "uncursed, 3"), lying("/", "cold", "uncursed, 5")),
    "proofing": objects(lying(")", "mace", "uncursed, 0, erodeproof"), lying(")", "mace", "uncursed, 0, eroded: 0")),
    "a lamp": objects(lying("(", "oil lamp"), lying("(", "magic lamp")),
    "a bag": objects(lying("(", "bag of holding"), lying("(", "bag of tricks")),
    "a horn": objects(lying("(", "tooled horn"), lying("(", "frost horn")),
    "a hat": objects(lying("[", "dunce cap"), lying("[", "cornuthaum")),
    "a stone": objects(lying("*", "luckstone", "uncursed, quantity: 1"), lying("*", "flint", "uncursed, quantity: 1")),
    "a gem": objects(*(lying("*", gem, "uncursed, quantity: 1") for gem in ("ruby", "worthless piece of red glass"))),
    "an amulet": objects(lying('"', "Amulet of Yendor"), lying('"', "cheap plastic imitation of the Amulet of Yendor")),
    "a tin": objects(*(lying("%", "tin", f'uncursed, 0, quantity: 1, montype: "{one}"') for one in ("newt", "jackal"))),
    "an egg": objects(*(lying("%", "egg", f'uncursed, quantity: 1, montype: "{one}"') for one in ("raven", "cobra"))),
    "a lock": objects(
        lying("(", "large box", "uncursed, locked, trapped"), lying("(", "large box", "uncursed, broken")
    ),
    "a scroll far off": (
        [level(f"OBJECT: ('?', \"{name}\"), (8,1), uncursed") for name in ("fire", "light")],
        b"ll",
        b"llll",
    ),
    "the rest of a pile": (
        [level(f"OBJECT: {lying('(', name)}\nOBJECT: {lying('(', 'towel')}") for name in ("leash", "saddle")],
        b"ll",
        b"l",
    ),
    "a mimic": (
        [
            level("""MONSTER: ('m', "giant mimic"), (8,1), asleep, m_object "boulder" """),
            level('OBJECT: "boulder", (8,1)'),
        ],
        b"lll",
        SENSE,
    ),
    "a mimic as furniture": (
        [level("""MONSTER: ('m', "giant mimic"), (8,1), asleep, m_feature "fountain" """), level("FOUNTAIN: (8,1)")],
        b"lll",
        SENSE,
    ),
    "a trap": ([level('TRAP: "pit", (8,2)'), level()], b"lll", MAP),
    "a trap under an object": (
        [level(f'{trap}OBJECT: "mace", (8,2), 0') for trap in ('TRAP: "pit", (8,2)\n', "")],
        b"l",
        MAP,
    ),
    "a secret door": ([level(plan=beside_closet(door, "#")) for door in "S|"], b"jllllllll", b"\x05" + ESCAPE * 3),
    "a locked door": (
        [level(f"DOOR: {state}, (10,2)", beside_closet("+", "#")) for state in ("locked", "closed")],
        b"jllllllll",
        b"ol" * 12,
    ),
    "a monster behind a wall": (
        [level(monster, beside_closet("|", ".")) for monster in ("""MONSTER: ('d', "jackal"), (11,2), asleep""", "")],
        b"lll",
        SENSE,
    ),
    "an invisible monster": ([level("""MONSTER: ('E', "stalker"), (9,3), asleep, peaceful"""), level()], b"l", SENSE),
    "the ground in the dark": ([level(ground, light="unlit") for ground in ("FOUNTAIN: (8,2)", "")], b"lll", MAP),
    "dust to the blind": (
        [level(f'ENGRAVING: (2,1), dust, "{words}"') for words in ("Elbereth", "Other")],
        made("blind") + b"l",
        None,
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_hidden_difference(name):
    levels, unaware, finding_out = PAIRS[name]
    (one, first), (other, second) = (start(des, keys=KNOWLEDGE) for des in levels)
    assert_same_frame(first, second, "at the start")
    for key in unaware:
        assert_same_frame(one.step(key)[0], other.step(key)[0], f"after {key:c}")
    assert "far off" in name or text_view(one) == text_view(other)
    if finding_out:
        frames = [press(game, finding_out) for game in (one, other)]
        assert any((frames[0][key] != frames[1][key]).any() for key in KNOWLEDGE if key != "message_tokens")
