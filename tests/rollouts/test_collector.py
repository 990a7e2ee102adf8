"""Rollouts, checked against single envs."""

import contextlib
import gc
import itertools
import signal
import threading
import warnings
import weakref

import gymnasium as gym
import internals
import numpy as np
import pytest
from collecting import KEYS, TASK, Policy, assert_same_frame, check_results, make_envs, play_alone
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    "arguments", [{}, {"copy": False, "num_threads": 1}, {"batch_size": 2}, {"batch_size": 3, "num_threads": 1}]
)
def test_rows_are_the_single_envs_steps(mode, arguments):
    policy = Policy()
    collector = nlewrap.Collector(make_envs(autoreset_mode=mode, **arguments), policy, seed=5)
    rollouts = [collector.collect(steps) for steps in (40, 1, 70)]
    assert check_results(rollouts, policy, seed=5).tolist() == policy.positions.tolist() == [111] * 4
    assert rollouts[2].obs["glyphs"].shape == (4, 70, 21, 79)
    assert all(array.flags.c_contiguous for array in rollouts[2].obs.values())
    assert any(rollout.terminated.any() for rollout in rollouts)
    assert any(rollout.truncated.any() for rollout in rollouts)


@pytest.mark.parametrize("descriptions", ["pure", "nle"])
def test_every_key(descriptions):
    changes = {"observation_keys": nlewrap.OBSERVATION_KEYS, "descriptions": descriptions}
    policy = Policy(2)
    collector = nlewrap.Collector(make_envs(2, **changes), policy, seed=0)
    check_results([collector.collect(25), collector.episodes(3), collector.collect(25)], policy, **changes)


@pytest.mark.parametrize("arguments", [{}, {"batch_size": 2}])
def test_the_policy_sees_the_stored_frames_and_may_spoil_them(arguments):
    policy, seen = Policy(), [[] for _ in range(4)]

    def spoiler(obs, env_ids):
        actions = policy(obs, env_ids)
        for row, env_id in enumerate(env_ids):
            seen[env_id].append({key: array[row].copy() for key, array in obs.items()})
        for array in (*obs.values(), env_ids):
            array[...] = 0
        return actions.tolist()

    collector = nlewrap.Collector(make_envs(**arguments), spoiler, seed=0)
    rollout = collector.collect(50)
    check_results([rollout], policy)
    for env_id, t in np.ndindex(4, 50):
        assert_same_frame(rollout.obs, (env_id, t), seen[env_id][t])


def test_editing_a_rollout_leaves_the_next_alone():
    policy = Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    first = collector.collect(10)
    for array in (*first.obs.values(), *first.next_obs.values()):
        array[...] = 1
    assert_same_frame(collector.collect(1).obs, (0, 0), play_alone(0, policy.scripts[0, :11])[10]["obs"])


def test_a_dropped_rollout_is_freed():
    collector = nlewrap.Collector(make_envs(), Policy(), seed=0)
    storage = weakref.ref(collector.collect(10).obs["glyphs"].base)
    gc.collect()
    assert storage() is None


@pytest.mark.parametrize("share", [0.01, 0.5, 0.75, 1])
@pytest.mark.parametrize("arguments", [{}, {"batch_size": 1}, {"num_threads": 1}])
def test_preempted_rows_go_on_in_the_next_call(share, arguments):
    policy, envs = Policy(8), make_envs(8, **arguments)
    collector = nlewrap.Collector(envs, policy, seed=0)
    rollouts = [collector.collect(30, preempt_at=share) for _ in range(4)]
    assert internals.in_flight(envs) == 0
    assert all((rollout.lengths == 30).sum() >= share * 8 for rollout in rollouts)
    assert check_results(rollouts, policy).tolist() == policy.positions.tolist()
    assert collector.throughput.steps == sum((rollout.traj_ids >= 0).sum() for rollout in rollouts)


def test_others_run_ahead_of_a_stuck_game():
    policy, envs = Policy(), make_envs()
    collector = nlewrap.Collector(envs, policy, seed=0)
    internals.inject(envs, "endless_loop", env_id=0)
    old_limit = internals.set_time_limit(1.0)
    try:
        with pytest.warns(nlewrap.EngineWarning):
            rollout = collector.collect(20, preempt_at=0.75)
    finally:
        internals.set_time_limit(old_limit)
    assert rollout.lengths[0] < 20
    assert rollout.lengths[1:].tolist() == [20] * 3
    assert not rollout.obs["glyphs"][0, rollout.lengths[0] :].any()


def test_throughput_counts_real_steps():
    policy = Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    collector.collect(90)
    steps = [step for env_id in range(4) for step in play_alone(env_id, policy.scripts[env_id, :90])]
    time = nlewrap.nethack.NLE_BL_TIME
    assert collector.throughput.steps == 360
    assert collector.throughput.episodes == sum(step["terminated"] or step["truncated"] for step in steps)
    assert collector.throughput.turns == sum(s["next"]["blstats"][time] - s["obs"]["blstats"][time] for s in steps)


def test_a_policy_can_see_episodes_change():
    policy, seen = Policy(), []
    collector = nlewrap.Collector(
        make_envs(), lambda *batch: (seen.append(collector.traj_ids), policy(*batch))[1], seed=0
    )
    assert np.array_equal(collector.collect(60).traj_ids, np.transpose(seen))


# ---- Failures


def fail(obs, env_ids):
    raise ZeroDivisionError


FAILURES = [
    (fail, ZeroDivisionError, None),
    (lambda obs, ids: np.full(len(ids), 9), ValueError, "bad action 9"),
    (lambda obs, ids: np.full(len(ids), 0.5), ValueError, "policy's actions must be integers"),
    (lambda obs, ids: np.zeros(len(ids) + 1, int), ValueError, "policy's actions must have shape"),
    (lambda obs, ids: None, ValueError, "policy's actions"),
    (lambda obs, ids: signal.raise_signal(signal.SIGINT), KeyboardInterrupt, None),
]


def failing_after(calls, policy, failure):
    turns = iter([policy] * calls)
    return lambda obs, env_ids: next(turns, failure)(obs, env_ids)


@pytest.mark.parametrize(("failure", "error", "message"), FAILURES)
@pytest.mark.parametrize("share", [None, 0.5])
def test_a_failing_policy_loses_nothing(failure, error, message, share):
    policy, envs = Policy(), make_envs()
    collector = nlewrap.Collector(envs, failing_after(50, policy, failure), seed=0)
    with pytest.raises(error, match=message):
        collector.collect(100, preempt_at=share)
    assert internals.in_flight(envs) == 0
    collector.policy = policy
    rollouts = [collector.collect(7), collector.collect(100)]
    assert check_results(rollouts, policy).tolist() == policy.positions.tolist()


CALLS = st.tuples(
    st.sampled_from(["collect", "preempt", "episodes"]), st.integers(1, 60), st.none() | st.integers(0, 50)
)


@given(st.lists(CALLS, max_size=6), st.sampled_from([1, 2, 3]))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_any_calls_return_each_step_once(calls, batch_size):
    policy, results = Policy(3), []
    collector = nlewrap.Collector(make_envs(3, batch_size=batch_size), policy, seed=0)
    for kind, size, fails_after in calls:
        collector.policy = policy if fails_after is None else failing_after(fails_after, policy, fail)
        with contextlib.suppress(ZeroDivisionError):
            if kind == "episodes":
                results.append(collector.episodes(size // 8))
                assert len(results[-1]) == size // 8
            else:
                results.append(collector.collect(size, 0.3 if kind == "preempt" else None))
    collector.policy = policy
    results.append(collector.collect(int(policy.positions.max()) + 1))
    assert check_results(results, policy).tolist() == policy.positions.tolist()


@pytest.mark.parametrize("call", [lambda c: c.collect(30), lambda c: c.collect(30, 0.5), lambda c: c.episodes(5)])
@pytest.mark.parametrize("position", [0, 1, 2, 10])
def test_ctrl_c_between_playing_and_recording_loses_nothing(call, position, monkeypatch):
    policy, envs = Policy(), make_envs()
    collector = nlewrap.Collector(envs, policy, seed=0)
    handler, calls = signal.getsignal(signal.SIGINT), itertools.count()

    def interrupted(method):
        def call_and_interrupt(*arguments, **named):
            result = method(*arguments, **named)
            if next(calls) == position:
                signal.raise_signal(signal.SIGINT)
            return result

        return call_and_interrupt

    for name in ("step", "send", "recv"):
        monkeypatch.setattr(envs, name, interrupted(getattr(envs, name)))
    with pytest.raises(KeyboardInterrupt):
        call(collector)
    assert internals.in_flight(envs) == 0
    assert signal.getsignal(signal.SIGINT) is handler
    rollout = collector.collect(int(policy.positions.max()) + 1)
    assert check_results([rollout], policy).tolist() == policy.positions.tolist()


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_handlers_change_leaves_them_as_they_were(number, position, monkeypatch):
    policy = Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    real, calls = signal.signal, itertools.count()

    def interrupted(changed, handler):
        real(changed, handler)
        if changed != signal.SIGALRM and next(calls) == position:
            signal.raise_signal(number)

    before = real(signal.SIGTERM, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(signal, "signal", interrupted)
            collector.collect(5)
        assert signal.getsignal(signal.SIGINT) is signal.getsignal(signal.SIGTERM) is signal.default_int_handler
    finally:
        real(signal.SIGTERM, before)
    assert check_results([collector.collect(9)], policy).tolist() == policy.positions.tolist()


def test_collecting_off_the_main_thread():
    policy, results = Policy(), []
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    thread = threading.Thread(target=lambda: results.append(collector.collect(20)))
    thread.start()
    thread.join()
    assert check_results(results, policy).tolist() == [20] * 4


def test_an_engine_fault_is_a_truncation():
    envs = make_envs()
    collector = nlewrap.Collector(envs, Policy(), seed=0)
    internals.inject(envs, "segfault", env_id=2)
    with warnings.catch_warnings(), pytest.raises(nlewrap.EngineWarning, match="env 2"):
        warnings.simplefilter("error")
        collector.collect(2)
    rollout = collector.collect(2)
    assert np.argwhere(rollout.truncated).tolist() == [[2, 0]]
    assert not rollout.terminated[2, 0]
    assert rollout.traj_ids[2].tolist() == [2, 4]
    (info,) = [info for info in rollout.final_infos if "engine_error" in info]
    assert isinstance(info["replay"], nlewrap.Replay)


def test_a_game_that_fails_to_start_is_skipped_with_a_warning():
    envs = make_envs(1, max_episode_steps=3)
    collector = nlewrap.Collector(envs, lambda obs, ids: [8], seed=0)
    internals.fail_starts(envs, 1, env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="failed to start"):
        rollout = collector.collect(5)
    expected = play_alone(0, [8] * 8, max_episode_steps=3)
    for t, step in enumerate(expected[:3] + expected[6:]):
        assert_same_frame(rollout.obs, (0, t), step["obs"])
    assert collector.throughput.steps == 5


# ---- Sharing the envs


@pytest.mark.parametrize(
    "meddle",
    [
        lambda envs: envs.reset(seed=0),
        lambda envs: envs.reset(options={"reset_mask": np.array([False, False, True, False])}),
        lambda envs: envs.step([8] * 4),
        lambda envs: envs.send([8] * 4),
        lambda envs: envs.restore(envs.snapshot([0]), [1]),
        lambda envs: envs.restore(envs.snapshot([0]), [0], seeds=nlewrap.Seeds(1, 2)),
        lambda envs: nlewrap.Collector(envs, Policy(), seed=0),
    ],
)
def test_meddling_is_noticed(meddle):
    envs = make_envs()
    collector = nlewrap.Collector(envs, Policy(), seed=0)
    collector.collect(5)
    meddle(envs)
    for call in (collector.collect, collector.episodes):
        with pytest.raises(nlewrap.CallOrderError, match="stepped, reset or restored"):
            call(5)
    collector.reset(seed=9)
    collector.policy = policy = Policy()
    check_results([collector.collect(20)], policy, seed=9)


def test_looking_between_calls_is_allowed():
    policy, envs = Policy(), make_envs()
    collector = nlewrap.Collector(envs, policy, seed=0)
    first = collector.collect(20)
    assert_same_frame(envs.observe(KEYS), ..., first.next_obs)
    envs.observe("screen_descriptions")
    envs.snapshot()
    check_results([first, collector.collect(20)], policy)


@pytest.mark.parametrize("copy", [True, False])
def test_the_envs_can_be_stepped_afterwards(copy):
    policy, envs = Policy(), make_envs(copy=copy, autoreset_mode=AutoresetMode.SAME_STEP)
    rollout = nlewrap.Collector(envs, policy, seed=0).collect(20)
    obs = envs.step(policy.scripts[:, 20])[0]
    assert_same_frame(obs, 1, play_alone(1, policy.scripts[1, :22])[21]["obs"])
    check_results([rollout], policy)


def test_the_policy_may_not_step_the_envs():
    envs = make_envs()
    collector = nlewrap.Collector(envs, lambda obs, ids: envs.step([0] * 4), seed=0)
    with pytest.raises(nlewrap.CallOrderError):
        collector.collect(3)
    collector.policy = policy = Policy()
    check_results([collector.collect(3)], policy)


def test_closed_envs():
    envs = make_envs()
    collector = nlewrap.Collector(envs, Policy(), seed=0)
    envs.close()
    with pytest.raises(nlewrap.CallOrderError, match="closed"):
        collector.collect(3)


@pytest.mark.parametrize("share", [None, 0.5])
def test_closing_the_envs_during_a_call(share):
    policy, envs = Policy(), make_envs()
    collector = nlewrap.Collector(envs, failing_after(5, policy, lambda *batch: (envs.close(), policy(*batch))[1]))
    with pytest.raises(nlewrap.CallOrderError, match="closed"):
        collector.collect(30, share)


def test_other_envs_are_refused():
    with pytest.raises(TypeError, match="bypass the wrapper RecordEpisodeStatistics"):
        nlewrap.Collector(gym.wrappers.vector.RecordEpisodeStatistics(make_envs()), Policy())
    with pytest.raises(TypeError, match="SyncVectorEnv"):
        nlewrap.Collector(gym.make_vec(TASK, 1, vectorization_mode="sync"), Policy())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.collect(0), ValueError, "steps"),
        (lambda c: c.collect(2.5), TypeError, "steps"),
        (lambda c: c.collect(10**30), ValueError, "MiB"),
        (lambda c: c.collect(5, 0), ValueError, "preempt_at"),
        (lambda c: c.collect(5, 1.1), ValueError, "preempt_at"),
        (lambda c: c.collect(5, float("nan")), ValueError, "preempt_at"),
        (lambda c: c.collect(5, "half"), TypeError, "preempt_at"),
        (lambda c: c.episodes(-1), ValueError, "n must"),
        (lambda c: c.episodes(1, 3), TypeError, "reward_fn"),
        (lambda c: c.episodes(1, len, executor=4), TypeError, "executor"),
        (lambda c: c.reset(-1), ValueError, "seed"),
        (lambda c: nlewrap.Collector(internals.collector_envs(c), None), TypeError, "policy"),
        (lambda c: nlewrap.Collector(internals.collector_envs(c), len, max_pending=0), ValueError, "max_pending"),
    ],
)
def test_bad_arguments_lose_nothing(call, error, message):
    policy = Policy()
    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    first = collector.collect(3)
    with pytest.raises(error, match=message):
        call(collector)
    assert check_results([first, collector.collect(3)], policy).tolist() == [6] * 4


def test_with_no_seed_the_envs_go_on_from_their_own():
    def first_games(seed):
        envs = make_envs()
        if seed is not None:
            envs.reset(seed=seed)
        return {episode.seeds for episode in nlewrap.Collector(envs, Policy()).episodes(4)}

    assert len(first_games(1000) | first_games(2000) | first_games(None) | first_games(None)) == 16
    assert first_games(1000) == first_games(1000)
