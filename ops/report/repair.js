// The page of a repair: the model and each change before and after, what was left alone, and what remains.
const { changed, changes, left, counts, views } = data;
const MOST_ROWS = 1000, MOST_MARKS = 3000;
const detail = h("section", { id: "detail", "aria-live": "polite" });
const layersOf = (item) => span(item.first_layer, item.last_layer);
const tag = (tone, word) => h("span", { class: `tag ${tone}` }, word);

function table(id, headings, rows, total) {
  const shown = rows.slice(0, MOST_ROWS);
  return [
    h("div", { class: "list", id },
      h("table", {}, h("thead", {}, h("tr", {}, headings.map((name) => h("th", {}, name)))), h("tbody", {}, shown))),
    total > shown.length && h("p", { class: "quiet" }, `${(total - shown.length).toLocaleString("en")} smaller ones are counted, but not listed.`),
  ];
}
const cells = (...values) => values.map((value) => h("td", {}, value));

function choose(index) {
  const change = changes[index], isWhole = views && change.support, pictures = !isWhole && change.pictures;
  for (const row of document.querySelectorAll("[data-id]"))
    row.classList.toggle("chosen", Number(row.dataset.id) === index);
  detail.replaceChildren();
  fill(detail, {}, [
    h("h2", {}, tag("clean", change.action), pictures ? ` in layer ${pictures.layer}` : ` in layers ${layersOf(change)}`),
    pictures && h("div", { class: "pictures" }, ["before", "after", "difference"].map((name) =>
      h("figure", { id: name }, closeUp(pictures[name], change.box, name), h("figcaption", {}, name)))),
    isWhole && h("div", { class: "pictures" }, supportFigures(index)),
    (pictures || isWhole) && legend("unchanged", "added", "removed"),
    h("p", {}, h("strong", {}, `${change.text[0].toUpperCase()}${change.text.slice(1)}. `), change.why),
    change.support && h("p", { class: "quiet" }, `It takes ${resin(change.support.resin_mm3 / 1000)} of resin.`),
  ]);
}

/** @type {(point: number[]) => number[]} From the stored image's corner to the views' corner. */
const inHand = (point) => point.map((mm, axis) => (axis < 2 ? unmirrored(views.mirror, axis, mm, 0, views.size[axis]) : mm));

/** @type {[string, string, (point: number[]) => number[]][]} Each view, and where a point lies in it. */
const VIEWS = [
  ["front", "from the front", ([x, , z]) => [x, views.size[2] - z]],
  ["side", "from the right", ([, y, z]) => [views.size[1] - y, views.size[2] - z]],
  ["top", "from above", ([x, y]) => [x, y]],
];

/** @type {(change: object) => number[][][]} The lines of a support or a hole; the first starts at its mark. */
const linesOf = ({ support, hole }) =>
  (support ? [support.path_mm, ...(support.braces_mm ?? [])] : hole ? [[hole.to_mm, hole.from_mm]] : []);

/**
 * A change's mark, which shows even where the change lies behind the model.
 * @param {object} change
 * @param {number} index in `changes`
 * @param {(point: number[]) => number[]} project
 * @param {number} radius of a dot
 * @returns {SVGElement}
 */
function mark(change, index, project, radius) {
  const lines = linesOf(change).map((line) => line.map((point) => project(inHand(point))));
  const [cx, cy] = lines[0]?.[0] ?? project(inHand(change.position_mm));
  return svg("g", { "data-id": index, class: `change ${change.hole ? "hole" : change.support ? "support" : "other"}`,
      onclick: () => { choose(index); detail.scrollIntoView({ block: "nearest" }); } },
    svg("title", {}, change.text), lines.map((line) => svg("polyline", { points: line.join(" ") })),
    svg("circle", { cx, cy, r: change.hole ? Math.max(change.hole.diameter_mm / 2, 2 * radius) : radius }));
}

/**
 * @param {string} name of the view
 * @param {string} words for it
 * @param {"before" | "after"} when
 * @param {number[]} shown x, y, width and height of the part of the view to show
 * @param {(SVGElement | false)[]} marks
 * @returns {HTMLElement}
 */
function viewFigure(name, words, when, shown, marks) {
  const [x, y, width, height] = views[name].window, label = `${when}, ${words}`;
  return h("figure", {},
    svg("svg", { class: "view", viewBox: shown.join(" "), role: "img", "aria-label": label },
      svg("image", { href: views[name][when], x, y, width, height, preserveAspectRatio: "none" }), marks),
    h("figcaption", {}, label));
}

/** @type {(when: "before" | "after") => HTMLElement[]} */
const modelFigures = (when) => VIEWS.map(([name, words, project]) => {
  const whole = views[name].window, radius = Math.max(whole[2], whole[3]) / 190;
  const marks = changes.slice(0, when === "after" ? MOST_MARKS : 0)
    .map((change, index) => change.pixels > 0 && mark(change, index, project, radius)).reverse();
  return fill(viewFigure(name, words, when, whole, marks), { id: `${name}-${when}` }, []);
});

/** @type {(index: number) => HTMLElement[]} One layer tells little of a support, so it is shown whole. */
const supportFigures = (index) => [[VIEWS[0], "before"], [VIEWS[0], "after"], [VIEWS[1], "after"]].map(([[name, words, project], when]) => {
  const points = changes[index].support.path_mm.map((point) => project(inHand(point)));
  const [across, down] = [0, 1].map((axis) => points.map((point) => point[axis]))
    .map((values) => [Math.min(...values), Math.max(...values)]);
  const side = Math.max(across[1] - across[0], down[1] - down[0]) + 6;
  const shown = [(across[0] + across[1] - side) / 2, (down[0] + down[1] - side) / 2, side, side];
  const own = when === "after" && mark(changes[index], index, project, side / 80);
  if (own) own.classList.add("chosen");
  return viewFigure(name, words, when, shown, [own]);
});

function model() {
  const box = h("input", { type: "checkbox", id: "marks", checked: "", onchange: () => figures.classList.toggle("bare", !box.checked) });
  const figures = h("div", { class: "model" }, modelFigures("before"), modelFigures("after"));
  return h("section", { id: "model" }, h("h2", {}, "The model", h("label", {}, box, " Mark each change")), figures,
    legend("unchanged", "added", "removed"),
    h("p", { class: "quiet" }, "Rings are holes, orange dots the tips of supports, and grey dots other changes, also where they lie behind the model. Click one to see it.",
      data.raised_mm > 0 && ` Both rows show the model raised by ${figure(data.raised_mm)} mm.`));
}

/** @type {(ml: number) => string} */
const resin = (ml) => (ml < 0.1 ? `${figure(1000 * ml)} mm³` : `${figure(ml)} ml`);

const changeRow = (change, index) =>
  h("tr", { "data-id": index, tabindex: 0, onclick: () => choose(index), onfocus: () => choose(index) },
    cells(tag("clean", change.action), layersOf(change), placeOf(change), change.pixels.toLocaleString("en"), change.text));
const leftRow = (item) => h("tr", {}, cells(tag("note", item.kind ?? item.action), layersOf(item), placeOf(item), item.text));
const findingRow = (finding) =>
  h("tr", {}, cells(tag(finding.severity, finding.severity), finding.kind, layersOf(finding),
    [finding.text, finding.command && commandLine(finding.command)]));

const serious = data.findings.filter((finding) => finding.severity !== "note");
const made = changed.total ? count(changed.total, "change") : "No changes";
document.body.append(
  banner(`${made}${data.dry_run ? " planned" : ""}. After the repair: ${data.headline}`,
    `${count(changed.pixels, "pixel")} in ${count(changed.layers, "layer")}` +
      (changed.added_ml > 0 ? ` · ${resin(changed.added_ml)} of resin added` : "") +
      (changed.removed_ml > 0 ? ` · ${resin(changed.removed_ml)} removed` : "") +
      (changed.dropped_layers ? ` · ${count(changed.dropped_layers, "layer")} dropped` : "") +
      (data.dry_run ? " · a dry run: nothing was written" : ` · written as ${data.output.split("/").pop()}`)),
  h("main", {},
    views && model(),
    changes.length > 0 && [detail, h("section", {}, h("h2", {}, "Changes"),
      table("changes", ["Action", "Layers", "x, y, z in mm", "Pixels", "What"], changes.map(changeRow), changed.total))],
    changes.length + left.length > 0 && orientation(data.mirror),
    left.length > 0 && h("section", {}, h("h2", {}, "Left alone"),
      table("left", ["Kind", "Layers", "x, y, z in mm", "Why"], left.map(leftRow), changed.left)),
    h("section", {}, h("h2", {}, "What remains"),
      serious.length > 0 && table("remains", ["Severity", "Kind", "Layers", "What"], serious.map(findingRow), serious.length),
      h("p", {}, `${count(counts.error, "error")}, ${count(counts.warning, "warning")}, ${count(counts.note, "note")}. `,
        counts.total > 0 && [h("code", {}, "layerpipe check --html"), " on the repaired file shows them."]))));
if (changes.length) choose(0);
