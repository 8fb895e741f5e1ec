"""Each operation and recipe as a job, and as the same work in OpenCV."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import opencv_rules as rules
from baseline import detect
from dense import Array, Work
from goofile import BOTTOM_LAYERS
from opencv_rules import disc, solid

SAMPLES = Path(__file__).resolve().parents[2] / "samples"
MASK = str(SAMPLES / "led-mask.png")
NORMAL = slice(BOTTOM_LAYERS, None)


@dataclass(frozen=True)
class Case:
    job: str | Path  # a recipe, or nodes that end with `last`, in which PLATE is the input's path
    work: Work
    same_rule: bool = True
    figure: Callable[[Any], float] | None = None  # what to compare, from the report of a statistics node
    widest: int = 32768  # the widest screen on which OpenCV keeps to the rule
    options: tuple[str, ...] = ()  # further words for the command line


def node(op: str, keys: str = "", sources: str = "'input'", name: str = "last") -> str:
    parts = [f"op = '{op}'", f"from = [{sources}]" if sources else "", keys]
    return f"node.{name} = {{{', '.join(part for part in parts if part)}}}\n"


def with_below(op: str, rule: Callable[[Array, Array], Array]) -> Case:
    return Case(node(op, sources="'input', 'input[-1]'"), Work(lambda w: rule(w[0], w[-1]), below=1))


def morphology(op: str, kind: int, radius: int) -> Case:
    work = Work(lambda w: cv2.morphologyEx(w[0], kind, disc(radius, radius)), margin=2 * radius + 1)
    return Case(node(op, f"radius = '{radius}px'"), work)


def blur(radius: int) -> Case:
    """OpenCV's weights are ours only while they are binomial."""
    side = 2 * radius + 1
    work = Work(lambda w: cv2.GaussianBlur(w[0], (side, side), 0), margin=side)
    return Case(node("blur", f"radius = '{radius}px'"), work, same_rule=radius <= 2)


def with_source(op: str, keys: str, rule: str, work: Work, same_rule: bool = True) -> Case:
    return Case(node(op, keys, "", "source") + node(rule, sources="'input', 'source'"), work, same_rule)


def chain_of_ten() -> Case:
    """Competent OpenCV makes one table of the chain too."""
    steps = [("add", 9), ("xor", 5), ("subtract", 12), ("multiply", 240), ("max", 3)]
    steps += [("absdiff", 3), ("min", 220), ("or", 1), ("and", 254), ("multiply", 250)]
    names = ["input", *(f"n{i}" for i in range(9)), "last"]
    job = "".join(node(op, "", f"'{names[i]}', {grey}", names[i + 1]) for i, (op, grey) in enumerate(steps))
    table = np.rint(np.maximum((np.minimum(np.arange(256) + 9, 255) ^ 5) - 12, 0) * 240 / 255).astype(int)
    table = np.rint((np.minimum(np.maximum(table, 3) - 3, 220) & 254) * 250 / 255).astype(np.uint8)
    return Case(job, Work(lambda w: cv2.LUT(w[0], table)))


def recipe(name: str, work: Work, same_rule: bool = True) -> tuple[str, Case]:
    return name, Case(SAMPLES / f"{name}.toml", work, same_rule)


LIGHT_MASK = Work(lambda w: rules.times(w[0], rules.picture(w.screen, MASK)[w.area]))
AREAS = Work(lambda w: cv2.countNonZero(solid(w[0])))

PER_PIXEL = {
    "threshold": Case(node("threshold"), Work(lambda w: solid(w[0]))),
    "invert": Case(node("invert"), Work(lambda w: cv2.bitwise_not(w[0], dst=w[0]), margin=None)),
    "add": with_below("add", cv2.add),
    "subtract": with_below("subtract", cv2.subtract),
    "multiply": with_below("multiply", rules.times),
    "min": with_below("min", cv2.min),
    "max": with_below("max", cv2.max),
    "absdiff": with_below("absdiff", cv2.absdiff),
    "and": with_below("and", cv2.bitwise_and),
    "or": with_below("or", cv2.bitwise_or),
    "xor": with_below("xor", cv2.bitwise_xor),
    "select": Case(node("select", sources="'input[-1]', 'input', 'input[-2]'"), Work(rules.select, below=2)),
    "lut": Case(node("lut", "gamma = 1.8"), Work(lambda w: cv2.LUT(w[0], rules.gamma_table(1.8)))),
    "dither": Case(node("dither"), Work(rules.dither)),
    "chain-of-ten": chain_of_ten(),
}

SOURCES = {
    "image": with_source("image", f"path = '{MASK}', stretch = true", "multiply", LIGHT_MASK, same_rule=False),
    "stack": with_source("stack", "path = 'PLATE'", "max", Work(rules.with_second_stack)),
    "rectangle": with_source(
        "rectangle",
        "x = '1000px', y = '500px', width = '2000px', height = '1500px'",
        "subtract",
        Work(lambda w: cv2.subtract(w[0], rules.middle(w.screen)[w.area])),
    ),
    "tile": with_source(
        "tile", "size = '8px'", "min", Work(lambda w: cv2.min(w[0], rules.checker(w.screen, 8)[w.area]))
    ),
}

NEIGHBOURHOOD = {
    "erode": morphology("erode", cv2.MORPH_ERODE, 3),
    "erode-20px": morphology("erode", cv2.MORPH_ERODE, 20),
    "erode-48px": morphology("erode", cv2.MORPH_ERODE, 48),
    "dilate": morphology("dilate", cv2.MORPH_DILATE, 3),
    "open": morphology("open", cv2.MORPH_OPEN, 3),
    "close": morphology("close", cv2.MORPH_CLOSE, 3),
    "blur": blur(2),
    "blur-10px": blur(10),
    "blur-32px": blur(32),
    "median": Case(node("median", "radius = '2px'"), Work(lambda w: cv2.medianBlur(w[0], 5), margin=5)),
    "offset": Case(
        node("offset", "outer = '-2px', holes = '4px'"),
        Work(lambda w: rules.thin_walls(w, disc(2, 2), disc(4, 4)), margin=1),
    ),
    "distance": Case(
        node("distance", "range = '17px'"),
        Work(lambda w: cv2.convertScaleAbs(rules.depth(solid(w[0])), alpha=15), margin=1),
        widest=4096,  # it squares columns in single precision
    ),
}

ACROSS_LAYERS = {
    "z-min": Case(node("z-min"), Work(lambda w: rules.lowest([w[-1], w[0], w[1]]), 1, 1)),
    "z-max": Case(node("z-max"), Work(lambda w: cv2.max(cv2.max(w[-1], w[0]), w[1]), 1, 1)),
    "z-mean": Case(node("z-mean"), Work(rules.mean_of_three, 1, 1)),
    # Thin walls keep OpenCV's window of whole layers within memory.
    "cavity": Case(
        node("cavity", "wall = 0.3, narrowest = 0.3, strut = 0.1"), Work(rules.cavity, 6, 6, margin=1), False
    ),
    "z-blend": Case(node("z-blend"), Work(rules.z_blend, below=1, margin=1), False),
}

REGIONS = {
    "components": Case(
        node("components"),
        Work(lambda w: cv2.connectedComponentsWithStats(w[0], connectivity=8)[0] - 1, writes=False),
        figure=lambda found: found["total"],
    ),
    "measure": Case(
        node("measure"),
        Work(rules.measure, writes=False),
        figure=lambda found: sum(layer["pixels"] for layer in found["layers"]),
    ),
    "fill-holes": Case(node("fill-holes"), Work(lambda w: cv2.max(w[0], rules.holes(solid(w[0]))))),
    "keep-regions": Case(node("keep-regions", "min_pixels = 2000"), Work(rules.keep_regions)),
}

GEOMETRY = {
    "flip": Case(node("flip"), Work(lambda w: cv2.flip(w[0], 1, dst=w[0]), margin=None)),
    "rotate": Case(node("rotate", "degrees = 90, crop = true"), Work(rules.quarter_turn, margin=None), False),
    "rotate-30": Case(node("rotate", "degrees = 30, crop = true"), Work(rules.turn, margin=None), False),
    "move": Case(node("move", "x = '20px', y = '10px', crop = true"), Work(rules.move, margin=None)),
    "resize": Case(
        node("resize", "x = 101, y = 101, crop = true"), Work(lambda w: rules.resize(w, 1.01), margin=64), False
    ),
    "pattern": Case(node("pattern", "columns = 2, step_x = '1000px', crop = true"), Work(rules.pattern, margin=None)),
}

# Neither needs pixels changed, so the baseline copies the coded layers, and decodes only to measure them.
SETTINGS = {
    "settings": Case(node("settings", "exposure_s = 2, layers = 'normal'"), Work(lambda _: 0, layers=slice(0))),
    "settings-by-area": Case(
        node("settings-by-area", "setting = 'lift_mm', points = [[0, 4], [2000, 8]], per_layer_flag = true"), AREAS
    ),
}

RECIPES = dict(
    [
        recipe("elephant-foot", Work(rules.elephant_foot, margin=1, layers=slice(BOTTOM_LAYERS))),
        recipe("tolerance", Work(rules.tolerance, margin=1, layers=NORMAL)),
        recipe("shrinkage", Work(lambda w: rules.resize(w, 1.005), margin=32), same_rule=False),
        recipe("edge-smoothing", Work(lambda w: cv2.GaussianBlur(w[0], (5, 5), 0), margin=5, layers=NORMAL)),
        recipe("z-smoothing", Work(rules.z_blend, below=1, margin=1, layers=NORMAL), same_rule=False),
        recipe("light-bleed", Work(rules.light_bleed, below=2)),
        recipe("interior-dimming", Work(rules.interior_dimming, 4, 4, margin=1, layers=NORMAL)),
        recipe("led-uniformity", LIGHT_MASK, same_rule=False),
        ("wait-by-area", Case(SAMPLES / "wait-by-area.toml", AREAS, options=("--set", "per_layer_flag=true"))),
        # OpenCV only looks for islands, once, and copies the file: a small part of what the recipe does.
        recipe("check-then-repair", Work(lambda w: detect(w[0], w[-1]), below=1, margin=8), same_rule=False),
        recipe("overhang-masks", Work(rules.overhangs, below=1)),
    ]
)

CASES = PER_PIXEL | SOURCES | NEIGHBOURHOOD | ACROSS_LAYERS | REGIONS | GEOMETRY | SETTINGS | RECIPES
