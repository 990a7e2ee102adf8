"""Reading a game's open question and its messages."""

import functools
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.symbols import DEFAULT, Symbols, read_symbols
from nlewrap._native import check, ffi, lib, text
from nlewrap.commands import Question, QuestionKind
from nlewrap.observations import Observation
from nlewrap.prompt import Choice, Prompt, PromptKind

_KINDS = {getattr(lib, f"NW_PROMPT_{kind.name}"): kind for kind in PromptKind}
_RECORD_HEADER = struct.Struct("<BBHB")
_USUAL_SIZE = 2048
_LINE, _TYPED, _SELECTED_CHOICE, _CONTROL = lib.NW_LINE, lib.NW_TYPED, lib.NW_SELECTED_CHOICE, lib.NW_CONTROL


def read_prompt(handle: Any, room: int = _USUAL_SIZE) -> Prompt | None:
    native, buffer = ffi.new("nw_prompt *"), ffi.new("char[]", room)
    check(lib.nw_env_prompt(handle, native, buffer, room))
    if not native.kind:
        return None
    size = native.size
    if size > room:
        return read_prompt(handle, size)
    records, cursor = ffi.unpack(buffer, size), (native.x, native.y)
    facts = native.page, native.page_count, native.picks, native.preset
    return _parse_prompt(native.kind, records, *facts, cursor, _symbols_in(records, handle))


def _symbols_in(text: bytes, handle: Any) -> Symbols:
    """A line about a cell of the map begins with its symbol."""
    return DEFAULT if text.isascii() else read_symbols(handle)


# The same few prompts come again and again, and parsing one costs more than a step.
@functools.lru_cache(maxsize=128)
def _parse_prompt(
    native_kind: int,
    records: bytes,
    shown_page: int,
    page_count: int,
    picks: int,
    preset: int,
    cursor: tuple[int, int],
    symbols: Symbols,
) -> Prompt:
    lines: list[list[str]] = [[] for _ in range(page_count)]
    choices: list[Choice] = []
    controls: list[Choice] = []
    typed, end = "", 0
    while end < len(records):
        role, key, page, length = _RECORD_HEADER.unpack_from(records, end)
        end += _RECORD_HEADER.size + length
        text = symbols.decode(records[end - length : end])
        if role == _LINE:
            lines[page].append(text.replace("\n", " "))  # the top line wraps a long message
        elif role == _TYPED:
            typed = text
        else:
            (controls if role == _CONTROL else choices).append(Choice(key, text, page, role == _SELECTED_CHOICE))
    kind, pages = _KINDS[native_kind], tuple(map("\n".join, lines))
    return Prompt(
        kind=kind,
        text="\n".join(pages),
        choices=tuple(choices),
        controls=tuple(controls),
        page=shown_page,
        pages=pages,
        max_choices=(0, 1, None)[picks] if kind is PromptKind.MENU else 1,
        default=preset or None,
        typed=typed,
        cursor=cursor if kind is PromptKind.POSITION else None,
    )


def read_messages(handle: Any) -> list[str]:
    buffer, size = ffi.new("char[]", lib.NW_MAX_MESSAGES_SIZE), ffi.new("size_t *")
    check(lib.nw_env_messages(handle, buffer, size))
    text = ffi.unpack(buffer, size[0])
    # A question ends with a space, for the cursor.
    return [message.rstrip() for message in _symbols_in(text, handle).decode(text).split("\0")[:-1]]


def read_mask(handle: Any, keys: bytes) -> NDArray[np.bool_]:
    mask = np.empty(len(keys), np.bool_)
    check(lib.nw_env_action_mask(handle, keys, len(keys), ffi.from_buffer("bool[]", mask)))
    return mask


def read_question(handle: Any) -> Question | None:
    words = ffi.new("nw_question_words *")
    check(lib.nw_env_question(handle, words))
    if not words.kind:
        return None
    rows = range(words.option_count)
    options, chosen = tuple(text(words.options[row]) for row in rows), tuple(row for row in rows if words.chosen[row])
    return Question(QuestionKind(words.kind), text(words.text), options, chosen)


def flat_mask(masks: Observation) -> NDArray[np.bool_]:
    """The four parts' masks end to end, as MaskablePPO takes them. An argument is allowed if any verb allows it."""
    cells = masks["cell_mask"]
    arguments: list[Any] = [
        masks["choice_mask"].any(-2),
        masks["direction_mask"].any(-2),
        cells.reshape(*cells.shape[:-2], -1),
    ]
    for part in arguments:
        part[..., 0] |= ~part.any(-1)
    return np.concatenate([masks["verb_mask"], *arguments], -1)
