#!/usr/bin/python3
"""Other programs' files, against independent readers. Both lie outside the project: in ../shared, or $LP_SHARED.

Usage: run-outside.py BUILD_FOLDER [PART_OF_A_NAME]
"""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
import zlib
from functools import partial
from pathlib import Path

import cv2
import numpy as np

SHARED = Path(os.environ.get("LP_SHARED", "../shared"))
EXTENSIONS = "goo prz ctb cbddlp photon phz fdg cxdlp cxdlpv4 sl1 zip cws nanodlp uvj"
OF_ONE_PRINTER = "pws pwmo pwmx pm3n pm5s pwsz sl1s"
PRINTERS = {"Jupiter 2": "goo", "Saturn": "ctb", "Elfin2 Mono SE": "cws", "Athena 8K": "nanodlp"}
# Summaries that a file works out from its pixels, and the entries of an archive that hold them.
FOLLOW_PIXELS = {"volume", "volume_ml", "volume_mm3", "usedMaterial", "weight_g", "price"}
SUMMARIES = {
    "config.ini",
    "run.gcode",
    "info.json",
    "plate.json",
    "slicer.json",
    "print_info.json",
    "scene.slice",
    "calc_layer_volumes.data",
}
JOB = """
node.thin = {op = "erode", from = "input", shape = "box", radius = "1px", layers = "%d..%d"}
output.from = "thin"
"""


def layerpipe(*arguments):
    done = subprocess.run([Path(sys.argv[1], "layerpipe"), *arguments, "--backend", "cpu"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return [(entry.filename, archive.read(entry)) for entry in archive.infolist()]


def check_reading(path, expected, stack):
    info = json.loads(layerpipe("info", "--json", "--layers", path))
    for key in "format", "width", "height", "layer_count", "digest":
        assert info[key] == expected[key], f"{key} is {info[key]}, not {expected[key]}"
    np.testing.assert_allclose(info["pixel_mm"], expected["pixel_mm"], atol=1e-6, err_msg="pixel_mm")
    for key, wanted in ("z_mm", stack.z_mm), ("exposure_s", stack.exposure_s):
        np.testing.assert_allclose([row[key] or 0 for row in info["layers"]], wanted, atol=1e-4, err_msg=key)


def check_copy(path, copy):
    layerpipe("convert", path, copy)
    content = entries if zipfile.is_zipfile(path) else Path.read_bytes
    assert content(copy) == content(path), "a conversion with no edit changed it"


def check_untouched(path, edited, stack):
    """Only the last layer was edited."""
    if zipfile.is_zipfile(path):
        kept = dict(entries(edited))  # which may hold one more: layers can share an image
        changed = [name for name, data in entries(path) if kept.get(name) != data and name not in SUMMARIES]
        assert len(changed) <= 1, f"the edit changed {changed}"
        return
    before, after = (np.fromfile(file, np.uint8) for file in (path, edited))
    if len(stack) >= 8:  # so the first half holds none of the last layer, but may hold sizes and offsets
        half = len(before) // 2
        changed = np.count_nonzero(before[:half] != after[:half])
        chained = 288 if stack.format.startswith("ctbaes") else 0  # a new resin figure alters the encrypted header
        assert changed <= 64 + chained, f"the edit changed {changed} bytes in the first half"


def check_edit(path, stack, edited, read):
    last = len(stack) - 1
    job = edited.with_name("job.toml")
    job.write_text(JOB % (last, last))
    layerpipe("run", job, path, "--output", edited)
    result = read(edited)
    changed = {key for key in stack.settings | result.settings if stack.settings.get(key) != result.settings.get(key)}
    assert changed <= FOLLOW_PIXELS, f"the edit changed {changed}"
    for key in "format", "width", "height", "pixel_mm", "layer_height_mm", "z_mm", "exposure_s":
        assert getattr(result, key) == getattr(stack, key), f"the edit changed {key}"
    wanted = cv2.erode(np.ascontiguousarray(stack.layer(last)), np.ones((3, 3), np.uint8))
    assert np.array_equal(result.layer(last), wanted), "the edited layer is wrong"
    assert last == 0 or np.array_equal(result.layer(last - 1), stack.layer(last - 1)), "the layer below changed"
    check_untouched(path, edited, stack)


def check_sample(path, expected, folder, read):
    stack = read(path)
    check_reading(path, expected, stack)
    check_copy(path, folder / f"copy{path.suffix}")
    check_edit(path, stack, folder / f"edited{path.suffix}", read)


def check_new_file(options, output, read):
    """A container of our own making, as the independent readers see it."""
    layerpipe("convert", SHARED / "cases/grey-neck.goo", output, *options)
    info, stack = json.loads(layerpipe("info", "--json", "--layers", output)), read(output)
    expected = {"format": stack.format, "width": stack.width, "height": stack.height, "layer_count": len(stack)}
    check_reading(output, expected | {"pixel_mm": stack.pixel_mm, "digest": info["digest"]}, stack)
    assert zlib.crc32(np.ascontiguousarray(stack.layer(5))) == info["layers"][5]["crc32"], "layer 5 differs"


def all_checks(folder, read):
    for group in SHARED / "real", SHARED / "converted":
        for name, expected in json.loads((group / "expected.json").read_text()).items():
            yield name, partial(check_sample, group / name, expected, folder, read)
    for extension in EXTENSIONS.split():
        yield f"new.{extension}", partial(check_new_file, [], folder / f"new.{extension}", read)
    for extension in OF_ONE_PRINTER.split():
        yield f"new.{extension}", partial(check_new_file, ["--resample"], folder / f"new.{extension}", read)
    for printer, extension in PRINTERS.items():
        options = ["--printer", printer, "--resample"]
        yield f"{printer}.{extension}", partial(check_new_file, options, folder / f"{printer}.{extension}", read)


def main():
    if not (SHARED / "oracle").is_dir():
        print(f"skipped: {SHARED} is not there")
        return 0
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SHARED / "oracle"))
    from show import read

    tried = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, check in all_checks(Path(folder), read):
            if sys.argv[2:] and sys.argv[2] not in name:
                continue
            tried += 1
            try:
                check()
            except (AssertionError, ValueError, KeyError) as error:
                failed += 1
                print(f"FAIL {name}: {str(error).strip()}")
    print(f"{tried - failed} of {tried} files agree with the independent readers")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
