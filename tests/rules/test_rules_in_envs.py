"""Rules beside the id's own task, its settings, subclasses, files, batches and the collector."""

import copy
import hashlib
import json
import struct
import zlib

import gymnasium as gym
import internals
import numpy as np
import pytest

import nlewrap
from nlewrap.env import tasks
from nlewrap.rules import Rules, change, died, explored, game_over, steps, succeeded, task_reward, time_penalty, total

SCORE = "nlewrap/NetHackScore-v0"
PARTS = Rules({"one": 1, "count": steps}, success=steps >= 3)
SUMS = {"one": 3.0, "count": 6.0}


def make(rules=None, env_id=SCORE, **more):
    env = gym.make(env_id, observation_keys=("blstats",), rules=rules, **more)
    env.reset(seed=1)
    return env


def rewards(env, actions):
    return [env.step(action)[1] for action in actions]


@pytest.mark.parametrize("name", internals.TASK_CLASSES)
def test_the_ids_own_reward_is_a_term_and_the_default(name):
    actions, env_id = np.random.default_rng(0).integers(0, 8, 60), f"nlewrap/{name}-v0"
    own = rewards(make(None, env_id), actions)
    assert rewards(make(Rules(failure=explored < 0), env_id), actions) == own
    assert rewards(make(Rules(2 * task_reward + 1), env_id), actions) == [2 * reward + 1 for reward in own]


@pytest.mark.parametrize("name", ["NetHack", "NetHackScore", "NetHackStaircase"])
@pytest.mark.parametrize(("failure", "status"), [(None, "TASK_SUCCESSFUL"), (True, "DEATH")])
def test_an_ending_comes_at_a_step_and_failure_wins(name, failure, status):
    env = make(Rules(succeeded, True, failure), f"nlewrap/{name}-v0")
    assert env.reset()[1]["end_status"].name == "RUNNING"
    _, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated) == (failure is None, True, False)
    assert info["end_status"] is env.unwrapped.StepStatus[status]
    assert "reward_parts" not in info
    env.unwrapped.restore(env.unwrapped.snapshot())
    with pytest.raises(nlewrap.ResetNeededError):
        env.step(0)


def test_the_staircase_task_pays_for_the_success_that_it_is_given():
    env = make(Rules(success=(steps >= 2) & (total(task_reward) < 0)), "nlewrap/NetHackStaircase-v0")
    assert rewards(env, [0, 0]) == [-0.01, 0.99]


def test_quitting_ends_the_game_and_is_no_death():
    def last_reward(keys):
        env = make(Rules(game_over + 2 * died + 4 * succeeded, game_over), actions=range(256), **prompts)
        return next(reward for _, reward, terminated, _, _ in map(env.step, keys) if terminated)

    prompts = {"allow_all_yn_questions": True}
    assert last_reward([nlewrap.nethack.Command.QUIT, *b"y\x1b\x1b\x1b\x1b\x1b\x1b"]) == 1
    prompts = {}
    assert last_reward([nlewrap.nethack.Command.PRAY, ord("y")] * 100) == 3


def test_a_penalty_changed_in_mid_episode_reaches_the_rules_and_the_replay():
    env = make(Rules(10 * time_penalty), penalty_mode="linear", penalty_step=-1)
    earned = rewards(env, [0, 0])
    env.unwrapped.penalty_step = -2
    earned += rewards(env, [0])
    assert earned == [-10, -20, -60] == [frame.reward for frame in env.unwrapped.snapshot().replay()][1:]


def test_the_largest_rules_run():
    term = task_reward
    for _ in range(1999):
        term = -term
    assert rewards(make(Rules(term), "nlewrap/NetHackStaircasePet-v0"), [0]) == [0.01]


@pytest.mark.parametrize(("there", "here"), [(PARTS, None), (None, PARTS), (Rules(explored), Rules(change(explored)))])
def test_a_snapshot_needs_the_same_rules(there, here):
    snapshot = make(there).unwrapped.snapshot()
    envs = gym.make_vec(SCORE, 2, observation_keys=("blstats",), rules=here)
    for target in (make(here), envs):
        with pytest.raises(ValueError, match="rules"):
            target.unwrapped.restore(snapshot)
        with pytest.raises(ValueError, match="rules"):
            target.reset(options={"snapshot": snapshot})


def test_only_rules_are_taken():
    with pytest.raises(TypeError, match="rules must be"):
        make(explored)


class Hooked(tasks.NetHackScore):
    def _reward_fn(self, last_observation, action, observation, end_status):
        return 7


class Doubled(tasks.NetHackScore):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, 2 * reward, *rest


def test_hooks_are_refused_beside_rules_and_a_step_of_ones_own_is_not():
    with pytest.raises(TypeError, match=r"_reward_fn.*rules="):
        Hooked(rules=PARTS)
    env = Doubled(rules=PARTS)
    with pytest.raises(AttributeError, match="_is_episode_end"):
        env._is_episode_end = lambda observation: 1
    env.reset(seed=0)
    assert rewards(env, [0, 0]) == [4, 6]


def test_the_rules_in_a_file_are_checked(tmp_path):
    path = tmp_path / "episode.replay"
    make(Rules(nlewrap.rules.stat("hp"))).unwrapped.snapshot().save(path)
    data = path.read_bytes()
    line, _, rest = zlib.decompress(data[48:]).partition(b"\n")
    facts = json.loads(line)
    facts["rules"]["terms"][0][2] = "health"
    body = zlib.compress(json.dumps(facts).encode() + b"\n" + rest)
    path.write_bytes(data[:12] + struct.pack("<I", len(body)) + hashlib.sha256(body).digest() + body)
    with pytest.raises(ValueError, match="bad rules: unknown stat 'health'"):
        nlewrap.Replay.load(path)


def test_parts_are_in_the_last_info_however_the_episode_ends():
    env = make(PARTS)
    for _ in range(2):
        assert [env.step(0)[4].get("reward_parts") for _ in range(3)] == [None, None, SUMS]
        env.reset()
    assert make(PARTS, max_episode_steps=1).step(0)[4]["reward_parts"] == {"one": 1, "count": 1}
    env.step(0)
    internals.inject(env, "segfault")
    with pytest.warns(nlewrap.EngineWarning):
        assert env.step(0)[4]["reward_parts"] == {"one": 1, "count": 1}


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
def test_a_vector_envs_parts_are_laid_out_as_gymnasiums(mode):
    def last_info(**how):
        envs = gym.make_vec(SCORE, 3, observation_keys=("blstats",), rules=PARTS, **how)
        envs.reset(seed=0)
        envs.step([0, 0, 0])
        envs.reset(options={"reset_mask": np.array([False, True, False])})
        envs = copy.deepcopy(envs) if isinstance(envs, nlewrap.NetHackVectorEnv) else envs
        info = [envs.step([0, 0, 0]) for _ in range(2)][-1][4]
        return info.get("final_info", info)

    ours = last_info(autoreset_mode=mode)
    theirs = last_info(vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    for key in ("reward_parts", "_reward_parts"):
        np.testing.assert_equal(ours[key], theirs[key])
    assert ours["reward_parts"]["count"].tolist() == [6, 0, 6]


def test_the_collectors_episodes_follow_the_rules():
    envs = gym.make_vec(SCORE, 2, observation_keys=("blstats",), rules=PARTS)
    episodes = nlewrap.Collector(envs, lambda obs, env_ids: np.zeros(len(env_ids), int)).episodes(5)
    assert [(one.rewards.tolist(), one.info["reward_parts"]) for one in episodes] == [([2, 3, 4], SUMS)] * 5


def test_the_ids_own_terms_do_not_count_against_the_size_limit():
    many = Rules(sum([task_reward] * 997, task_reward), failure=explored < 0)
    own = rewards(make(None, "nlewrap/NetHackScout-v0"), [1, 2, 3])
    assert rewards(make(many, "nlewrap/NetHackScout-v0"), [1, 2, 3]) == pytest.approx([998 * one for one in own])
