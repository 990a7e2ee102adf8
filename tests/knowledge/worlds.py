"""Small levels, and wizard-mode keys that put a hero in some state."""

import inspect

from random_play import ESCAPE, TO_FIRST_TURN, press
from screens import KNOWLEDGE

import nlewrap

ROOM = """
    -----------
    |.........|
    |.........|
    |.........|
    -----------
"""
OPTIONS = ("!legacy", "!autopickup", "color", "time")
KEYS = (*KNOWLEDGE, "blstats", "glyphs", "specials", "inv_letters", "inv_oclasses")


def level(statements="", plan=ROOM, flags="hardfloor", light="lit"):
    """The hero starts at (1, 1) of the plan."""
    rows = inspect.cleandoc(plan).splitlines()
    return f"""MAZE: "m", ' '
FLAGS: {flags}
GEOMETRY: left, top
MAP
{chr(10).join(row.ljust(len(max(rows, key=len))) for row in rows)}
ENDMAP
REGION: (0,0,{len(max(rows, key=len)) - 1},{len(rows) - 1}), {light}, "ordinary"
BRANCH: (1,1,1,1), (0,0,0,0)
{inspect.cleandoc(statements)}
"""


def start(des=None, role="val", options=(), seed=1, keys=KEYS, pet="none", **settings):
    """A game in wizard mode, at its first turn."""
    options = (*OPTIONS, f"role:{role}", f"pettype:{pet}", "race:hum", "gender:fem", "align:neu", *options)
    game = nlewrap.Game(keys, wizard=True, options=options, level=des, spawn_monsters=False, **settings)
    game.reset(nlewrap.Seeds(seed, seed))
    return game, press(game, TO_FIRST_TURN)


def made(state):
    """The keys that give the hero an intrinsic for 30 turns."""
    return b"#wizintrinsic\r:*" + state.encode() + b"*\r\r" + ESCAPE * 2


def turned_into(species):
    return b"#polyself\r" + species.encode() + b"\r" + ESCAPE * 9


def summoned(species):
    return b"\x07" + species.encode() + b"\r" + ESCAPE * 2


STRONG = b"#levelchange\r30\r" + ESCAPE * 60
IDENTIFY_ALL = b"\x09\x09\r" + ESCAPE * 60
