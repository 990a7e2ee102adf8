"""NetHack can fail as it starts a game. No autoreset hides that."""

import gymnasium as gym
import internals
import pytest
from gymnasium.vector import AutoresetMode
from oracle import assert_same_frame

import nlewrap


def make(mode):
    envs = gym.make_vec("nlewrap/NetHackScore-v0", 1, max_episode_steps=1, autoreset_mode=mode)
    envs.reset(seed=0)
    return envs


def test_a_same_step_reset_tries_the_next_seeds_and_warns():
    envs, reference = make(AutoresetMode.SAME_STEP), make(AutoresetMode.SAME_STEP)
    internals.fail_starts(envs, 2, env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="failed to start a game in env 0"):
        obs, _, _, truncated, info = envs.step([0])
    expected = [reference.step([0]) for _ in range(3)][-1]
    assert_same_frame(expected[0], obs)
    assert (truncated[0], info["failed_starts"][0], info["seeds"][0]) == (True, 2, expected[4]["seeds"][0])
    assert_same_frame(reference.step([1])[4]["final_obs"][0], envs.step([1])[4]["final_obs"][0])


def test_one_that_keeps_failing_is_reported_as_a_fault_by_the_next_step():
    envs = make(AutoresetMode.SAME_STEP)
    internals.fail_starts(envs, 8, env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="8 of its seeds"):
        envs.step([0])
    with pytest.warns(nlewrap.EngineWarning, match="its start fail"):
        _, _, _, truncated, info = envs.step([0])
    assert truncated[0]
    assert info["final_info"]["replay"][0].keys == b""
    assert "engine_error" not in envs.step([0])[4]


def test_a_next_step_reset_is_truncated():
    envs = make(AutoresetMode.NEXT_STEP)
    envs.step([0])
    internals.fail_starts(envs, 1, env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="its start fail"):
        assert envs.step([0])[3][0]
    assert not envs.step([0])[3][0]


def test_a_reset_raises():
    envs = make(AutoresetMode.DISABLED)
    internals.fail_starts(envs, 1, env_id=0)
    with pytest.raises(nlewrap.EngineError, match="its start fail"):
        envs.reset()
    assert envs.reset()[1]["turns"][0] == 1


def test_a_restored_ending_is_reported_before_its_same_step_reset():
    source, envs = make(AutoresetMode.DISABLED), make(AutoresetMode.SAME_STEP)
    last = source.step([1])[0]
    envs.restore(source.snapshot())
    _, rewards, _, truncated, info = envs.step([0])
    assert (rewards[0], truncated[0]) == (0, True)
    assert_same_frame({key: array[0] for key, array in last.items()}, info["final_obs"][0])
