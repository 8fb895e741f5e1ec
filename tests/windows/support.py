"""What the tests of the Windows build share. scripts/test-windows prepares Wine, and runs them."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-windows"
UNZIPPED = Path(os.environ["LP_TEST_UNZIPPED"])
PROGRAM = UNZIPPED / "layerpipe.exe"
NATIVE = Path(os.environ["LP_TEST_NATIVE"])
WINE_PREFIX = Path(os.environ["WINEPREFIX"])
PATIENCE_S = 120
# Enough to keep one thread busy for minutes, so that a test can act while the output is being written.
SLOW_STEPS = ["--threads", "1", *["blur", "radius=30px", "invert"] * 200]


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class WineTest(unittest.TestCase):
    """Each test has a folder of its own, which holds a.goo."""

    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="layerpipe-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.sample = (ROOT / "samples/toy.goo").read_bytes()
        self.put("a.goo", self.sample)

    def put(self, name: str, data: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def names(self, folder: str = ".") -> list[str]:
        return sorted(os.listdir(self.folder / folder))

    def command(self, *words: str | Path, status: int = 0, **environment: str) -> str:
        """Gives standard output, or standard error for the status of a failure. Line ends are left as they are."""
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE_S,
        )
        self.assertEqual(done.returncode, status, (words, done.stdout, done.stderr))
        return (done.stderr if status > 1 else done.stdout).decode()

    def layerpipe(self, *words: str, status: int = 0, **environment: str) -> str:
        return self.command("wine", PROGRAM, *words, status=status, **environment)

    def start(self, *words: str | Path, stream: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        process = self.enterContext(
            subprocess.Popen(["wine", *words], cwd=self.folder, stdin=stream, stdout=stream, stderr=subprocess.STDOUT)
        )
        self.addCleanup(process.kill)
        return process

    def compile(self, source: Path, *options: str | Path) -> Path:
        program = self.folder / f"{source.stem}.exe"
        self.command("x86_64-w64-mingw32-gcc-posix", "-Wall", "-Wextra", "-Werror", "-o", program, source, *options)
        return program

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, "what the test waited for did not happen")
            time.sleep(0.02)
