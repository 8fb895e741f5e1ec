#!/usr/bin/python3 -B
"""What the 3D view and the layer view draw, and the places that they give. Usage: test_scene.py BUILD_FOLDER"""

import json
import math
import sys
import threading
import unittest
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

from browser import PATIENCE, Browser, start, until

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.argv.pop(1), "layerpipe").resolve()
CANVAS = "canvas[tabindex]"
WIDTH, HEIGHT = 400, 300
UNLIT, LIT, FRESH, BELOW = [18, 22, 30], [242, 245, 250], [255, 140, 40], [58, 110, 190]
CUT = [36, 96, 219]


class Files(SimpleHTTPRequestHandler):
    """The project's scripts as they are, and the answers of a `layerpipe view` of the sample."""

    viewer: ClassVar[str]

    @classmethod
    def ask(cls, request: bytes) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{cls.viewer}ask", request, PATIENCE) as answer:
            return bytes(answer.read())

    def do_POST(self) -> None:
        with suppress(ConnectionError):  # a test may end while a finer surface is on its way
            answer = self.ask(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer)

    def log_message(self, *_: Any) -> None:
        pass


class Scene(unittest.TestCase):
    """Chromium and Firefox below each run all of these."""

    browser_name: str
    page: Browser
    address: str
    report: dict[str, Any]

    @classmethod
    def setUpClass(cls) -> None:
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        command = [PROGRAM, "view", ROOT / "samples/toy.goo", "--no-browser", "--listen", "127.0.0.1:0"]
        Files.viewer = start(stack, [*command, "--backend", "cpu"], r"(http://\S+/)\s").said
        cls.report = json.loads(Files.ask(b'{"ask": "check"}'))
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(ROOT))))
        threading.Thread(target=server.serve_forever).start()
        stack.callback(server.shutdown)
        cls.address = f"http://127.0.0.1:{server.server_port}/tests/viewer/scene.html"
        cls.page = Browser(stack, cls.browser_name)
        cls.page.resize(WIDTH, HEIGHT)

    def setUp(self) -> None:
        self.page.go(self.address)
        self.page.value("document.documentElement.dataset.theme = 'light'")

    def tearDown(self) -> None:
        self.assertEqual([one["text"] for one in self.page.heard("log.entryAdded") if one["level"] == "error"], [])

    def call(self, function: str, *arguments: object) -> Any:
        return self.page.value(f"{function}(...{json.dumps(arguments)})")

    def click(self, x: float, y: float, event: str = "pick") -> Any:
        self.page.value(f"(heard.{event} = [], view.drawNow())")
        self.page.pointer(CANVAS, ((x + 0.5) / WIDTH, (y + 0.5) / HEIGHT))
        return until(lambda: self.page.value(f"heard.{event}"), event)[0]

    def assert_near(self, got: Sequence[float], wanted: Sequence[float], reach: float) -> None:
        self.assertLessEqual(math.dist(got, wanted), reach, f"{got} is not {wanted}")

    # ---- The layer ----

    def show_layer(self, mirror: str, greys: dict[str, int], below: dict[str, int] | None = None) -> None:
        """The plate is fitted so that each of its 8 x 3 pixels is 48 dots wide and 96 high."""
        frame = {"width": 8, "height": 3, "pixel_mm": [0.02, 0.04], "mirror": mirror, "z_mm": [0.05]}
        self.call("showLayer", frame, greys, below)
        self.page.value("view.fitPlate()")

    def test_a_pixel_is_drawn_and_picked_where_it_will_be_in_the_hand(self) -> None:
        for mirror in "none", "x", "y", "xy":
            self.setUp()
            self.show_layer(mirror, {"1,0": 255})
            across, up = -1 if "x" in mirror else 1, -1 if "y" in mirror else 1
            x, y = 200 - across * 120, 150 - up * 96
            self.assertEqual(self.call("colours", [[x, y], [WIDTH - x, y], [x, HEIGHT - y]]), [LIT, UNLIT, UNLIT])
            pick = self.click(x, y)
            self.assertEqual((pick["pixel"], pick["grey"]), ([1, 0], 255))
            self.assert_near(pick["model_mm"], [-0.05 * across, 0.04 * up, 0.025], 1e-9)

    def test_greys_and_the_layer_below_have_their_colours(self) -> None:
        self.show_layer("none", {"1,1": 255, "3,1": 255, "7,1": 51}, {"1,1": 255, "5,1": 255, "7,1": 51})
        both, fresh, below, grey = self.call("colours", [[32 + 48 * x, 120] for x in (1, 3, 5, 7)])
        self.assertEqual([both, fresh, below], [LIT, FRESH, BELOW])
        self.assert_near(grey, [0.8 * dark + 0.2 * lit for dark, lit in zip(UNLIT, LIT, strict=True)], 3)

    def test_one_pixel_shows_on_a_whole_plate(self) -> None:
        frame = {"width": 11520, "height": 5120, "pixel_mm": [0.019, 0.024], "mirror": "x", "z_mm": [0.05]}
        self.call("showLayer", frame, {"5770,2570": 255})
        self.page.value("view.fitPlate()")
        colours = self.call("colours", [[x, y] for x in range(197, 203) for y in range(147, 153)])
        self.assertEqual(sum(colour != UNLIT for colour in colours), 1)
        self.assertGreater(max(colours)[0], 100)

    def test_a_stroke_gives_stored_pixels_and_two_fingers_zoom_in_its_place(self) -> None:
        self.show_layer("x", {})
        self.call("view.setTool", "erase", {"radius_px": 1})
        self.page.pointer(CANVAS, (0.2, 0.5), (0.45, 0.5), (0.45, 0.8))
        stroke = until(lambda: self.page.value("heard.stroke"), "a stroke")[0]
        self.assertEqual((stroke["points"], stroke["erase"]), ([[6, 1], [4, 1], [4, 2]], True))
        fingers = [
            {
                "type": "pointer",
                "id": f"finger {sign}",
                "parameters": {"pointerType": "touch"},
                "actions": [
                    {"type": "pointerMove", "x": 200 + sign * 120, "y": 150},
                    {"type": "pointerDown", "button": 0},
                    {"type": "pointerMove", "x": 200 + sign * 80, "y": 150},
                    {"type": "pointerUp", "button": 0},
                ],
            }
            for sign in (-1, 1)
        ]
        self.page.send("input.performActions", context=self.page.tab, actions=fingers)
        self.call("view.setTool", None)
        self.assertEqual(self.click(280, 150)["pixel"], [1, 1])
        self.assertEqual(self.page.value("heard.stroke.length"), 1)

    # ---- The model. The sample's ball is centred on x = -10 and its dome on x = 8, both at y = 0. ----

    def show_model(self, side: str) -> None:
        self.call("showModel", self.report)
        self.call("view.look", side)

    def test_a_click_gives_the_place_on_the_part_from_above_and_from_below(self) -> None:
        self.show_model("top")
        above = self.click(285, 150)
        self.assert_near(above["model_mm"], [8, 0, 10], 1)
        self.assert_near(above["normal"], [0, 0, 1], 0.4)
        self.page.press(*["\ue013"] * 9, "0")  # the up arrow turns it until it is seen from straight below
        self.assert_near(self.click(275, 150)["model_mm"], [8, 0, 9], 1)

    def test_the_cut_is_capped_where_it_is_solid_and_a_cavity_shows_through_walls(self) -> None:
        self.show_model("top")
        ball, wall = (85, 150), (49, 150)
        with_cavity = self.call("colours", [ball])[0]
        self.call("view.setXray", False)
        plain = self.call("colours", [ball])[0]
        self.assertGreater(with_cavity[0] - with_cavity[1], 10)
        self.assertLess(plain[0], plain[1])
        self.call("view.setLayer", 130)
        hollow, solid = self.call("colours", [ball, wall])
        self.assert_near(solid, CUT, 10)
        self.assertGreater(math.dist(hollow, CUT), 60)
        self.assertEqual(self.click(*wall)["layer"], 130)

    def test_choosing_a_finding_brings_it_to_the_middle_and_zooming_asks_for_a_close_up(self) -> None:
        self.show_model("home")
        island = self.report["findings"][0]
        self.call("view.setFindings", self.report["findings"])
        self.call("view.select", island, {"fly": True})
        self.assertEqual(self.click(WIDTH / 2, HEIGHT / 2, "finding")["finding"], island)
        self.call("view.zoom", 4)
        box = until(lambda: self.page.value("heard.requests.findLast((one) => one.box_mm)"), "a close-up")["box_mm"]
        self.assertTrue(all(box[axis] < mm < box[3 + axis] for axis, mm in enumerate(island["model_mm"])), box)

    def test_without_webgl_a_message_takes_the_place_of_the_model(self) -> None:
        self.page.value("""((real) => void (HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
            return kind === "webgl2" ? null : real.call(this, kind, ...rest);
        }))(HTMLCanvasElement.prototype.getContext)""")
        self.show_model("top")
        self.assertIn("needs WebGL 2", self.page.text("#host"))
        self.assertEqual(self.page.value("heard.requests"), [])


class Chromium(Scene):
    browser_name = "chromium"


class Firefox(Scene):
    browser_name = "firefox"


if __name__ == "__main__":
    unittest.main(defaultTest=["Chromium", "Firefox"])
