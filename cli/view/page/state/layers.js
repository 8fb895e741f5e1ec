// Fetches the layers that the layer view shows. While a slider is dragged only its latest place is asked for.
import { askBuffer } from "./protocol.js";

/** @typedef {import("./print.js").Version} Version */
/** @typedef {{version: Version, layer: number}} Address */

const MOST_KEPT = 16;

export class Layers {
  /** @type {(Address & {runs: Promise<ArrayBuffer>})[]} The most recently used is last. */
  #kept = [];
  /** @type {{addresses: Address[], show: (runs: ArrayBuffer[]) => void} | null} */
  #wanted = null;
  #isFetching = false;
  #print;

  /** @param {import("./print.js").Print} print */
  constructor(print) {
    this.#print = print;
  }

  /**
   * Calls `show` with the layers at `addresses`, unless another call overtakes this one first.
   * @param {Address[]} addresses
   * @param {(runs: ArrayBuffer[]) => void} show
   */
  async fetch(addresses, show) {
    this.#wanted = { addresses, show };
    if (this.#isFetching) return;
    this.#isFetching = true;
    while (this.#wanted) {
      const wanted = this.#wanted;
      this.#wanted = null;
      const { version, layer } = wanted.addresses[0];
      try {
        const runs = await Promise.all(wanted.addresses.map((address) => this.#runsAt(address)));
        if (version === this.#print.shown.value) wanted.show(runs);
      } catch (error) {
        this.#kept = [];
        if (version === this.#print.shown.value) this.#print.tasks.fail(`Layer ${layer} could not be shown`, error);
      }
    }
    this.#isFetching = false;
  }

  /** @param {Address} address */
  #runsAt({ version, layer }) {
    const entry = this.#kept.find((kept) => kept.version === version && kept.layer === layer) ??
      { version, layer, runs: askBuffer(this.#print.transport, { ask: "layer", steps: version.steps, layer }) };
    this.#kept = [...this.#kept.filter((kept) => kept !== entry), entry].slice(-MOST_KEPT);
    return entry.runs;
  }
}
