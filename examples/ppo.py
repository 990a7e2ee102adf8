"""Train PPO to explore the dungeon, then compare it with the random policy on games that it has never seen.

Needs PyTorch and Matplotlib. Run `python examples/ppo.py`, or add `--task minihack` for a task that it soon solves.
It writes checkpoint.pt and curve.png to `--out`, and `--resume` carries on from that checkpoint.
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


class Task(NamedTuple):
    env_id: str
    arguments: dict[str, Any]  # for gym.make_vec
    reward_scale: float  # which brings returns near 1
    steps: int  # to train for
    num_envs: int = 128


TASKS = {
    # A point for each map cell uncovered.
    "scout": Task("nlewrap/NetHackScout-v0", {"max_episode_steps": 250}, 0.05, 1_400_000),
    # A point for reaching the stairs, in a room with monsters.
    "minihack": Task("nlewrap/MiniHack-Room-Monster-15x15-v0", {}, 1.0, 700_000),
}
TRAINING_SEEDS, HELD_OUT_SEEDS = range(20_000), range(20_000, 40_000)

ROLLOUT_STEPS, MINIBATCH, EPOCHS = 32, 512, 2
LEARNING_RATE, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_BONUS = 2e-3, 0.97, 0.9, 0.2, 0.01
UPDATES_PER_CHECKPOINT = 25

# ---- What the agent sees: the kinds of thing around the hero, and its own last action

SIDE = 9
VIEW = {
    "observation_keys": ("glyphs_crop", "internal"),
    "obs_crop_h": SIDE,
    "obs_crop_w": SIDE,
    "obs_crop_pad": nethack.GLYPH_CMAP_OFF,  # solid rock
}
GLYPHS = np.arange(nethack.MAX_GLYPH + 1)
# Each piece of terrain is a kind of its own. Pets, other monsters and all the rest make three more.
KINDS = np.select(
    [nethack.glyph_is_cmap(GLYPHS), nethack.glyph_is_pet(GLYPHS), nethack.glyph_is_monster(GLYPHS)],
    [GLYPHS - nethack.GLYPH_CMAP_OFF + 3, 2, 1],
)
STAIRS_DOWN = KINDS[nethack.GLYPH_CMAP_OFF + 24]  # of NetHack's map symbols
ON_STAIRS_DOWN = 4  # an entry of "internal"
FIRST_ACTION_TOKEN = int(KINDS.max()) + 1


def encode(obs: Mapping[str, NDArray[Any]], last_actions: NDArray[np.int64]) -> Tensor:
    around = KINDS[obs["glyphs_crop"]].reshape(-1, SIDE * SIDE)
    around[obs["internal"][:, ON_STAIRS_DOWN] != 0, SIDE * SIDE // 2] = STAIRS_DOWN  # which the hero would hide
    return torch.from_numpy(np.column_stack([around, FIRST_ACTION_TOKEN + last_actions]))


class Agent(nn.Module):
    def __init__(self, action_count: int, width: int = 128, embedding: int = 6) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Embedding(FIRST_ACTION_TOKEN + action_count, embedding),
            nn.Flatten(),
            nn.Linear((SIDE * SIDE + 1) * embedding, width),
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

    def __init__(self, task: Task, seed: int, threads: int | None) -> None:
        self.task, count = task, task.num_envs
        self.envs: Any = gym.make_vec(
            task.env_id,
            count,
            seed_pool=TRAINING_SEEDS,
            autoreset_mode=AutoresetMode.SAME_STEP,
            num_threads=threads,
            **VIEW | task.arguments,
        )
        self.buffers = nlewrap.allocate(self.envs.single_observation_space, count)
        self.envs.reset(seed=seed, options={"buffers": self.buffers})
        self.action_count = len(self.envs.unwrapped.actions)
        self.last_actions = np.zeros(count, np.int64)
        self.start_index = np.zeros(count, np.int64)  # which of `set_starts`' games each episode drew, or else 0

    def look(self) -> Tensor:
        return encode(self.buffers, self.last_actions)

    def step(self, actions: Tensor) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        _, rewards, terminated, truncated, info = self.envs.step(actions.numpy())
        ended = terminated | truncated
        self.last_actions = np.where(ended, 0, actions.numpy())
        self.start_index = np.where(ended, info.get("start_index", 0), self.start_index)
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
        scaled = torch.from_numpy(rewards * games.task.reward_scale).float()
        # The step limit is not the end of the game, so the value of the last frame stands in for the rest.
        if (cut_short := np.flatnonzero(truncated & ~terminated)).size:
            finals = {key: np.stack([final[key] for final in info["final_obs"][cut_short]]) for key in games.buffers}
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


def train(
    task: Task,
    seed: int,
    threads: int | None,
    path: Path,
    resume: bool = False,
    before_update: Callable[[Games, float], None] | None = None,
) -> tuple[Agent, list[tuple[int, float]]]:
    """The agent, and its learning curve: the steps so far and the return, for each episode.

    `path` is for the checkpoint. `before_update` is given the games, and the share of the training that is done.
    """
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the network is tiny, and idle PyTorch threads would spin on the games' cores
    saved: dict[str, Any] = torch.load(path) if resume else {"task": task.env_id, "steps": 0, "curve": []}
    if saved.get("task", task.env_id) != task.env_id:
        raise SystemExit(f"{path} is of {saved['task']}, and not of {task.env_id}")
    steps, curve = saved["steps"], saved["curve"]
    # A resumed run starts new games, rather than those that it has already learnt from.
    games = Games(task, seed * task.num_envs + steps, threads)
    agent = Agent(games.action_count)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, fused=True)
    if resume:
        agent.load_state_dict(saved["agent"])
        optimizer.load_state_dict(saved["optimizer"])

    per_update = task.num_envs * ROLLOUT_STEPS
    total = max(steps, math.ceil(task.steps / per_update) * per_update)
    with tqdm(initial=steps, total=total, unit="step", unit_scale=True, mininterval=1) as bar:
        while steps < total:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - steps / total)
            if before_update is not None:
                before_update(games, steps / total)
            batch, returns = play(agent, games)
            learn(agent, optimizer, batch)
            steps += per_update
            curve += [(steps, episode_return) for episode_return in returns]
            if curve:
                bar.set_postfix_str(f"return {statistics.fmean(value for _, value in curve[-256:]):.3g}", refresh=False)
            bar.update(per_update)
            if steps == total or steps // per_update % UPDATES_PER_CHECKPOINT == 0:
                state = {"agent": agent.state_dict(), "optimizer": optimizer.state_dict()}
                # An interrupted save must not spoil the checkpoint before it.
                torch.save({"task": task.env_id, "steps": steps, "curve": curve, **state}, path.with_suffix(".partial"))
                path.with_suffix(".partial").replace(path)
    games.envs.close()
    return agent, curve


# ---- Evaluation


@torch.no_grad()
def evaluate(
    agent: Agent, task: Task, episodes: int, threads: int | None, at_random: bool = False
) -> list[nlewrap.Outcome]:
    """Plays held-out games, the same for every policy."""
    last_actions = np.zeros(task.num_envs, np.int64)

    def forget(env_ids: NDArray[np.int64], seeds: list[int]) -> None:
        last_actions[env_ids] = 0

    def policy(obs: Mapping[str, NDArray[Any]], env_ids: NDArray[np.int64]) -> Tensor:
        if at_random:
            return torch.randint(agent.actor.out_features, env_ids.shape)
        actions = sample(agent(encode(obs, last_actions[env_ids]))[0])
        last_actions[env_ids] = actions.numpy()
        return actions

    def held_out(seed: int) -> dict[str, Any]:
        return {"seeds": nlewrap.Seeds(seed, seed)}

    arguments = VIEW | task.arguments | {"num_threads": threads}
    seeds = HELD_OUT_SEEDS[:episodes]
    return nlewrap.evaluate(task.env_id, policy, seeds, task.num_envs, options=held_out, on_start=forget, **arguments)


def draw(title: str, curve: list[tuple[int, float]], results: dict[str, nlewrap.Summary], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if curve:
        parts = np.array_split(np.array(curve), math.ceil(len(curve) / 256))
        means = np.array([part.mean(axis=0) for part in parts])
        axes.plot(means[:, 0], means[:, 1], ".-", label="PPO, in training")
    for color, (name, summary) in zip(("gray", "green"), results.items(), strict=True):
        _, low, high = summary.overall.episode_return
        axes.axhspan(low, high, color=color, alpha=0.3, label=f"{name}, held out (95% interval)")
    axes.set(title=title, xlabel="Steps", ylabel="Return")
    axes.legend()
    figure.savefig(path, dpi=120)


def parse(parser: argparse.ArgumentParser, out: str) -> argparse.Namespace:
    """Adds the options that the examples share."""
    parser.add_argument("--steps", type=int, help="steps to train for, in all; the task's own number unless given")
    parser.add_argument("--episodes", type=int, default=512, help="held-out episodes for each policy")
    parser.add_argument("--seed", type=int, default=0, help="seeds the network and the training games")
    parser.add_argument("--threads", type=int, help="threads for the games; all CPUs unless given")
    parser.add_argument("--out", type=Path, default=Path(out), help="folder for what is saved")
    args = parser.parse_args()
    if (args.steps is not None and args.steps < 1) or args.seed < 0 or not 2 <= args.episodes <= len(HELD_OUT_SEEDS):
        parser.error(f"--steps must be at least 1, --seed at least 0, and --episodes from 2 to {len(HELD_OUT_SEEDS)}")
    args.out.mkdir(parents=True, exist_ok=True)
    return args


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--task", choices=TASKS, default="scout", help="what to learn")
    parser.add_argument("--resume", action="store_true", help="carry on from the checkpoint")
    args = parse(parser, "runs/ppo")
    if args.resume and not (args.out / "checkpoint.pt").is_file():
        parser.error(f"there is no checkpoint.pt in {args.out} to resume from")
    task = TASKS[args.task]._replace(steps=args.steps or TASKS[args.task].steps)

    agent, curve = train(task, args.seed, args.threads, args.out / "checkpoint.pt", args.resume)
    results = {
        name: nlewrap.summarize(evaluate(agent, task, args.episodes, args.threads, name == "random"))
        for name in ("random", "PPO")
    }
    print(f"{task.env_id}: {args.episodes} episodes on held-out seeds, with 95% intervals")
    for name, summary in results.items():
        success = f", success {summary.overall.success:.1%}" if args.task == "minihack" else ""
        print(f"{name:>6}: return {summary.overall.episode_return:.2f}{success}")
    draw(task.env_id, curve, results, args.out / "curve.png")
    print(f"The checkpoint and the learning curve are in {args.out}")


if __name__ == "__main__":
    main()
