// Fetches the surfaces of one print, one request at a time: a coarse one that comes quickly, a fine one, and
// close-ups of what the camera has zoomed in on.
import { along, dot } from "./camera.js";
import { cornersOf, cubeAround, grown, isWithin, sidesOf, united } from "../../../../ops/report/frame.js";
import { Surface } from "./surface.js";

/** @typedef {{triangles: number, box_mm?: number[]}} SurfaceRequest */
/** @typedef {(request: SurfaceRequest, signal: AbortSignal) => Promise<ArrayBuffer>} FetchSurface */

const COARSE_TRIANGLES = 100_000;
/** Cells that are smaller than this on the screen need no finer ones. */
const SHARP_PIXELS = 2.5;

/** A close-up reaches this many of the whole surface's cells further, so that their seam is out of sight. */
const MARGIN_CELLS = 3;

/** @type {(box: number[]) => number} */
const volumeOf = (box) => sidesOf(box).reduce((product, side) => product * side);

/**
 * The box around the parts that lie near the camera's target, or between it and the eye; null if there are none.
 * @param {import("./camera.js").Camera} camera
 * @param {Surface} whole
 * @param {number} cutZ
 * @param {number} share how far it reaches from the line of sight, as a share of the screen's longer side
 */
function inSight({ target, axes, distance, mmPerPixel, screen }, whole, cutZ, share) {
  const margin = MARGIN_CELLS * whole.cellMm;
  const limits = grown([...whole.box.slice(0, 5), Math.min(whole.box[5], cutZ)], margin);
  const boxes = Array.from({ length: 8 }, (_, eighths) => {
    const reach = share * Math.max(...screen) * mmPerPixel * (1 - eighths / 8) + margin;
    return cubeAround(along(target, axes[2], distance * eighths / 8), reach)
      .map((mm, i) => (i < 3 ? Math.max : Math.min)(mm, limits[i]));
  }).filter((box) => sidesOf(box).every((side) => side > 0));
  return boxes.length ? boxes.reduce(united) : null;
}

export class Surfaces {
  /** @type {Surface | null} */
  coarse = null;
  /** @type {Surface | null} */
  fine = null;
  /** @type {{surface: Surface, box: number[]} | null} */
  closeUp = null;
  #stop = new AbortController();

  /** @param {FetchSurface} fetchSurface */
  constructor(fetchSurface) {
    this.fetchSurface = fetchSurface;
  }

  close() {
    this.#stop.abort();
  }

  /** @param {SurfaceRequest} request */
  async #fetch(request) {
    return new Surface(await this.fetchSurface(request, this.#stop.signal));
  }

  async start() {
    this.coarse = await this.#fetch({ triangles: COARSE_TRIANGLES });
    if (this.coarse.isFinest) this.fine = this.coarse;
  }

  /**
   * The box of the close-up that this camera should have; null if the whole surface will do.
   * @param {import("./camera.js").Camera} camera
   * @param {Surface} whole
   * @param {number} cutZ
   */
  #boxFor(camera, whole, cutZ) {
    if (whole.isFinest || whole.cellMm < SHARP_PIXELS * camera.mmPerPixel) return null;
    const wanted = inSight(camera, whole, cutZ, 0.6);
    if (!wanted || volumeOf(wanted) > 0.4 * volumeOf(grown(whole.box, MARGIN_CELLS * whole.cellMm))) return null;
    if (!this.closeUp) return wanted;
    const { box, surface } = this.closeUp;
    const holdsSight = cornersOf(inSight(camera, whole, cutZ, 0.4) ?? wanted).every((corner) => isWithin(corner, box));
    return holdsSight && (surface.isFinest || volumeOf(box) < 4 * volumeOf(wanted)) ? box : wanted;
  }

  /**
   * What would sharpen the picture of this camera, if anything. Wait for it to finish before asking again.
   * @param {import("./camera.js").Camera} camera
   * @param {number} cutZ
   * @param {number} triangles
   * @returns {(() => Promise<unknown>) | null}
   */
  nextStep(camera, cutZ, triangles) {
    if (!this.coarse?.triangles) return null;
    if (!this.fine) return async () => (this.fine = await this.#fetch({ triangles }));
    const box = this.#boxFor(camera, this.fine, cutZ);
    if (!box || box === this.closeUp?.box) return null;
    return async () => (this.closeUp = { surface: await this.#fetch({ triangles, box_mm: box }), box });
  }

  /**
   * Where a ray first meets what is drawn, which may be the cap of the cut.
   * @param {number[]} origin
   * @param {number[]} direction
   * @param {number} cutZ
   */
  hit(origin, direction, cutZ) {
    const box = this.closeUp && grown(this.closeUp.box, -this.closeUp.surface.cellMm);
    const whole = (this.fine ?? this.coarse)?.crossings(origin, direction) ?? [];
    const near = this.closeUp?.surface.crossings(origin, direction) ?? [];
    const first = [
      ...whole.filter(({ place }) => !box || !isWithin(place, box)),
      ...near.filter(({ place }) => box && isWithin(place, box)),
    ].filter(({ place }) => place[2] <= cutZ).sort((one, other) => one.distance - other.distance)[0];
    const isLeaving = first && dot(first.normal, direction) > 0;
    if (!isLeaving || origin[2] <= cutZ) return first;
    return { normal: [0, 0, 1], place: along(origin, direction, (cutZ - origin[2]) / direction[2]) };
  }
}
