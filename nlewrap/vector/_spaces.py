"""A batched observation space whose bounds take no memory."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap._native.fields import Crop
from nlewrap._native.keys import space_of


def batched_space(keys: tuple[str, ...], crop: Crop, count: int) -> gym.spaces.Dict:
    """Equals what `batch_space` gives, whose bounds take four bytes for every byte of every env's observation."""
    spaces: Any = space_of(keys, crop)
    for box in spaces.values():
        box._shape = (count, *box.shape)
        for bound in ("low", "high", "bounded_below", "bounded_above"):
            setattr(box, bound, np.broadcast_to(getattr(box, bound), box.shape))
    return spaces  # type: ignore[no-any-return]
