"""Serve games to a language model, by the Model Context Protocol, over standard input and output.

Every game is saved as it goes, in a folder of numbered replays, and can be resumed.
"""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nlewrap
from nlewrap.cli import _common
from nlewrap.cli._served_games import ServedGames

_INSTRUCTIONS = "Real NetHack. Call new_game or resume_game, whose reply explains the commands, and then act."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--games", type=Path, default="~/nlewrap-games", metavar="FOLDER", help="for replays (default: %(default)s)")
    add("--task", type=_common.task, default="NetHackCommands", help=f"{_common.TASK_HELP} (default: %(default)s)")
    add("--seed", type=int, help="game number N gets this seed plus N (default: a random one)")
    add("--allow-going-back", action="store_true", help="give the model tools to save a moment and go back to it")


def run(options: argparse.Namespace) -> None:
    try:
        from mcp.server.mcpserver import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
    except ImportError:
        raise ImportError('it needs version 2 of `mcp`: in nlewrap\'s folder, run pip install ".[mcp]"') from None

    def as_tool(method: Callable[..., str]) -> Callable[..., Any]:
        """Calls of a coroutine that never waits take turns, where plain functions would each get a thread."""

        @functools.wraps(method)
        async def tool(**arguments: Any) -> str:
            try:
                return method(**arguments)
            except (ValueError, OSError, nlewrap.EngineError) as error:
                raise ToolError(str(error)) from None  # the model sees the words of no other kind

        return tool

    games = ServedGames(options.games, options.task, options.seed)
    server = MCPServer("nlewrap", instructions=_INSTRUCTIONS, version=nlewrap.__version__, log_level="WARNING")
    tools: list[Callable[..., str]] = [games.new_game, games.resume_game, games.act, games.look]
    if options.allow_going_back:
        tools += games.save, games.go_back
    for method in tools:
        server.add_tool(as_tool(method), structured_output=False)
    server.run("stdio")
