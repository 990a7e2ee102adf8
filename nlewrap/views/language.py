"""An env that speaks text both ways."""

from __future__ import annotations

import difflib
import string
from typing import Any, SupportsFloat

import gymnasium as gym

from nlewrap._gamedata import actions as keys
from nlewrap.pickles import _builders, _reduced
from nlewrap.prompt import Prompt, PromptKind
from nlewrap.views.text import _Writer

__all__ = ["LanguageWrapper"]

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " "
_LONGEST_OBSERVATION = 1 << 16  # more than the limits of its parts add up to
_LONGEST_LINE = 80  # the game refuses more

_COMPASS = {"N": "north", "E": "east", "S": "south", "W": "west"}
_COMPASS |= {one + other: _COMPASS[one] + _COMPASS[other] for one in "NS" for other in "EW"}
_NAMED_KEYS: dict[str, int] = {
    **{_COMPASS[key.name]: key for key in keys.CompassDirection},
    **{f"run {_COMPASS[key.name]}": key for key in keys.CompassDirectionLonger},
    **{
        key.name.lower().removeprefix("num_"): key
        for group in (keys.MiscDirection, keys.MiscAction, keys.Command, keys.TextCharacters, keys.UnsafeActions)
        for key in group
    },
    "enter": keys.MiscAction.MORE,
    "cancel": keys.Command.ESC,
}
_WIZARD_KEYS: dict[str, int] = {key.name.lower(): key for key in keys.WizardCommand}


class _ActionText(gym.spaces.Text):
    """Any line may be an answer, but a random one is not, so samples are names."""

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__(256, min_length=0, charset=_CHARACTERS)
        self._names = names

    def __reduce__(self) -> tuple[Any, ...]:
        return *_reduced("action text", names=self._names), {"_np_random": self._np_random}

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is not None or probability is not None:
            raise ValueError("actions by name are sampled with no mask or probability")
        return self._names[self.np_random.integers(len(self._names))]


_builders["action text"] = _ActionText


class LanguageWrapper(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Observations are `str(text_view(env))`, and actions are strings.

    An action is the text of one of the open prompt's choices or controls, one of `action_names`, or one character
    for that key. At a text entry, any other string is typed and confirmed, which takes a step of the wrapped env
    for each key. A string that is none of these raises ValueError and presses nothing.

    Args:
        env: A single nlewrap env.
        with_map: Adds the map's characters to the text.

    Attributes:
        action_names: The names of the wrapped env's actions, such as "north", "run east" and "eat".
    """

    def __init__(self, env: gym.Env[Any, Any], with_map: bool = False) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, with_map=with_map)
        super().__init__(env)
        self._writer = _Writer(env, with_map)
        game = self._writer.game
        self._actions = {key: action for action, key in reversed(game._action_keys.items())}
        self._named_keys = _NAMED_KEYS | _WIZARD_KEYS if game._core.setup.config.wizard else _NAMED_KEYS
        self.action_names = tuple(name for name, key in self._named_keys.items() if key in self._actions)
        self.observation_space = gym.spaces.Text(_LONGEST_OBSERVATION, min_length=0, charset=_CHARACTERS + "\n")
        self.action_space = _ActionText(self.action_names or tuple(map(chr, self._actions)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Resets the env with these arguments. Returns the first frame in words, and the env's info."""
        _, info = self.env.reset(seed=seed, options=options)
        return str(self._writer.write()), info

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Presses the keys that `action` stands for.

        Returns:
            The last frame in words, the sum of the rewards, and the last step's flags and info.

        Raises:
            ValueError: If the text is no action here. Nothing is pressed then.
        """
        total = 0.0
        for number in self._actions_for(action):
            _, reward, terminated, truncated, info = self.env.step(number)
            total += float(reward)
            if terminated or truncated:
                break
        return str(self._writer.write()), total, terminated, truncated, info

    def _actions_for(self, text: str) -> list[int]:
        if not isinstance(text, str):
            raise ValueError(f'an action must be a string, such as "north", not {text!r}')
        try:
            return [self._actions[key] for key in self._keys_for(text, self._writer.game.prompt)]
        except KeyError as missing:
            raise ValueError(
                f"{text!r} needs the key {chr(missing.args[0])!r}, which is not among this env's actions"
            ) from None

    def _keys_for(self, text: str, prompt: Prompt | None) -> bytes:
        name = text.strip().lower()
        answers = () if prompt is None else (*prompt.choices, *prompt.controls)
        # One character is always a key, since a choice named "a" must not answer to "A".
        matches = [one for one in answers if len(name) > 1 and one.text.strip().lower() == name]
        if prompt is not None and matches:
            for match in matches:
                if match.page == prompt.page:
                    return bytes([match.key])
            raise ValueError(f"{text!r} is on page {matches[0].page + 1}, and page {prompt.page + 1} is on show")
        if prompt is not None and prompt.kind is PromptKind.TEXT_ENTRY and name not in ("enter", "esc"):
            if len(text) > _LONGEST_LINE or not (text.isascii() and text.isprintable()):
                raise ValueError(f"a line is at most {_LONGEST_LINE} printable ASCII characters, not {text[:100]!r}")
            return f"{text}\r".encode()
        if name in self._named_keys:
            return bytes([self._named_keys[name]])
        if len(key := text.strip() or text) == 1 and ord(key) < 256:
            return bytes([ord(key)])
        close = difflib.get_close_matches(name[:100], [*self.action_names, *(one.text for one in answers)])
        raise ValueError(f"unknown action {text[:100]!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
