"""An argument does what it says, or raises."""

import numpy as np
import pytest
from level_internals import count_compiler_runs
from sample_levels import corridor
from vector_reference import make_vec

import nlewrap
from nlewrap import minihack

HUGE = range(10**30)


@pytest.mark.parametrize("name", ["level", "seeds", "snapshot", "start"])
def test_an_entry_outside_the_mask_is_refused(name):
    envs = make_vec(2, level=corridor(3))
    envs.reset(seed=0)
    value = {"level": corridor(4), "seeds": nlewrap.Seeds(1, 1)}.get(name, envs.snapshot(0)[0])
    mask, revision = np.array([True, False]), envs.revision
    with pytest.raises(ValueError, match=f"{name} has an entry for env 1, which is outside reset_mask"):
        envs.reset(options={name: [value, value], "reset_mask": mask})
    assert envs.revision == revision
    for given in (value, [value, None]):
        assert envs.reset(options={name: given, "reset_mask": mask})[1]["_seeds"].tolist() == [True, False]


def wizards():
    envs = make_vec(2, wizard=True)
    envs.reset(seed=0)
    return envs


TAKING_NUMBERS = {
    "seed": lambda given: wizards().reset(seed=given),
    "seed_pool": lambda given: make_vec(1, seed_pool=given),
    "actions": lambda given: make_vec(1, actions=given),
    "weights": lambda given: wizards().set_starts([None, None], given),
    "snapshots": lambda given: wizards().set_starts(given),
    "character": lambda given: make_vec(2, character=given),
    "level": lambda given: make_vec(2, level=given),
    "env_ids": lambda given: wizards().snapshot(given),
    "env_id": lambda given: wizards().send([0, 0], given),
    "reset_mask": lambda given: wizards().reset(options={"reset_mask": given}),
}


@pytest.mark.parametrize("name", TAKING_NUMBERS)
def test_no_mapping_set_or_huge_range_is_read(name):
    for given in ({0: 1, 1: 0}, {0, 1}, HUGE):
        with pytest.raises((TypeError, ValueError), match=name):
            TAKING_NUMBERS[name](given)


@pytest.mark.parametrize("kind", [set, dict.fromkeys])
def test_no_mapping_or_set_of_strings(kind):
    for call in (
        lambda: nlewrap.Game(kind(["glyphs"])),
        lambda: nlewrap.Game(options=kind(["color"])),
        lambda: make_vec(1, "nlewrap/MiniHack-Room-5x5-v0", observation_keys=kind(["glyphs"])),
        lambda: wizards().reset(options={"wizkit_items": kind(["pear", "apple"])}),
    ):
        with pytest.raises(TypeError, match="must be a sequence"):
            call()


def test_two_arguments_for_one_level():
    with pytest.raises(ValueError, match="give only one"):
        minihack.MiniHackSkill(des_file=corridor(3), level=corridor(4))


def test_a_maker_of_bad_levels_is_refused_at_the_first(monkeypatch):
    envs = make_vec(32, level=lambda core: f"{corridor(3)}GOLD: {core % 9999 + 1}, random\nSTAIRS\n")
    runs = count_compiler_runs(monkeypatch)
    with pytest.raises(ValueError, match="bad level from the level maker"):
        envs.reset()
    assert len(runs) <= 3
