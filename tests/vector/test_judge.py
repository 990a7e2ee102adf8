"""`judge=`, against single envs that are judged by hand."""

import copy
import pickle

import gymnasium as gym
import interrupts
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame
from vector_reference import FEW_KEYS, MODES, Reference, make_vec, row

import nlewrap

X, TIME = nlewrap.nethack.NLE_BL_X, nlewrap.nethack.NLE_BL_TIME
COUNT, LIMIT, WAIT = 4, 12, 19


def by_position(obs, rewards, env_ids):
    stats = obs["blstats"]
    return rewards + stats[:, X] + env_ids / 8, (stats[:, X] + stats[:, TIME]) % 7 == 0


class Judged(gym.Wrapper):
    def __init__(self, env, env_id):
        super().__init__(env)
        self.env_id = env_id

    def step(self, action):
        obs, reward, terminated, truncated, info = self.env.step(action)
        rewards, ends = by_position({"blstats": obs["blstats"][None]}, np.array([reward]), np.array([self.env_id]))
        if ends[0] and not terminated:
            terminated, info = True, info | {"end_status": 1}
        return obs, rewards[0], terminated, truncated, info


class Failing:
    """Raises at the calls with these numbers."""

    def __init__(self, *failures):
        self.failures, self.calls = failures, 0

    def __call__(self, *batch):
        self.calls += 1
        if self.calls in self.failures:
            raise ZeroDivisionError
        return by_position(*batch)


def started(mode=AutoresetMode.NEXT_STEP, judge=by_position, **arguments):
    envs = make_vec(COUNT, autoreset_mode=mode, judge=judge, max_episode_steps=LIMIT, **arguments)
    reference = Reference(COUNT, mode=mode, max_episode_steps=LIMIT)
    reference.envs = [Judged(env, env_id) for env_id, env in enumerate(reference.envs)]
    reference.reset_all(3)
    envs.reset(seed=3)
    return envs, reference


def play(envs, reference, rng, steps):
    for _ in range(steps):
        actions = rng.integers(0, 9, COUNT)
        try:
            batch = envs.step(actions)
        except ZeroDivisionError:
            reference.check_frames(envs.observe(FEW_KEYS))
            continue
        reference.step_all(actions)
        reference.check(batch)
        if envs.autoreset_mode is AutoresetMode.DISABLED and any(reference.over):
            envs.reset(options={"reset_mask": np.array(reference.over)})
            for env_id in np.flatnonzero(reference.over):
                reference.reset(env_id)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from(MODES), st.booleans(), st.sets(st.integers(1, 30), max_size=5))
def test_the_verdict_comes_before_autoresets_and_a_judge_that_raises_takes_no_step(mode, fresh, failures):
    envs, reference = started(mode, Failing(*failures), copy=fresh)
    play(envs, reference, np.random.default_rng(len(failures)), 40)
    assert reference.episodes > 2 * COUNT


@pytest.mark.parametrize("mode", MODES[:2])
def test_recv_is_judged_and_has_a_failed_batch_again(mode):
    judge = Failing(2, 5, 6, 11)
    envs, reference = started(mode, judge, batch_size=2)
    envs.async_reset(seed=3)
    rng = np.random.default_rng(0)
    for _ in range(80):
        try:
            batch = envs.recv()
        except ZeroDivisionError:
            assert envs.in_flight == COUNT
            continue
        ids, actions = batch[4]["env_id"], rng.integers(0, 9, 2)
        reference.check(batch, ids)
        envs.send(actions, ids)
        for env_id, action in zip(ids, actions, strict=True):
            reference.step(env_id, action)
    assert judge.calls > 11 and reference.episodes > COUNT


def test_it_is_called_once_a_batch_and_never_for_a_reset():
    seen = []

    def judge(obs, rewards, env_ids):
        seen.append((env_ids.tolist(), len(obs["glyphs"]), len(envs.get_messages(env_ids))))
        with pytest.raises(nlewrap.CallOrderError, match="a judge may look"):
            envs.step([0] * COUNT)
        return rewards, env_ids == 1

    envs = make_vec(COUNT, judge=judge)
    envs.reset(seed=0)
    envs.step([1] * COUNT)
    envs.step([1] * COUNT)
    envs.step([1, 1], [3, 1])
    envs.step([1], [1])
    assert seen == [([0, 1, 2, 3], 4, 4), ([0, 2, 3], 3, 3), ([3, 1], 2, 2)]


def test_registered_arrays_go_back_when_it_raises():
    envs, reference = started(judge=Failing(1))
    buffers = nlewrap.allocate(FEW_KEYS, COUNT)
    envs.reset(seed=3, options={"buffers": buffers})
    with pytest.raises(ZeroDivisionError):
        envs.step([1, 2, 3, 4])
    reference.check_frames(buffers)


def test_replays_and_copies_have_the_verdict():
    envs, _ = started(AutoresetMode.DISABLED)
    rewards, ended = [], False
    while not ended:
        obs, reward, terminated, _, _ = envs.step([WAIT], [2])
        rewards.append(reward[0])
        ended = terminated[0]
    frames = list(pickle.loads(pickle.dumps(envs.snapshot(2)[0].replay())))
    assert [frame.reward for frame in frames[1:]] == rewards
    assert_same_frame(frames[-1].obs, row(obs, 0))
    with pytest.raises(nlewrap.ResetNeededError):
        pickle.loads(pickle.dumps(envs)).step([0], [2])
    envs, reference = started()
    play(copy.deepcopy(envs), reference, np.random.default_rng(0), 10)


@pytest.mark.parametrize(
    ("verdict", "error", "cause"),
    [
        (np.zeros(COUNT), TypeError, "must return"),
        ((np.zeros((COUNT, 1)), False), ValueError, r"rewards must have shape \(4,\)"),
        ((np.full(COUNT, np.nan), False), ValueError, "finite"),
        ((0, np.zeros(COUNT)), TypeError, "terminate must be bools"),
    ],
)
def test_a_bad_verdict_is_refused_and_takes_no_step(verdict, error, cause):
    envs, reference = started(judge=lambda *_: verdict)
    with pytest.raises(error, match=cause):
        envs.step([1] * COUNT)
    reference.check_frames(envs.observe(FEW_KEYS))


@pytest.mark.slow
def test_an_interrupted_step_is_judged_or_not_taken():
    envs, _ = started()

    def prepare():
        envs.reset(seed=3)
        return envs

    expected = [0, prepare().step([3] * COUNT)[1][0]]
    for _ in interrupts.each_interruption(prepare, lambda _: envs.step([3] * COUNT)):
        last = list(envs.snapshot(0)[0].replay().frames(["blstats"]))
        assert last[-1].reward == expected[len(last) - 1]
