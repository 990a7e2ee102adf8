"""Recordings, against NLE's own and through its dataset reader."""

import bz2
import copy
import gc
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import internals
import key_logs
import needs
import numpy as np
import oracle
import pytest

import nlewrap
from nlewrap.env import tasks

KEYS = ("glyphs", "blstats")
SCREEN = ("tty_chars", "tty_colors", "tty_cursor")
SEEDS = nlewrap.Seeds(3, 4)
OUTPUT, KEY, SCORE = range(3)


def channel(path, wanted):
    data, position, found = bz2.decompress(Path(path).read_bytes()), 0, b""
    while position < len(data):
        size, number = struct.unpack_from("<8xIB", data, position)
        position += 13 + size
        found += data[position - size : position] if number == wanted else b""
    assert position == len(data)
    return found


def frames(path):
    """What NLE's converter makes of a file: the screen and the score before each key."""
    needs.nle()
    from nle.dataset import Converter

    count = len(channel(path, KEY)) + 1
    layout = {
        "tty_chars": ((24, 80), "u1"),
        "tty_colors": ((24, 80), "i1"),
        "tty_cursor": ((2,), "i2"),
        "timestamps": ((), "i8"),
        "keypresses": ((), "u1"),
        "scores": ((), "i4"),
    }
    arrays = {name: np.zeros((count, *shape), dtype) for name, (shape, dtype) in layout.items()}
    converter = Converter(24, 80, 3)
    converter.load_ttyrec(str(path))
    assert converter.convert(*arrays.values()) == 1
    return {name: array[:-1] for name, array in arrays.items() if name != "timestamps"}


def assert_same_recording(ours, theirs):
    assert channel(ours, KEY) == channel(theirs, KEY)
    assert channel(ours, SCORE) == channel(theirs, SCORE)
    oracle.assert_same_frame(frames(ours), frames(theirs))


def xlog(folder):
    lines = [line for path in sorted(Path(folder).glob("*xlogfile")) for line in path.read_text().splitlines()]
    return [dict(field.split("=", 1) for field in line.split("\t")) for line in lines]


def ttyrecs(folder):
    return sorted(Path(folder).glob("*.ttyrec3.bz2"))


def play(env, steps, seed=0):
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps).tolist():
        result = env.step(action)
        if result[2] or result[3]:
            break
    return result


def recording_env(folder, task=tasks.NetHackScore, **arguments):
    return task(**{"save_ttyrec_every": 1, "savedir": folder, "observation_keys": KEYS, **arguments})


@pytest.mark.parametrize(
    ("task", "limit", "wizard"),
    [
        ("NetHackScore", 5000, False),
        ("NetHackScore", 300, False),
        ("NetHackScore", 100, True),
        ("NetHack", 700, False),
        ("NetHackChallenge", 600, False),
    ],
)
def test_an_episode_is_recorded_as_nle_records_it(tmp_path, task, limit, wizard):
    arguments = {"save_ttyrec_every": 1, "observation_keys": KEYS, "max_episode_steps": limit, "wizard": wizard}
    arguments["character"] = "@" if wizard else "val-hum-law-fem"
    ours = getattr(tasks, task, nlewrap.env.NLE)(savedir=tmp_path / "ours", **arguments)
    theirs = oracle.nle_env(task, savedir=str(tmp_path / "theirs"), **arguments)
    ours.reset(options={"seeds": SEEDS})
    oracle.seed_nle(theirs.nethack, SEEDS)
    theirs.reset()
    assert any(play(ours, limit)[2:4]) and any(play(theirs, limit)[2:4])
    theirs.close()

    # Ours are complete without a close.
    assert [path.name for path in ttyrecs(ours.savedir)] == [path.name for path in ttyrecs(theirs.savedir)]
    assert_same_recording(*ttyrecs(ours.savedir), *ttyrecs(theirs.savedir))
    [line], [expected] = xlog(ours.savedir), xlog(theirs.savedir)
    assert line == expected | {"uid": "0"}


@key_logs.as_recorded
@pytest.mark.parametrize("name", ["games/keyboard-205", "games/tour-103", "games/tour-105"])
def test_a_game_is_recorded_as_nle_records_it(tmp_path, name):
    needs.nle()
    from nle.nethack import Nethack

    log = key_logs.load(name)
    settings = log.settings
    player = f"Agent-{settings.pop('character')}"
    theirs = Nethack(KEYS, playername=player, ttyrec=str(tmp_path / "theirs.bz2"), **settings)
    oracle.seed_nle(theirs, log.seeds)
    theirs.reset()
    with nlewrap.Game(("tty_cursor",), **log.settings) as ours:
        ours.reset(log.seeds, ttyrec=tmp_path / "ours.bz2")
        for key in log.keys[:3000]:
            theirs.step(key)
            if ours.step(key)[1]:
                break
    theirs.close()
    assert_same_recording(tmp_path / "ours.bz2", tmp_path / "theirs.bz2")


def test_a_game_adds_to_its_files_and_records_only_when_asked(tmp_path):
    files = {"ttyrec": tmp_path / "games.bz2", "xlogfile": tmp_path / "xlogfile"}
    with nlewrap.Game(SCREEN, "val-hum-law-fem") as game:
        game.reset(SEEDS, **files)
        game.step(ord("s"))
        game.reset(SEEDS)
        game.step(ord("j"))
        game.reset(SEEDS, **files)
        for key in b"\xf1y" + b" " * 20:
            if game.step(key)[1]:
                break
    assert channel(files["ttyrec"], KEY).rstrip() == b"s\xf1y"
    assert [(line["death"], line["ttyrecname"]) for line in xlog(tmp_path)] == [("quit", "games.bz2")]


def test_bad_arguments_are_named_and_lose_nothing(tmp_path):
    with pytest.raises(ValueError, match="tty_"):
        nlewrap.Game(KEYS).reset(ttyrec=tmp_path / "a.bz2")
    with pytest.raises(ValueError, match="save_ttyrec_every"):
        recording_env(tmp_path, save_ttyrec_every=-1)
    with nlewrap.Game(SCREEN) as game:
        game.reset(SEEDS, ttyrec=tmp_path / "a.bz2")
        game.step(ord("j"))
        with pytest.raises(FileNotFoundError, match="missing"):
            game.reset(ttyrec=tmp_path / "missing" / "b.bz2")
        game.step(ord("k"))
    assert channel(tmp_path / "a.bz2", KEY) == b"jk"


def test_nle_dataset_reads_a_shared_folder(tmp_path):
    needs.nle()
    import nle.dataset as nld

    arguments = {"save_ttyrec_every": 2, "savedir": tmp_path / "run", "observation_keys": KEYS}
    envs = [gym.make("nlewrap/NetHackScore-v0", max_episode_steps=40, **arguments) for _ in range(2)]
    for episode in range(3):
        for index, env in enumerate(envs):
            env.reset(seed=10 * index + episode)
            assert play(env, 40, episode)[3]
    for env in envs:
        env.close()
    assert len(ttyrecs(tmp_path / "run")) == 4
    assert [line["death"] for line in xlog(tmp_path / "run")] == ["quit"] * 6

    database = str(tmp_path / "games.db")
    nld.db.create(database)
    nld.add_nledata_directory(str(tmp_path), "run", database)
    batch = next(iter(nld.TtyrecDataset("run", batch_size=4, seq_length=200, dbfilename=database, shuffle=False)))
    read = {keys[ids > 0].tobytes() for keys, ids in zip(batch["keypresses"], batch["gameids"], strict=True)}
    assert read == {channel(path, KEY) for path in ttyrecs(tmp_path / "run")}
    assert all(b"Agent" in screens[0].tobytes() for screens in batch["tty_chars"])


def test_the_default_folder_is_new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {Path(recording_env(savedir).savedir) for savedir in (None, "")}
    assert folders == set((tmp_path / "nle_data").iterdir()) and len(folders) == 2
    assert tasks.NetHackScore(savedir="").savedir is None


@pytest.mark.parametrize("keys", [KEYS, nlewrap.OBSERVATION_KEYS])
def test_recording_changes_nothing(tmp_path, keys):
    arguments = {"observation_keys": keys, "max_episode_steps": 250, "copy": False}
    plain, recorded = tasks.NetHackChallenge(**arguments), recording_env(tmp_path, tasks.NetHackChallenge, **arguments)
    for seed in (1, None, None):
        oracle.assert_same_frame(recorded.reset(seed=seed)[0], plain.reset(seed=seed)[0])
        for action in np.random.default_rng(0).integers(plain.action_space.n, size=250):
            ours, expected = recorded.step(action), plain.step(action)
            oracle.assert_same_frame(ours[0], expected[0])
            assert ours[1:] == expected[1:]
            if any(ours[2:4]):
                break
        oracle.assert_same_frame(recorded.observe(keys), plain.observe(keys), "after the recording has quit")
        assert recorded.prompt == plain.prompt
    assert len(xlog(tmp_path)) == 3


@pytest.mark.parametrize("keys", [b"i", b"e", b"#", b"_", b";", b"D", b"\x04", b"E- ", b"20", b"m", b"\xf1", b"\xf1y"])
@pytest.mark.parametrize("options", [None, ("paranoid_confirmation:quit",)])
def test_an_episode_cut_short_at_any_prompt_is_logged(tmp_path, keys, options):
    env = recording_env(
        tmp_path, actions=range(256), allow_all_modes=True, allow_all_yn_questions=True, options=options
    )
    env.reset(seed=0)
    for key in b"\x1b" + keys:
        terminated = env.step(key)[2]
    assert terminated or env.prompt or keys in (b"20", b"m")  # a count and a prefix ask nothing
    env.close()
    assert [line["death"] for line in xlog(tmp_path)] == ["quit"]


def test_rules_in_python_end_a_recording(tmp_path):
    class Brief(tasks.NetHackScore):
        def _is_episode_end(self, observation):
            return self.StepStatus(self._steps == 3)

    env = recording_env(tmp_path, Brief)
    env.reset(seed=0)
    assert play(env, 10)[2]
    assert [line["death"] for line in xlog(tmp_path)] == ["quit"]


def test_a_restore_begins_a_recording_with_the_screen(tmp_path):
    env = recording_env(tmp_path, tasks.NetHackChallenge)
    env.reset(seed=0)
    play(env, 100)
    snapshot = env.snapshot()
    play(env, 50, seed=1)
    env.restore(snapshot)
    play(env, 50, seed=1)
    env.close()
    whole, tail = map(frames, ttyrecs(tmp_path))
    assert len(whole["scores"]) >= len(tail["scores"]) + 100 >= 150
    oracle.assert_same_frame(tail, {name: array[-len(tail["scores"]) :] for name, array in whole.items()})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_records_its_later_episodes_in_files_of_its_own(tmp_path, duplicate):
    env = recording_env(tmp_path)
    env.reset(seed=0)
    play(env, 5)
    other = duplicate(env)
    play(other, 5)
    assert len(ttyrecs(tmp_path)) == 1
    other.reset()
    play(other, 5)
    del env, other
    gc.collect()
    assert {line["ttyrecname"] for line in xlog(tmp_path)} == {path.name for path in ttyrecs(tmp_path)}
    assert len(ttyrecs(tmp_path)) == 2


def test_processes_share_a_folder_and_need_no_close(tmp_path):
    program = """if True:
        import os, sys, nlewrap.env.tasks
        env = nlewrap.env.tasks.NetHackScore(save_ttyrec_every=1, savedir=sys.argv[1])
        env.reset(seed=0)
        env.step(1)
        if os.fork():
            os.wait()
        else:
            env.step(2)
            env.reset()
        env.step(3)
    """
    root = str(Path(nlewrap.__file__).parents[1])
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True, env={**os.environ, "PYTHONPATH": root})
    assert sorted(channel(path, KEY).partition(b"\xf1")[0].replace(b" ", b"") for path in ttyrecs(tmp_path)) == [
        b"j",
        b"kj",
    ]
    assert len(xlog(tmp_path)) == 2


def test_a_fault_leaves_a_readable_recording(tmp_path):
    env = recording_env(tmp_path)
    env.reset(seed=0)
    env.step(1)
    internals.inject(env, "segfault")
    with pytest.warns(nlewrap.EngineWarning):
        env.step(3)
    assert frames(*ttyrecs(tmp_path))["keypresses"].tobytes().endswith(b"kj")
    assert xlog(tmp_path) == []


def test_the_native_vector_env_points_to_what_records(tmp_path):
    arguments = {"save_ttyrec_every": 1, "savedir": tmp_path / "run", "observation_keys": KEYS}
    with pytest.raises(ValueError, match="vectorization_mode"):
        gym.make_vec("nlewrap/NetHackScore-v0", 2, **arguments)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_gymnasiums_vector_envs_record(tmp_path, mode):
    arguments = {"save_ttyrec_every": 1, "savedir": tmp_path, "observation_keys": KEYS, "max_episode_steps": 3}
    envs = gym.make_vec("nlewrap/NetHackScore-v0", 2, vectorization_mode=mode, **arguments)
    envs.reset(seed=0)
    for _ in range(6):
        envs.step([1, 2])
    envs.close()
    assert sorted(line["ttyrecname"] for line in xlog(tmp_path)) == [path.name for path in ttyrecs(tmp_path)]
    assert len(ttyrecs(tmp_path)) == 4
