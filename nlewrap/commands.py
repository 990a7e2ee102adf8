"""Commands: actions that are decisions, such as "zap this wand north" or "walk to that cell".

An env takes them if it is "nlewrap/NetHackCommands-v0", or was made with `actions="commands"`.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import lib, text
from nlewrap._native.fields import FIELDS
from nlewrap._util.checks import integer

__all__ = ["ARGUMENTS", "CHOICES", "COMMAND_KEYS", "DESCRIPTIONS", "SIZES", "TEXTS"]
__all__ += ["Direction", "Question", "QuestionKind", "Stop", "Verb", "command", "sample"]

_VERBS = list(itertools.takewhile(lambda row: row.name, (lib.nw_verbs()[i] for i in itertools.count())))
_ROWS, _COLUMNS = FIELDS["cell_mask"].shape

_make_enum: Any = IntEnum  # a type checker can't see the members
Verb = _make_enum("Verb", [text(row.name) for row in _VERBS], start=0, module=__name__)
Verb.__doc__ = "What a command does. `DESCRIPTIONS` has a sentence on each."


class Direction(IntEnum):
    """The direction of a command."""

    N = lib.NW_N
    E = lib.NW_E
    S = lib.NW_S
    W = lib.NW_W
    NE = lib.NW_NE
    SE = lib.NW_SE
    SW = lib.NW_SW
    NW = lib.NW_NW
    UP = lib.NW_UP
    DOWN = lib.NW_DOWN
    SELF = lib.NW_SELF


class Stop(IntEnum):
    """`info["stopped"]`: why a step ended. From `HOSTILE` to `LIMIT`, they cut short a move of many turns."""

    DONE = lib.NW_STOP_DONE
    REFUSED = lib.NW_STOP_REFUSED  # the masks did not allow the command
    QUESTION = lib.NW_STOP_QUESTION
    HOSTILE = lib.NW_STOP_HOSTILE  # one came into view, or alongside
    HURT = lib.NW_STOP_HURT
    HUNGER = lib.NW_STOP_HUNGER
    CONDITION = lib.NW_STOP_CONDITION  # a new one, such as blindness, a heavier burden or another form
    OBJECT = lib.NW_STOP_OBJECT  # there is one underfoot
    FOUND = lib.NW_STOP_FOUND  # the map changed during a rest
    LOCKED = lib.NW_STOP_LOCKED  # the door ahead is
    BLOCKED = lib.NW_STOP_BLOCKED
    DISPLACED = lib.NW_STOP_DISPLACED  # the hero fell, was teleported or staggered
    LIMIT = lib.NW_STOP_LIMIT  # of 256 keys
    ENDED = lib.NW_STOP_ENDED  # the game did, or the task's rules ended the episode on the way


class QuestionKind(IntEnum):
    """The first entry of `question`. `CANCEL` answers any."""

    NONE = lib.NW_QUESTION_NONE
    YES_NO = lib.NW_QUESTION_YES_NO  # CONFIRM, or CHOOSE
    LETTER = lib.NW_QUESTION_LETTER  # CHOOSE, as for the next two
    ITEM = lib.NW_QUESTION_ITEM
    DIRECTION = lib.NW_QUESTION_DIRECTION  # its options are in the order of `Direction`
    POSITION = lib.NW_QUESTION_POSITION  # POINT
    TEXT = lib.NW_QUESTION_TEXT  # CHOOSE one of the env's `texts`, or give a string as the action
    MENU = lib.NW_QUESTION_MENU  # CHOOSE
    CHECKLIST = lib.NW_QUESTION_CHECKLIST  # CHOOSE any number, and then CONFIRM
    MORE = lib.NW_QUESTION_MORE  # CONFIRM reads on. It is left open only by raw keys, or by thousands of messages


@dataclass(frozen=True)
class Question:
    """An open question in words.

    Attributes:
        text: For a position, what it is for. Some menus have none.
        options: The rows of the observation "options".
        chosen: The rows that are ticked.
    """

    kind: QuestionKind
    text: str
    options: tuple[str, ...]
    chosen: tuple[int, ...]


SIZES = (len(Verb), int(lib.NW_MAX_CHOICES), len(Direction), _ROWS * _COLUMNS)
"""How many values each part of a command has: the verb, the choice, the direction and the cell."""

ARGUMENTS: NDArray[np.bool_] = np.array([(row.choices, row.reads_direction, row.reads_cell) for row in _VERBS], bool)
"""For each verb, whether it reads the choice, the direction and the cell."""
ARGUMENTS.flags.writeable = False

CHOICES = tuple((None, "inventory", "spells", "underfoot", "options")[row.choices] for row in _VERBS)
"""For each verb, the observation key whose row its choice is, or None."""

DESCRIPTIONS = tuple(text(row.description) for row in _VERBS)
"""For each verb, what it does."""

MASK_KEYS = ("verb_mask", "choice_mask", "direction_mask", "cell_mask")
COMMAND_KEYS = (*MASK_KEYS, "question", "options")
"""The observation keys that `actions="commands"` adds to an env's defaults."""

TEXTS = (
    "Elbereth",
    "x",  # to test a wand, and stay illiterate
    *("blessed +2 gray dragon scale mail", "blessed +2 silver dragon scale mail", "blessed fixed +2 speed boots"),
    *("blessed fixed +2 gauntlets of power", "blessed amulet of life saving", "blessed ring of levitation"),
    *("blessed bag of holding", "blessed magic marker", "2 blessed scrolls of charging", "wand of death"),
    *("7 wax candles", "blessed fixed +2 Grayswandir"),
    *("L", "h", ";", "master mind flayer", "xorn"),  # to wipe out, or to become
    *("identify", "remove curse", "enchant armor", "enchant weapon", "magic mapping", "genocide"),  # to write
    *("Croesus", "Sting"),
    *("1", "5", "10", "20", "30", "40", "400", "4000"),  # levels and offers
)
"""The answers that a question for text offers, unless the env was given `texts`."""


def command(verb: int, choice: int = 0, direction: int = 0, cell: int | tuple[int, int] = 0) -> NDArray[np.int64]:
    """Returns the action `[verb, choice, direction, cell]`.

    Args:
        verb: A `Verb`. It ignores the arguments that it does not read.
        choice: A row of the table that `CHOICES` names.
        direction: A `Direction`.
        cell: `(x, y)` as in `blstats`, or `y * 79 + x`.

    Raises:
        ValueError: If a part is out of range.
    """
    if np.ndim(cell):
        x, y = cell  # type: ignore[misc]
        cell = integer("y", y, 0, _ROWS - 1) * _COLUMNS + integer("x", x, 0, _COLUMNS - 1)
    parts = {"verb": verb, "choice": choice, "direction": direction, "cell": cell}
    return np.array([integer(*part, 0, size - 1) for part, size in zip(parts.items(), SIZES, strict=True)], np.int64)


def _draw(masks: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.int64]:
    """The index of a random true entry in each row. Every row has one."""
    entries = np.flatnonzero(masks)
    bounds = np.searchsorted(entries, np.arange(len(masks) + 1) * masks.shape[1])
    places = bounds[:-1] + (rng.random(len(masks)) * np.diff(bounds)).astype(np.int64)
    return np.asarray(entries[places] % masks.shape[1])


def sample(obs: Mapping[str, Any], rng: np.random.Generator | int | None = None) -> NDArray[np.int64]:
    """Draws an allowed command for each row of `obs`: a verb, all equally likely, and then its arguments.

    Args:
        obs: An observation or a batch of them, with the four masks.
        rng: A generator or a seed.

    Returns:
        An array of shape `[..., 4]`. The arguments that a verb does not read are 0.

    Raises:
        ValueError: If a mask is missing, or a row allows no verb, as a row of padding does.
    """
    if missing := [key for key in MASK_KEYS if key not in obs]:
        raise ValueError(f"sample needs the masks: add {', '.join(missing)} to observation_keys")
    verb_mask, choice_mask, direction_mask, cell_mask = (
        np.asarray(obs[key], bool).reshape(-1, *FIELDS[key].shape) for key in MASK_KEYS
    )
    if not verb_mask.any(axis=1).all():
        raise ValueError("a row of verb_mask allows no verb, so it is no frame of a game")
    rng, commands = np.random.default_rng(rng), np.zeros((len(verb_mask), len(SIZES)), np.int64)
    commands[:, 0] = verbs = _draw(verb_mask, rng)
    chooses, turns, points = (reads.nonzero()[0] for reads in ARGUMENTS[verbs].T)
    commands[chooses, 1] = _draw(choice_mask[chooses, verbs[chooses]], rng)
    commands[turns, 2] = _draw(direction_mask[turns, verbs[turns]], rng)
    commands[points, 3] = _draw(cell_mask[points].reshape(-1, SIZES[3]), rng)
    return commands.reshape(*np.shape(obs["verb_mask"])[:-1], len(SIZES))
