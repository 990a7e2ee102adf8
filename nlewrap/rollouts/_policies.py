"""Calling a user's policy, and checking what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlewrap._core.settings.actions import bad_action
from nlewrap._util.checks import choices

Ids = NDArray[np.int64]
Extras = dict[str, NDArray[Any]]
Policy = Callable[..., ArrayLike | tuple[ArrayLike, Mapping[str, ArrayLike]]]  # of `obs`, `env_ids` and any `is_first`


def checked_policy(policy: Any) -> Policy:
    if not callable(policy):
        raise TypeError(f"policy must be callable, not {policy!r}")
    return policy  # type: ignore[no-any-return]


def takes_is_first(policy: Policy) -> bool:
    try:
        return "is_first" in inspect.signature(getattr(policy, "forward", policy)).parameters  # as PyTorch calls it
    except (TypeError, ValueError):  # a function in C
        return False


def weight_setter(policy: Policy) -> Callable[[Any], object]:
    setter = getattr(policy, "set_weights", None)
    if not callable(setter):
        raise TypeError(f"to take new weights, the policy must have a method set_weights, and {policy!r:.100} has none")
    return setter  # type: ignore[no-any-return]


def split_choice(returned: Any, count: int) -> tuple[Any, Extras]:
    """The actions, not yet checked, and the extras that a policy returned for `count` envs."""
    if not isinstance(returned, tuple) or len(returned) != 2:
        return returned, {}
    actions, extras = returned
    if isinstance(extras, Mapping):
        return actions, {name: _checked_extra(name, values, count) for name, values in extras.items()}
    if count != 2 or np.shape(actions)[:1] == (count,):  # otherwise it is an action for each
        raise TypeError(f"the policy's extras must be a dict of arrays, not {type(extras).__name__}")
    return returned, {}


def _checked_extra(name: Any, values: Any, count: int) -> NDArray[Any]:
    if not isinstance(name, str):
        raise TypeError(f"the names of the policy's extras must be strings, not {name!r}")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor that is on a GPU
        raise ValueError(f"the policy's extra {name!r} is no array: {error}") from None
    if array.shape[:1] != (count,) or array.dtype.kind not in "biufc":
        raise ValueError(
            f"the policy's extra {name!r} must have numbers, with a row for each of the {count} envs, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array


def difference(extras: Extras, earlier: Extras) -> str | None:
    """How these differ from earlier ones, in their names, types or the shapes of their rows."""
    if extras.keys() != earlier.keys():
        return f"the policy's extras are {sorted(extras)}, and were {sorted(earlier)}"
    for name, now in extras.items():
        if now.dtype != (was := earlier[name]).dtype or now.shape[1:] != was.shape[1:]:
            return (
                f"the policy's extra {name!r} has rows of {now.dtype} with shape {now.shape[1:]}, "
                f"and had {was.dtype} with shape {was.shape[1:]}"
            )
    return None


def checked_actions(chosen: Any, ids: Ids, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """An action for each env, below those sizes. They are kept until played, so a step must not refuse any."""
    actions = choices("the policy's actions", chosen, len(ids), *sizes.shape)
    if not sizes.ndim and max(actions.view(np.uint64).tolist()) < sizes.item():
        return actions  # games push NumPy's comparisons out of the cache, so this is several times quicker
    for row in (actions.view(np.uint64) >= sizes.view(np.uint64)).nonzero()[0]:
        raise bad_action(actions[row], sizes, ids[row])
    return actions
