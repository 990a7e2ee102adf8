"""NetHack's options as users write them, and which of them come to nothing here."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from nlewrap._core.settings.config import MAX_OPTIONS
from nlewrap._gamedata import characters
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._util.checks import strings

# The options that NetHack takes by the start of their names, in the order in which it tries them (options.c). Each
# number is the fewest letters that will do, and where there is none, three will.
_SHORTENED = """
    colour:5 female role:4 character:4 gender:4 pettype catname dogname horsename:5 roguesymset:7 runmode:4 msghistory
    msg_window:4 fruit:2 whatis_coord:8 whatis_filter:8 warnings:5 altkeyhandler:4 packorder:4 paranoid_confirmation:8
    prayconfirm:4 pickup_burden:8 pickup_types:8 pile_limit:4 playmode:4 disclose:7 scores:4 sortloot:4 suppress_alert:4
    subkeyvalue:5 windowtype windowcolors:7 menucolor:9 menustyle:4 menu_headings:12 statushilites:9 decgraphics
    ibmgraphics

    acoustics altmeta ascii_map asksavedisk autodescribe autodig autoopen autopickup autoquiver bios blind bones
    checkpoint checkspace clicklook cmdassist color confirm dark_room eight_bit_tty extmenu fast_map fixinv flush
    force_invmenu fullscreen goldx guicolor help herecmd_menu hilite_pet hilite_pile hitpointbar ignintr
    implicit_uncursed large_font legacy lit_corridor lootabc mail mention_walls menucolors menu_tab_sep menu_objsyms
    menu_overlay monpolycontrol news nudist null page_wait perm_invent pickup_thrown popup_dialog preload_tiles
    pushweapon rawio rest_on_space safe_pet sanity_check selectsaved showexp showrace showscore silent
    softkeyboard sortpack sparkle splash_screen standout status_updates tiled_map time timed_delay tombstone toptenwin
    travel travel_debug use_darkgray use_inverse verbose vt_tiledata whatis_menu whatis_moveskip wizweight wraptext
"""
_SYNONYMS = {"character": "role", "colour": "color"}
_ADD_UP = re.compile(r"hilite_status|menucolor|disclose|scores|menu_\w*(page|all|search)")  # each use adds to the last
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


def full_names(table: str) -> dict[str, str]:
    """For each way to shorten a name in a table like that of the options, the name that NetHack takes it for."""
    entries = [entry.partition(":") for entry in reversed(table.split())]  # so that the first has its way
    return {name[:length]: name for name, _, least in entries for length in range(int(least or 3), len(name) + 1)}


_FULL_NAMES = full_names(_SHORTENED)


class Option(NamedTuple):
    """One option: as it was written, and as NetHack understands it."""

    text: str
    name: str
    is_on: bool
    value: str


def checked(options: Any) -> tuple[str, ...]:
    """The `options` argument as a tuple. It reads one past the limit, which a Config then refuses."""
    if isinstance(options, Mapping):
        raise TypeError('options must be a list of strings such as "pettype:none", not a dict')
    is_many = isinstance(options, Iterable) and not isinstance(options, str | bytes)
    return strings("options", list(itertools.islice(options, MAX_OPTIONS + 1)) if is_many else options)


def parse(texts: Iterable[str]) -> list[Option]:
    """Each text may have several options, with commas between them."""
    return [_parsed(part.strip()) for joined in texts for part in joined.split(",")]


def _parsed(text: str) -> Option:
    negations, name, value = re.findall(r"^((?:!|no)*)([^:=]*)[:=]?(.*)$", text, re.IGNORECASE | re.DOTALL)[0]
    name, value, is_on = name.strip().lower(), value.strip(), len(re.findall("!|no", negations.lower())) % 2 == 0
    name = _FULL_NAMES.get(name, name)
    if name in ("male", "female") and not value:
        name, is_on, value = "gender", True, "female" if (name == "female") == is_on else "male"
    elif value in ("true", "yes", "false", "no") and not name.endswith(("name", "fruit")):
        is_on, value = value in ("true", "yes"), ""
    return Option(text, _SYNONYMS.get(name, name), is_on, value)


def first(options: Sequence[Option], name: str) -> Option | None:
    """The one that holds, in a list that NetHack reads in one go."""
    return next((option for option in options if option.name == name), None)


def differ(one: Option, other: Option) -> bool:
    """Whether they are the same option, and can't both hold."""
    if one.name != other.name or _ADD_UP.fullmatch(one.name):
        return False
    if one.name in CHARACTER_OPTIONS.values():  # those that only rule a choice out add up
        return None not in (parts := {part_set_by(one), part_set_by(other)}) and len(parts) > 1
    return one[2:] != other[2:]


def is_wizard_mode(option: Option) -> bool:
    return option.name == "playmode" and option.value.lower().startswith(("debug", "wizard"))


def idle_because(option: Option) -> str | None:
    """Why the option can't do what it says here, if it can't. Switching off what is not there is no problem."""
    if option.name == "female":
        return "NetHack forgets it when it has a value"
    if not option.is_on or option[1:] == ("windowtype", True, "tty"):
        return None
    if _OTHER_INTERFACES.fullmatch(option.name):
        return "it is for another interface than the plain terminal"
    if _WORLD_OUTSIDE.fullmatch(option.name):
        return "games here have no files, mail, signals or delays"
    return None


def repeats(options: Sequence[Option]) -> Iterator[str]:
    """A note on each option that loses to an earlier one. NLE's defaults may lose: that is how one changes them."""
    for position, option in enumerate(options):
        holder = next((earlier for earlier in options[:position] if differ(earlier, option)), None)
        if holder is not None and option.text not in NETHACKOPTIONS:
            yield f"{option.text!r} loses to {holder.text!r}, since the first holds: give only one of them"


def part_set_by(option: Option) -> tuple[str, str] | None:
    """The part of the character that the option chooses, such as ("role", "val")."""
    part = next((part for part, name in CHARACTER_OPTIONS.items() if name == option.name and option.is_on), None)
    return None if part is None else characters.identify(option.value, part)
