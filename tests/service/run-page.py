#!/usr/bin/python3 -B
"""The web page, in Chromium."""

import base64
import shutil
import unittest
from pathlib import Path

import slices
from harness import ServiceTest, main, until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.select import Select

MARKUP = "<img src=x onerror=document.title='broken'> & co.goo"
ROWS = """return [...document.querySelectorAll("#jobs tr")].map(
    row => [".badge", ".name", ".detail"].map(part => row.querySelector(part).textContent))"""
DROP = """const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(arguments[1]), c => c.charCodeAt(0))], arguments[0]));
    document.querySelector("#drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));"""


class Page(ServiceTest):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("chromedriver"):
            raise unittest.SkipTest("there is no chromedriver")
        options = webdriver.ChromeOptions()
        for flag in ("headless=new", "no-sandbox", "disable-background-networking", "window-size=1200,900"):
            options.add_argument("--" + flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, server, login=""):
        self.browser.get("about:blank")
        self.browser.get_log("browser")
        self.browser.get(f"http://{login}127.0.0.1:{server.port}/")
        until(lambda: "stored" in self.text("#load"), "the page to load")

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0]).innerText", selector)

    def click(self, label):
        path = f"//*[self::button or self::a][.='{label}']"
        until(lambda: self.browser.find_elements(By.XPATH, path), label)[0].click()

    def expect(self, *badges):
        until(lambda: [row[0] for row in self.browser.execute_script(ROWS)] == list(badges), f"the rows {badges}")
        return self.browser.execute_script(ROWS)

    def drop(self, name, data):
        self.browser.execute_script(DROP, name, base64.b64encode(data).decode())

    def test_files_are_chosen_sorted_filtered_and_deleted(self):
        server = self.serve()
        self.open(server)
        self.assertEqual(self.text("#empty"), "No files yet.")
        files = {"a.goo": slices.CLEAN, "b.goo": slices.WARNING, MARKUP: slices.ERROR, "d.goo": b"text"}
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        self.browser.find_element(By.ID, "files").send_keys("\n".join(str(self.folder / name) for name in files))
        self.click("Verdict")
        rows = self.expect("Fix before printing", "Failed", "Worth a look", "Clean")
        self.assertEqual(rows[0], ["Fix before printing", MARKUP, "1 error"])
        self.assertEqual("d.goo: " + rows[1][2], self.cli_check(b"text", "d.goo")["error"])
        self.assertEqual((self.browser.title, self.browser.find_elements(By.TAG_NAME, "img")), ("layerpipe", []))
        self.browser.find_element(By.ID, "search").send_keys("b.g")
        self.expect("Worth a look")
        self.click("Delete")
        self.expect()
        self.browser.find_element(By.ID, "search").send_keys("\b\b\b")
        self.click("Clean")
        self.expect("Clean")
        self.assertEqual(len(server.jobs()), 3)
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_a_report_opens_with_its_pictures_and_cannot_reach_the_service(self):
        server = self.serve()
        server.check(slices.ERROR, MARKUP)
        self.open(server)
        self.click("Report")
        queue = self.browser.current_window_handle
        self.browser.switch_to.window(until(lambda: set(self.browser.window_handles) - {queue}, "a tab").pop())
        self.addCleanup(self.browser.switch_to.window, queue)
        self.addCleanup(self.browser.close)
        until(lambda: MARKUP in self.browser.title and "island" in self.text("body").lower(), "the report")
        until(lambda: self.browser.find_elements(By.CSS_SELECTOR, "svg image"), "its pictures")
        self.assertEqual(self.browser.get_log("browser"), [])
        reach = "fetch('/v1/jobs').then(() => 'reached', () => 'refused').then(arguments[0])"
        self.assertEqual(self.browser.execute_async_script(reach), "refused")

    def test_a_repair_is_asked_for_and_downloaded(self):
        server = self.serve()
        self.open(server)
        self.browser.execute_cdp_cmd(
            "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.folder)}
        )
        self.drop("Bär.goo", slices.SPECK)
        self.click("Repair…")
        self.click("Repair")
        self.click("Download")
        self.assertIn("After the repair: no errors or warnings. Deleted 1 island", self.text("#jobs"))
        download = self.folder / "Bär-repaired.goo"
        until(lambda: download.exists() and download.stat().st_size, "the download")
        self.assertEqual(server.check(download.read_bytes())["report"]["findings"], [])

    def field(self, name: str) -> WebElement:
        found = until(lambda: self.browser.find_elements(By.CSS_SELECTOR, f"dialog [name='{name}']"), name)[0]
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", found)
        return found

    def test_the_form_offers_every_setting_and_the_changes_are_listed(self) -> None:
        server = self.serve("--set", "fill=2mm3", "--set", "repair=false")
        job = server.check(Path("samples/toy.goo").read_bytes(), MARKUP)["id"]
        self.open(server)
        self.click("Repair…")
        self.field("support").click()
        for setting in server.get("/v1/options")["settings"]:
            self.field(setting["name"])
        self.browser.execute_script("arguments[0].closest('details').open = true", self.field("pixel-size"))
        self.field("pixel-size").send_keys("50um")
        self.field("vent_diameter").send_keys("99")
        self.click("Repair")
        until(lambda: "vent_diameter" in self.text(".refusal"), "the refusal")
        self.field("vent_diameter").clear()
        self.field("vent_diameter").send_keys("1")
        Select(self.field("recipe")).select_by_value("elephant-foot")
        self.field("recipe.inset").clear()
        self.field("recipe.inset").send_keys("0.1mm")
        self.click("Repair")
        self.click("Changes")
        repair = server.result(job, "/repair")
        chosen = {"recipe": "elephant-foot", "recipe.inset": "0.1mm", "support": "true", "vent_diameter": "1"}
        self.assertEqual(repair["settings"], {"fill": "2mm3", "repair": "false", "pixel-size": "50um", **chosen})
        until(lambda: self.browser.find_elements(By.ID, "changes"), "the changes")
        for change in repair["report"]["changes"]:
            self.assertIn(change["text"][1:].replace("`", ""), self.text("#changes"))
        self.assertEqual(self.browser.find_elements(By.TAG_NAME, "img"), [])
        self.click("View after")
        until(lambda: self.browser.find_elements(By.CSS_SELECTOR, f"[data-verdict={repair['verdict']}]"), "the viewer")
        self.click("As it came")
        until(lambda: self.browser.title.startswith(MARKUP), "the file as it came")

    def test_new_files_get_the_chosen_settings_and_a_phone_shows_it_all(self) -> None:
        (self.folder / "drop").mkdir()
        (self.folder / "drop" / ("long-" * 20 + ".goo")).write_bytes(slices.ERROR)
        server = self.serve("--watch", "drop", "--ready", "ready", "--held", "held", "--settle", "0.1s")
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.open(server)
        self.click("Repair new files…")
        Select(self.field("target")).select_by_value("Elegoo Mars 2 Pro")
        self.field("resample").click()
        Select(self.field("mirror")).select_by_visible_text("none")
        self.click("Repair new files")
        until(lambda: "target=Elegoo Mars 2 Pro" in self.text("#treatment"), "the choice")
        self.drop("part.goo", slices.CLEAN)
        until(lambda: "After the repair" in self.text("#jobs") and "it has 1 error" in self.text("#jobs"), "both jobs")
        self.assertEqual(server.jobs(name="part")[0]["repair_result"]["name"], "part-repaired.ctb")
        self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 360)
        self.click("Held")
        self.expect("Fix before printing")

    def test_the_queue_is_shown_as_it_moves_and_in_pages(self):
        server = self.serve("--engines", 1)
        server.frozen_engine(server.submit(slices.SLOW))
        self.open(server)
        self.drop("dropped.goo", slices.CLEAN)
        self.expect("Queued", "Checking")
        self.assertIn("1 running, 1 queued", self.text("#load"))
        self.browser.find_elements(By.XPATH, "//button[text()='Cancel']")[1].click()
        self.expect("Clean", "Cancelled")
        for _ in range(49):
            server.submit(b"text")
        until(lambda: self.text("#range") == "1–50 of 51", "the first page")
        self.click("Next")
        self.expect("Cancelled")

    def test_with_a_token_and_with_refusals(self):
        token = "a-token-for-this-test-only"
        server = self.serve("--max-upload", "300k", env={"LAYERPIPE_TOKEN": token}, token=token)
        self.open(server, f"anyone:{token}@")
        self.drop("large.goo", bytes(400000))
        self.drop("part.goo", slices.ERROR)
        self.expect("Fix before printing")
        self.assertIn("large.goo: the server takes files of up to 307 kB", self.text("#problems"))
        self.assertEqual(server.end(), 0)
        until(lambda: self.text("#load") == "The server does not answer", "the page to notice")

    def test_a_page_of_another_origin_cannot_submit(self):
        server, other = self.serve(), self.serve()
        self.browser.get(f"http://127.0.0.1:{other.port}/v1/health")
        self.browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})  # as another site would have none
        self.addCleanup(self.browser.execute_cdp_cmd, "Page.setBypassCSP", {"enabled": False})
        self.browser.refresh()
        post = "fetch(arguments[0], {method: 'POST', mode: 'no-cors', body: 'x'}).finally(arguments[1])"
        self.browser.execute_async_script(post, f"http://127.0.0.1:{server.port}/v1/jobs")
        self.assertEqual(server.metrics()['layerpipe_requests_refused_total{cause="foreign"}'], 1)
        self.assertEqual(server.jobs(), [])


if __name__ == "__main__":
    main()
