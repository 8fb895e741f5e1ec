"""Jobs, made of steps or read from files, and the paths that they use."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping

from ._context import Callbacks
from ._errors import UsageError
from ._library import PROGRAM, Path, Pointer, Report, call, call_for_json, create, ffi, lib, spell_all, take_text, to_c

Step = Path | tuple[Path, Mapping[str, object]]


def recipes() -> list[Report]:
    """The installed recipes and your own, each with its `name`, `path`, `summary` and `params`."""
    import subprocess  # few calls need it, and it is slow to import

    # Where recipes are looked for is the program's rule.
    return list(json.loads(subprocess.check_output([PROGRAM, "ops", "--recipes", "--json"])))


def _find(name: Path, operations: list[str]) -> Path:
    """As in the command, a name is an operation before it is a recipe."""
    if not isinstance(name, str) or name in operations or name.lower().endswith(".toml") or os.path.dirname(name):
        return name
    paths: dict[str, str] = {recipe["name"]: recipe["path"] for recipe in recipes()}
    if name in paths:
        return paths[name]
    words = [to_c(word) for word in (*operations, *paths)]
    near = lib.lp_nearest_word(to_c(name), words, len(words))
    hint = f"; did you mean '{os.fsdecode(ffi.string(near))}'?" if near else ""
    raise UsageError(f"there is no {'operation or ' if operations else ''}recipe '{name}'{hint}")


def load(job: Path) -> Pointer:
    """From a job file, a recipe's name, or the text of a job."""
    if isinstance(job, str) and "=" in job and not job.endswith(".toml") and not os.path.exists(job):
        return create("lp_job", lib.lp_job_destroy, lib.lp_job_parse, job, len(os.fsencode(job)))
    path = job if os.path.isfile(job) else _find(job, [])
    return create("lp_job", lib.lp_job_destroy, lib.lp_job_load, path)


def of_steps(steps: Iterable[Step]) -> Pointer:
    job = create("lp_job", lib.lp_job_destroy, lib.lp_job_create)
    operations = [operation["name"] for operation in call_for_json(lib.lp_ops_describe)]
    for step in steps:
        name, settings = step if isinstance(step, tuple | list) else (step, {})
        words = [to_c(f"{key}={value}") for key, value in spell_all(settings).items()]
        call(lib.lp_job_add_step, job, _find(name, operations), words, len(words))
    return job


def set_keys(job: Pointer, table: str, settings: Mapping[str, object]) -> None:
    """A name with a dot is a whole key, and any other is one of `table`."""
    for name, value in spell_all(settings).items():
        call(lib.lp_job_set, job, name if "." in name else f"{table}.{name}", value)


def set_output(job: Pointer, path: Path | None, **settings: object) -> None:
    """As on the command line, these paths hold no variables."""
    given = {name: value for name, value in settings.items() if value}
    for name, value in spell_all(given if path is None else {"path": path, **given}).items():
        call(lib.lp_job_set_literal, job, f"output.{name}", value)


def paths_of(job: Pointer, role: int) -> list[str]:
    found: list[str] = []

    def note(_: Pointer, its_role: int, path: Pointer) -> None:
        if its_role == role:
            found.append(os.fsdecode(ffi.string(path)))

    callbacks = Callbacks()
    with callbacks.delivered():
        call(lib.lp_job_paths, job, callbacks.wrap("void(void *, lp_path_role, const char *)", note), ffi.NULL)
    return found


def path_for(pattern: Path, source: Path) -> str:
    """Fills in {name}, {ext} and {input}."""
    return os.fsdecode(take_text(lib.lp_path_for(to_c(pattern), to_c(source))))


def guard_report(report: Path, source: Path, in_place: bool, output: Path | None = None, job: Pointer = None) -> None:
    """Refuses a report or page that would replace one of the other files, before any work is done."""
    with create("lp_path_guard", lib.lp_path_guard_destroy, lib.lp_path_guard_create, in_place) as guard:
        if job is None:
            call(lib.lp_path_guard_add, guard, lib.LP_USE_INPUT, source)
        else:
            call(lib.lp_path_guard_add_job, guard, job, source)
        if output is not None:
            call(lib.lp_path_guard_add, guard, lib.LP_USE_OUTPUT, output)
        call(lib.lp_path_guard_add, guard, lib.LP_USE_REPORT, report)


def write(path: Path, data: bytes) -> None:
    call(lib.lp_write_file, path, data, len(data))
