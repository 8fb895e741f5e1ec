#!/usr/bin/env python3
"""Times every operation and recipe beside the same work in OpenCV, and checks that the results are equal.

layerpipe is timed as a whole process. OpenCV is timed from reading the file to writing it, without Python's
start. All of a 12K plate takes OpenCV a long time: --layers and --only shorten the run.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import dense
import goofile
from measure import Run, run_median
from operation_cases import CASES, Case

HEADING = ["work".ljust(max(map(len, CASES))), "back end", "s      ", "CPU s in nodes"]
HEADING += ["OpenCV s", "ratio", "CPU ratio", "equal     "]


def print_row(cells: list[str]) -> None:
    """As Markdown, and at once: a whole plate takes long, and may be cut short."""
    padded = (cell.ljust(len(title)) for cell, title in zip(cells, HEADING, strict=True))
    print("| " + " | ".join(padded) + " |", flush=True)


def excerpt(plate: Path, count: int, folder: Path) -> Path:
    """`count` consecutive layers, centred a third of the way up, where both parts and supports are."""
    screen, layers = goofile.read(plate)
    chosen = layers[max(len(layers) // 3 - count // 2, 0) :][:count]
    path = folder / plate.name
    goofile.write(path, screen, len(chosen), chosen)
    return path


def job_file(case: Case, plate: Path, folder: Path) -> Path:
    if isinstance(case.job, Path):
        return case.job
    path = folder / "job.toml"
    path.write_text(case.job.replace("PLATE", str(plate)) + ("output.from = 'last'\n" if case.work.writes else ""))
    return path


def verdict(case: Case, run: Run, figure: float, ours: Path, theirs: Path) -> str:
    """Both write the shortest codes, so equal pixels are equal bytes."""
    if not case.same_rule or (case.work.writes and goofile.read(theirs)[0].width > case.widest):
        return "other rule"
    if case.figure:
        return "yes" if case.figure(json.loads(run.output)["nodes"]["last"]) == figure else "NO"
    return "yes" if goofile.read(ours) == goofile.read(theirs) else "NO"


def compare(name: str, plate: Path, folder: Path, args: argparse.Namespace) -> Iterator[list[str]]:
    case, ours, theirs = CASES[name], folder / "ours.goo", folder / "theirs.goo"
    start, cpu_start = time.perf_counter(), time.process_time()
    figure = 0 if args.no_baseline else dense.apply(case.work, plate, theirs)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    command = [args.program.resolve(), "run", job_file(case, plate, folder), plate, "--report", "-", *case.options]
    command += ["--output", ours, "--fail-on", "never"] if case.work.writes else []
    for backend in args.backends.split(","):
        run = run_median([*command, "--backend", backend], args.repeats, fresh=ours)
        against = [""] * 4
        if not args.no_baseline:
            ratios = seconds / run.seconds, cpu_seconds / run.cpu_seconds
            against = [
                f"{seconds:.2f}",
                *(f"{ratio:.1f}" for ratio in ratios),
                verdict(case, run, figure, ours, theirs),
            ]
        report = json.loads(run.output)
        yield [name, report["backend"], f"{run.seconds:.3f}", f"{report['timings']['compute']:.3f}", *against]
    theirs.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+", help=".goo files made by plates.py")
    parser.add_argument("--only", default=",".join(CASES), help="some of: " + ", ".join(CASES))
    parser.add_argument("--layers", type=int, help="use only so many layers of each plate")
    parser.add_argument("--backends", default="auto")
    parser.add_argument("--repeats", type=int, default=3, help="of layerpipe; OpenCV runs once")
    parser.add_argument("--no-baseline", action="store_true", help="time layerpipe alone")
    args = parser.parse_args()
    names = args.only.split(",")
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}")
    agreed = True
    for whole in args.plates:
        print(f"{whole.stem}, {args.layers or 'all'} layers:\n")
        print_row(HEADING)
        print_row(["-" * len(title) for title in HEADING])
        with tempfile.TemporaryDirectory(dir=whole.resolve().parent) as folder:
            plate = excerpt(whole, args.layers, Path(folder)) if args.layers else whole.resolve()
            for row in (row for name in names for row in compare(name, plate, Path(folder), args)):
                print_row(row)
                agreed &= row[-1] != "NO"
        print()
    if not agreed:
        sys.exit("layerpipe and OpenCV disagree")


if __name__ == "__main__":
    main()
