"""Slice files for the service's tests."""

import random
import struct

MAGIC = b"\x07\0\0\0DLP\0"
SIDE = 96


def run_code(length, white):
    kind = 0xC0 if white else 0
    if length < 16:
        return bytes([kind | length])
    return bytes([kind | 0x30 | length & 15]) + (length >> 4).to_bytes(3, "big")


def goo(side, layers):
    """A GOO V3.0 file with pixels and layers of 0.05 mm. Each layer is its run codes."""
    head = b"V3.0" + MAGIC + bytes(176) + struct.pack(">3H", 8, 1, 0)
    head += bytes(2 * 116 * 116) + b"\r\n" + bytes(2 * 290 * 290) + b"\r\n"
    head += struct.pack(">IHH2x5f", len(layers), side, side, side / 20, side / 20, 220, 0.05, 2.5)
    head += struct.pack(">B8fI", 1, *[0] * 7, 30, 1)  # no waits, and one bottom layer of 30 s
    head += struct.pack(">16f2HB", *[6, 60] * 4, *[0] * 8, 255, 255, 0) + bytes(24)
    parts = [head, struct.pack(">IBH", len(head) + 7, 1, 0)]
    framed = {codes: b"\x55" + codes + bytes([~sum(codes) & 255]) for codes in set(layers)}
    for index, codes in enumerate(layers):
        exposure = 2.5 if index else 30
        parts.append(struct.pack(">H15fH", 0, 220, (index + 1) / 20, exposure, *[0] * 4, *[6, 60, 0, 0] * 2, 255))
        parts += [b"\r\n", struct.pack(">I", len(framed[codes])), framed[codes], b"\r\n"]
    return b"".join([*parts, b"\0\0\0" + MAGIC])


def layer_of(squares):
    """From (x, y, side) squares that do not overlap."""
    codes, at = b"", 0
    for start, length in sorted(((y + row) * SIDE + x, side) for x, y, side in squares for row in range(side)):
        codes += (run_code(start - at, False) if start > at else b"") + run_code(length, True)
        at = start + length
    return codes + run_code(SIDE * SIDE - at, False)


def part(floating=0, layers=12):
    """A pillar, and a cube of `floating` pixels a side that hangs in the air."""
    cube = [(50, 50, floating)]
    return goo(SIDE, [layer_of([(30, 30, 10)] + cube * (3 <= z < 3 + floating)) for z in range(layers)])


CLEAN, SPECK, WARNING, ERROR = part(), part(2), part(4), part(9)


def dust(count):
    """`count` specks, which make a long report."""
    specks = [(4 + 2 * (i % 44), 44 + 2 * (i // 44), 1) for i in range(count)]
    return goo(SIDE, [layer_of([(30, 30, 10)] + specks * (z == 2)) for z in range(4)])


def slow(layers):
    """Stripes that move from layer to layer, which are much to decode and to link."""
    side = 1024
    stripes = [run_code(2, white) + run_code(2, not white) for white in (True, False)]
    plate, count = run_code(side * side, True), side * side // 4
    return goo(side, [plate if z % 3 == 0 else stripes[z % 2] * count for z in range(layers)])


SLOW = slow(75)  # long enough for a test to catch an engine at it


def damaged(seed):
    dice = random.Random(seed)
    wrong_sum = bytearray(ERROR)
    wrong_sum[-14] ^= 1
    cut = ERROR[: dice.randrange(1, len(ERROR) - 20)]
    return dice.choice([cut, bytes(wrong_sum), dice.randbytes(dice.randrange(1, 5000)), b""])
