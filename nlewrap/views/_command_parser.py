"""From a command in words to `command(...)`. What is possible comes from the masks alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from nlewrap._core.command_words import DIRECTIONS, VERBS, Row
from nlewrap._core.settings.actions import checked_texts
from nlewrap.commands import ARGUMENTS, CHOICES, DESCRIPTIONS, Direction, QuestionKind, Verb, command
from nlewrap.views._scene import Cell, Scene, Thing, is_on_map, steps_between

LONGEST = 500
ANSWERS = (Verb.CHOOSE, Verb.POINT, Verb.CONFIRM, Verb.CANCEL)

_SYNONYMS = {
    Verb.MOVE: ("go", "walk", "step"),
    Verb.FIGHT: ("attack", "hit"),
    Verb.GO_TO: ("goto", "move to", "walk to", "travel to", "travel"),
    Verb.GO_DOWN: ("descend", "go downstairs"),
    Verb.GO_UP: ("ascend", "go upstairs"),
    Verb.PICK_UP: ("pickup", "take", "get"),
    Verb.PICK_UP_MANY: ("pick up all",),
    Verb.QUAFF: ("drink",),
    Verb.QUAFF_HERE: tuple(f"{verb} {what}" for verb in ("quaff", "drink") for what in ("here", "fountain", "sink")),
    Verb.WEAR: ("put on",),
    Verb.TAKE_OFF: ("remove",),
    Verb.APPLY: ("use",),
    Verb.ELBERETH: ("write elbereth", "engrave elbereth"),
    Verb.CONFIRM: ("done",),
    Verb.CANCEL: ("esc", "escape"),
}
_VERBS = {words: verb for verb in Verb for words in (VERBS[verb], *_SYNONYMS.get(verb, ()))}
# The longest first, so that "go to" is not "go".
_VERB = re.compile(
    "|".join(rf"{words.replace(' ', '[ _]')}\b" for words in sorted(_VERBS, key=len, reverse=True)), re.I
)
_DIRECTIONS = {words: way for way in Direction for words in (way.name.lower(), DIRECTIONS[way])}
_DIRECTIONS |= {f"{name[:5]}{gap}{name[5:]}": _DIRECTIONS[name] for name in DIRECTIONS[4:8] for gap in " -"}
_DIRECTIONS |= dict.fromkeys(("me", "myself"), Direction.SELF)
_CELL = r"\(?(?:x ?= ?)?([0-9]{1,4})(?: ?, ?| )(?:y ?= ?)?([0-9]{1,4})\)?"
# An item, and then where it is aimed.
_AIMED = re.compile(rf"(.+?),? (?:(?:at|towards?) (.+)|(?:to the )?({'|'.join(_DIRECTIONS)}|{_CELL}))", re.I)
_FILLER = {"a", "an", "the", "my", "some", "nearest"}
_SPELLINGS = {"downstair": "stair down", "upstair": "stair up", "staircase": "stair"}
_REACH_AFAR = (Verb.RUN, Verb.FIRE, Verb.THROW, Verb.ZAP, Verb.CAST, Verb.APPLY)


class Refusal(Exception):
    """Says why some words are no command, and what would be one."""


def tidied(text: Any) -> str:
    """The words on one line, without the quotes and the full stop that a model may put around them."""
    if not isinstance(text, str):
        raise Refusal(f"a command is a string, not {type(text).__name__}")
    if len(text) > LONGEST:
        raise Refusal(f"a command has at most {LONGEST} characters, not {len(text):,}. Give only the command")
    words = " ".join(text.split())
    return words if len(words) == 1 else re.sub(r"""^([`"'*]+)(.+)\1$""", r"\2", words.removesuffix(".")).strip()


def usage(verb: Verb) -> str:
    choice = {None: "", "spells": " SPELL", "options": " OPTION"}.get(CHOICES[verb], " ITEM")
    direction = " [DIRECTION]" if verb is Verb.APPLY else " DIRECTION"
    return f"{VERBS[verb]}{choice}{direction * bool(ARGUMENTS[verb][1])}{' PLACE' * bool(ARGUMENTS[verb][2])}"


def _listed(things: Iterable[object]) -> str:
    return "; ".join(map(str, things)) or "none"


def _stems(words: str) -> set[str]:
    stems = [word.removesuffix("s") for word in re.findall(r"[+-]?\w+", words.lower()) if word not in _FILLER]
    return set(" ".join(_SPELLINGS.get(stem, stem) for stem in stems).split())


def _fits(words: str, name: str) -> bool:
    """Whether the name has all of these words, in any order and number."""
    return set() < _stems(words) <= _stems(name)


def places_for(words: str, scene: Scene, only_monsters: bool = False) -> list[Cell]:
    """The cell at these coordinates, or those of the things with this name, likeliest first."""
    if match := re.fullmatch(f"(?:.* at )?{_CELL}", words, re.I):
        if not is_on_map(cell := (int(match[1]), int(match[2]))):
            raise Refusal(f"{words} is off the map, whose x is from 0 to 78 and whose y is from 0 to 20")
        return [cell]
    # Where a name fits a hostile monster, it does not mean a friendly one.
    foes = [one for one in scene.monsters if not one.name.startswith(("tame ", "peaceful "))]
    if _fits(words, "hostile monster") and foes:
        return [one.cell for one in foes]
    things = foes if any(_fits(words, one.name) for one in foes) else [*scene.monsters]
    if not only_monsters:
        exits = [Thing(f"{one.name} exit", one.cell) for one in scene.exits()]
        things += [*scene.features, *scene.objects, *exits, *scene.dead_ends()]
    if found := [one.cell for one in (*things, Thing("self", scene.cell)) if _fits(words, one.name)]:
        return sorted(found, key=lambda cell: cell == scene.cell)
    known = _listed(dict.fromkeys(one.name for one in things))
    raise Refusal(f"there is no {words!r} on the map. Give x,y or one of these: {known}")


def _direction_for(words: str, verb: Verb, scene: Scene) -> Direction:
    allowed = [way for way in Direction if scene.obs["direction_mask"][verb, way] or verb is Verb.CHOOSE]
    hint = f"Its directions now: {', '.join(DIRECTIONS[way] for way in allowed)}"
    if not (words := re.sub(r"^(at|towards?|to the) ", "", words, flags=re.I)):
        raise Refusal(f"{VERBS[verb]!r} needs a direction, even where the game ignores it. {hint}")
    if (way := _DIRECTIONS.get(words.lower())) is None:
        try:
            cells = places_for(words, scene, only_monsters=verb is Verb.FIGHT)
        except Refusal:
            raise Refusal(f"there is no {words!r} to {VERBS[verb]}, and that is no direction. {hint}") from None
        reaches = verb in (*_REACH_AFAR, Verb.CHOOSE)
        near = [cell for cell in cells if reaches or steps_between(scene.cell, cell) <= 1]
        if (way := next((way for cell in near if (way := scene.direction_to(cell)) in allowed), None)) is None:
            problem = "in a straight line from you" if reaches else "beside you"
            raise Refusal(f"you can't {VERBS[verb]} {words}, which has to be {problem}. {hint}")
    if way not in allowed:
        raise Refusal(f"you can't {VERBS[verb]} {DIRECTIONS[way]} now. {hint}")
    return way


def _choice_for(words: str, verb: Verb, scene: Scene) -> tuple[Verb, int]:
    """The row that has this label or these words. "Eat" and the like also look at what lies here."""
    verbs = [verb, *filter(None, [Verb.__members__.get(f"{verb.name}_HERE")])]
    rows: dict[tuple[Verb, int], Row] = {
        (one, index): row
        for one in verbs
        if (table := CHOICES[one])
        for index, row in enumerate(scene.rows(table)[: scene.obs["choice_mask"].shape[1]])
    }
    allowed = {key: row for key, row in rows.items() if scene.obs["choice_mask"][key]}
    label = words.partition(" - ")[0]
    found = [key for key, row in rows.items() if words and (label == row.label or words == row.name)]
    if not found and len(words) > 1:
        found = [key for key, row in rows.items() if _fits(words, row.name)]
    elif not words and CHOICES[verb] == "underfoot":
        found = list(rows)
    choices = {rows[key].name: key for key in reversed(found) if key in allowed}
    if len(choices) == 1:
        verb, index = choices.popitem()[1]
        return verb, index
    if choices:
        raise Refusal(f"say which: {_listed(rows[key] for key in found if key in allowed)}")
    problem = f"you can't {VERBS[verb]} {rows[found[0]]} now" if found else f"there is no {words!r} to {VERBS[verb]}"
    raise Refusal(f"{problem if words else 'say which'}. Its choices now: {_listed(allowed.values())}")


def _allowed_verbs(scene: Scene) -> str:
    if scene.question is not None:
        return "Answer the question, or cancel"
    return "Allowed now: " + ", ".join(VERBS[verb] for verb in Verb if scene.obs["verb_mask"][verb])


def _with_arguments(verb: Verb, words: str, scene: Scene) -> Any:
    reads_choice, reads_direction, reads_cell = ARGUMENTS[verb]
    twin = Verb.__members__.get(f"{verb.name}_HERE", verb)
    if not (scene.obs["verb_mask"][verb] or (scene.obs["verb_mask"][twin] and CHOICES[twin])):
        meaning = DESCRIPTIONS[verb].partition(".")[0]
        raise Refusal(f"you can't {VERBS[verb]} now ({meaning[0].lower()}{meaning[1:]}). {_allowed_verbs(scene)}")
    if reads_cell:
        cells = places_for(words, scene)
        x, y = next(((x, y) for x, y in cells if scene.obs["cell_mask"][y, x]), cells[0])
        if not scene.obs["cell_mask"][y, x]:
            here = (x, y) == scene.cell
            raise Refusal(f"you are at {x},{y} already" if here else f"no known way leads to {x},{y}, or it is blocked")
        return command(verb, cell=(x, y))
    choice = direction = 0
    if reads_choice:
        item, words = words, "up" if verb is Verb.APPLY else ""  # where a tool does least
        if reads_direction and (aimed := _AIMED.fullmatch(item)):
            item, words = aimed[1], aimed[2] or aimed[3]
        verb, choice = _choice_for(item, verb, scene)
    if reads_direction:
        direction = _direction_for(words, verb, scene)
    elif words:
        raise Refusal(f"{VERBS[verb]!r} takes nothing after it. {DESCRIPTIONS[verb].removesuffix('.')}")
    return command(verb, choice, direction)


def _answer_for(text: str, words: str, kind: QuestionKind, scene: Scene) -> Any:
    """A question's answer, given without its verb."""
    if kind is QuestionKind.TEXT:
        try:
            return checked_texts([words if words != text.strip().removesuffix(".") else text.strip()])[0]
        except ValueError:
            raise Refusal("the answer is a line of 1 to 79 printable ASCII characters, or cancel") from None
    if kind is QuestionKind.POSITION:
        return _with_arguments(Verb.POINT, words, scene)
    if kind is QuestionKind.DIRECTION:
        return command(Verb.CHOOSE, _direction_for(words, Verb.CHOOSE, scene))
    if kind is QuestionKind.YES_NO:
        words = {"y": "yes", "n": "no"}.get(words.lower(), words)
    try:
        return _with_arguments(Verb.CHOOSE, words, scene)
    except Refusal as refusal:
        raise Refusal(f"a question is open, and {refusal}") from None


def command_for(text: Any, scene: Scene) -> Any:
    """The command, or the line of text, that the env takes for these words. Raises `Refusal` if there is none."""
    words = tidied(text)
    match = _VERB.match(words)
    verb = _VERBS.get(match[0].lower().replace("_", " ")) if match else None
    rest = words[match.end() :].lstrip(": ") if match else words
    if (question := scene.question) is not None:
        if verb in (Verb.CONFIRM, Verb.CANCEL) and not rest:
            return _with_arguments(verb, "", scene)
        has_verb = verb in (Verb.CHOOSE, Verb.POINT) and question.kind is not QuestionKind.TEXT
        return _answer_for(text, rest if has_verb else words, question.kind, scene)
    if verb is Verb.GO_TO and (way := rest.lower().removeprefix("the ")) in _DIRECTIONS:
        return _with_arguments(Verb.MOVE, way, scene)
    if verb is not None:
        return _with_arguments(verb, rest, scene)
    if words.lower() in _DIRECTIONS:
        return _with_arguments(Verb.MOVE, words, scene)
    raise Refusal(f"{words[:60]!r} is no command. {_allowed_verbs(scene)}")
