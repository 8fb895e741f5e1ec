#!/usr/bin/python3
"""Random plans through every pair of formats, with random edits. Each result must be a valid plan with the same
exposures, lifts and rests, or differ harmlessly and say so, or be refused.

Usage: run-property.py BUILD_FOLDER [SEED...]
"""

import os
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

from kit import FORMATS, PRINTERS, SHARED, Cycle, Followed, Goo, Result, edit, follow, goo_moves, info, run

LAYERS = 12


def random_cycle(dice: random.Random, exposure: float) -> Cycle:
    first, second = dice.choice([2, 3.5, 6]), dice.choice([0, 0, 4])
    last = dice.choice([0, 1.5]) if second else 0
    lift = first, dice.choice([40, 60, 90]), second, second and 180
    waits = dice.choice([0, 0.5, 2]), dice.choice([0, 0, 1]), dice.choice([0, 0, 0.5])
    return Cycle(exposure, lift, (first + second - last, dice.choice([150, 240]), last, last and 60), waits)


def random_goo(dice: random.Random) -> Goo:
    normal = random_cycle(dice, dice.choice([1.8, 2.5, 8]))
    bottom = replace(dice.choice([normal, random_cycle(dice, 0)]), exposure=dice.choice([20, 35]))
    if dice.random() < 0.25:
        normal.light_off = bottom.light_off = dice.choice([1, 20])
    odd, odd_layer = replace(random_cycle(dice, dice.choice([normal.exposure, 5])), light_off=normal.light_off), 9
    varies = dice.random() < 0.4  # with the flag clear, that is a record which the printer ignores

    def record(i: int, own: Cycle) -> Cycle:
        return replace(odd, z=own.z) if varies and i == odd_layer else own

    counts = dict(bottom_layers=dice.randint(1, 4), transition=dice.choice([0, 0, 3]))
    return Goo(LAYERS, flag=dice.random() < 0.4, bottom=bottom, normal=normal, edit=record, **counts)


def write(source: str, stem: str, kind: str, keys: dict[str, object]) -> tuple[str, Result]:
    path, printer = f"{stem}.{kind}", PRINTERS.get(kind)
    if not keys:
        options = ["--printer", printer, "--resample", "--mirror", "none"] if printer else []
        return path, run("convert", source, path, *options)
    return path, edit(source, path, **keys)


def compare(wanted: list[Followed], path: str, said: str, lets_go: bool = False) -> list[Followed]:
    """`said` are the warnings. A patch `lets_go` of a bottom value that its header has no room for."""
    got = follow(path)
    assert len(got) == len(wanted)
    for i, (was, now) in enumerate(zip(wanted, got, strict=True)):
        where = f"{path}, layer {i}: {was} became {now}; {said!r}"
        assert now.exposure > 0 and (now.lift is None or now.lift >= 1), where
        if abs(now.exposure - was.exposure) > 0.02:  # only a ramp may change its shape
            fades = path.endswith("sl1") and 0 < i < 8
            assert "exposure_s" in said and (fades or now.exposure > was.exposure - 0.5 and i < 8), where
        shared = lets_go and i < 8
        if was.lift is not None and now.lift is not None and abs(now.lift - was.lift) > 0.02:
            assert "lift_mm " in said and (now.lift > was.lift or shared), where
        if was.rest is not None and abs((now.rest or 0) - was.rest) > 0.03:
            assert "rest" in said and (now.rest is None or now.rest > was.rest or shared), where
        for old, new in (was.peel_speed, now.peel_speed), (was.landing_speed, now.landing_speed):
            assert not (old and new) or new <= max(old, 60 * path.endswith("cxdlp")) + 0.5 or shared, where
    if path.endswith("goo"):
        assert all(abs(m[0] + m[2] - m[4] - m[6]) < 0.01 for m in goo_moves(path)), f"{path}: {goo_moves(path)}"
    return got


def compare_with_oracle(path: str, plan: list[Followed]) -> None:
    if path.endswith("lpz") or not (SHARED / "oracle").is_dir():
        return
    from show import read

    stack = read(Path(path))
    assert all(abs(a - b.exposure) <= 0.02 for a, b in zip(stack.exposure_s, plan, strict=True)), path
    of = stack.settings
    lift = of.get("WaitHeight", of.get("lift_mm"))  # each the whole lift, but goo's
    if lift is not None and not path.endswith("goo") and len({layer.lift for layer in plan[5:]}) == 1:
        assert abs(lift - (plan[-1].lift or 0)) < 0.02, f"{path}: the oracle reads a lift of {lift}"


def random_edit(dice: random.Random, path: str, plan: list[Followed]) -> tuple[dict[str, object], list[Followed]]:
    """The keys of a settings node, and the plan that they should give."""
    about, role = info(path), dice.choice(["bottom", "normal"])
    count = about["bottom_layers"]
    own = range(count) if role == "bottom" else range(count, LAYERS)
    result = [replace(layer) for layer in plan]
    key = dice.choice(["exposure_s", "lift_mm", "wait_before_cure_s"])
    value = dict(exposure_s=28 if role == "bottom" else 3, lift_mm=7, wait_before_cure_s=4)[key]
    for i in own:
        stated = about[role] if about["per_layer_flag"] is False else about["layers"][i]
        if key == "lift_mm":
            result[i].lift = value + (stated["lift2_mm"] or 0)
            result[i].peel_speed = result[i].landing_speed = None
        elif key == "wait_before_cure_s":
            others = (stated["wait_after_cure_s"] or 0) + (stated["wait_after_lift_s"] or 0)
            result[i].rest = value + (0 if about["normal"]["light_off_s"] else others)
    if key == "exposure_s":
        high, low = plan[0].exposure, plan[-1].exposure
        ramp = [i for i in range(count, 8) if low + 0.02 < plan[i].exposure < high - 0.02]
        for i in own:
            result[i].exposure = value
        for step, i in enumerate(ramp, 1):
            result[i].exposure = result[0].exposure + (result[-1].exposure - result[0].exposure) * step / (
                len(ramp) + 1
            )
    return {"layers": role, key: value}, result


def try_pair(seed: int, first: str, second: str, tally: Counter[str]) -> None:
    dice = random.Random(seed)
    path = random_goo(dice).save("source.goo")
    plan = follow(path)
    for step, kind in ("first", first), ("edit", first), ("second", second):
        keys, wanted = random_edit(dice, path, plan) if step == "edit" else ({}, plan)
        written, result = write(path, step, kind, keys)
        assert result.returncode in (0, 2, 3) and Path(written).exists() == (result.returncode == 0), result
        tally["refused" if result.returncode else "written"] += 1
        if result.returncode:
            assert "cannot hold" not in result.stderr, f"only reading back found this out: {keys} {result.stderr}"
            continue
        plan = compare(wanted, written, result.stderr, step == "edit")
        if Path(written).suffix != Path(path).suffix:  # a patch may keep records that the printer ignores
            compare_with_oracle(written, plan)
        path = written


def main() -> int:
    sys.path.insert(0, str(SHARED / "oracle"))
    if not (SHARED / "oracle").is_dir():
        print(f"skipped the comparison with the independent readers: {SHARED} is not there")
    pairs = list(product(FORMATS, repeat=2))
    rounds = max(int(os.environ.get("LP_TEST_EFFORT", 100)) // 100, 1)
    tally: Counter[str] = Counter()
    for seed in map(int, sys.argv[2:] or range(rounds * len(pairs))):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                try_pair(seed, *pairs[seed % len(pairs)], tally)
            except AssertionError as error:
                tally["wrong"] += 1
                print(f"FAIL seed {seed}, {pairs[seed % len(pairs)]}: {error}")
    print(f"{tally['written']} files written, {tally['refused']} refused, {tally['wrong']} wrong")
    return tally["wrong"] > 0 or tally["refused"] > tally["written"] / 5


if __name__ == "__main__":
    sys.exit(main())
