// A worker that holds the engine and one file, and answers questions about it in turn.
//
// A page from disk has no shared memory, and a busy worker gets no messages. So at each report of progress the engine
// is paused, and the worker reads its messages. A browser that cannot pause WebAssembly reads them between questions.
import { Engine, EngineError } from "./engine.js";
import { InputFile } from "./files.js";

/**
 * @typedef {{code: WebAssembly.Module, file: File, notes: import("./files.js").Notes}} Opening The first message. If it
 *   has no notes, the worker sends its own as `{notes}`.
 * @typedef {{id: number, request: {ask?: string, steps?: object[]}, isQuick: boolean}} Question
 * @typedef {{cancel: number}} Cancel
 * @typedef {object} Reply A question gets progress, and then its answer or an error, even if it was cancelled.
 * @property {number} id
 * @property {number} [share] It is first sent when work on the question starts.
 * @property {import("./engine.js").Answer} [answer]
 * @property {string} [error]
 * @property {string} [cause]
 * @property {boolean} [isBroken] The worker can answer nothing more.
 */

/** These need the edited stack itself, where others may be answered from a cache. */
const READ_THE_STACK = ["try", "facts", "layer"];

const scope = /** @type {any} */ (globalThis);
/** @type {Promise<Engine>} */
let opened;
/** @type {Question[]} */
const waiting = [];
/** @type {Question | undefined} It is cleared to cancel it. */
let running;
let isBusy = false;
/** @type {string | undefined} The steps whose stack the engine has just used, and so still keeps. */
let keptSteps;

/** @type {(question: Question) => string} */
const stepsOf = ({ request }) => JSON.stringify(request.steps ?? []);

/** @returns {Promise<void>} Lets messages in. A timer would be slowed down. */
function readMessages() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => port1.onmessage = () => resolve(port1.close()));
}

/** @param {Opening} opening */
async function open({ code, file, notes }) {
  // Emscripten waits for ever if the instance cannot be made, so that failure is passed around it.
  const module = await new Promise((resolve, reject) => {
    /** @type {(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) => void} */
    const instantiateWasm = (imports, done) => void WebAssembly.instantiate(code, imports).then(done).catch(reject);
    scope.createModule({ instantiateWasm }).then(resolve, reject);
  });
  const isFirst = !notes.size;
  const input = new InputFile(file, notes);
  const engine = new Engine(module, file, input);
  input.stopNoting();
  if (isFirst) scope.postMessage({ notes });
  return engine;
}

/** @type {(error: unknown) => Omit<Reply, "id">} */
function failure(error) {
  if (error instanceof EngineError) return { error: error.message, cause: String(error.cause) };
  // Browsers have no one kind of exception for this.
  const isShort = /out of memory|allocation failed|cannot allocate/i.test(String(error));
  return isShort
    ? { error: "out of memory", cause: "memory", isBroken: true }
    : { error: `The engine stopped (${error}). This is a fault in layerpipe.`, isBroken: true };
}

/**
 * @param {Question} question
 * @param {import("./engine.js").Watcher} [watcher]
 */
async function reply(question, watcher) {
  const { id, request } = question;
  try {
    if (stepsOf(question) !== keptSteps) keptSteps = undefined;
    const answer = await (await opened).ask(JSON.stringify(request), watcher);
    if (READ_THE_STACK.includes(request.ask ?? "")) keptSteps = stepsOf(question);
    scope.postMessage({ id, answer }, answer.body instanceof Uint8Array ? [answer.body.buffer] : []);
  } catch (error) {
    scope.postMessage({ id, ...failure(error) });
  }
}

/** @type {(test: (question: Question) => boolean) => Question | undefined} */
function take(test) {
  const index = waiting.findIndex(test);
  return index < 0 ? undefined : waiting.splice(index, 1)[0];
}

/** Layers are shown while a check runs. A question whose stack is not ready would wait for the paused one. */
async function whilePaused() {
  await readMessages();
  for (let question; (question = take((each) => each.isQuick && stepsOf(each) === keptSteps));) await reply(question);
  return running !== undefined;
}

async function work() {
  isBusy = true;
  while (waiting.length) {
    await readMessages();
    running = take((each) => each.isQuick) ?? waiting.shift();
    if (!running) break;
    const { id } = running;
    scope.postMessage({ id, share: 0 });
    await reply(running, { onProgress: (share) => scope.postMessage({ id, share }), whilePaused });
  }
  isBusy = false;
}

scope.onmessage = (/** @type {MessageEvent<Opening | Question | Cancel>} */ { data }) => {
  if ("code" in data) {
    opened = open(data);
    opened.catch(() => {}); // Each question reports it.
  } else if ("request" in data) {
    waiting.push(data);
    if (!isBusy) work();
  } else if (running?.id === data.cancel) {
    running = undefined;
  } else if (take(({ id }) => id === data.cancel)) {
    scope.postMessage({ id: data.cancel, error: "It was cancelled.", cause: "cancelled" });
  }
};
