"""The viewer's page as a user meets it, in each of the three ways to get it."""

import json
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

from browser import PATIENCE, Browser, Started, start, until

ROOT = Path(__file__).resolve().parents[2]
SINGLE_FILE = ROOT / "build-web/layerpipe.html"


class Viewer(Browser):
    def serve(self, stack: ExitStack, program: Path, *file: Path) -> Started:
        """Opens the page of `layerpipe view`."""
        command = [program, "view", *file, "--no-browser", "--listen", "127.0.0.1:0", "--backend", "cpu"]
        server = start(stack, command, r"(http://\S+/)\s")
        # The page must not outlive its server, or its last requests would fail.
        stack.callback(self.go, "about:blank")
        self.go(server.said)
        return server

    def open_job(self, stack: ExitStack, program: Path, file: Path, data: Path) -> None:
        """Gives the service the file, and opens the page of that job."""
        command = [program, "serve", "--listen", "127.0.0.1:0", "--data", data, "--backend", "cpu"]
        address = start(stack, command, r"Listening on (http://[\d.:]+)\D").said
        stack.callback(self.go, "about:blank")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{address}/v1/jobs?{urlencode({'name': file.name})}", file.read_bytes(), PATIENCE) as answer:
            job = json.load(answer)["id"]
        self.go(f"{address}/v1/jobs/{job}/view/")

    def open_single_file(self, stack: ExitStack) -> None:
        stack.callback(self.go, "about:blank")
        self.go(SINGLE_FILE.as_uri())

    def verdict(self, edits: int = 0) -> str:
        """Waits until the page is at rest with a checked print, `edits` entries into its history."""
        script = f"""!document.body.hasAttribute("data-busy") &&
            document.querySelector("#versions > [aria-current] > #version-{edits}") &&
            document.querySelector("[data-verdict]")?.dataset.verdict"""
        try:
            return str(until(lambda: self.value(script), f"the verdict after {edits} edits"))
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says {self.each('#notices, #verdict')}") from None

    def notice(self, tone: str) -> str:
        return self.text(f"#notice.{tone}")

    def wait_for_layer(self, layer: int) -> None:
        until(lambda: self.each(f'#layer-view[data-drawn="{layer}"]', "true"), f"layer {layer}")

    def wait_for_model(self) -> None:
        is_drawn = "e.dataset.drawn > 0 && e.ariaBusy === 'false'"
        until(lambda: self.each("#model-view", is_drawn) == [True], "the 3D view")

    def kinds(self) -> list[str]:
        return self.each(".group", "e.dataset.kind")

    def save(self, button: str = "#save-file", extension: str = "") -> tuple[str, bytes]:
        self.click("#save")
        self.select("#save-form [name=extension]", extension)
        self.click(button)
        download = self.take_download()
        self.text("#notice")
        return download
