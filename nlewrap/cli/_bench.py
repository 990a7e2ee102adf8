"""Measure steps, game turns and resets per second, beside NLE or MiniHack if it is installed.

It plays uniformly random actions, resets included, in rounds that alternate with NLE's. Under commands it plays
random allowed ones, and also counts their keys. If no task is named, it first plays mature games by commands.
"""

from __future__ import annotations

import argparse
import contextlib
import json
from typing import Any

from tqdm import tqdm

from nlewrap._registration import OWN_TASKS
from nlewrap.cli import _common, _mature, _workloads
from nlewrap.cli._workloads import ManyEnvs, ManyNleEnvs, OneEnv, RandomCommands, Sample
from nlewrap.commands import MASK_KEYS

_ROUNDS = 5
_RESETS_A_ROUND = 40
_MATURE_GAMES = 256  # at most. Fewer if --steps would not go round
_MOST_NLE_ENVS = 256  # each takes a copy of the library and several open files
_MOST_STEPS = 100_000_000


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MOST_STEPS:,}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", type=_common.task, help="the same as --task")
    parser.add_argument(
        "--task", type=_common.task, help=f"{_common.TASK_HELP} (default: mature games, and then NetHackScore)"
    )
    parser.add_argument(
        "--keys",
        nargs="+",
        help="observation keys, with commas or spaces between, or 'default' for the task's own "
        "(default: glyphs,blstats,message, or under commands the task's own)",
    )
    parser.add_argument("--steps", type=_count, default=100_000, help="in all (default: %(default)s)")
    parser.add_argument("--envs", type=_count, help="use a vector env with this many games")
    parser.add_argument("--threads", type=_count, help="for the vector env (default: the CPUs available)")
    parser.add_argument("--batch-size", type=_count, help="step the vector env asynchronously, this many at a time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-nle", action="store_true", help="leave NLE out even if it is installed")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def _measure(options: argparse.Namespace) -> dict[str, Any]:
    if options.envs is None and (options.threads or options.batch_size):
        raise ValueError("--threads and --batch-size are for a vector env: add --envs")
    chosen = options.id or options.task or _common.task("NetHackScore")
    task, takes_commands = chosen.env_id, chosen.env_id.removesuffix("-v0") in OWN_TASKS
    groups = options.keys or ["default" if takes_commands else "glyphs,blstats,message"]
    keys = [key for group in groups for key in group.split(",") if key]
    if takes_commands and keys != ["default"]:
        keys = list(dict.fromkeys([*keys, *MASK_KEYS]))
    arguments: dict[str, Any] = {"seed": options.seed} | ({} if keys == ["default"] else {"observation_keys": keys})
    arguments |= chosen.arguments
    with_nle = not (options.no_nle or takes_commands) and _workloads.has_nle(
        "minihack" if task.startswith("MiniHack") else "nle"
    )
    name = arguments.get("des_file", task.removesuffix("-v0"))
    report: dict[str, Any] = {"task": name, "keys": keys, "envs": options.envs or 1, "threads": 1}

    with contextlib.ExitStack() as stack:

        def opened(workload: Any) -> Any:
            return stack.enter_context(contextlib.closing(workload))

        singles = [opened(OneEnv(task, nle, **arguments)) for nle in ([False, True] if with_nle else [False])]
        steppers = [opened(RandomCommands(task, **arguments))] if takes_commands else singles
        if options.envs is not None:
            vector = {"num_threads": options.threads, "batch_size": options.batch_size}
            steppers = [
                opened((RandomCommands if takes_commands else ManyEnvs)(task, options.envs, **vector, **arguments))
            ]
            report |= {"threads": steppers[0].threads, "batch_size": options.batch_size or options.envs}
            if with_nle:
                report["nle_envs"] = min(options.envs, _MOST_NLE_ENVS)
                steppers.append(opened(ManyNleEnvs(task, report["nle_envs"], **arguments)))
        # With `disable=None` the bar shows only on a terminal.
        bar = stack.enter_context(tqdm(total=2 * _ROUNDS * len(singles), unit="round", leave=False, disable=None))
        steps = _workloads.interleave(
            [one.steps for one in steppers], -(-options.steps // _ROUNDS), _ROUNDS, bar.update
        )
        resets = _workloads.interleave([one.resets for one in singles], _RESETS_A_ROUND, _ROUNDS, bar.update)

    report |= {"machine": _workloads.machine(), **_figures(steps[0], resets[0]), "nle": None}
    if with_nle:
        report["nle"] = _figures(steps[1], resets[1])
        report["ratio"] = _workloads.speedup(*steps)["median"]
        report["reset_ratio"] = _workloads.speedup(*resets)["median"]
    return report


def _measure_mature(options: argparse.Namespace) -> dict[str, Any]:
    games = min(options.envs or _MATURE_GAMES, _MATURE_GAMES, -(-options.steps // (_ROUNDS * _mature.DECISIONS)))
    with tqdm(total=1 + _ROUNDS, unit="round", leave=False, disable=None) as bar:
        played = _mature.stretches(games, seed=options.seed)
        bar.update()
        with contextlib.closing(_mature.MatureGames(played, num_threads=options.threads)) as envs:
            (samples,) = _workloads.interleave([envs.steps], 0, _ROUNDS, bar.update)
    return {"envs": games, "threads": envs.threads, **_workloads.rates(samples)}


def _figures(steps: list[Sample], resets: list[Sample]) -> dict[str, float]:
    return _workloads.rates(steps) | {"reset_seconds": 1 / _workloads.rates(resets)["steps_per_second"]}


def _games(report: dict[str, Any]) -> str:
    return "1 game" if report["envs"] == 1 else f"{report['envs']} games on {report['threads']} threads"


def _mature_as_text(report: dict[str, Any]) -> str:
    rates = (f"{report[f'{unit}_per_second']:,.0f} {unit}/s" for unit in ("decisions", "keys", "turns"))
    return f"NetHackCommands, {_games(report)}, each past turn {_mature.FIRST_TURN:,}\n{', '.join(rates)}\n"


def _as_text(report: dict[str, Any]) -> str:
    lines = [
        *([_mature_as_text(report["mature"])] if "mature" in report else []),
        f"{report['task']}, {_games(report)}, keys: {', '.join(report['keys'])}",
        report["machine"],
        "",
        f"{'':8}{'steps/s':>12}{'turns/s':>12}{'reset':>12}",
    ]
    for name, row in (("nlewrap", report), ("NLE", report["nle"])):
        if row:
            rates = f"{row['steps_per_second']:12,.0f}{row['turns_per_second']:12,.0f}"
            lines.append(f"{name:8}{rates}{row['reset_seconds'] * 1e3:9.2f} ms")
    if report["nle"]:
        lines.append(f"{'ratio':8}{report['ratio']:11.1f}x{'':12}{report['reset_ratio']:11.1f}x")
    if "keys_per_second" in report:
        lines.append(f"\nEach step is a decision. They pressed {report['keys_per_second']:,.0f} keys/s.")
    if "nle_envs" in report:
        lines.append(f"\nNLE ran {report['nle_envs']} games in a SyncVectorEnv.")
    return "\n".join(lines)


def run(options: argparse.Namespace) -> None:
    report = _measure(options)
    if not (options.id or options.task):
        report = {"mature": _measure_mature(options)} | report
    print(json.dumps(report, indent=2) if options.json else _as_text(report))
