"""One rollout from those of several collectors."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from nlewrap._core.arrays import FreshLike
from nlewrap._util.host import usable_cpus
from nlewrap.rollouts._policies import difference
from nlewrap.rollouts.results import Rollout


def joined_rollouts(parts: Sequence[Rollout | None], frames: FreshLike) -> Rollout:
    """Stacks their rows in new arrays. They have one shape, and None stands for as many rows of padding.

    The observations come from `frames`, since memory that is new to the process takes longer to fill than to copy.
    """
    present = {place: part for place, part in enumerate(parts) if part is not None}
    first = next(iter(present.values()))
    size = len(first.lengths)
    for part in present.values():
        if change := difference(part.extras, first.extras):
            raise ValueError(f"{change} in another actor")

    def blank(like: Any) -> Any:
        if isinstance(like, dict):
            return {key: blank(array) for key, array in like.items()}
        return (np.zeros if None in parts else np.empty)((size * len(parts), *like.shape[1:]), like.dtype)

    arrays = {name: blank(like) for name, like in vars(first).items() if not name.startswith("final_")}
    if None not in parts:
        arrays["obs"] = frames.take_like(first.obs, size * len(parts))
    arrays["traj_ids"].fill(-1)

    def paste(place: int) -> None:
        for name, whole in arrays.items():
            part, rows = getattr(present[place], name), slice(place * size, (place + 1) * size)
            if isinstance(whole, dict):
                for key, array in whole.items():
                    array[rows] = part[key]
            else:
                whole[rows] = part

    with ThreadPoolExecutor(usable_cpus()) as threads:  # every actor waits for this
        list(threads.map(paste, present))
    final_obs = {key: np.concatenate([part.final_obs[key] for part in present.values()]) for key in first.final_obs}
    final_infos = [info for part in present.values() for info in part.final_infos]
    return Rollout(**arrays, final_obs=final_obs, final_infos=final_infos)
