// The form for a repair's settings. Its fields are those that the server describes.
import { fill, h } from "../../../ops/report/dom.js";
import { withCode } from "../../../ops/report/words.js";
import { button, dialog } from "../../view/page/parts/controls.js";
import { field, form, parameterField, printerSelect, titleOf } from "../../view/page/parts/forms.js";

/** @typedef {import("./api.js").Settings} Settings */
/** @typedef {import("./api.js").Parameter} Parameter */
/** @typedef {import("./api.js").Options} Options */

/** These are in sight at once. The other settings are folded away. */
const USUAL = ["support", "drain", "vent_diameter", "raise"];

/** @type {Parameter[]} */
const CONVERSION = [
  { name: "resample", type: "boolean", default: "false", help: "Redraw the part at its true size for another screen." },
  { name: "mirror", type: "choice", choices: ["none", "x", "y", "xy"], help: "Left empty, it is flipped as needed." },
];

/** @type {Parameter[]} */
const READER = [
  { name: "pixel-size", type: "text", help: "Of the screen that the file was sliced for, such as 47um." },
  { name: "layer-height", type: "text", help: "Such as 50um." },
];

/** @type {(parameter: Parameter) => string} */
const defaultOf = (parameter) => String(parameter.default ?? "");

/** @type {(options: Options, name: string) => Parameter[]} */
function variablesOf(options, name) {
  const params = options.recipes.find((recipe) => recipe.name === name)?.params ?? [];
  return params.map((variable) => ({ ...variable, name: `recipe.${variable.name}` }));
}

/** @type {(parameters: Parameter[], shown: Settings) => HTMLElement} */
function fields(parameters, shown) {
  const all = parameters.map((parameter) => {
    const value = shown[parameter.name];
    // A number that was given with its unit does not fit a field for numbers.
    const type = value && parameter.range && Number.isNaN(Number(value)) ? "text" : parameter.type;
    const own = typeof parameter.default === "boolean" && value ? value === "true" : value;
    const label = titleOf(parameter.name.replace(/^recipe\./, ""));
    return parameterField({ ...parameter, type, default: own ?? parameter.default }, label);
  });
  return h("div", { class: "fields" }, all);
}

/** @type {(options: Options, shown: Settings) => HTMLElement[]} */
function recipeFields(options, shown) {
  const names = options.recipes.map(({ name }) => name).sort();
  const choices = names.map((name) => h("option", { value: name, selected: name === shown.recipe }, titleOf(name)));
  const select = h("select", { name: "recipe", onchange: showVariables }, h("option", { value: "" }, "None"), choices);
  const variables = h("div");
  function showVariables() {
    const summary = options.recipes.find(({ name }) => name === select.value)?.summary;
    const values = select.value === shown.recipe ? shown : {};
    fill(variables, summary && h("small", {}, withCode(summary)), fields(variablesOf(options, select.value), values));
  }
  showVariables();
  return [field("First apply a recipe", select), variables];
}

/** @type {(options: Options, shown: Settings) => HTMLElement[]} */
function targetFields(options, shown) {
  const select = printerSelect("target", "None", options.targets);
  if (shown.target && !options.targets.some(({ name }) => name === shown.target)) {
    select.append(h("option", {}, shown.target)); // as it was typed
  }
  select.value = shown.target ?? "";
  const offered = options.defaults.like;
  const like = h("select", { name: "like" }, h("option", { value: "" }, "None"), offered && h("option", {}, offered));
  like.value = offered && shown.like === offered ? offered : "";
  const likeField = field("Make it like this file from the printer's slicer", like);
  likeField.hidden = !offered;
  const conversion = fields(CONVERSION, shown);
  const showConversion = () => (conversion.hidden = !select.value && !like.value);
  like.onchange = showConversion;
  select.onchange = () => {
    like.value = offered && select.value === (options.defaults.target ?? "") ? offered : ""; // it is for that printer
    showConversion();
  };
  showConversion();
  return [field("Convert for a printer", select), likeField, conversion];
}

/**
 * The settings that turn `inherited` into what the form shows.
 * @type {(filled: HTMLFormElement, options: Options, inherited: Settings) => Settings}
 */
function differences(filled, options, inherited) {
  /** @param {string} name */
  function valueOf(name) {
    const control = /** @type {HTMLInputElement} */ (filled.elements.namedItem(name));
    return control.type === "checkbox" ? String(control.checked) : control.value.trim();
  }
  /** @type {Settings} */
  const settings = { recipe: valueOf("recipe"), target: valueOf("target"), like: valueOf("like") };
  const variables = variablesOf(options, settings.recipe);
  const conversion = settings.target || settings.like ? CONVERSION : [];
  for (const parameter of [...options.settings, ...READER, ...variables, ...conversion]) {
    const isInherited = !variables.includes(parameter) || settings.recipe === inherited.recipe;
    const before = (isInherited ? inherited[parameter.name] : undefined) ?? defaultOf(parameter);
    const value = valueOf(parameter.name) || defaultOf(parameter);
    if (value !== before) settings[parameter.name] = value;
  }
  return settings;
}

/**
 * Shows the form until `submit` has succeeded, or it is closed.
 * @param {object} about
 * @param {string} about.title
 * @param {Options} about.options
 * @param {Settings} about.inherited those that the server adds the chosen ones to
 * @param {Settings} about.shown those that the form starts with
 * @param {string} about.label of the button that submits
 * @param {(settings: Settings) => unknown} about.submit
 * @param {{label: string, act: () => void}} [about.other] a further button
 */
export function askForSettings({ title, options, inherited, shown, label, submit, other }) {
  const usual = USUAL.flatMap((name) => options.settings.filter((parameter) => parameter.name === name));
  const rest = options.settings.filter((parameter) => !usual.includes(parameter));
  const refusal = h("p", { class: "refusal", role: "alert" });
  /** @type {(summary: string, parameters: Parameter[]) => HTMLElement} */
  const folded = (summary, parameters) => h("details", {}, h("summary", {}, summary), fields(parameters, shown));

  /** @param {HTMLFormElement} filled */
  async function onSubmit(filled) {
    try {
      await submit(differences(filled, options, inherited));
      box.close();
    } catch (error) {
      fill(refusal, withCode(/** @type {Error} */ (error).message));
    }
  }
  const content = form("repair-form", onSubmit, [
    h("p", { class: "faint" }, "A repair deletes floating specks and fills tiny bubbles, and does more if you ask."),
    fields(usual, shown),
    ...recipeFields(options, shown),
    ...targetFields(options, shown),
    folded("More repair settings", rest.filter(({ check }) => !check)),
    folded("Check settings", rest.filter(({ check }) => check)),
    folded("If the file gives no scale", READER),
    h("footer", {}, [
      refusal,
      other && button(other.label, { onclick: () => (other.act(), box.close()) }),
      h("button", { class: "primary" }, label),
    ]),
  ]);
  content.noValidate = true; // the server names what is wrong, also in a field that is folded away
  const box = dialog("repair", title, content);
  box.onclose = () => box.remove();
  document.body.appendChild(box).showModal();
}
