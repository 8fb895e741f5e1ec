// The library as WebAssembly, called through layerpipe.h.
import { WrittenFile } from "./files.js";

/**
 * @typedef {object} Answer
 * @property {Uint8Array | Blob} body A blob if it is a file that the engine wrote.
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Watcher
 * @property {(share: number) => void} onProgress
 * @property {() => Promise<boolean>} whilePaused Follows each report of progress, if the browser can pause
 *   WebAssembly. It gives false to cancel.
 */

/** The JavaScript Promise Integration, which older browsers lack. */
const { Suspending, promising } = /** @type {any} */ (WebAssembly);

// Values and layouts of layerpipe.h, with 32-bit pointers. exports.c asserts them.
const ERR_IO = 2;
const ERROR = { bytes: 1028, message: 4 };
const ANSWER = { warnings: 8, size: 16, descriptor: 24 };
/** Emscripten's value. */
const ENOSPC = 51;

/** A failure that left the engine sound. Its `cause` is the name of an lp_status. */
export class EngineError extends Error {}

/**
 * Emscripten's file system keeps a file in one array, which it copies to grow, and which cannot pass 2 GiB. This
 * keeps its names and descriptors, and puts the bytes in WrittenFiles.
 * @param {any} FS
 */
function keepFilesInBlobs(FS) {
  /** @type {(work: () => number) => number} */
  const orFull = (work) => {
    try {
      return work();
    } catch {
      throw new FS.ErrnoError(ENOSPC);
    }
  };
  /** @type {(heap: Int8Array, at: number, size: number) => Uint8Array} */
  const bytesOf = (heap, at, size) => new Uint8Array(heap.buffer, at >>> 0, size);
  /** @type {Record<string, (stream: any, heap: Int8Array, at: number, size: number, offset: number) => number>} */
  const calls = {
    read: ({ node }, heap, at, size, offset) => orFull(() => node.file?.read(offset, bytesOf(heap, at, size)) ?? 0),
    write: ({ node }, heap, at, size, offset) =>
      orFull(() => {
        (node.file ??= new WrittenFile()).write(offset, bytesOf(heap, at, size));
        node.usedBytes = node.file.size;
        return size;
      }),
  };
  // All plain files share one table of calls.
  Object.assign(FS.create("/first").stream_ops, calls);
  FS.unlink("/first");
}

/** The engine with one file open. To close the file, end its worker. */
export class Engine {
  #module;
  #error;
  #out;
  #view = 0;
  #onProgress;
  /** @type {Watcher | undefined} */
  #watcher;

  /**
   * @param {any} module What Emscripten's createModule() gives.
   * @param {File} file
   * @param {import("./files.js").InputFile} input Reads that file.
   */
  constructor(module, file, input) {
    this.#module = module;
    this.#error = module._malloc(ERROR.bytes) >>> 0;
    this.#out = module._malloc(4) >>> 0;
    /** @type {(user: number, done: bigint, total: bigint) => boolean | Promise<boolean> | undefined} */
    const onProgress = (_, done, total) => {
      this.#watcher?.onProgress(total ? Number(done) / Number(total) : 0);
      return Suspending ? this.#watcher?.whilePaused() : true;
    };
    this.#onProgress = module.addFunction(Suspending ? new Suspending(onProgress) : onProgress, "iijj");
    keepFilesInBlobs(module.FS);

    /** @type {(user: number, offset: bigint, data: number, size: number, error: number) => number} */
    const read = (_, offset, data, size, error) => {
      try {
        input.read(Number(offset), this.#bytes(data, size));
        return 0;
      } catch {
        const cause = "the browser cannot read it; if it was changed or moved, open it again";
        module.stringToUTF8(cause, (error >>> 0) + ERROR.message, ERROR.bytes - ERROR.message);
        return ERR_IO;
      }
    };
    const context = this.#make("lp_context_create", 0);
    const name = module.stringToNewUTF8(file.name);
    const hook = module.addFunction(read, "iijiii");
    const reader = this.#make("lp_reader_open_callback", context, name, BigInt(file.size), hook, 0, 0);
    this.#view = this.#make("lp_view_open", context, reader, 0);
  }

  /**
   * While a request is paused, another may be asked if it has no watcher. That one ends before the first goes on, so
   * they can share the module's one stack.
   * @param {string} request JSON.
   * @param {Watcher} [watcher]
   * @returns {Promise<Answer>}
   */
  async ask(request, watcher) {
    const module = this.#module;
    const text = module.stringToNewUTF8(request);
    const error = module._malloc(ERROR.bytes + 4) >>> 0;
    const out = error + ERROR.bytes;
    let answer = 0;
    try {
      if (!text || !error) throw new EngineError("out of memory", { cause: "memory" });
      this.#watcher = watcher ?? this.#watcher;
      const call = watcher && promising ? promising(module._lp_view_ask) : module._lp_view_ask;
      const size = module.lengthBytesUTF8(request);
      this.#check(await call(this.#view, text, size, watcher ? this.#onProgress : 0, 0, out, error), error);
      answer = this.#memory.getUint32(out, true);
      const descriptor = this.#memory.getInt32(answer + ANSWER.descriptor, true);
      return {
        body: descriptor < 0 ? this.#copy(answer) : module.FS.getStream(descriptor).node.file.toBlob(),
        warnings: JSON.parse(module.UTF8ToString(this.#memory.getUint32(answer + ANSWER.warnings, true))),
      };
    } finally {
      module._lp_answer_free(answer);
      module._free(error);
      module._free(text);
    }
  }

  /** @type {(answer: number) => Uint8Array} */
  #copy(answer) {
    const module = this.#module;
    const body = new Uint8Array(Number(this.#memory.getBigUint64(answer + ANSWER.size, true)));
    const room = Math.min(body.length, 1 << 20);
    const piece = module._malloc(room + 1);
    if (!piece) throw new EngineError("out of memory", { cause: "memory" });
    try {
      for (let at = 0; at < body.length; at += room) {
        const size = Math.min(room, body.length - at);
        this.#call("lp_answer_read", answer, BigInt(at), piece, size);
        body.set(this.#bytes(piece, size), at);
      }
    } finally {
      module._free(piece);
    }
    return body;
  }

  /** @type {(status: number, error: number) => void} */
  #check(status, error) {
    if (!status) return;
    const module = this.#module;
    const cause = module.UTF8ToString(module._lp_status_name(status));
    throw new EngineError(module.UTF8ToString(error + ERROR.message), { cause });
  }

  /** @type {(name: string, ...values: (number | bigint)[]) => void} Calls a function whose last argument is `err`. */
  #call(name, ...values) {
    this.#check(this.#module[`_${name}`](...values, this.#error), this.#error);
  }

  /** @type {(name: string, ...values: (number | bigint)[]) => number} The same, with `out` before `err`. */
  #make(name, ...values) {
    this.#call(name, ...values, this.#out);
    return this.#memory.getUint32(this.#out, true);
  }

  // Views are made anew each time, because they are lost when the memory grows.
  get #memory() {
    return new DataView(this.#module.HEAPU8.buffer);
  }

  /** @type {(at: number, size: number) => Uint8Array} */
  #bytes(at, size) {
    return new Uint8Array(this.#module.HEAPU8.buffer, at >>> 0, size >>> 0);
  }
}
