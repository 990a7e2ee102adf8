"""Runs NetHack's level compiler, `lev_comp`, in a scratch folder.

The compiler trusts its input: it has buffers of fixed sizes, and writes to a file that the level names. So it gets
only text that fits them, under a name of ours.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nlewrap._native import ENGINE_FOLDER

MAX_SOURCE_SIZE = 256 * 1024
MAX_WORD_LENGTH = 255  # of a quoted text, a name or a number
_MAP_BUFFER = 4000  # within that, the compiler itself says if a map is too large
MAX_BATCH = 512
SECONDS_ALLOWED = 20.0

_COMPILER = ENGINE_FOLDER / "lev_comp"
# Within a map, "#" is a corridor, and within quotes it is text.
_PARTS = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<map>^MAP\n[^E]*(?:E(?!NDMAP)[^E]*)*(?:ENDMAP)?)
    | (?P<text>"[^"]*")
    | '\\?.'
    | (?P<foreign>[^\t\n -~])
    | (?P<word>[\w$-]{256,}|\[[ \d%]{256,})""",
    re.MULTILINE | re.VERBOSE,
)
_INDENTED_MAP = re.compile(r"^([ \t]+)MAP[ \t]*\n(?:(?:\1.*)?\n){0,99}?[ \t]*ENDMAP", re.MULTILINE)
# A character in a map that is no terrain. The compiler skips an indent that has a tab, and a comment.
_NO_CELL = re.compile(r"^(?![ \t]*#.*[a-w]{2})[ \t]*(?![ \t]).*?([^-|}{+xABCISHKPLWTF\\#. 0-9\n])", re.MULTILINE)
_GAP = r"(?:\s|\#.*\n)*"
_HEADING = re.compile(rf'(MAZE|LEVEL){_GAP}:{_GAP}("[^"\n]*"|"/)')
_MINIHACKS_NAME = '"mylevel"'
# The compiler checks coordinates against the last map that it saw, even in another file. This puts that back.
_BETWEEN_FILES = "MAZE:\"between\",' '\nGEOMETRY:center,center\nMAP\n.\nENDMAP\n"


class Compiled(NamedTuple):
    """A level as the engine reads it, and what the compiler said of it."""

    code: bytes
    warnings: tuple[str, ...]


class _Prepared(NamedTuple):
    """A text that is safe to compile, once it has a name of ours."""

    before_name: str
    after_name: str


def plain_text(text: str) -> str:
    """A level or a map without its byte order mark, and with plain line ends, also where they were converted twice."""
    return re.sub(r"\r\r?\n|\r", "\n", text.removeprefix("\ufeff"))


def _refusal(text: str, position: int, problem: str) -> ValueError:
    line = text.count("\n", 0, position) + 1
    return ValueError(f"line {line}: {problem}")


def _dedented(block: re.Match[str]) -> str:
    return "MAP\n" + "\n".join(row.removeprefix(block[1]) for row in block[0].split("\n")[1:])


def _checked_part(part: re.Match[str]) -> str:
    text = part[0]
    if part.lastgroup == "comment":
        return ""
    if part.lastgroup == "foreign":
        raise _refusal(part.string, part.start(), f"{text!r} is not plain ASCII, so it can stand only in a quoted text")
    if part.lastgroup == "map":
        if not text.endswith("ENDMAP"):
            raise _refusal(part.string, part.start(), "this MAP has no ENDMAP")
        if len(text) > _MAP_BUFFER or max(map(len, text.split("\n"))) > MAX_WORD_LENGTH:
            raise _refusal(part.string, part.start(), "this MAP is over the limit of 76 columns and 21 rows")
        if wrong := _NO_CELL.search(part.string, part.start() + len("MAP"), part.end() - len("ENDMAP")):
            raise _refusal(part.string, wrong.start(), f"{wrong[1]!r} is no kind of terrain, so it can't be in a MAP")
    elif len(text.strip('"').encode(errors="replace")) > MAX_WORD_LENGTH:
        raise _refusal(part.string, part.start(), f"{text[:20]}... is over the limit of {MAX_WORD_LENGTH} bytes")
    return text


def _prepared(source: str) -> _Prepared:
    """Checks a level's text, and mends what the compiler would mind. Every line keeps its number."""
    if len(source) > MAX_SOURCE_SIZE:
        raise ValueError(f"it is over the limit of {MAX_SOURCE_SIZE // 1024} KiB")
    text = plain_text(source + "\n")
    if "\0" in text:
        raise _refusal(text, text.index("\0"), "it has a NUL byte; save the file as UTF-8")
    text = re.sub(r"\nMAP[ \t]+\n", "\nMAP\n", text)  # the one place where the compiler minds a trailing space
    if "\nMAP\n" not in text:  # as in a Python function
        text = _INDENTED_MAP.sub(_dedented, text)
    text = _PARTS.sub(_checked_part, text)
    return _cut_at_its_name(text)


def _cut_at_its_name(text: str) -> _Prepared:
    headings = list(_HEADING.finditer(text))
    names = [heading[2] for heading in headings]
    if len(names) > 1 and names.count(_MINIHACKS_NAME) == 1:  # MiniHack plays that one, and ignores the others
        chosen = names.index(_MINIHACKS_NAME)
        start, end = ([*(heading.start() for heading in headings), len(text)])[chosen : chosen + 2]
        return _cut_at_its_name("\n" * text.count("\n", 0, start) + text[start:end])
    if not headings or not headings[0][2].endswith('"'):
        raise ValueError("its text has no heading: a level begins with a line such as MAZE: \"name\", ' '")
    if len(headings) > 1:
        raise _refusal(text, headings[1].start(), "a second level begins here, and an episode has only one")
    return _Prepared(text[: headings[0].start(2)], text[headings[0].end(2) :])


def _run(folder: Path, files: list[str]) -> subprocess.CompletedProcess[str]:
    compiler = _COMPILER
    if not os.access(compiler, os.X_OK):  # some ways of shipping a package drop its files' modes
        compiler = Path(shutil.copy(compiler, folder))
        compiler.chmod(0o700)
    try:
        return subprocess.run(
            [compiler, *files],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=SECONDS_ALLOWED,
            start_new_session=True,  # Ctrl-C is for this process to act on
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"the level compiler was stopped after {SECONDS_ALLOWED:g} seconds") from None


def _complaint(text: str, messages: list[str], status: int) -> ValueError:
    if not messages:
        return ValueError(f"the level compiler failed without a message, with status {status}")
    number = re.match(r"line (\d+)", messages[0])
    lines = text.split("\n")[int(number[1]) - 1 :] if number else []
    return ValueError("\n".join([messages[0], *(f"    {line.strip()[:200]}" for line in lines[:1] if line.strip())]))


def _compile_together(levels: Sequence[_Prepared]) -> list[Compiled | ValueError]:
    """Compiles levels in one run. After a bad one the compiler writes no more, so the results end with it."""
    texts = [f'{level.before_name}"{number}"{level.after_name}' for number, level in enumerate(levels)]
    with tempfile.TemporaryDirectory(prefix="nlewrap-") as name:
        folder, files = Path(name), []
        (folder / "between.des").write_text(_BETWEEN_FILES)
        for number, (level, text) in enumerate(zip(levels, texts, strict=True)):
            (folder / f"{number}.des").write_bytes(text.encode(errors="surrogateescape"))
            files += ["between.des"] * ("MAZE" not in level.before_name) + [f"{number}.des"]
        ran = _run(folder, files)
        messages: dict[int, list[str]] = {}
        for number, message in re.findall(r"^(\d+)\.des: (line .*)", ran.stderr, re.MULTILINE):
            messages.setdefault(int(number), []).append(message)
        results: list[Compiled | ValueError] = []
        for number, text in enumerate(texts):
            said, output = messages.get(number, []), folder / f"{number}.lev"
            errors = [message for message in said if "WARNING" not in message]
            is_suspect = ran.returncode and not (folder / f"{number + 1}.lev").exists()
            if is_suspect and len(levels) > 1:  # whatever went wrong, a run of its own says what
                return results + _compile_together(levels[number : number + 1])
            if is_suspect or errors or not output.exists():
                return [*results, _complaint(text, errors, ran.returncode)]
            results.append(Compiled(output.read_bytes(), tuple(said)))
        return results


def compile_each(sources: Sequence[str]) -> Iterator[Compiled | ValueError]:
    """Gives each source's code, or what is wrong with it, in turn. Neither depends on the other sources.

    Raises:
        TimeoutError: If the compiler takes too long.
    """
    position, size = 0, MAX_BATCH
    while position < len(sources):
        batch, refusal = [], []
        try:
            for source in sources[position : position + size]:
                batch.append(_prepared(source))
        except ValueError as error:
            refusal = [error]
        results = _compile_together(batch) if batch else []
        results += refusal if len(results) == len(batch) else []
        yield from results
        position += len(results)
        size = min(2 * len(results), MAX_BATCH)  # so that the work lost to bad levels stays in proportion
