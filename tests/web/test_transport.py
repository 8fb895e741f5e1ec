#!/usr/bin/python3 -B
"""The single file's transport in real browsers: large files, progress, cancelling, shortages and the policy.

Usage: tests/web/test_transport.py NATIVE_PROGRAM, after `scripts/build-web -DLP_TESTS=ON`
"""

import json
import struct
import subprocess
import sys
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/viewer"))
from browser import Browser  # noqa: E402

PROGRAM = Path(sys.argv.pop(1)).resolve()
TOY = ROOT / "samples/toy.goo"
# Far more work than any test waits for.
ENDLESS = {
    "ask": "try",
    "steps": [{"op": "repeat", "set": {"times": 100, "per_layer_flag": True}}]
    + [{"op": "blur", "set": {"radius": "9px"}}, {"op": "invert"}] * 90,
}
# Keeps a check in its first pause until a layer has been asked for, however slow the page is.
HOLD_CHECKS = """{
    let letGo, held;
    const post = postMessage, signal = MessagePort.prototype.postMessage, checks = new Map();
    addEventListener("message", ({data}) => {
        if (data.request?.ask === "check") checks.set(data.id, 0);
        if (data.request?.ask === "layer") letGo?.();
    });
    globalThis.postMessage = (reply, ...rest) => {
        if (checks.has(reply.id) && checks.set(reply.id, checks.get(reply.id) + 1).get(reply.id) === 2)
            held = new Promise((resolve) => letGo = resolve);
        post(reply, ...rest);
    };
    MessagePort.prototype.postMessage = async function (message) { await held; signal.call(this, message); };
}"""
# Counts the workers that the page starts, and has each run `prelude` first.
WATCH_WORKERS = """(() => {
    Object.assign(globalThis, {started: 0, prelude: ""});
    globalThis.Worker = class extends Worker {
        constructor(script) {
            super(URL.createObjectURL(new Blob([prelude, blobs.get(script)], {type: "text/javascript"})));
            started++;
        }
    };
})()"""


def native(*words: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, words), "--backend", "cpu"], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


class Chromium(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.browser = Browser(stack, cls.__name__.lower())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.browser.go((ROOT / "build-web/transport.html").as_uri())
        self.browser.value(WATCH_WORKERS)

    def outcome(self, call: str) -> Any:
        """What the call gives, or its refusal."""
        return self.browser.value(f"{call}.catch((error) => ({{error: error.message, cause: error.cause}}))")

    def open(self, path: Path) -> Any:
        self.browser.choose_file(path)
        return self.outcome("transport.open(document.querySelector('input').files[0])")

    def ask(self, **request: object) -> Any:
        return self.outcome(f"transport.ask({json.dumps(request)}).then((bytes) => new Response(bytes).json())")

    def download(self, **request: object) -> bytes:
        self.assertIsInstance(self.outcome(f"transport.download({json.dumps(request)}, 'saved.bin')"), list)
        return self.browser.take_download()[1]

    def test_a_file_of_5_gib_is_read_in_pieces(self) -> None:
        """The layers move behind a hole of 3 GiB, which takes no room on the disk."""
        small, large = self.folder / "small.cbddlp", self.folder / "large.cbddlp"
        native("convert", TOY, small)
        data = bytearray(small.read_bytes())
        shift = 3 << 30
        table, count = struct.unpack_from("<II", data, 64)
        planes = struct.unpack_from("<I", data, 92)[0]
        for place in range(table + 12, table + 36 * count * planes, 36):
            struct.pack_into("<I", data, place, struct.unpack_from("<I", data, place)[0] + shift)
        with large.open("wb") as file:
            file.write(data[: table + 36 * count * planes])
            file.seek(shift)
            file.write(data)
            file.truncate(5 << 30)
        self.assertIsNone(self.open(large))
        self.assertEqual(self.ask(ask="facts")["bytes"], 5 << 30)
        wanted = json.loads(native("check", small, "--json"))
        self.assertEqual(self.ask(ask="check")["counts"], wanted["counts"])
        native("convert", large, self.folder / "wanted.lpz")
        self.assertEqual(self.download(ask="save", extension="lpz"), (self.folder / "wanted.lpz").read_bytes())

    def test_a_result_of_many_pieces_is_saved_whole(self) -> None:
        """A ctb file is patched behind its end, and is read back before it is given out."""
        source, wanted = self.folder / "in.ctb", self.folder / "wanted.ctb"
        native("convert", TOY, source)
        native("edit", source, "-o", wanted, "repeat", "times=20")
        self.assertGreater(wanted.stat().st_size, 16 << 20)
        self.open(source)
        steps = [{"op": "repeat", "set": {"times": 20}}]
        self.assertTrue(self.download(ask="save", steps=steps) == wanted.read_bytes())

    def start_endless(self) -> None:
        """Returns once it has shown progress. Its outcome is then `slow`, and `stop` aborts it."""
        script = """(request) => new Promise((onProgress, reject) => {
            globalThis.stop = new AbortController();
            globalThis.slow = transport.ask(request, {signal: stop.signal, onProgress}).catch((reason) => reason);
            slow.then(reject);
        })"""
        self.assertLess(self.browser.value(f"({script})({json.dumps(ENDLESS)})"), 1)

    def stop_endless(self) -> None:
        self.assertEqual(self.browser.value("(stop.abort('stopped'), slow)"), "stopped")
        self.assertEqual(self.ask(ask="check")["verdict"], "error")

    def test_slow_work_holds_up_no_layer_and_is_cancelled_by_its_worker(self) -> None:
        if not self.browser.value("'Suspending' in WebAssembly"):
            self.skipTest("this browser cannot pause WebAssembly")
        self.open(TOY)
        self.browser.value("void (globalThis.setTimeout = () => 0)")  # so that the page ends no worker
        self.start_endless()
        self.assertEqual(self.ask(ask="facts")["layer_count"], 220)
        self.stop_endless()
        self.assertEqual(self.browser.value("started"), 2)

    def test_an_edited_stack_is_shown_while_it_is_checked(self) -> None:
        if not self.browser.value("'Suspending' in WebAssembly"):
            self.skipTest("this browser cannot pause WebAssembly")
        self.browser.value(f"prelude = {json.dumps(HOLD_CHECKS)}")
        self.open(TOY)
        steps = [{"op": "repeat", "set": {"times": 9, "per_layer_flag": True}}]
        self.ask(ask="try", steps=steps)
        script = """async (steps) => {
            const order = [];
            let layer;
            const askLayer = () => transport.ask({ask: "layer", layer: 50, steps});
            const onProgress = () => layer ??= askLayer().finally(() => order.push("layer"));
            await transport.ask({ask: "check", steps}, {onProgress});
            order.push("check");
            return [order, `${await layer}` === `${await askLayer()}`];
        }"""
        self.assertEqual(self.browser.value(f"({script})({json.dumps(steps)})"), [["layer", "check"], True])

    def test_a_worker_that_cannot_pause_is_replaced_to_cancel(self) -> None:
        self.browser.value("prelude = 'delete WebAssembly.Suspending; delete WebAssembly.promising;'")
        self.open(TOY)
        self.start_endless()
        self.stop_endless()
        self.assertEqual(self.browser.value("started"), 3)

    def test_a_lack_of_memory_is_explained(self) -> None:
        """The zip file claims a directory for which the engine's memory must grow."""
        path, size = self.folder / "large.sl1", 40 << 20
        with path.open("wb") as file:
            file.write(b"PK\3\4")
            file.seek(size)
            file.write(struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 9, 9, size, 0, 0))
        self.browser.value("prelude = 'WebAssembly.Memory.prototype.grow = () => { throw new RangeError(); };'")
        self.assertRegex(self.open(path)["error"], r"too little memory .*large\.sl1.* use the layerpipe program")

        self.browser.value("prelude = 'Blob = class extends Blob { constructor() { throw new RangeError(); } };'")
        self.assertIsNone(self.open(TOY))
        refusal = self.ask(ask="try", steps=[{"op": "repeat", "set": {"times": 20, "per_layer_flag": True}}])
        self.assertEqual(refusal["cause"], "memory", refusal)
        self.assertEqual(self.ask(ask="check")["verdict"], "error")

    def test_a_bad_or_vanished_file_is_refused(self) -> None:
        path = self.folder / "é <b>.goo"
        path.write_bytes(TOY.read_bytes()[:300000])
        self.assertRegex(self.open(path)["error"], r"^é <b>\.goo: .*cut short")
        path = self.folder / "gone.goo"
        path.write_bytes(TOY.read_bytes())
        self.assertIsNone(self.open(path))
        path.unlink()
        self.assertRegex(self.ask(ask="check")["error"], r"^gone\.goo: .*open it again")

    def test_the_policy_lets_nothing_be_fetched(self) -> None:
        self.assertIn("error", self.outcome("fetch('data:,a').then((got) => got.text())"))
        policy = self.browser.value("document.querySelector('meta[http-equiv]').content")
        self.assertRegex(policy, r"^default-src 'none';")
        self.assertNotRegex(policy, r"http|'self'|\*|'unsafe-inline'")


class Firefox(Chromium):
    pass


class SingleFile(unittest.TestCase):
    def test_it_is_under_5_mb_with_every_licence(self) -> None:
        page = (ROOT / "build-web/layerpipe.html").read_bytes()
        self.assertLess(len(page), 5_000_000)
        licences = page.decode().split('<template id="licences">')[1].split("</template>")[0]
        for name in [
            "zlib",
            "libpng",
            "libdeflate",
            "lz4",
            "jansson",
            "tomlplusplus",
            "openssl",
            "Emscripten",
            "musl",
            "libc++",
        ]:
            self.assertIn(name, licences)


if __name__ == "__main__":
    unittest.main()
