// The viewer's entry where a server holds the file. All addresses are relative to the page's own.
import { startViewer } from "./app.js";
import { Refusal, saveBlob } from "./transport.js";

const PROGRESS_INTERVAL_MS = 200;

/** @type {(address: string, options?: RequestInit) => Promise<Response>} */
async function send(address, options = {}) {
  const response = await fetch(address, options).catch((error) => {
    options.signal?.throwIfAborted();
    throw new Refusal("layerpipe does not answer. Start it again, and open the address that it gives.", {
      cause: error,
    });
  });
  if (response.ok) return response;
  const { error, cause } = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refusal(error, { cause });
}

/** @type {(request: object, watch?: import("./transport.js").Watch) => Promise<Response>} */
async function post(request, { signal, onProgress } = {}) {
  const id = crypto.getRandomValues(new Uint32Array(4)).reduce((text, word) => text + word.toString(36), "");
  let answered = false;
  const followProgress = async () => {
    await new Promise((resolve) => setTimeout(resolve, PROGRESS_INTERVAL_MS));
    if (answered) return;
    const { done, total } = await (await send(`progress?id=${id}`)).json();
    if (total > 0 && !answered) onProgress?.(done / total);
    await followProgress();
  };
  // Whatever fails the next two also fails the request itself, which reports it.
  if (onProgress) followProgress().catch(() => {});
  // A proxy may keep its connection open when the browser closes its own.
  const cancel = () => send(`cancel?id=${id}`, { method: "POST" }).catch(() => {});
  signal?.addEventListener("abort", cancel);
  try {
    const headers = { "Content-Type": "application/json" };
    return await send(`ask?id=${id}`, { method: "POST", headers, body: JSON.stringify(request), signal });
  } finally {
    answered = true;
    signal?.removeEventListener("abort", cancel);
  }
}

/** @type {import("./transport.js").Transport} */
const transport = {
  ask: async (request, watch) => new Uint8Array(await (await post(request, watch)).arrayBuffer()),
  async download(request, name, watch) {
    const response = await post(request, watch);
    saveBlob(await response.blob(), name);
    return JSON.parse(decodeURIComponent(response.headers.get("Layerpipe-Warnings") ?? "[]"));
  },
};

/** @param {File} file */
async function upload(file) {
  await send(`file?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
}

send("state").then((response) => response.json()).then(
  ({ name, can_open, links }) =>
    startViewer(can_open ? { ...transport, open: upload } : transport, name !== null, links),
  // The viewer's own first request then fails in the same way, and it says why.
  () => startViewer(transport, true),
);
