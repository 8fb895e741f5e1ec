#!/usr/bin/python3
"""Runs the commands of the README and the manual. Usage: run-commands.py BUILD_FOLDER [PAGE...]

Each page starts in a fresh folder with the files that the manual takes for granted.

- A command in an `sh` block must succeed. For layerpipe, a verdict of any kind is a success. So it is for a command
  in a table that names such a file.
- One in a `console` block must also print the lines that follow it there, where `...` stands for any others.
- A `toml` block must be a valid job. If the text before it ends with a file's name, it is saved under that name.
- A `c` block that includes layerpipe.h must compile.

Whatever is not run is named as skipped, with the reason. Every address in a command is replaced with that of a server
which this script has started on loopback, so nothing else is ever reached.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
ENVIRONMENT = os.environ | {
    "PATH": f"{BUILD}:{os.environ['PATH']}:/usr/sbin",
    "COLUMNS": "100",
    "CPATH": str(ROOT / "engine/include"),
    "LIBRARY_PATH": str(BUILD),
    "LD_LIBRARY_PATH": str(BUILD),
}
PATIENCE_S = 120
# The files that the manual takes for granted. All are the toy, in thin layers on a real printer's screen.
PRINTS = {
    ".ctb": ["part", "plate", "mine", "cube", "my-last-print", "bust", "figure", "prints/a", "plates/a", "exports/a"],
    ".goo": ["part", "plate", "mine", "mended", "prints/b"],
    ".sl1": ["part"],
}
PICTURES = ["board.png", "photo.png"]
PROGRAMS = {"layerpipe", "curl", "cc", "./slicer", "cp", "ls", "mkdir", "openssl"}
SKIPPED_COMMANDS = {
    r"sudo ": "it changes the system",
    r"scripts/|cmake |make ": "it is a whole build, test run or benchmark",
    r".*compute-sanitizer ": "it needs a GPU",
    r"sha256sum ": "it needs a release",
}
SKIPPED_LANGUAGES = {
    "bat": "it is for Windows",
    "python": "scripts/test-python runs it",
    "c": "it is a part of a larger program",
}


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    shown: str | None = None  # what a command is shown to print
    file_name: str | None = None


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def examples(page: str) -> Iterator[Example]:
    code_block, table_row = r"^( *)```(\w*)\n(.*?)^\1```", r"^\|[^\n]*\n(?!\|-)"  # but not a table's heading
    for found in re.finditer(f"{code_block}|{table_row}", page, re.M | re.S):
        if found[3] is None:
            yield from (Example("sh", line) for line in re.findall(r"`(layerpipe \w+ [^`]*\.ctb[^`]*)`", found[0]))
            continue
        language, block = found[2], textwrap.dedent(found[3]).replace("\\\n", "")
        if language == "sh":
            yield from (Example("sh", line[0]) for line in re.finditer(r".*<<(\w+)\n(.*\n)*?\1$|.+", block, re.M))
        elif language == "console":
            yield from (Example("sh", *each) for each in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M))
        elif language:
            named = re.search(r"`(\S+\.toml)`:\s*\Z", page[: found.start()])
            yield Example(language, block, file_name=named[1] if named else None)


def is_shown(printed: str, shown: str) -> bool:
    lines = (r"(.*\n)*" if line.strip() == "..." else re.escape(line) + r"\n" for line in shown.splitlines())
    return re.fullmatch("".join(lines), printed) is not None


class Terminal:
    """The folder, the variables and the servers of one page's reader."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.environment = folder, dict(ENVIRONMENT)
        self.processes: list[subprocess.Popen[bytes]] = []
        self.server = self.broker = self.job = ""

    def close(self) -> None:
        while self.processes:
            process = self.processes.pop()
            process.terminate()
            process.wait()
        self.server = self.broker = ""

    def shell(self, command: str, shown: str | None = None) -> str:
        result = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        statuses = (0, 1) if command.startswith("layerpipe ") else (0,)
        if result.returncode not in statuses or not (shown is None or is_shown(result.stdout, shown)):
            raise Failed(result.stdout)
        return result.stdout

    def start(self, words: list[str], ready: str, variables: dict[str, str]) -> str:
        """Leaves a program running, and returns what the group of the pattern `ready` matches in its output."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                words, cwd=self.folder, env=self.environment | variables, stdout=output, stderr=output
            )
        self.processes.append(process)
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(ready, log.read_text())):
            if process.poll() is not None or time.monotonic() > deadline:
                raise Failed(log.read_text())
            time.sleep(0.02)
        return found[1]

    def serve(self, words: list[str], variables: dict[str, str]) -> None:
        """The new server takes the place of the page's last one."""
        self.close()
        if "--listen" in words:
            del words[words.index("--listen") : words.index("--listen") + 2]
        words += ["--listen", "127.0.0.1:0", *(["--no-browser"] if words[1] == "view" else [])]
        if "--nats" in words:
            if not shutil.which("nats-server", path=self.environment["PATH"]):
                raise Skipped("it needs nats-server")
            broker = ["nats-server", "--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir", "broker"]
            broker += ["--auth", self.environment["LAYERPIPE_NATS_TOKEN"]]
            self.broker = "nats://" + self.start(broker, r"client connections on (127\.0\.0\.1:\d+)\n", {})
        self.server = self.start(self.with_own_addresses(words), r"(http://127\.0\.0\.1:\d+).*\n", variables)

    def with_own_addresses(self, words: list[str]) -> list[str]:
        def own(address: re.Match[str]) -> str:
            if not (started := {"http": self.server, "nats": self.broker}.get(address[1])):
                raise Skipped(f"no server was started in place of {address[0]}")
            return started

        return [re.sub(r"(\w+)://[^/]*", own, word) for word in words]

    def curl(self, words: list[str]) -> None:
        """ID stands for the job that was last named in an answer."""
        if not any("://" in word for word in words):
            raise Failed("Give the address in full, so that it can be replaced.")
        words = [word.replace("/ID/", f"/{self.job}/") for word in self.with_own_addresses(words)]
        answer = self.shell(shlex.join([*words, "--silent", "--show-error", "--fail-with-body", "--noproxy", "*"]))
        if found := re.search(r'"id": ?"(\w+)"', answer):
            self.job = found[1]

    def wait_for(self, command: str, shown: str | None) -> None:
        """Repeats a command that looks at a server's work, as a reader would."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                self.shell(command, shown)
                return
            except Failed:
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.2)

    def type_in(self, command: str, shown: str | None) -> None:
        for pattern, reason in SKIPPED_COMMANDS.items():
            if re.match(pattern, command):
                raise Skipped(reason)
        words, variables = shlex.split(command.removeprefix("export "), comments=True), {}
        while words and "=" in words[0]:
            name, value = words.pop(0).split("=", 1)
            variables[name] = value
        if not words:
            self.environment |= variables
        elif words[0] not in PROGRAMS:
            raise Failed("Add this program to PROGRAMS or to SKIPPED_COMMANDS.")
        elif words[:2] in (["layerpipe", "serve"], ["layerpipe", "view"]):
            self.serve(words, variables)
        elif words[:2] == ["layerpipe", "worker"]:
            self.start(self.with_own_addresses(words), r"(Working as)", variables | {"TMPDIR": str(self.folder)})
        elif words[0] == "curl":
            self.curl(words)
        elif words[0] == "ls" and self.server:
            self.wait_for(command, shown)
        else:
            self.shell(command, shown)

    def save(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def follow(self, example: Example) -> None:
        if example.language == "sh":
            self.type_in(example.text, example.shown)
        elif example.language == "toml":
            self.shell(f"layerpipe run --dry-run {self.save(example.file_name or 'example.toml', example.text)}")
        elif example.language == "c" and "<layerpipe.h>" in example.text:
            self.shell(f"cc -fsyntax-only -Wall -Werror {self.save('example.c', example.text)}")
        else:
            raise Skipped(SKIPPED_LANGUAGES.get(example.language, "nothing here runs its language"))


def make_files(folder: Path) -> None:
    shutil.copytree(ROOT / "samples", folder / "samples")
    shutil.copy(ROOT / "samples/toy.goo", folder)
    steps = ["edit toy.goo -o thin.goo reheight to=0.0125mm", "convert thin.goo any.ctb --printer 'Mars 3' --resample"]
    for step in [*steps, "convert any.ctb any.goo", "convert any.ctb any.sl1"]:
        Terminal(folder).shell(f"layerpipe {step}")
    for extension, names in PRINTS.items():
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(folder / f"any{extension}", folder / (name + extension))
    for name in PICTURES:
        shutil.copy(ROOT / "samples/led-mask.png", folder / name)


def outcomes(page: Path, terminal: Terminal) -> Iterator[str]:
    for example in examples(page.read_text()):
        first_line = example.text.splitlines()[0]
        try:
            terminal.follow(example)
            yield "passed"
        except Skipped as reason:
            print(f"[SKIP] {page.name}: {reason}: {first_line}")
            yield "skipped"
        except Failed as output:
            print(f"[FAIL] {page.name}: {first_line}\n{output}")
            yield "failed"


def main() -> int:
    pages = [Path(name) for name in sys.argv[2:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        make_files(files)
        for page in pages:
            with closing(Terminal(shutil.copytree(files, Path(scratch, page.name)))) as terminal:
                counts.update(outcomes(page, terminal))
            shutil.rmtree(terminal.folder)
    print("The manual's examples:", ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
    return bool(counts["failed"] or not counts["passed"])


if __name__ == "__main__":
    sys.exit(main())
