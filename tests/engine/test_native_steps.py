"""The usual step, which skips the interpreter, against the Python that `NLEWRAP_PLAIN=steps` runs instead."""

import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from random_play import ESCAPE, TO_FIRST_TURN, random_keys

import nlewrap

KEYS = ("glyphs", "blstats", "message")
SCORE = "nlewrap/NetHackScore-v0"


@pytest.fixture
def both(monkeypatch):
    def make(function, *arguments, **settings):
        made = []
        for plain in ("", "steps"):
            monkeypatch.setenv("NLEWRAP_PLAIN", plain)
            made.append(function(*arguments, **settings))
        return made

    return make


def described(value):
    """A value with its types and the order of its keys."""
    if isinstance(value, dict):  # "t" is an episode's seconds
        return [(key, described(item)) for key, item in value.items() if key != "t"]
    if isinstance(value, tuple):
        return [described(item) for item in value]
    if isinstance(value, np.ndarray):
        contents = described(tuple(value)) if value.dtype == object else value.tobytes()
        return value.dtype, value.shape, value.flags.writeable, contents
    return type(value), value


def python_calls(step, action):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    try:
        step(action)
    finally:
        sys.setprofile(None)
    return len(calls)


def assert_same_steps(pair, actions, copies, after=lambda result: None):
    """Some results are kept meanwhile, as a caller might, and must not change."""
    kept = []
    for count, action in enumerate(actions):
        fast, plain = (each.step(action) for each in pair)
        assert described(fast) == described(plain), f"at step {count}"
        if copies and count % 37 < 3:
            kept.append((fast, described(fast)))
        after(fast)
    assert all(described(result) == before for result, before in kept)


def assert_only_the_first_skips_python(pair, action):
    fast, plain = (min(python_calls(each.step, action) for _ in range(4)) for each in pair)
    assert fast < plain


@pytest.mark.parametrize("copy", [True, False])
def test_an_env(both, copy):
    pair, ends = both(gym.make, SCORE, observation_keys=KEYS, max_episode_steps=150, copy=copy), []

    def reset_if_over(result):
        if result is None or result[2] or result[3]:
            ends.append(result)
            fast, plain = (env.reset(seed=len(ends)) for env in pair)
            assert described(fast) == described(plain)

    reset_if_over(None)
    numbers = np.random.default_rng(0).integers(23, size=500)
    assert_same_steps(pair, [*numbers[:100], *numbers[100:].tolist()], copy, reset_if_over)
    assert len(ends) > 3
    assert_only_the_first_skips_python(pair, 0)


def test_a_game_to_its_end(both):
    pair = both(nlewrap.Game, KEYS)
    for game in pair:
        game.reset(nlewrap.Seeds(3, 1))
    assert_only_the_first_skips_python(pair, ESCAPE[0])
    assert_same_steps(pair, TO_FIRST_TURN + random_keys(0, 300) + ESCAPE * 3 + b"#quit\ry", False)
    for _ in range(30):
        fast, plain = (game.step(ESCAPE[0]) for game in pair)
        assert described(fast) == described(plain)
        if fast[1]:
            return
    raise AssertionError("the game did not end")


@pytest.mark.parametrize(("copy", "threads"), [(True, 1), (True, 2), (False, 2)])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_env(both, mode, copy, threads):
    settings = {"observation_keys": KEYS, "max_episode_steps": 60, "autoreset_mode": mode}
    pair, ends = both(gym.make_vec, SCORE, 5, copy=copy, num_threads=threads, **settings), []
    for envs in pair:
        envs.reset(seed=1)
    rows = np.random.default_rng(0).integers(23, size=(140, 10))
    # Rows that are whole, strided, narrower and no arrays at all.
    actions = [*rows[:110, :5].copy(), *rows[110:120, ::2], *rows[120:130, :5].astype("i4"), *rows[130:, :5].tolist()]
    assert_same_steps(pair, actions, copy, lambda result: ends.append((result[2] | result[3]).sum()))
    assert sum(ends) >= 10
    fast, plain = ((envs.throughput.steps, envs.throughput.turns) for envs in pair)
    assert fast == plain
    assert_only_the_first_skips_python(pair, np.zeros(5, np.int64))
    for envs in pair:
        envs.close()


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("ids", [[0, 1, 2], [2, 1, 0], [0, 1]], ids=str)
def test_a_vector_env_that_is_told_its_envs_and_its_mode(both, ids, copy):
    pair, kept = both(gym.make_vec, SCORE, 3, observation_keys=KEYS, max_episode_steps=9, copy=copy), []
    for envs in pair:
        envs.reset(seed=1)
    for actions in np.random.default_rng(0).integers(23, size=(30, len(ids))):
        fast, plain = (envs.step(actions, np.array(ids), autoreset_mode="SameStep") for envs in pair)
        kept.append((fast, described(plain)))
    assert all(described(fast) == plain for fast, plain in kept)
    assert any("final_obs" in fast[4] for fast, _ in kept)


@pytest.mark.parametrize("copy", [True, False])
def test_steps_into_a_rollout(both, copy):
    keys = (*KEYS, "chars_crop")
    pair = both(gym.make_vec, SCORE, 3, observation_keys=keys, max_episode_steps=9)
    rollouts = [nlewrap.allocate(envs.single_observation_space, (3, 20)) for envs in pair]

    def step(which, t):
        out = {key: array[:, t] for key, array in rollouts[which].items()}
        return pair[which].step(np.full(3, t), out=out, copy=copy)

    for envs in pair:
        envs.reset(seed=1)
    for t in range(20):
        assert described(step(0, t)) == described(step(1, t))
    assert described(rollouts[0]) == described(rollouts[1]) and rollouts[0]["chars_crop"].any(axis=(2, 3)).all()
    fast, plain = (min(python_calls(lambda t, i=which: step(i, t), 0) for _ in range(4)) for which in (0, 1))
    assert fast < plain / 2


@pytest.mark.parametrize("task", [SCORE, "nlewrap/NetHackCommands-v0"])
@pytest.mark.parametrize("infos", ["full", "numeric"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_sending_and_receiving(both, task, infos, mode):
    """One thread finishes its envs in the order sent."""
    settings = {"max_episode_steps": 12, "autoreset_mode": mode, "infos": infos, "num_threads": 1, "batch_size": 2}
    pair, kept, rng = both(gym.make_vec, task, 6, observation_keys=KEYS, **settings), [], np.random.default_rng(0)
    for envs in pair:
        envs.async_reset(seed=1)

    def exchange(envs, actions):
        batch = envs.recv()
        envs.send(actions, batch[4]["env_id"])
        return batch

    for count, actions in enumerate(rng.integers(8, size=(100, 2, *pair[0].single_action_space.shape))):
        fast, plain = (exchange(envs, actions) for envs in pair)
        assert described(fast) == described(plain), f"at batch {count}"
        if count % 17 == 0:
            kept.append((fast, described(fast)))
    assert all(described(batch) == before for batch, before in kept)
    fast, plain = ((envs.throughput.steps, envs.throughput.turns, envs.throughput.episodes) for envs in pair)
    assert fast == plain and fast[2] >= 12
    fast, plain = (min(python_calls(lambda a, e=envs: exchange(e, a), actions) for _ in range(12)) for envs in pair)
    assert fast < plain - 12


@pytest.mark.parametrize(("actions", "ids"), [([1, 23], None), ([1, 1], [0, 0]), ([1, 1], [0, 9]), ([1, 1], [0, 2])])
def test_a_bad_send_has_the_same_outcome(both, actions, ids):
    def outcome(envs):
        envs.async_reset(seed=0)
        received = envs.recv()[4]["env_id"]
        with pytest.raises((ValueError, nlewrap.CallOrderError)) as error:
            envs.send(np.array(actions), np.array(ids or received))
        return str(error.value), envs.in_flight

    fast, plain = map(outcome, both(gym.make_vec, SCORE, 4, num_threads=1, batch_size=2, observation_keys=KEYS))
    assert fast == plain and fast[1] == 2


@pytest.mark.parametrize("action", [-1, 23, 1.0, 1.5, True, "1", None, [1], np.array([1]), np.float32(2)], ids=repr)
def test_an_odd_action_has_the_same_outcome(both, action):
    def outcome(env):
        env.reset(seed=0)
        env.step(1)
        try:
            return described(env.step(action))
        except (TypeError, ValueError, IndexError) as error:
            return type(error), str(error), described(env.step(2))

    fast, plain = map(outcome, both(gym.make, SCORE, observation_keys=KEYS))
    assert fast == plain
