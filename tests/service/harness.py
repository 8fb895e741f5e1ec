"""Starts servers, workers and brokers for a test, on loopback, and ends them all with it."""

import http.client
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
PROGRAM = BUILD / "layerpipe"
SEED = int(os.environ.get("LP_TEST_SEED", 1))
SANITIZED = re.search(b"lib[at]san", (BUILD / "layerpipe-service").read_bytes()) is not None
THREADS = ("--threads", 2, "--backend", "cpu")  # so that a slow file is slow on any machine
PATIENCE = 60  # seconds; only a failing test waits this long
UNREACHABLE = (ConnectionError, http.client.HTTPException)


def effort(usual):
    return max(1, usual * int(os.environ.get("LP_TEST_EFFORT", 100)) // 100)


def until(condition, what, pause=0.02):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return found


def free_port():
    """Below the ports that outgoing connections take, so that it stays free across a restart."""
    for _ in range(200):
        port = 10000 + int.from_bytes(os.urandom(2), "big") % 20000
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue
    raise AssertionError("no free port")


def proc_text(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def is_alive(pid):
    return proc_text(pid, "stat").rpartition(") ")[2][:1] not in ("", "Z")


def open_files(pid):
    try:
        return [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    except OSError:
        return []


class Process:
    def __init__(self, test, command, env=None):
        self.command, self.folder = [str(word) for word in command], test.folder
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("LAYERPIPE_")} | (env or {})
        self.log = test.folder / f"log-{len(test.processes)}"
        self.process = None
        test.processes.append(self)

    def start(self, ready):
        before = self.said().count(ready)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env, cwd=self.folder)
        until(lambda: self.said().count(ready) > before or self.process.poll() is not None, ready, 0.005)
        assert self.process.poll() is None, self.said()
        return self

    def said(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def end(self, how=signal.SIGTERM):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def kill(self):
        self.end(signal.SIGKILL)

    def engines(self):
        return self.children("engine")

    def children(self, role: str) -> list[int]:
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        ours = [pid for pid in pids if f"\nPPid:\t{self.process.pid}\n" in proc_text(pid, "status")]
        return [pid for pid in ours if is_alive(pid) and role in proc_text(pid, "cmdline")]

    def frozen_engine(self, job):
        """Stops the engine that has the job's file open, and returns its pid."""
        engines = until(self.engines, "an engine")

        def holder():
            found = [pid for pid in engines if any(job in path for path in open_files(pid))]
            engines[:] = engines if found else self.engines()
            return found

        pid = until(holder, "an engine to open the file", 0.001)[0]
        os.kill(pid, signal.SIGSTOP)
        return pid


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server(Process):
    def __init__(self, test, *options, env=None, token=None):
        self.port, self.data, self.token = free_port(), test.folder / f"data-{len(test.processes)}", token
        command = [PROGRAM, "serve", "--listen", f"127.0.0.1:{self.port}", "--data", self.data, *THREADS, *options]
        super().__init__(test, command, env)

    def start(self):
        return super().start("Listening on")

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def ask(self, method, path, /, body=None, headers=None, **query):
        connection = self.connect()
        try:
            token = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            connection.request(method, path + ("?" + urlencode(query) if query else ""), body, token | (headers or {}))
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def get(self, path, **query):
        answer = self.ask("GET", path, **query)
        assert answer.status == 200, answer
        return answer.json

    def submit(self, data, name="part.goo", **settings):
        answer = self.ask("POST", "/v1/jobs", data, name=name, **settings)
        assert answer.status == 202, answer
        return answer.json["id"]

    def result(self, job, task=""):
        def finished():
            found = self.get(f"/v1/jobs/{job}{task}", wait=5)
            return found["state"] in ("done", "failed") and found

        return until(finished, f"job {job}")

    def check(self, data, name="part.goo", **settings):
        return self.result(self.submit(data, name, **settings))

    def jobs(self, **query):
        found, page = [], {"next_offset": 0}
        while "next_offset" in page:
            page = self.get("/v1/jobs", **{"sort": "oldest", "offset": page["next_offset"], **query})
            found += page["jobs"]
        return found

    def files(self):
        return sorted(path.name for path in (self.data / "files").iterdir())

    def metrics(self):
        lines = self.ask("GET", "/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}


class Broker(Process):
    def __init__(self, test, config=""):
        self.port = port = free_port()
        self.store = test.folder / f"broker-{len(test.processes)}"
        self.url = f"nats://127.0.0.1:{port}"
        self.store.with_suffix(".conf").write_text(
            f'listen: 127.0.0.1:{port}\njetstream {{ store_dir: "{self.store}" }}\n{config}\n'
        )
        program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "these tests need nats-server"
        super().__init__(test, [program, "--config", self.store.with_suffix(".conf")])

    def start(self):
        return super().start("Server is ready")

    def bytes_received(self):
        """All that it has read, from sockets and files."""
        return int(re.search(r"rchar: (\d+)", proc_text(self.process.pid, "io"))[1])

    def ask(self, subject):
        """One request to JetStream's API."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as link, link.makefile("rb") as lines:
            link.sendall(f"CONNECT {{}}\r\nSUB answer 1\r\nPUB $JS.API.{subject} answer 0\r\n\r\n".encode())
            return json.loads(next(line for line in lines if line.startswith(b"{")))


class Worker(Process):
    def __init__(self, test, url, *options, env=None):
        self.scratch = test.folder / f"scratch-{len(test.processes)}"
        self.scratch.mkdir()
        super().__init__(test, [PROGRAM, "worker", "--nats", url, "--scratch", self.scratch, *THREADS, *options], env)

    def start(self):
        return super().start("Working as")


class ServiceTest(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.folder, self.processes = Path(tempfile.mkdtemp(prefix="layerpipe-test-")), []
        self.addCleanup(shutil.rmtree, self.folder)

    def tearDown(self):
        """Every test also shows that SIGTERM is a clean stop, and that no sanitizer spoke."""
        running = [one for one in reversed(self.processes) if one.process and one.process.poll() is None]
        for one in running:
            self.addCleanup(one.kill)
        for one in running:
            engines, status = one.engines(), one.end()
            if not isinstance(one, Broker):
                self.assertEqual(status, 0, one.said())
                self.assertEqual([pid for pid in engines if is_alive(pid)], [])
        for one in self.processes:
            self.assertNotRegex(one.said(), "Sanitizer|runtime error", one.said())

    def serve(self, *options, **more):
        return Server(self, *options, **more).start()

    def cli(self, *words, env=None):
        command = [PROGRAM, *map(str, words)]
        env = os.environ | (env or {})
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=PATIENCE)

    def cli_check(self, data, name="part.goo", *options):
        (self.folder / name).write_bytes(data)
        return json.loads(self.cli("check", "--json", name, *THREADS, *options).stdout)

    def assert_repairs_as_cli(self, server, data, name):
        """Returns the job's path."""
        job = server.check(data, name)["id"]
        path, output = f"/v1/jobs/{job}", "-repaired".join(os.path.splitext(name))
        (self.folder / name).write_bytes(data)
        expected = json.loads(self.cli("repair", "--json", name, "-o", output, *THREADS).stdout)
        self.assertEqual(server.ask("POST", path + "/repair").status, 202)
        self.assert_as_cli(server.result(job, "/repair"), expected)
        self.assertEqual(server.ask("GET", path + "/repaired").body, (self.folder / output).read_bytes())
        return path

    def assert_as_cli(self, job, expected):
        if "error" in expected:
            self.assertEqual((job["state"], job.get("error")), ("failed", expected["error"]), f"seed {SEED}")
        else:
            self.assertEqual((job["state"], job.get("error")), ("done", None), f"seed {SEED}")
            self.assertEqual(job["report"], expected)

    def assert_refused(self, answer, status, words):
        self.assertEqual(answer.status, status, answer.body)
        self.assertIn(words, answer.json["error"])


def main():
    """Usage: run-X.py BUILD [unittest's arguments, such as -k NAME]"""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
