"""What Stable-Baselines3's `Monitor` keeps and writes, for a game that has no wrapper."""

from __future__ import annotations

import time
import warnings
from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.monitor import ResultsWriter

from nlewrap._util.checks import strings
from nlewrap._util.pickling import stored_as


@stored_as("nlewrap.integrations.sb3")
class EpisodeLog:
    """One game's finished episodes, with `Monitor`'s methods for reading them."""

    def __init__(
        self, path: str | None, env_id: str, info_keywords: Sequence[str] = (), override_existing: bool = True
    ) -> None:
        self._started_at, self._keywords = time.time(), strings("info_keywords", info_keywords)
        self._episodes: list[tuple[float, int, float]] = []
        header: dict[str, Any] = {"t_start": self._started_at, "env_id": env_id}
        self._writer = None if path is None else ResultsWriter(path, header, self._keywords, override_existing)

    def add(self, episode_return: float, length: int, info: dict[str, Any]) -> dict[str, Any]:
        """Logs an episode, and returns what goes under "episode" in the last info."""
        seconds = time.time() - self._started_at
        self._episodes.append((episode_return, length, seconds))
        row: dict[str, Any] = {"r": round(episode_return, 6), "l": length, "t": round(seconds, 6)}
        for key in self._keywords:
            row[key] = info.get(key)
            if key not in info:  # raising would lose the whole batch of steps
                warnings.warn(f"the last info of an episode has no {key!r}, which is in info_keywords", stacklevel=1)
        if self._writer is not None:
            self._writer.write_row(row)
        return row

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def get_episode_rewards(self) -> list[float]:
        return [episode[0] for episode in self._episodes]

    def get_episode_lengths(self) -> list[int]:
        return [episode[1] for episode in self._episodes]

    def get_episode_times(self) -> list[float]:
        return [episode[2] for episode in self._episodes]
