#!/usr/bin/python3 -B
"""Times the single file's check of a plate in each browser, beside one native thread."""

import argparse
import json
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from measure import print_table, run_median

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/viewer"))
from browser import Browser  # noqa: E402

CHECK = """(async () => {
    const start = performance.now();
    await transport.open(document.querySelector("input").files[0]);
    const report = await new Response(await transport.ask({ask: "check"})).json();
    return [(performance.now() - start) / 1000, report.counts];
})()"""


def descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [each for child in listing.read_text().split() for each in (int(child), *descendants(int(child)))]
    return found


def usage() -> tuple[float, float]:
    """The CPU seconds of all the browser's processes, and the peak memory of the largest in MB."""
    ticks, peaks = 0, [0]
    for pid in descendants(os.getpid()):
        with suppress(OSError, IndexError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13]))
            peaks.append(int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]))
    return ticks / os.sysconf("SC_CLK_TCK"), max(peaks) / 1024


def in_browser(name: str, plate: Path, counts: object, repeats: int) -> tuple[float, float, float]:
    """The run with the median time. Each loads the page anew, and so compiles the engine again."""
    runs = []
    with ExitStack() as stack:
        browser = Browser(stack, name)
        for _ in range(repeats):
            browser.go((ROOT / "build-web/transport.html").as_uri())
            browser.choose_file(plate.resolve())
            before = usage()[0]
            seconds, found = browser.value(CHECK)
            assert found == counts, f"{name} finds {found}, and the program {counts}"
            cpu_seconds, peak = usage()
            runs.append((seconds, cpu_seconds - before, peak))
    return sorted(runs)[repeats // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("plates", type=Path, nargs="+")
    parser.add_argument("--browsers", default="chromium,firefox")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    rows: list[list[object]] = [["Plate", "Engine", "Seconds", "Times native", "CPU seconds", "Peak MB"]]
    for plate in args.plates:
        command = [args.program, "check", plate, "--json", "--set", "areas=true", "--threads", "1", "--backend", "cpu"]
        native = run_median(command, args.repeats, (0, 1))
        counts = json.loads(native.output)["counts"]
        runs = {"one native thread": (native.seconds, native.cpu_seconds, native.peak_mb)}
        runs |= {name: in_browser(name, plate, counts, args.repeats) for name in args.browsers.split(",")}
        for name, (seconds, cpu, peak) in runs.items():
            rows.append(
                [plate.stem, name, f"{seconds:.2f}", f"{seconds / native.seconds:.1f}", f"{cpu:.2f}", int(peak)]
            )
    print_table(rows)


if __name__ == "__main__":
    main()
