"""What decides which game is played, besides the seeds: checked once, then shared by every game that has it."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nlewrap._gamedata import characters
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._native import ENGINE_FOLDER, check, ffi, lib, text
from nlewrap._util.checks import strings
from nlewrap._util.files import StrPath, read_at_most
from nlewrap.errors import EngineError

MAX_OPTIONS = 500  # the engine parses them recursively
MAX_OPTIONS_LENGTH = 32_000
MAX_RC_SIZE = 256 * 1024
MAX_RC_SECTIONS = 100
MAX_DATA_SIZE = 16 * 1024 * 1024

FAST_PATHS = {
    name.removeprefix("NW_FAST_").lower(): getattr(lib, name) for name in dir(lib) if name.startswith("NW_FAST_")
}


@dataclass(frozen=True)
class Config:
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
        if (
            len(self.data_files) > lib.NW_MAX_DATA_FILES
            or sum(len(data) for _, data in self.data_files) > MAX_DATA_SIZE
        ):
            raise ValueError(
                f"data_files is over the limit of {lib.NW_MAX_DATA_FILES} files or {MAX_DATA_SIZE >> 20} MiB"
            )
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
    """All but those that the environment variable NLEWRAP_PLAIN names."""
    bits: int = FAST_PATHS["all"]
    for name in filter(None, os.environ.get("NLEWRAP_PLAIN", "").split(",")):
        if name not in FAST_PATHS:
            raise ValueError(f"NLEWRAP_PLAIN names {name!r}, which is none of {', '.join(FAST_PATHS)}")
        bits &= ~FAST_PATHS[name]
    return bits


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
) -> Config:
    """Turns a user's arguments into a Config, and tries it on the engine."""
    rc_bytes = b"" if rcfile is None else read_at_most("rcfile", rcfile, MAX_RC_SIZE)
    if len(rc_bytes) > MAX_RC_SIZE:
        raise ValueError(f"rcfile {rcfile} is over the limit of {MAX_RC_SIZE // 1024} KiB")
    rc_text = re.sub(r"\r\n?", "\n", rc_bytes.decode("utf-8-sig", "surrogateescape"))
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
    try:
        native_config(config)
    except _BadRcLine as error:
        raise ValueError(f"{rcfile}, {error}") from None
    return config


class _BadRcLine(ValueError):
    pass


def _engine_options(config: Config) -> tuple[list[str], list[str]]:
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
def _engine_file(name: str) -> bytes:
    return (ENGINE_FOLDER / name).read_bytes()


def _try_on_engine(config: Config, before: Sequence[str], rc: str, after: Sequence[str]) -> tuple[int, Any, str, int]:
    # The engine would drop a last line that ends in a backslash, unless a blank one follows.
    texts = {"base_options": ",".join(before), "rc": rc and f"{rc}\n\n", "options": ",".join(after)}
    texts = {name: _c_string(string) for name, string in texts.items()}
    contents = {"symbols": _engine_file("symbols"), **dict(config.data_files)}
    if config.has_levels:
        contents["nhdat"] = _engine_file("small-nhdat")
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
            "spawn_monsters": config.spawn_monsters,
            "fix_moon_phase": config.fix_moon_phase,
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


def _bad_statement(rc: str, last_line: int, complaint: str) -> _BadRcLine:
    """The engine complains once it has read all of a statement's continuation lines."""
    lines = rc.split("\n")[:last_line]
    first = len(lines)
    while first > 1 and lines[first - 2].endswith("\\"):
        first -= 1
    place = f"line {first}" if first == len(lines) else f"lines {first} to {len(lines)}"
    shown = " ".join(line.strip(" \t\\") for line in lines[first - 1 :]).strip()
    return _BadRcLine(f"{place}: {complaint}: {shown[:200]!r}")


def _try_each_section(config: Config, before: Sequence[str], after: Sequence[str]) -> None:
    """CHOOSE picks a section at random, so a bad line in one would otherwise fail some later reset."""
    choices = list(re.finditer(r"^[ \t]*CHOOSE[ \t]*[=:](.*[^\\\n])$", config.rcfile, re.IGNORECASE | re.MULTILINE))
    sections = [(choice.span(1), name) for choice in choices for name in choice[1].rstrip().split(",")]
    if len(sections) > MAX_RC_SECTIONS:
        raise ValueError(f"rcfile is over the limit of {MAX_RC_SECTIONS} sections to CHOOSE from")
    for (start, end), name in sections:
        rc = config.rcfile[:start] + name + config.rcfile[end:]
        status, _, complaint, line = _try_on_engine(config, before, rc, after)
        if status == lib.NW_BAD_OPTION and line:
            raise _bad_statement(config.rcfile, line, complaint)


@functools.lru_cache(maxsize=128)
def native_config(config: Config) -> Any:
    before, after = _engine_options(config)
    status, handle, complaint, line = _try_on_engine(config, before, config.rcfile, after)
    if status == lib.NW_BAD_OPTION and line:
        raise _bad_statement(config.rcfile, line, complaint)
    if status == lib.NW_BAD_OPTION:
        # The engine's complaint does not always quote the option.
        culprits = (one for one in config.options if _try_on_engine(config, (), "", [f"{one},name:Agent"])[0])
        culprit = next(culprits, None)
        raise ValueError(
            f"bad options: {complaint}" if culprit is None else f"bad option {culprit[:200]!r}: {complaint}"
        )
    if status == lib.NW_FAULT:
        raise EngineError(f"NetHack failed to start with this configuration: {complaint}")
    check(status)
    _try_each_section(config, before, after)
    return handle
