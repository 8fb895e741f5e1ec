// The service's API, as openapi.json describes it.

/** @typedef {Record<string, string>} Settings */
/** @typedef {import("../../view/page/state/protocol.js").Parameter} Parameter */
/** @typedef {import("../../view/page/state/protocol.js").Report} Report */

/**
 * What a check or a repair came to.
 * @typedef {object} Outcome
 * @property {"clean" | "incomplete" | "warning" | "error"} [verdict]
 * @property {string} [headline]
 * @property {number} [errors]
 * @property {number} [warnings]
 * @property {string} [cause]
 * @property {string} [error]
 */

/**
 * @typedef {object} JobMembers
 * @property {string} id
 * @property {string} name
 * @property {number} size
 * @property {Settings} settings
 * @property {boolean} kept
 * @property {string} state
 * @property {string} created
 * @property {string} [finished]
 * @property {number} [seconds]
 * @property {string} [worker]
 * @property {string[]} [notices]
 * @property {string} [repair]
 * @property {Outcome & Report & {name?: string}} [repair_result]
 * @property {{state: "waiting" | "ready" | "held", name?: string, reason?: string, error?: string}} [delivery]
 * @property {Report} [report]
 */
/** @typedef {JobMembers & Outcome} Job */

/**
 * @typedef {object} Options
 * @property {(Parameter & {check?: boolean})[]} settings
 * @property {import("../../view/page/state/protocol.js").Descriptor[]} recipes
 * @property {{maker: string, model: string, extension: string, name: string}[]} targets
 * @property {Settings} defaults
 */

/**
 * Relative, so that a proxy may put the service under a path. fetch() refuses a URL with a password.
 * @type {(path: string, query?: Record<string, string>) => string}
 */
export const url = (path, query = undefined) =>
  new URL(query ? `${path}?${new URLSearchParams(query)}` : path, location.origin + location.pathname).href;

/** @type {(method: string, path: string, query?: Record<string, string>) => Promise<any>} */
export async function ask(method, path, query = undefined) {
  const response = await fetch(url(path, query), { method }).catch((cause) => {
    throw new Error("The server does not answer", { cause });
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
