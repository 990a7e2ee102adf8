"""Any override runs, or is refused."""

import numpy as np
import pytest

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
    (tasks.NetHackGold, {"_progress": lambda *_: 3}, (2.99, False, False)),
    (tasks.NetHackOracle, {"oracle_glyph": heros_glyph()}, (0.99, True, False)),
    (tasks.NetHackOracle, {"_around_hero": lambda *_: np.array([270])}, (0.99, True, False)),
    (tasks.NetHackScore, {"_gain": lambda *_: 2}, (2, False, False)),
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

    def test_runs_when_set_on_an_env_in_play(self, base, members, expected):
        env = base(**FEW)
        env.reset(seed=0)
        for name, value in members.items():
            setattr(env, name, value)
        assert env.step(WAIT)[1:4] == expected

    def test_runs_when_patched_into_the_class(self, base, members, expected, monkeypatch):
        env = base(**FEW)
        with monkeypatch.context() as patch:
            for name, value in members.items():
                patch.setattr(base, name, value)
            assert first_step(env)[1:4] == expected
        assert first_step(env)[1:4] == first_step(base(**FEW))[1:4] != expected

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


@pytest.mark.parametrize("name", ["_perform_known_steps", "_quit_game", "_in_moveloop", "_allow_all_modes"])
def test_what_cannot_run_is_refused(name):
    with pytest.raises(TypeError, match=f"Mine overrides {name}"):
        subclass(tasks.NetHackScore, **{name: lambda *_: None})(**FEW)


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
