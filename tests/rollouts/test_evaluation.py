"""`evaluate`, checked against single envs, and `summarize`, against tables of statistics."""

import copy
import functools
import itertools
import math
import pickle
import signal

import gymnasium as gym
import internals
import numpy as np
import pytest
from collecting import AS_THE_JUDGE, SETTINGS, TASK, judge, make_envs
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap import Outcome, evaluate, summarize
from nlewrap.env.tasks import NetHackScout

run = functools.partial(evaluate, TASK, **SETTINGS)


class SeededPolicy:
    """Each episode's actions come from its seed."""

    def __init__(self):
        self.generators = {}

    def on_start(self, env_ids, seeds):
        self.generators.update(zip(env_ids.tolist(), map(np.random.default_rng, seeds), strict=True))

    def __call__(self, obs, env_ids):
        actions = [
            (self.generators[env].integers(9) + x) % 9 for env, x in zip(env_ids, obs["blstats"][:, 0], strict=True)
        ]
        for array in (*obs.values(), env_ids):
            array[...] = 0
        return actions


def alone(seed, options=None, **changes):
    """The outcome, and the frames."""
    env, policy, rewards = NetHackScout(**SETTINGS | changes), SeededPolicy(), []
    obs, reset_info = env.reset(seed=seed, options=options)
    frames = [obs]
    policy.on_start(np.array([0]), [seed])
    while True:
        (action,) = policy({"blstats": frames[-1]["blstats"][None].copy()}, np.array([0]))
        obs, reward, terminated, truncated, info = env.step(action)
        frames.append(obs)
        rewards.append(reward)
        if terminated or truncated:
            total = functools.reduce(float.__add__, rewards)
            return Outcome(seed, total, len(rewards), terminated, truncated, info, None, reset_info), frames


@given(st.lists(st.integers(0, 30) | st.just(2**70), max_size=10), st.integers(1, 5))
@settings(derandomize=True, max_examples=8, deadline=None)
def test_each_outcome_is_the_single_envs(seeds, num_envs):
    # A linear penalty counts the steps in which no time passed, which NLE carries from one episode to the next.
    changes = {"character": "@", "penalty_mode": "linear", "max_episode_steps": 12}
    policy = SeededPolicy()
    outcomes = run(policy, iter(seeds), num_envs, on_start=policy.on_start, **changes)
    for seed, outcome in zip(seeds, outcomes, strict=True):
        expected, frames = alone(seed, **changes)
        assert outcome == expected
        assert expected.reset_info.items() >= outcome.reset_info.items() and "role" in outcome.reset_info
        np.testing.assert_equal([frame.obs for frame in outcome.replay], frames)


def test_both_endings_a_progress_bar_and_pickles(capsys):
    policy = SeededPolicy()
    outcomes = run(policy, range(12), 4, on_start=policy.on_start, progress=True)
    assert "12/12" in capsys.readouterr().err
    assert outcomes == [alone(seed)[0] for seed in range(12)]
    assert {(one.terminated, one.truncated) for one in outcomes} >= {(True, False), (False, True)}
    loaded = pickle.loads(pickle.dumps(outcomes))
    assert loaded == outcomes and loaded[3].replay.keys == outcomes[3].replay.keys
    run(lambda obs, ids: ids * 0, [1])
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("arguments", [{"copy": False}, {"autoreset_mode": "SameStep", "batch_size": 2}])
@pytest.mark.parametrize("seeds", [range(2), range(7)])
def test_a_vector_env_of_the_callers(arguments, seeds):
    envs, policy = make_envs(**arguments), SeededPolicy()

    def looking(obs, env_ids):
        assert np.array_equal(envs.observe("blstats", env_ids=env_ids)["blstats"], obs["blstats"])
        return policy(obs, env_ids)

    assert evaluate(envs, looking, seeds, on_start=policy.on_start) == [alone(seed)[0] for seed in seeds]
    with pytest.raises(nlewrap.CallOrderError, match="may look"):
        evaluate(envs, lambda obs, ids: envs.reset(), seeds)


def test_options_for_all_seeds_or_for_each():
    def options(seed):
        return {"seeds": nlewrap.Seeds(seed, 5)} if seed % 2 else {}

    policy = SeededPolicy()
    outcomes = run(policy, range(5), 2, on_start=policy.on_start, options=options)
    assert outcomes == [alone(seed, options(seed))[0] for seed in range(5)]
    outcomes = run(policy, range(3), 2, on_start=policy.on_start, options=options(1))
    assert {outcome.replay.seeds for outcome in outcomes} == {nlewrap.Seeds(1, 5)}


def test_a_judges_verdicts_are_in_the_outcomes_and_their_replays():
    policy = SeededPolicy()
    for outcome in run(policy, range(8), 3, on_start=policy.on_start, judge=judge):
        assert outcome == alone(outcome.seed, rules=AS_THE_JUDGE)[0]
        assert sum(frame.reward for frame in outcome.replay) == pytest.approx(outcome.episode_return)


@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_outcomes_have_the_games_record_and_the_rewards_parts(infos):
    policy, changes = SeededPolicy(), {"infos": infos, "rules": nlewrap.rules.Rules({"time": nlewrap.rules.steps})}
    outcomes = run(policy, range(8), 3, on_start=policy.on_start, **changes)
    assert outcomes == [alone(seed, **changes)[0] for seed in range(8)]
    assert any(outcome.info.get("deepest_level") == 1 for outcome in outcomes)
    assert summarize(outcomes).overall.episodes == 8


def test_an_error_leaves_the_caller_the_outcomes_before_it():
    policy, outcomes = SeededPolicy(), []
    with pytest.raises(TypeError, match="judge") as caught:
        run(
            policy,
            range(5),
            1,
            on_start=policy.on_start,
            on_outcome=outcomes.append,
            judge=lambda obs, rewards, ids: (rewards, False) if len(outcomes) < 2 else None,
        )
    assert caught.value.finished == outcomes == [alone(0)[0], alone(1)[0]]


def test_ctrl_c_leaves_the_caller_the_outcomes_before_it():
    def on_start(env_ids, seeds):
        if 3 in seeds:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as caught:
        run(lambda obs, ids: ids * 0, range(5), 1, on_start=on_start)
    assert [outcome.seed for outcome in caught.value.finished] == [0, 1, 2]


def corridor(width):
    level = nlewrap.minihack.LevelGenerator(w=width, h=2)
    level.set_start_pos((0, 0))
    level.add_goal_pos((width - 1, 0))
    return level.get_des()


@given(st.lists(st.tuples(st.sampled_from([None, 3, 5]), st.sampled_from([None, "pear", "kelp frond"])), max_size=7))
@settings(derandomize=True, max_examples=15, deadline=None)
def test_no_seeds_level_or_wishes_pass_to_another(choices):
    def options(seed):
        width, wish = choices[seed]
        return {"level": width and corridor(width), "wizkit_items": wish and [wish]}

    arguments = {"options": options, "level": corridor(8), "wizard": True, "observation_keys": ("inv_strs",)}
    for num_envs in (1, 3):
        east = lambda obs, ids: np.full(len(ids), 2)  # noqa: E731
        outcomes = evaluate("NetHackStaircase-v0", east, range(len(choices)), num_envs, **arguments)
        for (width, wish), outcome in zip(choices, outcomes, strict=True):
            inventory = next(iter(outcome.replay)).obs["inv_strs"].tobytes().decode()
            assert outcome.replay.level.source == corridor(width or 8)
            assert [name for name in ("pear", "kelp frond") if name in inventory] == [wish] * bool(wish)


def cores(*arguments, **keywords):
    outcomes = evaluate(*arguments[:1], lambda obs, ids: ids * 0, *arguments[1:], **keywords)
    return [outcome.replay.seeds.core for outcome in outcomes]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=9), st.lists(st.integers(0, 40), max_size=6), st.integers(1, 4))
@settings(derandomize=True, max_examples=25, deadline=None)
def test_different_seeds_play_different_games_of_a_pool(pool, seeds, num_envs):
    play = functools.partial(cores, TASK, seeds, seed_pool=pool, max_episode_steps=1, observation_keys=("blstats",))
    if len(set(seeds)) > len(set(pool)):
        with pytest.raises(ValueError, match=f"has {len(set(pool))} games") as caught:
            play(num_envs)
        assert caught.value.finished == []
        return
    played = play(num_envs)
    assert set(played) <= set(pool) and played == play(1)
    assert len(set(played)) == len(set(seeds)) == len(set(zip(seeds, played, strict=True)))


def test_a_pool_is_played_whole_by_default_and_can_be_shared_out():
    held_out = {"seed_pool": range(100, 110), "max_episode_steps": 1}
    assert cores(NetHackScout, **held_out) == cores(make_envs(**held_out)) == list(range(100, 110))
    assert cores(nlewrap.NetHackVectorEnv(NetHackScout, 2, **held_out)) == list(range(100, 110))
    assert cores(TASK, range(5, 10), **held_out) == list(range(105, 110))
    assert cores(gym.make_vec("nlewrap/MiniHack-Room-5x5-v0", 2, seeds=[7, 8, 9], max_episode_steps=1)) == [7, 8, 9]
    assert cores(TASK, range(20), options={"seeds": nlewrap.Seeds(1, 1)}, **held_out) == [1] * 20


@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_an_engine_fault_ends_one_episode(infos):
    envs, policy = make_envs(2, infos=infos), SeededPolicy()

    def on_start(env_ids, seeds):
        policy.on_start(env_ids, seeds)
        if 1 in seeds:
            internals.inject(envs, "segfault", env_id=1)

    with pytest.warns(nlewrap.EngineWarning):
        outcomes = evaluate(envs, policy, range(3), on_start=on_start)
    assert outcomes[1].truncated and outcomes[1].replay.fault
    assert outcomes[::2] == [alone(seed, infos=infos)[0] for seed in (0, 2)]
    assert summarize(outcomes).by_cause["engine error"].episodes == 1


@pytest.mark.parametrize(
    "env_id", ["NetHackScout-v0", "nlewrap/NetHackScout", f"nlewrap:{TASK}", gym.spec(TASK), NetHackScout]
)
def test_each_way_to_name_a_task(env_id):
    policy = SeededPolicy()
    assert evaluate(env_id, policy, [3], on_start=policy.on_start, **SETTINGS) == [alone(3)[0]]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"seeds": 100}, TypeError, r"range\(100\)"),
        ({"seeds": {3: {"start": None}}}, TypeError, "not dict"),
        ({"seeds": b"12"}, TypeError, "not bytes"),
        ({"seeds": range(2**64)}, ValueError, "number of seeds"),
        ({"options": lambda seed: None}, TypeError, "for seed 0 it returned None"),
        ({"seeds": [0, 1], "level": [corridor(3), corridor(4)]}, TypeError, "one for all"),
        ({"seeds": [-1]}, ValueError, "each seed"),
        ({"num_envs": 0}, ValueError, "num_envs"),
        ({"policy": None}, TypeError, "policy"),
        ({"policy": lambda obs, ids: [0.5]}, ValueError, "policy's actions"),
        ({"on_start": 3}, TypeError, "on_start"),
        ({"options": 3}, TypeError, "options"),
        ({"options": {"buffers": {}}}, ValueError, "buffers"),
        ({"options": {"nonsense": 1}}, ValueError, "nonsense"),
        ({"seeds": [0, 1], "character": ["val", "wiz"]}, TypeError, "one string"),
        ({"copy": False}, TypeError, "copy"),
        ({"seeds": [], "observation_keys": ["nonsense"]}, ValueError, "nonsense"),
        ({"env_id": "CartPole-v1"}, ValueError, "not one of nlewrap's"),
        ({"env_id": None}, TypeError, "an id such as"),
    ],
)
def test_bad_arguments(changes, error, message):
    with pytest.raises(error, match=message):
        evaluate(**{"env_id": TASK, "policy": lambda obs, ids: ids * 0, "seeds": [0], **changes})


def test_envs_that_are_refused():
    with pytest.raises(TypeError, match="rules, num_envs can't be given"):
        evaluate(make_envs(), len, [0], 4, rules=None)
    with pytest.raises(TypeError, match="one string"):
        evaluate(make_envs(2, character=["val", "wiz"]), len, [0])
    with pytest.raises(TypeError, match="bypass the wrapper"):
        evaluate(gym.wrappers.vector.RecordEpisodeStatistics(make_envs()), len, [0])


# ---- Summaries


def made_up(episode_return=0.0, role="val", end_status=1, killer=None):
    info = {"end_status": end_status, "killer": killer, "score": 7, "depth": 2}
    return Outcome(0, episode_return, 10, end_status > 0, end_status < 0, info, None, {"role": role})


@pytest.mark.parametrize(
    ("count", "quantile"), [(2, 12.7062), (3, 4.3027), (10, 2.2622), (121, 1.9799), (5000, 1.9604)]
)
def test_means_have_students_interval(count, quantile):
    values = np.random.default_rng(0).exponential(size=count)
    margin = quantile * values.std(ddof=1) / math.sqrt(count)
    value, low, high = summarize(map(made_up, values)).overall.episode_return
    assert (value, value - low, high - value) == pytest.approx((values.mean(), margin, margin), rel=1e-4)


@pytest.mark.parametrize(
    ("wins", "count", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (20, 20, 0.8389, 1)]
)
def test_rates_have_wilsons_interval(wins, count, low, high):
    summary = summarize([made_up(end_status=2)] * wins + [made_up()] * (count - wins))
    assert summary.overall.success == pytest.approx((wins / count, low, high), abs=1e-4)


def test_groups_and_their_table():
    summary = summarize(
        [
            made_up(9, "wiz", 2),
            made_up(4, end_status=-1),
            made_up(),
            *(made_up(n, killer="killed by a newt") for n in (1, 3)),
        ]
    )
    assert [(role, group.episodes) for role, group in summary.by_role.items()] == [("val", 4), ("wiz", 1)]
    assert list(summary.by_cause) == ["killed by a newt", "success", "terminated", "truncated"]
    newt = summary.by_cause["killed by a newt"]
    assert [one.value for one in (newt.share, newt.episode_return, newt.length, newt.score, newt.depth)] == [
        0.4,
        2,
        10,
        7,
        2,
    ]
    assert math.isnan(summary.by_role["wiz"].episode_return.low)
    (line,) = (line for line in str(summary).splitlines() if "newt" in line)
    assert "40.0% (11.8% to 76.9%)" in line and "2.00 (-10.71 to 14.71)" in line
    assert str(copy.deepcopy(summary)) == str(summary)
    assert "and 2 more" in str(summarize(made_up(killer=str(number)) for number in range(12)))
    with pytest.raises(ValueError, match="no outcomes"):
        summarize([])
    with pytest.raises(TypeError, match="not float"):
        summarize(itertools.repeat(1.0))
