// The page of a repair: the model and each change before and after, what was left alone, and what remains.
import { fill, h, svg } from "./dom.js";
import { middleOf } from "./frame.js";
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
import { figure, kindName, placeOf, plural, span } from "./words.js";

/** @typedef {import("./report.js").Side} Side */
/** @typedef {import("./report.js").CloseUp} CloseUp */

/**
 * @typedef {object} Shapes
 * @property {string | null} kind
 * @property {number} pixels
 * @property {{path_mm: number[][], braces_mm?: number[][][], resin_mm3: number}} [support]
 * @property {{from_mm: number[], to_mm: number[], diameter_mm: number}} [hole]
 * @property {{layer: number, before: CloseUp, after: CloseUp, difference: CloseUp}} [pictures]
 */
/** @typedef {import("./words.js").Change & Shapes} Change */

/**
 * What docs/schema/repair.json adds to a check's report.
 * @typedef {object} Repair
 * @property {Change[]} changes
 * @property {Change[]} left
 * @property {Record<"total" | "left" | "pixels" | "layers" | "dropped_layers" | "added_ml" | "removed_ml", number>} changed
 * @property {boolean} dry_run
 * @property {string | null} output
 * @property {number} raised_mm
 */

const MOST_ROWS = 1000, MOST_MARKS = 3000;
/** Around a support that is shown close up. */
const MARGIN_MM = 3;

const { changed, changes, left, dry_run, output, raised_mm } = /** @type {typeof report & Repair} */ (report);
const sides = report.views?.sides ?? [];
const detail = h("section", { id: "detail", "aria-live": "polite" });

/** @type {(item: {first_layer: number, last_layer: number}) => string} */
const layersOf = (item) => span(item.first_layer, item.last_layer);

/** @type {(ml: number) => string} */
const resin = (ml) => (ml < 0.1 ? `${figure(1000 * ml)} mm³` : `${figure(ml)} ml`);

/** @type {(point: number[]) => number[]} A change's paths are in millimetres from the stored image's corner. */
const onModel = ([x, y, z]) => [...frame.toModel([x / frame.pitch[0], y / frame.pitch[1]]), z];

/** @type {(change: Change) => number[][][]} The lines of a support or a hole. The first starts at its mark. */
const linesOf = ({ support, hole }) =>
  (support ? [support.path_mm, ...support.braces_mm ?? []] : hole ? [[hole.to_mm, hole.from_mm]] : [])
    .map((line) => line.map(onModel));

/**
 * A change's mark, which shows even where the change lies behind the model.
 * @param {Side} side
 * @param {Change} change
 * @param {number} index in `changes`
 * @param {number} radius
 */
function mark(side, change, index, radius) {
  const lines = linesOf(change).map((line) => line.map((point) => project(side, point)));
  const kind = change.hole ? "hole" : change.support ? "support" : "other";
  const attributes = { "data-id": index, class: `change ${kind}`, onclick: () => reveal(index) };
  const element = dot(
    lines[0]?.[0] ?? project(side, middleOf(frame.box(change.box, change))),
    radius,
    attributes,
    change.text,
  );
  element.prepend(...lines.map((line) => svg("polyline", { points: line.join(" ") })));
  return element;
}

/**
 * @param {Side} side
 * @param {"before" | "after"} when
 * @param {number[]} shown the part of the side's window to show
 * @param {(SVGElement | false)[]} marks
 */
function sideFigure(side, when, shown, marks) {
  const label = `${SIDE_NAMES[side.name]}, ${when}`;
  const href = when === "after" ? side.picture : String(side.before);
  const image = picture("view", label, href, side.window, shown, when === "after" && marks);
  return h("figure", { class: `${side.name} ${when}` }, image, h("figcaption", {}, label));
}

/** @param {number} index One layer tells little of a support, so it is shown whole. */
function supportFigures(index) {
  const [, below, front] = sides;
  return /** @type {const} */ ([[front, "before"], [front, "after"], [below, "after"]]).map(([side, when]) => {
    const points = linesOf(changes[index])[0].map((point) => project(side, point));
    const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((axis) => pick(...points.map((at) => at[axis]))));
    const size = Math.max(high[0] - low[0], high[1] - low[1]) + 2 * MARGIN_MM;
    const shown = [(low[0] + high[0] - size) / 2, (low[1] + high[1] - size) / 2, size, size];
    return sideFigure(side, when, shown, [mark(side, changes[index], index, dotRadius(shown, 1))]);
  });
}

/** @param {number} index */
function choose(index) {
  const change = changes[index];
  const isWhole = sides.length > 0 && Boolean(change.support);
  const pictures = !isWhole && change.pictures;
  const figures = pictures
    ? /** @type {const} */ (["before", "after", "difference"]).map((name) =>
      h("figure", { id: name }, closeUp(pictures[name], change.box, name), h("figcaption", {}, name))
    )
    : isWhole && supportFigures(index);
  fill(
    detail,
    h("h2", {}, tag("clean", change.action), pictures ? `in layer ${pictures.layer}` : `in layers ${layersOf(change)}`),
    figures && h("div", { class: "pictures" }, figures),
    pictures && legend({ both: "unchanged", upper: "added", lower: "removed" }),
    h("p", {}, h("strong", {}, `${change.text[0].toUpperCase()}${change.text.slice(1)}. `), change.why),
    change.support && aside(`It takes ${resin(change.support.resin_mm3 / 1000)} of resin.`),
  );
  highlight(index);
}

/** @param {number} index */
function reveal(index) {
  choose(index);
  detail.scrollIntoView({ block: "nearest" });
}

function model() {
  const figures = h(
    "div",
    { class: "compared" },
    sides.flatMap((side) => {
      const radius = dotRadius(side.window, changes.length);
      const marks = changes.slice(0, MOST_MARKS).map((change, index) =>
        change.pixels > 0 && mark(side, change, index, radius)
      );
      return [
        sideFigure(side, "before", withMargin(side), []),
        sideFigure(side, "after", withMargin(side), marks.reverse()),
      ];
    }),
  );
  const box = h("input", { type: "checkbox", id: "marks", checked: true });
  box.addEventListener("change", () => figures.classList.toggle("bare", !box.checked));
  return h(
    "section",
    { id: "model" },
    h("h2", {}, "The model", h("label", {}, box, " Mark each change")),
    figures,
    legend({ upper: "added", removed: "removed", cavity: "a cavity, seen through its walls" }),
    aside(
      "Blue dots are holes, orange dots the tips of supports, and grey dots other changes, also where they lie behind ",
      "the model. Click one to see it.",
      raised_mm > 0 && ` Before and after, the model is shown raised by ${figure(raised_mm)} mm.`,
    ),
  );
}

/**
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {number} total with those that the report does not list
 * @param {Record<string, (item: T) => import("./dom.js").Children[0]>} columns
 */
function table(id, items, total, columns) {
  const names = Object.keys(columns);
  const rows = items.slice(0, MOST_ROWS).map((item, index) => {
    const choosing = { "data-id": index, tabindex: 0, onclick: () => reveal(index), onfocus: () => choose(index) };
    return tableRow(names, id === "changes" ? choosing : {}, names.map((name) => columns[name](item)));
  });
  const head = h("thead", {}, h("tr", {}, names.map((name) => h("th", {}, name))));
  return [
    h("div", { class: "list", id }, h("table", {}, head, h("tbody", {}, rows))),
    total > rows.length && aside(`${plural(total - rows.length, "smaller one")} counted, but not listed.`),
  ];
}

const changesTable = () =>
  table("changes", changes, changed.total, {
    Action: (change) => tag("clean", change.action),
    Layers: layersOf,
    "x, y, z in mm": placeOf,
    Pixels: (change) => change.pixels.toLocaleString("en"),
    What: (change) => withAmounts(change.text),
  });

const leftTable = () =>
  table("left", left, changed.left, {
    Kind: (item) => (item.kind ? kindName(item.kind) : item.action),
    Layers: layersOf,
    "x, y, z in mm": placeOf,
    Why: (item) => withAmounts(item.text),
  });

function remains() {
  const serious = report.findings.filter((finding) => finding.severity !== "note");
  const list = serious.length > 0 && table("remains", serious, serious.length, {
    Severity: (finding) => tag(finding.severity, finding.severity),
    Kind: (finding) => kindName(finding.kind),
    Layers: layersOf,
    What: (finding) => [...withAmounts(finding.text), finding.command && commandLine(finding.command)],
  });
  const hint = report.counts.total > 0 && [h("code", {}, "layerpipe view"), " on the repaired file shows them."];
  return h("section", {}, h("h2", {}, "What remains"), list, h("p", {}, `${tally}. `, hint));
}

const made = changed.total ? plural(changed.total, "change") : "No changes";
document.body.append(
  banner(`${made}${dry_run ? " planned" : ""}. After the repair: ${report.headline}`, [
    `${plural(changed.pixels, "pixel")} in ${plural(changed.layers, "layer")}`,
    changed.added_ml > 0 && `${resin(changed.added_ml)} of resin added`,
    changed.removed_ml > 0 && `${resin(changed.removed_ml)} removed`,
    changed.dropped_layers > 0 && `${plural(changed.dropped_layers, "layer")} dropped`,
    dry_run ? "a dry run: nothing was written" : `written as ${output?.split(/[\\/]/).pop()}`,
  ]),
  h(
    "main",
    {},
    sides.length > 0 && model(),
    changes.length > 0 && [detail, h("section", {}, h("h2", {}, "Changes"), changesTable())],
    left.length > 0 && h("section", {}, h("h2", {}, "Left alone"), leftTable()),
    remains(),
    changes.length + left.length > 0 && orientation(),
  ),
);
if (changes.length) choose(0);
