"""TorchRL."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._core.infos.keys import PREFIXES
from nlewrap._core.settings.actions import sizes_of
from nlewrap._util.checks import choices, integer
from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, check_reset_options, make_envs, masked_options
from nlewrap.vector import NetHackVectorEnv

with importing("TorchRL", "torchrl", "torchrl"):
    import torch
    from tensordict import TensorDict, TensorDictBase
    from torchrl.data import Binary, Bounded, Categorical, Composite, MultiCategorical, Unbounded
    from torchrl.envs import EnvBase

__all__ = ["NetHackEnv"]

_DONE_KEYS = ("done", "terminated", "truncated")

_Arrays = dict[Any, NDArray[Any]]  # by their keys in a tensordict, each with a row for each env


def _action_spec(sizes: NDArray[np.int64], count: int, device: Any) -> Any:
    if sizes.ndim:
        return MultiCategorical(sizes.tolist(), device=device).expand(count, len(sizes))
    return Categorical(int(sizes), [count], device)


def _spec(box: Any) -> Any:
    if box.dtype == bool:
        return Binary(box.shape[-1], box.shape, dtype=torch.bool)
    low, high = torch.tensor(box.low), torch.tensor(box.high)
    return Bounded(low, high, low.shape, dtype=low.dtype)


def _blank_infos(envs: NetHackVectorEnv, kwargs: Mapping[str, Any]) -> _Arrays:
    """The entries that come from infos, as they are until an episode's last step."""
    rules = (envs.spec.kwargs if envs.spec else kwargs).get("rules")
    named = {"reward_parts": rules.parts, "metrics": rules.metrics} if rules else {}
    blanks: _Arrays = {(group, name): np.zeros((envs.num_envs, 1)) for group in named for name in named[group]}
    if envs.infos == "numeric":
        _, info = envs.reset()  # the only way to learn the keys
        blanks |= {
            ("info", key): values[:, None] for key, values in info.items() if not key.startswith(("_", "final_"))
        }
    return blanks


def _flags(mask: torch.Tensor) -> NDArray[np.bool_]:
    return np.ravel(mask.numpy(force=True))


class NetHackEnv(EnvBase):  # type: ignore[misc]
    """The native vector env as a TorchRL env of batch size `[num_envs]`.

    Each observation key is an entry of the tensordict, and "action" is an index or a command. TorchRL does the
    resets, so "next" holds an episode's last frame. After `set_seed(s)`, env `i` gets `s + i` at its next reset.
    An env that is stepped past its ending stays on that frame, with no more reward.

    The named parts of the rules' reward are entries under "reward_parts": the episode's sums at its last step, and 0
    before. With `infos="numeric"`, the vector env's infos are entries under "info".

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_envs: How many games.
        frame_skip: How many times a step repeats its action, unless the episode ends. The rewards are added.
        device: Where the tensors go. The games run on the CPU.
        **kwargs: For `gym.make_vec`, such as `observation_keys` and `num_threads`.

    Attributes:
        vector_env: The `nlewrap.NetHackVectorEnv` underneath, for `observe`, `snapshot` and `throughput`.
    """

    _has_frame_skip = True  # or TorchRL would add a transform that repeats each step again

    def __init__(
        self,
        env_id: EnvId,
        num_envs: int = 1,
        *,
        frame_skip: int = 1,
        device: torch.device | str | None = "cpu",
        **kwargs: Any,
    ) -> None:
        frame_skip = integer("frame_skip", frame_skip, 1)
        envs = make_envs(env_id, num_envs, AutoresetMode.DISABLED, kwargs)
        count, spaces = envs.num_envs, envs.single_observation_space
        assert isinstance(spaces, gym.spaces.Dict)
        super().__init__(device=device, batch_size=[count])
        self.vector_env, self.frame_skip = envs, frame_skip
        self._blank_infos = _blank_infos(envs, kwargs)
        observation_spec = Composite({key: _spec(box) for key, box in spaces.items()}).expand(count)
        for key, blank in self._blank_infos.items():
            observation_spec[key] = Unbounded([count, 1], dtype=torch.from_numpy(blank).dtype)
        self.observation_spec = observation_spec if device is None else observation_spec.to(device)
        self.action_spec = _action_spec(sizes_of(envs.single_action_space), count, device)
        self.reward_spec = Unbounded([count, 1], device, torch.float32)
        self.done_spec = Composite(
            {key: Categorical(2, [count, 1], device, torch.bool) for key in _DONE_KEYS}, shape=[count]
        )
        self.is_closed = False
        self._next_seeds: list[int | None] = [None] * count
        # The last step of each env whose episode is over, as of this revision of the games.
        self._endings: dict[int, _Arrays] = {}
        self._revision = envs.revision
        # The step under way, which is taken up again if the judge raises between two of its repeats.
        self._repeats, self._unpaid = 0, np.zeros((count, 1))

    def _seeds_from(self, seed: int | None) -> list[int | None]:
        first = None if seed is None else integer("seed", seed, 0)
        return [None if first is None else first + row for row in range(self.vector_env.num_envs)]

    def _set_seed(self, seed: int | None) -> None:
        self._next_seeds = self._seeds_from(seed)

    def _reset(
        self,
        tensordict: TensorDictBase | None = None,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> TensorDictBase:
        check_reset_options(options)
        wanted = None if tensordict is None else tensordict.get("_reset", None)
        mask = np.ones(self.vector_env.num_envs, bool) if wanted is None else _flags(wanted)
        seeds = self._next_seeds if seed is None else self._seeds_from(seed)
        self._forget_endings_if_games_changed()
        obs, info = self.vector_env.reset(seed=seeds, options=masked_options(options, mask))
        self._revision = self.vector_env.revision
        self._repeats, self._unpaid[mask] = 0, 0
        for row in mask.nonzero()[0].tolist():
            self._next_seeds[row] = None
            self._endings.pop(row, None)
        flags = {key: np.zeros((len(mask), 1), bool) for key in _DONE_KEYS}
        return self._tensors({**obs, **self._from_infos(info, len(mask)), **flags})

    def _forget_endings_if_games_changed(self) -> None:
        """Drops what is kept of earlier steps, if `vector_env` has been used directly, as for a restore."""
        if self._revision != self.vector_env.revision:
            self._endings.clear()
            self._repeats, self._unpaid[:] = 0, 0

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = choices("actions", tensordict["action"].numpy(force=True), *self.action_spec.shape)
        wanted = tensordict.get("_step", None)
        ids = np.arange(len(actions)) if wanted is None else _flags(wanted).nonzero()[0]
        self._forget_endings_if_games_changed()
        while self._repeats < self.frame_skip:
            arrays = self._step_once(actions, ids)
            self._unpaid[ids] += arrays["reward"]
            self._repeats += 1
        stepped = self._tensors(arrays | {"reward": self._unpaid[ids].astype(np.float32)})
        self._repeats, self._unpaid[ids] = 0, 0
        if wanted is None:
            return stepped
        results: TensorDictBase = self._skip_tensordict(tensordict)
        results[torch.from_numpy(ids)] = stepped
        return results

    def _step_once(self, actions: NDArray[np.int64], ids: NDArray[np.int64]) -> _Arrays:
        """Steps the envs. Those that are over repeat their last step, since `FrameSkipTransform` steps them too."""
        if not self._endings:
            return self._play(actions, ids)
        going = ids[~np.isin(ids, list(self._endings))]
        parts = [self._endings[env_id] for env_id in ids.tolist() if env_id in self._endings]
        order = np.argsort(np.concatenate([np.setdiff1d(ids, going), going]))
        if len(going) or not parts:
            parts.append(self._play(actions, going))
        return {key: np.concatenate([part[key] for part in parts])[order] for key in parts[0]}

    def _play(self, actions: NDArray[np.int64], ids: NDArray[np.int64]) -> _Arrays:
        try:
            batch = (
                self.vector_env.step(actions) if len(ids) == len(actions) else self.vector_env.step(actions[ids], ids)
            )
        finally:
            self._revision = self.vector_env.revision
        obs, rewards, terminated, truncated, info = batch
        done = terminated | truncated
        columns = {"reward": rewards, "done": done, "terminated": terminated, "truncated": truncated}
        arrays: _Arrays = {**obs, **self._from_infos(info, len(ids))}
        arrays |= {key: column[:, None] for key, column in columns.items()}
        for row in done.nonzero()[0].tolist():
            ending = {key: array[row : row + 1].copy() for key, array in arrays.items()}
            self._endings[ids.item(row)] = ending | {"reward": np.zeros((1, 1))}
        return arrays

    def _from_infos(self, info: dict[str, Any], rows: int) -> _Arrays:
        arrays: _Arrays = {}
        for (group, name), blank in self._blank_infos.items():
            if group == "info":
                values = info[name]
            else:
                values = info.get(group, {}).get(name, info.get(PREFIXES[group] + name, np.zeros(rows)))
            arrays[group, name] = values.astype(blank.dtype)[:, None]
        return arrays

    def _tensors(self, arrays: _Arrays) -> TensorDictBase:
        tensors = {key: torch.from_numpy(array) for key, array in arrays.items()}
        return TensorDict(tensors, [len(arrays["done"])], self.device)

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.vector_env.close()
        self.is_closed = True
