"""Each setting takes effect, or is named in a warning or an error."""

import ast
import pickle
import re
import warnings

import gymnasium as gym
import pytest
from oracle import assert_same_frame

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
    ],
)
def test_the_hero_is_as_asked(make, arguments, hero, name):
    env = make(**arguments)
    for seed in range(5):
        obs, info = env.reset(seed=seed)
        assert "{role}-{race}-{alignment}-{gender}".format(**info).startswith(hero)
        assert name in obs["tty_chars"].tobytes()
    assert_same_frame(env.unwrapped.restore(pickle.loads(pickle.dumps(env.unwrapped.snapshot()))), obs)


@pytest.mark.parametrize(("character", "option"), [(HERO, "name:Ada"), ("@", "role:val"), (HERO, "playmode:debug")])
def test_a_raw_game_keeps_nles_hero_and_says_what_to_add(character, option):
    def roles(options):
        game = nlewrap.Game(["tty_chars"], character, options)
        return {b"Stripling" in game.reset(nlewrap.Seeds(seed, 0))["tty_chars"].tobytes() for seed in range(4)}

    with pytest.warns(nlewrap.SettingWarning, match="not the one asked for") as seen:
        assert roles([option, *NETHACKOPTIONS]) != {True}
    advice = ast.literal_eval(re.search(r"add (\[.*\])", str(seen[0].message))[1])
    assert roles([option, *NETHACKOPTIONS, *advice]) == {True}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"task": "Challenge", "wizard": True}, "Challenge ignores wizard"),
        ({"savedir": "games"}, "savedir does nothing without save_ttyrec_every"),
        ({"penalty_step": -1, "rules": Rules(reward=1)}, "add time_penalty"),
        ({"data_files": {"oracel.lev": b""}}, "never reads a file called 'oracel.lev'"),
        ({"options": [*NETHACKOPTIONS, "!autopickup"]}, "'!autopickup' loses to 'autopickup'.*earlier"),
        ({"options": [*NETHACKOPTIONS, "pickup_types:$"]}, "'pickup_types:\\$' loses"),
        ({"first": ["role:wiz"]}, "'role:wiz': it conflicts with character='mon-hum-neu-mal'; pass character=\"@\""),
        ({"first": ["female"]}, "'female': it conflicts with character"),
        ({"first": ["name:Ada-wiz"]}, "in place of character"),
        ({"first": ["name:Ada"], "wizard": True}, "always called"),
        ({"first": ["playmode:explore"], "wizard": True}, "conflicts with wizard=True"),
        ({"first": ["role:val", "male"], "character": "@"}, "no such combination"),
        ({"first": ["windowtype:curses"]}, "another interface"),
        ({"first": ["bones"]}, "no files"),
        ({"first": ["!status_updates"]}, "stops blstats"),
        ({"first": ["number_pad:1"]}, "gives the keys 'kljhun.*other meanings"),
        ({"rc": "\nOPTIONS=role:wiz"}, "line 2: 'role:wiz': it conflicts"),
        ({"rc": "CHARACTER=W"}, "line 1: 'role:W': it conflicts"),
        ({"rc": "NAME=Ada"}, 'stays "Agent"'),
        ({"rc": "OPTIONS=!time", "first": []}, "'!time': it loses to 'time' in options"),
        ({"rc": "WIZKIT=~/kit.txt"}, "wizkit_items"),
        ({"rc": "SAVEDIR=/somewhere"}, "no folders"),
        ({"rc": "OPTIONS=mail,tile_width:32"}, "(?s)'mail'.*'tile_width:32'"),
        ({"rc": "BIND=s:pray"}, "gives the keys 's' other"),
    ],
)
def test_a_setting_that_comes_to_nothing_is_named(make, arguments, words):
    with pytest.warns(nlewrap.SettingWarning, match=words):
        make(**arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"first": ["!autopickup", "pettype:none", "!mail", "windowtype:tty", "role:monk"]},
        {"rc": "OPTIONS=hilite_status:hunger/always/red\nOPTIONS=!time,!news,\nBIND=M-x:search\n# NAME=Ada"},
        {"first": ["number_pad:1"], "actions": b"12346789"},
        {"penalty_step": -1, "rules": Rules(reward=task_reward + 1)},
        {"data_files": {"rumors": b""}},
    ],
)
def test_settings_that_work_give_no_warning(make, arguments):
    with warnings.catch_warnings(record=True) as seen:
        make(**arguments)
    assert seen == []


def test_status_updates_does_what_its_warning_says():
    with pytest.warns(nlewrap.SettingWarning):
        env = gym.make("nlewrap/NetHackScore-v0", options=["!status_updates", *NETHACKOPTIONS])
    frames = [env.reset(seed=0)[0], *(env.step(22)[0] for _ in range(5))]
    assert [frame["blstats"][nlewrap.nethack.NLE_BL_HP] for frame in frames] == [0] * 6


def test_each_bad_option_has_its_own_complaint(make):
    with pytest.raises(
        ValueError, match=r"'autounlock:none': Unknown option 'autounlock.*'!safe_wait': Unknown.*'safe_w"
    ):
        make(options=["autounlock:none", "time", "!safe_wait"])
