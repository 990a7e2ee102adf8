"""A vector env's `record=`, however it is stepped and whatever happens to its disk."""

import contextlib
import resource
import signal

import child
import gymnasium as gym
import numpy as np
import pytest

import nlewrap
from nlewrap.dataset import ReplayDataset, index_replays


def make(folder, **arguments):
    arguments = {"observation_keys": ("blstats",), "max_episode_steps": 3} | arguments
    return gym.make_vec("nlewrap/NetHackScore-v0", 2, record=folder, **arguments)


def assert_has_whole_games(folder, count):
    """Each of three steps, and in the index."""
    assert index_replays(folder) == 0
    ids = np.concatenate([batch["gameids"].ravel() for batch in ReplayDataset(folder, (), 2, 64)])
    assert np.bincount(ids)[1:].tolist() == [3] * count
    assert {path.suffix for path in folder.iterdir() if path.name != ".verified"} == {".replay", ".jsonl"}


@pytest.mark.parametrize(("mode", "count"), [("NextStep", 6), ("SameStep", 8), ("Disabled", 8)])
@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_each_episode_that_ends_is_saved_once(tmp_path, mode, count, infos):
    envs = make(tmp_path, autoreset_mode=mode, infos=infos)
    envs.reset(seed=0)
    for _ in range(13):
        if envs.step([1, 2])[3].any() and mode == "Disabled":
            envs.reset()
    envs.close()
    assert_has_whole_games(tmp_path, count)


def test_sending_and_receiving(tmp_path):
    envs, ended = make(tmp_path, batch_size=1), 0
    envs.async_reset(seed=0)
    for _ in range(30):
        *_, truncated, info = envs.recv()
        ended += truncated.sum()
        envs.send([1], info["env_id"])
    ended += envs.recv(batch_size=2)[3].sum()
    envs.close()
    assert_has_whole_games(tmp_path, ended)


def test_a_collector(tmp_path):
    envs = make(tmp_path)
    rollout = nlewrap.Collector(envs, lambda obs, env_ids: np.ones(len(env_ids), int), seed=0).collect(10)
    envs.close()
    assert_has_whole_games(tmp_path, rollout.truncated.sum())


def test_a_death_can_be_chosen_by_its_cause(tmp_path):
    envs = gym.make_vec("nlewrap/NetHackChallenge-v0", 1, observation_keys=("misc",), record=tmp_path, character="val")
    envs.reset(seed=0)
    for key in b"<y":
        envs.step([envs.unwrapped.actions.index(key)])
    while not any(tmp_path.glob("*.replay")):
        envs.step([envs.unwrapped.actions.index(ord("\r"))])
    envs.close()
    dataset = ReplayDataset(tmp_path, where=lambda outcome: outcome["killer"] == "escaped")
    assert [dataset.outcomes[1][key] for key in ("role", "depth")] == ["val", 1]


def test_processes_share_a_folder(tmp_path):
    child.output_of(f"""
        import multiprocessing, gymnasium as gym, nlewrap

        def play():
            envs = gym.make_vec(
                "nlewrap/NetHackScore-v0", 2, observation_keys=("misc",), max_episode_steps=3, record={str(tmp_path)!r}
            )
            envs.reset(seed=0)
            together.wait(60)
            for _ in range(40):
                envs.step([1, 2])  # it is never closed

        context = multiprocessing.get_context("fork")
        together, processes = context.Barrier(3), [context.Process(target=play) for _ in range(3)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
    """)
    assert_has_whole_games(tmp_path, 60)


@contextlib.contextmanager
def no_room():
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_an_error_that_loses_no_episode(tmp_path):
    envs = make(tmp_path, autoreset_mode="SameStep")
    envs.reset(seed=0)
    with no_room():
        with pytest.warns(RuntimeWarning, match="can't record"):
            assert [envs.step([1, 2])[3].all() for _ in range(3)] == [False, False, True]
        with pytest.raises(OSError, match=f"can't record a replay in {tmp_path}"):
            envs.step([1, 2])
    assert not any(path.stat().st_size for path in tmp_path.iterdir())
    for _ in range(3):
        envs.step([1, 2])
    envs.close()
    assert_has_whole_games(tmp_path, 4)


def test_closing_says_if_episodes_are_lost(tmp_path):
    envs = make(tmp_path)
    envs.reset(seed=0)
    with no_room(), pytest.warns(RuntimeWarning, match="can't record"):
        for _ in range(3):
            envs.step([1, 2])
        with pytest.raises(OSError, match="can't record a replay"):
            envs.close()
    envs.close()
    assert_has_whole_games(tmp_path, 2)
