"""The collector on a cluster of two nodes, each with room for one actor."""

import pickle
import time
import warnings

import loopback
import numpy as np
import pytest
import ray
from collecting import SETTINGS, TASK, Policy, make_envs
from ray.cluster_utils import Cluster

import nlewrap
from nlewrap.integrations.ray import Collector

NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
FIELDS = ("obs", "actions", "rewards", "terminated", "truncated", "is_first", "extras", "next_obs", "final_obs")


class Counting(Policy):
    """Numbers each env's steps. Env 3 stalls at the step `stall_at`, and fails at `fail_at`."""

    weight, stall_at, fail_at = 0, None, None

    def set_weights(self, weights):
        vars(self).update(weights)

    def __call__(self, obs, env_ids, is_first):
        if 3 in env_ids and self.positions[3] == self.stall_at:
            self.stall_at = time.sleep(3)
        if 3 in env_ids and self.positions[3] == self.fail_at:
            self.fail_at = None
            raise KeyError("the policy failed")
        extras = {"number": self.positions[env_ids], "weight": self.weight + 0 * env_ids, "is_first": is_first}
        return super().__call__(obs, env_ids), extras


@pytest.fixture(scope="module")
def cluster():
    if not loopback.is_isolated():
        pytest.fail("these checks start Ray: run them through test_isolated.py")
    cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False})
    cluster.add_node(**NODE)
    ray.init(address=cluster.address)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


@pytest.fixture
def remote(cluster):
    with Collector(TASK, Counting(), 0, num_actors=2, envs_per_actor=2, timeout=60, **SETTINGS) as collector:
        yield collector


def assert_same(one, other):
    np.testing.assert_equal(*({name: getattr(rollout, name) for name in FIELDS} for rollout in (one, other)))
    assert one.final_infos == other.final_infos
    pairs = set(zip(one.traj_ids.flat, other.traj_ids.flat, strict=True))
    assert len(pairs) == len(set(one.traj_ids.flat)) == len(set(other.traj_ids.flat))


def test_it_gives_what_the_local_collector_does(remote):
    local = nlewrap.Collector(make_envs(), Counting(), 0)
    assert_same(remote.collect(50), local.collect(50))
    for one in (remote, local):
        one.set_weights({"weight": 7})
    for one in (remote, local.envs):
        one.set_starts([nlewrap.Seeds(1, 1), None, nlewrap.Seeds(2, 2)])
        one.set_start_weights([1, 1, 0])
    with pytest.raises(ValueError, match="weights must have shape"):
        remote.set_start_weights([1])
    with pytest.raises(TypeError):
        remote.set_weights(5)
    assert_same(rollout := remote.collect(60), local.collect(60))
    assert (rollout.extras["weight"] == 7).all() and rollout.obs["glyphs"].flags.writeable
    assert (remote.throughput.steps, remote.throughput.turns) == (440, local.throughput.turns)

    remote.set_weights({"fail_at": 115})
    with pytest.raises(KeyError, match="the policy failed"):
        remote.collect(20)
    with pytest.raises(nlewrap.CallOrderError, match=r"collect\(20\)"):
        remote.collect(5)
    assert_same(remote.collect(20), local.collect(20))

    saved = pickle.dumps(remote)
    remote.close()
    with pytest.raises(nlewrap.CallOrderError, match="closed"):
        remote.collect(1)
    with pickle.loads(saved) as resumed:
        assert_same(resumed.collect(45), local.collect(45))
        for one in (resumed, local):
            one.policy = Counting()
            one.reset(9)
        assert_same(resumed.collect(30), local.collect(30))
        resumed.reset(3)
        episodes = resumed.episodes(5, lambda episode: np.ones(len(episode)))
        assert len({one.traj_id for one in episodes}) == 5 and {one.env_id for one in episodes} == {0, 1, 2, 3}
        assert all(one.extras["is_first"].sum() == one.extras["is_first"][0] == one.rewards.mean() for one in episodes)


def test_a_node_is_lost_in_mid_run(remote, cluster, monkeypatch):
    local = nlewrap.Collector(make_envs(), Counting(), 0)
    remote.set_weights({"weight": 7})
    rollouts = [remote.collect(30)]
    expected = local.collect(30 * 3)

    wait = ray.wait

    def lose_the_node(*arguments, **named):  # once the calls have gone out
        monkeypatch.undo()
        cluster.remove_node(*cluster.worker_nodes)
        return wait(*arguments, **named)

    remote.set_weights({"stall_at": 40})
    monkeypatch.setattr(ray, "wait", lose_the_node)
    with pytest.warns(RuntimeWarning) as caught:
        rollouts += [remote.collect(30), remote.collect(30)]
    assert sum("was lost" in str(one.message) for one in caught) == 1 and remote.lost_episodes == 2
    kept = rollouts[-1].lengths > 0
    assert sorted(rollouts[-1].lengths) == [0, 0, 30, 30] and (rollouts[-1].traj_ids[~kept] == -1).all()
    glyphs = np.concatenate([rollout.obs["glyphs"] for rollout in rollouts], axis=1)
    assert np.array_equal(glyphs[kept], expected.obs["glyphs"][kept])

    cluster.add_node(**NODE)
    deadline = time.monotonic() + 60
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*are padding")
        while not rollouts[-1].lengths.all():
            assert time.monotonic() < deadline
            time.sleep(0.5)
            rollouts.append(remote.collect(30))
    last = rollouts[-1]
    assert last.is_first[~kept, 0].all() and (last.extras["weight"] == 7).all()
    assert not np.array_equal(last.obs["glyphs"][~kept, 0], expected.obs["glyphs"][~kept, 0])
    assert not set(last.traj_ids[~kept].flat) & {one for rollout in rollouts[:-1] for one in rollout.traj_ids.flat}
    numbers = np.concatenate([rollout.extras["number"][kept] for rollout in rollouts], axis=1)
    assert (numbers == np.arange(numbers.shape[1])).all()
    assert remote.throughput.steps == sum(rollout.lengths.sum() for rollout in rollouts)


def test_bad_arguments(cluster):
    with pytest.raises(ValueError, match="nonsense"):
        Collector(TASK, Counting(), num_actors=1, observation_keys=["nonsense"])
    with pytest.raises(TimeoutError, match="room for each"):
        Collector(TASK, Counting(), num_actors=1, timeout=0.5, actor_options={"num_cpus": 99})
