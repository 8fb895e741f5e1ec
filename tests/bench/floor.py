#!/usr/bin/env python3
"""Measures the jobs that have a goal near their physical limit, and prints each figure beside its goal.

The goals are for whole plates on 16 cores, unless a row names fewer. This script imports nothing large, since
its own memory would count in each peak.
"""

import argparse
import json
import os
import pty
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from measure import Command, Run, print_table, run_median, run_once

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[1] / "samples"
VERDICTS = (0, 1)
BATCH_FILES = 8
WARM_FROM = 2  # a batch is timed from its third file, by which CUDA has started
# With CUDA, the next check starts early, so the first timed file has had a start before its time begins. Untimed
# files follow, so that the timed ones give as much of a start as they got. What still differs is spread over many.
CUDA_CHECK_FILES, FOLLOWING_FILES = 36, 2
CORES = sorted(os.sched_getaffinity(0))


class Skipped(Exception):
    """This machine lacks what a row needs."""


@dataclass(frozen=True)
class Row:
    work: str
    measure: Callable[[], float]
    unit: str
    goal: float | None = None


def pinned(cores: int | None) -> Command:
    """What to put before a command, so that it runs on so many cores. None means all."""
    if cores and cores > len(CORES):
        raise Skipped(f"it needs {cores} cores")
    return ["taskset", "-c", ",".join(map(str, CORES[:cores]))] if cores else []


def seconds_per_file(command: Command, inputs: list[Path]) -> list[float]:
    """Runs a batch, and times the lines that name its inputs. On a terminal, each comes as it is printed."""
    ours, theirs = pty.openpty()
    moments = [time.perf_counter()]
    with subprocess.Popen([*command, *inputs], stdout=theirs) as process, open(ours) as lines:
        os.close(theirs)
        with suppress(OSError):  # a terminal ends with an error
            for line in lines:
                if any(str(path) in line for path in inputs[len(moments) - 1 : len(moments)]):
                    moments.append(time.perf_counter())
    if process.returncode not in VERDICTS or len(moments) <= len(inputs):
        raise subprocess.CalledProcessError(process.returncode, command)
    return [end - start for start, end in zip(moments, moments[1:], strict=False)]


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.program: Path = args.program.resolve()
        self.plate: Path = args.plate.resolve()
        self.repeats: int = args.repeats
        self.folder, self.output = folder, folder / "out.goo"
        self.links = [folder / f"{index}.goo" for index in range(CUDA_CHECK_FILES)]
        for link in self.links:
            link.symlink_to(self.plate)

    @cached_property
    def has_gpu(self) -> bool:
        probe: Command = [self.program, "check", SAMPLES / "toy.goo", "--backend", "cuda"]
        return subprocess.run(probe, capture_output=True).returncode in VERDICTS

    def whole(self, *words: str | Path, cores: int | None = None) -> Run:
        return run_median([*pinned(cores), self.program, *words], self.repeats, VERDICTS, fresh=self.output)

    def repair(self, *options: str) -> float:
        return self.whole("repair", self.plate, "-o", self.output, *options).seconds

    def z_smoothing(self) -> float:
        return self.whole(
            "run", SAMPLES / "z-smoothing.toml", self.plate, "-o", self.output, "--backend", "cpu"
        ).seconds

    def check_as_sl1(self) -> float:
        sl1 = self.folder / "plate.sl1"
        subprocess.run([self.program, "convert", self.plate, sl1], check=True, capture_output=True)
        return self.whole("check", sl1).seconds

    @cached_property
    def checks(self) -> list[float]:
        """The default check, that of three kinds, and that of all but `choked`.

        They take turns, so that a slow spell falls on all.
        """
        check: Command = [self.program, "check", self.plate]
        kinds = json.loads(subprocess.run([*check, "--json"], capture_output=True).stdout)["settings"]["only"]
        kinds.remove("choked")
        choices = [[], ["--only", "island,trap,cup"], ["--only", ",".join(kinds)]]
        turns = [[run_once([*check, *only], VERDICTS).seconds for only in choices] for _ in range(3 * self.repeats)]
        return [statistics.median(times) for times in zip(*turns, strict=True)]

    def batch(self, words: Command, backend: str, cores: int | None) -> float:
        """The mean seconds for a file, once the batch is warm."""
        if backend == "cuda" and not self.has_gpu:
            raise Skipped("it needs a GPU")
        command: Command = [*pinned(cores), self.program, *words, "--backend", backend]
        if words == ["check"] and backend == "cuda":
            return statistics.mean(seconds_per_file(command, self.links)[WARM_FROM:-FOLLOWING_FILES])
        return statistics.mean(seconds_per_file(command, self.links[:BATCH_FILES])[WARM_FROM:])

    def erode(self, backend: str) -> float:
        with tempfile.TemporaryDirectory(dir=self.folder) as outputs:
            return self.batch(["run", HERE / "jobs/erode.toml", "-o", f"{outputs}/{{name}}.goo"], backend, 4)


def rows(bench: Bench, dimmed: Path, checkerboards: Path) -> list[Row]:
    erode = cache(bench.erode)
    check_dimmed = cache(lambda: bench.whole("check", dimmed))
    check_boards = cache(lambda: bench.whole("check", checkerboards, cores=2))
    eroding = "Erode, each file of a batch, on four cores, with"
    return [
        Row("The default check", lambda: bench.checks[0], "s", 0.10),
        Row("`check --only island,trap,cup`", lambda: bench.checks[1], "s"),
        Row("The first over the second, on any machine", lambda: bench.checks[0] / bench.checks[1], "times", 1.6),
        Row("The same if the first leaves out `choked`", lambda: bench.checks[2] / bench.checks[1], "times"),
        Row("Check, each file of a batch, with `cpu`", lambda: bench.batch(["check"], "cpu", None), "s"),
        Row("Check, each file of a batch, with `cuda`", lambda: bench.batch(["check"], "cuda", None), "s", 0.06),
        Row("The same on four cores", lambda: bench.batch(["check"], "cuda", 4), "s", 0.12),
        Row(f"{eroding} `cpu`", lambda: erode("cpu"), "s"),
        Row(f"{eroding} `cuda`", lambda: erode("cuda"), "s"),
        Row(f"{eroding} `auto`", lambda: erode("auto"), "s"),
        Row(
            "`auto` over the better of the two", lambda: erode("auto") / min(erode("cpu"), erode("cuda")), "times", 1.1
        ),
        Row("`repair`", bench.repair, "s", 0.25),
        Row("`repair --vent 2mm`", lambda: bench.repair("--vent", "2mm"), "s", 0.5),
        Row("Z smoothing on the CPU", bench.z_smoothing, "s", 0.5),
        Row("Check of the plate, converted to sl1", bench.check_as_sl1, "s", 0.17),
        Row(f"Check of {dimmed.stem}", lambda: check_dimmed().seconds, "s"),
        Row("Its peak memory", lambda: check_dimmed().peak_mb, "MB", 500),
        Row("The same with 16 threads", lambda: bench.whole("check", dimmed, "--threads", "16").peak_mb, "MB", 500),
        Row("Check of twenty 4K checkerboards in mid-air, on two cores", lambda: check_boards().seconds, "s", 3),
        Row("Its peak memory", lambda: check_boards().peak_mb, "MB"),
    ]


def cells(row: Row) -> list[str]:
    goal = f"{row.goal:g} {row.unit}" if row.goal else ""
    try:
        value = row.measure()
    except Skipped as reason:
        return [row.work, f"skipped: {reason}", goal, ""]
    digits = {"s": 3, "times": 2, "MB": 0}[row.unit]
    met = "" if row.goal is None else "yes" if value <= row.goal else "no"
    return [row.work, f"{value:.{digits}f} {row.unit}", goal, met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plate", type=Path, help="minis-12k, made by plates.py")
    parser.add_argument("dimmed", type=Path, help="dimmed-12k")
    parser.add_argument("checkerboards", type=Path, help="checkerboards-4k")
    parser.add_argument("--repeats", type=int, default=5, help="of each whole process")
    args = parser.parse_args()
    print(
        f"{args.plate.stem} on {len(CORES)} cores. The goals are for the whole plate on 16, unless a row names fewer."
    )
    print(f"A time is the median for a whole process, or the mean from the third of a batch's {BATCH_FILES} files.")
    print(f"With `cuda`, {CUDA_CHECK_FILES} files are checked, and the last {FOLLOWING_FILES} are not timed.\n")
    with tempfile.TemporaryDirectory(dir=args.plate.resolve().parent) as folder:
        measured = map(cells, rows(Bench(args, Path(folder)), args.dimmed, args.checkerboards))
        print_table([["Work", "Measured", "Goal", "Met"], *measured])


if __name__ == "__main__":
    main()
