"""The `nlewrap` command. Each subcommand is a module with a docstring, `add_arguments` and `run`."""

import argparse
import sys
from collections.abc import Sequence
from types import ModuleType

import nlewrap
from nlewrap.cli import _bench, _mcp, _play, _replay, _run

__all__ = ["main"]

_COMMANDS: dict[str, ModuleType] = {"play": _play, "replay": _replay, "mcp": _mcp, "bench": _bench, "run": _run}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nlewrap", description="Real NetHack for reinforcement learning.")
    parser.add_argument("--version", action="version", version=nlewrap.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=module.__doc__))
    options = parser.parse_args(arguments)
    try:
        _COMMANDS[options.command].run(options)
    except (ValueError, OSError, ImportError, MemoryError, nlewrap.EngineError) as error:
        print(f"nlewrap {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
