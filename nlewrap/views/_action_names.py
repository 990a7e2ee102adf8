"""From an action in words to the keys that do it, however the options have bound them."""

from __future__ import annotations

import difflib
import re
import reprlib
from collections.abc import Mapping
from typing import Any

from nlewrap._core.reading import KeyLayout, Situation
from nlewrap._gamedata import actions as keys
from nlewrap._gamedata.key_names import COMPASS, LITERAL, MOVES, NAMES, WIZARD_NAMES
from nlewrap.prompt import Choice, Prompt, PromptKind

_LONGEST_LINE = 80  # the game refuses more
_LARGEST_COUNT = 32_767
_LONGEST_ACTION = 10_000

# At any other prompt, or for any other name, the key would be taken as a letter: "northwest" as "yes".
_ANSWERS = {
    PromptKind.DIRECTION: {*COMPASS.values(), "up", "down"},
    PromptKind.POSITION: {*MOVES, "up", "down"},  # the last two go to the stairs
}
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# Where BALROG and nle-language-wrapper have other names.
_SYNONYMS = {
    **{f"far {way}": f"run {way}" for way in COMPASS.values()},
    **{word: str(digit) for digit, word in enumerate(_DIGITS)},
    "turnundead": "turn",
}
_COUNTED = re.compile(r"(?P<count>[0-9]+) +(?P<action>\S.*)|(?P<action_first>.*\S) +(?P<count_last>[0-9]+)")


def _key_named(name: str, usual_key: int, layout: KeyLayout, actions: Mapping[int, int]) -> int | None:
    """The key that a name is bound to. Of several, it prefers one that is an action."""
    bound = [usual_key] if name in LITERAL else layout.keys_for(usual_key)
    return min(bound, key=lambda key: key not in actions, default=None)


def names_of(actions: Mapping[int, int], layout: KeyLayout, wizard: bool) -> tuple[str, ...]:
    """The names whose keys are actions. `actions` has the action for each key that has one."""
    names = WIZARD_NAMES if wizard else NAMES
    return tuple(name for name, key in names.items() if _key_named(name, key, layout, actions) in actions)


def samples_of(actions: Mapping[int, int]) -> tuple[str, ...]:
    """The texts that are an action whatever the prompt: those that name a key, and not a command."""
    texts = {key: chr(key) for key in range(ord(" "), ord("~") + 1)} | {NAMES[name]: name for name in ("enter", "esc")}
    return tuple(texts[key] for key in actions if key in texts) or tuple(map(chr, actions))


def action_for(text: Any, actions: Mapping[int, int], situation: Situation) -> int | bytes:
    """The index of the action that a text stands for, or its string of keys.

    Raises ValueError if it is none in this situation.
    """
    if not isinstance(text, str):
        raise ValueError(f'an action must be a string, such as "north", not {reprlib.repr(text)}')
    if len(text) > _LONGEST_ACTION:
        raise ValueError(f"an action is at most {_LONGEST_ACTION:,} characters, not {len(text):,}")
    pressed = _Reader(actions, situation).keys_for(text)
    for key in pressed:
        if key not in actions:
            raise ValueError(f"{text!r} needs the key {chr(key)!r}, which is not among this env's actions")
    return actions[pressed[0]] if len(pressed) == 1 else pressed


def _is_named(choice: Choice, text: str) -> bool:
    """Whether `text` is the choice's text or line. One character is always a key, as "A" must not choose "a"."""
    if len(text) < 2:
        return False
    line = re.fullmatch(r"(\S) [-+#] (.+)", text)
    names = [text, line[2]] if line and ord(line[1]) == choice.key else [text]
    return any(len(name) > 1 and name.lower() == choice.text.strip().lower() for name in names)


def _choices_with(words: str, prompt: Prompt) -> list[Choice]:
    """The choices that have these words. Raises ValueError if their texts differ."""
    phrase = re.compile(rf"(?<!\w){re.escape(words)}(e?s)?(?!\w)", re.IGNORECASE)
    found = [one for one in prompt.choices if phrase.search(one.text)]
    if len({one.text for one in found}) > 1:
        listed = "; ".join(f"{one.key:c} - {one.text}" for one in found[:10])
        raise ValueError(f"{words!r} fits {len(found)} choices: {listed}")
    return found


def _choosing(matches: list[Choice], prompt: Prompt) -> bytes:
    """The keys that turn to the nearest match's page and choose it."""
    choice = min(matches, key=lambda one: abs(one.page - prompt.page))
    pages, way = abs(choice.page - prompt.page), "next page" if choice.page > prompt.page else "previous page"
    turn = [one.key for one in prompt.controls if one.text == way]
    if pages and not turn:
        raise ValueError(f"{choice.text!r} is on page {choice.page + 1}, and no key turns to it")
    return bytes([*turn * pages, choice.key])


class _Reader:
    """Turns a text into keys, in one situation."""

    def __init__(self, actions: Mapping[int, int], situation: Situation) -> None:
        self._actions, self._situation = actions, situation
        self._names = WIZARD_NAMES if situation.wizard else NAMES

    def keys_for(self, text: str) -> bytes:
        prompt = self._situation.prompt
        found = None if prompt is None else self._answer(text, prompt)
        if found := found or self._one_action(text) or self._counted(text.strip()):
            return found
        answers = () if prompt is None else (*prompt.choices, *prompt.controls)
        known = [
            *names_of(self._actions, self._situation.layout, self._situation.wizard),
            *(one.text for one in answers),
        ]
        close = difflib.get_close_matches(text.strip().lower()[:100], known)
        raise ValueError(f"unknown action {text[:100]!r}" + (f"; did you mean {close[0]!r}?" if close else ""))

    def _answer(self, text: str, prompt: Prompt) -> bytes | None:
        words = text.strip()
        if matches := [one for one in (*prompt.choices, *prompt.controls) if _is_named(one, words)]:
            return _choosing(matches, prompt)
        if prompt.kind is PromptKind.TEXT_ENTRY and words.lower() not in ("enter", "esc"):
            if len(text) > _LONGEST_LINE or not (text.isascii() and text.isprintable()):
                raise ValueError(f"a line is at most {_LONGEST_LINE} printable ASCII characters, not {text[:100]!r}")
            return f"{text}\r".encode()
        is_key = len(words) <= 1 or words.isdecimal() or _SYNONYMS.get(words.lower(), words.lower()) in LITERAL
        if prompt.kind in (PromptKind.ITEM, PromptKind.MENU) and prompt.max_choices != 0 and not is_key:
            matches = _choices_with(words, prompt)
        return _choosing(matches, prompt) if matches else None

    def _one_action(self, text: str) -> bytes | None:
        situation, name = self._situation, text.strip().lower()
        name = _SYNONYMS.get(name, name)
        if name not in self._names:
            return bytes([ord(key)]) if len(key := text.strip() or text) == 1 and ord(key) < 256 else None
        usual_key = self._names[name]
        if (prompt := situation.prompt) is not None:
            if name not in LITERAL and name not in _ANSWERS.get(prompt.kind, ()):
                raise ValueError(
                    f"{text.strip()!r} is no answer to the open prompt ({prompt.text[:80]!r}): answer that first"
                )
            if name not in MOVES:  # BIND changes commands, and not answers
                return bytes([usual_key])
        if usual_key == keys.Command.ESC and situation.escape_is_meta:
            return bytes([usual_key, usual_key])
        if (bound := _key_named(name, usual_key, situation.layout, self._actions)) is None:
            raise ValueError(f"the options leave {name!r} with no key")
        return bytes([bound])

    def _counted(self, text: str) -> bytes | None:
        """The keys of an action with a count. A number alone is typed, and counts the next action."""
        count, action = text, b""
        if match := _COUNTED.fullmatch(text):
            count = match["count"] or match["count_last"]
            if not (action := self._one_action(match["action"] or match["action_first"]) or b""):
                return None
        if not (count.isascii() and count.isdecimal()):
            return None
        if len(count) > len(str(_LARGEST_COUNT)) or not bool(action) <= int(count) <= _LARGEST_COUNT:
            raise ValueError(f"a count is from 1 to {_LARGEST_COUNT:,}, not {count[:100]}")
        prompt = self._situation.prompt
        if prompt is None:
            return self._situation.layout.before_count + count.encode() + action
        if action and prompt.kind not in (PromptKind.ITEM, PromptKind.MENU):
            raise ValueError(f"{text!r} has a count, which the open prompt does not take: answer that first")
        return count.encode() + action
