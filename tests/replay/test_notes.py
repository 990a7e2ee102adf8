"""Notes go wherever an episode goes, and frames tell of each step in words."""

import copy
import pickle

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap.env import tasks


def new_game(**settings):
    game = nlewrap.Game(("blstats",), character="val-dwa-law-fem", **settings)
    game.reset(nlewrap.Seeds(1, 2))
    while game.prompt:
        game.step(ord(" "))
    return game


def notes_of(snapshot):
    replay = snapshot if isinstance(snapshot, nlewrap.Replay) else snapshot.replay()
    return {step: frame.notes for step, frame in enumerate(replay.frames((), details=True)) if frame.notes}


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.text() | st.just("\0é\n" * 400), max_size=3), max_size=6))
def test_any_notes_come_back_from_files_and_copies(notes):
    env = tasks.NetHackScore(observation_keys=("blstats",))
    env.reset(seed=0)
    for of_step in notes:
        for note in of_step:
            env.annotate(note)
        env.step(22)
    given = {step: of_step for step, of_step in enumerate(notes) if of_step}
    assert notes_of(pickle.loads(pickle.dumps(env.snapshot()))) == given
    assert notes_of(copy.deepcopy(env).snapshot()) == notes_of(pickle.loads(pickle.dumps(env)).snapshot()) == given
    env.reset()
    assert notes_of(env.snapshot()) == {}


def test_branches_keep_their_own_notes_though_their_keys_are_the_same():
    env = tasks.NetHackScore(observation_keys=("blstats",))
    env.reset(seed=0)
    env.annotate("shared")
    env.step(22)
    fork, replays = env.snapshot(), {}
    for name in ("one", "other"):
        env.restore(fork)
        for step in range(1, 150):
            if step in (1, 100):
                env.annotate(name)
            env.step(22)
        replays[name] = env.snapshot().replay()
    for name, replay in replays.items():
        assert notes_of(replay.snapshot()) == {0: ["shared"], 1: [name], 100: [name]}
        assert notes_of(replay.snapshot(100)) == {0: ["shared"], 1: [name]}


def test_a_vector_env_records_each_games_notes(tmp_path):
    envs = gym.make_vec("nlewrap/NetHackScore-v0", 2, max_episode_steps=2, record=tmp_path)
    envs.reset(seed=0)
    with pytest.raises(TypeError, match="must be a str"):
        envs.annotate(["not kept", 5])
    with pytest.raises(ValueError, match="for each of 2"):
        envs.annotate("ab")
    for notes in (["left", None], [None, "right"]):
        envs.annotate(notes)
        envs.step([22, 22])
    envs.close()
    recorded = [notes_of(nlewrap.Replay.load(path)) for path in tmp_path.glob("*.replay")]
    assert sorted(recorded, key=list) == [{0: ["left"]}, {1: ["right"]}]


def test_notes_stop_short_of_what_a_replay_can_hold(tmp_path):
    with pytest.raises(nlewrap.ResetNeededError):
        nlewrap.Game().annotate("too soon")
    game = new_game()
    game.annotate("\x01" * (15 << 20))
    with pytest.raises(ValueError, match="limit of 16 MiB"):
        game.annotate("x" * (1 << 20))
    game.snapshot().save(tmp_path / "game.replay")
    assert [len(note) for (note,) in notes_of(nlewrap.Replay.load(tmp_path / "game.replay")).values()] == [15 << 20]


@pytest.mark.parametrize(
    ("options", "keys", "actions"),
    [
        ((), b"jLed\x04k", ["south", "run east", "eat", "d - an uncursed food ration", "kick", "north"]),
        (("number_pad:1",), b"2k\x1b\xf0n", ["south", "kick", "cancel", "pray", "no"]),
    ],
)
def test_frames_have_the_messages_and_say_what_each_key_meant(options, keys, actions):
    game = new_game(options=(*nlewrap.nethack.NETHACKOPTIONS, *options))
    said, meant = [], []
    for key, action in zip(keys, actions, strict=True):
        while game.prompt and game.prompt.kind == "more":
            game.step(ord(" "))
            said, meant = [*said, game.messages], [*meant, None]
        game.step(key)
        said, meant = [*said, game.messages], [*meant, action]
    frames = list(game.snapshot().replay().frames(details=True))
    assert any(said) and [frame.messages for frame in frames[-len(said) :]] == said
    told = [frame.action for frame in frames[-len(meant) - 1 :]]
    assert [one for one, action in zip(told, meant, strict=False) if action] == actions and told[-1] is None
