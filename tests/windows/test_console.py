"""The console, and the viewer. Wine makes a console of the terminal that a program is started on."""

import contextlib
import json
import os
import re
import signal
import subprocess
import threading
import urllib.request

from support import NATIVE, PATIENCE_S, PROGRAM, SLOW_STEPS, WINE_PREFIX, WineTest, windows_path

ESCAPE = "\x1b"
TEMPORARY_FILES = "drive_c/users/**/*layerpipe-*"


class Terminal:
    """All that is written to a pseudo-terminal."""

    def __init__(self) -> None:
        self.outer, self.inner = os.openpty()
        self.written = b""
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        with contextlib.suppress(OSError):
            while piece := os.read(self.outer, 4096):
                self.written += piece

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.written.decode(errors="replace")))


def fetch(address: str, request: object = None) -> bytes:
    body = json.dumps(request).encode() if request else None
    asked = urllib.request.Request(address, body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(asked, timeout=PATIENCE_S) as answer:
        return bytes(answer.read())


class Console(WineTest):
    def on_terminal(self, *words: str) -> tuple[subprocess.Popen[bytes], Terminal]:
        terminal = Terminal()
        self.addCleanup(os.close, terminal.inner)
        return self.start(*words, stream=terminal.inner), terminal

    def address_that_opens(self, *words: str) -> str:
        """Starts the program on a console of its own, as Explorer does. The browser only notes its address."""
        browser = f'cmd /c echo %1>"{windows_path(self.folder)}\\address.txt"'
        self.command("wine", "reg", "delete", r"HKCR\http\shell\open", "/f")
        self.command("wine", "reg", "add", r"HKCR\http\shell\open\command", "/ve", "/d", browser, "/f")
        self.put("address.txt", b"")
        self.on_terminal(str(PROGRAM), *words)
        self.wait_until(lambda: self.read("address.txt").endswith(b"\n"))
        return self.read("address.txt").decode().strip()

    def test_a_pipe_gets_the_bytes_that_linux_gives(self) -> None:
        self.put("模型.goo", self.sample)
        said = self.layerpipe("check", "模型.goo", status=1)
        self.assertEqual(said, self.command(NATIVE, "check", "模型.goo", status=1))
        self.assertNotRegex(said, f"[\r{ESCAPE}]")

    def test_a_pipe_that_nobody_reads_gets_no_message(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run(["wine", PROGRAM, "ops"], stdout=writing, stderr=subprocess.PIPE, timeout=PATIENCE_S)
        os.close(writing)
        self.assertEqual((done.returncode, done.stderr), (3, b""))

    def test_a_console_gets_colours_and_any_letter(self) -> None:
        self.put("Ключ.goo", self.sample)
        _, terminal = self.on_terminal(str(PROGRAM), "check", "Ключ.goo")
        self.wait_until(lambda: terminal.shows("Notes"))
        for pattern in r"Ключ\.goo", "mm³", r"\[1;31m":
            self.assertTrue(terminal.shows(pattern), terminal.written)

    def test_a_console_gets_a_progress_bar(self) -> None:
        _, terminal = self.on_terminal(str(PROGRAM), "edit", "a.goo", "-o", "b.goo", *SLOW_STEPS)
        self.wait_until(lambda: terminal.shows("layers/s"))

    def test_view_answers_until_ctrl_c(self) -> None:
        self.put("modèle.goo", self.sample)
        before = set(WINE_PREFIX.glob(TEMPORARY_FILES))
        process = self.start(PROGRAM, "view", "modèle.goo", "--no-browser")
        assert process.stdout
        address = process.stdout.readline().decode().strip()
        self.assertIn(b"<title>layerpipe", fetch(address))
        self.assertEqual(json.loads(fetch(address + "state"))["name"], "modèle.goo")
        native = json.loads(self.command(NATIVE, "check", "a.goo", "--json", status=1))
        self.assertEqual(json.loads(fetch(address + "ask", {"ask": "check"}))["counts"], native["counts"])
        self.command(NATIVE, "edit", "a.goo", "-o", "native.goo", "invert")
        self.assertEqual(fetch(address + "ask", {"ask": "save", "steps": [{"op": "invert"}]}), self.read("native.goo"))
        self.assertTrue(fetch(address + "ask", {"ask": "surface", "steps": [{"op": "repair"}]}))
        taken = address.split("/")[2]
        self.assertIn("in use", self.layerpipe("view", "--no-browser", "--listen", taken, status=3))
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE_S)
        self.assertEqual(set(WINE_PREFIX.glob(TEMPORARY_FILES)), before)

    def test_the_first_dropped_file_opens_in_the_viewer(self) -> None:
        dropped = [windows_path(self.put(name, self.sample)) for name in ("my part é.goo", "other.goo")]
        address = self.address_that_opens(*dropped)
        self.assertEqual(json.loads(fetch(address + "state"))["name"], "my part é.goo")

    def test_a_start_with_no_file_opens_the_viewer(self) -> None:
        self.assertTrue(json.loads(fetch(self.address_that_opens() + "state"))["can_open"])

    def test_a_start_with_no_words_from_a_shell_gives_the_help(self) -> None:
        process, terminal = self.on_terminal("cmd", "/c", windows_path(PROGRAM))
        self.assertEqual(process.wait(PATIENCE_S), 2)
        self.wait_until(lambda: terminal.shows("Commands:"))

    def test_the_window_stays_open_on_a_dropped_files_error(self) -> None:
        process, terminal = self.on_terminal(str(PROGRAM), windows_path(self.put("notes.txt", b"no print")))
        self.wait_until(lambda: terminal.shows("Enter"))
        self.assertIsNone(process.poll())
        os.write(terminal.outer, b"\r")
        self.assertEqual(process.wait(PATIENCE_S), 3)
