"""Envs that speak text both ways."""

from __future__ import annotations

import string
from collections.abc import Mapping, Sequence, Set
from typing import Any, SupportsFloat

import gymnasium as gym
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from nlewrap._core.core import Core
from nlewrap._core.reading import first_key_layout
from nlewrap._util.pickling import builders, reduced
from nlewrap.views._action_names import action_for, names_of, samples_of
from nlewrap.views._describer import GameDescriber

__all__ = ["LanguageWrapper", "VectorLanguageWrapper"]

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "
_LONGEST_OBSERVATION = 1 << 16  # more than the limits of its parts add up to


class _ActionText(gym.spaces.Text):
    """Any line may be an answer, but a random one is not, so samples are single keys, which fit any prompt."""

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__(256, min_length=0, charset=_CHARACTERS)
        self._names = names

    def __reduce__(self) -> tuple[Any, ...]:
        return *reduced("action text", names=self._names), {"_np_random": self._np_random}

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is not None or probability is not None:
            raise ValueError("actions by name are sampled with no mask or probability")
        return self._names[self.np_random.integers(len(self._names))]


builders["action text"] = _ActionText


def _observation_text() -> gym.spaces.Text:
    return gym.spaces.Text(_LONGEST_OBSERVATION, min_length=0, charset=_CHARACTERS + "\n")


def _naming(core: Core) -> tuple[dict[int, int], tuple[str, ...], _ActionText]:
    """The first action for each key, the actions' names and their space."""
    if core.actions.are_commands:
        raise ValueError("this wrapper presses keys, and the env takes commands")
    actions = {keys[0]: action for action, keys in reversed(core.actions.keys.items()) if len(keys) == 1}
    config = core.setup.config
    names = names_of(actions, first_key_layout(config), config.wizard)
    return actions, names, _ActionText(samples_of(actions))


class LanguageWrapper(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Observations are `str(text_view(env))`, and actions are strings.

    An action is a choice or a control of the open prompt, by its text or some words of that, one of `action_names`,
    or one character for that key. It may have a count, as in "search 20". At a text entry, any other string is typed
    and confirmed. All of its keys take one step of the wrapped env. A string that is none of these raises
    ValueError and presses nothing.

    Args:
        env: A single nlewrap env.
        with_map: Adds the map's characters to the text.

    Attributes:
        action_names: The names of the wrapped env's actions, such as "north", "run east" and "eat".
    """

    def __init__(self, env: gym.Env[Any, Any], with_map: bool = False) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, with_map=with_map)
        super().__init__(env)
        self._writer = GameDescriber(env, with_map)
        self._actions, self.action_names, self.action_space = _naming(self._writer.game._core)
        self.observation_space = _observation_text()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Resets the env with these arguments. Returns the first frame in words, and the env's info."""
        _, info = self.env.reset(seed=seed, options=options)
        return str(self._writer.write()), info

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Presses the keys that `action` stands for.

        Returns:
            The frame in words, and the env's reward, flags and info.

        Raises:
            ValueError: If the text is no action here. Nothing is pressed then.
        """
        _, *rest = self.env.step(action_for(action, self._actions, self._writer.situation()))
        return str(self._writer.write()), *rest  # type: ignore[return-value]


class VectorLanguageWrapper(gym.vector.VectorWrapper):
    """`LanguageWrapper` for the native vector env. Observations are tuples of strings, and actions sequences of them.

    Args:
        env: From `gym.make_vec`, with no wrapper of its own.
        with_map: Adds the map's characters to the text.

    Attributes:
        action_names: As in `LanguageWrapper`.

    Raises:
        TypeError: For another kind of env.
        ValueError: With the autoreset mode `SAME_STEP`, which leaves no last frame to describe.
    """

    env: Any

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any], with_map: bool = False) -> None:
        if not hasattr(type(env), "get_text_views"):
            raise TypeError(f"VectorLanguageWrapper goes directly on nlewrap's vector env, not on {type(env).__name__}")
        super().__init__(env)
        if self.env.autoreset_mode is AutoresetMode.SAME_STEP:
            raise ValueError("an episode's last text needs the autoreset mode NEXT_STEP or DISABLED, not SAME_STEP")
        self._with_map = with_map
        self._actions, self.action_names, self.single_action_space = _naming(self.env._pool.cores[0])
        self.single_observation_space = _observation_text()
        self.action_space = batch_space(self.single_action_space, env.num_envs)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def _texts(self) -> tuple[str, ...]:
        return tuple(map(str, self.env.get_text_views(with_map=self._with_map)))

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        """The vector env's `reset`, with the frames in words."""
        _, info = self.env.reset(seed=seed, options=options)
        return self._texts(), info

    def step(self, actions: Any) -> Any:
        """Does as `LanguageWrapper.step` in each env. The action of one that is due to reset is not read.

        Raises:
            ValueError: If any text is no action in its env, which it names. Nothing is pressed in any env then.
        """
        _, *rest = self.env.step(self._read(actions))
        return self._texts(), *rest

    def _read(self, texts: Sequence[str]) -> list[int | bytes]:
        if isinstance(texts, str | Mapping | Set) or len(texts) != self.num_envs:
            raise ValueError(f"actions must be a sequence of {self.num_envs} strings, one for each env")
        actions = []
        for env_id, (text, situation) in enumerate(zip(texts, self.env._situations(), strict=True)):
            try:
                actions.append(0 if situation.is_over else action_for(text, self._actions, situation))
            except ValueError as error:
                raise ValueError(f"env {env_id}: {error}") from None
        return actions
