// One job, as a row of the list.
import { h } from "../../../ops/report/dom.js";
import { withCode } from "../../../ops/report/words.js";
import { capitalised } from "../../view/page/parts/forms.js";
import { ask, url } from "./api.js";
import { showChanges } from "./changes.js";
import { askForSettings } from "./repair-form.js";
import { added, bytes, changes, findings, took, withoutName } from "./wording.js";

/** @typedef {import("./api.js").Job} Job */
/** @typedef {(job: Job, act: () => Promise<unknown>) => void} Attempt Shows a failure, and refreshes the list. */

/** @type {(job: Job) => boolean} */
const isRepairing = (job) => job.repair === "queued" || job.repair === "running";

/** @param {Job} job */
function badge(job) {
  const kind = job.cause === "cancelled" ? "cancelled" : job.verdict ?? job.state;
  return h("span", { class: `badge ${kind}` }, job.headline ?? (kind === "running" ? "Checking" : capitalised(kind)));
}

/** @param {Job} job */
function checkLine(job) {
  if (job.state === "failed") return job.cause === "cancelled" ? "" : withoutName(job, job.error);
  if (job.state !== "done") return job.worker ? `on ${job.worker}` : "";
  return capitalised(findings(job)) + (job.kept ? "" : ". The file is no longer kept");
}

/** @type {(tone: string, label: string, text: string) => HTMLElement} */
const step = (tone, label, text) =>
  h("div", { class: "detail" }, h("strong", { class: tone }, label), " ", withCode(text));

/** @param {Job} job */
function repairLine(job) {
  const result = job.repair_result;
  if (!result) return isRepairing(job) && step("running", "Repairing…", "");
  if (result.error) return step("error", "Not repaired:", withoutName(job, result.error));
  return step(result.verdict ?? "", "After the repair:", `${findings(result)}. ${capitalised(changes(result))}`);
}

/** @param {Job} job */
function deliveryLine({ delivery, repair_result, error }) {
  if (delivery?.error) return step("error", "Not handed on yet:", delivery.error);
  if (delivery?.state === "ready") return step("clean", "Ready", `as ${delivery.name}`);
  const isSaidAbove = error || repair_result?.error;
  const reason = isSaidAbove ? "" : `, since ${delivery?.reason}`;
  return delivery?.state === "held" && step("warning", "Held", `as ${delivery.name}${reason}`);
}

/** @param {Job} job */
async function offerRepair(job) {
  const path = `v1/jobs/${job.id}/repair`;
  askForSettings({
    title: `Repair ${job.name}`,
    options: await ask("GET", "v1/options"),
    inherited: job.settings,
    shown: job.repair ? (await ask("GET", path)).settings : job.settings,
    label: "Repair",
    submit: (settings) => ask("POST", path, settings),
  });
}

/** @type {(job: Job, attempt: Attempt) => (HTMLElement | false)[]} */
function actions(job, attempt) {
  const path = `v1/jobs/${job.id}`;
  const isChecked = job.state === "done";
  const isRepaired = job.repair === "done";
  /** @type {(label: string, act: () => Promise<unknown>, tone?: string) => HTMLElement} */
  const action = (label, act, tone) => h("button", { class: tone, onclick: () => attempt(job, act) }, label);
  const report = url(`${path}/report.${job.kept ? "html" : "json"}`);
  return [
    isRepaired && action("Changes", () => showChanges(job)),
    isRepaired && job.kept && h("a", { href: url(`${path}/repaired`) }, "Download"),
    isChecked && h("a", { href: report, target: "_blank" }, "Report"),
    isChecked && job.kept && !isRepairing(job) && action("Repair…", () => offerRepair(job)),
    !job.finished || isRepairing(job)
      ? action("Cancel", () => ask("POST", `${path}/cancel`), "faint")
      : action("Delete", () => ask("DELETE", path), "faint"),
  ];
}

/** @type {(job: Job, attempt: Attempt) => HTMLElement} */
export function row(job, attempt) {
  const href = job.state === "done" && job.kept && url(`v1/jobs/${job.id}/view/`);
  return h("tr", {}, [
    h("td", {}, badge(job)),
    h("td", { class: "file" }, [
      h("a", { class: "name", href, title: href && "Open in the viewer" }, job.name),
      h("div", { class: "detail" }, withCode(checkLine(job))),
      repairLine(job),
      deliveryLine(job),
    ]),
    h("td", { class: "number extra" }, bytes(job.size)),
    h("td", { class: "number extra" }, took(job)),
    h("td", { class: "extra" }, added(job)),
    h("td", { class: "actions" }, h("div", {}, actions(job, attempt))),
  ]);
}
