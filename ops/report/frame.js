// Between the stored image's pixels and places on the model, as engine/print/places.h defines them.

/** @typedef {import("./words.js").Finding} Finding */

/**
 * @typedef {object} PrintFrame
 * @property {number} width
 * @property {number} height
 * @property {number[]} pixel_mm 0 if the file gives no scale
 * @property {string | null} mirror
 * @property {(number | null)[]} z_mm each layer's top
 */

/** What ops/surface takes for a size that the file does not give. */
const ASSUMED_MM = 0.05;

/** Layers whose Z differ by no more than this are exposures of one. */
const SAME_Z_MM = 0.001;

/**
 * The heights at which layers are drawn. As in engine/layer/levels.c, they rise even where the file's Z does not.
 * @param {number[]} heights 0 where the file gives none
 */
function topsOf(heights) {
  const steps = heights.map((z, layer) => z - (heights[layer - 1] ?? 0));
  const rises = steps.some((step, layer) => layer > 0 && step > SAME_Z_MM);
  const thinnest = steps.reduce((least, step) => (step > SAME_Z_MM ? Math.min(least, step) : least), Infinity);
  const usual = thinnest === Infinity ? ASSUMED_MM : thinnest;
  let top = 0;
  return steps.map((step) => (top += rises && step >= -SAME_Z_MM ? step : usual));
}

export class Frame {
  /** @param {PrintFrame} print */
  constructor({ width, height, pixel_mm, mirror, z_mm }) {
    this.pixels = [width, height];
    this.hasScale = pixel_mm[0] > 0 && pixel_mm[1] > 0;
    this.pitch = this.hasScale ? pixel_mm : [ASSUMED_MM, ASSUMED_MM];
    /** How far a column or a row moves on the model. */
    this.step = this.pitch.map((mm, axis) => (Boolean(mirror?.includes("xy"[axis])) === (axis === 1) ? mm : -mm));
    this.halfPlate = this.pitch.map((mm, axis) => mm * this.pixels[axis] / 2);
    this.tops = topsOf(z_mm.map(Number));
  }

  /** @param {number[]} pixel from the image's corner, so the middle of the first pixel is (0.5, 0.5) */
  toModel(pixel) {
    return this.step.map((step, axis) => (pixel[axis] - this.pixels[axis] / 2) * step);
  }

  /** @param {number[]} mm */
  toPixel(mm) {
    return this.step.map((step, axis) => mm[axis] / step + this.pixels[axis] / 2);
  }

  /** @param {number} layer */
  top(layer) {
    return this.tops[Math.min(layer, this.tops.length - 1)];
  }

  /** @param {number} layer Exposures that share a Z share their underside too. */
  bottom(layer) {
    let below = layer;
    while (below >= 0 && this.top(below) >= this.top(layer)) below--;
    return below < 0 ? 0 : this.top(below);
  }

  /** @param {number} z */
  layerAt(z) {
    const layer = this.tops.findIndex((top) => top >= z);
    return layer < 0 ? this.tops.length - 1 : layer;
  }

  /**
   * The middle of a voxel.
   * @param {number[]} pixel
   * @param {number} layer
   */
  place([x, y], layer) {
    return [...this.toModel([x + 0.5, y + 0.5]), (this.bottom(layer) + this.top(layer)) / 2];
  }

  /**
   * Low X, Y and Z, then high X, Y and Z.
   * @param {number[]} box x, y, width and height in pixels
   * @param {{first_layer: number, last_layer: number}} layers
   */
  box([x, y, width, height], { first_layer, last_layer } = { first_layer: 0, last_layer: 0 }) {
    const [one, other] = [this.toModel([x, y]), this.toModel([x + width, y + height])];
    const [low, high] = [Math.min, Math.max].map((pick) => one.map((mm, axis) => pick(mm, other[axis])));
    return [...low, this.bottom(first_layer), ...high, this.top(last_layer)];
  }
}

/** @type {(finding: Finding) => boolean} Findings about whole layers or the settings have none. */
export const hasPlace = (finding) => finding.box[2] > 0;

/** @type {(box: number[]) => number[]} */
export const middleOf = (box) => [0, 1, 2].map((axis) => (box[axis] + box[3 + axis]) / 2);

/** @type {(box: number[]) => number[]} */
export const sidesOf = (box) => [0, 1, 2].map((axis) => box[3 + axis] - box[axis]);

/** @type {(box: number[]) => number[][]} Bit `axis` of a corner's index says whether it is high on that axis. */
export const cornersOf = (box) =>
  Array.from({ length: 8 }, (_, corner) => [0, 1, 2].map((axis) => box[axis + 3 * (corner >> axis & 1)]));

/** @type {(middle: number[], reach: number) => number[]} */
export const cubeAround = (middle, reach) => [...middle.map((mm) => mm - reach), ...middle.map((mm) => mm + reach)];

/** @type {(box: number[], by: number) => number[]} */
export const grown = (box, by) => box.map((mm, i) => (i < 3 ? mm - by : mm + by));

/** @type {(place: number[], box: number[]) => boolean} */
export const isWithin = (place, box) => place.every((mm, axis) => mm >= box[axis] && mm <= box[3 + axis]);

/** @type {(one: number[], other: number[]) => number[]} The box around two. */
export const united = (one, other) => one.map((mm, i) => (i < 3 ? Math.min : Math.max)(mm, other[i]));
