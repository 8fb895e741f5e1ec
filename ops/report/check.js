// The page of a check: the verdict, the findings, a close-up of the chosen one, the model, and the chart.
import { LayerChart } from "./chart.js";
import { fill, h } from "./dom.js";
import { hasPlace } from "./frame.js";
import {
  aside,
  banner,
  closeUp,
  commandLine,
  dot,
  dotRadius,
  frame,
  highlight,
  legend,
  orientation,
  picture,
  project,
  report,
  SIDE_NAMES,
  tableRow,
  tag,
  tally,
  withAmounts,
  withMargin,
} from "./report.js";
import { figure, kindName, placeOf, plural, span, withCode } from "./words.js";

/** @typedef {import("./report.js").Report["findings"][0]} Finding */

const ROWS_AT_ONCE = 500, MOST_MARKS = 2000, MOST_CONTACTS = 5000;

const { findings, counts, views } = report;
const ranks = new Map(findings.map((finding, rank) => [finding, rank]));

/** @type {Record<string, (finding: Finding) => number | string>} What each column is sorted by. */
const COLUMNS = {
  Severity: (finding) => Number(ranks.get(finding)),
  Kind: (finding) => kindName(finding.kind),
  Layers: (finding) => finding.first_layer,
  Size: (finding) => -finding.voxels,
  What: (finding) => finding.text,
};

const state = {
  column: "Severity",
  falling: false,
  // Without a scale nothing is graded, so the notes are then all that there is to see.
  notes: report.verdict === "incomplete",
  tiny: false,
  limit: ROWS_AT_ONCE,
  chosen: /** @type {Finding | null} */ (null),
};

const list = h("div", { class: "list" });
const detail = h("section", { id: "detail", "aria-live": "polite" });
const sides = h("div", { class: "sides" });
const chartHost = h("div", { id: "chart" });

/** Worst first. */
const shown = () => findings.filter(({ severity, tiny }) => severity !== "note" || (tiny ? state.tiny : state.notes));

/** @param {Partial<typeof state>} changes */
function update(changes) {
  Object.assign(state, changes);
  const rows = shown();
  drawList(rows);
  fill(sides, views?.sides.map((side) => sideFigure(side, rows)));
  chart.setFindings(rows);
  list.hidden = detail.hidden = rows.length === 0;
  if (rows.length) choose(rows.find((finding) => finding === state.chosen) ?? rows[0]);
}

/** @param {Finding} finding */
function choose(finding) {
  state.chosen = finding;
  highlight(finding.id);
  chart.setLayer(finding.show_layer);
  const title = `${kindName(finding.kind)}, layer ${finding.show_layer}`;
  const place = placeOf(finding) && `x, y, z: ${placeOf(finding)} mm · `;
  fill(
    detail,
    h("h2", {}, tag(finding.severity, finding.severity), title),
    finding.picture && [
      closeUp(/** @type {import("./report.js").CloseUp} */ (finding), finding.box, title),
      legend({ both: "on the layer below", upper: "over nothing", lower: "only the layer below" }),
    ],
    h("p", {}, h("strong", {}, withAmounts(finding.text))),
    hasPlace(finding) && aside(`${place}pixel ${finding.point.join(", ")} of the stored image`),
    h("p", {}, withCode(report.advice[finding.kind] ?? "")),
    finding.command && commandLine(finding.command),
  );
}

/** @param {Finding} finding On a narrow screen, the close-up lies below the list. */
function reveal(finding) {
  choose(finding);
  detail.scrollIntoView({ block: "nearest" });
}

/** @param {Finding} finding */
function row(finding) {
  const size = finding.volume_mm3 === null ? plural(finding.voxels, "voxel") : `${figure(finding.volume_mm3)} mm³`;
  const attributes = {
    "data-id": finding.id,
    tabindex: 0,
    onclick: () => reveal(finding),
    onfocus: () => choose(finding),
  };
  return tableRow(Object.keys(COLUMNS), attributes, [
    tag(finding.severity, finding.severity),
    kindName(finding.kind),
    span(finding.first_layer, finding.last_layer),
    finding.voxels > 0 && !("load_layer" in finding) && size,
    withAmounts(finding.text),
  ]);
}

/** @param {string} column */
function heading(column) {
  const isSorted = column === state.column;
  const sort = () => {
    update({ column, falling: isSorted && !state.falling });
    /** @type {HTMLElement | null} */ (list.querySelector("[aria-sort] button"))?.focus();
  };
  const order = isSorted && (state.falling ? "descending" : "ascending");
  return h("th", { "aria-sort": order }, h("button", { onclick: sort }, column));
}

/** @param {Finding[]} rows */
function drawList(rows) {
  const [key, sign] = [COLUMNS[state.column], state.falling ? -1 : 1];
  const sorted = [...rows].sort((a, b) => sign * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
  const head = h("thead", {}, h("tr", {}, Object.keys(COLUMNS).map(heading)));
  const more = () => update({ limit: state.limit + ROWS_AT_ONCE });
  fill(
    list,
    h("table", {}, head, h("tbody", {}, sorted.slice(0, state.limit).map(row))),
    rows.length > state.limit && h("button", { onclick: more }, `Show more of ${rows.length}`),
  );
}

/**
 * @param {import("./report.js").Side} side
 * @param {Finding[]} rows
 */
function sideFigure(side, rows) {
  const radius = dotRadius(side.window, rows.length);
  /** @type {(finding: Finding, at: {point: number[], layer: number}, kind: string, title: string) => SVGElement} */
  const mark = (finding, { point, layer }, kind, title) => {
    const attributes = { "data-id": finding.id, class: `${kind} ${finding.severity}`, onclick: () => reveal(finding) };
    return dot(project(side, frame.place(point, layer)), kind === "mark" ? radius : radius / 2, attributes, title);
  };
  const marks = rows.filter(hasPlace).slice(0, MOST_MARKS).reverse().map((finding) =>
    mark(finding, { ...finding, layer: finding.show_layer }, "mark", `${kindName(finding.kind)}: ${finding.text}`)
  );
  const contacts = rows.flatMap((finding) => (finding.contacts ?? []).map((contact) => ({ finding, contact })))
    .slice(0, MOST_CONTACTS).reverse()
    .map(({ finding, contact }) => mark(finding, contact, "contact", `A weak contact in layer ${contact.layer}`));
  const name = SIDE_NAMES[side.name];
  const image = picture("view", name, side.picture, side.window, withMargin(side), contacts, marks);
  return h("figure", { id: side.name }, image, h("figcaption", {}, name));
}

/** @type {(id: "notes" | "tiny", number: number, noun: string) => HTMLElement | false} */
function toggle(id, number, noun) {
  const box = h("input", { type: "checkbox", id, checked: state[id] });
  box.addEventListener("change", () => update({ [id]: box.checked }));
  return number > 0 && h("label", {}, box, ` Show ${plural(number, noun)}`);
}

function findingsPart() {
  const [tiny, unlisted] = [counts.tiny ?? 0, counts.total - findings.length];
  const title = h("h2", {}, "Findings", toggle("notes", counts.note - tiny, "note"), toggle("tiny", tiny, "tiny note"));
  const rest = unlisted > 0 && aside(`${plural(unlisted, "smaller note")} counted, but not listed.`);
  return [h("section", {}, title, list, rest), detail];
}

/** @returns {import("./chart.js").Areas} */
function areas() {
  const [z_mm, pixels, force_n] = [views?.z_mm ?? [], views?.pixels ?? [], views?.force_n];
  const area_mm2 = pixels.map((count) => (frame.hasScale ? count * frame.pitch[0] * frame.pitch[1] : null));
  return report.areas ?? { z_mm, pixels, area_mm2, force_n };
}

document.body.append(
  banner(report.headline, [
    tally,
    `${report.width} × ${report.height} pixels, ${plural(report.layer_count, "layer")}`,
    report.resin_ml &&
    `${figure(report.resin_ml)} ml of resin${report.cost ? `, which costs ${report.cost.toFixed(2)}` : ""}`,
  ]),
  h(
    "main",
    {},
    h(
      "div",
      { class: "findings" },
      findings.length > 0 && findingsPart(),
      Boolean(views?.sides.length) &&
        h("section", {}, h("h2", {}, "The model"), sides, legend({ cavity: "a cavity, seen through its walls" })),
    ),
    h("section", {}, h("h2", {}, "Layer by layer"), chartHost),
    orientation(),
  ),
);
const chart = new LayerChart(chartHost);
chart.setData(areas());
update({});
