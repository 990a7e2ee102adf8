"""The levels that come from arguments, from MiniGrid and from Boxoban's files."""

import contextlib
import pickle
import re
import sys

import child
import gymnasium as gym
import minihack_oracle
import needs
import numpy as np
import pytest
from minihack_oracle import PUZZLES, seeds_of

from nlewrap.minihack import envs

pytestmark = pytest.mark.filterwarnings("ignore:.*MiniGrid.* is out of date")


def source_of(env, core):
    env.reset(options={"seeds": seeds_of(core)})
    return env.unwrapped.level.source


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("MiniHackRoom", {"size": 11, "random": False, "n_trap": 2}),
        ("MiniHackMazeWalk", {"w": 76, "h": 21, "premapped": True}),
        ("MiniHackMazeWalk", {"w": 7, "h": 13, "premapped": False}),
        ("MiniHackKeyRoom", {"room_size": 9, "subroom_size": 3, "lit": False}),
        ("MiniHackRiver", {"narrow": True, "n_boulder": 0, "n_monster": 3}),
        ("MiniHackFightCorridor", {"lit": False}),
    ],
)
def test_classes_that_take_a_levels_measures(name, arguments):
    minihack_oracle.minihack()
    theirs = getattr(sys.modules[envs.modules()[name]], name)
    with (
        contextlib.closing(minihack_oracle.Stock(theirs, **arguments)) as stock,
        getattr(envs, name)(**arguments) as ours,
    ):
        assert source_of(ours, 0) == stock.source
        assert ours._max_episode_steps == stock.env._max_episode_steps


def assert_layouts_are_minihacks(name, cores):
    needs.module("minigrid")
    with minihack_oracle.both(f"MiniHack-{name}-v0") as (ours, stock):
        for core in cores:
            stock.env.minigrid_env.unwrapped.np_random = np.random.default_rng(core)
            assert source_of(ours, core) == stock.env.get_env_desc()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MultiRoom-N6-Extreme", "SimpleCrossingS11N5"])
def test_minigrids_layouts(name):
    assert_layouts_are_minihacks(name, [*range(10), 2**64 - 2])


@pytest.mark.long
@pytest.mark.parametrize("name", ["MultiRoom-N2", "MultiRoom-N4-Lava", "MultiRoom-N10", "LavaCrossingS19N17"])
def test_many_of_minigrids_layouts(name):
    assert_layouts_are_minihacks(name, range(100))


def test_a_grid_that_no_level_can_hold_is_refused():
    needs.module("minigrid")
    with pytest.raises(ValueError, match="has a key"):
        envs.MiniGridHack(env_name="MiniGrid-DoorKey-5x5-v0")


@pytest.mark.slow
def test_neither_minihack_nor_nle_is_needed_and_minigrid_is_asked_for():
    code = """
        import sys
        sys.modules.update(minihack=None, nle=None, minigrid=None)
        import gymnasium as gym, nlewrap
        gym.make("MiniHack-Quest-Easy-v0").reset()
        gym.make("MiniHack-MultiRoom-N2-v0")
    """
    assert b"pip install minigrid" in child.run(code).stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["MultiRoom-N2-Extreme", "Boxoban-Hard"])
def test_a_level_makers_pickle_names_nothing_private(name, puzzles):
    needs.module("minigrid")
    with gym.make(f"nlewrap/MiniHack-{name}-v0", **{"puzzles": puzzles} if "Boxoban" in name else {}) as env:
        data = pickle.dumps(env, 0)
        assert re.findall(rb"nlewrap[.\w]*\._(?:\w+_levels|minigrid)", data) == []
        assert source_of(pickle.loads(data), 5) == source_of(env, 5)


def boxoban(folder, *files):
    (folder / "hard").mkdir(exist_ok=True, parents=True)
    for number, data in enumerate(files):
        (folder / "hard" / f"{number}.txt").write_bytes(data)
    return gym.make("nlewrap/MiniHack-Boxoban-Hard-v0", puzzles=folder)


def test_puzzle_files_as_people_save_them(tmp_path):
    clean = PUZZLES.encode()
    second = clean.index(b"; 1")
    forms = [
        [clean],
        [b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")],
        [clean.rstrip()],
        [clean[:second], b"", clean[second:]],
    ]
    results = []
    for number, files in enumerate(forms):
        with pickle.loads(pickle.dumps(boxoban(tmp_path / str(number), *files))) as env:
            results.append([source_of(env, core) for core in range(3)])
    assert len(set(results[0])) == 2
    assert results == [results[0]] * len(forms)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"; 0\n#@$x.#\n", r"0.txt, puzzle 0 .*'x'"),
        (b"; 0\n#$.#\n", "one player"),
        (b"#@$.#\n", "no file of puzzles"),
        (PUZZLES.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_puzzle_is_named(tmp_path, data, cause):
    with pytest.raises(ValueError, match=cause):
        boxoban(tmp_path, data).reset()


def test_where_the_puzzles_are_looked_for(tmp_path, monkeypatch, puzzles):
    with pytest.raises(FileNotFoundError, match="google-deepmind/boxoban-levels"):
        boxoban(tmp_path)
    monkeypatch.setenv("NLEWRAP_BOXOBAN", str(puzzles))
    with gym.make("nlewrap/MiniHack-Boxoban-Medium-v0") as env:
        assert "boulder" in source_of(env, 0)
