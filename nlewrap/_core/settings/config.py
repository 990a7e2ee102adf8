"""What decides which game is played, besides the seeds: checked once, then shared by every game that has it."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nlewrap._gamedata import characters
from nlewrap._native import ENGINE_FOLDER, check, ffi, lib, text
from nlewrap.errors import EngineError

MAX_OPTIONS = 500  # the engine parses them recursively
MAX_OPTIONS_LENGTH = 32_000
MAX_RC_SIZE = 256 * 1024
MAX_DATA_FILES: int = lib.NW_MAX_DATA_FILES
MAX_DATA_SIZE = 16 * 1024 * 1024

# The arguments that are on or off, and go to the members of `nw_settings` with their names, but for the first.
SWITCHES = ("wizard", "spawn_monsters", "fix_moon_phase")
FAST_PATHS = {
    name.removeprefix("NW_FAST_").lower(): getattr(lib, name) for name in dir(lib) if name.startswith("NW_FAST_")
}


@dataclass(frozen=True)
class Config:
    """A game's settings, as replays store them. `make_config` makes one from a user's arguments."""

    character: str
    options: tuple[str, ...]
    defaults: tuple[str, ...]  # options that the rc file may override
    rcfile: str  # its text
    wizard: bool
    spawn_monsters: bool
    fix_moon_phase: bool
    descriptions: str  # "nle" only where they change the game: if they are selected, or with levels
    data_files: tuple[tuple[str, bytes], ...]
    terminal: bool
    fast_paths: int
    has_levels: bool = False  # each episode has its own first level, in MiniHack's small dungeon

    def __post_init__(self) -> None:
        if self.descriptions not in ("pure", "nle"):
            raise ValueError(f'descriptions must be "pure" or "nle", not {self.descriptions!r}')
        for options in (self.options, self.defaults):
            _check_options(options)
        if len(self.rcfile) > MAX_RC_SIZE:
            raise ValueError(f"rcfile is over the limit of {MAX_RC_SIZE // 1024} KiB")
        if "\0" in self.rcfile:
            line = self.rcfile.count("\n", 0, self.rcfile.index("\0")) + 1
            raise ValueError(f"rcfile, line {line}: it has a NUL byte; save the file as UTF-8")
        if len(self.data_files) > MAX_DATA_FILES or sum(len(data) for _, data in self.data_files) > MAX_DATA_SIZE:
            raise ValueError(f"data_files is over the limit of {MAX_DATA_FILES} files or {MAX_DATA_SIZE >> 20} MiB")
        for name, _ in self.data_files:
            if self.has_levels and name in ("nhdat", "dungeon", "mylevel.lev"):
                raise ValueError(f"data_files can't replace {name!r} in a game that has a level of its own")
            if not re.fullmatch(r"[\w.+-]{1,64}", name, re.ASCII):
                raise ValueError(f'bad name {name!r} in data_files: give a plain name, such as "nhdat" or "oracle.lev"')


def _check_options(options: tuple[str, ...]) -> None:
    joined = ",".join(options)
    if joined.count(",") >= MAX_OPTIONS or len(joined) > MAX_OPTIONS_LENGTH:
        raise ValueError(f"options is over the limit of {MAX_OPTIONS} options or {MAX_OPTIONS_LENGTH:,} characters")
    for option in options:
        if "\0" in option or "\n" in option:
            raise ValueError(f"bad option {option!r}: it has a NUL or a line break")
        if option.startswith(("@", "/", "\\")):
            raise ValueError(f"bad option {option!r}: to read options from a file, pass rcfile=")


def fast_paths_in_use() -> int:
    """The bits of all fast paths but those that the environment variable NLEWRAP_PLAIN names."""
    bits: int = FAST_PATHS["all"]
    for name in filter(None, os.environ.get("NLEWRAP_PLAIN", "").split(",")):
        if name not in FAST_PATHS:
            raise ValueError(f"NLEWRAP_PLAIN names {name!r}, which is none of {', '.join(FAST_PATHS)}")
        bits &= ~FAST_PATHS[name]
    return bits


def engine_options_of(config: Config) -> tuple[list[str], list[str]]:
    """The options to apply before the rc file, and after it. Within each, the first has its way."""
    before, after = list(config.defaults), list(config.options)
    if config.character == "@" and config.rcfile:
        before += [f"{part}:random" for part in ("role", "race", "gender", "align")]
        after.append("name:Agent")
    else:
        after.append(f"name:Agent-{config.character}")
        if config.character == "@":
            after += [f"{part}:random" for part in ("race", "gender", "align") if not _sets(config.options, part)]
    if config.wizard:
        after.append("playmode:debug")
        # Wizard mode replaces the name, and with it the character that the name carries.
        if config.character != "@" and not _sets(config.options, "role"):
            parts = zip(("role", "race", "gender", "align"), characters.parse(config.character), strict=True)
            after += [f"{part}:{code}" for part, code in parts if code]
    return before, after


def _sets(options: Sequence[str], name: str) -> bool:
    return any(option.startswith(f"{name}:") for option in options)


def _c_string(string: str) -> Any:
    return ffi.new("char[]", string.encode("utf-8", "surrogateescape"))


@functools.cache
def engine_file(name: str) -> bytes:
    return (ENGINE_FOLDER / name).read_bytes()


def _try_on_engine(config: Config, before: Sequence[str], rc: str, after: Sequence[str]) -> tuple[int, Any, str, int]:
    # The engine would drop a last line that ends in a backslash, unless a blank one follows.
    texts = {"base_options": ",".join(before), "rc": rc and f"{rc}\n\n", "options": ",".join(after)}
    texts = {name: _c_string(string) for name, string in texts.items()}
    contents = {"symbols": engine_file("symbols"), **dict(config.data_files)}
    if config.has_levels:
        contents["nhdat"] = engine_file("small-nhdat")
    files = [
        {"name": _c_string(name), "bytes": ffi.from_buffer(data), "size": len(data)} for name, data in contents.items()
    ]
    table = ffi.new("nw_data_file[]", files)
    settings = ffi.new(
        "nw_settings *",
        {
            **texts,
            "data_files": table,
            "data_file_count": len(files),
            **{name: getattr(config, name) for name in SWITCHES[1:]},
            "terminal": config.terminal,
            "nle_descriptions": config.descriptions == "nle",
            "fast_paths": config.fast_paths,
        },
    )
    made, message, line = ffi.new("nw_config **"), ffi.new("char[]", lib.NW_MESSAGE_SIZE), ffi.new("int32_t *")
    status = lib.nw_config_new(settings, made, message, line)

    # It can run while the interpreter exits, when this module's names are gone.
    def free(handle: Any, release: Any = lib.nw_config_free, keep_alive: object = (texts, files, table)) -> None:
        release(handle)

    return status, None if status else ffi.gc(made[0], free), text(message), line[0]


def complaint_about(config: Config, rc: str) -> tuple[int, str]:
    """The line of the engine's first complaint about this rc file, and its text. The line is 0 if there is none."""
    status, _, complaint, line = _try_on_engine(config, config.defaults, rc, ["name:Agent"])
    return (line, complaint) if status == lib.NW_BAD_OPTION and line else (0, "")


def _bad_options(config: Config) -> list[str]:
    """A complaint for each bad option. The engine stops at the first, and does not always quote it."""
    options = dict.fromkeys(one for joined in config.options for one in joined.split(","))
    tries = {one: _try_on_engine(config, (), "", ["time", one, "name:Agent"]) for one in options}
    return [f"bad option {one[:200]!r}: {complaint}" for one, (status, _, complaint, _) in tries.items() if status]


@functools.lru_cache(maxsize=128)
def native_config(config: Config) -> Any:
    before, after = engine_options_of(config)
    status, handle, complaint, line = _try_on_engine(config, before, config.rcfile, after)
    if status == lib.NW_BAD_OPTION and line:
        raise ValueError(f"rcfile, line {line}: {complaint}")
    if status == lib.NW_BAD_OPTION:
        raise ValueError("; ".join(_bad_options(config)) or f"bad options: {complaint}")
    if status == lib.NW_FAULT:
        raise EngineError(f"NetHack failed to start with this configuration: {complaint}")
    check(status)
    return handle


def key_commands(config: Config) -> list[int]:
    """For each key, a number that stands for its command."""
    handle = native_config(config)
    layout = lib.nw_config_key_layout(handle)
    commands = list(layout.commands)
    for direction, key in enumerate(layout.steps, 1):  # a move goes before the key's command
        commands[ord(chr(key).upper())] = -direction - len(layout.steps)
        commands[key] = -direction
    return commands
