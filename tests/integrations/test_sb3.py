# ruff: noqa: E402  (the library must be there before the imports that need it)
import pickle
import re

import gymnasium as gym
import internals
import needs
import numpy as np
import pytest

needs.module("stable_baselines3")

from plain_loop import ENV_ID, SHORT_GAMES, assert_covers_endings, assert_frames_equal, assert_stored, each_case, play
from snippets import run_snippet
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

import nlewrap
from nlewrap.env.tasks import NetHackScore
from nlewrap.integrations.sb3 import NetHackVecEnv, make_vec_env

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 7, "device": "cpu"}


def column(arrays, env):
    return {key: array[:, env] for key, array in arrays.items()}


@each_case
def test_replay_buffer_equals_plain_loop(case):
    envs = make_vec_env(case.env_id, 4, **case.arguments)
    case.prepare(envs.vector_env)
    model = DQN("MultiInputPolicy", envs, buffer_size=320, learning_starts=999, **SMALL)
    buffer = model.learn(320).replay_buffer
    assert buffer.full
    plain = []
    for env in range(4):
        plain += assert_stored(
            7 + env,
            case,
            obs=column(buffer.observations, env),
            actions=buffer.actions[:, env],
            rewards=buffer.rewards[:, env],
            terminated=buffer.dones[:, env] > buffer.timeouts[:, env],
            truncated=[step.truncated and step.terminated for step in play(7 + env, buffer.actions[:, env, 0], case)]
            | (buffer.timeouts[:, env] > 0),
            next_obs=column(buffer.next_observations, env),
        )
    assert_covers_endings(plain)


def test_infos_equal_plain_loop():
    envs = make_vec_env(ENV_ID, 3, seed=5, env_kwargs=SHORT_GAMES)
    actions = np.random.default_rng(0).integers(4, size=(80, 3))
    envs.reset()
    first_seeds = [info["seeds"] for info in envs.reset_infos]
    infos = [envs.step(row)[3] for row in actions]
    for env in range(3):
        rewards = []
        for step, all_infos in zip(play(5 + env, actions[:, env]), infos, strict=True):
            info = all_infos[env]
            rewards.append(step.reward)
            assert info.pop("TimeLimit.truncated") is (step.truncated and not step.terminated)
            if step.terminated or step.truncated:
                episode = info.pop("episode")
                assert (episode["r"], episode["l"]) == (pytest.approx(sum(rewards)), len(rewards))
                np.testing.assert_equal(info.pop("terminal_observation"), step.next_obs)
                assert info == step.info
                rewards = []
            else:
                assert info == {}
        assert envs.reset_infos[env]["seeds"] != first_seeds[env]
        assert "episode_return" not in envs.reset_infos[env]


def test_ppo_trains_on_the_default_keys():
    model = PPO(
        "MultiInputPolicy", make_vec_env(ENV_ID, 2, max_episode_steps=5), n_steps=8, batch_size=16, n_epochs=1, **SMALL
    )
    before = model.policy.parameters_to_vector()
    model.learn(16)
    after = model.policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()
    assert [episode["l"] for episode in model.ep_info_buffer] == [5, 5]


@pytest.mark.filterwarnings("error:Evaluation environment is not wrapped")
def test_evaluation_through_wrappers_reports_raw_returns():
    class East:
        def predict(self, obs, **kwargs):
            return np.zeros(2, int), None

    envs = VecNormalize(VecFrameStack(make_vec_env(ENV_ID, 2, seed=3, **SHORT_GAMES), 2))
    returns, lengths = evaluate_policy(East(), envs, 2, return_episode_rewards=True)
    assert lengths == [15, 15]
    assert returns == pytest.approx([sum(step.reward for step in play(seed, [0] * 15)) for seed in (3, 4)])


def test_options_last_for_one_reset():
    envs = make_vec_env("NetHackScore-v0", 2, seed=0, **SHORT_GAMES)
    envs.set_options([{}, {"seeds": nlewrap.Seeds(8, 9)}])
    obs = envs.reset()
    assert_frames_equal({key: array[:1] for key, array in obs.items()}, [play(0, [0])[0].obs])
    assert envs.reset_infos[1]["seeds"] == nlewrap.Seeds(8, 9)
    envs.reset()
    assert envs.reset_infos[1]["seeds"] != nlewrap.Seeds(8, 9)


def test_an_engine_fault_ends_one_episode():
    envs = make_vec_env(ENV_ID, 2, seed=0, **SHORT_GAMES)
    envs.reset()
    internals.inject(envs.vector_env, "segfault", env_id=1)
    with pytest.warns(nlewrap.EngineWarning):
        _, _, dones, infos = envs.step(np.zeros(2, int))
    assert dones.tolist() == [False, True]
    assert infos[1]["TimeLimit.truncated"]
    assert "NetHack failed" in infos[1]["engine_error"]
    assert "engine_error" not in envs.reset_infos[1]


def test_render_tiles_the_games():
    envs = make_vec_env(ENV_ID, 2, seed=0)
    envs.reset()
    np.testing.assert_array_equal(envs.render(), np.concatenate(envs.vector_env.render()))
    np.testing.assert_array_equal(envs.env_method("render", indices=1), envs.vector_env.render([1]))


def test_refusals():
    envs = make_vec_env(ENV_ID, 2, **SHORT_GAMES)
    assert envs.get_attr("action_space", 1) == [envs.action_space]
    assert not envs.has_attr("nonsense")
    with pytest.raises(NotImplementedError, match="vector_env"):
        envs.env_method("step")
    with pytest.raises(NotImplementedError, match="penalty_step"):
        envs.set_attr("penalty_step", 0)
    envs.set_options({"buffers": nlewrap.allocate(SHORT_GAMES["observation_keys"], 2)})
    with pytest.raises(ValueError, match="buffers"):
        envs.reset()
    envs.set_options([{"wizkit_items": ["apple"]}, {}])
    with pytest.raises(ValueError, match="same for every env"):
        envs.reset()
    with pytest.raises(TypeError, match="copy"):
        make_vec_env(ENV_ID, 2, copy=False)


def test_docs():
    assert run_snippet("Stable-Baselines3")["model"].num_timesteps >= 2048


def test_rules_and_the_sums_of_their_parts():
    rules = nlewrap.rules.Rules({"count": nlewrap.rules.steps}, success=nlewrap.rules.steps >= 2)
    envs = make_vec_env(ENV_ID, 2, env_kwargs={"rules": rules})
    envs.reset()
    _, rewards, dones, infos = [envs.step(np.zeros(2, int)) for _ in range(2)][-1]
    assert (rewards.tolist(), dones.all(), infos[1]["reward_parts"]) == ([2, 2], True, {"count": 3})
    assert "reward_parts" not in envs.reset_infos[1]


# ---- Beside Stable-Baselines3's own function


def assert_play_alike(ours, theirs, every_info=False):
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    for _ in range(40):
        actions = np.array([ours.action_space.sample() for _ in range(ours.num_envs)])
        (obs, *columns, infos), (their_obs, *their_columns, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal([obs, *columns], [dict(their_obs), *their_columns])
        for done, info, their_info in zip(columns[1], infos, their_infos, strict=True):
            if done:
                del info["episode"]["t"], their_info["episode"]["t"]
            if done or every_info:
                np.testing.assert_equal(info, their_info)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("infos", ["full", "numeric"])
@pytest.mark.parametrize("env_id", [ENV_ID, f"nlewrap:{ENV_ID}", NetHackScore])
def test_the_same_arguments_give_the_same_steps_and_monitor_files(env_id, infos, tmp_path):
    def arguments(folder):
        monitoring = {"info_keywords": ("score", "end_status"), "allow_early_resets": True}
        return (
            env_id,
            2,
            5,
            10,
            str(tmp_path / folder),
            None,
            SHORT_GAMES | {"infos": infos},
            DummyVecEnv,
            None,
            monitoring,
        )

    ours, theirs = make_vec_env(*arguments("ours")), env_util.make_vec_env(*arguments("theirs"))
    assert isinstance(ours, NetHackVecEnv)
    assert ours.render_mode == theirs.render_mode
    assert ours.action_space.sample() == theirs.action_space.sample()
    assert_play_alike(ours, theirs, every_info=infos == "numeric")
    for method in ("get_episode_rewards", "get_episode_lengths"):
        np.testing.assert_allclose(*(envs.env_method(method, indices=1) for envs in (ours, theirs)))
    np.testing.assert_equal(ours.env_method("action_masks"), [env.unwrapped.action_mask() for env in theirs.envs])
    assert ours.has_attr("action_masks")
    ours.close(), theirs.close()
    assert sorted(path.name for path in (tmp_path / "ours").iterdir()) == ["10.monitor.csv", "11.monitor.csv"]
    tables = [load_results(str(tmp_path / name))[["r", "l", "score", "end_status"]] for name in ("ours", "theirs")]
    assert sorted(tables[0].values.tolist()) == sorted(tables[1].values.tolist()) != []


def test_with_no_seed_numpys_global_one_decides():
    firsts = []
    for make in (make_vec_env, env_util.make_vec_env):
        np.random.seed(3)
        firsts.append(dict(make(ENV_ID, 2, env_kwargs=SHORT_GAMES).reset()))
    np.testing.assert_equal(*firsts)


class PaysOne(NetHackScore):
    def _reward_fn(self, *arguments):
        return 1.0


@pytest.mark.parametrize(
    ("env_id", "changes", "reason"),
    [
        (
            ENV_ID,
            {"wrapper_class": gym.wrappers.TimeLimit, "wrapper_kwargs": {"max_episode_steps": 3}},
            "wrapper_class",
        ),
        (ENV_ID, {"monitor_kwargs": {"allow_early_resets": False}}, "allow_early_resets"),
        (ENV_ID, {"vec_env_cls": type("Mine", (DummyVecEnv,), {})}, "vec_env_cls"),
        (lambda **arguments: gym.make(ENV_ID, **arguments), {}, "function"),
        (PaysOne, {}, "subclass"),
    ],
)
def test_what_needs_python_for_each_game_falls_back_with_a_warning(env_id, changes, reason):
    with pytest.warns(UserWarning, match=reason):
        ours = make_vec_env(env_id, 2, 5, **changes, **SHORT_GAMES)
    if reason != "wrapper_class":  # whose endings Monitor does not see
        assert_play_alike(ours, env_util.make_vec_env(env_id, 2, 5, env_kwargs=SHORT_GAMES, **changes))
    else:
        ours.reset()
        assert [ours.step(np.zeros(2, int))[2].all() for _ in range(3)] == [False, False, True]


def test_settings_that_do_nothing_say_so():
    with pytest.warns(UserWarning, match="vec_env_kwargs has no effect"):
        envs = make_vec_env(
            ENV_ID, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"}, render_mode=None
        )
    with pytest.warns(UserWarning, match="no images"):
        assert envs.get_images() == [None]
    envs = make_vec_env(ENV_ID, monitor_kwargs={"info_keywords": ["nonsense"]}, max_episode_steps=1)
    envs.reset()
    with pytest.warns(UserWarning, match="no 'nonsense'"):
        envs.step(np.zeros(1, int))
    with pytest.raises(TypeError, match="both directly"):
        make_vec_env(ENV_ID, env_kwargs={"wizard": True}, wizard=False)


def test_an_evaluation_waits_for_the_long_episodes():
    class OnlyTheFirstLeaves:
        def predict(self, obs, **kwargs):
            return np.array([3 if obs["message"][0, :3].tobytes() == b"Bew" else 2, 0]), None

    envs = make_vec_env(ENV_ID, 2, seed=3, **SHORT_GAMES)
    assert sorted(evaluate_policy(OnlyTheFirstLeaves(), envs, 4, return_episode_rewards=True)[1]) == [2, 2, 15, 15]


def test_arguments_that_would_be_misread():
    with pytest.raises(TypeError, match="info_keywords must be a sequence"):
        make_vec_env(ENV_ID, monitor_kwargs={"info_keywords": "score"})
    with pytest.raises(TypeError, match="num_envs can't be given"):
        make_vec_env(ENV_ID, num_envs=4)


def test_a_pickle_names_nothing_private():
    stored = pickle.dumps(make_vec_env(ENV_ID, 2, **SHORT_GAMES), 0)
    assert b"EpisodeLog" in stored and not re.search(rb"cnlewrap\S*(\._|\n_)", stored)
    assert pickle.loads(stored).num_envs == 2
