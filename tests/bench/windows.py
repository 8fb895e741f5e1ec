#!/usr/bin/env python3
"""Times jobs natively and with the Windows build under Wine, as whole processes. Wine's server must be running."""

import argparse
import statistics
import tempfile
from pathlib import Path

from compare import command_for
from measure import Command, Run, print_table, run_once


def measure(programs: list[Command], job: str, plate: Path, repeats: int) -> list[str]:
    """The two take turns, so that a slow spell of the machine falls on both."""
    runs: list[list[Run]] = [[] for _ in programs]
    with tempfile.TemporaryDirectory(dir=plate.parent) as folder:
        output = Path(folder, "out.goo")
        for _ in range(repeats):
            for program, own in zip(programs, runs, strict=True):
                output.unlink(missing_ok=True)
                own.append(run_once([*program, *command_for(job, plate, output), "--backend", "cpu"], (0, 1)))
    row = [plate.stem, job]
    for figure in "seconds", "cpu_seconds":
        native, wine = (statistics.median(getattr(run, figure) for run in own) for own in runs)
        row += [f"{native:.2f}", f"{wine:.2f}", f"{wine / native:.2f}"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", type=Path)
    parser.add_argument("windows", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--jobs", default="check,erode")
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    programs: list[Command] = [[args.native.resolve()], ["wine", args.windows]]
    rows = [measure(programs, job, plate, args.repeats) for plate in args.plates for job in args.jobs.split(",")]
    print_table([["plate", "job", "native, s", "Wine, s", "ratio", "native, CPU s", "Wine, CPU s", "ratio"], *rows])


if __name__ == "__main__":
    main()
