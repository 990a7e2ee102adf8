"""Learn to predict a bot's keys from four of its games, and report the accuracy on a fifth.

Needs PyTorch. Run `python examples/behaviour_cloning.py` in a clone. The games are AutoAscend's, in tests/data/logs.
Only their seeds and keys are stored, so every observation is made while the model trains.
"""

import argparse
import gzip
import itertools
import json
import platform
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

import nlewrap
from nlewrap import nethack
from nlewrap.dataset import ReplayDataset
from nlewrap.observations import Observation

LOGS = sorted((Path(__file__).parents[1] / "tests" / "data" / "logs" / "games").glob("bot-*.json.gz"))
KEYS = ("chars_crop", "message", "misc")
SIDE, LETTERS, EARLIER_KEYS = 9, 24, 8
TOKENS = SIDE * SIDE + LETTERS + 3 + EARLIER_KEYS


def save_replays(folder: Path, most_keys: int | None) -> None:
    """For games of your own, `gym.make_vec(..., record=folder)` does this."""
    for number, path in enumerate(LOGS):
        log = json.loads(gzip.decompress(path.read_bytes()))
        game = nlewrap.Game(KEYS, log["character"], obs_crop_h=SIDE, obs_crop_w=SIDE)
        game.reset(nlewrap.Seeds(log["core"], log["disp"], clock=log["clock"]))
        for key in bytes.fromhex(log["keys"])[:most_keys]:
            game.step(key)
        game.snapshot().save(folder / f"{number}.replay")


def examples(batches: Iterable[Observation]) -> Iterator[tuple[Tensor, Tensor]]:
    """For each step, what the model sees as bytes, and the key to predict. It sees the last few keys too."""
    earlier = None
    for batch in batches:
        keys = batch["keypresses"]
        earlier = np.zeros((len(keys), EARLIER_KEYS), np.uint8) if earlier is None else earlier
        pressed = np.concatenate([earlier, keys], axis=1)
        earlier = pressed[:, -EARLIER_KEYS:]
        before = np.lib.stride_tricks.sliding_window_view(pressed[:, :-1], EARLIER_KEYS, axis=1)
        seen = [batch["chars_crop"].reshape(*keys.shape, -1), batch["message"][..., :LETTERS], batch["misc"], before]
        is_real = batch["gameids"] > 0
        yield torch.tensor(np.concatenate(seen, axis=-1)[is_real]).long(), torch.tensor(keys[is_real]).long()


def train(dataset: ReplayDataset, updates: int) -> nn.Module:
    model = nn.Sequential(
        nn.Embedding(256, 8),
        nn.Flatten(),
        nn.Linear(TOKENS * 8, 256),
        nn.LayerNorm(256),
        nn.ReLU(),
        nn.Linear(256, 256),
    )
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    for seen, keys in tqdm(itertools.islice(examples(dataset), updates), "Training", updates, disable=None):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(seen), keys).backward()
        optimizer.step()
        schedule.step()
    return model


@torch.no_grad()
def report(model: nn.Module, dataset: ReplayDataset) -> None:
    rows = [(model(seen).argmax(-1), seen[:, -1], keys) for seen, keys in examples(dataset)]
    guesses, last_keys, keys = map(torch.cat, zip(*rows, strict=True))
    is_move = torch.isin(keys, torch.tensor(list(nethack.CompassDirection)))
    for name, chosen in [("keys", torch.ones_like(is_move)), ("directions", is_move)]:
        if chosen.any():
            rivals = guesses, keys[chosen].bincount().argmax(), last_keys
            ours, commonest, again = ((guess == keys)[chosen].float().mean() for guess in rivals)
            baselines = f"the commonest key {commonest:.1%}, the last key again {again:.1%}"
            print(f"Held-out game, {chosen.sum():,} {name}: accuracy {ours:.1%} ({baselines})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=2000)
    parser.add_argument("--held-out", type=int, choices=range(1, len(LOGS) + 1), default=len(LOGS))
    parser.add_argument("--most-keys", type=int, help="use only so many of each game")
    args = parser.parse_args()
    if args.updates < 1 or (args.most_keys is not None and args.most_keys < 1):
        parser.error("--updates and --most-keys must be at least 1")
    if platform.machine() != "x86_64":
        parser.error("the bot played on x86-64, and its keys play other games on this processor")
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the games have the other cores
    with tempfile.TemporaryDirectory() as folder:
        save_replays(Path(folder), args.most_keys)
        others = [gameid for gameid in range(1, len(LOGS) + 1) if gameid != args.held_out]
        model = train(ReplayDataset(folder, KEYS, 4, 64, gameids=others, loop_forever=True), args.updates)
        report(model, ReplayDataset(folder, KEYS, 1, 1024, gameids=[args.held_out]))


if __name__ == "__main__":
    main()
