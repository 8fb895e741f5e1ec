"""Drives Chromium and Firefox through WebDriver BiDi.

Firefox speaks that protocol itself, so it needs no geckodriver, which Debian lacks. The protocol also reports the
console and the network in both browsers.
"""

import base64
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import websocket

PATIENCE = 120  # seconds; only a failing test waits this long
# WebDriver's codes for the keys that type no character.
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "Ctrl": "\ue009", "Esc": "\ue00c", "Space": " "}
KEYS |= {"PgUp": "\ue00e", "PgDn": "\ue00f", "End": "\ue010", "Right": "\ue014", "Down": "\ue015"}
# The box of the first visible match, unless something covers its middle and would take a user's click.
BOX_IN_REACH = """(selector) => {
    const element = [...document.querySelectorAll(selector)].find((one) => one.checkVisibility());
    element?.scrollIntoView({block: "nearest"});
    const box = element?.getBoundingClientRect();
    return element?.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) && box;
}"""
T = TypeVar("T")


def until(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Started(NamedTuple):
    pid: int
    said: str


def start(stack: ExitStack, command: Sequence[object], ready: str, **environment: str) -> Started:
    """Runs a program until `stack` closes. Waits until it prints the pattern `ready`, whose group is then `said`."""
    log = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
    words = [str(word) for word in command]
    process = subprocess.Popen(words, stdout=log, stderr=log, env=os.environ | environment, start_new_session=True)

    def end() -> None:
        for how in signal.SIGTERM, signal.SIGKILL:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, how)
                process.wait(10)

    def announced() -> re.Match[str] | None:
        said = Path(log.name).read_text(errors="replace")
        assert process.poll() is None, f"{words[0]} ended: {said}"
        return re.search(ready, said)

    stack.callback(end)
    return Started(process.pid, until(announced, f"{words[0]} to start")[1])


class Browser:
    """One tab. It closes with `stack`."""

    def __init__(self, stack: ExitStack, name: str) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))  # noqa: SIM115
        self.downloads = self.folder / "downloads"
        self.downloads.mkdir()
        self.events: list[dict[str, Any]] = []
        self.last_id = 0
        address, options = {"chromium": self.start_chromium, "firefox": self.start_firefox}[name](stack)
        self.socket = websocket.create_connection(
            f"ws://{address}/session", PATIENCE, suppress_origin=True, http_no_proxy=["127.0.0.1"]
        )
        stack.callback(self.socket.close)
        self.send("session.new", capabilities={"alwaysMatch": options | {"unhandledPromptBehavior": "accept"}})
        events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]
        self.send("session.subscribe", events=events)
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def start_chromium(self, stack: ExitStack) -> tuple[str, dict[str, Any]]:
        port = start(stack, ["chromedriver", "--port=0"], r"successfully on port (\d+)", TMPDIR=str(self.folder)).said
        arguments = ["--headless", "--no-sandbox", "--enable-unsafe-swiftshader", "--disable-background-networking"]
        arguments += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        arguments += ["--force-prefers-reduced-motion"]
        preferences = {
            "download.default_directory": str(self.downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        return f"127.0.0.1:{port}", {"goog:chromeOptions": {"args": arguments, "prefs": preferences}}

    def start_firefox(self, stack: ExitStack) -> tuple[str, dict[str, Any]]:
        preferences = {
            "browser.download.folderList": 2,
            "browser.download.dir": str(self.downloads),
            "browser.download.alwaysOpenPanel": False,
            "dom.disable_beforeunload": False,
            "network.dns.disabled": True,
            "network.proxy.type": 0,
            "ui.prefersReducedMotion": 1,
            "webgl.force-enabled": True,
        }
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
        (self.folder / "user.js").write_text("".join(lines))
        # Headless Firefox has WebGL only if there is an X server.
        display = start(stack, ["Xvfb", "-displayfd", 1, "-nolisten", "tcp"], r"(?m)^(\d+)\n").said
        command = ["firefox-esr", "--headless", "--no-remote", "--profile", self.folder, "--remote-debugging-port", 0]
        return start(
            stack, command, r"listening on ws://(\S+)\n", DISPLAY=f":{display}", HOME=str(self.folder)
        ).said, {}

    def send(self, method: str, **params: object) -> Any:
        self.last_id += 1
        self.socket.send(json.dumps({"id": self.last_id, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv())).get("id") != self.last_id:
            self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def heard(self, method: str) -> list[Any]:
        """The parameters of the events of this kind since `events` was last cleared."""
        self.value("0")
        return [event["params"] for event in self.events if event.get("method") == method]

    def go(self, address: str) -> None:
        self.send("browsingContext.navigate", context=self.tab, url=address, wait="complete")

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.tab, viewport=viewport, devicePixelRatio=scale)

    def evaluate(self, expression: str) -> Any:
        answer = self.send("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return answer["result"]

    def value(self, expression: str) -> Any:
        return json.loads(self.evaluate(f"(async () => JSON.stringify((await ({expression})) ?? null))()")["value"])

    def each(self, selector: str, expression: str = "e.innerText") -> list[Any]:
        """`expression` for each visible element `e` that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})].filter((e) => e.checkVisibility())"
        return list(self.value(f"{elements}.map((e) => {expression})"))

    def text(self, selector: str) -> str:
        """The text of the first visible element that matches, once there is one."""
        return str(until(lambda: self.each(selector), selector)[0])

    def pointer(self, selector: str, *places: tuple[float, float]) -> None:
        """Presses at the first place and lets go at the last. Places are shares of the element's width and height."""
        box = f"({BOX_IN_REACH})({json.dumps(selector)})"
        found = until(lambda: self.value(box), f"{selector} to be in reach")
        moves = [
            {
                "type": "pointerMove",
                "x": int(found["x"] + x * found["width"]),
                "y": int(found["y"] + y * found["height"]),
            }
            for x, y in places
        ]
        actions = [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        self.send(
            "input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "mouse", "actions": actions}]
        )

    def click(self, selector: str) -> None:
        self.pointer(selector, (0.5, 0.5))

    def press(self, *chords: str) -> None:
        """Each chord is a key, or several that are held together, such as "Ctrl+z"."""
        actions = []
        for chord in chords:
            keys = [KEYS.get(key, key) for key in chord.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self.send("input.performActions", context=self.tab, actions=[{"type": "key", "id": "keys", "actions": actions}])

    def type(self, selector: str, text: str) -> None:
        self.pointer(selector, (0.2, 0.5))
        self.press("Ctrl+a", *text)

    def select(self, selector: str, value: str) -> None:
        """The list of a <select> is the system's, and out of the protocol's reach."""
        assert self.each(
            selector, f"(e.value = {json.dumps(value)}, e.dispatchEvent(new Event('change')), e.value)"
        ) == [value]

    def choose_file(self, path: Path) -> None:
        until(lambda: self.value("!!document.querySelector('input[type=file]')"), "the file input")
        element = {"sharedId": self.evaluate("document.querySelector('input[type=file]')")["sharedId"]}
        self.send("input.setFiles", context=self.tab, element=element, files=[str(path)])

    def take_download(self) -> tuple[str, bytes]:
        """Waits for a download, and removes it from the folder."""

        def finished() -> Path | None:
            files = list(self.downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix not in (".part", ".crdownload") and files[0].name[0] != "."
            with suppress(FileNotFoundError):
                return files[0] if is_whole and files[0].stat().st_size else None
            return None

        path = until(finished, "a download")
        data = path.read_bytes()
        path.unlink()
        return path.name, data

    def screenshot(self) -> bytes:
        return base64.b64decode(self.send("browsingContext.captureScreenshot", context=self.tab)["data"])
