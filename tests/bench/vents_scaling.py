#!/usr/bin/python3
"""How the time of `repair --vent` grows with the number of cavities.

Usage: vents_scaling.py PROGRAM [SIDE...], where a stack has SIDE cubed cavities
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import goofile
import numpy as np
from numpy.typing import NDArray

PIXEL_MM, BORDER = 0.05, 40
CAVITY, WALL = 60, 16  # in pixels and layers


def layers(side: int, gap: int) -> Iterator[bytes]:
    """Towers of closed cells, `gap` pixels apart. With no gap they are one block."""
    cell = CAVITY + 2 * WALL
    along = np.arange(side * (cell + gap)) % (cell + gap)
    tower, hollow = along < cell, (along >= WALL) & (along < WALL + CAVITY)

    def encode(mask: NDArray[np.bool_]) -> bytes:
        return goofile.encode(np.pad(mask, BORDER).astype(np.uint8) * 255)

    floor = tower & tower[:, None]
    solid, walls = encode(floor), encode(floor & ~(hollow & hollow[:, None]))
    return (walls if WALL <= z % cell < WALL + CAVITY else solid for z in range(side * cell))


def time_repair(screen: goofile.Screen, count: int, stack: Iterator[bytes], *options: str) -> tuple[float, float, int]:
    """The seconds of CPU, the megabytes and the number of changes of PROGRAM's repair of a stack."""
    with tempfile.TemporaryDirectory() as folder:
        path, report = Path(folder) / "in.goo", Path(folder) / "report.json"
        goofile.write(path, screen, count, stack)
        command = [sys.argv[1], "repair", str(path), "-o", f"{folder}/out.goo", *options, "--json"]
        with report.open("w") as out:
            usage = os.wait4(subprocess.Popen([*command, "--backend", "cpu"], stdout=out).pid, 0)[2]
        changes = json.loads(report.read_text())["changed"]["total"]
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, changes


def main() -> None:
    for name, gap in ("towers", 60), ("block", 0):
        for side in map(int, sys.argv[2:] or ["3", "4", "5", "6", "13"]):
            pixels = side * (CAVITY + 2 * WALL + gap) + 2 * BORDER
            screen = goofile.Screen(pixels, pixels, pixels * PIXEL_MM, pixels * PIXEL_MM)
            count = side * (CAVITY + 2 * WALL)
            seconds, megabytes, holes = time_repair(screen, count, layers(side, gap), "--vent", "1")
            print(
                f"{name}, {side**3} cavities, {holes} holes: {seconds:.2f} s of CPU,"
                f" {1000 * seconds / side**3:.1f} ms each, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
