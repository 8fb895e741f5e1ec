// Runs the single file's worker script under Node.js, with stand-ins for what only a browser's worker has.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { compileFunction } from "node:vm";

/** A blob that can be read at once, as FileReaderSync does. */
class PlainBlob {
  /** @param {(Uint8Array | PlainBlob)[]} parts */
  constructor(parts) {
    this.bytes = Buffer.concat(parts.map((part) => part instanceof PlainBlob ? part.bytes : part));
  }

  get size() {
    return this.bytes.length;
  }

  /** @type {(start: number, end: number) => PlainBlob} */
  slice(start, end) {
    return Object.assign(new PlainBlob([]), { bytes: this.bytes.subarray(start, end) });
  }
}

class FileReaderSync {
  /** @param {PlainBlob} blob */
  readAsArrayBuffer(blob) {
    return new Uint8Array(blob.bytes).buffer;
  }
}

/**
 * @param {string} build The folder that scripts/build-web made.
 * @returns {(path: string) => (request: object) => Promise<Buffer>} Opens a file in a new worker, and gives
 *   the function that asks it, one request at a time. A refusal rejects with the engine's words.
 */
export function workerHost(build) {
  const code = new WebAssembly.Module(readFileSync(`${build}/engine.wasm`));
  const script = `${readFileSync(`${build}/engine.js`)}\nglobalThis.createModule = createModule;`;
  const start = compileFunction(script, ["globalThis", "self", "Blob"]);
  return (path) => {
    const scope = { FileReaderSync, location: { href: "blob:" } };
    start(scope, scope, PlainBlob);
    const file = Object.assign(new PlainBlob([readFileSync(path)]), { name: basename(path) });
    scope.onmessage({ data: { code, file, notes: new Map() } });
    return (request) =>
      new Promise((resolve, reject) => {
        scope.postMessage = ({ answer, error, cause }) => {
          if (error) reject(new Error(error, { cause }));
          if (answer) resolve(answer.body instanceof PlainBlob ? answer.body.bytes : Buffer.from(answer.body.buffer));
        };
        scope.onmessage({ data: { id: 1, request, isQuick: false } });
      });
  };
}
