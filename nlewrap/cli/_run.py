"""Run a program that was written for NLE or MiniHack, unedited.

In COMMAND and its child processes, `import nle` and `import minihack` give nlewrap, with their behaviour. For example:
nlewrap run python train.py --steps 1000
"""

from __future__ import annotations

import argparse
import os
import signal

from nlewrap import compat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")


def run(options: argparse.Namespace) -> None:
    """Becomes the program, which so gets this process's signals and gives its exit status."""
    command = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not command:
        raise ValueError("give a command, as in: nlewrap run python train.py")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, os.environ | {"PYTHONPATH": compat._python_path()})
    except OSError as error:
        hint = f"; try: nlewrap run python {command[0]}" if command[0].endswith(".py") else ""
        raise OSError(f"can't run {command[0]}: {error.strerror}{hint}") from None
