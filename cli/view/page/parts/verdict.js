// The verdict, and the buttons that mend the whole print.
import { fill, h } from "../../../../ops/report/dom.js";
import { plural, withCode } from "../../../../ops/report/words.js";
import { follow } from "../state/cell.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

/** @type {Record<import("../state/protocol.js").Check["verdict"], import("./icons.js").IconName>} */
const TONES = { error: "error", warning: "warning", incomplete: "warning", clean: "good" };

/** @param {import("../state/protocol.js").Counts} counts */
export function countsInWords({ error, warning }) {
  const parts = [error && plural(error, "error"), warning && plural(warning, "warning")].filter(Boolean);
  return parts.join(" and ") || "no errors or warnings";
}

/** @type {(print: import("../state/print.js").Print, check: import("../state/protocol.js").Check) => string} */
function tally(print, check) {
  const found = `Found ${countsInWords(check.counts)}`;
  if (print.shown.value !== print.current.value) return `${found} before your edits.`;
  const before = print.position > 0 && print.original?.check;
  return before ? `${found}. Before your edits: ${countsInWords(before.counts)}.` : `${found}.`;
}

/** @type {(print: import("../state/print.js").Print, commands: import("../app.js").Commands) => HTMLElement} */
export function verdict(print, commands) {
  const words = h("div", { class: "words", role: "status" });
  const title = "Deletes floating specks and fills tiny bubbles. The part keeps its shape.";
  const mending = h("div", { class: "buttons" }, [
    button("Mend what is safe", { id: "mend-safe", class: "primary", title, onclick: commands.mendSafe }, "mend"),
    button("Supports and holes…", { id: "mend-more", onclick: commands.mendMore }),
  ]);
  const again = button("Check again", { id: "check-again", onclick: () => print.runCheck() });
  const element = h("section", { id: "verdict", "aria-label": "Verdict" }, words, mending, again);

  follow([print.check, print.current], () => {
    const check = print.finishedCheck;
    again.hidden = print.check.value !== "stopped";
    mending.hidden = !again.hidden;
    mending.children[0].classList.toggle("primary", check?.verdict === "error" || check?.verdict === "warning");
    element.className = check ? TONES[check.verdict] : "note";
    if (!check) {
      delete element.dataset.verdict;
      const [headline, text] = again.hidden
        ? ["Checking…", "You can look around meanwhile."]
        : ["Not checked", "The check did not finish."];
      const mark = again.hidden ? h("span", { class: "spinner" }) : icon("note");
      fill(words, mark, h("h2", {}, headline), h("p", {}, text));
      return;
    }
    // What the file does not state must be given when it is opened, which only the command can do.
    const reasons = check.reasons.map((text) => text.replace(/`(pixel-size|layer-height)`/g, "`layerpipe view --$1`"));
    const lines = [tally(print, check), ...reasons].map((line) => h("p", {}, withCode(line)));
    fill(words, icon(TONES[check.verdict]), h("h2", {}, check.headline), lines);
    element.dataset.verdict = check.verdict;
  });
  return element;
}
