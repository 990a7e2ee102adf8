# ruff: noqa: E402  (the library must be there before the imports that need it)
import internals
import needs
import numpy as np
import pytest

needs.module("tianshou")

import gymnasium as gym
from plain_loop import (
    PLAIN,
    assert_covers_endings,
    assert_frames_equal,
    assert_stored,
    each_case,
    play,
)
from snippets import run_snippet
from tianshou.algorithm.algorithm_base import Policy
from tianshou.data import AsyncCollector, Batch, Collector, VectorReplayBuffer

import nlewrap
from nlewrap.integrations.tianshou import NetHackVectorEnv

pytestmark = pytest.mark.filterwarnings("ignore:Using async setting", "ignore:n_step=")


class RandomPolicy(Policy):
    def __init__(self):
        super().__init__(action_space=gym.spaces.Discrete(4))
        self.rng = np.random.default_rng(0)

    def forward(self, batch, state=None):
        # AsyncCollector fails on a policy without a state.
        return Batch(act=self.rng.integers(4, size=len(batch.obs)), state=np.zeros((len(batch.obs), 1)))


def make_envs(case=PLAIN, **kwargs):
    envs = NetHackVectorEnv(case.env_id, 4, **case.arguments, **kwargs)
    case.prepare(envs.vector_env)
    envs.seed(7)
    return envs


def assert_buffer_stored(buffer, case=PLAIN):
    plain = []
    for env, part in enumerate(buffer.buffers):
        if not len(part):
            continue
        steps = part[: len(part)]
        assert (steps.info.env_id == env).all()
        expected = assert_stored(
            7 + env,
            case,
            obs=steps.obs,
            actions=steps.act,
            rewards=steps.rew,
            terminated=steps.terminated,
            truncated=steps.truncated,
            next_obs=steps.obs_next,
        )
        for row in np.flatnonzero(steps.done):
            numbers = {key: value for key, value in expected[row].info.items() if isinstance(value, int)}
            assert {key: steps.info[key][row] for key in numbers} == numbers
        if case.changes.get("infos") == "numeric":
            assert steps.info.turns.tolist() == [step.info["turns"] for step in expected]
        plain += expected
    return plain


@each_case
@pytest.mark.parametrize("waiting", [{}, {"wait_num": 1}, {"wait_num": 3}, {"timeout": 1e-9}])
def test_collector_equals_plain_loop(waiting, case):
    collector_class = AsyncCollector if waiting else Collector
    collector = collector_class(RandomPolicy(), make_envs(case, **waiting), VectorReplayBuffer(2000, 4))
    collector.reset()
    collector.collect(n_step=160)
    collector.collect(n_step=160)
    assert len(collector.buffer) >= 320
    plain = assert_buffer_stored(collector.buffer, case)
    assert any(step.terminated or step.truncated for step in plain)
    if not waiting:  # otherwise timing decides which env gets which action, and so how its episodes end
        assert_covers_endings(plain)
    collector.reset()  # with steps in flight
    assert collector.collect(n_episode=4).n_collected_episodes >= 4


def test_collecting_episodes_steps_fewer_and_fewer_envs():
    collector = Collector(RandomPolicy(), make_envs(), VectorReplayBuffer(2000, 4))
    assert collector.collect(n_episode=22, reset_before_collect=True).n_collected_episodes == 22
    assert len({len(part) for part in collector.buffer.buffers}) > 1
    assert_covers_endings(assert_buffer_stored(collector.buffer))


def test_rows_come_in_the_order_asked_for():
    envs = make_envs()
    envs.reset()
    obs, infos = envs.reset(env_id=[3, 1], seed=20)
    assert_frames_equal(obs, [play(23, [0])[0].obs, play(21, [0])[0].obs])
    assert [info["env_id"] for info in infos] == [3, 1]
    obs, *_, infos = envs.step(np.array([0, 1]), [3, 0])
    assert_frames_equal(obs, [play(23, [0])[0].next_obs, play(7, [1])[0].next_obs])
    assert [info["env_id"] for info in infos] == [3, 0]
    assert envs.vector_env.throughput.steps == 2


def test_each_env_has_its_own_seeded_action_space():
    first, second = ([[space.sample() for _ in range(20)] for space in make_envs().action_space] for _ in range(2))
    assert first == second
    assert first[0] != first[1]


def test_refusals_lose_no_step():
    envs = make_envs(wait_num=1)
    envs.reset()
    with pytest.raises(nlewrap.CallOrderError, match="no env is stepping"):
        envs.step(None)
    envs.step(np.zeros(4, int))
    waiting, ready = envs.waiting_id, envs.ready_id
    with pytest.raises(nlewrap.CallOrderError, match="still stepping"):
        envs.reset(waiting[0])
    with pytest.raises(nlewrap.CallOrderError, match="still stepping"):
        envs.step(np.zeros(4, int))
    with pytest.raises(ValueError, match="bad env id -1"):
        envs.reset(-1)
    with pytest.raises(ValueError, match="bad action 9"):
        envs.step(np.array([9]), ready)
    envs.reset(ready)
    obs, *_, infos = envs.step(None)
    assert sorted(info["env_id"] for info in infos) == waiting
    assert_frames_equal(obs, [play(7 + info["env_id"], [0])[0].next_obs for info in infos])


def test_render_loses_no_step():
    envs = make_envs(wait_num=1, render_mode="rgb_array")
    envs.reset()
    envs.step(np.zeros(4, int))
    assert len(envs.render()) == 4
    obs, *_, infos = envs.step(None)
    assert len(infos) == 3
    assert_frames_equal(obs, [play(7 + info["env_id"], [0])[0].next_obs for info in infos])


def test_a_timeout_returns_the_envs_that_have_finished():
    envs = make_envs(timeout=0.05, num_threads=4)
    envs.reset()
    internals.inject(envs.vector_env, "endless_loop", env_id=2)
    with internals.time_limit(0.5), pytest.warns(nlewrap.EngineWarning):
        assert 2 not in [info["env_id"] for info in envs.step(np.zeros(4, int))[4]]
        while envs.waiting_id:
            envs.step(None)


def test_step_needs_a_reset():
    with pytest.raises(nlewrap.ResetNeededError):
        make_envs().step(np.zeros(4, int))


def test_docs():
    variables = run_snippet("Tianshou")
    assert variables["collector"].collect_step >= 2048
    assert variables["policy"].model.weight.grad.any()


def test_a_buffer_stores_the_sums_of_the_rewards_parts():
    rules = nlewrap.rules.Rules({"count": nlewrap.rules.steps}, success=nlewrap.rules.steps >= 2)
    collector = Collector(RandomPolicy(), make_envs(rules=rules), VectorReplayBuffer(40, 4))
    collector.collect(n_step=16, reset_before_collect=True)
    steps = collector.buffer.buffers[1][:4]
    assert steps.rew.tolist() == [1, 2, 1, 2]
    assert steps.info.reward_parts["count"][steps.terminated].tolist() == [3, 3]


def test_an_evaluation_waits_for_the_long_episodes():
    class OnlyTheFirstLeaves(RandomPolicy):
        def forward(self, batch, state=None):
            leaving = np.where(batch.obs.message[:, 2] == ord("w"), 3, 2)  # "Beware, ..."
            return Batch(act=np.where(batch.info.env_id == 0, leaving, 0))

    lengths = Collector(OnlyTheFirstLeaves(), make_envs()).collect(n_episode=6, reset_before_collect=True).lens
    assert sorted(lengths) == [2, 2, 2, 15, 15, 15]


def test_arguments_that_would_be_misread():
    envs = make_envs()
    with pytest.raises(ValueError, match="reset_mask"):
        envs.reset(options={"reset_mask": np.array([True, False, False, False])})
    with pytest.raises(TypeError, match="not dict"):
        envs.seed({0: 5, 1: 6, 2: 7, 3: 8})
    with pytest.raises(ValueError, match="env ids for 4 envs"):
        envs.reset(range(10**12))
