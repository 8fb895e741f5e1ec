// The open file, and its history of edits. The engine keeps no state: each request names the steps that lead from the
// file to the version that it is about, so undo only goes back to a shorter list.
import { Cell } from "./cell.js";
import { askJson } from "./protocol.js";

/** @typedef {import("./protocol.js").Step} Step */
/** @typedef {import("./protocol.js").Check} Check */

/**
 * The print after some edits.
 * @typedef {object} Version
 * @property {Step[]} steps all of them, from the file
 * @property {string} label of the last edit
 * @property {import("./protocol.js").Report} report of the last edit
 * @property {string[]} warnings of the last edit
 * @property {import("./protocol.js").Facts} facts
 * @property {number | null} rise how many layers higher the file's layers now lie; null if they no longer correspond
 * @property {Check} [check]
 */

/**
 * Only a repair knows that it changed nothing. A recipe's report is that of the repair within it, and not of the rest.
 * @type {(version: Version) => boolean}
 */
export const changedNothing = ({ steps, report }) =>
  steps.at(-1)?.op === "repair" && report.changed?.total === 0 && !report.raised_mm;

export class Print {
  /** The file itself, then one version for each edit, the undone ones too. */
  versions = new Cell(/** @type {Version[]} */ ([]));
  /** The version that is edited and saved. */
  current = new Cell(/** @type {Version | null} */ (null));
  /** The version on the screen: the current one, or the file itself for comparison. */
  shown = new Cell(/** @type {Version | null} */ (null));
  /** The check of the version on the screen, or why there is none. */
  check = new Cell(/** @type {Check | "running" | "stopped"} */ ("running"));
  checkSettings = new Cell(/** @type {import("./protocol.js").Values} */ ({}));
  choices = new Cell(/** @type {import("./protocol.js").Choices | null} */ (null));
  /** The last edit that was tried. It is among the versions unless it changed nothing. */
  outcome = new Cell(/** @type {Version | null} */ (null));
  /** How many edits are under way or waiting. */
  pending = new Cell(0);

  /** @type {WeakSet<Version>} */
  #saved = new WeakSet();
  #checking = new AbortController();
  #editing = new AbortController();
  #edits = Promise.resolve(false);

  /**
   * @param {import("../transport.js").Transport} transport
   * @param {import("./tasks.js").Tasks} tasks
   */
  constructor(transport, tasks) {
    this.transport = transport;
    this.tasks = tasks;
  }

  /** @returns {Version | undefined} */
  get original() {
    return this.versions.value[0];
  }

  get position() {
    return this.current.value ? this.versions.value.indexOf(this.current.value) : 0;
  }

  get hasUnsavedEdits() {
    const current = this.current.value;
    return this.pending.value > 0 || (current !== null && this.position > 0 && !this.#saved.has(current));
  }

  /** @returns {Check | null} */
  get finishedCheck() {
    return typeof this.check.value === "string" ? null : this.check.value;
  }

  /** @param {File} [file] without one, the file that the server holds */
  async open(file) {
    this.tasks.cancelAll();
    this.tasks.notice.value = null;
    this.#setHistory([], null);
    const about = { label: "Opening the file", failure: `${file?.name ?? "The file"} could not be opened` };
    const facts = await this.tasks.run(about, async (watch) => {
      if (file) await this.transport.open?.(file);
      this.choices.value ??= await askJson(this.transport, { ask: "choices" }, watch);
      return askJson(this.transport, { ask: "facts" }, watch);
    });
    if (!facts) return;
    const original = { steps: [], label: "The file as it was opened", report: {}, warnings: [], facts, rise: 0 };
    this.#setHistory([original], original);
  }

  /**
   * Adds one edit to the history, after any that are under way. Gives whether it changed the print.
   * @param {string} label
   * @param {Step[]} steps
   */
  edit(label, ...steps) {
    if (this.#editing.signal.aborted) this.#editing = new AbortController();
    // Cancelling one edit also drops those that wait behind it.
    const controller = this.#editing;
    this.pending.value++;
    this.#edits = this.#edits.then(() => this.#tryEdit(label, steps, controller)).finally(() => this.pending.value--);
    return this.#edits;
  }

  /** @param {number} position in `versions` */
  goTo(position) {
    const version = this.versions.value[position];
    if (!version || this.pending.value > 0) return;
    this.tasks.notice.value = null;
    this.#setHistory(this.versions.value, version);
  }

  /** @param {boolean} before whether to show the file itself in place of the current version */
  compare(before) {
    this.#show(before ? this.original ?? null : this.current.value);
  }

  /** @param {import("./protocol.js").Values} settings */
  checkWith(settings) {
    this.tasks.notice.value = null;
    this.checkSettings.value = settings;
    for (const version of this.versions.value) delete version.check;
    return this.runCheck();
  }

  async runCheck() {
    this.#checking.abort();
    const controller = (this.#checking = new AbortController());
    const version = this.shown.value;
    this.check.value = version?.check ?? "running";
    if (!version || version.check) return;
    const request = { ask: "check", steps: version.steps, settings: this.checkSettings.value };
    const about = { label: "Checking the print", failure: "The print could not be checked", controller };
    const check = await this.tasks.run(about, (watch) => askJson(this.transport, request, watch));
    if (controller !== this.#checking) return;
    version.check = check;
    this.check.value = check ?? "stopped";
  }

  /**
   * Has the browser save the current version, once the edits that are under way have ended.
   * @param {"save" | "job"} ask
   * @param {import("./protocol.js").Values} options
   * @param {string} name
   */
  async save(ask, options, name) {
    await this.#edits;
    const version = this.current.value;
    if (!version) return;
    const warnings = await this.tasks.run(
      { label: "Saving", failure: `${name} could not be saved` },
      (watch) => this.transport.download({ ask, steps: version.steps, ...options }, name, watch),
    );
    if (!warnings) return;
    this.#saved.add(version);
    const title = `${name} is in your browser's downloads`;
    this.tasks.notice.value = { tone: warnings.length ? "warning" : "good", title, lines: warnings };
  }

  /** @type {(label: string, added: Step[], controller: AbortController) => Promise<boolean>} */
  async #tryEdit(label, added, controller) {
    const base = this.current.value;
    if (!base || controller.signal.aborted) return false;
    this.tasks.notice.value = null;
    const steps = [...base.steps, ...added.map((step) => this.#withCheckSettings(step))];
    const about = { label, failure: `${label}: not done`, controller };
    /** @type {Version | undefined} */
    const version = await this.tasks.run(about, async (watch) => {
      const { report, warnings } = await askJson(this.transport, { ask: "try", steps }, watch);
      const facts = await askJson(this.transport, { ask: "facts", steps }, watch);
      const more = facts.layer_count - base.facts.layer_count;
      const rise = base.rise !== null && (more === 0 || report.raised_mm > 0) ? base.rise + more : null;
      return { steps, label, report, warnings, facts, rise };
    });
    if (!version) return false;
    const changed = !changedNothing(version);
    if (changed) this.#setHistory([...this.versions.value.slice(0, this.position + 1), version], version);
    this.outcome.value = version;
    return changed;
  }

  /**
   * A repair must judge the print by the rules that gave the findings on the screen.
   * @type {(step: Step) => Step}
   */
  #withCheckSettings(step) {
    return step.op === "repair" ? { ...step, set: { ...this.checkSettings.value, ...step.set } } : step;
  }

  /** @type {(versions: Version[], current: Version | null) => void} */
  #setHistory(versions, current) {
    this.versions.value = versions;
    this.current.value = current;
    this.#show(current);
  }

  /** @param {Version | null} version */
  #show(version) {
    if (version === this.shown.value) return;
    // No reader may see one version together with another's findings.
    this.check.value = "running";
    this.shown.value = version;
    this.runCheck();
  }
}
