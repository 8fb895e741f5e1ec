// Buttons, switches, tabs and dialogs. Each is the browser's own element, or follows its ARIA pattern.
import { h } from "../../../../ops/report/dom.js";
import { follow } from "../state/cell.js";
import { icon } from "./icons.js";

/** @typedef {import("../../../../ops/report/dom.js").Attributes} Attributes */
/** @typedef {import("../../../../ops/report/dom.js").Children} Children */
/** @typedef {import("./icons.js").IconName} IconName */
/**
 * @template T
 * @typedef {import("../state/cell.js").Cell<T>} Cell
 */

/** @type {(label: string, attributes: Attributes, name?: IconName) => HTMLButtonElement} */
export const button = (label, attributes, name = undefined) =>
  h("button", { type: "button", ...attributes }, name && icon(name), h("span", {}, label));

/** @type {(name: IconName, label: string, attributes: Attributes) => HTMLButtonElement} */
export const iconButton = (name, label, attributes) =>
  h("button", { type: "button", class: "plain square", "aria-label": label, title: label, ...attributes }, icon(name));

/** @type {(cell: Cell<boolean>, label: string, attributes?: Attributes) => HTMLButtonElement} */
export function toggleButton(cell, label, attributes = {}) {
  const element = button(label, { class: "plain", ...attributes, onclick: () => (cell.value = !cell.value) });
  follow([cell], () => element.setAttribute("aria-pressed", String(cell.value)));
  return element;
}

/**
 * A row of radio buttons that shows and sets a cell.
 * @template {string} T
 * @param {Cell<T>} cell
 * @param {string} id
 * @param {string} label
 * @param {{value: T, label: string, icon?: IconName, title?: string}[]} options
 */
export function segments(cell, id, label, options) {
  const inputs = options.map(({ value }) =>
    h("input", { type: "radio", class: "unseen", name: id, value, onchange: () => (cell.value = value) })
  );
  follow([cell], () => inputs.forEach((input) => (input.checked = input.value === cell.value)));
  const labels = options.map((option, i) =>
    h("label", { title: option.title, "data-value": option.value }, [
      inputs[i],
      option.icon && icon(option.icon),
      h("span", {}, option.label),
    ])
  );
  return h("div", { id, class: "segments", role: "radiogroup", "aria-label": label }, labels);
}

/**
 * @template {string} T
 * @param {Cell<T>} cell the name of the open page
 * @param {{name: T, label: string, page: HTMLElement}[]} pages
 */
export function tabs(cell, pages) {
  const buttons = pages.map(({ name, label }) =>
    button(label, { id: `${name}-tab`, role: "tab", "aria-controls": name, onclick: () => (cell.value = name) })
  );
  const panels = pages.map(({ name, page }) =>
    h("div", { id: name, role: "tabpanel", "aria-labelledby": `${name}-tab` }, page)
  );
  follow([cell], () =>
    pages.forEach(({ name }, i) => {
      const isOpen = name === cell.value;
      buttons[i].setAttribute("aria-selected", String(isOpen));
      buttons[i].tabIndex = isOpen ? 0 : -1;
      panels[i].hidden = !isOpen;
    }));

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = pages.findIndex(({ name }) => name === cell.value);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const next = buttons[(to + pages.length) % pages.length];
    next.click();
    next.focus();
  }
  return [h("div", { role: "tablist", onkeydown }, buttons), ...panels];
}

/** @type {(id: string, title: string, ...children: Children) => HTMLDialogElement} */
export function dialog(id, title, ...children) {
  const close = iconButton("close", "Close", { onclick: () => element.close() });
  const heading = h("header", {}, h("h2", { id: `${id}-title` }, title), close);
  const element = h("dialog", { id, "aria-labelledby": `${id}-title` }, heading, ...children);
  return element;
}

/**
 * Runs `redraw`, which replaces the children of `container`. If that takes the keyboard's place away, it goes to the
 * new element with the same id, or else to the container.
 * @type {(container: HTMLElement, redraw: () => void) => void}
 */
export function keepingFocus(container, redraw) {
  const focused = document.activeElement;
  const hadFocus = container.contains(focused);
  redraw();
  if (!hadFocus || !focused || container.contains(focused)) return;
  container.tabIndex = -1;
  (document.getElementById(focused.id) ?? container).focus({ preventScroll: true });
}
