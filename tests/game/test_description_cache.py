"""A cached description equals one made afresh, in cases where the text depends on more than the thing described."""

import key_logs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from random_play import ESCAPE, MOVES, TO_FIRST_TURN, go_to_level, wish

import nlewrap

DESCRIPTIONS = "screen_descriptions"


pytestmark = key_logs.as_recorded


class Pair:
    """One game with the cache and one without, which are compared after each run of keys."""

    def __init__(self, monkeypatch, **settings):
        settings = {"character": "val-dwa-law-fem", "wizard": True, "spawn_monsters": False} | settings
        settings["options"] = ("pettype:none", "!autopickup", "time", *settings.get("options", ()))
        self.cached = nlewrap.Game((DESCRIPTIONS, "inv_letters", "inv_strs", "blstats", "chars"), **settings)
        monkeypatch.setenv("NLEWRAP_PLAIN", "descriptions")
        self.plain = nlewrap.Game(("blstats",), **settings)
        self.seen = set()

    def start(self, seed=1):
        self.plain.reset(nlewrap.Seeds(seed, 1))
        self.frame = self.cached.reset(nlewrap.Seeds(seed, 1))
        self.press(TO_FIRST_TURN + b"#levelchange\r30\r" + ESCAPE * 40)

    def press(self, keys):
        for key in keys:
            assert not self.cached.step(key)[1] | self.plain.step(key)[1]
        ours, fresh = (frame[DESCRIPTIONS].view("S80") for frame in (self.frame, self.plain.observe(DESCRIPTIONS)))
        assert ours[ours != fresh].tolist() == fresh[ours != fresh].tolist()
        self.seen |= {text.decode() for text in set(ours.ravel())}

    def wish(self, what):
        """Returns the item's letter."""
        before = set(self.frame["inv_letters"])
        self.press(wish(what))
        (letter,) = set(self.frame["inv_letters"]) - before - {0}
        return bytes([letter])

    def leave_a_memory(self, what):
        """Drops an item, steps aside, and teleports it away unseen, so that the map still shows it."""
        item, blindfold, wand = self.wish(what), self.wish("uncursed blindfold"), self.wish("wand of teleportation")
        scroll = self.wish("uncursed scroll of scare monster")
        x, y = self.frame["blstats"][:2]
        there, back = (b"l", b"h") if int(self.frame["chars"][y, x + 1]) not in b"|- " else (b"h", b"l")
        self.press(b"d" + item + ESCAPE + there + b"P" + blindfold + ESCAPE + b"z" + wand + back + ESCAPE)
        self.press(b"d" + scroll + ESCAPE)  # a monster that attacked would be marked on the map

    def enter_a_shop(self):
        """Teleports to the middle of nine objects."""
        for level in range(2, 10):
            self.press(go_to_level(level) + b"q" + self.wish("blessed potion of object detection") + ESCAPE * 3)
            stocked = sliding_window_view(np.isin(self.frame["chars"], list(b'!?[)%(/=*+"')), (3, 3)).all((2, 3))
            if stocked.any():
                down, across = (np.argwhere(stocked)[0] + 1 - self.frame["blstats"][1::-1]).tolist()
                cursor = b"l" * across + b"h" * -across + b"j" * down + b"k" * -down
                return self.press(b"\x14 " + cursor + b"." + ESCAPE * 3)
        raise AssertionError("there is no shop")

    def wait(self, turns, at_once=1):
        for _ in range(turns // at_once):
            self.press((b"." + ESCAPE) * at_once)

    def texts_with(self, word):
        return {text for text in self.seen if word in text}


def test_a_remembered_figurine_is_of_a_random_monster(monkeypatch):
    pair = Pair(monkeypatch)
    pair.start()
    pair.leave_a_memory("figurine of a newt")
    pair.wait(12)
    assert len(pair.texts_with("figurine of")) > 2


def test_a_remembered_candle_ages_with_the_game(monkeypatch):
    pair = Pair(monkeypatch)
    pair.start()
    pair.leave_a_memory("tallow candle")
    pair.wait(400, at_once=20)
    assert {"partly used" in text for text in pair.texts_with("candle")} == {True, False}


def test_the_price_of_a_remembered_object(monkeypatch):
    """It depends on the id that the next object would get, and each wish uses one up."""
    pair = Pair(monkeypatch)
    pair.start(seed=2)
    pair.enter_a_shop()
    pair.leave_a_memory("speed boots")
    for _ in range(8):
        pair.press(wish("gold piece"))
    assert len(pair.texts_with("oots (for sale") | pair.texts_with("shoes (for sale")) > 1


def test_the_weight_of_a_remembered_corpse(monkeypatch):
    pair = Pair(monkeypatch, options=["wizweight"])
    pair.start()
    pair.leave_a_memory("lichen corpse")
    pair.wait(12)
    assert len(pair.texts_with("lichen corpse")) > 2


def test_a_hallucinated_statue_follows_the_heros_level(monkeypatch):
    """Its monster is one that the game might now generate, and changing level takes no turn."""
    pair = Pair(monkeypatch)
    pair.start()
    daggers = pair.wish("20 daggers")
    pair.press(b"".join(b"t" + daggers + bytes([direction]) + ESCAPE for direction in MOVES))
    pair.press(b"#wizintrinsic\r:Hallu*\r\r" + ESCAPE * 2)
    for attempt in range(600):
        pair.press(b"#levelchange\r%d\r" % (29 if attempt % 2 else 2) + ESCAPE * 30)
    assert pair.texts_with("statue of")
