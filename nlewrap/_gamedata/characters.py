"""Characters, such as "val-dwa-law-fem". The engine would quietly replace a part that it can't use."""

from typing import NamedTuple

RANDOM = "random"
UNSET = "unset"  # the character that names no part

# For each part, its codes in the engine's order, with the words that they abbreviate.
NAMES = {
    "role": {
        "arc": "archeologist",
        "bar": "barbarian",
        "cav": "caveman cavewoman",
        "hea": "healer",
        "kni": "knight",
        "mon": "monk",
        "pri": "priest priestess",
        "rog": "rogue",
        "ran": "ranger",
        "sam": "samurai",
        "tou": "tourist",
        "val": "valkyrie",
        "wiz": "wizard",
    },
    "race": {"hum": "human", "elf": "elf", "dwa": "dwarf", "gno": "gnome", "orc": "orc"},
    "gender": {"mal": "male", "fem": "female"},
    "alignment": {"law": "lawful", "neu": "neutral", "cha": "chaotic"},
}
CODES = {part: tuple(codes) for part, codes in NAMES.items()}

# The races and alignments open to each role.
_ROLES = {
    "arc": "hum dwa gno law neu",
    "bar": "hum orc neu cha",
    "cav": "hum dwa gno law neu",
    "hea": "hum gno neu",
    "kni": "hum law",
    "mon": "hum law neu cha",
    "pri": "hum elf law neu cha",
    "rog": "hum orc cha",
    "ran": "hum elf gno orc neu cha",
    "sam": "hum law",
    "tou": "hum neu",
    "val": "hum dwa law neu",
    "wiz": "hum elf gno orc neu cha",
}
_RACES = {"hum": "law neu cha", "elf": "cha", "dwa": "law", "gno": "neu", "orc": "cha"}


class Character(NamedTuple):
    """A hero's parts, as codes. None is one left to the engine's own questions, which the tasks answer at random."""

    role: str | None = None
    race: str | None = None
    gender: str | None = None
    alignment: str | None = None

    def __str__(self) -> str:
        parts = ("@" if self.role == RANDOM else self.role, self.race, self.alignment, self.gender)
        return "-".join(part for part in parts if part) or UNSET


POSSIBLE = tuple(
    Character(role, race, gender, alignment)
    for role, allowed in _ROLES.items()
    for race, alignments in _RACES.items()
    for gender in CODES["gender"]
    for alignment in alignments.split()
    if race in allowed and alignment in allowed and (role, gender) != ("val", "mal")
)


def identify(word: str, part: str | None = None) -> tuple[str, str] | None:
    """The part and the code that a word, or the start of one, stands for. NetHack tries them in this order."""
    for one in [part] if part else NAMES:
        for code, names in (NAMES[one] | {RANDOM: "random @ *"}).items():
            if word and any(name.startswith(word.lower()) for name in names.split()):
                return one, code
    return None


def is_possible(wanted: Character) -> bool:
    return any(all(want in (None, RANDOM, has) for want, has in zip(wanted, one, strict=True)) for one in POSSIBLE)


def parse(character: str) -> Character:
    """Reads words with hyphens between them. Raises ValueError for a hero that NetHack does not have."""
    if not isinstance(character, str):
        raise TypeError(f'character must be a string such as "val-dwa-law-fem" or "@", not {character!r}')
    parts: dict[str, str] = {}
    for word in () if character == UNSET else character.split("-", 16):
        found = identify(word[:100])
        if found is None:
            known = "; ".join(f"{part}s: {', '.join(codes)}" for part, codes in CODES.items())
            raise ValueError(f"bad character {character[:100]!r}: {word[:40]!r} is unknown ({known})")
        if parts.setdefault(*found) != found[1]:
            raise ValueError(f"bad character {character!r}: it names more than one {found[0]}")
    wanted = Character(**parts)
    if not is_possible(wanted):
        examples = ", ".join(str(one) for one in POSSIBLE if one.role == wanted.role and one.gender == "fem")
        raise ValueError(
            f"bad character {character!r}: NetHack has no such combination"
            + (f"; it has {examples}" if examples else "")
        )
    return wanted
