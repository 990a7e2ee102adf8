"""The native routine that cuts windows out of a caller's maps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import ffi, lib


def copy_windows(maps: NDArray[Any], blstats: NDArray[Any], fill: float, out: NDArray[Any]) -> None:
    """Copies the window around the hero out of each map. The shapes must agree, and the maps be contiguous."""
    lib.nw_crop(
        ffi.from_buffer(maps),
        ffi.from_buffer("int64_t[]", np.ascontiguousarray(blstats[..., :2], np.int64)),
        blstats.size // blstats.shape[-1],
        maps.itemsize,
        np.array(fill, maps.dtype).reshape(()).tobytes(),
        *out.shape[-2:],
        ffi.from_buffer(out),
    )
