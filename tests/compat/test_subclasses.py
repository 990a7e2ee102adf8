"""Subclasses under `nlewrap run`, beside the same ones on the real packages."""

import importlib
import inspect
import random

import minihack_oracle
import needs
import oracle
import pytest
from compat_internals import class_as_nle, is_hooked

import nlewrap

TASKS = ["NetHackStaircasePet", "NetHackChallenge", "MiniHackKeyRoom5x5Fixed", "MiniHackEat", "MiniHackSokoban4a"]
# These make the frames or the level, in ways that are ours to choose.
UNCOMPARED = {"__init__", "get_screen_description"}


def real_class(name):
    needs.nle()
    minihack_oracle.minihack()
    return getattr(importlib.import_module(class_as_nle(name).__module__), name)


def methods_of(task):
    theirs = [one for one in task.__mro__ if one.__module__.split(".")[0] in ("nle", "minihack")]
    return {name for one in theirs for name, member in vars(one).items() if inspect.isfunction(member)} - UNCOMPARED


def watched(parent, names, called):
    def watch(name):
        def method(self, *arguments, **named):
            called.add(name)
            return getattr(super(Watched, self), name)(*arguments, **named)

        return method

    Watched = type("Watched", (parent,), {name: watch(name) for name in names})
    return Watched


def play(env):
    """One episode, the same on both."""
    seeds, rng, steps = nlewrap.Seeds(1, 2), random.Random(0), []
    if isinstance(env.nethack, nlewrap.nethack.Nethack):
        type(env.nethack).set_initial_seeds(env.nethack, seeds.core, seeds.disp)
    else:
        oracle.seed_nle(env.nethack, seeds)
    env.reset()
    while not steps or not steps[-1][2]:
        obs, *rest = env.step(rng.randrange(min(len(env.actions), 10)))
        steps.append(({key: array.tobytes() for key, array in obs.items()}, *rest))
    env.close()
    return steps


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TASKS)
def test_every_method_that_the_real_one_calls_is_called(name):
    real, calls = real_class(name), (set(), set())
    steps = 1500 if "Key" in name else 40
    expected, ours = (
        play(watched(parent, methods_of(real), called)(max_episode_steps=steps))
        for parent, called in zip((real, class_as_nle(name)), calls, strict=True)
    )
    assert {"_quit_game", "_perform_known_steps", "_in_moveloop"} <= calls[0]
    assert ("_index_to_dir_action" in calls[0]) == ("Key" in name)
    assert calls[0] - calls[1] == set()
    assert ours == expected


@pytest.mark.parametrize("name", TASKS)
def test_a_subclass_can_have_any_attribute_that_it_could_there(name):
    """The candidates are all of the names that our own envs have."""
    task, real = class_as_nle(name), real_class(name)(max_episode_steps=9)
    real.reset()
    ours = getattr(nlewrap.minihack.envs if "Mini" in name else nlewrap.env.tasks, name)()
    names = {*dir(ours), *dir(task)} - {*dir(real), "_has_succeeded"}
    names = {one for one in names if not one.startswith("__")}
    assert {"level", "prompt", "messages", "_core"} <= names

    class Mine(task):
        def __init__(self):
            vars(self).update(dict.fromkeys(names, "before"))
            super().__init__(max_episode_steps=9)
            assert {getattr(self, one) for one in names} == {"before"}
            for one in names:
                setattr(self, one, "after")

    assert play(Mine()) == play(task(max_episode_steps=9))


def test_the_classes_have_the_ancestors_of_the_real_ones():
    def names(task):
        return list(
            dict.fromkeys(one.__name__ for one in task.__mro__ if one.__module__.split(".")[0] in ("nle", "minihack"))
        )

    assert names(class_as_nle("MiniHackRoom5x5")) == names(real_class("MiniHackRoom5x5"))


@pytest.mark.parametrize(
    ("name", "value", "check"),
    [
        ("obs_crop_h", 3, lambda step: step[0]["chars_crop"].shape == (3, 9)),
        ("penalty_step", -2, lambda step: step[1] == -2),
        ("actions", b"l", lambda step: step[1] == 0),
        ("_max_episode_steps", 1, lambda step: step[2]),
        ("_steps", 299, lambda step: step[2]),
        ("_reward_fn", lambda *arguments: 5, lambda step: step[1] == 5),
    ],
)
def test_an_attribute_that_is_set_in_play_takes_effect(name, value, check):
    env = class_as_nle("MiniHackRoom15x15")()
    env.seed(1, 1), env.reset()
    assert not is_hooked(env) and not check(env.step(0))
    env.seed(1, 1), env.reset()
    setattr(env, name, value)
    assert check(env.step(0))


def test_a_patch_of_an_ancestor_counts_from_the_next_episode(monkeypatch):
    env = class_as_nle("NetHackScore")()
    with monkeypatch.context() as patch:
        patch.setattr(class_as_nle("NetHack"), "_reward_fn", lambda *arguments: 3)
        env.reset()
        assert env.step(0)[1] == 2.99
    env.reset()
    assert not is_hooked(env) and env.step(0)[1] == -0.01


def test_a_subclass_that_finds_its_levels_itself(tmp_path):
    (tmp_path / "mine.des").write_text(nlewrap.minihack.LevelGenerator(w=4, h=3).get_des())

    class FromMyFolder(class_as_nle("MiniHackNavigation")):
        def _patch_nhdat(self, des_file):
            super()._patch_nhdat(str(tmp_path / des_file))

    env = FromMyFolder(des_file="mine.des")
    assert (env.reset()[0]["chars"] == ord(".")).sum() == 11 and not is_hooked(env)


def test_a_subclass_that_changes_minigrids_layouts():
    needs.module("minigrid")

    class NoDoors(class_as_nle("MiniHackMultiRoomN2")):
        def get_env_map(self, env):
            rows, start, goal, _ = super().get_env_map(env)
            return rows.replace("+", "{"), start, goal, []

    assert ord("{") in NoDoors().reset()[0]["chars"]


def test_a_subclass_that_chooses_boxobans_puzzles(tmp_path):
    (folder := tmp_path / "unfiltered" / "train").mkdir(parents=True)
    (folder / "0.txt").write_text("; 0\n#####\n#@$.#\n#####\n")

    class WithGold(class_as_nle("BoxoHack")):
        def get_lvl_gen(self):
            level = super().get_lvl_gen()
            level.add_gold(5, (1, 1))
            return level

    env = WithGold(puzzles=tmp_path)
    assert env.reset()[0]["blstats"][nlewrap.nethack.NLE_BL_GOLD] >= 5
    assert env.step(1)[1:3] == (1, True)


def test_what_has_no_counterpart_says_what_to_use():
    with pytest.raises(AttributeError, match="savedir"):
        class_as_nle("NetHackScore")().nethack._vardir  # noqa: B018
