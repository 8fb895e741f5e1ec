// Sends files, a few at a time, and shows how far that has got.
import { plural } from "../../../ops/report/words.js";
import { url } from "./api.js";

const AT_ONCE = 3;

/** @typedef {import("./api.js").Settings} Settings */

export class Uploads {
  /** @type {{file: File, settings: Settings}[]} */
  waiting = [];
  active = 0;
  tally = { files: 0, done: 0, bytes: 0, sent: 0 };

  /**
   * @param {HTMLElement} element which holds a span and a progress bar
   * @param {(file: File, error?: Error) => void} onEnd
   */
  constructor(element, onEnd) {
    this.element = element;
    this.onEnd = onEnd;
  }

  /**
   * @param {File} file
   * @param {Settings} settings
   */
  add(file, settings) {
    this.waiting.push({ file, settings });
    this.tally.files++;
    this.tally.bytes += file.size;
    this.show();
    if (this.active < AT_ONCE) this.sendWaiting();
  }

  show() {
    const { files, done, bytes, sent } = this.tally;
    const [text, bar] = this.element.children;
    this.element.hidden = done === files;
    text.textContent = `Sending ${done + 1} of ${plural(files, "file")}`;
    bar.setAttribute("value", String(sent / Math.max(bytes, 1)));
  }

  /**
   * XMLHttpRequest, because fetch() tells nothing of an upload's progress.
   * @param {File} file
   * @param {Settings} settings
   * @returns {Promise<XMLHttpRequest>}
   */
  post(file, settings) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      let counted = 0;
      /** @param {number} loaded */
      const reached = (loaded) => {
        this.tally.sent += loaded - counted;
        counted = loaded;
        this.show();
      };
      request.open("POST", url("v1/jobs", { ...settings, name: file.name }));
      request.setRequestHeader("Content-Type", "application/octet-stream");
      request.responseType = "json";
      request.upload.onprogress = (event) => reached(event.loaded);
      request.onload = () => {
        reached(request.status === 429 ? 0 : file.size);
        resolve(request);
      };
      request.onerror = () => reject(new Error("it could not be read or sent"));
      request.send(file);
    });
  }

  /**
   * While the queue is full, the file waits here.
   * @param {File} file
   * @param {Settings} settings
   */
  async send(file, settings) {
    let request = await this.post(file, settings);
    while (request.status === 429) {
      const seconds = Number(request.getResponseHeader("Retry-After"));
      await new Promise((wake) => setTimeout(wake, 1000 * seconds));
      request = await this.post(file, settings);
    }
    if (request.status >= 300) throw new Error(request.response?.error ?? `HTTP ${request.status}`);
  }

  async sendWaiting() {
    this.active++;
    for (let next = this.waiting.shift(); next; next = this.waiting.shift()) {
      const error = await this.send(next.file, next.settings).catch((error) => error);
      this.tally.done++;
      this.show();
      this.onEnd(next.file, error);
    }
    if (--this.active === 0) this.tally = { files: 0, done: 0, bytes: 0, sent: 0 };
  }
}
