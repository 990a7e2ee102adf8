"""Snapshots of games, envs and vector envs."""

import copy
import functools
import gc
import hashlib
import pickle

import child
import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same_frame
from vector_reference import FEW_KEYS, SCORE, Reference, make_vec, row

import nlewrap
from nlewrap import Seeds, Snapshot
from nlewrap.nethack import NLE_BL_DEPTH

ALL_KEYS = nlewrap.OBSERVATION_KEYS
TAIL = 250  # keys compared frame by frame; the rest of a log is compared by where it ends


def press(game, keys):
    """Stops at the end of the game, which on another processor can come early."""
    for key in keys:
        if game.killer is not None or internals.has_ended(game):
            break
        game.step(key)


def frames_digest(game, keys):
    digest = hashlib.sha256()
    for key in [None, *keys]:
        press(game, [] if key is None else [key])
        for array in game.observe(ALL_KEYS).values():
            digest.update(array)
    return digest.hexdigest()


@functools.cache
def waypoints(name):
    """A snapshot before every 500th key of a log, from a game that was never moved, and that game's last frame."""
    log = key_logs.load(name)
    game, _ = log.start()
    snapshots = []
    for start in range(0, len(log.keys), 500):
        snapshots.append(game.snapshot())
        press(game, log.keys[start : start + 500])
    return log, snapshots, game.observe(ALL_KEYS)


def game_at(name, share):
    log, snapshots, _ = waypoints(name)
    position = int(share * (len(log.keys) - 1))
    game, _ = log.start()
    game.restore(snapshots[position // 500])
    press(game, log.keys[position - position % 500 : position])
    return game, log.keys[position:]


@pytest.mark.parametrize("name", key_logs.GAMES)
@settings(derandomize=True, deadline=None, max_examples=3)
@given(thousandths=st.integers(1, 999).map(lambda n: n * 617 % 1000), lane=st.integers(0, 3))
def test_another_game_on_any_lane_plays_on_identically(name, thousandths, lane):
    log, _, last_frame = waypoints(name)
    original, rest = game_at(name, thousandths / 1000)
    other, frame = log.start()
    internals.move_to_lane(other, lane)
    assert_same_frame(other.restore(original.snapshot()), original.observe(ALL_KEYS), "on restoring")
    for key in rest[:TAIL]:
        for game in (original, other):
            press(game, [key])
        assert_same_frame(frame, original.observe(ALL_KEYS))
    if len(rest) < 8000:
        press(other, rest[TAIL:])
        assert_same_frame(frame, last_frame, "at the end")


def test_another_process_plays_on_identically():
    rng = np.random.default_rng(0)
    cases, expected = [], []
    for name in key_logs.GAMES:
        game, rest = game_at(name, rng.random() / (8 if "bot" in name else 1))
        cases.append((name, game.snapshot(), rest[:60]))
        expected.append(frames_digest(game, rest[:60]))
    script = """
        import pickle, sys, key_logs, test_snapshots
        for name, snapshot, keys in pickle.load(sys.stdin.buffer):
            game, _ = key_logs.load(name).start()
            game.restore(snapshot)
            print(test_snapshots.frames_digest(game, keys))
    """
    assert child.output_of(script, stdin=pickle.dumps(cases)).decode().split() == expected


@pytest.mark.parametrize(
    ("before", "shown", "after"),
    [
        (b"i", b"(end)", b" hjkl"),
        (b"#en", b"# en", b"h\r  "),
        (b"#levelchange\r9\r", b"--More--", b" " * 12),
        (b"\x17blessed +2 gr", b"For what do you wish?", b"ay dragon scale mail\ri "),
        (b"#quit\r", b"Really quit?", b"nhj"),
    ],
)
def test_at_any_prompt(before, shown, after):
    game, other = (nlewrap.Game(character="val-dwa-law-fem", wizard=True) for _ in range(2))
    game.reset(Seeds(1, 2))
    press(game, b"\x1b\x1b" + before)
    snapshot = game.snapshot()
    assert shown in other.restore(snapshot)["tty_chars"].tobytes()
    expected = frames_digest(game, after)
    assert frames_digest(other, after) == expected
    game.restore(pickle.loads(pickle.dumps(snapshot)))
    assert frames_digest(game, after) == expected


def test_while_the_game_ends_and_after():
    game, other = (nlewrap.Game(character="val-dwa-law-fem") for _ in range(2))
    game.reset(Seeds(1, 2))
    keys = b"\x1b\x1bhj#quit\ry" + b"q " * 10
    snapshots = []
    for key in keys:
        snapshots.append(game.snapshot())
        if game.step(key)[1]:
            break
    assert game.killer == "quit"
    for position, snapshot in enumerate([*snapshots, game.snapshot()]):
        for one in (snapshot, pickle.loads(pickle.dumps(snapshot))):
            other.restore(one)
            for key in keys[position : len(snapshots)]:
                other.step(key)
            assert_same_frame(other.observe(ALL_KEYS), game.observe(ALL_KEYS))
            assert other.killer == "quit"
            with pytest.raises(nlewrap.ResetNeededError):
                other.step(32)


def test_with_forty_levels():
    def visit(game, depths):
        reached = set()
        for depth in depths:
            press(game, b"\x1b" * 20 + b"\x16%d\r" % depth + b"\x1b" * 20 + b"\x06\x1b")
            reached.add(int(game.observe("blstats")["blstats"][NLE_BL_DEPTH]))
        return reached

    game, other = (nlewrap.Game(character="val-dwa-law-fem", wizard=True) for _ in range(2))
    game.reset(Seeds(1, 2))
    shallow = game.snapshot()
    assert len(visit(game, [*range(2, 45), *range(24, 45)])) >= 40
    snapshot = game.snapshot()
    assert snapshot.nbytes > shallow.nbytes + 40 * 10_000
    assert internals.snapshot_size(snapshot) <= 768 * 1024
    internals.move_to_lane(other, 2)
    for _ in range(2):  # going back to a level rewrites its file, which the snapshot must not see
        game.restore(snapshot)
        other.restore(snapshot)
        for depth in (30, 12, 3, 1):
            assert visit(game, [depth]) == visit(other, [depth]) == {depth}
            assert_same_frame(other.observe(ALL_KEYS), game.observe(ALL_KEYS))


@pytest.mark.parametrize("name", [name for name in key_logs.GAMES if "bot" in name])
def test_size(name):
    assert max(internals.snapshot_size(one) for one in waypoints(name)[1]) <= 768 * 1024


def rollout(env, steps, seed=0):
    """Goes on across episodes."""
    results = []
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps):
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


DUPLICATES = {"as it is": lambda thing: thing, "pickled": lambda thing: pickle.loads(pickle.dumps(thing))}


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize(
    ("task", "arguments"),
    [
        ("NetHackScout", {}),
        ("NetHackScore", {"penalty_mode": "square"}),
        ("NetHackChallenge", {"no_progress_timeout": 9}),
    ],
)
def test_counters_go_along(task, arguments, duplicate):
    make = functools.partial(getattr(nlewrap.env.tasks, task), observation_keys=FEW_KEYS, max_episode_steps=40)
    env, other = make(**arguments), make(**arguments)
    env.reset(seed=3)
    rollout(env, 65)
    snapshot = DUPLICATES[duplicate](env.snapshot())
    env.reset(seed=4, options={"snapshot": env.snapshot()})
    expected = rollout(env, 100, seed=1)
    env.close()
    del env
    gc.collect()
    for _ in range(2):
        other.reset(seed=4, options={"snapshot": snapshot})
        np.testing.assert_equal(rollout(other, 100, seed=1), expected)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, DUPLICATES["pickled"]])
def test_a_copy_of_an_env_has_its_wrappers_state(duplicate):
    env = gym.make(SCORE, max_episode_steps=30)
    duplicate(env).reset()
    env.reset(seed=0)
    rollout(env, 20)
    twin = duplicate(env)
    np.testing.assert_equal(rollout(twin, 45), rollout(env, 45))


def test_the_limits_are_the_envs_own():
    long, short = (nlewrap.env.tasks.NetHackScore(max_episode_steps=limit) for limit in (100, 5))
    short.reset(seed=0)
    assert [short.step(22)[3] for _ in range(5)][-1]
    long.restore(short.snapshot())
    assert not long.step(22)[3]


@pytest.mark.parametrize(
    ("env_id", "arguments", "name"),
    [
        (SCORE, {"character": "val"}, "character"),
        (SCORE, {"wizard": True}, "wizard"),
        (SCORE, {"options": ["color"]}, "options"),
        (SCORE, {"penalty_step": -1}, "penalty_step"),
        (SCORE, {"spawn_monsters": False}, "spawn_monsters"),
        (SCORE, {"observation_keys": ["tty_chars"]}, "tty_"),
        (SCORE, {"observation_keys": ["screen_descriptions"], "descriptions": "nle"}, "descriptions"),
        ("nlewrap/NetHackEat-v0", {}, "NetHackEat"),
    ],
)
def test_another_configuration_is_refused_by_name(env_id, arguments, name):
    source = gym.make(SCORE, observation_keys=FEW_KEYS)
    env = gym.make(env_id, **{"observation_keys": FEW_KEYS, **arguments})
    source.reset(seed=0)
    env.reset(seed=1)
    before = internals.memory_hash(env)
    with pytest.raises(ValueError, match=name):
        env.reset(options={"snapshot": source.unwrapped.snapshot()})
    assert internals.memory_hash(env) == before


def test_other_observation_keys_are_no_other_configuration():
    game, other = nlewrap.Game(["glyphs"]), nlewrap.Game(["screen_descriptions", "inv_strs"])
    game.reset(Seeds(1, 2))
    press(game, b"  hjkl")
    assert_same_frame(other.restore(game.snapshot()), game.observe("screen_descriptions", "inv_strs"))


def test_new_seeds_give_the_same_state_another_future():
    game = nlewrap.Game(character="val-dwa-law-fem")
    game.reset(Seeds(1, 2))
    press(game, b"  hjkl")
    snapshot, frame = game.snapshot(), game.observe(ALL_KEYS)
    futures = []
    for seeds in (None, Seeds(7, 7), Seeds(8, 8), Seeds(7, 7)):
        assert_same_frame(frame, game.restore(snapshot, seeds))
        futures.append(frames_digest(game, b"s " * 30))
    assert len(set(futures)) == 3
    assert futures[1] == futures[3]


def test_a_snapshot_needs_an_episode_and_restore_needs_a_snapshot():
    game = nlewrap.Game()
    with pytest.raises(nlewrap.ResetNeededError):
        game.snapshot()
    with pytest.raises(TypeError, match="Snapshot"):
        game.restore(b"bytes")
    with pytest.raises(TypeError, match="snapshot"):
        Snapshot()


@pytest.mark.parametrize("fresh", [True, False])
def test_one_snapshot_into_many_envs(fresh):
    envs, reference = make_vec(4, copy=fresh), Reference(4)
    envs.reset(seed=0)
    reference.reset_all(0)
    for actions in np.random.default_rng(0).integers(23, size=(3, 20, 4)):
        (snapshot,), saved = envs.snapshot([1]), reference.snapshot(1)
        seeds = [None, Seeds(5, 5), Seeds(6, 6)]
        for env_id, own in zip([3, 0, 1], seeds, strict=True):
            reference.restore(env_id, saved, seeds=own)
        reference.check_frames(envs.restore(snapshot, [3, 0, 1], seeds))
        for batch in actions:
            reference.step_all(batch)
            reference.check(envs.step(batch))


def test_snapshots_start_a_new_vector_env():
    single = gym.make(SCORE, observation_keys=FEW_KEYS).unwrapped
    frames, snapshots = zip(*[(single.reset(seed=seed)[0], single.snapshot()) for seed in range(2)], strict=True)
    for start in (lambda envs: envs.restore(snapshots), lambda envs: envs.reset(options={"snapshot": snapshots})[0]):
        envs = make_vec(2)
        obs = start(envs)
        for env_id, frame in enumerate(frames):
            assert_same_frame(frame, row(obs, env_id))
        assert_same_frame(row(envs.step([1, 1])[0], 1), copy.deepcopy(single).step(1)[0])


def test_a_refused_snapshot_restores_no_env():
    envs = make_vec(2, character=["val", "wiz"])
    envs.reset(seed=0)
    snapshots = envs.snapshot()
    before = envs.step([22, 22])[0]
    with pytest.raises(ValueError, match="character"):
        envs.restore(snapshots[0])
    assert_same_frame(envs.observe(FEW_KEYS), before)
