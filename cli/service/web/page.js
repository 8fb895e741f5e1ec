// The list of jobs. Whatever comes from a file or a client enters the page as text, never as markup.
import { h } from "../../../ops/report/dom.js";
import { ask } from "./api.js";
import { askForSettings } from "./repair-form.js";
import { row } from "./rows.js";
import { Uploads } from "./uploads.js";
import { bytes, listed } from "./wording.js";

/** @typedef {import("./api.js").Job} Job */
/** @typedef {import("./api.js").Settings} Settings */

const PAGE = 50;
const view = { filter: "", sort: "newest", offset: 0 };

/** @type {(id: string) => HTMLInputElement} The type is that of the few that need more than an element's members. */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(name: string, message: string) => void} */
function complain(name, message) {
  const item = h("li", {}, h("span", {}, `${name}: ${message}`));
  item.append(h("button", { class: "plain", onclick: () => item.remove() }, "Dismiss"));
  byId("problems").append(item);
}

// ---- The list ----

/** @type {import("./rows.js").Attempt} */
function attempt(job, act) {
  act().catch((error) => complain(job.name, error.message)).finally(refresh);
}

/** @type {Map<string, HTMLElement>} A row that has not changed stays, so a refresh takes no click or focus from it. */
let rows = new Map();

/** @param {{jobs: Job[], total: number, next_offset?: number}} list */
function showJobs(list) {
  const body = byId("jobs");
  const keys = list.jobs.map((job) => JSON.stringify(job));
  for (const [key, old] of rows) if (!keys.includes(key)) old.remove();
  rows = new Map(keys.map((key, i) => [key, rows.get(key) ?? row(list.jobs[i], attempt)]));
  [...rows.values()].forEach((made, i) => {
    if (body.children[i] !== made) body.insertBefore(made, body.children[i] ?? null);
  });
  if (list.jobs.some((job) => job.delivery)) byId("ready").hidden = byId("held").hidden = false;
  byId("empty").hidden = list.total > 0;
  byId("empty").textContent = view.filter || byId("search").value ? "No file matches." : "No files yet.";
  byId("range").textContent = list.total ? `${view.offset + 1}–${view.offset + keys.length} of ${list.total}` : "";
  byId("previous").hidden = byId("next").hidden = list.total <= PAGE;
  byId("previous").disabled = view.offset === 0;
  byId("next").disabled = list.next_offset === undefined;
}

/** @type {(text: string, isTrouble: boolean) => void} */
function showLoad(text, isTrouble) {
  if (byId("load").textContent !== text) byId("load").textContent = text;
  byId("load").classList.toggle("trouble", isTrouble);
}

let health = {
  queued: 0,
  running: 0,
  stored_bytes: 0,
  max_upload_bytes: Infinity,
  version: "",
  full: false,
  broker: true,
};
let timer = 0;
let latest = 0;

function showHealth() {
  const work = health.queued + health.running ? `${health.running} running, ${health.queued} queued` : "Idle";
  const trouble = `${health.broker === false ? "No broker · " : ""}${health.full ? "Storage is full · " : ""}`;
  showLoad(`${trouble}${work} · ${bytes(health.stored_bytes)} stored`, trouble !== "");
  byId("version").textContent = `layerpipe ${health.version}`;
}

async function refresh() {
  const turn = ++latest;
  const filter = Object.fromEntries(new URLSearchParams(view.filter));
  const query = { sort: view.sort, offset: `${view.offset}`, limit: `${PAGE}`, name: byId("search").value, ...filter };
  clearTimeout(timer);
  try {
    const [state, list] = [await ask("GET", "v1/health"), await ask("GET", "v1/jobs", query)];
    if (turn !== latest) return;
    if (view.offset > 0 && list.jobs.length === 0) return change({ offset: view.offset - PAGE });
    health = state;
    showHealth();
    showJobs(list);
  } catch (error) {
    if (turn !== latest) return;
    showLoad(/** @type {Error} */ (error).message, true);
  }
  timer = setTimeout(refresh, health.queued + health.running ? 400 : 2000);
}

/** @param {Partial<typeof view>} changes */
function change(changes) {
  Object.assign(view, { offset: 0 }, changes);
  refresh();
}

// ---- New files ----

/** @type {Settings} What the user has added to the server's settings. */
let chosen = {};
const uploads = new Uploads(byId("sending"), (file, error) => {
  if (error) complain(file.name, error.message);
  refresh();
});

/** @type {(defaults: Settings) => Settings} Another recipe does not get the variables of the server's. */
function withChosen(defaults) {
  const isKept = (chosen.recipe ?? defaults.recipe) === defaults.recipe;
  const kept = Object.entries(defaults).filter(([name]) => isKept || !name.startsWith("recipe."));
  return { ...Object.fromEntries(kept), ...chosen };
}

/** @type {(defaults: Settings, settings: Settings) => void} */
function choose(defaults, settings) {
  chosen = settings;
  const all = withChosen(defaults);
  const repaired = `New files are checked and repaired${listed(all) && `: ${listed(all)}`}.`;
  byId("treatment").textContent = all.repair === "true" ? repaired : "New files are checked, and not changed.";
}

async function offerSettings() {
  const options = await ask("GET", "v1/options");
  askForSettings({
    title: "Repair new files",
    options,
    inherited: options.defaults,
    shown: withChosen(options.defaults),
    label: "Repair new files",
    submit: (settings) => choose(options.defaults, { ...settings, repair: "true" }),
    other: { label: "Only check them", act: () => choose(options.defaults, { repair: "false" }) },
  });
}

/** @param {FileList | null | undefined} files */
function add(files) {
  for (const file of files ?? []) {
    if (file.size <= health.max_upload_bytes) uploads.add(file, chosen);
    else complain(file.name, `the server takes files of up to ${bytes(health.max_upload_bytes)}`);
  }
}

// ---- Wiring ----

const filters = [...byId("filters").querySelectorAll("button")];
for (const filter of filters) {
  filter.onclick = () => {
    for (const other of filters) other.setAttribute("aria-pressed", String(other === filter));
    change({ filter: filter.dataset.filter });
  };
}
const sorts = [...byId("heads").querySelectorAll("button")];
for (const head of sorts) {
  head.onclick = () => {
    const { sort } = head.dataset;
    for (const other of sorts) other.parentElement?.removeAttribute("aria-sort");
    head.parentElement?.setAttribute("aria-sort", sort === "name" ? "ascending" : "descending");
    change({ sort });
  };
}
byId("search").oninput = () => change({});
byId("previous").onclick = () => change({ offset: Math.max(0, view.offset - PAGE) });
byId("next").onclick = () => change({ offset: view.offset + PAGE });
byId("settings").onclick = () => offerSettings().catch((error) => complain("Settings", error.message));
byId("files").onchange = () => {
  add(byId("files").files);
  byId("files").value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  add(event.dataTransfer?.files);
};
addEventListener("beforeunload", (event) => uploads.active && event.preventDefault());
// A repair that the form has asked for shows at once. The event does not bubble.
document.addEventListener("close", refresh, true);
ask("GET", "v1/options").then(
  ({ defaults }) => choose(defaults, chosen),
  () => {/* the list's own request says why */},
);
refresh();
