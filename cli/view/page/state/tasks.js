// The slow requests that are under way, and the message that the last one left.
import { Cell } from "./cell.js";

/** @typedef {{label: string, share: Cell<number | null>, cancel: () => void}} Task */

/**
 * @typedef {object} Notice
 * @property {"good" | "warning" | "error"} tone
 * @property {string} title
 * @property {string[]} [lines]
 * @property {{label: string, run: () => unknown}} [action]
 */

/** @type {(error: unknown) => string} */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export class Tasks {
  running = new Cell(/** @type {Task[]} */ ([]));
  notice = new Cell(/** @type {Notice | null} */ (null));

  /**
   * Runs `work`, which the user can watch and cancel. Gives undefined if it was cancelled, or if it failed: a notice
   * then says why, under the title `failure`.
   * @template T
   * @param {{label: string, failure: string, controller?: AbortController}} about
   * @param {(watch: import("../transport.js").Watch) => Promise<T>} work
   * @returns {Promise<T | undefined>}
   */
  async run({ label, failure, controller = new AbortController() }, work) {
    const { signal } = controller;
    /** @type {Promise<undefined>} */
    const cancelled = new Promise((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
    const task = { label, share: new Cell(/** @type {number | null} */ (null)), cancel: () => controller.abort() };
    this.running.value = [...this.running.value, task];
    try {
      // Some work cannot be stopped, such as reading a file's header, but the user need not wait for it.
      return await Promise.race([work({ signal, onProgress: (share) => (task.share.value = share) }), cancelled]);
    } catch (error) {
      if (!signal.aborted) this.fail(failure, error);
      return undefined;
    } finally {
      this.running.value = this.running.value.filter((other) => other !== task);
    }
  }

  /** @type {(title: string, error: unknown) => void} */
  fail(title, error) {
    // The engine's messages begin with the file's name, which the title may give already.
    const message = messageOf(error).replace(/^(.+?): /, (whole, name) => (title.startsWith(name) ? "" : whole));
    this.notice.value = { tone: "error", title, lines: [message] };
  }

  cancelAll() {
    for (const task of this.running.value) task.cancel();
  }
}
