"""Any override runs, or is refused."""

import itertools
import pickle

import numpy as np
import pytest
from oracle import assert_same_frame

import nlewrap
from nlewrap.env import tasks

FEW = {"observation_keys": ("blstats",)}
WAIT = 0  # passes no turn


def subclass(base, module="users", **members):
    return type("Mine", (base,), {"__module__": module, **members})


def first_step(env):
    env.reset(seed=0)
    return env.step(WAIT)


def heros_glyph():
    env = tasks.NetHackOracle()
    obs, _ = env.reset(seed=0)
    return int(obs["glyphs"][obs["blstats"][1], obs["blstats"][0]])


# The base, the override, and the reward, `terminated` and `truncated` of the first step.
OVERRIDES = [
    (tasks.NetHackStaircase, {"_has_succeeded": lambda *_: True}, (0.99, True, False)),
    (tasks.NetHackOracle, {"oracle_glyph": heros_glyph()}, (0.99, True, False)),
    (tasks.NetHackScore, {"_get_time_penalty": lambda *_: -4}, (-4, False, False)),
    (tasks.NetHackScore, {"_check_abort": lambda *_: True}, (-0.01, False, True)),
    (tasks.NetHackScore, {"penalty_step": -3}, (-3, False, False)),
    (tasks.NetHackScore, {"_max_episode_steps": 1}, (-0.01, False, True)),
]


@pytest.mark.parametrize(("base", "members", "expected"), OVERRIDES)
class TestAnOverride:
    @pytest.mark.parametrize("module", ["users", "nlewrap.env.tasks"])
    def test_runs_in_a_subclass_of_any_module(self, base, members, expected, module):
        assert first_step(subclass(base, module, **members)(**FEW))[1:4] == expected

    def test_set_on_an_env_it_takes_effect_or_is_refused(self, base, members, expected):
        env, ((name, value),) = base(**FEW), members.items()
        env.reset(seed=0)
        if name in ("penalty_step", "_max_episode_steps"):
            setattr(env, name, value)
            assert env.step(WAIT)[1:4] == expected
        else:
            with pytest.raises(AttributeError, match=f"can't set {name}.*nlewrap run"):
                setattr(env, name, value)
            assert env.step(WAIT)[1:4] == first_step(base(**FEW))[1:4]

    def test_runs_when_set_on_an_env_whose_class_has_hooks(self, base, members, expected):
        env = subclass(base, _is_episode_end=lambda *arguments: base._is_episode_end(*arguments))(**FEW)
        env.reset(seed=0)
        for name, value in members.items():
            setattr(env, name, value)
        assert env.step(WAIT)[1:4] == expected

    def test_runs_when_patched_into_the_class(self, base, members, expected, monkeypatch):
        with monkeypatch.context() as patch:
            for name, value in members.items():
                patch.setattr(base, name, value)
            assert first_step(base(**FEW))[1:4] == expected
        assert first_step(base(**FEW))[1:4] != expected

    def test_is_refused_by_the_vector_env(self, base, members, expected):
        with pytest.raises(TypeError, match=f"Mine overrides {next(iter(members))}"):
            nlewrap.NetHackVectorEnv(subclass(base, **members), 2)


def test_a_penalty_can_be_a_property():
    env = subclass(tasks.NetHackScore, penalty_step=property(lambda self: -self._steps))(**FEW)
    env.reset(seed=0)
    assert [env.step(WAIT)[1] for _ in range(3)] == [-1, -2, -3]


def test_nles_hooks_for_the_observation_and_the_info():
    class Mine(tasks.NetHackScore):
        def _get_observation(self, observation):
            return super()._get_observation(observation) | {"mine": observation[self._glyph_index].shape}

        def _get_information(self, end_status):
            return super()._get_information(end_status) | {"mine": 1}

    env = Mine(**FEW)
    for obs, *_, info in (env.reset(seed=0), env.step(WAIT)):
        assert (list(obs), obs["mine"], info["mine"], info["turns"]) == (["blstats", "mine"], (21, 79), 1, 1)


def test_new_actions_take_effect():
    env = tasks.NetHackScore(**FEW)
    env.reset(seed=0)
    env.actions = [ord("s")]
    env.step(0)
    assert env.snapshot().replay().keys == b"s"


def test_what_only_nlewrap_run_calls_is_refused():
    with pytest.raises(TypeError, match=r"Mine overrides _quit_game.*nlewrap run"):
        subclass(tasks.NetHackScore, _quit_game=lambda *_: None)(**FEW)


def test_prompts_that_python_answers_give_the_same_episodes():
    class Answers(tasks.NetHackScore):
        calls = 0

        def _perform_known_steps(self, *arguments, **named):
            self.calls += 1
            return super()._perform_known_steps(*arguments, **named)

    keys = {"observation_keys": ("glyphs", "message", "tty_chars"), "character": "tou"}
    ours, plain = Answers(**keys), tasks.NetHackScore(**keys)
    assert_same_frame(ours.reset(seed=3)[0], plain.reset(seed=3)[0])
    rewards = []
    for action in np.random.default_rng(0).integers(23, size=5000):
        step, expected = ours.step(action), plain.step(action)
        assert_same_frame(step[0], expected[0])
        assert step[1:] == expected[1:]
        rewards.append(step[1])
        if step[2]:
            break
    assert step[4]["killer"] and ours.calls == len(rewards)
    replayed = [frame.reward for frame in ours.snapshot().replay()]
    assert sum(replayed) == pytest.approx(sum(rewards))


@pytest.mark.parametrize("name", ["level", "prompt", "messages"])
def test_a_subclass_can_have_an_attribute_with_the_name_of_a_reading(name):
    env = subclass(tasks.NetHackScore)(**FEW)
    setattr(env, name, 9)
    assert first_step(env)[1] == -0.01 and getattr(env, name) == 9


@pytest.mark.parametrize("name", ["step", "reset", "render", "action_mask", "_get_observation", "close"])
def test_the_vector_env_refuses_a_method_that_it_would_skip(name):
    with pytest.raises(TypeError, match=f"Mine overrides {name} "):
        nlewrap.NetHackVectorEnv(subclass(tasks.NetHackScore, **{name: lambda *_: None}), 2)


def test_the_vector_env_takes_a_subclass_that_only_makes_settings():
    class Mine(tasks.NetHackScore):
        def __init__(self, **arguments):
            super().__init__(**arguments)
            self.penalty_step, self._max_episode_steps, self.actions = -2, 1, [ord("\r")]

        def helper(self):
            return 1

    envs = nlewrap.NetHackVectorEnv(Mine, 1, **FEW)
    envs.reset(seed=0)
    assert [column.item() for column in envs.step([0])[1:4]] == [-2, False, True]


def test_the_vector_env_keeps_all_that_init_did_to_each_env():
    source = tasks.NetHackScore(**FEW)
    source.reset(seed=0)
    turns = [source.step(22)[4]["turns"] for _ in range(30)][-1]
    numbers = itertools.count(1)

    class Mine(tasks.NetHackScore):
        def __init__(self, **arguments):
            super().__init__(**arguments)
            self.set_starts([source.snapshot()])
            self.seed(number := next(numbers), 0)
            self.penalty_step = -number

    envs = nlewrap.NetHackVectorEnv(Mine, 2, **FEW)
    for each in (envs, pickle.loads(pickle.dumps(envs))):
        info = each.reset()[1]
        assert (info["turns"].tolist(), [seeds.core for seeds in info["seeds"]]) == ([turns] * 2, [1, 2])
        assert each.step([WAIT] * 2)[1].tolist() == [-1, -2]
    envs.set_starts(None)
    assert pickle.loads(pickle.dumps(envs)).reset()[1]["turns"].tolist() == [1, 1]


def test_the_vector_env_refuses_envs_that_differ_in_shape():
    keys = iter([("glyphs",), ("blstats",)])

    class Mine(tasks.NetHackScore):
        def __init__(self):
            super().__init__(observation_keys=next(keys))

    with pytest.raises(ValueError, match="different observations"):
        nlewrap.NetHackVectorEnv(Mine, 2)
