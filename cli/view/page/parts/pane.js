// What the 3D pane and the layer pane have in common.
import { h } from "../../../../ops/report/dom.js";
import { follow } from "../state/cell.js";
import { iconButton } from "./controls.js";

/** @typedef {import("../scene/model-view.js").ModelView | import("../scene/layer-view.js").LayerView} View */
/** @typedef {import("../state/selection.js").Selection} Selection */
/** @typedef {import("./tools.js").Tools} Tools */

const ZOOM_STEP = 1.5;

/** @type {(target: EventTarget, name: string, listener: (detail: any) => unknown) => void} */
export const on = (target, name, listener) =>
  target.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail));

/** @type {(entries: [colour: string, words: string][]) => HTMLElement} A colour is named as in the theme. */
export function legend(entries) {
  const items = entries.map(([colour, words]) => {
    const swatch = h("i", {});
    swatch.style.background = `var(--${colour})`;
    return h("span", {}, swatch, words);
  });
  return h("p", { class: "legend" }, items);
}

/** @param {import("../state/print.js").Version} version */
export const frameOf = ({ facts: { width, height, pixel_mm, mirror, layers } }) => (
  { width, height, pixel_mm: pixel_mm ?? [0, 0], mirror, z_mm: layers.z_mm }
);

/**
 * Connects what the two views have in common, and gives the buttons that zoom.
 * @type {(view: View, selection: Selection, tools: Tools) => HTMLElement}
 */
export function connect(view, selection, tools) {
  follow([selection.findings], () => view.setFindings(selection.findings.value));
  follow([selection.choice], () => view.select(selection.choice.value?.finding ?? null, { fly: true }));
  on(view, "finding", ({ finding }) => selection.choose(finding));
  on(view, "pick", ({ model_mm }) => tools.click(model_mm));
  return h("div", { class: "overlay zoom" }, [
    iconButton("plus", "Zoom in", { onclick: () => view.zoom(ZOOM_STEP) }),
    iconButton("minus", "Zoom out", { onclick: () => view.zoom(1 / ZOOM_STEP) }),
    iconButton("fit", "Fit the print", { onclick: () => view.fit() }),
  ]);
}
