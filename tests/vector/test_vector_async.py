"""`async_reset`, `send` and `recv`."""

import copy
import time

import internals
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame
from vector_reference import FEW_KEYS, MODES, Reference, make_vec, row, stuck

import nlewrap


def exchange(envs, reference, rounds, rng, timeout=60):
    """Receives and sends, and returns how often each env came back."""
    counts = np.zeros(envs.num_envs, int)
    for _ in range(rounds):
        batch = envs.recv(timeout)
        ids = batch[4]["env_id"]
        reference.check(batch, ids)
        counts[ids] += 1
        if reference.mode is AutoresetMode.DISABLED:
            over = ids[batch[2] | batch[3]]
            envs.async_reset(options={"reset_mask": np.isin(np.arange(envs.num_envs), over)})
            for env_id in over:
                reference.reset(env_id)
            ids = np.setdiff1d(ids, over)
        ids = rng.permutation(ids)
        actions = rng.integers(envs.single_action_space.n, size=len(ids))
        envs.send(actions, ids)
        for env_id, action in zip(ids, actions, strict=True):
            reference.step(env_id, action)
    return counts


def started(count, mode=AutoresetMode.NEXT_STEP, vector=None, **arguments):
    envs, reference = (
        make_vec(count, autoreset_mode=mode, **arguments, **vector),
        Reference(count, mode=mode, **arguments),
    )
    reference.reset_all(3)
    envs.async_reset(seed=3)
    return envs, reference


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("threads", "batch_size"), [(1, 2), (2, 1), (3, 4), (2, 6)])
def test_any_order_gives_the_single_envs_games(mode, threads, batch_size):
    vector = {"num_threads": threads, "batch_size": batch_size}
    envs, reference = started(6, mode, vector, observation_keys=nlewrap.OBSERVATION_KEYS, max_episode_steps=15)
    exchange(envs, reference, 240 // batch_size, np.random.default_rng(0))
    assert reference.episodes >= 6


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(st.sampled_from(["step", "async", "observe", "restore", "register", "copy"]), max_size=8), st.booleans()
)
def test_any_mixture_of_calls(calls, fresh):
    keys = (*FEW_KEYS, "screen_descriptions", "tty_chars")
    envs, reference = make_vec(3, observation_keys=keys, copy=fresh), Reference(3, observation_keys=keys)
    envs.reset(seed=0)
    reference.reset_all(0)
    rng = np.random.default_rng(0)
    for call in [*calls, "async", "step"]:
        if call == "observe":
            reference.check_frames(envs.observe(keys))
        elif call == "restore":
            reference.restore(2, reference.snapshot(0))
            reference.check_frames(envs.restore(envs.snapshot(0), 2))
        elif call == "register":
            options = {"buffers": nlewrap.allocate(keys, 3), "reset_mask": np.zeros(3, bool)}
            reference.check_frames(envs.reset(options=options)[0])
        elif call == "copy":
            envs = copy.deepcopy(envs)
        for actions in rng.integers(1, 17, size=(2 if call in ("step", "async") else 0, 3)):
            reference.step_all(actions)
            if call == "async":
                envs.send(actions)
            batch = envs.recv() if call == "async" else envs.step(actions)
            reference.check(batch, batch[4].get("env_id"))


@pytest.mark.parametrize("threads", [1, 2])
def test_no_env_starves(threads):
    envs, reference = started(8, vector={"num_threads": threads, "batch_size": 1})
    counts = np.zeros(8, int)
    rng = np.random.default_rng(0)
    for _ in range(100):  # however the threads are scheduled, each env's turn comes
        counts += exchange(envs, reference, 80, rng)
        if counts.min() >= 20:
            break
    assert counts.min() >= 20


def test_a_stuck_game_holds_up_no_other():
    """Its neighbours are taken over by the other thread, and so change lanes."""
    envs, reference = make_vec(6, batch_size=5), Reference(6)
    envs.reset(seed=0)
    reference.reset_all(0)
    with stuck(envs, 0):
        envs.send([1] * 6)
        reference.step_all([1] * 6)
        assert exchange(envs, reference, 40, np.random.default_rng(0)).tolist() == [0] + [40] * 5
        with pytest.raises(TimeoutError, match="still in flight"):
            envs.recv(0.01, batch_size=6)
        exchange(envs, reference, 1, np.random.default_rng(0))
    with pytest.warns(nlewrap.EngineWarning, match="endless loop"):
        _, _, _, truncated, info = envs.recv(batch_size=6)
    assert info["env_id"][truncated].tolist() == [0]


def test_a_timeout_of_zero_polls():
    envs, reference = started(2, vector={})
    for _ in range(10_000):
        try:
            batch = envs.recv(0)
            break
        except TimeoutError:
            time.sleep(0.001)
    reference.check(batch, batch[4]["env_id"])
    with stuck(envs, 0):
        envs.send([1, 1])
        with pytest.raises(TimeoutError):
            envs.recv(0)
    with pytest.warns(nlewrap.EngineWarning, match="endless loop"):
        envs.recv()


def test_calls_out_of_order_lose_nothing():
    envs = make_vec(4, batch_size=2)
    with pytest.raises(nlewrap.CallOrderError):
        envs.recv()
    with pytest.raises(nlewrap.ResetNeededError):
        envs.send([0] * 4)
    envs, reference = started(4, vector={"batch_size": 2})
    for call in (envs.async_reset, lambda: envs.send([0], [0])):
        with pytest.raises(nlewrap.CallOrderError):
            call()
    batch = envs.recv()
    back = batch[4]["env_id"]
    away = np.setdiff1d(range(4), back)
    for call in (
        lambda: envs.send([1, 1], [back[0], away[0]]),
        lambda: envs.step([0] * 4),
        lambda: envs.recv(batch_size=3),
        lambda: envs.observe("chars"),
        lambda: envs.snapshot(away),
        lambda: envs.restore(envs.snapshot(back), back),
        lambda: envs.async_reset(seed=9, options={"reset_mask": np.ones(4, bool)}),
        lambda: copy.deepcopy(envs),
    ):
        with pytest.raises(nlewrap.CallOrderError, match="in flight"):
            call()
    envs.send([1, 1], back)
    for env_id in back:
        reference.step(env_id, 1)
    exchange(envs, reference, 20, np.random.default_rng(0))


def test_envs_that_are_back_can_be_used_while_others_fly():
    keys = (*FEW_KEYS, "screen_descriptions")
    envs, reference = started(4, vector={"batch_size": 2}, observation_keys=keys, max_episode_steps=6)
    rng = np.random.default_rng(0)
    for _ in range(10):
        exchange(envs, reference, 5, rng)
        *_, truncated, info = envs.recv()
        source, target = back = info["env_id"]
        seen = envs.observe("screen_descriptions", "chars", env_ids=back)
        for index, env_id in enumerate(back):
            assert_same_frame(reference.envs[env_id].unwrapped.observe(*seen), row(seen, index))
        (snapshot,) = envs.snapshot(source)
        if truncated[0]:  # which no reset resumes
            envs.send([2], [target])
            reference.step(target, 2)
        else:
            envs.async_reset(seed=20, options={"snapshot": snapshot, "reset_mask": np.arange(4) == target})
            reference.restore(target, reference.snapshot(source), 20 + target)
        envs.send([2], [source])
        reference.step(source, 2)
    assert reference.episodes >= 4


def test_reset_drops_what_is_in_flight():
    envs, reference = started(4, vector={"batch_size": 2})
    exchange(envs, reference, 5, np.random.default_rng(0))
    envs.async_reset(seed=8)
    reference.reset_all(8)
    exchange(envs, reference, 5, np.random.default_rng(0))
    reference.reset_all(9)
    reference.check_frames(envs.reset(seed=9)[0])
    reference.step_all([1] * 4)
    reference.check(envs.step([1] * 4))


def test_envs_can_be_started_one_by_one():
    envs, reference = make_vec(2), Reference(2)
    reference.reset_all(0)
    for env_id in range(2):
        envs.async_reset(seed=0, options={"reset_mask": np.arange(2) == env_id})
    exchange(envs, reference, 5, np.random.default_rng(0))


def test_a_copy_made_just_after_a_fault_resets_as_the_original_does():
    envs = make_vec(2)
    envs.reset(seed=0)
    internals.inject(envs, "abort", env_id=1)
    with pytest.warns(nlewrap.EngineWarning):
        envs.step([1, 1])
    twin = copy.deepcopy(envs)
    for _ in range(3):
        np.testing.assert_equal(twin.step([2, 2])[:4], envs.step([2, 2])[:4])
    assert len(twin.snapshot()) == 2
