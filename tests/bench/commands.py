#!/usr/bin/env python3
"""Times, as whole processes, the commands that the other benchmarks leave out."""

import argparse
import tempfile
from pathlib import Path

from measure import print_table, run_median

COMMANDS = (
    "info PLATE",
    "info PLATE --layers --json",
    "diff PLATE PLATE",
    "check PLATE",
    "check PLATE --html OUT.html",
    "check PLATE --set overhang_drop=1",
    "check PLATE --set overhang_drop=3",
    "repair PLATE -o OUT.goo",
    "repair PLATE -o OUT.goo --vent 2mm",
    "repair PLATE -o OUT.goo --bridge 0.3",
    "repair PLATE -o OUT.goo --support",
    "edit PLATE -o OUT.goo hollow",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    rows = [["command", *(f"{plate.stem}, s" for plate in args.plates)]]
    with tempfile.TemporaryDirectory(dir=args.plates[0].parent) as folder:
        for command in COMMANDS:
            rows.append([command])
            for plate in args.plates:
                words = [plate if word == "PLATE" else word.replace("OUT", f"{folder}/out") for word in command.split()]
                run = run_median([args.program.resolve(), *words], args.repeats, (0, 1), Path(folder, "out.goo"))
                rows[-1].append(f"{run.seconds:.3f}")
    print_table(rows)


if __name__ == "__main__":
    main()
