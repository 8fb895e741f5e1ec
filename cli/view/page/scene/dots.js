// The dots of the 3D view: one for each finding, and one for each contact, coloured by its load.
import { hasPlace } from "../../../../ops/report/frame.js";

/** @typedef {import("../../../../ops/report/words.js").Finding} Finding */

/**
 * The contacts of a print, each with its ratio of stress to strength, and the ratios that make a warning or an error.
 * @typedef {object} Loads
 * @property {{point: number[], layer: number, area_mm2: number, ratio: number}[]} contacts
 * @property {number} warning
 * @property {number} error
 */

/** A shaded part lies behind them in either theme, so they are the same in both. Red, green and blue up to 1. */
export const TONES = {
  error: [0.93, 0.2, 0.2],
  warning: [1, 0.7, 0.1],
  note: [0.35, 0.6, 0.95],
  sound: [0.13, 0.72, 0.45],
};

const MARK_PIXELS = { error: 14, warning: 12, note: 8 };
/** Beyond this many findings, their dots are smaller, so that the parts still show. */
const CROWD = 60;

/** @type {(ratio: number, loads: Loads) => number[]} Green, amber at a warning, and red only from an error on. */
function toneOf(ratio, { warning, error }) {
  const [from, to, share] = ratio < warning
    ? [TONES.sound, TONES.warning, (ratio / warning) ** 2]
    : [TONES.warning, TONES.error, ratio >= error ? 1 : 0.4 * (ratio - warning) / (error - warning)];
  return from.map((value, i) => value + (to[i] - value) * share);
}

/**
 * In the order in which they are drawn, so the worst are last.
 * @param {import("../../../../ops/report/frame.js").Frame} frame
 * @param {Finding[]} findings worst first
 * @param {Loads | null} loads Without them, the weak contacts of the findings are shown.
 */
export function dotsOf(frame, findings, loads) {
  const placed = findings.filter(hasPlace).reverse();
  const contacts = loads
    ? [...loads.contacts].sort((one, other) => one.ratio - other.ratio).map(({ point, layer, area_mm2, ratio }) => {
      const radius = Math.min(Math.sqrt(area_mm2 / Math.PI), 1);
      const look = ratio < loads.warning ? [4, 0] : [6, 0.5];
      return [...frame.place(point, layer), radius, ...toneOf(ratio, loads), ...look];
    })
    : placed.flatMap(({ contacts = [], severity }) =>
      contacts.map(({ point, layer }) => [...frame.place(point, layer), 0.2, ...TONES[severity], 6, 0.5])
    );
  const marks = placed.map(({ point, show_layer, severity }) => {
    const pixels = MARK_PIXELS[severity] * (placed.length > CROWD ? 0.6 : 1);
    return [...frame.place(point, show_layer), 0.05, ...TONES[severity], pixels, placed.length > CROWD ? 0.3 : 0.65];
  });
  return new Float32Array([...contacts, ...marks].flat());
}
