"""The figures in docs/performance.md: `python benchmarks/speed.py`. It takes under 5 minutes.

Every ratio is the median of interleaved pairs of runs, with the lowest and highest beside it. `--only` picks rows.
"""

import argparse
import gc
import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import nlewrap
from nlewrap.cli._mature import DECISIONS, MatureGames, stretches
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
from nlewrap.rules import Rules, change, explored, gain, message, once, stat

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
import internals
import key_logs
import oracle

SCORE = "NetHackScore"
SMALL = ("glyphs", "blstats", "message")
ROUNDS = 15
SIX_TERMS = Rules(
    reward=10 * gain(stat("depth"))
    + 0.1 * change(explored)
    + 5 * once(message("You kill"))
    + 0.01 * change(stat("score"))
    + 0.1 * change(stat("hp"))
    + gain(stat("gold"))
)

Comparison = tuple[str, list[Sample], list[Sample]]
# Makes a workload, and leaves the closing of its envs to the stack.
Maker = Callable[[ExitStack], Workload]


def table(title: str, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def rate_cells(samples: Sequence[Sample]) -> list[str]:
    figures = rates(samples)
    return [f"{figures[name]:,.0f}" if figures[name] else "" for name in ("steps_per_second", "turns_per_second")]


def ratio_cell(ours: Sequence[Sample], theirs: Sequence[Sample]) -> str:
    median, lowest, highest = (f"{value:.{2 if value < 10 else 1}f}" for value in speedup(ours, theirs).values())
    return f"{median}x ({lowest}-{highest})"


def replaying(make_game: Callable[..., Any]) -> Workload:
    """Plays the bots' games through the raw interface, one after another, carrying on from the last call."""
    logs = [key_logs.load(name) for name in key_logs.GAMES if "bot-" in name]

    def pieces() -> Iterator[Sample]:
        for game, log in itertools.cycle([(make_game(SMALL, **log.settings), log) for log in logs]):
            blstats, turn = game.reset(log.seeds)["blstats"], 1
            step = getattr(game, "nethack", game).step
            for first in range(0, len(log.keys), 256):
                keys, before, steps, start = log.keys[first : first + 256], turn, 0, time.perf_counter()
                for steps, key in enumerate(keys, 1):  # noqa: B007
                    if done := step(key)[1]:
                        break
                seconds = time.perf_counter() - start
                turn = int(blstats[20]) or turn
                yield Sample(steps, turn - before, seconds)
                if done:
                    break

    played = pieces()
    return lambda count: Sample(*map(sum, zip(*itertools.islice(played, max(count // 256, 1)), strict=True)))


mature_stretches = cache(partial(stretches, 256))


def mature(stack: ExitStack, threads: int) -> Workload:
    return stack.enter_context(closing(MatureGames(mature_stretches(), num_threads=threads))).steps


def mature_on_nle(stack: ExitStack) -> Workload:
    """The same keystrokes through NLE's raw interface, with each game's for one command in turn."""
    replays = [
        (one.replay.seeds, one.replay.keystrokes, one.replay.key_strings[-DECISIONS:]) for one in mature_stretches()
    ]
    games = [stack.enter_context(oracle.NleGame(SMALL)) for _ in replays]

    def play(_: int) -> Sample:
        stats = []
        for game, (seeds, keystrokes, strings) in zip(games, replays, strict=True):
            stats.append(game.reset(seeds)["blstats"])
            for key in keystrokes[: -sum(map(len, strings))]:
                game.nethack.step(key)
        before, start = sum(one[20] for one in stats), time.perf_counter()
        for decision, (game, (_, _, strings)) in itertools.product(range(DECISIONS), zip(games, replays, strict=True)):
            for key in strings[decision]:
                game.nethack.step(key)
        return Sample(DECISIONS * len(games), int(sum(one[20] for one in stats) - before), time.perf_counter() - start)

    return play


def one(task: str = SCORE, work: str = "steps", **settings: Any) -> Maker:
    return lambda stack: getattr(stack.enter_context(closing(OneEnv(task, **settings))), work)


def many(games: int, kind: Callable[..., Any] = ManyEnvs, **settings: Any) -> Maker:
    return lambda stack: stack.enter_context(closing(kind(SCORE, games, observation_keys=SMALL, **settings))).steps


class Row(NamedTuple):
    title: str
    ours: Maker
    baseline: Maker
    steps: int = 20_000  # in each sample
    warm_up: int = 0  # steps after which many games are no longer all at their start
    rounds: int = ROUNDS


small = partial(one, observation_keys=SMALL)
ONE_THREAD, TWO_THREADS = many(64, num_threads=1), many(64, num_threads=2)
AGAINST_NLE = {
    "mature": Row("256 mature games by commands, on 2 threads", partial(mature, threads=2), mature_on_nle, rounds=5),
    "make": Row("`gym.make`", small(), small(nle=True), 12_000),
    "default-keys": Row("`gym.make`, default keys", one(), one(nle=True), 6_000),
    "registered": Row("`gym.make`, default keys, registered arrays", one(registered=True), one(nle=True), 6_000),
    "challenge": Row(
        "`gym.make`, Challenge task, its default keys", one("NetHackChallenge"), one("NetHackChallenge", nle=True)
    ),
    "reset": Row("reset (the rates are of resets)", small(work="resets"), small(work="resets", nle=True), 150),
    "bots": Row(
        "`Game.step`, the bots' games", lambda _: replaying(nlewrap.Game), lambda _: replaying(oracle.NleGame), 16_384
    ),
    "sync": Row("64 games on 2 threads, against `SyncVectorEnv`", TWO_THREADS, many(64, ManyNleEnvs), 6_400, 32_000),
}
AGAINST_OURSELVES = {
    "mature-threads": Row(
        "256 mature games by commands on 2 threads, against 1",
        partial(mature, threads=2),
        partial(mature, threads=1),
        rounds=5,
    ),
    "batch": Row("64 games on 1 thread, against `gym.make`", ONE_THREAD, small(), warm_up=100_000),
    "batch-of-one": Row("A vector env of 1 game, against `gym.make`", many(1), small()),
    "threads": Row("64 games on 2 threads, against 1", TWO_THREADS, ONE_THREAD, warm_up=100_000),
    "rules": Row(
        "64 games on 1 thread with a reward of six terms, against the task's own",
        many(64, num_threads=1, rules=SIX_TERMS),
        ONE_THREAD,
        warm_up=100_000,
    ),
}


def compare(row: Row, scale: float) -> Comparison:
    with ExitStack() as stack:
        workloads = [row.ours(stack), row.baseline(stack)]
        interleave(workloads, max(int(scale * (row.warm_up or row.steps)), 1), 1)
        ours, baseline = interleave(workloads, max(int(scale * row.steps), 1), row.rounds)
    return row.title, ours, baseline


def compare_rows(title: str, rows: Sequence[Row], scale: float) -> list[Comparison]:
    comparisons = [compare(row, scale) for row in rows]
    if comparisons:
        header = ["Case", "Ratio", "Steps/s", "Turns/s", "Baseline steps/s", "Baseline turns/s"]
        table(title, header, ([name, ratio_cell(a, b), *rate_cells(a), *rate_cells(b)] for name, a, b in comparisons))
    return comparisons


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
                steps = int((1_200 if "nle" in settings else 5_000) * scale)
                cells.append(ratio_cell(*interleave([without.steps, with_keys.steps], steps, ROUNDS)))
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
            samples, baseline = interleave(workloads, int(100 * scale), ROUNDS)
            name = f"{games:,}" + (f", `batch_size={batch}`" if batch < games else "")
            yield [name, str(threads), *rate_cells(samples), ratio_cell(baseline, samples)]


def memory(scale: float) -> Iterator[list[str]]:
    for name, arguments in (("glyphs, blstats, message", {"observation_keys": SMALL}), ("default", {})):
        gc.collect()
        before = resident_bytes()
        with closing(ManyEnvs(SCORE, 4096, **arguments)) as envs:
            envs.steps(int(4096 * 100 * scale))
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
    stepping, *copying = interleave(workloads, int(2000 * scale), ROUNDS)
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

    def load() -> None:
        internals.checkpoints._kept.clear()  # or only the first load would play the game
        nlewrap.Snapshot.load(path)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.replay")
        play_whole_game()
        game.snapshot().save(path)
        yield [f"The file of a game of {len(log.keys):,} keys", f"{path.stat().st_size / 1e3:.0f} KB"]
        playing, loading = interleave([timed(play_whole_game), timed(load)], 1, 5)
        seconds = 1 / rates(loading)["steps_per_second"]
        yield ["Loading it", f"{seconds:.2f} s, or {ratio_cell(playing, loading)} playing it with `Game.step`"]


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
    parts = [*AGAINST_NLE, *AGAINST_OURSELVES, "memory", "keys", "scaling", "snapshots"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the length of each run")
    parser.add_argument("--chart", type=Path, help="draw the comparison with NLE in this file; needs matplotlib")
    options = parser.parse_args()
    if options.chart and not AGAINST_NLE.keys() & set(options.only):
        parser.error("--chart needs a row that compares with NLE")
    if not has_nle():
        sys.exit('This compares with NLE: pip install ".[test]"')
    print(machine())

    # First, before other envs have left freed memory for these to use.
    if "memory" in options.only:
        table("Memory of 4,096 games", ["Keys", "Resident", "For each, arrays included"], memory(options.scale))
    chosen = [[row for name, row in rows.items() if name in options.only] for rows in (AGAINST_NLE, AGAINST_OURSELVES)]
    comparisons = compare_rows("Against NLE", chosen[0], options.scale)
    if options.chart:
        draw_chart(comparisons, options.chart)
    compare_rows("Against other ways to run nlewrap", chosen[1], options.scale)
    if "keys" in options.only:
        header = ["Keys added", "Registered arrays", "`copy=True`", "NLE"]
        table("The time of a step with more keys", header, cost_of_keys(options.scale))
    if "scaling" in options.only:
        header = ["Games", "Threads", "Steps/s", "Turns/s", "Time of a step, against 64 games on 2 threads"]
        table("Games and threads", header, scaling(options.scale))
    if "snapshots" in options.only:
        table("Snapshots", ["On reaching depth 5 in a bot's game", "Measured"], snapshots(options.scale))


if __name__ == "__main__":
    main()
