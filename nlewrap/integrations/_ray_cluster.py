"""What the collector and the evaluator on Ray share."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable
from typing import Any

from nlewrap.errors import CallOrderError
from nlewrap.integrations._shared import importing

with importing("Ray", "ray", "ray"):
    import ray
    from ray import cloudpickle
    from ray.exceptions import ObjectLostError, OutOfMemoryError, RayActorError, RayError

__all__ = ["LOSSES", "MAX_ACTORS", "checked_timeout", "end_actors", "pickled", "ray", "require_cluster"]

MAX_ACTORS = 10_000
LOSSES = RayActorError, ObjectLostError, OutOfMemoryError  # what a call raises when its actor or node has gone


def pickled(value: Any) -> bytes:
    """As Ray pickles it, lambdas too."""
    return bytes(cloudpickle.dumps(value))  # type: ignore[no-untyped-call, unused-ignore]


def checked_timeout(timeout: float) -> float:
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a positive, finite number of seconds, not {timeout!r}")
    return timeout


def require_cluster() -> str:
    """Returns what tells this connection to a cluster from any other."""
    if not ray.is_initialized():
        raise CallOrderError("call ray.init() first, to start or join a cluster")
    context = ray.get_runtime_context()
    return f"{context.get_node_id()} {context.get_job_id()}"


def end_actors(handles: Iterable[Any]) -> None:
    for handle in handles if ray.is_initialized() else ():
        with contextlib.suppress(RayError, ValueError):  # for one of a cluster that has been left
            ray.kill(handle)
