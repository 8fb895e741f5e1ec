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

PROGRAM = Path(sys.argv.pop(1), "layerpipe").resolve()
NAME = "<!--<script><img src=x onerror=alert(1)> é&amp;.goo"
MIRROR_X_OFFSET = 195318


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

    def test_verdict_and_name_are_text_and_nothing_is_fetched(self):
        self.open()
        self.assertEqual(self.all("h1")[0].text, "Fix before printing")
        self.assertEqual(self.all("#name")[0].text, NAME)
        self.assertEqual(self.all("img"), [])
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource')"), [])

    def test_the_list_sorts_and_hides_notes(self):
        self.open()
        self.assertEqual(self.kinds(), ["island", "trap", "cup"])
        self.all("th button")[2].click()
        self.assertEqual(self.kinds(), ["cup", "island", "trap"])
        self.all("th button")[2].click()
        self.assertEqual(self.kinds(), ["trap", "island", "cup"])
        self.all("#notes")[0].click()
        self.assertEqual(len(self.kinds()), 5)

    def test_the_island_is_drawn_over_nothing_and_a_mark_leads_to_the_trap(self):
        self.open()
        close_up = self.picture("#detail image")
        self.assertEqual(tuple(close_up[len(close_up) // 2, len(close_up) // 2]), (255, 140, 40))
        self.assertEqual(len(self.all(".mark")), 6)
        self.all(".mark")[1].click()
        self.assertIn("trap in layer", self.all("#detail h2")[0].text)
        self.assertIn("sealed in", self.all("tr.chosen")[0].text)

    def test_the_views_show_the_parts_where_they_are(self):
        self.open()
        top, front = (
            self.picture(".plate section:nth-child(1) image"),
            self.picture(".plate section:nth-child(2) image"),
        )
        self.assertEqual((top.shape, front.shape), ((320, 640, 3), (220, 640, 3)))
        solid_top, solid_front = top[..., 0] > 30, front[::-1, :, 0] > 30
        self.assertTrue(solid_top[160, 120] and solid_top[160, 480] and not solid_top[20, 20])
        self.assertTrue(solid_front[100, 270] and not solid_front[30, 270] and not solid_front[215].any())
        self.assertEqual(self.all("#areas .area")[0].get_dom_attribute("d").count("H"), 220)

    def test_a_mirrored_file_is_shown_as_in_the_hand(self):
        def seen():
            self.open()
            pictures = [self.picture(f"{where} image") for where in (".plate section:nth-child(1)", "#detail")]
            return pictures, float(self.all(".mark.chosen")[0].get_dom_attribute("cx")), self.all("#detail")[0].text

        (top, close_up), mark, text = seen()
        self.addCleanup(shutil.copy, "samples/toy.goo", self.sample)
        with open(self.sample, "r+b") as file:
            file.seek(MIRROR_X_OFFSET)
            file.write(b"\1")
        (other_top, other_close_up), other_mark, other_text = seen()
        self.assertTrue(np.array_equal(other_top[..., 0] > 30, top[:, ::-1, 0] > 30))
        self.assertTrue(np.array_equal(other_close_up, close_up[:, ::-1]))
        self.assertAlmostEqual(mark + other_mark, 32, places=3)
        x, other_x = (float(words.split("x, y, z: ")[1].split(",")[0]) for words in (text, other_text))
        self.assertAlmostEqual(x, mark - 16, delta=0.01)
        self.assertAlmostEqual(other_x, other_mark - 16, delta=0.01)
        self.assertIn("as it will be in the hand", self.all(".orientation")[0].text)

    def test_a_clean_file(self):
        self.open("--only", "edge", status=0)
        self.assertEqual(self.all("h1")[0].text, "Clean")
        self.assertIn("Looked for: edge. Not judged: island, trap", self.all("header")[0].text)
        self.assertEqual((len(self.all(".view")), self.all("table")), (2, []))

    def test_a_clean_page_opens_on_the_print_and_not_on_its_notes(self):
        self.open("--only", "empty", status=0)
        self.assertEqual((self.kinds(), self.all("#detail")[0].is_displayed()), ([], False))
        self.all("#notes")[0].click()
        self.assertEqual(self.kinds(), ["empty"])
        self.assertIn("empty in layer", self.all("#detail h2")[0].text)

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
        for view in "front", "side", "top":
            before, after = (self.picture(f"#{view}-{when} image") for when in ("before", "after"))
            self.assertFalse((before == (58, 110, 190)).all(axis=2).any())
            left, top, width, _ = map(float, self.all(f"#{view}-after svg")[0].get_dom_attribute("viewBox").split())
            rings = self.all(f"#{view}-after .hole circle")
            self.assertEqual(len(rings), 3)
            centres = np.array([[float(ring.get_dom_attribute(name)) for name in ("cx", "cy")] for ring in rings])
            removed = np.argwhere((after == (58, 110, 190)).all(axis=2))[:, ::-1] * width / after.shape[1] + (left, top)
            seen += len(removed)
            self.assertTrue((np.linalg.norm(removed[:, None] - centres, axis=2).min(axis=1) < 2).all(), view)
        self.assertGreater(seen, 100)
        self.browser.execute_script("document.querySelector('#top-after [data-id=\"2\"]').onclick()")
        self.assertIn("Drilled a second hole", self.all("#detail")[0].text)

    def test_a_repair_shows_its_supports_and_their_resin(self):
        page = self.folder / "supports.html"
        command = [PROGRAM, "repair", self.sample, "--dry-run", "--support", "--only", "island", "--html", page]
        subprocess.run(command, capture_output=True, timeout=60)
        self.browser.get(page.as_uri())
        self.assertIn("mm³ of resin added", self.all("header")[0].text)
        pictures = (self.picture(f"#front-{when} image").astype(int) for when in ("before", "after"))
        self.assertEqual([(one[..., 0] > one[..., 2] + 80).any() for one in pictures], [False, True])
        self.assertEqual(len(self.all("#front-after .support")), len(self.all("#changes tbody tr")))
        self.assertEqual(len(self.all("#detail .view .support")), 2)


unittest.main()
