"""`nlewrap.nethack.Nethack` against NLE's, run live."""

import bz2
import contextlib
import importlib
import inspect
import shutil

import needs
import numpy as np
import pytest
from internals import TILE_FILES
from oracle import WITHOUT_DESCRIPTIONS, seed_nle

import nlewrap
from nlewrap import nethack as ours

needs.nle()
theirs = importlib.import_module("nle.nethack")

SEEDS = nlewrap.Seeds(5, 6)


@contextlib.contextmanager
def both(*arguments, **named):
    games = [module.Nethack(*arguments, ttyrec=None, **named) for module in (ours, theirs)]
    games[0].set_initial_seeds(SEEDS.core, SEEDS.disp)
    seed_nle(games[1], SEEDS)
    with contextlib.closing(games[0]), contextlib.closing(games[1]):
        yield games


def assert_play_alike(mine, nle, keys):
    for key in keys:
        (frame, done), (expected, expected_done) = mine.step(key), nle.step(key)
        assert (done, mine.in_normal_game()) == (expected_done, nle.in_normal_game())
        if not done:
            np.testing.assert_equal(frame, expected)
    return done


def test_signatures_and_descriptions():
    for name, method in vars(theirs.Nethack).items():
        if callable(method):
            expected = list(inspect.signature(method).parameters)
            assert list(inspect.signature(getattr(ours.Nethack, name)).parameters)[: len(expected)] == expected
    assert list(ours.OBSERVATION_DESC.items()) == list(theirs.OBSERVATION_DESC.items())


@pytest.mark.parametrize("playername", ["Agent-mon-hum-neu-mal", "Hero-val-dwa", "Hero-@", "Hero"])
def test_plays_like_nle(playername):
    with both(WITHOUT_DESCRIPTIONS, playername) as (mine, nle):
        np.testing.assert_equal(mine.reset(), nle.reset())
        assert_play_alike(mine, nle, b"yy  \x1bhjkli\x1b")
        assert mine.get_current_seeds() == nle.get_current_seeds()
        mine.set_current_seeds(7, 8, lgen=9)
        nle.set_current_seeds(7, 8, lgen=9)
        assert_play_alike(mine, nle, b"hjkl" * 20)
        assert mine.get_current_seeds() == nle.get_current_seeds()


def test_wizkit_and_the_end():
    with both(("inv_strs", "message"), "Agent-@", wizard=True, options=(*ours.NETHACKOPTIONS, "role:val")) as (
        mine,
        nle,
    ):
        np.testing.assert_equal(*(game.reset(options={"wizkit_items": ["meatball"]}) for game in (mine, nle)))
        for key in b"\x1b\x1b\xf1yn" + b"q\x1b" * 20:
            if assert_play_alike(mine, nle, [key]):
                break
        assert mine.how_done().name == nle.how_done().name == "QUIT"
        with pytest.raises(RuntimeError):
            mine.step(0)


@pytest.mark.parametrize("copy", [False, True])
def test_copy(copy):
    game = ours.Nethack(("glyphs",), ttyrec=None, copy=copy)
    assert (game.reset()[0] is game.step(27)[0][0]) != copy


def test_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = ours.Nethack(("blstats",), scoreprefix="run.")
    assert len(game.reset()) == 1
    game.reset("second.bz2")
    any(game.step(key)[1] for key in b"\x1b\x1b\xf1y" + b"q\x1b" * 20)
    game.close()
    for name in ("nle.ttyrec3.bz2", "second.bz2"):
        assert b"welcome to NetHack" in bz2.decompress((tmp_path / name).read_bytes())
    assert "death=quit" in (tmp_path / "run.xlogfile").read_text()


def test_hackdir(tmp_path):
    with pytest.raises(FileNotFoundError, match="nhdat"):
        ours.Nethack(hackdir=tmp_path)
    shutil.copy(f"{ours.nethack.HACKDIR}/nhdat", tmp_path)
    assert ours.Nethack(("glyphs",), ttyrec=None, hackdir=tmp_path).reset()[0].any()
    (tmp_path / "nhdat").write_bytes(b"not an archive")
    with pytest.raises(nlewrap.EngineError):
        ours.Nethack(("glyphs",), ttyrec=None, hackdir=tmp_path).reset()


def test_tiles():
    with both(("glyphs",)) as games:
        with pytest.raises(RuntimeError, match="setup_tiles"):
            games[0].draw_frame(np.zeros(ours.TILE_RENDER_SHAPE, np.uint8))
        pictures = []
        for game in games:
            sheet, frame = np.zeros((16 * 27, 16 * 40, 3), np.uint8), np.zeros(ours.TILE_RENDER_SHAPE, np.uint8)
            game.reset()
            assert game.setup_tiles()
            game.get_tileset(sheet[: 16 * 25])
            game.draw_frame(frame)
            pictures.append((sheet, frame))
        np.testing.assert_equal(*pictures)


def test_tiles_from_other_files():
    game, sheets = ours.Nethack(ttyrec=None), np.zeros((2, 16, 16, 3), np.uint8)
    for paths, sheet in zip((TILE_FILES, TILE_FILES[::-1]), sheets, strict=True):
        game.setup_tiles(paths)
        game.get_tileset(sheet)
    assert (sheets[0] != sheets[1]).any()
    with pytest.raises(ValueError, match="232 tiles"):
        game.setup_tiles(TILE_FILES[2:])
