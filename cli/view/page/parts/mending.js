// Mending the whole print, and telling what any edit did.
import { fill, h } from "../../../../ops/report/dom.js";
import { figure, plural } from "../../../../ops/report/words.js";
import { changedNothing } from "../state/print.js";
import { dialog } from "./controls.js";
import { checkbox, field, form } from "./forms.js";

/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/protocol.js").Report} Report */

const MEND_SAFE = "Mend what is safe";
export const NO_SCALE = "Mending needs a pixel size and a layer height, and the file does not give both.";

/** @type {Record<string, [verb: string, noun: string]>} */
const ACTIONS = {
  support: ["added", "support"],
  vent: ["drilled", "hole"],
  drain: ["drilled", "second hole"],
  delete: ["deleted", "island"],
  fill: ["filled", "bubble"],
  bridge: ["bridged", "gap"],
  drop: ["dropped", "empty stretch"],
};

/**
 * What the dialog offers. An option starts ticked if the check has an error or a warning of one of its `kinds`.
 * `sizes` are the settings that the user may change. An option that `followsOn` needs the one before it.
 * @type {{label: string, help: string, kinds: string[], set?: import("../state/protocol.js").Values,
 *   sizes?: [name: string, label: string, mm: number][], followsOn?: boolean}[]}
 */
const OPTIONS = [
  {
    label: "Add supports",
    help: "Under islands and overhangs, and where the print may tear off or wobble.",
    kinds: ["island", "overhang", "overload", "sway"],
    set: { support: true },
    sizes: [["tip", "Tip", 0.4], ["pillar", "Pillar", 1]],
  },
  {
    label: "Drill holes",
    help: "Into suction cups and trapped resin, at the end nearest the plate.",
    kinds: ["cup", "trap"],
    sizes: [["vent_diameter", "Width", 2], ["vent_length", "Length", 5]],
  },
  {
    label: "Give trapped resin a second hole",
    help: "Resin runs out only if air gets in.",
    kinds: ["trap"],
    set: { drain: true },
    followsOn: true,
  },
  { label: "Drop empty layers", help: "The layers above them come down.", kinds: ["empty"], set: { drop_empty: true } },
  {
    label: "Bridge small gaps",
    help: "Carries an island straight down to what is just below it.",
    kinds: [],
    sizes: [["bridge", "Up to", 0.1]],
  },
  {
    label: "Lift the print off the plate",
    help: "For a part that was sliced without supports. It then stands on new ones.",
    kinds: [],
    sizes: [["raise", "By", 5]],
  },
];

/** @type {(change: import("../state/protocol.js").Change) => string} With the page's words for the settings of a hole. */
export const textOf = ({ text }) =>
  text.replace(/`?vent_(at_)?diameter`?/g, "hole width").replace(/`?vent_length`?/g, "hole length");

/** @type {(change: import("../state/protocol.js").Change) => string} */
export const nounOf = ({ action }) => ACTIONS[action]?.[1] ?? "change";

/** @type {(report: Report) => string} Empty if the step was no repair. */
export function changesInWords({ changed, raised_mm }) {
  const parts = Object.entries(changed?.by_action ?? {}).filter(([, { total }]) => total > 0)
    .map(([action, { total }]) => {
      const [verb, noun] = ACTIONS[action] ?? ["made", "change"];
      return `${verb} ${plural(total, noun, noun.endsWith("ch") ? `${noun}es` : undefined)}`;
    });
  return (raised_mm ? [`lifted the print by ${figure(raised_mm)} mm`, ...parts] : parts).join(", ");
}

/** @param {Print} print */
export function mendSafe(print) {
  return print.edit(MEND_SAFE, { op: "repair" });
}

/** @type {(print: Print, commands: import("../app.js").Commands) => void} */
export function announceEdits(print, commands) {
  print.outcome.onChange(() => {
    if (!print.outcome.value) return;
    const { label, report, warnings, facts } = print.outcome.value;
    const hasScale = Boolean(facts.pixel_mm?.[0]) && facts.layers.z_mm[0] !== null;
    const left = (report.left ?? []).map(textOf);
    if (!changedNothing(print.outcome.value)) {
      const leftCount = report.changed?.left ?? 0;
      const lines = [changesInWords(report), leftCount && `${plural(leftCount, "place")} could not be mended.`];
      print.tasks.notice.value = {
        tone: leftCount || warnings.length ? "warning" : "good",
        title: `${label}: done`,
        lines: [...lines.filter(Boolean).map(String), ...warnings],
        action: leftCount ? { label: "Details", run: commands.showHistory } : { label: "Undo", run: commands.undo },
      };
    } else if (label === MEND_SAFE && hasScale && left.length === 0) {
      const canDoMore = print.finishedCheck?.findings.some(({ fixes, severity }) => fixes && severity !== "note");
      print.tasks.notice.value = {
        tone: canDoMore ? "warning" : "good",
        title: "There are no specks or bubbles to mend",
        lines: [...(canDoMore ? ["What remains needs a change to the part."] : []), ...warnings],
        action: canDoMore ? { label: "Supports and holes…", run: commands.mendMore } : undefined,
      };
    } else {
      const why = hasScale ? "There was nothing to do there." : NO_SCALE;
      const lines = left.length + warnings.length ? [...left, ...warnings] : [why];
      print.tasks.notice.value = { tone: "warning", title: `${label}: nothing changed`, lines };
    }
  });
}

/** @param {Print} print */
export function mendDialog(print) {
  const options = h("div", { class: "options", onchange: enableOptions });

  function enableOptions() {
    const boxes = [...options.querySelectorAll("input")].filter(({ type }) => type === "checkbox");
    OPTIONS.forEach(({ followsOn }, i) => (boxes[i].disabled = Boolean(followsOn) && !boxes[i - 1].checked));
  }

  /** @param {HTMLFormElement} filled */
  function submit(filled) {
    const data = new FormData(filled);
    const settings = OPTIONS.filter((_, i) => data.has(`option-${i}`))
      .flatMap(({ set, sizes = [] }) => [set, ...sizes.map(([name]) => ({ [name]: Number(data.get(name)) }))]);
    element.close();
    print.edit("Mend the print", { op: "repair", set: Object.assign({}, ...settings) });
  }

  const element = dialog("mend-dialog", "Supports and holes", [
    form("mend-form", submit, [
      h("p", { class: "faint" }, "Specks and tiny bubbles are mended too. You can look at the result, and undo it."),
      options,
      h("footer", {}, h("button", { class: "primary", autofocus: true }, "Mend the print")),
    ]),
  ]);

  function open() {
    const counts = print.current.value?.check?.counts.by_kind ?? {};
    fill(
      options,
      OPTIONS.map(({ label, help, kinds, sizes = [] }, i) => {
        const isNeeded = kinds.some((kind) => counts[kind]?.error || counts[kind]?.warning);
        const attributes = { type: "number", min: 0.01, step: "any", required: true };
        const inputs = sizes.map(([name, label, value]) =>
          field(`${label} (mm)`, h("input", { ...attributes, name, value }))
        );
        return h("div", {}, checkbox(`option-${i}`, label, help, isNeeded), inputs);
      }),
    );
    enableOptions();
    element.showModal();
  }
  return { element, open };
}
