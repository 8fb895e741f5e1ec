#!/usr/bin/env python3
"""Draws docs/images/calibrate/ from the layers that `layerpipe calibrate` writes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from dense import Array

FOLDER = Path(__file__).resolve().parents[2] / "docs/images/calibrate"
PRINTER, PIXEL_MM = "Mars 3", 0.035  # it wants its image mirrored in X
TILT = np.radians(35)  # from straight above


def run(*words: str | Path) -> str:
    return subprocess.run([sys.argv[1], *words], check=True, capture_output=True, text=True).stdout


def draw(layers: list[Path], heights: list[float]) -> Array:
    """Paints the layers from the plate up, each a little higher on the page. What the next leaves showing is a wall."""
    picture = None
    for path, z in zip(layers, heights, strict=True):
        stored = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert stored is not None, path
        layer = cv2.resize(stored[:, ::-1], None, fx=1, fy=np.cos(TILT), interpolation=cv2.INTER_NEAREST)
        layer = np.roll(np.pad(layer, ((200, 0), (0, 0))), -round(z * np.sin(TILT) / PIXEL_MM), axis=0)
        picture = np.full_like(layer, 255) if picture is None else picture
        picture[layer > 0] = 85
        picture[cv2.erode(layer, np.ones((11, 11), np.uint8)) > 0] = 185 + 45 * z / heights[-1]
    assert picture is not None
    x, y, width, height = cv2.boundingRect(255 - picture)
    return cv2.resize(picture[y : y + height, x : x + width], None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name in ("exposure", "tips", "size", "tolerance"):
        with tempfile.TemporaryDirectory() as scratch:
            plate, layers = Path(scratch, "plate.ctb"), Path(scratch, "layers")
            run("calibrate", name, "--printer", PRINTER, "--layer-height", "0.1", "-o", plate)
            run("convert", plate, layers)
            heights = [row["z_mm"] for row in json.loads(run("info", plate, "--layers", "--json"))["layers"]]
            cv2.imwrite(str(FOLDER / f"{name}.png"), draw(sorted(layers.glob("*.png")), heights))


if __name__ == "__main__":
    main()
