// A canvas that fills its host, follows the host's size and the theme, and is drawn only when something changed.
import { h } from "./dom.js";

/** Beyond this many device pixels to a CSS pixel, a picture costs more and looks no better. */
const MOST_DENSITY = 2;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(most: number) => number} The largest of 1, 2, 5, 10, 20 and so on, or their tenths, up to `most`. */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((factor) => factor * power <= most) ?? 1);
}

/** @type {(host: HTMLElement, attributes?: import("./dom.js").Attributes) => HTMLCanvasElement} */
export function addCanvas(host, attributes = {}) {
  const canvas = h("canvas", attributes);
  canvas.style.cssText = "position: absolute; inset: 0; width: 100%; height: 100%; outline-offset: -2px";
  host.append(canvas);
  return canvas;
}

export class Drawing extends EventTarget {
  /** In CSS pixels, as is all that is drawn with `pen`. */
  width = 0;
  height = 0;
  density = 1;
  #isDue = false;
  /** @type {Map<string, number[]>} */
  #colours = new Map();

  /**
   * @param {HTMLElement} host
   * @param {import("./dom.js").Attributes} attributes of the canvas
   */
  constructor(host, attributes) {
    super();
    this.host = host;
    if (!["absolute", "fixed", "sticky"].includes(getComputedStyle(host).position)) host.style.position = "relative";
    this.canvas = addCanvas(host, { tabindex: 0, ...attributes });
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    new ResizeObserver(() => this.redraw()).observe(host);
    const retheme = () => {
      this.#colours.clear();
      this.redraw();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme);
    new MutationObserver(retheme).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  }

  /** Draws before the next frame, however often it is called until then. */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#isDue && this.drawNow());
  }

  /** Returns false if the host is hidden. */
  measure() {
    [this.width, this.height] = [this.host.clientWidth, this.host.clientHeight];
    this.density = Math.min(devicePixelRatio, MOST_DENSITY);
    return this.width > 0 && this.height > 0;
  }

  drawNow() {
    this.#isDue = false;
    if (!this.measure()) return;
    // Setting the size also clears the canvas, and resets the pen.
    this.canvas.width = Math.round(this.width * this.density);
    this.canvas.height = Math.round(this.height * this.density);
    this.pen.scale(this.density, this.density);
    this.pen.font = `12px ${getComputedStyle(this.host).fontFamily}`;
    this.pen.textBaseline = "middle";
    this.draw();
  }

  /** Each kind of drawing has its own. */
  draw() {}

  /**
   * A variable of theme.css as red, green and blue up to 255. Only an element can resolve its light-dark().
   * @param {string} name
   */
  rgb(name) {
    let colour = this.#colours.get(name);
    if (!colour) {
      this.canvas.style.caretColor = `var(--${name})`;
      colour = (getComputedStyle(this.canvas).caretColor.match(/[\d.]+/g) ?? []).slice(0, 3).map(Number);
      this.#colours.set(name, colour);
    }
    return colour;
  }

  /** @param {string} name */
  colour(name, opacity = 1) {
    return `rgb(${this.rgb(name).join(" ")} / ${opacity})`;
  }

  /**
   * Writes on a rounded patch, which is moved as far as it must be to stay on the canvas. Returns where the `room`
   * after the text begins.
   * @param {string} text
   * @param {number} x of its left side
   * @param {number} y of its middle
   */
  label(text, x, y, ink = "ink", room = 0) {
    const { pen } = this;
    const [padding, height, margin] = [8, 22, 8];
    const width = Math.min(
      pen.measureText(text).width + 2 * padding + (room && room + padding),
      this.width - 2 * margin,
    );
    const left = clamp(x, margin, this.width - margin - width);
    const top = clamp(y - height / 2, margin, this.height - margin - height);
    pen.beginPath();
    pen.roundRect(left, top, width, height, 6);
    pen.fillStyle = this.colour("card", 0.9);
    pen.fill();
    pen.fillStyle = this.colour(ink);
    pen.textAlign = "left";
    pen.fillText(text, left + padding, top + height / 2 + 0.5, width - 2 * padding);
    return [left + width - padding - room, top + height / 2];
  }

  /**
   * @param {string} type
   * @param {unknown} detail
   */
  send(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
