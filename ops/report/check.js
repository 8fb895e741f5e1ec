// The page of a check: verdict, findings, a close-up of the chosen one, the plate, and the areas.
const { views, findings, counts } = data;
const scale = views.unit === "mm" ? pitch : [1, 1];
const forces = (data.areas ?? views).force_n;
const topOf = (layer) => views.layers[Math.min(layer, views.layers.length - 1)][0];
const COLUMNS = [
  ["Severity", (finding) => finding.rank],
  ["Kind", (finding) => finding.kind],
  ["Layers", (finding) => finding.first_layer],
  ["Size", (finding) => -finding.voxels],
  ["What", (finding) => finding.text],
];
const PAGE = 500;
// Without a scale nothing is graded, so the notes are then all that there is to see.
const state = { column: 0, falling: false, notes: data.verdict === "incomplete", tiny: false, limit: PAGE };
const list = h("div", { class: "list" });
const detail = h("section", { id: "detail", "aria-live": "polite" });
const plate = h("div", { class: "plate" });
findings.forEach((finding, rank) => (finding.rank = rank));

function shown() {
  const key = COLUMNS[state.column][1], sign = state.falling ? -1 : 1;
  return findings.filter((finding) => finding.severity !== "note" || (finding.tiny ? state.tiny : state.notes))
    .sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
}

function change(settings) {
  Object.assign(state, settings);
  drawList();
  drawPlate();
  const rows = shown();
  list.hidden = detail.hidden = rows.length === 0;
  if (rows.length && !rows.includes(state.chosen)) choose(rows[0]);
}

function choose(finding) {
  state.chosen = finding;
  for (const element of document.querySelectorAll("[data-id]"))
    element.classList.toggle("chosen", Number(element.dataset.id) === finding.id);
  const place = placeOf(finding);
  detail.replaceChildren();
  fill(detail, {}, [
    h("h2", {}, h("span", { class: `tag ${finding.severity}` }, finding.severity), ` ${finding.kind} in layer ${finding.show_layer}`),
    finding.picture && closeUp(finding, finding.box, `${finding.kind} in layer ${finding.show_layer}`),
    finding.picture && legend("on the layer below", "over nothing", "only the layer below"),
    h("p", {}, h("strong", {}, withAmounts(finding.text))),
    finding.box[2] > 0 && h("p", { class: "quiet" }, `${place && `x, y, z: ${place} mm · `}pixel ${finding.point.join(", ")} of the stored image`),
    h("p", {}, withCode(data.advice[finding.kind] || "")),
    finding.command && commandLine(finding.command),
  ]);
}

function row(finding) {
  const size = finding.volume_mm3 === null ? count(finding.voxels, "voxel") : `${figure(finding.volume_mm3)} mm³`;
  return h("tr", { "data-id": finding.id, tabindex: 0, class: finding === state.chosen ? "chosen" : "",
      onclick: () => choose(finding), onfocus: () => choose(finding) },
    h("td", {}, h("span", { class: `tag ${finding.severity}` }, finding.severity)),
    h("td", {}, finding.kind), h("td", {}, span(finding.first_layer, finding.last_layer)),
    h("td", {}, finding.voxels && !("load_layer" in finding) ? size : ""), h("td", {}, withAmounts(finding.text)));
}

function drawList() {
  const rows = shown();
  const heading = COLUMNS.map(([name], column) =>
    h("th", column === state.column ? { "aria-sort": state.falling ? "descending" : "ascending" } : {},
      h("button", { onclick: () => change({ column, falling: column === state.column && !state.falling }) }, name)));
  list.replaceChildren(h("table", {}, h("thead", {}, h("tr", {}, heading)), h("tbody", {}, rows.slice(0, state.limit).map(row))));
  if (rows.length > state.limit)
    list.append(h("button", { onclick: () => change({ limit: state.limit + PAGE }) }, `Show more of ${rows.length}`));
}

/** @type {(finding: {point: number[]}, axis: number) => number} Its place in the view from above. */
const fromAbove = ({ point }, axis) =>
  unmirrored(views.mirror, axis, (point[axis] + 0.5) * scale[axis], 0, views.size[axis]);

// `down` gives a finding's place from the top of the picture.
function view(title, picture, width, height, down) {
  const marks = shown().filter((finding) => finding.box[2]).sort((a, b) => b.rank - a.rank).slice(-2000)
    .map((finding) => svg("circle", { "data-id": finding.id, r: width / 130,
        class: `mark ${finding.severity} ${finding === state.chosen ? "chosen" : ""}`,
        cx: fromAbove(finding, 0), cy: down(finding),
        onclick: () => { choose(finding); detail.scrollIntoView({ block: "nearest" }); } },
      svg("title", {}, `${finding.kind}: ${finding.text}`)));
  const contacts = shown().filter((finding) => finding.contacts?.length > 1).reverse()
    .flatMap((finding) => finding.contacts.map((contact) => [finding, contact])).slice(-5000)
    .map(([finding, { point, layer }]) => svg("circle", { "data-id": finding.id, r: width / 190,
        class: `mark contact ${finding.severity} ${finding === state.chosen ? "chosen" : ""}`,
        cx: fromAbove({ point }, 0), cy: down({ point, show_layer: layer }), onclick: () => choose(finding) },
      svg("title", {}, `a weak contact in layer ${layer}`)));
  return h("section", {}, h("h2", {}, title),
    svg("svg", { class: "view", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
      svg("image", { href: picture, width, height, preserveAspectRatio: "none" }), contacts, marks));
}

function drawPlate() {
  const [width, depth, height] = views.size;
  plate.replaceChildren(
    view("From above", views.top, width, depth, (finding) => fromAbove(finding, 1)),
    view("From the front", views.front, width, height, (finding) => height - topOf(finding.show_layer)),
    forces ? chart("forces", "Estimated peel force by layer", "N", forces,
      shown().filter((finding) => "load_layer" in finding).map((finding) => [finding.load_layer, finding.rank])) : "",
    chart("areas", "Lit area by layer", views.unit === "mm" ? "mm²" : "pixels",
      views.layers.map(([, pixels]) => pixels * scale[0] * scale[1]), shown().map((finding) => [finding.first_layer, finding.rank])));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} unit
 * @param {number[]} values one for each layer
 * @param {number[][]} ticks of findings, as [layer, index in `findings`]
 * @returns {HTMLElement}
 */
function chart(id, title, unit, values, ticks) {
  const [left, right, top, bottom] = [52, 990, 10, 140];
  const most = values.reduce((a, b) => Math.max(a, b)) || 1;
  const x = (layer) => left + ((right - left) * layer) / values.length;
  const y = (value) => bottom - ((bottom - top) * value) / most;
  const label = (at, level, anchor, words) => svg("text", { x: at, y: level, "text-anchor": anchor }, words);
  const readout = label(right, top + 8, "end", "");
  const onmousemove = (event) => {
    const across = new DOMPoint(event.clientX, 0).matrixTransform(event.currentTarget.getScreenCTM().inverse()).x;
    const layer = Math.floor(((across - left) / (right - left)) * values.length);
    readout.textContent = layer in values ? `layer ${layer}: ${figure(values[layer])} ${unit}` : "";
  };
  return h("section", { class: "wide" }, h("h2", {}, `${title}, in ${unit}`),
    svg("svg", { id, viewBox: "0 0 1000 162", role: "img", "aria-label": title, onmousemove },
      [0, 0.5, 1].flatMap((share) => [
        svg("path", { class: "rule", d: `M${left} ${y(most * share)}H${right}` }),
        label(left - 6, y(most * share) + 4, "end", figure(most * share)),
        label(x(values.length * share), bottom + 17, ["start", "middle", "end"][2 * share], `${Math.round((values.length - 1) * share)}`)]),
      svg("path", { class: "area", d: `M${left} ${bottom}${values.map((value, i) => `V${y(value).toFixed(1)}H${x(i + 1).toFixed(2)}`).join("")}V${bottom}Z` }),
      ticks.slice(0, 2000).map(([layer, rank]) => svg("path", { class: `tick ${findings[rank].severity}`, d: `M${x(layer + 0.5)} ${bottom}v5` })),
      readout));
}

/** @type {(id: "notes" | "tiny", number: number, noun: string) => HTMLElement | false} */
function toggle(id, number, noun) {
  const box = h("input", { type: "checkbox", id, onchange: () => change({ [id]: box.checked }) });
  box.checked = state[id];
  return number > 0 && h("label", {}, box, ` Show ${count(number, noun)}`);
}

const tiny = counts.tiny ?? 0;
const unlisted = counts.total - findings.length;
document.body.append(
  banner(data.headline,
    `${count(counts.error, "error")}, ${count(counts.warning, "warning")}, ${count(counts.note, "note")} · ` +
      `${data.width} × ${data.height} pixels, ${count(data.layer_count, "layer")}` +
      (data.resin_ml ? ` · ${figure(data.resin_ml)} ml of resin` : "") +
      (data.cost ? `, which costs ${data.cost.toFixed(2)}` : "")),
  h("main", {},
    findings.length > 0 && h("div", { class: "findings" },
      h("section", {},
        h("h2", {}, "Findings", toggle("notes", counts.note - tiny, "note"), toggle("tiny", tiny, "tiny note")),
        list, unlisted > 0 && h("p", { class: "quiet" }, `${count(unlisted, "smaller note")} counted, but not listed.`)),
      detail),
    orientation(views.mirror), plate));
change({});
