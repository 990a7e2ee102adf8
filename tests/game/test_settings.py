"""Each setting takes effect, or is named in a warning or an error."""

import itertools
import pickle
import re
import warnings

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import NleGame, assert_same_frame
from setting_internals import SHORTENED_OPTIONS, engine_complaint, full_name_of, make_as_nle

import nlewrap
from nlewrap.nethack import NETHACKOPTIONS
from nlewrap.rules import Rules, task_reward

HERO = "val-dwa-law-fem"
pytestmark = pytest.mark.filterwarnings("error::nlewrap.SettingWarning")


@pytest.fixture
def make(tmp_path):
    def made(task="Score", rc=None, first=None, **arguments):
        if rc is not None:
            (tmp_path / "rc").write_text(rc)
            arguments["rcfile"] = tmp_path / "rc"
        if first is not None:
            arguments["options"] = [*first, *NETHACKOPTIONS]
        return gym.make(f"nlewrap/NetHack{task}-v0", observation_keys=["tty_chars"], **arguments)

    return made


@pytest.mark.parametrize(
    ("arguments", "hero", "name"),
    [
        ({"character": HERO, "first": ["name:Ada"]}, HERO, b"Ada the"),
        ({"character": HERO, "first": ["name=Ada,lit_corridor"]}, HERO, b"Ada the"),
        ({"character": HERO, "first": ["name:" + "Adalbertina" * 3]}, HERO, b"Adalbertina"),
        ({"character": HERO, "first": ["playmode:debug"]}, HERO, b"Wizard the"),
        ({"character": HERO, "rc": "OPTIONS=playmode:debug"}, HERO, b"Wizard the"),
        ({"character": "@", "first": ["role:cav"]}, "cav", b"Agent the"),
        ({"character": "@", "first": ["character=Caveman", "race:gnome", "female"]}, "cav-gno-neu-fem", b"Agent the"),
        ({"character": "@-dwa", "first": ["role:cav"]}, "cav-dwa", b"Agent the"),
        ({"character": "@", "first": ["role:cav", "name:Ada"]}, "cav", b"Ada the"),
        ({"character": "@", "first": ["role:cav"], "wizard": True}, "cav", b"Wizard the"),
        ({"character": "val", "first": ["race:dwarf"]}, "val-dwa", b"Agent the"),
        ({"character": "@", "rc": "ROLE=Tourist"}, "tou", b"Agent the"),
        ({"character": HERO, "first": ["PLAY:Debug"]}, HERO, b"Wizard the"),
        ({"character": HERO, "rc": "OPTI=playm:wizard"}, HERO, b"Wizard the"),
        ({"character": "@", "first": ["char:c", "race:g", "fem"]}, "cav-gno-neu-fem", b"Agent the"),
        ({"character": "@", "first": ["name:Ada-tou"]}, "tou", b"Ada the"),
        ({"character": HERO, "first": ["name:Ada-val"]}, HERO, b"Ada the"),
        ({"character": HERO, "first": ["name:Ada", "role:!wiz", "role:!tou"]}, HERO, b"Ada the"),
        ({"character": "@", "first": ["name:Agent-tou"], "wizard": True}, "tou", b"Wizard the"),
        ({"character": HERO, "first": ["role:val"], "wizard": True}, HERO, b"Wizard the"),
    ],
)
def test_the_hero_is_as_asked(make, arguments, hero, name):
    env = make(**arguments)
    for seed in range(5):
        obs, info = env.reset(seed=seed)
        assert "{role}-{race}-{alignment}-{gender}".format(**info).startswith(hero)
        assert name in obs["tty_chars"].tobytes()
    assert_same_frame(env.unwrapped.restore(pickle.loads(pickle.dumps(env.unwrapped.snapshot()))), obs)


WAYS = ["character", "name", "option", "nowhere"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.tuples(*[st.sampled_from(WAYS)] * 4), st.sampled_from([None, "wizard", "play:debug"]), st.booleans())
def test_each_part_of_the_hero_arrives_wherever_it_is_given(ways, mode, has_name):
    parts = {"role": "cav", "race": "gno", "gender": "fem", "alignment": "neu"}
    by = {way: [part for part, its in zip(parts, ways, strict=True) if its == way] for way in WAYS}
    options = [f"{part.removesuffix('ment')}:{parts[part]}" for part in by["option"]]
    options += ["-".join(["name:Agent", *map(parts.get, by["name"])])] * bool(by["name"] or has_name)
    options += [mode] * (mode == "play:debug")
    character = "-".join(map(parts.get, by["character"])) or "@"
    with gym.make("nlewrap/NetHack-v0", character=character, options=options, wizard=mode == "wizard") as env:
        for seed in range(3):
            info = env.reset(seed=seed)[1]
            assert all(info[part] == code for part, code in parts.items() if part not in by["nowhere"])


@pytest.mark.parametrize(("character", "option"), [(HERO, "name:Ada"), ("@", "role:val"), (HERO, "playmode:debug")])
def test_a_raw_game_has_the_hero_that_is_asked_for(character, option):
    game = nlewrap.Game(["tty_chars"], character, [option, *NETHACKOPTIONS])
    assert all(b"Stripling" in game.reset(nlewrap.Seeds(seed, 0))["tty_chars"].tobytes() for seed in range(4))


@pytest.mark.parametrize(
    ("character", "first"),
    [
        *((one, []) for one in ("cav-hum-new-mal", "mon-val", "val-hum-law-mal", "*", "", "wzi")),
        ("archeologist-human-neutral-female", []),
        *((HERO, [option]) for option in ("name:Ada", "name:Mary-Ann", "role:wiz", "play:debug", "!status_updates")),
        ("@", ["role:val"]),
    ],
)
@pytest.mark.parametrize("wizard", [False, True])
def test_as_nle_the_game_is_nles(character, first, wizard):
    warnings.simplefilter("ignore", nlewrap.SettingWarning)
    arguments = {"character": character, "options": [*first, *NETHACKOPTIONS], "wizard": wizard}
    ours, seeds = make_as_nle(["tty_chars"], **arguments), nlewrap.Seeds(1, 2)
    with NleGame(["tty_chars"], **arguments) as theirs:
        assert_same_frame(ours.reset(seeds), theirs.reset(seeds))
        for key in b"y  ":
            assert_same_frame(ours.step(key)[0], theirs.step(key)[0])
    assert pickle.loads(pickle.dumps(ours.snapshot())).replay().keys == b"y  "


def test_a_shortened_name_stands_for_what_the_engine_takes_it_for():
    """No switch takes this value, and the other options complain of it in their own ways or accept it."""

    def answer(name):
        complaint = engine_complaint(f"OPTIONS={name}:?") + engine_complaint(f"OPTIONS=!{name}:?")
        return re.sub(rf"(?<=['!]){name}\b", full_name_of(name), complaint.lower())

    for name in SHORTENED_OPTIONS:
        for start in (name[:length] for length in range(1, len(name) + 1)):
            is_known = "Unknown option" not in engine_complaint(f"OPTIONS={start}")
            assert is_known == (full_name_of(start) in SHORTENED_OPTIONS), start
            assert not is_known or answer(start) == answer(full_name_of(start))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"rc": "\nOPTIONS=role:wiz"}, "line 2: 'role:wiz': it conflicts"),
        ({"rc": "CHARACTER=W"}, "line 1: 'character:W': it conflicts"),
        ({"rc": "NAME=Ada"}, 'stays "Agent"'),
        ({"rc": "OPTIONS=!time", "first": []}, "'!time': it loses to 'time' in options"),
        ({"rc": "WIZKIT=~/kit.txt"}, "wizkit_items"),
        ({"rc": "SAVEDIR=/somewhere"}, "no folders"),
        ({"rc": "OPTIONS=mail,tile_width:32"}, "(?s)'mail'.*'tile_width:32'"),
        ({"rc": "SAVE=/somewhere"}, "no folders"),
        ({"rc": "CHAR=W"}, "conflicts"),
        ({"rc": "ROLE=plumber"}, "no such role"),
        ({"rc": "DOG=Rex", "first": ["dogn:Fido"]}, "loses to 'dogn:Fido'"),
        ({"rc": "OPTIONS=race:elf", "character": "val"}, "no such combination"),
        ({"rc": "ROLE=cav", "character": "@-dwa"}, "conflicts"),
    ],
)
def test_a_setting_that_comes_to_nothing_is_named(make, arguments, words):
    with pytest.warns(nlewrap.SettingWarning, match=words):
        make(**arguments)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"data_files": {"oracel.lev": b""}}, "never reads a file called 'oracel.lev'"),
        ({"options": [*NETHACKOPTIONS, "!autopickup"]}, "'!autopickup' loses to 'autopickup'"),
        ({"options": [*NETHACKOPTIONS, "autop:false"]}, "'autop:false' loses to 'autopickup'"),
        ({"options": [*NETHACKOPTIONS, "pickup_t:$"]}, "'pickup_t:\\$' loses"),
        ({"first": ["pet:cat", "pettype:none"]}, "loses"),
        ({"first": ["role:wiz"]}, "'role:wiz': it conflicts with character='mon-hum-neu-mal'; pass character=\"@\""),
        *(({"first": [one]}, "conflicts with character") for one in ("fem", "gend:f", "align:c", "role:random")),
        ({"first": ["role:!mon"]}, "rules out"),
        ({"first": ["female:true"], "character": "@"}, "forgets"),
        ({"first": ["name:Ada-wiz"]}, "conflicts with character"),
        ({"first": ["name:Ada-wiz", "role:val"], "character": "@"}, "end of the name"),
        ({"first": ["name:Mary-Ann"]}, "follows a hyphen"),
        ({"first": ["name:" + "A" * 30 + "-wiz"], "character": "@"}, "only 31"),
        ({"first": ["name:Ada"], "wizard": True}, "always called"),
        ({"first": ["name:Ada", "play:debug"]}, "always called"),
        ({"first": ["playmode:explore"], "wizard": True}, "conflicts with wizard=True"),
        ({"first": ["role:val", "male"], "character": "@"}, "no such combination"),
        ({"first": ["win:curses"]}, "another interface"),
        ({"first": ["bon"]}, "no files"),
        ({"first": ["!status_updates"]}, "stops blstats"),
        ({"rc": "OPTIONS=stat:no"}, "stops blstats"),
        ({"first": ["number_pad:1"]}, "gives the keys 'kljhun.*other meanings"),
        ({"rc": "BIND=s:pray"}, "gives the keys 's' other"),
        ({"data_files": {f"{n}.lev": __file__ if n < 1000 else "absent" for n in range(2000)}}, "limit"),
    ],
)
def test_an_argument_that_cannot_hold_is_refused(arguments, words, make):
    with pytest.raises(ValueError, match=words):
        make(**arguments)


def test_options_are_a_list_with_an_end():
    with pytest.raises(ValueError, match="limit"):
        nlewrap.Game(options=itertools.repeat("time"))
    with pytest.raises(TypeError, match="not a dict"):
        nlewrap.Game(options={"autopickup": False})


@pytest.mark.parametrize(
    "arguments",
    [
        {"first": ["!autopickup", "pettype:none", "!mail", "windowtype:tty", "role:monk"]},
        {"rc": "OPTIONS=hilite_status:hunger/always/red\nOPTIONS=!time,!news,\nBIND=M-x:search\n# NAME=Ada"},
        {"first": ["role:m", "race:h", "gender:m", "time:yes", "time", "disclose:-a", "disclose:-i"]},
        {"task": "Challenge", "rc": "OPTIONS=number_pad:1"},
        {"first": ["number_pad:1"], "actions": b"12346789"},
        {"penalty_step": -1, "rules": Rules(reward=task_reward + 1)},
        {"data_files": {"rumors": b""}},
    ],
)
def test_settings_that_work_give_no_warning(make, arguments):
    with warnings.catch_warnings(record=True) as seen:
        make(**arguments)
    assert seen == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"task": "Challenge", "wizard": True}, "Challenge has no wizard mode"),
        ({"savedir": "games"}, "add save_ttyrec_every"),
        ({"penalty_step": -1, "rules": Rules(reward=1)}, "add time_penalty"),
    ],
)
def test_an_argument_that_would_do_nothing_is_refused(make, arguments, words):
    with pytest.raises(ValueError, match=words):
        make(**arguments)


def test_status_updates_does_what_its_error_says():
    with pytest.warns(nlewrap.SettingWarning):
        game = make_as_nle(["blstats"], HERO, ["!status_updates", *NETHACKOPTIONS])
    game.reset(nlewrap.Seeds(0, 0))
    assert [game.step(key)[0]["blstats"][nlewrap.nethack.NLE_BL_HP] for key in b"  sss"] == [0] * 5


def test_each_bad_option_has_its_own_complaint(make):
    with pytest.raises(
        ValueError, match=r"'autounlock:none': Unknown option 'autounlock.*'!safe_wait': Unknown.*'safe_w"
    ):
        make(options=["autounlock:none", "time", "!safe_wait"])
