#!/usr/bin/python3 -B
"""Tests `layerpipe view` over HTTP, on loopback. Usage: run-server.py BUILD_FOLDER"""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

PROGRAM = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve() / "layerpipe"
TOY = Path(__file__).resolve().parents[2] / "samples/toy.goo"
PATIENCE = 120  # seconds; only a failing test waits this long
# It would take many minutes, so it is still running whenever a test looks.
ENDLESS = {
    "ask": "try",
    "steps": [{"op": "reheight", "set": {"to": "0.01mm"}}]
    + [{"op": "dither"}, {"op": "median", "set": {"radius": "3px"}}, {"op": "blur", "set": {"radius": "9px"}}] * 60,
}


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class View(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()

    def start(self, *words: object, **variables: str) -> None:
        self.process = self.enterContext(
            subprocess.Popen(
                [PROGRAM, "view", "--backend", "cpu", *map(str, words)],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"TMPDIR": str(self.scratch)} | variables,
            )
        )
        self.addCleanup(self.stop, self.process)
        assert self.process.stdout
        self.url = urlsplit(self.process.stdout.readline().strip())

    def stop(self, process: "subprocess.Popen[str]") -> None:
        process.terminate()
        messages = process.communicate(timeout=PATIENCE)[1]
        self.assertEqual(process.returncode, -signal.SIGTERM, messages)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def begin(self, method: str, path: str, body: Any = None, **headers: str) -> http.client.HTTPConnection:
        """A path with no leading slash is relative to the page."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request(
            method,
            path if path.startswith("/") else self.url.path + path,
            json.dumps(body) if isinstance(body, dict) else body,
            {name.replace("_", "-"): value for name, value in headers.items()},
        )
        return connection

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> http.client.HTTPResponse:
        return self.begin(method, path, body, **headers).getresponse()

    def json(self, method: str, path: str, body: Any = None) -> Any:
        with closing(self.begin(method, path, body)) as connection:
            return json.load(connection.getresponse())

    def test_only_the_secret_path_of_this_site_is_answered(self) -> None:
        self.start(TOY, "--no-browser")
        self.assertRegex(self.url.geturl(), r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}/$")
        secret = self.url.path.strip("/")
        for path in ("/", "/state", f"/{secret[:-1]}/", f"/{secret}0/", f"/{'0' * 32}/state", "../", "toy.goo"):
            answer = self.send("GET", path)
            self.assertEqual(answer.status, 404, path)
            self.assertNotIn(secret.encode(), answer.read())
        for headers in (
            {"Host": "other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "cross-site"},
        ):
            self.assertEqual(self.send("POST", "ask", {"ask": "facts"}, **headers).status, 403, headers)
        self.assertEqual(self.send("POST", "ask", {"ask": "facts"}, Origin=f"http://{self.url.netloc}").status, 200)
        self.assertEqual(self.send("GET", "ask").getheader("Allow"), "POST")
        self.assertEqual(self.send("POST", "ask", b" " * (1 << 20) + b"{}").status, 413)
        self.assertEqual(self.send("POST", "ask", iter([b"{}"])).status, 400)
        self.assertEqual(self.send("PUT", "file?name=a.goo", TOY.read_bytes()).status, 409)
        self.start(TOY, "--no-browser")
        self.assertNotIn(secret, self.url.path)

    def test_only_the_pages_own_script_may_run(self) -> None:
        self.start(TOY, "--no-browser")
        answer = self.send("GET", "")
        policy, page = answer.getheader("Content-Security-Policy", ""), answer.read().decode()
        (nonce,) = set(re.findall(r"'nonce-(\w+)'", policy))
        self.assertIn("default-src 'none'", policy)
        self.assertNotIn("unsafe", policy)
        self.assertEqual(re.findall(rf'<(\w+) nonce="{nonce}">', page), ["style", "script"])
        self.assertNotIn(nonce, self.send("GET", "").read().decode())

    def test_a_download_is_the_commands_file(self) -> None:
        path = Path(shutil.copy(TOY, self.folder / 'Tür "1".goo'))
        self.start(path, "--no-browser", "--set", "solid=100")
        answer = self.send("POST", "ask", {"ask": "save", "steps": [{"op": "repair"}], "extension": "ctb"})
        name = unquote(answer.getheader("Layerpipe-File-Name", ""))
        self.assertEqual(name, "Tür _1_-mended.ctb")
        self.assertIn('attachment; filename="T__r _1_-mended.ctb"', answer.getheader("Content-Disposition", ""))
        self.assertIn(f"{name}: ", json.loads(unquote(answer.getheader("Layerpipe-Warnings", "")))[0])
        words = ["repair", path, "--set", "solid=100", "--fail-on", "never", "-o", self.folder / name]
        subprocess.run([PROGRAM, *map(str, words)], check=True, capture_output=True)
        self.assertEqual(answer.read(), (self.folder / name).read_bytes())
        self.assertEqual(path.read_bytes(), TOY.read_bytes())

    def test_with_no_file_the_page_brings_one(self) -> None:
        self.start("--no-browser")
        self.assertEqual(self.json("GET", "state"), {"name": None, "can_open": True})
        self.assertEqual(self.json("POST", "ask", {"ask": "facts"})["error"], "no file is open")
        opened = self.json("PUT", "file?name=" + quote("../<b>.goo"), TOY.read_bytes())
        self.assertEqual(opened, {"name": "<b>.goo", "can_open": True})
        self.assertIn("notes.txt: it is not a slice file", self.json("PUT", "file?name=notes.txt", b"hello")["error"])
        self.assertIn("is empty", self.json("PUT", "file?name=" + quote(str(TOY)), b"")["error"])
        self.assertEqual(self.json("POST", "ask", {"ask": "check", "steps": [{"op": "repair"}]})["input"], "<b>.goo")

    def begin_endless(self, name: str) -> http.client.HTTPConnection:
        connection = self.begin("POST", f"ask?id={name}", ENDLESS)
        until(lambda: self.json("GET", f"progress?id={name}")["total"])
        return connection

    def test_a_job_reports_progress_holds_up_no_layer_and_can_be_ended(self) -> None:
        self.start(TOY, "--no-browser")
        cancelled = self.begin_endless("a")
        self.assertEqual(self.send("POST", "ask", {"ask": "layer", "layer": 1}).status, 200)
        self.assertTrue(self.json("POST", "cancel?id=a")["cancelled"])
        self.assertEqual(json.load(cancelled.getresponse())["cause"], "cancelled")
        self.begin_endless("b").close()
        until(lambda: not self.json("GET", "progress?id=b")["total"])
        self.begin_endless("c")
        self.process.terminate()
        self.process.wait(PATIENCE)

    def test_the_browser_gets_the_address(self) -> None:
        opener, told = self.folder / "xdg-open", self.folder / "told"
        opener.write_text(f'#!/bin/sh\necho "$1" >"{told}"\n')
        opener.chmod(0o755)
        self.start(TOY, PATH=str(self.folder))
        until(lambda: told.exists() and told.read_text() == self.url.geturl() + "\n")

    def test_what_cannot_be_served_is_refused_at_once(self) -> None:
        for words, status, message in (
            ([TOY, "--listen", "0.0.0.0:0"], 2, "other machines can reach 0.0.0.0"),
            ([TOY, "--set", "vnet=1"], 2, "did you mean 'vent'"),
            ([self.folder / "missing.goo"], 3, "missing.goo: cannot open it"),
        ):
            command = [str(word) for word in (PROGRAM, "view", "--no-browser", *words)]
            ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
            self.assertEqual((ended.returncode, ended.stdout), (status, ""))
            self.assertIn(message, ended.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
