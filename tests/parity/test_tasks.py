"""The nine tasks against NLE's, and their rules in Python against the native ones."""

import contextlib
import functools
import inspect
import itertools
import random

import gymnasium as gym
import key_logs
import numpy as np
import pytest
from internals import TASK_CLASSES as CLASSES
from oracle import assert_same_frame, nle_env, seed_nle
from random_play import ESCAPE, TASKS, go_to_level, wish

from nlewrap import Seeds
from nlewrap.env import tasks

KEYS = ("glyphs", "blstats", "message", "inv_strs", "misc")
BY_KEY = {"actions": range(128), "allow_all_modes": True, "allow_all_yn_questions": True, "wizard": True}


def in_python(task):
    class Subclass(CLASSES[task]):
        def _reward_fn(self, *arguments):
            return super()._reward_fn(*arguments)

    return Subclass


def at_random(count):
    def policy(env, frame, seed):
        # The Challenge's own `S` and `#quit` would end most games at once.
        actions = [action for action, key in enumerate(env.actions) if key not in (ord("S"), 0x80 | ord("q"), 0x10)]
        return random.Random(seed).choices(actions, k=count)

    return policy


def play_side_by_side(task, policy, episodes, **arguments):
    """Plays on NLE, natively and through a subclass. Returns each episode's total reward and end status."""
    arguments = {"observation_keys": KEYS, "max_episode_steps": 10**6, **arguments}
    ours = [make(**arguments, copy=False, descriptions="nle") for make in (CLASSES[task], in_python(task))]
    outcomes = []
    with contextlib.closing(nle_env(task, **arguments)) as theirs:
        for seed in episodes:
            seeds = Seeds(seed, seed + 1)
            seed_nle(theirs.nethack, seeds)
            expected, expected_info = theirs.reset()
            for env in ours:
                frame, info = env.reset(options={"seeds": seeds})
                assert_same_frame(frame, expected, f"at the start of game {seed}")
                assert expected_info.items() <= info.items()
            total = 0
            for step, action in enumerate(policy(env, frame, seed)):
                expected, expected_reward, done, _, expected_info = theirs.step(action)
                native, subclassed = (env.step(action) for env in ours)
                frame, reward, terminated, truncated, info = native
                where = f"at step {step} of game {seed}"
                assert (reward, terminated, truncated) == (expected_reward, done, False), where
                assert expected_info.items() <= info.items(), where
                assert subclassed[1:] == native[1:], where
                assert_same_frame(subclassed[0], frame, where)
                total += reward
                if done:
                    assert frame["blstats"].any()
                    break
                assert_same_frame(frame, expected, where)
            outcomes.append((total, info["end_status"].name))
    return outcomes


@pytest.mark.parametrize(
    "task", [pytest.param(task, marks=[key_logs.as_recorded] * (task == "NetHackChallenge")) for task in TASKS]
)
def test_random_play_to_the_death(task):
    outcomes = play_side_by_side(task, at_random(10_000), range(3), character="tou-hum-neu-fem")
    assert "DEATH" in dict(map(reversed, outcomes))
    play_side_by_side(task, at_random(300), [9], observation_keys=tuple(CLASSES[task]().observation_space))


@pytest.mark.parametrize("task", [task for task in TASKS if task != "NetHackChallenge"])
@pytest.mark.parametrize("ending", [b"#quit\ry", b"<y"], ids=["quit", "escape"])
def test_endings(task, ending):
    outcomes = play_side_by_side(
        task, lambda *_: ESCAPE + b"ss" + ending + b"nq" * 5, range(2), **BY_KEY, character="@"
    )
    assert [status for _, status in outcomes] == ["DEATH"] * 2


@pytest.mark.parametrize("mode", ["constant", "exp", "square", "linear", "always"])
def test_penalties(mode):
    arguments = {"penalty_mode": mode, "penalty_step": -0.3, "penalty_time": -0.007}
    assert all(total < 0 for total, _ in play_side_by_side("NetHackScore", at_random(200), range(3), **arguments))


@pytest.mark.parametrize(("questions", "modes"), list(itertools.product((False, True), repeat=2)))
def test_prompts_left_to_the_agent(questions, modes):
    arguments = {"allow_all_yn_questions": questions, "allow_all_modes": modes}
    assert len(play_side_by_side("NetHack", at_random(500), range(3), character="@", **arguments)) == 3


ONTO_THE_STAIRS = ESCAPE + b"\x06" + ESCAPE + b"\x14 >." + ESCAPE * 2


@pytest.mark.parametrize(
    ("task", "script", "outcome"),
    [
        ("NetHackStaircase", ONTO_THE_STAIRS, (1, "TASK_SUCCESSFUL")),
        ("NetHackStaircasePet", ONTO_THE_STAIRS, (0, "RUNNING")),
        ("NetHackStaircasePet", ONTO_THE_STAIRS + b"\x07tame lichen\r" + ESCAPE, (1, "TASK_SUCCESSFUL")),
    ],
    ids=["stairs", "stairs without a pet", "stairs with a pet"],
)
def test_reaching_the_stairs(task, script, outcome):
    arguments = {**BY_KEY, "character": "@", "options": ["pettype:none", "time", "!legacy"], "penalty_step": 0}
    assert play_side_by_side(task, lambda *_: script, range(3), **arguments) == [outcome] * 3


def test_walking_to_the_stairs():
    outcomes = play_side_by_side("NetHackStaircase", at_random(150), range(100), actions=b"hjklyubnHJKL")
    assert "TASK_SUCCESSFUL" in dict(map(reversed, outcomes))


def teleport_to_delphi(env, frame, seed):
    yield from ESCAPE + go_to_level("oracle")
    for x, y in itertools.product((39, 37, 41), (10, 8, 12)):
        right, down = (np.array([x, y]) - frame["blstats"][:2]).tolist()
        yield from b"\x14 " + b"l" * right + b"h" * -right + b"j" * down + b"k" * -down + b"." + ESCAPE * 2


def test_reaching_the_oracle():
    outcomes = play_side_by_side("NetHackOracle", teleport_to_delphi, range(4), **BY_KEY, character="@", penalty_step=0)
    assert (1, "TASK_SUCCESSFUL") in outcomes


@pytest.mark.parametrize(
    ("task", "script"),
    [
        ("NetHackGold", wish("300 gold pieces") + b"s"),
        ("NetHackEat", wish("2 lembas wafers")),
        ("NetHackScout", b"\x06" + go_to_level(2) + b"\x06" + go_to_level(1) + go_to_level("minetn")),
        ("NetHackScore", go_to_level(3) + b"s"),
    ],
    ids=["gold", "eat", "scout", "score"],
)
def test_what_each_task_rewards(task, script):
    def policy(env, frame, seed):
        yield from ESCAPE + script
        if task == "NetHackEat":
            row = next(row for row, name in enumerate(frame["inv_strs"]) if b"lembas" in name.tobytes())
            yield from ESCAPE + b"e" + env.observe("inv_letters")["inv_letters"][row].tobytes() + ESCAPE * 2

    [(total, _)] = play_side_by_side(task, policy, [1], **BY_KEY, character="@")
    assert total > 50


@pytest.mark.parametrize("task", TASKS)
def test_arguments_actions_and_spaces_are_nles(task):
    ours = gym.make(f"nlewrap/{task}-v0").unwrapped
    with contextlib.closing(nle_env(task)) as theirs:
        assert list(ours.actions) == list(theirs.actions)
        assert ours.action_space == theirs.action_space
        assert list(ours.observation_space) == list(theirs.observation_space)
        for key, space in theirs.observation_space.items():
            wider = ours.observation_space[key]
            assert (wider.shape, wider.dtype) == (space.shape, space.dtype)
            highest = 254 if key == "inv_strs" else space.high  # so that Minari does not take it for a picture
            assert (wider.low <= space.low).all() and (wider.high >= highest).all()
        expected, given = (inspect.signature(type(env)).parameters for env in (theirs, ours))
    for name, parameter in expected.items():
        assert name in ("args", "kwargs") or given[name].default == parameter.default, name


def test_a_subclass_ends_episodes_and_rewards_as_it_likes():
    class Patient(tasks.NetHackStaircase):
        def _is_episode_end(self, observation):
            waited = observation[self._blstats_index][20] >= 5
            return self.StepStatus.TASK_SUCCESSFUL if waited else self.StepStatus.RUNNING

        def _reward_fn(self, last_observation, action, observation, end_status):
            return action + 100 * super()._reward_fn(last_observation, action, observation, end_status)

    env = Patient(actions=[ord("x"), ord("s")], penalty_step=0)
    env.reset(seed=0)
    while not (outcome := env.step(1))[2]:
        assert outcome[1] == 1 and outcome[4]["turns"] < 5
    assert (outcome[1], outcome[4]["turns"], outcome[4]["end_status"].name) == (101, 5, "TASK_SUCCESSFUL")
    with pytest.raises(gym.error.ResetNeeded):
        env.step(1)


def test_a_subclass_with_a_decorated_hook_and_early_attributes():
    class Generous(tasks.NetHackScore):
        def __init__(self):
            self.penalty_step = -5
            super().__init__(actions=ESCAPE, penalty_step=-1)

        @functools.wraps(tasks.NetHackScore._reward_fn)
        def _reward_fn(self, *arguments):
            return 10 + super()._reward_fn(*arguments)

    env = Generous()
    env.reset(seed=0)
    assert env.step(0)[1] == 9


def test_rules_can_be_set_between_steps():
    env = tasks.NetHackScore(actions=[ESCAPE[0]])
    env.reset(seed=0)
    env.penalty_step = -2
    assert env.step(0)[1] == -2
    with pytest.raises(ValueError, match="penalty_mode"):
        env.penalty_mode = "cubic"
    assert env.step(0)[1] == -2
