#!/usr/bin/python3
"""Opens the pages of a check and of a repair in Chromium, and uses them."""

import base64
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

PROGRAM = Path(sys.argv.pop(1), "layerpipe").resolve()
NAME = "<!--<script><img src=x onerror=alert(1)> é&amp;.goo"
MIRROR_X_OFFSET = 195318
ISLAND, TRAP, CUP = "Floating island", "Trapped resin", "Suction cup"
SIDES = "above", "below", "front", "top"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.sample = shutil.copy("samples/toy.goo", cls.folder / NAME)
        options = webdriver.ChromeOptions()
        for argument in "--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1300,1200":
            options.add_argument(argument)
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def check(self, *arguments):
        return subprocess.run([PROGRAM, "check", *arguments], capture_output=True, text=True, timeout=60)

    def open(self, *options, status=1):
        page = self.folder / "page.html"
        self.assertEqual(self.check(self.sample, "--html", page, *options).returncode, status)
        self.browser.get(page.as_uri())

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def kinds(self):
        return [cell.text for cell in self.all("tbody td:nth-child(2)")]

    def picture(self, selector):
        data = base64.b64decode(self.all(selector)[0].get_dom_attribute("href").split(",")[1])
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]

    def window(self, selector: str) -> list[float]:
        image = self.all(f"{selector} image")[0]
        return [float(image.get_dom_attribute(name)) for name in ("x", "y", "width", "height")]

    def dots(self, selector: str) -> np.ndarray:
        """Their places in their picture, in millimetres."""
        dots = self.all(f"{selector} .dot")
        return np.array([[dot.get_dom_attribute(name) for name in ("cx", "cy")] for dot in dots], float)

    def places(self, selector: str, pixels: np.ndarray) -> np.ndarray:
        """The places of the pixels that are true, likewise."""
        left, top, width, _ = self.window(selector)
        return (np.argwhere(pixels)[:, ::-1] + 0.5) * width / pixels.shape[1] + (left, top)

    def test_verdict_and_name_are_text_and_nothing_is_fetched(self):
        self.open()
        self.assertEqual(self.all("h1")[0].text, "Fix before printing")
        self.assertEqual(self.all("#name")[0].text, NAME)
        self.assertEqual(self.all("img"), [])
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource')"), [])

    def test_the_list_sorts_and_hides_notes(self):
        self.open()
        self.assertEqual(self.kinds(), [ISLAND, TRAP, CUP])
        self.all("th button")[2].click()
        self.assertEqual(self.kinds(), [CUP, ISLAND, TRAP])
        self.all("th button")[2].click()
        self.assertEqual(self.kinds(), [TRAP, ISLAND, CUP])
        self.all("#notes")[0].click()
        self.assertEqual(len(self.kinds()), 5)

    def test_the_island_is_drawn_over_nothing_and_a_mark_leads_to_the_trap(self):
        self.open()
        close_up = self.picture("#detail image")
        self.assertEqual(tuple(close_up[len(close_up) // 2, len(close_up) // 2]), (255, 140, 40))
        self.assertEqual(len(self.all(".mark")), 12)
        self.all("#front .mark .dot")[1].click()
        self.assertIn(f"{TRAP}, layer", self.all("#detail h2")[0].text)
        self.assertIn("sealed in", self.all("tr.chosen")[0].text)

    def test_the_views_are_fitted_to_the_parts_and_each_mark_lies_on_its_finding(self):
        self.open()
        np.testing.assert_allclose(self.window("#top"), (-14, -7, 29, 14), atol=0.3)
        np.testing.assert_allclose(self.window("#front"), (-14, -10.5, 29, 10.5), atol=0.3)
        for side in SIDES:
            picture = self.picture(f"#{side} image").astype(int)
            self.assertEqual(max(picture.shape), 640)
            solid = self.places(f"#{side}", picture[..., 0] > 30)
            violet = self.places(f"#{side}", picture[..., 0] > picture[..., 1] + 10)
            _, trap, island = self.dots(f"#{side} .mark")
            self.assertLess(np.linalg.norm(solid - island, axis=1).min(), 0.1, side)
            self.assertLess(np.linalg.norm(violet - trap, axis=1).min(), 0.1, side)
            self.assertGreater(np.linalg.norm(violet - island, axis=1).min(), 1, side)

    def test_the_chart_follows_the_finding_and_the_keys(self):
        for areas in "false", "true":
            self.open("--set", f"areas={areas}")
            chart = self.all("#chart canvas")[0]
            self.assertEqual(chart.get_dom_attribute("aria-valuenow"), "66")
            chart.send_keys(Keys.HOME, Keys.PAGE_UP * 11)
            spoken = chart.get_dom_attribute("aria-valuetext")
            self.assertRegex(spoken, r"Layer 110, Area 71.4 mm², Peel force [\d.]+ N")

    def test_nothing_is_wider_than_a_phone(self):
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        page = self.folder / "phone.html"
        for command in ["check"], ["repair", "--dry-run", "--vent", "1"]:
            subprocess.run([PROGRAM, *command, self.sample, "--html", page], capture_output=True, timeout=60)
            self.browser.get(page.as_uri())
            self.assertGreater(len(self.all("tbody tr")), 1)
            script = "return [...document.querySelectorAll('html, .list')].map((e) => e.scrollWidth - e.clientWidth)"
            self.assertEqual(set(self.browser.execute_script(script)), {0})

    def test_a_mirrored_file_is_shown_as_in_the_hand(self):
        def seen():
            self.open()
            pictures = [self.picture(f"{where} image") for where in ("#top", "#detail")]
            return pictures, self.dots("#top .mark.chosen")[0, 0], self.all("#detail")[0].text

        (top, close_up), mark, text = seen()
        self.addCleanup(shutil.copy, "samples/toy.goo", self.sample)
        with open(self.sample, "r+b") as file:
            file.seek(MIRROR_X_OFFSET)
            file.write(b"\1")
        (other_top, other_close_up), other_mark, other_text = seen()
        self.assertLess(np.mean((other_top[..., 0] > 30) != (top[:, ::-1, 0] > 30)), 0.005)
        self.assertTrue(np.array_equal(other_close_up, close_up[:, ::-1]))
        self.assertAlmostEqual(mark + other_mark, 0, places=3)
        x, other_x = (float(words.split("x, y, z: ")[1].split(",")[0]) for words in (text, other_text))
        self.assertAlmostEqual(x, mark, delta=0.01)
        self.assertAlmostEqual(other_x, other_mark, delta=0.01)
        self.assertIn("as it will be in the hand", self.all(".orientation")[0].text)

    def test_a_clean_file(self):
        self.open("--only", "edge", status=0)
        self.assertEqual(self.all("h1")[0].text, "Clean")
        self.assertIn("Looked for: edge. Not judged: island, trap", self.all("header")[0].text)
        self.assertEqual((len(self.all(".view")), self.all("table")), (4, []))

    def test_a_clean_page_opens_on_the_print_and_not_on_its_notes(self):
        self.open("--only", "empty", status=0)
        self.assertEqual((self.kinds(), self.all("#detail")[0].is_displayed()), ([], False))
        self.all("#notes")[0].click()
        self.assertEqual(self.kinds(), ["Empty layer"])
        self.assertIn("Empty layer, layer 210", self.all("#detail h2")[0].text)

    def test_a_page_replaces_no_slice_file_and_no_other_page(self):
        self.assertIn("would replace", self.check(self.sample, "--html", self.sample).stderr)
        both = self.sample, "samples/toy.goo", "--html"
        self.assertIn("{name}", self.check(*both, self.folder / "one.html").stderr)
        self.check(*both, self.folder / "pages/{name}.html")
        self.assertEqual(len(list((self.folder / "pages").iterdir())), 2)

    def test_a_repair_shows_each_change_before_and_after(self):
        page = self.folder / "repair.html"
        command = [PROGRAM, "repair", self.sample, "--dry-run", "--vent", "1", "--fill", "100", "--html", page]
        self.assertEqual(subprocess.run(command, capture_output=True, timeout=60).returncode, 1)
        self.browser.get(page.as_uri())
        self.assertEqual(self.all("h1")[0].text, "2 changes planned. After the repair: Fix before printing")
        self.assertEqual((self.all("#name")[0].text, self.all("img")), (NAME, []))
        self.assertIn("floats", self.all("#remains tbody tr")[0].text)
        black, white, blue, orange = (18, 22, 30), (196, 202, 212), (58, 110, 190), (255, 140, 40)
        rows = self.all("#changes tbody tr")
        for row, colours in zip(rows, ([white, black, blue], [black, white, orange]), strict=True):
            row.click()
            pictures = [self.picture(f"#{name} image") for name in ("before", "after", "difference")]
            self.assertEqual([tuple(one[len(one) // 2, len(one[0]) // 2]) for one in pictures], colours)
        self.assertIn("Filled a sealed pocket", self.all("#detail")[0].text)

    def test_a_repair_marks_each_hole_on_the_model_where_its_pixels_changed(self):
        page = self.folder / "holes.html"
        self.addCleanup(shutil.copy, "samples/toy.goo", self.sample)
        with open(self.sample, "r+b") as file:
            file.seek(MIRROR_X_OFFSET)
            file.write(b"\1")
        command = [PROGRAM, "repair", self.sample, "--dry-run", "--vent", "1", "--drain", "--html", page]
        subprocess.run(command, capture_output=True, timeout=60)
        self.browser.get(page.as_uri())
        seen = 0
        for side in SIDES:
            before, after = (self.picture(f".{side}.{when} image").astype(int) for when in ("before", "after"))
            self.assertFalse((before[..., 2] > before[..., 0] + 60).any())
            holes = self.dots(f".{side}.after .hole")
            self.assertEqual(len(holes), 3)
            removed = self.places(f".{side}.after", after[..., 2] > after[..., 0] + 60)
            seen += len(removed)
            self.assertTrue((np.linalg.norm(removed[:, None] - holes, axis=2).min(axis=1) < 4).all(), side)
        self.assertGreater(seen, 100)
        self.all('.top.after [data-id="2"] .dot')[0].click()
        self.assertIn("Drilled a second hole", self.all("#detail")[0].text)

    def test_a_repair_shows_its_supports_and_their_resin(self):
        page = self.folder / "supports.html"
        command = [PROGRAM, "repair", self.sample, "--dry-run", "--support", "--only", "island", "--html", page]
        subprocess.run(command, capture_output=True, timeout=60)
        self.browser.get(page.as_uri())
        self.assertIn("mm³ of resin added", self.all("header")[0].text)
        pictures = (self.picture(f".front.{when} image").astype(int) for when in ("before", "after"))
        self.assertEqual([(one[..., 0] > one[..., 2] + 80).any() for one in pictures], [False, True])
        self.assertEqual(len(self.all("#model .front.after .support")), len(self.all("#changes tbody tr")))
        self.assertEqual(len(self.all("#detail .view .support")), 2)


unittest.main()
