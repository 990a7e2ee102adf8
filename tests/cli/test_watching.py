"""`nlewrap play` and `nlewrap replay`, through pipes and on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import internals
import key_logs
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import nlewrap
from nlewrap.cli import main
from nlewrap.env import tasks

COMMAND = [sys.executable, "-m", "nlewrap"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(nlewrap.__file__).parents[1]), "TERM": "xterm"}
NEW_GAME = ["play", "--seed", "1", "--character", "val-hum-law-fem", "-o", "game.replay"]
KEYS = ("glyphs", "blstats", "tty_chars")
UP, DOWN, RIGHT, LEFT, END, HOME = (b"\x1bO" + letter.encode() for letter in "ABCDFH")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process, as if `keys` were piped to it."""

    def run(*arguments, keys=b""):
        monkeypatch.setattr(os, "isatty", lambda descriptor: False)
        internals.pipe_keys(monkeypatch, keys)
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def long_replay(tmp_path_factory):
    """A replay whose seeds change on a checkpoint and between two, and its frames."""
    env = tasks.NetHackChallenge(observation_keys=KEYS)
    frames = [env.reset(seed=2)[0]]
    for step, action in enumerate(np.random.default_rng(0).integers(env.action_space.n, size=700), 1):
        frames.append(env.step(action)[0])
        if step in (200, 333):
            env.restore(env.snapshot(), nlewrap.Seeds(step, step))
    path = tmp_path_factory.mktemp("replays") / "long.replay"
    env.snapshot().save(path)
    return path, frames


def saved_keys(path="game.replay"):
    replay = nlewrap.Replay.load(path)
    replay.snapshot()
    return replay.keys


class Terminal:
    def __init__(self, *arguments, size=(25, 80), **environment):
        self.ours, self.theirs = pty.openpty()
        os.set_blocking(self.ours, False)
        self.modes, self.output = termios.tcgetattr(self.theirs), b""
        environment = {**ENVIRONMENT, "LINES": str(size[0]), "COLUMNS": str(size[1]), **environment}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, **streams)

    def _read(self):
        while select.select([self.ours], [], [], 0.02)[0]:
            self.output += os.read(self.ours, 65536)

    def expect(self, text, after=b""):
        start, deadline = len(self.output), time.monotonic() + 30
        os.write(self.ours, after)
        while text not in self.output[start:]:
            assert time.monotonic() < deadline, self.output[-500:]
            self._read()

    def finish(self):
        deadline = time.monotonic() + 30
        while self.process.poll() is None and time.monotonic() < deadline:
            self._read()
        self._read()
        assert termios.tcgetattr(self.theirs) == self.modes
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        for descriptor in (self.ours, self.theirs):
            with contextlib.suppress(OSError):
                os.close(descriptor)


# ---- play


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_the_game_and_restores_the_terminal(ending):
    with Terminal(*NEW_GAME) as terminal:
        terminal.expect(b"Ctrl-C")
        terminal.expect(b"pray?", after=UP + b"\r\x1bp")
        terminal.process.send_signal(ending)
        assert terminal.finish() == 0 and b"Saved game.replay" in terminal.output
    assert saved_keys() == b"k\r\xf0"


@pytest.mark.parametrize(("locale", "wall"), [("C.UTF-8", "│"), ("C", "|")])
def test_the_arrows_and_the_walls_follow_the_rc_file(locale, wall):
    Path("rc").write_text("OPTIONS=DECgraphics,number_pad:3\nBIND=?:nothing\n")
    with Terminal(*NEW_GAME, "--rcfile", "rc", LC_ALL=locale) as terminal:
        terminal.expect(b"Ctrl-C")
        terminal.expect(b"pray?", after=UP + b"\x1bp")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.finish() == 0 and wall.encode() in terminal.output and b" h help" in terminal.output
    assert saved_keys() == b"2\xf0"


def test_closing_the_terminal_saves_the_game():
    with Terminal(*NEW_GAME) as terminal:
        terminal.expect(b"Ctrl-C")
        terminal.expect(b"Weapons", after=b"si")
        os.close(terminal.ours)
        terminal.ours = -1
        terminal.process.wait(30)
    assert saved_keys() == b"si"


def test_a_name_reaches_the_terminal_as_text(run):
    run(*NEW_GAME, keys=b"Ciax\x9b2Jy\ri")
    with Terminal("replay", "game.replay", "--start", 10) as terminal:
        terminal.expect(b"x?2Jy")
        assert b"\x9b" not in terminal.output


@pytest.mark.parametrize(
    ("setting", "complaint"), [({"size": (20, 80)}, b"80 by 24"), ({"TERM": "dumb"}, b"TERM is 'dumb'")]
)
def test_a_terminal_that_will_not_do_is_refused(setting, complaint):
    with Terminal(*NEW_GAME, **setting) as terminal:
        assert terminal.finish() == 1 and complaint in terminal.output
    assert not os.listdir()


def test_piped_keys_play_the_seeded_game():
    result = subprocess.run([*COMMAND, *NEW_GAME], input=b"ssi", env=ENVIRONMENT, capture_output=True, check=True)
    assert b"Weapons" in result.stdout and b"\x1b" not in result.stdout
    assert saved_keys() == b"ssi"
    assert nlewrap.Replay.load("game.replay").seeds == tasks.NetHackScore().reset(seed=1)[1]["seeds"]


def test_a_game_is_resumed_until_it_is_over(run):
    run(*NEW_GAME, keys=b"ss")
    status, output, _ = run(
        "play", "--resume", "game.replay", "-o", "game.replay", "--force", keys=b"\xf1y" + b" " * 50
    )
    assert status == 0 and ": quit" in output and saved_keys().rstrip() == b"ss\xf1y"
    assert "is over: quit" in run("play", "--resume", "game.replay")[2]


def test_the_random_agent_repeats_and_each_game_has_its_own_file(run):
    for _ in range(2):
        assert run("play", "--agent", "random", "--task", "NetHackGold", "--seed", 3, "--steps", 50)[0] == 0
    first, second = (nlewrap.Replay.load(path) for path in os.listdir())
    assert first.task == "NetHackGold" and first.keys == second.keys and len(first.keys) == 50


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["play", "-o", "kept"], "--force"),
        (["play", "-o", ".", "--force"], "not a regular file"),
        (["play", "-o", "missing/game.replay"], "missing/game.replay"),
        (["play", "--character", "bard"], "bard"),
        (["play", "--task", "none.des"], "none.des"),
        (["replay", "level.des"], "nlewrap play --task level.des"),
        (["play", "--agent", "random", "--steps", 0], "--steps"),
        (["play", "--resume", "kept", "--seed", 0], "--seed"),
        (["replay", "kept"], "can't load kept"),
        (["replay", "nothing"], "nothing"),
    ],
)
def test_bad_arguments_are_named(run, arguments, complaint):
    Path("kept").write_text("mine")
    status, _, error = run(*arguments)
    assert status == 1 and complaint in error
    assert os.listdir() == ["kept"] and Path("kept").read_text() == "mine"


def test_a_game_whose_folder_has_gone_is_saved_elsewhere(run, tmp_path, monkeypatch):
    def keys():
        yield ord("s")
        os.rename("folder", "moved")

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    os.mkdir("folder")
    _, output, _ = run("play", "--seed", 1, "-o", "folder/game.replay", keys=keys())
    [path] = tmp_path.glob("*.replay")
    assert f"Saved {path} instead" in output and saved_keys(path) == b"s"


def test_a_fault_is_saved(run, monkeypatch):
    game = nlewrap.Game(internals.screen.TERMINAL_KEYS)
    monkeypatch.setattr(internals.play_command, "Game", lambda *keys, **settings: game)

    def keys():
        yield from b"ss"
        internals.inject(game, "segfault")
        yield from b"jk"

    status, _, error = run(*NEW_GAME, keys=keys())
    replay = nlewrap.Replay.load("game.replay")
    assert status == 1 and "segmentation fault" in error
    assert (replay.keys, replay.fault) == (b"ssj", "segmentation fault")


@pytest.mark.filterwarnings("error::nlewrap.SettingWarning")
def test_the_random_agent_presses_the_keys_that_an_rc_file_gives_its_actions(run):
    Path("rc").write_text("OPTIONS=number_pad:1\n")
    for name, extra in (("letters", ()), ("digits", ("--rcfile", "rc"))):
        run("play", "--agent", "random", "--task", "Room-15x15", "--steps", 30, "--seed", 0, "-o", name, *extra)
    assert saved_keys("digits") == saved_keys("letters").translate(bytes.maketrans(b"hjklyubn", b"42867913"))


@pytest.mark.parametrize("agent", ["human", "random"])
@pytest.mark.parametrize("task", internals.TASK_CLASSES)
def test_each_nethack_task_is_played_with_an_rc_file(run, task, agent):
    Path("rc").write_text("OPTIONS=IBMgraphics\n")
    assert run(*NEW_GAME, "--task", task, "--agent", agent, "--steps", 2, "--rcfile", "rc", keys=b"i ")[0] == 0
    assert len(saved_keys()) == 2 and "─" in run("replay", "game.replay", "--start", 0)[1]


def test_a_person_plays_a_minihack_task_to_its_end(run):
    status, output, _ = run("play", "--task", "MiniHack-Room-5x5-v0", "-o", "game.replay", keys=b"i nnnnsss")
    assert status == 0 and "task done" in output and saved_keys() == b"i nnnn"
    assert run("replay", "game.replay")[1].splitlines() == output.splitlines()[:-1]
    assert "Weapons" in run("replay", "game.replay", "--start", 1)[1]


@pytest.mark.parametrize("agent", ["human", "random"])
def test_a_des_file_is_played_and_its_replay_stands_alone(run, agent):
    level = nlewrap.minihack.LevelGenerator(w=7, h=3)
    level.add_fountain((6, 2))
    level.set_start_pos((0, 0))
    Path("my level.des").write_text(level.get_des())
    assert run("play", "--task", "my level.des", "--agent", agent, "--steps", 3, "-o", "a", keys=b"lll")[0] == 0
    os.remove("my level.des")
    assert len(saved_keys("a")) == 3 and "......{" in run("replay", "a", "--start", 0)[1]


@pytest.mark.parametrize("task", ["room-5x5", "nlewrap/MiniHack-Sokoban1a-v1", "MultiRoom-N2", "MiniHack-Eat-v0"])
def test_the_random_agent_keeps_to_a_minihack_tasks_actions(run, task):
    assert run("play", "--task", task, "--agent", "random", "--steps", 20, "--seed", 0, "-o", "a")[0] == 0
    assert nlewrap.Replay.load("a").level is not None
    assert (set(saved_keys("a")) <= set(b"hjklyubnc\x04oes")) == ("Eat" not in task)


@pytest.mark.parametrize(("task", "complaint"), [("Rivr", "MiniHack-River-v0"), ("Skill-Custom", ".des file")])
def test_a_task_that_cannot_be_played_is_refused(capsys, task, complaint):
    with pytest.raises(SystemExit):
        main(["play", "--task", task])
    assert complaint in capsys.readouterr().err


# ---- replay


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-5, 705) | st.sampled_from([199, 200, 201, 333, 400, 700]), min_size=1, max_size=8))
def test_seeking_gives_the_frames_of_the_game(long_replay, positions):
    path, frames = long_replay
    timeline = internals.Timeline(nlewrap.Replay.load(path), KEYS)
    for position in positions:
        timeline.seek(position)
        assert timeline.position == min(max(position, 0), 700)
        oracle.assert_same_frame(internals.timeline_frame(timeline), frames[timeline.position])


def test_a_replay_that_ends_in_a_fault_can_be_wound_back(run):
    log = key_logs.load("faults/panic")
    game, _ = log.start(KEYS)
    try:
        for key in log.keys:
            game.step(key)
    except nlewrap.EngineError as error:
        replay = error.replay
    else:
        pytest.skip("the keys play another game on this processor")
    replay.save("fault.replay")
    assert "NetHack failed: panic" in run("replay", "fault.replay")[1]
    assert run("replay", "fault.replay", "--html", "fault.html")[:2] == (0, "Saved fault.html\n")
    timeline = internals.Timeline(replay, KEYS)
    for position in (timeline.length, timeline.length - 1, timeline.length, timeline.length, 0):
        timeline.seek(position)
        assert internals.timeline_faulted(timeline) == (position == timeline.length)


@pytest.mark.parametrize(
    ("keys", "step"), [(END + UP + LEFT + LEFT, 598), (END + HOME + DOWN + RIGHT, 101), (b"4567\x7f\r", 456)]
)
def test_the_viewer_steps_and_seeks(long_replay, keys, step):
    with Terminal("replay", long_replay[0], "--start", 5) as terminal:
        terminal.expect(b"5/700")
        terminal.expect(b"Step %d," % step, after=keys + b"q")
        assert terminal.finish() == 0


def test_the_viewer_plays_to_the_end(long_replay):
    with Terminal("replay", long_replay[0], "--fps", 5000, size=(24, 80)) as terminal:
        terminal.expect(b"the end")
        terminal.expect(b"Step 700,", after=b"q")


def test_outside_a_terminal_one_screen_is_printed(run, long_replay):
    path, frames = long_replay
    for arguments, step in (((), 700), (("--start", 250), 250)):
        lines = run("replay", path, *arguments)[1].splitlines()
        assert lines[:24] == [row.tobytes().decode().rstrip() for row in frames[step]["tty_chars"]]
    assert "--start must be from 0 to 700" in run("replay", path, "--start", 701)[2]


def test_a_gif_shows_the_map_in_tiles(run):
    run(*NEW_GAME, keys=b"s" * 7)
    assert run("replay", "game.replay", "--gif", "game.gif", "--every", 3, "--fps", 5)[0] == 0
    frames = list(nlewrap.Replay.load("game.replay").frames(["glyphs"]))
    with Image.open("game.gif") as gif:
        assert gif.n_frames == 4 and gif.info["duration"] == 200
        for index, step in enumerate((0, 3, 6, 7)):
            gif.seek(index)
            picture = np.asarray(gif.convert("RGB"))
            assert np.array_equal(picture[22:-44, :-16], internals.tiles.draw(frames[step].obs["glyphs"]))
            assert picture[-44:].any()
    assert "--force" in run("replay", "game.replay", "--gif", "game.gif")[2]
    assert run("replay", "game.replay", "--gif", "game.gif", "--force", "--start", 7)[0] == 0


def test_a_gif_is_the_same_under_other_symbols(run):
    Path("rc").write_text("OPTIONS=DECgraphics\n")
    for name, extra in (("plain", ()), ("lines", ("--rcfile", "rc"))):
        assert ("─" in run(*NEW_GAME, "--force", *extra, keys=b"sjj")[1]) == bool(extra)
        run("replay", "game.replay", "--gif", name)
    assert Path("plain").read_bytes() == Path("lines").read_bytes()


def test_a_gif_has_a_limit_and_needs_pillow(run, monkeypatch):
    run(*NEW_GAME, keys=b"\x1b" * 1998)
    assert "--every 2," in run("replay", "game.replay", "--gif", "game.gif")[2]
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert 'pip install ".[gif]"' in run("replay", "game.replay", "--gif", "game.gif", "--every", 2)[2]
    assert os.listdir() == ["game.replay"]


@pytest.fixture
def annotated():
    env = tasks.NetHackScore(observation_keys=("blstats",), character="val-dwa-law-fem")
    env.reset(seed=1)
    env.annotate("look\x1b[2J for the stairs")
    for _ in range(200):
        env.step(env.actions.index(ord(">")))
    env.snapshot().save("game.replay")


def test_the_viewer_shows_messages_actions_and_notes(annotated, run):
    assert run("replay", "game.replay", "--start", 0)[1].splitlines()[-3:-1] == [
        "Note: look?[2J for the stairs",
        "Next: down",
    ]
    with Terminal("replay", "game.replay", "--start", 0, size=(30, 80)) as terminal:
        terminal.expect(b"Note: look?[2J for the stairs")
    with Terminal("replay", "game.replay", "--start", 128) as terminal:
        terminal.expect(b"next: down")
        terminal.expect(b"Said: ", after=b"m")
    for _ in range(2):  # the second time, from a checkpoint
        assert "Said: You can't go down here." in run("replay", "game.replay", "--start", 128)[1]


def test_a_page_is_written_once(annotated, run):
    assert run("replay", "game.replay", "--html", "game.html")[:2] == (0, "Saved game.html\n")
    assert "stairs" not in Path("game.html").read_text() and "<canvas" in Path("game.html").read_text()
    assert "--force" in run("replay", "game.replay", "--html", "game.html")[2]
    assert "can't go with" in run("replay", "game.replay", "--html", "other.html", "--stop", 3)[2]
