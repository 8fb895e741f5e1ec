#!/usr/bin/python3 -B
"""Repairs with settings, recipes and target printers, by the server's own engines and by workers."""

import json
import random
import shutil
from pathlib import Path

import slices
from harness import THREADS, Broker, Server, ServiceTest, Worker, main

TOY = Path("samples/toy.goo").read_bytes()
PRINTER = "Elegoo Mars 2 Pro"


class Repairs(ServiceTest):
    def both_kinds(self, *options: str, env: dict[str, str] | None = None) -> list[Server]:
        """A server that works alone, and one whose worker has none of its recipes."""
        url = Broker(self, "max_payload: 64KB").start().url
        Worker(self, url).start()
        return [self.serve(*options, env=env), self.serve("--nats", url, *options, env=env)]

    def by_cli(self, data: bytes, *commands: list[object]) -> tuple[bytes, dict]:
        """The file that the last command writes, and what it prints."""
        (self.folder / "part.goo").write_bytes(data)
        for words in commands:
            done = self.cli(*words, *THREADS)
            self.assertIn(done.returncode, (0, 1), done.stderr)
        report = json.loads(done.stdout)
        return (self.folder / report["output"]).read_bytes(), report

    def repaired(self, server: Server, job: str) -> bytes:
        answer = server.ask("GET", f"/v1/jobs/{job}/repaired", wait=60)
        self.assertEqual(answer.status, 200, answer.body[:300])
        return answer.body

    def test_supports_and_vents_are_the_command_lines(self) -> None:
        words = ["repair", "part.goo", "-o", "part-repaired.goo", "--json", "--support", "--vent", "1mm"]
        data, report = self.by_cli(TOY, words)
        self.assertLessEqual({"support", "vent"}, {change["action"] for change in report["changes"]})
        settings = {"support": "true", "vent_diameter": "1mm"}
        for server in self.both_kinds():
            asked_later = server.check(TOY)["id"]
            server.ask("POST", f"/v1/jobs/{asked_later}/repair", **settings)
            for job in (asked_later, server.submit(TOY, **settings)):
                self.assertEqual(self.repaired(server, job), data)
                self.assert_as_cli(server.result(job, "/repair"), report)
                self.assertEqual(server.result(job)["report"], self.cli_check(TOY))
                self.assertEqual(server.result(job)["repair_result"]["changed"], report["changed"])

    def test_every_described_setting_is_offered_and_taken(self) -> None:
        server = self.serve()
        described = {param["name"]: param for param in json.loads(self.cli("ops", "repair", "--json").stdout)["params"]}
        offered = server.get("/v1/options")["settings"]
        self.assertEqual([param["name"] for param in offered], [name for name in described if name != "guard"])
        defaults = {
            param["name"]: param["default"] for param in offered if param.get("default") not in (None, "", "none")
        }
        self.assertEqual(server.result(server.submit(slices.SPECK, **defaults), "/repair")["state"], "done")

    def test_places_that_are_given_again_are_all_used(self) -> None:
        server = self.serve()
        path = f"/v1/jobs/{server.check(slices.SPECK)['id']}/repair?wait=60"
        places = [f"{100 + number},0,0.2" for number in range(40)]
        repair = server.ask("POST", path + "".join(f"&support_at={place}" for place in places)).json
        self.assertEqual([left["obstacle"] for left in repair["report"]["left"]], ["outside"] * 40)

    def test_a_recipe_with_a_file_and_a_target_reach_a_worker(self) -> None:
        recipes = self.folder / "recipes"
        (recipes / "masks").mkdir(parents=True)
        # Bytes after its end make the picture several pieces long.
        mask = Path("samples/led-mask.png").read_bytes() + random.Random(1).randbytes(200000)
        (recipes / "masks/ours.png").write_bytes(mask)
        text = Path("samples/led-uniformity.toml").read_text().replace("led-mask.png", "masks/ours.png")
        (recipes / "even.toml").write_text(text)
        data, report = self.by_cli(
            slices.SPECK,
            [
                "edit",
                "part.goo",
                recipes / "even.toml",
                "-o",
                "part.ctb",
                "--printer",
                PRINTER,
                "--resample",
                "--mirror",
                "x",
            ],
            ["repair", "part.ctb", "-o", "part-repaired.ctb", "--json", "--set", f"printer={PRINTER}"],
        )
        servers = self.both_kinds(env={"LAYERPIPE_RECIPES": "recipes"})
        for server in servers:
            job = server.submit(slices.SPECK, recipe="even", target="mars 2 pro", resample="true", mirror="x")
            self.assert_as_cli(server.result(job, "/repair"), report | {"input": "part.goo"})
            (self.folder / "got.ctb").write_bytes(self.repaired(server, job))
            self.assertEqual(self.cli("diff", "got.ctb", "part-repaired.ctb").returncode, 0)
            self.assertEqual(len(self.repaired(server, job)), len(data))
            download = server.ask("GET", f"/v1/jobs/{job}/repaired")
            self.assertIn('"part-repaired.ctb"', download.headers["Content-Disposition"])
        waiting = [(server, server.check(slices.SPECK, recipe="even", repair="false")["id"]) for server in servers]
        shutil.rmtree(recipes)
        for server, job in waiting:
            failed = server.ask("POST", f"/v1/jobs/{job}/repair", wait=60).json
            self.assertEqual(failed["state"], "failed")
            self.assertIn("cannot read a file of the recipe", failed["error"])

    def test_a_target_is_named_as_on_the_command_line(self) -> None:
        server = self.serve()
        for name, extension in [("Saturn 4 Ultra 12K", "ctb"), ("CL-89L", "cxdlp"), ("m5s", "pm5s")]:
            job = server.submit(slices.CLEAN, target=name, resample="true", mirror="none")
            self.assertEqual(server.result(job, "/repair")["report"]["output"], f"part-repaired.{extension}")

    def test_a_like_file_reaches_a_worker_and_belongs_to_its_target(self) -> None:
        (self.folder / "clean.goo").write_bytes(slices.CLEAN)
        self.cli("convert", "clean.goo", "own/cube.ctb", "--printer", PRINTER, "--resample", "--mirror", "none")
        conversion = ("--like", "own/cube.ctb", "--resample", "--mirror", "x")
        data, report = self.by_cli(
            slices.SPECK,
            ["convert", "part.goo", "part.ctb", *conversion],
            ["repair", "part.ctb", "-o", "part-repaired.ctb", "--json"],
        )
        for server in self.both_kinds(*conversion):
            job = server.submit(slices.SPECK)
            self.assert_as_cli(server.result(job, "/repair"), report | {"input": "part.goo"})
            (self.folder / "got.ctb").write_bytes(self.repaired(server, job))
            self.assertEqual(self.cli("diff", "got.ctb", "part-repaired.ctb").returncode, 0)
            self.assertEqual(len(self.repaired(server, job)), len(data))
        for given, names in [
            ({"like": ""}, set()),
            ({"target": ""}, {"like", "resample", "mirror"}),
            ({"target": "Saturn 3"}, {"target", "resample", "mirror"}),
        ]:
            settings = server.check(slices.CLEAN, repair="false", **given)["settings"]
            self.assertEqual(set(settings) - {"repair"}, names)
        for name in ("own/cube.ctb", "part.ctb", str(self.folder / "own/cube.ctb")):
            self.assert_refused(server.ask("POST", "/v1/jobs", slices.CLEAN, like=name), 400, "offers no `like` file")
        (self.folder / "text.ctb").write_text("no slice file")
        for name, words in [("text.ctb", "--like: text.ctb"), ("gone.ctb", "cannot read"), ("own", "extension")]:
            self.assertIn(words, self.cli("serve", "--listen", "127.0.0.1:0", "--like", name).stderr)

    def test_no_variable_names_a_path_in_a_recipe_that_needs_another_one_set(self) -> None:
        text = Path("samples/led-uniformity.toml").read_text().replace("[vars]", '[vars]\nstretch = "choose"')
        (self.folder / "even.toml").write_text(text.replace("stretch = true", 'stretch = "${stretch}"'))
        server = self.serve(env={"LAYERPIPE_RECIPES": "."})
        settings = {"recipe": "even", "recipe.stretch": "true"}
        server.submit(slices.CLEAN, **settings)
        refused = server.ask("POST", "/v1/jobs", slices.CLEAN, **settings, **{"recipe.mask": "other.png"})
        self.assert_refused(refused, 400, "can name a file")

    def test_a_recipes_variables_are_set_but_never_a_path(self) -> None:
        data, _ = self.by_cli(
            slices.SPECK,
            ["edit", "part.goo", "elephant-foot", "inset=0.1mm", "-o", "trimmed.goo"],
            ["repair", "trimmed.goo", "-o", "out.goo", "--json"],
        )
        server = self.serve()
        job = server.submit(slices.SPECK, recipe="elephant-foot", **{"recipe.inset": "0.1mm"})
        self.assertEqual(self.repaired(server, job), data)
        recipes = {
            one["name"]: [param["name"] for param in one["params"]] for one in server.get("/v1/options")["recipes"]
        }
        self.assertEqual(
            (recipes["elephant-foot"], recipes["led-uniformity"]), (["inset", "last_inset", "layers", "rim"], [])
        )
        self.assertNotIn("patches", recipes)
        for settings, words in [
            ({"recipe": "led-uniformity", "recipe.mask": "led-mask.png"}, "can name a file"),
            ({"recipe": str(Path("samples/hollow.toml").resolve())}, "offers no recipe"),
            ({"recipe": "../samples/hollow"}, "offers no recipe"),
            ({"recipe": "elephant-foot", "recipe.inset": "wide"}, "wide"),
            ({"recipe": "elephant-foot", "recipe.depth": "1"}, "depth"),
            ({"recipe.inset": "1mm"}, "needs a `recipe`"),
            ({"like": "part.goo"}, "offers no `like` file"),
            ({"target": "part.goo"}, "no printer 'part.goo'"),
            ({"target": "Satrun 3"}, "did you mean 'Saturn 3'"),
            ({"target": "Pro"}, "ambiguous"),
            ({"target": PRINTER, "mirror": "z"}, "mirror takes"),
            ({"resample": "true"}, "need a `target`"),
            ({"suport": "true"}, "did you mean 'support'"),
            ({"tip": "9mm"}, "tip"),
            ({"guard": "false"}, "does not take"),
        ]:
            for path, body in (("/v1/jobs", slices.SPECK), (f"/v1/jobs/{job}/repair", None)):
                if body or "recipe" in settings or "recipe.inset" not in settings:  # the job has a recipe
                    refused = server.ask("POST", path, body, **settings)
                    self.assert_refused(refused, 400, words)
        self.assertEqual(len(server.jobs()), 1)

    def test_a_conversion_that_is_refused_speaks_of_the_clients_names(self) -> None:
        for server in self.both_kinds():
            failed = server.result(server.submit(slices.CLEAN, target=PRINTER), "/repair")
            self.assertIn("resample", failed["error"])
            self.assertNotRegex(failed["error"], "task-|[0-9a-f]{32}|edited")

    def test_other_settings_replace_a_finished_repair_and_the_servers_are_defaults(self) -> None:
        server = self.serve("--engines", "1", "--set", "delete=0", "--recipe", "elephant-foot")
        job = server.submit(slices.SPECK, recipe="")
        path = f"/v1/jobs/{job}/repair"
        first = server.result(job, "/repair")
        self.assertEqual((first["settings"], first["report"]["changes"]), ({"delete": "0", "repair": "true"}, []))
        self.assertEqual(server.ask("POST", path, delete="0").json, first)
        second = server.ask("POST", path, delete="", wait=60).json
        self.assertEqual(second["report"]["changed"]["total"], 1)
        self.assertEqual(server.ask("POST", path).json, second)
        self.assertEqual(server.check(self.repaired(server, job), repair="false")["report"]["findings"], [])
        self.assertNotIn("repair", server.jobs()[1])
        server.frozen_engine(server.submit(slices.SLOW))
        self.assertEqual(server.ask("POST", path, fill="2").json["state"], "queued")
        self.assert_refused(server.ask("POST", path, fill="3"), 409, "other settings")
        for one in server.jobs():
            server.ask("DELETE", f"/v1/jobs/{one['id']}")
        self.assertEqual((server.files(), server.get("/v1/health")["stored_bytes"]), ([], 0))

    def test_a_repair_goes_before_the_checks_of_later_jobs(self) -> None:
        server = self.serve("--engines", "1", "--repair")
        blocker = server.submit(slices.SLOW)
        server.frozen_engine(blocker)
        first, second = server.submit(slices.SPECK), server.submit(slices.SPECK)
        server.ask("DELETE", f"/v1/jobs/{blocker}")
        self.assertLessEqual(server.result(first, "/repair")["finished"], server.result(second)["started"])

    def test_the_repair_of_a_file_whose_check_fails_fails_with_it(self) -> None:
        server = self.serve()
        job = server.submit(b"text", repair="true")
        self.assertEqual(server.result(job, "/repair")["cause"], "format")
        self.assert_refused(server.ask("GET", f"/v1/jobs/{job}/repaired"), 409, "failed")


if __name__ == "__main__":
    main()
