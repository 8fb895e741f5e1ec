#!/usr/bin/python3 -B
"""Pushes the outlines of the benchmark's parts, and compares the pixels with those of plates.py."""

import json
import os
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).parents[1] / "bench"
sys.path.insert(0, str(BENCH))

import goofile  # noqa: E402
import outlines  # noqa: E402
from measure import run_once  # noqa: E402
from plates import PLATES, Layout  # noqa: E402


def compare(program: Path, name: str, every: int, folder: Path) -> None:
    layout = Layout(PLATES[name], BENCH / "parts", 1)
    layers = range(0, layout.count, every)
    ours, theirs = folder / "ours.goo", folder / "theirs.goo"
    outlines.save(layout, layers, folder / "outlines")
    outlines.push(
        program, layout, folder / "outlines", f"output = {{from = 'input', path = '{ours}', mirror = 'none'}}"
    )
    goofile.write(theirs, layout.plate.screen, len(layers), map(layout.layer, layers))
    report = json.loads(run_once([program, "diff", ours, theirs, "--json"], (0, 1)).output)
    assert report["compared_layers"] == len(layers), report
    wrong = [row for row in report["layers"] if row["largest"] > 1]
    assert not wrong, f"{name}: these differ by more than one grey: {wrong}"
    print(f"{name}: in {len(layers)} layers, {report['pixels']} pixels differ by one grey, and none by more")


def main() -> None:
    every = max(1, 4000 // int(os.environ.get("LP_TEST_EFFORT", "100")))
    with tempfile.TemporaryDirectory() as folder:
        for name in "mixed-16k", "unsupported-4k", "dental-8k":
            compare(Path(sys.argv[1], "layerpipe"), name, every, Path(folder))


main()
