"""The vector env's rendering."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nlewrap.observations import Observation
from nlewrap.vector._pool import Pool
from nlewrap.views._render import renderer

NO_TTYRECS = (
    'the native vector env does not record ttyrecs: pass vectorization_mode="sync" or "async" to gym.make_vec, '
    "or save replays, with envs.unwrapped.snapshot(env_id)[0].save(path)"
)


class Showing:
    _pool: Pool
    render_mode: str | None
    observe: Callable[..., Observation]

    def render(self, env_ids: Any = None) -> tuple[Any, ...] | None:
        """What the single env's `render` gives, for each env in `env_ids` or for all."""
        keys, show = renderer(self.render_mode, self._pool.cores[0].setup.config.terminal)
        if not keys:
            return None
        arrays = self.observe(keys, env_ids=env_ids)
        return tuple(show(dict(zip(arrays, rows, strict=True))) for rows in zip(*arrays.values(), strict=True))
