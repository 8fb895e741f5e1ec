#!/usr/bin/python3
"""Runs every `layerpipe` command of the README and the manual. Usage: run-commands.py BUILD_FOLDER [PAGE...]

A command in an `sh` block must end with a verdict, not with a refusal. One in a `console` block must also
print the lines that follow it there, where a line of `...` stands for any others.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}", "COLUMNS": "100"}
# The files that the manual takes for granted. All are the toy, in thin layers on a real printer's screen.
PRINTS = {
    ".ctb": ["part", "plate", "mine", "cube", "my-last-print", "bust", "figure", "prints/a", "plates/a", "inbox/a"],
    ".goo": ["part", "plate", "mine", "mended", "prints/b"],
    ".sl1": ["part"],
}
PICTURES = ["board.png", "photo.png"]


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, shell=True, cwd=folder, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def make_files(folder: Path) -> None:
    shutil.copytree(ROOT / "samples", folder / "samples")
    shutil.copy(ROOT / "samples/toy.goo", folder)
    steps = ["edit toy.goo -o thin.goo reheight to=0.0125mm", "convert thin.goo any.ctb --printer 'Mars 3' --resample"]
    for step in [*steps, "convert any.ctb any.goo", "convert any.ctb any.sl1"]:
        made = shell(f"layerpipe {step}", folder)
        assert made.returncode == 0, made.stdout
    for extension, names in PRINTS.items():
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(folder / f"any{extension}", folder / (name + extension))
    for name in PICTURES:
        shutil.copy(ROOT / "samples/led-mask.png", folder / name)


def commands(page: str) -> Iterator[tuple[str, str | None]]:
    """Each command, and what it is shown to print."""
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.M | re.S):
        block = block.replace("\\\n", "")
        if language == "sh":
            yield from ((line, None) for line in re.findall(r"^layerpipe .*", block, re.M))
        else:
            yield from re.findall(r"^\$ (layerpipe .*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def is_shown(printed: str, shown: str) -> bool:
    lines = (r"(.*\n)*" if line.strip() == "..." else re.escape(line) + r"\n" for line in shown.splitlines())
    return re.fullmatch("".join(lines), printed) is not None


def serves(words: list[str], folder: Path) -> str | None:
    """Starts a server on a free port of loopback, and stops it once it has named its address."""
    if "--listen" in words:
        del words[words.index("--listen") : words.index("--listen") + 2]
    words += ["--listen", "127.0.0.1:0", *(["--no-browser"] if words[1] == "view" else [])]
    said = ""
    with subprocess.Popen(
        words, cwd=folder, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        assert server.stdout
        for line in server.stdout:
            said += line
            if "http://127.0.0.1:" in line:
                server.send_signal(signal.SIGTERM)
                server.communicate()
                return None
    return said


def fault_of(command: str, shown: str | None, folder: Path) -> str | None:
    words = shlex.split(command, comments=True)
    if words[1] in ("serve", "view"):
        return serves(words, folder)
    result = shell(command, folder)
    return None if result.returncode <= 1 and (shown is None or is_shown(result.stdout, shown)) else result.stdout


def main() -> int:
    pages = [Path(name) for name in sys.argv[2:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        make_files(files)
        for page in pages:
            folder = shutil.copytree(files, Path(scratch, page.name))
            for command, shown in commands(page.read_text()):
                if "--nats" in command:
                    print(f"[SKIP] {page.name}: it needs other machines: {command}")
                elif (fault := fault_of(command, shown, folder)) is None:
                    passed += 1
                else:
                    failed += 1
                    print(f"[FAIL] {page.name}: {command}\n{fault}")
            shutil.rmtree(folder)
    print(f"{passed} of the manual's commands work, and {failed} do not.")
    return bool(failed or not passed)


if __name__ == "__main__":
    sys.exit(main())
