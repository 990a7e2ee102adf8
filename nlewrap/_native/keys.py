"""Checks of observation keys and crops, and their spaces."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from nlewrap._native.fields import USUAL_CROP, Crop, fields_with
from nlewrap._util.checks import integer, strings

LARGEST_SIDE = 255


def checked_keys(keys: Iterable[str]) -> tuple[str, ...]:
    names, known = strings("the observation keys", keys), fields_with(USUAL_CROP)
    for key in names:
        if key not in known:
            raise ValueError(f"unknown observation key {key!r}; the keys are {', '.join(known)}")
    return tuple(dict.fromkeys(names))


def checked_crop(height: Any, width: Any, pad: Any) -> Crop:
    return Crop(
        integer("obs_crop_h", height, 1, LARGEST_SIDE),
        integer("obs_crop_w", width, 1, LARGEST_SIDE),
        None if pad is None else integer("obs_crop_pad", pad, -(2**15), 2**15 - 1),
    )


def _box(key: str, crop: Crop) -> gym.spaces.Box:
    field = fields_with(crop)[key]
    if field.columns:
        _, low, high = zip(*field.columns, strict=True)
        low_rows, high_rows = (np.broadcast_to(bounds, field.shape).astype(field.dtype) for bounds in (low, high))
        return gym.spaces.Box(low_rows, high_rows, dtype=field.dtype.type)
    # Minari takes 32 by 32 bytes or more, from 0 to 255, for a picture, and stores it as a lossy JPEG. But 255 is no
    # byte of UTF-8 and can't be typed into a name, so only a picture or a crop's padding has it.
    has_255 = key.startswith("pixel") or (key.endswith("_crop") and (crop.pad or 0) % 256 == 255)
    passes_for_picture = field.high == 255 and len(field.shape) > 1 and min(field.shape[:2]) >= 32
    return gym.spaces.Box(field.low, field.high - (passes_for_picture and not has_255), field.shape, field.dtype.type)


def space_of(keys: Iterable[str], crop: Crop = USUAL_CROP) -> gym.spaces.Dict:
    return gym.spaces.Dict({key: _box(key, crop) for key in keys})
