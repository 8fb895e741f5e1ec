// The print in 3D, as it will be in the hand.
import { addCanvas, Drawing } from "../../../../ops/report/canvas.js";
import { h } from "../../../../ops/report/dom.js";
import { drawAim, drawAxes, drawFinding, drawLoadKey, drawSize } from "./annotations.js";
import { along, Camera, dot } from "./camera.js";
import { dotsOf, TONES } from "./dots.js";
import { Flight } from "./flight.js";
import { cornersOf, cubeAround, Frame, grown, hasPlace, middleOf, sidesOf } from "../../../../ops/report/frame.js";
import { distance, followGestures } from "./gestures.js";
import { drawsInSoftware, Renderer } from "./renderer.js";
import { Surfaces } from "./surfaces.js";

/** @typedef {import("../../../../ops/report/words.js").Finding} Finding */

const QUARTER = Math.PI / 2;
/** Yaw and pitch. */
const SIDES = {
  home: [0.5, 0.42],
  front: [0, 0],
  right: [QUARTER, 0],
  back: [2 * QUARTER, 0],
  left: [-QUARTER, 0],
  top: [0, QUARTER],
  below: [0.25, -0.55], // at a slant, since a raft hides all that is straight above it
};
const CAVITY_KINDS = ["trap", "cup", "choked"];
/** For a browser that draws on a GPU, and for one that draws in software. */
const [GPU_TRIANGLES, SOFTWARE_TRIANGLES] = [1_500_000, 300_000];
/** The camera has come to rest once it has not moved for this long. */
const REST_MS = 250;
const MARK_REACH = 14;
const FITTED_SHARE = 0.8;

const NO_WEBGL = "The 3D view needs WebGL 2, which this browser lacks or has switched off. " +
  "The findings, the layers and mending all work without it.";

/**
 * Sends "pick" with `model_mm`, `normal` and `layer`; "finding" with the `finding`; "busy" with `busy`; and "error"
 * with the `error` of a finer surface.
 */
export class ModelView extends Drawing {
  /** @type {Renderer | null} */
  #renderer = null;
  #camera = new Camera();
  #flight = new Flight();
  /** The camera keeps the parts fitted to the screen until the user moves it. */
  #isFitted = true;
  /** @type {number[][][]} Of this print and of the one before an edit, so that comparing them moves nothing. */
  #outlines = [];
  /** @type {{frame: Frame, surfaces: Surfaces} | null} */
  #print = null;
  /** @type {Surfaces | null} Those of the latest show(), which may still be on their way. */
  #latest = null;
  /** @type {Surfaces | null} Those that are being refined, or failed to be. */
  #refining = null;
  #mayRefine = true;
  #restTimer = 0;
  /** @type {Finding[]} */
  #findings = [];
  /** @type {import("./dots.js").Loads | null} */
  #loads = null;
  /** @type {Float32Array | null} */
  #dots = null;
  /** @type {Finding | null} */
  #chosen = null;
  /** @type {Finding | null} */
  #hovered = null;
  /** @type {number | null} */
  #layer = null;
  #showsCavities = true;
  /** @type {string | null} */
  #tool = null;
  /** @type {{at: number[], place: number[]} | null} What the last zoom was aimed at. */
  #anchor = null;
  /** What the picture under the annotations shows, so that it is not drawn again for their sake. */
  #drawn = /** @type {unknown[]} */ ([]);

  /** @param {HTMLElement} host */
  constructor(host) {
    super(host, {
      role: "application",
      "aria-label": "The print in 3D. Arrows turn it, Shift and arrows move it, plus and minus zoom, and 0 fits it.",
    });
    const picture = addCanvas(host, { "aria-hidden": "true" });
    host.append(this.canvas);
    const gl = picture.getContext("webgl2", { antialias: false, depth: false, preserveDrawingBuffer: true });
    this.available = Boolean(gl);
    this.isSlow = !gl || drawsInSoftware(gl);
    /** The budget of the fine surface, and of each close-up. */
    this.triangles = this.isSlow ? SOFTWARE_TRIANGLES : GPU_TRIANGLES;
    if (!gl) {
      const message = h("p", { role: "status" }, NO_WEBGL);
      message.style.cssText = "position: absolute; inset: 0; display: grid; place-content: center; margin: 0; " +
        "padding: 2em; text-align: center; color: var(--faint); background: var(--stage)";
      picture.replaceWith(message);
      this.canvas.remove();
      return;
    }
    this.#renderer = new Renderer(gl);
    // A phone takes the context away when it is short of memory. Preventing the default asks for it back.
    picture.addEventListener("webglcontextlost", (event) => event.preventDefault());
    picture.addEventListener("webglcontextrestored", () => {
      this.#renderer = new Renderer(gl);
      this.#drawn = [];
      this.redraw();
    });
    [this.#camera.yaw, this.#camera.pitch] = SIDES.home;
    this.#listen();
  }

  #listen() {
    followGestures(this.canvas, {
      drag: (by) => this.#move(() => this.#camera.turn(by)),
      pan: (by) => this.#move(() => this.#camera.pan(by)),
      arrow: (by, shifted) => this.#move(() => this.#camera[shifted ? "pan" : "turn"](by.map((sign) => 30 * sign))),
      zoom: (factor, at) => this.zoom(factor, at),
      fit: () => this.fit(),
      tap: (at) => this.#tap(at),
      hover: (at) => this.#hover(at && this.#findingAt(at)),
    });
    this.#hover(null);
  }

  // ---- What is shown ----

  /**
   * Resolves once the first picture is drawn. The print before it stays in sight until then.
   * @param {import("../../../../ops/report/frame.js").PrintFrame} frame
   * @param {import("./surfaces.js").FetchSurface} fetchSurface
   */
  async show(frame, fetchSurface, { keepCamera = false } = {}) {
    if (!this.available) return;
    this.#latest?.close();
    const surfaces = this.#latest = new Surfaces(fetchSurface);
    this.#setBusy(true);
    try {
      await surfaces.start();
    } catch (error) {
      if (surfaces !== this.#latest) return;
      this.#setBusy(false);
      throw error;
    }
    if (surfaces !== this.#latest) return;
    if (!keepCamera) {
      this.#flight.stop();
      [this.#camera.yaw, this.#camera.pitch] = SIDES.home;
      this.#isFitted = true;
    }
    this.#outlines = [surfaces.coarse?.outline() ?? [], keepCamera ? this.#outlines[0] ?? [] : []];
    this.#print = { frame: new Frame(frame), surfaces };
    this.#dots = this.#anchor = null;
    this.drawNow();
    this.#refine();
  }

  clear() {
    this.#latest?.close();
    this.#print =
      this.#latest =
      this.#chosen =
      this.#hovered =
      this.#loads =
      this.#layer =
        null;
    this.setFindings([]);
    this.#setBusy(false);
  }

  /** Low X, Y and Z of the parts, then high; null if nothing is lit. */
  get bounds() {
    const coarse = this.#print?.surfaces.coarse;
    return coarse?.triangles ? coarse.box : null;
  }

  /** @param {Finding[]} findings worst first */
  setFindings(findings) {
    this.#findings = findings;
    this.#dots = this.#hovered = null;
    this.redraw();
  }

  /** @param {import("./dots.js").Loads | null} loads */
  setLoads(loads) {
    this.#loads = loads;
    this.#dots = null;
    this.redraw();
  }

  /** @param {Finding | null} finding */
  select(finding, { fly = false } = {}) {
    this.#chosen = finding && hasPlace(finding) ? finding : null;
    if (fly && this.#chosen && this.#print) this.#flyTo(this.#viewOf(this.#chosen, this.#print));
    else if (fly && finding) this.fit();
    this.redraw();
  }

  /** @param {number | null} layer the last that is shown */
  setLayer(layer) {
    if (layer === this.#layer) return;
    this.#layer = layer;
    this.#stir();
  }

  /** @param {boolean} showsCavities */
  setXray(showsCavities) {
    this.#showsCavities = showsCavities;
    this.redraw();
  }

  /** @param {string | null} tool While there is one, a click picks a place and never a finding. */
  setTool(tool) {
    this.#tool = tool;
    this.#hover(null);
  }

  /** @param {boolean} mayRefine While it is false, only the coarse surface is fetched, which leaves the cores to other work. */
  setRefining(mayRefine) {
    this.#mayRefine = mayRefine;
    this.#refine();
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    this.host.setAttribute("aria-busy", String(busy));
    this.send("busy", { busy });
  }

  async #refine() {
    const surfaces = this.#print?.surfaces;
    if (!surfaces || surfaces !== this.#latest || surfaces === this.#refining) return;
    this.#refining = surfaces;
    try {
      while (surfaces === this.#latest && this.#mayRefine) {
        const step = surfaces.nextStep(this.#camera, this.#cutZ ?? Infinity, this.triangles);
        if (!step) break;
        this.#setBusy(true);
        await step();
        this.redraw();
        if (this.#restTimer) break;
      }
      if (surfaces === this.#refining) this.#refining = null;
    } catch (error) {
      if (surfaces === this.#latest) this.send("error", { error });
    }
    if (surfaces === this.#latest) this.#setBusy(false);
  }

  // ---- The camera ----

  /** Draws a change that may be one of many. Finer surfaces wait until those have stopped. */
  #stir() {
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => {
      this.#restTimer = 0;
      this.redraw();
      if (!this.#flight.isUnderWay) this.#refine();
    }, REST_MS);
    this.redraw();
  }

  /** @param {() => void} change */
  #move(change) {
    this.#flight.stop();
    this.#isFitted = false;
    this.#anchor = null;
    change();
    this.#stir();
  }

  /** @param {Camera} to */
  #flyTo(to, isFitted = false) {
    const turns = Math.round((to.yaw - this.#camera.yaw) / (2 * Math.PI));
    this.#isFitted = false;
    this.#anchor = null;
    this.#flight.start(this.#camera.pose, to.with({ yaw: to.yaw - 2 * Math.PI * turns }).pose, (pose) => {
      this.#camera.pose = pose;
      this.#isFitted = isFitted && !this.#flight.isUnderWay;
      this.#stir();
    });
  }

  /** @param {Camera} camera */
  #fitted(camera) {
    const [x, y] = this.#print?.frame.halfPlate ?? [50, 50];
    return camera.fitted(this.bounds ? this.#outlines.flat() : cornersOf([-x, -y, 0, x, y, 0]), FITTED_SHARE);
  }

  fit() {
    this.#flyTo(this.#fitted(this.#camera), true);
  }

  /** @param {keyof SIDES} side */
  look(side) {
    const [yaw, pitch] = SIDES[side];
    this.#flyTo(this.#fitted(this.#camera.with({ yaw, pitch })), true);
  }

  /**
   * @param {number} factor
   * @param {number[]} [at] on the screen
   */
  zoom(factor, at = [this.width / 2, this.height / 2]) {
    const camera = this.#camera;
    const direction = camera.directionThrough(at);
    const anchor = this.#anchor && distance(this.#anchor.at, at) < MARK_REACH ? this.#anchor : {
      at,
      place: this.#hitAt(at)?.place ?? along(camera.eye, direction, camera.distance),
    };
    this.#move(() => {
      // The target moves to the anchor's depth, which changes no pixel, so that turning then circles what is in sight.
      const depth = dot(along(camera.eye, anchor.place, -1), camera.axes[2]);
      Object.assign(camera, { target: along(camera.eye, camera.axes[2], -depth), distance: depth });
      camera.zoom(factor, anchor.place);
    });
    this.#anchor = anchor;
  }

  /**
   * A camera that has a finding in sight, from the nearest side on which the fewest walls hide it.
   * @param {Finding} finding
   * @param {{frame: Frame, surfaces: Surfaces}} print
   */
  #viewOf(finding, { frame, surfaces: { coarse } }) {
    const box = frame.box(finding.body_box ?? finding.box, finding);
    const size = Math.max(...sidesOf(box));
    if (CAVITY_KINDS.includes(finding.kind)) {
      const around = cornersOf(cubeAround(middleOf(box), Math.max(size, 5) / 2));
      return this.#camera.with({ pitch: SIDES.home[1] }).fitted(around, 0.7);
    }
    const place = frame.place(finding.point, finding.show_layer);
    const reach = Math.min(Math.max(finding.kind === "island" ? Math.min(size, 10) : size / 2, 4), 40);
    const { distance } = this.#camera.fitted(cornersOf(cubeAround(place, reach)), 1);
    const cameras = [-0.25, 0, 0.3].flatMap((pitch) =>
      [0, 1, -1, 2, -2, 3, -3, 4].map((eighths) =>
        this.#camera.with({ target: place, distance, pitch, yaw: this.#camera.yaw + eighths * QUARTER / 2 })
      )
    );
    const aims = [place, ...(finding.contacts ?? []).slice(0, 1).map(({ point, layer }) => frame.place(point, layer))];
    const walls = cameras.map(({ eye }) => aims.reduce((sum, aim) => sum + (coarse?.hindrance(eye, aim) ?? 0), 0));
    return cameras[walls.indexOf(Math.min(...walls))];
  }

  // ---- Pointing ----

  get #cutZ() {
    const frame = this.#print?.frame;
    if (!frame || this.#layer === null || this.#layer >= frame.tops.length - 1) return null;
    return frame.top(this.#layer) - (frame.top(this.#layer) - frame.bottom(this.#layer)) / 4;
  }

  /** @param {number[]} at */
  #hitAt(at) {
    return this.#print?.surfaces.hit(this.#camera.eye, this.#camera.directionThrough(at), this.#cutZ ?? Infinity);
  }

  /** @param {number[]} at */
  #findingAt(at) {
    const frame = this.#print?.frame;
    if (!frame || this.#tool) return null;
    const project = this.#camera.projection();
    let [nearest, reach] = [/** @type {Finding | null} */ (null), MARK_REACH];
    for (const finding of this.#findings) {
      if (!hasPlace(finding) || finding.show_layer > (this.#layer ?? Infinity)) continue;
      const seen = project(frame.place(finding.point, finding.show_layer));
      if (seen[2] > 0 && distance(seen, at) < reach) [nearest, reach] = [finding, distance(seen, at)];
    }
    return nearest;
  }

  /** @param {Finding | null} finding */
  #hover(finding) {
    this.canvas.style.cursor = this.#tool ? "crosshair" : finding ? "pointer" : "grab";
    if (finding !== this.#hovered) this.redraw();
    this.#hovered = finding;
  }

  /** @param {number[]} at */
  #tap(at) {
    const finding = this.#findingAt(at);
    if (finding) return this.send("finding", { finding });
    const hit = this.#hitAt(at);
    if (!hit) return;
    this.send("pick", { model_mm: hit.place, normal: hit.normal, layer: this.#print?.frame.layerAt(hit.place[2]) });
  }

  // ---- Drawing ----

  /** @returns {import("./renderer.js").Scene} */
  #scene() {
    const [frame, surfaces, chosen] = [this.#print?.frame, this.#print?.surfaces, this.#chosen];
    const isHurried = this.isSlow && this.#restTimer !== 0;
    const whole = (isHurried ? null : surfaces?.fine) ?? surfaces?.coarse ?? null;
    const box = frame && chosen && grown(frame.box(chosen.body_box ?? chosen.box, chosen), Number(whole?.cellMm) / 2);
    const tone = (/** @type {string} */ name) => this.rgb(name).map((value) => value / 255);
    const colours = ["model", "added", "removed", "cut", "cavity", "stage", "plate", "grid"];
    return {
      camera: this.#camera,
      density: this.density,
      whole,
      closeUp: (isHurried ? null : surfaces?.closeUp) ?? null,
      kept: [surfaces?.coarse, surfaces?.fine, surfaces?.closeUp?.surface].flatMap((surface) => surface ?? []),
      dots: this.#dots ??= frame ? dotsOf(frame, this.#findings, this.#loads) : new Float32Array(),
      cutZ: this.#cutZ,
      showsCavities: this.#showsCavities,
      chosenSolid: box && chosen.kind === "island" ? box : null,
      chosenCavity: box && CAVITY_KINDS.includes(chosen.kind) ? box : null,
      style: {
        ...Object.fromEntries(colours.map((name) => [`${name}Colour`, tone(name)])),
        chosenColour: TONES[chosen?.severity ?? "note"],
        halfPlate: frame?.halfPlate ?? [-1e9, -1e9],
      },
    };
  }

  draw() {
    if (!this.#renderer) return;
    this.#camera.screen = [this.width, this.height];
    if (this.#isFitted) this.#camera = this.#fitted(this.#camera);
    const scene = this.#scene();
    const { whole, closeUp, dots, kept: _, ...rest } = scene;
    const drawn = [whole, closeUp, dots, JSON.stringify(rest)];
    if (drawn.some((part, i) => part !== this.#drawn[i])) this.#renderer.draw(scene);
    this.#drawn = drawn;
    if (!this.#print) return void delete this.host.dataset.drawn;
    this.host.dataset.drawn = String((whole?.triangles ?? 0) + (closeUp?.surface.triangles ?? 0));
    this.#annotate(this.#print.frame);
  }

  /** @param {Frame} frame */
  #annotate(frame) {
    drawAxes(this, this.#camera);
    const whole = this.#print?.surfaces.fine ?? this.#print?.surfaces.coarse;
    if (!whole?.triangles) this.label("No solid was found to draw", Infinity, Infinity, "faint");
    else if (frame.hasScale) drawSize(this, whole);
    if (this.#loads?.contacts.length) drawLoadKey(this);
    for (const finding of new Set([this.#chosen, this.#hovered])) {
      const seen = finding && this.#camera.projection()(frame.place(finding.point, finding.show_layer));
      if (seen && seen[2] > 0) drawFinding(this, finding, seen);
    }
    if (this.#tool && this.canvas.matches(":focus-visible")) drawAim(this);
  }
}
