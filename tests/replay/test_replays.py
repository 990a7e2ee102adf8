"""Replay files, as docs/snapshots.md specifies them."""

import base64
import hashlib
import json
import os
import pickle
import platform
import struct
import zlib
from pathlib import Path

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame, only
from vector_reference import FEW_KEYS, SCORE, make_vec

import nlewrap
from nlewrap import Replay, Seeds, Snapshot

ALL_KEYS = nlewrap.OBSERVATION_KEYS
VERSION_1 = Path(__file__).parents[1] / "data" / "version-1-x86_64.replay"


def packed(body, version=3):
    return b"NLEWRAP\n" + struct.pack("<II", version, len(body)) + hashlib.sha256(body).digest() + body


def assemble(facts, keys):
    return packed(zlib.compress(json.dumps(facts).encode() + b"\n" + keys))


def take_apart(data):
    """Without the actions' codes, which a file of keys may lack."""
    line, _, sections = zlib.decompress(data[48:]).partition(b"\n")
    facts = json.loads(line)
    codes = facts.get("sections", {}).pop("codes", 0)
    return facts, sections[: len(sections) - codes]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """The bytes of a short episode with a reseed."""
    env, path = gym.make(SCORE, observation_keys=FEW_KEYS).unwrapped, tmp_path_factory.mktemp("replays") / "good"
    env.reset(seed=0)
    for step in range(20):
        env.step(step % 9)
        if step == 10:
            env.restore(env.snapshot(), Seeds(1, 2))
    env.snapshot().save(path)
    return path.read_bytes()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("replays") / "file"

    def load(data):
        path.write_bytes(data)
        return Snapshot.load(path)

    return load


@pytest.mark.parametrize("recorded_with", [FEW_KEYS, ALL_KEYS])
def test_frames_regenerate_any_keys(recorded_with, tmp_path):
    recorded, full = (gym.make(SCORE, observation_keys=keys).unwrapped for keys in (recorded_with, ALL_KEYS))
    recorded.reset(seed=4)
    expected = [[full.reset(seed=4)[0], None, 0.0]]
    for step, action in enumerate(np.random.default_rng(0).integers(17, size=60)):
        if step in (0, 30):
            for env in (recorded, full):
                env.restore(env.snapshot(), Seeds(step, 2, lgen=3))
        recorded.step(action)
        expected[-1][1] = full.actions[action]
        obs, reward, *_ = full.step(action)
        expected.append([obs, None, reward])
    recorded.snapshot().save(tmp_path / "episode")
    replay = Replay.load(tmp_path / "episode")
    assert (replay.task, len(replay.keys), replay.fault) == ("NetHackScore", 60, None)
    assert tuple(next(iter(replay)).obs) == recorded_with
    for keys in (ALL_KEYS, ["inv_strs"]):
        for step, (frame, (obs, key, reward)) in enumerate(zip(list(replay.frames(keys)), expected, strict=True)):
            assert_same_frame(frame.obs, only(obs, keys), f"at step {step}")
            assert (frame.key, frame.reward) == (key, reward)
    assert_same_frame(recorded.restore(replay.snapshot(45)), only(expected[45][0], recorded_with))


@key_logs.as_recorded
def test_the_longest_game_makes_a_small_file(tmp_path):
    log = key_logs.load("games/bot-11")
    game, frame = log.start(FEW_KEYS)
    for key in log.keys:
        game.step(key)
    game.snapshot().save(tmp_path / "long")
    assert (tmp_path / "long").stat().st_size < 100_000 * len(log.keys) / 50_000
    assert_same_frame(log.start(FEW_KEYS)[0].restore(Snapshot.load(tmp_path / "long")), frame)


def test_version_1_opens_for_good():
    if platform.machine() != "x86_64":
        with pytest.raises(ValueError, match=r"another engine.*x86"):
            Replay.load(VERSION_1)
        return
    replay = Replay.load(VERSION_1)
    frames = list(replay)  # which checks the last against the file's digest
    assert (replay.task, replay.seeds, len(frames)) == ("NetHackScore", Seeds(1, 2, 3, 1_600_000_000), 601)
    env = gym.make(SCORE, character="val-dwa-law-fem", observation_keys=FEW_KEYS)
    assert_same_frame(env.reset(options={"snapshot": Snapshot.load(VERSION_1)})[0], frames[-1].obs)


def test_the_format_has_every_setting():
    settings, stored = internals.settings_and_stored_settings()
    assert settings == stored


def test_the_digest_leaves_out_when_the_engine_was_built(tmp_path):
    """It differs between NLE's wheels for each version of Python."""
    game = nlewrap.Game(character="val-dwa-law-fem")
    game.reset(Seeds(1, 2))
    for key in b"\x1b\x1bv":
        frame, _ = game.step(key)
    game.snapshot().save(tmp_path / "version")
    message = frame["message"].tobytes()
    at = message.index(b":") - 2
    frame["message"][at : at + 8] = list(b"00:00:00")
    keys = "glyphs chars colors specials blstats message program_state internal"
    keys += " inv_glyphs inv_letters inv_oclasses inv_strs misc"
    digest = hashlib.sha256(b"".join(frame[key].tobytes() for key in keys.split())).hexdigest()
    assert take_apart((tmp_path / "version").read_bytes())[0]["digest"] == digest


def test_wishes_and_rc_files_go_along(tmp_path):
    (tmp_path / "rc").write_text("OPTIONS=pettype:cat,catname:Tabby\n")
    game = nlewrap.Game(character="val-dwa-law-fem", wizard=True, rcfile=tmp_path / "rc")
    game.reset(Seeds(1, 2), wizkit_items=["magic lamp"])
    for key in b"\x1b\x1bs":
        frame, _ = game.step(key)
    game.snapshot().save(tmp_path / "episode")
    (tmp_path / "rc").unlink()
    last = list(Replay.load(tmp_path / "episode"))[-1].obs
    assert_same_frame(last, frame)
    assert b"Tabby" in last["screen_descriptions"].tobytes()
    assert b"lamp" in last["inv_strs"].tobytes()


def test_an_autoreset_goes_back_to_the_envs_own_wishes():
    source, envs = make_vec(1, wizard=True), make_vec(1, wizard=True, max_episode_steps=1)
    source.reset(seed=0, options={"wizkit_items": ["magic lamp"]})
    envs.restore(source.snapshot())
    for _ in range(2):
        envs.step([22])
    assert_same_frame(pickle.loads(pickle.dumps(envs)).observe("inv_strs"), envs.observe("inv_strs"))


def test_data_files_need_trust(tmp_path):
    game = nlewrap.Game(FEW_KEYS, data_files={"nhdat": internals.ENGINE_FOLDER / "nhdat"})
    frame = {key: array.copy() for key, array in game.reset(Seeds(1, 2)).items()}
    game.snapshot().save(tmp_path / "episode")
    with pytest.raises(ValueError, match="allow_data_files"):
        Snapshot.load(tmp_path / "episode")
    assert_same_frame(game.restore(Snapshot.load(tmp_path / "episode", allow_data_files=True)), frame)
    assert_same_frame(game.restore(pickle.loads(pickle.dumps(game.snapshot()))), frame)


def test_any_changed_or_missing_byte_is_noticed(good, load):
    load(assemble(*take_apart(good)))
    for at in [*range(60), *range(60, len(good), 7), len(good) - 1]:
        for data in (good[:at], good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :]):
            with pytest.raises(ValueError, match=r"can't load .*file: .*damaged"):
                load(data)
    with pytest.raises(ValueError, match="damaged"):
        load(good + b"\0")


def test_a_newer_file(good, load):
    with pytest.raises(ValueError, match=r"version 4.*newer"):
        load(packed(good[48:], version=4))


def test_oversized_files(good, load, tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.write(good)
        file.truncate(1 << 36)
    with pytest.raises(ValueError, match="size limit"):
        Snapshot.load(tmp_path / "huge")
    with pytest.raises(ValueError, match="size limit"):
        load(packed(zlib.compress(bytes(40 << 20), 1)))
    with pytest.raises(ValueError, match="number of keys"):
        load(with_keys(take_apart(good)[0], bytes(10_000_001)))


def test_what_is_no_file(tmp_path, good, load):
    os.mkfifo(tmp_path / "pipe")
    for call in (Snapshot.load, load(good).save):
        for path in (tmp_path, tmp_path / "pipe"):
            with pytest.raises(ValueError, match="regular file"):
                call(path)
        with pytest.raises(FileNotFoundError, match="missing/file"):
            call(tmp_path / "missing" / "file")


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("engine", "NetHack 3.7 for riscv", "another engine.*riscv"),
        ("digest", "0" * 64, "diverged"),
        ("seeds.core", 99, "diverged"),
        ("reseeds", [], "diverged"),
        ("fault", "segmentation fault", "diverged"),
        ("reseeds", [[21, {"core": 1, "disp": 1}]], "position"),
        ("task_changes", [[99, {}]], "position"),
        ("sections.keypresses", 3, "don't add up"),
        ("level", "a level", "does not go with"),
        ("start", [{"keys": ""}], "it lacks"),
        ("seeds.clock", -1, "clock"),
        ("task.task", "os.system", "unknown task"),
        ("game.character", "val,playmode:debug", "character"),
        ("game.options", ["/etc/hostname"], "bad option"),
        ("game.options", ["no such option"], "configuration"),
        ("game.options", ["color"] * 600, "limit"),
        ("game.data_files", {"../x": base64.b64encode(b"x").decode()}, "bad name"),
        ("observation_keys", ["tty_chars"], "terminal"),
    ],
)
def test_a_good_checksum_on_wrong_contents(good, load, path, value, words):
    with pytest.raises(ValueError, match=words):
        load(changed(good, path, value))


def with_keys(facts, keys):
    return assemble(facts | {"sections": facts["sections"] | {"keypresses": len(keys)}}, keys)


def changed(data, path, value):
    facts, keys = take_apart(data)
    *outer, name = path.split(".")
    (facts[outer[0]] if outer else facts)[name] = value
    return assemble(facts, keys)


@pytest.mark.parametrize("inflated", [b"", b"[]\n", b"{}\n", b"\xff\n", b"[" * 100_000, b"9" * 5000])
def test_a_good_checksum_on_nonsense(load, inflated):
    for body in (inflated, zlib.compress(inflated)):
        with pytest.raises(ValueError, match="damaged"):
            load(packed(body))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(data=st.data(), value=JSON)
def test_any_value_anywhere_plays_or_is_a_value_error(good, load, data, value):
    facts, keys = take_apart(good)
    paths = [
        *facts,
        *(f"{outer}.{name}" for outer in ("game", "task", "seeds", "sections", "verdict") for name in facts[outer]),
    ]
    try:
        snapshot = load(changed(good, data.draw(st.sampled_from(paths)), value))
    except ValueError:
        return
    assert snapshot.replay().keys == keys


def test_keys_after_the_end_are_a_divergence(tmp_path, load):
    env = nlewrap.env.NLE(actions=[0xF1, ord("y")], allow_all_yn_questions=True)
    env.reset(seed=0)
    env.step(0)
    assert env.step(1)[2]
    env.snapshot().save(tmp_path / "quit")
    facts, keys = take_apart((tmp_path / "quit").read_bytes())
    with pytest.raises(ValueError, match="ended before step"):
        load(with_keys(facts, keys + b"s"))


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_save_that_fails_leaves_the_old_file(good, load, tmp_path, monkeypatch, failing):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    snapshot, path = load(good), tmp_path / "episode"
    path.write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(os, failing, fail)
        with pytest.raises(OSError, match=r"No space.*episode"):
            snapshot.save(path)
    assert [(one, one.read_bytes()) for one in tmp_path.iterdir()] == [(path, b"old")]
    (tmp_path / "link").symlink_to(path)
    snapshot.save(tmp_path / "link")
    assert path.read_bytes() == good
