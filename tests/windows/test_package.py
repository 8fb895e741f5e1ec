"""The zip, and the two binaries in it."""

import json
import re
import shutil
from pathlib import Path

from support import BUILD, NATIVE, PROGRAM, ROOT, UNZIPPED, WineTest, windows_path

HERE = Path(__file__).parent
DLL = UNZIPPED / "layerpipe.dll"
OBJDUMP = "x86_64-w64-mingw32-objdump"
PART_OF_WINDOWS = {"advapi32", "bcrypt", "kernel32", "msvcrt", "shell32", "user32", "ws2_32"}


class Package(WineTest):
    def headers(self, binary: Path) -> str:
        return self.command(OBJDUMP, "--private-headers", binary)

    def against_dll(self, source: Path) -> Path:
        shutil.copy(DLL, self.folder)
        return self.compile(source, f"-I{UNZIPPED}/include", f"-L{UNZIPPED}/lib", "-llayerpipe", "-Wl,--stack,1048576")

    def test_the_binaries_need_nothing_but_windows(self) -> None:
        for binary in PROGRAM, DLL:
            needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", self.headers(binary), re.I)}
            self.assertIn("kernel32", needed)
            self.assertLessEqual(needed, PART_OF_WINDOWS, binary)

    def test_no_number_goes_through_the_systems_own_arithmetic(self) -> None:
        """msvcrt.dll rounds in its own way, and Wine's stand-in for it would not show that."""
        inexact = r"strtod|_snprintf|localeconv|(a?(sin|cos|tan)2?|atan2|exp|log|log10|pow|_?hypot)f?"
        for binary in PROGRAM, DLL:
            imported = re.findall(r"^\t[0-9a-f]+\t +\d+  (\w+)$", self.headers(binary), re.M)
            self.assertIn("CreateFileW", imported)
            self.assertEqual([name for name in imported if re.fullmatch(inexact, name)], [], binary)

    def test_the_dll_exports_the_headers_calls_and_no_more(self) -> None:
        declared = re.findall(r"^LP_API [^(]*?(\w+)\(", (UNZIPPED / "include/layerpipe.h").read_text(), re.M)
        self.assertIn("lp_free", declared)
        self.assertCountEqual(re.findall(r"^\t\[ *\d+\] (\w+)$", self.headers(DLL), re.M), declared)

    def test_no_move_of_a_wide_vector_needs_aligned_memory(self) -> None:
        """Only a move can need it, and GCC does not align the stack for one. OpenSSL's assembly aligns its own."""
        by_hand = re.compile(r"<(_avx2_shortcut|aesni_\w+|(ossl_)?(rsaz|extract_multiplier)_\w+|sha\d+_block_\w+)>:")
        for binary in BUILD / PROGRAM.name, BUILD / DLL.name:  # these still have their functions' names
            functions = self.command(OBJDUMP, "--disassemble", "--no-show-raw-insn", binary).split("\n\n")
            compiled = "\n".join(text for text in functions if not by_hand.search(text.partition("\n")[0]))
            moves = re.findall(r"\t(vmov\w+) +(.*[yz]mm.*)", compiled)
            on_stack = [operands for _, operands in moves if re.search(r"\(%r[sb]p", operands)]
            self.assertTrue(any("ymm" in operands for operands in on_stack), "there is no AVX2 code")
            self.assertTrue(any("zmm" in operands for operands in on_stack), "there is no AVX-512 code")
            aligned = [move for move in moves if re.match(r"vmov(ap|dqa|nt)", move[0]) and "(" in move[1]]
            self.assertEqual(aligned[:5], [], binary)

    def test_the_binaries_tell_explorer_their_version(self) -> None:
        version = re.findall(r"\d+\.\d+\.\d+", self.layerpipe("--version"))[0]
        for binary in PROGRAM, DLL:
            resources = self.folder / "resources.rc"
            self.command("x86_64-w64-mingw32-windres", "--input-format=coff", binary, resources)
            self.assertIn(f'"ProductVersion", "{version}"', resources.read_text())
            self.assertIn(f'"OriginalFilename", "{binary.name}"', resources.read_text())

    def test_each_library_has_its_licence(self) -> None:
        names = (
            "README gcc jansson layerpipe libdeflate libmicrohttpd libpng1.6 lz4 mingw-w64 openssl tomlplusplus zlib"
        )
        self.assertCountEqual([path.stem for path in (UNZIPPED / "licences").iterdir()], names.split())

    def test_the_sample_slicer_links_against_the_dll_and_runs(self) -> None:
        self.assertIn("island", self.command("wine", self.against_dll(ROOT / "samples/embed/slicer.c")))

    def test_a_hosts_locale_and_stack_change_no_result(self) -> None:
        host = self.against_dll(HERE / "host.c")
        self.command(NATIVE, "convert", "a.goo", "a.uvj")  # which holds its numbers as JSON
        for extension, threads in ("uvj", "1"), ("ctb", "3"):
            self.command(NATIVE, "edit", "a.uvj", "-o", f"native.{extension}", "erode", "radius=0.15mm", "repair")
            report = json.loads(self.command("wine", host, "a.uvj", f"hosted.{extension}", threads))
            self.assertIn("checked", report["nodes"])
            self.assertEqual(self.read(f"hosted.{extension}"), self.read(f"native.{extension}"))

    def test_recipes_are_found_beside_the_program_and_in_the_users_folders(self) -> None:
        self.layerpipe("edit", "a.goo", "-o", "b.goo", "elephant-foot")
        recipe = "# Ränder.\nnode.a = {op = 'invert', from = 'input'}\n".encode()
        self.put("рецепты/first.toml", recipe)
        self.assertRegex(self.layerpipe("ops", LAYERPIPE_RECIPES="рецепты"), "first +Ränder")
        self.put("settings/layerpipe/recipes/second.toml", recipe)
        self.put("ops.bat", b"set APPDATA=settings\r\n%1 ops\r\n")
        self.assertRegex(self.command("wine", "cmd", "/c", "ops.bat", windows_path(PROGRAM)), "second +Ränder")

    def test_what_is_for_linux_says_so(self) -> None:
        self.assertIn("WSL2", self.layerpipe("serve", status=2))
        self.assertIn("WSL2", self.layerpipe("worker", status=2))
        self.assertIn("WSL2", self.layerpipe("check", "a.goo", "--backend", "cuda", status=3))
