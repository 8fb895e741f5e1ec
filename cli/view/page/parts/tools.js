// The tools that edit by hand. Each click or stroke becomes a step.
import { h } from "../../../../ops/report/dom.js";
import { follow } from "../state/cell.js";
import { segments } from "./controls.js";
import { NO_SCALE } from "./mending.js";

/** @typedef {import("../state/selection.js").Tool} Tool */
/** @typedef {{layer: number, points: number[][], radius_px: number, erase: boolean}} Stroke */

/** @type {{value: Tool, label: string, key: string, hint?: string}[]} */
export const TOOLS = [
  { value: "look", label: "Look", key: "v" },
  { value: "support", label: "Support", key: "s", hint: "Click the underside where a support should hold it." },
  { value: "hole", label: "Hole", key: "h", hint: "Click the wall of a hollow where the hole should go." },
  { value: "delete", label: "Delete", key: "d", hint: "Click an island to delete all that floats with it." },
  { value: "brush", label: "Brush", key: "b", hint: "Drag in the layer view to add resin." },
  { value: "erase", label: "Erase", key: "e", hint: "Drag in the layer view to take resin away." },
];

/** A click on a coarse picture of the print can be this far off. */
const DELETE_REACH_MM = 1;
const DOUBLE_CLICK_MS = 500;

/** @type {(tool: Tool) => boolean} */
export const paints = (tool) => tool === "brush" || tool === "erase";

/** @type {(name: string, value: number, min: number, max: number, step: number | "any") => HTMLInputElement} */
const numberInput = (name, value, min, max, step) =>
  h("input", { type: "number", name, value, min, max, step, required: true });

export class Tools {
  #tip = numberInput("tip", 0.4, 0.1, 1, "any");
  #holeWidth = numberInput("hole-width", 2, 0.1, 10, "any");
  #brushLayers = numberInput("brush-layers", 1, 1, 1000, 1);
  brushWidth = numberInput("brush-width", 8, 1, 500, 1);
  /** @type {{place: number[], time: number} | null} */
  #lastDeletion = null;
  #print;
  #selection;

  /**
   * @param {import("../state/print.js").Print} print
   * @param {import("../state/selection.js").Selection} selection
   */
  constructor(print, selection) {
    this.#print = print;
    this.#selection = selection;
    const options = TOOLS.map(({ value, label, key }) => ({
      value,
      label,
      icon: value,
      title: `${label} (${key.toUpperCase()})`,
    }));
    this.picker = segments(selection.tool, "tool", "Tool", options);
    this.options = this.#optionsBar();
    selection.tool.onChange(() => {
      // An edit goes to the current version, so that is what must be under the pointer.
      print.compare(false);
      if (paints(selection.tool.value) && selection.panes.value === "model") selection.panes.value = "layer";
    });
  }

  /** @param {(number | null)[] | null} place in model_mm */
  click(place) {
    const tool = this.#selection.tool.value;
    if (tool === "look" || paints(tool) || !this.options.reportValidity()) return;
    if (!place?.every(Number.isFinite)) {
      this.#print.tasks.fail("This tool cannot work here", NO_SCALE);
      return;
    }
    const at = place.map((mm) => Number(mm).toFixed(3)).join(",");
    /** @type {(label: string, set: import("../state/protocol.js").Values) => unknown} */
    const repairOnly = (label, set) => this.#print.edit(label, { op: "repair", set: { ...set, delete: 0, fill: 0 } });
    if (tool === "support") repairOnly("Add a support", { support_at: at, tip: this.#tip.valueAsNumber });
    if (tool === "hole") repairOnly("Drill a hole", { vent_at: at, vent_at_diameter: this.#holeWidth.valueAsNumber });
    if (tool === "delete" && !this.#repeatsDeletion(place.map(Number))) {
      repairOnly("Delete an island", { delete_at: at, delete_reach: DELETE_REACH_MM });
    }
  }

  /**
   * The second half of a double click would find its island gone, and take the next.
   * @param {number[]} place
   */
  #repeatsDeletion(place) {
    const last = this.#lastDeletion;
    const isNear = last !== null && Math.hypot(...place.map((mm, axis) => mm - last.place[axis])) <= DELETE_REACH_MM;
    if (isNear && (this.#print.pending.value > 0 || performance.now() - last.time < DOUBLE_CLICK_MS)) return true;
    this.#lastDeletion = { place, time: performance.now() };
    return false;
  }

  /** @param {Stroke} stroke */
  paint({ layer, points, erase }) {
    const facts = this.#print.current.value?.facts;
    if (!facts || !this.options.reportValidity()) return;
    const last = Math.min(layer + this.#brushLayers.valueAsNumber, facts.layer_count) - 1;
    const set = {
      stroke: points.map((point) => point.map(Math.floor).join(",")).join("; "),
      diameter: `${this.brushWidth.valueAsNumber}px`,
      grey: erase ? 0 : 255,
      layers: `${layer}..${last}`,
    };
    const where = last > layer ? `layers ${layer}–${last}` : `layer ${layer}`;
    this.#print.edit(`${erase ? "Erase" : "Paint"} in ${where}`, { op: "brush", set });
  }

  #optionsBar() {
    /** @type {[Tool[], string, HTMLInputElement][]} */
    const sizes = [
      [["support"], "Tip (mm)", this.#tip],
      [["hole"], "Width (mm)", this.#holeWidth],
      [["brush", "erase"], "Width (px)", this.brushWidth],
      [["brush", "erase"], "Layers", this.#brushLayers],
    ];
    const labels = sizes.map(([, label, input]) => h("label", { class: "row" }, label, input));
    const hint = h("span", { role: "status" });
    const bar = h("form", { id: "tool-options", onsubmit: (event) => event.preventDefault() }, hint, labels);
    follow([this.#selection.tool], () => {
      const tool = this.#selection.tool.value;
      bar.hidden = tool === "look";
      hint.textContent = TOOLS.find(({ value }) => value === tool)?.hint ?? "";
      sizes.forEach(([tools, , input], i) => (labels[i].hidden = input.disabled = !tools.includes(tool)));
    });
    return bar;
  }
}
