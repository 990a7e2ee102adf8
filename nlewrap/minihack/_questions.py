"""The questions that MiniHack's envs answer about a frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from nlewrap._util.checks import integer
from nlewrap.env._nethack import ObservationTuple
from nlewrap.errors import ResetNeededError

NO_WIKI = "nlewrap has no copy of the NetHack wiki: look up get_screen_description(x, y) in one of your own"
_WAYS = (*b"ykuh", None, *b"lbjn")  # to the nine cells around the hero, in reading order


def field_of(env: Any, key: str, observation: ObservationTuple | None) -> Any:
    observation = env.last_observation if observation is None else observation
    if not observation:
        raise ResetNeededError("there is no frame to look at before the first reset")
    return observation[env._observation_keys.index(key)]


def _texts(env: Any, key: str, observation: ObservationTuple | None) -> Any:
    letters = np.ascontiguousarray(field_of(env, key, observation))
    return letters.view(f"S{letters.shape[-1]}")[..., 0]


class FrameQuestions:
    """Each `observation` is a tuple such as the hooks get. By default it is `last_observation`."""

    last_observation: Any

    def key_in_inventory(self, name: str) -> str | None:
        """Returns the letter of the first item with that text in its name, or None."""
        frame = self.last_observation
        items = zip(field_of(self, "inv_letters", frame), _texts(self, "inv_strs", frame), strict=True)
        return next((chr(letter) for letter, line in items if line and name.encode() in line), None)

    def get_screen_description(self, x: int, y: int, observation: ObservationTuple | None = None) -> str:
        """Returns the description of the map cell `[y, x]`.

        Raises:
            ValueError: If that is off the map.
        """
        texts = _texts(self, "screen_descriptions", observation)
        rows, columns = texts.shape
        return str(texts[integer("y", y, -rows, rows - 1), integer("x", x, -columns, columns - 1)], errors="replace")

    def get_neighbor_descriptions(self, observation: ObservationTuple | None = None) -> list[str]:
        """Returns those of the hero's cell and the eight around it, in reading order. Off the map they are empty."""
        frame = self.last_observation if observation is None else observation
        x, y = field_of(self, "blstats", frame)[:2]
        rows, columns = field_of(self, "glyphs", frame).shape
        return [
            self.get_screen_description(column, row, frame) if 0 <= row < rows and 0 <= column < columns else ""
            for row in (y - 1, y, y + 1)
            for column in (x - 1, x, x + 1)
        ]

    def get_object_direction(self, name: str, observation: ObservationTuple | None = None) -> int | None:
        """Returns the key that moves toward the first of those with that text in it. None is nowhere, or the hero."""
        around = enumerate(self.get_neighbor_descriptions(observation))
        return next((self._index_to_dir_action(index) for index, text in around if name in text), None)

    def _index_to_dir_action(self, index: int) -> int | None:
        return _WAYS[index]

    def screen_contains(self, name: str, observation: ObservationTuple | None = None) -> bool:
        """Returns whether any cell's description has that text in it."""
        return name.encode() in field_of(self, "screen_descriptions", observation).tobytes()

    def get_screen_wiki_page(self, x: int, y: int, observation: ObservationTuple | None = None) -> str:
        """Raises NotImplementedError."""
        raise NotImplementedError(NO_WIKI)

    def get_neighbor_wiki_pages(self, observation: ObservationTuple | None = None) -> list[str]:
        """Raises NotImplementedError."""
        raise NotImplementedError(NO_WIKI)
