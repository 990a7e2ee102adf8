"""Two threads on one env: each call happens whole, or is refused and does nothing."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from oracle import assert_same_frame

import nlewrap
from nlewrap import Seeds
from nlewrap.env import tasks

KEYS = ("glyphs", "blstats", "message")
SEARCH = 22


@pytest.fixture(autouse=True)
def quick_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def results_of(*calls, each):
    """Makes each call on a thread of its own, until it has gone through `each` times."""

    def repeat(call):
        results = []
        while len(results) < each:
            try:
                results.append(call())
            except nlewrap.CallOrderError as error:
                assert "another thread" in str(error)
        return results

    with ThreadPoolExecutor(len(calls)) as executor:
        return [result for results in executor.map(repeat, calls) for result in results]


def test_each_step_returns_its_own_frame_and_info():
    env, reference = (tasks.NetHackScore(observation_keys=KEYS, spawn_monsters=False) for _ in range(2))
    env.reset(seed=1), reference.reset(seed=1)
    steps = results_of(*[lambda: env.step(SEARCH)] * 2, each=200)
    expected = [reference.step(SEARCH) for _ in steps]
    assert sorted((step[4]["turns"], step[0]["glyphs"].tobytes(), step[0]["blstats"].tobytes()) for step in steps) == (
        sorted((step[4]["turns"], step[0]["glyphs"].tobytes(), step[0]["blstats"].tobytes()) for step in expected)
    )


@pytest.mark.parametrize("num_envs", [None, 2])
def test_no_refused_reset_moves_the_stream(num_envs):
    def make():
        env = gym.make_vec("nlewrap/NetHackScore-v0", num_envs) if num_envs else tasks.NetHackScore()
        env.reset(seed=1)
        return env

    def first_seed(env):
        return np.ravel(env.reset()[1]["seeds"])[0].core

    env, reference = make(), make()
    seeds = results_of(*[lambda: first_seed(env)] * 2, each=40)
    assert sorted(seeds) == sorted(first_seed(reference) for _ in seeds)


@pytest.mark.parametrize(
    "call",
    [
        lambda env: env.reset(seed=9, options={"buffers": nlewrap.allocate(KEYS), "wizkit_items": ["pear"]}),
        lambda env: env.step(1),
        lambda env: env.seed(1, 2),
        lambda env: env.snapshot(),
        lambda env: env.nethack.set_current_seeds(1, 2),
        lambda env: setattr(env, "penalty_step", -5),
        lambda env: setattr(env, "_max_episode_steps", 2),
        lambda env: setattr(env, "actions", [ord("s")] * 23),
    ],
)
def test_a_call_during_another_threads_step_does_nothing(call):
    inside, done = threading.Event(), threading.Event()

    class Waits(tasks.NetHackScore):
        def _is_episode_end(self, observation):
            inside.set()
            assert done.wait(30)
            return self.StepStatus.RUNNING

    env, reference = (kind(observation_keys=KEYS, wizard=True) for kind in (Waits, tasks.NetHackScore))
    env.reset(seed=1), reference.reset(seed=1)
    with ThreadPoolExecutor(1) as executor:
        stepping = executor.submit(env.step, 0)
        assert inside.wait(30)
        try:
            with pytest.raises(nlewrap.CallOrderError, match="another thread"):
                call(env)
        finally:
            done.set()
    assert stepping.result()[1:] == reference.step(0)[1:]
    for action in (0, 3):
        ours, theirs = env.step(action), reference.step(action)
        assert_same_frame(theirs[0], ours[0])
        assert ours[1:] == theirs[1:]
    assert_same_frame(reference.reset()[0], env.reset()[0])


def test_resets_with_new_buffers_and_wishes_beside_steps():
    game = nlewrap.Game(KEYS, wizard=True)
    expected = {key: array.copy() for key, array in game.reset(Seeds(5, 5)).items()}
    results_of(
        lambda: game.reset(Seeds(1, 1), nlewrap.allocate(KEYS), wizkit_items=["pear"]),
        lambda: game.step(ord("s")),
        each=50,
    )
    assert_same_frame(expected, game.reset(Seeds(5, 5), wizkit_items=[]))
