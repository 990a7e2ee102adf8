"""Starts that are seeds and levels, their weights, and endings that say which game they were."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from vector_reference import MODES, SCORE

import nlewrap
from nlewrap import Seeds
from nlewrap.dataset import ReplayDataset
from nlewrap.levels import Level
from nlewrap.vector import info_row

SHORT = {"observation_keys": ("glyphs", "blstats"), "max_episode_steps": 3, "character": "@"}
IDENTITY = ("role", "race", "gender", "alignment", "core_seed", "start_index")


def room(width):
    rows = "\n".join(["." * width] * 3)
    return (
        f'MAZE: "mylevel", \' \'\nGEOMETRY:center,center\nMAP\n{rows}\nENDMAP\nREGION:(0,0,{width},3),lit,"ordinary"\n'
    )


def room_for(seed):
    return room(3 + seed % 20)


def identity(info):
    return {key: info[key] for key in IDENTITY if key in info}


def endings(envs, steps):
    """Each episode's first frame and reset info, and its last info."""
    obs, info = envs.reset(seed=0)
    begun = {i: (obs["glyphs"][i], info_row(info, i)) for i in range(envs.num_envs)}
    for _ in range(steps):
        obs, _, terminated, truncated, info = envs.step([1] * envs.num_envs)
        for i in np.flatnonzero(terminated | truncated):
            yield *begun[i], info_row(info.get("final_info", info), i)
        if envs.autoreset_mode.value == "Disabled" and (terminated | truncated).any():
            obs, info = envs.reset(options={"reset_mask": terminated | truncated})
        for i in np.flatnonzero(info.get("_seeds", ())):
            begun[i] = obs["glyphs"][i], info_row(info, i)


@pytest.mark.parametrize("mode", MODES)
def test_every_ending_says_which_start_it_was(mode, tmp_path):
    env = gym.make(SCORE, **SHORT).unwrapped
    env.reset(seed=9)
    starts = [Seeds(1, 1), Seeds(2**64 - 1, 5, lgen=3), env.snapshot(), None]
    frames = [env.reset(options={"start": one})[0]["glyphs"] for one in starts[:3]]
    assert np.array_equal(frames[1], env.reset(options={"seeds": starts[1]})[0]["glyphs"])
    envs = gym.make_vec(SCORE, 4, autoreset_mode=mode, record=tmp_path, **SHORT)
    envs.set_starts(starts)
    live = []
    for frame, first, last in endings(envs, 40):
        assert identity(last) == identity(first) and last["core_seed"] == first["seeds"].core
        assert [np.array_equal(frame, one) for one in frames] == [last["start_index"] == i for i in range(3)]
        live.append(repr(identity(last)))
    assert all(any(f"'start_index': {i}" in one for one in live) for i in range(4))
    for _ in ("from the index", "from the replays"):
        assert sorted(repr(identity(one)) for one in ReplayDataset(tmp_path).outcomes.values()) == sorted(live)
        for index in tmp_path.glob("*.jsonl"):
            index.unlink()


def test_endings_and_beginnings_share_a_batch():
    envs = gym.make_vec(SCORE, 2, **SHORT)
    first = envs.reset(seed=0)[1]
    envs.step([1], [0])
    for _ in range(3):
        _, _, _, truncated, info = envs.step([1, 1])
    assert truncated.tolist() == [False, True] and info["_core_seed"].all()
    assert info["core_seed"].tolist() == [info["seeds"][0].core, first["seeds"][1].core]


def test_numeric_endings_have_numbers():
    arguments = SHORT | {"character": "val-dwa-law-fem", "infos": "numeric", "max_episode_steps": 1}
    expected = {"role": 11, "race": 2, "gender": 1, "alignment": 0, "core_seed": 2**63 + 7, "start_index": 1}
    env, envs = gym.make(SCORE, **arguments).unwrapped, gym.make_vec(SCORE, 1, **arguments)
    for one in (env, envs):
        one.set_starts([None, Seeds(2**63 + 7, 0)], [0, 1])
        one.reset()
    assert identity(env.step(1)[4]) == identity(info_row(envs.step([1])[4], 0)) == expected


@pytest.mark.parametrize("mode", MODES)
def test_levels_and_seeds_mix_with_a_maker(mode):
    env, envs = (
        gym.make(SCORE, level=room_for, **SHORT),
        gym.make_vec(SCORE, 3, level=room_for, autoreset_mode=mode, **SHORT),
    )
    starts = [Level.compile(room(30)), Seeds(5, 5), None]
    envs.reset(seed=1)
    envs.set_starts(starts)
    drawn = set()
    for frame, first, last in endings(envs, 40):
        level = starts[0] if last["start_index"] == 0 else room_for
        assert np.array_equal(frame, env.reset(options={"seeds": first["seeds"], "level": level})[0]["glyphs"])
        assert (last["core_seed"] == 5) == (last["start_index"] == 1)
        drawn.add(last["start_index"])
        envs.set_start_weights(np.roll([1, 2, 3], len(drawn)))
    assert drawn == {0, 1, 2}


def test_given_seeds_are_always_played():
    env = gym.make(SCORE, **SHORT).unwrapped
    env.set_starts([Seeds(n, n) for n in range(50)])
    assert env.reset(options={"seeds": Seeds(7, 7)})[1]["start_index"] == 7
    info = env.reset(options={"seeds": Seeds(77, 77)})[1]
    assert info["core_seed"] == 77 and "start_index" not in info


def test_new_weights_draw_as_new_starts_would():
    starts, weights = [Seeds(n, n) for n in range(20)], np.arange(20.0) % 3
    one, other = (gym.make(SCORE, **SHORT).unwrapped for _ in range(2))
    one.set_starts(starts, weights)
    other.set_starts(starts)
    other.set_start_weights(weights)
    weights[:] = 1  # the env has a copy
    for bad in ([1] * 19, [-1] * 20, [0] * 20, [np.nan] * 20, [1e308] * 20, ["1"] * 20, [[1]] * 20, None):
        with pytest.raises((TypeError, ValueError), match="weights"):
            other.set_start_weights(bad)
    other.reset(seed=0)
    other = pickle.loads(pickle.dumps(other))
    assert [other.step(1)[4] for _ in range(3)][-1]["start_index"] == one.reset(seed=0)[1]["start_index"]
    drawn = [[env.reset()[1]["start_index"] for _ in range(60)] for env in (one, other)]
    assert drawn[0] == drawn[1] and {n % 3 for n in drawn[0]} == {1, 2}


def test_bad_starts_are_refused():
    envs = gym.make_vec(SCORE, 2, **SHORT)
    with pytest.raises(ValueError, match="set_starts first"):
        envs.set_start_weights([1])
    with pytest.raises(TypeError, match=r"start 1: .*Seeds.*not int"):
        envs.set_starts([None, 5])
    with pytest.raises(ValueError, match=r"start 0: .*level="):
        envs.set_starts([nlewrap.levels.Level.compile(room(5))])
