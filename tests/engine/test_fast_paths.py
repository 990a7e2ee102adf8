"""Each replaced engine routine against the engine's own."""

import internals
import key_logs
import pytest
from oracle import WITHOUT_DESCRIPTIONS, assert_same_frame
from random_play import ESCAPE, MOVES, TO_FIRST_TURN, WITHOUT_TERMINAL, go_to_level, press, random_keys, text_of, wish

import nlewrap

OVERVIEW = ESCAPE + b"\x0f" + b" " * 3 + ESCAPE
TERRAIN = b"".join(ESCAPE + b"#terrain\r" + choice + b"\r" + ESCAPE * 3 for choice in (b"a", b"b", b"c"))


@pytest.fixture
def compare(monkeypatch):
    """Plays with all of the fast paths and without those named. Returns all that the terminal showed at prompts."""

    def play(plain_paths, script, seeds, keys, **settings):
        games = []
        for names in ("", plain_paths):
            monkeypatch.setenv("NLEWRAP_PLAIN", names)
            games.append(nlewrap.Game(keys, **settings))
        fast, plain = games
        assert internals.fast_paths(fast) == internals.FAST_PATHS["all"]
        assert internals.fast_paths(fast) ^ internals.fast_paths(plain) == sum(
            map(internals.FAST_PATHS.get, plain_paths.split(","))
        )
        assert_same_frame(fast.reset(seeds), plain.reset(seeds), "at the start")
        screens = set()
        for step, key in enumerate(script):
            (frame, done), (expected, expected_done) = fast.step(key), plain.step(key)
            assert_same_frame(frame, expected, f"at step {step}")
            assert done == expected_done
            if done:
                break
            if "tty_chars" in frame and frame["misc"].any():
                screens.add(frame["tty_chars"].tobytes())
        assert not internals.paths_taken(plain) & set(plain_paths.split(","))
        return b"".join(screens)

    return play


NO_MATTER_FOR_THE_TERMINAL = ("steps", "vision", "names", "monsters", "monster_paths")
# A game with a terminal is never silent, and one without draws no turn.
IDLE = (("tty", "silence"), ("no-tty", "turn_counter"))
PATHS_AND_KEYS = [
    pytest.param(path, keys, id=f"{label}-{path}")
    for label, keys in (("tty", WITHOUT_DESCRIPTIONS), ("no-tty", WITHOUT_TERMINAL))
    for path in internals.FAST_PATHS
    if path != "own_code"  # two games that take turns never get it, so test_own_code.py compares it
    and (label, path) not in IDLE
    and (label == "no-tty" or path not in NO_MATTER_FOR_THE_TERMINAL)
]


@pytest.mark.parametrize(("path", "keys"), PATHS_AND_KEYS)
@pytest.mark.parametrize("name", ["games/tour-103", "games/keyboard-205", "games/bot-22"])
def test_each_path(compare, path, keys, name):
    log = key_logs.load(name)
    if path in ("descriptions", "all"):  # plain descriptions are slow
        compare(path, log.keys[:200], log.seeds, (*keys, "screen_descriptions"), **log.settings)
    compare(path, log.keys[:3000], log.seeds, keys, **log.settings)


@key_logs.as_recorded
@pytest.mark.parametrize("plain", ["", "all"])
def test_every_path_does_work_unless_it_is_switched_off(monkeypatch, plain):
    monkeypatch.setenv("NLEWRAP_PLAIN", plain)
    log = key_logs.load("games/bot-22")
    taken = set()
    for key in ("screen_descriptions", "tty_chars"):
        game, _ = log.start(("glyphs", key))
        press(game, log.keys[: 100 if plain else 1000])
        taken |= internals.paths_taken(game) - {"own_code"}
    # test_native_steps.py and test_own_code.py see the other two run.
    assert taken == (set() if plain else internals.FAST_PATHS.keys() - {"all", "steps", "own_code"})


@pytest.mark.parametrize("troubles", [b"", b"fg", b"fghij"])  # with more of them, the line is shortened and then cut
@pytest.mark.parametrize("option", ["showscore", "statuslines:3", "hitpointbar", "hilite_status:time/>12/red"])
def test_the_turn_on_the_status_line(compare, option, troubles):
    settings = {"character": "val-dwa-law-fem", "wizard": True, "options": [*nlewrap.nethack.NETHACKOPTIONS, option]}
    script = TO_FIRST_TURN + b"#levelchange\r30\r" + ESCAPE * 40 + wish("4000 gold pieces") + wish("2 loadstones")
    script += b"#wizintrinsic\r" + troubles + b"\r" + ESCAPE * 12
    script += random_keys(0, 300, b"sssss.hjkli\x12\x1b ")  # the inventory covers the line, and ^R draws it again
    screens = compare("turn_counter", script, nlewrap.Seeds(1, 1), WITHOUT_DESCRIPTIONS, **settings)
    assert b"HP:258" in screens


@pytest.mark.slow
@pytest.mark.parametrize("name", key_logs.GAMES)
def test_the_overview_and_terrain_after_recorded_play(compare, name):
    log = key_logs.load(name)
    script = log.keys[: min(len(log.keys) * 3 // 4, 8000)] + ESCAPE * 3 + OVERVIEW + TERRAIN
    compare("all", script, log.seeds, (*WITHOUT_TERMINAL, "tty_chars"), **log.settings)


@pytest.mark.parametrize("seed", range(6))
def test_the_overview_and_terrain_on_special_levels(compare, seed):
    script = TO_FIRST_TURN + b"#levelchange\r30\r" + ESCAPE * 40 + wish("blindfold")
    for visit, level in enumerate((2, "oracle", 4, "bigrm", "rogue", 12, "medusa", "castle", "valley", 3)):
        script += go_to_level(level)
        for jump in range(4):
            script += b"\x14 " + random_keys(seed + 10 * visit + jump, 6, b"HJKLLH") + b"." + ESCAPE * 3
            script += random_keys(seed + jump, 4, MOVES) + (OVERVIEW if jump == seed % 4 else ESCAPE)
        script += TERRAIN + (b"\x06" if (visit + seed) % 3 == 0 else b"")
    keys = (*WITHOUT_TERMINAL, "tty_chars", "tty_colors")
    screens = compare("all", script + OVERVIEW, nlewrap.Seeds(seed, 1), keys, character="val-dwa-law-fem", wizard=True)
    assert b"The Dungeons of Doom" in screens and b"View which" in screens and b"fountain" in screens


SCATTER = b"".join(b"t*%c" % direction + ESCAPE * 2 for direction in MOVES)
# The monsters to summon, an item to wish for, and the keys that use it, with * for its letter.
CROWDS = {
    "no diagonals": (["grid bug"] * 6, "apple", b""),
    "tails": (["long worm"] * 3 + ["jackal"] * 8, "apple", b""),
    "prey": (["peaceful purple worm"] * 3 + ["shrieker"] * 8, "apple", b""),
    "pushing past": (["lichen"] * 10 + ["Famine\ry", "Pestilence\ry"], "apple", b""),  # y confirms a unique one
    "swallowed": (["fog cloud"] * 2 + ["jackal"] * 6, "apple", b""),
    "pets": (["tame dog"] * 3 + ["sewer rat"] * 4, "apple", b""),
    "garlic": (["human zombie"] * 6, "9 cloves of garlic", SCATTER),
    "scrolls": (["jackal"] * 6, "9 scrolls of scare monster", SCATTER),
    "engraving": (["jackal"] * 6, "wand of fire", b"E*  Elbereth\r"),
    "fish on land": (["giant eel"] * 3 + ["gremlin"] * 2, "apple", b""),
    "oozing under doors": (["peaceful gray ooze", "peaceful fog cloud"] * 6, "apple", b""),
    "opening doors": (["peaceful gnome", "peaceful jackal"] * 6, "apple", b""),
    "breaking doors": (["peaceful hill giant"] * 16, "apple", b""),
    "turning to fog": (["peaceful vampire"] * 12, "apple", b""),
    "false image": (["jackal"] * 6, "cloak of displacement", b"W*"),
}


@pytest.mark.parametrize("seed", [0, 1, 2, 8, 11])  # the last two bring giants to a locked door
@pytest.mark.parametrize("crowd", CROWDS)
def test_monsters_steps_in_a_crowd(compare, crowd, seed):
    monsters, item, use = CROWDS[crowd]
    seeds, settings = nlewrap.Seeds(seed, 1), {"character": "val-dwa-law-fem", "wizard": True}
    script, letter = equipped(item, seeds, settings)
    script += use.replace(b"*", letter) + ESCAPE * 3
    script += b"".join(b"\x07" + name.encode() + b"\r" + ESCAPE * 2 for name in monsters)
    for key in b"s" * 30 + random_keys(seed, 120, MOVES + b"s" * 8):
        script += bytes([key]) + ESCAPE * 3
    compare("monster_paths,monsters", script, seeds, WITHOUT_TERMINAL, **settings)


# An item to wish for, and the keys that use it and then undo that, with * for its letter.
SIGHTS = {
    "light": ("9 scrolls of light", b"r*", b""),
    "darkness": ("9 cursed scrolls of light", b"r*", b""),
    "amnesia": ("9 cursed scrolls of amnesia", b"r*", b""),
    "mapping": ("9 scrolls of magic mapping", b"r*", b""),
    "boulders": ("9 blessed scrolls of earth", b"r*", b""),
    "hallucination": ("9 potions of hallucination", b"q*", b""),
    "lamp": ("magic lamp", b"a*", b"a*"),
    "blindfold": ("blindfold", b"a*", b"R"),
    "x-rays": ("Eyes of the Overworld", b"P*", b"R"),
    "tunnels": ("wand of digging (0:9)", b"z*h", b"z*k"),
    "pit": ("pick-axe", b"a*>" + ESCAPE, b""),
    "doors": ("wand of locking (0:9)", b"z*h" + ESCAPE + b"z*l", b"oh" + ESCAPE + b"ol"),
}


def equipped(item, seeds, settings):
    """The keys that make a strong hero with the item, and the item's letter."""
    script = (
        TO_FIRST_TURN + b"#levelchange\r30\r" + ESCAPE * 40 + wish(item if "Eyes" in item else f"{item} named prop")
    )
    scout = nlewrap.Game(WITHOUT_TERMINAL, **settings)
    scout.reset(seeds)
    frame = press(scout, script)
    items = zip(frame["inv_letters"], map(text_of, frame["inv_strs"]), strict=True)
    (letter,) = (letter for letter, name in items if "prop" in name or "Eyes" in name)
    return script, bytes([letter])


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 25))])
@pytest.mark.parametrize("sight", SIGHTS)
def test_views_from_old_places_after_a_change(compare, sight, seed):
    item, use, undo = SIGHTS[sight]
    seeds, settings = nlewrap.Seeds(seed, 1), {"character": "val-hum-neu-fem", "wizard": True}
    script, letter = equipped(item, seeds, settings)
    for turn, keys in enumerate((b"", use, undo, b"\x12", use, undo)):
        script += keys.replace(b"*", letter) + ESCAPE * 4
        script += b"".join(bytes([key]) + ESCAPE for key in random_keys(10 * seed + turn, 60, MOVES))
    compare("vision", script + TERRAIN + OVERVIEW, seeds, WITHOUT_TERMINAL, **settings)


def test_an_unknown_path_is_named(monkeypatch):
    monkeypatch.setenv("NLEWRAP_PLAIN", "boot,warp")
    with pytest.raises(ValueError, match="warp"):
        nlewrap.Game()
