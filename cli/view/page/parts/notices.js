// What floats over the page: the progress of slow work, and the message that it leaves.
import { fill, h } from "../../../../ops/report/dom.js";
import { plural, withCode } from "../../../../ops/report/words.js";
import { follow } from "../state/cell.js";
import { button, iconButton } from "./controls.js";
import { capitalised } from "./forms.js";
import { icon } from "./icons.js";

const MOST_LINES = 4;

/** @param {import("../state/tasks.js").Task} task */
function progressCard({ label, share, cancel }) {
  const bar = h("progress", { max: 1, "aria-label": label });
  share.onChange(() => (bar.value = share.value ?? 0));
  return h("div", { class: "task" }, h("span", {}, `${label}…`), bar, button("Cancel", { onclick: cancel }));
}

/** @type {(notice: import("../state/tasks.js").Notice, dismiss: () => void) => HTMLElement} */
function noticeCard({ tone, title, lines = [], action }, dismiss) {
  const distinct = [...new Set(lines)];
  const more = distinct.length - MOST_LINES;
  return h("div", { id: "notice", class: tone, role: tone === "error" && "alert" }, [
    icon(tone),
    h("div", {}, [
      h("strong", {}, title),
      ...distinct.slice(0, MOST_LINES).map((line) => h("p", {}, withCode(capitalised(line)))),
      more > 0 && h("p", {}, `And ${plural(more, "other")}.`),
    ]),
    action && button(action.label, { id: "notice-action", onclick: action.run }),
    iconButton("close", "Dismiss", { onclick: dismiss }),
  ]);
}

/** @param {import("../state/tasks.js").Tasks} tasks */
export function notices(tasks) {
  const message = h("div", { role: "status" });
  follow([tasks.notice], () => {
    fill(message, tasks.notice.value && noticeCard(tasks.notice.value, () => (tasks.notice.value = null)));
  });

  const progress = h("div", { id: "tasks", role: "status" });
  /** @type {Map<import("../state/tasks.js").Task, HTMLElement>} */
  const cards = new Map();
  follow([tasks.running], () => {
    for (const [task, card] of cards) {
      if (tasks.running.value.includes(task)) continue;
      card.remove();
      cards.delete(task);
    }
    for (const task of tasks.running.value) {
      if (!cards.has(task)) cards.set(task, progress.appendChild(progressCard(task)));
    }
  });
  return h("div", { id: "notices" }, message, progress);
}
