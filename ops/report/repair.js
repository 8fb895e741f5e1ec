// The page of a repair: each change before and after, what was left alone, and what remains.
const { changed, changes, left, counts } = data;
const MOST_ROWS = 1000;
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
  const change = changes[index], { pictures } = change;
  for (const row of document.querySelectorAll("[data-id]"))
    row.classList.toggle("chosen", Number(row.dataset.id) === index);
  detail.replaceChildren();
  fill(detail, {}, [
    h("h2", {}, tag("clean", change.action), pictures ? ` in layer ${pictures.layer}` : ` in layers ${layersOf(change)}`),
    pictures && h("div", { class: "pictures" }, ["before", "after", "difference"].map((name) =>
      h("figure", { id: name }, closeUp(pictures[name], change.box, name), h("figcaption", {}, name)))),
    pictures && legend("unchanged", "added", "removed"),
    h("p", {}, h("strong", {}, `${change.text[0].toUpperCase()}${change.text.slice(1)}. `), change.why),
  ]);
}

const changeRow = (change, index) =>
  h("tr", { "data-id": index, tabindex: 0, onclick: () => choose(index), onfocus: () => choose(index) },
    cells(tag("clean", change.action), layersOf(change), placeOf(change), change.pixels.toLocaleString("en"), change.text));
const leftRow = (item) => h("tr", {}, cells(tag("note", item.kind), layersOf(item), placeOf(item), item.text));
const findingRow = (finding) =>
  h("tr", {}, cells(tag(finding.severity, finding.severity), finding.kind, layersOf(finding), finding.text));

const serious = data.findings.filter((finding) => finding.severity !== "note");
const made = changed.total ? count(changed.total, "change") : "No changes";
document.body.append(
  banner(`${made}${data.dry_run ? " planned" : ""}. After the repair: ${data.headline}`,
    `${count(changed.pixels, "pixel")} in ${count(changed.layers, "layer")}` +
      (changed.dropped_layers ? `, and ${count(changed.dropped_layers, "layer")} dropped` : "") +
      (data.dry_run ? " · a dry run: nothing was written" : ` · written as ${data.output.split("/").pop()}`)),
  h("main", {},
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
