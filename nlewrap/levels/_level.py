"""A compiled level, and the cache of them."""

from __future__ import annotations

import itertools
import os
import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

from nlewrap._native import check, ffi, lib
from nlewrap._util.calls import warn_from_outside
from nlewrap._util.files import StrPath, read_at_most
from nlewrap._util.pickling import builders, reduced
from nlewrap.levels._compiler import MAX_BATCH, MAX_SOURCE_SIZE, Compiled, compile_each

LevelMaker = Callable[[int], str]
"""Gives the text of the level for the episode with that core seed: always the same for the same seed."""

_MOST_CACHED = 2048
_LARGEST_CACHED = 16 * 1024
_cache: OrderedDict[str, Level] = OrderedDict()


class Level:
    """An immutable level, ready to play. Get one from `Level.compile`. It pickles as its source."""

    __slots__ = ("_native", "_source")
    _native: Any
    _source: str

    def __init__(self) -> None:
        raise TypeError("get a Level from Level.compile()")

    @overload
    @staticmethod
    def compile(des: StrPath | Level) -> Level: ...  # type: ignore[overload-overlap]

    @overload
    @staticmethod
    def compile(des: Iterable[StrPath | Level]) -> list[Level]: ...

    @staticmethod
    def compile(des: Any) -> Level | list[Level]:
        """Compiles one level, or many at a tenth of the cost each. The compiler's warnings become Python's.

        Args:
            des: A level's text or the path of a .des file, or a sequence of those. A string is a path unless it has
                a line break or a double quote. Each has one level, under any name, in at most 256 KiB.

        Returns:
            A level, or for a sequence a list of them.

        Raises:
            ValueError: For a bad level, with its line and the compiler's message.
            OSError: If a file can't be read, or the compiler takes over 20 seconds.
        """
        if isinstance(des, str | bytes | os.PathLike | Level | Mapping) or not isinstance(des, Iterable):
            return next(_levels_of([des], None))
        given, levels = iter(des), list[Level]()
        while batch := list(itertools.islice(given, MAX_BATCH)):
            levels += _levels_of(batch, len(levels))
        return levels

    @property
    def source(self) -> str:
        """The text that it was compiled from."""
        return self._source

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Level) and other._source == self._source

    def __hash__(self) -> int:
        return hash(self._source)

    def __deepcopy__(self, memo: dict[int, Any]) -> Level:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("level", source=self._source)

    def __repr__(self) -> str:
        return f"<Level of {len(self._source.splitlines())} lines>"


def _is_path(des: Any) -> bool:
    return isinstance(des, os.PathLike) or (isinstance(des, str) and bool(re.fullmatch(r'[^"\n\r]{1,4096}', des)))


def _source_of(des: Any) -> str:
    if not isinstance(des, str | os.PathLike):
        raise TypeError(f"a level must be a Level, its text or the path of a .des file, not {type(des).__name__}")
    try:  # as bytes, since `plain_text` must see the line ends as they are
        data = read_at_most("the level", des, 4 * MAX_SOURCE_SIZE) if _is_path(des) else None
    except OSError as error:
        why = ", as it has no line break or double quote" * isinstance(des, str)
        raise OSError(error.errno, f"the level was taken for a path{why}. {error.strerror}", error.filename) from None
    return str(des) if data is None else data.decode("utf-8-sig", "surrogateescape")


def _levels_of(given: list[Any], first: int | None) -> Iterator[Level]:
    """Compiles some of a user's levels, up to the first bad one. `first` is their position in a longer sequence."""
    compiled = levels_from([_source_of(one) for one in given if not isinstance(one, Level)])
    for position, one in enumerate(given, first or 0):
        level = one if isinstance(one, Level) else next(compiled)
        if isinstance(level, ValueError):
            place = "" if first is None else f" at position {position}"
            raise ValueError(f"bad level{place}, taken for {f'the file {one}' if _is_path(one) else 'text'}: {level}")
        yield level


def _new_level(source: str, compiled: Compiled) -> Level:
    level = object.__new__(Level)
    native = lib.nw_level_new(compiled.code, len(compiled.code), source.encode(errors="surrogatepass"))
    check(lib.NW_OK if native else lib.NW_NO_MEMORY)
    level._native, level._source = ffi.gc(native, lib.nw_level_free), source
    for message in compiled.warnings:
        warn_from_outside(f"the level compiler says: {message}", UserWarning)
    return level


def levels_from(sources: Sequence[str]) -> Iterator[Level | ValueError]:
    """Gives each text's level, or what is wrong with it. A caller that stops early saves the work for the rest."""
    found: dict[str, Any] = {source: _cache.get(source) for source in sources}
    compiled = compile_each([source for source, level in found.items() if level is None])
    for source in sources:
        if found[source] is None:
            result = next(compiled)
            found[source] = _new_level(source, result) if isinstance(result, Compiled) else result
        if isinstance(found[source], Level) and len(source) <= _LARGEST_CACHED:
            _cache.pop(source, None)
            _cache[source] = found[source]
            if len(_cache) > _MOST_CACHED:
                _cache.popitem(last=False)
        yield found[source]


def level_from(source: str) -> Level:
    """Compiles a text that must not be taken for a path, such as one from a replay."""
    (level,) = levels_from([source])
    if isinstance(level, ValueError):
        raise ValueError(f"bad level: {level}")
    return level


def source_in(native: Any) -> str | None:
    """The text of an `nw_level`, which may be NULL."""
    return ffi.string(lib.nw_level_source(native)).decode(errors="surrogatepass") if native else None


def checked_level(level: Any) -> Level | LevelMaker | None:
    """Interprets a `level` argument."""
    if level is None or callable(level):
        return level  # type: ignore[no-any-return]
    if not isinstance(level, str | os.PathLike | Level):
        raise TypeError(f"level must be a Level, its text, a path or a level maker, not {type(level).__name__}")
    return Level.compile(level)


builders["level"] = level_from
