"""The figures in docs/performance.md: `python benchmarks/speed.py`. It takes about 14 minutes.

Every ratio is the median of interleaved pairs of runs, with the lowest and highest beside it.
"""

import argparse
import gc
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import nlewrap
from nlewrap.cli._workloads import (
    ManyEnvs,
    ManyNleEnvs,
    OneEnv,
    Sample,
    Workload,
    has_nle,
    interleave,
    machine,
    rates,
    speedup,
)

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
import internals
import key_logs
import oracle

SCORE = "NetHackScore"
SMALL = ("glyphs", "blstats", "message")
ROUNDS = 21  # with fewer, a shared machine's noise moves the median by up to a fifth

Comparison = tuple[str, list[Sample], list[Sample]]


def table(title: str, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def rate_cells(samples: Sequence[Sample]) -> list[str]:
    figures = rates(samples)
    return [f"{figures[name]:,.0f}" if figures[name] else "" for name in ("steps_per_second", "turns_per_second")]


def ratio_cell(ours: Sequence[Sample], theirs: Sequence[Sample], digits: int = 1) -> str:
    median, lowest, highest = (f"{value:.{digits}f}" for value in speedup(ours, theirs).values())
    return f"{median}x ({lowest}-{highest})"


def replaying(make_game: Callable[..., Any]) -> Workload:
    """Plays all of the bots' games through the raw interface, whatever number of steps is asked for."""
    logs = [key_logs.load(name) for name in key_logs.GAMES if "bot-" in name]
    games = [make_game(SMALL, **log.settings) for log in logs]

    def play(_: int) -> Sample:
        steps = turns = 0
        seconds = 0.0
        for game, log in zip(games, logs, strict=True):
            blstats, turn = game.reset(log.seeds)["blstats"], 0
            step = getattr(game, "nethack", game).step
            start = time.perf_counter()
            for count, key in enumerate(log.keys, 1):
                if step(key)[1]:
                    break
                if count % 256 == 0:
                    turn = int(blstats[20]) or turn
            seconds += time.perf_counter() - start
            steps, turns = steps + count, turns + turn
        return Sample(steps, turns, seconds)

    return play


def against_nle(scale: float) -> Iterator[Comparison]:
    cases: list[tuple[str, str, dict[str, Any], dict[str, Any]]] = [
        ("`gym.make`", SCORE, {"observation_keys": SMALL}, {}),
        ("`gym.make`, default keys", SCORE, {}, {}),
        ("`gym.make`, default keys, registered arrays", SCORE, {}, {"registered": True}),
        ("`gym.make`, Challenge task, its default keys", "NetHackChallenge", {}, {}),
    ]
    for name, task, both, only_ours in cases:
        with closing(OneEnv(task, **both, **only_ours)) as ours, closing(OneEnv(task, nle=True, **both)) as theirs:
            yield name, *interleave([ours.steps, theirs.steps], int(20_000 * scale), ROUNDS)
    with (
        closing(OneEnv(SCORE, observation_keys=SMALL)) as ours,
        closing(OneEnv(SCORE, nle=True, observation_keys=SMALL)) as theirs,
    ):
        yield "reset (the rates are of resets)", *interleave([ours.resets, theirs.resets], int(200 * scale), ROUNDS)
    yield "`Game.step`, the bots' games", *interleave([replaying(nlewrap.Game), replaying(oracle.NleGame)], 0, 5)

    with (
        closing(ManyNleEnvs(SCORE, 64, "async", observation_keys=SMALL)) as in_processes,
        closing(ManyNleEnvs(SCORE, 64, "sync", observation_keys=SMALL)) as in_a_loop,
        closing(ManyEnvs(SCORE, 64, num_threads=2, observation_keys=SMALL)) as many,
    ):
        workloads = [many.steps, in_a_loop.steps, in_processes.steps]
        samples, *baselines = interleave(workloads, int(30_000 * scale), ROUNDS)
        best = max(baselines, key=lambda baseline: rates(baseline)["steps_per_second"])
        yield f"64 games on 2 threads, against `{'Sync' if best is baselines[0] else 'Async'}VectorEnv`", samples, best


def cost_of_keys(scale: float) -> Iterator[list[str]]:
    groups = {
        "`chars`, `colors`, `specials`": ("chars", "colors", "specials"),
        "`inv_*`": ("inv_glyphs", "inv_letters", "inv_oclasses", "inv_strs"),
        "`screen_descriptions`": ("screen_descriptions",),
        "`tty_*`": ("tty_chars", "tty_colors", "tty_cursor"),
    }
    for name, added in groups.items():
        cells = [name]
        for settings in ({"registered": True}, {}, {"nle": True}):
            with (
                closing(OneEnv(SCORE, observation_keys=SMALL, **settings)) as without,
                closing(OneEnv(SCORE, observation_keys=SMALL + added, **settings)) as with_keys,
            ):
                steps = int((5_000 if "nle" in settings else 20_000) * scale)
                cells.append(ratio_cell(*interleave([without.steps, with_keys.steps], steps, ROUNDS), digits=2))
        yield cells


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1]) * 4096


def scaling(scale: float) -> Iterator[list[str]]:
    """Every game plays the same number of steps, so that the sizes are compared at the same stage of play."""
    for games, threads, batch in [(1, 1, 1), (16, 2, 16), (64, 1, 64), (64, 2, 32), (256, 2, 256), (1024, 2, 1024)]:
        with (
            closing(ManyEnvs(SCORE, games, num_threads=threads, batch_size=batch, observation_keys=SMALL)) as these,
            closing(ManyEnvs(SCORE, 64, num_threads=2, observation_keys=SMALL)) as reference,
        ):
            workloads = [lambda each, n=games: these.steps(each * n), lambda each: reference.steps(each * 64)]
            samples, baseline = interleave(workloads, int(400 * scale), ROUNDS)
            name = f"{games:,}" + (f", `batch_size={batch}`" if batch < games else "")
            yield [name, str(threads), *rate_cells(samples), ratio_cell(baseline, samples, digits=2)]


def memory(scale: float) -> Iterator[list[str]]:
    for name, arguments in (("glyphs, blstats, message", {"observation_keys": SMALL}), ("default", {})):
        gc.collect()
        before = resident_bytes()
        with closing(ManyEnvs(SCORE, 4096, **arguments)) as many:
            many.steps(int(4096 * 100 * scale))
            grown = resident_bytes() - before
        yield [name, f"{grown / 1e9:.2f} GB", f"{grown / 4096 / 1e3:.0f} KB"]


def snapshots(scale: float) -> Iterator[list[str]]:
    log = key_logs.load("games/bot-11")
    (game, obs), (other, _) = log.start(SMALL), log.start(SMALL)
    middle = 0
    while obs["blstats"][12] < 5 and middle < len(log.keys) - 2000:
        game.step(log.keys[middle])
        middle += 1
    state = game.snapshot()

    def timed(action: Callable[[], object], steps: int = 1) -> Workload:
        def repeat(count: int) -> Sample:
            start = time.perf_counter()
            for _ in range(max(count // steps, 1)):
                action()
            return Sample(max(count // steps, 1) * steps, 0, time.perf_counter() - start)

        return repeat

    def play(keys: bytes) -> None:
        for key in keys:
            game.step(key)

    def step_on() -> None:
        game.restore(state)
        play(log.keys[middle : middle + 2000])
        game.restore(state)

    workloads = [timed(step_on, 2000), *(timed(lambda to=to: to.restore(game.snapshot())) for to in (game, other))]
    stepping, *copying = interleave(workloads, int(4000 * scale), ROUNDS)
    for name, samples in zip(("the same game", "another game"), copying, strict=True):
        cost = f"{1e6 / rates(samples)['steps_per_second']:.0f} µs"
        yield [f"Snapshot, and restore into {name}", f"{cost}, or {ratio_cell(stepping, samples)} a step"]
    levels = state.nbytes - internals.snapshot_size(state)
    yield [
        "Size of that snapshot",
        f"{(state.nbytes - levels) / 1e3:.0f} KB, and {levels / 1e3:.0f} KB of saved levels",
    ]

    def play_whole_game() -> None:
        game.reset(log.seeds)
        play(log.keys)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.replay")
        play_whole_game()
        game.snapshot().save(path)
        yield [f"The file of a game of {len(log.keys):,} keys", f"{path.stat().st_size / 1e3:.0f} KB"]
        playing, loading = interleave([timed(play_whole_game), timed(lambda: nlewrap.Snapshot.load(path))], 1, 5)
        seconds = 1 / rates(loading)["steps_per_second"]
        yield ["Loading it", f"{seconds:.2f} s, or {ratio_cell(playing, loading, 2)} playing it with `Game.step`"]


def draw_chart(comparisons: list[Comparison], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    ratios = [speedup(ours, theirs) for _, ours, theirs in comparisons]
    medians = [ratio["median"] for ratio in ratios]
    spread = [[abs(ratio[end] - ratio["median"]) for ratio in ratios] for end in ("lowest", "highest")]
    figure, axes = plt.subplots(figsize=(9, 3.4), layout="constrained")
    names = [name.replace("`", "").partition(" (")[0] for name, _, _ in comparisons]
    bars = axes.barh(names, medians, xerr=spread, color="#3b7dbd")
    axes.bar_label(bars, [f"{median:.1f}x" for median in medians], padding=4)
    axes.axvline(1, color="black", linewidth=0.8, linestyle=":")
    axes.set(xlabel="speed as a multiple of NLE's: the median, lowest and highest of the pairs", xmargin=0.1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parts = ["nle", "keys", "scaling", "snapshots", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of each run")
    parser.add_argument("--chart", type=Path, help="draw the comparison with NLE in this file; needs matplotlib")
    options = parser.parse_args()
    if not has_nle():
        sys.exit('This compares with NLE: pip install ".[test]"')
    print(machine())

    if "nle" in options.only:
        comparisons = list(against_nle(options.scale))
        rows = ([name, ratio_cell(a, b), *rate_cells(a), *rate_cells(b)] for name, a, b in comparisons)
        table("Against NLE", ["Case", "Ratio", "Steps/s", "Turns/s", "NLE steps/s", "NLE turns/s"], rows)
        if options.chart:
            draw_chart(comparisons, options.chart)
    if "keys" in options.only:
        header = ["Keys added", "Registered arrays", "`copy=True`", "NLE"]
        table("The time of a step with more keys", header, cost_of_keys(options.scale))
    if "scaling" in options.only:
        header = ["Games", "Threads", "Steps/s", "Turns/s", "Time of a step, against 64 games on 2 threads"]
        table("Games and threads", header, scaling(options.scale))
    if "snapshots" in options.only:
        table("Snapshots", ["On reaching depth 5 in a bot's game", "Measured"], snapshots(options.scale))
    if "memory" in options.only:
        table("Memory of 4,096 games", ["Keys", "Resident", "For each, arrays included"], memory(options.scale))


if __name__ == "__main__":
    main()
