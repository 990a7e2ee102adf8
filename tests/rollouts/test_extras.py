"""What a policy returns beside its actions, and what it is told of episodes' beginnings."""

import pickle

import numpy as np
import pytest
from collecting import SETTINGS, TASK, Policy, judge, make_envs, play_alone

import nlewrap


class Recurrent(Policy):
    """Counts the steps of each env's episode."""

    def __init__(self):
        super().__init__()
        self.ages, self.scale = np.full(4, -99), 1

    def set_weights(self, weights):
        self.scale = weights

    def __call__(self, obs, env_ids, is_first):
        self.ages[env_ids] = np.where(is_first, 0, self.ages[env_ids] + 1)
        actions = super().__call__(obs, env_ids)
        return actions, {"age": self.ages[env_ids], "seen": obs["blstats"][:, :3] * np.float32(self.scale)}


def ages_alone(env_id, count):
    ages = []
    for step in play_alone(env_id, Policy().scripts[env_id, :count]):
        ages.append(0 if step["first"] else ages[-1] + 1)
    return ages


@pytest.mark.parametrize("changes", [{}, {"batch_size": 2}, {"infos": "numeric"}])
def test_extras_stay_with_their_steps(changes):
    collector, ages = nlewrap.Collector(make_envs(**changes), Recurrent(), seed=0), [[] for _ in range(4)]
    for steps, preempt_at in [(1, None), (30, 0.5), (7, None), (50, 0.25), (45, None)]:
        rollout = collector.collect(steps, preempt_at)
        real = rollout.traj_ids >= 0
        assert np.array_equal(rollout.extras["seen"], rollout.obs["blstats"][..., :3])
        assert np.array_equal(rollout.is_first, real & (rollout.extras["age"] == 0))
        for env_id in range(4):
            ages[env_id] += rollout.extras["age"][env_id, real[env_id]].tolist()
        collector = pickle.loads(pickle.dumps(collector))
    assert ages == [ages_alone(env_id, len(ages[env_id])) for env_id in range(4)]

    for episode in collector.episodes(6):
        assert episode.extras["age"].tolist() == list(range(len(episode)))
    rollout = collector.collect(60)  # which begins with what those left over
    assert np.array_equal(rollout.extras["seen"], rollout.obs["blstats"][..., :3])
    assert np.array_equal(rollout.is_first, rollout.extras["age"] == 0)


def test_new_weights_reach_the_policy():
    collector = nlewrap.Collector(make_envs(), Recurrent(), seed=0)
    collector.set_weights(2)
    rollout = collector.collect(3)
    assert np.array_equal(rollout.extras["seen"], 2 * rollout.obs["blstats"][..., :3])
    collector.policy = Policy()
    assert collector.collect(3).extras == {}
    with pytest.raises(TypeError, match="set_weights"):
        collector.set_weights(2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"value": np.zeros(3)}, "'value'.*each of the 4 envs"),
        ({"value": 1.0}, "'value'.*shape"),
        ({"value": ["a"] * 4}, "'value' must have numbers"),
        ({"value": [[1], [1, 2], 3, 4]}, "'value' is no array"),
        ({"value": np.zeros((4, 2))}, r"'value' has rows.*\(2,\)"),
        ({"value": np.zeros(4, int)}, "'value' has rows of int64"),
        ({"other": np.zeros(4)}, "'other'.*'value'"),
        ({1: np.zeros(4)}, "must be strings"),
        (np.zeros(4), "must be a dict"),
    ],
)
def test_bad_extras_raise_and_lose_no_step(bad, cause):
    good, calls = Policy(), iter(range(100))

    def policy(obs, env_ids):
        if (call := next(calls)) == 5:
            return np.zeros(4, int), bad
        return good(obs, env_ids), {"value": np.full(4, float(call))}

    collector = nlewrap.Collector(make_envs(), policy, seed=0)
    with pytest.raises((TypeError, ValueError), match=cause):
        collector.collect(8)
    rollout = collector.collect(8)
    assert rollout.extras["value"].tolist() == [[0, 1, 2, 3, 4, 6, 7, 8]] * 4
    assert np.array_equal(rollout.actions, good.scripts[:, :8])


def test_extras_wait_for_a_judge_that_raised():
    calls = iter(range(100))

    def flaky(*arguments):
        if next(calls) == 3:
            raise OSError
        return judge(*arguments)

    collector = nlewrap.Collector(make_envs(judge=flaky), Recurrent(), seed=0)
    with pytest.raises(OSError):
        collector.collect(20)
    rollout = collector.collect(20)
    expected = nlewrap.Collector(make_envs(judge=judge), Recurrent(), seed=0).collect(20)
    assert all(np.array_equal(rollout.extras[name], expected.extras[name]) for name in ("age", "seen"))


def test_an_evaluation_shows_where_episodes_begin():
    policy, seen = Recurrent(), []

    def on_outcome(outcome):
        seen.append(outcome.length - 1 in policy.ages)

    nlewrap.evaluate(TASK, policy, range(10), 4, on_outcome=on_outcome, **SETTINGS)
    assert seen == [True] * 10


def test_a_tuple_of_two_actions_is_not_extras():
    assert nlewrap.Collector(make_envs(2), lambda obs, ids: (4, 5)).collect(1).actions.tolist() == [[4], [5]]
