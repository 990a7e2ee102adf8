"""NetHack's keys by name. Names, values and order match `nle.nethack`, so action indices carry over."""

from enum import IntEnum

from nlewrap._util.pickling import stored_as

__all__ = [
    "ACTIONS",
    "NON_RL_ACTIONS",
    "USEFUL_ACTIONS",
    "C",
    "Command",
    "CompassCardinalDirection",
    "CompassCardinalDirectionLonger",
    "CompassDirection",
    "CompassDirectionLonger",
    "CompassIntercardinalDirection",
    "CompassIntercardinalDirectionLonger",
    "M",
    "MiscAction",
    "MiscDirection",
    "TextCharacters",
    "UnsafeActions",
    "WizardCommand",
    "action_id_to_type",
]


def _code(key: str | int) -> int:
    return ord(key) if isinstance(key, str) else key


def M(c: str | int) -> int:
    """The byte sent by a key while Meta (Alt) is held."""
    return _code(c) | 128


def C(c: str | int) -> int:
    """The byte sent by a key while Ctrl is held."""
    return _code(c) % 32


@stored_as("nlewrap.nethack.actions")
class CompassCardinalDirection(IntEnum):
    """One step along a row or column."""

    N, E, S, W = b"kljh"


@stored_as("nlewrap.nethack.actions")
class CompassIntercardinalDirection(IntEnum):
    """One diagonal step."""

    NE, SE, SW, NW = b"unby"


@stored_as("nlewrap.nethack.actions")
class CompassDirection(IntEnum):
    """One step in any of the eight directions."""

    N, E, S, W, NE, SE, SW, NW = b"kljhunby"


@stored_as("nlewrap.nethack.actions")
class CompassCardinalDirectionLonger(IntEnum):
    """A run along a row or column."""

    N, E, S, W = b"KLJH"


@stored_as("nlewrap.nethack.actions")
class CompassIntercardinalDirectionLonger(IntEnum):
    """A diagonal run."""

    NE, SE, SW, NW = b"UNBY"


@stored_as("nlewrap.nethack.actions")
class CompassDirectionLonger(IntEnum):
    """A run in any of the eight directions."""

    N, E, S, W, NE, SE, SW, NW = b"KLJHUNBY"


@stored_as("nlewrap.nethack.actions")
class MiscDirection(IntEnum):
    """The directions off the compass. At a direction prompt, `WAIT` means the hero."""

    UP, DOWN, WAIT = b"<>."


@stored_as("nlewrap.nethack.actions")
class MiscAction(IntEnum):
    """Enter, which dismisses `--More--` and confirms menus and text."""

    (MORE,) = b"\r"


@stored_as("nlewrap.nethack.actions")
class TextCharacters(IntEnum):
    """Keys that prompts and menus need. `PLUS`, `QUOTE` and `DOLLAR` are commands too."""

    PLUS, MINUS, SPACE, APOS, QUOTE = b"+- '\""
    NUM_0, NUM_1, NUM_2, NUM_3, NUM_4, NUM_5, NUM_6, NUM_7, NUM_8, NUM_9 = b"0123456789"
    (DOLLAR,) = b"$"


@stored_as("nlewrap.nethack.actions")
class UnsafeActions(IntEnum):
    """Help and message history, which `ACTIONS` leaves out."""

    HELP, PREVMSG = ord("?"), C("p")


@stored_as("nlewrap.nethack.actions")
class Command(IntEnum):
    """The game's commands, on their default keys."""

    EXTCMD = ord("#")
    EXTLIST = M("?")
    ADJUST = M("a")
    ANNOTATE = M("A")
    APPLY = ord("a")
    ATTRIBUTES = C("x")
    AUTOPICKUP = ord("@")
    CALL = ord("C")
    CAST = ord("Z")
    CHAT = M("c")
    CLOSE = ord("c")
    CONDUCT = M("C")
    DIP = M("d")
    DROP = ord("d")
    DROPTYPE = ord("D")
    EAT = ord("e")
    ENGRAVE = ord("E")
    ENHANCE = M("e")
    ESC = C("[")
    FIGHT = ord("F")
    FIRE = ord("f")
    FORCE = M("f")
    GLANCE = ord(";")
    HISTORY = ord("V")
    INVENTORY = ord("i")
    INVENTTYPE = ord("I")
    INVOKE = M("i")
    JUMP = M("j")
    KICK = C("d")
    KNOWN = ord("\\")
    KNOWNCLASS = ord("`")
    LOOK = ord(":")
    LOOT = M("l")
    MONSTER = M("m")
    MOVE = ord("m")
    MOVEFAR = ord("M")
    OFFER = M("o")
    OPEN = ord("o")
    OPTIONS = ord("O")
    OVERVIEW = C("o")
    PAY = ord("p")
    PICKUP = ord(",")
    PRAY = M("p")
    PUTON = ord("P")
    QUAFF = ord("q")
    QUIT = M("q")
    QUIVER = ord("Q")
    READ = ord("r")
    REDRAW = C("r")
    REMOVE = ord("R")
    RIDE = M("R")
    RUB = M("r")
    RUSH = ord("g")
    RUSH2 = ord("G")
    SAVE = ord("S")
    SEARCH = ord("s")
    SEEALL = ord("*")
    SEEAMULET = ord('"')
    SEEARMOR = ord("[")
    SEEGOLD = ord("$")
    SEERINGS = ord("=")
    SEESPELLS = ord("+")
    SEETOOLS = ord("(")
    SEETRAP = ord("^")
    SEEWEAPON = ord(")")
    SHELL = ord("!")
    SIT = M("s")
    SWAP = ord("x")
    TAKEOFF = ord("T")
    TAKEOFFALL = ord("A")
    TELEPORT = C("t")
    THROW = ord("t")
    TIP = M("T")
    TRAVEL = ord("_")
    TURN = M("t")
    TWOWEAPON = ord("X")
    UNTRAP = M("u")
    VERSION = M("v")
    VERSIONSHORT = ord("v")
    WEAR = ord("W")
    WHATDOES = ord("&")
    WHATIS = ord("/")
    WIELD = ord("w")
    WIPE = M("w")
    ZAP = ord("z")


@stored_as("nlewrap.nethack.actions")
class WizardCommand(IntEnum):
    """Commands that need `wizard=True`."""

    WIZDETECT = C("e")
    WIZGENESIS = C("g")
    WIZIDENTIFY = C("i")
    WIZLEVELPORT = C("v")
    WIZMAP = C("f")
    WIZWHERE = C("o")
    WIZWISH = C("w")


ACTIONS: tuple[IntEnum, ...] = (
    *CompassDirection,
    *CompassDirectionLonger,
    *MiscDirection,
    *MiscAction,
    *Command,
    *TextCharacters,
)
"""The full keyboard."""

NON_RL_ACTIONS: tuple[IntEnum, ...] = tuple(
    Command[name]
    for name in """
        ANNOTATE AUTOPICKUP CONDUCT EXTCMD EXTLIST GLANCE HISTORY KNOWN KNOWNCLASS OPTIONS
        OVERVIEW TELEPORT QUIT REDRAW SAVE SEEALL TRAVEL VERSION WHATDOES WHATIS
    """.split()  # noqa: SIM905
)
"""Commands that a learning agent seldom needs."""

# Three keys are both a command and a text character. NLE's list has them as text characters, after the
# commands, and that order fixes the action indices of trained agents.
USEFUL_ACTIONS: tuple[IntEnum, ...] = (
    *(key for key in ACTIONS if key not in (*NON_RL_ACTIONS, *TextCharacters)),
    TextCharacters.PLUS,
    TextCharacters.QUOTE,
    TextCharacters.DOLLAR,
    TextCharacters.SPACE,
)
"""`ACTIONS` without `NON_RL_ACTIONS`, the digits, the minus sign and the apostrophe."""

# Reversed, so that a key with two names keeps its first.
_NAMES = {int(key): f"{type(key).__name__}.{key.name}" for key in reversed((*ACTIONS, *UnsafeActions))}


def action_id_to_type(action: int) -> str:
    """The name of a key code, such as `"Command.EAT"`. Raises `KeyError` for a key without one."""
    return _NAMES[action]
