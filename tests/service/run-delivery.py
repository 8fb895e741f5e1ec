#!/usr/bin/python3 -B
"""Watched files on their way to the folders for ready and held files."""

import http.client
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import slices
from harness import SEED, Broker, Server, ServiceTest, Worker, effort, main, until

FOLDERS = ("--watch", "drop", "--ready", "ready", "--held", "held", "--settle", "0.1s")


class Delivery(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        self.drop, self.ready, self.held = (self.folder / name for name in ("drop", "ready", "held"))
        self.drop.mkdir()

    def export(self, name: str, data: bytes) -> None:
        (self.drop / name).write_bytes(data)

    def delivered(self, server: Server, count: int) -> list[dict]:
        def all_done() -> list[dict]:
            jobs = server.jobs()
            return jobs if len(jobs) >= count and all(job["delivery"]["state"] != "waiting" for job in jobs) else []

        jobs = until(all_done, f"{count} deliveries")
        until(lambda: not [*self.ready.glob(".*"), *self.held.glob(".*")], "the staging folders to go")
        return jobs

    def names(self, folder: Path) -> list[str]:
        return sorted(os.listdir(folder))

    def report(self, path: Path) -> dict:
        return json.loads(Path(f"{path}.json").read_text())

    def interposed(self, **settings: str) -> dict[str, str]:
        shim = self.folder / "interpose.so"
        if not shim.exists():
            subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("interpose.c")], check=True)
        return {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0", **settings}

    def take_away(self, taken: list[tuple[str, str, bytes]]) -> None:
        """As a consumer that empties both folders."""
        for path in (*self.ready.glob("[!.]*"), *self.held.glob("[!.]*")):
            taken.append((path.parent.name, path.name, path.read_bytes()))
            path.unlink()

    def test_each_file_goes_to_one_folder_with_its_report(self) -> None:
        server = self.serve(*FOLDERS, "--max-upload", "1M")
        no_scale = bytearray(slices.CLEAN)
        at = no_scale.index(bytes.fromhex("4099999a") * 2)  # the screen's size, 4.8 mm by 4.8 mm
        no_scale[at : at + 8] = bytes(8)
        files = {"clean.goo": slices.CLEAN, "warning.goo": slices.WARNING, "error.goo": slices.ERROR}
        files |= {"cut.goo": slices.CLEAN[:-99], "no-scale.goo": bytes(no_scale), "large.goo": bytes(2 << 20)}
        for name, data in files.items():
            self.export(name, data)
        jobs = {job["name"]: job for job in self.delivered(server, len(files))}
        self.assertEqual(self.names(self.ready), ["clean.goo", "clean.goo.json", "warning.goo", "warning.goo.json"])
        self.assertEqual(len(self.names(self.held)), 7)
        for name, data in files.items():
            delivery = jobs[name]["delivery"]
            path = self.folder / delivery["state"] / delivery.pop("name")
            self.assertEqual(path.read_bytes() if name != "large.goo" else data, data)
            self.assertEqual(self.report(path), server.result(jobs[name]["id"]) | {"delivery": delivery})
        self.assertEqual(jobs["error.goo"]["delivery"], {"state": "held", "reason": "it has 1 error"})
        self.assertEqual(jobs["no-scale.goo"]["delivery"]["reason"], "it could not be fully checked")
        self.assertEqual(len(server.jobs(delivery="ready")), 2)
        self.assertNotIn("delivery", server.check(slices.CLEAN))
        self.assertEqual(self.names(self.drop), sorted(files))

    def test_the_file_that_is_handed_on_is_the_one_that_is_judged(self) -> None:
        recipes = self.folder / "recipes"
        recipes.mkdir()
        cut = '[node.cut]\nop = "multiply"\nfrom = ["input", 0]\nlayers = "2..2"\n[output]\nfrom = "cut"\n'
        (recipes / "cut.toml").write_text(cut)
        url = Broker(self).start().url
        Worker(self, url).start()
        target = ("--target", "Mars 2 Pro", "--resample", "--mirror", "none")
        cases = [
            (slices.ERROR, ("--set", "delete=1"), "ready", ".goo"),
            (slices.ERROR, ("--set", "delete=1", "--nats", url, *target), "ready", ".ctb"),
            (slices.ERROR, ("--repair",), "held", ".goo"),
            (slices.WARNING, ("--fail-on", "warning"), "held", ".goo"),
            (slices.part(layers=800), ("--recipe", "cut"), "held", ".goo"),  # the recipe breaks a sound file
            (slices.CLEAN, target[:2], "held", ".goo"),  # another screen, which is refused
        ]
        for data, options, folder, extension in cases:
            with self.subTest(options=options):
                server = self.serve(*FOLDERS, *options, env={"LAYERPIPE_RECIPES": str(recipes)})
                self.export("part.goo", data)
                self.delivered(server, 1)
                server.end()
                path = self.folder / folder / f"part{extension}"
                self.assertEqual(sorted([*self.ready.iterdir(), *self.held.iterdir()]), [path, Path(f"{path}.json")])
                report = self.report(path)
                if report["state"] == "done":
                    checked = self.cli_check(path.read_bytes(), path.name)
                    self.assertEqual(report["report"]["findings"], checked["findings"])
                    self.assertEqual(checked["verdict"] == "clean", folder == "ready")
                else:
                    self.assertEqual(path.read_bytes(), data)
                self.take_away([])
                (self.drop / "part.goo").unlink()

    def test_a_conversion_that_would_guess_the_height_or_the_exposure_is_held(self) -> None:
        (self.folder / "part.goo").write_bytes(slices.CLEAN)
        self.cli("convert", "part.goo", "layers/")
        (self.folder / "layers/layerpipe.json").unlink()
        bare = Path(shutil.make_archive(str(self.folder / "bare"), "zip", self.folder / "layers"))
        self.export("bare.zip", bare.read_bytes())
        options = ("--target", "Mars 2 Pro", "--resample", "--mirror", "none", "--pixel-size", "50um")
        for more, words in [((), "no layer height"), (("--layer-height", "50um"), "no exposure")]:
            server = self.serve(*FOLDERS, *options, *more)
            (job,) = self.delivered(server, 1)
            self.assertIn(words, job["delivery"].get("reason", ""))
            server.end()
        self.assertEqual(self.names(self.ready), [])

    def test_no_name_is_used_twice(self) -> None:
        server = self.serve(*FOLDERS)
        (self.ready / "part.goo").write_bytes(b"theirs")
        (self.ready / "part-2.goo.json").write_bytes(b"theirs")
        (self.ready / "part-3.goo").symlink_to("nowhere")
        versions = [slices.part(layers=12 + number) for number in range(2)]
        for number, data in enumerate(versions):
            self.export("part.goo", data)
            self.delivered(server, number + 1)
        long = "ä" * 125 + ".goo"
        self.export(long, slices.CLEAN)
        self.export("a:b?.goo", slices.CLEAN)
        self.delivered(server, 4)
        expected = {"part.goo": b"theirs", "part-2.goo.json": b"theirs", "part-4.goo": versions[0]}
        expected |= {"part-5.goo": versions[1], "ä" * 100 + ".goo": slices.CLEAN, "a_b_.goo": slices.CLEAN}
        self.assertEqual({name: (self.ready / name).read_bytes() for name in expected}, expected)

    def test_a_name_that_is_taken_at_the_last_moment_is_left_alone(self) -> None:
        for settings in ({}, {"LIKE_NFS": "1"}):
            for clash in ("part.goo", "part.goo.json"):
                server = self.serve(*FOLDERS, env=self.interposed(CLASH=clash, **settings))
                self.export("part.goo", slices.CLEAN)
                self.delivered(server, 1)
                server.end()
                self.assertEqual(self.names(self.ready), ["part-2.goo", "part-2.goo.json", clash])
                self.assertEqual((self.ready / clash).read_bytes(), b"")
                (self.drop / "part.goo").unlink()
                self.take_away([])

    def test_a_staged_file_that_is_removed_is_staged_again(self) -> None:
        server = self.serve(*FOLDERS, env=self.interposed(STEAL="1"))
        self.export("part.goo", slices.CLEAN)
        self.delivered(server, 1)
        self.assertEqual([path.read_bytes() for path in self.ready.glob("*.goo")], [slices.CLEAN])

    def test_a_file_that_is_still_being_written_reaches_ready_only_whole(self) -> None:
        server = self.serve(*FOLDERS)
        self.export("part.goo", slices.CLEAN[:-200])  # a writer that closes the file between pieces, and stalls
        self.delivered(server, 1)
        self.assertEqual(self.names(self.ready), [])
        with (self.drop / "part.goo").open("ab") as file:
            file.write(slices.CLEAN[-200:])
        self.delivered(server, 2)
        self.assertEqual((self.ready / "part.goo").read_bytes(), slices.CLEAN)

    def test_a_full_folder_on_another_file_system_is_waited_for(self) -> None:
        server = Server(self, *FOLDERS, "--keep", "0.1s")
        self.ready.mkdir()
        wrapper = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=300k none "$0" && exec "$@"', str(self.ready)]
        if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
            self.skipTest("this system gives no user a mount namespace")
        server.command = wrapper + server.command
        ready = Path(f"/proc/{server.start().process.pid}/root{self.ready}")
        (ready / "filler").write_bytes(bytes(200000))
        self.export("part.goo", slices.CLEAN)
        (job,) = until(lambda: [job for job in server.jobs() if "error" in job["delivery"]], "the failure")
        self.assertRegex(job["delivery"]["error"], "cannot write in .*ready: No space")
        self.assert_refused(server.ask("POST", f"/v1/jobs/{job['id']}/repair"), 409, "on its way")
        self.export("other.goo", slices.ERROR)
        until((self.held / "other.goo").exists, "a file for the other folder")
        until(lambda: [one["id"] for one in server.jobs()] == [job["id"]], "only the delivered job to expire")
        self.assertEqual(([name for name in self.names(ready) if name[0] != "."]), ["filler"])
        self.assertEqual(server.get("/v1/health")["undelivered"], 1)
        (ready / "filler").unlink()
        until(lambda: self.names(ready) == ["part.goo", "part.goo.json"], "the delivery")
        self.assertEqual((ready / "part.goo").read_bytes(), slices.CLEAN)

    def test_a_folder_that_is_away_after_a_kill_is_waited_for(self) -> None:
        server = self.serve(*FOLDERS, env=self.interposed(KILL_AT="15"))  # staged, and noted as that
        self.export("part.goo", slices.CLEAN)
        until(lambda: server.process.poll() is not None, "the kill")
        away = Path(tempfile.mkdtemp(dir=self.folder))
        self.ready.rename(away)
        server.env["KILL_AT"] = "0"
        server.start()
        until(lambda: "is missing" in server.jobs()[0]["delivery"].get("error", ""), "the complaint")
        shutil.rmtree(self.ready)
        away.rename(self.ready)
        self.delivered(server, 1)
        self.assertEqual(self.names(self.ready), ["part.goo", "part.goo.json"])

    def test_a_kill_at_any_moment_of_a_delivery_loses_and_repeats_nothing(self) -> None:
        server, taken = Server(self, *FOLDERS, "--engines", "1", env=self.interposed()), []
        for moment in range(1, 100):
            server.env["KILL_AT"] = str(moment)
            server.start()
            self.export(f"{moment}.goo", slices.CLEAN)

            def is_over(moment: int = moment) -> bool:
                if server.process.poll() is not None:
                    return True
                try:
                    return len(server.jobs(delivery="ready")) == moment and not list(self.ready.glob(".*"))
                except (OSError, http.client.HTTPException):
                    return False

            until(is_over, "a kill or a delivery")
            survived = server.process.poll() is None
            server.kill()
            self.take_away(taken)
            server.env["KILL_AT"] = "0"
            self.delivered(server.start(), moment)
            server.kill()
            self.take_away(taken)
            if survived:
                break
        self.assertGreater(moment, 20)
        expected = [f"{number}.goo{ending}" for number in range(1, moment + 1) for ending in ("", ".json")]
        self.assertEqual(sorted(name for _, name, _ in taken), sorted(expected))
        self.assertEqual({data for _, name, data in taken if name.endswith(".goo")}, {slices.CLEAN})

    def test_twenty_kills_at_random_lose_and_repeat_nothing(self) -> None:
        dice, taken, exported, uploaded = random.Random(SEED), [], {}, []
        server = self.serve(*FOLDERS, "--repair")
        for kill in range(effort(20)):
            for number in range(4):
                floating, layers = dice.choice((0, 2, 9)), 12 + len(exported)
                exported[f"{kill}-{number}.goo"] = ("held" if floating == 9 else "ready", layers)
                self.export(f"{kill}-{number}.goo", slices.part(floating, layers))
            wanted = len(taken) + dice.randrange(4)
            until(lambda wanted=wanted: self.take_away(taken) or len(taken) >= wanted, "some files", 0.001)
            uploaded.append(server.submit(slices.SPECK))
            time.sleep(dice.random() / 100)
            server.kill()
            self.take_away(taken)
            server.start()
        until(lambda: len(server.jobs(delivery="ready") + server.jobs(delivery="held")) == len(exported), "all files")
        self.take_away(taken)
        expected = [(folder, name + ending) for name, (folder, _) in exported.items() for ending in ("", ".json")]
        self.assertEqual(Counter((folder, name) for folder, name, _ in taken), Counter(expected), f"seed {SEED}")
        for _, name, data in taken:
            if name in exported:
                self.assertEqual(self.cli_check(data)["layer_count"], exported[name][1], f"seed {SEED}")
        self.assertEqual({server.result(job, "/repair")["verdict"] for job in uploaded}, {"clean"})
        self.assertEqual(len(server.jobs()), len(exported) + len(uploaded))

    def test_folders_that_cannot_work_are_refused_at_the_start(self) -> None:
        for options, words in [
            (FOLDERS[:4], "give all of"),
            (FOLDERS[2:], "give all of"),
            ((*FOLDERS, "--ready", "drop/."), "three different"),
            ((*FOLDERS, "--held", "ready"), "three different"),
            ((*FOLDERS, "--fail-on", "never"), "always held"),
            ((*FOLDERS, "--recipe", "nothing"), "no recipe"),
        ]:
            refused = self.cli("serve", "--listen", "127.0.0.1:0", *options)
            self.assertEqual(refused.returncode, 2, refused.stderr)
            self.assertIn(words, refused.stderr)


if __name__ == "__main__":
    main()
