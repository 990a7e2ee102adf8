"""Which hero a Config asks for, and what it takes to get that one.

As on NLE, `character` reaches the engine as the end of the hero's name. So a name among the options would drop it, as
would wizard mode, which has a name of its own. And the name's end overrides any option such as "role:val".
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from nlewrap._core.settings.config import Config
from nlewrap._core.settings.options import CHARACTER_OPTIONS, Option, first, is_wizard_mode, parse, part_set_by
from nlewrap._gamedata import characters
from nlewrap._gamedata.characters import RANDOM, UNSET

_LONGEST_NAME = 31  # NetHack cuts off the rest


def as_nle_passes(character: str, options: Sequence[str], wizard: bool) -> tuple[str, tuple[str, ...]]:
    """A Config's character, and options to add, that give the hero whom NLE makes of any `character`."""
    if wizard and character != "@":
        return UNSET, ()
    with contextlib.suppress(ValueError):
        is_whole = len(f"Agent-{character}") <= _LONGEST_NAME
        if (str(characters.parse(character)) == "@") == (character == "@") and is_whole:
            return character, ()
    return UNSET, () if first(parse(options), "name") else (f"name:Agent-{character}",)


def _parts_of(character: str) -> dict[str, str]:
    return {part: code for part, code in characters.parse(character)._asdict().items() if code}


class Hero:
    """The parts of the character that a Config chooses: by `character`, by the end of a name, and by options."""

    def __init__(self, config: Config, rc_options: Sequence[Option]) -> None:
        self._config, self._given = config, parse(config.options)
        self._name = first(self._given, "name")
        self._is_wizard = config.wizard or any(map(is_wizard_mode, (*self._given, *rc_options)))
        self._in_character, self._in_name = _parts_of(config.character), {}
        with contextlib.suppress(ValueError):  # `conflict_with` reports it
            self._in_name = _parts_of(self._name.value.partition("-")[2]) if self._name else {}
        if self._is_wizard and self._in_name.get("role") == RANDOM:  # which goes with the name, and yields
            del self._in_name["role"]
        self._in_options = dict(filter(None, map(part_set_by, reversed(self._given))))
        self._named = {part: code for part, code in self._in_character.items() if code != RANDOM}  # "@" yields
        self._wanted = self._in_options | self._in_name | self._named

    def missing_options(self) -> list[str]:
        """The options that give the engine the parts that would not reach it."""
        added, arriving = [], self._in_name if self._name else self._in_character
        if self._config.wizard:  # `engine_options_of` then passes the character, unless an option is "role:..."
            has_role = "role" in self._in_name or any(one.startswith("role:") for one in self._config.options)
            arriving = {} if has_role else self._in_character
        elif not self._name and arriving.get("role") == RANDOM and first(self._given, "role"):
            added, arriving = ["name:Agent"], {}
        elif self._is_wizard:
            arriving = {}
        missing = {part for part, code in self._wanted.items() if arriving.get(part) != code} - self._in_options.keys()
        return added + [f"{name}:{self._wanted[part]}" for part, name in CHARACTER_OPTIONS.items() if part in missing]

    def conflict_with(self, option: Option, is_from_file: bool = False) -> str | None:
        """Why this option and the other settings can't all hold, if they can't."""
        if option.name == "playmode" and self._config.wizard and not is_wizard_mode(option):
            return "it conflicts with wizard=True; give one or the other"
        if option.name == "name":
            return self._conflict_with_name(option.value)
        if found := part_set_by(option):
            # A file chooses a role only where the argument is just "@".
            overrides_file = is_from_file and self._config.character != "@"
            return self._conflict_with_parts(dict([found]), self._in_character if overrides_file else self._named)
        ruled_out = part_set_by(option._replace(value=option.value.removeprefix("!").removeprefix("no")))
        return "it rules out the hero that is asked for" if ruled_out and ruled_out in self._wanted.items() else None

    def _conflict_with_name(self, name: str) -> str | None:
        own, _, ending = name.partition("-")
        if self._is_wizard and own.lower() not in ("agent", "wizard"):
            return 'in wizard mode the hero is always called "wizard"'
        if ending and len(name.encode(errors="replace")) > _LONGEST_NAME:
            return f"NetHack reads only {_LONGEST_NAME} letters of a name; give the character as character="
        try:
            return self._conflict_with_parts(_parts_of(ending), self._named) if ending else None
        except ValueError as error:
            return f"what follows a hyphen is the character, and NetHack would replace a part of a {error}"

    def _conflict_with_parts(self, parts: dict[str, str], fixed: dict[str, str]) -> str | None:
        if any(fixed.get(part, code) != code for part, code in parts.items()):
            return f'it conflicts with character={self._config.character!r}; pass character="@" to let it choose'
        if any(self._in_name.get(part, code) != code for part, code in parts.items()):
            return "it conflicts with the character at the end of the name"
        whole = characters.Character(**self._wanted | parts)
        return None if characters.is_possible(whole) else f"NetHack has no such combination as {whole}"
