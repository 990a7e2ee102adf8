"""Envs that speak text both ways."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium as gym

from nlewrap._core.core import Core
from nlewrap._core.reading import first_key_layout
from nlewrap.views._action_names import action_for, names_of, samples_of
from nlewrap.views._command_wrappers import CommandLanguageWrapper, VectorCommandLanguageWrapper
from nlewrap.views._describer import GameDescriber
from nlewrap.views._text_envs import ActionText, TextVectorWrapper, observation_text

__all__ = ["CommandLanguageWrapper", "LanguageWrapper", "VectorCommandLanguageWrapper", "VectorLanguageWrapper"]


def _naming(core: Core) -> tuple[dict[int, int], tuple[str, ...], ActionText]:
    """The first action for each key, the actions' names and their space."""
    if core.actions.are_commands:
        raise ValueError("this wrapper presses keys, and the env takes commands: use CommandLanguageWrapper")
    actions = {keys[0]: action for action, keys in reversed(core.actions.keys.items()) if len(keys) == 1}
    config = core.setup.config
    names = names_of(actions, first_key_layout(config), config.wizard)
    return actions, names, ActionText(samples_of(actions))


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
        self.observation_space = observation_text()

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


class VectorLanguageWrapper(TextVectorWrapper):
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

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any], with_map: bool = False) -> None:
        super().__init__(env)
        self._with_map = with_map
        self._actions, self.action_names, space = _naming(self.env._pool.cores[0])
        self._set_spaces(space)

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
        self._check_one_for_each(texts)
        actions = []
        for env_id, (text, situation) in enumerate(zip(texts, self.env._situations(), strict=True)):
            try:
                actions.append(0 if situation.is_over else action_for(text, self._actions, situation))
            except ValueError as error:
                raise ValueError(f"env {env_id}: {error}") from None
        return actions
