"""A slice file as a sequence of arrays. numpy is imported on first use, since that takes longer than many a check."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, overload

from ._context import ReaderOptions, open_reader, refuse_unknown
from ._errors import UsageError
from ._library import Path, Pointer, call, ffi, from_c, lib, struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Self, Unpack


class Stack(Sequence["NDArray[np.uint8]"]):
    """The layers of a file, from the plate up. Each is decoded when it is asked for, into a new array of rows.

    The pixels are as the file stores them, so they may be mirrored. Threads may share a stack.
    """

    format: str
    width: int
    height: int
    pixel_mm: tuple[float, float]
    """In X and Y; 0 where the file does not say."""
    layer_height_mm: float

    def __init__(self, path: Path, **options: Unpack[ReaderOptions]) -> None:
        refuse_unknown(options, ReaderOptions)
        context, self._reader = open_reader(path, options, defer_checksum=False)
        self.path, self._callbacks = path, context.callbacks
        shape = struct("lp_stack_shape")
        lib.lp_reader_shape(self._reader, shape)
        self.format, self.width, self.height = from_c(shape.format), shape.width, shape.height
        self.pixel_mm, self.layer_height_mm = tuple(shape.pixel_mm), shape.layer_height_mm
        self._layers = range(shape.layer_count)

    def _use(self, layer: SupportsIndex) -> tuple[Pointer, int]:
        """The caller's reference keeps the reader open until its call returns, whoever closes the stack."""
        reader = self._reader
        if reader is None:
            raise UsageError(f"{self.path} is closed")
        if not -len(self) <= operator.index(layer) < len(self):
            raise IndexError(f"{self.path}: there is no layer {layer}; the last is {len(self) - 1}")
        return reader, self._layers[layer]

    def __len__(self) -> int:
        return len(self._layers)

    @overload
    def __getitem__(self, layer: SupportsIndex) -> NDArray[np.uint8]: ...
    @overload
    def __getitem__(self, layer: slice) -> Stack: ...
    def __getitem__(self, layer: SupportsIndex | slice) -> NDArray[np.uint8] | Stack:
        """A slice decodes nothing yet. It keeps the file open until it is closed itself."""
        if not isinstance(layer, slice):
            return self.window(layer, (0, 0, self.width, self.height))
        part = object.__new__(Stack)
        vars(part).update(vars(self), _layers=self._layers[layer])
        return part

    def window(self, layer: SupportsIndex, box: Sequence[int]) -> NDArray[np.uint8]:
        """The part of a layer within x, y, width and height, as in a finding's `box`."""
        import numpy as np

        x, y, width, height = box
        if min(box) < 0 or x + width > self.width or y + height > self.height:
            raise UsageError(f"{self.path}: the window reaches beyond its {self.width} x {self.height} pixels")
        pixels = np.empty((height, width), np.uint8)
        with self._callbacks.delivered():
            call(lib.lp_reader_pixels, *self._use(layer), list(box), ffi.from_buffer("uint8_t[]", pixels), width)
        return pixels

    def runs(self, layer: SupportsIndex) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """A layer without its bitmap: the column at which each run of equal grey ends, and its grey, row by row."""
        import numpy as np

        image = ffi.new("lp_image *")
        with self._callbacks.delivered():
            call(lib.lp_reader_runs, *self._use(layer), image)
            with ffi.gc(image.runs, lib.lp_free) as memory:
                runs = np.frombuffer(ffi.buffer(memory, 4 * image.run_count), np.uint32)
                return (runs >> 8).astype(np.uint32, copy=False), runs.astype(np.uint8)

    def z_mm(self, layer: SupportsIndex) -> float:
        """The height of a layer's top above the plate."""
        return float(lib.lp_reader_z(*self._use(layer)))

    def close(self) -> None:
        self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<layerpipe.Stack of {self.path}: {len(self)} layers of {self.width} x {self.height}>"


def open(path: Path, **options: Unpack[ReaderOptions]) -> Stack:
    """Opens a slice file, or a folder of PNGs, as a sequence of layers."""
    return Stack(path, **options)
