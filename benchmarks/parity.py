"""Play fresh games here and on NLE, and compare every byte of every frame.

Needs the `test` extra and a C compiler. Run `python benchmarks/parity.py`. It exits with 1 if any game differs,
and saves a replay of each that does.
"""

import argparse
import ctypes
import itertools
import multiprocessing
import os
import random
import resource
import secrets
import signal
import sys
import tempfile
from collections import Counter
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import nle.nethack
import numpy as np
from players import COMMANDERS_KEYS, ROLES, commander, keys_of, tourist, typist, walker
from tqdm import tqdm

import nlewrap
from nlewrap.nethack import NLE_BL_DEPTH

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import oracle

GAME_STEPS = 4000
MAX_MISMATCHES = 100
SECONDS_FOR_A_GAME = 60
PLAYERS = (tourist, walker, commander, typist, tourist, walker, commander)
NO_TERMINAL = tuple(key for key in oracle.WITHOUT_DESCRIPTIONS if not key.startswith("tty_"))
VIEWS = {
    "no tty keys": NO_TERMINAL,
    "tty keys": oracle.WITHOUT_DESCRIPTIONS,
    "NLE's descriptions": (*NO_TERMINAL, "screen_descriptions"),
    "all keys": nlewrap.OBSERVATION_KEYS,
}
FORK = multiprocessing.get_context("fork")


class Match(NamedTuple):
    """One game. The lengths of the three lists have no common factor, so every combination comes up."""

    number: int
    role: str
    player: Any
    view: str
    seeds: nlewrap.Seeds

    @classmethod
    def numbered(cls, number: int, seed: int) -> "Match":
        rng = random.Random(f"{seed} {number}")
        lgen = rng.getrandbits(63) if rng.random() < 0.2 else None
        seeds = nlewrap.Seeds(rng.getrandbits(63), rng.getrandbits(63), lgen)
        view = list(VIEWS)[number % len(VIEWS)]
        return cls(number, ROLES[number % len(ROLES)], PLAYERS[number % len(PLAYERS)], view, seeds)

    def __str__(self) -> str:
        return f"game {self.number} ({self.role}, {self.player.__name__}, {self.view})"


class Report(ctypes.Structure):
    """Shared with the child, so that it survives a crash."""

    _fields_ = (
        ("steps", ctypes.c_int64),
        ("depth", ctypes.c_int64),
        ("in_nle", ctypes.c_bool),
        ("mismatch", ctypes.c_char * 2000),
    )


def on_nle(report: Report, call: Any, argument: Any) -> Any:
    report.in_nle = True
    result = call(argument)
    report.in_nle = False
    return result


def compare_keys(match: Match, ours: nlewrap.Game, theirs: Any, report: Report) -> None:
    oracle.assert_same_frame(ours.reset(match.seeds), on_nle(report, theirs.reset, match.seeds), "at the start")
    for key in itertools.islice(keys_of(match.player, match.seeds.core), GAME_STEPS):
        expected, expected_done = on_nle(report, theirs.step, key)
        try:
            frame, done = ours.step(key)
        except nlewrap.EngineError:
            # After a panic, NLE shows a few more screens before it aborts.
            any(on_nle(report, theirs.step, ord(" "))[1] for _ in range(0 if expected_done else 20))
            raise
        report.steps += 1
        assert done == expected_done, f"only one game ended at step {report.steps}"
        if done:
            return
        oracle.assert_same_frame(frame, expected, f"at step {report.steps}")
        report.depth = max(report.depth, frame["blstats"][NLE_BL_DEPTH])


def compare_commands(match: Match, ours: Any, theirs: Any, report: Report) -> None:
    """NLE gets the keys that each command pressed. Each key counts as a step."""
    rng, (obs, _) = np.random.default_rng(match.seeds.core), ours.reset(options={"seeds": match.seeds})
    (expected, expected_done), done = (on_nle(report, theirs.reset, match.seeds), False), False
    keys = ours.snapshot().replay().keystrokes
    while True:
        for key in keys:
            assert not expected_done, f"only NLE's game ended at step {report.steps}"
            expected, expected_done = on_nle(report, theirs.step, key)
            report.steps += 1
        assert done == expected_done, f"only one game ended at step {report.steps}"
        if done:
            return
        oracle.assert_same_frame(oracle.only(obs, theirs.keys), expected, f"at step {report.steps}")
        report.depth = max(report.depth, obs["blstats"][NLE_BL_DEPTH])
        if report.steps >= GAME_STEPS:
            return
        obs, _, done, _, info = ours.step(commander({key: array[None] for key, array in obs.items()}, rng)[0])
        keys = (info.get("replay") or ours.snapshot().replay()).key_strings[-1]
        keys += b" " * 20 * ("engine_error" in info)  # NLE must then crash


def play(match: Match, report: Report, scratch: str, replays: Path) -> None:
    """Runs in a child, which NLE may crash or hang."""
    tempfile.tempdir = scratch
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # NLE warns at each new level
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_GAME)
    keys, wizard = VIEWS[match.view], match.player is tourist
    # As an option too, since NLE's wizard mode drops the character that the name carries.
    character, options = "@" if wizard else match.role, (*nle.nethack.NETHACKOPTIONS, f"role:{match.role}")
    settings: Any = {"character": character, "options": options, "descriptions": "nle"}
    ours: Any
    compare: Any
    if match.player is commander:
        all_keys = [*dict.fromkeys(keys + COMMANDERS_KEYS)]
        ours = gym.make("nlewrap/NetHackCommands-v0", observation_keys=all_keys, **settings).unwrapped
        compare = compare_commands
    else:
        ours, compare = nlewrap.Game(keys, wizard=wizard, **settings), compare_keys
    theirs = oracle.NleGame(keys, character, options=options, wizard=wizard)
    try:
        compare(match, ours, theirs, report)
    except Exception as error:
        path = replays / f"mismatch-{match.seeds.core}.replay"
        replays.mkdir(parents=True, exist_ok=True)
        (getattr(error, "replay", None) or ours.snapshot()).save(path)
        report.mismatch = f"saved as {path}: {error}".encode()[:1999]
    os._exit(0)  # closing an unfinished game can crash NLE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="by default, a new one")
    parser.add_argument("--steps", type=int, default=5_000_000, help="compare at least this many")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--first", type=int, default=0, help="the number of the first game")
    parser.add_argument("--replays", type=Path, default=Path("mismatches"), help="where to save games that differ")
    args = parser.parse_args()
    print(f"Seed {args.seed}", flush=True)

    oracle._shim()
    matches = (Match.numbered(number, args.seed) for number in itertools.count(args.first))
    running: dict[Any, tuple[Any, Match, Report, tempfile.TemporaryDirectory[str]]] = {}
    steps: Counter[str] = Counter()
    crashes: Counter[str] = Counter()
    total = games = deepest = mismatches = 0
    tqdm.monitor_interval = 0  # its thread could hold a lock across a fork
    with tqdm(total=args.steps, unit="step", unit_scale=True, disable=None) as progress:
        while running or total < args.steps:
            while len(running) < args.jobs and total < args.steps:
                match, report, scratch = next(matches), FORK.RawValue(Report), tempfile.TemporaryDirectory()
                child = FORK.Process(target=play, args=(match, report, scratch.name, args.replays))
                child.start()
                running[child.sentinel] = child, match, report, scratch
            for sentinel in wait(list(running)):
                child, match, report, scratch = running.pop(sentinel)
                child.join()
                scratch.cleanup()
                how = signal.Signals(-child.exitcode).name if child.exitcode < 0 else f"exit {child.exitcode}"
                if report.in_nle:
                    crashes["endless loop" if how == "SIGPROF" else how] += 1
                elif report.mismatch or child.exitcode:
                    mismatches += 1
                    progress.write(f"MISMATCH in {match}, {report.mismatch.decode(errors='replace') or how}")
                steps.update(dict.fromkeys((match.role, match.player.__name__, match.view), report.steps))
                total, games, deepest = total + report.steps, games + 1, max(deepest, report.depth)
                progress.update(report.steps)
            if mismatches >= MAX_MISMATCHES:
                args.steps = 0

    print(f"{total:,} steps in {games:,} games, down to depth {deepest}: {mismatches} mismatches")
    for group in (ROLES, dict.fromkeys(player.__name__ for player in PLAYERS), VIEWS):
        print("Steps:", ", ".join(f"{name} {steps[name]:,}" for name in group))
    print(f"NLE crashed in {crashes.total()} games: {dict(crashes)}")
    return bool(mismatches)


if __name__ == "__main__":
    sys.exit(main())
