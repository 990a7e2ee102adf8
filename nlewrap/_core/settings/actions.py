"""Actions. Each is a string of keys, which one step presses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from nlewrap._native import lib
from nlewrap._util.checks import choice, integer, length_of

Action = int | bytes  # one key, or several


def _checked_string(keys: bytes) -> bytes:
    integer("the number of keys in an action", len(keys), 1, lib.NW_MAX_ACTION_KEYS)
    return bytes(keys)


class Actions:
    """An env's table of actions.

    Attributes:
        given: As the user wrote them, so that keys keep their names.
        keys: Those of each action, by its index.
        first_keys: What an open prompt would get from each.
    """

    def __init__(self, given: Sequence[Action], called: str = "action") -> None:
        integer(
            "the number of actions",
            length_of("actions", tuple(given) if isinstance(given, bytes) else given, lib.NW_MAX_ACTIONS),
            1,
        )
        self.given, self._called = tuple(given), called
        self.keys = {
            index: _checked_string(one) if isinstance(one, bytes) else bytes([choice("each key in actions", one, 256)])
            for index, one in enumerate(self.given)
        }
        self.first_keys = bytes(keys[0] for keys in self.keys.values())
        self._indices = {keys: index for index, keys in reversed(self.keys.items())}

    def read(self, action: Any) -> tuple[int, bytes]:
        """Takes an index, or a string of keys that are actions. Returns the last one's index, and all of the keys."""
        if not isinstance(action, bytes):
            return (index := choice(self._called, action, len(self.keys))), self.keys[index]
        for key in (bytes([key]) for key in _checked_string(action)):
            if key not in self._indices:
                raise ValueError(
                    f"the action {action!r:.100} has the key {key!r}, which is not among the env's actions"
                )
        return self._indices[action[-1:]], action


EVERY_KEY = Actions(range(256), "key")
