"""Makes one file of a page, the engine, its worker's script and the licences. transport.js unpacks it."""

import argparse
import base64
import gzip
import hashlib
import html
import re
from pathlib import Path


def packed(name: str, data: bytes) -> str:
    text = base64.b64encode(gzip.compress(data, mtime=0)).decode()
    return f'<script type="application/gzip" id="{name}">{text}</script>\n'


def hashes(page: str, tag: str) -> str:
    digests = [hashlib.sha256(text.encode()).digest() for text in re.findall(f"<{tag}>(.*?)</{tag}>", page, re.DOTALL)]
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)


def policy(page: str) -> str:
    """Nothing may be fetched, and only the page's own script and styles apply. Its workers inherit this."""
    rules = (
        f"default-src 'none'; script-src {hashes(page, 'script')} 'wasm-unsafe-eval'; "
        f"style-src {hashes(page, 'style')}; img-src data: blob:; worker-src blob:; "
        "base-uri 'none'; form-action 'none'"
    )
    return f'<meta http-equiv="Content-Security-Policy" content="{rules}">'


def fill(page: str, mark: str, text: str) -> str:
    before, after = page.split(f"<!-- {mark} -->")
    return before + text + after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("page", "wasm", "worker", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--licences", type=Path, nargs="+", required=True)
    args = parser.parse_args()

    page = args.page.read_text(encoding="utf-8")
    licences = f"\n\n{'=' * 80}\n\n".join(path.read_text(encoding="utf-8").strip() for path in args.licences)
    parts = packed("engine", args.wasm.read_bytes()) + packed("worker", args.worker.read_bytes())
    parts += f'<template id="licences"><pre>{html.escape(licences, quote=False)}</pre></template>'
    args.out.write_text(fill(fill(page, "policy", policy(page)), "engine", parts), encoding="utf-8")


if __name__ == "__main__":
    main()
