"""`ReplayDataset` in a real `DataLoader`, and examples/behaviour_cloning.py."""

import collections
import importlib
import pickle
import platform
import re
import runpy
import sys
from pathlib import Path

import needs
import pytest
from recorded_games import assert_same_games, record, steps_by_game

from nlewrap.dataset import ReplayDataset

torch = needs.module("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return folder, record(folder, ("glyphs",))


@pytest.mark.parametrize("workers", [1, 3])
def test_workers_give_what_the_env_gave_in_unbroken_rows(recorded, workers):
    loader = torch.utils.data.DataLoader(ReplayDataset(recorded[0], ("glyphs",), 2, 16), None, num_workers=workers)
    assert_same_games(steps_by_game(loader), recorded[1])


def test_workers_and_ranks_share_the_games_out(recorded):
    """The data set is made before the process group, and one rank's workers are not in that group at all."""
    store = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeStore
    pickled, steps = pickle.dumps(ReplayDataset(recorded[0], ("glyphs",), 2, 16)), collections.Counter()
    for rank, (start, workers) in enumerate([("fork", 3), ("spawn", 1), (None, 0)]):
        loader = torch.utils.data.DataLoader(
            pickle.loads(pickled), None, num_workers=workers, multiprocessing_context=start
        )
        torch.distributed.init_process_group("fake", rank=rank, world_size=3, store=store())
        try:
            for batch in loader:
                steps.update(batch["gameids"][batch["gameids"] > 0].tolist())
        finally:
            torch.distributed.destroy_process_group()
    assert steps == {gameid: len(game["rewards"]) for gameid, game in recorded[1].items()}


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_set_epoch_reaches_persistent_workers(recorded, start):
    dataset = ReplayDataset(recorded[0], (), 1, 99)
    loader = torch.utils.data.DataLoader(
        dataset, None, num_workers=1 + (start == "fork"), persistent_workers=True, multiprocessing_context=start
    )
    orders = []
    for epoch in (0, 1, 5, 0):
        dataset.set_epoch(epoch)
        through_loader, direct = ([batch["gameids"].tolist() for batch in source] for source in (loader, dataset))
        assert through_loader == direct
        orders.append(str(direct))
    assert len(set(orders)) == 3


def test_a_rank_lasts_only_as_long_as_its_group(recorded):
    store = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeStore
    torch.distributed.init_process_group("fake", rank=1, world_size=3, store=store())
    try:
        dataset = ReplayDataset(recorded[0], ("glyphs",), 2, 16)
        pickled = pickle.dumps(dataset)
        assert (dataset.rank, dataset.world_size) == (1, 3)
    finally:
        torch.distributed.destroy_process_group()
    for one in (dataset, pickle.loads(pickled)):
        assert_same_games(steps_by_game(one), recorded[1])


def test_the_example_learns_something_of_a_held_out_game(monkeypatch, capsys):
    script, threads = str(Path(__file__).parents[2] / "examples" / "behaviour_cloning.py"), torch.get_num_threads()
    if platform.machine() != "x86_64":
        pytest.skip("the bot played on x86-64")
    monkeypatch.setattr(sys, "argv", [script, "--updates", "60", "--most-keys", "2000"])
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        torch.set_num_threads(threads)
    report = capsys.readouterr().out.splitlines()[0]
    accuracy, *baselines = map(float, re.findall(r"([\d.]+)%", report))
    assert "2,000 keys" in report
    assert accuracy > max(baselines)
