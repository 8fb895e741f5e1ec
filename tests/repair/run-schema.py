#!/usr/bin/python3
"""Checks `layerpipe repair --json` against docs/schema/repair.json, on a stack that needs every action."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))
import goofile  # noqa: E402

FOLDER = Path("docs/schema").resolve()
SCHEMA, CHECK = (json.loads((FOLDER / name).read_text()) for name in ("repair.json", "check.json"))
RESOLVER = jsonschema.RefResolver((FOLDER / "repair.json").as_uri(), SCHEMA)
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA, resolver=RESOLVER)


def write_stack(path):
    stack = np.zeros((36, 64, 160), np.uint8)
    stack[:30, 8:56, 8:100] = 255
    stack[5:25, 14:50, 14:50] = stack[5:8, 20:24, 60:64] = 0  # to vent, and to fill
    stack[5:10, 30:35, 80:85], stack[7, 32, 82] = 90, 255  # a speck in dimming
    stack[12:20, 30:40, 122:132] = 255  # to support
    stack[1:9, 10:20, 120:130] = stack[20, 40, 140] = 255  # to bridge, and to delete
    goofile.write(path, goofile.Screen(160, 64, 8.0, 3.2), len(stack), [goofile.encode(layer) for layer in stack])


def repair(*arguments):
    command = [Path(sys.argv[1]) / "layerpipe", "repair", "--json", "--backend", "cpu", "--dry-run", *arguments]
    line = json.loads(subprocess.run(command, capture_output=True, timeout=60).stdout)
    VALIDATOR.validate(line)
    return line


with tempfile.TemporaryDirectory() as folder:
    plate = Path(folder) / "plate.goo"
    assert "error" in repair(plate)
    write_stack(plate)
    everything = "--support --vent 0.6 --drain --bridge 0.05 --drop-empty --set pictures=true"
    report = repair(plate, *everything.split())
    assert [change["action"] for change in report["changes"]] == SCHEMA["$defs"]["action"]["enum"]
    refused = repair(plate, "--vent", "0.6", "--vent-length", "0.1", "--vent-at", "-99,0,0")["left"]
    members = {member for change in report["changes"] + report["left"] + refused for member in change}
    assert members == set(SCHEMA["$defs"]["change"]["properties"])
    known = {*SCHEMA["$defs"]["report"]["properties"], *CHECK["$defs"]["report"]["properties"]}
    assert set(report) <= known
    del report["changes"][0]["pixels"]
    assert not VALIDATOR.is_valid(report)
print("The repairs follow the schema.")
