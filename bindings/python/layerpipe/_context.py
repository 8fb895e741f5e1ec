"""What one piece of work needs around it: threads and memory, warnings, and callbacks that may raise."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, Literal, TypedDict

from ._errors import LayerpipeWarning, UsageError
from ._library import Path, Pointer, call, call_for, create, ffi, from_c, lib, spell, struct

Progress = Callable[[int, int], object]


class Limits(TypedDict, total=False):
    threads: int
    memory: int
    backend: Literal["auto", "cpu", "cuda"]


class ReaderOptions(Limits, total=False):
    pixel_size: str
    layer_height: str
    ignore_checksums: bool


class Options(ReaderOptions, total=False):
    progress: Progress | None


def other_than_options(given: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in given.items() if name not in Options.__optional_keys__}


def refuse_unknown(given: Mapping[str, object], known: type) -> None:
    for name in given.keys() - known.__optional_keys__:  # type: ignore[attr-defined]
        raise TypeError(f"unexpected keyword argument {name!r}")


class Callbacks:
    """Keeps what callbacks raise, and the library's warnings, until the call returns to the caller's thread."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        self.warnings: list[str] = []
        self.threads: set[int] = set()
        """Those that are in one of these callbacks now."""

    def is_running_here(self) -> bool:
        return threading.get_ident() in self.threads

    def wrap(self, kind: str, function: Callable[..., object]) -> Pointer:
        """Python raises Ctrl-C's KeyboardInterrupt on entering a callback, so a `try` within one would miss it."""
        raised, threads = self.raised, self.threads

        def keep(_: object, error: BaseException, trace: TracebackType | None) -> None:
            raised.append(error.with_traceback(trace))

        def enter(*arguments: object) -> object:
            try:
                threads.add(threading.get_ident())
                return function(*arguments)
            finally:
                threads.discard(threading.get_ident())

        return ffi.callback(kind, enter, onerror=keep)

    def on_progress(self, progress: Progress | None) -> Pointer:
        """An exception in any callback makes this one cancel the work."""
        raised = self.raised

        def report(_: Pointer, done: int, total: int) -> bool:
            if progress and not raised:
                progress(done, total)
            return not raised

        return self.wrap("lp_progress_callback", report)

    def verify(self) -> Pointer:
        """Keeps outputs from their names after an exception that came too late to cancel the work."""
        raised = self.raised

        def refuse(_: Pointer, __: Pointer, error: Pointer) -> int:
            error.status = lib.LP_ERR_CANCELLED if raised else lib.LP_OK
            error.message = b"cancelled"
            return int(error.status)

        return self.wrap("lp_status(void *, const char *, lp_error *)", refuse)

    @contextmanager
    def delivered(self) -> Iterator[None]:
        try:
            yield
        finally:
            while self.warnings:
                warnings.warn(self.warnings.pop(0), LayerpipeWarning, stacklevel=_levels_to_caller())
            if self.raised:
                raise self.raised[0] from None


def _levels_to_caller() -> int:
    """So that a warning names the user's line, and none of the package's."""
    frame, levels = sys._getframe(1), 1
    while frame.f_back and (frame.f_globals.get("__package__") == __package__ or frame.f_globals is vars(contextlib)):
        frame, levels = frame.f_back, levels + 1
    return levels


class Context:
    """Each call, stack and stream has its own, so that it gets only its own warnings.

    Its owner closes it, after the reader or stream. The garbage collector would keep no such order.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        self.callbacks = Callbacks()
        messages = self.callbacks.warnings
        backend = getattr(lib, f"LP_BACKEND_{str(options.get('backend') or 'auto').upper()}", None)
        if backend is None:
            raise UsageError(f"`backend` is auto, cpu or cuda, and not {options['backend']!r}")
        self._params = struct(
            "lp_context_params",
            backend=backend,
            threads=options.get("threads"),
            memory=options.get("memory"),
            on_warning=self.callbacks.wrap("void(void *, const char *)", lambda _, text: messages.append(from_c(text))),
        )
        self.handle = call_for("lp_context", lib.lp_context_create, self._params)

    def close(self) -> None:
        lib.lp_context_destroy(self.handle)

    def params(self, kind: str, **members: object) -> Pointer:
        return struct(kind, on_progress=self.callbacks.on_progress(self.options.get("progress")), **members)


def open_reader(path: Path, options: Mapping[str, Any], defer_checksum: bool) -> tuple[Context, Pointer]:
    """The reader and its context are closed with the reader's last reference, or by a `with` block on it."""
    params = struct("lp_reader_params", defer_checksum=defer_checksum)
    for name in "pixel_size", "layer_height", "ignore_checksums":
        if options.get(name) is not None:
            call(lib.lp_reader_params_set, params, name.replace("_", "-"), spell(options[name]))
    context = Context(options)

    def close(reader: Pointer) -> None:
        lib.lp_reader_close(reader)
        context.close()

    with ExitStack() as on_failure, context.callbacks.delivered():
        on_failure.callback(context.close)
        reader = create("lp_reader", close, lib.lp_reader_open, context.handle, os.fsdecode(path), params)
        on_failure.pop_all()
    return context, reader


@contextmanager
def working_on(path: Path, options: Mapping[str, Any]) -> Iterator[tuple[Context, Pointer]]:
    context, reader = open_reader(path, options, defer_checksum=True)
    with reader, context.callbacks.delivered():
        yield context, reader
