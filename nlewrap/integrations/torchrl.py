"""TorchRL."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from nlewrap._util.checks import integer
from nlewrap.integrations._shared import importing
from nlewrap.rollouts._envs import EnvId, check_keeps_frames, make_envs

with importing("TorchRL", "torchrl"):
    import torch
    from tensordict import TensorDict, TensorDictBase
    from torchrl.data import Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

__all__ = ["NetHackEnv"]

_DONE_KEYS = ("done", "terminated", "truncated")


def _spec(box: Any) -> Bounded:
    low, high = torch.tensor(box.low), torch.tensor(box.high)
    return Bounded(low, high, low.shape, dtype=low.dtype)


def _flags(mask: torch.Tensor) -> NDArray[np.bool_]:
    return np.ravel(mask.numpy(force=True))


class NetHackEnv(EnvBase):  # type: ignore[misc]
    """The native vector env as a TorchRL env of batch size `[num_envs]`.

    Each observation key is an entry of the tensordict, and "action" is an index. TorchRL does the resets, so
    "next" holds an episode's last frame. After `set_seed(s)`, env `i` gets `s + i` at its next reset.

    Args:
        env_id: Such as "nlewrap/NetHackScore-v0".
        num_envs: How many games.
        device: Where the tensors go. The games run on the CPU.
        **kwargs: For `gym.make_vec`, such as `observation_keys` and `num_threads`.

    Attributes:
        vector_env: The `nlewrap.NetHackVectorEnv` underneath, for `observe`, `snapshot` and `throughput`.
    """

    def __init__(self, env_id: EnvId, num_envs: int = 1, *, device: torch.device | str = "cpu", **kwargs: Any) -> None:
        envs = make_envs(env_id, num_envs, AutoresetMode.DISABLED, kwargs)
        count, spaces = envs.num_envs, envs.single_observation_space
        assert isinstance(spaces, gym.spaces.Dict)
        super().__init__(device=device, batch_size=[count])
        self.vector_env = envs
        self.observation_spec = Composite({key: _spec(box) for key, box in spaces.items()}).to(device).expand(count)
        self.action_spec = Categorical(len(envs.actions), [count], device)
        self.reward_spec = Unbounded([count, 1], device, torch.float32)
        self.done_spec = Composite(
            {key: Categorical(2, [count, 1], device, torch.bool) for key in _DONE_KEYS}, shape=[count]
        )
        self.is_closed = False
        self._next_seeds: list[int | None] = [None] * count

    def _set_seed(self, seed: int | None) -> None:
        first = None if seed is None else integer("seed", seed, 0)
        self._next_seeds = [None if first is None else first + row for row in range(self.vector_env.num_envs)]

    def _reset(
        self, tensordict: TensorDictBase | None = None, options: Mapping[str, Any] | None = None
    ) -> TensorDictBase:
        check_keeps_frames(options)
        wanted = None if tensordict is None else tensordict.get("_reset", None)
        mask = np.ones(self.vector_env.num_envs, bool) if wanted is None else _flags(wanted)
        obs, _ = self.vector_env.reset(seed=self._next_seeds, options={**(options or {}), "reset_mask": mask})
        for row in mask.nonzero()[0].tolist():
            self._next_seeds[row] = None
        return self._tensors(obs | {key: np.zeros((len(mask), 1), bool) for key in _DONE_KEYS}, len(mask))

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = tensordict["action"].numpy(force=True)
        wanted = tensordict.get("_step", None)
        if wanted is None:
            return self._results(self.vector_env.step(actions))
        ids = _flags(wanted).nonzero()[0]
        results: TensorDictBase = self._skip_tensordict(tensordict)
        results[torch.from_numpy(ids)] = self._results(self.vector_env.step(actions[ids], ids))
        return results

    def _results(self, batch: tuple[Any, ...]) -> TensorDictBase:
        obs, rewards, terminated, truncated, _ = batch
        columns: dict[str, NDArray[Any]] = {
            "reward": rewards.astype(np.float32),
            "done": terminated | truncated,
            "terminated": terminated,
            "truncated": truncated,
        }
        return self._tensors(obs | {key: column[:, None] for key, column in columns.items()}, len(rewards))

    def _tensors(self, arrays: Mapping[str, NDArray[Any]], rows: int) -> TensorDictBase:
        return TensorDict({key: torch.from_numpy(array) for key, array in arrays.items()}, [rows], self.device)

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.vector_env.close()
        self.is_closed = True
