// One layer from above, as the part will be in the hand, from the whole plate down to single pixels.
import { clamp, Drawing, roundStep } from "../../../../ops/report/canvas.js";
import { figure, kindName } from "../../../../ops/report/words.js";
import { cssOf, drawAim } from "./annotations.js";
import { TONES } from "./dots.js";
import { Flight } from "./flight.js";
import { Frame, hasPlace, middleOf, sidesOf, united } from "../../../../ops/report/frame.js";
import { followGestures } from "./gestures.js";
import { paintRuns, Runs } from "./runs.js";

/** @typedef {import("../../../../ops/report/words.js").Finding} Finding */

/** How many CSS pixels a pixel of the layer takes: at most, for its borders to show, and for its grey to be written. */
const [LARGEST_PIXEL, BORDERED_PIXEL, NUMBERED_PIXEL] = [80, 9, 30];
/** In CSS pixels. */
const LEAST_OUTLINE = 16;
const FITTED_SHARE = 0.88;

/**
 * Sends "hover" and "pick" with a `pixel`, its `model_mm`, `layer` and greys; "finding" with the `finding`; "stroke"
 * with `layer`, `points`, `points_mm`, `radius_px` and `erase`; and "step" with how many layers to go `by`.
 */
export class LayerView extends Drawing {
  #frame = new Frame({ width: 1, height: 1, pixel_mm: [0, 0], mirror: null, z_mm: [0] });
  /** @type {{index: number, runs: Runs, below?: Runs, before?: Runs} | null} */
  #layer = null;
  /** The place in the middle of the canvas, and CSS pixels to a millimetre. */
  #middle = [0, 0];
  #scale = 1;
  #flight = new Flight();
  /** @type {(() => number[]) | null} Gives the pose that was asked for while the view was hidden. */
  #waiting = null;
  /** The parts stay fitted to the screen until the user moves them. */
  #isFitted = true;
  /** @type {number[] | null} */
  #bounds = null;
  /** @type {number[] | null} Around all that was lit in the layers so far. */
  #litBounds = null;
  /** @type {Finding[]} */
  #findings = [];
  /** @type {Finding | null} */
  #chosen = null;
  /** @type {string | null} */
  #tool = null;
  #radius = 4;
  /** @type {number[] | null} */
  #pointer = null;
  /** @type {number[][]} The pixels of the stroke that is being drawn, or that waits for its result. */
  #stroke = [];
  #isStroking = false;
  /** The layer's picture, which is kept while only the pointer moves. */
  #picture = { canvas: document.createElement("canvas"), layer: /** @type {unknown} */ (null), view: "" };

  /** @param {HTMLElement} host */
  constructor(host) {
    super(host, {
      role: "application",
      "aria-label": "One layer. Arrows move it, plus and minus zoom, 0 fits it, and Page Up and Down change the layer.",
    });
    followGestures(this.canvas, {
      drag: (by, at, from) => (this.#paints ? this.#extendStroke(from, at) : this.#pan(by)),
      end: (completed) => this.#endStroke(completed),
      pan: (by) => this.#pan(by),
      arrow: (by, shifted) => this.#pan(by.map((sign) => -sign * (shifted ? 4 : 40))),
      zoom: (factor, at) => this.zoom(factor, at),
      fit: () => this.fit(),
      tap: (at) => this.#tap(at),
      hover: (at) => this.#hover(at),
      step: (by) => this.send("step", { by }),
    });
    this.setTool(null);
  }

  // ---- What is shown ----

  /** @param {import("../../../../ops/report/frame.js").PrintFrame} frame */
  setFrame(frame, { keepCamera = false } = {}) {
    this.#frame = new Frame(frame);
    if (!keepCamera) {
      this.#flight.stop();
      this.#layer =
        this.#bounds =
        this.#litBounds =
        this.#chosen =
          null;
      this.#isFitted = true;
    }
    this.redraw();
  }

  /** @param {number[] | null} box what fit() shows, as ModelView's `bounds` */
  setBounds(box) {
    this.#bounds = box;
    this.redraw();
  }

  /**
   * @param {number} index
   * @param {{runs: ArrayBuffer, below?: ArrayBuffer | null, before?: ArrayBuffer | null}} layers
   *   It is compared with itself `before` an edit, or else with the layer `below`.
   */
  setLayer(index, layers) {
    const runs = new Runs(layers.runs);
    const [below, before] = [layers.below, layers.before].map((bytes) => bytes ? new Runs(bytes) : undefined)
      .map((other) => (other?.width === runs.width && other.height === runs.height ? other : undefined));
    this.#layer = { index, runs, below, before };
    if (!this.#isStroking) this.#stroke = [];
    const lit = this.#bounds ? null : runs.litBox();
    if (lit) this.#litBounds = united(this.#frame.box(lit), this.#litBounds ?? this.#frame.box(lit));
    this.redraw();
  }

  /** @param {Finding[]} findings worst first */
  setFindings(findings) {
    this.#findings = findings.filter(hasPlace);
    this.redraw();
  }

  /** @param {Finding | null} finding */
  select(finding, { fly = false } = {}) {
    this.#chosen = finding && hasPlace(finding) ? finding : null;
    if (fly && this.#chosen) {
      const box = this.#frame.box(this.#chosen.box);
      this.#flyTo(box, 0.55, 100 * Math.max(...this.#frame.pitch));
    } else if (fly && finding) this.fit();
    this.redraw();
  }

  /** @param {string | null} tool "brush" and "erase" paint. With any tool, a click never chooses a finding. */
  setTool(tool, { radius_px = this.#radius } = {}) {
    [this.#tool, this.#radius, this.#stroke] = [tool, radius_px, []];
    this.#hover(this.#pointer);
  }

  // ---- The camera ----

  get #plate() {
    return this.#frame.box([0, 0, ...this.#frame.pixels]);
  }

  get #parts() {
    return this.#bounds ?? this.#litBounds ?? this.#plate;
  }

  /** @param {number} scale */
  #allowed(scale) {
    const [x, y] = sidesOf(this.#plate);
    const least = Math.min(this.width / x, this.height / y) / 2;
    return clamp(scale, least, Math.max(LARGEST_PIXEL / Math.min(...this.#frame.pitch), least));
  }

  /**
   * The middle and the scale at which a box fills `share` of the canvas.
   * @param {number[]} box
   * @param {number} share
   */
  #poseFor(box, share, leastSideMm = 0) {
    const [x, y] = sidesOf(box).map((side) => Math.max(side / share, leastSideMm));
    return [...middleOf(box).slice(0, 2), Math.log(this.#allowed(Math.min(this.width / x, this.height / y)))];
  }

  /** @param {number[]} pose */
  #setPose([x, y, logScale]) {
    [this.#middle, this.#scale] = [[x, y], Math.exp(logScale)];
  }

  /**
   * @param {number[]} box
   * @param {number} share
   */
  #flyTo(box, share, leastSideMm = 0) {
    this.#isFitted = box === this.#parts;
    // A view that is hidden has no size yet, so it goes there when it is next drawn.
    this.#waiting = this.measure() ? null : () => this.#poseFor(box, share, leastSideMm);
    if (this.#waiting) return;
    this.#flight.start([...this.#middle, Math.log(this.#scale)], this.#poseFor(box, share, leastSideMm), (pose) => {
      this.#setPose(pose);
      this.redraw();
    });
  }

  fit() {
    this.#flyTo(this.#parts, FITTED_SHARE);
  }

  fitPlate() {
    this.#flyTo(this.#plate, 0.96);
  }

  /** @param {number[]} by CSS pixels */
  #pan([x, y]) {
    this.#flight.stop();
    this.#isFitted = false;
    const wanted = [this.#middle[0] - x / this.#scale, this.#middle[1] + y / this.#scale];
    this.#middle = this.#frame.halfPlate.map((half, axis) => clamp(wanted[axis], -half, half));
    this.#pointer = null;
    this.redraw();
  }

  /**
   * @param {number} factor
   * @param {number[]} [at] the point of the canvas that stays where it is
   */
  zoom(factor, at) {
    const anchor = at ?? [this.width / 2, this.height / 2];
    const pixel = this.#pixelAt(anchor);
    this.#scale = this.#allowed(this.#scale * factor);
    this.#pan(this.#onScreen(pixel).map((value, axis) => anchor[axis] - value));
    this.#pointer = at ?? null;
  }

  /** @param {number[]} at on the canvas */
  #pixelAt([x, y]) {
    const [across, up] = [(x - this.width / 2) / this.#scale, (this.height / 2 - y) / this.#scale];
    return this.#frame.toPixel([this.#middle[0] + across, this.#middle[1] + up]);
  }

  /** @param {number[]} pixel */
  #onScreen(pixel) {
    const [x, y] = this.#frame.toModel(pixel).map((mm, axis) => (mm - this.#middle[axis]) * this.#scale);
    return [this.width / 2 + x, this.height / 2 - y];
  }

  /**
   * The left, top, width and height of some pixels on the canvas.
   * @param {number[]} box
   * @returns {[number, number, number, number]}
   */
  #rectangleOf([x, y, width, height], margin = 0, leastSide = 0) {
    const middle = this.#onScreen([x + width / 2, y + height / 2]);
    const [across, down] = [width, height]
      .map((pixels, axis) => Math.max(pixels * this.#frame.pitch[axis] * this.#scale + 2 * margin, leastSide));
    return [middle[0] - across / 2, middle[1] - down / 2, across, down];
  }

  // ---- Pointing ----

  get #paints() {
    return this.#tool === "brush" || this.#tool === "erase";
  }

  /** Those that reach this layer, worst first. */
  get #present() {
    const index = this.#layer?.index ?? -1;
    return this.#findings.filter((finding) => finding.first_layer <= index && index <= finding.last_layer);
  }

  /** @param {Finding} finding An island's `box` is that of its first layer alone. */
  #outlineOf(finding) {
    const box = this.#layer?.index === finding.show_layer ? finding.box : finding.body_box ?? finding.box;
    return this.#rectangleOf(box, 4, LEAST_OUTLINE);
  }

  /** @param {number[]} at The smallest there, since one may lie within another. */
  #findingAt([x, y]) {
    if (this.#tool) return undefined;
    return this.#present.map((finding) => ({ finding, outline: this.#outlineOf(finding) }))
      .filter(({ outline: [left, top, width, height] }) =>
        x >= left && x <= left + width && y >= top && y <= top + height
      )
      .sort((one, other) => one.outline[2] * one.outline[3] - other.outline[2] * other.outline[3])[0]?.finding;
  }

  /** @param {number[] | null} at */
  #reading(at) {
    const pixel = at && this.#pixelAt(at).map(Math.floor);
    if (!this.#layer || !pixel) return null;
    const { index, runs, below, before } = this.#layer;
    if (!(pixel[0] >= 0 && pixel[0] < runs.width && pixel[1] >= 0 && pixel[1] < runs.height)) return null;
    const greys = { grey: runs.grey(pixel), below: below?.grey(pixel), before: before?.grey(pixel) };
    return { pixel, layer: index, model_mm: this.#frame.place(pixel, index), ...greys };
  }

  /** @param {number[] | null} at */
  #hover(at) {
    if (at || this.#pointer) this.send("hover", this.#reading(at));
    this.#pointer = at;
    this.canvas.style.cursor = at && this.#findingAt(at) ? "pointer" : "crosshair";
    this.redraw();
  }

  /** @param {number[]} at */
  #tap(at) {
    this.#hover(at);
    const [finding, reading] = [this.#findingAt(at), this.#reading(at)];
    if (this.#paints && reading) {
      this.#extendStroke(at, at);
      this.#endStroke(true);
    } else if (finding && finding !== this.#chosen) this.send("finding", { finding });
    else if (reading) this.send("pick", reading);
  }

  /**
   * @param {number[]} from
   * @param {number[]} at
   */
  #extendStroke(from, at) {
    if (!this.#isStroking) this.#stroke = [];
    for (const point of this.#isStroking ? [at] : [from, at]) {
      const pixel = this.#pixelAt(point).map((value, axis) =>
        clamp(Math.floor(value), 0, this.#frame.pixels[axis] - 1)
      );
      if (String(pixel) !== String(this.#stroke.at(-1))) this.#stroke.push(pixel);
    }
    this.#isStroking = true;
    this.#hover(at);
  }

  /** @param {boolean} completed */
  #endStroke(completed) {
    if (!this.#isStroking) return;
    this.#isStroking = false;
    if (completed && this.#layer) {
      const [layer, points] = [this.#layer.index, this.#stroke];
      const points_mm = points.map((pixel) => this.#frame.place(pixel, layer));
      this.send("stroke", { layer, points, points_mm, radius_px: this.#radius, erase: this.#tool === "erase" });
    } else this.#stroke = [];
    this.redraw();
  }

  // ---- Drawing ----

  draw() {
    const { pen } = this;
    if (this.#waiting) this.#setPose(this.#waiting());
    else if (this.#isFitted && !this.#flight.isUnderWay) this.#setPose(this.#poseFor(this.#parts, FITTED_SHARE));
    this.#waiting = null;
    pen.fillStyle = this.colour("stage");
    pen.fillRect(0, 0, this.width, this.height);
    if (!this.#layer) return void delete this.host.dataset.drawn;
    const { index, runs, below, before } = this.#layer;
    const plate = this.#rectangleOf([0, 0, runs.width, runs.height]);
    Object.assign(pen, { fillStyle: this.colour("unlit"), strokeStyle: this.colour("grid") }).fillRect(...plate);
    pen.strokeRect(...plate);
    this.#drawRuns(runs, before ?? below ?? runs, before ? "removed" : "below");
    this.#drawPixels(runs);
    this.#drawFindings(index);
    this.#drawBrush();
    if (this.#tool && this.canvas.matches(":focus-visible")) drawAim(this);
    this.#drawReadings();
    this.host.dataset.drawn = String(index);
  }

  /**
   * @param {Runs} runs
   * @param {Runs} other
   * @param {string} otherColour
   */
  #drawRuns(runs, other, otherColour) {
    const origin = this.#pixelAt([0, 0]);
    const step = this.#pixelAt([1, 1]).map((value, axis) => (value - origin[axis]) / this.density);
    const colours = ["lit", "fresh", otherColour].map((name) => this.rgb(name));
    const { width, height } = this.canvas;
    const [picture, view] = [this.#picture, JSON.stringify([origin, step, colours, width, height])];
    if (picture.layer !== this.#layer || picture.view !== view) {
      const dots = new ImageData(width, height);
      paintRuns(dots, runs, other, { origin, step }, colours);
      Object.assign(picture.canvas, { width, height }).getContext("2d")?.putImageData(dots, 0, 0);
      Object.assign(picture, { layer: this.#layer, view });
    }
    this.pen.drawImage(picture.canvas, 0, 0, width / this.density, height / this.density);
  }

  /**
   * The borders of the pixels, and the greys of those that are neither black nor white.
   * @param {Runs} runs
   */
  #drawPixels(runs) {
    const { pen } = this;
    const size = Math.min(...this.#frame.pitch) * this.#scale;
    if (size < BORDERED_PIXEL) return;
    const corners = [this.#pixelAt([0, 0]), this.#pixelAt([this.width, this.height])];
    const [[left, right], [top, bottom]] = [runs.width, runs.height].map((side, axis) => {
      const [low, high] = corners.map((corner) => clamp(corner[axis], 0, side)).sort((a, b) => a - b);
      return [Math.floor(low), Math.ceil(high)];
    });
    const [x0, y0, width, height] = this.#rectangleOf([left, top, right - left, bottom - top]);
    pen.fillStyle = "rgb(128 128 128 / 0.22)";
    for (let x = left; x <= right; x++) pen.fillRect(Math.round(this.#onScreen([x, 0])[0]), y0, 1, height);
    for (let y = top; y <= bottom; y++) pen.fillRect(x0, Math.round(this.#onScreen([0, y])[1]), width, 1);
    if (size < NUMBERED_PIXEL) return;
    pen.textAlign = "center";
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const [grey, [across, down]] = [runs.grey([x, y]), this.#onScreen([x + 0.5, y + 0.5])];
        pen.fillStyle = grey > 150 ? "#000" : "#fff";
        if (grey > 0 && grey < 255) pen.fillText(String(grey), across, down);
      }
    }
  }

  /** @param {number} layer */
  #drawFindings(layer) {
    const { pen } = this;
    const present = this.#present.reverse();
    const named = [present.find(({ id }) => id === this.#chosen?.id), this.#pointer && this.#findingAt(this.#pointer)];
    for (const finding of present) {
      pen.beginPath();
      pen.roundRect(...this.#outlineOf(finding), 5);
      pen.setLineDash(finding.show_layer === layer || named.includes(finding) ? [] : [5, 4]);
      pen.lineWidth = named.includes(finding) ? 2.5 : 1.25;
      Object.assign(pen, { strokeStyle: cssOf(TONES[finding.severity]) }).stroke();
    }
    pen.setLineDash([]);
    for (const finding of new Set(named)) {
      if (!finding) continue;
      const [left, top, width, height] = this.#outlineOf(finding);
      const isInSight = left < this.width && top < this.height && left + width > 0 && top + height > 0;
      if (isInSight) this.label(kindName(finding.kind), left, top - 16, finding.severity);
    }
  }

  #drawBrush() {
    const { pen } = this;
    if (!this.#paints) return;
    // The brush is round in pixels, which need not be square.
    const [across, down] = this.#frame.pitch.map((mm) => mm * this.#scale);
    const stroke = new Path2D();
    for (const [x, y] of this.#stroke.map((pixel) => this.#onScreen(pixel.map((value) => value + 0.5)))) {
      stroke.lineTo(x / across, y / down);
      stroke.lineTo(x / across + 0.01, y / down);
    }
    pen.save();
    pen.scale(across, down);
    const strokeStyle = this.colour(this.#tool === "erase" ? "removed" : "fresh", 0.75);
    Object.assign(pen, { strokeStyle, lineWidth: 2 * this.#radius, lineCap: "round", lineJoin: "round" }).stroke(
      stroke,
    );
    pen.restore();
    if (!this.#pointer) return;
    pen.beginPath();
    pen.ellipse(this.#pointer[0], this.#pointer[1], this.#radius * across, this.#radius * down, 0, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: "#000", lineWidth: 3 }).stroke();
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1 }).stroke();
  }

  /** A scale bar, and what is under the pointer. */
  #drawReadings() {
    const { pen } = this;
    const { hasScale, pitch } = this.#frame;
    const perUnit = this.#scale * (hasScale ? 1 : pitch[0]);
    const length = roundStep(90 / perUnit);
    const [words, room] = [`${figure(length)} ${hasScale ? "mm" : "px"}`, length * perUnit];
    const bar = new Path2D(`M${this.label(words, Infinity, Infinity, "faint", room)} m0 -3 v5 h${room} v-5`);
    Object.assign(pen, { strokeStyle: this.colour("faint"), lineWidth: 1.5 }).stroke(bar);
    const usesKeys = !this.#pointer && this.canvas.matches(":focus-visible");
    const reading = this.#reading(usesKeys ? [this.width / 2, this.height / 2] : this.#pointer);
    if (!reading) return;
    const { pixel, model_mm: [x, y], grey, below, before } = reading;
    const other = before !== undefined ? `, before ${before}` : below !== undefined ? `, below ${below}` : "";
    const place = hasScale ? `${x.toFixed(2)}, ${y.toFixed(2)} mm · ` : "";
    const text = `Grey ${grey}${other} · ${place}pixel ${pixel.join(", ")}`;
    this.label(text, 0, this.width < 520 ? this.height - 45 : Infinity);
  }
}
