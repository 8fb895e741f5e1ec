#!/usr/bin/env python3
"""Times reading and writing a goo plate in each format, whole process, beside goo itself.

Reading is `check --only empty`, which decodes every layer and does little else. Writing is `convert` from the
plate, so it includes reading goo. The floor is what no number of cores shortens: a plain write of as many bytes, and
for goo V5 its MD5, which a reader must wait for too.
"""

import argparse
import hashlib
import json
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Run, print_table, run_median, run_once

# One extension for each run coding or container.
FORMATS = "goo goo5 lpz ctb phz cbddlp pm5s cxdlpv4 cxdlp pwsz sl1 zip cws nanodlp uvj"


@dataclass(frozen=True)
class Result:
    format: str
    megabytes: float
    read: Run
    write: Run
    floor: float


def v5_model(program: Path, plate: Path, folder: Path) -> Path:
    """A goo V5 file that claims the plate's screen: only its container is used."""
    model = folder / "model.goo"
    run_once([program, "convert", plate, model, "--printer", "Jupiter 2", "--resample", "--mirror", "none"])
    info = json.loads(run_once([program, "info", "--json", plate]).output)
    size = info["width"], info["height"]
    with model.open("r+b") as file:
        file.seek(195314)
        file.write(struct.pack("<2H2x2f", *size, size[0] * info["pixel_mm"][0], size[1] * info["pixel_mm"][1]))
        file.seek(0)
        digest = hashlib.md5(file.read(model.stat().st_size - 32)).hexdigest()
        file.write(digest.encode())
    return model


def floor_seconds(size: int, folder: Path, has_md5: bool) -> float:
    piece = bytes(1 << 20)
    md5 = hashlib.md5()
    with tempfile.TemporaryFile(dir=folder, buffering=0) as blank:
        start = time.perf_counter()
        for _ in range(size // len(piece)):
            blank.write(piece)
            if has_md5:
                md5.update(piece)
        return time.perf_counter() - start


def time_format(name: str, program: Path, plate: Path, folder: Path, repeats: int) -> Result:
    output = folder / f"plate.{'goo' if name == 'goo5' else name}"
    options: list[str | Path] = ["--backend", "cpu", "--mirror", "none"]
    if name.startswith("goo"):  # or the layers would only be copied
        options += ["--like", plate if name == "goo" else v5_model(program, plate, folder)]
    if name in ("pm5s", "pwsz"):  # each belongs to one printer, whose screen may be another
        options += ["--resample"]
    write = run_median([program, "convert", plate, output, *options], repeats, fresh=output)
    read = run_median([program, "check", output, "--only", "empty", "--backend", "cpu"], repeats, statuses=(0, 1))
    info = json.loads(run_once([program, "info", "--json", output]).output)
    size = output.stat().st_size
    output.unlink()
    return Result(info["format"], size / 1e6, read, write, floor_seconds(size, folder, name == "goo5"))


def cells(run: Run, goo: Run) -> list[str]:
    return [f"{run.seconds:.3f}", f"{run.seconds / goo.seconds:.2f}", f"{run.cpu_seconds / goo.cpu_seconds:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--formats", default=FORMATS, help="extensions, with spaces between; goo5 is goo V5")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    names = ["goo", *(name for name in args.formats.split() if name != "goo")]
    for plate in args.plates:
        with tempfile.TemporaryDirectory(dir=plate.parent) as folder:
            results = [time_format(name, args.program, plate, Path(folder), args.repeats) for name in names]
        goo = results[0]
        rows = [[plate.stem, "MB", "read, s", "x goo", "CPU x goo", "write, s", "x goo", "CPU x goo", "floor, s"]]
        for row in results:
            times = [*cells(row.read, goo.read), *cells(row.write, goo.write), f"{row.floor:.3f}"]
            rows.append([row.format, f"{row.megabytes:.0f}", *times])
        print_table(rows)


if __name__ == "__main__":
    main()
