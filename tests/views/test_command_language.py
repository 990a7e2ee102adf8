"""Commands in words are the commands themselves, and words that are none cost nothing."""

import copy
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlewrap import Seeds
from nlewrap.commands import MASK_KEYS, Direction, Verb, command, sample
from nlewrap.views.language import CommandLanguageWrapper

ID = "nlewrap/NetHackCommands-v0"
ROOM = """MAZE: "mylevel", ' '
FLAGS: premapped
GEOMETRY: left, top
MAP
-----------
|.........|
|.........+...
|.........|
-----------
ENDMAP
REGION: (0,0,13,4), lit, "ordinary"
BRANCH: (2,2,2,2), (0,0,0,0)
STAIR: (8,3), down
FOUNTAIN: (5,1)
OBJECT: ('%', "apple"), (2,2)
OBJECT: (')', "mace"), (2,2)
OBJECT: ('%', "corpse"), (1,3), montype: "lichen"
MONSTER: ('F', "lichen"), (6,2), hostile, asleep
"""
KIT = ["uncursed wand of digging", "uncursed oil lamp", "uncursed potion of water", "orcish dagger", "wand of wishing"]


def in_the_room():
    env = gym.make(
        "nlewrap/MiniHack-Skill-Custom-v0", des_file=ROOM, actions="commands", character="val-dwa-law-fem", wizard=True
    )
    env = CommandLanguageWrapper(env)
    return env, env.reset(seed=0, options={"wizkit_items": KIT})[0]


@pytest.fixture(scope="module")
def shared_room():
    env, _ = in_the_room()
    return env, env.unwrapped.snapshot()


@pytest.fixture
def room(shared_room):
    env, start = shared_room
    env.reset(options={"snapshot": start})
    return env


def state(env):
    return {key: array.tobytes() for key, array in env.unwrapped.observe("blstats", "glyphs", "inv_strs").items()}


def last_action(env):
    return list(env.unwrapped.snapshot().replay().frames(("blstats",), details=True))[-2].action


@pytest.mark.parametrize(
    ("spellings", "meaning"),
    [
        (["north", "N", "move north", "go north", " `Move North`. ", "walk to the north"], "move north"),
        (["south east", "move south-east", "se"], "move southeast"),
        (["go to fountain", "go to the fountain", "GO_TO 5,4", "goto (5, 4)", "go to x=5 y=4"], "go to 5,4"),
        (["go to stairs down", "go to downstairs", "travel to down staircase"], "go to 8,6"),
        (["go to lichen", "go to monster", "go to lichen at 6,5"], "go to 6,5"),
        (["go to lichen corpse"], "go to 1,6"),
        (["go down", "descend"], "go down"),
        (["eat d", "eat food ration", "eat my food rations", "eat d - whatever"], r"eat d - .*food rations?"),
        (["eat apple", "eat here apple"], r"eat here \d - an apple"),
        (["pick up mace", "take the mace"], r"pick up \d - a mace"),
        (
            ["throw orcish dagger east", "throw orcish at lichen", "throw orcish 6,5"],
            "throw . - an orcish dagger, east",
        ),
        (["apply lamp", "use lamp up"], "apply . - .*lamp, up"),
        (["zap e down", "zap e, down"], "zap e - .* wand, down"),
        (["engrave Elbereth", "elbereth"], "elbereth"),
    ],
)
def test_spellings(room, shared_room, spellings, meaning):
    for words in spellings:
        room.reset(options={"snapshot": shared_room[1]})
        assert room.step(words)[4]["refused"] is None, words
        assert re.fullmatch(meaning, last_action(room)), words


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("dance", "no command. Allowed now: move, fight, search"),
        ("", "no command"),
        (None, "a string, not NoneType"),
        ("x" * 10**6, "at most 500 characters"),
        ("I will\nexplore \x1b[2J\udc80é", "no command"),
        ("drop dagger", "say which: b - .*; . - an orcish dagger"),
        ("eat sword", "can't eat a - .*Its choices now: d - .*apple"),
        ("quaff unicorn", "no 'unicorn' to quaff. Its choices now: . - .*potion"),
        ("zap e", "needs a direction"),
        ("fight lichen", "has to be beside you"),
        ("fight lichen corpse", "no direction"),
        ("throw b at fountain", "in a straight line"),
        ("go to 79,3", "off the map"),
        ("go to 60,15", "no known way"),
        ("go to altar", "one of these: lichen; .*fountain"),
        ("search 20", "takes nothing after it"),
        ("down", r"can't down now \(go down the stairs"),
        ("confirm", "can't confirm"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_other_words_cost_no_turn_and_the_text_says_why(room, words, reason):
    before = state(room)
    text, _, terminated, truncated, info = room.step(words)
    assert re.search(reason, info["refused"]) and info["refused"] in text and text in room.observation_space
    assert state(room) == before and not (terminated or truncated or info["keys_pressed"])


def test_questions_take_options_text_and_no_commands(room):
    assert "Question: " in room.step("dip long sword")[0]
    assert "a question is open" in room.step("explore")[4]["refused"]
    assert "Now carried: a - a rusty" in room.step("potion")[0]
    assert "Question" not in room.step("cancel")[0]  # to name the potion
    text = room.step("pick up all")[0]
    assert "\n  1 - a mace\n  2 - an apple\n" in text
    assert "2 - an apple (ticked)" in room.step("apple")[0]
    assert "an apple" in room.step("done")[0].partition("Now carried: ")[2].partition("\n")[0]
    assert "line of text" in room.step("zap i self")[0]
    assert "79 printable" in room.step("é")[4]["refused"]
    assert "Now carried" in (text := room.step('"2 uncursed carrots"')[0]) and "carrots" in text
    assert last_action(room) == 'type "2 uncursed carrots"'


def test_the_text_tells_of_changes_once_and_shows_more_on_request():
    env, first = in_the_room()
    assert "You are at 2,5" in first and "fountain at 5,4" in first and "long sword" in first
    assert "No longer carried: b - " in env.step("drop b")[0]
    text = env.step("wait")[0]
    assert "long sword" not in text and "fountain" not in text and "carried" not in text and "lichen at 6,5" in text
    before = state(env)
    for words, shown in (("inventory", "a - a +1 long"), ("look", "fountain at 5,4"), ("look at 5,4", "5,4: fountain")):
        text, *_, info = env.step(words)
        assert shown in text and info["refused"] is None
    tens, ones, *rows = env.look("map").splitlines()
    (row,) = [row for row in rows if "{" in row]
    assert (int(tens[row.index("{")] + ones[row.index("{")]), int(row[:2])) == (5, 4) and state(env) == before


def test_exits_are_listed_until_they_are_tried():
    env = CommandLanguageWrapper(gym.make(ID, character="val-dwa-law-fem"))
    text = env.reset(seed=8)[0]
    cell = re.search(r"Exits not yet tried: doorway at (\d+,\d+)", text)[1]
    text = env.step("go to exit")[0]
    assert f"You are at {cell}," in text and f"doorway at {cell}" not in text.partition("Exits")[2]


@pytest.mark.parametrize("seed", range(4))
def test_a_replays_words_play_its_commands_again_in_a_short_text(seed):
    plain, wrapped, rng = gym.make(ID), CommandLanguageWrapper(gym.make(ID)), np.random.default_rng(seed)
    obs, _ = plain.reset(seed=seed)
    for step in range(150):
        explores = step % 3 == 0 and obs["verb_mask"][Verb.EXPLORE]
        obs, _, over, *_ = plain.step(command(Verb.EXPLORE) if explores else sample(obs, rng))
        if over:
            break
    replay, texts = plain.unwrapped.snapshot().replay(), [wrapped.reset(seed=seed)[0]]
    for frame in replay.frames(("blstats",), details=True):
        assert wrapped.unwrapped.observe("blstats")["blstats"].tolist() == frame.obs["blstats"].tolist()
        if frame.action:
            question = wrapped.unwrapped.question
            is_text = question and question.kind.name == "TEXT"
            text, *_, info = wrapped.step(frame.action.removeprefix("choose ") if is_text else frame.action)
            assert info["refused"] is None and text in wrapped.observation_space
            texts.append(text)
    assert state(wrapped) == state(plain) and np.mean([*map(len, texts)]) < 1000


WORDS = [verb.name.lower() for verb in Verb] + [way.name for way in Direction] + [*"abde1$-,.", "at", "3,3", "lichen"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=4).map(" ".join), max_size=5))
def test_no_words_raise_and_none_reach_the_env_as_a_masked_command(shared_room, lines):
    env, start = shared_room
    env.reset(options={"snapshot": start})
    for words in lines:
        text, _, terminated, truncated, info = env.step(words)
        assert text in env.observation_space and text.count("\n\n") == 1
        assert bool(info["keys_pressed"]) != bool(info["refused"]) or words.strip(" .,") in ("look", "map")
        if terminated or truncated:
            break


def test_a_vector_env_plays_as_single_ones_do_past_bad_words_and_endings():
    settings = {"max_episode_steps": 6, "observation_keys": MASK_KEYS[:1]}
    envs = CommandLanguageWrapper(gym.make_vec(ID, 3, **settings))
    singles = gym.vector.SyncVectorEnv([lambda: CommandLanguageWrapper(gym.make(ID, **settings))] * 3)
    assert envs.reset(seed=5)[0] == singles.reset(seed=5)[0] and envs.instructions == singles.envs[0].instructions
    for step in range(16):
        words = np.roll(["explore", "gibberish", "map"], step).tolist()
        (texts, rewards, *flags, info), expected = envs.step(words), singles.step(words)
        assert texts == expected[0] and np.array_equal([rewards, *flags], expected[1:4])
        assert info["refused"].tolist() == expected[4]["refused"].tolist()
        assert (info["refused"][words.index("gibberish")] is None) == (step % 7 == 6)  # when it resets
        assert info["refused"][words.index("map")] is None


def test_futures_from_one_snapshot_and_copies_begin_with_what_they_should():
    env = CommandLanguageWrapper(gym.make(ID))
    env.reset(seed=3)
    env.step("explore")
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.step("search")[0] == copy.deepcopy(env).step("search")[0]
    envs = CommandLanguageWrapper(gym.make_vec(ID, 2))
    envs.reset(seed=0)
    texts, _ = envs.reset(options={"snapshot": env.unwrapped.snapshot(), "seeds": [Seeds(1, 1), Seeds(2, 2)]})
    assert texts[0] == texts[1] and "Inventory: " in texts[0] and envs.look("map") == (env.look("map"),) * 2


def test_an_env_that_takes_keys_is_refused():
    with pytest.raises(ValueError, match='actions="commands"'):
        CommandLanguageWrapper(gym.make("nlewrap/NetHackScore-v0"))
