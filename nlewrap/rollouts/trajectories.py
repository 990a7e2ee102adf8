"""Regroup the steps of a rollout by trajectory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["flatten_trajectories", "split_trajectories"]

_PADDING_ID = -1


def split_trajectories(arrays: Mapping[str, Any], traj_ids: ArrayLike) -> tuple[dict[str, Any], NDArray[np.bool_]]:
    """Give each trajectory its own row, padded on the right with zeros.

    `traj_ids` is `[step]` or `[env, step]`, and the shape of each array starts the same way. `arrays` may
    nest. A trajectory is a run of equal ids within one env's row. Steps with id -1 are dropped.

    Returns `(padded, mask)`. `padded` has the keys of `arrays`, with new `[trajectory, longest, ...]` arrays
    in input order. `mask` is `[trajectory, longest]`, and true at real steps.
    """
    kept, offsets = _find_trajectories(traj_ids)
    lengths = np.diff(offsets)
    mask = np.arange(lengths.max(initial=0)) < lengths[:, None]
    destinations = np.flatnonzero(mask)
    nothing_dropped = destinations.size == kept.size

    def pad(array: NDArray[Any]) -> NDArray[Any]:
        step_shape = array.shape[kept.ndim :]
        padded = np.zeros((mask.size, *step_shape), dtype=array.dtype)
        # Reshaping spares the copy that selecting would make.
        padded[destinations] = array.reshape(kept.size, *step_shape) if nothing_dropped else array[kept]
        return padded.reshape(*mask.shape, *step_shape)

    return _map_arrays(pad, arrays, kept.shape), mask


def flatten_trajectories(arrays: Mapping[str, Any], traj_ids: ArrayLike) -> tuple[dict[str, Any], NDArray[np.int64]]:
    """Lay trajectories end to end, without padding. The input is that of `split_trajectories`.

    Returns `(flat, offsets)`. `flat` has the keys of `arrays`, with new `[step, ...]` arrays. Trajectory `i`
    is `flat[key][offsets[i] : offsets[i + 1]]`, so there is one more offset than there are trajectories.
    """
    kept, offsets = _find_trajectories(traj_ids)
    return _map_arrays(lambda array: array[kept], arrays, kept.shape), offsets


def _find_trajectories(traj_ids: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which steps are real, and the bounds of each trajectory among those steps."""
    ids = np.asarray(traj_ids)
    if ids.ndim not in (1, 2):
        raise ValueError(f"traj_ids must be [step] or [env, step], but its shape is {ids.shape}")
    if ids.size and not np.issubdtype(ids.dtype, np.integer):
        raise TypeError(f"traj_ids must hold integers, not {ids.dtype}")
    kept = ids != _PADDING_ID
    starts = np.ones(ids.shape, dtype=np.bool_)
    starts[..., 1:] = ids[..., 1:] != ids[..., :-1]
    return kept, np.flatnonzero(np.append(starts[kept], True)).astype(np.int64, copy=False)


def _map_arrays(
    function: Callable[[NDArray[Any]], NDArray[Any]],
    arrays: Mapping[str, Any],
    ids_shape: tuple[int, ...],
    path: str = "arrays",
) -> dict[str, Any]:
    if not isinstance(arrays, Mapping):
        raise TypeError(f"arrays must be a dict of arrays, not {type(arrays).__name__}")
    results: dict[str, Any] = {}
    for key, value in arrays.items():
        name = f"{path}[{key!r}]"
        if isinstance(value, Mapping):
            results[key] = _map_arrays(function, value, ids_shape, name)
            continue
        array = np.asarray(value)
        if array.shape[: len(ids_shape)] != ids_shape:
            raise ValueError(f"{name} has shape {array.shape}, but must start with {ids_shape} like traj_ids")
        results[key] = function(array)
    return results
