// Forms that are made from the engine's descriptors, so that a new recipe or parameter needs no code here.
import { h } from "../../../../ops/report/dom.js";
import { withCode } from "../../../../ops/report/words.js";

/** @typedef {import("../state/protocol.js").Parameter} Parameter */
/** @typedef {import("../state/protocol.js").Values} Values */
/** @typedef {import("../../../../ops/report/dom.js").Children} Children */

/** @type {Record<string, string>} */
const UNITS = { mm2: "mm²", mm3: "mm³" };

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(name: string) => string} "last_inset" becomes "Last inset". */
export const titleOf = (name) => capitalised(name.replace(/[-_]/g, " ").replace(/^led\b/, "LED"));

/** @type {(label: string, control: HTMLElement, help?: string) => HTMLElement} */
export const field = (label, control, help = "") =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, withCode(capitalised(help))));

/** @type {(name: string, label: string, help: string, checked?: boolean) => HTMLElement} */
export const checkbox = (name, label, help, checked = false) =>
  h("label", { class: "checkbox" }, [
    h("input", { type: "checkbox", name, checked }),
    h("span", {}, label),
    h("small", {}, withCode(help)),
  ]);

/** @type {(name: string, label: string, printers: import("../state/protocol.js").Choices["printers"]) => HTMLSelectElement} */
export function printerSelect(name, label, printers) {
  const groups = [...new Set(printers.map(({ maker }) => maker))].map((maker) => {
    const models = printers.filter((printer) => printer.maker === maker);
    const options = models.map(({ model, extension }) =>
      h("option", { value: `${maker} ${model}`, "data-extension": extension }, model)
    );
    return h("optgroup", { label: maker }, options);
  });
  return h("select", { name }, h("option", { value: "", selected: true }, label), groups);
}

/** @type {(parameter: Parameter, label?: string) => HTMLElement} */
export function parameterField(parameter, label = titleOf(parameter.name)) {
  const { name, type, help = "", required, range, unit, choices = [] } = parameter;
  const value = String(parameter.default ?? "");
  if (type === "boolean" || typeof parameter.default === "boolean") {
    return checkbox(name, label, help, value === "true");
  }
  if (type === "choice") {
    const options = (value ? choices : ["", ...choices]).map((choice) =>
      h("option", { selected: choice === value }, choice)
    );
    return field(label, h("select", { name, required }, options), help);
  }
  const attributes = type === "number" || type === "integer"
    ? { type: "number", step: type === "integer" ? 1 : "any", min: range?.[0], max: range?.[1] }
    : { type: "text", spellcheck: "false", placeholder: type === "length" && "0.1mm or 2px" };
  const input = h("input", { name, value, required, autocomplete: "off", ...attributes });
  return field(unit ? `${label} (${UNITS[unit] ?? unit})` : label, input, help);
}

/**
 * What the user has changed in a form. The rest is left to the engine's defaults, which keeps a saved job short.
 * @type {(form: HTMLFormElement) => Values}
 */
export function changedValues(form) {
  /** @type {Values} */
  const values = {};
  for (const control of form.elements) {
    if (control instanceof HTMLSelectElement) {
      if (control.value && !control.selectedOptions[0].defaultSelected) values[control.name] = control.value;
    } else if (control instanceof HTMLInputElement && control.type === "checkbox") {
      if (control.checked !== control.defaultChecked) values[control.name] = control.checked;
    } else if (control instanceof HTMLInputElement && control.value && control.value !== control.defaultValue) {
      values[control.name] = control.type === "number" ? control.valueAsNumber : control.value;
    }
  }
  return values;
}

/** @type {(id: string, submit: (form: HTMLFormElement, event: SubmitEvent) => unknown, ...children: Children) => HTMLFormElement} */
export function form(id, submit, ...children) {
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    submit(element, event);
  }
  const element = h("form", { id, onsubmit }, ...children);
  return element;
}
