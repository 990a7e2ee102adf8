"""Whole episodes, and rewards rewritten on an executor."""

import os
import pickle
import signal
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import gymnasium as gym
import internals
import numpy as np
import pytest
from collecting import SETTINGS, TASK, Policy, assert_same_frame, check_results, make_envs

import nlewrap


def plain_episodes(n):
    return nlewrap.Collector(make_envs(), Policy(), seed=0).episodes(n)


@pytest.mark.parametrize("arguments", [{}, {"batch_size": 2}, {"num_threads": 1, "autoreset_mode": "Disabled"}])
def test_episodes_are_the_first_to_start(arguments):
    policy, envs = Policy(), make_envs(**arguments)
    collector = nlewrap.Collector(envs, policy, seed=0)
    results, returned = [], 0
    for n in (1, 0, 2, 13, 1, 6):
        results.append(collector.episodes(n))
        assert sorted(episode.traj_id for episode in results[-1]) == list(range(returned, returned + n))
        assert internals.in_flight(envs) == 0
        returned += n
    check_results(results, policy)
    assert collector.throughput.steps == policy.positions.sum()


def test_short_episodes_do_not_crowd_out_a_long_one():
    """Env 0 searches until the limit, while the others leave the dungeon at once, again and again."""
    positions = np.zeros(4, int)

    def policy(obs, env_ids):
        positions[env_ids] += 1
        return np.where(env_ids == 0, 8, np.where(positions[env_ids] % 2, 0, 2))

    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    episodes = collector.episodes(4)
    assert [(episode.env_id, len(episode)) for episode in episodes] == [(1, 2), (2, 2), (3, 2), (0, 40)]
    assert collector.throughput.episodes == 8  # it plays only so far ahead


def test_episodes_longer_than_the_sheet():
    changes = {"max_episode_steps": 300, "actions": tuple(b"hjklyubns")}
    policy = Policy()
    collector = nlewrap.Collector(make_envs(**changes), policy, seed=0)
    results = [collector.episodes(3), collector.episodes(3), collector.collect(200)]
    assert max(map(len, results[0])) == 300
    check_results(results, policy, **changes)


def test_episodes_after_a_rollout_are_whole():
    policy = Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    results = [collector.collect(11), collector.episodes(6), collector.collect(400)]
    assert not {episode.traj_id for episode in results[1]} & {*results[0].traj_ids.flat, *results[2].traj_ids.flat}
    assert check_results(results, policy).tolist() == policy.positions.tolist()


def test_seeds_and_actions_play_an_episode_again():
    episode = plain_episodes(7)[-1]
    env = gym.make(TASK, **SETTINGS)
    obs, info = env.reset(options={"seeds": episode.seeds})
    assert episode.info["role"] == info["role"]
    for t, action in enumerate(episode.actions):
        assert_same_frame(episode.obs, t, obs)
        obs = env.step(action)[0]
    assert_same_frame(episode.final_obs, ..., obs)


def test_a_faulted_episode_is_truncated_and_pickles():
    envs = make_envs()
    collector = nlewrap.Collector(envs, Policy(), seed=0)
    internals.inject(envs, "abort", env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="env 0"):
        (episode,) = pickle.loads(pickle.dumps(collector.episodes(1)))
    assert (episode.terminated.tolist(), episode.truncated.tolist()) == ([False], [True])
    assert "NetHack failed" in episode.info["engine_error"]


# ---- reward_fn


def returned(episode):
    return (episode.rewards + len(episode)).tolist()


def in_place(episode):
    episode.rewards += len(episode)


def replaced(episode):
    episode.rewards = episode.rewards + len(episode)


def assert_rewritten(episodes):
    expected = plain_episodes(len(episodes))
    assert [episode.traj_id for episode in episodes] == [episode.traj_id for episode in expected]
    for episode, plain in zip(episodes, expected, strict=True):
        assert episode.rewards.dtype == np.float64
        assert np.array_equal(episode.rewards, plain.rewards + len(plain))


@pytest.mark.parametrize("reward_fn", [returned, in_place, replaced])
def test_rewards_are_rewritten(reward_fn):
    assert_rewritten(nlewrap.Collector(make_envs(), Policy(), seed=0).episodes(12, reward_fn))


def test_a_process_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert_rewritten(nlewrap.Collector(make_envs(), Policy(), seed=0, executor=executor).episodes(6, returned))
        assert_rewritten(nlewrap.Collector(make_envs(), Policy(), seed=0).episodes(6, in_place, executor=executor))


def test_the_calls_executor_comes_before_the_collectors():
    names = []
    with ThreadPoolExecutor(1, "collector") as own, ThreadPoolExecutor(1, "call") as other:
        collector = nlewrap.Collector(make_envs(), Policy(), seed=0, executor=own)
        for executor in (other, None):
            collector.episodes(2, lambda episode: names.append(threading.current_thread().name), executor=executor)
    assert names == ["call_0", "call_0", "collector_0", "collector_0"]


def test_each_call_rewrites_only_its_own_episodes():
    policy, seen = Policy(), []
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    first = collector.episodes(5, lambda episode: seen.append(episode.traj_id))
    assert sorted(seen) == list(range(5))
    check_results([first, collector.episodes(5)], policy)


def test_games_go_on_while_the_last_rewards_are_pending():
    played_on = threading.Event()

    def policy(obs, env_ids):
        if collector.throughput.steps >= 4 * 40 + 20:
            played_on.set()
        return np.full(len(env_ids), 8)

    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    episodes = collector.episodes(4, lambda episode: np.full(len(episode), played_on.wait(30)))
    assert all(episode.rewards.all() for episode in episodes)


def test_the_default_executor_runs_many_at_once():
    everyone = threading.Barrier(40)
    episodes = nlewrap.Collector(make_envs(), Policy(), seed=0).episodes(
        40, lambda e: np.full(len(e), everyone.wait(30))
    )
    assert sorted(episode.rewards[0] for episode in episodes) == list(range(40))


class Hoarder(Executor):
    """Runs nothing until it is told to."""

    def __init__(self):
        self.jobs, self.most = [], 0

    def submit(self, function, *arguments):
        self.jobs.append((Future(), function, arguments))
        self.most = max(self.most, len(self.jobs))
        return self.jobs[-1][0]

    def run(self):
        while self.jobs:
            future, function, arguments = self.jobs.pop()
            future.set_result(function(*arguments))


def test_pending_work_is_bounded():
    executor, policy = Hoarder(), Policy()

    def release_late(obs, env_ids):
        if collector.throughput.episodes >= 12:
            executor.run()
        return policy(obs, env_ids)

    collector = nlewrap.Collector(make_envs(), release_late, seed=0, executor=executor, max_pending=3)
    assert_rewritten(collector.episodes(20, returned))
    assert executor.most == 3


def test_ctrl_c_ends_a_wait_for_rewards():
    executor, policy = Hoarder(), Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        collector.episodes(5, returned, executor=executor)
    assert all(future.cancelled() for future, _, _ in executor.jobs)
    assert_rewritten(collector.episodes(5, returned))


def spoil_and_fail(episode):
    episode.rewards[:] = 99
    raise KeyError("no such judge")


@pytest.mark.parametrize(
    ("reward_fn", "error", "message"),
    [
        (spoil_and_fail, KeyError, "no such judge"),
        (lambda episode: 1.0, ValueError, "a number for each"),
        (lambda episode: episode.rewards[1:], ValueError, "a number for each"),
        (lambda episode: ["good"] * len(episode), ValueError, "a number for each"),
    ],
)
def test_a_failing_reward_fn_loses_nothing(reward_fn, error, message):
    collector = nlewrap.Collector(make_envs(), Policy(), seed=0)
    with pytest.raises(error, match=message):
        collector.episodes(9, reward_fn)
    assert_rewritten(collector.episodes(9, in_place))
