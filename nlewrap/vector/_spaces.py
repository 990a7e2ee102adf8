"""A batched observation space whose bounds take no memory."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap._native.fields import Crop, fields_with


def batched_space(keys: tuple[str, ...], crop: Crop, count: int) -> gym.spaces.Dict:
    """Equals what `batch_space` gives, whose bounds take four bytes for every byte of every env's observation."""
    spaces: dict[str, gym.Space[Any]] = {}
    for key in keys:
        field = fields_with(crop)[key]
        spaces[key] = box = gym.spaces.Box(field.low, field.high, field.shape, field.dtype.type)
        box._shape = (count, *field.shape)
        for bound in ("low", "high", "bounded_below", "bounded_above"):
            setattr(box, bound, np.broadcast_to(getattr(box, bound), box.shape))
    return gym.spaces.Dict(spaces)
