// A camera that circles its target, with Z up. Places on the screen are in CSS pixels.
import { clamp } from "../../../../ops/report/canvas.js";

/** The tangent of half the angle that the screen's shorter side spans. */
const SPREAD = Math.tan(14 * Math.PI / 180);
const [LEAST_DISTANCE_MM, MOST_DISTANCE_MM] = [0.5, 5000];

/** @type {(a: number[], b: number[]) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: number[], b: number[]) => number[]} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(from: number[], direction: number[], times: number) => number[]} */
export const along = (from, direction, times) => from.map((value, axis) => value + direction[axis] * times);

/** @type {(vector: number[]) => number[]} */
export const unit = (vector) => along([0, 0, 0], vector, 1 / (Math.hypot(...vector) || 1));

export class Camera {
  target = [0, 0, 0];
  distance = 100;
  /** In radians: 0 looks from the front, and a quarter turn from the right. */
  yaw = 0;
  /** In radians: above 0 it looks down. */
  pitch = 0;
  screen = [1, 1];

  /** What a flight blends. The logarithm makes zooming look steady. */
  get pose() {
    return [...this.target, Math.log(this.distance), this.yaw, this.pitch];
  }

  set pose([x, y, z, logDistance, yaw, pitch]) {
    Object.assign(this, { target: [x, y, z], distance: Math.exp(logDistance), yaw, pitch });
  }

  /** @param {Partial<Camera>} changes */
  with(changes) {
    return Object.assign(new Camera(), this, changes);
  }

  /** To the right, upwards, and towards the viewer. */
  get axes() {
    const { yaw, pitch } = this;
    const right = [Math.cos(yaw), Math.sin(yaw), 0];
    const back = [Math.sin(yaw) * Math.cos(pitch), -Math.cos(yaw) * Math.cos(pitch), Math.sin(pitch)];
    return [right, cross(back, right), back];
  }

  get eye() {
    return along(this.target, this.axes[2], this.distance);
  }

  /** How many pixels a millimetre takes, one millimetre from the eye. */
  get focus() {
    return Math.min(...this.screen) / 2 / SPREAD;
  }

  /** At the target. */
  get mmPerPixel() {
    return this.distance / this.focus;
  }

  /**
   * Gives a function from a place to its x and y on the screen and its depth, which is below 0 behind the eye.
   * @returns {(mm: number[]) => number[]}
   */
  projection() {
    const { axes: [right, up, back], eye, focus, screen } = this;
    return (mm) => {
      const offset = along(mm, eye, -1);
      const depth = -dot(offset, back);
      const scale = focus / depth;
      return [screen[0] / 2 + dot(offset, right) * scale, screen[1] / 2 - dot(offset, up) * scale, depth];
    };
  }

  /** @param {number[]} at on the screen */
  directionThrough([x, y]) {
    const [right, up, back] = this.axes;
    const ahead = along([0, 0, 0], back, -this.focus);
    return unit(along(along(ahead, right, x - this.screen[0] / 2), up, this.screen[1] / 2 - y));
  }

  /** @param {number[]} by pixels */
  turn([x, y]) {
    const perPixel = 4 / Math.min(...this.screen, 700);
    this.yaw -= x * perPixel;
    this.pitch = clamp(this.pitch + y * perPixel, -Math.PI / 2, Math.PI / 2);
  }

  /** @param {number[]} by pixels */
  pan([x, y]) {
    const [right, up] = this.axes;
    this.target = along(along(this.target, right, -x * this.mmPerPixel), up, y * this.mmPerPixel);
  }

  /**
   * @param {number} factor
   * @param {number[]} [anchor] the place that stays where it is on the screen
   */
  zoom(factor, anchor = this.target) {
    const distance = clamp(this.distance / factor, LEAST_DISTANCE_MM, MOST_DISTANCE_MM);
    this.target = along(anchor, along(this.target, anchor, -1), distance / this.distance);
    this.distance = distance;
  }

  /**
   * A camera from the same side, as near as it can be with all the places in sight. Each pair of the screen's opposite
   * sides is a wedge, which is pushed up to the places until both its faces touch one.
   * @param {number[][]} places
   * @param {number} share of the screen that they may fill
   */
  fitted(places, share) {
    const { axes } = this;
    /** @type {(direction: number[]) => number} */
    const furthest = (direction) => places.reduce((most, place) => Math.max(most, dot(place, direction)), -Infinity);
    const wedges = this.screen.map((side, axis) => {
      const slope = share * side / 2 / this.focus;
      const [high, low] = [1, -1].map((sign) => furthest(along(along([0, 0, 0], axes[axis], sign), axes[2], slope)));
      return { middle: (high - low) / 2, back: (high + low) / 2 / slope };
    });
    const depth = (furthest(axes[2]) - furthest(along([0, 0, 0], axes[2], -1))) / 2;
    const target = [wedges[0].middle, wedges[1].middle, depth].reduce((sum, mm, i) => along(sum, axes[i], mm), [
      0,
      0,
      0,
    ]);
    return this.with({ target, distance: Math.max(wedges[0].back - depth, wedges[1].back - depth, LEAST_DISTANCE_MM) });
  }
}
