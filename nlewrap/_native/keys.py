"""Checks of observation keys and crops, and their spaces."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym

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


def space_of(keys: Iterable[str], crop: Crop = USUAL_CROP) -> gym.spaces.Dict:
    fields = {key: fields_with(crop)[key] for key in keys}
    return gym.spaces.Dict({key: gym.spaces.Box(f.low, f.high, f.shape, f.dtype.type) for key, f in fields.items()})
