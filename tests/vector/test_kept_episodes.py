"""With `record=`, each episode that ends is saved once, whatever comes between."""

import itertools
import pickle
from threading import get_ident

import child
import internals
import pytest
from interrupts import each_interruption
from replay_internals import read_index
from vector_reference import make_vec

import nlewrap


def saved_seeds(folder):
    assert read_index(folder).keys() == {path.name for path in folder.glob("*.replay")}
    return sorted(nlewrap.Replay.load(path).seeds.core for path in folder.glob("*.replay"))


def test_ctrl_c_at_any_line_of_a_step(tmp_path):
    numbers = itertools.count()

    def prepare():
        folder = tmp_path / str(next(numbers))
        envs = make_vec(2, max_episode_steps=1, record=folder, num_threads=1)
        return envs, folder, sorted(seeds.core for seeds in envs.reset(seed=0)[1]["seeds"]), envs.revision

    for envs, folder, seeds, revision in each_interruption(prepare, lambda made: made[0].step([1, 1])):
        has_stepped = envs.revision > revision
        envs.reset(seed=9)
        envs.close()
        assert saved_seeds(folder) == seeds * has_stepped


def test_a_reset_that_drops_steps_in_flight_keeps_their_episodes_and_a_restore_adds_none(tmp_path):
    envs = make_vec(2, max_episode_steps=1, record=tmp_path, autoreset_mode="SameStep")
    envs.reset(seed=0)
    envs.send([1, 1])
    envs.reset(seed=5)
    envs.step([1, 1], autoreset_mode="Disabled")
    envs.restore(envs.snapshot(0))
    envs.step([1, 1])
    pickle.loads(pickle.dumps(envs)).close()
    envs.close()
    assert len(set(seeds := saved_seeds(tmp_path))) == len(seeds) == 4


def exchange(envs, rounds):
    for _ in range(rounds):
        envs.send([1, 1], envs.recv()[4]["env_id"])


def test_another_thread_saves_while_envs_are_in_flight(tmp_path, monkeypatch):
    writers, write = [], internals.ReplayFolder.add
    monkeypatch.setattr(internals.ReplayFolder, "add", lambda *given: (writers.append(get_ident()), write(*given)))
    envs = make_vec(4, max_episode_steps=3, record=tmp_path, batch_size=2)
    envs.async_reset(seed=0)
    exchange(envs, 60)
    for _ in range(4):
        envs.recv(batch_size=1)
    assert len(set(seeds := saved_seeds(tmp_path))) == len(seeds) == envs.throughput.episodes > 20
    assert set(writers) - {get_ident()}


@pytest.mark.filterwarnings("ignore:.*tries again")
def test_its_failure_is_raised_and_loses_nothing(tmp_path):
    envs = make_vec(4, max_episode_steps=3, record=tmp_path / "games", batch_size=2)
    envs.async_reset(seed=0)
    (tmp_path / "games").rmdir()
    with pytest.raises(OSError, match="can't record"):
        exchange(envs, 1000)
    (tmp_path / "games").mkdir()
    envs.recv(batch_size=envs.in_flight)
    envs.close()
    assert len(saved_seeds(tmp_path / "games")) == envs.throughput.episodes > 0


def test_an_episode_that_is_too_large_is_passed_over(tmp_path, monkeypatch):
    internals.limit_replays(monkeypatch, keys=2)
    envs = make_vec(2, max_episode_steps=3, record=tmp_path, judge=lambda obs, rewards, ids: (rewards, ids == 1))
    envs.reset(seed=0)
    with pytest.warns(RuntimeWarning, match="not recorded.*limit"):
        for _ in range(5):
            envs.step([1, 1])
    envs.close()
    assert len(saved_seeds(tmp_path)) == 3


@pytest.mark.parametrize("has_room_at_exit", [False, True])
def test_a_failed_last_write_with_no_close(tmp_path, has_room_at_exit):
    done = child.run(f"""
        import resource, warnings, gymnasium as gym, nlewrap
        warnings.simplefilter("ignore")
        gym.vector.VectorEnv.__del__ = lambda self: None  # only older Gymnasiums close envs there
        envs = gym.make_vec("nlewrap/NetHackScore-v0", 2, max_episode_steps=1, record={str(tmp_path)!r})
        envs.reset(seed=0)
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
        envs.step([1, 1])
        if {has_room_at_exit}:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    """)
    assert (b"can't record" in done.stderr, len(saved_seeds(tmp_path))) == (not has_room_at_exit, 2 * has_room_at_exit)


def test_pickling_copies_no_game():
    empty, made, pickled = map(
        int,
        child.output_of("""
            import pickle, gymnasium as gym, nlewrap
            peak = lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
            peak()
            envs = gym.make_vec("nlewrap/NetHackScore-v0", 300, observation_keys=["blstats"], num_threads=1)
            envs.reset(seed=0)
            peak()
            pickle.dumps(envs)
            peak()
        """).split(),
    )
    assert pickled - made < (made - empty) / 4
