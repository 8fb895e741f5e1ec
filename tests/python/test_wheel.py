"""What the installed wheel holds, and what it takes from the system."""

import importlib.metadata
import re
import subprocess
import unittest
from pathlib import Path

import layerpipe

PACKAGE = Path(layerpipe.__file__).parent
# The manylinux standard lets a wheel count on these.
EVERYWHERE = {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++", "libz"}


class Wheel(unittest.TestCase):
    def test_it_needs_no_system_package(self) -> None:
        for binary in "liblayerpipe.so", "bin/layerpipe", "bin/layerpipe-view":
            listing = subprocess.check_output(["ldd", PACKAGE / binary], text=True)
            needed = dict(re.findall(r"(\S+?)\.so\S* => (\S+)", listing))
            self.assertIn("libc", needed)
            outside = {name for name, path in needed.items() if "/layerpipe.libs/" not in path}
            self.assertLessEqual(outside, EVERYWHERE, binary)

    def test_it_has_the_licence_of_each_library(self) -> None:
        files = importlib.metadata.files("layerpipe") or []
        licences = {file.name: file.read_text() for file in files if "licenses" in file.parts}
        packages = dict(line.split()[:2] for line in licences["libraries.txt"].splitlines() if ".so" in line)
        for library in PACKAGE.with_name("layerpipe.libs").iterdir():
            self.assertRegex(licences[f"{packages[library.name]}.txt"], "(?i)copyright")
        self.assertLessEqual({"LICENSE", "Apache-2.0", "libtomlplusplus-dev.txt"}, licences.keys())
        self.assertLessEqual({"LGPL-2.1", "LGPL-3", "GPL-3"}, licences.keys())
        self.assertIn("source is at https://", licences["libraries.txt"])

    def test_it_is_typed(self) -> None:
        self.assertTrue((PACKAGE / "py.typed").exists())


if __name__ == "__main__":
    unittest.main()
