"""Pickled collectors, and collectors that take over games in progress."""

import contextlib
import copy
import dataclasses
import pickle
import pickletools
import threading
from concurrent.futures import ThreadPoolExecutor

import internals
import numpy as np
import pytest
from collecting import Policy, assert_same_episode, assert_same_step, check_results, make_envs, play_alone
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap


def through_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


def fields(results):
    return [dataclasses.asdict(one) for one in (results if isinstance(results, list) else [results])]


class Failing(Policy):
    fails_after = None

    def __call__(self, obs, env_ids):
        if self.fails_after is not None:
            self.fails_after -= 1
            if self.fails_after < 0:
                raise ZeroDivisionError
        return super().__call__(obs, env_ids)


CALLS = st.tuples(st.sampled_from(["collect", "episodes"]), st.integers(1, 50), st.none() | st.integers(0, 40))


@given(st.lists(CALLS, min_size=2, max_size=5))
@settings(derandomize=True, max_examples=8, deadline=None)
def test_a_run_that_is_resumed_before_every_call_equals_one_that_never_is(calls):
    def play(between_calls):
        collector, results = nlewrap.Collector(make_envs(3, character="@"), Failing(3), seed=4), []
        for kind, size, fails_after in calls:
            collector = between_calls(collector)
            collector.policy.fails_after = fails_after
            with contextlib.suppress(ZeroDivisionError):
                results.append(fields(collector.collect(size) if kind == "collect" else collector.episodes(size // 8)))
        meter = collector.throughput
        return results, collector.traj_ids, meter.steps, meter.turns, meter.episodes

    np.testing.assert_equal(play(through_pickle), play(lambda collector: collector))


@pytest.mark.parametrize("duplicate", [through_pickle, copy.deepcopy])
def test_a_copy_and_its_original_each_return_every_step_once(duplicate):
    collector = nlewrap.Collector(make_envs(batch_size=2), Policy(), seed=0)
    before = [collector.collect(20, preempt_at=0.5), collector.episodes(3)]
    for one in (duplicate(collector), collector):
        after = one.collect(int(one.policy.positions.max()) + 1)
        assert check_results([*before, after], one.policy).tolist() == one.policy.positions.tolist()
        assert after.next_obs["blstats"].tolist() == one.envs.observe("blstats")["blstats"].tolist()


def test_a_pickle_names_no_private_module_and_keeps_what_refers_to_the_collector():
    with ThreadPoolExecutor() as executor:
        collector = nlewrap.Collector(make_envs(), Policy(), seed=0, executor=executor)
        collector.policy.collector = collector
        collector.episodes(1, lambda episode: None)
        data = pickle.dumps(collector, protocol=2)
        assert collector.executor is executor
    modules = {argument.split()[0] for code, argument, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert [module for module in modules if module.startswith("nlewrap") and "._" in module] == []
    resumed = pickle.loads(data)
    assert resumed.policy.collector is resumed and resumed.executor is None
    (episode,) = resumed.episodes(1, lambda episode: episode.rewards * 0 + (threading.current_thread().name[0] == "n"))
    assert episode.rewards.all()


def test_when_a_collector_can_not_be_pickled():
    collector = nlewrap.Collector(make_envs(), lambda obs, ids: pickle.dumps(collector))
    with pytest.raises(nlewrap.CallOrderError):
        collector.collect(1)
    collector.policy = Policy()
    collector.envs.step([8] * 4)
    with pytest.raises(nlewrap.CallOrderError, match="stepped, reset or restored"):
        pickle.dumps(collector)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("played", [0, 7, 40])
def test_taking_over_goes_on_with_each_envs_games(mode, played):
    changes = {"character": "@", "penalty_mode": "linear"}
    envs, policy = make_envs(autoreset_mode=mode, **changes), Policy()
    policy.scripts[1:, :played] = 8  # so these wait, to the step limit if there is time
    envs.reset(seed=3)
    going = np.arange(4)
    for _ in range(played):
        _, _, terminated, truncated, _ = envs.step(policy({}, going), going)
        going = going[~(terminated | truncated)]
    before = policy.positions.copy()
    expected = [play_alone(3 + env, policy.scripts[env, :140], **changes)[before[env] :] for env in range(4)]

    collector = nlewrap.Collector.take_over(through_pickle(envs), copy.deepcopy(policy))
    rollout = collector.collect(45)
    for env, t in np.ndindex(4, 45):
        assert_same_step(rollout, (env, t), expected[env][t])
    for (env, t), info in zip(np.argwhere(rollout.terminated | rollout.truncated), rollout.final_infos, strict=True):
        assert info["seeds"] == expected[env][t]["seeds"] and info["role"]

    for episode in nlewrap.Collector.take_over(envs, policy).episodes(3):
        steps = expected[episode.env_id]
        start = next(t for t, step in enumerate(steps) if step["first"])
        assert_same_episode(episode, steps[start : start + len(episode)])
        del steps[: start + len(episode)]


def test_taking_over_after_an_engine_fault():
    envs = make_envs(2)
    envs.reset(seed=0)
    internals.inject(envs, "segfault", env_id=1)
    envs.step([8, 8], warn=False)
    rollout = nlewrap.Collector.take_over(envs, lambda obs, ids: [8, 8]).collect(1)
    assert_same_step(rollout, (0, 0), play_alone(0, [8, 8])[1])
    assert_same_step(rollout, (1, 0), play_alone(1, [8] * 41)[40])


def test_taking_over_needs_games_at_rest():
    envs = make_envs()
    with pytest.raises(nlewrap.ResetNeededError):
        nlewrap.Collector.take_over(envs, Policy())
    envs.async_reset()
    with pytest.raises(nlewrap.CallOrderError, match="in flight"):
        nlewrap.Collector.take_over(envs, Policy())
