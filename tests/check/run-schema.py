#!/usr/bin/python3
"""Checks `layerpipe check --json` against docs/schema/check.json, on a stack with every kind of finding."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))
import goofile  # noqa: E402

SCHEMA = json.loads(Path("docs/schema/check.json").read_text())


def write_stack(path):
    stack = np.zeros((36, 128, 256), np.uint8)
    stack[:30, 10:60, 0:120] = 255  # at the edge
    stack[5:25, 15:55, 10:50] = 0  # a trap, with its cup
    stack[5:25, 15:55, 70:110] = stack[5, 30, 110:120] = 0  # choked
    stack[:5, 70:73, 140:143] = stack[5:9, 70:120, 140:240] = 255  # weak, and an overhang
    stack[34:, 20:30, 200:210] = 255  # an island, above empty layers
    stack[2, 100, 20] = 255  # a tiny island
    goofile.write(path, goofile.Screen(256, 128, 12.8, 6.4), len(stack), [goofile.encode(layer) for layer in stack])


def check(*arguments):
    command = [Path(sys.argv[1]) / "layerpipe", "check", "--json", "--backend", "cpu", *arguments]
    line = json.loads(subprocess.run(command, capture_output=True).stdout)
    jsonschema.validate(line, SCHEMA)
    return line


def assert_described(members, name):
    assert set(members) == set(SCHEMA["$defs"][name]["properties"]), name


with tempfile.TemporaryDirectory() as folder:
    plate = Path(folder) / "plate.goo"
    assert_described(check(plate), "failure")
    write_stack(plate)
    report = check(
        plate,
        "--set",
        "machine_height=1.5",
        "--set",
        "areas=true",
        "--set",
        "sway_warning=0.001",
        "--printer",
        "Mars 5",
    )
    assert_described(report, "report")
    assert_described([member for finding in report["findings"] for member in finding], "finding")
    assert {finding["kind"] for finding in report["findings"]} == set(SCHEMA["$defs"]["kind"]["enum"])
    del report["findings"][0]["voxels"]
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(report)
print("The reports follow the schema.")
