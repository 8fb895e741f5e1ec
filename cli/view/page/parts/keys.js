// The keys that work anywhere on the page, and the dialog that lists them.
import { h } from "../../../../ops/report/dom.js";
import { dialog } from "./controls.js";
import { TOOLS } from "./tools.js";

const HELP = [
  ["N P", "The next or the previous finding"],
  ["PgUp PgDn", "One layer up or down; ten with Shift. The keys . and , do the same"],
  ["C", "Cut the 3D view at the layer"],
  ["O", "Show the print before your edits, or after them"],
  [TOOLS.map(({ key }) => key.toUpperCase()).join(" "), TOOLS.map(({ label }) => label).join(", ")],
  ["Esc", "Put the tool away, and dismiss the message"],
  ["Ctrl+Z Ctrl+Y", "Undo and redo"],
  ["Ctrl+S", "Save"],
  ["← ↑ → ↓", "In a view: turn or move it. With Shift, move the 3D view"],
  ["+ − 0", "In a view: zoom in, zoom out, and fit"],
  ["Enter", "In a view: use the tool on its middle"],
];

export function helpDialog() {
  const rows = HELP.map(([keys, text]) =>
    h("div", {}, h("dt", {}, keys.split(" ").map((key) => h("kbd", {}, key))), h("dd", {}, text))
  );
  const pointer = "Drag a view to turn or move it. Scroll or pinch to zoom. Two fingers, or the right button, " +
    "move the 3D view. On a Mac, ⌘ stands for Ctrl.";
  // Only the single file has the engine's libraries inside, and with them their licences.
  const template = document.getElementById("licences");
  const licences = template instanceof HTMLTemplateElement &&
    h("details", {}, h("summary", {}, "Licences"), template.content);
  return dialog("help-dialog", "Keys and gestures", h("dl", { class: "keys" }, rows), h("p", {}, pointer), licences);
}

/** @type {(target: EventTarget | null) => boolean} */
const takesText = (target) =>
  target instanceof HTMLElement && target.matches("select, input[type=text], input[type=number]");

/**
 * @param {import("../state/print.js").Print} print
 * @param {import("../state/selection.js").Selection} selection
 * @param {import("../app.js").Commands} commands
 */
export function listenToKeys(print, selection, commands) {
  /** @type {(by: number) => () => void} */
  const step = (by) => () => selection.scrub(selection.layer.value + by);
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    ...Object.fromEntries(TOOLS.map(({ key, value }) => [key, () => (selection.tool.value = value)])),
    n: () => selection.chooseNext(1),
    p: () => selection.chooseNext(-1),
    pageup: step(1),
    pagedown: step(-1),
    ".": step(1),
    ",": step(-1),
    "shift+pageup": step(10),
    "shift+pagedown": step(-10),
    c: () => (selection.cut.value = !selection.cut.value),
    o: () => print.compare(print.shown.value === print.current.value),
    escape() {
      selection.tool.value = "look";
      print.tasks.notice.value = null;
    },
    "?": commands.help,
    "shift+?": commands.help,
    "ctrl+z": commands.undo,
    "ctrl+y": commands.redo,
    "ctrl+shift+z": commands.redo,
    "ctrl+s": commands.save,
    "ctrl+o": commands.open,
  };

  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.altKey || !print.shown.value || document.querySelector("dialog[open]")) return;
    const modifiers = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}`;
    const name = modifiers + event.key.toLowerCase();
    const action = actions[name];
    if (!action || (takesText(event.target) && !["ctrl+s", "ctrl+o", "escape"].includes(name))) return;
    event.preventDefault();
    action();
  });
}
