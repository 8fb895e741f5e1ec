#!/usr/bin/python3
"""Sway against CalculiX, and the weakest cut against the reference in ../shared, or $LP_SHARED.

Usage: run-references.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))
import goofile  # noqa: E402

Image = NDArray[np.uint8]
ORACLE = Path(os.environ.get("LP_SHARED", "../shared")) / "oracle"
PIXEL, CELL, DEPTH = 0.05, 0.1, 30.0  # mm: of the stack, of the mesh, and of the pillars in Y


def worst(folder: Path, layers: list[Image], kind: str, *settings: str) -> dict[str, Any]:
    """The worst finding of a kind, in a stack that is left in `folder`."""
    height, width = layers[0].shape
    screen = goofile.Screen(width, height, width * PIXEL, height * PIXEL)
    goofile.write(folder / "in.goo", screen, len(layers), map(goofile.encode, layers))
    command = [str(Path(sys.argv[1]) / "layerpipe"), "check", "--json", "--only", kind, str(folder / "in.goo")]
    command += [word for setting in ("load_terms=area", *settings) for word in ("--set", setting)]
    finding: dict[str, Any] = json.loads(subprocess.run(command, capture_output=True).stdout)["findings"][0]
    return finding


def pillars(bracing: str) -> Image:
    """From the front, a cell to a pixel and the plate first: two pillars of 45 mm under a wide slab."""
    front = np.zeros((450, 160), np.uint8)
    front[:, 56:64] = front[:, 96:104] = front[430:, 56:104] = front[440:, 6:-6] = 255
    for storey in range(8):
        low = 10 + 52 * storey
        if bracing == "rungs":
            front[low + 20 : low + 40, 56:104] = 255
        elif bracing == "diagonals":
            start, end = (60, 99) if storey % 2 else (99, 60)
            cv2.line(front, (start, low), (end, low + 42), 255, 6)
    return front


def calculix_sway(folder: Path, front: Image, push: float) -> float:
    """In plane stress, with a thin slice of the pillars and its share of a sideways push on their top."""
    stride = front.shape[1] + 1
    cells = [row * stride + column + 1 for row, column in np.argwhere(front).tolist()]
    nodes = sorted({cell + step for cell in cells for step in (0, 1, stride, stride + 1)})
    top = [node for node in nodes if (node - 1) // stride == len(front)]
    lines = ["*NODE", *(f"{n},{(n - 1) % stride * CELL:.2f},{(n - 1) // stride * CELL:.2f}" for n in nodes)]
    lines += ["*ELEMENT,TYPE=CPS4,ELSET=ALL", *(f"{c},{c},{c + 1},{c + stride + 1},{c + stride}" for c in cells)]
    lines += ["*NSET,NSET=TOP", *map(str, top), "*BOUNDARY", *(f"{n},1,2" for n in nodes if n <= stride)]
    lines += ["*MATERIAL,NAME=RESIN", "*ELASTIC", "850,0.35", "*SOLID SECTION,ELSET=ALL,MATERIAL=RESIN", "0.01"]
    lines += ["*STEP", "*STATIC", "*CLOAD", f"TOP,1,{push * 0.01 / DEPTH / len(top):.6e}"]
    (folder / "frame.inp").write_text("\n".join([*lines, "*NODE PRINT,NSET=TOP", "U", "*END STEP", ""]))
    subprocess.run(["ccx", "frame"], cwd=folder, capture_output=True, check=True)
    rows = [line.split() for line in (folder / "frame.dat").read_text().splitlines()]
    return float(np.mean([float(row[1]) for row in rows if len(row) == 4]))


def check_sway(folder: Path) -> None:
    # Regions are rigid in the model, so the joints and the level rungs are stiffer than they should be.
    for bracing, tolerance in ("none", 0.05), ("rungs", 0.15), ("diagonals", 0.1):
        front = pillars(bracing)
        depth = np.pad(np.ones(round(DEPTH / PIXEL), np.uint8), 4)
        layers = [np.outer(depth, row) for row in np.repeat(np.repeat(front, 2, 0), 2, 1)]
        finding = worst(folder, layers, "sway", "sway_warning=0.000001")
        wanted = calculix_sway(folder, front, 0.08 * finding["force_n"])
        print(f"bracing {bracing}: {finding['sway_mm']:.4f} mm, and {wanted:.4f} by CalculiX")
        assert abs(finding["sway_mm"] / wanted - 1) <= tolerance


def check_cuts(folder: Path) -> None:
    sys.path.insert(0, str(ORACLE))
    import loads
    import show

    for seed in range(8):
        noise = np.random.default_rng(seed).normal(size=(24, 64, 64)).astype(np.float32)
        smooth = np.array([cv2.GaussianBlur(layer, (0, 0), 2) for layer in noise[:-2] + noise[1:-1] + noise[2:]])
        layers = list((smooth > np.quantile(smooth, 0.7 + seed / 50)).astype(np.uint8) * np.uint8(255))
        got = worst(folder, layers, "overload", "overload_note=0.003")["ratio"]
        wanted = loads.worst(show.read(folder / "in.goo"))["ratio"]
        assert abs(got - wanted) <= 0.002 * wanted + 0.0001, f"seed {seed}: {got}, and not {wanted}"
    print("The weakest cuts agree with the reference.")


with tempfile.TemporaryDirectory() as name:
    check_sway(Path(name))
    if ORACLE.is_dir():
        check_cuts(Path(name))
    else:
        print(f"Skipped the weakest cuts: there is no {ORACLE}.")
