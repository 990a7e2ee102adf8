"""An env's actions: a table of strings of keys, or commands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nlewrap._native import address_of, ffi, lib
from nlewrap._util.checks import choice, choices, integer, length_of, ordered, strings
from nlewrap.commands import SIZES, Verb

Action = int | bytes  # one key, or several
COMMANDS = "commands"
_PARTS = ("verb", "choice", "direction", "cell")
_SHIFTS = np.array([lib.NW_CODE_VERB, lib.NW_CODE_CHOICE, lib.NW_CODE_DIRECTION, 0])
_ENDS = np.array([lib.NW_CODE_STOP, *_SHIFTS[:-1]])


class Given(NamedTuple):
    """One step's action, once it has been checked."""

    action: Any  # an index, or a command
    keys: bytes  # for a command, any line of text
    code: int


def native_actions(actions: Sequence[Given]) -> Any:
    """An `nw_action[]`, which points into their keys."""
    return ffi.new("nw_action[]", [(ffi.from_buffer("uint8_t[]", keys), len(keys), code) for _, keys, code in actions])


def _checked_string(keys: bytes) -> bytes:
    integer("the number of keys in an action", len(keys), 1, lib.NW_MAX_ACTION_KEYS)
    return bytes(keys)


class Actions:
    """A table of strings of keys. An action is an index into it.

    Attributes:
        given: As the user wrote them, so that keys keep their names.
        keys: Those of each action, by its index.
        first_keys: What an open prompt would get from each.
        sizes: As `sizes_of` its space.
        native: The table as an `nw_action[]`. `addresses` has each entry's, by its index.
    """

    are_commands = False
    string_type: type = bytes  # of an action that is not in the action space

    def __init__(self, given: Sequence[Action], called: str = "action") -> None:
        integer(
            "the number of actions",
            length_of("actions", tuple(given) if isinstance(given, bytes) else given, lib.NW_MAX_ACTIONS),
            1,
        )
        self.given: Any = tuple(given)
        self._called = called
        self.keys = {
            index: _checked_string(one) if isinstance(one, bytes) else bytes([choice("each key in actions", one, 256)])
            for index, one in enumerate(self.given)
        }
        self.first_keys = bytes(keys[0] for keys in self.keys.values())
        self.sizes = np.array(len(self.keys))
        self._indices = {keys: index for index, keys in reversed(self.keys.items())}
        self.native = native_actions([Given(index, keys, index) for index, keys in self.keys.items()])
        self.addresses: dict[int, int] | None = {index: address_of(self.native + index) for index in self.keys}

    def space(self) -> gym.Space[Any]:
        return gym.spaces.Discrete(len(self.keys))

    def batched_space(self, count: int) -> gym.Space[Any]:
        """Equals what `batch_space` gives, which would draw a sampler."""
        return gym.spaces.MultiDiscrete([len(self.keys)] * count)

    def read(self, action: Any) -> Given:
        """Takes an index, or a string of keys that are actions, which counts as the last one's index."""
        if not isinstance(action, bytes):
            return Given(index := choice(self._called, action, len(self.keys)), self.keys[index], index)
        for key in (bytes([key]) for key in _checked_string(action)):
            if key not in self._indices:
                raise ValueError(
                    f"the action {action!r:.100} has the key {key!r}, which is not among the env's actions"
                )
        return Given(index := self._indices[action[-1:]], action, index)


class Commands(Actions):
    """Commands, which have no table. A string is a line of text, for a question that asks for one."""

    are_commands = True
    string_type = str

    def __init__(self) -> None:
        self.given, self.keys, self.first_keys = COMMANDS, {}, bytes(range(256))
        self.native, self.addresses, self.sizes = native_actions([]), None, np.array(SIZES)

    def space(self) -> gym.Space[Any]:
        return gym.spaces.MultiDiscrete(list(SIZES))

    def batched_space(self, count: int) -> gym.Space[Any]:
        return gym.spaces.Box(0, np.tile(self.sizes - 1, (count, 1)), dtype=np.int64)

    def read(self, action: Any) -> Given:
        if isinstance(action, str):
            return Given(commands_in(_TYPING), _checked_line("a line of text", action), _TYPING)
        command = choices("a command", action, len(SIZES))
        if ((command < 0) | (command >= self.sizes)).any():
            raise bad_action(command, self.sizes)
        return Given(command, b"", int((command << _SHIFTS).sum()))


_TYPING = Verb.CONFIRM << lib.NW_CODE_VERB  # what a line of text is recorded as
EVERY_KEY = Actions(range(256), "key")


def actions_for(given: Sequence[Action] | str | None) -> Actions:
    if isinstance(given, str) and given != COMMANDS:
        raise ValueError(f'actions must be "commands" or a sequence of keys, not {given!r:.100}')
    return EVERY_KEY if given is None else Commands() if isinstance(given, str) else Actions(given)


def wants_commands(actions: Any) -> bool:
    return isinstance(actions, str) and actions == COMMANDS


def commands_in(codes: Any) -> NDArray[np.int64]:
    """The four parts of each code, as a last axis."""
    parts: NDArray[np.int64] = np.asarray(codes, np.int64)[..., None] % (1 << _ENDS) >> _SHIFTS
    return parts


def sizes_of(space: Any) -> NDArray[np.int64]:
    """How many values an action of that space has: one number, or one for each part of a command."""
    return np.asarray(space.nvec if space.shape else space.n, np.int64)


def bad_action(action: NDArray[np.int64], sizes: NDArray[np.int64], env_id: Any = None) -> ValueError:
    """The error for an action that is out of range."""
    where = "" if env_id is None else f" for env {env_id}"
    if not sizes.ndim:
        return ValueError(f"bad action {action}{where}: actions are from 0 to {sizes - 1}")
    part = int(np.argmax((action < 0) | (action >= sizes)))
    return ValueError(f"bad command {action.tolist()}{where}: its {_PARTS[part]} must be from 0 to {sizes[part] - 1}")


def _checked_line(name: str, line: str) -> bytes:
    if not (0 < len(line) <= lib.NW_MAX_TEXT_LENGTH and line.isascii() and line.isprintable()):
        raise ValueError(f"{name} must be 1 to {lib.NW_MAX_TEXT_LENGTH} printable ASCII characters, not {line!r:.100}")
    return line.encode()


def checked_texts(texts: Any) -> tuple[str, ...]:
    lines = strings("texts", ordered("texts", texts), lib.NW_MAX_CHOICES)
    for line in lines:
        _checked_line("each of texts", line)
    return lines
