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
    parser.add_argument("--record", metavar="FOLDER", help="saves a replay of each game there")
    parser.add_argument(
        "--old-gym",
        action=argparse.BooleanOptionalAction,
        help="gives every env the interface of NLE before 1.0, or none; by default, code that uses the old Gym gets it",
    )
    parser.add_argument("program", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")


def run(options: argparse.Namespace) -> None:
    """Becomes the program, which so gets this process's signals and gives its exit status."""
    command = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not command:
        raise ValueError("give a command, as in: nlewrap run python train.py")
    variables = compat._environment(options.record, options.old_gym)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, os.environ | variables)
    except OSError as error:
        hint = f"; try: nlewrap run python {command[0]}" if command[0].endswith(".py") else ""
        raise OSError(f"can't run {command[0]}: {error.strerror}{hint}") from None
