"""Level makers: each episode gets the level of its core seed, however it begins."""

import os
import pickle

import internals
import numpy as np
import pytest
from level_internals import count_compiler_runs
from sample_levels import corridor, corridor_maker, east, length_for, length_in, make, make_vec

import nlewrap
from nlewrap import Seeds


def episode_of(obs, info):
    """The core seed, once it is seen to go with the level."""
    assert length_in(obs["chars"]) == length_for(info["seeds"].core)
    return info["seeds"].core


def episodes_alone(seed, count, **arguments):
    env = make(corridor_maker, **arguments)
    return [episode_of(*env.reset(seed=None if number else seed)) for number in range(count)]


def note_starts(played, obs, info):
    for row in np.flatnonzero(info.get("_seeds", ())):
        env_id = info["env_id"][row] if "env_id" in info else row
        played[env_id].append(episode_of({"chars": obs["chars"][row]}, {"seeds": info["seeds"][row]}))


def test_a_single_env_follows_every_way_of_seeding():
    env = make(corridor_maker)
    episode_of(*env.reset())
    assert episode_of(*env.reset(options={"seeds": Seeds(10, 0)})) == 10
    env.seed(11, 0)
    assert episode_of(*env.reset()) == 11
    env.reset(seed=3)
    snapshot, twin = env.snapshot(), pickle.loads(pickle.dumps(env))
    later = [episode_of(*env.reset()) for _ in range(9)]
    env.restore(snapshot)
    assert [*later, episode_of(*env.reset())] == [episode_of(*twin.reset()) for _ in range(10)]
    assert snapshot.replay().level.source == corridor_maker(snapshot.replay().seeds.core)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("way", ["step", "some", "send"])
def test_a_vector_env_plays_the_single_envs_episodes(mode, way):
    arguments = {"seed_pool": range(5)} if way == "some" else {}
    envs = make_vec(3, corridor_maker, autoreset_mode=mode, max_episode_steps=2, num_threads=2, **arguments)
    played, ids = [[], [], []], np.arange(3)
    note_starts(played, *envs.reset(seed=20))
    while min(map(len, played)) < 8:
        if way == "send":
            envs.send(np.full(len(ids), east(envs)), ids)
            obs, _, terminated, truncated, info = envs.recv(batch_size=2)
        else:
            ids = np.roll(ids, 1) if way == "some" else ids
            obs, _, terminated, truncated, info = envs.step(np.full(3, east(envs)), ids if way == "some" else None)
        ids = info.setdefault("env_id", ids)
        note_starts(played, obs, info)
        if mode == "Disabled" and (over := ids[terminated | truncated]).size:
            options = {"reset_mask": np.isin(range(3), over)}
            if way == "send":
                envs.async_reset(options=options)
                ids = np.setdiff1d(ids, over)
            else:
                note_starts(played, *envs.reset(options=options))
    assert [cores[:8] for cores in played] == [episodes_alone(20 + i, 8, **arguments) for i in range(3)]


def unique_maker(core_seed):
    return f"{corridor(2)}# {core_seed}\n"


def test_levels_are_compiled_in_batches_and_few_are_wasted(monkeypatch):
    runs, made = count_compiler_runs(monkeypatch), []
    envs = make_vec(8, lambda seed: made.append(seed) or unique_maker(seed), autoreset_mode="SameStep")
    envs.reset(seed=0)
    assert sum(envs.step(np.full(8, east(envs)))[2].sum() for _ in range(30)) == 240
    assert len(runs) <= 5
    assert len(made) == len(set(made)) == 248
    made.clear()
    for seed in (100, 200):
        envs.reset(seed=seed)
    assert len(made) == 16


class Failing:
    def __init__(self, seed, failure):
        self.seed, self.failure = seed, failure

    def __call__(self, core_seed):
        if core_seed != self.seed:
            return corridor_maker(core_seed)
        if isinstance(self.failure, BaseException):
            raise self.failure
        return self.failure


FAILURES = [(KeyError("mine"), KeyError, "mine"), ("a typo", ValueError, "core seed"), (None, TypeError, "NoneType")]


@pytest.mark.parametrize(("failure", "error", "message"), FAILURES)
def test_a_maker_fails_only_at_its_episode_and_nothing_is_lost(failure, error, message):
    expected = episodes_alone(0, 6)
    maker = Failing(expected[4], failure)
    env = make(maker)
    assert [episode_of(*env.reset(seed=None if number else 0)) for number in range(4)] == expected[:4]
    with pytest.raises(error, match=message):
        env.reset()
    assert env.get_seeds()[0] == expected[3]

    envs, played = make_vec(2, maker, max_episode_steps=1), [[], []]
    note_starts(played, *envs.reset(seed=0))

    def step():
        obs, *_, info = envs.step(np.zeros(2, np.int64))
        note_starts(played, obs, info)

    for _ in range(7):
        step()
    revision = envs.revision
    with pytest.raises(error, match=message):
        step()
    assert envs.revision == revision
    maker.seed = None
    step()
    assert played == [expected[:5], episodes_alone(1, 5)]
    assert episode_of(*env.reset()) == expected[4]


def test_makers_and_levels_replace_each_other():
    envs = make_vec(2, corridor(70), max_episode_steps=1, autoreset_mode="SameStep")
    for levels in ([corridor_maker, None], [unique_maker, corridor_maker], [corridor(9), None]):
        envs.reset(seed=0, options={"level": levels})
        obs, *_, info = envs.step(np.zeros(2, np.int64))
        lengths = [length_in(chars) for chars in obs["chars"]]
        made = [length_for(seeds.core) for seeds in info["seeds"]]
        assert lengths == {corridor_maker: [made[0], 70], unique_maker: [2, made[1]]}.get(levels[0], [9, made[1]])


def test_a_failed_start_never_plays_another_level():
    envs = make_vec(1, corridor_maker, max_episode_steps=1, autoreset_mode="SameStep")
    envs.reset(seed=0)
    internals.fail_starts(envs, 3, env_id=0)
    with pytest.warns(nlewrap.EngineWarning):
        obs, *_, info = [envs.step([0]) for _ in range(2)][-1]
    assert episode_of({"chars": obs["chars"][0]}, {"seeds": info["seeds"][0]}) == episodes_alone(0, 5)[4]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_unseeded_env_gets_other_levels_in_the_child_of_a_fork():
    env = make(corridor_maker)
    env.reset()
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, str(episode_of(*env.reset())).encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with open(reader) as told:
        assert int(told.read()) != episode_of(*env.reset())
