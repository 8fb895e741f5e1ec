// The 3D view with its buttons, kept in step with the print and the selection.
import { h } from "../../../../ops/report/dom.js";
import { ModelView } from "../scene/model-view.js";
import { Cell, follow } from "../state/cell.js";
import { askBuffer, askJson } from "../state/protocol.js";
import { button, toggleButton } from "./controls.js";
import { connect, frameOf, legend, on } from "./pane.js";

/** @typedef {import("../state/print.js").Print} Print */
/** @typedef {import("../state/selection.js").Selection} Selection */
/** @typedef {import("./tools.js").Tools} Tools */

/** @type {(version: import("../state/print.js").Version | null) => boolean} */
const showsEdits = (version) => version !== null && version.steps.length > 0 && version.rise !== null;

/**
 * The button that colours every contact by its load. That takes a further pass, which is made only while it is on.
 * @type {(print: Print, view: ModelView) => HTMLElement}
 */
function loadsButton(print, view) {
  const showsLoads = new Cell(false);
  let latest = new AbortController();
  follow([showsLoads, print.check], async () => {
    latest.abort();
    const controller = (latest = new AbortController());
    view.setLoads(null);
    if (!showsLoads.value || !print.finishedCheck) return;
    const request = { ask: "loads", steps: print.shown.value?.steps, settings: print.checkSettings.value };
    const about = { label: "Estimating the loads", failure: "The loads could not be estimated", controller };
    const loads = await print.tasks.run(about, (watch) => askJson(print.transport, request, watch));
    if (controller !== latest) return;
    if (!loads) showsLoads.value = false;
    else if (loads.contacts.length > 0) view.setLoads(loads);
    else print.tasks.notice.value = { tone: "good", title: "No contact carries a load worth showing" };
  });
  return toggleButton(showsLoads, "Loads", { id: "loads", title: "Colour the supports' tips by their estimated load" });
}

/** @type {(print: Print, selection: Selection, tools: Tools, onBounds: (box: number[]) => void) => HTMLElement} */
export function modelPane(print, selection, tools, onBounds) {
  const host = h("div", { id: "model-view", class: "host" });
  const view = new ModelView(host);
  const busy = h("span", { class: "spinner", role: "img", "aria-label": "Drawing the 3D view", hidden: true });
  on(view, "busy", (detail) => (busy.hidden = !detail.busy));
  /** @param {unknown} error */
  const fail = (error) => print.tasks.fail("The 3D view could not be drawn", error);
  on(view, "error", ({ error }) => fail(error));
  on(view, "pick", ({ layer }) => selection.goToLayer(layer));

  let keepCamera = false;
  print.shown.onChange(() => {
    const version = print.shown.value;
    if (version) {
      const { steps } = version;
      const compare = showsEdits(version);
      /** @type {(request: object, signal: AbortSignal) => Promise<ArrayBuffer>} */
      const fetchSurface = (request, signal) =>
        askBuffer(print.transport, { ask: "surface", steps, compare, ...request }, { signal });
      view.show(frameOf(version), fetchSurface, { keepCamera })
        .then(() => view.bounds && onBounds(view.bounds), (error) => version === print.shown.value && fail(error));
    } else view.clear();
    keepCamera = version !== null;
  });

  // The verdict matters more than a finer picture, so the check has the cores first.
  follow([print.check], () => view.setRefining(print.check.value !== "running"));

  const xray = new Cell(true);
  follow([xray], () => view.setXray(xray.value));
  const colours = legend([["cavity", "Hollow"], ["added", "Added"], ["removed", "Removed"]]);
  follow([xray, print.shown], () => {
    const shows = [xray.value, ...Array(2).fill(showsEdits(print.shown.value))];
    [...colours.children].forEach((entry, i) => entry.toggleAttribute("hidden", !shows[i]));
    colours.hidden = !shows.includes(true);
  });
  follow([selection.layer, selection.cut], () => view.setLayer(selection.cut.value ? selection.layer.value : null));
  follow([selection.tool], () => {
    const tool = selection.tool.value;
    view.setTool(tool === "support" || tool === "hole" ? tool : tool === "delete" ? "pick" : null);
  });

  /** @type {(label: string, side: Parameters<ModelView["look"]>[0]) => HTMLElement} */
  const lookFrom = (label, side) =>
    button(label, { class: "plain", "data-side": side, onclick: () => view.look(side) });
  const sides = [
    lookFrom("Home", "home"),
    lookFrom("Front", "front"),
    lookFrom("Top", "top"),
    lookFrom("Below", "below"),
  ];
  const controls = view.available && [
    h("div", { class: "overlays" }, [
      h("div", { class: "overlay", role: "group", "aria-label": "Look from" }, sides),
      h("div", { class: "overlay" }, [
        toggleButton(selection.cut, "Cut", { id: "cut", title: "Leave out what is above the layer (C)" }),
        toggleButton(xray, "X-ray", { title: "Show hollows through the walls" }),
        loadsButton(print, view),
      ]),
      busy,
      colours,
    ]),
    connect(view, selection, tools),
  ];
  return h("div", { class: "pane model", role: "group", "aria-label": "3D view" }, host, controls);
}
