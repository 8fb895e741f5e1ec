// Jobs in words.
import { plural } from "../../../ops/report/words.js";
import { changesInWords } from "../../view/page/parts/mending.js";

/** @typedef {import("./api.js").Job} Job */

/** @param {number} size */
export function bytes(size) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  const amount = size / 1000 ** step;
  return `${amount.toFixed(step && amount < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB"][step]}`;
}

/** @param {Job} job */
export function took({ seconds }) {
  if (seconds === undefined) return "";
  return seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;
}

/** @param {Job} job */
export function added({ created }) {
  const time = new Date(created);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString([], { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
}

/** @type {(job: Job, text?: string) => string} The row already names the file. */
export const withoutName = (job, text = "") => text.replace(`${job.name}: `, "");

/** @param {import("./api.js").Outcome} outcome */
export function findings({ errors, warnings, verdict }) {
  const parts = [errors && plural(errors, "error"), warnings && plural(warnings, "warning")];
  if (verdict === "incomplete") return "not everything could be judged";
  return parts.filter(Boolean).join(", ") || "no errors or warnings";
}

/** @type {(report: import("./api.js").Report) => string} */
export function changes(report) {
  const left = report.changed?.left;
  return (changesInWords(report) || "nothing was mended") + (left ? `; ${plural(left, "place")} left alone` : "");
}

/** @type {(settings: import("./api.js").Settings) => string} */
export const listed = (settings) =>
  Object.entries(settings).filter(([name, value]) => value && name !== "repair").map((pair) => pair.join("="))
    .join(", ");
