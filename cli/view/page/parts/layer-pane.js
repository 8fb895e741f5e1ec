// The layer view with its buttons, kept in step with the print and the selection.
import { h } from "../../../../ops/report/dom.js";
import { LayerView } from "../scene/layer-view.js";
import { Cell, follow } from "../state/cell.js";
import { Layers } from "../state/layers.js";
import { segments } from "./controls.js";
import { connect, frameOf, legend, on } from "./pane.js";

/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/selection.js").Selection} Selection */
/** @typedef {import("./tools.js").Tools} Tools */

/** @type {(print: Print, selection: Selection, tools: Tools) => {element: HTMLElement, view: LayerView}} */
export function layerPane(print, selection, tools) {
  const host = h("div", { id: "layer-view", class: "host" });
  const view = new LayerView(host);
  const layers = new Layers(print);
  const against = new Cell(/** @type {"below" | "original" | "nothing"} */ ("below"));
  const picker = segments(against, "against", "Compare the layer with", [
    { value: "nothing", label: "Plain", title: "The layer alone, in its greys" },
    { value: "below", label: "With layer below", title: "Colour what differs from the layer below" },
    { value: "original", label: "Edits", title: "Colour what your edits changed" },
  ]);

  let keepCamera = false;
  print.shown.onChange(() => {
    const version = print.shown.value;
    if (version) view.setFrame(frameOf(version), { keepCamera });
    keepCamera = version !== null;
  });
  follow([print.current], () => {
    const canCompare = print.position > 0 && print.current.value?.rise !== null;
    picker.lastElementChild?.toggleAttribute("hidden", !canCompare);
    if (!canCompare && against.value === "original") against.value = "below";
  });
  follow([print.shown, selection.layer, against], () => {
    const version = print.shown.value;
    const layer = selection.layer.value;
    if (!version || !print.original) return;
    const isEdits = against.value === "original";
    const other = isEdits
      ? { version: print.original, layer: layer - (version.rise ?? 0) }
      : { version, layer: layer - 1 };
    const compared = against.value !== "nothing" && other.layer >= 0 ? [other] : [];
    layers.fetch([{ version, layer }, ...compared], ([runs, otherRuns]) => {
      view.setLayer(layer, isEdits ? { runs, before: otherRuns } : { runs, below: otherRuns });
    });
  });

  const legends = {
    below: legend([["fresh", "Over nothing"], ["below", "Only below"]]),
    original: legend([["fresh", "Added"], ["removed", "Removed"]]),
  };
  follow([against], () => Object.entries(legends).forEach(([name, one]) => (one.hidden = name !== against.value)));

  function setTool() {
    const tool = selection.tool.value;
    const name = tool === "brush" || tool === "erase" ? tool : tool === "look" ? null : "pick";
    view.setTool(name, { radius_px: (tools.brushWidth.valueAsNumber || 1) / 2 });
  }
  follow([selection.tool], setTool);
  tools.brushWidth.addEventListener("input", setTool);
  on(view, "stroke", (stroke) => tools.paint(stroke));
  on(view, "step", ({ by }) => selection.scrub(selection.layer.value + by));

  const controls = [
    h("div", { class: "overlays" }, h("div", { class: "overlay" }, picker), Object.values(legends)),
    connect(view, selection, tools),
  ];
  return {
    element: h("div", { class: "pane layer", role: "group", "aria-label": "Layer view" }, host, controls),
    view,
  };
}
