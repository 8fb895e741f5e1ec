"""Paths as Windows spells them."""

import json

from support import WINE_PREFIX, WineTest, windows_path


class Paths(WineTest):
    def mount(self, place: str) -> None:
        """Makes the test's folder a drive or a share. Wine looks both up among its own links."""
        link = WINE_PREFIX / "dosdevices" / place
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.folder)
        self.addCleanup(link.unlink)

    def spellings(self) -> list[str]:
        """Of the test's folder, each ready for a name."""
        self.mount("unc/server/share")
        full = windows_path(self.folder) + "\\"
        shares = ["\\\\server\\share\\", "//server/share/", "\\\\?\\UNC\\server\\share\\"]
        return [".\\", "Z:", full, full.lower(), full.replace("\\", "/"), full[2:], "\\\\?\\" + full, *shares]

    def inputs_of(self, *operands: str) -> list[str]:
        return [json.loads(line)["input"] for line in self.layerpipe("info", "--json", *operands).splitlines()]

    def test_every_spelling_reads_makes_folders_and_writes(self) -> None:
        for number, start in enumerate(self.spellings()):
            with self.subTest(start):
                self.layerpipe(
                    "edit", start + "a.goo", "-o", f"{start}new.{number}\\deep/{{name}}-2.{{ext}}", "threshold"
                )
                self.assertEqual(self.names(f"new.{number}/deep"), ["a-2.goo"])

    def test_the_input_is_known_by_every_spelling(self) -> None:
        (self.folder / "hard.goo").hardlink_to(self.folder / "a.goo")
        others = ["A.GOO", "new\\..\\a.goo", "hard.goo"]
        for path in [start + "a.goo" for start in self.spellings()] + others:
            self.assertIn("--in-place", self.layerpipe("edit", "a.goo", "-o", path, "invert", status=2), path)
        self.assertEqual(self.read("a.goo"), self.sample)

    def test_two_new_names_that_differ_in_case_are_one(self) -> None:
        job = "output = [{from = 'input', path = 'new\\Über.goo'}, {from = 'input', path = 'NEW/üBER.goo'}]"
        self.put("job.toml", job.encode())
        self.assertIn("two outputs are both", self.layerpipe("run", "job.toml", "a.goo", status=2))

    def test_names_in_any_script(self) -> None:
        self.put("Работа é/模型 🦖.goo", self.sample)
        self.assertEqual(self.inputs_of("Работа é\\"), ["Работа é\\模型 🦖.goo"])
        said = self.layerpipe("edit", "Работа é", "-o", "έξοδος\\", "threshold")
        self.assertIn("wrote έξοδος\\模型 🦖.goo\n", said)
        self.assertEqual(self.names("έξοδος"), ["模型 🦖.goo"])
        self.assertIn("нет.goo: cannot open it: No such file", self.layerpipe("info", "нет.goo", status=3))

    def test_a_path_of_more_than_260_letters(self) -> None:
        folder = "\\".join(letter * 100 for letter in "abcdef")
        self.layerpipe("convert", "a.goo", folder + "\\pngs")
        self.layerpipe("convert", "a.goo", folder + "\\b.goo")
        self.layerpipe("edit", folder, "--in-place", "invert", "invert")
        self.layerpipe("diff", "a.goo", folder + "\\?.goo")
        self.assertEqual(self.names(folder.replace("\\", "/")), ["b.goo", "pngs"])

    def test_a_folder_is_told_by_its_backslash(self) -> None:
        self.put("in.d/b.goo", self.sample)
        self.layerpipe("repair", "in.d\\b.goo", "-o", "out\\", "--fail-on", "never")
        self.assertEqual(self.names("out"), ["b.goo"])
        for _ in "made", "replaced":
            self.layerpipe("convert", "a.goo", "in.d\\pngs\\")
        self.layerpipe("edit", "in.d\\pngs\\", "-o", "out\\{name}.lpz", "max", "with=in.d\\b.goo")
        self.assertEqual((self.names("in.d"), self.names("out")), (["b.goo", "pngs"], ["b.goo", "pngs.lpz"]))

    def test_a_jobs_paths_are_relative_to_it_unless_they_have_a_root(self) -> None:
        self.put("jobs [1]/in/b.goo", self.sample)
        self.put("jobs [1]/in/c.goo", self.sample)
        job = f"input = ['in\\[a-b].goo', '{windows_path(self.folder)}\\a.g*']\n"
        self.put("jobs [1]/job.toml", (job + "output = {from = 'input', path = 'out\\{name}.goo'}").encode())
        self.layerpipe("run", "jobs [1]\\job.toml")
        self.assertEqual(self.names("jobs [1]/out"), ["a.goo", "b.goo"])

    def test_wildcards(self) -> None:
        for name in "B.GOO", "c.goo2", ".hidden.goo", "p [1] x.goo", "one/é1.goo", "two/É2.goo", "two/é10.goo":
            self.put(name, self.sample)
        self.assertEqual(self.inputs_of("*.goo"), ["B.GOO", "a.goo", "p [1] x.goo"])
        self.assertEqual(self.inputs_of("p [1]*", "a.goo"), ["p [1] x.goo", "a.goo"])
        self.assertEqual(self.inputs_of("*\\é?.goo"), ["one\\é1.goo", "two\\É2.goo"])
        for start in self.spellings():
            self.assertEqual(self.inputs_of(start + "a.*"), [start + "a.goo"])
        self.assertIn("*.ctb: cannot open it: No such file", self.layerpipe("check", "*.ctb", status=3))
        self.layerpipe("edit", "?.goo", "-o", "out", "threshold")
        self.assertEqual(self.names("out"), ["B.GOO", "a.goo"])

    def test_names_that_windows_would_change_or_refuse_are_not_written(self) -> None:
        cases = {
            "for devices": ["nul.goo", "CON", "new\\aux .ctb", "com1\\b.goo", "LPT9.x.goo"],
            "end in a dot": ["b.goo.", "new \\b.goo", "new.\\b.goo"],
            "cannot hold": ["b.goo:c.goo", "b?.goo", "*.goo", "b|c.goo"],
        }
        for words, paths in cases.items():
            for path in paths:
                self.assertIn(words, self.layerpipe("edit", "a.goo", "-o", path, "invert", status=2), path)
        self.assertEqual(self.names(), ["a.goo"])
        self.layerpipe("convert", "a.goo", "console\\com10.goo")
        self.assertIn("a device", self.layerpipe("info", "NUL", status=3))
