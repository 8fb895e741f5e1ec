#!/usr/bin/python3
"""What loads add to a check of lattices and dithering, at one size and at ten times the regions.

Usage: loads_scaling.py PROGRAM
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import goofile
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Pattern = Callable[[NDArray[np.int64], NDArray[np.int64], int], Mask]
OTHER_KINDS = "island,trap,cup,choked,overhang,weak,edge,empty,height"


def struts(x: NDArray[np.int64], y: NDArray[np.int64], z: int) -> Mask:
    """A body-centred lattice with cells of 2 mm."""

    def near(u: NDArray[np.int64]) -> Mask:
        return ((u + z) % 40 < 7) | ((u - z) % 40 < 7)

    return near(x) & near(y)


def struts_on_a_pin(x: NDArray[np.int64], y: NDArray[np.int64], z: int) -> Mask:
    """The same on a plate that one pin holds, so that every layer overloads and sways."""
    return (x < 10) & (y < 10) if z < 10 else (x >= 0) & (y >= 0) if z < 14 else struts(x, y, z)


def checkerboard(x: NDArray[np.int64], y: NDArray[np.int64], z: int) -> Mask:
    return np.asarray(((x + y + z) % 2 == 0) | (x % 100 < 5) | (y % 100 < 5))


def noise(x: NDArray[np.int64], y: NDArray[np.int64], z: int) -> Mask:
    return np.random.default_rng(z).random((len(y), len(x))) < 0.3


def cost(program: str, path: Path, *options: str) -> tuple[float, float]:
    """The least CPU seconds of three runs, and the peak megabytes."""
    runs = []
    for _ in range(3):
        command = [program, "check", "--backend", "cpu", "--threads", "1", str(path), *options]
        usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    cases: list[tuple[Pattern, int, int]] = [
        (struts, 400, 200),
        (struts_on_a_pin, 400, 200),
        (checkerboard, 300, 30),
        (noise, 150, 30),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "in.goo"
        for pattern, side, layers in cases:
            for scale in 1, 10 ** (1 / 3):
                size, count = round(side * scale), round(layers * scale)
                x, y = np.arange(size), np.arange(size)[:, None]
                images = (np.pad(pattern(x, y, z), 10).astype(np.uint8) * 255 for z in range(count))
                screen = goofile.Screen(size + 20, size + 20, (size + 20) / 20, (size + 20) / 20)
                goofile.write(path, screen, count, map(goofile.encode, images))
                others, whole = cost(sys.argv[1], path, "--only", OTHER_KINDS), cost(sys.argv[1], path)
                print(
                    f"{pattern.__name__} {size} x {size} x {count}: {others[0]:.3f} s and {others[1]:.0f} MB"
                    f" without loads, {whole[0]:.3f} s and {whole[1]:.0f} MB with them"
                )


if __name__ == "__main__":
    main()
