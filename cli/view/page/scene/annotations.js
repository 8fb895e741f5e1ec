// What is written over the pictures: axes, sizes, the key to the loads, and the names of findings.
import { kindName } from "../../../../ops/report/words.js";
import { dot } from "./camera.js";
import { TONES } from "./dots.js";
import { sidesOf } from "../../../../ops/report/frame.js";

/** @typedef {import("../../../../ops/report/canvas.js").Drawing} Drawing */

/** @type {(tone: number[]) => string} */
export const cssOf = (tone) => `rgb(${tone.map((value) => Math.round(255 * value)).join(" ")})`;

/**
 * @param {Drawing} view
 * @param {import("./camera.js").Camera} camera
 */
export function drawAxes(view, { axes: [right, up] }) {
  const { pen } = view;
  const [x, y, length] = [38, view.height - 38, 20];
  const colour = view.colour("faint");
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5, lineCap: "round", textAlign: "center" });
  [[1, 0, 0], [0, 1, 0], [0, 0, 1]].forEach((direction, axis) => {
    const [across, down] = [dot(direction, right), -dot(direction, up)];
    const seen = Math.hypot(across, down);
    if (seen < 0.15) return;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(x + across * length, y + down * length);
    pen.stroke();
    pen.fillText("XYZ"[axis], x + across * (length + 8 / seen), y + down * (length + 8 / seen));
  });
}

/**
 * @param {Drawing} view
 * @param {import("./surface.js").Surface} surface Its box is true to within a cell.
 */
export function drawSize(view, { box, cellMm }) {
  const sides = sidesOf(box).map((mm) => (mm > 10 && cellMm > 0.3 ? Math.round(mm) : Math.max(mm, 0.1).toFixed(1)));
  view.label(`About ${sides.join(" × ")} mm`, Infinity, Infinity, "faint");
}

/** @param {Drawing} view */
export function drawLoadKey(view) {
  const { pen } = view;
  const bar = 44;
  const [x, y] = view.label("Load on contacts", Infinity, view.height - 45, "faint", bar);
  const gradient = pen.createLinearGradient(x, 0, x + bar, 0);
  [TONES.sound, TONES.warning, TONES.error].forEach((tone, i) => gradient.addColorStop(i / 2, cssOf(tone)));
  pen.fillStyle = gradient;
  pen.beginPath();
  pen.roundRect(x, y - 3, bar, 6, 3);
  pen.fill();
}

/**
 * Rings a finding, and names it.
 * @param {Drawing} view
 * @param {import("../../../../ops/report/words.js").Finding} finding
 * @param {number[]} at on the screen
 */
export function drawFinding(view, finding, [x, y]) {
  const { pen } = view;
  if (!(x >= 0 && x <= view.width && y >= 0 && y <= view.height)) return;
  pen.beginPath();
  pen.arc(x, y, 15, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4.5 }).stroke();
  Object.assign(pen, { strokeStyle: cssOf(TONES[finding.severity]), lineWidth: 2.5 }).stroke();
  view.label(kindName(finding.kind), x + 18, y - 24, finding.severity);
}

/**
 * Marks the middle, which Enter picks.
 * @param {Drawing} view
 */
export function drawAim({ pen, width, height }) {
  const cross = new Path2D(`M${width / 2} ${height / 2} m-12 0 h8 m8 0 h8 m-12 -12 v8 m0 8 v8`);
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 3.5 }).stroke(cross);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 }).stroke(cross);
}
