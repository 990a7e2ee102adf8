"""What programs for NLE use beside `step`, on the usual envs: `env.nethack`, the last frame, and names."""

import pickle
import warnings

import gymnasium as gym
import needs
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import TASK_CLASSES as TASKS

import nlewrap
from nlewrap.dataset import ReplayDataset
from nlewrap.env.tasks import NetHackScore

KEYS = ("glyphs", "blstats", "message", "tty_chars")
SEEDS = nlewrap.Seeds(1, 2)
SEARCH = NetHackScore().actions.index(ord("s"))


def started(**arguments):
    env = NetHackScore(observation_keys=KEYS, **arguments)
    env.reset(options={"seeds": SEEDS})
    return env


def nles(**arguments):
    env = oracle.nle_env("NetHackScore", observation_keys=KEYS, **arguments)
    oracle.seed_nle(env.nethack, SEEDS)
    env.reset()
    return env


def test_a_count_is_pressed_as_on_nle():
    ours, theirs = started(), nles()
    for key in b"12":
        (frame, done), (expected, _) = ours.nethack.step(key), theirs.nethack.step(key)
        np.testing.assert_equal((frame, done), (expected, False))
    step, expected = ours.step(SEARCH), theirs.step(SEARCH)
    oracle.assert_same_frame(step[0], expected[0])
    assert (step[1], ours._steps) == (expected[1], 1)
    assert step[4]["turns"] > 2


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 22) | st.sampled_from([*"5i,hjkl \x1b"]), min_size=1, max_size=25))
def test_raw_keys_are_in_replays_pickles_data_sets_and_starts(tmp_path_factory, moves):
    env = started()
    frames, rewards = [env.observe(KEYS)], []
    for move in moves:
        rewards.append(env.step(move)[1] if isinstance(move, int) else 0.0 * env.nethack.step(ord(move))[1])
        frames.append(env.observe(KEYS))
    folder = tmp_path_factory.mktemp("games")
    env.snapshot().save(folder / "1.replay")
    replayed = list(nlewrap.Replay.load(folder / "1.replay"))
    np.testing.assert_equal([frame.obs for frame in replayed], frames)
    assert [frame.reward for frame in replayed[1:]] == rewards
    [batch] = ReplayDataset(folder, ("tty_chars",), batch_size=1, seq_length=len(moves))
    np.testing.assert_equal(batch["tty_chars"][0], np.stack([frame["tty_chars"] for frame in frames[:-1]]))

    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(twin.step(SEARCH), env.step(SEARCH))
    first, _ = env.reset(seed=0, options={"start": twin.snapshot()})
    np.testing.assert_equal(next(iter(pickle.loads(pickle.dumps(env.snapshot().replay())))).obs, first)


def test_raw_keys_can_end_the_game():
    env = started()
    env._quit_game(env.last_observation, False)
    assert env.nethack.how_done() == nlewrap.nethack.QUIT
    assert env.snapshot().replay().snapshot() is not None
    for call in (env.nethack.step, env.step):
        with pytest.raises(nlewrap.ResetNeededError):
            call(0)


@pytest.mark.parametrize("key", [-1, 256, 1.5, "s"])
def test_a_bad_key_is_refused(key):
    env = started()
    with pytest.raises((ValueError, TypeError), match="key"):
        env.nethack.step(key)
    assert env.snapshot().replay().keys == b""


@pytest.mark.parametrize("limit", [20, 100_000])
def test_nles_last_frame_can_be_had_and_changes_nothing(limit):
    ours, theirs = started(max_episode_steps=limit, character="tou"), nles(max_episode_steps=limit, character="tou")
    for action in np.random.default_rng(0).integers(23, size=limit).tolist():
        obs, (expected, _, done, *_) = ours.step(action)[0], theirs.step(action)
        if done:
            break
        if ours._steps == 10:
            ours.observe_ending("blstats")
    oracle.assert_same_frame(ours.observe_ending(KEYS), expected)
    oracle.assert_same_frame(pickle.loads(pickle.dumps(ours)).observe_ending(KEYS), expected)
    oracle.assert_same_frame(ours.observe(KEYS), obs)
    assert obs["blstats"].any()


def test_stepping_past_truncated_warns_once():
    env = gym.make("nlewrap/NetHackScore-v0", max_episode_steps=2)
    env.reset(seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        counts = [env.step(SEARCH) and len(caught) for _ in range(5)]
    assert counts == [0, 0, 1, 1, 1]
    assert "terminated or truncated" in str(caught[0].message)


@pytest.mark.parametrize("task", TASKS)
def test_nles_names_are_there(task):
    needs.nle()
    from nle.env import base, tasks

    ours, theirs = TASKS[task](), oracle.nle_env(task)
    ours.reset(), theirs.reset()
    assert {name for name in dir(theirs) if not hasattr(ours, name)} == {"_close_nethack", "_random"}
    assert {name for name in dir(theirs.nethack) if name[0] != "_" and not hasattr(ours.nethack, name)} == {"dlpath"}
    for module, expected in ((nlewrap.env.base, base), (nlewrap.env.tasks, tasks)):
        assert [name for name in dir(expected) if name[0].isupper() and not hasattr(module, name)] == []
