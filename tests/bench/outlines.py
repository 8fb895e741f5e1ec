#!/usr/bin/env python3
"""From a plate's outlines to a checked file, beside the same work on the finished file, and beside OpenCV."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import goofile
import numpy as np
from measure import print_table, run_once
from numpy.typing import NDArray
from plates import PLATES, UNIT_MM, Layout

Points = NDArray[np.float64]
Seconds = tuple[float, float]  # wall and CPU
CHECK = "node.problems = {op = 'check', from = 'input'}\n"
RECEIVE = "node.runs = {op = 'receive', from = 'input'}"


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


def push(program: Path, layout: Layout, outlines: Path, job: str) -> Seconds:
    """Does not count reading the outlines, which a slicer has in memory."""
    run = run_once([f"{program}-bench-outlines", outlines, job, "grey" if layout.plate.antialias else "sharp"])
    wall, cpu = map(float, run.output.split())
    return wall, cpu


def fill_with_opencv(layout: Layout, layers: Sequence[int], times: float) -> Seconds:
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
    return times * (time.perf_counter() - wall), times * (time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plate", type=Path, help="a .goo file of plates.py, under the name of its plate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--every", type=int, default=1, help="give OpenCV one layer in so many, and scale its time")
    args = parser.parse_args()
    layout = Layout(PLATES[args.plate.stem], Path(__file__).with_name("parts"), args.seed)
    layers = [i % layout.count for i in range(len(goofile.read(args.plate)[1]))]
    some = layers[args.every // 2 :: args.every]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        outlines, output = Path(folder, "outlines"), Path(folder, "out.goo")
        save(layout, layers, outlines)
        write = f"output = {{from = 'input', path = '{output}', mirror = 'none'}}"

        def command(name: str, *rest: Path) -> Seconds:
            run = run_once([args.program, name, args.plate, *rest], (0, 1))
            return run.seconds, run.cpu_seconds

        cases: dict[str, Callable[[], Seconds]] = {
            "Outlines, checked and written": lambda: push(args.program, layout, outlines, CHECK + write),
            "`check` of the finished file": lambda: command("check"),
            "`convert` of the finished file": lambda: command("convert", output),
            "Outlines to runs": lambda: push(args.program, layout, outlines, RECEIVE),
            "Outlines, written": lambda: push(args.program, layout, outlines, write),
            "OpenCV's `fillPoly`, and encoding": lambda: fill_with_opencv(layout, some, len(layers) / len(some)),
        }
        runs: dict[str, list[Seconds]] = {name: [] for name in cases}
        for _ in range(args.repeats):  # by turns, so that a change of load falls on all alike
            for name, case in cases.items():
                output.unlink(missing_ok=True)
                runs[name].append(case())
    times = {name: np.median(each, axis=0) for name, each in runs.items()}
    both, check, convert, to_runs, written, opencv = times.values()
    times["Checked and written, over `check` plus `convert`"] = both / (check + convert)
    times["OpenCV, over outlines to runs"] = opencv / to_runs
    times["OpenCV, over outlines written"] = opencv / written
    rows = [[name, *(f"{figure:.2f}" for figure in row)] for name, row in times.items()]
    print_table([[args.plate.stem, "Wall", "CPU"], *rows])


if __name__ == "__main__":
    main()
