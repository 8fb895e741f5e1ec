#!/usr/bin/python3 -B
"""Uses the viewer in Chromium and in Firefox, and holds what it shows and saves against the command line.

Usage: test_page.py BUILD_FOLDER [Chromium | Firefox | -k PATTERN]...    scripts/test-viewer runs it.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import goofile
import numpy as np
from browser import PATIENCE, until
from viewer import ROOT, Viewer

PROGRAM = Path(sys.argv.pop(1), "layerpipe").resolve()
NAME = "<!--<script><img src=x onerror=alert(1)> é&amp;.goo"
MEND_ALL = "--support", "--vent", "2", "--drain"
# What the page's security policy blocks never reaches the network, but the page must not even try it.
LOG_BLOCKED = "() => addEventListener('securitypolicyviolation', (event) => console.error(event.blockedURI))"
# The markup of a control that a screen reader could not name.
UNNAMED = """!(e.getAttribute("aria-label") || [...(e.labels ?? []), e].some((one) => one.textContent.trim())) &&
    e.outerHTML"""


def layerpipe(*arguments: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def write_specks(path: Path) -> int:
    """A post, and beside it a grid of floating specks. Returns their number."""
    post = np.zeros((320, 640), np.uint8)
    post[140:180, 10:50] = 255
    specks = post.copy()
    rows, columns = range(10, 310, 8), range(70, 630, 8)
    for y in rows:
        for x in columns:
            specks[y : y + 4, x : x + 4] = 255
    layers = [post] * 8 + [specks] * 2 + [post] * 2
    goofile.write(path, goofile.Screen(640, 320, 32.0, 16.0), len(layers), map(goofile.encode, layers))
    return len(rows) * len(columns)


class Page(unittest.TestCase):
    """Chromium and Firefox below each run all of these."""

    browser_name: str
    page: Viewer

    @classmethod
    def setUpClass(cls) -> None:
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.page = Viewer(stack, cls.browser_name)
        cls.page.send("script.addPreloadScript", functionDeclaration=LOG_BLOCKED)

    def setUp(self) -> None:
        self.stack = ExitStack()
        self.addCleanup(self.stack.close)
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.file = Path(shutil.copy(ROOT / "samples/toy.goo", self.folder / NAME))
        self.page.resize(1366, 768)
        self.page.heard("")
        self.page.events.clear()

    def tearDown(self) -> None:
        logged = [entry["text"] for entry in self.page.heard("log.entryAdded") if entry["level"] == "error"]
        self.assertEqual(logged, [])
        self.assertEqual(self.file.read_bytes(), (ROOT / "samples/toy.goo").read_bytes())

    def serve(self) -> int:
        pid = self.page.serve(self.stack, PROGRAM, self.file).pid
        self.assertEqual(self.page.verdict(), "error")
        return pid

    def written_by(self, command: str, *options: object, extension: str = "goo") -> bytes:
        output = self.folder / f"expected.{extension}"
        layerpipe(command, self.file, "-o", output, *options)
        return output.read_bytes()

    def assert_lists(self, report: dict[str, Any]) -> None:
        if self.page.each("#notes", "e.checked") == [False]:
            self.page.click("#notes")
        rows = self.page.each(".finding", "[+e.dataset.id, e.classList[1], e.querySelector('.text').innerText]")
        expected = [[one["id"], one["severity"], one["text"].lower()] for one in report["findings"]]
        self.assertEqual(sorted([number, severity, text.lower()] for number, severity, text in rows), sorted(expected))
        self.assertEqual(self.page.text("#verdict h2"), report["headline"])

    def assert_job_gives_saved_file(self) -> str:
        _, saved = self.page.save()
        name, job = self.page.save("#save-job")
        self.assertTrue(name.endswith("-mended.toml"), name)
        (self.folder / "job.toml").write_bytes(job)
        layerpipe("run", self.folder / "job.toml", self.file, "-o", self.folder / "by-job.goo")
        self.assertTrue(saved == (self.folder / "by-job.goo").read_bytes())
        return job.decode()

    def find_mend_and_save(self) -> None:
        page = self.page
        self.assertEqual(page.verdict(), "error")
        self.assertEqual((page.text("#name"), page.value("document.images.length")), (NAME, 0))
        report = json.loads(layerpipe("check", "--json", self.file))
        self.assert_lists(report)
        page.wait_for_model()
        page.click("[data-kind=island] .choose")
        page.wait_for_layer(report["findings"][0]["show_layer"])

        page.click("#mend-more")
        page.click("#mend-form button.primary")
        self.assertEqual(page.verdict(edits=1), "clean")
        self.assertIn("added 1 support", page.notice("good").lower())
        expected = self.written_by("repair", *MEND_ALL)
        self.assert_lists(json.loads(layerpipe("check", "--json", self.folder / "expected.goo")))
        name, saved = page.save()
        self.assertTrue(name.endswith("-mended.goo"), name)
        self.assertTrue(saved == expected)
        self.assertIn(NAME.removesuffix(".goo"), page.notice("good"))
        self.assertEqual(page.value("document.images.length"), 0)

    def test_view_finds_mends_and_saves(self) -> None:
        self.serve()
        self.assertEqual(self.page.value("document.querySelectorAll('input[type=file]').length"), 0)
        self.find_mend_and_save()

    def test_the_service_finds_mends_and_saves(self) -> None:
        self.page.open_job(self.stack, PROGRAM, self.file, self.folder / "data")
        self.find_mend_and_save()

    def test_the_single_file_finds_mends_and_saves_with_no_network(self) -> None:
        self.page.open_single_file(self.stack)
        self.page.choose_file(self.file)
        self.find_mend_and_save()
        addresses = [event["request"]["url"] for event in self.page.heard("network.beforeRequestSent")]
        local = "data:", "blob:", self.page.value("location.href")
        self.assertEqual([address for address in addresses if not address.startswith(local)], [])

    def test_a_bad_file_is_explained_and_a_dropped_one_opens(self) -> None:
        page = self.page
        page.open_single_file(self.stack)
        bad = self.folder / "<b>notes.ctb"
        bad.write_text("This is no slice file.")
        page.choose_file(bad)
        self.assertIn("<b>notes.ctb could not be opened", page.notice("error"))
        self.assertEqual(page.each("#choose"), ["Choose a slice file"])

        # The protocol cannot drag from outside the browser, so a second input lends its file to the event.
        page.evaluate("document.body.prepend(Object.assign(document.createElement('input'), {type: 'file'}))")
        page.choose_file(self.file)
        page.evaluate("""const dataTransfer = new DataTransfer();
            dataTransfer.items.add(document.querySelector("input").files[0]);
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}))""")
        self.assertEqual((page.verdict(), page.each("#notice")), ("error", []))

    def test_a_fix_can_be_compared_undone_and_redone(self) -> None:
        page = self.page
        self.serve()
        page.click("#mend-safe")
        self.assertIn("no specks or bubbles", page.notice("warning"))
        page.click("[data-kind=cup] .fix")
        page.verdict(edits=1)
        self.assertEqual(page.kinds(), ["island", "trap"])
        page.click("#when [data-value=before]")
        self.assertEqual((page.kinds(), page.each(".fix")), (["island", "trap", "cup"], []))
        page.click("#when [data-value=after]")
        page.click("#undo")
        page.verdict(edits=0)
        self.assertEqual(page.kinds(), ["island", "trap", "cup"])
        self.assertTrue(page.save()[1] == self.file.read_bytes())
        page.click("#redo")
        page.verdict(edits=1)
        page.click("#history-tab")
        self.assertIn("Vented a suction cup", page.text(".changes"))
        self.assert_job_gives_saved_file()

    def test_clicks_and_strokes_become_a_job(self) -> None:
        page = self.page
        self.serve()
        page.wait_for_model()
        page.click("[data-kind=island] .choose")
        page.wait_for_layer(66)
        page.click("#tool [data-value=support]")
        page.click("#layer-view")
        page.verdict(edits=1)
        self.assertNotIn("island", page.kinds())
        page.click("#undo")
        page.verdict(edits=0)
        page.click("#tool [data-value=delete]")
        page.click("#layer-view")
        page.verdict(edits=1)
        self.assertNotIn("island", page.kinds())

        page.click("[data-kind=trap] .choose")
        page.wait_for_model()
        page.click("#tool [data-value=hole]")
        page.click("#model-view")
        page.verdict(edits=2)
        self.assertNotIn("trap", page.kinds())

        page.click("#tool [data-value=brush]")
        page.pointer("#layer-view", (0.45, 0.5), (0.5, 0.5), (0.55, 0.55))
        page.verdict(edits=3)
        job = self.assert_job_gives_saved_file()
        self.assertEqual([word in job for word in ("support_at", "vent_at", "stroke")], [False, True, True])

    def test_settings_a_recipe_and_another_format(self) -> None:
        page = self.page
        self.serve()
        page.click("#settings-tab")
        page.type("#setting-normal-lift_mm", "0.1")
        page.click("#apply-settings")
        self.assertIn("lift", page.notice("error").lower())
        page.click("#settings-form [type=reset]")
        page.type("#setting-normal-exposure_s", "2.2")
        page.click("#apply-settings")
        page.verdict(edits=1)
        self.assertEqual(page.each("#setting-normal-exposure_s", "e.defaultValue"), ["2.2"])

        page.click("#adjust-tab")
        page.click("[data-name=elephant-foot] summary")
        page.type("#recipe-elephant-foot [name=inset]", "0.1mm")
        page.click("#recipe-elephant-foot button")
        page.verdict(edits=2)
        steps = "settings", "layers=normal", "exposure_s=2.2", "elephant-foot", "inset=0.1mm"
        name, saved = page.save(extension="lpz")
        self.assertTrue(name.endswith("-mended.lpz"), name)
        self.assertTrue(saved == self.written_by("edit", *steps, extension="lpz"))

        # This recipe ends with a repair that has nothing to do here, and yet the recipe changes the print.
        page.click("[data-name=infill] summary")
        page.click("#recipe-infill button")
        page.verdict(edits=3)

        page.click("#settings-tab")
        page.select("#rules-form [name=printer]", "Elegoo Mars 3")
        page.click("#apply-rules")
        page.click("#findings-tab")
        until(lambda: "settings" in page.kinds(), "a finding about the printer")

    def test_thousands_of_findings_and_unsaved_edits(self) -> None:
        page = self.page
        count = write_specks(specks := self.folder / "specks.goo")
        page.serve(self.stack, PROGRAM)
        page.choose_file(specks)
        self.assertEqual(page.verdict(), "warning")
        self.assertEqual(page.text("[data-kind=island] .count"), f"{count:,}")
        page.press("p")
        last = json.loads(layerpipe("check", "--json", specks))["findings"][-1]["id"]
        self.assertEqual(page.each(".finding[aria-current]", "+e.dataset.id"), [last])
        self.assertLess(len(page.each(".finding")), 100)

        page.click("#mend-safe")
        self.assertEqual(page.verdict(edits=1), "clean")
        self.assertIn(f"Deleted {count:,} islands", page.notice("good"))
        warns = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        self.assertTrue(page.value(warns))
        page.choose_file(self.file)
        self.assertIn("not saved", page.text("#unsaved"))
        page.press("Enter")
        layerpipe("repair", specks, "-o", self.folder / "expected.goo")
        self.assertTrue(page.save()[1] == (self.folder / "expected.goo").read_bytes())
        self.assertFalse(page.value(warns))
        page.choose_file(self.file)
        self.assertEqual((page.verdict(), page.text("#name")), ("error", NAME))

    def test_an_edit_can_be_cancelled(self) -> None:
        page = self.page
        server = self.serve()
        os.kill(server, signal.SIGSTOP)
        try:
            page.click("[data-kind=island] .fix")
            page.click(".task button")
            self.assertEqual((page.verdict(edits=0), page.each("#notice")), ("error", []))
        finally:
            os.kill(server, signal.SIGCONT)
        page.click("[data-kind=island] .fix")
        page.verdict(edits=1)
        self.assertEqual(page.kinds(), ["trap", "cup"])

    def test_the_tabs_stay_in_place_as_the_verdict_changes(self) -> None:
        page = self.page
        server = self.serve()
        tab = "#findings-tab", "e.getBoundingClientRect().y"
        place = page.each(*tab)
        page.click("[data-kind=island] .fix")
        page.verdict(edits=1)
        self.assertEqual(page.each(*tab), place)
        page.click("#settings-tab")
        os.kill(server, signal.SIGSTOP)
        try:
            page.click("#apply-rules")
            until(lambda: page.text("#verdict h2") == "Checking…", "the check to start")
            self.assertEqual(page.each(*tab), place)
        finally:
            os.kill(server, signal.SIGCONT)
        page.verdict(edits=1)
        self.assertEqual(page.each(*tab), place)

    def test_the_keyboard_alone(self) -> None:
        page = self.page
        self.serve()
        self.assertEqual(
            [markup for markup in page.each("button, input, select, canvas[tabindex]", UNNAMED) if markup], []
        )
        for _ in range(20):
            page.press("Tab")
            if page.each(".choose:focus"):
                break
        page.press("Enter")
        page.wait_for_layer(66)
        page.press("PgUp", "Shift+PgUp")
        page.wait_for_layer(77)
        page.press("Down", "Down", "Tab", "Enter")
        page.verdict(edits=1)
        self.assertEqual((page.kinds(), page.each("#finding-list:focus-within", "true")), (["island", "trap"], [True]))
        page.press("Ctrl+z")
        page.verdict(edits=0)
        page.press("Ctrl+y", "Ctrl+s", "Enter")
        self.assertTrue(page.take_download()[1] == self.written_by("repair", "--vent", "2", "--set", "vent_volume=100"))

    def test_a_phone_shows_every_panel_without_scrolling_sideways(self) -> None:
        page = self.page
        page.resize(360, 700)
        self.serve()
        page.click("[data-kind=cup] .fix")
        page.verdict(edits=1)
        page.press("Esc")
        for tab in "history", "settings", "adjust", "findings":
            page.click(f"#{tab}-tab")
            self.assertLessEqual(page.value("document.documentElement.scrollWidth"), 360, tab)
        page.click("[data-kind=trap] .choose")
        self.assertEqual(page.each("#model-view", "e.getBoundingClientRect().top >= 0"), [True])
        page.click("#pane-picker [data-value=layer]")
        page.wait_for_layer(127)


class Chromium(Page):
    browser_name = "chromium"


class Firefox(Page):
    browser_name = "firefox"


if __name__ == "__main__":
    unittest.main(defaultTest=["Chromium", "Firefox"])
