#!/usr/bin/env python3
"""Builds full-size build plates from the sliced outlines in parts/."""

import argparse
import lzma
import os
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import goofile
import numpy as np
from goofile import Screen
from numpy.typing import NDArray

UNIT_MM = 0.004
Outline = tuple[NDArray[np.int64], NDArray[np.int64]]  # points, and each point's successor


@dataclass(frozen=True)
class Plate:
    screen: Screen
    columns: int
    rows: int
    parts: tuple[str, ...]
    antialias: bool = True
    dimmed: bool = False  # a checkerboard inside solids: the worst case for run coding
    layers: int | None = None


SCREEN_12K = Screen(11520, 5120, 218.88, 122.88)
PLATES = {
    "single-4k": Plate(Screen(3840, 2400, 134.4, 84.0), 1, 1, ("bust",)),
    "dental-8k": Plate(Screen(7680, 4320, 218.88, 123.12), 4, 2, ("arch",), antialias=False),
    "unsupported-4k": Plate(Screen(3840, 2400, 134.4, 84.0), 2, 1, ("bare", "bust")),
    "minis-12k": Plate(SCREEN_12K, 4, 2, ("figure", "bust")),
    "mixed-16k": Plate(Screen(15120, 6230, 211.68, 118.37), 4, 2, ("figure", "bust", "lattice", "arch")),
    "dimmed-12k": Plate(
        SCREEN_12K,
        4,
        2,
        ("arch", "lattice", "arch", "lattice", "lattice", "arch", "lattice", "arch"),
        dimmed=True,
        layers=100,
    ),
}


@cache
def load_part(path: Path) -> list[Outline]:
    """Varints: layer count; per layer its loop count; per loop its length, then zigzag dx, dy."""
    raw = np.frombuffer(lzma.decompress(path.read_bytes()), np.uint8)
    starts = np.flatnonzero(np.concatenate([[True], raw[:-1] < 128]))
    place = np.arange(raw.size) - np.repeat(starts, np.diff(starts, append=raw.size))
    values = np.add.reduceat((raw & 127).astype(np.int64) << 7 * place, starts)
    layers, at = [], 1
    for _ in range(values[0]):
        steps, after, total = [values[:0]], [values[:0]], 0
        at += 1
        for _ in range(values[at - 1]):
            length = int(values[at])
            steps.append(values[at + 1 : at + 1 + 2 * length])
            after.append(total + (np.arange(length) + 1) % length)
            at, total = at + 1 + 2 * length, total + length
        zigzag = np.concatenate(steps).reshape(-1, 2)
        layers.append((np.cumsum((zigzag >> 1) ^ -(zigzag & 1), axis=0), np.concatenate(after)))
    return layers


class Layout:
    """Parts on a grid, each turned by quarter turns and nudged as the seed says."""

    def __init__(self, plate: Plate, folder: Path, seed: int) -> None:
        self.plate, self.placed = plate, []
        screen, dice = plate.screen, random.Random(seed)
        for slot in range(plate.columns * plate.rows):
            row, column = divmod(slot, plate.columns)
            part = load_part(folder / f"{plate.parts[slot % len(plate.parts)]}.part.xz")
            turn = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), int(dice.random() * 4))
            x = (column + 0.5) * screen.width_mm / plate.columns + dice.random() - 0.5
            y = (row + 0.5) * screen.height_mm / plate.rows + dice.random() - 0.5
            self.placed.append((part, turn, np.array([x, y])))
        self.count = max(len(part) for part, _, _ in self.placed)

    def layer(self, index: int) -> bytes:
        screen = self.plate.screen
        scale = np.array([screen.width / screen.width_mm, screen.height / screen.height_mm])
        pieces = []
        for part, turn, centre in self.placed:
            if index % self.count < len(part):
                points, after = part[index % self.count]
                pixels = ((points @ turn) * UNIT_MM + centre) * scale
                pixels = pixels.clip(0, [screen.width - 2, screen.height - 2])
                pieces.append(np.hstack([pixels, pixels[after]]))
        edges = np.vstack(pieces)
        out = np.empty(2 * screen.width * screen.height + 8, np.uint8)
        size = goofile.native.goo_rasterise(
            edges.ctypes.data, len(edges), screen.width, screen.height, self.plate.antialias, out.ctypes.data
        )
        data = out[:size].tobytes()
        if not self.plate.dimmed:
            return data
        image = goofile.decode(data, np.empty((screen.height, screen.width), np.uint8))
        for squares in image[::2, ::2], image[1::2, 1::2]:
            np.minimum(squares, 160, out=squares)
        return goofile.encode(image)


def write_sl1(path: Path, layout: Layout, count: int, pool: ThreadPoolExecutor) -> None:
    import cv2

    screen = layout.plate.screen

    def png(index: int) -> bytes:
        image = goofile.decode(layout.layer(index), np.empty((screen.height, screen.width), np.uint8))
        return cv2.imencode(".png", image)[1].tobytes()

    config = dict(action="print", jobDir="plate", expTime=2.5, expTimeFirst=30, layerHeight=goofile.LAYER_MM)
    config |= dict(numFade=10, numFast=count, numSlow=0, printerModel="SL1")
    slicer = dict(display_pixels_x=screen.width, display_pixels_y=screen.height, display_orientation="landscape")
    slicer |= dict(display_width=screen.width_mm, display_height=screen.height_mm, layer_height=goofile.LAYER_MM)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, keys in ("config.ini", config), ("prusaslicer.ini", slicer):
            archive.writestr(name, "".join(f"{key} = {value}\n" for key, value in keys.items()))
        for index, data in enumerate(pool.map(png, range(count))):
            archive.writestr(f"plate{index:05}.png", data)


def write_checkerboards(path: Path, count: int) -> None:
    """An empty layer, and then `count` of single black and white pixels: the most regions that a layer can have."""
    screen = PLATES["single-4k"].screen
    image = np.zeros((screen.height, screen.width), np.uint8)
    empty = goofile.encode(image)
    image[::2, ::2] = image[1::2, 1::2] = 255
    goofile.write(path, screen, 1 + count, [empty, *[goofile.encode(image)] * count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plate", choices=[*PLATES, "checkerboards-4k"])
    parser.add_argument("output", type=Path, help="a .goo or .sl1 file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--layers", type=int, help="cut the plate short, or repeat it upwards")
    parser.add_argument("--parts", type=Path, default=Path(__file__).with_name("parts"))
    args = parser.parse_args()
    if args.plate == "checkerboards-4k":
        write_checkerboards(args.output, min(args.layers or 20, 20))
        return
    layout = Layout(PLATES[args.plate], args.parts, args.seed)
    count = args.layers or layout.plate.layers or layout.count
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if args.output.suffix == ".sl1":
            write_sl1(args.output, layout, count, pool)
        else:
            goofile.write(args.output, layout.plate.screen, count, pool.map(layout.layer, range(count)))
    print(f"{args.output}: {count} layers, {args.output.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
