"""Time `split_trajectories` beside TorchRL's, on the same arrays, after checking that they agree.

Needs TorchRL. Run `python benchmarks/split_trajectories.py`.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torchrl
from numpy.typing import NDArray
from tensordict import TensorDict
from torchrl.collectors.utils import split_trajectories as torchrl_split

from nlewrap.nethack import BLSTATS_SHAPE, DUNGEON_SHAPE, MAX_GLYPH
from nlewrap.rollouts.trajectories import split_trajectories


def make_payloads(count: int) -> dict[str, dict[str, NDArray[Any]]]:
    """Small steps show the cost per trajectory. With maps, the cost of copying takes over."""
    rng = np.random.default_rng(0)
    small: dict[str, NDArray[Any]] = {
        "blstats": rng.integers(100, size=(count, *BLSTATS_SHAPE)),
        "action": rng.integers(23, size=count),
        "reward": rng.random(count, dtype=np.float32),
    }
    glyphs = rng.integers(MAX_GLYPH, size=(count, *DUNGEON_SHAPE), dtype=np.int16)
    return {"blstats, action, reward": small, "the same and glyphs": {**small, "glyphs": glyphs}}


def median_ms(function: Callable[[], object], repeats: int) -> float:
    return 1000 * statistics.median(timeit.repeat(function, number=1, repeat=repeats))


def compare(arrays: dict[str, NDArray[Any]], ids: NDArray[Any], repeats: int) -> tuple[float, float]:
    batch = TensorDict({key: torch.from_numpy(array) for key, array in arrays.items()}, batch_size=[len(ids)])
    batch["collector", "traj_ids"] = torch.from_numpy(ids)

    padded, mask = split_trajectories(arrays, ids)
    expected = torchrl_split(batch, prefix="collector")
    np.testing.assert_array_equal(mask, expected["collector", "mask"].numpy())
    for key in arrays:
        np.testing.assert_array_equal(padded[key], expected[key].numpy())

    return (
        median_ms(lambda: split_trajectories(arrays, ids), repeats),
        median_ms(lambda: torchrl_split(batch, prefix="collector"), repeats),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trajectories", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=32, help="steps in each trajectory")
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    if min(args.trajectories, args.steps, args.repeats) < 1:
        parser.error("--trajectories, --steps and --repeats must be at least 1")

    ids = np.repeat(np.arange(args.trajectories), args.steps)
    print(f"{args.trajectories} trajectories of {args.steps} steps, median of {args.repeats} runs")
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, TorchRL {torchrl.__version__}\n")
    print("| Arrays | nlewrap (ms) | TorchRL (ms) | Ratio |\n|---|--:|--:|--:|")
    for label, arrays in make_payloads(len(ids)).items():
        ours, theirs = compare(arrays, ids, args.repeats)
        print(f"| {label} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
