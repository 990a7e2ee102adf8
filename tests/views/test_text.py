"""The text view against the arrays and the terminal, and the wrapper for language agents."""

import copy
import re

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import nlewrap
from nlewrap import nethack
from nlewrap.views.language import LanguageWrapper
from nlewrap.views.text import text_view

STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


def place_of(offsets, hero):
    return tuple(hero + sum(int(count) * np.array(STEPS[way]) for count, way in re.findall(r"(\d+) (\w+)", offsets)))


def check_view(game, view):
    glyphs, stats, chars = game.observe("glyphs", "blstats", "chars").values()
    hero, places = stats[:2], []
    for line in view.sights.splitlines():
        if ": " in line:
            name, offsets = line.rsplit(": ", 1)
            places.append(place_of(offsets, hero))
            assert name == (game.describe(*places[-1]) or "something") or not name.isascii() or "?" in name
    distances = [np.abs(place - hero).max() for place in places]
    assert distances == sorted(distances)
    things = nethack.glyph_is_monster(glyphs) | nethack.glyph_is_object(glyphs) | nethack.glyph_is_trap(glyphs)
    expected = {(x, y) for y, x in np.argwhere(things | np.isin(chars, list(b"<>{_")))} - {tuple(hero)}
    assert expected <= set(places) or view.sights.endswith("more")
    for way, steps, blocker in re.findall(
        r"^(north|east|south|west): (?:(\d+) \w+, then )?(.*)", view.directions, re.M
    ):
        x, y = hero + (int(steps or 0) + 1) * np.array(STEPS[way])
        assert (blocker == "the edge of the map") == (not (0 <= x < 79 and 0 <= y < 21))
        assert blocker != "wall" or 1 <= nethack.glyph_to_cmap(glyphs[y, x]) <= 11
    assert f"HP {stats[nethack.NLE_BL_HP]}/" in view.status
    assert re.fullmatch(r"[ -~\n]*", str(view))


@pytest.mark.parametrize("name", ["games/bot-22", "games/keyboard-201", "games/tour-101"])
def test_view_matches_the_arrays_and_changes_nothing(name):
    log = key_logs.load(name)
    (game, _), (selected, _) = log.start(("blstats",)), log.start(("screen_descriptions",))
    views = set()
    for step, key in enumerate(log.keys[:5000]):
        if game.step(key)[1] | selected.step(key)[1]:
            break
        if step % 37 == 0:
            before = internals.memory_hash(game)
            view = text_view(game, with_map=True)
            assert internals.memory_hash(game) == before
            assert view == text_view(selected, with_map=True)
            check_view(game, view)
            views.add(view)
    assert len(views) > 1


def make(task="Challenge", **arguments):
    env = gym.make(f"nlewrap/NetHack{task}-v0", character="val-dwa-law-fem", observation_keys=("blstats",), **arguments)
    env = LanguageWrapper(env)
    env.reset(seed=3)
    return env


def test_status_agrees_with_the_terminal():
    env = gym.make("nlewrap/NetHackScore-v0", character="val-dwa-law-fem")
    for seed in range(8):
        line = env.reset(seed=seed)[0]["tty_chars"][22].tobytes().decode()
        expected = "Str {}, Dex {}, Con {}, Int {}, Wis {}, Cha {}".format(*re.findall(r"\w\w:(\S+)", line))
        assert expected in text_view(env).status


def test_a_conversation():
    env = make()
    assert "Prompt:\nWhat do you want to drop? [abcd" in env.step("drop")[0]
    text = env.step(env.unwrapped.prompt.choices[1].text)[0]
    assert "You drop" in text
    assert "\nb - " not in text
    assert "Answers: yes, no, cancel" in env.step(" Pray ")[0]
    assert "Prompt:" not in env.step("no")[0]
    for action in ("annotate", "Start here"):
        env.step(action)
    assert "Start here" in env.step("overview")[0]


def test_names_press_the_keys_of_their_actions():
    env = make("Score")
    plain = copy.deepcopy(env.env)
    for name, key in [("northeast", "u"), ("run south", "J"), ("search", "s"), ("h", "h"), ("kick", 4), ("west", "h")]:
        _, reward, *_ = plain.step(plain.unwrapped.actions.index(key if key == 4 else ord(key)))
        assert env.step(name)[:2] == (str(text_view(plain)), reward)
    assert copy.deepcopy(env).step("search") == env.step("search")


def test_bad_actions_press_nothing():
    env, full = make("Score"), make("", wizard=True, allow_all_modes=True, actions=range(256))
    for action in ("esc", "wizlevelport", "?"):
        full.step(action)
    far = full.unwrapped.prompt.choices[-1].text
    typing = make()
    typing.step("#")
    for game, action, complaint in [
        (env, "nort", "did you mean 'north'"),
        (env, "quaff", "not among this env's actions"),
        (env, 3, "must be a string"),
        (env, "", "unknown action"),
        (full, far, "is on page"),
        (typing, "x" * 81, "at most 80"),
    ]:
        before = internals.memory_hash(game)
        with pytest.raises(ValueError, match=complaint):
            game.step(action)
        assert internals.memory_hash(game) == before
    with pytest.raises(TypeError, match="single"):
        text_view(gym.make_vec("nlewrap/NetHackScore-v0", 1))
    with pytest.raises(nlewrap.ResetNeededError):
        text_view(nlewrap.Game())


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasium_accepts_it_and_random_names_play():
    check_env(make("Score"), skip_render_check=True)
    env = make()
    env.action_space.seed(0)
    for _ in range(2000):
        text, _, terminated, truncated, _ = env.step(env.action_space.sample())
        assert text in env.observation_space
        if terminated or truncated:
            env.reset()
