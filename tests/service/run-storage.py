#!/usr/bin/python3 -B
"""The data folder: its schema, retention and quota; and the watched folder."""

import contextlib
import hashlib
import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import tarfile
import time
from pathlib import Path
from subprocess import PIPE

import slices
from harness import PROGRAM, Broker, Server, ServiceTest, Worker, free_port, main, until

FIXTURE = Path(__file__).with_name("database-v1.sql")
# The data folder of a version 1 server that was killed, with what it answered just before. Never make it anew.
STORED = Path(__file__).with_name("data-v1.tar.xz")
# Likewise of release 0.1.0: jobs that are done, repaired, failed, cancelled, running and queued, and a watched file.
RELEASED = Path(__file__).with_name("data-0.1.0.tar.xz")
# Makes every file system call itself NFS.
NFS = """
#include <linux/magic.h>
#include <sys/vfs.h>
int fstatfs64(int fd, struct statfs *about) { about->f_type = NFS_SUPER_MAGIC; return 0; }
"""


def query(data, sql):
    with contextlib.closing(sqlite3.connect(data / "jobs.sqlite")) as database:
        return database.execute(sql).fetchall()


class Schema(ServiceTest):
    def from_sql(self, sql, *options):
        server = Server(self, *options)
        (server.data / "files").mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(server.data / "jobs.sqlite")) as database:
            database.executescript(sql)
        return server

    def test_version_1_opens_whole(self):
        (self.folder / "drop").mkdir()
        (self.folder / "drop/watched.goo").write_bytes(slices.CLEAN)
        os.utime(self.folder / "drop/watched.goo", (1700000000, 1700000000))
        server = self.from_sql(FIXTURE.read_text(), "--keep", "99999d", "--watch", "drop", "--settle", "0.1s")
        for (file,) in query(server.data, "SELECT file FROM jobs WHERE file NOT NULL"):
            (server.data / "files" / file).write_bytes(slices.ERROR)
        (server.data / "files" / ("1" * 32 + ".goo.repaired")).write_bytes(b"repaired")
        server.start()
        done, failed, evicted, watched, running, queued = (server.result(str(digit) * 32) for digit in range(1, 7))
        self.assertEqual(
            done,
            {
                "id": "1" * 32,
                "name": "Bär's part.goo",
                "size": 197000,
                "source": "upload",
                "settings": {"only": "island"},
                "kept": True,
                "state": "done",
                "verdict": "error",
                "errors": 1,
                "warnings": 2,
                "notices": ["a notice"],
                "attempts": 1,
                "worker": "farm-2:4711",
                "created": "2023-11-14T22:13:20.000Z",
                "started": "2023-11-14T22:13:21.000Z",
                "finished": "2023-11-14T22:13:21.250Z",
                "seconds": 0.25,
                "repair": "done",
                "repair_result": {"verdict": "clean", "errors": 0, "warnings": 0},
                "report": {"schema": 1, "verdict": "error"},
            },
        )
        self.assertIn(b"<title>A page", server.ask("GET", f"/v1/jobs/{done['id']}/report.html").body)
        self.assertEqual(server.result(done["id"], "/repair")["report"], {"schema": 1, "changes": []})
        self.assertEqual(server.ask("GET", f"/v1/jobs/{done['id']}/repaired").body, b"repaired")
        self.assertEqual((failed["cause"], failed["error"]), ("corrupt", "cut.ctb: it ends early"))
        self.assertEqual((evicted["kept"], evicted["verdict"], watched["source"]), (False, "clean", "folder"))
        self.assertEqual((running["verdict"], running["attempts"], queued["verdict"]), ("error", 2, "error"))
        (self.folder / "drop/new.goo").write_bytes(slices.CLEAN)
        until(lambda: server.jobs(name="new.goo"), "the new file")
        self.assertEqual(len(server.jobs()), 7)
        self.assertEqual(query(server.data, "SELECT bytes - sum(file_bytes + report_bytes) FROM usage, jobs"), [(0,)])

    def from_archive(self, archive: Path, *options: str) -> Server:
        server = Server(self, "--keep", "99999d", *options)
        with tarfile.open(archive) as stored:
            for member in filter(tarfile.TarInfo.isfile, stored):
                path = server.data / member.name.partition("/")[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(stored.extractfile(member).read())
        return server

    def assert_holds(self, now: object, before: object, place: str) -> None:
        """Every member of `before` is in `now`, with its value."""
        if isinstance(before, dict) and isinstance(now, dict):
            for key, value in before.items():
                self.assert_holds(now.get(key), value, f"{place} {key}")
        elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
            for one, other in zip(now, before, strict=True):
                self.assert_holds(one, other, place)
        else:
            self.assertEqual(now, before, place)

    def test_a_data_folder_of_release_0_1_0_is_migrated_and_answers_as_it_did(self) -> None:
        (self.folder / "drop").mkdir()
        (self.folder / "drop/watched.goo").write_bytes(slices.CLEAN)
        os.utime(self.folder / "drop/watched.goo", (1700000000, 1700000000))
        watching = ("--watch", "drop", "--ready", "ready", "--held", "held", "--settle", "0.1s")
        server = self.from_archive(RELEASED, *watching)
        answers = json.loads((server.data / "answers.json").read_text())
        # With no worker nothing runs, so every answer can be compared. Only the running job is queued again.
        server.command += ["--nats", f"nats://127.0.0.1:{free_port()}"]
        server.start()
        for path, before in answers.items():
            was = json.loads(json.dumps(before).replace('"state": "running"', '"state": "queued"'))
            self.assert_holds(server.get(path), was, path)
        self.assertLessEqual(set(json.loads((server.data / "health.json").read_text())), set(server.get("/v1/health")))
        server.kill()
        del server.command[-2:]
        jobs = {job["name"]: job["id"] for job in server.start().jobs()}
        self.assertEqual(
            {name: server.result(job).get("verdict") or server.result(job)["cause"] for name, job in jobs.items()},
            {
                **{"Bär.goo": "clean", "cut.goo": "corrupt", "watched.goo": "clean", "asked.goo": "error"},
                **{"running.goo": "clean", "cancelled.goo": "cancelled", "queued.goo": "warning"},
            },
        )
        self.assertEqual(server.result(jobs["asked.goo"], "/repair")["state"], "done")
        path = f"/v1/jobs/{jobs['Bär.goo']}"
        self.assertEqual(server.get(path)["repair_result"]["changed"]["total"], 1)
        self.assertEqual(server.ask("GET", path + "/repaired").body, (server.data / "repaired.goo").read_bytes())
        self.assertIn(b"<title>", server.ask("GET", path + "/report.html").body)
        self.assertEqual(server.ask("POST", path + "/repair", delete=0, wait=60).json["report"]["changes"], [])
        (self.folder / "drop/new.goo").write_bytes(slices.CLEAN)
        until((self.folder / "ready/new.goo").exists, "the new file")
        self.assertEqual(len(server.jobs()), len(jobs) + 1)
        self.assertEqual(query(server.data, "PRAGMA user_version"), [(2,)])
        stored = "SELECT sum(length(CAST(body AS BLOB))) - (SELECT sum(report_bytes) FROM jobs) FROM reports"
        self.assertEqual(query(server.data, stored), [(0,)])

    def test_a_migration_that_fails_leaves_version_1(self) -> None:
        data = self.from_sql(FIXTURE.read_text() + "CREATE TABLE identity (in_the_way);").data
        self.assertEqual(self.cli("serve", "--listen", "127.0.0.1:0", "--data", data).returncode, 3)
        self.assertEqual(query(data, "PRAGMA user_version"), [(1,)])
        self.assertEqual(query(data, "SELECT name FROM sqlite_master WHERE name = 'deliveries'"), [])

    def test_a_data_folder_that_version_1_left_opens_whole(self):
        server = self.from_archive(STORED).start()
        for path, before in json.loads((server.data / "answers.json").read_text()).items():
            now = server.get(path)
            self.assertEqual({key: now.get(key) for key in before}, before)
        repaired, _, checked, queued = (job["id"] for job in server.jobs())
        # The stored files give their light no power, so they have `settings` findings too.
        findings = server.result(queued)["report"]["findings"]
        self.assertEqual(
            [(f["kind"], f["severity"]) for f in findings if f["kind"] != "settings"], [("island", "warning")]
        )
        mended = server.check(server.ask("GET", f"/v1/jobs/{repaired}/repaired").body, only="island")
        self.assertEqual(mended["report"]["findings"], [])
        for job in (repaired, checked):  # a stored page, and one made now from a stored report
            self.assertIn(b"<title>", server.ask("GET", f"/v1/jobs/{job}/report.html").body)

    def test_a_job_that_is_interrupted_every_time_is_given_up(self):
        server = self.from_sql(FIXTURE.read_text() + "UPDATE tasks SET attempts = 25 WHERE state = 'running';")
        job = server.start().result("5" * 32)
        self.assertEqual((job["cause"], job["error"]), ("abandoned", "running.goo: interrupted 25 times, and given up"))

    def test_a_changed_schema_needs_a_new_version(self):
        def schema(data):
            return query(data, "SELECT name, sql FROM sqlite_master ORDER BY 1"), query(data, "PRAGMA user_version")

        new = schema(self.serve().data)
        self.assertEqual(new, schema(self.from_sql(FIXTURE.read_text()).start().data))
        self.assertEqual(hashlib.sha256(repr(new).encode()).hexdigest()[:16], "ee2d1089ffca77e5")  # version 2

    def test_newer_and_foreign_databases_are_refused_and_left_alone(self):
        for sql, words in [
            (FIXTURE.read_text() + "PRAGMA user_version = 3;", "schema version 3"),
            ("CREATE TABLE recipes (name);", "not a layerpipe database"),
        ]:
            data = self.from_sql(sql).data
            before = (data / "jobs.sqlite").read_bytes()
            refused = self.cli("serve", "--listen", "127.0.0.1:0", "--data", data)
            self.assertEqual(refused.returncode, 3)
            self.assertIn(words, refused.stderr)
            self.assertEqual((data / "jobs.sqlite").read_bytes(), before)

    def test_one_server_to_a_folder(self):
        refused = self.cli("serve", "--listen", "127.0.0.1:0", "--data", self.serve().data)
        self.assertEqual(refused.returncode, 3)
        self.assertIn("another server", refused.stderr)

    def test_a_start_removes_leftovers_but_not_other_peoples_files(self):
        server = self.serve()
        job = server.check(slices.CLEAN)["id"]
        server.kill()
        theirs = ["notes.txt", "b" * 64 + ".goo"]
        for name in ("a" * 32 + ".goo", *theirs):
            (server.data / "files" / name).touch()
        (server.data / "work/task-1-notes").mkdir()
        self.assertEqual(set(server.start().files()), {job + ".goo", *theirs})
        server.end()  # which waits for the first tidying
        self.assertEqual(os.listdir(server.data / "work"), ["task-1-notes"])

    def test_a_start_trusts_no_part_of_a_result(self):
        server = self.from_sql(FIXTURE.read_text(), "--nats", Broker(self).start().url)
        (server.data / "work/task-7").mkdir(parents=True)
        (server.data / "work/task-7" / f"1-{'5' * 32}.goo.report").write_text("{")
        self.assertEqual(server.start().get(f"/v1/jobs/{'5' * 32}")["state"], "queued")
        self.assertEqual(os.listdir(server.data / "work"), [])


class Bounds(ServiceTest):
    def test_finished_jobs_expire_and_unfinished_ones_do_not(self):
        server = self.serve("--keep", "0.5s", "--engines", 2)
        running = server.submit(slices.SLOW)
        server.frozen_engine(running)
        server.submit(slices.CLEAN)
        until(lambda: server.files() == [running + ".goo"], "the old job to go")
        self.assertEqual([job["id"] for job in server.jobs()], [running])

    def test_the_quota_takes_the_oldest_files_and_leaves_their_reports(self):
        server = self.serve("--quota", "700k")
        jobs = [server.check(slices.ERROR) for _ in range(6)]
        self.assertEqual([job["kept"] for job in server.jobs()], [False] * 3 + [True] * 3)
        self.assertEqual(server.files(), sorted(job["id"] + ".goo" for job in jobs[3:]))
        self.assertEqual(server.result(jobs[0]["id"])["report"], jobs[0]["report"])
        self.assert_refused(server.ask("GET", f"/v1/jobs/{jobs[0]['id']}/report.html"), 410, "to make room")
        self.assertLessEqual(server.get("/v1/health")["stored_bytes"], 700 << 10)
        self.assert_refused(server.ask("POST", f"/v1/jobs/{jobs[0]['id']}/repair"), 410, "to make room")
        self.assertEqual(server.ask("POST", f"/v1/jobs/{jobs[3]['id']}/repair", wait=60).json["state"], "done")
        server.check(slices.ERROR), server.check(slices.ERROR)
        self.assert_refused(server.ask("GET", f"/v1/jobs/{jobs[3]['id']}/repaired"), 410, "to make room")
        self.assertEqual(len(server.files()), 2)
        self.assert_refused(server.ask("POST", "/v1/jobs", bytes(1 << 20)), 413, "--quota")

    def test_the_quota_never_takes_an_unfinished_jobs_file(self):
        data = slices.SLOW
        server = self.serve("--quota", len(data) + 100000)
        job = server.submit(data)
        engine = server.frozen_engine(job)
        self.assert_refused(server.ask("POST", "/v1/jobs", slices.CLEAN), 507, "--quota")
        self.assert_refused(server.ask("POST", "/v1/jobs", iter([slices.CLEAN])), 507, "--quota")
        os.kill(engine, signal.SIGCONT)
        self.assertEqual(server.result(job)["state"], "done")

    def test_a_file_of_unknown_size_may_take_the_last_of_the_quota(self):
        data = bytes(4 << 20)
        server = self.serve("--quota", len(data) + 100000)
        server.check(slices.ERROR)
        self.assertEqual(server.ask("POST", "/v1/jobs", iter([data])).status, 202)

    def test_files_are_evicted_only_for_bytes_that_have_arrived(self):
        for server in (self.serve("--quota", "11M"), self.on_small_disk(12)):
            server.check(bytes(6 << 20))
            with contextlib.closing(server.connect()) as stalled:
                stalled.request("POST", "/v1/jobs", None, {"Content-Length": str(10 << 20), "Expect": "100-continue"})
                self.assertIn(b"100 Continue", stalled.sock.recv(100))
                stalled.send(b"abc")
                server.check(slices.CLEAN)
                self.assertEqual([job["kept"] for job in server.jobs()], [True, True])
                stalled.send(bytes((10 << 20) - 3))
                self.assertEqual(stalled.getresponse().status, 202)
            self.assertEqual([job["kept"] for job in server.jobs()], [False, True, True])

    def fill_disk(self, server):
        """As another program would. Returns the file that fills it."""
        filler = Path(f"/proc/{server.process.pid}/cwd/filler")
        with filler.open("ab", buffering=0) as file, self.assertRaises(OSError):
            while True:
                file.write(bytes(1 << 20))
        return filler

    def test_jobs_can_be_deleted_on_a_full_disk_and_health_says_that_it_is_full(self):
        server = self.on_small_disk(8)
        jobs = [server.check(slices.ERROR)["id"] for _ in range(12)]
        self.assertEqual(server.get("/v1/health")["status"], "ok")
        for job in jobs:
            filler = self.fill_disk(server)
            health = server.get("/v1/health")
            self.assertEqual((health["status"], health["reason"]), ("full", "the disk is full"))
            self.assertEqual(server.metrics()["layerpipe_store_full"], 1)
            self.assert_refused(server.ask("POST", "/v1/jobs", slices.CLEAN), 507, "the disk is full")
            self.assertEqual(server.ask("DELETE", f"/v1/jobs/{job}").status, 200)
        self.assertEqual(server.jobs(), [])
        filler.unlink()
        self.assertEqual(server.get("/v1/health")["status"], "ok")
        self.assertEqual(server.check(slices.CLEAN)["state"], "done")

    def test_a_server_starts_on_a_full_disk(self):
        first = self.on_small_disk(8)
        job = first.check(slices.ERROR)["id"]
        inside = ["nsenter", "-U", "-m", "--preserve-credentials", "-t"]
        # A process that stays in the namespace keeps the disk mounted.
        holder = subprocess.Popen([*inside, str(first.process.pid), "cat"], stdin=PIPE, stdout=PIPE)
        self.addCleanup(holder.communicate)
        holder.stdin.write(b"x")
        holder.stdin.flush()
        holder.stdout.read(1)
        first.end()
        fill = 'cat /dev/zero >"$0/filler"; exec "$@"'
        program = first.command[first.command.index(str(PROGRAM)) :]
        first.command = [*inside, str(holder.pid), "sh", "-c", fill, str(first.data), *program]
        self.assertEqual(first.start().get("/v1/health")["status"], "full")
        self.assertEqual(first.ask("DELETE", f"/v1/jobs/{job}").status, 200)

    def test_a_disk_that_another_program_has_filled_is_cleared_for_an_upload(self):
        server = self.on_small_disk(40)
        server.check(bytes(36 << 20))
        self.fill_disk(server)
        self.assertEqual(server.check(slices.CLEAN)["state"], "done")
        self.assertEqual([job["kept"] for job in server.jobs()], [False, True])

    def on_small_disk(self, free_mb):
        """A server that has this much for files, beside the 32 MiB that it leaves for results."""
        server = Server(self)
        server.data.mkdir()
        mount = f'mount -t tmpfs -o size={32 + free_mb}m none "$0" && exec "$@"'
        wrapper = ["unshare", "-Urm", "sh", "-c", mount, str(server.data)]
        if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
            self.skipTest("this system gives no user a mount namespace")
        server.command = wrapper + server.command
        return server.start()

    def test_a_full_disk_is_cleared_for_every_upload_under_way(self):
        server, data = self.on_small_disk(64), bytes(20 << 20)
        for _ in range(3):
            server.check(data)
        uploads = [server.connect() for _ in range(3)]
        for upload in uploads:
            self.addCleanup(upload.close)
            upload.request("POST", "/v1/jobs", None, {"Content-Length": str(len(data)), "Expect": "100-continue"})
            self.assertIn(b"100 Continue", upload.sock.recv(100))
        for upload in uploads:
            upload.send(data)
            self.assertEqual(upload.getresponse().status, 202)

    def test_a_full_disk_is_cleared_for_a_repair(self):
        server = self.on_small_disk(16)
        server.check(bytes(10 << 20))
        job = server.check(slices.slow(10), only="empty")
        self.assertEqual([job["kept"] for job in server.jobs()], [True, True])
        self.assertEqual(server.ask("POST", f"/v1/jobs/{job['id']}/repair", wait=60).json["state"], "done")
        self.assertEqual([job["kept"] for job in server.jobs()], [False, True])

    def test_a_result_that_cannot_be_stored_fails_its_job_at_once_and_says_why(self):
        url = Broker(self).start().url
        Worker(self, url).start()
        for server in (self.serve(), self.serve("--nats", url)):
            job = server.check(slices.SPECK)["id"]
            (server.data / "files" / f"{job}.goo.repaired").mkdir()
            repair = server.ask("POST", f"/v1/jobs/{job}/repair", wait=60).json
            self.assertEqual((repair["cause"], repair["attempts"]), ("internal", 1))
            self.assertRegex(repair["error"], "^part.goo: cannot store the result: .*directory")

    def test_a_write_that_fails_is_a_refusal_and_not_a_job(self):
        server = self.serve()
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
        self.assert_refused(server.ask("POST", "/v1/jobs", bytes(4 << 20)), 500, "cannot store the file")
        self.assertEqual((server.jobs(), server.files()), ([], []))
        self.assertEqual(server.check(slices.CLEAN)["state"], "done")


class Watching(ServiceTest):
    def watch(self, *options, env=None):
        self.drop = self.folder / "drop"
        self.drop.mkdir()
        return self.serve("--watch", "drop", "--settle", "0.2s", *options, env=env)

    def arrived(self, server, count):
        until(lambda: len(server.jobs()) >= count, f"{count} jobs")
        return [server.result(job["id"]) for job in server.jobs()]

    def test_a_file_is_taken_once_it_has_finished_arriving(self):
        server = self.watch()
        with (self.drop / "Part One.GOO").open("wb", buffering=0) as file:
            file.write(slices.ERROR[:100000])
            time.sleep(0.7)  # a stall of more than --settle
            file.write(slices.ERROR[100000:])
        (job,) = self.arrived(server, 1)
        self.assert_as_cli(job, self.cli_check(slices.ERROR, "Part One.GOO"))
        self.assertEqual((self.drop / "Part One.GOO").read_bytes(), slices.ERROR)

    def test_a_file_that_keeps_growing_is_waited_for(self):
        server = self.watch("--settle", "1s")
        for at in range(0, len(slices.ERROR), 5000):
            with (self.drop / "part.goo").open("ab") as file:
                file.write(slices.ERROR[at : at + 5000])
            time.sleep(0.04)
        self.assertEqual([job["verdict"] for job in self.arrived(server, 1)], ["error"])

    def test_a_share_that_refuses_every_lease_is_watched_all_the_same(self):
        shim = self.folder / "share.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, "-x", "c", "-"], input=NFS, text=True, check=True)
        server = self.watch(env={"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"})
        with (self.drop / "part.goo").open("wb", buffering=0) as file:  # so a lease is refused
            file.write(slices.ERROR)
            self.assertEqual([job["verdict"] for job in self.arrived(server, 1)], ["error"])

    def test_a_folder_that_was_away_is_not_taken_again_but_a_file_that_was_is(self):
        def scanned(name):
            (self.drop / name).write_bytes(slices.CLEAN)
            until(lambda: server.jobs(name=name), name)

        server, away = self.watch(), self.folder / "away"
        scanned("a.goo")
        for restart in (False, True):
            self.drop.rename(away)
            self.drop.mkdir()  # as a mount point is left when its share has gone
            if restart:
                server.end()
                server.start()
            scanned(f"meanwhile-{restart}.goo")
            shutil.rmtree(self.drop)
            away.rename(self.drop)
            scanned(f"after-{restart}.goo")
            scanned(f"later-{restart}.goo")
            self.assertEqual(len(server.jobs(name="a.goo")), 1)
        (self.drop / "a.goo").rename(self.folder / "a.goo")
        scanned("without.goo")
        (self.folder / "a.goo").rename(self.drop / "a.goo")
        until(lambda: len(server.jobs(name="a.goo")) == 2, "the file to be taken again")

    def test_each_content_is_taken_once_and_other_files_never(self):
        server = self.watch("--max-queue", 2, "--max-upload", "1M")
        for name in ("notes.txt", "part.goo.part", "._part.goo"):
            (self.drop / name).write_bytes(slices.CLEAN)
        (self.drop / "link.goo").symlink_to(self.drop / "notes.txt")
        (self.drop / "folder.goo").mkdir()
        (self.drop / "large.goo").write_bytes(bytes(2 << 20))
        names = [f"{number}.goo" for number in range(5)] + [os.fsdecode(b"\xe4.goo")]
        for name in names:
            (self.drop / name).write_bytes(slices.CLEAN)
        self.arrived(server, 7)
        server.kill()
        (self.drop / "0.goo").write_bytes(slices.ERROR)
        self.arrived(server.start(), 8)
        (self.drop / "last.goo").write_bytes(slices.CLEAN)
        found = sorted((job["name"], job.get("verdict") or job["cause"]) for job in self.arrived(server, 9))
        clean = [(name, "clean") for name in [*names[:5], "\ufffd.goo", "last.goo"]]
        self.assertEqual(found, sorted([*clean, ("0.goo", "error"), ("large.goo", "too_large")]))


if __name__ == "__main__":
    main()
