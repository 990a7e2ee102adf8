"""A level as an input of one episode: in resets, snapshots, pickles and replays."""

import copy
import gc
import pickle
from importlib import metadata

import gymnasium as gym
import internals
import numpy as np
import pytest
from level_internals import code_of_each
from sample_levels import SETTINGS, STAIRCASE, corridor, corridor_maker, east, length_in, make, make_vec

import nlewrap
from nlewrap import Level, Seeds


def lengths_in(obs):
    return [length_in(chars) for chars in obs["chars"]]


def test_a_level_stays_until_it_is_changed(tmp_path):
    (tmp_path / "six.des").write_text(corridor(6))
    env = make(corridor(3))
    for level, length in [(None, 3), (Level.compile(corridor(4)), 4), (None, 4), (tmp_path / "six.des", 6)]:
        assert length_in(env.reset(seed=0, options={"level": level})[0]["chars"]) == length
        assert env.level.source == corridor(length)
        assert [env.step(east(env))[2] for _ in range(length - 1)] == [False] * (length - 2) + [True]


def test_a_game_takes_a_level():
    game = nlewrap.Game(level=corridor(3), **SETTINGS)
    assert [length_in(game.reset(level=level)["chars"]) for level in (None, corridor(8), None)] == [3, 8, 8]


@pytest.mark.parametrize("plain", ["", "all"])
def test_a_level_plays_as_it_does_from_data_files(plain, monkeypatch):
    monkeypatch.setenv("NLEWRAP_PLAIN", plain)
    text = metadata.distribution("minihack").locate_file("minihack/dat/quest.des").read_text()
    files = {"nhdat": internals.ENGINE_FOLDER / "small-nhdat", "mylevel.lev": code_of_each([text])[0]}
    ours = nlewrap.Game(["glyphs", "message"], descriptions="nle", level=text)
    theirs = nlewrap.Game(["glyphs", "message", "screen_descriptions"], descriptions="nle", data_files=files)
    frames = [game.reset(Seeds(4, 5)) for game in (ours, theirs)]
    for key in b"  lllllhjks" * 5:
        seen = ours.observe("glyphs", "message", "screen_descriptions")
        assert all(np.array_equal(seen[name], frames[1][name]) for name in seen)
        ours.step(key), theirs.step(key)


def test_a_refused_level_loses_nothing():
    env, envs = make(corridor(3)), make_vec(2, corridor(3))
    for one in (env, envs):
        one.reset(seed=0)
        with pytest.raises(ValueError, match="syntax error"):
            one.reset(options={"level": corridor(4) + "?"})
        with pytest.raises(TypeError, match="level"):
            one.reset(options={"level": 4})
        with pytest.raises(ValueError, match="a snapshot is a game already"):
            one.reset(options={"level": corridor(4), "snapshot": env.snapshot()})
    with pytest.raises(ValueError, match="array for"):
        env.reset(options={"level": corridor(4), "buffers": {}})
    with pytest.raises(ValueError, match="3 entries for 2 envs"):
        envs.reset(options={"level": [corridor(4)] * 3})
    assert length_in(env.reset()[0]["chars"]) == 3
    assert lengths_in(envs.reset()[0]) == [3, 3]


@pytest.mark.parametrize("make_one", [gym.make, gym.make_vec])
def test_nethacks_own_dungeon_takes_no_level(make_one):
    with pytest.raises(ValueError, match="make it with level="):
        make_one(STAIRCASE).reset(options={"level": corridor(3)})
    with pytest.raises(ValueError, match="can't replace 'nhdat'"):
        make_one(STAIRCASE, level=corridor(3), data_files={"nhdat": b""})


def test_each_env_of_a_vector_has_its_own_level_through_autoresets():
    envs = make_vec(3, [corridor(2), corridor(3), corridor(4)], autoreset_mode="SameStep")
    assert lengths_in(envs.reset(seed=0)[0]) == [2, 3, 4]
    options = {"level": [None, None, corridor(5)], "reset_mask": np.array([False, True, True])}
    assert lengths_in(envs.reset(options=options)[0]) == [2, 3, 5]
    envs, wins = pickle.loads(pickle.dumps(envs)), 0
    for _ in range(8):
        obs, _, terminated, _, _ = envs.step(np.full(3, east(envs)))
        wins += terminated
    assert (wins.tolist(), lengths_in(obs)) == ([8, 4, 2], [2, 3, 5])
    envs.async_reset(options={"level": corridor(6)})
    assert lengths_in(envs.recv()[0]) == [6, 6, 6]


def test_a_snapshot_brings_its_level_for_one_episode():
    env = make(corridor(7) + "#" * 20_000)  # too long for the cache to keep it alive
    env.reset(seed=0)
    snapshot = env.snapshot()
    del env
    gc.collect()
    other, envs = make(corridor(3)), make_vec(2, corridor_maker)
    assert length_in(other.restore(snapshot)["chars"]) == 7
    for twin in (copy.deepcopy(other), pickle.loads(pickle.dumps(other)), other):
        assert twin.level.source.startswith(corridor(7))
        assert length_in(twin.reset()[0]["chars"]) == 3
    assert lengths_in(envs.restore(snapshot)) == [7, 7]
    with pytest.raises(ValueError, match="has_levels"):
        gym.make(STAIRCASE, **SETTINGS).unwrapped.restore(snapshot)


def test_a_replay_is_small_and_needs_no_trust(tmp_path):
    env = make(corridor(2))
    frames = [env.reset(seed=1, options={"level": corridor(5)})[0], *(env.step(east(env))[0] for _ in range(4))]
    env.snapshot().save(path := tmp_path / "corridor.replay")
    assert path.stat().st_size < 2000
    replay = nlewrap.Replay.load(path)
    assert replay.level == env.level
    for frame, expected in zip(replay, frames, strict=True):
        assert np.array_equal(frame.obs["chars"], expected["chars"])


def test_the_replay_of_a_fault_has_the_level():
    env = make(corridor(3))
    internals.fail_starts(env, 1)
    with pytest.raises(nlewrap.EngineError) as failure:
        env.reset()
    assert failure.value.replay.level.source == corridor(3)
    assert length_in(env.reset(options={"level": corridor(4)})[0]["chars"]) == 4


def test_wishes_are_checked_on_the_level():
    env = make(corridor_maker, wizard=True, observation_keys=["inv_strs"])
    assert b"tinning kit" in env.reset(options={"wizkit_items": ["tinning kit"]})[0]["inv_strs"].tobytes()
