#!/usr/bin/python3
"""How the time of `repair --support` grows with the number of supports.

Usage: supports_scaling.py PROGRAM [SIDE...], where a stack has SIDE squared floating balls
"""

import sys
from collections.abc import Iterator

import goofile
import numpy as np
from vents_scaling import PIXEL_MM, time_repair

CELL, RADIUS, GAP = 140, 40, 100  # in pixels and layers


def layers(side: int) -> Iterator[bytes]:
    """Balls of 4 mm, 5 mm above the plate."""
    along = (np.arange(CELL) - CELL / 2 + 0.5) ** 2
    for z in range(GAP + 2 * RADIUS):
        disc = along + along[:, None] + (z + 0.5 - GAP - RADIUS) ** 2 < RADIUS**2
        yield goofile.encode(np.tile(disc.astype(np.uint8) * 255, (side, side)))


def main() -> None:
    for side in map(int, sys.argv[2:] or ["3", "10", "32"]):
        screen = goofile.Screen(side * CELL, side * CELL, side * CELL * PIXEL_MM, side * CELL * PIXEL_MM)
        seconds, megabytes, supports = time_repair(screen, GAP + 2 * RADIUS, layers(side), "--support")
        print(
            f"{side**2} balls, {supports} supports: {seconds:.2f} s of CPU,"
            f" {1000 * seconds / supports:.2f} ms each, {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
