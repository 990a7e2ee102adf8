"""The step limit has one owner, so every way to make an env gives the same ending."""

import copy
import pickle

import gymnasium as gym
import pytest

import nlewrap
from nlewrap.env import StepLimit, tasks

SCORE = "nlewrap/NetHackScore-v0"
FEW = {"observation_keys": ("blstats",)}
WAIT, SEARCH = 0, 22  # the first passes no turn


class NeverAborts(tasks.NetHackScore):
    def _check_abort(self, observation):
        return False


class OwnReward(tasks.NetHackScore):
    def _reward_fn(self, *arguments):
        return 1


SINGLE_ENVS = {
    "class": lambda limit: tasks.NetHackScore(max_episode_steps=limit, **FEW),
    "subclass": lambda limit: OwnReward(max_episode_steps=limit, **FEW),
    "make": lambda limit: gym.make(SCORE, max_episode_steps=limit, **FEW),
    "checked": lambda limit: gym.make(SCORE, max_episode_steps=limit, disable_env_checker=False, **FEW),
    "wrapped": lambda limit: gym.wrappers.RecordEpisodeStatistics(gym.make(SCORE, max_episode_steps=limit, **FEW)),
    "own TimeLimit": lambda limit: gym.wrappers.TimeLimit(gym.make(SCORE, **FEW), limit),
    "TimeLimit on a subclass": lambda limit: gym.wrappers.TimeLimit(NeverAborts(**FEW), limit),
}


def endings(env, steps):
    return [(step[3], step[4]["end_status"]) for step in (env.step(WAIT) for _ in range(steps))]


def snapshot_after(steps):
    env = tasks.NetHackScore(**FEW)
    env.reset(seed=0)
    for _ in range(steps):
        env.step(SEARCH)
    return env.snapshot()


@pytest.mark.parametrize("make", SINGLE_ENVS.values(), ids=SINGLE_ENVS)
def test_the_limit_aborts_every_episode(make):
    env = make(3)
    for _ in range(2):
        env.reset(seed=0)
        assert endings(env, 3) == [(False, 0), (False, 0), (True, -1)]


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_vector_envs_agree(mode):
    envs = gym.make_vec(SCORE, 1, mode, max_episode_steps=2, **FEW)
    envs.reset(seed=0)
    assert [envs.step([WAIT])[4]["end_status"].item() for _ in range(5)] == [0, -1, 0, 0, -1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make(SCORE, max_episode_steps=-1, **FEW),
        lambda: tasks.NetHackScore(max_episode_steps=None, **FEW),
        lambda: tasks.NetHackScore(max_episode_steps=-1, **FEW),
        lambda: gym.make_vec(SCORE, 1, max_episode_steps=-1, **FEW),
        lambda: gym.make_vec(SCORE, 1, max_episode_steps=None, **FEW),
    ],
)
def test_no_limit_means_none(make):
    env = make()
    env.reset(seed=0)
    action = [WAIT] if isinstance(env, gym.vector.VectorEnv) else WAIT
    assert not any(env.step(action)[3] for _ in range(5010))


@pytest.mark.parametrize("steps", [4, 5, 9])
@pytest.mark.parametrize("make", SINGLE_ENVS.values(), ids=SINGLE_ENVS)
def test_a_restored_game_at_or_past_the_limit_is_truncated_at_its_next_step(make, steps):
    env = make(5)
    before, _ = env.reset(options={"snapshot": snapshot_after(steps)})
    _, _, terminated, truncated, info = env.step(SEARCH)
    assert (terminated, truncated, info["end_status"]) == (False, True, -1)
    assert info["turns"] >= before["blstats"][nlewrap.nethack.NLE_BL_TIME]


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
@pytest.mark.parametrize("steps", [5, 9])
def test_a_vector_env_never_replaces_such_a_game_silently(mode, steps):
    envs = gym.make_vec(SCORE, 1, max_episode_steps=5, autoreset_mode=mode, **FEW)
    envs.restore(snapshot_after(steps))
    _, _, _, truncated, info = envs.step([SEARCH])
    assert truncated[0]
    assert info["episode_length"][0] == steps + 1


def test_a_restore_winds_the_count_back_under_gym_make():
    env = gym.make(SCORE, max_episode_steps=3, **FEW)
    env.reset(seed=0)
    env.step(WAIT)
    snapshot = env.unwrapped.snapshot()
    env.step(WAIT)
    env.unwrapped.restore(snapshot)
    assert endings(env, 2) == [(False, 0), (True, -1)]


def test_steps_go_on_past_a_wrappers_limit_and_not_past_the_classs():
    wrapped, bare = SINGLE_ENVS["make"](1), SINGLE_ENVS["class"](1)
    wrapped.reset(seed=0), bare.reset(seed=0), bare.step(WAIT)
    assert endings(wrapped, 3) == [(True, -1)] * 3
    for env in (bare, copy.deepcopy(bare), pickle.loads(pickle.dumps(bare))):
        with pytest.raises(nlewrap.ResetNeededError):
            env.step(WAIT)


def test_the_wrappers_attributes_are_the_envs():
    env = gym.make(SCORE, **FEW)
    env.reset(seed=0)
    env.step(WAIT)
    assert isinstance(env, StepLimit)
    assert (env._elapsed_steps, env._max_episode_steps, env.spec.max_episode_steps) == (1, 5000, 5000)
    env._max_episode_steps = 2
    with pytest.warns(RuntimeWarning, match="does nothing"):
        env._elapsed_steps = 0
    assert endings(pickle.loads(pickle.dumps(env)), 1) == endings(env, 1) == [(True, -1)]


def test_a_new_wrapper_around_the_bare_env_brings_its_own_limit():
    first = gym.make(SCORE, max_episode_steps=1, **FEW)
    first.reset(seed=0)
    env = gym.wrappers.TimeLimit(first.unwrapped, 2)
    env.reset(seed=0)
    assert endings(env, 2) == [(False, 0), (True, -1)]


def test_a_limit_outside_a_frame_skip_counts_its_own_steps():
    env = gym.wrappers.TimeLimit(gym.wrappers.TransformReward(tasks.NetHackScore(**FEW), float), 2)
    env.reset(seed=0)
    env.env.step(WAIT)
    assert [truncated for truncated, _ in endings(env, 2)] == [False, True]
