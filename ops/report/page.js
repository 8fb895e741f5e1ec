// Helpers for the report pages. Text reaches the page through append() only, never as markup.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}
const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number, word) => `${number.toLocaleString("en")} ${word}${number === 1 ? "" : "s"}`;
const figure = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
const span = (first, last) => (first === last ? `${first}` : `${first}–${last}`);
const pitch = data.pixel_mm && data.pixel_mm[0] > 0 ? data.pixel_mm : [1, 1];

/**
 * Where a stretch of the stored image starts in a picture whose mirroring is undone.
 * @param {?string} mirror "none", "x", "y" or "xy"; null if unknown
 * @param {number} axis 0 for X, 1 for Y
 * @param {number} start of the stretch, from the start of what the picture covers
 * @param {number} length of the stretch
 * @param {number} side of the picture
 * @returns {number}
 */
const unmirrored = (mirror, axis, start, length, side) => (mirror?.includes("xy"[axis]) ? side - start - length : start);

/** @type {(mirror: ?string) => HTMLElement} */
const orientation = (mirror) => h("p", { class: "quiet orientation" }, mirror
  ? "Pictures and positions show the part as it will be in the hand. Positions are from the plate's centre, as in a slicer."
  : "The file does not say how it is mirrored, so pictures and positions may show the part's mirror image. Positions are from the plate's centre.");

/** @type {(item: {model_mm?: (?number)[]}) => string} Empty if the file has no scale. */
const placeOf = ({ model_mm: mm }) => (mm && !mm.includes(null) ? mm.map((value) => value.toFixed(2)).join(", ") : "");

// A close-up, with `box` framed, stretched to true shape.
function closeUp(shot, box, label) {
  const [x, y, width, height] = shot.window.map((value, i) => value * pitch[i % 2]);
  const [boxX, boxY, across, down] = box.map((value, i) => value * pitch[i % 2]);
  const left = x + unmirrored(shot.mirror, 0, boxX - x, across, width);
  const top = y + unmirrored(shot.mirror, 1, boxY - y, down, height);
  const gap = width / 40;
  return svg("svg", { class: "close-up", viewBox: `${x} ${y} ${width} ${height}`, role: "img", "aria-label": label },
    svg("image", { href: shot.picture, x, y, width, height, preserveAspectRatio: "none" }),
    svg("rect", { class: "frame", x: left - gap, y: top - gap, width: across + 2 * gap, height: down + 2 * gap }));
}

const legend = (both, upper, lower) =>
  h("p", { class: "legend" }, [["both", both], ["upper", upper], ["lower", lower]].map(
    ([swatch, words]) => h("span", {}, h("i", { class: swatch }), words)));

/** @type {(text: string) => (string | HTMLElement)[]} Sets what stands in backquotes as code. */
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @type {(text: string) => (string | HTMLElement)[]} No line ends between a number and its unit. */
const withAmounts = (text) => text.split(/(\S*\d \S+)/).map((part, i) => (i % 2 ? h("span", { class: "amount" }, part) : part));

/** @type {(command: string) => HTMLElement} It wraps between words only, and not at their dashes. */
const commandLine = (command) =>
  h("p", { class: "command" }, h("code", {}, command.split(" ").flatMap((word, i) => [i > 0 && " ", h("span", {}, word)])));

// A verdict must not seem to speak for what was not judged.
function banner(title, facts) {
  const name = data.input.split("/").filter(Boolean).pop() || data.input;
  document.title = `${name}: ${title}`;
  return h("header", { class: data.verdict }, h("p", { id: "name" }, name), h("h1", {}, title),
    h("p", {}, facts), data.reasons.map((reason) => h("p", {}, withCode(reason))),
    h("p", { id: "scope" }, withCode(data.scope ?? `Looked for: ${Object.keys(data.counts.by_kind).join(", ")}.`)));
}
