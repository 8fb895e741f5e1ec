"""One exception for each of the library's statuses."""


class Error(Exception):
    """A call failed. The message names file, place and cause."""


class UsageError(Error, ValueError):
    """A wrong job, setting or argument."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class FormatError(Error):
    """A format or version that is not supported."""


class CorruptError(Error):
    """A damaged file."""


class LimitError(Error):
    """An input beyond the documented limits."""


class OutOfMemoryError(Error, MemoryError):
    """Out of memory, or over the limit that `memory` sets."""


class DeviceError(Error):
    """The GPU is missing or failed."""


class RefusedError(Error):
    """The result would harm the print, so nothing was written."""


class CancelledError(Error):
    """The stream was closed while it was at work."""


class LayerpipeWarning(UserWarning):
    """What the command prints as a warning, such as a setting that a format cannot keep."""


# Tracebacks and pickles then give the names under which users know them.
for _class in Error, LayerpipeWarning, *Error.__subclasses__():
    _class.__module__ = "layerpipe"
