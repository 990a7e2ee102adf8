# ruff: noqa: E402  (the library must be there before the imports that need it)
import functools

import needs
import pytest

needs.module("torchrl")

import torch
from plain_loop import (
    CASES,
    ENV_ID,
    KEYS,
    PLAIN,
    SHORT_GAMES,
    assert_covers_endings,
    assert_frames_equal,
    assert_stored,
    each_case,
    play,
)
from snippets import run_snippet
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector, MultiSyncCollector
from torchrl.envs import FrameSkipTransform, RewardSum, StepCounter, TransformedEnv, check_env_specs

import nlewrap
from nlewrap.integrations.torchrl import NetHackEnv

make_env = functools.partial(NetHackEnv, ENV_ID, 4, **SHORT_GAMES)


def assert_rows_stored(data, seed, case=PLAIN):
    plain = []
    for env, steps in enumerate(data):
        after = steps["next"]
        assert (after["done"] == after["terminated"] | after["truncated"]).all()
        plain += assert_stored(
            seed + env,
            case,
            obs=steps,
            actions=steps["action"].numpy(),
            rewards=after["reward"].numpy(),
            terminated=after["terminated"].numpy(),
            truncated=after["truncated"].numpy(),
            next_obs=after,
        )
    assert_covers_endings(plain)


def test_specs_hold_over_many_seeds():
    env = NetHackEnv(ENV_ID, 4, observation_keys=nlewrap.OBSERVATION_KEYS, character="@")
    for seed in range(0, 100, 4):
        check_env_specs(env, seed=seed)
        frames = env.rollout(20, break_when_any_done=False)["next"].select(*nlewrap.OBSERVATION_KEYS)
        assert all(env.observation_spec.contains(frame) for frame in frames.unbind(1))


@pytest.mark.parametrize("num_envs", [1, 3])
def test_specs_hold_under_transforms(num_envs):
    env = TransformedEnv(NetHackEnv(ENV_ID, num_envs, **SHORT_GAMES), StepCounter()).append_transform(RewardSum())
    check_env_specs(env, seed=0)
    assert env.rollout(40, break_when_any_done=False)["next", "step_count"].max() <= 15


@each_case
def test_collector_equals_plain_loop(case):
    torch.manual_seed(0)
    env = NetHackEnv(case.env_id, 4, **case.arguments)
    case.prepare(env.vector_env)
    check_env_specs(env)
    env.set_seed(7)
    collector = Collector(env, frames_per_batch=80, total_frames=320)
    assert_rows_stored(torch.cat([batch.clone() for batch in collector], 1), 7, case)
    collector.shutdown()


def test_collector_in_another_process_equals_plain_loop():
    collector = MultiSyncCollector([make_env], frames_per_batch=320, total_frames=320, cat_results="stack")
    try:
        collector.set_seed(7)
        assert_rows_stored(next(iter(collector))[0], 7)
    finally:
        collector.shutdown()


def test_rollout_leaves_finished_games_alone():
    env = make_env()
    env.set_seed(7)
    # Three envs take the stairs out, and answer "yes" after different delays. The last just walks.
    script = iter(torch.tensor([[2] * (1 + row) + [3] * (19 - row) for row in range(3)] + [[0] * 20]).T)
    data = env.rollout(
        20, TensorDictModule(lambda: next(script), [], ["action"]), break_when_any_done=False, break_when_all_done=True
    )
    lengths = (data["next", "done"][..., 0].int().argmax(1) + 1).tolist()
    assert lengths == [2, 3, 4, 15]
    assert env.vector_env.throughput.steps == sum(lengths)
    for row, length in enumerate(lengths):
        steps = data[row, :length]
        assert_frames_equal(steps["next"], [step.next_obs for step in play(7 + row, steps["action"])])


def test_a_seed_waits_for_its_envs_reset():
    env = make_env()
    state = env.reset()
    env.set_seed(20)
    for mask in ([True, False, False, True], [False, True, True, False]):
        state = env.reset(state.update(TensorDict({"_reset": torch.tensor(mask)[:, None]}, [4])))
    assert_frames_equal(state, [play(20 + row, [0])[0].obs for row in range(4)])


def test_refusals():
    env = make_env()
    with pytest.raises(ValueError, match="reset_mask"):
        env.reset(options={"reset_mask": [True, False, False, False]})
    with pytest.raises(ValueError, match="buffers"):
        env.reset(options={"buffers": nlewrap.allocate(KEYS, 4)})
    with pytest.raises(ValueError, match="bad action 9"):
        env.step(env.reset().set("action", torch.full([4], 9)))


def test_docs():
    assert run_snippet("TorchRL")["batch"]["next", "glyphs"].shape == (64, 32, 21, 79)


def test_rules_give_the_rewards_and_endings():
    rules = nlewrap.rules.Rules(nlewrap.rules.steps, success=nlewrap.rules.steps >= 2)
    after = make_env(rules=rules).rollout(4, break_when_any_done=False)["next"][1]
    assert after["reward"].flatten().tolist() == [1, 2, 1, 2]
    assert after["terminated"].flatten().tolist() == [False, True, False, True]


@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_the_sums_of_the_rewards_parts(infos):
    rules = nlewrap.rules.Rules({"count": nlewrap.rules.steps, "fee": -1}, success=nlewrap.rules.steps >= 2)
    env = make_env(rules=rules, infos=infos)
    check_env_specs(env)
    after = env.rollout(4, break_when_any_done=False)["next"][1]
    assert after["reward_parts", "count"].flatten().tolist() == [0, 3, 0, 3]
    assert after["reward_parts", "fee"].flatten().tolist() == [0, -2, 0, -2]


def test_numeric_infos_are_entries():
    torch.manual_seed(0)
    env = make_env(infos="numeric")
    env.set_seed(7)
    steps = env.rollout(60, break_when_any_done=False)[0]
    expected = [step.info for step in play(7, steps["action"], CASES["numeric"])]
    assert any(info["conducts"] for info in expected)
    for key in expected[0]:
        assert steps["next", "info", key].flatten().tolist() == [info[key] for info in expected], key


def test_a_reset_takes_a_seed():
    env = TransformedEnv(make_env(), StepCounter())
    env.set_seed(3)
    assert_frames_equal(env.reset(seed=20), [play(20 + row, [0])[0].obs for row in range(4)])
    assert_frames_equal(env.reset()[:1], [play(20, [0] * 16)[15].obs])


@pytest.mark.parametrize(
    "make", [lambda: make_env(frame_skip=4), lambda: TransformedEnv(make_env(), FrameSkipTransform(4))]
)
def test_frame_skipping_stops_at_each_envs_ending(make):
    torch.manual_seed(0)
    env, repeats = make(), set()
    env.set_seed(7)
    for row, steps in enumerate(env.rollout(24, break_when_any_done=False)):
        pressed = []
        for step in steps:
            plain = play(7 + row, [*pressed, *[step["action"]] * 4])[len(pressed) :]
            plain = plain[: next((at + 1 for at, one in enumerate(plain) if one.terminated or one.truncated), 4)]
            pressed += [step["action"]] * len(plain)
            repeats.add(len(plain))
            after = step["next"]
            assert_frames_equal(after.unsqueeze(0), [plain[-1].next_obs])
            assert after["reward"].item() == pytest.approx(sum(one.reward for one in plain))
            assert (after["terminated"], after["truncated"]) == (plain[-1].terminated, plain[-1].truncated)
    assert repeats >= {1, 3, 4}


def test_a_game_that_is_restored_after_its_ending_plays_on():
    env = make_env(max_episode_steps=1)
    state = env.reset(seed=0).set("action", torch.zeros(4, dtype=torch.int64))
    snapshots = env.vector_env.snapshot()
    env.step(state.clone())
    env.vector_env.restore(snapshots)
    env.step(state)
    assert env.vector_env.throughput.steps == 8


def test_a_judge_that_raises_between_skipped_frames_loses_no_reward():
    calls = iter([1, 0, 10, 100, 1000, 1000, 1000])
    env = make_env(frame_skip=3, judge=lambda obs, rewards, ids: (rewards * 0 + 1 / next(calls), False))
    state = env.reset(seed=0).set("action", torch.zeros(4, dtype=torch.int64))
    with pytest.raises(ZeroDivisionError):
        env.step(state.clone())
    for expected in (1.11, 0.003):
        assert env.step(state.clone())["next", "reward"].flatten().tolist() == pytest.approx([expected] * 4)
    assert env.vector_env.throughput.steps == 4 * 6
