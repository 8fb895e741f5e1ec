#!/usr/bin/python3
"""Each operation on the list of layers, in each family of formats. The independent readers must find the right pixels,
heights and exposures in the result, or the format must be one that cannot hold it, and be refused.

Usage: run-layer-edits.py BUILD_FOLDER [FORMAT...]
"""

import math
import os
import re
import struct
import sys
import tempfile
import zipfile
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from kit import FORMATS, PRINTERS, SHARED, Box, Cycle, Goo, Result, convert, done, follow, info, refused, run

LAYERS, OTHER_LAYERS, OWN = 12, 15, list(range(12))
GOO_TIME_AT = 195446
# Formats that give no layer a height of its own, and those that cannot keep a dummy layer dark.
ONE_Z_EACH = {"cxdlp", "sl1", "nanodlp", "pwc", "pw0", "pwmo", "pm7m"}
NO_DUMMY = ONE_Z_EACH | {"cbddlp", "phz", "fdg"}
COPIED = [
    "converted/steps.goo",
    "real/anycubic-photon1-photon-smilie.photon",
    "real/chitubox-zip-elfin2mono-test.zip",
    "real/prusaslicer21-sl1-calibration.sl1",
    "real/unnamed-pwmb516-m3plus-crc-cube.pwmb",
]


@dataclass
class Case:
    steps: str
    own: list[int | None]  # for each layer, the input's layer that it shows
    other: list[int | None] = field(default_factory=list)  # likewise, the second file's
    levels: list[int] | None = None  # Z in layers, if that is not 1, 2, 3 and so on
    exposures_of: list[int | float] | None = None  # the input's layer, or seconds; by default that of the same place
    layer_mm: float = 0.05
    refusing: frozenset[str] = frozenset()
    resin: float | None = None  # as a share of the input's


def area(layers: list[int]) -> float:
    return sum(10 + i for i in layers) / sum(10 + i for i in OWN)


CASES = [
    Case("range first=4 last=10", [*OWN[4:11]], resin=area(OWN[4:11])),
    Case("range last=1", [0, 1]),
    Case("range first=7 resume=true", [*OWN[7:]], exposures_of=[*OWN[7:]]),
    Case("range first=3 resume=true", [*OWN[3:]], exposures_of=[*OWN[3:]]),
    Case("raise by=0.15mm", [*[None] * 3, *OWN], resin=1),
    Case("raise by=100um extend=true", [0, 0, *OWN], resin=area([0, 0, *OWN])),
    Case("reheight to=25um", [i // 2 for i in range(24)], layer_mm=0.025, resin=1),
    Case("reheight to=0.1mm method=nearest", [*OWN[::2]], layer_mm=0.1),
    Case("concat with=SECOND", [*OWN, *[None] * OTHER_LAYERS], [*[None] * LAYERS, *range(OTHER_LAYERS)]),
    Case("merge with=SECOND", [*OWN, None, None, None], [*range(OTHER_LAYERS)], resin=area([*OWN, *range(15)])),
    Case(
        "repeat layers=9 exposure_s=1.5 per_layer_flag=true",
        [*OWN[:10], *OWN[9:]],
        levels=[*range(1, 11), 10, 11, 12],
        exposures_of=[*OWN[:10], 1.5, 10, 11],
        refusing=frozenset(ONE_Z_EACH),
    ),
    Case(
        "dummy-layer wait_s=20 per_layer_flag=true range first=3",
        [None, *OWN[2:]],
        levels=[1, *range(1, 11)],
        exposures_of=[0.01, *OWN[:10]],
        refusing=frozenset(NO_DUMMY),
    ),
    Case("flip range first=2 flip raise by=50um extend=true", [2, *OWN[2:]]),
]


def staircase(layers: int, top: int) -> Goo:
    """Each layer is a pixel wider than the last, so that its picture tells its number."""

    def record(i: int, own: Cycle) -> Cycle:
        box: Box = 30, top, 10 + i, 30
        return replace(own, boxes=[box])

    return Goo(layers, pitch=(0.2, 0.2), bottom_layers=2, transition=3, edit=record)


def edit(source: str, output: str, steps: str) -> Result:
    return run("edit", source, "-o", output, *steps.split())


def solid_pixels(image: Any) -> Any:
    return np.flatnonzero(image > 127)


@cache
def solid_layers(path: str) -> list[Any]:
    from show import read

    stack = read(Path(path))
    return [solid_pixels(stack.layer(i)) for i in range(len(stack))]


def time_beyond_plan(goo: str, about: Any) -> float:
    """What the header's print time adds to each layer."""
    (stated,) = struct.unpack_from(">I", Path(goo).read_bytes(), GOO_TIME_AT)
    return float((stated - about["estimated_time_s"]) / about["layer_count"])


def try_case(case: Case, kind: str, source: str, second: str) -> None:
    from show import read

    output = f"out.{kind}"
    Path(output).unlink(missing_ok=True)
    result = edit(source, output, case.steps.replace("SECOND", second))
    if kind in case.refusing:
        refused(result, output)
        assert not Path(output).exists()
        return
    done(result)
    got = read(Path(output))
    assert len(got) == len(case.own), f"{len(got)} layers"
    for i, shown in enumerate(zip_longest(case.own, case.other)):
        parts = [solid_layers(path)[n] for path, n in zip((source, second), shown, strict=True) if n is not None]
        if i == 0 and "dummy-layer" in case.steps:  # its one pixel is at the middle
            parts = [[got.height // 2 * got.width + got.width // 2]]
        wanted = np.unique(np.concatenate([[], *parts]))
        assert np.array_equal(solid_pixels(got.layer(i)), wanted), f"the pixels of layer {i}"
    levels = np.array(case.levels or range(1, len(got) + 1))
    np.testing.assert_allclose(got.z_mm, levels * case.layer_mm, atol=0.0051, err_msg="Z")
    was, now = follow(source), follow(output)
    places = case.exposures_of or [min(i, LAYERS - 1) for i in range(len(got))]
    exposures = [was[place].exposure if isinstance(place, int) else place for place in places]
    if kind == "cxdlp":  # its bottom exposure is in whole seconds
        exposures[0] = math.ceil(exposures[0])
    np.testing.assert_allclose([layer.exposure for layer in now], exposures, atol=0.02, err_msg="as followed")
    np.testing.assert_allclose(got.exposure_s, exposures, atol=0.02, err_msg="as the oracle reads")
    assert all(layer.lift == was[0].lift for layer in now[:-1]), f"lifts of {[layer.lift for layer in now]}"
    old, new = info(source), info(output)
    assert case.levels or old["per_layer_flag"] == new["per_layer_flag"], "the per-layer flag changed"
    if case.resin and old["resin_ml"]:
        assert abs(new["resin_ml"] - case.resin * old["resin_ml"]) < 2e-4, f"{new['resin_ml']} ml of {old['resin_ml']}"
    if kind == "goo":
        assert abs(time_beyond_plan(output, new) - time_beyond_plan(source, old)) < 1 / len(got) + 0.1, "the time"
    if "dummy" in case.steps:
        assert all(abs((layer.rest or 0) - 20) < 0.1 for layer in now[1:3]), f"rests of {now[1:3]}"


def try_format(kind: str) -> int:
    options = ["--printer", PRINTERS[kind], "--resample", "--mirror", "none"] if kind in PRINTERS else []
    source = convert(staircase(LAYERS, 10).save("first.goo"), f"source.{kind}", *options)
    second = convert(staircase(OTHER_LAYERS, 60).save("second.goo"), f"other.{kind}", *options)
    wrong = 0
    for case in CASES:
        try:
            try_case(case, kind, source, second)
        except AssertionError as error:
            wrong += 1
            print(f"FAIL {kind}, {case.steps}: {error}")
    return wrong


def stored_top_layer(path: Path) -> bytes:
    """The last image of an archive. Of a binary file, a stretch near its end, which lies among its layers."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()[-600:-400]
    with zipfile.ZipFile(path) as archive:
        return archive.read(max(name for name in archive.namelist() if re.fullmatch(r"[^/]*\d\.png", name)))


def count_stored(path: Path, piece: bytes) -> int:
    if not zipfile.is_zipfile(path):
        return path.read_bytes().count(piece)
    with zipfile.ZipFile(path) as archive:
        return sum(archive.read(name) == piece for name in archive.namelist())


def try_copying(name: str) -> None:
    """Other programs code the same pixels in other ways, so a layer that was encoded anew would not be found twice."""
    source = SHARED / name
    if not source.exists():
        print(f"skipped copying the layers of {source}, which is not there")
        return
    output = Path(f"twice{source.suffix}")
    done(edit(str(source), str(output), f"concat with={source}"))
    piece = stored_top_layer(source)
    assert count_stored(output, piece) == 2 * count_stored(source, piece), f"{name}: its layers were not copied"


def main() -> int:
    if not (SHARED / "oracle").is_dir():
        print(f"skipped the layer edits against the independent readers: {SHARED} is not there")
        return 0
    sys.path.insert(0, str(SHARED / "oracle"))
    kinds = sys.argv[2:] or [kind for kind in FORMATS if kind != "lpz"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        wrong = sum(map(try_format, kinds))
        for name in COPIED:
            try_copying(name)
    print(f"{len(kinds) * len(CASES)} layer edits, {wrong} wrong")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
