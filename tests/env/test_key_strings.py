"""An action of several keys is one step, in the env, the vector env and the replay."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame

import nlewrap
from nlewrap.dataset import ReplayDataset

ID = "nlewrap/NetHack-v0"
KEYS = b"hjkl20s,i \x1b"
SETTINGS = {"observation_keys": ("glyphs", "blstats", "message"), "allow_all_modes": True, "actions": KEYS}
STRINGS = st.lists(st.lists(st.sampled_from(KEYS), min_size=1, max_size=4).map(bytes), min_size=1, max_size=8)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(STRINGS)
def test_a_string_plays_its_keys_as_one_step(strings):
    plain, env = gym.make(ID, **SETTINGS), gym.make(ID, **SETTINGS)
    listed = gym.make_vec(ID, 2, **SETTINGS | {"actions": [*strings, *KEYS]})
    plain.reset(seed=1), env.reset(seed=1), listed.reset(seed=[1, 1])
    for number, keys in enumerate(strings):
        expected = [plain.step(KEYS.index(key)) for key in keys][-1]
        assert_same_frame(expected[0], env.step(keys)[0])
        batch = listed.step([number, keys])[0]
        for row in range(2):
            assert_same_frame(expected[0], {key: array[row] for key, array in batch.items()})
    for snapshot in (env.snapshot(), *listed.snapshot()):
        replay = pickle.loads(pickle.dumps(snapshot)).replay()
        assert (replay.key_strings, replay.keys) == (strings, bytes(keys[-1] for keys in strings))
        assert_same_frame(expected[0], list(replay)[-1].obs)


def test_episodes_that_differ_only_in_their_counts_stay_apart(tmp_path):
    env, turns = gym.make(ID, spawn_monsters=False, options=["pettype:none", "time"], **SETTINGS), []
    for number, count in enumerate((b"2", b"20")):
        env.reset(seed=1), env.step(count + b"s")
        env.reset(seed=1, options={"start": pickle.loads(pickle.dumps(env.snapshot()))})
        turns.append(env.step(count + b"s")[4]["turns"])
        env.step(0)
        env.snapshot().save(tmp_path / f"{number}.replay")
    (batch,) = ReplayDataset(tmp_path, ["blstats"], batch_size=2, seq_length=2, shuffle=False)
    assert batch["blstats"][:, 1, nlewrap.nethack.NLE_BL_TIME].tolist() == turns
    assert turns[0] + 10 < turns[1]


@pytest.mark.parametrize(("action", "words"), [(b"", "number of keys"), (b"s" * 513, "to 512"), (b"2Q", "b'Q'")])
def test_a_bad_string_presses_nothing(action, words):
    env, envs = gym.make(ID, **SETTINGS), gym.make_vec(ID, 2, **SETTINGS)
    env.reset(seed=0), envs.reset(seed=0)
    for step in (lambda: env.step(action), lambda: envs.step([0, action]), lambda: envs.send([b"s", action])):
        with pytest.raises(ValueError, match=words):
            step()
    assert [snapshot.replay().keys for snapshot in (env.snapshot(), *envs.snapshot())] == [b""] * 3


def test_keyrooms_unlocking_is_part_of_its_step_in_the_replay():
    env = gym.make("nlewrap/MiniHack-KeyRoom-Fixed-S5-v0", max_episode_steps=3000)
    env.reset(seed=0)
    rewards = []
    for action in np.random.default_rng(0).integers(0, 10, 3000).tolist():
        _, reward, terminated, *_ = env.step(action)
        rewards.append(reward)
        if terminated:
            break
    replay = pickle.loads(pickle.dumps(env.snapshot())).replay()
    assert {(keys[:1], keys[3:4], keys[-1:]) for keys in replay.key_strings if len(keys) > 1} == {(b"a", b"y", b"a")}
    assert [frame.reward for frame in replay][1:] == rewards


def test_a_replay_knows_where_the_step_limit_fell():
    rules = nlewrap.rules.Rules(nlewrap.rules.previous(nlewrap.rules.at_step_limit))
    short, long = (gym.make(ID, rules=rules, max_episode_steps=limit, **SETTINGS) for limit in (1, 9))
    short.reset(seed=0), short.step(0)
    long.restore(pickle.loads(pickle.dumps(short.snapshot())))
    assert [long.step(0)[1], *(frame.reward for frame in long.snapshot().replay())] == [1, 0, 0, 1]
