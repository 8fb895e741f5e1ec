// The engine's requests and answers, as far as the page reads them. docs/api.md describes them whole.

/** @typedef {import("../../../../ops/report/words.js").Finding & {fixes?: Fix[]}} Finding */
/** @typedef {import("../../../../ops/report/words.js").Change} Change */
/** @typedef {Record<string, string | number | boolean>} Values */
/** @typedef {{op?: string, recipe?: string, set?: Values}} Step */
/** @typedef {{label: string, step: Step}} Fix */
/** @typedef {"bottom" | "normal"} LayerRole */

/**
 * @typedef {object} Facts
 * @property {string} input
 * @property {string} format
 * @property {number} bytes
 * @property {number} width
 * @property {number} height
 * @property {number} layer_count
 * @property {number[] | null} pixel_mm
 * @property {number | null} layer_height_mm
 * @property {number | null} height_mm
 * @property {string | null} machine
 * @property {string | null} software
 * @property {string | null} mirror
 * @property {number | null} bottom_layers
 * @property {number | null} transition_layers
 * @property {Record<string, number | null>} bottom
 * @property {Record<string, number | null>} normal
 * @property {number | null} estimated_time_s
 * @property {{z_mm: (number | null)[], exposure_s: (number | null)[]}} layers
 * @property {{bottom: string[], normal: string[], counts: ("bottom_layers" | "transition_layers")[]}} changeable
 */

/** @typedef {{error: number, warning: number, note: number, total: number}} Counts */

/**
 * @typedef {object} Check
 * @property {"error" | "warning" | "incomplete" | "clean"} verdict
 * @property {string} headline
 * @property {string} scope
 * @property {string[]} reasons
 * @property {string | null} mirror
 * @property {Counts & {tiny: number, by_kind: Record<string, Counts>}} counts
 * @property {Finding[]} findings
 * @property {Record<string, string>} advice
 * @property {number | null} resin_ml
 * @property {number | null} cost
 * @property {number | null} [peak_force_n]
 * @property {{z_mm: number[], pixels: number[], area_mm2: number[], force_n?: number[]}} areas
 */

/**
 * What a step did. Only a repair fills it in.
 * @typedef {object} Report
 * @property {Change[]} [changes]
 * @property {Change[]} [left]
 * @property {{total: number, left: number, by_action: Record<string, {total: number}>}} [changed]
 * @property {number} [raised_mm]
 */

/**
 * A parameter of an operation, or a variable of a recipe, which has no type.
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string} [type]
 * @property {string} [help]
 * @property {string | number | boolean} [default]
 * @property {string} [unit]
 * @property {boolean} [required]
 * @property {number[]} [range]
 * @property {string[]} [choices]
 */

/** @typedef {{name: string, summary: string, params: Parameter[], takes_layers?: boolean}} Descriptor */

/**
 * @typedef {object} Choices
 * @property {Descriptor[]} operations
 * @property {Descriptor[]} recipes
 * @property {{extension: string, format: string}[]} formats
 * @property {{maker: string, model: string, extension: string}[]} printers
 * @property {Parameter[]} check
 */

/** @typedef {import("../transport.js").Transport} Transport */
/** @typedef {import("../transport.js").Watch} Watch */

/** @type {(transport: Transport, request: object, watch?: Watch) => Promise<any>} */
export const askJson = async (transport, request, watch) =>
  JSON.parse(new TextDecoder().decode(await transport.ask(request, watch)));

/** @type {(transport: Transport, request: object, watch?: Watch) => Promise<ArrayBuffer>} */
export async function askBuffer(transport, request, watch = {}) {
  const bytes = await transport.ask(request, watch);
  return bytes.byteLength === bytes.buffer.byteLength ? bytes.buffer : bytes.slice().buffer;
}
