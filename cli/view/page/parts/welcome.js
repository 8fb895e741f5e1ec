// What the page shows while no file is open, and the two ways to give it one: choosing and dropping.
import { h, svg } from "../../../../ops/report/dom.js";
import { follow } from "../state/cell.js";
import { button, dialog } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {import("../state/print.js").Print} Print */

const STEPS = [
  ["Find", "Islands, trapped resin, suction cups and supports that are too weak."],
  ["See", "Turn the print in 3D, look through its walls, and go through it layer by layer."],
  ["Mend", "Add supports and drain holes with a click, and save a file for your printer."],
];

/** A print in layers, with an island that a new support holds. */
function picture() {
  const rows = [[44, 30], [38, 44], [34, 86], [34, 92], [36, 46], [42, 34], [50, 18], [52, 14], [52, 14], [40, 38]];
  /** @type {(kind: string, x: number, row: number, width: number) => SVGElement} */
  const bar = (kind, x, row, width) => svg("rect", { class: kind, x, y: 4 + 9 * row, width, height: 7, rx: 3.5 });
  return svg("svg", { class: "picture", viewBox: "0 0 160 102", "aria-hidden": "true" }, [
    ...rows.map(([x, width], row) => bar("layer", x, row, width)),
    bar("layer", 110, 4, 18),
    bar("island", 113, 5, 12),
    svg("path", { class: "support", d: "M119 57l-3 10v18h-6v7h18v-7h-6V67z" }),
    svg("rect", { class: "plate", x: 14, y: 95, width: 132, height: 4, rx: 2 }),
  ]);
}

/**
 * Gives the elements that the page must hold, and the command that asks for a file.
 * @param {Print} print
 */
export function filePicker(print) {
  /** @type {File | undefined} */
  let waiting;
  const keep = button("Keep editing", { autofocus: true, onclick: () => question.close() });
  const discard = button("Discard the edits", { id: "discard", class: "primary", onclick: openWaiting });
  const question = dialog("unsaved", "Your edits are not saved", [
    h("p", {}, "They are lost if you open another file."),
    h("footer", {}, keep, discard),
  ]);
  const input = h("input", { type: "file", hidden: true, "aria-label": "Slice file", onchange: takeChosen });

  function openWaiting() {
    question.close();
    print.open(waiting);
  }

  /** @param {File | undefined} file */
  function take(file) {
    if (!file) return;
    waiting = file;
    for (const open of document.querySelectorAll("dialog")) open.close();
    if (print.hasUnsavedEdits) question.showModal();
    else openWaiting();
  }

  function takeChosen() {
    take(input.files?.[0]);
    // Otherwise the same file could not be chosen again after it was sliced anew.
    input.value = "";
  }

  const veil = h("div", { id: "drop", hidden: true }, h("p", {}, "Drop the file to check it"));
  addEventListener("dragenter", (event) => (veil.hidden = !event.dataTransfer?.types.includes("Files")));
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => {
    veil.hidden = true;
    take(event.dataTransfer?.files[0]);
  });
  return { elements: [input, question, veil], choose: () => input.click() };
}

/** @type {(print: Print, choose: (() => void) | undefined) => HTMLElement} */
export function welcome(print, choose) {
  const invitation = choose && [
    h("h2", {}, "Will it print?"),
    h("p", { class: "lead" }, "Check a sliced file before it goes to your resin printer, and mend what would fail."),
    h("div", { class: "target" }, [
      button("Choose a slice file", { id: "choose", class: "primary large", onclick: choose }, "open"),
      h("p", {}, "or drop it anywhere on this page"),
      h("p", { class: "faint" }, "ctb, goo, sl1, cxdlp, Anycubic's pwmx and pm3, zip, and more"),
    ]),
    h("p", { class: "faint row" }, icon("lock"), "Your file stays on your computer, unchanged."),
    h("ol", {}, STEPS.map(([title, text]) => h("li", {}, h("h3", {}, title), h("p", { class: "faint" }, text)))),
  ];
  const retry = button("Try again", { id: "retry", onclick: () => print.open() });
  const element = h("main", { id: "welcome" }, picture(), invitation ?? retry);
  follow([print.shown, print.tasks.running], () => {
    element.hidden = print.shown.value !== null;
    retry.hidden = print.tasks.running.value.length > 0;
  });
  return element;
}
