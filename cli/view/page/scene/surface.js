// The triangles of a print, in the bytes that ops/surface/surface.h describes.
import { along, cross, dot, unit } from "./camera.js";
import { sidesOf } from "../../../../ops/report/frame.js";

const HEADER_BYTES = 56;
export const VERTEX_BYTES = 12;

export class Surface {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    const words = new Uint32Array(bytes, 0, HEADER_BYTES / 4);
    const numbers = Array.from(new Float32Array(bytes, 16, 9));
    this.vertexCount = words[1];
    this.outerTriangles = words[2];
    this.cavityTriangles = words[3];
    this.triangles = this.outerTriangles + this.cavityTriangles;
    this.box = numbers.slice(0, 6);
    this.cellMm = Math.max(...numbers.slice(6));
    this.isFinest = words[13] !== 0;
    this.vertices = new Uint16Array(bytes, HEADER_BYTES, this.vertexCount * VERTEX_BYTES / 2);
    this.indices = new Uint32Array(bytes, HEADER_BYTES + this.vertices.byteLength, 3 * this.triangles);
    this.unitMm = sidesOf(this.box).map((side) => side / 0xFFFF);
  }

  /** @param {number} vertex */
  #place(vertex) {
    return this.unitMm.map((mm, axis) => this.box[axis] + mm * this.vertices[vertex * VERTEX_BYTES / 2 + axis]);
  }

  /** The places of a few thousand vertices, which are enough to fit a camera to. */
  outline() {
    const stride = Math.ceil(this.vertexCount / 4000);
    return Array.from({ length: Math.ceil(this.vertexCount / stride) }, (_, i) => this.#place(i * stride));
  }

  /**
   * How far each vertex lies from `origin`, along `direction`.
   * @param {number[]} origin
   * @param {number[]} direction
   */
  #offsets(origin, direction) {
    const [x, y, z] = this.unitMm.map((mm, axis) => mm * direction[axis]);
    const base = dot(along(this.box.slice(0, 3), origin, -1), direction);
    const { vertices } = this;
    const offsets = new Float32Array(this.vertexCount);
    for (let i = 0, at = 0; i < offsets.length; i++, at += VERTEX_BYTES / 2) {
      offsets[i] = base + x * vertices[at] + y * vertices[at + 1] + z * vertices[at + 2];
    }
    return offsets;
  }

  /**
   * Where a ray passes through the surface, nearest first. Seen along the ray, it is the point (0, 0), and it passes
   * through the triangles that have this point on the same side of all their edges.
   * @param {number[]} origin
   * @param {number[]} direction of length 1
   */
  crossings(origin, direction) {
    const across = unit(cross(direction, Math.abs(direction[2]) < 0.9 ? [0, 0, 1] : [1, 0, 0]));
    const [u, v] = [across, cross(direction, across)].map((axis) => this.#offsets(origin, axis));
    const { indices } = this;
    const found = [];
    for (let i = 0; i < indices.length; i += 3) {
      const a = indices[i], b = indices[i + 1], c = indices[i + 2];
      const ab = u[a] * v[b] - u[b] * v[a], bc = u[b] * v[c] - u[c] * v[b], ca = u[c] * v[a] - u[a] * v[c];
      if (ab * bc < 0 || ab * ca < 0 || bc * ca < 0 || ab + bc + ca === 0) continue;
      const [first, second, third] = [a, b, c].map((vertex) => this.#place(vertex));
      const normal = unit(cross(along(second, first, -1), along(third, first, -1)));
      const distance = dot(along(first, origin, -1), normal) / dot(direction, normal);
      if (distance > 0) found.push({ distance, normal, place: along(origin, direction, distance) });
    }
    return found.sort((one, other) => one.distance - other.distance);
  }

  /**
   * How many walls hide a place from the eye, and a half more if one behind it makes it harder to see. Walls within a
   * few cells are its own.
   * @param {number[]} eye
   * @param {number[]} place
   */
  hindrance(eye, place) {
    const sight = along(place, eye, -1);
    const gaps = this.crossings(eye, unit(sight)).map(({ distance }) =>
      (Math.hypot(...sight) - distance) / this.cellMm
    );
    return gaps.filter((cells) => cells > 1.5).length + (gaps.some((cells) => cells < -6) ? 0.5 : 0);
  }
}
