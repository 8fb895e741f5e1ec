// The two panes, and the toolbar above them.
import { h } from "../../../../ops/report/dom.js";
import { Cell, follow } from "../state/cell.js";
import { segments } from "./controls.js";
import { layerPane } from "./layer-pane.js";
import { modelPane } from "./model-pane.js";
import { paints, Tools } from "./tools.js";

/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/selection.js").Selection} Selection */

/** @type {(print: Print, selection: Selection) => HTMLElement} */
function beforeAndAfter(print, selection) {
  const when = new Cell(/** @type {"before" | "after"} */ ("after"));
  const element = segments(when, "when", "Show the print", [
    { value: "before", label: "Before", title: "The file as it was opened (O)" },
    { value: "after", label: "After", title: "With your edits (O)" },
  ]);
  when.onChange(() => {
    const isBefore = when.value === "before";
    if (isBefore) selection.tool.value = "look";
    print.compare(isBefore);
  });
  print.shown.onChange(() => (when.value = print.shown.value === print.current.value ? "after" : "before"));
  print.current.onChange(() => (when.value = "after"));
  follow([print.current], () => (element.hidden = print.position === 0));
  return element;
}

/** @type {(print: Print, selection: Selection) => HTMLElement} */
export function stage(print, selection) {
  const tools = new Tools(print, selection);
  const layer = layerPane(print, selection, tools);
  const model = modelPane(print, selection, tools, (box) => layer.view.setBounds(box));
  const panes = h("div", { id: "panes" }, model, layer.element, tools.options);
  follow([selection.panes], () => (panes.className = selection.panes.value));

  // A narrow screen has room for one view at a time.
  const narrow = matchMedia("(max-width: 1100px)");
  const fitScreen =
    () => (selection.panes.value = !narrow.matches ? "both" : paints(selection.tool.value) ? "layer" : "model");
  narrow.addEventListener("change", fitScreen);
  fitScreen();

  const toolbar = h("div", { id: "toolbar" }, [
    tools.picker,
    beforeAndAfter(print, selection),
    segments(selection.panes, "pane-picker", "Views", [
      { value: "model", label: "3D" },
      { value: "both", label: "Both" },
      { value: "layer", label: "Layer" },
    ]),
  ]);
  return h("section", { id: "stage", "aria-label": "Views of the print" }, toolbar, panes);
}
