#!/usr/bin/env python3
"""Draws docs/images/cookbook/, by running each recipe on a small plate, and the example samples/led-mask.png."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import goofile
import numpy as np
from dense import Array
from goofile import LAYER_MM, Screen

ROOT = Path(__file__).resolve().parents[2]
SCREEN = Screen(120, 72, 6.0, 3.6)
LARGE_SCREEN = Screen(400, 320, 20.0, 16.0)  # for edits that need several millimetres
LAYERS = 48
WIDTH = 240  # of each panel
PAPER, INK, MORE, LESS = (255, 255, 255), (60, 60, 60), (255, 160, 40), (40, 110, 255)  # blue, green, red


@dataclass(frozen=True)
class Picture:
    layer: int | None  # None: an upright cut through the middle
    settings: tuple[str, ...] = ()


PICTURES = {
    "elephant-foot": Picture(None, ("inset=0.3mm", "layers=0..5")),
    "tolerance": Picture(6, ("holes=0.15mm",)),
    "shrinkage": Picture(4, ("x=108", "y=108")),
    "edge-smoothing": Picture(6),
    "z-smoothing": Picture(44, ("below=3",)),
    "light-bleed": Picture(None, ("depth=3", "brightness=150")),
    "z-compensation": Picture(None, ("depth=3",)),
    "interior-dimming": Picture(None, ("wall=0.2mm", "brightness=150")),
    "led-uniformity": Picture(4),
    "overhang-masks": Picture(None, ("reach=0.05mm",)),
}


def model() -> Array:
    """A mushroom with a hole up it and a hole through its stem."""
    z, y, x = np.ogrid[
        :LAYERS, -SCREEN.height / 2 + 0.5 : SCREEN.height / 2, -SCREEN.width / 2 + 0.5 : SCREEN.width / 2
    ]
    oval = np.hypot(x / 54, y / 32)
    cap = (oval < 0.75 + 0.07 * (z - 23)) & (oval**2 < (47.5 - z) / 18)
    holes = (np.hypot(x - 22, y) < 7) | (np.hypot(x + 14, z - 16) < 7.5)
    return ((((oval < 0.75) & (z < 30)) | cap) & (oval < 1) & ~holes).astype(np.uint8) * 255


def flawed_model() -> Array:
    """With two specks and a bubble in the plane of the cut."""
    part, middle = model(), SCREEN.height // 2
    part[14:18, middle - 2 : middle + 2, 6:10] = part[8:11, middle - 1 : middle + 2, 110:113] = 255
    part[30:38, middle - 4 : middle + 4, 44:58] = 0
    return part


def boulder() -> Array:
    """It stands on the plate, and has a dip in its top."""
    z, y, x = np.ogrid[:260, -160:160, -200:200]
    inside = (x / 190) ** 2 + (y / 150) ** 2 + ((z - 90) / 170) ** 2 < 1
    return (inside & (x**2 + y**2 + (z - 290) ** 2 > 80**2)).astype(np.uint8) * 255


def supports_on_raft() -> Array:
    z, y, x = np.ogrid[:60, -160:160, -200:200]
    solid = (abs(x) < 190) & (abs(y) < 150) & (z < 16)
    for across, down in (-110, -70), (-20, 80), (90, -40):
        solid = solid | (np.hypot(x - across, y - down) < np.maximum(10, 46 - z))
    return solid.astype(np.uint8) * 255


def board() -> Array:
    """20 x 16 mm, as it would be drawn."""
    art = np.zeros((LARGE_SCREEN.height, LARGE_SCREEN.width), np.uint8)
    cv2.putText(art, "Rev F", (30, 90), cv2.FONT_HERSHEY_SIMPLEX, 2.2, [255], 6, cv2.LINE_AA)
    for pin in range(5):
        cv2.line(art, (50 + 50 * pin, 160), (130 + 55 * pin, 290), [255], 6, cv2.LINE_AA)
        cv2.circle(art, (50 + 50 * pin, 160), 16, [255], -1, cv2.LINE_AA)
    return art


def view(path: Path, picture: Picture) -> Array:
    screen, coded = goofile.read(path)
    layers = [goofile.decode(data, np.empty((screen.height, screen.width), np.uint8)) for data in coded]
    if picture.layer is not None:
        return layers[picture.layer]
    return np.pad(np.array(layers)[::-1, screen.height // 2], ((4, 0), (0, 0)))


def write(image: Array, text: str, x: int, y: int, colour: tuple[int, int, int] = INK) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)


def panel(image: Array, title: str) -> Array:
    zoom = WIDTH / image.shape[1]
    large = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST if zoom > 1 else cv2.INTER_AREA)
    framed = cv2.copyMakeBorder(large, 22, 4, 4, 4, cv2.BORDER_CONSTANT, value=PAPER)
    write(framed, title, 4, 15)
    return framed


def comparison(before: Array, after: Array) -> Array:
    change = after.astype(int) - before
    strength = np.sqrt(abs(change) / abs(change).max())[..., None]
    tinted = before[..., None] / 5 * (1 - strength) + np.where(change[..., None] > 0, MORE, LESS) * strength
    greys = [cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in (before, after)]
    titles = ["before", "after", "blue: more light; orange: less"]
    return np.hstack([panel(*pair) for pair in zip([*greys, tinted.astype(np.uint8)], titles, strict=True)])


def wait_chart(program: Path, path: Path, title: str) -> Array:
    """A bar for each layer, from the plate up, beside the part's own outline."""
    info = subprocess.run([program, "info", path, "--json", "--layers"], check=True, capture_output=True)
    waits = [layer["wait_before_cure_s"] for layer in json.loads(info.stdout)["layers"]]
    chart = np.full((LAYERS + 4, SCREEN.width, 3), 240, np.uint8)
    for layer, wait in enumerate(waits):
        chart[-1 - layer, : round(20 * wait)] = MORE
    return panel(chart, f"{title}: {min(waits):.1f} to {max(waits):.1f} s")


def cook(program: Path, name: str, settings: tuple[str, ...], plate: Path) -> Path:
    output = plate.with_name("after.goo")
    options = [word for setting in settings for word in ("--set", setting)]
    command = [program, "run", ROOT / "samples" / f"{name}.toml", plate, "-o", output, "--fail-on", "never"]
    subprocess.run([*map(str, command), *options], check=True, stdout=subprocess.DEVNULL)
    return output


def edit(program: Path, source: Path, *words: str) -> Path:
    output = source.with_name("edited.goo")
    subprocess.run([program, "edit", source, "-o", output, *words], check=True, capture_output=True)
    return output


def edit_pictures(program: Path, plate: Path) -> dict[str, Array]:
    drawn = {}
    for name, screen, part, layer, words in [
        ("hollow", LARGE_SCREEN, boulder(), None, "hollow bars=4mm"),
        ("infill", LARGE_SCREEN, boulder(), 50, "infill"),
        ("raft-relief", LARGE_SCREEN, supports_on_raft(), 0, "raft-relief"),
        ("rotate", SCREEN, model()[:20], 16, "rotate degrees=30"),
        ("dither", SCREEN, np.array([cv2.blur(layer, (15, 15)) for layer in model()]), 6, "dither"),
    ]:
        goofile.write(plate, screen, len(part), map(goofile.encode, part))
        before, after = (view(path, Picture(layer)) for path in (plate, edit(program, plate, *words.split())))
        drawn[name] = comparison(before, after)
    art = plate.with_name("board.png")
    cv2.imwrite(str(art), board())
    exposed = edit(program, art, "--printer", "Mars 4", "expose", "width=80mm", "exposure_s=90")
    shown = cv2.resize(view(exposed, Picture(0)), (852, 432), interpolation=cv2.INTER_AREA)
    pairs = (np.pad(board(), ((0, 0), (115, 116))), "the PNG"), (shown, "the file's one layer")
    drawn["expose"] = np.hstack([panel(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), title) for image, title in pairs])
    return drawn


def led_mask() -> Array:
    y, x = np.ogrid[-1:1:36j, -1:1:64j]
    return np.rint(255 / (1.15 - 0.075 * (x * x + y * y))).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program.resolve()
    assert SCREEN.width_mm / SCREEN.width == LAYER_MM, "a cut is drawn with one pixel to a layer"
    cv2.imwrite(str(ROOT / "samples" / "led-mask.png"), led_mask())
    drawn = {}
    with tempfile.TemporaryDirectory() as folder:
        plate = Path(folder, "before.goo")
        goofile.write(plate, SCREEN, LAYERS, map(goofile.encode, model()))
        for name, picture in PICTURES.items():
            drawn[name] = comparison(view(plate, picture), view(cook(program, name, picture.settings, plate), picture))
        rested = cook(program, "wait-by-area", ("small_area=2", "large_area=14", "per_layer_flag=true"), plate)
        part = panel(cv2.cvtColor(view(plate, Picture(None)), cv2.COLOR_GRAY2BGR), "the part")
        charts = wait_chart(program, plate, "waits before"), wait_chart(program, rested, "after")
        drawn["wait-by-area"] = np.hstack([part, *charts])
        goofile.write(plate, SCREEN, LAYERS, map(goofile.encode, flawed_model()))
        mended = cook(program, "check-then-repair", (), plate)
        drawn["check-then-repair"] = comparison(view(plate, Picture(None)), view(mended, Picture(None)))
        drawn |= edit_pictures(program, plate)
    target = ROOT / "docs" / "images" / "cookbook"
    target.mkdir(parents=True, exist_ok=True)
    for name, image in drawn.items():
        cv2.imwrite(str(target / f"{name}.png"), image, [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    main()
