// What the user is looking at, and with which tool.
import { Cell, follow } from "./cell.js";

/** @typedef {import("./protocol.js").Finding} Finding */
/** @typedef {"look" | "support" | "hole" | "delete" | "brush" | "erase"} Tool */

export class Selection {
  layer = new Cell(0);
  /** Whether the 3D view leaves out what is above the layer. */
  cut = new Cell(false);
  panes = new Cell(/** @type {"model" | "both" | "layer"} */ ("both"));
  tool = new Cell(/** @type {Tool} */ ("look"));
  showsNotes = new Cell(false);
  showsTinyNotes = new Cell(false);
  /** The findings that the list and the views show, by kind, and the worst first. */
  findings = new Cell(/** @type {Finding[]} */ ([]));
  /** Each choice is a new object, so that choosing a finding again takes the views back to it. */
  choice = new Cell(/** @type {{finding: Finding} | null} */ (null));
  #print;

  /** @param {import("./print.js").Print} print */
  constructor(print) {
    this.#print = print;
    print.check.onChange(() => {
      // Without a scale nothing is graded, so the notes are then all that there is to see.
      if (print.finishedCheck?.verdict === "incomplete") this.showsNotes.value = true;
    });
    follow([print.check, this.showsNotes, this.showsTinyNotes], () => this.#listFindings());

    let last = print.shown.value;
    print.shown.onChange(() => {
      const next = print.shown.value;
      if (next && last) {
        this.goToLayer(this.layer.value + (next.rise ?? last.rise ?? 0) - (last.rise ?? next.rise ?? 0));
      } else if (next) this.#reset(next.facts.layer_count);
      last = next;
    });
  }

  /** @param {number} layer is brought within the print */
  goToLayer(layer) {
    const count = this.#print.shown.value?.facts.layer_count ?? 0;
    this.layer.value = Math.max(0, Math.min(count - 1, Math.round(layer)));
  }

  /**
   * Goes to a layer for its own sake, so that the 3D view is cut there.
   * @param {number} layer
   */
  scrub(layer) {
    this.goToLayer(layer);
    this.cut.value = true;
  }

  /** @param {Finding} finding */
  choose(finding) {
    // A cut at an island's first layer would hide all that floats on it.
    this.cut.value = false;
    this.goToLayer(finding.show_layer);
    this.choice.value = { finding };
  }

  /** @param {1 | -1} step */
  chooseNext(step) {
    const findings = this.findings.value;
    if (findings.length === 0) return;
    const index = this.choice.value ? findings.indexOf(this.choice.value.finding) : -1;
    this.choose(findings[((index < 0 && step < 0 ? 0 : index) + step + findings.length) % findings.length]);
  }

  /** @param {number} layerCount */
  #reset(layerCount) {
    this.layer.value = Math.floor(layerCount / 2);
    this.cut.value = this.showsNotes.value = this.showsTinyNotes.value = false;
    this.tool.value = "look";
  }

  #listFindings() {
    const listed = (this.#print.finishedCheck?.findings ?? [])
      .filter(({ severity, tiny }) => severity !== "note" || (tiny ? this.showsTinyNotes : this.showsNotes).value);
    const kinds = [...new Set(listed.map(({ kind }) => kind))];
    if (this.choice.value && !listed.includes(this.choice.value.finding)) this.choice.value = null;
    this.findings.value = listed.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  }
}
