#!/usr/bin/env python3
"""A check from Python beside the command's. Run it with a Python that has the package."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import layerpipe
from measure import print_table, run_once


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plate", type=Path)
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    program = Path(layerpipe.__file__).with_name("bin") / "layerpipe"
    commands: dict[str, list[str | Path]] = {
        "The program, with `--json`": [program, "check", args.plate, "--json"],
        "A whole Python process": [
            sys.executable,
            "-c",
            "import layerpipe, sys; layerpipe.check(sys.argv[1])",
            args.plate,
        ],
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in (*commands, "`layerpipe.check()`")}
    for _ in range(args.repeats):  # by turns, so that a change of load falls on all alike
        for name, command in commands.items():
            run = run_once(command, (0, 1))
            times[name].append((run.seconds, run.cpu_seconds))
        wall, cpu = time.perf_counter(), time.process_time()
        layerpipe.check(args.plate)
        times["`layerpipe.check()`"].append((time.perf_counter() - wall, time.process_time() - cpu))
    rows = [
        [name, *(f"{statistics.median(each):.3f}" for each in zip(*runs, strict=True))] for name, runs in times.items()
    ]
    print_table([[args.plate.stem, "Wall", "CPU"], *rows])


if __name__ == "__main__":
    main()
