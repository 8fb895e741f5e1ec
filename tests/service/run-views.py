#!/usr/bin/python3 -B
"""The viewer's requests about jobs. Its page is tested with the viewer."""

import contextlib
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import slices
from harness import THREADS, Answer, Server, ServiceTest, is_alive, main, until


def ask(server: Server, job: str, side: str = "", **request: object) -> Answer:
    return server.ask("POST", f"/v1/jobs/{job}{side}/view/ask", json.dumps(request))


class Views(ServiceTest):
    def test_a_job_is_shown_with_its_settings_and_saved_as_the_command_line_would(self) -> None:
        server = self.serve()
        job = server.check(slices.SPECK, "<b>Bär.goo", island_warning="0.0001")
        page = server.ask("GET", f"/v1/jobs/{job['id']}/view/")
        self.assertEqual(page.status, 200)
        self.assertIn("nonce-", page.headers["Content-Security-Policy"])
        self.assertEqual(ask(server, job["id"], ask="facts").json["input"], "<b>Bär.goo")
        check = ask(server, job["id"], ask="check").json
        self.assertEqual((check["verdict"], check["counts"]), ("warning", job["report"]["counts"]))
        saved = ask(server, job["id"], ask="save", steps=[{"op": "repair"}])
        (self.folder / "part.goo").write_bytes(slices.SPECK)
        self.cli("repair", "part.goo", "-o", "out.goo", *THREADS)
        self.assertEqual(saved.body, (self.folder / "out.goo").read_bytes())
        self.assertIn("B%C3%A4r", saved.headers["Layerpipe-File-Name"])
        self.assert_refused(ask(server, job["id"], ask="layer", layer=99), 400, "layer")

    def test_a_repair_is_shown_before_and_after(self) -> None:
        server = self.serve()
        job = server.check(slices.ERROR)["id"]
        self.assert_refused(ask(server, job, "/repaired", ask="facts"), 404, "not asked for")
        target = {"target": "Mars 2 Pro", "resample": "true", "mirror": "none"}
        for settings, verdict, name in [({"fill": 0}, "error", "goo"), ({"delete": 1, **target}, "clean", "ctb")]:
            server.ask("POST", f"/v1/jobs/{job}/repair", wait=60, **settings)
            self.assertEqual(ask(server, job, "/repaired", ask="check").json["verdict"], verdict)
            self.assertEqual(ask(server, job, "/repaired", ask="facts").json["input"], f"part-repaired.{name}")
            self.assertEqual(ask(server, job, ask="check").json["verdict"], "error")
        links = server.get(f"/v1/jobs/{job}/repaired/view/state")["links"]
        self.assertEqual([link["href"] for link in links], ["../../../../../", "../../view/", "../../repaired/view/"])

    def test_the_token_the_site_and_the_size_are_checked(self) -> None:
        token = "a-token-for-this-test-only"
        server = self.serve(env={"LAYERPIPE_TOKEN": token}, token=token)
        path = f"/v1/jobs/{server.check(slices.CLEAN)['id']}/view/"
        foreign = server.ask("POST", path + "ask", "{}", {"Origin": "http://other.example"})
        self.assertEqual(foreign.status, 403)
        self.assert_refused(server.ask("POST", path + "ask", bytes(2 << 20)), 413, "1 MiB")
        self.assert_refused(server.ask("POST", path + "ask", "{}", id="a b"), 400, "letters and digits")
        self.assertEqual(server.get(path + "progress", id="a"), {"done": 0, "total": 0})
        self.assertEqual(server.ask("PUT", path + "file", b"x").status, 404)
        server.token = None
        for method, call in (("GET", ""), ("GET", "state"), ("POST", "ask"), ("GET", "progress"), ("POST", "cancel")):
            self.assertEqual(server.ask(method, path + call).status, 401)
        self.assertEqual(server.children("view"), [])

    def test_views_are_bounded_and_closed_with_their_jobs(self) -> None:
        server = self.serve("--views", 2)
        jobs = [server.check(slices.part(layers=12 + number))["id"] for number in range(5)]

        def layer_count(job: str) -> int:
            while (answer := ask(server, job, ask="facts")).status == 429:
                continue
            return int(answer.json["layer_count"])

        with ThreadPoolExecutor(5) as pool:
            counts = list(pool.map(layer_count, jobs * 3))
        self.assertEqual(counts, [12, 13, 14, 15, 16] * 3)
        self.assertEqual(len(server.children("view")), 2)
        for job in jobs:
            server.ask("DELETE", f"/v1/jobs/{job}")
        self.assertEqual((server.children("view"), os.listdir(server.data / "work")), ([], []))
        self.assert_refused(ask(server, jobs[0], ask="facts"), 404, "no such job")

    def test_a_file_that_is_no_longer_kept_or_is_damaged_says_so(self) -> None:
        server = self.serve("--quota", "300k")
        job = server.check(slices.CLEAN)["id"]
        self.assertEqual(ask(server, job, ask="facts").status, 200)
        damaged = server.check(slices.CLEAN[:150000])["id"]
        self.assert_refused(ask(server, job, ask="facts"), 410, "no longer keeps this file")
        page = server.ask("GET", f"/v1/jobs/{job}/view/")
        self.assertEqual((page.status, page.headers.get_content_type()), (410, "text/html"))
        refused = ask(server, damaged, ask="facts")
        self.assertEqual(refused.status, 400)
        self.assertNotIn(damaged, refused.json["error"])

    def test_a_view_that_dies_or_hangs_harms_nothing(self) -> None:
        server = self.serve("--job-timeout", "3s")
        job = server.submit(slices.CLEAN)
        for how in (signal.SIGKILL, signal.SIGSTOP):
            until(lambda: ask(server, job, ask="facts").status == 200, "the view")
            (view,) = server.children("view")
            os.kill(view, how)
            if how == signal.SIGKILL:
                until(lambda view=view: not is_alive(view), "the view to die")
        self.assert_refused(ask(server, job, ask="facts"), 409, "--job-timeout")
        until(lambda: ask(server, job, ask="facts").status == 200, "the view")
        (view,) = server.children("view")
        server.kill()
        until(lambda: not is_alive(view), "the view to end with its server")
        server.start()
        self.assertEqual(os.listdir(server.data / "work"), [])

    def test_a_slow_request_shows_progress_and_ends_when_cancelled_or_left(self) -> None:
        server = self.serve()
        job = server.check(slices.SLOW, only="empty")["id"]
        path = f"/v1/jobs/{job}/view/"
        request = json.dumps({"ask": "try", "steps": [{"op": "median", "set": {"radius": "9px"}}] * 20})
        for leave in (False, True):
            with contextlib.closing(server.connect()) as connection:
                connection.request("POST", path + "ask?id=slow", request)
                until(lambda: server.get(path + "progress", id="slow")["total"], "progress")
                if not leave:
                    self.assertEqual(server.ask("POST", path + "cancel", id="slow").json, {"cancelled": True})
                    self.assertEqual(json.load(connection.getresponse())["cause"], "cancelled")
            until(lambda: not server.get(path + "progress", id="slow")["total"], "the request to end")


if __name__ == "__main__":
    main()
