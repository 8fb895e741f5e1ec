"""The commands, as functions. Their keyword arguments have the names of the commands' options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from . import _jobs as jobs
from ._context import Options, other_than_options, refuse_unknown, working_on
from ._errors import UsageError
from ._library import Path, Pointer, Report, call_for_json, call_for_text, ffi, lib, spell_all, take_text, to_c

if TYPE_CHECKING:
    from typing_extensions import Unpack

Mirror = Literal["none", "x", "y", "xy"]


def _judge(
    path: Path,
    output: Path | None,
    html: Path | None,
    settings: Mapping[str, object],
    options: Mapping[str, object],
    **repair: bool,
) -> Report:
    """A check, or with the members of `repair`, a repair."""
    pairs = [(to_c(name), to_c(value)) for name, value in spell_all(settings, ";,").items()]
    page = ffi.new("char **")
    members = dict(settings=ffi.new("lp_check_setting[]", pairs), setting_count=len(pairs), html=page if html else None)
    if html:
        html = jobs.path_for(html, path)
        jobs.guard_report(html, path, repair.get("in_place", False), output)
    with working_on(path, options) as (context, reader):
        params = context.params("lp_repair_params" if repair else "lp_check_params", **members, **repair)
        if repair:
            report: Report = call_for_json(lib.lp_repair, context.handle, reader, output or ffi.NULL, params)
        else:
            report = call_for_json(lib.lp_check, context.handle, reader, params)
    if html:
        jobs.write(html, take_text(page[0]))
    return report


def check(path: Path, *, html: Path | None = None, **settings: object) -> Report:
    """Finds what will spoil the print. Findings are no failure: see the report's `verdict`.

    `settings` are those of the operation `check`, such as only=["island", "trap"] or printer="Mars 3", and the options
    of every call. `html` also writes a web page of the findings.
    """
    return _judge(path, None, html, other_than_options(settings), settings)


def repair(
    path: Path,
    output: Path | None = None,
    *,
    in_place: bool = False,
    dry_run: bool = False,
    vent: float | str | None = None,
    html: Path | None = None,
    set: Mapping[str, object] | None = None,
    **settings: object,
) -> Report:
    """Mends what is safe to mend, writes `output`, and checks that. The report has the `changes` and what remains.

    `vent` drills holes of this diameter in mm, as --vent does. `settings` are those of the operation `repair`, such as
    support=True, raise_=5 or vent_at=[(x, y, z)], and the options of every call. `set` takes any setting by its name.
    """
    if output is None and not in_place and not dry_run:
        raise UsageError("say where the result goes: give `output`, `in_place` or `dry_run`")
    target = None if dry_run else path if output is None else jobs.path_for(output, path)
    named = {"vent_diameter": vent, **other_than_options(settings), **(set or {})}
    return _judge(path, target, html, named, settings, in_place=in_place, dry_run=dry_run)


def convert(
    path: Path,
    output: Path,
    *,
    like: Path | None = None,
    printer: str | None = None,
    mirror: Mirror | None = None,
    resample: bool = False,
    in_place: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Writes the file in the format of `output`'s extension; with none, as a folder of PNGs."""
    refuse_unknown(options, Options)
    with working_on(path, options) as (context, reader):
        params = context.params(
            "lp_convert_params", like=like, printer=printer, mirror=mirror, resample=resample, in_place=in_place
        )
        return dict(call_for_json(lib.lp_convert, context.handle, reader, output, params))


def info(
    path: Path, *, layers: bool = False, resin: bool = False, price: float | None = None, **options: Unpack[Options]
) -> Report:
    """The file's format, size and print settings. `layers` adds a row for each; `resin` measures the resin."""
    refuse_unknown(options, Options)
    with working_on(path, options) as (context, reader):
        params = context.params("lp_info_params", layers=layers, resin=resin, price=price)
        return dict(call_for_json(lib.lp_reader_info, context.handle, reader, params))


def diff(path: Path, other: Path, **options: Unpack[Options]) -> Report:
    """Compares the pixels and settings of two files. The report's `same` is False if any differ."""
    refuse_unknown(options, Options)
    with working_on(path, options) as (context, reader):
        return dict(call_for_json(lib.lp_diff, context.handle, reader, other, context.params("lp_diff_params")))


def _run_job(job: Pointer, path: Path, in_place: bool, dry_run: bool, options: Mapping[str, object]) -> Report:
    reports = [jobs.path_for(each, path) for each in jobs.paths_of(job, lib.LP_PATH_REPORT) if each != "-"]
    for report in reports:
        jobs.guard_report(report, path, in_place, job=job)
    with working_on(path, options) as (context, reader):
        params = context.params("lp_run_params", in_place=in_place, dry_run=dry_run)
        text = call_for_text(lib.lp_run_job, context.handle, job, reader, params)
    for report in () if dry_run else reports:
        jobs.write(report, text + b"\n")
    return dict(json.loads(text))


def run(
    job: Path,
    path: Path | None = None,
    output: Path | None = None,
    *,
    in_place: bool = False,
    dry_run: bool = False,
    set: Mapping[str, object] | None = None,
    **variables: object,
) -> Report:
    """Runs a job file, a recipe by its name, or the text of a job, on `path` or else on the job's own input.

    `variables` are the job's, and the options of every call. `set` takes any variable or key, as --set does.
    """
    with jobs.load(job) as loaded:
        jobs.set_keys(loaded, "vars", {**other_than_options(variables), **(set or {})})
        jobs.set_output(loaded, output)
        inputs = [path] if path is not None else jobs.paths_of(loaded, lib.LP_PATH_INPUT)
        if len(inputs) != 1:
            raise UsageError(f"the job names {len(inputs)} inputs; give the `path` of one")
        return _run_job(loaded, inputs[0], in_place, dry_run, variables)


def edit(
    path: Path,
    output: Path | None,
    *steps: jobs.Step,
    like: Path | None = None,
    printer: str | None = None,
    mirror: Mirror | None = None,
    resample: bool = False,
    in_place: bool = False,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Changes a file by steps, each of which reads the one before. With `in_place`, `output` may be None.

    A step is the name of an operation or a recipe, or that with its settings: ("erode", {"radius": "2px"}).
    """
    refuse_unknown(options, Options)
    if not steps or (output is None and not in_place):
        raise UsageError("give the `output`, or None with `in_place`, and then at least one step")
    with jobs.of_steps(steps) as job:
        jobs.set_output(job, "{input}" if output is None else output, keep_format=output is None)
        jobs.set_output(job, None, like=like, printer=printer, mirror=mirror, resample=resample)
        return _run_job(job, path, in_place, dry_run, options)


def operations() -> list[Report]:
    """Every operation, with its parameters."""
    return list(call_for_json(lib.lp_ops_describe))


def printers() -> list[Report]:
    """The built-in printers, with their screens and formats."""
    return list(call_for_json(lib.lp_printers_describe))
