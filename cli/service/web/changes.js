// What a repair changed, one change to a line.
import { h } from "../../../ops/report/dom.js";
import { placeOf, plural, span, withCode } from "../../../ops/report/words.js";
import { dialog } from "../../view/page/parts/controls.js";
import { capitalised } from "../../view/page/parts/forms.js";
import { ask, url } from "./api.js";
import { changes, findings, listed, withoutName } from "./wording.js";

const MOST_ROWS = 200;

/** @type {(title: string, items?: import("../../../ops/report/words.js").Change[], total?: number) => HTMLElement[]} */
function changeList(title, items = [], total = 0) {
  const rows = items.slice(0, MOST_ROWS).map((change) => {
    const place = placeOf(change) && `, at ${placeOf(change)} mm`;
    const layers = `${change.first_layer === change.last_layer ? "Layer" : "Layers"} `;
    return h("li", {}, [
      h("span", {}, withCode(capitalised(change.text))),
      h("small", {}, layers, span(change.first_layer, change.last_layer), place),
    ]);
  });
  const rest = total > rows.length && h("li", { class: "faint" }, `And ${plural(total - rows.length, "other")}.`);
  return total ? [h("h3", {}, title), h("ul", {}, rows, rest)] : [];
}

/** @param {import("./api.js").Job} job */
export async function showChanges(job) {
  const path = `v1/jobs/${job.id}`;
  /** @type {import("./api.js").Job} */
  const repair = await ask("GET", `${path}/repair`);
  const report = repair.report ?? {};
  const facts = [
    ["Before", findings(job)],
    ["Changes", changes(report)],
    ["After", findings(repair)],
    ["Settings", listed(repair.settings)],
    ...(repair.notices ?? []).map((notice) => ["Note", withoutName(job, notice)]),
  ].filter(([, text]) => text);
  const links = [["View before", "view/"], ["View after", "repaired/view/"], ["Download", "repaired"]];
  const box = dialog("changes", `Repair of ${job.name}`, [
    h("dl", {}, facts.flatMap(([term, text]) => [h("dt", {}, term), h("dd", {}, withCode(text))])),
    ...changeList("Changed", report.changes, report.changed?.total),
    ...changeList("Left alone", report.left, report.changed?.left),
    job.kept && h("footer", {}, links.map(([label, end]) => h("a", { href: url(`${path}/${end}`) }, label))),
  ]);
  box.onclose = () => box.remove();
  document.body.appendChild(box).showModal();
}
