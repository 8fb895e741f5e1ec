"""Checks and edits the slice files of resin printers.

>>> report = layerpipe.check("part.ctb")
>>> report["verdict"], len(report["findings"])

Each function is the `layerpipe` command of its name, and returns that command's JSON report as a dictionary.
"""

from ._commands import check, convert, diff, edit, info, operations, printers, repair, run
from ._errors import (
    CancelledError,
    CorruptError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    LayerpipeWarning,
    LimitError,
    OutOfMemoryError,
    RefusedError,
    UsageError,
)
from ._jobs import recipes
from ._library import Report
from ._library import version as __version__
from ._stack import Stack, open
from ._stream import Stream

__all__ = [
    "CancelledError",
    "CorruptError",
    "DeviceError",
    "Error",
    "FileError",
    "FormatError",
    "LayerpipeWarning",
    "LimitError",
    "OutOfMemoryError",
    "RefusedError",
    "Report",
    "Stack",
    "Stream",
    "UsageError",
    "__version__",
    "check",
    "convert",
    "diff",
    "edit",
    "info",
    "open",
    "operations",
    "printers",
    "recipes",
    "repair",
    "run",
]
