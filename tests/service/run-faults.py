#!/usr/bin/python3 -B
"""Crashes, hangs and kill -9 of every process; workers; and a long mixed load."""

import contextlib
import os
import random
import re
import resource
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import slices
from harness import (
    PATIENCE,
    SANITIZED,
    SEED,
    UNREACHABLE,
    Broker,
    ServiceTest,
    Worker,
    effort,
    is_alive,
    main,
    open_files,
    proc_text,
    until,
)


class FarmTest(ServiceTest):
    def farm(self, workers, *options, config=""):
        """Every second worker fetches files from the server itself."""
        self.broker = Broker(self, config).start()
        self.server = self.serve("--nats", self.broker.url, "--redeliver", "1.5s", *options)
        self.direct = ("--server", f"http://127.0.0.1:{self.server.port}/")
        self.workers = [
            Worker(self, self.broker.url, "--engines", 2, *self.direct * (number % 2)).start()
            for number in range(workers)
        ]
        return self.server

    def mixture(self):
        """Files, each with what the command line says of it."""
        files = [slices.CLEAN, slices.SPECK, slices.WARNING, slices.ERROR, slices.dust(60), slices.slow(4)]
        files = [("part.goo", data) for data in files + [slices.damaged(seed) for seed in range(4)]]
        (self.folder / "source.goo").write_bytes(slices.ERROR)
        for name in ("part.lpz", "part.sl1", "part.ctb"):
            converted = self.cli("convert", "source.goo", name)
            self.assertEqual(converted.returncode, 0, converted.stderr)
            files.append((name, (self.folder / name).read_bytes()))
        return [(name, data, self.cli_check(data, name)) for name, data in files]


class Engines(FarmTest):
    def crash_and_hang(self, server, host):
        """`host` is the process whose engines do the work."""
        data = slices.SLOW
        for how, cause, words in [(signal.SIGABRT, "crash", "signal 6"), (signal.SIGSTOP, "timeout", "--job-timeout")]:
            victim = server.submit(data, "bad.goo")
            engine = host.frozen_engine(victim)
            others = [server.submit(slices.ERROR) for _ in range(4)]
            os.kill(engine, how)
            if how != signal.SIGSTOP:
                os.kill(engine, signal.SIGCONT)
            job = server.result(victim)
            self.assertEqual((job["state"], job["cause"], job["attempts"]), ("failed", cause, 1))
            self.assertRegex(job["error"], f"^bad.goo: .*{words}")
            self.assertFalse(is_alive(engine))
            self.assertEqual([server.result(other)["verdict"] for other in others], ["error"] * 4)

    def test_a_crash_or_a_hang_fails_its_own_job_only(self):
        server = self.serve("--job-timeout", "2s", "--engines", 2)
        self.crash_and_hang(server, server)
        self.assertEqual(server.get("/v1/health")["engine_restarts"], 2)

    def test_likewise_on_a_worker_which_keeps_its_task_meanwhile(self):
        self.crash_and_hang(self.farm(1, "--job-timeout", "3s"), self.workers[0])

    def test_an_engine_stays_warm_and_its_death_from_outside_costs_no_job(self):
        server = self.serve("--engines", 1)
        (engine,) = until(server.engines, "an engine")
        server.check(slices.CLEAN), server.check(b"text")
        self.assertEqual(server.engines(), [engine])
        os.kill(engine, signal.SIGABRT)
        until(lambda: not is_alive(engine), "the engine to die")
        self.assertEqual(server.check(slices.CLEAN)["state"], "done")
        job = server.submit(slices.SLOW)
        os.kill(server.frozen_engine(job), signal.SIGKILL)
        self.assertEqual(server.result(job)["state"], "done")

    def test_engines_give_way_to_uploads(self):
        server = self.serve("--engines", 1)
        server.check(slices.CLEAN)
        own, engine = (os.getpriority(os.PRIO_PROCESS, pid) for pid in (server.process.pid, *server.engines()))
        self.assertEqual(engine, min(own + 5, 19))

    def test_engines_die_with_their_server(self):
        server = self.serve()
        server.frozen_engine(server.submit(slices.SLOW))
        engines = server.engines()
        server.kill()
        until(lambda: not any(map(is_alive, engines)), "the engines to die")


class Workers(FarmTest):
    def test_files_and_reports_larger_than_a_message_pass_whole(self):
        server = self.farm(1, config="max_payload: 64KB")
        for name, data, expected in self.mixture() + [("part.goo", slices.dust(900), self.cli_check(slices.dust(900)))]:
            job = server.check(data, name)
            self.assert_as_cli(job, expected)
            self.assertTrue(job["worker"].endswith(f":{self.workers[0].process.pid}"))
        self.assertEqual(server.ask("GET", f"/v1/jobs/{job['id']}/report.html").status, 200)
        path = self.assert_repairs_as_cli(server, slices.SPECK, "speck.goo")
        self.assertIn("worker", server.get(path + "/repair"))
        until(lambda: not list(self.workers[0].scratch.glob("*/*")), "the scratch folder to be empty")
        until(lambda: not list((server.data / "work").iterdir()), "the server's work folder to be empty")

    def test_a_worker_fetches_files_from_the_server_without_its_token(self):
        (self.folder / "token").write_text(token := "a-token-for-this-test-only")
        server, data = self.farm(0, "--token-file", "token"), slices.slow(6)
        server.token = token
        worker = Worker(self, self.broker.url, *self.direct).start()
        self.assert_as_cli(server.check(data), self.cli_check(data))
        self.assertLess(self.broker.bytes_received(), len(data) / 2)
        self.assert_as_cli(server.check(b""), self.cli_check(b""))
        self.assert_repairs_as_cli(server, slices.SPECK, "speck.goo")
        self.assertNotIn("--server", worker.said())
        job = server.submit(slices.SLOW)
        worker.frozen_engine(job)
        for bearer in (token, "", "0" * 32):
            answer = server.ask("GET", f"/v1/jobs/{job}/file", None, {"Authorization": f"Bearer {bearer}"})
            self.assert_refused(answer, 403, "workers")

    def test_the_broker_brings_what_a_wrong_or_broken_address_does_not(self):
        server, data = self.farm(0), slices.ERROR
        expected, head = self.cli_check(data), b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"
        with socket.create_server(("127.0.0.1", 0)) as other:
            other.settimeout(PATIENCE)
            worker = Worker(self, self.broker.url, "--server", f"http://127.0.0.1:{other.getsockname()[1]}").start()
            cut, other_file = head % len(data) + data[:70000], head % (2 * len(data)) + bytes(len(data))
            for answer in (cut, other_file, b"HTTP/1.1 404 Not Found\r\n\r\n", b""):
                job = server.submit(data)
                with other.accept()[0] as link, contextlib.suppress(ConnectionError):
                    link.recv(4096)
                    link.sendall(answer)
                self.assert_as_cli(server.result(job), expected)
        self.assertEqual(worker.said().count("files come through the broker"), 1)
        for url in ("127.0.0.1:1", "https://127.0.0.1:1", "http://127.0.0.1:1/path", "http://127.0.0.1:65536"):
            refused = self.cli("worker", "--nats", self.broker.url, "--server", url)
            self.assertEqual((refused.returncode, "--server takes" in refused.stderr), (2, True))

    def test_a_file_passes_whole_though_the_broker_stalls_and_dies_under_it(self):
        server, data = self.farm(1, "--only", "empty", config="max_payload: 32KB"), slices.SLOW
        expected = self.cli_check(data, "part.goo", "--only", "empty")
        for how in (signal.SIGSTOP, signal.SIGKILL):
            before, job = self.broker.bytes_received(), server.submit(data)
            until(lambda: self.broker.bytes_received() > before + len(data) / 10, "the transfer", 0.001)  # noqa: B023
            self.broker.process.send_signal(how)
            time.sleep(0.7)
            self.broker.process.send_signal(signal.SIGCONT)
            if how == signal.SIGKILL:
                self.broker.start()
            self.assert_as_cli(server.result(job), expected)

    def test_a_worker_without_room_uses_up_no_attempts(self):
        server = self.farm(1)
        resource.prlimit(self.workers[0].process.pid, resource.RLIMIT_FSIZE, (100000, 100000))
        job = server.submit(slices.ERROR)
        until(lambda: "scratch folder" in self.workers[0].said(), "the worker to complain")
        self.workers[0].end()
        Worker(self, self.broker.url).start()
        self.assertEqual([server.result(job)[key] for key in ("verdict", "attempts")], ["error", 1])

    def test_they_start_in_any_order_and_outlive_a_broker_that_forgets_everything(self):
        broker = Broker(self)
        worker = Worker(self, broker.url).start()
        server = self.serve("--nats", broker.url)
        first = server.submit(slices.ERROR)
        self.assertIs(server.get("/v1/health")["broker"], False)
        broker.start()
        self.assertEqual(server.result(first)["verdict"], "error")
        worker.process.send_signal(signal.SIGSTOP)
        waiting = [server.submit(slices.CLEAN) for _ in range(5)]
        broker.kill()
        shutil.rmtree(broker.store)
        broker.start()
        worker.process.send_signal(signal.SIGCONT)
        self.assertEqual([server.result(job)["verdict"] for job in waiting], ["clean"] * 5)

    def test_entries_that_vanish_from_a_running_broker_are_issued_again(self):
        server = self.farm(0)
        jobs = [server.submit(slices.CLEAN) for _ in range(3)]
        until(lambda: self.broker.ask("STREAM.INFO.layerpipe").get("state", {}).get("messages") == 3, "the entries")
        self.assertEqual(self.broker.ask("STREAM.PURGE.layerpipe")["purged"], 3)
        Worker(self, self.broker.url).start()
        self.assertEqual([server.result(job)["verdict"] for job in jobs], ["clean"] * 3)
        until(lambda: self.broker.ask("STREAM.INFO.layerpipe")["state"]["messages"] == 0, "the acknowledgements")

    def test_a_restarted_server_may_change_the_time_of_redelivery(self):
        server = self.farm(1)
        server.check(slices.CLEAN)
        server.end()
        server.command += ["--redeliver", "7s"]
        self.assertEqual(server.start().check(slices.CLEAN)["state"], "done")
        self.assertEqual(self.broker.ask("CONSUMER.INFO.layerpipe.workers")["config"]["ack_wait"], 7 * 10**9)

    def test_a_silent_workers_job_goes_to_another_and_its_late_result_changes_nothing(self):
        server = self.farm(1)
        first, job = self.workers[0], server.submit(slices.SLOW)
        engine = first.frozen_engine(job)
        first.process.send_signal(signal.SIGSTOP)
        os.kill(engine, signal.SIGCONT)
        second = Worker(self, self.broker.url).start()
        result = server.result(job)
        self.assertEqual((result["state"], result["attempts"]), ("done", 2))
        self.assertTrue(result["worker"].endswith(f":{second.process.pid}"))
        first.process.send_signal(signal.SIGCONT)
        until(lambda: not list(first.scratch.glob("*/*")), "the first worker to give up")
        self.assertEqual(server.result(job), result)

    def test_cancelling_reaches_a_worker_and_a_stopped_worker_hands_its_job_back(self):
        server = self.farm(1, "--redeliver", "10m")
        job = server.submit(slices.SLOW)
        engine = self.workers[0].frozen_engine(job)
        server.ask("POST", f"/v1/jobs/{job}/cancel")
        until(lambda: not is_alive(engine), "the engine to be ended")
        job = server.submit(slices.SLOW)
        self.workers[0].frozen_engine(job)
        self.assertEqual(self.workers[0].end(), 0)
        self.workers[0].start()
        self.assertEqual(server.result(job)["state"], "done")

    def test_a_broker_with_a_token_serves_two_queues(self):
        url, env = Broker(self, 'authorization { token: "right" }').start().url, {"LAYERPIPE_NATS_TOKEN": "right"}
        refused = self.cli("worker", "--nats", url, "--scratch", ".", env={"LAYERPIPE_NATS_TOKEN": "wrong"})
        self.assertEqual(refused.returncode, 3)
        self.assertIn("Authorization Violation", refused.stderr)
        servers = {queue: self.serve("--nats", url, "--queue", queue, env=env) for queue in ("shop", "lab")}
        workers = {queue: Worker(self, url, "--queue", queue, env=env).start() for queue in servers}
        for queue, server in servers.items():
            self.assertTrue(server.check(slices.ERROR)["worker"].endswith(f":{workers[queue].process.pid}"))


class Kills(FarmTest):
    def survive(self, server, victims):
        """Kills and restarts each of `victims` in turn, at random moments, under a steady load."""
        files, accepted, seen, repairs, over = self.mixture(), {}, {}, [], threading.Event()
        checked = [[server.check(slices.SPECK)["id"] for _ in range(effort(8))] for _ in range(4)]

        def client(number):
            dice, specks = random.Random(SEED * 100 + number), checked[number]
            for _ in range(effort(400)):
                if over.wait(dice.uniform(0, 0.04)):
                    return
                name, data, expected = dice.choice(files)
                try:
                    job = server.submit(data, name)
                    accepted[job] = expected
                    found = server.get(f"/v1/jobs/{job}", wait=dice.choice([0, 0.05]))
                    if "finished" in found:
                        seen[job] = found
                    if specks and dice.random() < 0.2:
                        repair = specks.pop()
                        self.assertEqual(server.ask("POST", f"/v1/jobs/{repair}/repair").status, 202)
                        repairs.append(repair)
                except UNREACHABLE:
                    pass

        dice = random.Random(SEED)
        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(client, number) for number in range(4)]
            try:
                for victim in victims:
                    before = len(accepted)
                    until(lambda: len(accepted) > before or all(one.done() for one in clients), "a job")  # noqa: B023
                    time.sleep(dice.uniform(0, 0.4))
                    victim.kill()
                    time.sleep(dice.uniform(0, 0.1))
                    victim.start()
            finally:
                over.set()
            for one in clients:
                one.result()
        results = {job: server.result(job) for job in accepted}
        for job, expected in accepted.items():
            self.assert_as_cli(results[job], expected)
        (self.folder / "speck.goo").write_bytes(slices.SPECK)
        self.cli("repair", "speck.goo", "--in-place")
        for job in repairs:
            repaired = server.ask("GET", f"/v1/jobs/{job}/repaired", wait=60).body
            self.assertEqual(repaired, (self.folder / "speck.goo").read_bytes())
        # A job may be stored just before a kill, and its id never be told. It ends too.
        listed = [server.result(job["id"])["id"] for job in server.jobs()]
        self.assertEqual(len(listed), len(set(listed)))
        self.assertEqual(len(listed), sum(not file.endswith(".repaired") for file in server.files()))
        for job, first in (results | seen).items():
            self.assertEqual(
                server.result(job) | {"repair": None}, first | {"repair": None}, f"seed {SEED}: a result changed"
            )
        again = sum(job["attempts"] > 1 for job in results.values())
        print(
            f"[{len(victims)} kills, {len(accepted)} jobs, {len(repairs)} repairs, {again} run again]",
            end="",
            flush=True,
        )

    def test_of_a_lone_server(self):
        server = self.serve()
        self.survive(server, [server] * effort(10))

    def test_of_the_server_the_workers_and_the_broker(self):
        server = self.farm(2)
        victims = [server, self.broker, *self.workers] * effort(4)
        random.Random(SEED).shuffle(victims)
        self.survive(server, victims)


class Load(FarmTest):
    def test_a_thousand_mixed_jobs_from_32_clients(self):
        server, files, count = self.serve(), self.mixture(), max(64, effort(1000))
        over, health = threading.Event(), []

        def probe():
            while not over.wait(0.05):
                health.append(server.get("/v1/health")["status"])

        def one_job(number):
            name, data, expected = random.Random(SEED + number).choice(files)
            job = server.check(data, name)
            self.assert_as_cli(job, expected)
            return job["id"]

        def footprint():
            pids = [server.process.pid, *server.engines()]
            until(lambda: len(open_files(pids[0])) < 24, "connections and files to be closed")
            sizes = [int(re.search(r"RssAnon:\s+(\d+)", proc_text(pid, "status"))[1]) >> 10 for pid in pids]
            return sizes[0], max(sizes[1:])

        with ThreadPoolExecutor(1) as prober, ThreadPoolExecutor(32) as clients:
            probing = prober.submit(probe)
            try:
                jobs = list(clients.map(one_job, range(count // 3)))
                early = footprint()
                jobs += clients.map(one_job, range(count // 3, count))
                late = footprint()
            finally:
                over.set()
            probing.result()
        self.assertEqual(sorted(job["id"] for job in server.jobs()), sorted(set(jobs)))
        self.assertEqual((len(jobs), set(health)), (count, {"ok"}))
        self.assertEqual(server.get("/v1/health")["engine_restarts"], 0)
        print(f"[MB of the server and of an engine: {early} after a third, {late} at the end]", end="", flush=True)
        if SANITIZED or count < 1000:
            self.skipTest("none lost; memory is judged only at full effort, without sanitizers")
        self.assertLess(late[0], early[0] + 5)
        self.assertLess(late[1], early[1] * 1.5)  # an engine keeps the buffers of its busiest moment so far


if __name__ == "__main__":
    main()
