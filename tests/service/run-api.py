#!/usr/bin/python3 -B
"""Jobs through the HTTP API: results, lists, repairs, pages and the description."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import slices
from harness import SANITIZED, Server, ServiceTest, effort, main, proc_text, until


class Results(ServiceTest):
    def test_reports_and_errors_equal_the_command_lines(self):
        server = self.serve()
        files = [slices.CLEAN, slices.SPECK, slices.WARNING, slices.ERROR, slices.dust(900)]
        files += [slices.damaged(seed) for seed in range(effort(12))]
        files += [path.read_bytes() for path in sorted(Path("../shared/cases").glob("*.goo"))]
        verdicts = set()
        for data in files:
            job, expected = server.check(data, "Bär 1.GOO"), self.cli_check(data, "Bär 1.GOO")
            self.assert_as_cli(job, expected)
            self.assertEqual(job.get("verdict"), expected.get("verdict"))
            self.assertEqual(job.get("errors"), expected.get("counts", {}).get("error"))
            verdicts.add(job.get("verdict"))
        self.assertLessEqual({"clean", "warning", "error", None}, verdicts)

    def test_the_json_report_is_the_command_lines_byte_for_byte(self):
        server = self.serve()
        (self.folder / "part.goo").write_bytes(slices.ERROR)
        answer = server.ask("GET", f"/v1/jobs/{server.submit(slices.ERROR)}/report.json", wait=60)
        self.assertEqual(answer.body.decode() + "\n", self.cli("check", "--json", "part.goo").stdout)

    def test_the_html_report_is_the_command_lines_and_is_made_once(self):
        server, name = self.serve(), "<b>&'.goo"
        self.cli_check(slices.ERROR, name, "--html", "page.html")
        path = f"/v1/jobs/{server.submit(slices.ERROR, name)}/report.html"
        with ThreadPoolExecutor() as pool:
            for answer in pool.map(lambda _: server.ask("GET", path, wait=60), range(4)):
                self.assertEqual(answer.body, (self.folder / "page.html").read_bytes())
                self.assertRegex(answer.headers["Content-Security-Policy"], "^sandbox .*default-src 'none'")
        until(lambda: server.metrics()["layerpipe_task_seconds_count"] == 2, "one check and one page")
        damaged = f"/v1/jobs/{server.check(b'text')['id']}/report.html"
        self.assert_refused(server.ask("GET", damaged), 409, "the check failed: part.goo")

    def test_settings_come_from_the_server_and_the_job(self):
        server = self.serve("--only", "trap", "--set", "vent=0.8mm")
        usual = self.cli_check(slices.ERROR, "part.goo", "--only", "trap", "--set", "vent=0.8mm")
        self.assert_as_cli(server.check(slices.ERROR), usual)
        own = self.cli_check(slices.ERROR, "part.goo", "--only", "island", "--set", "vent=0.8mm", "--pixel-size", "9um")
        self.assert_as_cli(server.check(slices.ERROR, only="island", **{"pixel-size": "9um"}), own)
        self.assertNotEqual(usual["verdict"], own["verdict"])

    def test_wrong_settings_are_refused_before_the_upload(self):
        server = self.serve()
        for key, value, words in [
            ("vnet", "1mm", "did you mean 'vent'"),
            ("only", "ghosts", "ghosts"),
            ("pixel-size", "big", "`pixel-size` takes"),
            ("layer-height", "thin", "`layer-height` takes"),
            ("path", "part.goo", "no setting 'path'"),
            ("only", "x" * 200, "128 bytes"),
            ("wait", "soon", "wait takes"),
        ]:
            self.assert_refused(server.ask("POST", "/v1/jobs", slices.CLEAN, **{key: value}), 400, words)
        self.assert_refused(server.ask("POST", "/v1/jobs?only=island&only=trap", slices.ERROR), 400, "once")
        twice = self.cli("serve", "--listen", "127.0.0.1:0", "--only", "island", "--only", "trap")
        self.assertEqual((twice.returncode, "once" in twice.stderr), (2, True))
        form = {"Content-Type": "multipart/form-data; boundary=x"}
        self.assert_refused(server.ask("POST", "/v1/jobs", slices.CLEAN, form), 400, "--data-binary")
        self.assertEqual((server.jobs(), server.files()), ([], []))

    def test_the_engines_warnings_reach_the_client(self):
        data = bytearray(slices.CLEAN)
        data[-14] ^= 1
        job = self.serve().check(data, **{"ignore-checksums": "true"})
        self.assertEqual((job["verdict"], job["notices"]), ("clean", ["part.goo: layer 11: the checksum is wrong"]))

    def test_one_request_can_upload_in_chunks_and_wait(self):
        pieces = (slices.ERROR[at : at + 7001] for at in range(0, len(slices.ERROR), 7001))
        answer = self.serve().ask("POST", "/v1/jobs", pieces, name="part.goo", wait=60)
        self.assertEqual((answer.status, answer.headers["Location"]), (200, f"/v1/jobs/{answer.json['id']}"))
        self.assert_as_cli(answer.json, self.cli_check(slices.ERROR))

    def most_threads(self, server, job):
        engine, threads = server.frozen_engine(job), set()
        os.kill(engine, signal.SIGCONT)
        while "finished" not in server.get(f"/v1/jobs/{job}", wait=0.005):
            threads.add(int(re.search(r"Threads:\s+(\d+)", proc_text(engine, "status"))[1]))
        return max(threads, default=0)

    def test_threads_and_memory_are_shared_among_the_engines(self):
        data = slices.slow(12)
        server = self.serve("--threads", 4, "--engines", 4, "--memory", "8M")
        self.assertEqual(
            self.cli_check(data, "part.goo", "--threads", 1, "--memory", "2M")["error"], server.check(data)["error"]
        )
        server = self.serve("--threads", 12, "--engines", 3)
        threads = self.most_threads(server, server.submit(slices.SLOW))
        self.assertLessEqual(threads, 4 + 2)  # its main thread, and a sanitizer's
        self.assertEqual(self.serve("--threads", 1).get("/v1/health")["engines"], 1)
        self.assertEqual(self.cli("serve", "--threads", 2, "--engines", 3).returncode, 2)

    def test_a_file_that_starts_beside_others_has_fewer_threads(self):
        server = Server(self, "--engines", 3)
        del server.command[(at := server.command.index("--threads")) : at + 2]
        server.start()
        for _ in range(2):
            server.frozen_engine(server.submit(slices.SLOW))
        threads = self.most_threads(server, server.submit(slices.SLOW))
        self.assertLessEqual(threads, (len(os.sched_getaffinity(0)) + 1) // 2 + 1 + SANITIZED)

    def test_cuda_works_as_on_the_command_line_or_is_refused_at_the_start(self):
        expected = self.cli_check(slices.ERROR, "part.goo", "--backend", "cuda")
        if "error" not in expected:
            self.assert_as_cli(self.serve("--backend", "cuda").check(slices.ERROR), expected)
            return
        refused = self.cli("serve", "--listen", "127.0.0.1:0", "--backend", "cuda")
        self.assertEqual(refused.returncode, 3)
        self.assertIn(expected["error"].removeprefix("part.goo: "), refused.stderr)


class Repairs(ServiceTest):
    def test_a_repair_is_the_command_lines_and_is_made_once(self):
        server = self.serve()
        for name in ("no extension", "Bär.goo"):
            path = self.assert_repairs_as_cli(server, slices.SPECK, name)
        first, download = server.get(path + "/repair"), server.ask("GET", path + "/repaired")
        self.assertEqual(server.ask("POST", path + "/repair", wait=60).json, first)
        self.assertEqual((server.get(path)["repair"], server.get(path)["report"]["counts"]["note"]), ("done", 1))
        self.assertEqual(server.check(download.body)["report"]["findings"], [])
        self.assertIn("filename*=UTF-8''B%C3%A4r-repaired.goo", download.headers["Content-Disposition"])
        for job in server.jobs():
            server.ask("DELETE", f"/v1/jobs/{job['id']}")
        self.assertEqual((server.files(), server.get("/v1/health")["stored_bytes"]), ([], 0))

    def test_unknown_arguments_are_refused_and_not_ignored(self):
        server = self.serve()
        path = f"/v1/jobs/{server.check(slices.SPECK)['id']}"
        self.assert_refused(server.ask("POST", path + "/repair", drill="true"), 400, "no setting 'drill'")
        self.assert_refused(server.ask("POST", path + "/repair", b"vent=true"), 400, "no body")
        self.assert_refused(server.ask("DELETE", path, dry_run="true"), 400, "no argument 'dry_run'")
        self.assert_refused(server.ask("GET", "/v1/jobs", status="done"), 400, "only: state,")
        self.assertNotIn("repair", server.get(path))
        self.assertEqual(server.ask("POST", path + "/repair", b"{}", wait=60).json["state"], "done")

    def test_a_repair_needs_a_checked_file_and_may_be_cancelled_and_asked_again(self):
        server = self.serve("--engines", 1)
        damaged, path = (f"/v1/jobs/{server.check(data)['id']}" for data in (b"text", slices.SPECK))
        self.assert_refused(server.ask("POST", damaged + "/repair"), 409, "check is failed")
        self.assert_refused(server.ask("GET", path + "/repaired"), 404, "not asked for")
        blocker = server.submit(slices.SLOW)
        server.frozen_engine(blocker)
        self.assertEqual(server.ask("POST", path + "/repair").json["state"], "queued")
        self.assert_refused(server.ask("GET", path + "/repaired"), 409, "still queued")
        self.assertEqual(server.ask("POST", path + "/cancel").json["repair"], "failed")
        self.assert_refused(server.ask("GET", path + "/repaired"), 409, "cancelled")
        server.ask("DELETE", f"/v1/jobs/{blocker}")
        self.assertEqual(server.ask("POST", path + "/repair", wait=60).json["state"], "done")


class Managing(ServiceTest):
    def test_lists_are_paged_filtered_and_sorted(self):
        server = self.serve()
        files = {"b.goo": slices.CLEAN, "a%.goo": slices.WARNING, "D.goo": slices.ERROR, "c.goo": b"text"}
        for name, data in files.items():
            server.check(data, name)

        def names(**query):
            return " ".join(job["name"][0] for job in server.jobs(**query))

        self.assertEqual(names(limit=3), "b a D c")
        self.assertEqual(names(sort="newest", limit=1), "c D a b")
        self.assertEqual(names(sort="name"), "a b c D")
        self.assertEqual(names(sort="verdict"), "D c a b")
        self.assertEqual((names(state="failed"), names(verdict="clean")), ("c", "b"))
        self.assertEqual((names(name="%"), names(name="d.G"), names(name="' OR 1 --")), ("a", "D", ""))
        self.assertEqual(server.get("/v1/jobs", limit=1, state="done")["total"], 3)
        for key in ("state", "verdict", "sort", "limit", "offset"):
            self.assert_refused(server.ask("GET", "/v1/jobs", **{key: "-1"}), 400, key)

    def test_cancel_and_delete_end_queued_and_running_jobs(self):
        server = self.serve("--engines", 1)
        for method, path in [("POST", "/cancel"), ("DELETE", "")]:
            running = server.submit(slices.SLOW)
            server.frozen_engine(running)
            queued, last = server.submit(slices.CLEAN), server.submit(slices.CLEAN)
            self.assertEqual(
                [server.get(f"/v1/jobs/{job}")["state"] for job in (running, queued)], ["running", "queued"]
            )
            self.assert_refused(server.ask("GET", f"/v1/jobs/{queued}/report.json"), 409, "still queued")
            with ThreadPoolExecutor() as pool:
                waiter = pool.submit(server.ask, "GET", f"/v1/jobs/{running}", wait=60)
                for job in (queued, running):
                    self.assertEqual(server.ask(method, f"/v1/jobs/{job}{path}").status, 200)
                self.assertEqual(waiter.result(30).json["cause"], "cancelled" if path else "not_found")
            self.assertEqual(server.result(last)["verdict"], "clean")
        self.assertEqual([job.get("cause") for job in server.jobs()], ["cancelled", "cancelled", None, None])
        self.assertEqual(server.ask("POST", f"/v1/jobs/{last}/cancel").json["state"], "done")
        for job in server.jobs():
            server.ask("DELETE", f"/v1/jobs/{job['id']}")
        self.assertEqual((server.files(), server.get("/v1/health")["stored_bytes"]), ([], 0))
        self.assert_refused(server.ask("DELETE", f"/v1/jobs/{last}"), 404, "no such job")

    def test_a_stop_answers_waiters_and_the_job_goes_on_after_it(self):
        server, data = self.serve(), slices.SLOW
        job = server.submit(data)
        server.frozen_engine(job)
        waiter = server.connect()
        self.addCleanup(waiter.close)
        waiter.request("GET", f"/v1/jobs/{job}?wait=60")
        self.assertEqual(server.end(), 0)
        self.assert_as_cli(server.start().result(job), self.cli_check(data))


class Describing(ServiceTest):
    def test_metrics_count(self):
        server = self.serve()
        server.check(slices.CLEAN), server.check(b"text"), server.ask("GET", "/nothing")
        until(lambda: server.metrics()["layerpipe_task_seconds_count"] == 2, "the counts")
        metrics = server.metrics()
        expected = {
            "jobs_accepted_total": 2,
            "accepted_bytes_total": len(slices.CLEAN) + 4,
            'tasks_finished_total{state="done"}': 1,
            'tasks_finished_total{state="failed"}': 1,
            'requests_refused_total{cause="not_found"}': 1,
            'task_seconds_bucket{le="+Inf"}': 2,
            "tasks_queued": 0,
        }
        self.assertEqual({name: metrics["layerpipe_" + name] for name in expected}, expected)

    def test_the_description_fits_the_routes_and_the_answers(self):
        server = self.serve()
        described = server.get("/v1/openapi.json")
        routes = re.findall(r'\{"([A-Z]+)", "(/v1/[^"]*|/metrics)"', Path("cli/service/http/routes.c").read_text())
        paths = described["paths"]
        self.assertEqual(
            sorted(routes), sorted((key.upper(), path) for path in paths for key in paths[path] if key != "parameters")
        )
        for kind, name in re.findall(r'"#/components/(\w+)/(\w+)"', json.dumps(described)):
            self.assertIn(name, described["components"][kind])
        types = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict, "array": list}
        answers = [("Job", server.check(slices.ERROR)), ("Job", server.check(b"text"))]
        answers += [("Health", server.get("/v1/health")), ("List", server.get("/v1/jobs", limit=1))]
        answers += [("Options", server.get("/v1/options"))]
        answers += [("Job", server.result(server.submit(slices.SPECK, repair="true"), "/repair"))]
        for name, answer in answers + [("Error", server.ask("GET", "/nothing").json)]:
            schema = described["components"]["schemas"][name]
            self.assertLessEqual(set(schema["required"]), set(answer))
            for key, value in answer.items():
                self.assertIsInstance(value, types[schema["properties"][key]["type"]], key)
                self.assertIn(value, schema["properties"][key].get("enum", [value]))

    def test_unknown_paths_and_methods(self):
        server = self.serve()
        for path in ("/v1/jobs/", "/v1/jobs/" + "0" * 32, "/v1/jobs/../../jobs.sqlite", "/jobs.sqlite", "/files/"):
            self.assert_refused(server.ask("GET", path), 404, "no such")
        answer = server.ask("PUT", "/v1/jobs", b"x")
        self.assertEqual((answer.status, answer.headers["Allow"]), (405, "POST, GET"))
        self.assertEqual(server.ask("HEAD", "/v1/health").status, 200)


if __name__ == "__main__":
    main()
