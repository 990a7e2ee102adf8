"""The arrays against the game's own screens: `i`, `+`, `\\`, `:`, `;`, ^X, `#enhance` and `#terrain`."""

import key_logs
import pytest
from random_play import ESCAPE, go_to_level, press, wish
from screens import NAMES, Screens, rows
from worlds import IDENTIFY_ALL, KEYS, STRONG, level, made, start, summoned, turned_into

from nlewrap import nethack
from nlewrap.knowledge import Hero, Item, Monster, Spell, Terrain

QUICK = ("games/bot-22", "games/tour-105", "games/tour-106")
PREFIXES = b"0123456789FGMgm"


def compare_through(name, moments):
    log = key_logs.load(name)
    (game, obs), screens, due = log.start(KEYS), Screens(log.start(("blstats",))[0]), 0
    for step, key in enumerate(log.keys):
        if game.step(key)[1]:
            break
        if step >= due and key not in PREFIXES and not game.prompt:
            screens.compare(game, obs)
            due = step + len(log.keys) // moments
    return screens.compared


@key_logs.as_recorded
@pytest.mark.parametrize("name", QUICK)
def test_recorded_games(name):
    compared = compare_through(name, 80)
    assert compared["objects"] and compared["underfoot"] and compared["monster SPECIES"] and compared[Terrain.WALL]
    assert "bot" in name or (compared["blind"] and compared["hallucinating"])


@pytest.mark.long
@key_logs.as_recorded
@pytest.mark.parametrize("name", key_logs.GAMES)
def test_every_recorded_game(name):
    assert compare_through(name, 200)["objects"]


class Tour:
    """A game in wizard mode whose screens are compared after each move."""

    def __init__(self, *arguments, **settings):
        (self.game, self.obs), self.screens = start(*arguments, **settings), Screens(start(*arguments, **settings)[0])
        self.compared = self.screens.compared

    def go(self, *moves):
        for keys in moves:
            press(self.game, keys + ESCAPE * 3)
            self.screens.compare(self.game, self.obs)
        return self.obs

    def letter_of(self, name):
        texts = self.game.observe("inv_strs")["inv_strs"]
        return next(
            bytes([key])
            for key, text in zip(self.obs["inv_letters"], texts, strict=True)
            if name.encode() in bytes(text)
        )


WISHES = (
    *(
        "cursed greased -3 very rusty corroded long sword",
        "blessed rustproof +2 dwarvish iron helm",
        "7 poisoned darts",
    ),
    *("thoroughly burnt rotted leather cloak", "fixed crysknife", "wand of fire (1:4)", "magic marker (0:50)"),
    *("lit oil lamp", "magic lamp", "2 tallow candles", "diluted potion of healing", "3 holy water", "unholy water"),
    *("partly eaten food ration", "lizard corpse", "tin of newt meat", "tin of spinach", "cockatrice egg", "egg"),
    *("figurine of a jackal", "statue of a newt", "trapped large box", "bag of tricks", "sack"),
    *("+3 ring of protection", "ring of conflict", "luckstone", "diamond", "shield of reflection", "unicorn horn"),
    *("cheap plastic imitation of the Amulet of Yendor", "Bell of Opening", "Book of the Dead", "Grayswandir"),
)


@pytest.mark.parametrize(("role", "state"), [("val", ""), ("pri", ""), ("val", "blind"), ("wiz", "hallu")])
def test_every_trait_of_an_item(role, state):
    tour = Tour(level(), role)
    press(tour.game, STRONG + b"".join(made(state) + wish(what) if state else wish(what) for what in WISHES))
    tour.go(b"", b"a" + tour.letter_of("bag"), b"d" + tour.letter_of("large box") + b"#loot\ry", b",", IDENTIFY_ALL)
    tour.go(b"Q" + tour.letter_of("darts"), b"P" + tour.letter_of("ring of protection") + b"l")
    unmet = {"UNPAID", "PRICE", "X", "Y", "PILE", "CONTENTS", "LOCKED", "ALTERNATE", "ERODEPROOF", "LIT"}
    unmet |= {"LOCK_KNOWN", "ARTIFACT"} if role != "val" else set()  # the weak can't carry it all
    assert {column.name for column in Item if column < Item.CHOSEN} - tour.compared.keys() <= unmet
    assert state or {"ERODEPROOF", "LIT"} <= tour.compared.keys()
    press(tour.game, b"DA\r" + ESCAPE * 40)
    assert len(rows(tour.go(b"")["underfoot"])) == 16


@pytest.mark.parametrize("first", range(0, 3))
def test_every_kind_of_object_from_afar_and_from_close_by(first):
    kinds = [kind for kind in range(1, nethack.NUM_OBJECTS - 4) if NAMES[kind] and kind != 447][first::3]
    symbols = [nethack.class_sym.from_oc_class(nethack.objclass(kind).oc_class).sym for kind in kinds]
    places = [(2 + place % 30, 1 + place // 30) for place in range(len(kinds))]
    statements = [
        f"OBJECT: ('{s}', \"{NAMES[k]}\"), ({x},{y})" for s, k, (x, y) in zip(symbols, kinds, places, strict=True)
    ]
    tour = Tour(level("\n".join(statements), "\n".join(["-" * 33, *["|" + "." * 31 + "|"] * 5, "-" * 33])))
    tour.go(*[b"l"] * 6, b"j", *[b"lll"] * 8, b"jj", *[b"hhh"] * 8)
    assert tour.compared["objects"] > 50 and tour.compared["underfoot"] > 15


@pytest.mark.parametrize("role", ["wiz", "hea", "val"])
def test_spells_under_armor_and_with_time(role):
    tour = Tour(level(), role)
    press(tour.game, b"#levelchange\r9\r" + ESCAPE * 20)
    for kind in range(340, 380, 2):
        press(tour.game, wish(f"blessed spellbook of {NAMES[kind]}"))
        book = tour.obs["inv_letters"][len(rows(tour.obs["inventory"])) - 1 :][:1].tobytes()
        press(tour.game, made("slow dig") + b"r" + book + ESCAPE * 4 + b"d" + book + ESCAPE)
    assert len(rows(tour.go(b"")["spells"])) == 16
    rates = {tour.obs["spells"][:, Spell.FAILURE].tobytes()}
    press(tour.game, b"A" + b"[\r,\r" + ESCAPE * 9)
    for armor in ("iron shoes", "gauntlets of power", "plate mail", "robe", "large shield", "dunce cap"):
        press(tour.game, wish(f"uncursed {armor}"))
        letter = tour.obs["inv_letters"][len(rows(tour.obs["inventory"])) - 1 :][:1].tobytes()
        rates.add(tour.go(b"W" + letter + ESCAPE * 4)["spells"][:, Spell.FAILURE].tobytes())
    tour.go(b"#enhance\ry" + b"c" * 2 + b"d", STRONG, b"#enhance\ry>" + b"a" * 3)
    assert len(rates) > 2


def test_monsters_of_every_manner():
    monsters = """
        MONSTER: ('d', "jackal"), (9,1), asleep, hostile
        MONSTER: ('h', "hobbit"), (9,3), asleep, peaceful
        MONSTER: ('E', "stalker"), (7,3), asleep, peaceful
    """
    tour = Tour(level(monsters), pet="dog")
    press(tour.game, STRONG)
    tour.go(b"", made("see invis"), made("blind"), made("telepat"), b"40s", made("hallu"), summoned("long worm"))
    assert {f"monster {name}" for name in ("TAME", "PEACEFUL", "INVISIBLE")} <= tour.compared.keys()


def test_a_table_keeps_the_nearest():
    plan = "\n".join(["-" * 22, *["|" + "." * 20 + "|"] * 6, "-" * 22])
    cells = [(x, y) for x in range(3, 21) for y in range(1, 7)]
    things = [
        f"MONSTER: ('F', \"lichen\"), ({x},{y}), asleep" if (x + y) % 2 else f"GOLD: 9, ({x},{y})" for x, y in cells
    ]
    obs = Tour(level("\n".join(things), plan)).go(b"", b"j", b"j")
    assert obs["monsters"][:, Monster.PRESENT].all() and obs["objects"][:, Item.PRESENT].all()


def test_a_hero_in_every_state():
    tour = Tour(level('TRAP: "pit", (2,1)\nENGRAVING: (1,1), burn, "elbereth"', flags="noteleport"))
    press(tour.game, STRONG)
    tour.go(wish("uncursed scroll of punishment"), b"Tc", b"#twoweapon\r")
    tour.go(b"r" + tour.letter_of("scroll"), made("blind"), b"l", b"40s", b"40s", made("slipp"))
    tour.go(turned_into("xorn"), b"l", turned_into("grid bug"), turned_into("human"))
    tour.go(summoned("hostile fog cloud"))
    for _ in range(60):
        if tour.go(b"s")["hero"][Hero.ENGULFED]:
            break
    assert nethack.permonst(tour.obs["hero"][Hero.ENGULFER]).mname == "fog cloud"
    tour.go(b"d" + tour.letter_of("food ration"), made("hallu"), made("blind"))
    states = {f"hero {name}" for name in ("TWO_WEAPONS", "SLIPPERY", "TRAPPED", "PUNISHED", "POLYMORPHED", "ENGULFED")}
    assert states | {"Elbereth", "inside"} <= set(+tour.compared)


@pytest.mark.parametrize("options", [(), ("!dark_room",)])
@pytest.mark.parametrize("place", ["rogue", "medusa", "castle", "juiblex", "minetn", " air", "water"])
def test_special_levels(place, options):
    tour = Tour(options=options)
    press(tour.game, STRONG + made("magical breath") + b"\x16?\r:*" + place.encode() + b":*\r" + ESCAPE * 9)
    assert tour.obs["blstats"][nethack.NLE_BL_DEPTH] != 1
    tour.go(b"", b"l", b"j", b"\x06", b"h", go_to_level(1))
    assert sum(tour.compared[code] for code in Terrain) > 3
