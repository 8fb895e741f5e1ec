"""Outputs are whole or not at all, whatever else happens; and files may be large."""

import os
import signal
import subprocess
import zipfile
from pathlib import Path

from support import BUILD, NATIVE, PATIENCE_S, PROGRAM, ROOT, SLOW_STEPS, WineTest

HERE = Path(__file__).parent
HELD = "another program has it open"
CONTROL_C_EXIT = 0xC000013A


class Files(WineTest):
    def hold(self, *words: str) -> subprocess.Popen[bytes]:
        holder = self.start(self.compile(HERE / "hold.c"), *words)
        assert holder.stdout
        self.assertEqual(holder.stdout.readline().strip(), b"held")
        return holder

    def start_writing(self, output: str) -> subprocess.Popen[bytes]:
        """Returns once the temporary file or folder in out/ has something in it."""

        def has_begun() -> bool:
            self.assertIsNone(process.poll())
            hidden = (self.folder / "out").glob(".layerpipe-*")
            return any(any(path.iterdir()) if path.is_dir() else path.stat().st_size for path in hidden)

        process = self.start(PROGRAM, "edit", "a.goo", "-o", output, *SLOW_STEPS)
        self.wait_until(has_begun)
        return process

    def test_a_kill_in_mid_write_leaves_only_the_earlier_file(self) -> None:
        self.put("out/b.goo", b"earlier")
        self.start_writing("out\\b.goo").kill()
        self.wait_until(lambda: self.names("out") == ["b.goo"])
        self.assertEqual(self.read("out/b.goo"), b"earlier")

    def test_ctrl_c_cancels_and_cleans_up(self) -> None:
        self.put("out/b.goo", b"earlier")
        for output in "out\\b.goo", "out\\pngs":
            process = self.start_writing(output)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"cancelled", process.communicate(timeout=PATIENCE_S)[0])
            self.assertEqual(process.returncode, CONTROL_C_EXIT % 256)
            self.assertEqual((self.names("out"), self.read("out/b.goo")), (["b.goo"], b"earlier"))

    def test_a_held_file_is_not_replaced_until_it_is_let_go(self) -> None:
        self.put("out/b.goo", self.sample)
        holder = self.hold("out\\b.goo")
        for words in ("a.goo", "-o", "out\\b.goo"), ("out\\b.goo", "--in-place"):
            self.assertRegex(self.layerpipe("edit", *words, "invert", status=3), rf"out\\b.goo: .*{HELD}")
            self.assertEqual((self.names("out"), self.read("out/b.goo")), (["b.goo"], self.sample))
        holder.communicate(timeout=PATIENCE_S)
        self.layerpipe("edit", "out\\b.goo", "--in-place", "invert")
        self.command(NATIVE, "edit", "a.goo", "-o", "native.goo", "invert")
        self.assertEqual((self.names("out"), self.read("out/b.goo")), (["b.goo"], self.read("native.goo")))

    def test_if_one_output_is_held_the_others_are_taken_back(self) -> None:
        names = ["1.goo", "2.goo", "3.goo"]
        for name in names:
            self.put(f"out/{name}", name.encode())
        self.put("job.toml", "".join(f"[[output]]\nfrom = 'input'\npath = 'out/{name}'\n" for name in names).encode())
        for name in names[1:]:
            holder = self.hold(f"out\\{name}")
            self.assertRegex(self.layerpipe("run", "job.toml", "a.goo", status=3), f"{name}: .*{HELD}")
            self.assertEqual([self.read(f"out/{found}").decode() for found in self.names("out")], names)
            holder.communicate(timeout=PATIENCE_S)

    def test_an_input_that_is_held_alone_says_so(self) -> None:
        self.hold("a.goo", "alone")
        self.assertIn(f"a.goo: cannot open it: {HELD}", self.layerpipe("check", "a.goo", status=3))

    def test_a_read_only_file_is_not_replaced(self) -> None:
        self.put("out/b.goo", b"earlier").chmod(0o444)
        self.assertIn("Permission denied", self.layerpipe("convert", "a.goo", "out\\b.goo", status=3))
        self.assertEqual((self.names("out"), self.read("out/b.goo")), (["b.goo"], b"earlier"))

    def test_a_private_file_or_folder_stays_private_when_it_is_replaced(self) -> None:
        """Wine turns a Linux mode into an access control list, and back. Only the bits for others survive that."""
        for name in "b.goo", "pngs":
            self.layerpipe("edit", "a.goo", "-o", name, "invert")
            path = self.folder / name
            for mode in 0o755, 0o700:
                path.chmod(mode)
                earlier = path.stat().st_ino
                self.layerpipe("edit", "a.goo", "-o", name, "invert")
                self.assertNotEqual(path.stat().st_ino, earlier)
                self.assertEqual(path.stat().st_mode & 0o006, mode & 0o006, name)
        self.assertEqual(self.names(), ["a.goo", "b.goo", "pngs"])

    def test_layers_are_read_from_beyond_4_gib(self) -> None:
        self.command(NATIVE, "convert", "a.goo", "small.sl1")
        with zipfile.ZipFile(self.folder / "small.sl1") as small, zipfile.ZipFile(self.folder / "big.sl1", "w") as big:
            for number, entry in enumerate(small.namelist()):
                big.writestr(entry, small.read(entry))
                big.start_dir += 0 if number else 5 << 30  # a hole, which takes no room on the disk
        self.assertGreater((self.folder / "big.sl1").stat().st_size, 5 << 30)
        self.layerpipe("diff", "big.sl1", "small.sl1")
        self.layerpipe("convert", "big.sl1", "b.goo")
        self.command(NATIVE, "convert", "big.sl1", "native.goo")
        self.assertEqual(self.read("b.goo"), self.read("native.goo"))

    def test_an_output_is_written_beyond_4_gib(self) -> None:
        library = BUILD / "liblayerpipe.a", "-lbcrypt"
        program = self.compile(HERE / "far_write.c", f"-I{ROOT}", f"-I{ROOT}/engine/include", *library)
        self.command("wine", program, "far.bin")
        with (self.folder / "far.bin").open("rb") as written:
            self.assertEqual(os.pread(written.fileno(), 5, 0), b"near\0")
            self.assertEqual(os.pread(written.fileno(), 100, 5 << 30), b"far end")
