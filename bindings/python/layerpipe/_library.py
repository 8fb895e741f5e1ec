"""The shared library, and how values pass to and from it. cffi releases the GIL for each call."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _errors as errors
from ._declarations import ffi as ffi

Path = str | os.PathLike[str]
Report = dict[str, Any]
Pointer = Any  # cffi has no types for what a header declares

_FOLDER = os.path.dirname(__file__)
PROGRAM = os.path.join(_FOLDER, "bin", "layerpipe")
lib = ffi.dlopen(os.path.join(_FOLDER, "liblayerpipe.so"))

_ERRORS = {
    lib.LP_ERR_USAGE: errors.UsageError,
    lib.LP_ERR_IO: errors.FileError,
    lib.LP_ERR_FORMAT: errors.FormatError,
    lib.LP_ERR_CORRUPT: errors.CorruptError,
    lib.LP_ERR_LIMIT: errors.LimitError,
    lib.LP_ERR_MEMORY: errors.OutOfMemoryError,
    lib.LP_ERR_DEVICE: errors.DeviceError,
    lib.LP_ERR_REFUSED: errors.RefusedError,
    lib.LP_ERR_CANCELLED: errors.CancelledError,
}


def from_c(text: Pointer) -> str:
    return str(ffi.string(text), errors="replace")


def to_c(text: Path) -> Pointer:
    data = os.fsencode(text)
    if b"\0" in data:
        raise errors.UsageError(f"{text!r} holds a null character")
    return ffi.new("char[]", data)


def call(function: Callable[..., int], *arguments: object) -> None:
    """Makes a call whose last argument is an lp_error. Text and paths become C strings."""
    error = ffi.new("lp_error *")
    status = function(*(to_c(each) if isinstance(each, str | os.PathLike) else each for each in arguments), error)
    if status != lib.LP_OK:
        raise _ERRORS[status](from_c(error.message))


def call_for(kind: str, function: Callable[..., int], *arguments: object) -> Pointer:
    """Makes a call that gives a pointer to a `kind`, through its last argument but one."""
    out = ffi.new(f"{kind} **")
    call(function, *arguments, out)
    return out[0]


def create(kind: str, release: Callable[[Pointer], None], function: Callable[..., int], *arguments: object) -> Pointer:
    """Likewise, for an object that is released with its last reference, or by a `with` block."""
    return ffi.gc(call_for(kind, function, *arguments), release)


def take_text(text: Pointer) -> bytes:
    """Copies and releases text that the library returned."""
    if not text:
        raise errors.OutOfMemoryError("out of memory")
    with ffi.gc(text, lib.lp_free):
        return bytes(ffi.string(text))


def call_for_text(function: Callable[..., int], *arguments: object) -> bytes:
    return take_text(call_for("char", function, *arguments))


def call_for_json(function: Callable[..., int], *arguments: object) -> Any:
    return json.loads(call_for_text(function, *arguments))


def struct(kind: str, **members: object) -> Pointer:
    """A struct that begins with its `size`. Members that are None stay zero, and the others live as long as it does."""
    given = {name: to_c(v) if isinstance(v, str | os.PathLike) else v for name, v in members.items() if v is not None}
    made = ffi.new(f"{kind} *", {"size": ffi.sizeof(kind)})
    for name, value in given.items():
        try:
            setattr(made, name, value)
        except (OverflowError, TypeError):
            raise errors.UsageError(f"`{name}` cannot be {members[name]!r}") from None
    return ffi.gc(made, lambda _: given.clear())


def spell(value: object, separators: str = "") -> str:
    """A setting as text. Lists are as in a job file, or else joined by `separators`, the innermost by the last."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        value = value.tolist()
    if not isinstance(value, Iterable):
        return str(value).lower() if isinstance(value, bool) else str(value)
    items = list(value)
    if not separators:
        return f"[{', '.join(map(spell, items))}]"
    is_nested = any(isinstance(item, Iterable) and not isinstance(item, str) for item in items)
    return separators[0 if is_nested else -1].join(spell(item, separators) for item in items)


def spell_all(settings: Mapping[str, object], separators: str = "") -> dict[str, str]:
    """A name may end in an underscore, since `raise` and `with` are Python's own words."""
    return {name.removesuffix("_"): spell(value, separators) for name, value in settings.items() if value is not None}


version = from_c(lib.lp_version())
