"""Old games under new rules and crops are what an env with those would have given."""

import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from recorded_games import steps_by_game

import nlewrap
from nlewrap.dataset import ReplayDataset, index_replays
from nlewrap.rules import Rules, at_step_limit, change, explored, stat, steps, task_reward

KEYS, CROP = ("blstats", "glyphs_crop"), {"obs_crop_h": 5, "obs_crop_w": 13, "obs_crop_pad": 7}
SCORE, ROOM = "nlewrap/NetHackScore-v0", "nlewrap/MiniHack-Room-5x5-v0"
PAYS = Rules({"own": 2 * task_reward, "scout": change(explored)}, metrics={"x": stat("x")})
ENDS = Rules(task_reward + at_step_limit, failure=stat("x") / 5 + steps > 27, truncate=stat("time") > stat("dex"))


def judge(obs, rewards, env_ids):
    return rewards + 5, obs["blstats"][:, 20] > 12


@pytest.mark.parametrize("rules", [PAYS, ENDS, Rules()])
@pytest.mark.parametrize(
    ("env_id", "old"),
    [
        (SCORE, {}),
        (SCORE, {"judge": judge}),
        (SCORE, {"rules": Rules(1, success=steps > 9)}),
        (ROOM, {}),
        ("nlewrap/NetHackScout-v0", {"actions": "commands"}),
    ],
)
def test_offline_equals_online(env_id, old, rules, tmp_path):
    shared = {"max_episode_steps": 25} | {name: old[name] for name in old.keys() & {"actions"}}
    envs = gym.make_vec(env_id, 6, observation_keys=("blstats",), record=tmp_path, **shared | old)
    envs.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(26):
        ways = rng.integers(8, size=6)
        envs.step(np.outer(ways, [0, 0, 1, 0]) if envs.single_action_space.shape else ways)
    envs.close()

    dataset = pickle.loads(pickle.dumps(ReplayDataset(tmp_path, KEYS, 2, 7, rules=rules, **CROP)))
    env = gym.make(env_id, observation_keys=KEYS, rules=rules, **shared, **CROP)
    games, originals = steps_by_game(dataset), steps_by_game(ReplayDataset(tmp_path))
    assert len(games) >= 6
    for gameid, game in games.items():
        obs, _ = env.reset(options={"seeds": nlewrap.Replay.load(dataset.paths[gameid]).seeds})
        for step, action in enumerate(originals[gameid]["actions"]):
            assert all(np.array_equal(game[key][step], obs[key]) for key in KEYS)
            obs, reward, terminated, truncated, info = env.step(action)
            assert game["rewards"][step] == reward
            if terminated or truncated:
                break
        assert len(game["rewards"]) == step + 1
        assert (game["terminated"][-1], game["truncated"][-1]) == (terminated, truncated or not terminated)
        outcome = dataset.outcomes[gameid]
        assert outcome["episode_return"] == pytest.approx(game["rewards"].sum())
        if terminated or truncated:
            assert all(
                outcome.get(key) == info.get(key) for key in ("metrics", "reward_parts", "explored", "end_status")
            )


def test_bad_arguments(tmp_path):
    envs = gym.make_vec("nlewrap/NetHackChallenge-v0", 1, max_episode_steps=1, record=tmp_path)
    envs.reset(seed=0)
    envs.step([0])
    with pytest.raises(TypeError, match="rules must be"):
        ReplayDataset(tmp_path, rules=steps)
    with pytest.raises(ValueError, match="obs_crop_h"):
        ReplayDataset(tmp_path, obs_crop_h=0)
    with pytest.raises(ValueError, match=r"\.replay: .*at_step_limit"):
        next(iter(ReplayDataset(tmp_path, rules=Rules(at_step_limit))))


def test_an_old_index_lacks_the_new_facts_until_it_is_renewed(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "data" / "released-054d32a" / "recorded", tmp_path / "old")
    old = ReplayDataset(folder).outcomes
    assert {(one["explored"], one["core_seed"]) for one in old.values()} == {(None, None)}
    assert (index_replays(folder), index_replays(folder)) == (len(old), 0)
    for gameid, one in ReplayDataset(folder).outcomes.items():
        assert one["explored"] > 0 and {key: one[key] for key in old[gameid] if old[gameid][key] is not None} == {
            key: value for key, value in old[gameid].items() if value is not None
        }
