#!/usr/bin/env python3
"""Times the operations on the list of layers. Those that copy layers stand beside a plain conversion of the whole
plate. Those that draw layers stand beside the same work in OpenCV, and their results must be equal."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import goofile
import numpy as np
from dense import Window, Work, apply
from measure import Run, print_table, run_median
from opencv_rules import disc
from operations import excerpt

SAMPLES = Path(__file__).resolve().parents[2] / "samples"
Baseline = Callable[[Path, Path], None]  # from the plate to the output


def in_pairs(plate: Path, output: Path, pairs: list[tuple[bytes, bytes]], merges: bool) -> None:
    """As dense.py works: reused buffers, a worker for each core, and the work cropped to the bounding box."""
    cv2.setNumThreads(1)
    screen, workers, made = goofile.read(plate)[0], len(os.sched_getaffinity(0)), [b""] * len(pairs)

    def share(worker: int) -> None:
        images = np.empty((2, screen.height, screen.width), np.uint8)
        for i in range(worker, len(pairs), workers):
            first, second = (goofile.decode(data, image) for data, image in zip(pairs[i], images, strict=True))
            boxes = np.array([cv2.boundingRect(image) for image in (images[1:] if merges else images)])
            (left, top), (right, bottom) = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
            area = slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
            if merges:
                cv2.max(first[area], second[area], dst=first[area])
            else:  # the quarter makes a half round up
                cv2.addWeighted(first[area], 0.5, second[area], 0.5, 0.25, dst=first[area])
            made[i] = goofile.encode(first)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(share, range(workers)))
    goofile.write(output, screen, len(made), made)


def double_height(plate: Path, output: Path) -> None:
    coded = goofile.read(plate)[1]
    in_pairs(plate, output, list(zip(coded[::2], coded[1::2], strict=True)), merges=False)


def merge_with(second: Path) -> Baseline:
    def merge(plate: Path, output: Path) -> None:
        pairs = zip(goofile.read(plate)[1], goofile.read(second)[1], strict=True)
        in_pairs(plate, output, list(pairs), merges=True)

    return merge


def expose_twice(plate: Path, output: Path) -> None:
    def inside(window: Window) -> object:
        return cv2.erode(window[0], disc(3, 3))

    apply(Work(inside, margin=7), plate, output)
    (screen, own), insides = goofile.read(plate), goofile.read(output)[1]
    goofile.write(output, screen, 2 * len(own), (data for pair in zip(own, insides, strict=True) for data in pair))


def timed(args: argparse.Namespace, words: list[str | Path], output: Path) -> Run:
    return run_median([args.program.resolve(), *words, "--backend", "cpu"], args.repeats, fresh=output)


def time_copies(args: argparse.Namespace, part: Path, ours: Path) -> None:
    plain = timed(args, ["convert", args.plate, ours], ours)
    rows: list[list[object]] = [["work", "s", "CPU s", "ratio", "CPU ratio"]]
    for steps in "convert", "range first=1", "raise by=5mm", "concat with=PART":
        words = steps.replace("PART", str(part)).split()
        run = plain if steps == "convert" else timed(args, ["edit", args.plate, "-o", ours, *words], ours)
        figures = run.seconds, run.cpu_seconds, run.seconds / plain.seconds, run.cpu_seconds / plain.cpu_seconds
        rows.append([steps, *(f"{figure:.2f}" for figure in figures)])
    print_table(rows)


def time_drawing(args: argparse.Namespace, part: Path, ours: Path) -> bool:
    second, theirs = ours.with_name("second.goo"), ours.with_name("theirs.goo")
    timed(args, ["edit", part, "-o", second, "flip"], second)
    twice = f"{SAMPLES}/double-exposure.toml inset=3px layers=all per_layer_flag=true"
    cases: dict[str, tuple[str, Baseline]] = {
        "reheight": ("reheight to=0.1mm", double_height),
        "merge": (f"merge with={second} overlap=true", merge_with(second)),
        "repeat, eroded": (twice, expose_twice),
    }
    rows: list[list[object]] = [["work", "s", "OpenCV s", "ratio", "CPU ratio", "equal"]]
    for name, (steps, baseline) in cases.items():
        start, cpu_start = time.perf_counter(), time.process_time()
        baseline(part, theirs)
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        run = timed(args, ["edit", part, "-o", ours, *steps.split()], ours)
        ratios = (f"{ratio:.1f}" for ratio in (seconds / run.seconds, cpu_seconds / run.cpu_seconds))
        equal = goofile.read(ours) == goofile.read(theirs)
        rows.append([name, f"{run.seconds:.3f}", f"{seconds:.2f}", *ratios, "yes" if equal else "NO"])
    print_table(rows)
    return all(row[-1] != "NO" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plate", type=Path, help="a .goo file made by plates.py")
    parser.add_argument("--layers", type=int, default=128, help="an even number: to draw, and for concat to add")
    parser.add_argument("--repeats", type=int, default=3, help="of layerpipe; OpenCV runs once")
    args = parser.parse_args()
    print(f"{args.plate.stem}; PART is {args.layers} of its layers:\n")
    with tempfile.TemporaryDirectory(dir=args.plate.resolve().parent) as folder:
        part, ours = excerpt(args.plate, args.layers, Path(folder)), Path(folder, "ours.goo")
        time_copies(args, part, ours)
        if not time_drawing(args, part, ours):
            sys.exit("layerpipe and OpenCV disagree")


if __name__ == "__main__":
    main()
