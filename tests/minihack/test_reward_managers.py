"""Reward managers pay and end alike as rules, in Python and in MiniHack."""

import contextlib
import copy
import functools
import pickle
import types
import warnings

import gymnasium as gym
import minihack_oracle
import pytest
from compat_internals import SequentialAsNle, class_as_nle
from hypothesis import example, given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap import minihack, nethack
from nlewrap.minihack import LevelGenerator, MiniHackSkill, RewardManager
from nlewrap.minihack import reward_manager as ours
from nlewrap.rules import Rules, stat, task_reward

PRAY = chr(nethack.Command.PRAY)
ACTIONS = [ord(key) for key in f"hlyqes{PRAY}"]
SEEDS = minihack_oracle.seeds_of(1)


def _level():
    """From the left: lava, the start, a sink, an apple, an altar and the stairs."""
    level = LevelGenerator("L.K...")
    level.set_start_pos((1, 0))
    level.add_object("apple", "%", (3, 0))
    level.add_altar((4, 0), "neutral", "altar")
    level.add_stair_down((5, 0))
    return level.get_des()


SETTINGS = {"des_file": _level(), "actions": ACTIONS, "observation_keys": ("blstats",), "max_episode_steps": 14}
with MiniHackSkill(**SETTINGS) as _env:
    X, Y = _env.reset()[0]["blstats"][:2].tolist()

EVENTS = st.tuples(
    st.sampled_from(
        [
            *(("coordinate", (X + east, Y)) for east in range(4)),
            *(("message", [text]) for text in ("welcome", "sink", "solid", "?")),
            *(("location", text) for text in ("sink", "apple", "throne")),
            *(("positional", "sink", "quaff"), ("positional", "altar", "pray"), ("eat", "apple")),
        ]
    ),
    st.sampled_from([1, -0.5, 0.25, 8]),
    *[st.booleans()] * 3,
)
LISTS = st.tuples(
    st.sampled_from(["RewardManager", "SequentialRewardManager"]), st.lists(EVENTS, min_size=1, max_size=3)
)
MANAGERS = st.recursive(
    LISTS,
    lambda inner: st.tuples(
        st.just("GroupedRewardManager"), st.lists(st.tuples(inner, st.booleans(), st.booleans()), max_size=3)
    ),
    max_leaves=4,
)
PLAYS = st.lists(
    st.sampled_from(["l", "l", "l", "h", "s", "y", "qy", "qyy", "ey", f"{PRAY}y"]), min_size=4, max_size=14
).map("".join)


def build(module, plan):
    kind, members = plan
    manager = getattr(module, kind)()
    for member in members:
        if kind == "GroupedRewardManager":
            manager.add_reward_manager(build(module, member[0]), *member[1:])
        else:
            (name, *subject), *terms = member
            getattr(manager, f"add_{name}_event")(*subject, *terms)
    return manager


class InPython(MiniHackSkill):
    def _reward_fn(self, *arguments):
        return super()._reward_fn(*arguments)


def play(env, keys):
    """Each step's reward and status."""
    env.reset(options={"seeds": SEEDS})
    steps = []
    for key in keys:
        _, reward, terminated, truncated, info = env.step(ACTIONS.index(ord(key)))
        steps.append((reward, info["end_status"]))
        if terminated or truncated:
            break
    return steps


@pytest.fixture(scope="module")
def stock():
    with contextlib.closing(minihack_oracle.Stock("MiniHack-Skill-Custom-v0", **SETTINGS)) as env:
        yield env


def paid_by_column(env, before, action, now):
    return now[env._blstats_index][0] / 64


def with_function(manager):
    for member in getattr(manager, "reward_managers", ()):
        with_function(member)
    if hasattr(manager, "add_custom_reward_fn"):
        manager.add_custom_reward_fn(paid_by_column)
    return manager


def stays_complete(sequence):
    """MiniHack's sequences raise when they are asked again once they are complete."""

    class Sequence(sequence):
        def check_episode_end_call(self, *arguments):
            return self._check_complete() or super().check_episode_end_call(*arguments)

    return Sequence


def play_stock(stock, plan, keys, change=lambda manager: manager):
    theirs = minihack_oracle.minihack().reward_manager
    module = types.SimpleNamespace(
        **vars(theirs) | {"SequentialRewardManager": stays_complete(theirs.SequentialRewardManager)}
    )
    stock.env.reward_manager, steps = change(build(module, plan)), []
    stock.reset(SEEDS)
    for key in keys:
        steps.append(stock.step(ACTIONS.index(ord(key)))[1:])
        if steps[-1][1]:
            break
    return steps


def assert_all_three_agree(stock, plan, keys):
    with MiniHackSkill(reward_manager=build(ours, plan), **SETTINGS) as env:
        steps = play(env, keys)
    gym.make_vec("nlewrap/MiniHack-Skill-Custom-v0", reward_manager=build(ours, plan), **SETTINGS).close()  # no Python
    with InPython(reward_manager=build(ours, plan), **SETTINGS) as env:
        play(env, keys[::-1])  # which must leave nothing behind
        assert play(env, keys) == steps
    assert play_stock(stock, plan, keys) == steps
    module = types.SimpleNamespace(**vars(ours) | {"SequentialRewardManager": SequentialAsNle})
    with class_as_nle("MiniHackSkill")(reward_manager=with_function(build(module, plan)), **SETTINGS) as env:
        assert play(env, keys) == play_stock(stock, plan, keys, with_function)


@pytest.mark.slow
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(plan=MANAGERS, keys=PLAYS)
@example(("RewardManager", [(("positional", "sink", "quaff"), 1, True, True, False)]), "lqyysyqy")
@example(("RewardManager", [(("location", "sink"), 1, False, True, False)]), "h")
def test_random_managers(stock, plan, keys):
    assert_all_three_agree(stock, plan, keys)


@pytest.mark.long
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(plan=MANAGERS, keys=PLAYS)
def test_many_random_managers(stock, plan, keys):
    assert_all_three_agree(stock, plan, keys)


@pytest.mark.parametrize("name", ["eat", "wield", "wear", "kill"])
@pytest.mark.parametrize("thing", ["apple", "pear", "newt"])
def test_the_texts_are_minihacks(name, thing):
    plan = "RewardManager", [((name, thing),), (("amulet",),)]
    here, there = (build(module, plan).events for module in (ours, minihack_oracle.minihack().reward_manager))
    assert [vars(event) for event in here] == [vars(event) for event in there]


def reaching(*places):
    manager = RewardManager()
    for east in places:
        manager.add_coordinate_event((X + east, Y))
    return manager


def going_east(env, before, action, now):
    return 0 if before is None else int(now[env._blstats_index][0] - before[4][0]) / 4


def test_a_function_runs_in_python_and_is_stored_in_replays():
    manager = reaching(2)
    manager.add_custom_reward_fn(going_east)
    with gym.make("nlewrap/MiniHack-Skill-Custom-v0", reward_manager=manager, **SETTINGS) as env:
        assert play(env, "lhl") == [(0.25, 0), (-0.25, 0), (0.25, 0)]
        assert pickle.loads(pickle.dumps(env)).step(1)[1:3] == env.step(1)[1:3] == (1.25, True)
        assert [frame.reward for frame in env.unwrapped.snapshot().replay().frames()] == [0, 0.25, -0.25, 0.25, 1.25]
    with pytest.raises(TypeError, match="SyncVectorEnv"):
        gym.make_vec("nlewrap/MiniHack-Skill-Custom-v0", 2, reward_manager=manager, **SETTINGS)
    with pytest.raises(TypeError, match="rules="):
        MiniHackSkill(reward_manager=manager, rules=Rules(1), **SETTINGS)


def test_an_event_of_the_users_own():
    class Beside(minihack.Event):
        def check(self, env, previous_observation, action, observation):
            return self._set_achieved() if env.get_object_direction("altar") == ord("l") else 0

    manager = RewardManager()
    manager.add_event(Beside(5, False, True, False))
    with MiniHackSkill(reward_manager=manager, **SETTINGS) as env:
        assert play(env, "l") == [(0, 0)]
        snapshot = env.snapshot()
        assert play(env, "lll") == [(0, 0), (5, 2)]
        with pytest.raises(ValueError, match="progress in Python"):
            env.restore(snapshot)


def test_snapshots_carry_the_events():
    with MiniHackSkill(reward_manager=reaching(1, 2), **SETTINGS) as env:
        assert play(env, "lh") == [(1, 0), (0, 0)]
        snapshot = pickle.loads(pickle.dumps(env.snapshot()))
        env.reset()
        env.restore(snapshot)
        assert [env.step(1)[1:3] for _ in range(2)] == [(0, False), (1, True)]


CHANGES = {
    "moved": lambda env, goals: setattr(goals.events[0], "coordinates", (X + 2, Y)),
    "added": lambda env, goals: goals.add_coordinate_event((X + 1, Y), reward=3),
    "removed": lambda env, goals: goals.events.pop(),
    "replaced": lambda env, goals: setattr(env, "reward_manager", reaching(2)),
    "paid otherwise": lambda env, goals: setattr(goals.events[0], "reward", 7),
}


@pytest.mark.parametrize("make", [MiniHackSkill, functools.partial(nlewrap.NetHackVectorEnv, MiniHackSkill)])
def test_a_manager_that_runs_natively_refuses_changes_and_has_no_progress_to_read(make):
    env = make(reward_manager=(goals := reaching(1)), **SETTINGS)
    for name, change in (*CHANGES.items(), ("read", lambda env, goals: goals.events[0].achieved)):
        if name != "replaced" or isinstance(env, gym.Env):
            with pytest.raises(AttributeError, match="nlewrap run"):
                change(env, goals)
    free = copy.deepcopy(goals)
    CHANGES["moved"](None, free)
    assert not free.events[0].achieved
    assert play(MiniHackSkill(reward_manager=free, **SETTINGS), "ll") == [(0, 0), (1, 2)]
    assert play(InPython(reward_manager=goals, **SETTINGS), "l") == [(1, 2)]


def test_a_copied_env_refuses_them_too():
    env = pickle.loads(pickle.dumps(MiniHackSkill(reward_manager=reaching(1), **SETTINGS)))
    with pytest.raises(AttributeError, match="nlewrap run"):
        CHANGES["moved"](env, env.reward_manager)


@pytest.mark.parametrize("make", [InPython, class_as_nle("MiniHackSkill")])
@pytest.mark.parametrize(
    ("name", "rewards"), [("moved", [0, 1]), ("added", [4]), ("replaced", [0, 1]), ("paid otherwise", [7])]
)
def test_a_manager_that_runs_in_python_is_read_live(make, name, rewards):
    env = make(reward_manager=(goals := reaching(1)), **SETTINGS)
    env.reset(options={"seeds": SEEDS})
    CHANGES[name](env, goals)
    assert not env.reward_manager.events[0].achieved
    assert [env.step(ACTIONS.index(ord("l")))[1] for _ in rewards] == rewards
    assert env.reward_manager.events[0].achieved


def test_a_manager_too_large_for_rules_runs_in_python():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        MiniHackSkill(reward_manager=reaching(*range(1, 26)), **SETTINGS).close()
    with pytest.warns(UserWarning, match="runs in Python.*size limit"):
        env = MiniHackSkill(reward_manager=reaching(*[1] * 100), **SETTINGS)
    assert play(env, "l") == [(100, 2)]


def test_the_users_rules_lie_over_the_managers():
    rules = Rules({"task": 2 * task_reward, "east": stat("x") - X}, failure=task_reward > 5)
    with MiniHackSkill(reward_manager=reaching(1, 2), rules=rules, **SETTINGS) as env:
        assert play(env, "ll") == [(3, 0), (4, 2)]
    with MiniHackSkill(reward_win=6, rules=rules, **SETTINGS) as env:
        assert play(env, "llll")[-1] == (4, 1)
        with pytest.raises(AttributeError, match="can't set reward_win"):
            env.reward_win = 1
        assert env.reward_win == 6


def test_envs_that_share_a_manager_keep_their_own_progress():
    manager = reaching(1, 2)
    manager.add_custom_reward_fn(lambda *frames: 0)
    arguments = {"reward_manager": manager, **SETTINGS}
    with pytest.raises(TypeError, match=r'reward manager.*vectorization_mode="sync"'):
        gym.make_vec("nlewrap/MiniHack-Skill-Custom-v0", 2, **arguments)
    with contextlib.closing(gym.make_vec("nlewrap/MiniHack-Skill-Custom-v0", 2, "sync", **arguments)) as envs:
        envs.reset(options={"seeds": SEEDS})
        assert envs.step([1, 1])[1].tolist() == [1, 1]
        with MiniHackSkill(**arguments):
            assert envs.step([1, 0])[2].tolist() == [True, False]
    with MiniHackSkill(**arguments) as env:
        assert play(env, "l") == [(1, 0)]
        assert env.reward_manager is manager
