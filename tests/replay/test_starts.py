"""New episodes that begin from saved games."""

import collections
import itertools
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
from random_play import go_to_level, press
from vector_reference import FEW_KEYS, MODES, SCORE, Reference, make_vec

import nlewrap
from nlewrap import Seeds
from nlewrap.nethack import NETHACKOPTIONS
from nlewrap.rules import Rules, change, explored

SCREEN = (*FEW_KEYS, "tty_chars", "tty_colors", "inv_strs", "screen_descriptions")
ROOM = 'MAZE: "room", \' \'\nGEOMETRY: center, center\nMAP\n.....\n.....\nENDMAP\nREGION: (0,0,4,1), lit, "ordinary"\n'


def played(keys=b"lljjhhkk", observation_keys=("glyphs",), seed=1, **settings):
    game = nlewrap.Game(observation_keys, **{"character": "val-dwa-law-fem", **settings})
    game.reset(Seeds(seed, seed))
    press(game, b"\x1b" + keys)
    return game


def walk(env, steps, seed=0):
    return [env.step(action) for action in np.random.default_rng(seed).integers(0, 9, steps)]


def assert_replays(env, first, steps):
    replay = pickle.loads(pickle.dumps(env.unwrapped.snapshot().replay()))
    frames = list(replay)
    assert [frame.reward for frame in frames[1:]] == [step[1] for step in steps]
    for frame, obs in zip(frames, [first, *(step[0] for step in steps)], strict=True):
        assert_same_frame(frame.obs, obs)


@pytest.mark.parametrize("source_keys", [("glyphs",), SCREEN])
@pytest.mark.parametrize("keys", [FEW_KEYS, SCREEN])
def test_it_is_that_game_with_new_seeds(source_keys, keys):
    env, plain = gym.make(SCORE, observation_keys=keys, allow_all_modes=True), played(observation_keys=keys)
    first, info = env.reset(seed=4, options={"start": played(observation_keys=source_keys).snapshot()})
    assert (info["role"], info["seeds"].core) == ("val", gym.make(SCORE).reset(seed=4)[1]["seeds"].core)
    assert_same_frame(first, plain.restore(plain.snapshot(), info["seeds"]))
    steps = walk(env, 30)
    for action, (obs, *_) in zip(np.random.default_rng(0).integers(0, 9, 30), steps, strict=True):
        assert_same_frame(obs, plain.step(env.unwrapped.actions[action])[0])
    assert_replays(env, first, steps)


def test_the_counters_start_at_zero_and_an_open_prompt_is_answered():
    source = gym.make("nlewrap/NetHackChallenge-v0", max_episode_steps=21)
    source.reset(seed=0)
    walk(source, 20)
    source.step(source.unwrapped.actions.index(ord("i")))
    env = gym.make(SCORE, rules=Rules(reward=change(explored)), max_episode_steps=5)
    env.reset(options={"start": source.unwrapped.snapshot()})
    assert source.unwrapped.prompt is not None and env.unwrapped.prompt is None
    assert [env.step(0)[1:4] for _ in range(5)] == [(0, False, False)] * 4 + [(0, False, True)]


def test_a_chain_of_starts_loads_alone(tmp_path):
    snapshot = played().snapshot()
    for link, name in enumerate(["Gold", "Scout", "Score", "Eat"]):
        env = gym.make(f"nlewrap/NetHack{name}-v0", observation_keys=SCREEN if link % 2 else FEW_KEYS)
        first, _ = env.reset(options={"start": snapshot})
        steps = walk(env, 10, link)
        env.unwrapped.snapshot().save(tmp_path / "link")
        snapshot = nlewrap.Snapshot.load(tmp_path / "link")
    assert_replays(env, first, steps)
    assert_same_frame(env.unwrapped.restore(snapshot), steps[-1][0])
    assert (tmp_path / "link").stat().st_size < 2000


def test_wizard_mode_and_spawning_are_the_envs():
    start = played(go_to_level(9), wizard=True, spawn_monsters=False).snapshot()
    env = gym.make(SCORE, observation_keys=FEW_KEYS)
    first, info = env.reset(seed=0, options={"start": start})
    steps = [env.step(22)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(22))
    assert info["depth"] == 9 and steps[-1][4]["killer"]  # a wizard can't be killed
    assert_replays(env, first, steps)


def test_a_level_comes_with_its_game():
    env = gym.make(SCORE, level=ROOM.replace(".....", "......"), observation_keys=FEW_KEYS)
    first, _ = env.reset(options={"start": played(b"l", level=ROOM, descriptions="nle").snapshot()})
    assert env.unwrapped.level.source == ROOM
    assert_replays(env, first, walk(env, 5))


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ({"keys": b"#quit\ry"}, {}, "has ended"),
        ({"level": ROOM}, {}, "level differs"),
        ({}, {"level": ROOM}, "level differs"),
        ({"data_files": {"rumors": b""}}, {}, "data_files"),
        ({}, {"descriptions": "nle"}, "descriptions"),
        ({"keys": b"", "options": (*NETHACKOPTIONS, "number_pad:1")}, {}, "number_pad"),
    ],
)
def test_what_cannot_be_carried_over_is_named(source, arguments, cause):
    env, start = gym.make(SCORE, **arguments), played(**source).snapshot()
    obs, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        env.reset(options={"start": start})
    with pytest.raises(ValueError, match=f"start 1: .*{cause}"):
        env.unwrapped.set_starts([None, start])
    assert_same_frame(env.unwrapped.observe(tuple(obs)), obs)


@pytest.mark.parametrize("mode", MODES[:2])
def test_autoresets_draw_as_single_envs_do(mode):
    starts, weights = (
        [played(seed=1).snapshot(), None, played(seed=2).snapshot(), played(seed=3).snapshot()],
        [3, 1, 1, 0],
    )
    envs, reference = (
        make_vec(4, autoreset_mode=mode, max_episode_steps=2),
        Reference(4, mode=mode, max_episode_steps=2),
    )
    for one in (envs, *reference.envs):
        one.unwrapped.set_starts(starts, weights)
    envs.reset(seed=0)
    reference.reset_all(0)
    drawn = collections.Counter()
    for step in range(90):
        if step == 40:
            envs, reference.envs = pickle.loads(pickle.dumps((envs, reference.envs)))
        if step == 80:
            for one in (envs, *reference.envs):
                one.unwrapped.set_starts(None)
        batch = envs.step([1, 2, 3, 4])
        reference.step_all([1, 2, 3, 4])
        reference.check(batch)
        assert step < 80 or "start_index" not in batch[4]
        drawn.update(batch[4]["start_index"][batch[4]["_start_index"]].tolist() if "start_index" in batch[4] else ())
    assert set(drawn) == {0, 1, 2} and 0.5 < drawn[0] / drawn.total() < 0.7


def test_a_vector_reset_takes_one_for_each_and_starts_change_in_flight():
    envs, start = make_vec(3, max_episode_steps=1), played().snapshot()
    assert envs.reset(options={"start": [start, None, start]})[1]["role"].tolist() == ["val", "mon", "val"]
    envs.send([0, 0, 0])
    envs.set_starts(start)
    envs.recv()
    assert envs.step([0, 0, 0])[4]["role"].tolist() == ["val"] * 3


@pytest.mark.parametrize(
    ("snapshots", "weights", "cause"),
    [
        ([], None, "from 1 to"),
        ([None], [1, 1], "shape"),
        ([None], [0], "above 0"),
        ([None], [np.nan], "finite"),
        (None, [1], "need"),
    ],
)
def test_bad_starts_are_refused(snapshots, weights, cause):
    with pytest.raises(ValueError, match=cause):
        make_vec(1).set_starts(snapshots, weights)


@key_logs.as_recorded
@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.permutations(range(60)))
def test_many_snapshots_of_one_game_play_it_about_once(order):
    log, snapshots, frames = key_logs.load("games/bot-22"), [], []
    game, _ = log.start(FEW_KEYS)
    for part in range(60):
        press(game, log.keys[part * 70 : part * 70 + 70])
        if part % 7 == 0:
            game.restore(game.snapshot(), None if part < 50 else Seeds(part, part))
        snapshots.append(pickle.dumps(game.snapshot()))
        frames.append(game.observe(FEW_KEYS))
    with internals.keys_replayed() as count:
        for part in order:
            assert_same_frame(game.restore(pickle.loads(snapshots[part])), frames[part])
    assert 60 * 70 <= sum(count) <= 1.6 * 60 * 70


def test_games_that_part_are_not_confused():
    ends = [played(b"s" * 100 + ending) for ending in (b"hh", b"ll", b"")]
    ends[2].restore(ends[2].snapshot(), Seeds(5, 5))
    press(ends[2], b"hh" + b"s" * 30)
    for game in ends * 2:
        assert pickle.dumps(pickle.loads(pickle.dumps(game.snapshot()))) == pickle.dumps(game.snapshot())


def test_a_small_seed_pool_reaches_every_start_and_the_seeds_say_which():
    env = gym.make(SCORE, observation_keys=FEW_KEYS, seed_pool=[7])
    env.unwrapped.set_starts([played(seed=seed).snapshot() for seed in range(4)])
    episodes = [env.reset(seed=None if number else 0) for number in range(40)]
    assert {(info["seeds"].core, info["start_index"]) for _, info in episodes} == {(7, index) for index in range(4)}
    for obs, info in episodes:
        assert_same_frame(env.reset(options={"seeds": info["seeds"]})[0], obs)


@pytest.mark.parametrize("task", ["Score", "Challenge"])
def test_a_start_on_the_point_of_death_has_a_step(task):
    source = gym.make("nlewrap/NetHackChallenge-v0", observation_keys=FEW_KEYS).unwrapped
    rng, recent = np.random.default_rng(0), collections.deque(maxlen=6)
    source.reset(seed=0)
    while not internals.has_ended(source):
        recent.append(source.snapshot())
        source.step(rng.integers(16) if source.prompt is None else source.actions.index(ord(" ")))
    env, endings = gym.make(f"nlewrap/NetHack{task}-v0", observation_keys=FEW_KEYS), 0
    for start in recent:
        first, info = env.reset(seed=0, options={"start": start})
        steps = [env.step(0)]
        assert info["end_status"] == 0
        assert_replays(env, first, steps)
        endings += steps[0][2]
    assert endings or task == "Challenge"


def test_a_reset_does_not_resume_an_episode_that_has_ended():
    env = gym.make(SCORE, observation_keys=FEW_KEYS, max_episode_steps=1)
    env.reset(seed=0)
    env.step(0)
    ended = env.unwrapped.snapshot()
    for one in (env, make_vec(2, max_episode_steps=1)):
        with pytest.raises(ValueError, match="has ended"):
            one.reset(options={"snapshot": ended})
    assert gym.make(SCORE, observation_keys=FEW_KEYS).reset(options={"snapshot": ended})[1]["end_status"] == 0


def test_a_chain_of_starts_takes_memory_in_proportion():
    sizes = child.output_of("""
        import nlewrap
        env = nlewrap.env.tasks.NetHackScore(observation_keys=["blstats"])
        env.reset(seed=0)
        archive = [env.snapshot()]
        for _ in range(4):
            print(open("/proc/self/statm").read().split()[1])
            for _ in range(400):
                env.reset(options={"start": archive[-1]})
                archive.append(env.snapshot())
    """).split()
    first, _, last = (int(after) - int(before) for before, after in itertools.pairwise(sizes))
    assert last < 1.2 * first


def test_a_chain_holds_its_level_once_and_is_refused_before_it_outgrows_a_replay(monkeypatch):
    internals.limit_replays(monkeypatch, lineage=130_000)
    env, links = gym.make(SCORE, level=ROOM + ("#" * 99 + "\n") * 1000, observation_keys=FEW_KEYS).unwrapped, 0
    env.reset(seed=0)
    with pytest.raises(ValueError, match="no replay could hold"):
        while links < 100:
            first, _ = env.reset(options={"start": env.snapshot()})
            links += 1
    assert links > 20
    assert_replays(env, first, walk(env, 3))
