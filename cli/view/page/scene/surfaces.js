// Fetches the surfaces of one print, one request at a time: a coarse one that comes quickly, a fine one, and
// close-ups of what the camera has zoomed in on.
import { along, dot } from "./camera.js";
import { cubeAround, grown, isWithin, middleOf, sidesOf } from "../../../../ops/report/frame.js";
import { Surface } from "./surface.js";

/** @typedef {{triangles: number, box_mm?: number[]}} SurfaceRequest */
/** @typedef {(request: SurfaceRequest, signal: AbortSignal) => Promise<ArrayBuffer>} FetchSurface */

const COARSE_TRIANGLES = 100_000;
/** Cells that are smaller than this on the screen need no finer ones. */
const SHARP_PIXELS = 2.5;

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
   */
  #boxFor({ target, mmPerPixel, screen }, whole) {
    const reach = 0.6 * Math.max(...screen) * mmPerPixel + 2 * whole.cellMm;
    const isSharp = whole.isFinest || whole.cellMm < SHARP_PIXELS * mmPerPixel;
    if (isSharp || reach > 0.35 * Math.max(...sidesOf(whole.box))) return null;
    if (!this.closeUp) return cubeAround(target, reach);
    const { box } = this.closeUp;
    const present = sidesOf(box)[0] / 2;
    const hasMoved = Math.hypot(...along(target, middleOf(box), -1)) + reach > 1.3 * present;
    return hasMoved || (reach < 0.6 * present && !this.closeUp.surface.isFinest) ? cubeAround(target, reach) : box;
  }

  /**
   * What would sharpen the picture of this camera, if anything. Wait for it to finish before asking again.
   * @param {import("./camera.js").Camera} camera
   * @param {number} triangles
   * @returns {(() => Promise<unknown>) | null}
   */
  nextStep(camera, triangles) {
    if (!this.coarse?.triangles) return null;
    const box = this.#boxFor(camera, this.fine ?? this.coarse);
    if (!this.fine) return async () => (this.fine = await this.#fetch({ triangles }));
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
