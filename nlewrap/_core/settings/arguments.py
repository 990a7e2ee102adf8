"""From a user's arguments to a Config. Each one takes effect, or is named in an error.

A Config means the same in every release, since replays store it. So where one setting would cancel another, it is
mended here, by adding options.
"""

from __future__ import annotations

import dataclasses
import enum
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from nlewrap._core.settings import options as engine_options
from nlewrap._core.settings import rcfile as rc_files
from nlewrap._core.settings.config import (
    MAX_DATA_FILES,
    MAX_DATA_SIZE,
    MAX_RC_SIZE,
    SWITCHES,
    Config,
    engine_file,
    fast_paths_in_use,
    key_commands,
    native_config,
)
from nlewrap._core.settings.hero import Hero, as_nle_passes
from nlewrap._core.settings.options import Option, differ, first, idle_because, parse
from nlewrap._core.settings.settings import Settings
from nlewrap._gamedata import characters
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.files import StrPath, read_at_most, read_text
from nlewrap.errors import SettingWarning


def make_config(settings: Settings, keys: Sequence[str]) -> Config:
    """Checks the settings of the game, with these observation keys, and tries the result on the engine.

    With `as_nle` the game is the one that NLE makes of them, even if it drops some, and an error is only a warning.
    """
    rcfile, options, defaults, as_nle = settings.rcfile, settings.options, settings.default_options, settings.as_nle
    wizard, has_levels = bool(settings.wizard), settings.level is not None
    rc_text = "" if rcfile is None else read_text("rcfile", rcfile, MAX_RC_SIZE)
    files = _read_data_files({} if settings.data_files is None else settings.data_files)
    defaults_yield = options is None and bool(rc_text)
    given = () if defaults_yield else defaults if options is None else engine_options.checked(options)
    character, named = as_nle_passes(settings.character, given, wizard) if as_nle else (settings.character, ())
    describes = has_levels or any(key.startswith("screen_descriptions") for key in keys)
    config = Config(
        character=str(characters.parse(character)),
        options=(*given, *named),
        defaults=defaults if defaults_yield else (),
        rcfile=rc_text,
        descriptions="pure" if settings.descriptions == "nle" and not describes else settings.descriptions,
        data_files=tuple(sorted(files.items())),
        terminal=bool(settings.save_ttyrec_every) or any(key.startswith("tty_") for key in keys),
        fast_paths=fast_paths_in_use(),
        has_levels=has_levels,
        **{name: bool(getattr(settings, name)) for name in SWITCHES},
    )
    notes: list[str] = []
    if rc_text:
        config, skipped = rc_files.without_bad_lines(config)
        notes += [f"{rcfile}, {note}" for note in (*skipped, *_notes_on_rc_file(config))]
    native_config(config)
    errors = list(_notes_on_data_files(config))
    if options is not None or named or rc_text:
        hero = Hero(config, _rc_options(config))
        errors += [*_notes_on_options(config, hero), *_notes_on_keys(config, _meant_keys(settings))]
        if (additions := hero.missing_options()) and not as_nle:
            config = dataclasses.replace(config, options=(*config.options, *additions))
        elif additions and not wizard:
            notes.append(f"as on NLE, the hero is not the one asked for; add {additions} to options to mend that")
    if errors and not as_nle:
        raise ValueError("; also, ".join(errors))
    if errors or notes:
        warn_from_outside("\n  ".join(["Some settings will not work as written:", *errors, *notes]), SettingWarning)
    return config


def _read_data_files(given: Mapping[str, bytes | StrPath]) -> dict[str, bytes]:
    """Each file's bytes. It stops reading once they are past a limit, which a Config then refuses."""
    if not isinstance(given, Mapping):
        raise TypeError(f"data_files must be a dict from names to bytes or paths, not {type(given).__name__}")
    files, room = {}, MAX_DATA_SIZE
    for name, data in given.items():
        files[name] = data if isinstance(data, bytes) else read_at_most(f"data_files[{name!r}]", data, room)
        room -= len(files[name])
        if room < 0 or len(files) > MAX_DATA_FILES:
            break
    return files


def _rc_options(config: Config) -> list[Option]:
    return [option for statement in rc_files.statements(config.rcfile) for option in statement.options]


def _notes_on_options(config: Config, hero: Hero) -> Iterator[str]:
    given = parse(config.options)
    yield from (f"options: {note}" for note in engine_options.repeats(given))
    for option in given:
        if why := idle_because(option):
            yield f"options: {option.text!r}: {why}; take it out"
        elif note := hero.conflict_with(option):
            yield f"options: {option.text!r}: {note}"
    updates = first([*given, *reversed(_rc_options(config))], "status_updates")
    if updates is not None and not updates.is_on:
        yield f"{updates.text!r} stops blstats, apart from the position and the time, from being updated; take it out"


def _notes_on_rc_file(config: Config) -> Iterator[str]:
    """A note on each line that comes to nothing. A player's file is the bottom layer, so these are no errors."""
    hero = Hero(config, _rc_options(config))
    given = {option.name: option for option in reversed(parse(config.options))}
    for statement in rc_files.statements(config.rcfile):
        if statement.idle_because:
            yield f"{statement.place}: {statement.text[:200]!r}: {statement.idle_because}"
        for option in statement.options:
            rival = given.get(option.name)
            if rival is not None and differ(rival, option):
                note: str | None = f"it loses to {rival.text!r} in options"
            elif option.name == "name":
                is_lost = rival is None and option.value != "Agent"
                note = 'the hero stays "Agent" unless the options argument has a name' if is_lost else None
            else:
                note = idle_because(option) or hero.conflict_with(option, is_from_file=True)
            if note:
                yield f"{statement.place}: {option.text[:200]!r}: {note}"


def _meant_keys(settings: Settings) -> list[int]:
    """The keys that were chosen as actions for their usual meanings. The Challenge has them all."""
    chosen = () if settings.actions is None or settings.task == "NetHackChallenge" else settings.actions
    return [int(key) for key in chosen if isinstance(key, enum.IntEnum)]


def _notes_on_keys(config: Config, action_keys: Iterable[int]) -> Iterator[str]:
    usual = key_commands(dataclasses.replace(config, options=(), defaults=(), rcfile=""))
    commands = key_commands(config)
    if changed := "".join(chr(key) for key in action_keys if commands[key] != usual[key]):
        yield (
            f"number_pad or BIND gives the keys {changed!r} other meanings, and the actions still press them; "
            "take it out, or pass actions= with the keys that you want"
        )


def _notes_on_data_files(config: Config) -> Iterator[str]:
    """A note on each file that NetHack would never read. With another dungeon it might read any."""
    names = dict(config.data_files).keys()
    if names and names.isdisjoint(("nhdat", "dungeon")):
        known = {name.decode() for name in re.findall(rb"^n(\S+) +\d+$", engine_file("nhdat")[:8192], re.MULTILINE)}
        for name in sorted(names - known - {"symbols"}):
            yield f"data_files: NetHack never reads a file called {name!r}; check its name"
