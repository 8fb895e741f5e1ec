// The bar at the top: the file's name, undo and redo, opening and saving.
import { h } from "../../../../ops/report/dom.js";
import { figure, plural } from "../../../../ops/report/words.js";
import { follow } from "../state/cell.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {{label: string, href: string, current?: boolean}} Link */

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  const minutes = Math.max(1, Math.round(seconds / 60));
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {import("../state/print.js").Print} print */
function summary(print) {
  const facts = print.shown.value?.facts;
  if (!facts) return "";
  const resin = print.finishedCheck?.resin_ml;
  return [
    facts.machine,
    plural(facts.layer_count, "layer"),
    facts.height_mm && `${figure(facts.height_mm)} mm tall`,
    facts.estimated_time_s && `about ${duration(facts.estimated_time_s)}`,
    resin && `${figure(resin)} ml`,
  ].filter(Boolean).join(" · ");
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** @type {(print: import("../state/print.js").Print, commands: import("../app.js").Commands, links: Link[]) => HTMLElement} */
export function header(print, commands, links) {
  const name = h("h1", { id: "name" });
  const facts = h("p", { class: "faint" });
  const undo = iconButton("undo", "Undo", { id: "undo", onclick: commands.undo });
  const redo = iconButton("redo", "Redo", { id: "redo", onclick: commands.redo });
  const open = commands.open && button("Open", { id: "open", class: "shrinks", onclick: commands.open }, "open");
  const save = button("Save", { id: "save", class: "shrinks", onclick: commands.save }, "save");
  const actions = h("div", { class: "row" }, undo, redo, open, save);

  follow([print.current, print.shown, print.check, print.pending], () => {
    const file = print.original?.facts.input;
    name.textContent = name.title = file ?? "layerpipe";
    facts.textContent = summary(print);
    document.title = file ? `${file} – layerpipe` : "layerpipe";
    actions.hidden = !file;
    // A button that is really disabled would drop the keyboard's place after the last undo.
    const isBusy = print.pending.value > 0;
    undo.setAttribute("aria-disabled", String(isBusy || print.position === 0));
    redo.setAttribute("aria-disabled", String(isBusy || print.position === print.versions.value.length - 1));
    save.classList.toggle("primary", print.position > 0);
  });

  return h("header", { id: "top" }, [
    h("span", { class: "logo", title: "layerpipe" }, icon("logo")),
    h("div", { class: "file" }, name, facts),
    links.length > 0 &&
    h("nav", {}, links.map(({ label, href, current }) => h("a", { href, "aria-current": current && "page" }, label))),
    actions,
    iconButton("theme", "Switch between light and dark", { id: "theme", onclick: switchTheme }),
    iconButton("help", "Keys and gestures", { id: "help", onclick: commands.help }),
  ]);
}
