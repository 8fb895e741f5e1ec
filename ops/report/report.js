// What the pages of a check and of a repair share.
import { h, svg } from "./dom.js";
import { Frame } from "./frame.js";
import { plural, withCode } from "./words.js";

/** @typedef {import("./words.js").Finding} Finding */
/** @typedef {import("./dom.js").Children} Children */

/** @typedef {{picture: string, window: number[], mirror: string | null}} CloseUp As lp_picture_zoom() sets it. */

/**
 * The model from one side, as lp_draw_sides() sets it.
 * @typedef {object} Side
 * @property {"above" | "below" | "front" | "top"} name
 * @property {string} picture
 * @property {string} [before]
 * @property {number[]} right
 * @property {number[]} down
 * @property {number[]} window
 */

/**
 * What both pages use of docs/schema/check.json, with the pictures.
 * @typedef {object} Report
 * @property {string} input
 * @property {string} verdict
 * @property {string} headline
 * @property {string} [scope]
 * @property {string[]} reasons
 * @property {number} width
 * @property {number} height
 * @property {number} layer_count
 * @property {number[]} pixel_mm
 * @property {string | null} [mirror]
 * @property {{error: number, warning: number, note: number, total: number, tiny?: number, by_kind: object}} counts
 * @property {(Finding & Partial<CloseUp>)[]} findings
 * @property {Record<string, string>} advice
 * @property {number | null} [resin_ml]
 * @property {number | null} [cost]
 * @property {import("./chart.js").Areas} [areas]
 * @property {{z_mm: (number | null)[], sides: Side[], mirror: string | null, pixels?: number[], force_n?: number[]}} [views]
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

// The report of an earlier version does not say how the file is mirrored, but its pictures do.
const mirror = report.views?.mirror ?? report.mirror ?? null;
export const frame = new Frame({ ...report, mirror, z_mm: report.views?.z_mm ?? [] });

export const SIDE_NAMES = { above: "At a slant", below: "From below", front: "From the front", top: "From above" };

export const tally = [plural(report.counts.error, "error"), plural(report.counts.warning, "warning")]
  .concat(plural(report.counts.note, "note")).join(", ");

/** @type {(tone: string, word: string) => HTMLElement} */
export const tag = (tone, word) => h("span", { class: `tag ${tone}` }, word);

/** @type {(...children: Children) => HTMLElement} */
export const aside = (...children) => h("p", { class: "faint" }, ...children);

/** @type {(words: Record<string, string>) => HTMLElement} The words for each class of swatch. */
export const legend = (words) =>
  h(
    "p",
    { class: "legend" },
    Object.entries(words).map(([swatch, text]) => h("span", {}, h("i", { class: swatch }), text)),
  );

/** @type {(text: string) => (string | HTMLElement)[]} No line ends between a number and its unit. */
export const withAmounts = (text) =>
  text.split(/(\S*\d \S+)/).map((part, i) => (i % 2 ? h("span", { class: "amount" }, part) : part));

/** @type {(command: string) => HTMLElement} It wraps between words only, and not at their dashes. */
export const commandLine = (command) => {
  const words = command.split(" ").flatMap((word, i) => [i > 0 && " ", h("span", {}, word)]);
  return h("p", { class: "command" }, h("code", {}, words));
};

export function orientation() {
  const words = mirror
    ? "Pictures and positions show the part as it will be in the hand."
    : "The file does not say how it is mirrored, so pictures and positions may show the part's mirror image.";
  return h("p", { class: "faint orientation" }, `${words} Positions are from the plate's centre, as in a slicer.`);
}

/**
 * A verdict must not seem to speak for what was not judged, so the banner says what was.
 * @param {string} title
 * @param {unknown[]} facts those that are not text are left out
 */
export function banner(title, facts) {
  const name = report.input.split(/[\\/]/).filter(Boolean).pop() ?? report.input;
  const scope = report.scope ?? `Looked for: ${Object.keys(report.counts.by_kind).join(", ")}.`;
  document.title = `${name}: ${title}`;
  return h(
    "header",
    { class: report.verdict },
    h("p", { id: "name" }, name),
    h("h1", {}, title),
    h("p", {}, facts.filter((fact) => typeof fact === "string").join(" · ")),
    report.reasons.map((reason) => h("p", {}, withCode(reason))),
    h("p", { id: "scope", class: "faint" }, withCode(scope)),
  );
}

/**
 * On a narrow screen the headings go, and each cell is named by its own `data-name`.
 * @param {string[]} names of the columns
 * @param {import("./dom.js").Attributes} attributes
 * @param {Children} cells
 */
export function tableRow(names, attributes, cells) {
  return h("tr", attributes, cells.map((cell, i) => h("td", { "data-name": names[i] }, cell)));
}

/** @param {number} id Marks the row and the marks that have it as their `data-id`. */
export function highlight(id) {
  for (const element of document.querySelectorAll("[data-id]")) {
    element.classList.toggle("chosen", element.getAttribute("data-id") === String(id));
  }
}

/**
 * @param {string} kind its class
 * @param {string} label
 * @param {string} href
 * @param {number[]} window what the picture covers
 * @param {number[]} shown the part of that to show
 * @param {Children} marks
 */
export function picture(kind, label, href, [x, y, width, height], shown, ...marks) {
  const image = svg("image", { href, x, y, width, height, preserveAspectRatio: "none" });
  return svg("svg", { class: kind, viewBox: shown.join(" "), role: "img", "aria-label": label }, image, ...marks);
}

/**
 * A close-up of a layer in its true shape, with `box` framed.
 * @param {CloseUp} shot
 * @param {number[]} box in pixels
 * @param {string} label
 */
export function closeUp(shot, box, label) {
  const [window, [x, y, width, height]] = [shot.window, box].map((pixels) => {
    const [left, front, , right, back] = frame.box(pixels);
    return [left, -back, right - left, back - front];
  });
  const gap = window[2] / 40;
  const outline = svg("rect", {
    x: x - gap,
    y: y - gap,
    width: width + 2 * gap,
    height: height + 2 * gap,
    rx: gap / 2,
  });
  return picture("close-up", label, shot.picture, window, window, outline);
}

/** @type {(side: Side, mm: number[]) => number[]} Where a place on the model lies in a side's picture. */
export const project = ({ right, down }, mm) =>
  [right, down].map((axis) => axis.reduce((sum, share, i) => sum + share * mm[i], 0));

/** @type {(side: Side) => number[]} Its window, with room for marks at its edges. */
export function withMargin({ window: [x, y, width, height] }) {
  const margin = Math.max(width, height) / 25;
  return [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
}

/** @type {(shown: number[], count: number) => number} Where there are many dots they are smaller, to hide less. */
export const dotRadius = ([, , width, height], count) => Math.max(width, height) / (count > 60 ? 130 : 60);

/**
 * @param {number[]} at
 * @param {number} radius
 * @param {import("./dom.js").Attributes} attributes
 * @param {string} title
 */
export function dot(at, radius, attributes, title) {
  const [cx, cy, r] = [...at, radius].map((mm) => mm.toFixed(3));
  return svg("g", attributes, svg("title", {}, title), svg("circle", { class: "dot", cx, cy, r }));
}
