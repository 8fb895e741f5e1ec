// A value that tells its readers when it changes. The page's parts know each other only through these.

/** @template T */
export class Cell {
  #value;
  /** @type {(() => unknown)[]} */
  #readers = [];

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const reader of this.#readers) reader();
  }

  /** @param {() => unknown} reader */
  onChange(reader) {
    this.#readers.push(reader);
  }
}

/**
 * Calls `reader` now, and whenever one of the cells changes.
 * @param {Cell<any>[]} cells
 * @param {() => unknown} reader
 */
export function follow(cells, reader) {
  for (const cell of cells) cell.onChange(reader);
  reader();
}
