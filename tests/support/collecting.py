"""A policy that notes what it was asked, and the single env's account of the same actions."""

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap.env.tasks import NetHackScout
from nlewrap.nethack import NLE_BL_TIME, NLE_BL_X
from nlewrap.rules import Rules, stat, task_reward

TASK = "nlewrap/NetHackScout-v0"
KEYS = ("glyphs", "blstats", "message")
# UP on the first level asks whether to leave, and "y" agrees, so some games terminate before the limit.
SETTINGS = {
    "observation_keys": KEYS,
    "max_episode_steps": 40,
    "actions": tuple(b"<<yyhjkls"),
    "allow_all_yn_questions": True,
}

# A single env takes no judge, so its reference is rules that say the same.
AS_THE_JUDGE = Rules(task_reward + stat("x"), failure=stat("time") * stat("x") > 250)


def judge(obs, rewards, env_ids):
    x, time = obs["blstats"][:, NLE_BL_X], obs["blstats"][:, NLE_BL_TIME]
    return rewards + x, time * x > 250


def make_envs(count=4, **changes):
    return gym.make_vec(TASK, count, **{"num_threads": 2, **SETTINGS, **changes})


class Policy:
    """Each env has its own stream of actions, so what it plays does not depend on the order of batches."""

    def __init__(self, count=4, action_count=9):
        self.scripts = np.random.default_rng(0).integers(action_count, size=(count, 20_000))
        self.positions = np.zeros(count, int)

    def __call__(self, obs, env_ids):
        assert all(len(array) == len(env_ids) > 0 for array in obs.values())
        actions = self.scripts[env_ids, self.positions[env_ids]]
        self.positions[env_ids] += 1
        return actions


def play_alone(seed, actions, /, **changes):
    """A dict for each step. "next" is the frame that it led to, before any reset."""
    env = NetHackScout(**{**SETTINGS, **changes})
    obs, info = env.reset(seed=seed)
    steps, seeds, first = [], info["seeds"], True
    for action in actions:
        after, reward, terminated, truncated, info = env.step(int(action))
        steps.append(
            {"obs": obs, "actions": action, "rewards": reward, "terminated": terminated, "truncated": truncated}
            | {"next": after, "info": info, "seeds": seeds, "first": first}
        )
        obs, first = after, terminated or truncated
        if first:
            obs, info = env.reset()
            seeds = info["seeds"]
    env.close()
    return steps


def assert_same_frame(arrays, index, expected):
    assert arrays.keys() == expected.keys()
    for key, array in arrays.items():
        assert array.dtype == expected[key].dtype
        assert np.array_equal(array[index], expected[key]), (key, index)


def assert_same_step(result, index, step):
    assert_same_frame(result.obs, index, step["obs"])
    for name in ("actions", "rewards", "terminated", "truncated"):
        assert getattr(result, name)[index] == step[name], (name, index)


def assert_same_episode(episode, steps):
    assert isinstance(episode, nlewrap.Episode)
    assert len(episode) == len(steps) == len(episode.rewards) == len(episode.obs["blstats"])
    assert steps[0]["first"] and (steps[-1]["terminated"] or steps[-1]["truncated"])
    for t, step in enumerate(steps):
        assert_same_step(episode, t, step)
    assert_same_frame(episode.final_obs, ..., steps[-1]["next"])
    assert episode.seeds == steps[0]["seeds"]
    assert all(episode.info[key] == value for key, value in steps[-1]["info"].items())


def check_results(results, policy, seed=0, **changes):
    """Rollouts and lists of episodes, in the order returned, must take each env's steps once each, oldest first.

    Returns how many steps of each env were taken.
    """
    unseen = [
        play_alone(seed + env_id, script[: played + 1], **changes)
        for env_id, (script, played) in enumerate(zip(policy.scripts, policy.positions, strict=True))
    ]
    sizes = np.array([len(steps) for steps in unseen])
    games = {}
    for result in results:
        if isinstance(result, nlewrap.Rollout):
            check_rollout(result, unseen, games)
            continue
        for episode in result:
            steps = unseen[episode.env_id]
            start = next(index for index, step in enumerate(steps) if step["first"])
            assert_same_episode(episode, steps[start : start + len(episode)])
            assert games.setdefault(episode.traj_id, episode.seeds) == episode.seeds
            del steps[start : start + len(episode)]
    assert len(set(games.values())) == len(games)
    return sizes - [len(steps) for steps in unseen]


def check_rollout(rollout, unseen, games):
    endings = 0
    for env_id, length in enumerate(rollout.lengths):
        steps = unseen[env_id]
        for t, step in enumerate(steps[:length]):
            assert_same_step(rollout, (env_id, t), step)
            assert rollout.traj_ids[env_id, t] >= 0
            assert games.setdefault(rollout.traj_ids[env_id, t], step["seeds"]) == step["seeds"]
            if step["terminated"] or step["truncated"]:
                assert_same_frame(rollout.final_obs, endings, step["next"])
                assert rollout.final_infos[endings]["seeds"] == step["seeds"]
                endings += 1
        del steps[:length]
        assert_same_frame(rollout.next_obs, env_id, steps[0]["obs"])
        assert (rollout.traj_ids[env_id, length:] == -1).all()
        for array in (*rollout.obs.values(), rollout.actions, rollout.rewards, rollout.terminated, rollout.truncated):
            assert not array[env_id, length:].any()
    assert endings == len(rollout.final_infos) == len(rollout.final_obs["blstats"])
