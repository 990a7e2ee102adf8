"""Under other symbols and keys, each view says what it does of the same game under the default ones."""

import io
import random
import re
import sys

import gymnasium as gym
import pytest

import nlewrap
from nlewrap.views.language import LanguageWrapper
from nlewrap.views.text import text_view

pytestmark = pytest.mark.filterwarnings("error::nlewrap.SettingWarning")

ID = "nlewrap/NetHack-v0"
SETTINGS = {"actions": range(256), "allow_all_modes": True, "allow_all_yn_questions": True, "wizard": True}
LINES = str.maketrans("┌┐└┘─┬┴┼│├┤·", "--------|||.")
SYMBOLS = [
    *(f"OPTIONS={name}" for name in ("DECgraphics", "IBMgraphics", "DECgraphics,eight_bit_tty")),
    *(f"OPTIONS=symset:{name}" for name in ("curses", "IBMGraphics_1", "IBMGraphics_2")),
    r"SYMBOLS=S_room:\xfa,S_vwall:\xb3",
]
KEYS = [
    *(f"OPTIONS=number_pad:{mode}" for mode in (1, 2, 3, 4, -1)),
    "OPTIONS=altmeta",
    "BIND=s:eat,e:search,^a:nothing,^e:kick,^d:nothing,x:getdir.self,Z:getpos.pick,~:getpos.self",
    "OPTIONS=number_pad:1\nBIND=y:count,b:fight",
    "OPTIONS=menu_next_page:},menu_previous_page:>,menu_select_all:-,menu_deselect_all:;,menu_search:&",
]


@pytest.fixture
def make(tmp_path):
    def make(rc, seed=1, **more):
        (tmp_path / "rc").write_text(rc + "\n")
        arguments = {"character": "val-hum-law-fem", "observation_keys": ("tty_chars",)} | SETTINGS | more
        env = LanguageWrapper(gym.make(ID, rcfile=tmp_path / "rc", **arguments), with_map=True)
        env.reset(seed=seed)
        return play(env, "esc", "esc")

    return make


def play(env, *actions):
    for action in actions:
        env.step(action)
    return env


def printed(env, capsys):
    env.render()
    return re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)


def assert_same_but_for_pictures(text, default):
    assert len(text) == len(default)
    for char, usual in zip(text, default, strict=True):
        assert char.translate(LINES) == usual or (char in "▒░■≤≥◆≈⌠" and usual in "|-#<>}{"), text


@pytest.mark.parametrize("rc", SYMBOLS)
@pytest.mark.parametrize("keys", [("tty_chars",), ("blstats",)])
def test_the_screen_and_the_text(make, capsys, rc, keys):
    env, default = (make(text, observation_keys=keys) for text in (rc, ""))
    for action in ("wizmap", "inventory", "esc", "attributes", "esc", "east"):
        assert env.step(action)[0] == default.step(action)[0]
        assert_same_but_for_pictures(printed(env, capsys), printed(default, capsys))
    assert ("│" in printed(env, capsys)) == ("SYMBOLS" not in rc)


@pytest.mark.parametrize("seed", range(6))
def test_a_menus_letters_are_not_taken_for_the_walls_beneath(make, capsys, seed):
    env, default = (play(make(rc, seed, character="tou-hum-neu-fem"), "wizmap", "inventory") for rc in (SYMBOLS[0], ""))
    assert_same_but_for_pictures(printed(env, capsys), printed(default, capsys))


@pytest.mark.parametrize("mode", ["ansi", "full"])
def test_the_other_modes_and_the_vector_env(tmp_path, capsys, mode):
    (tmp_path / "rc").write_text("OPTIONS=IBMgraphics\n")
    envs = gym.make_vec(ID, 2, render_mode=mode, rcfile=tmp_path / "rc")
    envs.reset(seed=0)
    assert "─" in (envs.render()[1] or capsys.readouterr().out)


def test_an_output_without_the_pictures_gets_the_default_symbols(make, monkeypatch):
    outputs = []
    for rc in ("OPTIONS=DECgraphics", ""):
        outputs.append(io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
        monkeypatch.setattr(sys, "stdout", outputs[-1])
        make(rc, observation_keys=("blstats",)).render()
    assert outputs[0].buffer.getvalue() == outputs[1].buffer.getvalue() != b""


@pytest.mark.parametrize("rc", SYMBOLS[:2])
def test_a_message_that_quotes_a_symbol(make, rc):
    env, default = (play(make(text), "glance", "esc") for text in (rc, ""))
    for one in (env, default):
        one.step("glance")
        while one.unwrapped.prompt.kind != "position":
            one.step("more")
        play(one, "east", "pick")
    assert env.unwrapped.messages[-1].startswith("·")
    assert text_view(env).messages == text_view(default).messages


def test_a_character_set_that_no_terminal_has(make):
    env, default = (play(make(rc, render_mode="ansi"), "wizmap") for rc in ("OPTIONS=symset:MACgraphics", ""))
    assert env.render().isascii() and env.render().count("#") >= default.render().count("#") > 0
    assert text_view(env, with_map=True) == text_view(default, with_map=True)


def test_the_rogue_level_has_symbols_of_its_own(make):
    env = make("OPTIONS=roguesymset:RogueEpyx", render_mode="ansi")
    assert env.render().isascii()
    play(env, "wizlevelport", "?", "rogue", "esc", "wizmap")
    assert {"☺", "═"} <= set(env.render())
    assert "@" in text_view(env, with_map=True).map


def test_the_maps_text_keeps_a_chosen_symbol(make):
    env = make("OPTIONS=boulder:0,DECgraphics\nSYMBOLS=S_room:~")
    play(env, "wizwish", "boulder", "esc", "east")
    assert "~0@" in text_view(env, with_map=True).map


def next_action(env, generator):
    prompt = env.unwrapped.prompt
    if prompt is None:
        moves = ["north", "southwest", "northwest", "east", "run west", "run northwest", "search 3", "wait"]
        commands = ["eat", "kick", "zap", "droptype", "travel", "inventory", "jump", "loot", "call"]
        return generator.choice([*moves, *commands, "throw", "untrap", "fight", "rush", "esc", "prevmsg", "engrave"])
    return generator.choice([one.text for one in (*prompt.choices, *prompt.controls) if one.text.strip()])


def without_keys(game):
    prompt = game.prompt
    asked = prompt and (prompt.kind, prompt.cursor, [one.selected for one in prompt.choices], prompt.page)
    view = text_view(game, with_map=True)
    return asked, view.status, view.inventory, view.map


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 8))])
@pytest.mark.parametrize("rc", KEYS)
def test_the_same_names_play_the_same_game(make, rc, seed):
    env, default = (make(text, seed, wizard=False) for text in (rc, ""))
    generator, kinds, after_prefix = random.Random(seed), set(), False
    assert set(env.action_names) == set(default.action_names)
    for _ in range(300):
        action = generator.choice(["north", "west", "esc"]) if after_prefix else next_action(default, generator)
        if prompt := env.unwrapped.prompt:
            kinds.add(prompt.kind)
            assert all(env.unwrapped.action_mask()[one.key] for one in prompt.controls)
        after_prefix = action in ("fight", "rush")
        if any([one.step(action)[2] for one in (env, default)]):  # noqa: C419
            break
        assert without_keys(env.unwrapped) == without_keys(default.unwrapped), action
    assert len(kinds) > 3


@pytest.mark.parametrize("rc", ["", "OPTIONS=!fixinv"])
def test_items_have_the_letters_that_the_games_own_list_gives_them(make, rc):
    env = make(rc, character="tou-hum-neu-fem", wizard=False)
    for letter in "cb$e":
        inventory = text_view(play(env, "drop", letter)).inventory
        asked = play(env, "drop").unwrapped.prompt.choices
        listed = play(env, "list everything").unwrapped.prompt.choices
        assert {one[:2] for one in asked} == {one[:2] for one in listed}
        assert set(inventory.splitlines()) == {f"{one.key:c} - {one.text}" for one in listed}
        play(env, "esc", "esc")


def test_menu_keys_turn_the_pages(make):
    env = play(make(KEYS[-1]), "wizlevelport", "?")
    for action, page in (("next page", 1), ("previous page", 0)):
        assert play(env, action).unwrapped.prompt.page == page
    assert env.unwrapped.snapshot().replay().keys.endswith(b"}<")
    assert env.unwrapped.action_mask()[list(b"}>")].tolist() == [True, False]


def test_action_names_are_those_that_the_keys_now_have(tmp_path):
    (tmp_path / "rc").write_text("OPTIONS=number_pad:1\nBIND=s:nothing\n")
    keys = [*map(int, nlewrap.env.tasks.TASK_ACTIONS)]
    env = LanguageWrapper(gym.make("nlewrap/NetHackScore-v0", rcfile=tmp_path / "rc", actions=keys))
    env.reset(seed=0)
    assert {"loot", "jump", "kick"} <= set(env.action_names) and not {"north", "search"} & set(env.action_names)
    for name, complaint in (("north", "needs the key '8'"), ("search", "no key")):
        with pytest.raises(ValueError, match=complaint):
            env.step(name)
