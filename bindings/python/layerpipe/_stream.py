"""A job on layers that the caller makes."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from . import _jobs as jobs
from ._context import Context, Limits, Progress, refuse_unknown
from ._errors import UsageError
from ._library import Path, Pointer, Report, call, call_for, call_for_json, ffi, from_c, lib, struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self, Unpack

    from ._commands import Mirror

    Outline = ArrayLike | Iterator[Sequence[float]]

CHECK = "node.check = {op = 'check', from = 'input'}"


def _to_python(value: Any) -> Any:
    """A copy of a finding or of one of its members. What is unknown is None, as in the reports."""
    if not isinstance(value, ffi.CData):
        return None if isinstance(value, float) and math.isnan(value) else value
    kind = ffi.typeof(value)
    if kind.kind == "array":
        return [_to_python(item) for item in value]
    if kind.kind == "struct":
        return {name: _to_python(getattr(value, name)) for name, _ in kind.fields}
    return from_c(value) if value and kind.item.cname == "char" else None


def _describe(finding: Pointer) -> Report:
    return {
        **_to_python(finding[0]),
        "kind": from_c(lib.lp_kind_name(finding.kind)),
        "severity": from_c(lib.lp_severity_name(finding.severity)),
        "contacts": [_to_python(finding.contacts[i]) for i in range(finding.contact_count)],
    }


def _copy_points(outline: Outline, place: str) -> NDArray[np.float64]:
    """It is a copy, since a generator may fill one array anew for each outline."""
    import numpy as np

    given = list(outline) if isinstance(outline, Iterator) else outline
    try:
        points = np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise UsageError(f"{place}: it is not a list or an array of (x, y): {error}") from None
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise UsageError(f"{place}: the shape is {points.shape}, and not (n, 2)")
    return points


class _Handle:
    """Keeps the library's rules for threads: a call at a time, but for the cancelling that begins close()."""

    def __init__(self, stream: Pointer, context: Context, borrowed: Pointer) -> None:
        self.stream, self.context, self.borrowed, self.lock = stream, context, borrowed, threading.Lock()

    def close(self) -> None:
        """Closing waits for the callbacks, so one that closes, or in which the garbage collector does, cannot wait."""
        lib.lp_stream_cancel(self.stream)
        if self.context.callbacks.is_running_here():
            threading.Thread(target=self._release, daemon=False).start()
        else:
            self._release()

    def _release(self) -> None:
        with self.lock:
            lib.lp_stream_close(self.stream)
            self.context.close()
            self.stream = self.borrowed = None


class Stream:
    """Checks layers as they are pushed, from the plate up, and writes them to `output` if that is given.

    `printer` gives the screen and the mirroring. Without it, give `width` and `height`; outlines then need
    `pixel_mm` and `mirror` too.

    `job` replaces the check by anything that run() takes. `on_finding` and `progress` are called on the library's
    threads, and may only close the stream. What they raise ends it, and is raised by a later push or by finish().
    """

    width: int
    height: int
    pixel_mm: tuple[float, float]
    report: Report | None = None
    """What finish() gave."""

    def __init__(
        self,
        output: Path | None = None,
        *,
        layer_count: int,
        layer_height_mm: float | None = None,
        printer: str | None = None,
        like: Path | None = None,
        width: int | None = None,
        height: int | None = None,
        pixel_mm: Sequence[float] | None = None,
        mirror: Mirror | None = None,
        z_mm: Sequence[float] | None = None,
        machine_z_mm: float | None = None,
        exposure_s: float | None = None,
        bottom_exposure_s: float | None = None,
        bottom_layers: int | None = None,
        name: str | None = None,
        job: Path | None = None,
        on_finding: Callable[[Report], object] | None = None,
        progress: Progress | None = None,
        **limits: Unpack[Limits],
    ) -> None:
        refuse_unknown(limits, Limits)
        if z_mm is not None and len(z_mm) != layer_count:
            raise UsageError(f"`z_mm` has {len(z_mm)} heights for {layer_count} layers")
        if pixel_mm is not None and (isinstance(pixel_mm, int | float) or len(pixel_mm) != 2):
            raise UsageError("`pixel_mm` is two sizes, in X and in Y")
        stack = struct(
            "lp_stream_params",
            name=name,
            layer_count=layer_count,
            layer_height_mm=layer_height_mm,
            printer=printer,
            width=width,
            height=height,
            pixel_mm=None if pixel_mm is None else list(pixel_mm),
            mirror=mirror,
            z_mm=None if z_mm is None else ffi.new("double[]", list(z_mm)),
            machine_z_mm=machine_z_mm,
            exposure_s=exposure_s,
            bottom_exposure_s=bottom_exposure_s,
            bottom_layers=bottom_layers,
        )
        context = Context({**limits, "progress": progress})
        self._callbacks, self._pushed = context.callbacks, 0
        tell = on_finding and self._callbacks.wrap("lp_finding_callback", lambda _, found: on_finding(_describe(found)))
        run = context.params("lp_run_params", on_finding=tell, verify=self._callbacks.verify())
        with ExitStack() as on_failure, self._callbacks.delivered():
            on_failure.callback(context.close)
            with jobs.load(CHECK if job is None else job) as loaded:
                if output is not None:
                    jobs.set_output(loaded, output, printer=printer, like=like, from_=job is None and "input")
                stream = call_for("lp_stream", lib.lp_stream_open, context.handle, loaded, stack, run)
            on_failure.pop_all()
            self._handle = _Handle(stream, context, run)
            # It also runs at exit, so that the library's threads never call into an interpreter that is gone.
            self._close = weakref.finalize(self, self._handle.close)
        shape = struct("lp_stack_shape")
        lib.lp_stream_shape(stream, shape)
        self.width, self.height, self.pixel_mm = shape.width, shape.height, tuple(shape.pixel_mm)

    @contextmanager
    def _in_use(self) -> Iterator[Pointer]:
        with self._handle.lock:
            if self._handle.stream is None:
                raise UsageError("the stream is closed")
            yield self._handle.stream

    def _refuse_callback(self) -> None:
        if self._callbacks.is_running_here():
            raise UsageError("a callback cannot push to its own stream or finish it, since the stream waits for it")

    def _push(self, function: Callable[..., int], *arguments: object) -> None:
        self._refuse_callback()
        with self._callbacks.delivered(), self._in_use() as stream:
            call(function, stream, self._pushed, *arguments)
            self._pushed += 1

    def push(self, pixels: NDArray[np.uint8]) -> None:
        """Takes the next layer as `height` rows of `width` greys, with any strides, mirrored as the stream is."""
        import numpy as np

        if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8:
            given = pixels.dtype if isinstance(pixels, np.ndarray) else type(pixels).__name__
            raise TypeError(f"layer {self._pushed}: the pixels must be a numpy array of uint8, and not {given}")
        if pixels.shape != (self.height, self.width):
            raise UsageError(f"layer {self._pushed}: the shape is {pixels.shape}, and not {(self.height, self.width)}")
        if pixels.strides[1] != 1 or pixels.strides[0] < self.width:
            pixels = pixels.copy(order="C")
        self._push(lib.lp_stream_push_pixels, ffi.cast("uint8_t *", pixels.ctypes.data), pixels.strides[0])

    def push_outlines(self, outlines: Iterable[Outline], *, greys: bool = True) -> None:
        """Takes the next layer as closed polygons, each a list or an array of (x, y), filled by the non-zero rule.

        Points are millimetres from the plate's centre, seen from above: X to the right, and Y away from the user.
        A pixel's grey is the exact share of it that is solid. Without `greys`, it is white from a half.
        """
        arrays = [_copy_points(each, f"layer {self._pushed}: outline {i}") for i, each in enumerate(outlines)]
        polygons = [(ffi.from_buffer("double[]", points), points.size // 2) for points in arrays]
        edges = lib.LP_EDGES_GREY if greys else lib.LP_EDGES_SHARP
        self._push(lib.lp_stream_push_outlines, polygons, len(polygons), edges)

    def finish(self) -> Report:
        """Waits for the job, gives the output its name, closes the stream and returns the report."""
        from concurrent.futures import ThreadPoolExecutor

        self._refuse_callback()

        def wait() -> Report:
            with self._in_use() as stream:
                return dict(call_for_json(lib.lp_stream_finish, stream))

        # The library calls nothing back on the thread that waits in it, so Ctrl-C needs this one to stay in Python.
        with self._callbacks.delivered(), ThreadPoolExecutor(1) as other:
            try:
                self.report = other.submit(wait).result()
            finally:
                self.close()
        return self.report

    def close(self) -> None:
        """Any thread may call it. A stream that has not finished is cancelled, and writes nothing."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """A block that ends well finishes the stream, unless it has closed it."""
        if failure is None and self._close.alive:
            self.finish()
        self.close()
