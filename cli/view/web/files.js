// Files as a worker sees them. Their bytes lie in blobs, outside the engine's memory: the browser may keep a blob on
// disk, and saves one without copying it.

/** @type {{readAsArrayBuffer(blob: Blob): ArrayBuffer}} */
const reader = new (/** @type {any} */ (globalThis).FileReaderSync)();

const PIECE_BYTES = 4 << 20;
const LEAST_READ_BYTES = 16 << 10;
/** One call to the browser takes about as long as reading this much more. */
const CALL_COST_BYTES = 128 << 10;
/** Writers go back to patch a record or a header, so this many pieces can be written to before one becomes a blob. */
const OPEN_PIECES = 3;
/** The limit on an InputFile's notes, and what each takes beside its bytes. */
const MOST_NOTED_BYTES = 8 << 20;
const NOTE_BYTES = 200;

/** @typedef {Map<number, Uint8Array>} Notes Bytes of a file, by their offset. */

/** Reads a blob. Each call to the browser is slow, so it reads further ahead the longer reads follow each other. */
class BlobReader {
  #start = 0;
  #held = new Uint8Array();

  /** @param {Blob} blob */
  constructor(blob) {
    this.blob = blob;
  }

  /**
   * Fills `into`, which must end within the blob.
   * @param {number} offset
   * @param {Uint8Array} into
   */
  read(offset, into) {
    for (let done = 0; done < into.length;) {
      const at = offset + done;
      if (at < this.#start || at >= this.#start + this.#held.length) this.#load(at, into.length - done);
      const part = this.#held.subarray(at - this.#start, at - this.#start + into.length - done);
      into.set(part, done);
      done += part.length;
    }
  }

  /** @type {(offset: number, wanted: number) => void} */
  #load(offset, wanted) {
    const skipped = offset - this.#start - this.#held.length;
    const ahead = skipped >= 0 && skipped < CALL_COST_BYTES ? 2 * this.#held.length : 0;
    const size = Math.min(Math.max(wanted, ahead, LEAST_READ_BYTES), PIECE_BYTES);
    this.#held = new Uint8Array(reader.readAsArrayBuffer(this.blob.slice(offset, offset + size)));
    this.#start = offset;
    if (!this.#held.length) throw new RangeError("The file has shrunk.");
  }
}

/**
 * The user's file. To open some formats, the engine reads a record at each layer, all through the file. The first
 * worker notes those reads, so that the others need not ask the browser again.
 */
export class InputFile {
  #reader;
  #notes;
  #room = MOST_NOTED_BYTES;

  /**
   * @param {Blob} blob
   * @param {Notes} notes It reads from these, and adds to them.
   */
  constructor(blob, notes) {
    this.#reader = new BlobReader(blob);
    this.#notes = notes;
  }

  /** @type {(offset: number, into: Uint8Array) => void} */
  read(offset, into) {
    const noted = this.#notes.get(offset);
    if (noted && noted.length >= into.length) return into.set(noted.subarray(0, into.length));
    this.#reader.read(offset, into);
    if (into.length > Math.min(this.#room, LEAST_READ_BYTES)) return;
    this.#room -= into.length + NOTE_BYTES;
    this.#notes.set(offset, into.slice());
  }

  /** Once the file is open, it neither reads from the notes nor adds to them. */
  stopNoting() {
    this.#notes = new Map();
    this.#room = -1;
  }
}

/** A file that the engine writes. */
export class WrittenFile {
  size = 0;
  /** @type {(Blob | undefined)[]} A piece that is missing, here and in #open, is all zeros. */
  #sealed = [];
  /** @type {Map<number, Uint8Array>} By index, the latest written last. */
  #open = new Map();
  /** @type {BlobReader | undefined} */
  #lastRead;

  /** @type {(offset: number, bytes: Uint8Array) => void} */
  write(offset, bytes) {
    eachPiece(offset, bytes, (index, start, part) => this.#openPiece(index).set(part, start));
    this.size = Math.max(this.size, offset + bytes.length);
  }

  /** @type {(offset: number, into: Uint8Array) => number} */
  read(offset, into) {
    const filled = into.subarray(0, Math.max(this.size - offset, 0));
    eachPiece(offset, filled, (index, start, part) => {
      const open = this.#open.get(index);
      if (open) part.set(open.subarray(start, start + part.length));
      else this.#readSealed(index, start, part);
    });
    return filled.length;
  }

  /** The whole file, which shares the pieces' bytes. */
  toBlob() {
    const pieces = Array.from(
      { length: Math.ceil(this.size / PIECE_BYTES) },
      (_, index) => this.#open.get(index) ?? this.#sealed[index] ?? new Uint8Array(PIECE_BYTES),
    );
    return new Blob(pieces).slice(0, this.size);
  }

  /** @type {(index: number, start: number, into: Uint8Array) => void} */
  #readSealed(index, start, into) {
    const blob = this.#sealed[index];
    if (!blob) return void into.fill(0);
    if (this.#lastRead?.blob !== blob) this.#lastRead = new BlobReader(blob);
    this.#lastRead.read(start, into);
  }

  /** @type {(index: number) => Uint8Array} */
  #openPiece(index) {
    let piece = this.#open.get(index);
    if (!piece) {
      piece = this.#open.size < OPEN_PIECES ? new Uint8Array(PIECE_BYTES) : this.#sealOldest();
      this.#readSealed(index, 0, piece);
      this.#sealed[index] = undefined;
    }
    this.#open.delete(index);
    this.#open.set(index, piece);
    return piece;
  }

  /** Gives the piece's array, to be used again. */
  #sealOldest() {
    const [[index, piece]] = this.#open;
    this.#sealed[index] = new Blob([piece]);
    this.#open.delete(index);
    return piece;
  }
}

/** @type {(offset: number, bytes: Uint8Array, visit: (index: number, start: number, part: Uint8Array) => void) => void} */
function eachPiece(offset, bytes, visit) {
  for (let done = 0; done < bytes.length;) {
    const start = (offset + done) % PIECE_BYTES;
    const part = bytes.subarray(done, done + PIECE_BYTES - start);
    visit(Math.floor((offset + done) / PIECE_BYTES), start, part);
    done += part.length;
  }
}
