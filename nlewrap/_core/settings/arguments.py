"""From a user's arguments to a Config. Each one takes effect, or is named in a warning or an error.

A Config means the same in every release, since replays store it. So where one setting would cancel another, it is
mended here, by adding options.
"""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from nlewrap._core.settings import options as engine_options
from nlewrap._core.settings import rcfile as rc_files
from nlewrap._core.settings.config import (
    MAX_DATA_SIZE,
    MAX_RC_SIZE,
    Config,
    engine_file,
    fast_paths_in_use,
    key_commands,
    native_config,
)
from nlewrap._core.settings.options import CHARACTER_OPTIONS, Option, differ, first, idle_because, parse, part_set_by
from nlewrap._gamedata import characters
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.checks import strings
from nlewrap._util.files import StrPath, read_at_most, read_text
from nlewrap.errors import SettingWarning


def make_config(
    keys: Sequence[str],
    *,
    character: str,
    options: Sequence[str] | None,
    wizard: bool,
    descriptions: str,
    rcfile: StrPath | None,
    spawn_monsters: bool,
    fix_moon_phase: bool,
    data_files: Mapping[str, bytes | StrPath] | None,
    defaults: tuple[str, ...] = NETHACKOPTIONS,
    has_levels: bool = False,
    action_keys: Iterable[int] = (),
    mends_character: bool = False,
) -> Config:
    """Also tries it on the engine. `action_keys` are those that were chosen for their usual meanings.

    Without `mends_character`, an option that cancels the character gives NLE's game, and a warning.
    """
    rc_text = "" if rcfile is None else read_text("rcfile", rcfile, MAX_RC_SIZE)
    if not isinstance(data_files, Mapping | None):
        raise TypeError(f"data_files must be a dict from names to bytes or paths, not {type(data_files).__name__}")
    files = {
        name: data if isinstance(data, bytes) else read_at_most(f"data_files[{name!r}]", data, MAX_DATA_SIZE)
        for name, data in (data_files or {}).items()
    }
    defaults_yield = options is None and bool(rc_text)
    describes = has_levels or any(key.startswith("screen_descriptions") for key in keys)
    config = Config(
        character=str(characters.parse(character)),
        options=() if defaults_yield else defaults if options is None else strings("options", options),
        defaults=defaults if defaults_yield else (),
        rcfile=rc_text,
        wizard=bool(wizard),
        spawn_monsters=bool(spawn_monsters),
        fix_moon_phase=bool(fix_moon_phase),
        descriptions="pure" if descriptions == "nle" and not describes else descriptions,
        data_files=tuple(sorted(files.items())),
        terminal=any(key.startswith("tty_") for key in keys),
        fast_paths=fast_paths_in_use(),
        has_levels=has_levels,
    )
    notes = [] if options is None else [f"options: {note}" for note in _notes_on_options(config)]
    if rc_text:
        config, skipped = rc_files.without_bad_lines(config)
        notes += [f"{rcfile}, {note}" for note in (*skipped, *_notes_on_rc_file(config))]
    if options is not None or rc_text:
        if additions := _options_for_its_character(config):
            if mends_character:
                config = dataclasses.replace(config, options=(*config.options, *additions))
            else:
                notes.append(f"as on NLE, the hero is not the one asked for; add {additions} to options to mend that")
        notes += _notes_on_keys(config, action_keys)
    native_config(config)
    notes += _notes_on_data_files(config)
    if notes:
        warn_from_outside("\n  ".join(["Some settings will not work as written:", *notes]), SettingWarning)
    return config


def _named_parts(character: str) -> dict[str, str]:
    parts = characters.parse(character)._asdict()
    return {part: code for part, code in parts.items() if code not in (None, characters.RANDOM)}


def _rc_options(config: Config) -> Iterator[Option]:
    return (option for statement in rc_files.statements(config.rcfile) for option in statement.options)


def _options_for_its_character(config: Config) -> list[str]:
    """The character goes in the hero's name, as on NLE. So another name would drop it, and so would wizard mode."""
    given, wanted = parse(config.options), characters.parse(config.character)
    name, added = first(given, "name"), []
    loses_name = name is not None and "-" not in name.value
    loses_name |= any(
        one.name == "playmode" and one.value[:3] in ("deb", "wiz") for one in (*given, *_rc_options(config))
    )
    if name is None and wanted.role == characters.RANDOM and first(given, "role") and not config.wizard:
        added, loses_name = ["name:Agent"], True
    if loses_name and not config.wizard:
        added += [f"{CHARACTER_OPTIONS[part]}:{code}" for part, code in _named_parts(config.character).items()]
    return [option for option in added if first(given, option.partition(":")[0]) is None]


def _note_on(option: Option, config: Config) -> str | None:
    if why := idle_because(option):
        return f"{why}; take it out"
    part, code = part_set_by(option) or ("", "")
    name = first(parse(config.options), "name") if part else None
    if (name is None or "-" not in name.value) and _named_parts(config.character).get(part, code) != code:
        return f'it conflicts with character={config.character!r}; pass character="@" to let it choose'
    if option.name == "playmode" and config.wizard and option.value[:3] not in ("deb", "wiz"):
        return "it conflicts with wizard=True; give one or the other"
    if option.name == "name" and config.wizard and not option.value.startswith(("Agent", "wizard")):
        return 'with wizard=True the hero is always called "wizard"'
    return None


def _notes_on_options(config: Config) -> Iterator[str]:
    given = parse(config.options)
    yield from engine_options.repeats(given)
    yield from (f"{option.text!r}: {note}" for option in given if (note := _note_on(option, config)))
    name = first(given, "name")
    with contextlib.suppress(ValueError):  # NetHack ignores an ending that names no character
        in_name = _named_parts(name.value.partition("-")[2]) if name else {}
        if name and in_name and not _named_parts(config.character).items() <= in_name.items():
            yield f"{name.text!r} has a character, in place of character={config.character!r}; give it only once"
    parts = dict(filter(None, map(part_set_by, reversed(given)))) | _named_parts(config.character)
    try:
        characters.parse("-".join(parts.values()) or "@")
    except ValueError as error:
        yield f"NetHack will replace a part of a {error}"


def _notes_on_rc_file(config: Config) -> Iterator[str]:
    given = parse(config.options)
    for statement in rc_files.statements(config.rcfile):
        if statement.idle_because:
            yield f"{statement.place}: {statement.text[:200]!r}: {statement.idle_because}"
        for option in statement.options:
            note, rival = _note_on(option, config), first(given, option.name)
            if rival is not None and differ(rival, option):
                note = f"it loses to {rival.text!r} in options"
            elif rival is None and option.name == "name" and option.value != "Agent":
                note = 'the hero stays "Agent" unless the options argument has a name'
            if note:
                yield f"{statement.place}: {option.text[:200]!r}: {note}"


def _notes_on_keys(config: Config, action_keys: Iterable[int]) -> Iterator[str]:
    usual = key_commands(dataclasses.replace(config, options=(), defaults=(), rcfile=""))
    commands = key_commands(config)
    if changed := "".join(chr(key) for key in action_keys if commands[key] != usual[key]):
        yield (
            f"number_pad or BIND gives the keys {changed!r} other meanings, and the actions still press them; "
            "take it out, or pass actions= with the keys that you want"
        )


def _notes_on_data_files(config: Config) -> Iterator[str]:
    """Another dungeon can name any level."""
    names = dict(config.data_files).keys()
    if names and names.isdisjoint(("nhdat", "dungeon")):
        known = {name.decode() for name in re.findall(rb"^n(\S+) +\d+$", engine_file("nhdat")[:8192], re.MULTILINE)}
        for name in sorted(names - known - {"symbols"}):
            yield f"data_files: NetHack never reads a file called {name!r}; check its name"
