"""The installed package, beside its own command. scripts/test-python runs this in a fresh environment."""

import gc
import importlib.metadata
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
import urllib.request
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import layerpipe
import numpy as np

COMMAND = Path(sys.executable).with_name("layerpipe")
SAMPLES = Path(layerpipe.__file__).with_name("share") / "layerpipe/samples"
SCREEN: dict[str, Any] = dict(width=40, height=20, pixel_mm=(0.5, 0.5), layer_height_mm=0.05, mirror="none")
SQUARE = [(2, 1), (4, 1), (4, 3.2), (2, 3.2)]
SLOW = [("rotate", {"degrees": 7, "crop": True})] * 900  # many seconds on toy.goo


def command(*words: str) -> Any:
    done = subprocess.run([COMMAND, *words], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def lasting(report: Any) -> Any:
    """Without what differs from run to run."""
    if not isinstance(report, dict):
        return report
    return {key: lasting(value) for key, value in report.items() if key not in ("seconds", "timings")}


def python(code: str) -> "subprocess.Popen[str]":
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        shutil.copy(SAMPLES / "toy.goo", "toy.goo")
        warnings.simplefilter("ignore", layerpipe.LayerpipeWarning)

    def assert_nothing_written(self) -> None:
        self.assertEqual(os.listdir(), ["toy.goo"])


class Commands(Case):
    def assert_as_command(self, report: layerpipe.Report, *words: str, wrote: str | None = None) -> None:
        ours = Path(wrote).rename("ours").read_bytes() if wrote else None
        self.assertEqual(lasting(report), lasting(command(*words)))
        if wrote:
            self.assertTrue(ours == Path(wrote).read_bytes(), f"{wrote} differs")

    def test_check(self) -> None:
        self.assert_as_command(layerpipe.check(Path("toy.goo")), "check", "toy.goo", "--json")
        report = layerpipe.check("toy.goo", only=["island", "trap"], areas=True, vent="0.8mm", threads=1, price=None)
        words = "check toy.goo --json --only island,trap --set areas=true --set vent=0.8mm"
        self.assert_as_command(report, *words.split())

    def test_repair(self) -> None:
        report = layerpipe.repair("toy.goo", "{name}-2.goo", vent=1, support=True, raise_=2, set={"tip": 0.5})
        words = "repair toy.goo -o toy-2.goo --json --vent 1 --support --raise 2 --set tip=0.5"
        self.assert_as_command(report, *words.split(), wrote="toy-2.goo")
        for places, options in ((0, 1, 2), "0,1,2"), (np.array([[0, 1, 2], [3, 1, 5]]), "0,1,2 3,1,5"):
            report = layerpipe.repair("toy.goo", dry_run=True, vent=1, vent_at=places)
            at = [f"--vent-at={place}" for place in options.split()]
            self.assert_as_command(report, "repair", "toy.goo", "--json", "--dry-run", "--vent", "1", *at)

    def test_convert_info_and_diff(self) -> None:
        with self.assertWarnsRegex(layerpipe.LayerpipeWarning, "out.ctb: ") as caught:
            report = layerpipe.convert("toy.goo", "out.ctb", mirror="x")
        self.assertEqual(caught.filename, __file__)
        self.assert_as_command(report, "convert", "toy.goo", "out.ctb", "--mirror", "x", "--json", wrote="out.ctb")
        self.assert_as_command(layerpipe.diff("toy.goo", "out.ctb"), "diff", "toy.goo", "out.ctb", "--json")
        report = layerpipe.info("toy.goo", layers=True, price=30, pixel_size="20x30um")
        self.assert_as_command(report, *["info", "toy.goo", "--json", "--layers", "--price=30", "--pixel-size=20x30um"])

    def test_edit(self) -> None:
        steps = ("settings", {"layers": "normal", "exposure_s": 2.2}), ("elephant-foot", {"inset": "0.1mm"})
        ramp = "erode", {"radius": ["1px", "3px"]}
        report = layerpipe.edit("toy.goo", "out.goo", *steps, ramp)
        words = "edit toy.goo -o out.goo --report - settings layers=normal exposure_s=2.2 elephant-foot inset=0.1mm"
        self.assert_as_command(report, *words.split(), "erode", "radius=[1px,3px]", wrote="out.goo")
        layerpipe.edit("toy.goo", None, *steps, ramp, in_place=True)
        self.assertTrue(layerpipe.diff("toy.goo", "out.goo")["same"])

    def test_a_path_holds_no_variable(self) -> None:
        layerpipe.run("elephant-foot", "toy.goo", "a${inset}.goo")
        layerpipe.edit("toy.goo", "b${x}.goo", "elephant-foot", like="a${inset}.goo")
        self.assertTrue(layerpipe.diff("a${inset}.goo", "b${x}.goo")["same"])

    def test_run_takes_a_file_a_name_or_text(self) -> None:
        recipe = SAMPLES / "elephant-foot.toml"
        for job in recipe, "elephant-foot", recipe.read_text():
            report = layerpipe.run(job, "toy.goo", "out.goo", inset="0.3mm")
            words = "toy.goo -o out.goo --set inset=0.3mm --report -"
            self.assert_as_command(report, "run", str(recipe), *words.split(), wrote="out.goo")
        report = layerpipe.run("patches", set={"report.path": "{name}.json"})
        self.assertEqual(report, json.loads(Path("toy.json").read_text()))
        self.assertIn("patches", report["nodes"])

    def test_lists(self) -> None:
        self.assertEqual(layerpipe.printers(), command("printers", "--json"))
        self.assertEqual(layerpipe.operations(), command("ops", "--json"))
        self.assertIn("hollow", [recipe["name"] for recipe in layerpipe.recipes()])
        self.assertEqual(layerpipe.__version__, importlib.metadata.version("layerpipe"))

    def test_pages_are_written_but_replace_no_print(self) -> None:
        with self.assertRaises(layerpipe.UsageError):
            layerpipe.check("toy.goo", html="toy.goo")
        with self.assertRaises(layerpipe.UsageError):
            layerpipe.repair("toy.goo", "out.goo", html="out.goo")
        with self.assertRaises(layerpipe.UsageError):
            layerpipe.run("patches", "toy.goo", set={"report.path": "toy.goo"})
        self.assert_nothing_written()
        layerpipe.check("toy.goo", html="{name}.html")
        self.assertIn("</html>", Path("toy.html").read_text())

    def test_failures_have_the_librarys_messages(self) -> None:
        Path("cut.goo").write_bytes(Path("toy.goo").read_bytes()[:-5000])
        Path("text.goo").write_text("no layers\n" * 50)
        cases: list[tuple[type[Exception], str, Any]] = [
            (layerpipe.FileError, "missing.goo: ", lambda: layerpipe.check("missing.goo")),
            (layerpipe.CorruptError, "cut.goo: ", lambda: layerpipe.check("cut.goo")),
            (layerpipe.FormatError, "text.goo: ", lambda: layerpipe.open("text.goo")),
            (layerpipe.UsageError, "did you mean 'reach'", lambda: layerpipe.check("toy.goo", raech=1)),
            (layerpipe.UsageError, "did you mean 'hollow'", lambda: layerpipe.edit("toy.goo", "a.goo", "holow")),
            (layerpipe.UsageError, "say where the result goes", lambda: layerpipe.repair("toy.goo")),
            (layerpipe.UsageError, "toy.goo", lambda: layerpipe.convert("toy.goo", "toy.goo")),
            (layerpipe.UsageError, "null character", lambda: layerpipe.check("toy.goo\0.txt")),
            (layerpipe.UsageError, "`threads` cannot be -1", lambda: layerpipe.check("toy.goo", threads=-1)),
            (layerpipe.UsageError, "`backend` is", lambda: layerpipe.check("toy.goo", backend="gpu")),
            (TypeError, "'thread'", lambda: layerpipe.info("toy.goo", thread=1)),  # type: ignore[call-arg]
        ]
        for kind, message, fail in cases:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                fail()

    def test_a_path_of_another_type_is_named(self) -> None:
        self.assertRaisesRegex(TypeError, "PathLike object, not list", layerpipe.check, ["toy.goo"])

    def test_the_command_serves_the_viewer(self) -> None:
        words = "view", "toy.goo", "--no-browser", "--listen", "127.0.0.1:0"
        with subprocess.Popen(
            [COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as viewer:
            assert viewer.stdout
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(viewer.stdout.readline().strip(), timeout=120) as page:
                    self.assertIn(b"</html>", page.read())
            finally:
                viewer.terminate()

    def test_a_name_may_be_any_bytes(self) -> None:
        name = os.fsdecode(b"caf\xe9 \xe2\x82\xac.goo")
        layerpipe.convert("toy.goo", name)
        self.assertEqual(layerpipe.check(name)["counts"], layerpipe.check("toy.goo")["counts"])


class Waiting(Case):
    def test_progress_may_cancel(self) -> None:
        seen = []

        def progress(done: int, total: int) -> None:
            seen.append(0 <= done <= total)
            raise LookupError("enough")

        with self.assertRaisesRegex(LookupError, "enough"):
            layerpipe.edit("toy.goo", "out.goo", *SLOW, progress=progress, threads=1)
        self.assertEqual(seen, [True])
        self.assert_nothing_written()

    def test_other_threads_run_during_a_call(self) -> None:
        """No thread is made to give up the GIL here, so the other counts only while the library has released it."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        stop, counts, seen = threading.Event(), [0], set()

        def count() -> None:
            while not stop.wait(0.001):
                counts[0] += 1

        def progress(done: int, total: int) -> None:
            seen.add(counts[0])
            if len(seen) > 2:
                raise LookupError

        threading.Thread(target=count).start()
        self.addCleanup(stop.set)
        self.assertRaises(LookupError, layerpipe.edit, "toy.goo", "out.goo", *SLOW, progress=progress, threads=1)

    def interrupt(self, code: str) -> None:
        with python(code) as child:
            assert child.stdout
            self.assertEqual(child.stdout.readline(), "working\n")
            child.send_signal(signal.SIGINT)
            _, errors = child.communicate(timeout=120)
        self.assertEqual(errors.splitlines()[-1], "KeyboardInterrupt")
        self.assert_nothing_written()

    def test_ctrl_c_stops_a_call_and_a_stream(self) -> None:
        """Each job would take many minutes."""
        start = """if True:
            import layerpipe, signal, tempfile
            signal.signal(signal.SIGINT, signal.default_int_handler)
            slow = "".join(f"node.n{i} = {{op = 'rotate', from = '{f'n{i - 1}' if i else 'input'}', degrees = 7}}\\n"
                           for i in range(400))
            said = []
            def say(done, total):
                if not said:
                    said.append(print("working", flush=True))
            def push(path, job):
                stream = layerpipe.Stream(path, job=job, layer_count=5000, width=2000, height=2000,
                                          pixel_mm=(0.05, 0.05), layer_height_mm=0.05, exposure_s=2, mirror="none")
                for i in range(5000):
                    stream.push_outlines([[(-20, -20), (20, -20), (i / 500, 20)]])
                return stream
        """
        self.interrupt(f"""{start}
            with tempfile.TemporaryDirectory() as folder:
                push(folder + "/in.lpz", None).finish()
                layerpipe.run(slow, folder + "/in.lpz", "out.lpz", progress=say)""")
        two_passes = "node.mask = {op = 'finding-mask', from = 'input', only = 'trap'}\n"
        self.interrupt(f"""{start}
            stream = push("out.lpz", {two_passes!r} + slow.replace("'input'", "'mask'"))
            say(0, 0)
            stream.finish()""")

    def test_a_callback_may_close_its_stream_but_not_wait_for_it(self) -> None:
        code = f"""if True:
            import threading, layerpipe
            def run(use):
                def on_finding(_):
                    use(stream)
                stream = layerpipe.Stream("out.lpz", layer_count=999, on_finding=on_finding, threads=2, **{SCREEN})
                try:
                    for layer in range(999):
                        stream.push_outlines([{SQUARE}] if layer == 1 else [])
                    stream.finish()
                except layerpipe.Error as error:
                    print("own stream" in str(error))
                    stream.close()
            run(layerpipe.Stream.close)
            run(layerpipe.Stream.finish)
            run(lambda stream: stream.push_outlines([]))"""
        child = python(code)
        self.addCleanup(child.kill)
        self.assertEqual(child.communicate(timeout=120), ("False\nTrue\nTrue\n", ""))
        self.assert_nothing_written()

    def test_a_stream_that_is_left_open_ends_with_the_interpreter(self) -> None:
        code = f"import layerpipe; s = layerpipe.Stream('out.lpz', layer_count=9, **{SCREEN}); s.push_outlines([])"
        with python(code) as child:
            self.assertEqual((child.communicate(timeout=120), child.returncode), (("", ""), 0))
        self.assert_nothing_written()


class Layers(Case):
    def test_arrays_of_any_strides_come_back(self) -> None:
        noise = np.random.default_rng(1).integers(0, 256, (80, 80), np.uint8)
        layers = [
            noise[:20, :40].copy(),
            noise[3:23, 5:45],
            noise[:40:2, ::2],
            noise[:40, :20].T,
            noise[19::-1, :40],
            noise[:20, 39::-1],
            np.broadcast_to(noise[0, :40], (20, 40)),
        ]
        with layerpipe.Stream("out.lpz", layer_count=len(layers), **SCREEN) as stream:
            for pixels in layers:
                stream.push(pixels)
        with layerpipe.open("out.lpz") as stack:
            np.testing.assert_array_equal(list(stack), layers)
            np.testing.assert_array_equal(list(stack[::-2]), layers[::-2])
            np.testing.assert_array_equal(stack.window(np.int64(-6), (4, 3, 7, 2)), layers[1][3:5, 4:11])
            ends, greys = stack.runs(2)
            lengths = np.diff(ends.astype(int), prepend=0) % 40
            np.testing.assert_array_equal(np.repeat(greys, lengths).reshape(20, 40), layers[2])
            self.assertEqual((stack.width, stack.height, stack.pixel_mm, len(stack)), (40, 20, (0.5, 0.5), 7))
            self.assertAlmostEqual(stack.z_mm(-1), 0.35, 6)
            self.assertRaises(IndexError, stack.z_mm, 7)
            self.assertRaises(layerpipe.UsageError, stack.window, 0, (39, 0, 2, 1))
        self.assertRaisesRegex(layerpipe.UsageError, "closed", stack.runs, 0)

    def test_outlines_give_greys_and_live_findings(self) -> None:
        found: list[layerpipe.Report] = []
        with layerpipe.Stream("out.lpz", layer_count=3, on_finding=found.append, **SCREEN) as stream:
            stream.push_outlines([[]])
            stream.push_outlines([SQUARE, np.array(SQUARE, np.float32)])
            stream.push_outlines(iter([np.asfortranarray(SQUARE)]), greys=False)
        wanted = np.zeros((3, 20, 40), np.uint8)
        wanted[1:, 4:8, 24:28], wanted[1, 3, 24:28] = 255, 102
        np.testing.assert_array_equal(list(layerpipe.open("out.lpz")), wanted)
        assert stream.report
        live, final = (
            next(finding for finding in findings if finding["kind"] == "island")
            for findings in (found, stream.report["nodes"]["check"]["findings"])
        )
        for key in "id", "severity", "first_layer", "box":
            self.assertEqual(live[key], final[key])
        np.testing.assert_allclose(live["model_mm"][:2], [3, 2], atol=1)

    def test_outlines_may_come_from_generators(self) -> None:
        def in_one_array() -> Iterator[Any]:
            points = np.array(SQUARE, float)
            yield points
            points[:, 0] -= 8
            yield points

        moved = [(x - 8, y) for x, y in SQUARE]
        with layerpipe.Stream("out.lpz", layer_count=3, **SCREEN) as stream:
            stream.push_outlines([SQUARE, moved])
            stream.push_outlines(in_one_array())
            self.assertRaisesRegex(layerpipe.UsageError, "layer 2: outline 0", stream.push_outlines, [[(0, 0), (1,)]])
            stream.push_outlines([iter(SQUARE), [*moved, moved[0]]])
        first, *others = layerpipe.open("out.lpz")
        self.assertEqual((first == 255).sum(), 32)
        np.testing.assert_array_equal(others, [first, first])

    def test_a_printer_gives_the_screen_and_the_mirroring(self) -> None:
        with layerpipe.Stream("out.ctb", printer="Mars 3", layer_count=1, layer_height_mm=0.05) as stream:
            self.assertEqual((stream.width, stream.height), (4098, 2560))
            stream.push_outlines([SQUARE])
        self.assertEqual(layerpipe.open("out.ctb")[0][1280 - 57, 2049 - 86], 255)

    def test_wrong_layers_are_refused(self) -> None:
        wrong: Any
        with layerpipe.Stream("out.lpz", layer_count=2, **SCREEN) as stream:
            for wrong in np.zeros((20, 40)), np.zeros((20, 40), bool), [[0] * 40] * 20:
                self.assertRaisesRegex(TypeError, "uint8", stream.push, wrong)
            for shape in (40, 20), (800,), (20, 40, 1):
                self.assertRaisesRegex(layerpipe.UsageError, "shape", stream.push, np.zeros(shape, np.uint8))
            self.assertRaisesRegex(layerpipe.UsageError, "outline 0: the shape", stream.push_outlines, SQUARE)
            stream.push_outlines([SQUARE])
            with self.assertRaisesRegex(layerpipe.UsageError, "layer 1: outline 1, point 0: its Y is not a number"):
                stream.push_outlines([SQUARE, [(0, np.nan)]])
            stream.close()
        self.assertRaisesRegex(layerpipe.UsageError, "closed", stream.push_outlines, [])
        short = layerpipe.Stream("out.lpz", layer_count=2, **SCREEN)
        self.assertRaisesRegex(layerpipe.UsageError, "layer 0 was never pushed", short.finish)
        self.assert_nothing_written()

    def test_an_exception_leaves_no_output(self) -> None:
        with self.assertRaises(KeyError), layerpipe.Stream("out.lpz", layer_count=1, **SCREEN) as stream:
            stream.push_outlines([SQUARE])
            raise KeyError
        failing = layerpipe.Stream("out.lpz", layer_count=2, on_finding=lambda found: found["nothing"], **SCREEN)
        with self.assertRaises(KeyError), failing:
            failing.push_outlines([])
            failing.push_outlines([SQUARE])
        self.assert_nothing_written()

    def test_what_is_dropped_is_closed(self) -> None:
        before = os.listdir("/proc/self/fd")
        cycle: list[object] = [layerpipe.open("toy.goo")[1:], layerpipe.Stream("out.lpz", layer_count=2, **SCREEN)]
        cycle.append(cycle)
        del cycle
        gc.collect()
        self.assertLessEqual(len(os.listdir("/proc/self/fd")), len(before))
        self.assert_nothing_written()


if __name__ == "__main__":
    unittest.main()
