// The file's print settings, which can be changed, its other facts, and the rules that the check goes by.
import { fill, h } from "../../../../ops/report/dom.js";
import { figure } from "../../../../ops/report/words.js";
import { keepingFocus } from "../parts/controls.js";
import { changedValues, field, form, parameterField, printerSelect } from "../parts/forms.js";
import { duration } from "../parts/header.js";
import { follow } from "../state/cell.js";

/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/protocol.js").Facts} Facts */

/** @type {import("../state/protocol.js").LayerRole[]} */
const ROLES = ["bottom", "normal"];

const SETTINGS = {
  exposure_s: ["Exposure", "s"],
  light_off_s: ["Light-off delay", "s"],
  wait_before_cure_s: ["Rest before exposure", "s"],
  wait_after_cure_s: ["Rest after exposure", "s"],
  wait_after_lift_s: ["Rest after lift", "s"],
  lift_mm: ["Lift", "mm"],
  lift_mm_min: ["Lift speed", "mm/min"],
  lift2_mm: ["Second lift", "mm"],
  lift2_mm_min: ["Second lift speed", "mm/min"],
  retract_mm_min: ["Retract speed", "mm/min"],
  retract2_mm: ["Last retract", "mm"],
  retract2_mm_min: ["Last retract speed", "mm/min"],
  pwm: ["Light power", "of 255"],
};

const COUNTS = { bottom_layers: "Bottom layers", transition_layers: "Transition layers" };

/** The check's settings that have a place of their own in the form, or that the page needs as they are. */
const NOT_AMONG_RULES = ["printer", "film", "price", "only", "areas", "notes"];

/** @type {(name: string, label: string, value: number | null, isChangeable: boolean, step: number | "any") => HTMLElement} */
function settingInput(name, label, value, isChangeable, step) {
  const shown = value === null ? "" : Number(value.toPrecision(6));
  if (!isChangeable) return h("span", { class: "fixed" }, shown === "" ? "–" : shown);
  return h("input", { type: "number", id: `setting-${name}`, name, "aria-label": label, value: shown, min: 0, step });
}

/** @type {(print: Print, filled: HTMLFormElement) => void} */
function applySettings(print, filled) {
  const changed = Object.entries(changedValues(filled));
  /** @param {string} group */
  const setOf = (group) =>
    Object.fromEntries(
      changed.filter(([name]) => name.startsWith(`${group}-`)).map(([name, value]) => [name.split("-")[1], value]),
    );
  const steps = ["counts", ...ROLES].filter((group) => Object.keys(setOf(group)).length > 0)
    .map((group) => ({ op: "settings", set: group === "counts" ? setOf(group) : { layers: group, ...setOf(group) } }));
  if (steps.length > 0) print.edit("Change the print settings", ...steps);
}

/** @type {(print: Print, facts: Facts, isCurrent: boolean) => HTMLElement} */
function settingsForm(print, facts, isCurrent) {
  const changeable = isCurrent ? facts.changeable : { bottom: [], normal: [], counts: [] };
  const rows = Object.entries(SETTINGS).filter(([name]) => ROLES.some((role) => typeof facts[role][name] === "number"))
    .map(([name, [label, unit]]) => {
      const cells = ROLES.map((role) => {
        const isChangeable = changeable[role].some((other) => other === name);
        return settingInput(`${role}-${name}`, `${label}, ${role} layers`, facts[role][name], isChangeable, "any");
      });
      const heading = h("th", { scope: "row" }, label, " ", h("small", {}, unit));
      return h("tr", {}, heading, cells.map((cell) => h("td", {}, cell)));
    });
  const counts = /** @type {(keyof COUNTS)[]} */ (Object.keys(COUNTS)).filter((name) => facts[name] !== null)
    .map((name) => {
      const isChangeable = changeable.counts.some((other) => other === name);
      const cell = settingInput(`counts-${name}`, COUNTS[name], facts[name], isChangeable, 1);
      return h("tr", {}, h("th", { scope: "row" }, COUNTS[name]), h("td", {}, cell), h("td", {}));
    });
  if (rows.length === 0) return h("p", { class: "faint" }, "This file states no exposure or lift.");

  const headings = ["Setting", "Bottom", "Normal"].map((text) => h("th", { scope: "col" }, text));
  const body = h("tbody", {}, rows.slice(0, 1), counts, rows.slice(1));
  const actions = h("div", { class: "actions", hidden: true }, [
    h("button", { id: "apply-settings", class: "primary" }, "Apply"),
    h("button", { type: "reset" }, "Discard"),
  ]);
  const table = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  const element = form("settings-form", (filled) => applySettings(print, filled), table, actions);
  element.addEventListener("input", () => (actions.hidden = Object.keys(changedValues(element)).length === 0));
  element.addEventListener("reset", () => (actions.hidden = true));
  return element;
}

/** @type {(facts: Facts, check: import("../state/protocol.js").Check | null) => (false | HTMLElement)[]} */
function factRows(facts, check) {
  const pixel = facts.pixel_mm?.[0] ? [...new Set(facts.pixel_mm.map((mm) => figure(mm * 1000)))].join(" × ") : "";
  return Object.entries({
    Printer: facts.machine,
    Slicer: facts.software,
    Format: `${facts.format}, ${figure(facts.bytes / 1e6)} MB`,
    Screen: `${facts.width} × ${facts.height} pixels`,
    Pixel: pixel && `${pixel} µm`,
    "Layer height": facts.layer_height_mm && `${figure(facts.layer_height_mm)} mm`,
    "Print time": facts.estimated_time_s && `about ${duration(facts.estimated_time_s)}`,
    Resin: check?.resin_ml && `${figure(check.resin_ml)} ml${check.cost ? `, costing ${check.cost.toFixed(2)}` : ""}`,
    "Strongest pull": check?.peak_force_n && `about ${figure(check.peak_force_n)} N`,
  }).map(([name, value]) => Boolean(value) && h("div", {}, h("dt", {}, name), h("dd", {}, value)));
}

/** @type {(print: Print, choices: import("../state/protocol.js").Choices) => HTMLElement} */
function rulesForm(print, { check, printers }) {
  /** @type {(name: string, label: string) => HTMLElement[]} */
  const named = (name, label) => check.filter((one) => one.name === name).map((one) => parameterField(one, label));
  const rules = check.filter(({ name }) => !NOT_AMONG_RULES.includes(name)).map((rule) => parameterField(rule));
  return form("rules-form", (filled) => print.checkWith(changedValues(filled)), [
    field("Your printer", printerSelect("printer", "Not given", printers), "The file must suit its screen and format."),
    ...named("film", "Film"),
    ...named("price", "Price of a litre"),
    h("details", {}, h("summary", {}, "All rules"), rules),
    h("div", { class: "actions" }, h("button", { id: "apply-rules" }, "Check again")),
  ]);
}

/** @param {Print} print */
export function settingsPanel(print) {
  const [settings, facts, rules] = [h("div", {}), h("dl", { id: "facts" }), h("div", {})];
  follow([print.shown, print.current], () => {
    const shown = print.shown.value;
    const isCurrent = shown === print.current.value;
    keepingFocus(settings, () => fill(settings, shown && settingsForm(print, shown.facts, isCurrent)));
  });
  follow([print.shown, print.check], () => {
    fill(facts, print.shown.value ? factRows(print.shown.value.facts, print.finishedCheck) : []);
  });
  follow([print.choices], () => fill(rules, print.choices.value && rulesForm(print, print.choices.value)));
  const heading = (/** @type {string} */ text) => h("h3", {}, text);
  return h("div", { class: "padded" }, settings, heading("The file"), facts, heading("Check against"), rules);
}
