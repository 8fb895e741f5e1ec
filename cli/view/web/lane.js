// One worker, as the page sees it.
import { Refusal } from "../page/transport.js";

/**
 * @typedef {import("./engine.js").Answer} Answer
 * @typedef {import("./worker.js").Reply} Reply
 * @typedef {import("../page/transport.js").Watch} Watch
 * @typedef {object} Task
 * @property {import("./worker.js").Question} question
 * @property {Watch} watch
 * @property {boolean} isRunning
 * @property {(answer: Answer) => void} resolve
 * @property {(error: unknown) => void} reject
 */

/** How long a cancelled request may go on before its worker is ended, which loses the results that it keeps. */
const PATIENCE_MS = 3000;

/** @param {string} detail */
export function shortOfMemory(detail) {
  const advice = "Close other tabs and try again, or use the layerpipe program, which has no such limit.";
  return new Refusal(`The browser has too little memory for this (${detail}). ${advice}`, { cause: "memory" });
}

/** @param {Omit<Reply, "id">} reply */
function refusal({ error = "", cause }) {
  // The only disk that the engine has is the browser's store of blobs.
  const isShort = cause === "memory" || error.includes("No space left on device");
  return isShort ? shortOfMemory(error) : new Refusal(error, { cause });
}

export class Lane {
  #script;
  #opening;
  /** @type {Worker | undefined} Started when it is needed. */
  #worker;
  /** @type {Map<number, Task>} Those that the worker has yet to finish, aborted ones too. */
  #tasks = new Map();
  #lastId = 0;

  /**
   * @param {string} script The address of the worker's.
   * @param {import("./worker.js").Opening} opening The lanes of one file share it.
   */
  constructor(script, opening) {
    this.#script = script;
    this.#opening = opening;
  }

  /**
   * Quick requests go before the others that wait.
   * @type {(request: object, isQuick: boolean, watch?: Watch) => Promise<Answer>}
   */
  ask(request, isQuick, watch = {}) {
    const { signal } = watch;
    const question = { id: ++this.#lastId, request: JSON.parse(JSON.stringify(request)), isQuick };
    /** @type {() => void} */
    let onAbort;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const task = { question, watch, resolve, reject, isRunning: false };
      onAbort = () => {
        reject(signal?.reason);
        this.#worker?.postMessage({ cancel: question.id });
        if (task.isRunning) this.#endIfItLasts(task);
      };
      signal?.addEventListener("abort", onAbort);
      this.#send(task);
    }).finally(() => signal?.removeEventListener("abort", onAbort));
  }

  /** @param {Omit<Reply, "id">} why Every request fails with this. */
  close(why) {
    for (const task of this.#end()) task.reject(refusal(why));
  }

  /** @param {Task} task */
  #send(task) {
    if (!this.#worker) {
      const worker = this.#worker = new Worker(this.#script);
      worker.onmessage = ({ data }) => {
        if (data.notes) this.#opening.notes = data.notes;
        else if (worker === this.#worker) this.#receive(data);
      };
      worker.onerror = ({ message = "it could not start" }) =>
        worker === this.#worker && this.close({ error: `The engine stopped (${message}).` });
      worker.postMessage(this.#opening);
    }
    this.#tasks.set(task.question.id, task);
    this.#worker.postMessage(task.question);
  }

  /** @param {Reply} reply */
  #receive(reply) {
    const task = this.#tasks.get(reply.id);
    if (!task) return;
    if (reply.share === undefined) {
      this.#tasks.delete(reply.id);
      if (reply.answer) task.resolve(reply.answer);
      else task.reject(refusal(reply));
      if (reply.isBroken) this.#startAgain();
      return;
    }
    const { signal, onProgress } = task.watch;
    if (signal?.aborted && !task.isRunning) this.#endIfItLasts(task);
    if (!signal?.aborted && task.isRunning) onProgress?.(reply.share);
    task.isRunning = true;
  }

  /** @param {Task} task */
  #endIfItLasts(task) {
    setTimeout(() => this.#tasks.has(task.question.id) && this.#startAgain(), PATIENCE_MS);
  }

  #startAgain() {
    for (const task of this.#end()) {
      task.isRunning = false;
      if (!task.watch.signal?.aborted) this.#send(task);
    }
  }

  /** Gives the tasks that the worker leaves unfinished. */
  #end() {
    const tasks = [...this.#tasks.values()];
    this.#tasks.clear();
    this.#worker?.terminate();
    this.#worker = undefined;
    return tasks;
  }
}
