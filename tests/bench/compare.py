#!/usr/bin/env python3
"""Runs layerpipe and the OpenCV baseline side by side, and checks that their results are equal.

layerpipe is timed as a whole process. The baseline times itself from reading the file to writing it, which leaves
out Python's start, its imports and the compiling of native.c. The baseline for `check` is another algorithm: it
counts islands and makes a start on overhangs and traps, but follows neither traps nor loads.
"""

import argparse
import filecmp
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from measure import Run, print_table, run_median, run_once

HERE = Path(__file__).parent
BASELINE_OF = {"check": "detect", "check3": "detect", "graph": "graph", "erode": "erode", "blur": "blur"}
JOBS = (*BASELINE_OF, "repair")
EDITS = ("erode", "blur")
STAGES = ("read", "decode", "compute", "upload", "kernels", "download", "overlap", "in_order", "encode", "write")


def command_for(job: str, plate: Path, output: Path) -> list[str | Path]:
    if job == "repair":
        return ["repair", plate, "--output", output, "--json", "--fail-on", "never"]
    if BASELINE_OF[job] == "detect":
        only = ["--only", "island,trap,cup"] if job == "check3" else []
        return ["check", plate, "--json", "--fail-on", "never", *only]
    written: list[str | Path] = ["--output", output] if job in EDITS else []
    return ["run", HERE / "jobs" / f"{job}.toml", plate, "--report", "-", *written]


def run_baseline(name: str, plate: Path, output: Path) -> Run:
    """With the seconds that the baseline itself has measured."""
    run = run_once([sys.executable, HERE / "baseline.py", name, plate, output])
    return replace(run, seconds=json.loads(run.output)["seconds"])


def agree(job: str, report: dict[str, Any], baseline: Run, ours: Path, theirs: Path) -> bool:
    """Both write the shortest codes, so equal pixels are equal files."""
    if job in EDITS:
        return filecmp.cmp(ours, theirs, shallow=False)
    counted = report["nodes"]["patches"] if job == "graph" else report["counts"]["by_kind"]["island"]
    return bool(counted["total"] == json.loads(baseline.output)["found"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--jobs", default=",".join(JOBS), help="check3 is check --only island,trap,cup")
    parser.add_argument("--backends", default="auto,cpu")
    parser.add_argument("--repeats", type=int, default=5, help="of layerpipe; the baseline runs once")
    parser.add_argument("--no-baseline", action="store_true", help="time layerpipe alone")
    args = parser.parse_args()
    totals: list[list[object]] = [
        ["plate", "job", "back end", "s", "MB", "baseline s", "baseline MB", "ratio", "equal"]
    ]
    stages: list[list[object]] = [["plate", "job", "back end", *STAGES]]
    for plate in args.plates:
        baselines: dict[str, Run] = {}
        with tempfile.TemporaryDirectory(dir=plate.parent) as folder:
            ours = Path(folder, "ours.goo")
            for job in args.jobs.split(","):
                name, theirs = BASELINE_OF.get(job, ""), Path(folder, f"{job}.goo")
                if name and name not in baselines and not args.no_baseline:
                    baselines[name] = run_baseline(name, plate, theirs)
                for backend in args.backends.split(","):
                    command = [args.program.resolve(), *command_for(job, plate, ours), "--backend", backend]
                    run = run_median(command, args.repeats, fresh=ours)
                    report = json.loads(run.output)
                    ran = backend if report.get("backend", backend) == backend else f"{backend} ({report['backend']})"
                    against = ["", "", "", ""]
                    if base := baselines.get(name):
                        against = [f"{base.seconds:.2f}", f"{base.peak_mb:.0f}", f"{base.seconds / run.seconds:.1f}"]
                        against.append("yes" if agree(job, report, base, ours, theirs) else "NO")
                    totals.append([plate.stem, job, ran, f"{run.seconds:.3f}", f"{run.peak_mb:.0f}", *against])
                    if "timings" in report:
                        stages.append([plate.stem, job, ran, *(f"{report['timings'][stage]:.3f}" for stage in STAGES)])
                theirs.unlink(missing_ok=True)
    print("Seconds in each stage, summed over threads or streams:\n")
    print_table(stages)
    print("layerpipe's whole process, and the baseline without its start:\n")
    print_table(totals)
    if any(row[-1] == "NO" for row in totals):
        sys.exit("layerpipe and the baseline disagree")


if __name__ == "__main__":
    main()
