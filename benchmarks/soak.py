"""Play for a long time, and report the engine's faults and the process's memory. Then move games at every key.

Needs the `test` extra. Run `python benchmarks/soak.py`. It exits with 1 if memory grows or a moved game differs.
"""

import argparse
import itertools
import mmap
import sys
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from players import COMMANDERS_KEYS, ROLES, Player, commander, keys_of, tourist, typist, walker
from tqdm import tqdm

import nlewrap
from nlewrap.env import NLE
from nlewrap.vector import NetHackVectorEnv

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import internals
import key_logs
import oracle

GAMES = 4 * len(ROLES)
BATCHES_IN_A_ROUND = 1000
EPISODE_LIMIT = 10_000
ALLOWED_GROWTH = 1.10  # of resident memory, over the second half of the run
FEW_KEYS = ("glyphs", "blstats", "message")


class Party:
    """A vector env with every role. Each game has a player of all 256 keys, or with no players it gets commands."""

    def __init__(self, players: list[Player], keys: tuple[str, ...], wizard: bool, seed: int) -> None:
        self.envs = NetHackVectorEnv(
            NLE,
            GAMES,
            character=[ROLES[game % len(ROLES)] for game in range(GAMES)],
            observation_keys=keys,
            actions=range(256) if players else "commands",
            allow_all_modes=True,
            allow_all_yn_questions=True,
            wizard=wizard,
            max_episode_steps=EPISODE_LIMIT,
            copy=False,
        )
        self.obs, self.rng = self.envs.reset(seed=seed)[0], np.random.default_rng(seed)  # each step rewrites `obs`
        self.streams = [keys_of(player, seed + game) for game, player in zip(range(GAMES), itertools.cycle(players))]
        self.deepest = 0

    def batches(self) -> Iterable[Any]:
        if not self.streams:
            return (commander(self.obs, self.rng) for _ in range(BATCHES_IN_A_ROUND))
        return np.array([list(itertools.islice(stream, BATCHES_IN_A_ROUND)) for stream in self.streams]).T

    def play_round(self, faults: Counter[str], replays: Path | None) -> None:
        for actions in self.batches():
            info = self.envs.step(actions)[4]
            self.deepest = max(self.deepest, info["depth"].max())
            for game in np.flatnonzero(info["_engine_error"]) if "engine_error" in info else ():
                faults[info["engine_error"][game]] += 1
                if replays:
                    replays.mkdir(parents=True, exist_ok=True)
                    info["replay"][game].save(replays / f"fault-{faults.total()}.replay")


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def soak(steps: int, seed: int, replays: Path | None) -> bool:
    warnings.simplefilter("ignore", nlewrap.EngineWarning)
    plans: list[tuple[list[Player], tuple[str, ...], bool]] = [
        ([walker, typist], FEW_KEYS, False),
        ([typist, walker, typist], nlewrap.OBSERVATION_KEYS, False),
        ([tourist, tourist, typist], FEW_KEYS, True),
        ([tourist], nlewrap.OBSERVATION_KEYS, True),
        ([], COMMANDERS_KEYS, False),
    ]
    parties = [Party(*plan, seed=(seed * len(plans) + index) * GAMES) for index, plan in enumerate(plans)]
    meters = [party.envs.throughput for party in parties]
    faults: Counter[str] = Counter()
    memory: list[tuple[int, float]] = []
    with tqdm(total=steps, unit="step", unit_scale=True, disable=None) as progress:
        played = 0
        while played < steps:
            # Steps with few keys are the cheap ones, so they get more rounds.
            for party in (*parties, *[parties[0]] * 5, parties[2]):
                party.play_round(faults, replays)
            played = sum(meter.steps for meter in meters)
            memory.append((played, resident_megabytes()))
            progress.update(played - progress.n)

    turns, episodes = sum(meter.turns for meter in meters), sum(meter.episodes for meter in meters)
    deepest = max(party.deepest for party in parties)
    print(f"{played:,} steps, {turns:,} game turns and {episodes:,} episodes, down to depth {deepest}")
    print(f"{meters[-1].steps:,} of the steps, with {meters[-1].turns:,} of the turns, were commands")
    print(f"{faults.total()} faults, each of which ended one episode")
    for cause, count in faults.most_common():
        print(f"{count:8}  {cause}")
    print("Resident memory")
    for index in np.unique(np.linspace(0, len(memory) - 1, 11).astype(int)):
        print(f"{memory[index][0]:14,} steps {memory[index][1]:8.1f} MB")
    growth = memory[-1][1] / memory[len(memory) // 2][1]
    print(f"It changed by {growth - 1:+.1%} over the second half", flush=True)
    return growth <= ALLOWED_GROWTH


def move_at_every_key(name: str, limit: int | None) -> int:
    """Plays a log in a game that stays put, and in one that changes slot and lane before each key."""
    log = key_logs.load(name)
    unmoved, _ = log.start()
    slots = [log.start()[0] for _ in range(3)]
    moves = 0
    for moves, key in enumerate(log.keys[:limit], 1):
        source, target = slots[(moves - 1) % len(slots)], slots[moves % len(slots)]
        # Both ways to change lane: while being restored, and in place.
        target.restore(source.snapshot())
        internals.move_to_lane(target, moves % 4)
        (expected, expected_done), (frame, done) = unmoved.step(key), target.step(key)
        assert done == expected_done, f"only one game ended at key {moves} of {name}"
        oracle.assert_same_frame(frame, expected, f"at key {moves} of {name}")
        if done:
            break
    return moves


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=50_000_000, help="play at least this many")
    parser.add_argument("--moves", type=int, help="move games at only this many keys of each log")
    parser.add_argument("--replays", type=Path, help="a folder in which to save a replay of each fault")
    args = parser.parse_args()

    flat = soak(args.steps, args.seed, args.replays) if args.steps else True
    moves = sum(move_at_every_key(name, args.moves) for name in tqdm(key_logs.GAMES, unit="log", disable=None))
    print(f"{moves:,} moves to another slot and lane, over {len(key_logs.GAMES)} logs, changed no byte")
    return not flat


if __name__ == "__main__":
    sys.exit(main())
