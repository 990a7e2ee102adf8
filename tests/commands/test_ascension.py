"""A whole win by verbs. Wizard mode gives the kit, the maps, the level teleports and a hero who won't stay dead."""

import contextlib

import numpy as np
from commanding import STEPS, Player

from nlewrap import nethack
from nlewrap.commands import QuestionKind, Stop, Verb
from nlewrap.knowledge import Item, Monster, Terrain

KIT = [
    *(
        "blessed Bell of Opening",
        "blessed Book of the Dead",
        "blessed Candelabrum of Invocation",
        "7 blessed wax candles",
    ),
    *("blessed +100 silver saber", "blessed +100 gray dragon scale mail", "blessed ring of free action"),
]
NAMES = [nethack.permonst(index).mname for index in range(nethack.NUMMONS)]
REAL_AMULET = 188
WAYS = {step: way for way, step in STEPS.items()}


class Champion(Player):
    def step(self, action):
        stopped = super().step(action)
        if self.truncated:
            raise TimeoutError
        return stopped

    def act(self, *arguments, **named):
        """Declines whatever is asked afterwards, such as whether to die."""
        self.do(*arguments, **named)
        self.decline()

    def decline(self):
        while self.env.question:
            self.do(Verb.CANCEL)

    def set_up(self, keys):
        self.press(keys)
        self.decline()

    def cells_of(self, terrain):
        return [(x, y) for y, x in np.argwhere(self.obs["terrain"] == terrain).tolist()]

    def fight_or(self, act):
        """Hits a hostile neighbour, if there is one."""
        rows = self.obs["monsters"]
        foes = rows[(rows[:, Monster.DISTANCE] == 1) & (rows[:, Monster.PEACEFUL] == 0)]
        if not len(foes):
            return act()
        self.act(Verb.FIGHT, direction=WAYS[tuple(foes[0, [Monster.X, Monster.Y]] - self.place)])
        return None

    def teleport_to(self, cell):
        if self.do(Verb.TELEPORT) == Stop.QUESTION and self.env.question.kind == QuestionKind.YES_NO:
            self.do(Verb.CONFIRM)  # to override the level's ban
        if self.may(Verb.POINT):
            self.do(Verb.POINT, cell=cell)
        self.decline()

    def get_to(self, cell):
        """Walks if there is a known way, and fights whoever is in it."""
        while self.place != cell:
            offset = tuple(np.subtract(cell, self.place))
            if offset in WAYS and (self.obs["monsters"][:, [Monster.X, Monster.Y]] == cell).all(1).any():
                self.act(Verb.FIGHT, direction=WAYS[offset])
            elif self.may_go_to(*cell):
                self.act(Verb.GO_TO, cell=cell)
            else:
                self.fight_or(lambda: self.teleport_to(cell))


def invoke(hero):
    hero.set_up(b"\x1699\r")  # the Valley
    hero.set_up(b"\x1699\r")  # the Sanctum
    hero.set_up(b"\x16%d\r" % (hero.obs["blstats"][nethack.NLE_BL_DEPTH] - 1))
    hero.set_up(b"\x06")
    hero.get_to(*hero.cells_of(Terrain.VIBRATING_SQUARE))
    hero.do(Verb.APPLY, "7 candles")
    hero.act(Verb.CONFIRM)
    hero.act(Verb.APPLY, "candelabrum")
    while not hero.may(Verb.DOWN):
        hero.fight_or(lambda: (hero.act(Verb.APPLY, "bell"), hero.act(Verb.READ, "spellbook")))
    hero.act(Verb.DOWN)


def take_the_amulet(hero):
    hero.set_up(b"\x06")
    (altar,) = hero.cells_of(Terrain.ALTAR)
    hero.get_to(altar)
    while not hero.has("Amulet of Yendor"):
        rows, objects = hero.obs["monsters"], hero.env.observe("objects")["objects"]
        priests = rows[rows[:, Monster.SPECIES] == NAMES.index("high priest")]
        looks = hero.obs["underfoot"][:, Item.APPEARANCE]
        if len(priests):
            hero.get_to(tuple(priests[0, [Monster.X, Monster.Y]].tolist()))
        elif REAL_AMULET - 1 in looks:  # its imitation is the first that looks the same
            hero.act(Verb.PICK_UP, looks.tolist().index(REAL_AMULET - 1))
        else:
            visits = hero.env.observe("visits")["visits"]
            pile = min(objects[objects[:, Item.PILE] > 0], key=lambda row: visits[row[Item.Y], row[Item.X]])
            hero.get_to(tuple(pile[[Item.X, Item.Y]].tolist()))


def offer_it(hero):
    hero.press(b"\x16?\r")
    hero.choose("astral")
    hero.decline()
    hero.set_up(b"\x06")
    for altar in hero.cells_of(Terrain.ALTAR):
        hero.get_to(altar)
        hero.do(Verb.LOOK)
        if "(lawful)" in hero.said:
            return hero.do(Verb.OFFER, "Amulet of Yendor")
    return None


def play(seed):
    hero = Champion(kit=KIT, seed=seed, max_episode_steps=5000)
    hero.set_up(b"#levelchange\r30\r")
    hero.act(Verb.WIELD, "saber")
    hero.act(Verb.WEAR, "scale mail")
    hero.do(Verb.WEAR, "ring")
    hero.choose("left")
    invoke(hero)
    take_the_amulet(hero)
    offer_it(hero)
    return hero


def wins():
    """The script gives up when the kit is stolen or the Amulet is lost among the piles."""
    for seed in range(1, 30):
        with contextlib.suppress(TimeoutError, StopIteration, ValueError):
            if (hero := play(seed)).info.get("is_ascended"):
                yield hero


def test_ascension():
    hero = next(wins())
    assert hero.terminated and hero.info["stopped"] == Stop.ENDED
    assert {"invocation", "amulet", "ascended"} <= set(hero.info["achievements"])
    assert hero.env.snapshot().replay().snapshot().replay().keys
