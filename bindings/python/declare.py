"""Turns layerpipe.h into a module of cffi's, so that the package repeats none of its declarations.

Usage: declare.py COMPILER HEADER OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path

from cffi import FFI


def main() -> None:
    compiler, header, output = sys.argv[1:]
    # cffi knows the standard types itself, and cannot read the system's headers.
    text = re.sub(r"#include <.*>", "", Path(header).read_text())
    command = [compiler, "-E", "-P", "-D__attribute__(x)=", "-x", "c", "-"]
    ffi = FFI()
    ffi.cdef(subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout)
    ffi.set_source("layerpipe._declarations", None)
    ffi.emit_python_code(output)


if __name__ == "__main__":
    main()
