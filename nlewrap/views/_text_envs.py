"""What the wrappers that speak text share: their spaces, and the checks of a vector env and its actions."""

from __future__ import annotations

import string
from collections.abc import Mapping, Set
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from nlewrap._util.pickling import builders, reduced

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "
_LONGEST_OBSERVATION = 1 << 16  # more than the limits of its parts add up to


class ActionText(gym.spaces.Text):
    """Any line may be an answer, but a random one is not, so samples are drawn from some that make sense."""

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__(256, min_length=0, charset=_CHARACTERS)
        self._names = names

    def __reduce__(self) -> tuple[Any, ...]:
        return *reduced("action text", names=self._names), {"_np_random": self._np_random}

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is not None or probability is not None:
            raise ValueError("actions by name are sampled with no mask or probability")
        return self._names[self.np_random.integers(len(self._names))]


builders["action text"] = ActionText


def observation_text() -> gym.spaces.Text:
    return gym.spaces.Text(_LONGEST_OBSERVATION, min_length=0, charset=_CHARACTERS + "\n")


class TextVectorWrapper(gym.vector.VectorWrapper):
    """A native vector env whose observations are tuples of strings, and whose actions are sequences of them."""

    env: Any

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any]) -> None:
        if not hasattr(type(env), "get_text_views"):
            raise TypeError(f"{type(self).__name__} goes directly on nlewrap's vector env, not on {type(env).__name__}")
        super().__init__(env)
        if self.env.autoreset_mode is AutoresetMode.SAME_STEP:
            raise ValueError("an episode's last text needs the autoreset mode NEXT_STEP or DISABLED, not SAME_STEP")

    def _set_spaces(self, actions: ActionText) -> None:
        self.single_action_space, self.single_observation_space = actions, observation_text()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def _check_one_for_each(self, texts: Any) -> None:
        if isinstance(texts, str | Mapping | Set) or len(texts) != self.num_envs:
            raise ValueError(f"actions must be a sequence of {self.num_envs} strings, one for each env")
