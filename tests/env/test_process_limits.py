"""Forks, containers' quotas, recycled arrays and actions of other types."""

import functools
import multiprocessing
import os
import weakref

import gymnasium as gym
import internals
import numpy as np
import pytest
from oracle import assert_same_frame

import nlewrap
from nlewrap.nethack import NLE_BL_TIME

SCORE = "nlewrap/NetHackScore-v0"
KEYS = ("glyphs", "blstats")
SEARCH = 22


def in_children(function, count=3):
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    for _ in range(count):
        process = context.Process(target=lambda: queue.put(function()))
        process.start()
        process.join(30)
        assert process.exitcode == 0
    return [queue.get() for _ in range(count)]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize(("first_reset", "distinct"), [(None, 4), ({}, 4), ({"seed": 0}, 1)])
def test_children_share_later_games_only_if_the_env_was_seeded(first_reset, distinct):
    env, game = gym.make(SCORE, observation_keys=KEYS), nlewrap.Game(KEYS)
    envs = gym.make_vec(SCORE, 2, observation_keys=KEYS, max_episode_steps=1)
    if first_reset is not None:
        env.reset(**first_reset), envs.reset(**first_reset), game.reset()

    def next_seeds():
        if first_reset is None:
            envs.reset()
        envs.step([0, 0]), game.reset()
        return env.reset()[1]["seeds"], envs.step([0, 0])[4]["seeds"][1], game.seeds

    assert [len(set(seeds)) for seeds in zip(*in_children(next_seeds), next_seeds(), strict=True)] == [distinct] * 2 + [
        4
    ]


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    def describe(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(internals.host, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(internals.host, "_HIERARCHY", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(8)))
    return describe


@pytest.mark.parametrize(
    ("memberships", "files", "threads"),
    [
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/pod/job\n", {"pod/cpu.max": "50000 100000\n", "pod/job/cpu.max": "max 100000\n"}, 1),
        ("3:cpu,cpuacct:/host/path\n", {"cpu,cpuacct/cpu.cfs_quota_us": "2", "cpu,cpuacct/cpu.cfs_period_us": "1"}, 2),
        ("3:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_the_default_thread_count_respects_a_quota(cgroup, memberships, files, threads):
    cgroup(memberships, files)
    assert gym.make_vec(SCORE, 16).num_threads == threads


def test_a_rollout_must_fit_in_the_cgroups_memory(cgroup):
    cgroup("0::/\n", {"memory.max": f"{1 << 20}\n"})
    collector = nlewrap.Collector(gym.make_vec(SCORE, 2, observation_keys=KEYS), lambda obs, ids: ids)
    with pytest.raises(ValueError, match="may use 1:"):
        collector.collect(1000)


CHANGES = {
    "shape": lambda array: setattr(array, "shape", (1, *array.shape)),
    "sides": lambda array: setattr(array, "shape", array.shape[::-1]),
    "dtype": lambda array: setattr(array, "dtype", np.uint16),
    "flags": lambda array: array.setflags(write=False),
    "memory": lambda array: array.__setstate__(np.zeros_like(array).__reduce__()[2]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("num_envs", [None, 2])
def test_what_a_caller_does_to_its_arrays_stays_with_them(num_envs, change):
    make = functools.partial(gym.make_vec, num_envs=num_envs) if num_envs else gym.make
    env, untouched = make(SCORE, observation_keys=KEYS), make(SCORE, observation_keys=KEYS)
    env.reset(seed=0), untouched.reset(seed=0)
    for _ in range(6):
        (obs, *_, info), (expected, *_) = (one.step([0, 0] if num_envs else 0) for one in (env, untouched))
        np.testing.assert_array_equal(obs["glyphs"], expected["glyphs"], strict=True)
        assert obs["glyphs"].flags.writeable
        change(obs["glyphs"])
        if num_envs:
            assert info["_score"].shape == info["score"].shape == (2,)
            info["_score"].shape = info["score"].shape = (1, 2)


@pytest.mark.parametrize("hold", [lambda array: array, lambda array: array[:], memoryview, weakref.ref])
def test_a_frame_that_is_held_in_any_way_never_changes(hold):
    env = gym.make(SCORE, observation_keys=KEYS)
    env.reset(seed=0)
    held = hold(env.step(SEARCH)[0]["blstats"])

    def turn():
        array = held() if callable(held) else held
        return None if array is None else array[NLE_BL_TIME]

    first = turn()
    for _ in range(8):
        info = env.step(SEARCH)[4]
        assert turn() in (first, None)
    assert info["turns"] > first


def ways_to_step():
    """Each takes one action, and returns the frame that it leads to."""

    def started(env, *seeds, **seed):
        env.reset(*seeds, **seed)
        return env

    def vector():
        return started(gym.make_vec(SCORE, 1, observation_keys=KEYS), seed=0)

    yield lambda action: started(gym.make(SCORE, observation_keys=KEYS), seed=0).step(action)[0]
    yield lambda action: started(nlewrap.Game(KEYS), nlewrap.Seeds(1, 2)).step(action)[0]
    yield lambda action: vector().step([action])[0]
    yield lambda action: vector().step([action], [0])[0]
    yield lambda action: (envs := vector()).send([action]) or envs.recv()[0]
    yield lambda action: nlewrap.Collector(vector(), lambda obs, ids: [action]).collect(1).next_obs


@pytest.mark.parametrize("step", list(ways_to_step()))
def test_actions_of_other_types_are_treated_alike(step):
    for whole in (1.0, np.float32(1), True, np.array(1.0)):
        assert_same_frame(step(1), step(whole))
    for bad in (1.5, np.float32(0.5), float("nan"), float("inf"), "1", None):
        with pytest.raises(ValueError, match="integer"):
            step(bad)
