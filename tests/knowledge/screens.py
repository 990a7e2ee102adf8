"""Compares the arrays with what the game itself shows, by pressing keys on a copy of it."""

import collections
import random
import re

import numpy as np

from nlewrap import nethack
from nlewrap.knowledge import Hero, Item, Monster, Skill, Spell, Terrain, Training

MAPS = ("terrain", "visible", "visits", "distances")
TABLES = ("monsters", "objects", "underfoot", "inventory", "spells", "skills", "discoveries", "hero", "message_tokens")
KNOWLEDGE = (*MAPS, *TABLES, *(f"{key}_crop" for key in MAPS))

NAMES = [nethack.objdescr.from_idx(kind).oc_name for kind in range(nethack.NUM_OBJECTS)]
LOOKS = [nethack.objdescr.from_idx(kind).oc_descr for kind in range(nethack.NUM_OBJECTS)]
SPECIES = [nethack.permonst(species).mname for species in range(nethack.NUMMONS)]
JAPANESE = r"wakizashi|ninja-to|nunchaku|naginata|osaku|koto|shito|tanko|kabuto|yugake|gunyoki|sake"
FROM_AFAR = r"\b(ring|amulet|potion|scroll|spellbook|book|wand|gem|stone|shield)s?\b"
LEVELS = ["", "Unskilled", "Basic", "Skilled", "Expert", "Master", "Grand Master"]
GROUND = {
    **{"wall": "WALL", "floor of a room": "FLOOR", "lit corridor": "CORRIDOR", "molten lava": "LAVA"},
    **{"staircase up": "STAIRS_UP", "staircase down": "STAIRS_DOWN", "opulent throne": "THRONE"},
    "dark part of a room": "FLOOR",
}


def rows(table):
    count = np.count_nonzero(table[:, 0])
    assert not table[count:].any()
    return table[:count].tolist()


def code_of(words):
    return re.sub(r"\W+", "_", words).upper()


def has_words(text, words):
    """In the singular or the plural."""
    stems = [re.escape(word[: max(len(word) - 2, 2)] if word != "tooth" else "t") for word in words.split()]
    return bool(re.search(r"\S* ".join(stems), text, re.I))


def columns_in(name):
    """The columns that an object's name settles."""
    plain = re.sub(r" (named|called) .*?(?= \(| containing|$)", "", name)

    def has(pattern):
        return int(bool(re.search(pattern, plain)))

    def number(pattern):
        return int(found[1]) if (found := re.search(pattern, plain)) else 0

    def damage(words):
        found = re.search(rf"(very |thoroughly |)({words}) ", plain)
        return ["", "very ", "thoroughly "].index(found[1]) + 1 if found else 0

    return {
        "COUNT": min(number(r"^(\d+) ") or 1 - has(r"^some "), 32767),
        "BLESSED": has(r"\bblessed |\bholy water"),
        "CURSED": has(r"\bcursed |\bunholy water"),
        "ENCHANTMENT_KNOWN": has(r" [+-]\d+ "),
        "ENCHANTMENT": number(r" ([+-]\d+) "),
        "WORN": has(r"\((being (worn|donned|doffed)|on (left|right) |embedded in your skin)"),
        "WIELDED": has(r"\((tethered )?weapon in |\(wielded"),
        "ALTERNATE": has(r"\(alternate weapon|\(wielded in other"),
        "QUIVERED": has(r"\(in quiver|\(at the ready"),
        "CHARGES_KNOWN": has(r"\(\d:-?\d+\)"),
        "CHARGES": number(r"\(\d:(-?\d+)\)"),
        "RECHARGES": number(r"\((\d):"),
        "EROSION": damage("rusty|burnt"),
        "CORROSION": damage("corroded|rotted"),
        "ERODEPROOF": has(r"(rust|fire|corrode)proof |fixed "),
        "GREASED": has("greased "),
        "POISONED": has("poisoned "),
        "LIT": has(r"\blit\)"),
        "PARTLY_USED": has("partly (used|eaten) |diluted "),
        "SPECIES_KNOWN": has(
            r"corpse|(statue|figurine)s? of |\btins? of (?!spinach)|(?<!\d)(?<!an)(?<!ed)(?<!some) egg"
        ),
        "CONTENTS_KNOWN": has(r"empty |containing|\btins? of "),
        "CONTENTS": number(r"containing (\d+)") or has(r"\btins? of "),
        "LOCK_KNOWN": has(r"locked |broken "),
        "LOCKED": has(r"\blocked "),
        "UNPAID": has(r"\(unpaid"),
        "PRICE": min(number(r"\((?:unpaid|for sale|contents), (\d+) "), 32767),
    }


def assert_names(row, name, hero, without=()):
    """The row has all that the name tells, and no more."""
    expected = columns_in(name)
    if "(contents, " in name:  # which is said both of a debt and of a price
        del expected["UNPAID"]
    actual = {column: row[Item[column]] for column in expected}
    assert actual | dict.fromkeys(without) == expected | dict.fromkeys(without), name
    # The name leaves "uncursed" out where it goes without saying.
    is_implied = row[Item.ENCHANTMENT_KNOWN] or row[Item.CHARGES_KNOWN] or hero[Hero.ROLE] == 6 or "Yendor" in name
    assert row[Item.UNCURSED] == ("uncursed " in name) or (row[Item.UNCURSED] and is_implied), name
    assert not row[Item.SPECIES_KNOWN] or SPECIES[row[Item.SPECIES]] in name, name
    assert row[Item.SPECIES_KNOWN] or not row[Item.SPECIES]
    kind, appearance = row[Item.KIND], row[Item.APPEARANCE]
    if kind >= 0:
        assert has_words(name, NAMES[kind]) or row[Item.ARTIFACT] or re.search(JAPANESE, name), (name, NAMES[kind])
    elif appearance:
        assert has_words(name, LOOKS[appearance]) or " called " in name, (name, LOOKS[appearance])
    else:
        assert re.search(FROM_AFAR + r"($| \(| in | embedded)", name), name
    assert (
        not (kind or appearance) or ord(nethack.objclass(max(kind, appearance)).oc_class) == row[Item.CLASS] or kind < 0
    )


class Screens:
    """`compared` counts what was compared, so that a test can tell that it met something."""

    def __init__(self, copy):
        self.copy, self.compared, self.random = copy, collections.Counter(), random.Random(0)

    def press(self, keys, afresh=True):
        """Returns the messages."""
        if afresh:
            self.copy.restore(self.moment)
        said = []
        for key in keys:
            self.copy.step(key)
            said += self.copy.messages
        for _ in range(20):
            if not self.copy.prompt or self.copy.prompt.kind != "more":
                break
            self.copy.step(ord(" "))
            said += self.copy.messages
        return said

    def window(self):
        return self.copy.prompt.text.splitlines() if self.copy.prompt else []

    def compare(self, game, obs):
        """The game must be waiting for a command."""
        self.moment, self.obs, self.hero = game.snapshot(), obs, obs["hero"].tolist()
        self.condition = obs["blstats"][nethack.NLE_BL_CONDITION]
        states = {
            "blind": self.condition & nethack.BL_MASK_BLIND,
            "hallucinating": self.condition & nethack.BL_MASK_HALLU,
        }
        states |= {"engulfed": self.hero[Hero.ENGULFED], "polymorphed": self.hero[Hero.POLYMORPHED]}
        self.compared.update(state for state, holds in states.items() if holds)
        for screen in (self.inventory, self.spells, self.discoveries, self.underfoot, self.skills, self.terrain):
            screen()
        self.map_things()
        self.attributes()

    def inventory(self):
        lines = [*self.press(b"i"), *self.window()]
        names = {found[1]: found[2] for line in lines if (found := re.fullmatch(r" ?(\S) - (.*?)\.?", line))}
        items, letters = rows(self.obs["inventory"]), self.obs["inv_letters"].tobytes().rstrip(b"\0").decode()
        assert sorted(names) == sorted(letters)
        for row, letter, its_class in zip(items, letters, self.obs["inv_oclasses"][: len(letters)], strict=True):
            if "#" not in letter and len(names[letter]) < 73:  # the menu cuts a longer one
                assert_names(row, names[letter], self.hero)
                self.compared.update(column.name for column in Item if row[column] > 0)
            assert row[Item.CLASS] == its_class

    def spells(self):
        self.press(b"+")
        pattern = r"\w - (.*?) +(\d) +(\w+) +(\d+)% +(?:\d+%-)?(\d+%|\(gone\))"
        shown = [found.groups() for line in self.window() if (found := re.search(pattern, line))]
        assert shown[:16] == [
            (
                NAMES[row[Spell.KIND]],
                str(row[Spell.LEVEL]),
                Skill(row[Spell.SCHOOL]).name.lower().removesuffix("_spells"),
                str(row[Spell.FAILURE]),
                f"{row[Spell.RETENTION]}%" if row[Spell.RETENTION] else "(gone)",
            )
            for row in rows(self.obs["spells"])
        ]
        self.compared["spells"] += len(shown)

    def discoveries(self):
        self.press(b"\\")
        lines = [line[2:] for line in self.window() if line[:2] in ("  ", "* ") and line.endswith(")")]
        pattern = r"(?:pair of |(?:ring|potion|scroll|spellbook|wand) of )?(.*?)(?: called .*)? \(.*\)"
        listed = {re.fullmatch(pattern, line)[1].removesuffix(" stone") for line in lines}
        known = {NAMES[kind] for kind in np.flatnonzero(self.obs["discoveries"]) if LOOKS[kind]}
        if self.hero[Hero.ROLE] != 9:  # a samurai has other names for some
            assert listed & set(NAMES) == known
            self.compared["discoveries"] += len(known)

    def underfoot(self):
        said, window, items = self.press(b":"), self.window(), rows(self.obs["underfoot"])
        # Feeling the floor takes a turn, after which the game may tell of another cell.
        answers = [
            row for row, line in enumerate(said) if re.search("You (see|feel) (no objects )?here|reach it", line)
        ]
        if answers:
            said, window = said[: answers[0] + 1], []
        heading = [row for row, line in enumerate(window) if re.match(r" ?(Things that|Contents of|You feel:)", line)]
        names = [line.strip() for line in window[heading[0] + 1 :]] if heading else []
        names += [found[1] for line in said if (found := re.fullmatch(r"You (?:see|feel) here (.*)\.", line))]
        if self.hero[Hero.ENGULFED]:  # they are sorted, under the names of their classes
            assert len(items) == min(sum(name[:1].islower() for name in names), 16)
            self.compared["inside"] += len(items)
            return
        for row, name in zip(items, names[:16], strict=True):
            assert_names(row, name, self.hero)
            self.compared.update(underfoot=1, prices=row[Item.PRICE] > 0)
        said += self.press(b" ", afresh=False) if window else []
        words = [found[1] for line in said if (found := re.match(r'You (?:read|feel the words): "(.*)"', line))]
        assert self.hero[Hero.ON_ENGRAVING] == bool(words), said
        assert self.hero[Hero.ON_ELBERETH] == ([word.lower() for word in words] == ["elbereth"])
        self.compared["Elbereth"] += self.hero[Hero.ON_ELBERETH]

    def skills(self):
        self.press(b"#enhance\r")
        if self.copy.prompt.kind == "yes_no":  # in wizard mode
            self.press(b"n", afresh=False)
        shown = np.zeros_like(self.obs["skills"])
        pattern = rf"(\w - |\* |# |) *([a-z][a-z -]*?) +\[?({'|'.join(LEVELS[1:])})\b.*"
        for found in filter(None, (re.fullmatch(pattern, line.strip()) for line in self.window())):
            skill = Skill[code_of(found[2].replace("martial arts", "bare handed combat"))]
            shown[skill] = LEVELS.index(found[3]), "-" in found[1], "*" in found[1], "#" in found[1]
        np.testing.assert_array_equal(self.obs["skills"], shown)
        self.compared.update(column.name for column in Training if shown[:, column].any())

    def terrain(self):
        if "You are too disoriented for this." in self.press(b"#terrain\rb"):
            return
        symbols, terrain = self.copy.observe("glyphs")["glyphs"] - nethack.GLYPH_CMAP_OFF, self.obs["terrain"]
        if (
            self.hero[Hero.ENGULFED] or self.hero[Hero.UNDERWATER]
        ):  # the command lets the hero see and feel as if outside
            symbols[terrain == Terrain.UNSEEN] = -1
        for symbol in np.unique(symbols[(symbols >= 0) & (symbols < nethack.S_vbeam)]):
            words = nethack.symdef.from_idx(symbol).explanation
            expected = {Terrain[GROUND.get(words) or code_of(words)]} if symbol else {0, Terrain.ROCK, Terrain.FLOOR}
            if words != "cloud":  # which can be one of gas
                assert set(terrain[symbols == symbol].tolist()) <= expected, (words, terrain[symbols == symbol])
                self.compared[min(expected)] += 1
        if not (self.hero[Hero.ENGULFED] or self.hero[Hero.UNDERWATER]):
            for code, words in ((Terrain.ROCK, "stone|dark part of a room"), (Terrain.UNSEEN, "unexplored")):
                cells = np.argwhere((terrain == code) & (self.obs["glyphs"] == nethack.GLYPH_CMAP_OFF)).tolist()
                for y, x in self.random.sample(cells, min(len(cells), 1)):
                    assert re.search(words, self.look_at(x, y)), (code, x, y)

    def look_at(self, x, y):
        east, south = x - self.hero[Hero.X], y - self.hero[Hero.Y]
        way = b"l" * east + b"h" * -east + b"j" * south + b"k" * -south
        self.press(b";")
        self.press(way, afresh=False)
        said = " ".join(self.press(b".", afresh=False)).replace("(pick-axe, key, lamp...)", "")
        return found[1] if (found := re.search(r"^.[^(]*\((.*)\)", said)) else said

    def map_things(self):
        glyphs, (x, y) = self.obs["glyphs"], (self.hero[Hero.X], self.hero[Hero.Y])
        monsters, objects = rows(self.obs["monsters"]), rows(self.obs["objects"])
        marks = nethack.glyph_is_monster(glyphs) | nethack.glyph_is_invisible(glyphs) | nethack.glyph_is_warning(glyphs)
        marks[y, x] = False
        for table, columns, shown in ((monsters, Monster, marks), (objects, Item, nethack.glyph_is_object(glyphs))):
            cells = [(row[columns.Y], row[columns.X]) for row in table]
            moves = [max(abs(row - y), abs(column - x)) for row, column in cells]
            left_out = {tuple(cell) for cell in np.argwhere(shown).tolist()} - set(cells)
            assert moves == sorted(moves) and len(set(cells)) == len(cells)
            assert all(len(table) == 32 and max(abs(row - y), abs(column - x)) >= moves[-1] for row, column in left_out)
        assert all(marks[row[Monster.Y], row[Monster.X]] for row in monsters)
        for row in self.random.sample(monsters, min(len(monsters), 4)):
            self.monster(row, glyphs[row[Monster.Y], row[Monster.X]])
        on_show = [row for row in objects if nethack.glyph_is_object(glyphs[row[Item.Y], row[Item.X]])]
        for row in on_show:
            assert row[Item.PILE] == bool(self.obs["specials"][row[Item.Y], row[Item.X]] & nethack.MG_OBJPILE)
        for row in self.random.sample(on_show, min(len(on_show), 3 * (1 - self.hero[Hero.UNDERWATER]))):
            name = self.look_at(row[Item.X], row[Item.Y])
            if not re.search(r"strange object|figurine|\(buried\)", name) and (row[Item.X], row[Item.Y]) != (x, y):
                assert_names(row, name, self.hero, without=["PRICE", "UNPAID"])
                self.compared["objects"] += 1

    def monster(self, row, glyph):
        assert row[Monster.SPECIES_KNOWN] == nethack.glyph_is_monster(glyph)
        assert row[Monster.REMEMBERED] == nethack.glyph_is_invisible(glyph)
        assert row[Monster.IN_SIGHT] == self.obs["visible"][row[Monster.Y], row[Monster.X]]
        if row[Monster.SPECIES_KNOWN]:
            assert row[Monster.SPECIES] == nethack.glyph_to_mon(glyph)
            name = self.look_at(row[Monster.X], row[Monster.Y])
            words = {"TAME": "tame ", "PEACEFUL": "(tame|peaceful) ", "INVISIBLE": "(?<!see )invisible "}
            words |= {"LEASHED": "leashed to you", "HOLDING": "holding you|being held", "TRAPPED": "trapped in "}
            if self.condition & nethack.BL_MASK_HALLU:  # a made-up name can have any word
                del words["INVISIBLE"]
            expected = {column: bool(re.search(pattern, name)) for column, pattern in words.items()}
            assert {column: row[Monster[column]] for column in words} == expected, name
        self.compared.update(f"monster {column.name}" for column in Monster if row[column])

    def attributes(self):
        self.press(b"\x18")
        text = re.split(r"\n ?(?:Final )?Attributes:", "\n".join(self.window()))[0]  # the rest is wizard mode's
        words = {
            "ENGULFED": "swallowed by",
            "HELD": r"are (held by|holding) ",
            "TRAPPED": r" (trapped|stuck|tethered) (in|to) ",
            "UNDERWATER": "underwater",
            "RIDING": "are riding",
            "PUNISHED": "chained to",
            "TWO_WEAPONS": "two weapons at once",
            "WOUNDED_LEGS": "You have (a )?wounded ",
            "SLIPPERY": "have slippery",
            "POLYMORPHED": "Currently|currently in .* form|are transformed",
        }
        assert {key: self.hero[Hero[key]] for key in words} == {
            key: bool(re.search(pattern, text)) for key, pattern in words.items()
        }, text
        assert re.search(r"You are (\w+), ", text)[1] == ("lawful", "neutral", "chaotic")[self.hero[Hero.ALIGNMENT]]
        assert not self.hero[Hero.POLYMORPHED] or SPECIES[self.hero[Hero.FORM]] in text
        self.compared.update(f"hero {key}" for key in words if self.hero[Hero[key]])
