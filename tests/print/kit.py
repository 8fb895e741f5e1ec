"""Writes small goo and SL1 files, runs layerpipe, and works out what a printer would do with a file."""

import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

PROGRAM = Path(sys.argv[1], "layerpipe").resolve()
SHARED = Path(os.environ.get("LP_SHARED", "../shared")).resolve()
MAGIC, HEADER_SIZE = b"\x07\0\0\0DLP\0", 195477
WAITS = "wait_before_cure_s", "wait_after_cure_s", "wait_after_lift_s"
# One name for each way of holding settings. Small screens keep it quick, so printers are given only where needed.
PLAIN = "goo ctb cbddlp phz fdg pwc cxdlp cxdlpv4 sl1 zip cws xml.cws nanodlp uvj lpz"
PRINTERS = {"4.ctb": "Mars 2 Pro", "aes.ctb": "Mars 3", "pw0": "Photon Zero", "pwmo": "Photon Mono", "pm7m": "M7 Max"}
FORMATS = [*PLAIN.split(), *PRINTERS]

Move = tuple[float, float, float, float]  # mm, mm/min, and the same for the second stage
Box = tuple[int, int, int, int]  # x, y, width, height
Result = subprocess.CompletedProcess[str]


class Skipped(Exception):
    pass


@dataclass
class Cycle:
    exposure: float = 2.5
    lift: Move = (6, 60, 0, 0)
    retract: Move = (6, 150, 0, 0)
    waits: tuple[float, float, float] = (1, 0, 0)  # in the order of WAITS
    light_off: float = 0
    pwm: int = 255
    z: float = 0
    boxes: list[Box] | None = None  # None: an L at the middle of the screen


@dataclass
class Goo:
    layers: int = 16
    size: tuple[int, int] = (96, 96)
    pitch: tuple[float, float] = (0.05, 0.05)
    machine: str = "test"
    mirror: tuple[int, int] = (1, 0)
    bottom_layers: int = 3
    transition: int = 0
    flag: bool = False
    bottom: Cycle = field(default_factory=lambda: Cycle(30))
    normal: Cycle = field(default_factory=Cycle)
    edit: Callable[[int, Cycle], Cycle] = lambda _, cycle: cycle  # changes a layer's record

    def record(self, i: int) -> Cycle:
        fade = min(max(i - self.bottom_layers + 1, 0) / (self.transition + 1), 1)
        exposure = self.bottom.exposure + fade * (self.normal.exposure - self.bottom.exposure)
        own = self.bottom if i < self.bottom_layers else self.normal
        return self.edit(i, replace(own, exposure=exposure, z=0.05 * (i + 1)))

    def codes(self, boxes: list[Box] | None) -> bytes:
        width, height = self.size
        x, y = width // 2, height // 2
        boxes = [(x - 20, y - 20, 10, 30), (x - 20, y + 10, 25, 10)] if boxes is None else boxes
        edges = [
            row * width + left + side for left, top, w, h in boxes for row in range(top, top + h) for side in (0, w)
        ]
        ends, out = [0, *edges, width * height], b""
        for i, (start, end) in enumerate(zip(ends, ends[1:], strict=False)):
            if end > start:
                out += bytes([i % 2 * 0xC0 | 0x30 | (end - start) & 15]) + ((end - start) >> 4).to_bytes(3, "big")
        return b"\x55" + out + bytes([~sum(out) & 255])

    def save(self, path: str) -> str:
        low, usual, name = self.bottom, self.normal, self.machine.encode()
        data = b"V3.0" + MAGIC + struct.pack(">32s24s24s32s32s32s3H", b"kit", b"1", b"", name, name, b"resin", 8, 1, 0)
        data += bytes(2 * 116 * 116) + b"\r\n" + bytes(2 * 290 * 290) + b"\r\n"
        display = [side * pitch for side, pitch in zip(self.size, self.pitch, strict=True)]
        data += struct.pack(">IHH2B5f", self.layers, *self.size, *self.mirror, *display, 200, 0.05, usual.exposure)
        waits = [cycle.waits[k] for cycle in (low, usual) for k in (1, 2, 0)]
        data += struct.pack(">B8fI", not usual.light_off, usual.light_off, *waits, low.exposure, self.bottom_layers)
        moves = [v for k in (0, 2) for m in (low.lift, usual.lift, low.retract, usual.retract) for v in m[k : k + 2]]
        data += struct.pack(">16f2HB", *moves, low.pwm, usual.pwm, self.flag)
        data += struct.pack(">I3f8sIBH", 100, 0, 0, 0, b"$", HEADER_SIZE, 1, self.transition)
        for own in map(self.record, range(self.layers)):
            codes, rests = self.codes(own.boxes), (own.light_off, *own.waits[1:], own.waits[0])
            data += struct.pack(">H15fH", 0, 200, own.z, own.exposure, *rests, *own.lift, *own.retract, own.pwm)
            data += b"\r\n" + struct.pack(">I", len(codes)) + codes + b"\r\n"
        Path(path).write_bytes(data + b"\0\0\0" + MAGIC)
        return path


def profile_sl1(path: str, fade: int, notes: list[str]) -> str:
    """An SL1 for a screen of 3840 x 2400, as PrusaSlicer writes it with a profile for another maker's printer."""
    config = dict(action="print", expTime=2, expTimeFirst=30, jobDir="p", layerHeight=0.05, numFade=fade)
    config |= dict(numFast=12, numSlow=0, printerModel="SL1")
    slicer = dict(display_pixels_x=3840, display_pixels_y=2400, display_width=134.4, display_height=84)
    slicer |= dict(display_mirror_x=1, display_mirror_y=0, faded_layers=fade, printer_notes="\\n".join(notes))
    rows = bytes(3841) * 1200 + (bytes(1900) + b"\xff" * 41 + bytes(1900)) * 40 + bytes(3841) * 1160
    chunks = b"IHDR" + struct.pack(">2I5B", 3840, 2400, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(rows, 1), b"IEND"
    png = b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    with zipfile.ZipFile(path, "w") as archive:
        for name, keys in ("config.ini", config), ("prusaslicer.ini", slicer):
            archive.writestr(name, "".join(f"{key} = {value}\n" for key, value in keys.items()))
        for i in range(12):
            archive.writestr(f"p{i:05}.png", png)
    return path


def real(name: str) -> str:
    if not (SHARED / "real" / name).exists():
        raise Skipped(f"{SHARED} is not there")
    return str(SHARED / "real" / name)


def run(*words: str) -> Result:
    return subprocess.run([PROGRAM, *words, "--backend", "cpu"], capture_output=True, text=True)


def done(result: Result) -> Result:
    assert result.returncode in (0, 1), f"{result.args[1:]} exited {result.returncode}: {result.stderr}"
    return result


def refused(result: Result, words: str) -> None:
    assert result.returncode in (2, 3) and words in result.stderr, f"exited {result.returncode}: {result.stderr}"


def convert(source: str, output: str, *options: str) -> str:
    done(run("convert", source, output, *options))
    return output


def edit(source: str, output: str, *options: str, **keys: object) -> Result:
    """Runs one node, by default a `settings` node on the input."""
    node = {"op": "settings", "from": "input"} | keys
    Path("job.toml").write_text("[node.a]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in node.items()))
    return run("run", "job.toml", source, "-o", output, *options)


def info(path: str) -> Any:
    return json.loads(done(run("info", "--json", "--layers", path)).stdout)


def goo_moves(path: str) -> list[tuple[float, ...]]:
    """Both lifts and both retracts, as mm and mm/min: the header's bottom and normal, then each layer's."""
    data = Path(path).read_bytes()
    header, at = struct.unpack_from(">16f", data, 195377), HEADER_SIZE
    moves = [tuple(header[role + k + j] for k in (0, 8, 4, 12) for j in (0, 1)) for role in (0, 2)]
    for _ in range(struct.unpack_from(">I", data, 195310)[0]):
        moves.append(struct.unpack_from(">8f", data, at + 30))
        at += 72 + struct.unpack_from(">I", data, at + 66)[0]
    return moves


@dataclass
class Followed:
    """What a printer does on one layer. None: the format leaves that to the printer."""

    exposure: float
    lift: float | None
    rest: float | None
    peel_speed: float | None
    landing_speed: float | None


def follow_cycle(stated: dict[str, float | None]) -> Followed:
    of = {key: value or 0 for key, value in stated.items()}
    lift = of["lift_mm"] + of["lift2_mm"]
    assert of["retract2_mm"] <= lift + 0.01, f"it retracts further than it lifts: {stated}"
    moves = [(of[f"{move}_mm"], stated[f"{move}_mm_min"]) for move in ("lift", "lift2", "retract2")]
    moves.append((lift - of["retract2_mm"], stated["retract_mm_min"]))
    assert all(speed is None or speed >= 1 for mm, speed in moves if mm > 0.06), f"a move has no speed: {stated}"
    travel = sum(60 * mm / speed for mm, speed in moves if speed and speed >= 1)
    rests = any(stated[key] is not None for key in ("light_off_s", *WAITS))
    return Followed(
        of["exposure_s"],
        None if stated["lift_mm"] is None else lift,
        max(sum(of[key] for key in WAITS), of["light_off_s"] - travel) if rests else None,
        stated["lift_mm_min"],
        stated["retract2_mm_min" if of["retract2_mm"] else "retract_mm_min"],
    )


def follow(path: str) -> list[Followed]:
    """Each layer as it will print, worked out here from the numbers that the file states."""
    stated, plan = info(path), []
    bottom, normal = stated["bottom"], stated["normal"]
    for i, layer in enumerate(stated["layers"]):
        cycle = {key: layer[key] for key in normal}
        if stated["per_layer_flag"] is False:
            own = bottom if i < stated["bottom_layers"] else normal
            fade = min(max(i - stated["bottom_layers"] + 1, 0) / (stated["transition_layers"] + 1), 1)
            cycle = {key: normal[key] if own[key] is None else own[key] for key in normal}
            cycle["exposure_s"] = bottom["exposure_s"] + fade * (normal["exposure_s"] - bottom["exposure_s"])
        if stated["format"] == "goo30":
            cycle |= dict.fromkeys(["light_off_s"] if Path(path).read_bytes()[195340] else WAITS, 0)
        plan.append(follow_cycle(cycle))
    return plan
