// Draws one frame of the 3D view. The parts and the cap of their cut go into a multisampled buffer. That is shaded by
// its depths and put over the plate. Cavities and dots come last, so that they show through the walls.
import { along, dot } from "./camera.js";
import { cornersOf, grown } from "../../../../ops/report/frame.js";
import { Program } from "./program.js";
import { PRELUDE, PROGRAMS } from "./shaders.js";
import { VERTEX_BYTES } from "./surface.js";

/** @typedef {import("./surface.js").Surface} Surface */
/** @typedef {import("./program.js").Uniforms} Uniforms */

/**
 * @typedef {object} Scene
 * @property {import("./camera.js").Camera} camera
 * @property {number} density
 * @property {Surface | null} whole
 * @property {{surface: Surface, box: number[]} | null} closeUp replaces `whole` within its box
 * @property {Surface[]} kept is not drawn now, but should stay on the GPU
 * @property {Float32Array} dots DOT_NUMBERS for each, as the dots' vertex shader takes them
 * @property {number | null} cutZ
 * @property {boolean} showsCavities
 * @property {number[] | null} chosenSolid a box, within which `chosenColour` is used
 * @property {number[] | null} chosenCavity
 * @property {Uniforms} style the colours and `halfPlate`
 */

const DOT_NUMBERS = 9;
const NOWHERE = [1, 1, 1, 0, 0, 0];
const UNCUT_Z = 1e9;
const SHADE_PIXELS = 22;

/** @param {WebGL2RenderingContext} gl */
export function drawsInSoftware(gl) {
  // Chromium and Safari give this stand-in, and the real name through an extension that Firefox has retired.
  const names = gl.getParameter(gl.RENDERER) === "WebKit WebGL" && gl.getExtension("WEBGL_debug_renderer_info");
  return /swiftshader|llvmpipe|basic render/i.test(
    gl.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : gl.RENDERER),
  );
}

export class Renderer {
  /** @type {Map<string, Program>} */
  #programs = new Map();
  /** @type {Map<Surface | Float32Array, {array: WebGLVertexArrayObject | null, buffers: (WebGLBuffer | null)[]}>} */
  #uploads = new Map();
  #size = [0, 0];

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.multisampled = gl.createFramebuffer();
    this.resolved = gl.createFramebuffer();
    this.targets = [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH24_STENCIL8, gl.DEPTH_STENCIL_ATTACHMENT]].map((
      [format, attachment],
    ) => ({ format, attachment, samples: gl.createRenderbuffer(), texture: gl.createTexture() }));
  }

  /**
   * Programs are compiled when they are first needed, which shortens the wait for the first picture.
   * @param {keyof PROGRAMS} name
   * @param {Uniforms} uniforms
   */
  #use(name, uniforms) {
    const program = this.#programs.get(name) ?? new Program(this.gl, PROGRAMS[name].map((text) => PRELUDE + text));
    this.#programs.set(name, program);
    program.use(uniforms);
  }

  /** @param {number[]} size in device pixels */
  #resize([width, height]) {
    const { gl } = this;
    if (width === this.#size[0] && height === this.#size[1]) return;
    this.#size = [gl.canvas.width, gl.canvas.height] = [width, height];
    this.targets.forEach((target, unit) => {
      gl.bindRenderbuffer(gl.RENDERBUFFER, target.samples);
      gl.renderbufferStorageMultisample(gl.RENDERBUFFER, 4, target.format, width, height);
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.multisampled);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, target.attachment, gl.RENDERBUFFER, target.samples);
      gl.deleteTexture(target.texture);
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, target.texture = gl.createTexture());
      gl.texStorage2D(gl.TEXTURE_2D, 1, target.format, width, height);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
        gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
      }
      for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
        gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
      }
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.resolved);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, target.attachment, gl.TEXTURE_2D, target.texture, 0);
    });
    gl.viewport(0, 0, width, height);
  }

  /**
   * Binds a surface or the dots, which are sent to the GPU the first time.
   * @param {Surface | Float32Array} source
   */
  #bind(source) {
    const { gl } = this;
    const known = this.#uploads.get(source);
    if (known) return gl.bindVertexArray(known.array);
    const array = gl.createVertexArray();
    gl.bindVertexArray(array);
    const isDots = source instanceof Float32Array;
    const buffers = (isDots ? [source] : [source.vertices, source.indices]).map((data, i) => {
      const [buffer, target] = [gl.createBuffer(), i ? gl.ELEMENT_ARRAY_BUFFER : gl.ARRAY_BUFFER];
      gl.bindBuffer(target, buffer);
      gl.bufferData(target, data, gl.STATIC_DRAW);
      return buffer;
    });
    const attributes = isDots
      ? [[4, gl.FLOAT, 0], [3, gl.FLOAT, 16], [2, gl.FLOAT, 28]]
      : [[4, gl.UNSIGNED_SHORT, 0], [1, gl.SHORT, 6], [4, gl.BYTE, 8]];
    attributes.forEach(([count, type, offset], location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, count, type, !isDots, isDots ? 4 * DOT_NUMBERS : VERTEX_BYTES, offset);
    });
    this.#uploads.set(source, { array, buffers });
  }

  /** @param {unknown[]} wanted */
  #releaseAllBut(wanted) {
    for (const [source, { array, buffers }] of this.#uploads) {
      if (wanted.includes(source)) continue;
      this.gl.deleteVertexArray(array);
      for (const buffer of buffers) this.gl.deleteBuffer(buffer);
      this.#uploads.delete(source);
    }
  }

  /**
   * @param {keyof PROGRAMS} program
   * @param {Surface} surface
   * @param {Uniforms} uniforms
   */
  #drawSurface(program, surface, uniforms, first = 0) {
    this.#use(program, { ...uniforms, bounds: surface.box });
    this.#bind(surface);
    this.gl.drawElements(this.gl.TRIANGLES, 3 * (surface.triangles - first), this.gl.UNSIGNED_INT, 12 * first);
  }

  /**
   * @param {keyof PROGRAMS} program
   * @param {Uniforms} uniforms
   */
  #drawRectangle(program, uniforms) {
    this.#use(program, uniforms);
    this.gl.bindVertexArray(null);
    this.gl.drawArrays(this.gl.TRIANGLE_STRIP, 0, 4);
  }

  /**
   * The surface is closed. So a ray that meets the cut within the solid leaves the surface below the cut once more
   * often than it enters. The stencil counts that.
   * @param {Surface} surface
   * @param {Uniforms} uniforms
   */
  #drawCap(surface, uniforms) {
    const { gl } = this;
    gl.clear(gl.STENCIL_BUFFER_BIT);
    gl.enable(gl.STENCIL_TEST);
    gl.disable(gl.CULL_FACE);
    gl.disable(gl.DEPTH_TEST);
    gl.colorMask(false, false, false, false);
    gl.stencilFunc(gl.ALWAYS, 0, 0xFF);
    gl.stencilOpSeparate(gl.FRONT, gl.KEEP, gl.KEEP, gl.DECR_WRAP);
    gl.stencilOpSeparate(gl.BACK, gl.KEEP, gl.KEEP, gl.INCR_WRAP);
    this.#drawSurface("belowCut", surface, uniforms);
    gl.enable(gl.DEPTH_TEST);
    gl.colorMask(true, true, true, true);
    gl.stencilFunc(gl.NOTEQUAL, 0, 0xFF);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.KEEP);
    this.#drawRectangle("cap", { ...uniforms, bounds: surface.box });
    gl.disable(gl.STENCIL_TEST);
  }

  /**
   * @param {Scene} scene
   * @param {Uniforms} common
   */
  #drawParts({ whole, closeUp, cutZ, camera, chosenSolid }, common) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.multisampled);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.disable(gl.BLEND);
    gl.enable(gl.DEPTH_TEST);
    for (const surface of [whole, closeUp?.surface]) {
      if (!whole || !surface?.triangles) continue;
      const isCloseUp = surface !== whole;
      // The two surfaces overlap by a cell, which hides the seam between them.
      const box = closeUp ? grown(closeUp.box, isCloseUp ? -closeUp.surface.cellMm : -2 * whole.cellMm) : NOWHERE;
      const uniforms = { ...common, isCloseUp, closeUp: box, chosen: chosenSolid ?? NOWHERE };
      gl.enable(gl.CULL_FACE);
      this.#drawSurface("solid", surface, uniforms);
      if (cutZ !== null && camera.eye[2] > cutZ) this.#drawCap(surface, uniforms);
    }
    const [width, height] = this.#size;
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.resolved);
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT, gl.NEAREST);
  }

  /** @param {Scene} scene */
  #uniformsOf({ camera, density, whole, closeUp, cutZ, style }) {
    const { eye, axes, focus, screen, distance } = camera;
    const depths = cornersOf(whole?.box ?? NOWHERE).map((corner) => dot(along(eye, corner, -1), axes[2]));
    return {
      ...style,
      eye,
      axes: axes.flat(),
      focus,
      density,
      lens: screen.map((side) => 2 * focus / side),
      depthRange: [Math.max(0.9 * Math.min(...depths), distance / 50), 1.5 * Math.max(...depths, distance)],
      cutZ: cutZ ?? UNCUT_Z,
      cellMm: (closeUp?.surface ?? whole)?.cellMm ?? 0,
      shadeReach: SHADE_PIXELS / focus,
      picture: 0,
      depths: 1,
    };
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { gl } = this;
    const { whole, dots } = scene;
    this.#releaseAllBut([whole, dots, ...scene.kept]);
    this.#resize(scene.camera.screen.map((side) => Math.round(side * scene.density)));
    const uniforms = this.#uniformsOf(scene);
    this.#drawParts(scene, uniforms);

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.DEPTH_TEST);
    gl.disable(gl.CULL_FACE);
    this.#drawRectangle("stage", uniforms);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    if (whole?.cavityTriangles && scene.showsCavities) {
      this.#drawSurface("cavity", whole, { ...uniforms, chosen: scene.chosenCavity ?? NOWHERE }, whole.outerTriangles);
    }
    if (!dots.length) return;
    this.#use("dot", uniforms);
    this.#bind(dots);
    gl.drawArrays(gl.POINTS, 0, dots.length / DOT_NUMBERS);
  }
}
