"""NetHack's options as users write them, and which of them come to nothing here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nlewrap._gamedata import characters
from nlewrap._gamedata.options import NETHACKOPTIONS

_SYNONYMS = {"character": "role", "colour": "color", "alignment": "align"}
_ADD_UP = ("hilite_status", "menucolor")  # each use adds to those before
_OTHER_INTERFACES = re.compile(
    r"align_(message|status)|altkeyhandler|(ascii|tiled|fast)_map|bios|clicklook|flush|font_\w+|fullscreen|guicolor|"
    r"large_font|map_mode|mouse_support|page_wait|petattr|player_selection|popup_dialog|preload_tiles|rawio|"
    r"scroll_(amount|margin)|softkeyboard|splash_screen|term_(cols|rows)|tile_(file|height|width)|vary_msgcount|"
    r"vt_tiledata|window(borders|colors|type)|wraptext"
)
_WORLD_OUTSIDE = re.compile(
    r"asksavedisk|bones|checkpoint|checkspace|ignintr|mail|news|null|rlecomp|selectsaved|timed_delay|zerocomp"
)
CHARACTER_OPTIONS = {"role": "role", "race": "race", "gender": "gender", "alignment": "align"}


class Option(NamedTuple):
    text: str
    name: str
    is_on: bool
    value: str


def parse(texts: Iterable[str]) -> list[Option]:
    options = []
    for text in (part.strip() for joined in texts for part in joined.split(",")):
        negations, name, value = re.findall(r"^((?:!|no)*)([^:=]*)[:=]?(.*)$", text, re.IGNORECASE | re.DOTALL)[0]
        name, is_on = name.strip().lower(), len(re.findall("!|no", negations.lower())) % 2 == 0
        if name in ("male", "female"):
            name, is_on, value = "gender", True, "female" if (name == "female") == is_on else "male"
        options.append(Option(text, _SYNONYMS.get(name, name), is_on, value.strip()))
    return options


def first(options: Sequence[Option], name: str) -> Option | None:
    """The one that holds, in a list that NetHack reads in one go."""
    return next((option for option in options if option.name == name), None)


def differ(one: Option, other: Option) -> bool:
    return one.name == other.name and one.name not in _ADD_UP and one[2:] != other[2:]


def idle_because(option: Option) -> str | None:
    """Switching off what is not there is no problem."""
    if option.name == "status_updates" and not option.is_on:
        return "it stops blstats, apart from the position and the time, from being updated"
    if not option.is_on or option[1:] == ("windowtype", True, "tty"):
        return None
    if _OTHER_INTERFACES.fullmatch(option.name):
        return "it is for another interface than the plain terminal"
    if _WORLD_OUTSIDE.fullmatch(option.name):
        return "games here have no files, mail, signals or delays"
    return None


def repeats(options: Sequence[Option]) -> Iterator[str]:
    """To put one's own options before NLE's defaults is the way to change those."""
    for option in options:
        holder = first(options, option.name)
        if holder is not None and differ(holder, option) and option.text not in NETHACKOPTIONS:
            yield f"{option.text!r} loses to {holder.text!r}, since the first holds: put it earlier"


def part_set_by(option: Option) -> tuple[str, str] | None:
    """Such as ("role", "val"). None also for one that leaves the choice to chance."""
    found = characters.identify(option.value.lower()) if option.is_on else None
    is_named = found is not None and CHARACTER_OPTIONS[found[0]] == option.name and found[1] != characters.RANDOM
    return found if is_named else None
