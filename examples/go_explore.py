"""Go-Explore in NetHack: remember a snapshot of each place reached, go back to a little-tried one, and explore.

It explores with the same random policy as plain random play, on the same dungeon and the same number of steps.
Run `python examples/go_explore.py`.
"""

import argparse
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap.nethack import GLYPH_CMAP_OFF, NLE_BL_DEPTH, NLE_BL_X, NLE_BL_Y

GAMES = 16
STEPS_PER_VISIT = 30
KEYS = b"hjklyubnHJKL>>s\x04"  # walk, run, go down, search, kick


@dataclass
class Place:
    snapshot: nlewrap.Snapshot
    depth: int
    known: int  # how much of the level has been seen
    visits: int = 0


def make_envs(seed: int) -> Any:
    arguments = {"character": "val-dwa-law-fem", "actions": KEYS, "observation_keys": ["glyphs", "blstats"]}
    return gym.make_vec("nlewrap/NetHackScore-v0", GAMES, seed_pool=[seed], **arguments).unwrapped


def random_play(steps: int, seed: int) -> int:
    """Returns the greatest depth reached."""
    envs, rng = make_envs(seed), np.random.default_rng(seed)
    envs.reset(seed=seed)
    return max(int(envs.step(rng.integers(len(KEYS), size=GAMES))[4]["depth"].max()) for _ in range(steps // GAMES))


def go_explore(steps: int, seed: int) -> Place:
    """Returns the deepest place reached."""
    envs, rng = make_envs(seed), np.random.default_rng(seed)
    envs.reset(seed=seed)
    archive: dict[tuple[int, int, int], Place] = {}
    for step in range(1, steps // GAMES + 1):
        obs, _, terminated, truncated, _ = envs.step(rng.integers(len(KEYS), size=GAMES))
        known = (obs["glyphs"] != GLYPH_CMAP_OFF).sum(axis=(1, 2))
        for game in np.flatnonzero(~(terminated | truncated)):
            depth, x, y = obs["blstats"][game, [NLE_BL_DEPTH, NLE_BL_X, NLE_BL_Y]].tolist()
            cell = depth, x // 4, y // 3
            if cell not in archive or known[game] > archive[cell].known:
                archive[cell] = Place(envs.snapshot(game)[0], depth, known[game])
        if step % STEPS_PER_VISIT == 0:
            places = list(archive.values())
            weights = np.array([8.0**place.depth / (1 + place.visits) for place in places])
            chosen = [places[index] for index in rng.choice(len(places), GAMES, p=weights / weights.sum())]
            for place in chosen:
                place.visits += 1
            envs.restore([place.snapshot for place in chosen])
    return max(archive.values(), key=lambda place: place.depth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", help="a file for a replay of the way to the deepest place")
    args = parser.parse_args()
    print(f"Random play reached depth {random_play(args.steps, args.seed)}")
    deepest = go_explore(args.steps, args.seed)
    print(f"Go-Explore reached depth {deepest.depth}, by a way of {len(deepest.snapshot.replay().keys)} steps")
    if args.save:
        deepest.snapshot.save(args.save)


if __name__ == "__main__":
    main()
