"""Ctrl-C at any line of a call leaves a game as it was before the call, or as it is after it."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from interrupts import each_interruption
from oracle import assert_same_frame

import nlewrap
from nlewrap import Seeds
from nlewrap.env import tasks

KEYS = ("glyphs", "blstats", "message")
SCORE = "nlewrap/NetHackScore-v0"

# One that strikes in a finalizer is only reported, which is all that Python can do.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")]


class PaysSeven(tasks.NetHackScore):
    def _reward_fn(self, last_observation, action, observation, end_status):
        return 7 + self._get_time_penalty(last_observation, observation)


def digest(obs):
    return b"".join(obs[key].tobytes() for key in KEYS)


def future(game):
    """Frames that show the game, what it writes to its arrays, and its stream of seeds."""
    if isinstance(game, nlewrap.Game):
        return digest(game.observe(KEYS)), digest(game.step(ord("l"))[0])
    if isinstance(game, gym.vector.VectorEnv):
        if game.in_flight:
            game.recv(batch_size=game.in_flight)
        return digest(game.observe(KEYS)), digest(game.step([2, 3])[0]), digest(game.reset()[0])
    frames = digest(game.unwrapped.observe(KEYS)), digest(game.step(2)[0])
    return *frames, digest(game.reset()[0]), game.unwrapped.np_random.random()


def check_whole_or_nothing(prepare, call, restart):
    untouched, changed = prepare(), prepare()
    call(changed)
    allowed = {future(untouched), future(changed)}
    expected = {key: array.copy() for key, array in restart(prepare()).items()}
    for game in each_interruption(prepare, call):
        assert future(game) in allowed
        assert_same_frame(expected, restart(game))


def snapshot_of(game):
    game.reset(Seeds(8, 9)) if isinstance(game, nlewrap.Game) else game.reset(seed=8)
    return game.snapshot()


GAME_SNAPSHOT = snapshot_of(nlewrap.Game(KEYS, wizard=True))
SNAPSHOT = snapshot_of(tasks.NetHackScore(observation_keys=KEYS))


@pytest.mark.parametrize(
    "call",
    [
        lambda game: game.reset(Seeds(2, 2), nlewrap.allocate(KEYS)),
        lambda game: game.reset(Seeds(2, 2), wizkit_items=[]),
        lambda game: game.step(ord("j")),
        lambda game: game.restore(GAME_SNAPSHOT, Seeds(3, 3)),
        lambda game: game.snapshot(),
        lambda game: game.observe("screen_descriptions"),
        lambda game: game.prompt,
    ],
)
def test_a_game(call):
    def prepare():
        game = nlewrap.Game(KEYS, wizard=True)
        game.reset(Seeds(1, 1), nlewrap.allocate(KEYS))
        return game

    check_whole_or_nothing(prepare, call, lambda game: game.reset(Seeds(5, 5)))


ENV_CALLS = [
    lambda env: env.reset(seed=2, options={"buffers": nlewrap.allocate(KEYS)}),
    lambda env: env.reset(seed=2, options={"snapshot": SNAPSHOT, "seeds": Seeds(3, 3)}),
    lambda env: env.step(3),
    lambda env: env.unwrapped.nethack.set_current_seeds(4, 4),
    lambda env: setattr(env.unwrapped, "penalty_step", -2),
]


@pytest.mark.parametrize("call", ENV_CALLS)
@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make(SCORE, observation_keys=KEYS),
        lambda: gym.make(SCORE, observation_keys=KEYS, copy=False),
        lambda: PaysSeven(observation_keys=KEYS),
    ],
    ids=["copy", "no copy", "subclass"],
)
def test_an_env(make, call):
    def prepare():
        env = make()
        env.reset(seed=1)
        return env

    check_whole_or_nothing(prepare, call, lambda env: env.reset(seed=5)[0])


@pytest.mark.parametrize("call", ENV_CALLS[2:])
def test_what_an_interrupted_env_pickles_is_what_it_plays(call):
    def prepare():
        env = PaysSeven(observation_keys=KEYS)
        env.reset(seed=1)
        return env

    for env in each_interruption(prepare, call):
        copy = pickle.loads(pickle.dumps(env))
        assert copy.step(0)[1:] == env.step(0)[1:]


def test_the_first_reset_takes_over_the_limit_or_leaves_it_to_the_next():
    for env in each_interruption(
        lambda: gym.make(SCORE, observation_keys=KEYS, max_episode_steps=2), lambda env: env.reset(seed=0)
    ):
        env.reset(seed=0)
        assert [env.step(0)[4]["end_status"] for _ in range(2)] == [0, -1]


def test_a_recording_env(tmp_path):
    def prepare():
        env = tasks.NetHackScore(1, tmp_path, observation_keys=KEYS)
        env.reset(seed=1)
        env.step(1)
        return env

    check_whole_or_nothing(prepare, lambda env: env.reset(seed=2), lambda env: env.reset(seed=5)[0])


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize(
    "call",
    [
        lambda envs: envs.reset(seed=2, options={"buffers": nlewrap.allocate(KEYS, 2)}),
        lambda envs: envs.reset(seed=2, options={"reset_mask": np.array([False, True])}),
        lambda envs: envs.step([1, 4]),
        lambda envs: envs.step([4], [1]),
        lambda envs: envs.restore(SNAPSHOT, seeds=[Seeds(3, 3), Seeds(4, 4)]),
        lambda envs: envs.async_reset(seed=2, options={"buffers": nlewrap.allocate(KEYS, 2)}),
        lambda envs: envs.send([1, 4]),
        lambda envs: (envs.send([1, 4]), envs.recv(batch_size=1)),
        lambda envs: envs.observe("chars"),
        lambda envs: envs.call_read_only(envs.action_mask),
    ],
)
@pytest.mark.long
def test_a_vector_env(call, copy):
    def prepare():
        envs = gym.make_vec(SCORE, 2, observation_keys=KEYS, copy=copy, num_threads=2)
        envs.reset(seed=1)
        return envs

    check_whole_or_nothing(prepare, call, lambda envs: envs.reset(seed=5)[0])


@pytest.mark.parametrize(
    "call",
    [
        lambda collector: collector.collect(3),
        lambda collector: collector.collect(2, preempt_at=0.5),
        lambda collector: collector.episodes(1),
        lambda collector: collector.reset(1),
    ],
)
@pytest.mark.long
def test_a_collector_goes_on_rightly_or_asks_for_a_reset(call):
    envs = gym.make_vec(SCORE, 2, observation_keys=KEYS, max_episode_steps=2)
    collector = nlewrap.Collector(envs, lambda obs, ids: ids + 1, seed=1)
    expected = collector.collect(5)

    def prepare():
        collector.reset(1)
        return collector

    for _ in each_interruption(prepare, call):
        try:
            rollout = collector.collect(2)
        except nlewrap.CallOrderError as error:
            assert "reset()" in str(error)
        else:  # it goes on from some step of the same games
            for row in range(2):
                assert rollout.obs["glyphs"][row].tobytes() in expected.obs["glyphs"][row].tobytes()
        assert_same_frame(expected.obs, prepare().collect(5).obs)
