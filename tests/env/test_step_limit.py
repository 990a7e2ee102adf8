"""The step limit has one owner, so every way to make an env gives the same ending."""

import copy
import pickle

import gymnasium as gym
import pytest
from gymnasium.envs.registration import EnvSpec

import nlewrap
from nlewrap.env import tasks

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
    "a user's id": lambda limit: gym.make(EnvSpec("Mine-v0", OwnReward, max_episode_steps=limit), **FEW),
    "a user's id, below its class's": lambda limit: gym.make(
        EnvSpec("Mine-v0", OwnReward, kwargs={"max_episode_steps": limit}), max_episode_steps=99, **FEW
    ),
    "a subclass that never aborts": lambda limit: gym.make(
        EnvSpec("Mine-v0", NeverAborts, max_episode_steps=limit), **FEW
    ),
    "unwrapped": lambda limit: gym.make(SCORE, max_episode_steps=limit, **FEW).unwrapped,
    "its spec": lambda limit: gym.make(gym.make(SCORE, max_episode_steps=limit, **FEW).spec),
    "its spec in JSON": lambda limit: gym.make(
        EnvSpec.from_json(gym.make(SCORE, max_episode_steps=limit, **FEW).spec.to_json())
    ),
    "MiniHack": lambda limit: gym.make("nlewrap/MiniHack-Room-15x15-v0", max_episode_steps=limit, actions=b"\r", **FEW),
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
@pytest.mark.parametrize("from_spec", [False, True])
def test_vector_envs_agree(mode, from_spec):
    envs = gym.make_vec(SCORE, 1, mode, max_episode_steps=2, **FEW)
    if from_spec:
        envs = gym.make_vec(gym.make(SCORE, max_episode_steps=2, **FEW).spec, 1, mode)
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
        lambda: gym.make(gym.make(SCORE, max_episode_steps=-1, **FEW).spec),
        lambda: gym.make_vec(gym.make(SCORE, max_episode_steps=-1, **FEW).spec),
        lambda: gym.make_vec(gym.make(SCORE, max_episode_steps=-1, **FEW).spec, 1, "sync"),
        lambda: gym.make(SCORE, max_episode_steps=6000, **FEW),
        lambda: gym.make(EnvSpec("Mine-v0", tasks.NetHackScore), max_episode_steps=6000, **FEW),
    ],
)
def test_no_limit_means_none(make):
    env = make()
    env.reset(seed=0)
    action = [WAIT] if isinstance(env, gym.vector.VectorEnv) else WAIT
    assert not any(env.step(action)[3] for _ in range(5010))


@pytest.mark.parametrize("steps", [4, 5, 9])
@pytest.mark.parametrize("way", [name for name in SINGLE_ENVS if name != "MiniHack"])
@pytest.mark.filterwarnings("ignore:step.. was called after")
def test_a_game_at_or_past_the_limit_that_is_restored_into_a_new_env_is_truncated_at_its_next_step(way, steps):
    env = SINGLE_ENVS[way](5)
    env = env.unwrapped if "user" in way or "never" in way or way in ("wrapped", "checked") else env  # want a reset
    before = env.unwrapped.restore(snapshot_after(steps))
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


@pytest.mark.parametrize(("name", "limit"), [(SCORE, 5000), ("nlewrap/MiniHack-Room-5x5-v0", 100)])
def test_an_id_has_its_limit_with_no_wrapper(name, limit):
    env = gym.make(name, **FEW)
    assert env is env.unwrapped
    assert env._max_episode_steps == env.spec.max_episode_steps == limit
    env._max_episode_steps = 2
    assert pickle.loads(pickle.dumps(env)).spec.max_episode_steps == 2


def test_a_time_limit_of_the_users_stays_gymnasiums():
    env = gym.wrappers.TimeLimit(gym.make(SCORE, **FEW), 2)
    env.reset(seed=0)
    assert endings(env, 2) == [(False, 0), (True, 0)]
    assert (type(env), env.unwrapped._max_episode_steps) == (gym.wrappers.TimeLimit, 5000)


def test_a_class_with_its_own_step_keeps_the_wrapper():
    class Skips(tasks.NetHackScore):
        def step(self, action):
            super().step(action)
            return super().step(action)

    env = gym.make(EnvSpec("Mine-v0", Skips, max_episode_steps=2), **FEW)
    env.reset(seed=0)
    assert [truncated for truncated, _ in endings(env, 2)] == [False, True]


def test_a_limit_outside_a_frame_skip_counts_its_own_steps():
    env = gym.wrappers.TimeLimit(gym.wrappers.TransformReward(tasks.NetHackScore(**FEW), float), 2)
    env.reset(seed=0)
    env.env.step(WAIT)
    assert [truncated for truncated, _ in endings(env, 2)] == [False, True]
