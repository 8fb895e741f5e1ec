#!/usr/bin/env python3
"""Draws docs/images/speed.svg from the table beside OpenCV in docs/performance.md."""

from pathlib import Path

DOCS = Path(__file__).parent.parent.parent / "docs"
PLATE, LEFT, WIDTH, ROW = "minis-12k", 70, 560, 46


def main() -> None:
    lines = (DOCS / "performance.md").read_text().splitlines()
    cells = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    timed = [row for row in cells if row[0] == PLATE and row[1] in ("check", "graph", "erode", "blur")]
    rows = [(row[1], float(row[2]), float(row[3]), row[4]) for row in timed]
    scale, height = WIDTH / max(row[1] for row in rows), 36 + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" font-family="sans-serif" font-size="13">',
        f'<rect width="760" height="{height}" fill="#fff"/>',
        f'<text x="{LEFT}" y="18" font-weight="bold">Seconds on {PLATE}, with two cores</text>',
    ]
    for index, (job, theirs, ours, ratio) in enumerate(rows):
        top = 32 + ROW * index
        parts.append(f'<text x="{LEFT - 8}" y="{top + 22}" text-anchor="end">{job}</text>')
        bars = (theirs, "#aab2bf", f"OpenCV {theirs:g}"), (ours, "#1f66d1", f"layerpipe {ours} ({ratio})")
        for y, (seconds, colour, label) in zip((top, top + 18), bars, strict=True):
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{seconds * scale:.1f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{LEFT + seconds * scale + 6:.1f}" y="{y + 13}">{label}</text>')
    (DOCS / "images/speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
