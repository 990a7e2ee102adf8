"""Folders of replays from a vector env, with what the env gave while it played them."""

import gymnasium as gym
import numpy as np

import nlewrap


def record(folder, keys, env_id="NetHackScore", steps=120, num_envs=3, prepare=None, **arguments):
    """Plays at random. Returns for each game id the arrays of its steps, which a `ReplayDataset` must give."""
    arguments = {"max_episode_steps": 25} | arguments
    envs = gym.make_vec(
        f"nlewrap/{env_id}-v0", num_envs, observation_keys=keys, record=folder, autoreset_mode="SameStep", **arguments
    )
    obs, _ = envs.reset(seed=0)
    if prepare:
        obs = prepare(envs.unwrapped) or obs
    rng, table = np.random.default_rng(0), np.array(envs.unwrapped.actions, np.uint8)
    under_way, games = [[] for _ in range(num_envs)], {}
    for _ in range(steps):
        actions = rng.integers(len(table), size=num_envs)
        seen, (obs, rewards, terminated, truncated, _) = obs, envs.step(actions)
        columns = {"keypresses": table[actions], "rewards": rewards, "terminated": terminated, "truncated": truncated}
        columns["actions"] = actions
        for row, episode in enumerate(under_way):
            episode.append({key: array[row].copy() for key, array in (seen | columns).items()})
            if terminated[row] or truncated[row]:
                games[len(games) + 1] = {key: np.stack([step[key] for step in episode]) for key in episode[0]}
                episode.clear()
    envs.close()
    return games


def steps_by_game(batches):
    """Checks on the way that games are unbroken, that "done" marks them, and that padding is zeros and last."""
    batches = list(batches)
    whole = {key: np.concatenate([np.asarray(batch[key]) for batch in batches], axis=1) for key in batches[0]}
    ids, done = whole.pop("gameids"), whole.pop("done")
    assert (done[:, 1:] == ((ids[:, 1:] != ids[:, :-1]) & (ids[:, 1:] != 0))).all()
    assert not done[:, 0].any()
    assert (np.diff((ids == 0).astype(int)) >= 0).all()
    assert not any(array[ids == 0].any() for array in whole.values())
    assert np.asarray(batches[-1]["gameids"]).any()
    return {gameid: {key: array[ids == gameid] for key, array in whole.items()} for gameid in set(ids.flat) - {0}}


def assert_same_games(ours, expected):
    assert sorted(ours) == sorted(expected) != []
    for gameid, game in ours.items():
        for key, array in game.items():
            np.testing.assert_array_equal(array, expected[gameid][key], f"{key} of game {gameid}", strict=True)


def save_game(path, keys, seed=1):
    game = nlewrap.Game(("blstats",))
    game.reset(nlewrap.Seeds(seed, 2))
    for key in keys:
        game.step(key)
    game.snapshot().save(path)
