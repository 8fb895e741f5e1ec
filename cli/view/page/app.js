// Puts the viewer together. state/ holds the print and what is selected; parts/ and panels/ draw them.
import { h } from "../../../ops/report/dom.js";
import { findingsPanel } from "./panels/findings.js";
import { historyPanel } from "./panels/history.js";
import { recipesPanel } from "./panels/recipes.js";
import { settingsPanel } from "./panels/settings.js";
import { tabs } from "./parts/controls.js";
import { header } from "./parts/header.js";
import { helpDialog, listenToKeys } from "./parts/keys.js";
import { announceEdits, mendDialog, mendSafe } from "./parts/mending.js";
import { notices } from "./parts/notices.js";
import { saveDialog } from "./parts/saving.js";
import { stage } from "./parts/stage.js";
import { timeline } from "./parts/timeline.js";
import { verdict } from "./parts/verdict.js";
import { filePicker, welcome } from "./parts/welcome.js";
import { Cell, follow } from "./state/cell.js";
import { Print } from "./state/print.js";
import { Selection } from "./state/selection.js";
import { Tasks } from "./state/tasks.js";

/**
 * What several buttons and keys can ask for. There is no `open` where a server holds the file.
 * @typedef {Record<"undo" | "redo" | "save" | "help" | "mendSafe" | "mendMore" | "showHistory" | "showSettings",
 *   () => unknown> & {open?: () => void}} Commands
 */

/** @param {Print} print */
function guardUnsavedEdits(print) {
  addEventListener("beforeunload", (event) => print.hasUnsavedEdits && event.preventDefault());
  // By itself the browser would leave the page to show a dropped file.
  for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
}

/**
 * @param {import("./transport.js").Transport} transport
 * @param {boolean} hasFile whether the engine holds a file already
 * @param {import("./parts/header.js").Link[]} links to the server's other pages
 */
export function startViewer(transport, hasFile = false, links = []) {
  const tasks = new Tasks();
  const print = new Print(transport, tasks);
  const selection = new Selection(print);
  const tab = new Cell(/** @type {"findings" | "adjust" | "settings" | "history"} */ ("findings"));
  const picker = transport.open && filePicker(print);
  const [mending, saving, help] = [mendDialog(print), saveDialog(print), helpDialog()];

  /** @type {Commands} */
  const commands = {
    open: picker?.choose,
    undo: () => print.goTo(print.position - 1),
    redo: () => print.goTo(print.position + 1),
    save: saving.open,
    help: () => help.showModal(),
    mendSafe: () => mendSafe(print),
    mendMore: mending.open,
    showHistory: () => (tab.value = "history"),
    showSettings: () => (tab.value = "settings"),
  };

  const panels = tabs(tab, [
    { name: "findings", label: "Findings", page: findingsPanel(print, selection, commands) },
    { name: "adjust", label: "Recipes", page: recipesPanel(print) },
    { name: "settings", label: "Settings", page: settingsPanel(print) },
    { name: "history", label: "History", page: historyPanel(print, selection) },
  ]);
  const workspace = h("main", { id: "workspace" }, [
    verdict(print, commands),
    h("section", { id: "panels", "aria-label": "Findings and edits" }, panels),
    stage(print, selection),
    timeline(print, selection),
  ]);
  follow([print.shown], () => {
    workspace.hidden = !print.shown.value;
    if (workspace.hidden) tab.value = "findings";
  });
  selection.choice.onChange(() => {
    const finding = selection.choice.value?.finding;
    if (finding && selection.findings.value.includes(finding)) tab.value = "findings";
  });
  follow([tasks.running, print.pending], () => {
    document.body.toggleAttribute("data-busy", tasks.running.value.length + print.pending.value > 0);
  });

  document.body.append(header(print, commands, links), welcome(print, commands.open), workspace, notices(tasks));
  document.body.append(mending.element, saving.element, help, ...(picker?.elements ?? []));
  announceEdits(print, commands);
  listenToKeys(print, selection, commands);
  guardUnsavedEdits(print);
  if (hasFile) print.open();
}
