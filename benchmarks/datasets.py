"""What offline data costs: `python benchmarks/datasets.py [PART ...]`.

Each figure is a ratio of two things that are timed in turn in this run: the median of the rounds, with the lowest and
the highest. Files go to a temporary folder, so TMPDIR chooses the disk.
"""

import argparse
import contextlib
import gzip
import io
import itertools
import json
import multiprocessing
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap import dataset
from nlewrap.cli._workloads import has_nle, machine

LOGS = sorted((Path(__file__).parents[1] / "tests" / "data" / "logs" / "games").glob("bot-*.json.gz"))
TASK, KEYS, ENVS = "nlewrap/NetHackScore-v0", ("glyphs", "blstats", "message"), 64
CPU, WALL = time.process_time, time.perf_counter

Rate = Callable[[], float]


def rate(work: Callable[[], int], clock: Callable[[], float]) -> Rate:
    """`work` returns how much it did."""

    def measure() -> float:
        start = clock()
        return work() / (clock() - start)

    return measure


def frames_in(batches: Iterable[Any]) -> int:
    return sum(np.count_nonzero(batch["gameids"]) for batch in batches)


def index(library: Any, root: Path, database: Path, function: str = "add_nledata_directory") -> int:
    database.unlink(missing_ok=True)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        library.db.create(str(database))
        getattr(library, function)(str(root), "games", str(database))
    with dataset.db.db(filename=database) as connection:
        return dataset.db.count_games("games", connection)


def convert(library: Any, path: Path, version: int) -> int:
    converter, length, count = library.Converter(24, 80, version), 32, 0
    shapes = [(24, 80), (24, 80), (2,), (), (), ()]
    arrays = [
        np.zeros((length, *shape), kind)
        for shape, kind in zip(shapes, ("u1", "i1", "i2", "i8", "u1", "i4"), strict=True)
    ]
    converter.load_ttyrec(str(path))
    while not (left := converter.convert(*arrays)):
        count += length
    return count + length - left


def peak_megabytes(path: Path) -> float:
    """What reading it adds to a new process."""

    def peak() -> float:
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000

    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = peak()
    convert(dataset, path, 3)
    return peak() - before


class Benchmark:
    def __init__(self, folder: Path, scale: float, rounds: int) -> None:
        self.folder, self.scale, self.rounds = folder, scale, rounds

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 2)

    def compare(self, case: str, target: str, first: Rate, second: Rate, rounds: int = 0) -> list[float]:
        """Prints a row, and returns the two median rates."""
        samples = []
        for number in range(rounds or self.rounds):  # each goes first in turn
            samples.append((second(), first())[::-1] if number % 2 else (first(), second()))
        ratios = [one / other for one, other in samples]
        rates = [statistics.median(column) for column in zip(*samples, strict=True)]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {case} | {rates[0]:,.0f} | {rates[1]:,.0f} | {ratio} | {target} |", flush=True)
        return rates

    def bots_ttyrecs(self, name: str, logs: list[Path], most_keys: int) -> list[Path]:
        (replays := self.folder / name / "replays").mkdir(parents=True)
        for path in logs:
            log = json.loads(gzip.decompress(path.read_bytes()))
            game = nlewrap.Game(KEYS, log["character"])
            game.reset(nlewrap.Seeds(log["core"], log["disp"], clock=log["clock"]))
            for key in bytes.fromhex(log["keys"])[:most_keys]:
                if game.step(key)[1]:
                    break
            game.snapshot().save(replays / f"{path.name}.replay")
        return sorted(dataset.ReplayDataset(replays).to_ttyrecs(self.folder / name / "root").glob("*.bz2"))

    # ---- The parts

    def ttyrecs(self) -> None:
        files = self.bots_ttyrecs("ttyrecs", LOGS[:4], self.scaled(6000))
        root, database = files[0].parents[1], self.folder / "ttyrecs.db"
        for copy in range(3):
            shutil.copytree(files[0].parent, root / f"copy-{copy}")
        count = index(dataset, root, database)

        def batches(library: Any, pool: Any = None) -> Callable[[], int]:
            return lambda: frames_in(library.TtyrecDataset("games", count, dbfilename=str(database), threadpool=pool))

        def converts(library: Any, paths: list[Path], version: int) -> Rate:
            return rate(lambda: sum(convert(library, path, version) for path in paths), CPU)

        if has_nle():
            nle, samples = (
                import_module("nle.dataset"),
                Path(str(metadata.distribution("nle").locate_file("nle/tests"))),
            )
            people = [max(samples.glob("*.ttyrec.bz2"), key=lambda path: path.stat().st_size)] * self.scaled(5)
            case = "against NLE's, frames for each CPU second"
            for name, paths, version in [("bots' games", files, 3), ("a person's game", people, 1)]:
                rates = converts(dataset, paths, version), converts(nle, paths, version)
                self.compare(f"`Converter` on {name} {case}", "at least 4", *rates)
            rates = rate(batches(dataset), CPU), rate(batches(nle), CPU)
            self.compare(f"`TtyrecDataset`, 16 by 32, {case}", "at least 4", *rates, min(self.rounds, 3))
        else:
            print("| NLE is not installed, so nothing is compared with it | | | | |")
        with ThreadPoolExecutor(2) as pool:
            case = "on two threads against one, frames/s"
            self.compare(
                f"`TtyrecDataset` {case}", "nearly 2", rate(batches(dataset, pool), WALL), rate(batches(dataset), WALL)
            )

            def each(map_: Any) -> Rate:
                return rate(lambda: sum(map_(lambda path: convert(dataset, path, 3), files * 4)), WALL)

            self.compare(f"`Converter`s {case}", "nearly 2", each(pool.map), each(map))

    def memory(self) -> None:
        peaks = []
        for name, keys in [("long", self.scaled(46_000)), ("short", self.scaled(11_500))]:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                peaks.append(process.submit(peak_megabytes, *self.bots_ttyrecs(name, LOGS[:1], keys)).result())
        case = "Reading a ttyrec against one a quarter as long, peak MB"
        print(f"| {case} | {peaks[0]:.1f} | {peaks[1]:.1f} | {peaks[0] / max(peaks[1], 0.1):.2f} | about 1 |")

    def indexing(self) -> None:
        (ttyrec,) = self.bots_ttyrecs("indexing", LOGS[:1], 100)
        line = next(ttyrec.parent.glob("*.xlogfile")).read_text().partition("\tttyrecname=")[0]

        def as_an_env_records(root: Path, number: int) -> tuple[Path, str, Path]:
            name = f"nle.{number % 100}.{number // 100}.ttyrec3.bz2"
            return root / "run" / f"nle.{number % 100}.xlogfile", f"{line}\tttyrecname={name}", root / "run" / name

        def as_altorg_does(root: Path, number: int) -> tuple[Path, str, Path]:
            began, player = 10**9 + 1000 * number, f"player{number % 100}"
            fields = f"name={player}\tturns=100\tstarttime={began}\tendtime={began + 100}"
            name = time.strftime("%Y-%m-%d.%H:%M:%S.ttyrec.bz2", time.gmtime(began))
            return root / "xlogfile.nh360", f"{line}\t{fields}", root / player / name

        def prepared(layout: Any, function: str, count: int) -> Rate:
            (root := self.folder / f"{function}-{count}").mkdir()
            (root / "blacklist.txt").touch()
            lines: dict[Path, list[str]] = {}
            for xlogfile, entry, path in (layout(root, number) for number in range(count)):
                path.parent.mkdir(exist_ok=True)
                path.touch()  # indexing opens no ttyrec
                lines.setdefault(xlogfile, []).append(entry)
            for xlogfile, entries in lines.items():
                xlogfile.write_text("\n".join(entries) + "\n")
            return rate(lambda: index(dataset, root, self.folder / "index.db", function), WALL)

        few = self.scaled(10_000)
        for layout, function in [
            (as_an_env_records, "add_nledata_directory"),
            (as_altorg_does, "add_altorg_directory"),
        ]:
            rates = prepared(layout, function, 10 * few), prepared(layout, function, few)
            case = f"`{function}`, {10 * few:,} games against {few:,}"
            many_rate, few_rate = self.compare(f"{case}, games/s", "about 1", *rates, min(self.rounds, 2))
            long, short = 10 * few / many_rate, few / few_rate
            print(f"| {case}, seconds | {long:.2f} | {short:.2f} | {long / short:.1f} | about 10 |")

    def random_play(self, steps: int, **arguments: Any) -> tuple[Any, Callable[[], int]]:
        """Envs made alike play the same games, and go on from call to call."""
        envs: Any = gym.make_vec(TASK, ENVS, **arguments)
        envs.reset(seed=0)
        rng = np.random.default_rng(0)

        def play() -> int:
            before = envs.throughput.steps
            for actions in rng.integers(envs.single_action_space.n, size=(steps, ENVS)):
                envs.step(actions)
            return int(envs.throughput.steps - before)

        return envs, play

    def recording(self) -> None:
        plain, play = self.random_play(self.scaled(500), observation_keys=KEYS)
        recorded, record = self.random_play(self.scaled(500), observation_keys=KEYS, record=self.folder / "recording")
        for _ in range(4):  # until episodes end at their usual rate
            play(), record()
        case = f"{ENVS} envs without `record=` against with it, steps/s"
        self.compare(case, "at most 1.05", rate(play, WALL), rate(record, WALL), 6 * self.rounds)
        plain.close(), recorded.close()

    def replays(self) -> None:
        envs, play = self.random_play(self.scaled(6000), observation_keys=KEYS, record=self.folder / "replays")
        while play() and not any((self.folder / "replays").glob("*.replay")):
            pass
        envs.close()
        self.replays_against_envs("glyphs, blstats and message", KEYS)
        self.replays_against_envs("those, `inv_strs` and the terminal", (*KEYS, "inv_strs", "tty_chars", "tty_colors"))

    def replays_against_envs(self, name: str, keys: tuple[str, ...]) -> None:
        count = self.scaled(50)
        frames_in(dataset.ReplayDataset(self.folder / "replays", ()))  # verifies each game, which is done only once
        batches = iter(dataset.ReplayDataset(self.folder / "replays", keys, ENVS, 32, loop_forever=True))
        envs, play = self.random_play(32 * count, observation_keys=keys)

        def read() -> float:
            """A batch is made ahead. It counts in no round, and must not take the cores from the envs."""
            result = rate(lambda: frames_in(itertools.islice(batches, count)), WALL)()
            time.sleep(0.1)
            return result * (count - 1) / count

        read(), play()
        case = f"`ReplayDataset`, {ENVS} by 32, against {ENVS} envs, with {name}, steps/s"
        self.compare(case, "at least 0.8", read, rate(play, WALL))
        envs.close()


PARTS = ("ttyrecs", "memory", "indexing", "recording", "replays")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the amount of work")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}: choose from {', '.join(PARTS)}")
    if not args.scale > 0 or args.rounds < 1:
        parser.error("--scale and --rounds must be above 0")
    print(f"{machine()}\n\n| Case | First | Second | Ratio | Target |\n|---|--:|--:|--:|--:|")
    warnings.filterwarnings("ignore", ".*Overriding environment")  # importing NLE registers its ids
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), args.scale, args.rounds)
        for part in dict.fromkeys(args.parts or PARTS):
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
