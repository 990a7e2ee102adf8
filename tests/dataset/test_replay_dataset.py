"""From a vector env's `record=` to batches that have what the env gave."""

import json
import pickle
import pickletools
import shutil
import threading
import time
from itertools import islice
from pathlib import Path

import key_logs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorded_games import assert_same_games, record, save_game, steps_by_game
from replay_internals import games_verified, pass_every_game, with_other_keys

import nlewrap
from nlewrap.dataset import ReplayDataset, index_replays
from nlewrap.rules import Rules, change, stat

KEYS = ("glyphs", "blstats", "inv_strs", "tty_chars")
ENDS_EARLY = Rules(reward={"time": change(stat("time"))}, failure=stat("time") > 8 + stat("dex"))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    games = record(folder, KEYS, rules=ENDS_EARLY, character="@", max_episode_steps=40)
    assert len({len(game["rewards"]) for game in games.values()}) > 3
    return folder, games


def order_of(dataset):
    ids = np.concatenate([batch["gameids"] for batch in dataset], axis=1)
    return [gameid for gameid in dict.fromkeys(ids.T.ravel().tolist()) if gameid]


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    batch_size=st.sampled_from([1, 2, 5, 20]),
    seq_length=st.sampled_from([1, 7, 40, 100]),
    seed=st.integers(0, 9),
    num_threads=st.integers(1, 3),
)
def test_batches_have_what_the_env_gave(recorded, **arguments):
    folder, games = recorded
    assert_same_games(steps_by_game(ReplayDataset(folder, KEYS, **arguments)), games)


def test_keys_that_were_not_recorded(recorded):
    dataset = ReplayDataset(recorded[0], nlewrap.OBSERVATION_KEYS, 2, 9, gameids=[2, 1])
    for gameid, game in steps_by_game(dataset).items():
        frames = list(nlewrap.Replay.load(dataset.paths[gameid]).frames(nlewrap.OBSERVATION_KEYS))[:-1]
        for key in nlewrap.OBSERVATION_KEYS:
            np.testing.assert_array_equal(game[key], [frame.obs[key] for frame in frames], key)


def judge(obs, rewards, env_ids):
    return rewards + obs["blstats"][:, 0], obs["blstats"][:, 20] > 9


def start_from_other_games(envs):
    game = nlewrap.Game(("blstats",), character="wiz-elf-cha-fem")
    game.reset(nlewrap.Seeds(1, 2))
    for key in b"ss":
        game.step(key)
    envs.set_starts([game.snapshot(), None])
    return envs.reset(seed=0)[0]


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        (("blstats",), {"judge": judge}),
        (("glyphs_crop", "tty_chars_crop"), {"obs_crop_h": 3, "obs_crop_w": 5}),
        (("screen_descriptions",), {"descriptions": "nle"}),
        (("blstats", "tty_chars"), {"prepare": start_from_other_games, "max_episode_steps": 7}),
        (("glyphs_crop", "message"), {"env_id": "MiniHack-Room-Random-5x5", "max_episode_steps": 12}),
        (("chars",), {"env_id": "MiniHack-HideNSeek", "max_episode_steps": 12}),
    ],
    ids=["a judge", "crops", "NLE's descriptions", "starts", "a level", "a new level for each episode"],
)
def test_each_kind_of_episode(tmp_path, keys, arguments):
    games = record(tmp_path, keys, steps=30, num_envs=2, **arguments)
    dataset = ReplayDataset(tmp_path, batch_size=2, seq_length=8)
    assert_same_games(steps_by_game(dataset), games)
    assert_outcomes_can_be_rebuilt(dataset)


@key_logs.as_recorded
def test_a_game_that_ends_in_a_fault_has_its_steps(tmp_path):
    log = key_logs.load("faults/panic")
    game, _ = log.start(("message",))
    with pytest.raises(nlewrap.EngineError) as caught:
        for key in log.keys:
            game.step(key)
    caught.value.replay.save(tmp_path / "fault.replay")
    dataset = ReplayDataset(tmp_path, batch_size=1, seq_length=1000)
    steps = steps_by_game(dataset)[1]
    assert steps["keypresses"].tobytes() == caught.value.replay.keys
    assert steps["truncated"][-1]
    assert "NetHack failed" in dataset.outcomes[1]["engine_error"]


def assert_outcomes_can_be_rebuilt(dataset):
    recorded = dataset.outcomes
    for path in dataset.folder.glob("*.jsonl"):
        path.unlink()
    assert ReplayDataset(dataset.folder).outcomes == recorded


def test_the_order_is_that_of_the_seed_and_the_epoch(recorded):
    dataset = ReplayDataset(recorded[0], (), 3, 50, seed=1)
    first = order_of(dataset)
    assert order_of(pickle.loads(pickle.dumps(dataset))) == first != sorted(first)
    assert order_of(ReplayDataset(recorded[0], (), 3, 50, seed=2)) != first
    dataset.set_epoch(1)
    assert order_of(dataset) != first
    assert order_of(ReplayDataset(recorded[0], (), 1, 50, gameids=[3, 1, 2], shuffle=False)) == [3, 1, 2]


def test_a_pickle_names_no_private_class(recorded):
    dataset = ReplayDataset(recorded[0], ("glyphs_crop",), where=bool)
    pickled = pickle.dumps([dataset, index_replays, nlewrap.dataset.DatasetWarning(), nlewrap.dataset.Converter], 2)
    names = {name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL" and "nlewrap" in name}
    assert {name.split()[0] for name in names} == {"nlewrap.dataset"}
    assert pickle.loads(pickled)[0].outcomes == dataset.outcomes


def test_looping_has_no_padding(recorded):
    batches = list(islice(ReplayDataset(recorded[0], (), 3, 50, gameids=[1, 2], loop_forever=True), 4))
    assert set(np.unique([batch["gameids"] for batch in batches])) == {1, 2}


def test_ranks_share_the_games_out(recorded):
    shares = [order_of(ReplayDataset(recorded[0], (), 2, 50, rank=rank, world_size=3)) for rank in range(3)]
    assert sorted(gameid for share in shares for gameid in share) == sorted(recorded[1])
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 99), world_size=st.integers(2, 4), shuffle=st.booleans())
def test_ranks_agree_while_the_folder_grows(tmp_path_factory, world_size, **arguments):
    """Each rank starts after more files have come, from several writers, so they land among the others."""
    folder = tmp_path_factory.mktemp("growing")
    save_game(folder / "game", b"s")

    def add(number):
        for writer in "abc":
            shutil.copy(folder / "game", folder / f"{writer}-{number:03}.replay")

    for number in range(4):
        add(number)
    earlier, played = sorted(folder.glob("*.replay")), []
    for rank in range(world_size):
        dataset = ReplayDataset(folder, (), 1, 32, rank=rank, world_size=world_size, **arguments)
        played += [dataset.paths[gameid] for gameid in order_of(dataset)]
        add(4 + rank)
    assert len(played) == len(set(played)) and set(earlier) <= set(played)


@pytest.mark.parametrize("seed", range(4))
def test_each_rank_gets_a_game_if_there_are_just_enough(tmp_path, seed):
    for name in "abcd":
        save_game(tmp_path / f"{name}.replay", b"s")
    shares = [order_of(ReplayDataset(tmp_path, (), 1, seed=seed, rank=rank, world_size=4)) for rank in range(4)]
    assert sorted(shares) == [[1], [2], [3], [4]]


def test_outcomes_choose_the_games(recorded):
    folder, games = recorded
    outcomes = ReplayDataset(folder).outcomes
    assert {gameid: (outcome["episode_length"], outcome["episode_return"]) for gameid, outcome in outcomes.items()} == {
        gameid: (len(game["rewards"]), game["rewards"].sum()) for gameid, game in games.items()
    }
    assert {"role", "score", "depth", "killer"} <= outcomes[1].keys()
    dataset = ReplayDataset(folder, (), 1, 99, where=lambda outcome: outcome["role"] != outcomes[1]["role"])
    expected = [gameid for gameid in games if outcomes[gameid]["role"] != outcomes[1]["role"]]
    assert sorted(order_of(dataset)) == dataset.gameids == list(dataset.outcomes) == expected


def test_the_index_follows_the_files(recorded, tmp_path):
    folder = shutil.copytree(recorded[0], tmp_path / "copy")
    assert_outcomes_can_be_rebuilt(ReplayDataset(folder))
    assert (index_replays(folder), index_replays(folder)) == (len(recorded[1]), 0)
    paths = ReplayDataset(folder).paths
    paths[1].unlink()
    save_game(paths[2], b"sss")
    (index,) = folder.glob("*.jsonl")
    index.write_bytes(index.read_bytes()[:-20])
    lengths = [outcome["episode_length"] for outcome in ReplayDataset(folder).outcomes.values()]
    assert lengths == [3, *[len(game["rewards"]) for game in recorded[1].values()][2:]]
    assert index_replays(folder) == 2


def test_a_file_that_is_replaced_by_one_of_its_size_gets_its_own_outcome(tmp_path):
    by_size, path = {}, tmp_path / "a.replay"
    for length in range(1, 99):
        save_game(path, b"s" * length)
        if (earlier := by_size.setdefault(path.stat().st_size, length)) != length:
            break
    assert index_replays(tmp_path) == 1
    save_game(path, b"s" * earlier)
    assert ReplayDataset(tmp_path).outcomes[1]["episode_length"] == earlier != length


def test_the_index_of_an_earlier_release_is_used(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "data" / "released-054d32a" / "recorded", tmp_path / "old")
    lines = map(json.loads, next(folder.glob("*.jsonl")).read_text().splitlines())
    unknown = dict.fromkeys(("highest_experience_level", "explored", "reached", "core_seed", "start_index"))
    stored = [{key: value for key, value in line.items() if key not in ("file", "size")} for line in lines]
    assert list(ReplayDataset(folder, ()).outcomes.values()) == [unknown | one for one in stored]


def test_replays_saved_in_mid_game_or_before_a_key(tmp_path):
    save_game(tmp_path / "a.replay", b"")
    save_game(tmp_path / "b.replay", b"ss")
    (batch,) = ReplayDataset(tmp_path, (), 1, 3)
    assert (batch["gameids"].tolist(), batch["truncated"].tolist()) == ([[2, 2, 0]], [[False, True, False]])
    with pytest.raises(ValueError, match=r"none of the 1 game.* has a step, such as .*a\.replay"):
        list(ReplayDataset(tmp_path, gameids=[1], loop_forever=True))


def test_no_step_of_a_replay_that_diverges_is_given(tmp_path):
    """Not even if the file that it replaced had passed."""
    save_game(tmp_path / "bad.replay", b"s" * 10)
    dataset, given = ReplayDataset(tmp_path, ("blstats",), 1, 4), []
    assert len(list(dataset)) == 3
    with_other_keys(nlewrap.Replay.load(tmp_path / "bad.replay"), b"\x1b" * 10).save(tmp_path / "bad.replay")
    with pytest.raises(ValueError, match=r"can't play .*bad\.replay: the replay diverged"):
        given.extend(dataset)
    assert given == []


@pytest.mark.parametrize("can_write", [True, False])
def test_a_file_is_verified_once(tmp_path, monkeypatch, can_write):
    for seed in range(3):
        save_game(tmp_path / f"{seed}.replay", b"sss", seed)
    if not can_write:
        (tmp_path / ".verified").mkdir()
    verified, dataset = games_verified(monkeypatch), ReplayDataset(tmp_path, (), 2, 4, loop_forever=True)
    for _ in range(2):
        list(islice(dataset, 5))
    assert sorted(verified) == ["0.replay", "1.replay", "2.replay"]
    list(ReplayDataset(tmp_path, ()))
    assert len(verified) == (3 if can_write else 6)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "junk.replay").write_bytes(b"junk")
    with pytest.raises(ValueError, match=r"can't load .*junk\.replay"):
        list(ReplayDataset(tmp_path, ()))


def test_an_iterator_that_is_dropped_leaves_no_thread(recorded):
    next(iter(ReplayDataset(recorded[0], (), 4, 5, num_threads=3, loop_forever=True)))
    deadline = time.monotonic() + 30
    for thread in threading.enumerate():
        if thread.name.startswith("nlewrap-replays"):
            thread.join(deadline - time.monotonic())
            assert not thread.is_alive()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"folder": "/no/such/folder"}, FileNotFoundError, "/no/such/folder"),
        ({"folder": "/"}, ValueError, r"has no \*\.replay files"),
        ({"observation_keys": ["gliphs"]}, ValueError, "unknown observation key 'gliphs'"),
        ({"gameids": [0]}, ValueError, "a game id must be from 1 to"),
        ({"where": lambda outcome: False}, ValueError, "none of the .* games in .* is chosen"),
        ({"where": "score > 0"}, TypeError, "where must be a function"),
        ({"rank": 1}, ValueError, "both rank and world_size"),
        ({"rank": 2, "world_size": 2}, ValueError, "rank must be from 0 to 1"),
        ({"rank": 0, "world_size": 2, "seed": None}, ValueError, "give a seed"),
        ({"rank": 0, "world_size": 2, "gameids": [1]}, ValueError, r"only 1 game\(s\) for 2 ranks"),
        ({"batch_size": 0}, ValueError, "batch_size"),
    ],
)
def test_bad_arguments_are_named(recorded, arguments, error, message):
    with pytest.raises(error, match=message):
        ReplayDataset(**{"folder": recorded[0]} | arguments)


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_a_game_that_is_reseeded_on_the_way(tmp_path, length):
    game, frames = nlewrap.Game(("glyphs", "blstats")), []
    obs = game.reset(nlewrap.Seeds(2, 2))
    for step in range(24):
        if step in (6, 10, 11):
            obs = game.restore(game.snapshot(), nlewrap.Seeds(step, 3))
        frames.append(obs["glyphs"].copy())
        obs = game.step(ord("s"))[0]
    game.snapshot().save(tmp_path / "game.replay")
    np.testing.assert_array_equal(steps_by_game(ReplayDataset(tmp_path, ("glyphs",), 1, length))[1]["glyphs"], frames)


def test_a_game_that_ends_too_soon_is_named_among_those_played_with_it(tmp_path, monkeypatch):
    """As if it had passed, and then played otherwise."""
    pass_every_game(monkeypatch)
    for name in "abc":
        save_game(tmp_path / f"{name}.replay", b"s" * 30, seed=2)
    with_other_keys(nlewrap.Replay.load(tmp_path / "b.replay"), b"ssss<y" + b"\x1b" * 24).save(tmp_path / "b.replay")
    given = []
    with pytest.raises(ValueError, match=r"can't play .*b\.replay: the replay diverged: the game ended"):
        given.extend(ReplayDataset(tmp_path, ("blstats",), 3, 4, shuffle=False, num_threads=1))
    assert 0 < len(given) < 7
