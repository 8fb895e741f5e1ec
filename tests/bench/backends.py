#!/usr/bin/env python3
"""Times jobs on each back end, as whole processes, and shows how far `auto` is behind the better one."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import HERE, JOBS, command_for
from measure import Command, run_once

RECIPES = HERE.parents[1] / "samples"
GRAPHS = {path.stem: path for path in (HERE / "jobs" / "wide-blur.toml", *sorted(RECIPES.glob("*.toml")))}
BACKENDS = ("cpu", "cuda", "auto")


def command(job: str, plate: Path, output: Path) -> Command:
    if job in JOBS:
        return command_for(job, plate, output)
    text = GRAPHS[job].read_text()
    written: Command = ["--output", output] if "[output]" in text else []
    consent: Command = ["--set", "per_layer_flag=true"] if "${per_layer_flag}" in text else []
    return ["run", GRAPHS[job], plate, "--report", "-", *written, *consent]


def measure(program: Path, job: str, plate: Path, folder: Path, repeats: int) -> bool:
    """Prints a row, and returns whether all wrote the same file. The back ends take turns, so that a
    slow spell of the machine falls on all. One that took a third longer than the best is not run again."""
    seconds: dict[str, list[float]] = {backend: [] for backend in BACKENDS}
    outputs = {backend: folder / f"{backend}.{'lpz' if job == 'overhang-masks' else 'goo'}" for backend in BACKENDS}
    ran: set[str] = set()
    for _ in range(repeats):
        best = min((min(times) for times in seconds.values() if times), default=0)
        for backend, times in seconds.items():
            if backend == "auto" or not times or min(times) < 4 / 3 * best:
                outputs[backend].unlink(missing_ok=True)
                run = run_once([program, *command(job, plate, outputs[backend]), "--backend", backend], (0, 1))
                times.append(run.seconds)
                if backend == "auto":
                    ran.add(json.loads(run.output).get("backend", "not reported"))
    written = [path for path in outputs.values() if path.exists()]
    comparisons = [subprocess.Popen(["cmp", written[0], path]) for path in written[1:]]
    same = not sum(process.wait() for process in comparisons)
    for path in written:
        path.unlink()
    cpu, cuda, auto = (statistics.median(times) for times in seconds.values())
    cells = [plate.stem, job, f"{cpu:.3f}", f"{cuda:.3f}", f"{auto:.3f}", f"{auto / min(cpu, cuda) - 1:+.0%}"]
    print("|", " | ".join([*cells, " or ".join(sorted(ran)), "yes" if same else "NO"]), "|", flush=True)
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--jobs", default=",".join([*JOBS, *GRAPHS]))
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    print("| plate | job | cpu, s | cuda, s | auto, s | auto is behind by | auto ran on | equal |")
    print("|---" * 8 + "|")
    agreed = True
    for plate in args.plates:
        with tempfile.TemporaryDirectory(dir=plate.parent) as folder:
            for job in args.jobs.split(","):
                agreed &= measure(args.program.resolve(), job, plate, Path(folder), args.repeats)
    if not agreed:
        sys.exit("the back ends disagree")


if __name__ == "__main__":
    main()
