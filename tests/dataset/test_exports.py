"""Replays as ttyrecs, which NLE must read as the frames that the env gave."""

import shutil

import needs
import pytest
from recorded_games import record, save_game, steps_by_game
from replay_internals import with_other_keys

import nlewrap
from nlewrap import dataset

KEYS = ("tty_chars", "tty_colors", "tty_cursor", "blstats")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    record(folder, ("blstats",), steps=60, num_envs=1)
    record(folder, ("blstats",), "NetHackChallenge", steps=30, num_envs=1)
    record(folder, ("blstats",), "MiniHack-Room-Random-5x5", steps=25, num_envs=1)
    save_game(folder / "long.replay", b"s\x1b" * 300)
    save_game(folder / "quit.replay", b"s#quit\ry")
    return folder


@pytest.mark.parametrize("library", ["nle", "nlewrap"])
def test_ttyrecs_have_the_replays_screens_keys_and_scores(recorded, tmp_path, library):
    if library == "nle":
        needs.nle()
    reader = needs.module(f"{library}.dataset")
    replays = dataset.ReplayDataset(recorded, KEYS, 1, 100)
    assert replays.to_ttyrecs(tmp_path / "root") == tmp_path / "root" / recorded.name
    database = str(tmp_path / "ttyrecs.db")
    reader.db.create(database)
    reader.add_nledata_directory(str(tmp_path / "root"), "games", database)
    ttyrecs = reader.TtyrecDataset("games", 1, dbfilename=database)
    games = steps_by_game(replays)
    assert sorted(ttyrecs._gameids) == sorted(games)
    for gameid, game in games.items():
        (batch,) = ttyrecs.get_ttyrec(gameid, 1000)
        count = batch["gameids"].astype(bool).sum()
        game["scores"] = game["blstats"][:, nlewrap.nethack.NLE_BL_SCORE]
        read, steps = (
            [[steps[key][step].tolist() for key in (*KEYS[:3], "keypresses", "scores")] for step in range(length)]
            for steps, length in [({key: array[0] for key, array in batch.items()}, count), (game, len(game["scores"]))]
        )
        if nlewrap.Replay.load(replays.paths[gameid]).task in ("Game", "NetHackChallenge"):
            assert read[: len(steps)] == steps  # the keys that quit follow
        else:  # a ttyrec also has the keys with which a task answers prompts, as NLE's own do
            rest = iter(read)
            assert all(step in rest for step in steps)


def test_an_export_is_whole_or_not_there_and_replaces_nothing(recorded, tmp_path):
    folder = shutil.copytree(recorded, tmp_path / "games")
    first = dataset.ReplayDataset(folder, gameids=[1])
    first.to_ttyrecs(tmp_path / "first")
    with pytest.raises(FileExistsError, match="exists already"):
        first.to_ttyrecs(tmp_path / "first")
    with_other_keys(nlewrap.Replay.load(folder / "long.replay"), b"sss").save(folder / "long.replay")
    with pytest.raises(ValueError, match=r"long\.replay: the replay diverged"):
        dataset.ReplayDataset(folder).to_ttyrecs(tmp_path / "all")
    assert list((tmp_path / "all").iterdir()) == []


def test_a_game_that_no_xlogfile_can_have_is_named(tmp_path):
    save_game(tmp_path / "empty.replay", b"")
    with pytest.warns(dataset.DatasetWarning, match=r"1 game\(s\) have no steps .*empty\.replay"):
        dataset.ReplayDataset(tmp_path).to_ttyrecs(tmp_path / "root")
