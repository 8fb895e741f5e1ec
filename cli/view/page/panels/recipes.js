// The recipes and operations that change the whole print, each with a form made from its descriptor.
import { fill, h } from "../../../../ops/report/dom.js";
import { withCode } from "../../../../ops/report/words.js";
import { capitalised, changedValues, form, parameterField, titleOf } from "../parts/forms.js";
import { follow } from "../state/cell.js";

/** @type {import("../state/protocol.js").Parameter} */
const LAYERS = { name: "layers", help: "All if empty; or `bottom`, `normal`, or a range such as `10..20`." };

/** @param {import("../state/print.js").Print} print */
export function recipesPanel(print) {
  /** @type {(key: "recipe" | "op", descriptor: import("../state/protocol.js").Descriptor) => HTMLElement} */
  function card(key, { name, summary, params, takes_layers }) {
    const title = titleOf(name);
    // A step may not name a file.
    const parameters = [...params.filter(({ type }) => type !== "path"), ...(takes_layers ? [LAYERS] : [])];
    const text = capitalised(summary.replace(new RegExp(`^${title}: `, "i"), ""));
    return h("details", { class: "recipe", name: "recipe", "data-name": name }, [
      h("summary", {}, h("strong", {}, title), h("small", {}, withCode(text))),
      form(`${key}-${name}`, (filled) => print.edit(title, { [key]: name, set: changedValues(filled) }), [
        ...parameters.map((parameter) => parameterField(parameter)),
        h("button", { class: "primary" }, "Apply"),
      ]),
    ]);
  }

  const element = h("div", {});
  follow([print.choices], () => {
    if (!print.choices.value) return;
    const { recipes, operations } = print.choices.value;
    fill(element, recipes.map((recipe) => card("recipe", recipe)), [
      h("details", { class: "operations" }, [
        h("summary", {}, "Single operations"),
        ...operations.map((operation) => card("op", operation)),
      ]),
    ]);
  });
  return element;
}
