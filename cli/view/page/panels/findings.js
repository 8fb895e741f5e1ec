// The list of findings, grouped by kind. A group draws a page of rows at a time, so thousands cost nothing.
import { fill, h } from "../../../../ops/report/dom.js";
import { kindName, placeOf, plural, span, withCode } from "../../../../ops/report/words.js";
import { button, keepingFocus } from "../parts/controls.js";
import { capitalised } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { follow } from "../state/cell.js";

/** @typedef {import("../state/protocol.js").Finding} Finding */
/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/selection.js").Selection} Selection */

const FIRST_ROWS = 3;
const PAGE_ROWS = 50;

/** @type {(item: {first_layer: number, last_layer: number}) => string} */
export const layersOf = ({ first_layer: first, last_layer: last }) =>
  `${first === last ? "Layer" : "Layers"} ${span(first, last)}`;

/**
 * A kind's advice says first what the finding is, which heads its group, and then what helps.
 * @type {(print: Print, kind: string) => {what: string, remedy: string}}
 */
function adviceOn(print, kind) {
  const [what, ...rest] = (print.finishedCheck?.advice[kind] ?? "").split(/(?<=\.) /);
  return { what, remedy: rest.join(" ") };
}

/** The findings of one kind. */
class Group {
  /** @type {Map<Finding, HTMLElement>} */
  #rows = new Map();
  #list = h("ul", {});
  #earlier = button("Show earlier ones", { class: "plain more", onclick: () => this.#extend(-PAGE_ROWS) });
  #later = button("", { class: "plain more", onclick: () => this.#extend(PAGE_ROWS) });
  #first = 0;
  #end = 0;

  /**
   * @param {Finding[]} findings
   * @param {string} advice
   * @param {(finding: Finding) => HTMLElement} drawRow
   */
  constructor(findings, advice, drawRow) {
    this.findings = findings;
    this.drawRow = drawRow;
    const { kind, severity } = findings[0];
    const heading = h("summary", { class: severity }, [
      icon(severity),
      h("h3", {}, kindName(kind)),
      h("span", { class: "count" }, findings.length.toLocaleString("en")),
    ]);
    const explanation = h("p", { class: "advice faint" }, withCode(advice));
    this.element = h("details", { class: "group", "data-kind": kind, open: true }, [
      heading,
      explanation,
      this.#earlier,
      this.#list,
      this.#later,
    ]);
    this.#draw(0, findings.length === FIRST_ROWS + 1 ? findings.length : FIRST_ROWS);
  }

  /**
   * Shows as much as the group that this one replaces, so that the list keeps its place after a fix.
   * @param {Group | undefined} earlier
   */
  resemble(earlier) {
    if (!earlier) return;
    this.element.open = earlier.element.open;
    if (earlier.#first < this.findings.length) this.#draw(earlier.#first, Math.max(earlier.#end, this.#end));
  }

  /**
   * Gives the finding's row, after drawing it if it lies on another page.
   * @param {Finding} finding
   */
  reveal(finding) {
    const index = this.findings.indexOf(finding);
    if (index >= this.#first - PAGE_ROWS && index < this.#end + PAGE_ROWS) {
      this.#draw(Math.min(this.#first, index), Math.max(this.#end, index + 1));
    } else this.#draw(index, index + FIRST_ROWS);
    this.element.open = true;
    return this.#rowOf(finding);
  }

  /** @param {number} rows how many more to show: later ones, or earlier ones if it is negative */
  #extend(rows) {
    const next = this.findings[rows < 0 ? this.#first - 1 : this.#end];
    this.#draw(this.#first + Math.min(rows, 0), this.#end + Math.max(rows, 0));
    this.#rowOf(next).querySelector("button")?.focus();
  }

  /** @type {(first: number, end: number) => void} */
  #draw(first, end) {
    [this.#first, this.#end] = [Math.max(first, 0), Math.min(end, this.findings.length)];
    const rows = this.findings.slice(this.#first, this.#end).map((finding) => this.#rowOf(finding));
    const isDrawn = rows.length === this.#list.children.length && rows[0] === this.#list.firstChild;
    if (!isDrawn) keepingFocus(this.#list, () => fill(this.#list, rows));
    const rest = this.findings.length - this.#end;
    this.#earlier.hidden = this.#first === 0;
    this.#later.hidden = rest === 0;
    this.#later.textContent = rest > PAGE_ROWS
      ? `Show ${PAGE_ROWS} more of ${rest.toLocaleString("en")}`
      : `Show ${rest} more`;
  }

  /** @param {Finding} finding */
  #rowOf(finding) {
    const row = this.#rows.get(finding) ?? this.drawRow(finding);
    this.#rows.set(finding, row);
    return row;
  }
}

/** @type {(finding: Finding, print: Print, selection: Selection, commands: import("../app.js").Commands) => HTMLElement} */
function findingRow(finding, print, selection, commands) {
  const { id, severity, text } = finding;
  const choose = h("button", { type: "button", id: `finding-${id}`, class: "choose" }, [
    h("span", { class: "text" }, capitalised(text)),
    h("small", {}, h("span", { class: "severity" }, capitalised(severity)), ` · ${layersOf(finding)}`),
  ]);
  const isListed = () => selection.findings.value.includes(finding);
  choose.addEventListener("click", () => isListed() && selection.choose(finding));

  /** @param {import("../state/protocol.js").Fix} fix */
  function apply({ label, step }) {
    // The fix names a place in the version that was checked, which an edit under way may be changing.
    if (print.pending.value > 0 || !isListed()) return;
    selection.choose(finding);
    print.edit(`${label} (${kindName(finding.kind).toLowerCase()}, layer ${finding.show_layer})`, step);
  }
  const fixes = (finding.fixes ?? []).map((fix) =>
    button(fix.label, { class: "fix", "aria-describedby": choose.id, onclick: () => apply(fix) })
  );
  if (finding.kind === "settings") fixes.push(button("Settings", { class: "fix", onclick: commands.showSettings }));

  const place = finding.box[2] > 0 && placeOf(finding);
  const extra = h("div", { class: "extra" }, [
    h("p", { class: "faint" }, withCode(adviceOn(print, finding.kind).remedy)),
    place && h("small", {}, `X, Y, Z: ${place} mm`),
    ...fixes.slice(1),
  ]);
  return h("li", { class: `finding ${severity}`, "data-id": id }, choose, fixes[0], extra);
}

/** @type {(print: Print, selection: Selection) => HTMLElement} */
function footer(print, selection) {
  const filters = [selection.showsNotes, selection.showsTinyNotes].map((cell, i) => {
    const box = h("input", { type: "checkbox", id: i ? "tiny-notes" : "notes" });
    box.addEventListener("change", () => (cell.value = box.checked));
    follow([cell], () => (box.checked = cell.value));
    const words = h("span", {});
    return { words, element: h("label", { class: "checkbox" }, box, words) };
  });
  const scope = h("div", { class: "faint" });
  const details = h("details", {}, h("summary", {}, "What was checked"), scope);
  const element = h("footer", {}, filters.map(({ element }) => element), details);

  follow([print.check], () => {
    const check = print.finishedCheck;
    element.hidden = !check;
    if (!check) return;
    // A good verdict must not seem to speak for what was not judged.
    details.open = check.verdict === "clean";
    const { note, tiny, total } = check.counts;
    [note - tiny, tiny].forEach((count, i) => {
      filters[i].element.hidden = count === 0;
      filters[i].words.textContent = i
        ? `Show ${plural(count, "speck")} of a few pixels`
        : `Show ${plural(count, "minor note")}`;
    });
    const unlisted = total - check.findings.length;
    const lines = [
      check.scope.replace("(give `printer`)", "(choose it under Settings)"),
      unlisted > 0 && `${plural(unlisted, "smaller note")} counted, but not listed.`,
      check.mirror
        ? "The views show the part as it will be in your hand."
        : "The file does not say how it is mirrored, so the views may show the part's mirror image.",
    ];
    fill(scope, lines.map((line) => line && h("p", {}, withCode(line))));
  });
  return element;
}

/** @type {(print: Print, selection: Selection, commands: import("../app.js").Commands) => HTMLElement} */
export function findingsPanel(print, selection, commands) {
  const list = h("div", { id: "finding-list" });
  /** @type {Map<string, Group>} */
  const groups = new Map();

  function drawGroups() {
    const findings = selection.findings.value;
    const earlier = new Map(groups);
    groups.clear();
    for (const kind of new Set(findings.map(({ kind }) => kind))) {
      const own = findings.filter((finding) => finding.kind === kind);
      const group = new Group(
        own,
        adviceOn(print, kind).what,
        (finding) => findingRow(finding, print, selection, commands),
      );
      group.resemble(earlier.get(kind));
      groups.set(kind, group);
    }
    const nothing = print.finishedCheck && findings.length === 0 &&
      h("p", { class: "nothing faint" }, "Nothing was found that needs your attention.");
    keepingFocus(list, () => fill(list, nothing, [...groups.values()].map(({ element }) => element)));
    list.classList.toggle("of-original", print.shown.value !== print.current.value);
  }

  /** @type {HTMLElement | undefined} */
  let chosen;
  function markChoice() {
    chosen?.removeAttribute("aria-current");
    const finding = selection.choice.value?.finding;
    const hadFocus = list.contains(document.activeElement);
    chosen = finding && groups.get(finding.kind)?.reveal(finding);
    if (!chosen) return;
    chosen.setAttribute("aria-current", "true");
    if (hadFocus && !chosen.contains(document.activeElement)) chosen.querySelector("button")?.focus();
    chosen.scrollIntoView({ block: "nearest" });
  }

  follow([selection.findings, print.current, print.shown], () => {
    // While an edit's result is checked, the old list stays, dimmed, and with it the user's place.
    const isStale = print.check.value === "running" && print.shown.value !== null;
    list.classList.toggle("stale", isStale);
    if (!isStale) drawGroups();
    markChoice();
  });
  selection.choice.onChange(markChoice);
  follow([print.pending], () => list.classList.toggle("waiting", print.pending.value > 0));
  list.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    selection.chooseNext(event.key === "ArrowDown" ? 1 : -1);
  });
  return h("div", {}, list, footer(print, selection));
}
