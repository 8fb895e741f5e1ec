# The build makes this module from layerpipe.h.
from typing import Any

ffi: Any
