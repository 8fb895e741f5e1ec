#!/usr/bin/python3 -B
"""Draws the pictures of docs/viewer.md and of the README anew. Usage: pictures.py [BUILD_FOLDER]

It needs what scripts/test-viewer installs, and Debian's python3-opencv and fonts-inter.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
from viewer import ROOT, Viewer

sys.path.insert(0, str(ROOT / "tests/bench"))
import goofile  # noqa: E402
import plates  # noqa: E402

SCROLL_TO_PANELS = (
    "scrollTo(0, document.querySelector('#panels').offsetTop - document.querySelector('#stage').offsetHeight)"
)
# The page asks for fewer triangles if it learns that it is drawn in software. Most users have a GPU.
AS_ON_A_GPU = """() => {
    const {getExtension} = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getExtension = function (name) {
        return name === "WEBGL_debug_renderer_info" ? null : getExtension.call(this, name);
    };
}"""
IMAGES = ROOT / "docs/images/viewer"
PROGRAM = Path(sys.argv[1] if len(sys.argv) > 1 else "build", "layerpipe").resolve()


def write_figure(path: Path) -> None:
    """One of the benchmark's procedural models, sliced without supports."""
    plate = plates.Plate(goofile.Screen(2400, 2400, 84.0, 84.0), 1, 1, ("bare",))
    layout = plates.Layout(plate, ROOT / "tests/bench/parts", seed=5)
    goofile.write(path, plate.screen, layout.count, map(layout.layer, range(layout.count)))


def shot(page: Viewer) -> goofile.Image:
    page.wait_for_model()
    page.evaluate("document.activeElement.blur(), new Promise((done) => setTimeout(done, 1000))")
    page.wait_for_model()
    return np.asarray(cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR))


def keep(name: str, picture: goofile.Image) -> None:
    cv2.imwrite(str(IMAGES / f"{name}.webp"), picture, [cv2.IMWRITE_WEBP_QUALITY, 90])


def draw_figure(page: Viewer, stack: ExitStack, figure: Path) -> None:
    page.resize(1366, 768, 1.5)
    page.serve(stack, PROGRAM, figure)
    page.verdict()
    page.wait_for_model()
    page.click("[data-kind=island] .finding:nth-child(3) .choose")
    keep("finding", shot(page))

    page.click("#mend-safe")
    page.verdict(1)
    for edits in range(2, 5):
        page.click("[data-kind=island] .finding:nth-child(2) .fix")
        page.verdict(edits)
    page.press("Esc")
    page.click("[data-kind=island] .choose")
    page.type("#layer", "735")
    page.press("Enter")
    page.click("#cut")
    page.click("[data-side=home]")
    page.click(".pane.layer [aria-label^=Fit]")
    keep("overview", shot(page))

    page.click("#history-tab")
    page.click("#version-0")
    page.verdict()
    page.click("#mend-more")
    page.click("#mend-form button.primary")
    page.verdict(1)
    page.press("Esc")
    page.type("#layer", "460")
    page.press("Enter")
    for control in "#cut", "#theme", "#against [data-value=original]", "#loads":
        page.click(control)
    page.verdict(1)
    keep("mended", shot(page))


def draw_toy(page: Viewer, stack: ExitStack) -> None:
    page.resize(390, 760, 1.5)
    page.serve(stack, PROGRAM, ROOT / "samples/toy.goo")
    page.verdict()
    screens = [shot(page)]
    page.click("[data-kind=trap] .fix")
    page.verdict(1)
    page.press("Esc", "c")
    page.evaluate(SCROLL_TO_PANELS)
    screens.append(shot(page))
    page.click("#theme")
    page.click("#settings-tab")
    page.evaluate(SCROLL_TO_PANELS)
    screens.append(shot(page))
    framed = [cv2.copyMakeBorder(one, 16, 16, 16, 16, cv2.BORDER_CONSTANT, value=(208, 198, 190)) for one in screens]
    keep("phone", np.hstack(framed))


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with ExitStack() as stack:
        figure = Path(stack.enter_context(tempfile.TemporaryDirectory()), "figure.goo")
        write_figure(figure)
        page = Viewer(stack, "chromium")
        page.send("script.addPreloadScript", functionDeclaration=AS_ON_A_GPU)
        draw_figure(page, stack, figure)
        draw_toy(page, stack)


if __name__ == "__main__":
    main()
