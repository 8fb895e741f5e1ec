#!/usr/bin/python3 -B
"""Checks that a build for another system gives the native build's digests, findings and bytes.

Usage: tests/ports/same_results.py NATIVE_PROGRAM [RUNNER...] OTHER_PROGRAM
As in: tests/ports/same_results.py build/layerpipe qemu-aarch64 -L SYSROOT build-aarch64/layerpipe

Both run the same commands, each in a folder of its own and on relative paths. Their exit statuses, their JSON without
its timings, and every byte that they write must agree.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REAL = ROOT.parent / "shared" / "real"
TOY = ROOT / "samples" / "toy.goo"
TIMINGS = {"seconds", "timings"}

# One for each way to code a layer. Those that have a printer's screen are written for that printer.
FORMATS = ["ctb", "cbddlp", "phz", "fdg", "cxdlp", "cxdlpv4", "prz", "sl1", "uvj", "zip", "cws", "nanodlp", "lpz"]
PRINTER_FORMATS = ["pws", "pwmo", "pwsz"]
STEPS = [
    "elephant-foot",
    "edge-smoothing",
    "z-smoothing",
    "interior-dimming",
    "light-bleed",
    "tolerance",
    "shrinkage x=100.6 y=99.3",
    "hollow wall=0.5mm smallest=1mm3",
    "rotate degrees=17 crop=true",
    "median radius=2px",
    "lut gamma=1.7 dither",
    "reheight to=0.1mm",
]


@dataclass(frozen=True)
class Case:
    """Commands that run in turn, in a folder in which `source` is linked as in.EXTENSION."""

    source: Path
    commands: list[str]


def read_back(name: str) -> str:
    return f"info {name} --layers --json"


def own_cases() -> Iterator[Case]:
    yield Case(TOY, [read_back("in.goo"), "check in.goo --json --html out.html"])
    yield Case(TOY, ["repair in.goo -o out.goo --support --vent 0.5 --json"])
    yield Case(TOY, ["calibrate tips --printer mars-2 --exposure 2.5 --bottom-exposure 30 -o out.ctb --json"])
    for extension in FORMATS:
        yield Case(TOY, [f"convert in.goo out.{extension} --json", read_back(f"out.{extension}")])
    for extension in PRINTER_FORMATS:
        yield Case(TOY, [f"convert in.goo out.{extension} --resample --json", read_back(f"out.{extension}")])
    for step in STEPS:
        yield Case(TOY, [f"edit in.goo -o out.goo --report - {step}"])


def real_cases() -> Iterator[Case]:
    if not REAL.is_dir():
        print(f"SKIPPED: the files of real slicers, since there is no {REAL}")
        return
    for name in json.loads((REAL / "expected.json").read_text()):
        dot = Path(name).suffix
        edit = f"edit in{dot} -o out{dot} --report - erode radius=1px settings exposure_s=3.3"
        yield Case(REAL / name, [read_back(f"in{dot}"), f"check in{dot} --json", edit])


def without_timings(value: object) -> object:
    if isinstance(value, dict):
        return {key: without_timings(member) for key, member in value.items() if key not in TIMINGS}
    return [without_timings(item) for item in value] if isinstance(value, list) else value


def outcome(program: list[str], case: Case) -> dict[str, object]:
    """What each command said, and each file that was written. A command that fails is an error."""
    results: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in" + case.source.suffix).symlink_to(case.source)
        for command in case.commands:
            done = subprocess.run([*program, *command.split()], cwd=folder, capture_output=True, timeout=1200)
            if done.returncode not in (0, 1) or not done.stdout:
                said = (done.stderr or done.stdout).decode(errors="replace").strip()
                raise RuntimeError(f"`{program[-1]} {command}` exited with {done.returncode}: {said}")
            results[command] = {"status": done.returncode, "report": without_timings(json.loads(done.stdout))}
        return results | {path.name: path.read_bytes() for path in Path(folder).glob("out*")}


def differences(native: object, other: object, place: str) -> Iterator[str]:
    if native == other:
        return
    if isinstance(native, dict) and isinstance(other, dict):
        for key in native | other:
            yield from differences(native.get(key), other.get(key), f"{place}: {key}")
    elif isinstance(native, list) and isinstance(other, list) and len(native) == len(other):
        for index, (ours, theirs) in enumerate(zip(native, other, strict=True)):
            yield from differences(ours, theirs, f"{place}[{index}]")
    elif isinstance(native, bytes) and isinstance(other, bytes):
        yield f"{place} differs from byte {len(os.path.commonprefix([native, other]))} on"
    else:
        yield f"{place} is {other!r:.200}, and natively {native!r:.200}"


def first_fault(native: list[str], other: list[str], case: Case) -> str | None:
    place = f"{case.source.name} ({case.commands[0]})"
    try:
        return next(differences(outcome(native, case), outcome(other, case), place), None)
    except RuntimeError as error:
        return f"{place}: {error}"


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    native, other = [os.path.abspath(sys.argv[1])], [*sys.argv[2:-1], os.path.abspath(sys.argv[-1])]
    cases = [*own_cases(), *real_cases()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = [fault for fault in pool.map(lambda case: first_fault(native, other, case), cases) if fault]
    for fault in faults:
        print(fault, file=sys.stderr)
    print(f"{len(cases) - len(faults)} of {len(cases)} cases give the same results as the native build.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
