// The transport of the single file: the engine is in the page, and runs in workers.
import { Refusal, saveBlob } from "../page/transport.js";
import { Lane, shortOfMemory } from "./lane.js";

const QUICK = ["facts", "choices", "layer"];

/** @type {(id: string) => Promise<ArrayBuffer>} The bytes that pack.py put in an element. */
function unpack(id) {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (globalThis).DecompressionStream)("gzip");
  return new Response(new Blob([bytes]).stream().pipeThrough(inflater)).arrayBuffer();
}

/** @returns {Promise<{script: string, code: WebAssembly.Module}>} The address of the worker's script, and the engine. */
async function loadProgram() {
  try {
    const script = URL.createObjectURL(new Blob([await unpack("worker")], { type: "text/javascript" }));
    return { script, code: await WebAssembly.compile(await unpack("engine")) };
  } catch (error) {
    const needs = "It needs WebAssembly with SIMD, as in Chrome 95, Firefox 113 and Safari 16.4 or later";
    throw new Refusal(`This browser cannot run the engine. ${needs}. (${error})`, { cause: error });
  }
}

/**
 * A worker does one thing at a time. So that layers can be browsed and the 3D surface made while a check runs, each of
 * those has a worker of its own. An edited stack exists only in the worker that made it, so one takes all with steps.
 * @returns {Required<import("../page/transport.js").Transport>}
 */
export function workerTransport() {
  const program = loadProgram();
  program.catch(() => {}); // It is reported when a file is opened.
  /** @type {{quick: Lane, surface: Lane, main: Lane} | undefined} */
  let lanes;

  /** @type {(request: any, watch?: import("../page/transport.js").Watch) => Promise<import("./engine.js").Answer>} */
  function send(request, watch) {
    if (!lanes) throw new Refusal("No file is open.", { cause: "usage" });
    const isQuick = QUICK.includes(request.ask);
    const own = isQuick ? lanes.quick : request.ask === "surface" ? lanes.surface : lanes.main;
    return (request.steps?.length ? lanes.main : own).ask(request, isQuick, watch);
  }

  return {
    async open(file) {
      const { script, code } = await program;
      const opening = { code, file, notes: new Map() };
      for (const lane of Object.values(lanes ?? {})) {
        lane.close({ error: "Another file was opened.", cause: "cancelled" });
      }
      lanes = { quick: new Lane(script, opening), surface: new Lane(script, opening), main: new Lane(script, opening) };
      await send({ ask: "facts" }, {});
    },
    async ask(request, watch) {
      const { body } = await send(request, watch);
      return body instanceof Blob ? new Uint8Array(await body.arrayBuffer()) : body;
    },
    async download(request, name, watch) {
      const { body, warnings } = await send(request, watch);
      const blob = new Blob([body], { type: "application/octet-stream" });
      // A browser that had no room for a part of a blob says so only when the blob is read.
      await blob.slice(-1).arrayBuffer().catch(() => {
        throw shortOfMemory("it has no room for the result");
      });
      saveBlob(blob, name);
      return warnings;
    },
  };
}
