"""Train a recurrent PPO agent on the whole of NetHack, then judge it on random characters that it has never played.

Needs PyTorch 2.5 or later, and Matplotlib. Run `python examples/ppo.py`. It writes checkpoint.pt, curve.png and
summary.json to `--out`. Ctrl-C saves the checkpoint, and `--resume` carries on from it.
"""

import argparse
import contextlib
import copy
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

import nlewrap
from nlewrap import nethack
from nlewrap.commands import ARGUMENTS, CHOICES, MASK_KEYS
from nlewrap.knowledge import Hero, Item, Monster, Spell

Tensors = dict[str, Tensor]


class Task(NamedTuple):
    env_id: str
    reward_scale: float  # which brings returns near 1
    max_steps: int  # of an episode, in training and in the evaluation


class Size(NamedTuple):
    width: int  # of the memory
    embedding: int  # the length of the vector for an object, a monster, a cell or a word
    envs: int
    envs_per_minibatch: int
    learning_rate: float
    torch_threads: int  # few, because idle ones spin on the games' cores


TASKS = {
    "nethack": Task("nlewrap/NetHackChallenge-v0", 0.02, 5000),  # the game's score
    "scout": Task("nlewrap/NetHackScout-v0", 0.02, 250),  # a point for each map cell uncovered
    "minihack": Task("nlewrap/MiniHack-Room-Monster-15x15-v0", 1.0, 300),  # a point for reaching the stairs
}
SIZES = {"small": Size(128, 16, 128, 16, 2e-3, 1), "large": Size(512, 64, 1024, 64, 4e-4, 4)}
ROLLOUT_STEPS, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_BONUS, LARGEST_REWARD = 32, 0.99, 0.9, 0.2, 0.01, 5
SECONDS_PER_CHECKPOINT = 60

# ---- The network

# Each table's columns that are names and not amounts.
ITEM_NAMES = (Item.CLASS, Item.APPEARANCE, Item.KIND)
TABLES = {
    "monsters": (Monster.SPECIES,),
    "objects": ITEM_NAMES,
    "inventory": ITEM_NAMES,
    "underfoot": (*ITEM_NAMES, Item.SPECIES),
    "spells": (Spell.KIND,),
    "options": (*ITEM_NAMES, Item.WORD_1, Item.WORD_2),
}
X_COLUMNS = {"monsters": Monster.X, "objects": Item.X}  # of the tables of what is on the map. Y is the next column
TEXTS = ("message_tokens", "question")
KEYS = (*TABLES, *TEXTS, "hero", "blstats", "terrain_crop", "visits_crop")
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, 0), (0, 0), (0, 0))  # by Direction
HEIGHT, WIDTH, SIDE = 21, 79, 9  # of the map, and of its crops


def squash(amounts: Tensor) -> Tensor:
    amounts = amounts.float()
    return amounts.sign() * amounts.abs().log1p() / 2


class RowEncoder(nn.Module):
    """Makes a vector of each row of a table. The table's space says how many values each name can have."""

    def __init__(self, space: Any, names: Sequence[int], size: int) -> None:
        super().__init__()
        lows, highs = (torch.tensor(np.atleast_2d(bound)[0, list(names)]).long() for bound in (space.low, space.high))
        counts = highs - lows + 1
        self.names, self.offsets = nn.Buffer(torch.tensor(names)), nn.Buffer(counts.cumsum(0) - counts - lows)
        self.embed, self.amounts = nn.Embedding(int(counts.sum()), size), nn.Linear(space.shape[-1], size)
        self.is_amount = nn.Buffer(torch.ones(space.shape[-1]).index_fill(0, self.names, 0))

    def forward(self, rows: Tensor) -> Tensor:
        named = self.embed(rows[:, self.names] + self.offsets).mean(1)
        return (named + 2 * self.amounts(squash(rows) * self.is_amount)).relu()


class Rows(NamedTuple):
    """The rows that are in use, in one table of a batch of frames. Most are not, and cost nothing."""

    frames: Tensor
    places: Tensor  # each one's row, or its cell if it is on the map
    vectors: Tensor

    def scores(self, queries: Tensor, count: int) -> Tensor:
        """`[frame, place]`: how well each matches its frame's query."""
        matches = (self.vectors * queries.index_select(0, self.frames)).sum(1)
        return queries.new_zeros(len(queries), count).index_put_((self.frames, self.places), matches)


def choose(logits: Tensor, mask: Tensor | None, chosen: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """Draws an allowed entry of each row, unless it is given. Returns it, its log-probability, and the entropy."""
    log_probs = (logits if mask is None else logits.masked_fill(~mask, -1e9)).log_softmax(1)
    probs = log_probs.exp()
    if chosen is None:
        chosen = (log_probs - torch.empty_like(probs).exponential_().clamp(min=1e-20).log()).argmax(1)
    return chosen, log_probs.gather(1, chosen[:, None])[:, 0], -(probs * log_probs).sum(1)


class Agent(nn.Module):
    """Reads the tables, remembers with a GRU, and picks a key, or a verb and then the arguments that it reads."""

    def __init__(self, spaces: Any, action_space: Any, size: Size) -> None:
        super().__init__()
        width, small, terrains = size.width, size.embedding, int(spaces["terrain_crop"].high.max()) + 1
        self.tables = nn.ModuleDict({key: RowEncoder(spaces[key], names, small) for key, names in TABLES.items()})
        self.hero = RowEncoder(spaces["hero"], (Hero.ROLE, Hero.RACE), small)
        self.words = nn.Embedding(int(spaces["message_tokens"].high.max()) + 1, small, padding_idx=0)
        self.terrain, self.visits = nn.Embedding(terrains, small), nn.Parameter(torch.randn(small))
        self.narrow = nn.Linear(small, small // 4)
        self.conditions = nn.Buffer(2 ** torch.arange(13))
        inputs = (len(TABLES) + len(TEXTS) + 1) * small + spaces["blstats"].shape[0] + 2 + len(self.conditions)
        self.facts, self.view = nn.Linear(inputs, width), nn.Linear(SIDE * SIDE * (small // 4), width)
        self.body = nn.Sequential(nn.LayerNorm(width), nn.ReLU())
        self.memory, self.critic = nn.GRUCell(width, width), nn.Linear(width, 1)

        self.takes_commands = isinstance(action_space, gym.spaces.MultiDiscrete)
        self.actor = nn.Linear(width, int(action_space.nvec[0] if self.takes_commands else action_space.n))
        heads = [self.actor, self.critic]
        if self.takes_commands:
            self.verbs, self.query = nn.Embedding(len(ARGUMENTS), width), nn.Linear(width, small)
            self.direction, self.distance = nn.Linear(width, len(STEPS)), nn.Linear(small, WIDTH)
            self.reads = nn.Buffer(torch.tensor(ARGUMENTS))
            self.chooses_from = nn.Buffer(torch.tensor([[key == table for table in CHOICES] for key in TABLES]))
            self.neighbours = nn.Buffer(torch.tensor([SIDE * SIDE // 2 + y * SIDE + x for x, y in STEPS]))
            self.cells = nn.Buffer(torch.tensor([(x, y) for y in range(HEIGHT) for x in range(WIDTH)]))
            heads += [self.query, self.direction]
        for head in heads:  # so that all that is allowed starts out about equally likely
            nn.init.orthogonal_(head.weight, 0.01)
            nn.init.zeros_(head.bias)

    def look(self, obs: Tensors) -> tuple[Tensor, dict[str, Rows], Tensor]:
        """A vector for each frame, for each row of its tables, and for each cell around the hero."""
        stats, tables = obs["blstats"], {}
        around = self.terrain(obs["terrain_crop"].long()) + squash(obs["visits_crop"])[..., None] * self.visits
        around, facts = around.flatten(1, 2), [self.hero(obs["hero"])]
        for key, encoder in self.tables.items():
            frames, places = obs[key][..., Item.PRESENT].nonzero(as_tuple=True)
            rows = obs[key][frames, places].long()
            if key in X_COLUMNS:
                xy = rows[:, X_COLUMNS[key] : X_COLUMNS[key] + 2]
                places = xy[:, 1] * WIDTH + xy[:, 0]
                xy -= stats[frames, :2]  # so `rows` now counts from the hero
            tables[key] = Rows(frames, places, vectors := encoder(rows))
            facts.append(torch.zeros_like(facts[0]).index_add(0, frames, vectors).log1p())
            if key in X_COLUMNS:  # what is near enough is also drawn on the crop
                near, (x, y) = xy.abs().amax(1, keepdim=True) <= SIDE // 2, (xy + SIDE // 2).clamp(0, SIDE - 1).T
                around = around.index_put((frames, y * SIDE + x), 2 * vectors * near, accumulate=True)
        facts += [self.words(obs[key].long()).sum(1) / 4 for key in TEXTS]
        health = stats[:, nethack.NLE_BL_HP, None] / stats[:, nethack.NLE_BL_HPMAX, None].clamp(min=1)
        conditions = (stats[:, nethack.NLE_BL_CONDITION, None] & self.conditions) != 0
        facts += [squash(stats) / 2, 4 * health - 2, stats[:, nethack.NLE_BL_HUNGER, None] - 1.0, conditions.float()]
        return self.body(self.facts(torch.cat(facts, 1)) + self.view(self.narrow(around).flatten(1))), tables, around

    def forward(
        self, obs: Tensors, is_first: Tensor, memory: Tensor, actions: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Returns the actions, their log-probabilities, the entropies, the values, and the memory afterwards.

        `is_first` is `[env, step]`, and `memory` is what each env had before those steps. The rest have a row for each
        step of each env. Actions are drawn, unless they are given.
        """
        seen, tables, around = self.look(obs)
        memories = []
        for frame, first in zip(seen.unflatten(0, is_first.shape).unbind(1), is_first.unbind(1), strict=True):
            memory = self.memory(frame, memory.masked_fill(first[:, None], 0))
            memories.append(memory)
        state = seen + torch.stack(memories, 1).flatten(0, 1)
        if self.takes_commands:
            chosen = self.command(obs, state, tables, around, actions)
        else:
            chosen = choose(self.actor(state), None, actions)
        return *chosen, self.critic(state)[:, 0], memory

    def command(
        self, obs: Tensors, state: Tensor, tables: dict[str, Rows], around: Tensor, given: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As `choose`. The verb makes a query, and an argument's logit is how well the thing that it names matches."""
        verbs, log_prob, entropy = choose(self.actor(state), obs["verb_mask"], None if given is None else given[:, 0])
        state = (state + self.verbs(verbs)).relu()
        query = self.query(state)
        chooses, turns, points = (reads.nonzero()[:, 0] for reads in self.reads[verbs].T)

        choices = sum(
            rows.scores(query, obs["choice_mask"].shape[2]) * uses[verbs, None]
            for (key, rows), uses in zip(tables.items(), self.chooses_from, strict=True)
            if key in CHOICES
        )
        directions = self.direction(state) + (around.index_select(1, self.neighbours) * query[:, None]).sum(2)
        distances = (self.cells - obs["blstats"][points, None, :2]).abs().amax(2)
        cells = sum(tables[key].scores(query, HEIGHT * WIDTH)[points] for key in X_COLUMNS)
        cells = cells + (query[points] @ self.terrain.weight.T).gather(1, obs["terrain"][points].flatten(1).long())
        cells = cells + self.distance(query[points]).gather(1, distances)

        parts = [verbs]
        for frames, logits, mask in (
            (chooses, choices[chooses], obs["choice_mask"][chooses, verbs[chooses]]),
            (turns, directions[turns], obs["direction_mask"][turns, verbs[turns]]),
            (points, cells, obs["cell_mask"][points].flatten(1)),
        ):
            part, its_log_prob, its_entropy = choose(logits, mask, None if given is None else given[frames, len(parts)])
            parts.append(torch.zeros_like(verbs).index_copy(0, frames, part))
            log_prob, entropy = log_prob.index_add(0, frames, its_log_prob), entropy.index_add(0, frames, its_entropy)
        return torch.stack(parts, 1), log_prob, entropy


# ---- Playing


def to_device(arrays: Mapping[str, NDArray[Any]], device: torch.device) -> Tensors:
    """The arrays keep their small types. Copies from pinned memory are queued, so that none waits for the GPU."""
    tensors = {name: torch.from_numpy(np.require(array, requirements="CW")) for name, array in arrays.items()}
    pins = device.type == "cuda"
    return {name: (one.pin_memory() if pins else one).to(device, non_blocking=pins) for name, one in tensors.items()}


class Policy:
    """A copy of the agent, with a memory for each env, in the form that a collector and `nlewrap.evaluate` call."""

    def __init__(self, agent: Agent, num_envs: int, seed: int, device: torch.device) -> None:
        self.agent, self.device, self.seed = copy.deepcopy(agent).to(device), device, seed
        self.memory = torch.zeros(num_envs, agent.memory.hidden_size, device=device)
        self.has_played = False

    def set_weights(self, weights: Tensors) -> None:
        self.agent.load_state_dict(weights)

    @torch.no_grad()
    def __call__(self, obs: Mapping[str, Any], env_ids: NDArray[Any], is_first: NDArray[Any]) -> tuple[Any, Any]:
        began = time.perf_counter()
        if not self.has_played:  # each Ray actor has a copy, and they must not all draw the same numbers
            torch.manual_seed(self.seed + int(env_ids[0]))
            self.has_played = True
        tensors = to_device({**obs, "ids": env_ids, "is_first": is_first[:, None]}, self.device)
        before = self.memory[tensors["ids"]]
        actions, log_prob, _, value, self.memory[tensors["ids"]] = self.agent(tensors, tensors["is_first"], before)
        actions, kept = actions.cpu().numpy(), torch.column_stack([log_prob, value, before]).cpu().numpy()
        seconds = np.full(len(env_ids), (time.perf_counter() - began) / len(env_ids))
        return actions, {"log_prob": kept[:, 0], "value": kept[:, 1], "memory": kept[:, 2:], "seconds": seconds}


def env_arguments(args: argparse.Namespace) -> dict[str, Any]:
    commands = {"actions": "commands", "observation_keys": (*KEYS, *MASK_KEYS, "terrain")}
    return {"max_episode_steps": args.max_steps} | ({"observation_keys": KEYS} if args.keys else commands)


@contextlib.contextmanager
def collecting(args: argparse.Namespace, agent: Agent, seed: int) -> Iterator[tuple[Any, Any]]:
    """A collector, and the object that has its games' `set_starts`."""
    env_id, count = TASKS[args.task].env_id, SIZES[args.size].envs
    if args.ray:
        import ray

        from nlewrap.integrations.ray import Collector

        ray.init(ignore_reinit_error=True)
        each = -(-count // args.ray)
        policy = Policy(agent, each * args.ray, seed, torch.device("cpu"))
        options = {"num_actors": args.ray, "envs_per_actor": each, "num_threads": args.threads or 1}
        with Collector(env_id, policy, seed, **options, **env_arguments(args)) as collector:
            yield collector, collector
    else:
        with contextlib.closing(gym.make_vec(env_id, count, num_threads=args.threads, **env_arguments(args))) as envs:
            yield nlewrap.Collector(envs, Policy(agent, count, seed, args.device), seed), envs


# ---- PPO


def advantages_of(rollout: nlewrap.Rollout, reward_scale: float) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Each step's advantage, and whether it has one.

    A step whose next frame has no value, at the rollout's end or at the step limit, only lends its own value to the
    steps before it. Padding, which a lost Ray actor leaves, has none either.
    """
    values, goes_on = rollout.extras["value"], np.zeros_like(rollout.terminated)
    goes_on[:, :-1] = (rollout.traj_ids[:, 1:] == rollout.traj_ids[:, :-1]) & (rollout.traj_ids[:, 1:] >= 0)
    known = goes_on | rollout.terminated
    rewards = np.clip(rollout.rewards * reward_scale, -LARGEST_REWARD, LARGEST_REWARD)
    advantages = known * (rewards + DISCOUNT * goes_on * np.roll(values, -1, 1) - values)
    for step in reversed(range(values.shape[1] - 1)):
        advantages[:, step] += DISCOUNT * GAE_LAMBDA * goes_on[:, step] * advantages[:, step + 1]
    return advantages.astype(np.float32), known


def learn(
    agent: Agent, optimizer: Any, rollout: nlewrap.Rollout, advantages: NDArray[Any], known: NDArray[Any], size: Size
) -> None:
    """One pass over the rollout, a few envs at a time. Games are cheap, so no step is used twice."""
    if not known.any():
        return
    device, extras = agent.actor.weight.device, rollout.extras
    scaled = (advantages - advantages[known].mean()) / (advantages[known].std() + 1e-6)
    columns = {"actions": rollout.actions, "log_prob": extras["log_prob"], "known": known, "advantages": scaled}
    columns |= {"targets": advantages + extras["value"], "is_first": rollout.is_first, "memory": extras["memory"][:, 0]}
    batch = to_device({**rollout.obs, **columns}, device)
    for start in range(0, len(known), size.envs_per_minibatch):
        rows = {name: column[start : start + size.envs_per_minibatch] for name, column in batch.items()}
        is_first, memory = rows.pop("is_first"), rows.pop("memory")
        steps = {name: column.flatten(0, 1) for name, column in rows.items()}
        _, log_prob, entropy, values, _ = agent(steps, is_first, memory, steps["actions"])
        ratio = (log_prob - steps["log_prob"]).exp()
        gain = torch.minimum(ratio * steps["advantages"], ratio.clamp(1 - CLIP, 1 + CLIP) * steps["advantages"])
        losses = 0.5 * (values - steps["targets"]).square() - gain - ENTROPY_BONUS * entropy
        optimizer.zero_grad()
        (losses * steps["known"]).mean().backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()


def save(checkpoint: dict[str, Any], path: Path) -> None:
    """A save that is cut short must not spoil the checkpoint before it."""
    with path.with_suffix(".partial").open("wb") as file:
        torch.save(checkpoint, file)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".partial").replace(path)


def train(args: argparse.Namespace, curriculum: Any = None) -> tuple[Agent, dict[str, Any]]:
    """Returns the agent and its last checkpoint. For a `curriculum`, see curriculum.py."""
    task, size, path = TASKS[args.task], SIZES[args.size], args.out / "checkpoint.pt"
    torch.manual_seed(args.seed)
    torch.set_num_threads(size.torch_threads)
    with gym.make(task.env_id, **env_arguments(args)) as env:
        agent = Agent(env.observation_space, env.action_space, size).to(args.device)
    optimizer = torch.optim.Adam(agent.parameters(), size.learning_rate, eps=1e-6, fused=True)

    kind = f"--task {args.task} --size {args.size}" + " --keys" * args.keys
    saved: dict[str, Any] = {"kind": kind, "steps": 0, "seconds": 0.0, "env_seconds": 0.0, "curve": []}
    if args.resume:
        saved = torch.load(path, map_location="cpu")
        if saved.get("kind") != kind:
            raise SystemExit(f"{path} was trained with {saved.get('kind', 'another network')}, and not with {kind}")
        agent.load_state_dict(saved["agent"])
        optimizer.load_state_dict(copy.deepcopy(saved["optimizer"]))

    def progress() -> float:
        return min(1, saved["steps"] / args.steps if args.steps else saved["seconds"] / (60 * args.minutes))

    # The evaluation's seeds count from 0, far below these. A resumed run starts new games.
    seed = ((args.seed + 1) << 40) + saved["steps"]
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with (
        collecting(args, agent, seed) as (collector, games),
        tqdm(total=1, initial=progress(), bar_format=layout) as bar,
    ):
        if curriculum is not None:
            games.set_starts(curriculum.starts)
            collector.reset(seed)
        last_save = saved["seconds"]
        try:
            while progress() < 1:
                began = time.perf_counter()
                rollout = collector.collect(ROLLOUT_STEPS)
                env_seconds = time.perf_counter() - began - float(rollout.extras["seconds"].sum()) / (args.ray or 1)
                advantages, known = advantages_of(rollout, task.reward_scale)
                optimizer.param_groups[0]["lr"] = size.learning_rate * (1 - progress())
                learn(agent, optimizer, rollout, advantages, known, size)
                weights = {name: tensor.to("cpu", copy=True) for name, tensor in agent.state_dict().items()}
                collector.set_weights(weights)
                if curriculum is not None:
                    games.set_start_weights(curriculum.weigh(rollout, advantages))

                # One assignment of copies, so that whenever Ctrl-C comes, this is the state after a whole batch.
                steps = saved["steps"] + int(rollout.lengths.sum())
                returns = [float(info["episode_return"]) for info in rollout.final_infos]
                saved = saved | {
                    "agent": weights,
                    "optimizer": copy.deepcopy(optimizer.state_dict()),
                    "steps": steps,
                    "curve": [*saved["curve"], (steps, len(returns), sum(returns))],
                    "env_seconds": saved["env_seconds"] + env_seconds,
                    "seconds": saved["seconds"] + time.perf_counter() - began,
                }
                _, episodes, total = np.sum(saved["curve"][-25:], axis=0)
                bar.set_postfix_str(f"{steps:,} steps, return {total / max(episodes, 1):.4g}", refresh=False)
                bar.update(progress() - bar.n)
                if saved["seconds"] - last_save >= SECONDS_PER_CHECKPOINT:
                    save(saved, path)
                    last_save = saved["seconds"]
        finally:
            if saved["steps"]:
                save(saved, path)
                draw(saved, args.out / "curve.png")
    return agent, saved


# ---- Results


def draw(checkpoint: dict[str, Any], path: Path) -> None:
    """Plots the mean return of the episodes that ended in each hundredth of the training."""
    parts = [part for part in np.array_split(np.array(checkpoint["curve"]), 100) if part[:, 1].any()]
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([part[-1, 0] for part in parts], [part[:, 2].sum() / part[:, 1].sum() for part in parts], ".-")
    axes.set(title=f"PPO with {checkpoint['kind']}", xlabel="Steps", ylabel="Return in training")
    figure.savefig(path, dpi=120)


def evaluate(args: argparse.Namespace, agent: Agent) -> list[nlewrap.Outcome]:
    """Plays the games of the seeds from 0 on, which are the same for every run."""
    env_id, count = TASKS[args.task].env_id, 2 * SIZES[args.size].envs
    policy, arguments = Policy(agent, count, args.seed, args.device), env_arguments(args)
    return nlewrap.evaluate(
        env_id, policy, range(args.episodes), count, progress=True, num_threads=args.threads, **arguments
    )


def run(args: argparse.Namespace, curriculum: Any = None) -> None:
    try:
        agent, saved = train(args, curriculum)
        share = saved["env_seconds"] / saved["seconds"]
        print(f"Trained for {saved['steps']:,} steps in {saved['seconds'] / 60:.1f} minutes.", end=" ")
        print(f"The games and their collector took {share:.0%} of that time.", flush=True)
        outcomes = evaluate(args, agent)
    except KeyboardInterrupt:
        raise SystemExit(f"Stopped. Any batches that were finished are in {args.out}, for --resume.") from None
    summary, cut_short = nlewrap.summarize(outcomes), sum(outcome.truncated for outcome in outcomes)
    print(
        f"{len(outcomes):,} held-out games of at most {args.max_steps:,} steps, of which {cut_short:,} were cut short:"
    )
    print(summary)
    (args.out / "summary.json").write_text(json.dumps(summary.rows(), indent=1))
    print(f"The checkpoint, the learning curve and this summary are in {args.out}")


def parse(parser: argparse.ArgumentParser, name: str) -> argparse.Namespace:
    """Adds the options that the examples share."""
    add = parser.add_argument
    add("--task", choices=TASKS, default="nethack", help="what to learn (default: nethack, the Challenge's game)")
    add("--keys", action="store_true", help="act by keystrokes, and not by commands")
    add("--size", choices=SIZES, default="small", help="small for one core (the default), large for a GPU and 16 cores")
    add("--device", default="cpu", help="where the network runs: cpu (the default) or cuda")
    add("--minutes", type=float, default=10, help="how long to train, counting the time before a resume (default: 10)")
    add("--steps", type=int, help="train for this many steps in all, and not for --minutes")
    add("--resume", action="store_true", help="carry on from the checkpoint")
    add("--ray", type=int, metavar="ACTORS", help="collect on this many Ray actors, which share out the games")
    add("--threads", type=int, help="threads for the games (default: all CPUs, or one for each actor)")
    add("--episodes", type=int, default=1000, help="held-out games to play at the end (default: 1000)")
    add("--max-steps", type=int, help="the step limit of an episode (default: 5000 for nethack)")
    add("--seed", type=int, default=0, help="seeds the network and the training games")
    add("--out", type=Path, default=Path("runs", name), help=f"folder for what is saved (default: runs/{name})")
    args = parser.parse_args()
    for option in ("minutes", "steps", "ray", "threads", "episodes", "max_steps"):
        if (value := getattr(args, option)) is not None and not value > 0:
            parser.error(f"--{option.replace('_', '-')} must be above 0")
    if not 0 <= args.seed < 2**20:
        parser.error(f"--seed must be from 0 to {2**20 - 1}")
    if args.device not in ("cpu", *["cuda"] * torch.cuda.is_available()):
        parser.error(f"--device must be cpu, or cuda if PyTorch finds a GPU, so it can't be {args.device} here")
    if args.resume != (args.out / "checkpoint.pt").is_file():
        problem = "no checkpoint.pt to resume from" if args.resume else "a checkpoint.pt: add --resume, or change --out"
        parser.error(f"{args.out} has {problem}")
    args.device, args.max_steps = torch.device(args.device), args.max_steps or TASKS[args.task].max_steps
    args.out.mkdir(parents=True, exist_ok=True)
    return args


def main() -> None:
    run(parse(argparse.ArgumentParser(description=__doc__), "ppo"))


if __name__ == "__main__":
    main()
