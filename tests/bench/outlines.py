#!/usr/bin/env python3
"""From a plate's outlines to a checked file, beside the same work on the finished file, and beside OpenCV."""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import goofile
import numpy as np
from measure import print_table, run_median, run_once
from numpy.typing import NDArray
from plates import PLATES, UNIT_MM, Layout

Points = NDArray[np.float64]
Seconds = tuple[float, float]  # wall and CPU
CHECK = "node.problems = {op = 'check', from = 'input'}\n"


def outlines_mm(layout: Layout, index: int) -> list[Points]:
    """A layer's outlines from the corner of the image, along a row and down the rows."""
    found = []
    for part, turn, centre in layout.placed:
        if index < len(part):
            points, after = part[index]
            ends = np.flatnonzero(after <= np.arange(len(after))) + 1
            found += np.split((points @ turn) * UNIT_MM + centre, ends)[:-1]
    return found


def save(layout: Layout, layers: Sequence[int], path: Path) -> None:
    """In the form that outlines.c reads, as places on the model."""
    screen = layout.plate.screen
    size = np.array([screen.width_mm, screen.height_mm])
    with path.open("wb") as file:
        file.write(np.array([screen.width, screen.height, *size, len(layers)]).tobytes())
        for index in layers:
            outlines = outlines_mm(layout, index)
            file.write(np.float64(len(outlines)).tobytes())
            for points in outlines:
                file.write(np.float64(len(points)).tobytes() + ((points - size / 2) * [1, -1]).tobytes())


def push(program: Path, layout: Layout, outlines: Path, output: Path, nodes: str = "") -> Seconds:
    """Does not count reading the outlines, which a slicer has in memory."""
    output.unlink(missing_ok=True)
    job = f"{nodes}output = {{from = 'input', path = '{output}'}}"
    run = run_once([f"{program}-bench-outlines", outlines, job, "grey" if layout.plate.antialias else "sharp"])
    wall, cpu = map(float, run.output.split())
    return wall, cpu


def fill_with_opencv(layout: Layout, layers: Sequence[int]) -> Seconds:
    """fillPoly and goo's run coding, on all cores. Each thread keeps one bitmap, and no file is written."""
    import cv2

    screen, cores = layout.plate.screen, len(os.sched_getaffinity(0))
    scale = 256 * np.array([screen.width / screen.width_mm, screen.height / screen.height_mm])
    polygons = [[np.rint(points * scale).astype(np.int32) for points in outlines_mm(layout, i)] for i in layers]

    def work(first: int) -> None:
        image = np.empty((screen.height, screen.width), np.uint8)
        for outlines in polygons[first::cores]:
            image.fill(0)
            cv2.fillPoly(image, outlines, (255,), cv2.LINE_AA if layout.plate.antialias else cv2.LINE_8, shift=8)
            goofile.encode(image)

    wall, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(work, range(cores)))
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plate", type=Path, help="a .goo file of plates.py, under the name of its plate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--every", type=int, default=1, help="give OpenCV one layer in so many, and scale its time")
    args = parser.parse_args()
    layout = Layout(PLATES[args.plate.stem], Path(__file__).with_name("parts"), args.seed)
    layers = range(layout.count)
    times: dict[str, Seconds] = {}
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        outlines, output = Path(folder, "outlines"), Path(folder, "out.goo")
        save(layout, layers, outlines)
        for name, nodes in ("Outlines, checked and written", CHECK), ("Outlines, written", ""):
            runs = sorted(push(args.program, layout, outlines, output, nodes) for _ in range(args.repeats))
            times[name] = runs[len(runs) // 2]
        for name, *rest in ("check",), ("convert", output):
            run = run_median([args.program, name, args.plate, *rest], args.repeats, (0, 1), fresh=output)
            times[f"`{name}` of the finished file"] = run.seconds, run.cpu_seconds
    some = layers[args.every // 2 :: args.every]
    wall, cpu = (seconds * len(layers) / len(some) for seconds in fill_with_opencv(layout, some))
    times["OpenCV's fillPoly, and encoding"] = wall, cpu
    both, written, check, convert, opencv = (np.array(pair) for pair in times.values())
    rows = {
        **times,
        "Checked and written, over `check` plus `convert`": both / (check + convert),
        "OpenCV, over outlines written": opencv / written,
    }
    print_table([[args.plate.stem, "Wall", "CPU"], *([name, *(f"{x:.2f}" for x in row)] for name, row in rows.items())])


if __name__ == "__main__":
    main()
