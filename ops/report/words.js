// Numbers and findings in words, for the reports and the viewer.
import { h } from "./dom.js";

/** @typedef {"error" | "warning" | "note"} Severity */

/**
 * An element of a check's `findings`. docs/schema/check.json describes it.
 * @typedef {object} Finding
 * @property {number} id
 * @property {string} kind
 * @property {Severity} severity
 * @property {string} text
 * @property {number} first_layer
 * @property {number} last_layer
 * @property {number} show_layer
 * @property {number[]} box
 * @property {number[]} point
 * @property {number[]} [body_box]
 * @property {(number | null)[] | null} [model_mm]
 * @property {number} voxels
 * @property {number | null} volume_mm3
 * @property {boolean} [tiny]
 * @property {string} [command]
 * @property {string} [rule]
 * @property {number} [ratio]
 * @property {number} [load_layer]
 * @property {{point: number[], layer: number}[]} [contacts]
 */

/**
 * An element of a repair's `changes` or `left`. docs/schema/repair.json describes it.
 * @typedef {object} Change
 * @property {string} action
 * @property {string} text
 * @property {string} why
 * @property {string} [obstacle]
 * @property {number} first_layer
 * @property {number} last_layer
 * @property {number[]} box
 * @property {(number | null)[] | null} [model_mm]
 */

/** @type {(number: number, noun: string, nouns?: string) => string} */
export const plural = (number, noun, nouns = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : nouns}`;

/** @type {(number: number) => string} To three significant digits. */
export const figure = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });

/** @type {(first: number, last: number) => string} */
export const span = (first, last) => (first === last ? `${first}` : `${first}–${last}`);

/** @type {(item: {model_mm?: (number | null)[] | null}) => string} Empty if the file has no scale. */
export const placeOf = ({ model_mm: mm }) =>
  mm && !mm.includes(null) ? mm.map((value) => Number(value).toFixed(2)).join(", ") : "";

/** @type {(text: string) => (string | HTMLElement)[]} Sets what stands in backquotes as code. */
export const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @type {Record<string, string>} */
const KIND_NAMES = {
  island: "Floating island",
  trap: "Trapped resin",
  cup: "Suction cup",
  choked: "Drain too narrow",
  overhang: "Long overhang",
  weak: "Weak joint",
  overload: "May tear off",
  sway: "May wobble",
  edge: "At the screen's edge",
  empty: "Empty layer",
  height: "Too tall",
  settings: "Print settings",
};

/** @type {(kind: string) => string} What a kind of finding means, for someone who has not read the manual. */
export const kindName = (kind) => KIND_NAMES[kind] ?? kind;
