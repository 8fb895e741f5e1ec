// The controls that go through the layers: a slider, a number and the chart.
import { LayerChart } from "../../../../ops/report/chart.js";
import { h } from "../../../../ops/report/dom.js";
import { figure } from "../../../../ops/report/words.js";
import { follow } from "../state/cell.js";
import { iconButton } from "./controls.js";

/** @type {(print: import("../state/print.js").Print, selection: import("../state/selection.js").Selection) => HTMLElement} */
export function timeline(print, selection) {
  const slider = h("input", { id: "slider", type: "range", min: 0, "aria-label": "Layer" });
  slider.addEventListener("input", () => selection.scrub(slider.valueAsNumber));
  const number = h("input", { id: "layer", type: "number", min: 0, "aria-label": "Layer number" });
  number.addEventListener("change", () => {
    if (number.value) selection.scrub(number.valueAsNumber);
    number.valueAsNumber = selection.layer.value;
  });
  const readout = h("span", { class: "readout faint" });

  const host = h("div", { id: "chart" });
  const chart = new LayerChart(host);
  chart.addEventListener("scrub", (event) => selection.scrub(/** @type {CustomEvent} */ (event).detail.layer));
  follow([print.check, print.shown], () => {
    const areas = print.finishedCheck?.areas;
    if (areas) chart.setData(areas);
    host.classList.toggle("stale", !areas);
    if (areas || !print.shown.value) host.classList.toggle("empty", !areas);
  });
  follow([selection.findings], () => chart.setFindings(selection.findings.value));

  follow([print.shown, print.check, selection.layer], () => {
    const facts = print.shown.value?.facts;
    if (!facts) return;
    const layer = selection.layer.value;
    const [z, exposure] = [facts.layers.z_mm[layer], facts.layers.exposure_s[layer]];
    const details = [typeof z === "number" && `${z.toFixed(2)} mm`, exposure && `${figure(exposure)} s`].filter(
      Boolean,
    );
    slider.max = number.max = String(facts.layer_count - 1);
    slider.valueAsNumber = number.valueAsNumber = layer;
    slider.setAttribute("aria-valuetext", [`layer ${layer}`, ...details].join(", "));
    readout.textContent = [`of ${facts.layer_count - 1}`, ...details].join(" · ");
    chart.setLayer(layer);
  });

  const controls = h("div", { class: "row" }, [
    h("label", { class: "row" }, h("span", { class: "caption" }, "Layer"), number),
    readout,
    iconButton("previous", "One layer down", { onclick: () => selection.scrub(selection.layer.value - 1) }),
    slider,
    iconButton("next", "One layer up", { onclick: () => selection.scrub(selection.layer.value + 1) }),
  ]);
  return h("section", { id: "timeline", "aria-label": "Layers" }, controls, host);
}
