// How the page reaches the engine: over HTTP, or in a worker of the page itself.

/**
 * @typedef {object} Watch
 * @property {AbortSignal} [signal] Aborting rejects the request with the signal's reason. Later requests still work.
 * @property {(share: number) => void} [onProgress] From 0 to 1.
 */

/**
 * @typedef {object} Transport
 * @property {(file: File) => Promise<void>} [open] Makes `file` the subject of later requests. It is absent where a
 *   server holds the file.
 * @property {(request: object, watch?: Watch) => Promise<Uint8Array>} ask The bytes of the engine's answer. Several
 *   requests may be under way.
 * @property {(request: object, name: string, watch?: Watch) => Promise<string[]>} download Has the browser save the
 *   answer, and gives its warnings.
 */

/** An error that the engine gave, in words for the user. */
export class Refusal extends Error {}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function saveBlob(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  // No event says when the browser has read the blob, and its dialog may stay open for a while.
  setTimeout(() => URL.revokeObjectURL(link.href), 10 * 60 * 1000);
}
