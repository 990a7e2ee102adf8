"""The text view against the arrays and the terminal, and the wrapper for language agents."""

import contextlib
import copy
import inspect
import pickle
import re

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
import sample_levels
from gymnasium.utils.env_checker import check_env
from random_play import ESCAPE, TO_FIRST_TURN, press

import nlewrap
from nlewrap import nethack
from nlewrap.knowledge import Hero, Item, Monster, Terrain
from nlewrap.vector import info_row
from nlewrap.views.language import LanguageWrapper, VectorLanguageWrapper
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
    env.step("enter")  # the kitten is spared
    assert copy.deepcopy(env).step("search") == env.step("search")


def underfoot(text):
    return "".join(re.findall(r"^Underfoot: (.*)", text, re.M))


def test_what_is_underfoot():
    things = """
        FOUNTAIN: (1,0)
        ALTAR: (2,0), chaos, altar
        OBJECT: ('%', "apple"), (3,0)
        OBJECT: ('%', "pear"), (3,0)
        ENGRAVING: (3,0), burn, "Hello"
        TRAP: "board", (4,0)
    """
    level = sample_levels.corridor(7) + inspect.cleandoc(things) + "\n"
    env = LanguageWrapper(
        gym.make("nlewrap/NetHack-v0", level=level, options=("pettype:none", "!legacy", "!autopickup"))
    )
    seen = [underfoot(env.reset(seed=0)[0])] + [underfoot(env.step("east")[0]) for _ in range(6)]
    assert re.fullmatch(r"altar to .* \(chaotic\)", seen.pop(2))
    assert re.fullmatch(r'the writing "Hello"; .* pears?; .* apples?', seen.pop(2))
    assert seen == ["staircase up", "fountain", "squeaky board", "", "staircase down"]


@key_logs.as_recorded
@pytest.mark.parametrize("name", ["games/bot-22", pytest.param("games/tour-101", marks=pytest.mark.long)])
def test_underfoot_has_what_the_game_says_on_looking_down(name):
    log = key_logs.load(name)
    (game, _), (other, _) = log.start(("blstats",)), log.start(("blstats",))
    found = set()
    for step, key in enumerate(log.keys[:4000]):
        if game.step(key)[1]:
            break
        if step % 5 or game.prompt:
            continue
        before = internals.memory_hash(game)
        things = underfoot(text_view(game).status)
        assert internals.memory_hash(game) == before
        other.restore(game.snapshot())
        other.step(ord(":"))
        said = " ".join([*other.messages, other.prompt.text if other.prompt else ""])
        if "no objects here" in said and not other.prompt:
            assert not re.search(r"(^|; )(an?|\d+) ", things), said
        for thing in re.findall(r"(?:You see here|There is an?) (.*?)(?: here)?\.(?: |$)", said):
            assert thing in things, said
            found.add(thing)
    assert len(found) > 3


def keys_of(env):
    return b"".join(env.unwrapped.snapshot().replay().key_strings)


@pytest.mark.parametrize("actions", [["search 20"], ["20 Search"], ["20", "s"], ["two", "zero", "search"]])
def test_counts(actions):
    env = make()
    for action in actions:
        env.step(action)
    assert keys_of(env) == b"20s"
    assert env.unwrapped._steps == len(actions)


@pytest.mark.parametrize(
    ("actions", "keys"),
    [
        (["drop", "Long Sword"], b"da"),
        (["drop", "a - a +1 long sword (weapon in hand)"], b"da"),
        (["eat", "ration"], b"ed"),
        (["drop", "1 d"], b"d1d"),
        (["droptype", "all types", "enter", "dagger", "shield", "confirm"], b"Da\rbc\r"),
    ],
)
def test_choosing_by_name(actions, keys):
    env = make()
    for action in actions:
        env.step(action)
    assert keys_of(env) == keys


@pytest.mark.parametrize(
    ("actions", "turns", "place"),
    [(["minetn"], b">", "\nIn the Gnomish Mines\n"), (["next page", "oracle"], b"><", "Level ")],
)
def test_choosing_turns_the_pages(actions, turns, place):
    env = make("", wizard=True, allow_all_modes=True, actions=range(256))
    for action in ("esc", "wizlevelport", "?", *actions):
        env.step(action)
    assert keys_of(env)[:-1].endswith(b"?\r" + turns)
    assert place in env.step("esc")[0] + env.step("overview")[0]


@pytest.mark.parametrize(
    ("name", "key"),
    {"far north": "K", "far southwest": "B", "turnundead": "\xf4", "more": "\r", "apos": "'", "nine": "9"}.items(),
)
def test_balrogs_names(name, key):
    env = make()
    env.step(name)
    assert env.unwrapped.snapshot().replay().keys == key.encode("latin-1")


@pytest.mark.parametrize("settings", [{}, {"copy": False}, {"infos": "numeric"}])
def test_the_vector_wrapper_plays_as_single_wrappers_do(settings):
    settings = {"observation_keys": ("blstats",), "character": "val-dwa-law-fem", "max_episode_steps": 17, **settings}
    ours = VectorLanguageWrapper(gym.make_vec("nlewrap/NetHackChallenge-v0", 3, **settings), with_map=True)
    singles = [LanguageWrapper(gym.make("nlewrap/NetHackChallenge-v0", **settings), with_map=True) for _ in range(3)]
    assert ours.action_names == singles[0].action_names
    assert ours.reset(seed=0)[0] == tuple(env.reset(seed=seed)[0] for seed, env in enumerate(singles))
    random, over, endings = np.random.default_rng(0), [False] * 3, 0
    for _ in range(40):
        names = ["search 12", "north", "far east", "3 west", "annotate"]
        actions = [
            "not read" if ended else "esc" if env.unwrapped.prompt else str(random.choice(names))
            for env, ended in zip(singles, over, strict=True)
        ]
        *batch, infos = ours.step(actions)
        assert batch[0] in ours.observation_space
        for row, env in enumerate(singles):
            if over[row]:
                assert batch[0][row] == env.reset()[0]
            else:
                *step, info = env.step(actions[row])
                assert [column[row] for column in batch] == step
                given = info_row(infos, row)
                assert all(given[key] == info[key] for key in given.keys() & info.keys()) and "turns" in given
                assert ("points" in given) == (step[2] or step[3])
        over = batch[2] | batch[3]
        endings += over.sum()
    assert endings > 5
    assert ours.unwrapped.get_text_views([2]) == [text_view(singles[2])]


def test_gymnasiums_async_env_carries_text_without_shared_memory():
    settings = {"vectorization_mode": "async", "vector_kwargs": {"shared_memory": False}, "wrappers": [LanguageWrapper]}
    theirs = gym.make_vec("nlewrap/NetHackScore-v0", 2, observation_keys=("blstats",), **settings)
    ours = VectorLanguageWrapper(gym.make_vec("nlewrap/NetHackScore-v0", 2))
    with contextlib.closing(theirs):
        assert theirs.reset(seed=0)[0] == ours.reset(seed=0)[0]
        assert theirs.step(("east", "search"))[0] == ours.step(("east", "search"))[0]


def test_the_vector_wrapper_refuses_what_it_cannot_do():
    envs = VectorLanguageWrapper(gym.make_vec("nlewrap/NetHackScore-v0", 2))
    envs.reset(seed=0)
    for actions, complaint in ((["north", "nort"], "env 1: unknown"), ("ns", "2 strings"), (["north"], "2 strings")):
        with pytest.raises(ValueError, match=complaint):
            envs.step(actions)
    assert [one.replay().keys for one in envs.unwrapped.snapshot()] == [b"", b""]
    with pytest.raises(ValueError, match="SAME_STEP"):
        VectorLanguageWrapper(gym.make_vec("nlewrap/NetHackScore-v0", 1, autoreset_mode="SameStep"))
    with pytest.raises(TypeError, match="SyncVectorEnv"):
        VectorLanguageWrapper(gym.make_vec("nlewrap/NetHackScore-v0", 1, vectorization_mode="sync"))


def test_bad_actions_press_nothing():
    env, dropping, praying = make("Score"), make(), make()
    dropping.step("drop")
    praying.step("pray")
    typing = make()
    typing.step("#")
    for game, action, complaint in [
        (env, "nort", "did you mean 'north'"),
        (env, "quaff", "not among this env's actions"),
        (env, 3, "must be a string"),
        (env, "", "unknown action"),
        (env, "search 20", "needs the key '2'"),
        (dropping, "uncursed", "fits . choices: c - "),
        (dropping, "banana", "unknown action"),
        (praying, "search 20", "answer that first"),
        (make(), "search 0", "from 1 to 32,767"),
        (make(), "9" * 5000, "from 1 to 32,767"),
        (make(), "nort 3", "unknown action"),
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


@pytest.mark.parametrize(
    ("opening", "kind", "taken"),
    [
        (["read"], "item", ()),
        (["pray"], "yes_no", ()),
        (["inventory"], "menu", ()),
        (["kick"], "direction", ("north", "northwest", "down")),
        (["travel"], "position", ("north", "northwest", "down", "run east", "far east")),
    ],
)
def test_a_commands_name_is_no_answer_to_a_prompt(opening, kind, taken):
    env = LanguageWrapper(
        gym.make("nlewrap/NetHackChallenge-v0", observation_keys=("blstats",), character="wiz-elf-cha-fem")
    )
    env.reset(seed=11)
    for action in ("esc", *opening):
        env.step(action)
    game = env.unwrapped
    assert game.prompt.kind == kind
    asking = game.snapshot()
    for name in ("north", "northwest", "down", "run east", "far east", "wait", "eat", "search", "2 west", "pay 2"):
        game.restore(asking)
        before = internals.memory_hash(game)
        with contextlib.nullcontext() if name in taken else pytest.raises(ValueError, match="open prompt"):
            env.step(name)
        assert (internals.memory_hash(game) == before) == (name not in taken)


def test_a_long_action_is_refused_unread():
    env = make()
    env.reset(seed=0)
    for text, reason in [("5 east" + " " * 100 + "junk", "unknown action"), ("a " * 10**6, "at most 10,000")]:
        with pytest.raises(ValueError, match=reason):
            env.step(text)


def things_to_see():
    things = """
        FOUNTAIN: (2,0)
        OBJECT: "mace", (2,0)
        OBJECT: "leash", (2,0)
        MONSTER: ('h', "hobbit"), (4,0), asleep, peaceful
        MONSTER: ('d', "jackal"), (5,0), asleep, hostile
    """
    level = sample_levels.corridor(7) + inspect.cleandoc(things) + "\n"
    env = gym.make("nlewrap/NetHack-v0", level=level, character="val-dwa-law-fem", options=("pettype:none", "!legacy"))
    env.reset(seed=0)
    return text_view(env)


def test_it_names_a_pile_and_the_ground_under_it():
    assert things_to_see().sights.splitlines()[0] == "a leash: 2 east (top of a pile) (on fountain)"


def test_lines_are_filtered_by_their_data():
    view = things_to_see()
    assert view.where(lambda line: True) == view
    for one in (view, pickle.loads(pickle.dumps(view)), view._replace(messages="Hello"), view.where(bool)):
        hostile = one.where(lambda line: line.monster and not line.monster[Monster.PEACEFUL])
        assert str(hostile) == "In view:\njackal: 5 east"
        assert str(one.where(lambda line: line.item and line.item[Item.WORN])).endswith("small shield (being worn)")
        parts = [line.part for line in one.lines() if line.terrain is Terrain.FOUNTAIN]
        assert parts == ["sights", "directions"]
    (line,) = hostile.lines()
    assert line.cell == (line.monster[Monster.X], line.monster[Monster.Y])
    assert [line.item for line in view._replace(inventory="a\nb").lines() if line.part == "inventory"] == [None, None]


def test_it_counts_what_the_tables_leave_out():
    gold = "".join(f"GOLD: 5, ({x},0)\n" for x in range(1, 41))
    env = gym.make("nlewrap/NetHack-v0", level=sample_levels.corridor(42) + gold, options=("pettype:none", "!legacy"))
    env.reset(seed=0)
    assert text_view(env).sights.splitlines()[32:] == ["staircase down: 41 east", "and 8 more"]


def test_it_names_an_engulfer():
    game = nlewrap.Game(("hero",), wizard=True, options=("pettype:none", "!legacy", "role:val"))
    obs = game.reset(nlewrap.Seeds(1, 1))
    press(game, TO_FIRST_TURN + b"\x07hostile fog cloud\r" + ESCAPE)
    for _ in range(99):
        if not obs["hero"][Hero.ENGULFED]:
            press(game, b"s" + ESCAPE)
    view = text_view(game)
    assert "\nEngulfed by: fog cloud" in view.status
    assert (view.sights, view.directions.count("interior of a fog cloud")) == ("", 8)
