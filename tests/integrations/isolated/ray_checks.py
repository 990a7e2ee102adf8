import functools
import os
import time

import numpy as np
import pytest
import ray
from local_cluster import cluster  # noqa: F401
from plain_loop import CASES, ENV_ID, SHORT_GAMES, assert_covers_endings, assert_stored, corridor_for, play
from snippets import run_snippet

import nlewrap
from nlewrap.integrations.ray import Evaluator

SEEDS = [*range(30, 10, -1), 2**70, 30]
make_evaluator = functools.partial(Evaluator, ENV_ID, envs_per_actor=4, **SHORT_GAMES)


def make_policy(seeds):
    """One generator for the batch, so any change in how seeds are batched would show."""
    rng = np.random.default_rng(seeds)

    def policy(obs, env_ids):
        obs["blstats"][:] = 0  # which must not reach the stored frames
        return rng.integers(4, size=len(env_ids))

    return policy


def dying_policy(seeds, marker=None):
    """Ends its own process in the middle of one batch: once if there is a marker file to leave, or else always."""
    policy, calls = make_policy(seeds), iter(range(1000))

    def dying(obs, env_ids):
        if 22 in seeds and next(calls) == 2 and not (marker and marker.exists()):
            if marker:
                marker.touch()
            os._exit(1)
        return policy(obs, env_ids)

    return dying


@pytest.fixture(scope="module")
def outcomes():
    return make_evaluator(num_actors=1).evaluate(make_policy, SEEDS)


def test_episodes_equal_plain_loop_and_one_actors_outcomes(outcomes):
    # The cluster has room for three.
    episodes = make_evaluator(num_actors=4).episodes(make_policy, SEEDS)
    assert [episode.outcome for episode in episodes] == outcomes
    assert [episode.traj_id for episode in episodes] == list(range(len(SEEDS)))
    plain = []
    for seed, episode, outcome in zip(SEEDS, episodes, outcomes, strict=True):
        steps = assert_stored(
            seed,
            obs={key: array[:-1] for key, array in episode.obs.items()},
            actions=episode.actions,
            rewards=episode.rewards,
            terminated=episode.terminated,
            truncated=episode.truncated,
            next_obs={key: array[1:] for key, array in episode.obs.items()},
        )
        assert type(episode) is nlewrap.Episode and episode.seeds == outcome.replay.seeds
        np.testing.assert_equal(episode.final_obs, steps[-1].next_obs)
        assert (outcome.seed, outcome.terminated, outcome.truncated) == (seed, *steps[-1][2:4])
        assert outcome.episode_return == pytest.approx(sum(step.reward for step in steps))
        assert outcome.info == steps[-1].info
        assert outcome.replay.keys == bytes(SHORT_GAMES["actions"][action] for action in episode.actions)
        plain += steps
    assert_covers_endings(plain)


@pytest.mark.parametrize("name", [name for name in CASES if name != "plain"])
def test_each_kind_of_task(name):
    case = CASES[name]
    # An evaluator's envs are out of reach, so starts are options.
    options = {"start": case.starts()[0]} if case.starts else None
    evaluator = Evaluator(case.env_id, num_actors=1, envs_per_actor=3, **case.arguments)
    for episode in evaluator.episodes(make_policy, range(4), options=options):
        steps = play(episode.outcome.seed, episode.actions, case._replace(starts=None), options)
        assert episode.rewards.tolist() == [step.reward for step in steps]
        assert episode.outcome.info == steps[-1].info
        np.testing.assert_equal({key: array[-1] for key, array in episode.obs.items()}, steps[-1].next_obs)


def test_a_lost_actors_seeds_are_rerun(outcomes, tmp_path):
    with pytest.warns(RuntimeWarning, match="lost while playing the batch that starts with seed 22"):
        again = make_evaluator(num_actors=1).evaluate(functools.partial(dying_policy, marker=tmp_path / "died"), SEEDS)
    assert again == outcomes


def make_policy_that_tells_its_process(seeds):
    return lambda obs, env_ids: (np.zeros(len(env_ids), int), {"pid": np.full(len(env_ids), os.getpid())})


def test_actors_last_until_close():
    def processes():
        return {one.extras["pid"][0] for one in evaluator.episodes(make_policy_that_tells_its_process, range(3))}

    with make_evaluator(num_actors=1) as evaluator:
        first = processes()
        assert processes() == first
        evaluator.close()
        assert processes() != first


def test_retries_run_out():
    with pytest.warns(RuntimeWarning), pytest.raises(RuntimeError, match="gave up after losing 2 actors"):
        make_evaluator(num_actors=1, max_retries=1).evaluate(dying_policy, [22])


def test_a_policys_error_reaches_the_caller_and_frees_the_actors():
    with pytest.raises(ValueError, match="bad action 9") as caught:
        make_evaluator(num_actors=1).evaluate(lambda seeds: lambda obs, env_ids: [9], [0])
    deadline = time.monotonic() + 30
    while ray.available_resources().get("CPU") != 3:
        assert time.monotonic() < deadline, caught
        time.sleep(0.1)


def failing_policy(seeds):
    if 22 in seeds:
        raise ValueError("the third batch")
    return make_policy(seeds)


def test_an_error_keeps_the_finished_batches(outcomes):
    with pytest.raises(ValueError, match="the third batch") as caught:
        make_evaluator(num_actors=1).evaluate(failing_policy, SEEDS)
    assert caught.value.finished == outcomes[:8]


def test_a_timeout_keeps_the_finished_batches(outcomes, monkeypatch):
    wait, calls = ray.wait, iter(range(1000))

    def wait_briefly_for_the_third_batch(refs, timeout):  # the first call is for the actor's start
        return wait(refs, timeout=0.1 if next(calls) == 3 else timeout)

    monkeypatch.setattr(ray, "wait", wait_briefly_for_the_third_batch)
    with pytest.raises(TimeoutError) as caught:
        make_evaluator(num_actors=1).evaluate(lambda seeds: time.sleep(60 * (22 in seeds)) or make_policy(seeds), SEEDS)
    assert caught.value.finished == outcomes[:8]


def test_batches_share_out_a_pool_and_leave_no_level_behind():
    case = CASES["levels"]
    evaluator = Evaluator(case.env_id, num_actors=1, envs_per_actor=2, seed_pool=range(6), **case.arguments)
    outcomes = evaluator.evaluate(
        make_policy, range(6), options=lambda seed: {} if seed else {"level": corridor_for(3)}
    )
    assert [outcome.replay.seeds.core for outcome in outcomes] == list(range(6))
    assert [outcome.replay.level.source for outcome in outcomes] == list(map(corridor_for, [3, 1, 2, 3, 4, 5]))


def test_no_room_is_a_timeout():
    with pytest.raises(TimeoutError, match="room for an actor"):
        make_evaluator(num_actors=1, timeout=0.5, actor_options={"num_cpus": 99}).evaluate(make_policy, [0])


def test_bad_arguments(monkeypatch):
    with pytest.raises(ValueError, match="nonsense"):
        make_evaluator(num_actors=1, observation_keys=["nonsense"])
    with pytest.raises(ValueError, match="num_actors"):
        make_evaluator(num_actors=0)
    evaluator = make_evaluator(num_actors=1)
    assert evaluator.evaluate(make_policy, []) == []
    with pytest.raises(ValueError, match="each seed"):
        evaluator.evaluate(make_policy, [-1])
    with pytest.raises(ValueError, match="number of seeds"):
        evaluator.evaluate(make_policy, range(10**12))
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with pytest.raises(nlewrap.CallOrderError, match=r"ray\.init"):
        evaluator.evaluate(make_policy, [0])


def test_docs():
    found = run_snippet("Ray")
    assert [outcome.seed for outcome in found["outcomes"]] == list(range(128))
    assert found["rollout"].extras["log_prob"].shape == (128, 32)
