"""What games do to the process that hosts them: next to nothing. Each script runs in a fresh one."""

import concurrent.futures
import mmap
import shutil
import signal
import subprocess
import sys
import threading

import key_logs
import needs
import pytest
from random_play import ESCAPE, TO_FIRST_TURN, press

import nlewrap

PRELUDE = """
import os, random, re
import gymnasium as gym
import numpy as np

def read(name):
    with open(f"/proc/self/{name}") as file:
        return file.read()

def resident():
    return int(re.search(r"Rss: +(\\d+)", read("smaps_rollup"))[1]) * 1024

def play(env, steps):
    for action in random.Random(0).choices(range(env.action_space.n), k=steps):
        if any(env.step(action)[2:4]):
            env.reset()
"""


def run(script, **arguments):
    done = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, **arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_no_output_files_descriptors_or_signal_changes(tmp_path, monkeypatch):
    script = """
import signal, sys
def state():
    masks = re.findall(r"Sig(?:Blk|Ign|Cgt):\\s+(\\w+)", read("status"))
    watched = sum(1 << number - 1 for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT))
    files = [name for _, folders, names in os.walk(os.environ["TMPDIR"]) for name in folders + names]
    return [int(mask, 16) & watched for mask in masks], os.listdir("/proc/self/fd"), files, os.getcwd(), os.umask(0o22)

os.umask(0o22)
before = state()
import nlewrap
os.chdir(os.environ["TMPDIR"])
envs = [gym.make("nlewrap/NetHack-v0", wizard=wizard, allow_all_modes=True) for wizard in (False, True) * 4]
for seed, env in enumerate(envs):
    env.reset(seed=seed)
    play(env, 1000)
game = nlewrap.Game(wizard=True)
for keys in (b"\\x162\\r\\x1b\\x163\\r\\x1b", b"Sy" + b" " * 5, b"!\\x1a#quit\\ry" + b"q" * 9):
    game.reset(nlewrap.Seeds(1, 1))
    any(game.step(key)[1] for key in b"     \\x1b" + keys)
os.chdir(before[3])
assert state() == before
assert sys.stdin.read() == "not for the game"
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
"""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert run(script, input="not for the game") == "interrupted\n"


def test_the_players_environment_is_not_read(tmp_path, monkeypatch):
    script = """
import nlewrap
print(nlewrap.Game().reset(nlewrap.Seeds(1, 1))["tty_chars"].tobytes())
"""
    expected = run(script)
    (tmp_path / ".nethackrc").write_text("OPTIONS=role:wizard,blind\n")
    for name, value in {"HOME": str(tmp_path), "NETHACKOPTIONS": "blind", "TERM": "dumb", "USER": "x"}.items():
        monkeypatch.setenv(name, value)
    assert run(script) == expected


@pytest.mark.slow
@pytest.mark.parametrize("keys", [("glyphs", "blstats", "message"), nlewrap.OBSERVATION_KEYS], ids=["few", "all"])
def test_a_game_takes_at_most_a_megabyte(keys):
    script = f"""
import nlewrap
def start(seed):
    env = gym.make("nlewrap/NetHackScore-v0", observation_keys={keys}, copy=False)
    arrays = env.reset(seed=seed)[0]
    play(env, 500)
    return env, sum(array.nbytes for array in arrays.values())
start(0)
before = resident()
envs, sizes = zip(*map(start, range(64)))
print((resident() - before - sum(sizes)) / len(envs))
"""
    assert 0 < float(run(script)) <= 1_000_000


@pytest.mark.slow
def test_memory_is_flat_over_many_resets_and_many_envs():
    script = """
import nlewrap
env = gym.make("nlewrap/NetHackChallenge-v0")
def churn(count):
    for episode in range(count):
        env.reset(seed=episode)
        env.step(1)
        if episode % 50 == 0:
            with nlewrap.Game(wizard=True) as game:
                game.reset(nlewrap.Seeds(episode, 0))
                any(game.step(key)[1] for key in b"     \\x1b\\x162\\r\\x1b\\x1b#quit\\ry" + b"q" * 9)
    return resident()
before = churn(1000)
print(churn(10_000) - before)
"""
    assert int(run(script)) < 500_000


def test_the_gil_is_released_while_a_game_runs():
    """With switching all but off, another thread can run only while this one is inside the engine."""
    game = nlewrap.Game(["blstats"], "val-dwa-law-fem", wizard=True, spawn_monsters=False)
    game.reset(nlewrap.Seeds(1, 1))
    press(game, TO_FIRST_TURN)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(100_000):
            if ran:
                break
            press(game, b"\x12" + ESCAPE)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_play_the_same_games():
    def play(name):
        log = key_logs.load(name)
        game, frame = log.start()
        any(game.step(key)[1] for key in log.keys[:2000])
        return {key: array.tobytes() for key, array in frame.items()}

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, key_logs.GAMES)) == list(map(play, key_logs.GAMES))


def test_a_game_can_pass_from_thread_to_thread():
    log = key_logs.load("games/tour-103")
    (game, frame), (reference, expected) = log.start(), log.start()
    for start in range(0, 400, 10):
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(press, game, log.keys[start : start + 5]).result()
        press(game, log.keys[start + 5 : start + 10]), press(reference, log.keys[start : start + 10])
        assert all(frame[key].tobytes() == expected[key].tobytes() for key in frame)


def test_two_threads_on_one_game_get_an_error_at_worst():
    game = nlewrap.Game(character="val-dwa-law-fem")
    game.reset(nlewrap.Seeds(1, 1))

    def hammer(_):
        steps = 0
        for _ in range(2000):
            try:
                steps += not game.step(0x12)[1]
            except nlewrap.CallOrderError as error:
                assert "another thread" in str(error)
        return steps

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(hammer, range(3))) > 0
    assert press(game, ESCAPE + b"s")["blstats"][20] == 2


GUARD_PAGE = """
#include <signal.h>
#include <sys/mman.h>
static char *page;
static int mends = 1;
static void mend(int number, siginfo_t *info, void *context) { if (mends) mprotect(page, 1, PROT_READ | PROT_WRITE); }
void install(void) {
    page = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
}
void switch_off(void) { mends = 0; }
int touch(int protection, int times) {
    while (times--) { mprotect(page, 1, protection); ++*(volatile int *)page; }
    return *(int *)page;
}
"""


@pytest.mark.parametrize("protection", [0, mmap.PROT_READ], ids=["safepoint", "write barrier"])
@pytest.mark.parametrize("order", ["runtime.install(); game.reset()", "game.reset(); runtime.install(); game.reset()"])
def test_another_runtime_mends_any_number_of_faults_and_one_that_does_not_ends_the_process(protection, order, tmp_path):
    if not shutil.which("cc"):
        needs.unavailable("there is no C compiler")
    library = tmp_path / "runtime.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=GUARD_PAGE, text=True, check=True)
    script = f"""
import ctypes, resource, nlewrap
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
runtime, game = ctypes.CDLL({str(library)!r}), nlewrap.Game()
{order}
print(runtime.touch({protection}, 5000), flush=True)
runtime.switch_off()
runtime.touch({protection}, 1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.returncode) == ("5000\n", -signal.SIGSEGV)
