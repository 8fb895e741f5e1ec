// The queue page. Whatever comes from a file or a client enters the page as text, never as markup.
"use strict";

const PAGE = 50, UPLOADS_AT_ONCE = 3;
const BADGES = {
  error: "Fix before printing", warning: "Worth a look", incomplete: "Not fully checked", clean: "Clean",
  failed: "Failed", cancelled: "Cancelled", queued: "Queued", running: "Checking",
};
const view = { filter: "", sort: "newest", offset: 0 };
const $ = (selector) => document.querySelector(selector);

// Relative, so that a proxy may put the service under a path; fetch() refuses a URL with a password.
const url = (path) => new URL(path, location.origin + location.pathname).href;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function ask(method, path) {
  const response = await fetch(url(path), { method });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function complain(name, error) {
  const dismiss = element("button", { onclick: () => item.remove() }, "Dismiss");
  const item = element("li", {}, element("span", {}, `${name}: ${error.message}`), dismiss);
  $("#problems").append(item);
}

// ---- Wording ----

const count = (number, word) => `${number} ${word}${number === 1 ? "" : "s"}`;

function bytes(size) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  const amount = size / 1000 ** step;
  return `${amount.toFixed(step && amount < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB"][step]}`;
}

function took(job) {
  if (job.seconds === undefined) return "";
  return job.seconds < 1 ? `${Math.round(1000 * job.seconds)} ms` : `${job.seconds.toFixed(1)} s`;
}

function added(job) {
  const time = new Date(job.created), today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

function findings(job) {
  const parts = [];
  if (job.errors) parts.push(count(job.errors, "error"));
  if (job.warnings) parts.push(count(job.warnings, "warning"));
  if (job.verdict === "incomplete") parts.push("not everything could be judged");
  return parts.join(", ");
}

function detail(job) {
  if (job.cause === "cancelled") return "";
  if (job.state === "failed") return job.error.replace(`${job.name}: `, "");
  if (job.state !== "done") return job.worker ? `on ${job.worker}` : "";
  return findings(job) || "The report says what was and was not judged";
}

// A repair mends only what is safe to, so what it leaves is said beside the download.
function repairDetail(repair) {
  if (repair.state === "failed") return `Not repaired: ${repair.error.replace(`${repair.name}: `, "")}`;
  const changes = repair.report.changed.total;
  if (!changes) return "The repair found nothing that it could mend safely.";
  return `After the repair (${count(changes, "change")}): ${findings(repair) || "clean"}`;
}

// ---- The list ----

function button(label, job, act, className = "") {
  const onclick = () => act().catch((error) => complain(job.name, error)).finally(refresh);
  return element("button", { className, onclick }, label);
}

function reportLink(job, className, text) {
  const href = url(`v1/jobs/${job.id}/report.${job.kept ? "html" : "json"}`);
  return element("a", { className, href, target: "_blank" }, text);
}

function actions(job) {
  const path = `v1/jobs/${job.id}`, all = [];
  const repairing = job.repair === "queued" || job.repair === "running";
  if (job.state === "done") all.push(reportLink(job, "", "Report"));
  if (repairing) all.push(element("span", { className: "quiet" }, "Repairing…"));
  else if (job.kept && job.repair === "done")
    all.push(element("a", { href: url(`${path}/repaired`) }, "Download"));
  else if (job.kept && job.state === "done")
    all.push(button("Repair", job, () => ask("POST", `${path}/repair`)));
  if (!job.finished || repairing)
    all.push(button("Cancel", job, () => ask("POST", `${path}/cancel`), "quiet"));
  else all.push(button("Delete", job, () => ask("DELETE", path), "quiet"));
  return all;
}

function row(job) {
  const kind = job.cause === "cancelled" ? "cancelled" : job.verdict ?? job.state;
  const name = job.state === "done" ? reportLink(job, "name", job.name)
                                    : element("span", { className: "name" }, job.name);
  const file =
    element("td", { className: "file" }, name, element("div", { className: "detail" }, detail(job)));
  if (job.repair === "done" || job.repair === "failed")
    ask("GET", `v1/jobs/${job.id}/repair`).then(
      (repair) => file.append(element("div", { className: "detail repair" }, repairDetail(repair))),
      (error) => complain(job.name, error));
  return element("tr", {},
    element("td", {}, element("span", { className: `badge ${kind}` }, BADGES[kind])),
    file,
    element("td", { className: "number extra" }, bytes(job.size)),
    element("td", { className: "number extra" }, took(job)),
    element("td", { className: "extra" }, added(job)),
    element("td", { className: "actions" }, ...actions(job)));
}

// A row that has not changed is left alone, so that a refresh takes no click or focus from it.
let rows = new Map();

function showJobs(list) {
  const body = $("#jobs"), keys = list.jobs.map((job) => JSON.stringify(job));
  for (const [key, old] of rows) if (!keys.includes(key)) old.remove();
  rows = new Map(keys.map((key, i) => [key, rows.get(key) ?? row(list.jobs[i])]));
  [...rows.values()].forEach((made, i) => {
    if (body.children[i] !== made) body.insertBefore(made, body.children[i] ?? null);
  });
  $("#empty").hidden = list.total > 0;
  $("#empty").textContent = view.filter || $("#search").value ? "No file matches." : "No files yet.";
  $("#range").textContent =
    list.total ? `${view.offset + 1}–${view.offset + keys.length} of ${list.total}` : "";
  $("#previous").hidden = $("#next").hidden = list.total <= PAGE;
  $("#previous").disabled = view.offset === 0;
  $("#next").disabled = list.next_offset === undefined;
}

function showLoad(text, trouble) {
  if ($("#load").textContent !== text) $("#load").textContent = text;
  $("#load").classList.toggle("trouble", trouble);
}

let health = {}, timer, latest = 0;

function showHealth() {
  const work = health.queued + health.running
    ? `${health.running} running, ${health.queued} queued` : "Idle";
  const adrift = health.broker === false;
  const trouble = `${adrift ? "No broker · " : ""}${health.full ? "Storage is full · " : ""}`;
  showLoad(`${trouble}${work} · ${bytes(health.stored_bytes)} stored`, trouble !== "");
  $("#version").textContent = `layerpipe ${health.version}`;
}

async function refresh() {
  const turn = ++latest, query = new URLSearchParams(view.filter);
  clearTimeout(timer);
  Object.entries({ sort: view.sort, offset: view.offset, limit: PAGE, name: $("#search").value })
    .forEach(([key, value]) => query.set(key, value));
  try {
    const [state, list] = [await ask("GET", "v1/health"), await ask("GET", `v1/jobs?${query}`)];
    if (turn !== latest) return;
    if (view.offset > 0 && list.jobs.length === 0) return change({ offset: view.offset - PAGE });
    health = state;
    showHealth();
    showJobs(list);
  } catch (error) {
    if (turn !== latest) return;
    showLoad(error instanceof TypeError ? "The server does not answer" : error.message, true);
  }
  timer = setTimeout(refresh, health.queued + health.running ? 400 : 2000);
}

function change(changes) {
  Object.assign(view, { offset: 0 }, changes);
  refresh();
}

// ---- Uploads ----

const sending = { waiting: [], active: 0, files: 0, done: 0, bytes: 0, sent: 0 };

function showSending() {
  $("#sending").hidden = sending.done === sending.files;
  $("#sending span").textContent = `Sending ${sending.done + 1} of ${count(sending.files, "file")}`;
  $("#sending progress").value = sending.sent / Math.max(sending.bytes, 1);
}

// XMLHttpRequest, because fetch() tells nothing of an upload's progress.
function post(file) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let counted = 0;
    const reached = (loaded) => {
      sending.sent += loaded - counted;
      counted = loaded;
      showSending();
    };
    request.open("POST", url(`v1/jobs?name=${encodeURIComponent(file.name)}`));
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = (event) => reached(event.loaded);
    request.onload = () => {
      reached(request.status === 429 ? 0 : file.size);
      resolve(request);
    };
    request.onerror = () => reject(new Error("it could not be read or sent"));
    request.send(file);
  });
}

async function send(file) {
  if (file.size > health.max_upload_bytes)
    throw new Error(`the server takes files of up to ${bytes(health.max_upload_bytes)}`);
  let request;
  while ((request = await post(file)).status === 429) // the queue is full, so the file waits here
    await new Promise((wake) => setTimeout(wake, 1000 * request.getResponseHeader("Retry-After")));
  if (request.status >= 300) throw new Error(request.response?.error ?? `HTTP ${request.status}`);
}

async function sendWaiting() {
  sending.active++;
  for (let file; (file = sending.waiting.shift());) {
    await send(file).catch((error) => complain(file.name, error));
    sending.done++;
    showSending();
    refresh();
  }
  if (--sending.active === 0) Object.assign(sending, { files: 0, done: 0, bytes: 0, sent: 0 });
}

function add(files) {
  for (const file of files) {
    sending.waiting.push(file);
    sending.files++;
    sending.bytes += file.size;
  }
  showSending();
  while (sending.waiting.length && sending.active < UPLOADS_AT_ONCE) sendWaiting();
}

// ---- Wiring ----

for (const chosen of document.querySelectorAll("[data-filter]"))
  chosen.onclick = () => {
    for (const other of $("#filters").children) other.setAttribute("aria-pressed", other === chosen);
    change({ filter: chosen.dataset.filter });
  };
for (const chosen of document.querySelectorAll("[data-sort]"))
  chosen.onclick = () => {
    const sort = chosen.dataset.sort;
    $("th[aria-sort]").removeAttribute("aria-sort");
    chosen.parentElement.setAttribute("aria-sort", sort === "name" ? "ascending" : "descending");
    change({ sort });
  };
$("#search").oninput = () => change({});
$("#previous").onclick = () => change({ offset: Math.max(0, view.offset - PAGE) });
$("#next").onclick = () => change({ offset: view.offset + PAGE });
$("#files").onchange = (event) => {
  add(event.target.files);
  event.target.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  add(event.dataTransfer.files);
};
window.onbeforeunload = (event) => {
  if (sending.active) event.preventDefault();
};
refresh();
