"""Work that makes threads meet in the C core. `make test-tsan` runs it under ThreadSanitizer.

Each test also checks that the games are those that one thread plays.
"""

import concurrent.futures

import internals
import numpy as np
import pytest
from vector_reference import FEW_KEYS, MODES, make_vec

import nlewrap

COUNT = 24  # enough for a queue to be long, so that threads take each other's jobs
ACTIONS = np.random.default_rng(0).integers(1, 9, size=(150, COUNT))


def digest(batch):
    return [array.tobytes() for array in (*batch[0].values(), *batch[1:4])]


@pytest.mark.parametrize("mode", MODES)
def test_stepping_together(mode):
    def play(threads):
        keys = (*FEW_KEYS, "screen_descriptions")
        envs = make_vec(COUNT, num_threads=threads, autoreset_mode=mode, max_episode_steps=40, observation_keys=keys)
        envs.reset(seed=0)
        seen = []
        for step, actions in enumerate(ACTIONS):
            seen.append(hash(tuple(digest(batch := envs.step(actions)))))
            if mode.name == "DISABLED" and (over := batch[2] | batch[3]).any():
                envs.reset(options={"reset_mask": over})
            if step % 50 == 10:
                envs.restore(envs.snapshot()[::-1])
        envs.close()
        return seen

    assert play(4) == play(1)


@pytest.mark.parametrize("size", [5, 6])  # the first is not the size that the threads gather
def test_sending_and_receiving(size):
    def play(threads):
        envs = make_vec(COUNT, num_threads=threads, max_episode_steps=40, batch_size=6)
        envs.async_reset(seed=0)
        seen = [[] for _ in range(COUNT)]
        while min(map(len, seen)) < 60:
            frames, *_, info = envs.recv(batch_size=size)
            for env_id, stats in zip(info["env_id"], frames["blstats"], strict=True):
                seen[env_id].append(stats.tobytes())
            steps = [len(seen[env_id]) % len(ACTIONS) for env_id in info["env_id"]]
            envs.send(ACTIONS[steps, info["env_id"]], info["env_id"])
        envs.close()  # with steps in flight
        return [rows[:60] for rows in seen]

    assert play(4) == play(1)


def test_faults_on_workers():
    envs = make_vec(COUNT, num_threads=4)
    envs.reset(seed=0)
    for victim, actions in enumerate(ACTIONS[:COUNT]):
        internals.inject(envs, "abort", victim)
        with pytest.warns(nlewrap.EngineWarning, match="aborted"):
            assert np.flatnonzero(envs.step(actions)[3]).tolist() == [victim]


def test_games_that_change_threads_and_share_patterns(tmp_path):
    """The threads come and go, and their lanes with them."""
    (tmp_path / "rc").write_text('MSGTYPE=hide "^You (see|hear).*"\n')
    games = [nlewrap.Game(FEW_KEYS, "val-dwa-law-fem", rcfile=tmp_path / "rc") for _ in range(8)]
    games[0].reset(nlewrap.Seeds(1, 1))
    start = games[0].snapshot()

    def play(game):
        frame = game.restore(start)
        for key in b"  \x1b" + b"HJKL:s\x1b" * 30:
            game.step(key)
        game.snapshot()
        return frame["glyphs"].tobytes()

    expected = play(games[0])
    for _ in range(6):
        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            assert set(threads.map(play, games)) == {expected}
