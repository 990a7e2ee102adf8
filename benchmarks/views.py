"""What the text view, prompts, masks and crops cost: `python benchmarks/views.py`.

Each is timed beside the same steps without it, in interleaved rounds, and the medians are printed.
"""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap.cli._workloads import has_nle, machine
from nlewrap.nethack import NLE_BL_TIME
from nlewrap.views.crop import BLANKS, crop
from nlewrap.views.language import LanguageWrapper

KEYS = ("glyphs", "blstats", "message")
GAMES = 64


def play(env: Any, actions: list[Any], look: Callable[[], object] = tuple) -> tuple[float, float]:
    """Microseconds and game turns per step, with resets left out."""
    env.reset(seed=0)
    seconds, turns, turn = 0.0, 0, 1
    for action in actions:
        start = time.perf_counter()
        observation, _, terminated, truncated, info = env.step(action)
        look()
        seconds += time.perf_counter() - start
        now = info["turns"] if "turns" in info else int(observation["blstats"][NLE_BL_TIME])
        turns, turn = turns + max(now - turn, 0), now
        if terminated or truncated:
            env.reset()
            turn = 1
    return 1e6 * seconds / len(actions), turns / len(actions)


def single_envs(task: str, steps: int, rounds: int) -> None:
    env: Any = gym.make(f"nlewrap/{task}-v0", observation_keys=KEYS)
    game, language = env.unwrapped, LanguageWrapper(env)
    numbers = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    names = [chr(game.actions[number]) for number in numbers]
    cases: dict[str, Callable[[], tuple[float, float]]] = {
        "Step": lambda: play(env, numbers),
        "Step, `prompt` and `messages`": lambda: play(env, numbers, lambda: (game.prompt, game.messages)),
        "Step and `action_mask()`": lambda: play(env, numbers, game.action_mask),
        "`LanguageWrapper.step`": lambda: play(language, names),
    }
    if has_nle():
        from nle.env import base, tasks

        baseline = getattr(tasks, task, base.NLE)(observation_keys=KEYS)
        cases["NLE's step, with no text"] = lambda: play(baseline, numbers)
    samples = [{name: case() for name, case in cases.items()} for _ in range(rounds)]
    print(f"\n| {task}, random actions | µs a step | Turns a step |\n|---|--:|--:|")
    for name in cases:
        cost, turns = (statistics.median(sample[name][part] for sample in samples) for part in (0, 1))
        print(f"| {name} | {cost:.1f} | {turns:.2f} |")


def numpy_crop(maps: NDArray[Any], blstats: NDArray[Any]) -> NDArray[Any]:
    padded = np.pad(maps, ((0, 0), (4, 4), (4, 4)), constant_values=BLANKS["glyphs"])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (9, 9), axis=(1, 2))
    crops: NDArray[Any] = windows[np.arange(len(maps)), blstats[:, 1], blstats[:, 0]]
    return crops


def batches(calls: int, rounds: int) -> None:
    envs: Any = gym.make_vec("nlewrap/NetHackChallenge-v0", GAMES, observation_keys=KEYS)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(50):
        observation = envs.step(envs.action_space.sample())[0]
    maps, blstats = observation["glyphs"], observation["blstats"]
    np.testing.assert_array_equal(crop(maps, blstats, fill=BLANKS["glyphs"]), numpy_crop(maps, blstats))
    cases = {
        "`crop`, 9 by 9": lambda: crop(maps, blstats, fill=BLANKS["glyphs"]),
        "The same in NumPy": lambda: numpy_crop(maps, blstats),
        "`action_mask()`": envs.unwrapped.action_mask,
    }
    samples = [{name: timeit.timeit(case, number=calls) for name, case in cases.items()} for _ in range(rounds)]
    print(f"\n| {GAMES} games | µs a call |\n|---|--:|")
    for name in cases:
        print(f"| {name} | {1e6 * statistics.median(sample[name] for sample in samples) / calls:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if min(args.steps, args.rounds) < 1:
        parser.error("--steps and --rounds must be at least 1")
    print(machine())
    for task in ("NetHackScore", "NetHack"):
        single_envs(task, args.steps, args.rounds)
    batches(args.steps // 10 + 1, args.rounds)


if __name__ == "__main__":
    main()
