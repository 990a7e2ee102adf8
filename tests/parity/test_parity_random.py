"""Seeded random play with every kind of setting, against NLE run live."""

import itertools

import hypothesis
import hypothesis.strategies as st
import internals
import pytest
from oracle import WITHOUT_DESCRIPTIONS, NleGame, assert_plays_like_nle, assert_same_frame
from random_play import ESCAPE, MOVES, TO_FIRST_TURN, WITHOUT_TERMINAL, go_to_level, press, random_keys, text_of
from setting_internals import make_as_nle

import nlewrap
from nlewrap import Seeds
from nlewrap.nethack import NETHACKOPTIONS

HERO = "val-dwa-law-fem"
SELECTIONS = pytest.mark.parametrize("keys", [WITHOUT_DESCRIPTIONS, WITHOUT_TERMINAL], ids=["tty", "no-tty"])


@pytest.mark.parametrize(("seed", "role"), list(enumerate(internals.characters.CODES["role"])))
def test_each_role(seed, role):
    character = str(next(one for one in internals.characters.POSSIBLE if one.role == role))
    seeds = Seeds(seed, seed + 100, lgen=seed + 200 if seed % 2 else None)
    for keys in (nlewrap.OBSERVATION_KEYS, WITHOUT_TERMINAL):
        settings = {"character": character, "fix_moon_phase": seed % 3 == 0}
        assert assert_plays_like_nle(random_keys(seed, 1200), seeds, keys, "nle", **settings) > 50


@pytest.mark.parametrize("character", ["@", "val", "elf-wiz", "fem", "Tourist", "ran-gno", "@-orc", "priestess-cha"])
def test_characters_left_partly_open(character):
    for seed in range(3):
        assert_plays_like_nle(b"y  " + random_keys(seed, 40), Seeds(seed, 1), character=character)


@hypothesis.settings(derandomize=True, deadline=None, max_examples=40, database=None)
@hypothesis.given(
    keys=st.lists(st.sampled_from(nlewrap.OBSERVATION_KEYS), min_size=1, unique=True),
    seeds=st.builds(
        Seeds,
        core=st.integers(0, 2**64 - 1),
        disp=st.integers(0, 2**64 - 1),
        lgen=st.none() | st.integers(0, 2**64 - 1),
        clock=st.none() | st.integers(10**8, 2**31 - 1),
    ),
    spawn_monsters=st.booleans(),
    fix_moon_phase=st.booleans(),
)
def test_any_keys_and_seeds(keys, seeds, **settings):
    assert_plays_like_nle(random_keys(seeds.core, 250), seeds, keys, "nle", **settings)


@SELECTIONS
@pytest.mark.parametrize("seed", range(3))
def test_level_seed_across_levels(keys, seed):
    script = TO_FIRST_TURN
    for level in (2, 5, 3, 9, "minetn", 1, 14):
        script += go_to_level(level) + random_keys(seed, 10, MOVES) + ESCAPE
    assert assert_plays_like_nle(script, Seeds(seed, 2, lgen=7), keys, wizard=True) > 50


def test_fixed_moon_phase_takes_the_place_of_the_clock():
    greetings = set()
    with (
        nlewrap.Game(["message"], HERO, fix_moon_phase=True) as ours,
        NleGame(["message"], HERO, fix_moon_phase=True) as theirs,
    ):
        for core in range(40):
            seeds = Seeds(core, 0, clock=1_600_000_000)
            assert_same_frame(ours.reset(seeds), theirs.reset(seeds))
            frame, _ = ours.step(ord(" "))
            assert_same_frame(frame, theirs.step(ord(" "))[0])
            greetings.add(text_of(frame["message"]))
    assert {"You are lucky!  Full moon tonight.", "Be careful!  New moon tonight."} <= greetings


def test_without_spawning_monsters():
    script = ESCAPE * 2 + (b"20s" + ESCAPE) * 40
    assert_plays_like_nle(script, Seeds(3, 4), character=HERO, spawn_monsters=False)
    frames = []
    for spawn_monsters in (True, False):
        game = nlewrap.Game(["glyphs"], HERO, spawn_monsters=spawn_monsters, wizard=True)
        game.reset(Seeds(3, 4))
        frames.append(press(game, script[:82])["glyphs"].tobytes())
    assert frames[0] != frames[1]


def test_wizkit():
    items = ["blessed +3 gray dragon scale mail", "wand of digging", "7 potions of hallucination"]
    with nlewrap.Game(WITHOUT_DESCRIPTIONS, wizard=True) as ours, NleGame(WITHOUT_DESCRIPTIONS, wizard=True) as theirs:
        assert_same_frame(ours.reset(Seeds(1, 2), wizkit_items=items), theirs.reset(Seeds(1, 2), wizkit_items=items))
        # As in NLE, the kit stays for later games.
        assert_same_frame(ours.reset(Seeds(3, 4)), theirs.reset(Seeds(3, 4)))
        for key in TO_FIRST_TURN + b"i " + random_keys(0, 50, MOVES):
            frame, _ = ours.step(key)
            assert_same_frame(frame, theirs.step(key)[0])
        assert b"scale mail" in frame["inv_strs"].tobytes()


def test_one_game_after_another():
    with nlewrap.Game(descriptions="nle") as ours, NleGame(nlewrap.OBSERVATION_KEYS) as theirs:
        for seed in range(12):
            seeds = Seeds(seed, seed, lgen=seed if seed % 2 else None)
            assert_same_frame(ours.reset(seeds), theirs.reset(seeds), f"at reset {seed}")
            for key in random_keys(seed, 60):
                assert_same_frame(ours.step(key)[0], theirs.step(key)[0], f"in game {seed}")


OPTIONS = [
    "DECgraphics",
    "IBMgraphics",
    "symset:IBMGraphics_2,roguesymset:RogueIBM",
    "!time",
    "!showexp,!showscore",
    "hitpointbar",
    "statushilites:10,hilite_status:hitpoints/<90%/red&inverse,hilite_status:time/up/green",
    "hilite_status:gold/always/yellow",
    "!status_updates",
    "number_pad:1",
    "number_pad:-1",
    "menustyle:traditional",
    "menustyle:combination,extmenu",
    "menustyle:partial,force_invmenu,!menu_overlay",
    "legacy,showrace,standout",
    "disclose:yi ya yv yg yc yo",
    "disclose:-i -a -v -g -c -o,!tombstone",
    "!color,hilite_pet,hilite_pile,use_inverse,lit_corridor,boulder:0",
    "!dark_room,sparkle,runmode:crawl",
    "perm_invent,sortloot:full,!sortpack,!fixinv,!implicit_uncursed",
    "blind,nudist,pettype:none",
    "!autopickup,!verbose,rest_on_space,paranoid_confirmation:all,pile_limit:2",
    "name:Zoë,role:val,race:dwa,align:law,gender:fem,catname:Mårten,dogname:Rex,fruit:durian",
]


@SELECTIONS
@pytest.mark.parametrize(("seed", "options"), list(enumerate(OPTIONS)))
def test_options(keys, seed, options):
    # NLE stops to complain of an option that is given twice.
    given = [option.lstrip("!").partition(":")[0] for option in options.split(",")]
    kept = [option for option in NETHACKOPTIONS if option.removeprefix("no").partition(":")[0] not in given]
    script = (
        TO_FIRST_TURN
        + random_keys(seed, 400)
        + random_keys(seed, 20, b"12346789")
        + ESCAPE * 3
        + b"#quit\r"
        + b"y " * 20
    )
    settings = {"character": HERO, "options": [options, *kept], "symbol_sets": "raphics" in options}
    if "status_updates" in options:  # which only NLE's own programs may switch off
        settings["make"] = make_as_nle
    assert assert_plays_like_nle(script, Seeds(seed, 1), keys, **settings) > 100


def test_without_dark_gray():
    """With this option the engine frees a block twice as a game ends, which NLE does not survive."""
    settings = {"character": "wiz-orc-cha-mal", "options": ["color", "!use_darkgray", "!legacy"]}
    assert assert_plays_like_nle(random_keys(1, 100, MOVES + b" "), Seeds(1, 1), **settings) == 100
    game = nlewrap.Game(**settings)
    game.reset(Seeds(1, 1))
    assert any(game.step(key)[1] for key in ESCAPE + b"#quit\ry" + b"q " * 9)


@SELECTIONS
def test_no_options(keys):
    assert assert_plays_like_nle(random_keys(1, 400), Seeds(1, 1), keys, character=HERO, options=[]) > 100


@SELECTIONS
@pytest.mark.parametrize("seed", range(4))
def test_options_changed_in_play(keys, seed):
    """NLE's engine has no options menu. Only autopickup can be changed, with a key of its own."""
    game = nlewrap.Game(["message"], HERO)
    game.reset(Seeds(seed, 1))
    assert "already set" in text_of(press(game, ESCAPE * 2 + b"O")["message"])
    assert "Autopickup: OFF" in text_of(press(game, ESCAPE + b"@")["message"])
    assert "Autopickup: ON" in text_of(press(game, ESCAPE + b"@")["message"])
    script = b"".join(ESCAPE * 2 + b"O" + ESCAPE + b"@" + random_keys(seed + visit, 12, MOVES) for visit in range(12))
    assert assert_plays_like_nle(script, Seeds(seed, 1), keys, character=HERO) > 100


@pytest.mark.slow
def test_character_table():
    """NLE's engine quietly plays someone else for a combination that it doesn't have."""
    playable = set()
    for parts in itertools.product(*internals.characters.CODES.values()):
        wanted = internals.characters.Character(*parts)
        with NleGame(["tty_chars"], str(wanted)) as game:
            greeting = text_of(game.reset(Seeds(1, 1, clock=1_600_000_000))["tty_chars"][:2])
        if "welcome" in greeting and _is_greeting_of(wanted, greeting):
            playable.add(wanted)
    assert playable == set(internals.characters.POSSIBLE)


def _is_greeting_of(wanted, screen):
    words = screen.lower().partition("you are")[2].partition(".")[0].split()[1:]
    is_female = bool({"female", "valkyrie", "priestess", "cavewoman"} & set(words))
    return (
        words[0].startswith(wanted.alignment)
        and words[-2].startswith(wanted.race[:2])
        and words[-1].startswith(wanted.role)
        and is_female == (wanted.gender == "fem")
    )
