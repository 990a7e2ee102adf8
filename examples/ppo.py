"""Train PPO to explore the dungeon, then compare it with the random policy on games that it has never seen.

Needs PyTorch and Matplotlib. Run `python examples/ppo.py`. It writes checkpoint.pt and curve.png to `--out`,
and `--resume` carries on from that checkpoint.
"""

import argparse
import math
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

import nlewrap
from nlewrap import nethack

TASK = "nlewrap/NetHackScout-v0"  # a point for each map cell uncovered
KEYS = ("glyphs", "blstats")
EPISODE_STEPS = 250
TRAINING_SEEDS, HELD_OUT_SEEDS = range(20_000), range(20_000, 40_000)

NUM_ENVS, ROLLOUT_STEPS, MINIBATCH, EPOCHS = 128, 32, 512, 2
LEARNING_RATE, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_BONUS, REWARD_SCALE = 2e-3, 0.97, 0.9, 0.2, 0.01, 0.05
UPDATES_PER_CHECKPOINT = 25

# ---- What the agent sees: the kinds of thing around the hero, and its own last action

RADIUS = 4
ROW_OFFSETS, COLUMN_OFFSETS = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
GLYPHS = np.arange(nethack.MAX_GLYPH + 1)
# Each piece of terrain is a kind of its own. Pets, other monsters and all the rest make three more.
KINDS = np.select(
    [nethack.glyph_is_cmap(GLYPHS), nethack.glyph_is_pet(GLYPHS), nethack.glyph_is_monster(GLYPHS)],
    [GLYPHS - nethack.GLYPH_CMAP_OFF + 3, 2, 1],
)
FIRST_ACTION_TOKEN = int(KINDS.max()) + 1


def encode(obs: Mapping[str, NDArray[Any]], last_actions: NDArray[np.int64]) -> Tensor:
    glyphs, stats = obs["glyphs"], obs["blstats"]
    rows = (stats[:, nethack.NLE_BL_Y, None] + ROW_OFFSETS).clip(0, glyphs.shape[1] - 1)
    columns = (stats[:, nethack.NLE_BL_X, None] + COLUMN_OFFSETS).clip(0, glyphs.shape[2] - 1)
    around = KINDS[glyphs[np.arange(len(glyphs))[:, None], rows, columns]]
    return torch.from_numpy(np.column_stack([around, FIRST_ACTION_TOKEN + last_actions]))


class Agent(nn.Module):
    def __init__(self, action_count: int, width: int = 128, embedding: int = 6) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Embedding(FIRST_ACTION_TOKEN + action_count, embedding),
            nn.Flatten(),
            nn.Linear((len(ROW_OFFSETS) + 1) * embedding, width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.actor, self.critic = nn.Linear(width, action_count), nn.Linear(width, 1)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value."""
        hidden = self.body(tokens)
        return self.actor(hidden).log_softmax(-1), self.critic(hidden).squeeze(-1)


def sample(log_probs: Tensor) -> Tensor:
    return torch.multinomial(log_probs.exp(), 1).squeeze(-1)


class Games:
    """A vector env that writes into arrays of ours, so that a step allocates no observations."""

    def __init__(self, count: int, seed_pool: range, seed: int, threads: int | None) -> None:
        self.envs: Any = gym.make_vec(
            TASK,
            count,
            observation_keys=KEYS,
            max_episode_steps=EPISODE_STEPS,
            seed_pool=seed_pool,
            autoreset_mode=AutoresetMode.SAME_STEP,
            num_threads=threads,
        )
        self.buffers = nlewrap.allocate(KEYS, count)
        self.envs.reset(seed=seed, options={"buffers": self.buffers})
        self.action_count = len(self.envs.unwrapped.actions)
        self.last_actions = np.zeros(count, np.int64)

    def look(self) -> Tensor:
        return encode(self.buffers, self.last_actions)

    def step(self, actions: Tensor) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        _, rewards, terminated, truncated, info = self.envs.step(actions.numpy())
        self.last_actions = np.where(terminated | truncated, 0, actions.numpy())
        return rewards, terminated, truncated, info


# ---- PPO


class Batch(NamedTuple):
    tokens: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    targets: Tensor


@torch.no_grad()
def play(agent: Agent, games: Games) -> tuple[Batch, list[float]]:
    """One rollout, and the returns of the episodes that ended in it."""
    steps, returns = [], []
    for _ in range(ROLLOUT_STEPS):
        tokens = games.look()
        log_probs, values = agent(tokens)
        actions = sample(log_probs)
        rewards, terminated, truncated, info = games.step(actions)
        scaled = torch.from_numpy(rewards * REWARD_SCALE).float()
        # The step limit is not the end of the game, so the value of the last frame stands in for the rest.
        if (cut_short := np.flatnonzero(truncated & ~terminated)).size:
            finals = {key: np.stack([final[key] for final in info["final_obs"][cut_short]]) for key in KEYS}
            scaled[cut_short] += DISCOUNT * agent(encode(finals, actions.numpy()[cut_short]))[1]
        if (ended := terminated | truncated).any():
            returns += info["episode_return"][ended].tolist()
        chosen = log_probs.gather(1, actions[:, None]).squeeze(1)
        steps.append((tokens, actions, chosen, values, scaled, torch.from_numpy(~ended)))

    tokens, actions, chosen, values, scaled, goes_on = (torch.stack(column) for column in zip(*steps, strict=True))
    next_values = torch.cat([values[1:], agent(games.look())[1][None]])
    advantages = scaled + DISCOUNT * goes_on * next_values - values
    for step in reversed(range(ROLLOUT_STEPS - 1)):
        advantages[step] += DISCOUNT * GAE_LAMBDA * goes_on[step] * advantages[step + 1]
    columns = tokens, actions, chosen, advantages, advantages + values
    return Batch(*(column.flatten(0, 1) for column in columns)), returns


def learn(agent: Agent, optimizer: torch.optim.Optimizer, batch: Batch) -> None:
    for _ in range(EPOCHS):
        for picked in torch.split(torch.randperm(len(batch.actions)), MINIBATCH):
            tokens, actions, old_log_probs, advantages, targets = (column[picked] for column in batch)
            log_probs, values = agent(tokens)
            ratio = (log_probs.gather(1, actions[:, None]).squeeze(1) - old_log_probs).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            entropy = -(log_probs.exp() * log_probs).sum(-1)
            loss = (0.5 * (values - targets).square() - gain - ENTROPY_BONUS * entropy).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()


def train(args: argparse.Namespace) -> tuple[Agent, list[tuple[int, float]]]:
    """The agent, and its learning curve: the steps so far and the return, for each episode."""
    path = args.out / "checkpoint.pt"
    saved: dict[str, Any] = torch.load(path) if args.resume else {"steps": 0, "curve": []}
    steps, curve = saved["steps"], saved["curve"]
    # A resumed run starts new games, rather than those that it has already learnt from.
    games = Games(NUM_ENVS, TRAINING_SEEDS, args.seed * NUM_ENVS + steps, args.threads)
    agent = Agent(games.action_count)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, fused=True)
    if args.resume:
        agent.load_state_dict(saved["agent"])
        optimizer.load_state_dict(saved["optimizer"])

    per_update = NUM_ENVS * ROLLOUT_STEPS
    total = max(steps, math.ceil(args.steps / per_update) * per_update)
    with tqdm(initial=steps, total=total, unit="step", unit_scale=True, mininterval=1) as bar:
        while steps < total:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - steps / total)
            batch, returns = play(agent, games)
            learn(agent, optimizer, batch)
            steps += per_update
            curve += [(steps, episode_return) for episode_return in returns]
            if curve:
                bar.set_postfix_str(f"return {statistics.fmean(value for _, value in curve[-256:]):.0f}", refresh=False)
            bar.update(per_update)
            if steps == total or steps // per_update % UPDATES_PER_CHECKPOINT == 0:
                state = {"agent": agent.state_dict(), "optimizer": optimizer.state_dict()}
                # An interrupted save must not spoil the checkpoint before it.
                torch.save({"steps": steps, "curve": curve, **state}, path.with_suffix(".partial"))
                path.with_suffix(".partial").replace(path)
    games.envs.close()
    return agent, curve


# ---- Evaluation


@torch.no_grad()
def evaluate(policy: Callable[[Tensor], Tensor], episodes: int, threads: int | None) -> tuple[float, float]:
    """The mean return on held-out games, the same for every policy, and the half-width of its 95% interval."""
    games = Games(episodes, HELD_OUT_SEEDS, 0, threads)
    # Only each env's first episode counts. The first to end, of all envs, would be the short ones.
    returns, playing = np.zeros(episodes), np.ones(episodes, bool)
    while playing.any():
        rewards, terminated, truncated, _ = games.step(policy(games.look()))
        returns += rewards * playing
        playing &= ~(terminated | truncated)
    games.envs.close()
    return float(returns.mean()), 1.96 * float(returns.std(ddof=1)) / math.sqrt(episodes)


def draw(curve: list[tuple[int, float]], results: dict[str, tuple[float, float]], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if curve:
        parts = np.array_split(np.array(curve), math.ceil(len(curve) / 256))
        means = np.array([part.mean(axis=0) for part in parts])
        axes.plot(means[:, 0], means[:, 1], ".-", label="PPO, in training")
    for color, (name, (mean, margin)) in zip(("gray", "green"), results.items(), strict=True):
        axes.axhspan(mean - margin, mean + margin, color=color, alpha=0.3, label=f"{name}, held out (95% interval)")
    axes.set(title=f"{TASK}, {EPISODE_STEPS} steps an episode", xlabel="Steps", ylabel="Return")
    axes.legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--steps", type=int, default=1_400_000, help="steps to train for, in all")
    parser.add_argument("--episodes", type=int, default=512, help="held-out episodes for each policy")
    parser.add_argument("--seed", type=int, default=0, help="seeds the network and the training games")
    parser.add_argument("--threads", type=int, help="threads for the games; all CPUs unless given")
    parser.add_argument("--out", type=Path, default=Path("runs/ppo"), help="folder for the checkpoint and the curve")
    parser.add_argument("--resume", action="store_true", help="carry on from the checkpoint")
    args = parser.parse_args()
    if args.steps < 1 or args.seed < 0 or not 2 <= args.episodes <= 4096:
        parser.error("--steps must be at least 1, --seed at least 0, and --episodes from 2 to 4096")
    if args.resume and not (args.out / "checkpoint.pt").is_file():
        parser.error(f"there is no checkpoint.pt in {args.out} to resume from")
    args.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)  # the network is tiny, and idle PyTorch threads would spin on the games' cores

    agent, curve = train(args)
    policies: dict[str, Callable[[Tensor], Tensor]] = {
        "random": lambda tokens: torch.randint(agent.actor.out_features, (len(tokens),)),
        "PPO": lambda tokens: sample(agent(tokens)[0]),
    }
    results = {name: evaluate(policy, args.episodes, args.threads) for name, policy in policies.items()}
    print(f"{TASK}: mean return of {args.episodes} episodes of up to {EPISODE_STEPS} steps, on held-out seeds")
    for name, (mean, margin) in results.items():
        print(f"{name:>6}: {mean:6.1f}, 95% interval {mean - margin:.1f} to {mean + margin:.1f}")
    draw(curve, results, args.out / "curve.png")
    print(f"The checkpoint and the learning curve are in {args.out}")


if __name__ == "__main__":
    main()
