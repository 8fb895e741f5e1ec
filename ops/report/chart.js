// The area of each layer and the force on it, with the findings beneath. Dragging or the keys choose a layer.
import { clamp, Drawing, roundStep } from "./canvas.js";
import { figure } from "./words.js";

/** @typedef {import("./words.js").Finding} Finding */

/**
 * A check's `areas`.
 * @typedef {{z_mm: (number | null)[], pixels: number[], area_mm2: (number | null)[], force_n?: number[]}} Areas
 */

/** @typedef {{name: string, unit: string, colour: string, values: number[], most: number}} Series */

/** Around the plot: the readout is above it, and the findings and the layer numbers are below. */
const [SIDE, TOP, BOTTOM] = [10, 24, 24];

/** @type {Record<string, number>} */
const KEY_STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

/** @type {(name: string, unit: string, colour: string, values: number[]) => Series} */
const series = (name, unit, colour, values) => ({
  name,
  unit,
  colour,
  values,
  most: values.reduce((most, value) => Math.max(most, value), 0),
});

/** Sends "scrub" with the `layer`. */
export class LayerChart extends Drawing {
  /** @type {Series[]} */
  #series = [];
  /** @type {(number | null)[]} */
  #heights = [];
  /** @type {Finding[]} */
  #findings = [];
  /** @type {number | null} */
  #layer = null;
  /** @type {number | null} */
  #hovered = null;

  /** @param {HTMLElement} host */
  constructor(host) {
    super(host, { role: "slider", "aria-label": "Area and force by layer", "aria-valuemin": 0 });
    const { canvas } = this;
    Object.assign(canvas.style, { touchAction: "pan-y", cursor: "ew-resize" });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.#scrub(this.#layerAt(event.offsetX));
    });
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.#scrub(this.#layerAt(event.offsetX));
      else this.#hover(this.#layerAt(event.offsetX));
    });
    canvas.addEventListener("pointerleave", () => this.#hover(null));
    canvas.addEventListener("keydown", (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      event.stopPropagation();
      this.#scrub((this.#layer ?? 0) + KEY_STEPS[event.key]);
    });
  }

  /** @param {Areas | null} areas */
  setData(areas) {
    this.#heights = areas?.z_mm ?? [];
    this.#series = [];
    if (areas?.area_mm2.includes(null)) this.#series.push(series("Area", "pixels", "accent", areas.pixels));
    else if (areas) this.#series.push(series("Area", "mm²", "accent", areas.area_mm2.map(Number)));
    if (areas?.force_n) this.#series.push(series("Peel force", "N", "force", areas.force_n));
    this.canvas.setAttribute("aria-valuemax", String(this.#last));
    this.#hovered = null;
    this.setLayer(this.#layer);
  }

  /** @param {Finding[]} findings worst first */
  setFindings(findings) {
    this.#findings = findings;
    this.redraw();
  }

  /** @param {number | null} layer */
  setLayer(layer) {
    this.#layer = layer;
    const shown = Math.min(layer ?? 0, this.#last);
    this.canvas.setAttribute("aria-valuenow", String(shown));
    const values = this.#series.map((one) => `${one.name} ${figure(one.values[shown])} ${one.unit}`);
    this.canvas.setAttribute("aria-valuetext", [`Layer ${shown}`, ...values].join(", "));
    this.redraw();
  }

  get #last() {
    return Math.max(this.#heights.length - 1, 0);
  }

  /** @param {number} layer Its left side; add a half for its middle. */
  #x(layer) {
    return SIDE + (this.width - 2 * SIDE) * layer / (this.#last + 1);
  }

  /** @param {number} x */
  #layerAt(x) {
    return clamp(Math.floor((x - SIDE) / (this.width - 2 * SIDE) * (this.#last + 1)), 0, this.#last);
  }

  /** @param {number | null} layer */
  #hover(layer) {
    this.#hovered = layer;
    this.redraw();
  }

  /** @param {number} wanted */
  #scrub(wanted) {
    const layer = clamp(wanted, 0, this.#last);
    this.#hover(null);
    if (layer === this.#layer || !this.#series.length) return;
    this.setLayer(layer);
    this.send("scrub", { layer });
  }

  draw() {
    if (!this.#series.length) return;
    const floor = this.height - BOTTOM;
    this.#series.forEach((one, index) => this.#drawSeries(one, floor, index === 0));
    this.#drawAxis(floor);
    const layer = this.#layer === null ? null : Math.min(this.#layer, this.#last);
    for (const [at, opacity] of /** @type {const} */ ([[this.#hovered, 0.35], [layer, 1]])) {
      this.pen.fillStyle = this.colour("ink", opacity);
      if (at !== null) this.pen.fillRect(Math.round(this.#x(at + 0.5)) - 1, TOP - 2, 2, floor - TOP + 2);
    }
    this.#drawReadout(this.#hovered ?? layer);
  }

  /**
   * Each series is scaled to its own peak. A column shows the largest of its layers, so that no spike is lost.
   * @param {Series} one
   * @param {number} floor
   * @param {boolean} isFilled
   */
  #drawSeries({ values, most, colour }, floor, isFilled) {
    const { pen } = this;
    const stride = Math.ceil(values.length / this.width);
    const scale = (floor - TOP) / (most || 1) * (isFilled ? 1 : 0.9);
    pen.beginPath();
    for (let first = 0; first < values.length; first += stride) {
      const y = floor - scale * Math.max(...values.slice(first, first + stride));
      pen.lineTo(this.#x(first), y);
      pen.lineTo(this.#x(Math.min(first + stride, values.length)), y);
    }
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: 1.5, lineJoin: "round" }).stroke();
    if (!isFilled) return;
    pen.lineTo(this.#x(values.length), floor);
    pen.lineTo(SIDE, floor);
    Object.assign(pen, { fillStyle: this.colour(colour, 0.18) }).fill();
  }

  /** @param {number} floor */
  #drawAxis(floor) {
    const { pen } = this;
    pen.fillStyle = this.colour("line");
    pen.fillRect(SIDE, floor, this.width - 2 * SIDE, 1);
    pen.fillStyle = this.colour("faint");
    const step = roundStep(Math.max((this.#last + 1) * 140 / this.width, 1));
    for (let layer = 0; layer <= this.#last && this.#x(layer) < this.width - 24; layer += step) {
      pen.textAlign = layer ? "center" : "left";
      pen.fillText(String(layer), this.#x(layer && layer + 0.5), floor + 17);
    }
    for (const finding of [...this.#findings].reverse()) {
      pen.fillStyle = this.colour(finding.severity);
      pen.fillRect(this.#x((finding.load_layer ?? finding.first_layer) + 0.5) - 1.5, floor + 2, 3, 7);
    }
  }

  /**
   * The names of the series in their colours, with their values at a layer or else their peaks.
   * @param {number | null} layer
   */
  #drawReadout(layer) {
    const { pen } = this;
    const z = layer === null ? null : this.#heights[layer];
    const parts = this.#series.map(({ name, unit, colour, values, most }) => {
      return [`${name} ${layer === null ? `up to ${figure(most)}` : figure(values[layer])} ${unit}`, colour];
    });
    if (layer !== null) parts.push([`Layer ${layer}${z ? `, ${z.toFixed(2)} mm` : ""}`, "faint"]);
    pen.textAlign = "left";
    let x = SIDE;
    for (const [text, colour] of parts) {
      const { width } = pen.measureText(text);
      pen.fillStyle = this.colour(colour);
      if (x + width <= this.width) pen.fillText(text, x, TOP / 2 - 1);
      x += width + 14;
    }
  }
}
