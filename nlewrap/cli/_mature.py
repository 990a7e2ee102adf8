"""Games that are well under way, played by commands, as a trained agent's are.

A policy plays them once. Its commands are then played again from snapshots, so the policy's time is not measured.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata.constants import NLE_BL_HP, NLE_BL_HPMAX, NLE_BL_HUNGER, NLE_BL_TIME
from nlewrap.cli._workloads import Sample
from nlewrap.commands import Direction, Verb
from nlewrap.knowledge import Hero, Monster
from nlewrap.observations import Observation
from nlewrap.replay import Replay, Snapshot

TASK = "nlewrap/NetHackCommands-v0"
FIRST_TURN, DECISIONS = 1000, 50  # a stretch begins after that turn, and has so many commands

_WAYS = np.array([[Direction[way] for way in row.split()] for row in ("NW N NE", "W SELF E", "SW S SE")])
_WEAK = 3  # of hunger
_make_vec: Any = gym.make_vec


class Stretch(NamedTuple):
    start: Snapshot
    commands: NDArray[np.int64]
    replay: Replay  # of the game up to the stretch's end


def explorer(obs: Observation, env_ids: Any) -> NDArray[np.int64]:
    """The least that gets a game under way: it prays, fights, rests, explores and descends."""
    stats, monsters, games = obs["blstats"].T, obs["monsters"], np.arange(len(env_ids))
    health = stats[NLE_BL_HP] / np.maximum(stats[NLE_BL_HPMAX], 1)
    is_foe = (monsters[..., Monster.PRESENT] > monsters[..., Monster.PEACEFUL]) & (monsters[..., Monster.DISTANCE] == 1)
    offsets = monsters[games, is_foe.argmax(1)][:, [Monster.Y, Monster.X]] - obs["hero"][:, [Hero.Y, Hero.X]]
    wishes = {
        Verb.CANCEL: True,
        Verb.PRAY: (health < 1 / 7) | (stats[NLE_BL_HUNGER] >= _WEAK),
        Verb.FIGHT: is_foe.any(1),
        Verb.REST: health < 0.7,
        Verb.EXPLORE: True,
        Verb.GO_DOWN: True,
    }
    commands = np.zeros((len(games), 4), np.int64)
    commands[:, 0] = np.select(
        [obs["verb_mask"][:, verb] & wish for verb, wish in wishes.items()], [*wishes], Verb.REST
    )
    commands[:, 2] = _WAYS[tuple(np.sign(offsets).T + 1)]
    return commands


def stretches(count: int, policy: Callable[..., Any] = explorer, seed: int = 0, **arguments: Any) -> list[Stretch]:
    """Has the policy play `count` envs until it has as many stretches, in which time passes and no game ends."""
    found: list[Stretch] = []
    with closing(_make_vec(TASK, count, no_progress_timeout=DECISIONS, **arguments)) as envs:
        obs, is_over, env_ids = envs.reset(seed=seed)[0], np.zeros(count, bool), np.arange(count)
        while len(found) < count:
            turns = obs["blstats"][:, NLE_BL_TIME].copy()
            fits, commands = (turns >= FIRST_TURN) & ~is_over, []
            starts = dict(zip(env_ids[fits], envs.snapshot(env_ids[fits]), strict=True))
            for _ in range(DECISIONS):
                commands.append(policy(obs, env_ids))
                obs, _, terminated, truncated, _ = envs.step(commands[-1], warn=False)
                fits &= ~(is_over := terminated | truncated)
            kept, by_env = env_ids[fits & (obs["blstats"][:, NLE_BL_TIME] > turns)], np.stack(commands, 1)
            found += [
                Stretch(starts[i], by_env[i], end.replay()) for i, end in zip(kept, envs.snapshot(kept), strict=True)
            ]
    return found[:count]


class MatureGames:
    """Our vector env with a game for each stretch, in lockstep or with a `batch_size`."""

    def __init__(self, played: Sequence[Stretch], **arguments: Any) -> None:
        self._starts, self._commands = [one.start for one in played], np.stack([one.commands for one in played], 1)
        self._envs = _make_vec(TASK, len(played), no_progress_timeout=DECISIONS, **arguments)
        self._envs.reset(seed=0)
        self.threads: int = self._envs.num_threads

    def steps(self, count: int = 0) -> Sample:
        """Plays the stretches once, whatever the count."""
        envs = self._envs
        envs.restore(self._starts)
        start = time.perf_counter()
        infos = [envs.step(row)[4] for row in self._commands] if envs.batch_size == envs.num_envs else self._stream()
        seconds = time.perf_counter() - start
        if envs.in_flight:
            envs.recv(batch_size=envs.in_flight)
        turns, keys = (np.concatenate([info[key] for info in infos]) for key in ("turns_taken", "keys_pressed"))
        return Sample(len(keys), int(turns.sum()), seconds, int(keys.sum()))

    def _stream(self) -> list[dict[str, Any]]:
        """Until the first game runs out of commands."""
        envs, infos = self._envs, []
        ids, played = np.arange(envs.num_envs), np.zeros(envs.num_envs, int)
        while (positions := played[ids]).max() < DECISIONS:
            envs.send(self._commands[positions, ids], ids)
            played[ids] += 1
            infos.append(envs.recv()[4])
            ids = infos[-1]["env_id"]
        return infos

    def close(self) -> None:
        self._envs.close()
