#!/usr/bin/python3
"""Print plans that are easy to get wrong, through the command line. Usage: run-cases.py BUILD_FOLDER [NAME...]"""

import json
import os
import struct
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from kit import Box, Cycle, Goo, Skipped, convert, done, edit, follow, goo_moves, info, profile_sl1, real, refused, run

CASES: list[Callable[[], None]] = []
TWO_STAGES = Cycle(lift=(2, 60, 6, 180), retract=(5, 240, 3, 50))
SATURN_3 = Goo(6, (11520, 5120), (0.019, 0.024), "ELEGOO Saturn 3")


def case(test: Callable[[], None]) -> None:
    CASES.append(test)


def near(seen: Iterable[float | None], right: list[float]) -> None:
    start = list(seen)[: len(right)]
    assert all(a is not None and abs(a - b) <= 0.02 for a, b in zip(start, right, strict=True)), f"{start}, not {right}"


def exposures(path: str, right: list[float]) -> None:
    """Both as the printer follows them and as the layers' records state them."""
    near((layer.exposure for layer in follow(path)), right)
    near((layer["exposure_s"] for layer in info(path)["layers"]), right)


def tilting(speed: float = 0.05, machine: str = "ELEGOO Saturn 4 Ultra") -> str:
    normal = Cycle(lift=(0.05, speed, 0, 0), retract=(0.05, speed, 0, 0))
    return replace(SATURN_3, machine=machine, normal=normal, bottom=replace(normal, exposure=30)).save("a.goo")


def with_dummy() -> str:
    def record(i: int, own: Cycle) -> Cycle:
        dummy = Cycle(0.01, waits=(0, 0, 0), pwm=1, boxes=[(48, 48, 1, 1)])
        return replace(own if i else dummy, z=0.05 * max(i, 1))

    return Goo(bottom_layers=4, flag=True, bottom=Cycle(30, waits=(30, 0, 0)), edit=record).save("a.goo")


def bare_pngs() -> str:
    (Path(convert(Goo().save("a.goo"), "pngs")) / "layerpipe.json").unlink()
    return "pngs"


def chain(source: str, output: str, *nodes: str) -> None:
    """Runs `settings` nodes with these keys, each on the one before."""
    names = ["input", *(f"n{i}" for i in range(len(nodes)))]
    lines = [f"node.{names[i + 1]} = {{op = 'settings', from = '{names[i]}', {keys}}}" for i, keys in enumerate(nodes)]
    Path("job.toml").write_text("\n".join([*lines, f"output.from = '{names[-1]}'"]))
    done(run("run", "job.toml", source, "-o", output, "--pixel-size", "0.05"))


def settings_findings(path: str, *options: str) -> list[Any]:
    report = json.loads(done(run("check", "--json", path, *options)).stdout)
    return [finding["severity"] for finding in report["findings"] if finding["kind"] == "settings"]


# ---- Edits ----


@case
def the_retracts_follow_a_lower_lift() -> None:
    done(edit(Goo(normal=TWO_STAGES).save("a.goo"), "b.goo", layers="normal", lift_mm=1, lift2_mm=1))
    assert {(m[0] + m[2], m[4] + m[6]) for m in goo_moves("b.goo")} == {(6, 6), (2, 2)}


@case
def a_new_stage_has_a_speed() -> None:
    done(edit(Goo().save("a.goo"), "b.goo", lift2_mm=2, retract2_mm=1))
    assert set(goo_moves("b.goo")) == {(6, 60, 2, 60, 7, 150, 1, 150)}


@case
def the_ramp_follows_the_bottom_exposure() -> None:
    source = Goo(normal=Cycle(2), bottom_layers=2, transition=3, flag=True).save("a.goo")
    for name in source, convert(source, "a.zip"), convert(source, "a.uvj"), convert(source, "a.phz"):
        done(edit(name, "b" + name[1:], layers="bottom", exposure_s=14))
        exposures("b" + name[1:], [14, 14, 11, 8, 5, 2])


@case
def the_ramp_follows_the_normal_exposure() -> None:
    source = Goo(bottom=Cycle(20), normal=Cycle(2.1), bottom_layers=2, transition=2).save("a.goo")
    done(edit(source, "b.goo", layers="normal", exposure_s=5))
    exposures("b.goo", [20, 20, 15, 10, 5])


@case
def bottom_layers_can_be_given_to_a_file_that_has_none() -> None:
    done(edit(Goo(bottom_layers=0).save("a.goo"), "b.goo", bottom_layers=2, layers="bottom", exposure_s=20))
    exposures("b.goo", [20, 20, 2.5])


@case
def exposures_by_area_leave_the_transition() -> None:
    keys = dict(op="settings-by-area", setting="exposure_s", points=[[0, 3], [9, 3]], layers="normal")
    done(edit(Goo(transition=2).save("a.goo"), "b.goo", **keys))
    exposures("b.goo", [30, 30, 30, 21, 12, 3])


@case
def an_input_with_no_exposures_gets_bottom_layers_whatever_the_job_sets() -> None:
    source, bottom, normal = bare_pngs(), "layers = 'bottom', exposure_s = 25", "layers = 'normal', exposure_s = 3"
    for nodes, right in (
        ([normal], [30] * 5 + [3]),
        ([bottom], [25] * 5 + [2.5]),
        ([bottom, normal], [25] * 5 + [3]),
        ([normal + ", bottom_layers = 2, transition_layers = 2"], [30, 30, 21, 12, 3]),
        (["layers = '0..1', exposure_s = 20"], [20, 20, 2.5]),
    ):
        chain(source, "b.ctb", *nodes)
        exposures("b.ctb", right)


@case
def an_edit_that_weakens_or_misses_the_bottom_layers_warns() -> None:
    assert "may not stick" in done(edit(Goo().save("a.goo"), "b.goo", exposure_s=2.3)).stderr
    assert "may not stick" in done(edit("a.goo", "b.goo", bottom_layers=0)).stderr
    assert not done(edit("b.goo", "c.goo", lift_mm=7)).stderr
    assert "no bottom layers" in done(edit("b.goo", "c.goo", layers="bottom", exposure_s=20)).stderr


@case
def the_delay_that_is_set_last_takes_over() -> None:
    chain(Goo().save("a.goo"), "b.goo", "wait_before_cure_s = 2", "light_off_s = 20", "wait_before_cure_s = 3")
    assert {layer.rest for layer in follow("b.goo")} == {3}


@case
def a_lower_normal_lift_leaves_the_bottom_layers_their_rest() -> None:
    source = Goo(bottom=Cycle(30, light_off=12), normal=Cycle(light_off=12)).save("a.goo")
    done(edit(source, "b.goo", layers="normal", lift_mm=3))
    near((layer.rest for layer in follow("b.goo")), [3.6] * 16)
    done(edit(source, "b.goo", layers="normal", light_off_s=14))
    assert info("b.goo")["normal"]["light_off_s"] == 14


@case
def a_new_lift_invents_no_speeds() -> None:
    assert not done(edit(convert(Goo().save("a.goo"), "a.nanodlp"), "b.nanodlp", lift_mm=8)).stderr
    like = Goo(normal=Cycle(lift=(5, 40, 0, 0), retract=(5, 90, 0, 0))).save("like.goo")
    done(edit("a.nanodlp", "b.goo", "--set", f"output.like={like}", lift_mm=8))
    assert goo_moves("b.goo")[-1] == (8, 40, 0, 0, 8, 90, 0, 0)


@case
def no_layer_takes_the_place_of_a_dropped_dummy_layer() -> None:
    def record(i: int, own: Cycle) -> Cycle:
        return replace(own if i else Cycle(0.01, pwm=1), z=0.05 * max(i, 1), boxes=None if i > 3 else [])

    done(run("repair", Goo(bottom_layers=4, flag=True, edit=record).save("a.goo"), "-o", "b.goo", "--drop-empty"))
    exposures("b.goo", [30, 30, 30, 2.5])
    assert info("b.goo")["bottom_layers"] == 3


@case
def settings_after_a_repair_reach_the_layers_that_come_down() -> None:
    hollow = Goo(transition=2, flag=True, edit=lambda i, own: replace(own, boxes=None if i > 1 else []))
    for keys, right in (
        ("layers = 'bottom', exposure_s = 11.5", [11.5, 11.5, 11.5, 8.5, 5.5, 2.5]),
        ("layers = 'normal', exposure_s = 3", [30, 30, 30, 21, 12, 3]),
        ("bottom_layers = 1, transition_layers = 0", [30, 2.5, 2.5, 2.5, 2.5, 2.5]),
    ):
        Path("job.toml").write_text(
            "node.r = {op = 'repair', from = 'input', drop_empty = true}\n"
            f"node.s = {{op = 'settings', from = 'r', {keys}}}\noutput.from = 's'"
        )
        done(run("run", "job.toml", hollow.save("a.goo"), "-o", "b.goo"))
        exposures("b.goo", right)


@case
def a_move_that_loses_its_second_lift_still_lands_slowly() -> None:
    source = Goo(normal=TWO_STAGES).save("a.goo")
    for name in convert(source, "a.pwc"), convert(source, "a.pm7m", "--resample"):
        done(edit(name, "b" + name[1:], lift2_mm=0))
        top = follow("b" + name[1:])[-1]
        assert (top.lift, round(top.landing_speed or 0)) == (2, 50), top


@case
def a_light_off_delay_keeps_its_rest_under_a_higher_lift() -> None:
    done(edit(convert(Goo().save("a.goo"), "a.ctb"), "b.ctb", lift_mm=9))
    assert {(layer.lift, round(layer.rest or 0, 2)) for layer in follow("b.ctb")} == {(9, 1)}


@case
def ignored_records_are_put_right_before_the_flag_is_set() -> None:
    source = Goo(edit=lambda i, own: replace(own, exposure=19) if i == 4 else own).save("a.goo")
    done(edit(source, "b.goo", layers="6..6", lift_mm=8, per_layer_flag=True))
    exposures("b.goo", [30, 30, 30, 2.5, 2.5])


@case
def an_edit_passes_over_the_dummy_layer() -> None:
    done(edit(with_dummy(), "b.goo", layers="bottom", exposure_s=25))
    exposures("b.goo", [0.01, 25, 25, 25, 2.5])


@case
def the_placeholders_of_a_tilting_vat_cannot_be_edited() -> None:
    for machine in "ELEGOO Saturn 4 Ultra", "unknown":
        refused(edit(tilting(machine=machine), "b.goo", lift_mm=6, lift_mm_min=60), "tilts")
        done(edit("a.goo", "b.goo", exposure_s=3, layers="normal"))
        assert goo_moves("b.goo") == goo_moves("a.goo")
    done(edit("a.goo", "b.goo", "--set", "output.printer=Saturn 3", lift_mm=7))
    assert set(goo_moves("b.goo")) == {(7, 60, 0, 0, 7, 150, 0, 0)}
    done(edit("a.goo", "b.goo", "--set", "output.printer=Saturn 3", lift2_mm=2))
    assert set(goo_moves("b.goo")) == {(6, 60, 2, 60, 8, 150, 0, 0)}
    refused(edit("a.goo", "b.goo", "--set", "output.printer=Saturn 3", lift_mm=0.3), "too little to peel")


@case
def an_edit_that_cannot_print_is_refused() -> None:
    source = Goo().save("a.goo")
    for name in source, convert(source, "a.ctb"), convert(source, "a.zip"), convert(source, "a.cxdlp"):
        refused(edit(name, "b" + name[1:], layers="normal", exposure_s=0), "nothing would cure")
        refused(edit(name, "b" + name[1:], pwm=0), "pwm")
        refused(edit(name, "b" + name[1:], lift_mm=0.05), "too little to peel")
    refused(edit(source, "b.goo", retract2_mm=9), "into the screen")
    assert not list(Path().glob("b.*"))


@case
def an_old_fault_stops_a_conversion_but_no_unrelated_edit() -> None:
    source = Goo(normal=Cycle(retract=(9, 0, 0, 0))).save("a.goo")
    done(edit(source, "b.goo", layers="normal", exposure_s=3))
    assert goo_moves("b.goo") == goo_moves(source)
    refused(run("convert", source, "b.ctb"), "retract_mm_min is 0")
    done(edit(source, "b.goo", retract_mm_min=150))
    assert set(goo_moves("b.goo")) == {(6, 60, 0, 0, 6, 150, 0, 0)}


@case
def a_job_never_sets_the_flag_of_goo_unasked() -> None:
    source = convert(Goo().save("a.goo"), "a.zip")
    refused(edit(source, "b.goo", layers="5..6", lift_mm=9), "per_layer_flag = true")
    done(edit(source, "b.goo", layers="5..6", lift_mm=9, per_layer_flag=True))
    near((layer.lift for layer in follow("b.goo")), [6, 6, 6, 6, 6, 9, 9, 6])


@case
def a_settings_node_that_reaches_no_output_is_refused() -> None:
    Path("job.toml").write_text(
        "node.s = {op = 'settings', from = 'input', exposure_s = 3}\n"
        "node.m = {op = 'min', from = ['input', 's']}\noutput.from = 'm'"
    )
    refused(run("run", "job.toml", Goo().save("a.goo"), "-o", "b.goo"), "output")


@case
def a_constant_does_not_pass_through() -> None:
    refused(edit(Goo().save("a.goo"), "b.goo", op="multiply", layers="normal", **{"from": [200, "input"]}), "layers")


# ---- Reading the plan ----


@case
def with_the_flag_clear_the_header_is_converted() -> None:
    stale = Goo(bottom=Cycle(20), normal=Cycle(2), bottom_layers=2, transition=2)
    source = replace(stale, edit=lambda i, own: replace(own, exposure=19) if i in (2, 3) else own).save("a.goo")
    for name in "b.zip", "b.ctb", "b.uvj", "folder":
        exposures(convert(source, name), [20, 20, 14, 8, 2])
    exposures(convert(convert(source, "b.lpz"), "c.zip"), [20, 20, 14, 8, 2])


@case
def the_fade_of_a_profile_for_another_printer_counts_bottom_layers() -> None:
    notes = ["FILEFORMAT_PWMA", "START_CUSTOM_VALUES", "TransitionLayerCount_4", "LiftHeight_7", "END_CUSTOM_VALUES"]
    exposures(convert(profile_sl1("a.sl1", 5, notes), "b.pwma"), [30] * 5 + [24.4, 18.8, 13.2, 7.6, 2])
    assert follow("b.pwma")[8].lift == 7
    done(edit("a.sl1", "b.sl1", bottom_layers=2, transition_layers=1, lift_mm=8))
    exposures("b.sl1", [30, 30, 16, 2])
    assert "Count_1\\nLiftHeight_8" in zipfile.ZipFile("b.sl1").read("prusaslicer.ini").decode()
    exposures(profile_sl1("a.sl1", 5, []), [30, 23, 16, 9, 2])


@case
def a_dummy_layer_gives_no_bottom_exposure() -> None:
    source = with_dummy()
    for name in "b.sl1", "b.cxdlp", "b.nanodlp", "b.pwc":
        first = info(convert(source, name))["layers"][0]
        assert (first["exposure_s"], first["z_mm"], first["lit_pixels"]) == (30, 0.05, 550), (name, first)
    exposures(convert(source, "b.ctb"), [0.01, 30, 30, 30, 2.5])
    assert not settings_findings(source)


@case
def a_header_that_lacks_a_speed_takes_that_of_its_layers() -> None:
    bottom = Cycle(30, retract=(6, 0, 0, 0))
    own = Goo(flag=True, bottom=bottom, edit=lambda _, cycle: replace(cycle, retract=(6, 150, 0, 0))).save("a.goo")
    for source, options in (
        (convert(own, "a.ctb"), ()),
        (real("unknown-ctbaes4-mars3-bolts.ctb"), ("--printer", "Mars 5")),
    ):
        convert(source, "b.goo", *options)
        assert all(m[k + 1] > 0 for m in goo_moves("b.goo") for k in (0, 2, 4, 6) if m[k] > 0)
        assert not info("b.goo")["per_layer_flag"]


# ---- Translating it ----


@case
def a_rest_becomes_a_light_off_delay_and_back() -> None:
    bottom, normal = (
        Cycle(30, (5, 90, 0, 0), (5, 150, 0, 0), (20, 0, 0)),
        Cycle(2, (5, 120, 0, 0), (5, 150, 0, 0), (2, 0, 0)),
    )
    about = info(convert(Goo(bottom=bottom, normal=normal).save("a.goo"), "b.ctb"))
    near((about[role]["light_off_s"] for role in ("bottom", "normal")), [25.33, 6.5])
    about = info(convert("b.ctb", "c.goo"))
    near((about[role]["wait_before_cure_s"] for role in ("bottom", "normal")), [20, 2])


@case
def a_light_off_delay_includes_moves_that_the_format_leaves_to_the_printer() -> None:
    source, like = Goo(6, (1440, 2560), (0.04725, 0.04725)).save("a.goo"), real("anycubic-photon1-photon-smilie.photon")
    near([info(convert(source, "b.photon", "--like", like))["normal"]["light_off_s"]], [9.4])


@case
def two_stages_become_one_that_is_slow_near_the_film() -> None:
    source = Goo(normal=TWO_STAGES).save("a.goo")
    assert info(convert(source, "b.nanodlp"))["normal"]["lift_mm"] == 8
    top = follow(convert(source, "b.ctb"))[-1]
    assert (top.lift, top.peel_speed, top.landing_speed) == (8, 60, 50), top


@case
def a_ramp_becomes_bottom_layers() -> None:
    exposures(convert(Goo(bottom_layers=2, transition=3).save("a.goo"), "b.cxdlp"), [30] * 5 + [2.5])
    dim = Goo(bottom_layers=2, transition=3, normal=Cycle(pwm=200)).save("a.goo")
    assert [layer["pwm"] for layer in info(convert(dim, "b.cxdlp"))["layers"][:6]] == [255] * 5 + [200]


@case
def light_that_a_format_cannot_give_is_refused() -> None:
    varied = Goo(flag=True, edit=lambda i, own: replace(own, exposure=9) if i == 7 else own).save("a.goo")
    for name in "b.cxdlp", "b.sl1", "b.nanodlp":
        refused(run("convert", varied, name), "exposure_s")
    refused(run("convert", Goo(normal=Cycle(pwm=128)).save("a.goo"), "b.pwc"), "pwm")


@case
def one_long_rest_for_a_whole_tall_print_is_refused() -> None:
    short = Goo(bottom=Cycle(30, waits=(40, 0, 0)))
    assert {layer.rest for layer in follow(convert(short.save("a.goo"), "b.pwc"))} == {40}
    refused(run("convert", replace(short, layers=300).save("a.goo"), "b.pwc"), "3.2 hours")


@case
def every_uvj_layer_states_its_exposure() -> None:
    layers = json.loads(zipfile.ZipFile(convert(Goo().save("a.goo"), "b.uvj")).read("config.json"))["Layers"]
    near((layer["Exposure"]["LightOnTime"] for layer in layers), [30, 30, 30] + [2.5] * 13)


# ---- The target printer ----


@case
def placeholders_become_lifts_for_a_printer_that_lifts() -> None:
    for speed in 0.05, 60:
        for name, options in ("b.goo", ("--printer", "Saturn 3")), ("b.zip", ()), ("b.pm5s", ()), ("b.prz", ()):
            assert {layer.lift for layer in follow(convert(tilting(speed), name, *options))} == {6}, name
    assert {layer.lift for layer in follow(convert(tilting(), "b.ctb"))} == {0.05}


@case
def placeholders_reach_no_file_for_a_printer_that_lifts() -> None:
    source, ultra = SATURN_3.save("a.goo"), ("--printer", "Saturn 4 Ultra")
    for name in "b.pm5s", "b.uvj":
        refused(run("convert", source, name, *ultra), "would not peel")
    refused(run("convert", source, "b.ctb", *ultra, "--like", convert(source, "like.ctb")), "name the Saturn 3")


@case
def a_like_file_of_another_variant_than_the_printer_reads_is_a_warning() -> None:
    source = replace(SATURN_3, machine="unknown").save("a.goo")
    result = run("convert", source, "b.ctb", "--printer", "Saturn 3", "--like", convert(source, "like.ctb"))
    assert "ctb3, which is not the variant" in done(result).stderr


@case
def an_extension_names_its_printer() -> None:
    mono_x = convert(Goo(4, (3840, 2400)).save("a.goo"), "a.pwmx")
    assert info(mono_x)["machine"] == "Anycubic Photon Mono X"
    refused(run("convert", mono_x, "b.pwma"), "--resample")
    refused(run("convert", mono_x, "b.pwma", "--like", convert(mono_x, "like.pwmx")), "Mono 4K")
    refused(run("convert", mono_x, "b.pwma", "--printer", "Mono X"), "Mono 4K")
    refused(run("convert", mono_x, "b.sl1s"), "--resample")
    near(info(convert(mono_x, "b.pwma", "--resample"))["pixel_mm"], [0.035, 0.035])
    assert info(convert(mono_x, "b.sl1"))["width"] == 3840


@case
def the_named_machine_gives_variant_and_screen() -> None:
    assert info(convert(tilting(), "b.ctb"))["format"] == "ctbaes4"
    refused(run("convert", Goo(machine="ELEGOO Saturn 3").save("a.goo"), "b.ctb"), "--resample")
    convert("a.goo", "b.goo")


@case
def a_clear_mirror_flag_says_nothing() -> None:
    digest = info(replace(SATURN_3, mirror=(0, 0)).save("a.goo"))["digest"]
    for name, options in ("b.goo", ("--printer", "Saturn 3")), ("b.goo", ("--printer", "Saturn 4")), ("b.pm5s", ()):
        assert info(convert("a.goo", name, *options))["digest"] == digest, options
    # Creality's and Nova3D's printers of this screen mirror otherwise, but read neither goo nor ctb.
    unnamed = Goo(4, (3840, 2400), mirror=(0, 0)).save("a.goo")
    assert info(convert(unnamed, "b.ctb", "--printer", "Saturn"))["digest"] == info(unnamed)["digest"]


@case
def the_gktwo_needs_its_own_notice() -> None:
    refused(run("convert", Goo().save("a.goo"), "b.ctb", "--printer", "GKtwo", "--resample"), "--like")


@case
def the_p1_needs_its_own_profile() -> None:
    refused(run("convert", Goo(4, (13312, 5120), (0.0168, 0.0248)).save("a.goo"), "b.pp1"), "--like")


@case
def a_print_that_is_too_tall_is_refused() -> None:
    tall = Goo(960, edit=lambda i, own: replace(own, z=0.2 * (i + 1))).save("a.goo")
    refused(run("convert", tall, "b.goo", "--printer", "Mars 5", "--resample"), "192.0 mm tall")


@case
def a_portrait_plate_is_turned_and_keeps_its_hand() -> None:
    """An L that is 6 mm tall becomes, on a screen that is 3 mm tall, the same L on its side."""
    boxes = [(10, 10, 10, 110), (10, 120, 30, 10)]
    source = Goo(4, (50, 140), edit=lambda _, own: replace(own, boxes=boxes)).save("a.goo")
    turned = [(15, 15, 120, 10), (15, 25, 10, 20)]
    like = Goo(4, (150, 60), edit=lambda _, own: replace(own, boxes=turned)).save("like.goo")
    assert info(convert(source, "b.goo", "--like", like, "--resample"))["digest"] == info(like)["digest"]
    small = Goo(4, (50, 140)).save("a.goo")
    assert "turn" not in done(run("convert", small, "b.goo", "--like", like, "--resample")).stderr
    assert info(convert(real("prusaslicer27-sl1s-demo.sl1s"), "b.goo", "--printer", "Mars 4 Ultra", "--resample"))


# ---- The check ----


@case
def plans_that_cannot_print_are_errors() -> None:
    still = Cycle(lift=(0, 60, 0, 0), retract=(0, 150, 0, 0))
    for normal in Cycle(0), Cycle(pwm=0), still, Cycle(retract=(9, 150, 0, 0)), Cycle(lift=(6, 0, 0, 0)):
        assert settings_findings(replace(SATURN_3, normal=normal).save("a.goo")) == ["error"], normal


@case
def what_is_deliberate_is_no_finding() -> None:
    still = Cycle(30, lift=(0, 60, 0, 0), retract=(0, 150, 0, 0))
    board = replace(SATURN_3, bottom=still, normal=still, flag=True, edit=lambda _, own: replace(own, z=0.05))
    assert not settings_findings(board.save("a.goo")) and not settings_findings(tilting())
    assert not settings_findings(replace(board, edit=lambda _, own: replace(own, z=0)).save("a.goo"))
    assert settings_findings(tilting(), "--printer", "Saturn 3") == ["error"]


@case
def a_screen_with_its_sides_exchanged_is_a_warning() -> None:
    source = Goo(4, (1620, 2560), (130.56 / 1620, 82.62 / 2560), "ELEGOO Mars 2 Pro").save("a.goo")
    assert settings_findings(source) == ["warning"]


@case
def a_setting_that_is_no_number_is_an_error() -> None:
    nan = float("nan")
    for bad in Cycle(nan), Cycle(lift=(nan, 60, 0, 0)), Cycle(retract=(nan, 150, 0, 0)), Cycle(waits=(nan, 0, 0)):
        for flag in False, True:
            assert "error" in settings_findings(Goo(normal=bad, flag=flag).save("a.goo")), bad
    one = Goo(flag=True, edit=lambda i, own: replace(own, exposure=nan) if i == 9 else own)
    assert settings_findings(one.save("a.goo")) == ["error"]
    refused(run("convert", "a.goo", "b.ctb"), "exposure_s")
    done(edit("a.goo", "b.goo", layers="normal", exposure_s=3))
    assert not settings_findings("b.goo")
    assert not settings_findings(replace(one, flag=False).save("a.goo"))  # the printer ignores the record
    for name in "a.ctb", "a.pwc":
        data = Path(convert(Goo(normal=Cycle(2.625)).save("a.goo"), name)).read_bytes()
        Path(name).write_bytes(data.replace(struct.pack("<f", 2.625), struct.pack("<f", nan)))
        assert settings_findings(name) == ["error"], name


@case
def an_archives_setting_that_is_spelt_nan_is_an_error() -> None:
    with zipfile.ZipFile(convert(Goo(normal=Cycle(2.625)).save("a.goo"), "sound.sl1")) as sound:
        entries = {name: sound.read(name) for name in sound.namelist()}
    for word in b"nan", b"-NaN", b"inf", b"1e999":
        with zipfile.ZipFile("a.sl1", "w") as archive:
            for name, data in entries.items():  # the slicer's profile keeps its sound value, which no printer reads
                archive.writestr(name, data.replace(b"expTime = 2.625", b"expTime = " + word))
        assert settings_findings("a.sl1") == ["error"], word
        refused(run("convert", "a.sl1", "b.ctb"), "exposure_s")
        done(edit("a.sl1", "b.sl1", layers="normal", exposure_s=3))
        assert info("b.sl1")["normal"]["exposure_s"] == 3 and not settings_findings("b.sl1")
    with zipfile.ZipFile("a.sl1", "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data.replace(b"expTime = 2.625", b"expTime =\ninfo = none"))
    assert info("a.sl1")["normal"]["exposure_s"] == 2.625 and not settings_findings("a.sl1")


@case
def a_plate_that_climbs_away_from_the_print_is_an_error() -> None:
    def moved(by: Callable[[int], float], boxes: list[Box] | None = None) -> str:
        return Goo(flag=True, edit=lambda i, own: replace(own, z=own.z + by(i), boxes=boxes if i == 9 else None)).save(
            "a.goo"
        )

    assert not settings_findings(moved(lambda i: 0.25 * i))
    assert not settings_findings(moved(lambda i: 20 * (i == 9), []))
    for by in (lambda i: 12 * i, lambda i: 2 * (i >= 9), lambda i: 2 * (i == 15)):
        assert settings_findings(moved(by)) == ["error"]
        refused(run("convert", "a.goo", "b.ctb"), "Z moves are wrong")
    cylinder = real("plugin-cws-elfin-rgba-cylinder.cws")  # its retracts lack their minus sign
    assert "error" in settings_findings(cylinder)
    for name in "b.goo", "b.ctb", "b.zip", "b.sl1", "b.pwc":
        refused(run("convert", cylinder, name), "on layer 1, the plate stands 15.95 mm higher")


def main() -> int:
    counts = dict(passed=0, failed=0, skipped=0)
    for test in (test for test in CASES if test.__name__ in sys.argv[2:] or not sys.argv[2:]):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                test()
                counts["passed"] += 1
            except Skipped as reason:
                print(f"skipped the end of {test.__name__}: {reason}")
                counts["skipped"] += 1
            except AssertionError as error:
                print(f"FAIL {test.__name__}: {error}")
                counts["failed"] += 1
    print(", ".join(f"{count} {word}" for word, count in counts.items()))
    return counts["failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
