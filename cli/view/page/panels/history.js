// The edits so far: what each changed, what it could not mend, and the way back to any of them.
import { fill, h } from "../../../../ops/report/dom.js";
import { plural, withCode } from "../../../../ops/report/words.js";
import { keepingFocus } from "../parts/controls.js";
import { capitalised } from "../parts/forms.js";
import { changesInWords, nounOf, textOf } from "../parts/mending.js";
import { countsInWords } from "../parts/verdict.js";
import { follow } from "../state/cell.js";
import { layersOf } from "./findings.js";

/** @typedef {import("../state/protocol.js").Change} Change */
/** @typedef {import("../state/print.js").Version} Version */

const MOST_ROWS = 200;

/**
 * The views go to a change as they go to a finding. Its layers are those before the edit, and its place that after.
 * @type {(change: Change, version: Version) => import("../state/protocol.js").Finding}
 */
function asFinding(change, { facts }) {
  const z = change.model_mm?.[2];
  const atHeight = typeof z === "number" ? facts.layers.z_mm.findIndex((top) => top !== null && top >= z) : -1;
  const show_layer = atHeight < 0 ? change.first_layer : atHeight;
  const [x, y, width, height] = change.box;
  const point = [x + (width >> 1), y + (height >> 1)];
  const kind = capitalised(nounOf(change));
  return { ...change, id: 0, kind, severity: "note", show_layer, point, voxels: 0, volume_mm3: null };
}

/** @type {(print: import("../state/print.js").Print, selection: import("../state/selection.js").Selection) => HTMLElement} */
export function historyPanel(print, selection) {
  /** @type {(title: string, tone: string, changes: Change[], total: number, version: Version) => HTMLElement[]} */
  function changeList(title, tone, changes, total, version) {
    if (total === 0) return [];
    const rows = changes.slice(0, MOST_ROWS).map((change, i) => {
      const onclick = () => selection.choose(asFinding(change, version));
      const text = h("span", { class: "text" }, withCode(capitalised(textOf(change))));
      const attributes = { type: "button", id: `${tone}-change-${i}`, class: "choose", onclick };
      return h("li", {}, h("button", attributes, text, h("small", {}, layersOf(change))));
    });
    const rest = total > rows.length && h("li", { class: "faint" }, `And ${plural(total - rows.length, "other")}.`);
    return [h("h3", { class: tone }, title), h("ul", {}, rows, rest)];
  }

  /** @type {(version: Version, position: number) => HTMLElement} */
  function entry(version, position) {
    const { label, report, warnings, check } = version;
    const isCurrent = version === print.current.value;
    const summary = [changesInWords(report), check && countsInWords(check.counts)].filter(Boolean).join(" · ");
    const attributes = { type: "button", id: `version-${position}`, class: "choose" };
    return h("li", { class: position > print.position && "undone", "aria-current": isCurrent && "step" }, [
      h("button", { ...attributes, onclick: () => print.goTo(position) }, [
        h("strong", {}, label),
        h("small", {}, capitalised(summary)),
      ]),
      isCurrent && h("div", { class: "changes" }, [
        ...warnings.map((warning) => h("p", { class: "faint" }, withCode(capitalised(warning)))),
        ...changeList("Could not be mended", "warning", report.left ?? [], report.changed?.left ?? 0, version),
        ...changeList("Changed", "good", report.changes ?? [], report.changed?.total ?? 0, version),
      ]),
    ]);
  }

  const list = h("ol", { id: "versions" });
  follow([print.versions, print.current, print.check], () => {
    keepingFocus(list, () => fill(list, print.versions.value.map(entry)));
  });
  const intro = "Your file is never changed. Choose an entry to go back to it.";
  return h("div", { class: "padded" }, h("p", { class: "faint" }, intro), list);
}
