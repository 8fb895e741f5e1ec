#!/usr/bin/python3 -B
"""Checks that folders include each other in one direction only."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Within each part, a folder may include only those before it, so there can be no cycle. "." is the part's own files.
# A folder that is not named, such as x86/, counts as the named one that it lies in.
ORDER = {
    "engine": "include os base . layer raster print cuda job io plan run embed",
    "codecs": "common png zip gcode anycubic chitu creality goo lpz archive .",
    "ops": ". pixel geometry window regions neighbourhood forces settings sources layers inspect surface report check "
    "loads repair calibrate commands view",
    "cli": ". http view service/common service/store service/exec service/remote service/views service/http service",
    "samples": "embed",
}
# What each part may include of the others. The public header is on everyone's include path.
USES = {"engine": [], "codecs": ["engine"], "ops": ["engine"], "cli": [], "samples": []}
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}


def rank(path: Path) -> int:
    """The place of the file's folder in its part's order; -1 if it has none."""
    order = ORDER[path.parts[0]].split()
    folders = [str(folder) for folder in Path(*path.parts[1:]).parents]
    return next((order.index(folder) for folder in folders[:-1] or folders if folder in order), -1)


def wrong_includes(path: Path) -> Iterator[str]:
    part = path.parts[0]
    if rank(path) < 0:
        yield f"its folder needs a place in the table of {Path(__file__).name}"
        return
    for name in re.findall(r'^#\s*include "(.+)"', path.read_text(), re.MULTILINE):
        target = path.parent / name if (path.parent / name).exists() else Path(name)
        if not target.exists():  # the public header, or a generated one
            continue
        allowed = rank(target) <= rank(path) if target.parts[0] == part else target.parts[0] in USES[part]
        if not allowed:
            yield f"may not include {name}"


def main() -> int:
    sources = [path for part in ORDER for path in Path(part).rglob("*") if path.suffix in SUFFIXES]
    faults = [f"{path}: {fault}" for path in sorted(sources) for fault in wrong_includes(path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
