"""Runs the Python examples of the pages that are named, in a folder that holds part.ctb."""

import contextlib
import io
import re
import sys
import warnings
from pathlib import Path

import layerpipe

warnings.simplefilter("ignore", layerpipe.LayerpipeWarning)
for page in map(Path, sys.argv[1:]):
    examples = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("".join(examples), page.name, "exec"), {})
    assert "island" in printed.getvalue(), f"the examples of {page.name} found no island: {printed.getvalue()}"
    print(f"{page.name}: {len(examples)} examples ran.")
