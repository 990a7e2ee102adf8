"""What a language agent is told under commands: the instructions, and then after each step what has changed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nlewrap._core.command_words import DIRECTIONS
from nlewrap._gamedata import constants as c
from nlewrap._gamedata import status
from nlewrap._gamedata.characters import NAMES
from nlewrap.commands import DESCRIPTIONS, Question, QuestionKind, Stop, Verb
from nlewrap.knowledge import Spell
from nlewrap.views._command_parser import ANSWERS, places_for, tidied, usage
from nlewrap.views._scene import Scene, Thing, steps_between
from nlewrap.views._words import GROUND, in_ascii, map_rows, place_lines

Told = dict[str, Any]  # what the agent has been told already, in plain values that pickle. Empty, it is told all

_VERB_LINES = "\n".join(f"{usage(verb)}: {DESCRIPTIONS[verb]}" for verb in Verb if verb not in ANSWERS)
INSTRUCTIONS = f"""\
You are playing NetHack. Give one command at a time, with no words around it, such as "explore", "go to 43,3", \
"fight jackal", "eat food ration" or "zap f north".

ITEM or SPELL: its letter or number, or some words of its name.
PLACE: x,y, the name of something on the map, or "monster" for the nearest hostile one. \
x grows to the east, and y to the south.
DIRECTION: {", ".join(DIRECTIONS)}, or a PLACE that lies that way.

After each command you are told what happened and what is new, and then how things stand. Objects, features and \
the inventory are told only when they change. A move of many turns stops when there is something to see, and you can \
give it again. Words that are no command cost no turn. Nor do these:
look: Everything that is known now.
look at PLACE: What is there.
map: The level's map, with x above it and y beside it.
inventory: Your items and spells.

When there is a question, answer it before anything else: with an option, a PLACE or a line of text, as it says, \
or with cancel.

The commands, which take no counts:
{_VERB_LINES}"""

_STOPS = {
    Stop.HOSTILE: "a hostile monster is near",
    Stop.HURT: "you were hurt",
    Stop.HUNGER: "you are hungrier",
    Stop.CONDITION: "your condition has changed",
    Stop.OBJECT: "something lies here",
    Stop.FOUND: "the map has changed",
    Stop.LOCKED: "the door is locked",
    Stop.BLOCKED: "the way is blocked",
    Stop.DISPLACED: "you are not where you meant to step",
    Stop.LIMIT: "that is as far as one command goes",
}
_HOW_TO_ANSWER = {
    QuestionKind.POSITION: "Answer with a place.",
    QuestionKind.DIRECTION: "Answer with a direction.",
    QuestionKind.TEXT: "Answer with a line of text.",
    QuestionKind.CHECKLIST: "Give one option at a time to tick it, and then confirm.",
    QuestionKind.MORE: "Confirm to read on.",
}
_MOST_LISTED, _MOST_EXITS = 12, 5
_DOORS = ("doorway", "open door", "closed door")  # those that matter are among the exits
_REQUEST = re.compile(r"(?:show |view )?(map|inventory|look|help)(?: around)?|look at (.+)", re.I)


def _line(heading: str, things: Sequence[object], most: int | None = None) -> str:
    shown = [*map(str, things[:most])]
    rest = f"; and {len(things) - len(shown)} more" if len(shown) < len(things) else ""
    return f"{heading}: {'; '.join(shown)}{rest}" if things else ""


def _joined(lines: Iterable[str], scene: Scene) -> str:
    return in_ascii("\n".join(filter(None, lines)), scene.core)


def _messages(scene: Scene) -> str:
    """The step's messages. Each is given once, with its count, since a long walk can say one thing often."""
    said = scene.core.messages()
    if scene.question and said and scene.question.text and said[-1].startswith(scene.question.text.rstrip()):
        said.pop()
    return " ".join(one if said.count(one) == 1 else f"{one} (x{said.count(one)})" for one in dict.fromkeys(said))


def _belongings(scene: Scene) -> list[str]:
    spells = zip(scene.rows("spells"), scene.obs["spells"].tolist(), strict=False)
    costs = [f"{row} ({5 * facts[Spell.LEVEL]} energy, {facts[Spell.FAILURE]}% fail)" for row, facts in spells]
    return [_line("Inventory", scene.rows("inventory")) or "Inventory: nothing", _line("Spells", costs)]


def _news(scene: Scene, told: Told) -> list[str]:
    """What has changed since the agent was last told, which `told` then holds."""
    stats, is_first = scene.stats, not told
    others = zip(("Dex", "Con", "Int", "Wis", "Cha"), stats[c.NLE_BL_DEX :], strict=False)
    attributes = [f"Str {status.strength(stats[c.NLE_BL_STR125])}", *(f"{name} {value}" for name, value in others)]
    level, carried = (stats[c.NLE_BL_DNUM], stats[c.NLE_BL_DLEVEL]), dict(scene.rows("inventory"))
    if told.get("level") != level:
        told.update(level=level, Features=[], Objects=[])
    if is_first:
        character = scene.core.identity()
        words = [NAMES[part][code].split()[0] for part in reversed(NAMES) if (code := character[part])]
        lines = [f"You are a {' '.join(words)}: {', '.join(attributes)}"]
        lines += _belongings(scene)
    else:
        changed = [f"{letter} - {name}" for letter, name in carried.items() if told["carried"].get(letter) != name]
        gone = [f"{letter} - {name}" for letter, name in told["carried"].items() if letter not in carried]
        lines = [_line("Now carried", changed), _line("No longer carried", gone)]
        lines.append(_line("Now", [one for one in attributes if one not in told["attributes"]]))
    features = [one for one in scene.features if one.name not in _DOORS and "stairs" not in one.name]
    for heading, things in (("Features", features), ("Objects", scene.objects)):
        new = [str(one) for one in things if str(one) not in told[heading]]
        lines.append(_line(heading if is_first else f"New {heading.lower()}", new, None if is_first else _MOST_LISTED))
        told[heading] = [*told[heading], *new][-200:]
    told.update(carried=carried, attributes=attributes)
    return lines


def _with_direction(thing: Thing, scene: Scene) -> str:
    way = scene.direction_to(thing.cell) if steps_between(scene.cell, thing.cell) == 1 else None
    return str(thing) if way is None else f"{thing} (beside you, {DIRECTIONS[way]})"


def _with_reach(thing: Thing, scene: Scene) -> str:
    in_reach = thing.cell == scene.cell or scene.obs["cell_mask"][thing.cell[::-1]]
    return str(thing) if in_reach else f"{thing} (no known way)"


def _question(question: Question, scene: Scene) -> list[str]:
    lines = [f"Question: {question.text or 'Choose.'}"]
    if question.kind not in (QuestionKind.TEXT, QuestionKind.DIRECTION):
        ticked = question.chosen if question.kind is QuestionKind.CHECKLIST else ()
        lines += [f"  {row}{' (ticked)' * (at in ticked)}" for at, row in enumerate(scene.rows("options"))]
    return [*lines, _HOW_TO_ANSWER.get(question.kind, "Answer with one of those.")]


def _state(scene: Scene) -> list[str]:
    stats = scene.stats
    figures = [
        "You are at {},{}".format(*scene.cell),
        f"HP {stats[c.NLE_BL_HP]}/{stats[c.NLE_BL_HPMAX]}",
        f"energy {stats[c.NLE_BL_ENE]}/{stats[c.NLE_BL_ENEMAX]}",
        *(f"{name} {stats[at]}" for name, at in (("AC", c.NLE_BL_AC), ("level", c.NLE_BL_XP))),
        *(f"{name} {stats[at]}" for name, at in (("depth", c.NLE_BL_DEPTH), ("turn", c.NLE_BL_TIME))),
        f"score {stats[c.NLE_BL_SCORE]}",
        *status.troubles(stats),
    ]
    lines = [", ".join(figures), *place_lines(stats, scene.hero, scene.core), _line("Here", scene.underfoot())]
    if (result := scene.core.result).terminated or result.truncated:
        return [lines[0], f"The episode is over: {scene.core.killer}." if scene.core.killer else "The episode is over."]
    lines.append(_line("Monsters", [_with_direction(one, scene) for one in scene.monsters], _MOST_LISTED))
    if scene.question is not None:
        return lines + _question(scene.question, scene)
    doors = [one for one in scene.features if one.name == "closed door" and steps_between(scene.cell, one.cell) == 1]
    lines.append(_line("Doors", [_with_direction(one, scene) for one in doors]))
    lines.append(_line("Stairs", [_with_reach(one, scene) for one in scene.features if "stairs" in one.name]))
    lines.append(_line("Exits not yet tried", exits := scene.exits(), _MOST_EXITS))
    if not scene.obs["verb_mask"][Verb.EXPLORE]:
        lines.append("Something is in the way of each." if exits else "Nothing in reach is left to explore.")
        if not scene.obs["verb_mask"][Verb.GO_DOWN]:
            open_ends = {one.cell for one in exits}
            ends = ["{},{}".format(*one.cell) for one in scene.dead_ends() if one.cell not in open_ends]
            lines.append(_line("Dead ends, where a search may find a way", ends, _MOST_LISTED))
    return lines


def report(scene: Scene, told: Told, reply: str | None = None) -> str:
    """Two paragraphs: what has happened, and how things stand. A `reply` takes the place of the step's messages."""
    stop = _STOPS.get(scene.core.result.stopped)
    happened = [reply] if reply else [_messages(scene), f"Stopped: {stop}." if stop and told else ""]
    first = _joined([*happened, *_news(scene, told)], scene)
    return f"{first or 'Done.'}\n\n{_joined(_state(scene), scene)}"


def _map(scene: Scene) -> str:
    """The known part of the map. The two lines above it have the tens and the ones of x."""
    rows = map_rows(scene.obs["chars"], scene.obs["glyphs"])
    if not (ys := [y for y, row in enumerate(rows) if row]):
        return "Nothing is known of the map."
    xs = np.arange(min(len(rows[y]) - len(rows[y].lstrip()) for y in ys), max(map(len, rows)))
    rulers = ["   " + "".join(map(str, digits)) for digits in (xs // 10, xs % 10)]
    return "\n".join([*rulers, *(f"{y:2} {rows[y][xs[0] :].decode()}".rstrip() for y in range(ys[0], ys[-1] + 1))])


def reply_to(text: Any, scene: Scene) -> str | None:
    """The answer to words that only ask to see something, or None if these don't. It can raise `Refusal`."""
    if not (request := _REQUEST.fullmatch(tidied(text))):
        return None
    what = (request[1] or request[2]).lower().removeprefix("the ")
    if what == "look":
        return _joined(
            [*_news(scene, {}), _line("All monsters", scene.monsters) * (len(scene.monsters) > _MOST_LISTED)], scene
        )
    if what in ("map", "inventory", "help"):
        return _joined({"map": [_map(scene)], "inventory": _belongings(scene), "help": [INSTRUCTIONS]}[what], scene)
    x, y = places_for(what, scene)[0]
    shown, ground = scene.core.describe(x, y), GROUND[scene.obs["terrain"][y, x]]
    return _joined([f"At {x},{y}: {shown + '. The ground: ' if shown else ''}{ground}."], scene)
