import gymnasium as gym
import needs
import numpy as np
import pytest
from snippets import run_snippet

from nlewrap.rules import Rules, steps

jax = needs.module("jax")

ARGUMENTS = {"observation_keys": ("glyphs", "blstats"), "infos": "numeric", "max_episode_steps": 5}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("copy", [True, False])
def test_gymnasiums_array_conversion(mode, copy):
    from gymnasium.wrappers.vector import ArrayConversion

    arguments = ARGUMENTS | {"autoreset_mode": mode, "rules": Rules(metrics={"steps": steps})}
    plain, envs = (gym.make_vec("nlewrap/NetHackScore-v0", 4, copy=one, **arguments) for one in (True, copy))
    with jax.enable_x64(True):
        in_jax = ArrayConversion(envs, env_xp=np, target_xp=jax.numpy)
        results, expected = [in_jax.reset(seed=0)], [plain.reset(seed=0)]
        for actions in np.random.default_rng(0).integers(23, size=(12, 4)):
            results.append(in_jax.step(jax.numpy.asarray(actions)))
            expected.append(plain.step(actions))
            np.testing.assert_equal(jax.tree.map(np.asarray, results[-1]), expected[-1])
        assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(results))
        if copy:  # and later steps have left the earlier ones alone
            np.testing.assert_equal(jax.tree.map(np.asarray, results), expected)


def test_the_docs_rollout_equals_a_plain_loop():
    found = run_snippet("JAX")
    envs = gym.make_vec("nlewrap/NetHackScore-v0", 8, observation_keys=("glyphs",), autoreset_mode="SameStep")
    obs, _ = envs.reset(seed=0)
    for glyphs, actions, rewards, ended in zip(*map(np.asarray, found["rollout"]), strict=True):
        assert np.array_equal(glyphs, obs["glyphs"])
        obs, reward, terminated, truncated, _ = envs.step(actions)
        assert np.array_equal(rewards, reward.astype(np.float32)) and np.array_equal(ended, terminated | truncated)
    assert envs.throughput.steps == found["envs"].throughput.steps == 8 * 128
