"""The vector env's view of its games' prompts. It can look at idle envs while others are in flight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._native import check, ffi, lib
from nlewrap.errors import CallOrderError
from nlewrap.prompt import Prompt, _read_messages, _read_prompt
from nlewrap.vector._pool import Pool, integers


class PromptAccess:
    _pool: Pool

    def action_mask(self, env_ids: Any = None) -> NDArray[np.bool_]:
        """The single env's `action_mask` for every env, or for `env_ids`, as `[envs, actions]`."""
        with self._pool:
            ids = self._ids_to_read(env_ids)
            mask = np.empty((len(ids), len(self._pool.action_keys)), np.bool_)
            self._write_masks(ids, ffi.from_buffer("bool[]", mask))
            return mask

    @property
    def prompts(self) -> list[Prompt | None]:
        """Each env's open prompt."""
        return self.get_prompts()

    @property
    def messages(self) -> list[list[str]]:
        """Each env's messages from its last step or reset."""
        return self.get_messages()

    def get_prompts(self, env_ids: Any = None) -> list[Prompt | None]:
        """`prompts` for some envs, such as those that `recv` returned."""
        with self._pool:
            return [_read_prompt(handle) for handle in self._idle_handles(env_ids)]

    def get_messages(self, env_ids: Any = None) -> list[list[str]]:
        """`messages` for some envs."""
        with self._pool:
            return [_read_messages(handle) for handle in self._idle_handles(env_ids)]

    def _ids_to_read(self, env_ids: Any) -> NDArray[np.int64]:
        if env_ids is None:
            return np.arange(len(self._pool.cores), dtype=np.int64)
        return integers("env_ids", np.atleast_1d(env_ids))

    def _idle_handles(self, env_ids: Any) -> list[Any]:
        ids = self._ids_to_read(env_ids)
        self._write_masks(ids, ffi.NULL)
        return [self._pool.cores[env_id].handle for env_id in ids.tolist()]

    def _write_masks(self, ids: NDArray[np.int64], mask: Any) -> None:
        culprit = ffi.new("int64_t *")
        status = lib.nw_pool_action_masks(
            self._pool._handle, ffi.from_buffer("int64_t[]", ids), len(ids), mask, culprit
        )
        if status == lib.NW_BAD_ENV_ID:
            raise ValueError(f"bad env id {culprit[0]}: ids are from 0 to {len(self._pool.cores) - 1}")
        if status == lib.NW_ENV_IN_FLIGHT:
            raise CallOrderError(f"env {culprit[0]} is in flight: pass the env_ids that recv() returned")
        check(status)
