import pickle

import gymnasium as gym
import numpy as np
import pytest
from vector_reference import SCORE

from nlewrap.rules import Rules, explored, stat, steps, succeeded, task_reward, total
from nlewrap.vector import info_row

RULES = Rules(truncate=stat("time") > 20, metrics={"scout": explored, "paid": total(task_reward), "won": succeeded})
ACTIONS = np.random.default_rng(0).integers(1, 8, 500).tolist()


def play(env, seed=0):
    env.reset(seed=seed)
    results = []
    for action in ACTIONS:
        results.append(env.step(action)[1:])
        if results[-1][1] or results[-1][2]:
            return results


@pytest.mark.parametrize("env_id", [SCORE, "nlewrap/NetHackScout-v0", "nlewrap/MiniHack-Room-15x15-v0"])
def test_rules_truncate_and_measure_without_paying(env_id):
    env = gym.make(env_id, observation_keys=("blstats",), rules=RULES)
    ruled, plain = play(env), play(gym.make(env_id, observation_keys=("blstats",), max_episode_steps=100))
    assert len(ruled) == 1 + next(step for step, one in enumerate(plain) if one[3]["turns"] > 20)
    assert ruled[:-1] == plain[: len(ruled) - 1]
    _, terminated, truncated, info = ruled[-1]
    assert (terminated, truncated, info["end_status"]) == (False, True, -1)
    assert info["metrics"] == {"scout": info["explored"], "paid": pytest.approx(sum(one[0] for one in ruled)), "won": 0}
    with pytest.raises(gym.error.ResetNeeded):
        pickle.loads(pickle.dumps(env)).step(1)
    with pytest.raises(ValueError, match="has ended"):
        env.reset(options={"snapshot": env.unwrapped.snapshot()})


def test_the_first_frame_truncates_nothing():
    assert len(play(gym.make(SCORE, rules=Rules(truncate=1)))) == 1


@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_a_vector_env_has_the_metrics(infos):
    rules = Rules({"cost": -1}, truncate=steps == 3, metrics={"cost": 10 * steps})
    envs = gym.make_vec(SCORE, 2, rules=rules, infos=infos, autoreset_mode="SameStep")
    envs.reset(seed=0)
    for _ in range(3):
        *_, truncated, info = envs.step([1, 1])
    last = info_row(info["final_info"], 1)
    assert truncated.all()
    if infos == "full":
        assert (last["metrics"], last["reward_parts"]) == ({"cost": 30}, {"cost": -3})
    else:
        assert (last["metric_cost"], last["reward_cost"]) == (30, -3)


def test_they_are_data():
    assert Rules.from_data(RULES.to_data()) == RULES != Rules(truncate=RULES.truncate)
    assert Rules(1).to_data().keys() == {"terms", "reward", "success", "failure"}
    assert repr(Rules(truncate=steps, metrics={"n": steps})) == "Rules(truncate=steps, metrics={'n': steps})"
    for bad, cause in [([steps], "dict"), ({"_a": 1}, "underscore"), (dict.fromkeys(map(str, range(33)), 1), "32")]:
        with pytest.raises((TypeError, ValueError), match=cause):
            Rules(metrics=bad)
