"""What was said and done at each step of a replay, in words."""

from __future__ import annotations

from typing import NamedTuple

from nlewrap._core.command_words import command_in_words, no_command
from nlewrap._core.core import Core
from nlewrap._core.playback.player import Player
from nlewrap._core.reading import key_layout
from nlewrap._core.replays import agent_notes
from nlewrap._gamedata.key_names import LITERAL, NAMES, WIZARD_NAMES
from nlewrap.commands import QuestionKind, Verb
from nlewrap.prompt import PromptKind

_META, _DELETE = 0x80, 0x7F
_SPECIAL_KEYS = {ord(" "): "space", ord("\r"): "enter", 0x1B: "esc", _DELETE: "delete"}
# By whether the game is in wizard mode, the command that each key has by default.
_COMMANDS = [{key: name for name, key in names.items() if name not in LITERAL} for names in (NAMES, WIZARD_NAMES)]


class Details(NamedTuple):
    messages: list[str]
    action: str | None
    notes: list[str]


class Narrator:
    """Tells of the step that a player has come to."""

    def __init__(self, player: Player) -> None:
        inputs = player.history.inputs
        self._player, self._notes = player, agent_notes.by_position(inputs.annotations)
        self._keys, self._ends = inputs.actions()
        self._commands = inputs.given_actions() if inputs.task.takes_commands else None

    def _action(self, core: Core, position: int) -> str:
        keys = self._keys[self._ends[position - 1] if position else 0 : self._ends[position]]
        if self._commands is None or (command := self._commands[position].tolist())[0] < 0:
            return _keys_in_words(keys, core)
        if keys == b"\0":  # it was refused
            return (
                "nothing" if command == no_command(core).tolist() else f"{command_in_words(core, *command)} (refused)"
            )
        if command[0] == Verb.CONFIRM and (question := core.question()) and question.kind is QuestionKind.TEXT:
            return 'type "{}"'.format(keys.partition(b"\r")[0].decode("latin-1"))
        return command_in_words(core, *command)

    def details(self) -> Details:
        core, position = self._player.core, self._player.position
        action = self._action(core, position) if position < len(self._ends) else None
        messages = [] if core.result.faulted else core.messages()
        return Details(messages, action, [*self._notes.get(position, ())])


def ending(core: Core) -> str:
    """How the episode ended, or "" if it has not."""
    if core.result.faulted:
        return f"NetHack failed: {core.fault_cause}"
    return core.killer or ("task done" if core.result.terminated else "")


def key_name(key: int) -> str:
    if key >= _META:
        return f"Alt-{key_name(key - _META)}"
    return _SPECIAL_KEYS.get(key) or (chr(key) if key > ord(" ") else f"Ctrl-{chr(key + ord('@'))}")


def _keys_in_words(keys: bytes, core: Core) -> str:
    """What one key means to the game as it now stands. Several are given as they were typed."""
    if len(keys) > 1:
        return "keys " + "".join(name if len(name) == 1 else f"<{name}>" for name in map(key_name, keys))
    (key,), prompt = keys, core.prompt()
    if prompt is None:
        return _COMMANDS[core.setup.config.wizard].get(key_layout(core).usual[key]) or key_name(key)
    for answer in (*prompt.choices, *prompt.controls):
        if answer.key == key and (answer.page == prompt.page or answer in prompt.controls):
            is_listed = prompt.kind in (PromptKind.ITEM, PromptKind.MENU) and answer in prompt.choices
            return f"{key_name(key)} - {answer.text}" if is_listed else answer.text
    return key_name(key)
