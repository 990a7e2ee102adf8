"""When a limit of the host stops a game, the error names it. Each script runs in a process of its own."""

import platform

import child
import internals
import pytest
from random_play import TO_FIRST_TURN, press, text_of

import nlewrap

PRELUDE = """
import gc, os, re, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import gymnasium as gym

def megabytes(entry):
    with open("/proc/self/status") as status:
        return int(re.search(entry + r":\\s+(\\d+)", status.read())[1]) // 1024

def leave_room(room, limit=resource.RLIMIT_AS, entry="VmSize"):
    resource.setrlimit(limit, (megabytes(entry) + room << 20, resource.getrlimit(limit)[1]))

def make_vec(count, threads):
    return gym.make_vec("nlewrap/NetHackScore-v0", count, num_threads=threads, observation_keys=("blstats",))

def report(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)
"""


@pytest.mark.parametrize("room", [4, 12, 20, 400], ids=["watchdog", "lane", "first game", "later game"])
def test_the_limit_of_addresses(room):
    script = f"""
        import nlewrap.vector
        leave_room({room})
        report(lambda: make_vec(64, 1).reset(seed=0))
    """
    said = child.output_of(PRELUDE, script)
    assert said.startswith(b"MemoryError")
    assert b"ulimit -v" in said


def test_the_limit_of_data():
    script = """
        import nlewrap.vector
        leave_room(200, resource.RLIMIT_DATA, "VmData")
        report(lambda: make_vec(64, 1).reset(seed=0))
    """
    assert b"ulimit -d" in child.output_of(PRELUDE, script)


def test_the_limit_of_addresses_while_loading():
    script = """
        import sys
        def before_opening(event, arguments):
            if event == "open" and str(arguments[0]).endswith("nhdat"):
                leave_room(3)
        sys.addaudithook(before_opening)
        report(lambda: __import__("nlewrap"))
    """
    said = child.output_of(PRELUDE, script)
    assert said.startswith(b"ImportError")
    assert b"ulimit -v" in said


def test_games_that_are_closed_make_room():
    script = """
        import nlewrap
        games = [nlewrap.Game(["blstats"])]
        leave_room(200)
        report(lambda: [games.append(nlewrap.Game(["blstats"])) for _ in range(64)])
        for game in games:
            game.close()
        print(nlewrap.Game(["blstats"]).reset()["blstats"][nlewrap.nethack.NLE_BL_TIME])
    """
    refusal, turn = child.output_of(PRELUDE, script).splitlines()
    assert (b"ulimit -v" in refusal, turn) == (True, b"1")


def test_memory_that_may_not_be_executable():
    """The child gives the right up with a seccomp filter, as systemd's MemoryDenyWriteExecute= can."""
    mprotect = {"x86_64": 10, "aarch64": 226}[platform.machine()]
    script = f"""
        import ctypes, errno, mmap, struct
        import nlewrap
        LOAD, IF_EQUAL, IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
        CALL_NUMBER, THIRD_ARGUMENT, FAIL, ALLOW = 0, 32, 0x50000, 0x7FFF0000
        rules = [
            (LOAD, 0, 0, CALL_NUMBER),
            (IF_EQUAL, 0, 3, {mprotect}),
            (LOAD, 0, 0, THIRD_ARGUMENT),
            (IF_SET, 0, 1, mmap.PROT_EXEC),
            (RETURN, 0, 0, FAIL | errno.EPERM),
            (RETURN, 0, 0, ALLOW),
        ]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2
        prctl = ctypes.CDLL(None).prctl
        assert prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
        assert prctl(SET_SECCOMP, FILTER, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
        report(nlewrap.Game)
        report(lambda: make_vec(2, 2))
    """
    lines = child.output_of(PRELUDE, script).splitlines()
    assert [line.startswith(b"PermissionError") and b"executable" in line for line in lines] == [True, True]


def test_closing_gives_back_the_memory_of_lanes():
    script = """
        import nlewrap
        nlewrap.Game().reset()
        before, games = megabytes("VmRSS"), []
        for _ in range(2):
            envs = make_vec(64, 64)
            games.append(envs.reset(seed=0)[0]["blstats"].tobytes())
            during = megabytes("VmRSS")
            envs.close()
            del envs
            gc.collect()
            print(during - before, megabytes("VmRSS") - before)
        assert games[0] == games[1]
    """
    rounds = [tuple(map(int, line.split())) for line in child.output_of(PRELUDE, script).splitlines()]
    assert [closed < during / 4 for during, closed in rounds] == [True, True], rounds


def test_a_game_and_its_patterns_outlive_the_lanes_that_it_has_left(tmp_path):
    (tmp_path / "rc").write_text('MSGTYPE=hide "^You are empty.*"\n')
    game = nlewrap.Game(["message"], "mon-hum-neu-mal", rcfile=tmp_path / "rc")
    game.reset(nlewrap.Seeds(1, 1))
    press(game, TO_FIRST_TURN)
    snapshots = []
    for lane in (40, 41, 40, 42):  # no thread has these, so each is freed as the game leaves
        internals.move_to_lane(game, lane)
        snapshots.append(game.snapshot())
        game.restore(snapshots[0])
        assert text_of(press(game, b")")["message"]) == ""
        assert "not wearing" in text_of(press(game, b"=")["message"])
