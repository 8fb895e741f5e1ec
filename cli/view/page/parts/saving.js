// The dialog that saves the print, in any format, or the edits as a job.
import { fill, h } from "../../../../ops/report/dom.js";
import { dialog } from "./controls.js";
import { changedValues, checkbox, field, form, printerSelect } from "./forms.js";
import { countsInWords } from "./verdict.js";

const MIRRORS = { none: "Do not flip", x: "Flip left and right", y: "Flip front and back", xy: "Flip both" };

/** @type {(name: string) => [stem: string, extension: string]} */
function splitName(name) {
  const dot = name.lastIndexOf(".");
  return dot > 0 ? [name.slice(0, dot), name.slice(dot + 1)] : [name, ""];
}

/** @type {(print: import("../state/print.js").Print, choices: import("../state/protocol.js").Choices) => HTMLFormElement} */
function saveForm(print, choices) {
  const [stem, ownExtension] = splitName(print.original?.facts.input ?? "");
  const others = [...new Set(choices.formats.map(({ extension }) => extension))].sort()
    .filter((extension) => extension && extension !== ownExtension.toLowerCase());
  const format = h("select", { name: "extension" }, [
    h("option", { value: "", selected: true }, `As it was opened${ownExtension && ` (.${ownExtension})`}`),
    ...others.map((extension) => h("option", { value: extension }, `.${extension}`)),
  ]);
  const printer = printerSelect("printer", "The one that it was sliced for", choices.printers);
  printer.addEventListener("change", () => {
    const extension = printer.selectedOptions[0].dataset.extension ?? "";
    format.value = others.includes(extension) ? extension : "";
  });
  const mirror = h("select", { name: "mirror" }, [
    h("option", { value: "", selected: true }, "As the two printers need"),
    ...Object.entries(MIRRORS).map(([value, label]) => h("option", { value }, label)),
  ]);

  /** @type {(filled: HTMLFormElement, event: SubmitEvent) => void} */
  function submit(filled, { submitter }) {
    const ask = submitter?.id === "save-job" ? "job" : "save";
    const extension = ask === "job" ? "toml" : format.value || ownExtension;
    filled.closest("dialog")?.close();
    print.save(ask, changedValues(filled), `${stem}-mended${extension && `.${extension}`}`);
  }

  const jobTitle = "A job file lists your edits. The command layerpipe run applies it to the original file.";
  return form("save-form", submit, [
    field("Format", format),
    h("details", {}, h("summary", {}, "For another printer"), [
      field("Printer", printer, "Exposure times stay as they are. Change them under Settings first."),
      checkbox("resample", "Redraw for its screen", "Needed if its pixels differ. The part keeps its size."),
      field("Mirroring", mirror),
    ]),
    h("footer", {}, [
      h("button", { id: "save-file", class: "primary", autofocus: true }, "Save the file"),
      h("button", { id: "save-job", title: jobTitle }, "Save the edits as a job"),
    ]),
  ]);
}

/** @param {import("../state/print.js").Print} print */
export function saveDialog(print) {
  const state = h("p", {});
  const body = h("div", {});
  const element = dialog("save-dialog", "Save a copy", state, body);
  /** @type {import("../state/print.js").Version | undefined} The form keeps its values while this file is open. */
  let file;

  function open() {
    if (!print.current.value || !print.choices.value) return;
    if (file !== print.original) fill(body, saveForm(print, print.choices.value));
    file = print.original;
    const { check } = print.current.value;
    const found = check ? `The check found ${countsInWords(check.counts)} in it.` : "Its check has not finished.";
    state.textContent = `The print is saved ${print.position > 0 ? "with your edits" : "unchanged"}. ${found}`;
    element.showModal();
  }
  return { element, open };
}
