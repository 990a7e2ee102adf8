"""What commands cost: beside their own keystrokes through `Game`, and with their default observation keys.

Each pair is timed in alternating rounds on one thread, on the same games. Choosing the commands is not timed.
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap.commands import sample

ID = "nlewrap/NetHackCommands-v0"
FEW = ("blstats",)
BOT = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "bot.py"))
make: Any = gym.make
make_vec: Any = gym.make_vec


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def ratio(first: Callable[[], object], second: Callable[[], object], rounds: int) -> tuple[float, float]:
    """The first's median seconds, and the median of its time over the second's."""
    pairs = [(timed(first), timed(second)) for _ in range(rounds)]
    return statistics.median(a for a, _ in pairs), statistics.median(a / b for a, b in pairs)


def beside_keystrokes(policy: Any, games: int, steps: int, rounds: int) -> None:
    outcomes = nlewrap.evaluate(ID, policy, range(games), games, observation_keys=BOT["KEYS"], max_episode_steps=steps)
    replays = [one.replay for one in outcomes if one.replay]
    played = [(one.seeds, list(one.actions), one.keystrokes) for one in replays]
    decisions, keys = (sum(len(game[part]) for game in played) for part in (1, 2))
    turns = sum(one.info["turns"] for one in outcomes)

    def by_commands(env: Any) -> None:
        for seeds, commands, _ in played:
            env.reset(options={"seeds": seeds})
            for command in commands:
                env.step(command)

    def by_keys(game: nlewrap.Game) -> None:
        for seeds, _, keystrokes in played:
            game.reset(seeds)
            for key in keystrokes:
                game.step(key)

    for name, observed in (("blstats", FEW), ("default", tuple(make(ID).observation_space))):
        env, game = make(ID, observation_keys=observed), nlewrap.Game(FEW)
        seconds, slowdown = ratio(lambda: by_commands(env), lambda: by_keys(game), rounds)  # noqa: B023
        rates = ", ".join(
            f"{count / seconds:,.0f} {what}/s"
            for count, what in ((decisions, "decisions"), (keys, "keys"), (turns, "turns"))
        )
        print(f"  one env, {name} keys: {rates}, {1 / slowdown:.2f}x the rate of its keystrokes through Game")


def cost_of_default_keys(policy: Any, games: int, steps: int, rounds: int) -> None:
    envs, batches = make_vec(ID, games, observation_keys=BOT["KEYS"]), []
    obs, _ = envs.reset(seed=0)
    for _ in range(steps):
        batches.append(policy(obs, np.arange(games)))
        obs = envs.step(batches[-1])[0]

    def play(envs: Any) -> None:
        envs.reset(seed=0)
        for batch in batches:
            envs.step(batch)

    usual, few = make_vec(ID, games, num_threads=1), make_vec(ID, games, num_threads=1, observation_keys=FEW)
    seconds, slowdown = ratio(lambda: play(usual), lambda: play(few), rounds)
    print(f"  {games} envs: {seconds / steps / games * 1e6:.1f} µs a step. The default keys add {slowdown - 1:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=64)
    parser.add_argument("--steps", type=int, default=500, help="for each game")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    policies = {"Random commands": lambda: lambda obs, ids: sample(obs, rng), "The bot": lambda: BOT["Bot"](args.games)}
    for name, new_policy in policies.items():
        print(name)
        for measure in (beside_keystrokes, cost_of_default_keys):
            measure(new_policy(), args.games, args.steps, args.rounds)  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
