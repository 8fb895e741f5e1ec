#!/usr/bin/env python3
"""CPU time and peak memory at ten times the layers, the findings, the files in a batch, and the nodes in a graph.

The layers are small, so that any cost that grows faster than the work stands out.
"""

import argparse
import os
import struct
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from measure import Command, Run, print_table, run_once

WIDTH, HEIGHT, PERIOD = 256, 128, 20
FORMATS = ("goo", "lpz", "ctb", "pw0", "cxdlp", "sl1", "zip", "cws", "nanodlp", "uvj", "pwsz")
OF_ONE_PRINTER, FIT = ("pw0", "pwsz"), ("--resample", "--mirror", "none")
WORST_GROWTH = 16  # ten, and room for sorting, for caches and for noise
LEAST_SECONDS = 0.02  # below this, the growth is that of noise

Cases = Iterator[tuple[str, Command]]


def picture(layer: int) -> bytes:
    """A block. In each period there is a void within it, and a speck floats beside it."""
    rows = [bytearray(1 + WIDTH) for _ in range(HEIGHT)]
    for y in range(20, 100):
        rows[y][30:150] = b"\xff" * 120
        if 5 <= layer < 9 and 50 <= y < 60:
            rows[y][70:80] = bytes(10)
        if layer == 12 and 40 <= y < 44:
            rows[y][200:204] = b"\xff" * 4
    return png(rows)


def png(rows: Sequence[bytes | bytearray]) -> bytes:
    """Each row starts with the byte of its filter."""
    header = struct.pack(">IIB4x", len(rows[0]) - 1, len(rows), 8)
    packer = zlib.compressobj()
    packed = b"".join(map(packer.compress, rows)) + packer.flush()
    chunks = (b"IHDR" + header, b"IDAT" + packed, b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def stack_up(program: Path, stack: Path, pictures: Iterable[bytes], layer_height: str = "0.05mm") -> Path:
    most_links = 1000  # some file systems allow few more
    images = stack.with_suffix("")
    images.mkdir()
    written: dict[tuple[bytes, int], Path] = {}
    for layer, data in enumerate(pictures):
        path = images / f"{layer}.png"
        first = written.setdefault((data, layer // most_links), path)
        if first == path:
            path.write_bytes(data)
        else:
            os.link(first, path)
    run_once([program, "convert", images, stack, "--pixel-size", "0.05mm", "--layer-height", layer_height])
    return stack


def make_stack(program: Path, folder: Path, layers: int) -> Path:
    """The layers are thin, since a print that is too tall for its printer is refused."""
    return stack_up(program, folder / "stack.lpz", islice(cycle(map(picture, range(PERIOD))), layers), "0.005mm")


def floating_specks(layers: int) -> Iterable[bytes]:
    """A post, and beside it in each layer a speck that rests on nothing and is graded as an error."""

    def with_speck(left: int) -> bytes:
        row = bytearray(1 + 96)
        row[5:15], row[left : left + 24] = b"\xff" * 10, b"\xff" * 24
        return png([bytes(len(row))] * 4 + [row] * 24 + [bytes(len(row))] * 4)

    return islice(cycle([with_speck(25), with_speck(60)]), layers)


def write_job(path: Path, nodes: list[str], output: str = "") -> Path:
    """Node i is named n<i>, and the last one is written to `output`."""
    lines = [f"node.n{number} = {{{node}}}" for number, node in enumerate(nodes)]
    if output:
        lines.append(f"output = {{from = 'n{len(nodes) - 1}', path = '{output}'}}")
    path.write_text("\n".join(lines))
    return path


def more_layers(program: Path, folder: Path, count: int) -> Cases:
    stack = make_stack(program, folder, count)
    yield "check", ["check", stack, "--json"]
    yield "check --html", ["check", stack, "--html", folder / "page.html"]
    yield "repair", ["repair", stack, "--json", "--output", folder / "repaired.lpz"]
    yield "info --layers", ["info", stack, "--layers", "--json"]
    figures = ["op = 'components', from = 'input'", "op = 'measure', from = 'input'"]
    yield "components, measure", ["run", write_job(folder / "figures.toml", figures), stack, "--report", "-"]
    edit = write_job(folder / "edit.toml", ["op = 'erode', from = 'input', radius = '1px'"], "unused.lpz")
    for extension in FORMATS:
        converted = folder / f"converted.{extension}"
        yield f"convert to {extension}", ["convert", stack, converted, *(FIT if extension in OF_ONE_PRINTER else ())]
        yield f"edit {extension}", ["run", edit, converted, "--output", folder / f"edited.{extension}"]


def more_findings(program: Path, folder: Path, count: int) -> Cases:
    stack = stack_up(program, folder / "specks.lpz", floating_specks(count))
    job = write_job(folder / "job.toml", ["op = 'check', from = 'input'"])
    yield "check", ["check", stack]
    yield "check --json", ["check", stack, "--json"]
    yield "repair", ["repair", stack, "--dry-run"]
    yield "run, with a report", ["run", job, stack, "--report", folder / "report.json"]


def taller_plate(plates: Sequence[Path], _program: Path, folder: Path, count: int) -> Cases:
    stack = plates[count > 1]
    jobs = Path(__file__).with_name("jobs")
    yield "check", ["check", stack]
    yield "graph", ["run", jobs / "graph.toml", stack]
    for name in "erode", "blur":
        output = folder / f"out{stack.suffix}"
        yield name, ["run", jobs / f"{name}.toml", stack, "--output", output]
        output.unlink()


def more_files(program: Path, folder: Path, count: int) -> Cases:
    stack, batch = make_stack(program, folder, PERIOD), folder / "batch"
    batch.mkdir()
    for number in range(count):
        (batch / f"{number}.lpz").write_bytes(stack.read_bytes())
    yield "check", ["check", batch, "--json"]
    job = write_job(folder / "job.toml", ["op = 'invert', from = 'input'"], "out/{name}.lpz")
    files = sorted(batch.iterdir())
    yield "run, one report", ["run", job, *files, "--report", folder / "report.json"]
    yield "run, a report each", ["run", job, *files, "--report", folder / "{name}.json"]


def more_nodes(program: Path, folder: Path, count: int) -> Cases:
    stack = make_stack(program, folder, 5 * PERIOD)
    below = ["input", *(f"n{number}" for number in range(count - 1))]
    graphs = {
        "chain of filters": [
            f"op = '{('erode', 'dilate')[i % 2]}', from = '{source}', radius = '1px'" for i, source in enumerate(below)
        ],
        "chain of pixel nodes": [
            f"op = '{('xor', 'absdiff')[i % 2]}', from = ['{source}', 'input[-{1 + i % 7}]']"
            for i, source in enumerate(below)
        ],
        "side by side": [f"op = 'measure', from = 'input[+{i % 5}]', at = {1 + i // 5}" for i in range(count)],
    }
    for name, nodes in graphs.items():
        output = "" if name == "side by side" else "out.lpz"
        yield name, ["run", write_job(folder / "job.toml", nodes, output), stack]


def measure(program: Path, cases: Callable[[Path, Path, int], Cases], count: int, threads: int) -> dict[str, Run]:
    options = ["--backend", "cpu", "--threads", str(threads)]
    quietly = ["sh", "-c", 'exec "$@" >/dev/null', "sh"]  # reading the output would add to later peaks
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in cases(program, Path(folder), count):
            runs[name] = run_once([*quietly, program, *command, *options], statuses=(0, 1))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--layers", type=int, default=2000)
    parser.add_argument("--findings", type=int, default=20000, help="layers that each have an error")
    parser.add_argument("--plates", type=Path, nargs=2, help="one from plates.py, and one with ten times its --layers")
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    too_steep = []
    tables: list[tuple[str, Callable[[Path, Path, int], Cases], int]] = [
        ("layers", more_layers, args.layers),
        ("findings", more_findings, args.findings),
        ("plates", partial(taller_plate, args.plates), int(args.plates is not None)),
        ("files", more_files, args.files),
        ("nodes", more_nodes, args.nodes),
    ]
    for what, cases, count in tables:
        if not count:
            continue
        few, many = (measure(args.program, cases, size, args.threads) for size in (count, 10 * count))
        rows = [[f"{count} and {10 * count} {what}", "CPU s", "CPU s", "growth", "MB", "MB", "growth"]]
        for name, small in few.items():
            large = many[name]
            time = large.cpu_seconds / max(small.cpu_seconds, LEAST_SECONDS)
            memory = large.peak_mb / small.peak_mb
            seconds = [f"{small.cpu_seconds:.3f}", f"{large.cpu_seconds:.3f}", f"{time:.1f}"]
            rows.append([name, *seconds, f"{small.peak_mb:.0f}", f"{large.peak_mb:.0f}", f"{memory:.1f}"])
            if max(time, memory) > WORST_GROWTH:
                too_steep.append(f"{name} ({what})")
        print_table(rows)
    if too_steep:
        sys.exit(f"These grow faster than their work: {', '.join(too_steep)}")


if __name__ == "__main__":
    main()
