// The WebAssembly engine must give the native program's layers, findings and bytes.
// Usage: node tests/web/same_results.js NATIVE_PROGRAM WEB_BUILD_FOLDER
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import { workerHost } from "./worker_host.js";

const ROOT = resolve(import.meta.dirname, "../..");
const TOY = join(ROOT, "samples/toy.goo");
const program = resolve(process.argv[2]);
const openInWorker = workerHost(process.argv[3]);

/** A file, open in the WebAssembly engine and linked into a folder in which the native program runs. */
function open(context, path) {
  const folder = mkdtempSync(join(tmpdir(), "layerpipe-web-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const name = basename(path);
  symlinkSync(path, join(folder, name));
  const ask = openInWorker(path);
  const native = (...words) => {
    const done = spawnSync(program, [...words, "--backend", "cpu"], { cwd: folder, maxBuffer: Infinity });
    assert.ok(done.status === 0 || done.status === 1, `${words.join(" ")}: ${done.stderr}`);
    return done.stdout;
  };
  return { folder, name, ask, native };
}

/** A check's report without its timings, and without the fixes that only the viewer offers. */
function comparable(json) {
  return JSON.parse(json, (key, value) => ["seconds", "timings", "fixes"].includes(key) ? undefined : value);
}

async function assertSameFindings({ name, ask, native }) {
  const wanted = comparable(native("check", name, "--json", "--set", "areas=true"));
  assert.deepEqual(comparable(await ask({ ask: "check" })), wanted);
}

/** Saves in the worker, and runs the same job natively. Gives the path of the result. */
async function assertSameBytes({ folder, ask, native }, request) {
  const saved = await ask({ ask: "save", ...request });
  writeFileSync(join(folder, "job.toml"), await ask({ ask: "job", ...request }));
  const { outputs } = JSON.parse(native("run", "job.toml", "--report", "-"));
  const path = join(folder, outputs[0]);
  assert.ok(saved.equals(readFileSync(path)), `the saved bytes differ for ${JSON.stringify(request)}`);
  return path;
}

/** The CRC-32 of the layers' CRC-32s, each over its pixels. */
async function digest(ask) {
  const { width, height, layer_count } = JSON.parse(await ask({ ask: "facts" }));
  const sums = new Uint32Array(layer_count);
  const pixels = new Uint8Array(width * height);
  for (let layer = 0; layer < layer_count; layer++) {
    const words = new Uint32Array((await ask({ ask: "layer", layer })).buffer).subarray(2);
    pixels.fill(0);
    for (let y = 0; y < height; y++) {
      for (let i = words[y], x = 0; i < words[y + 1]; x = words[i++] >>> 8) {
        if (words[i] & 255) pixels.fill(words[i] & 255, y * width + x, y * width + (words[i] >>> 8));
      }
    }
    sums[layer] = crc32(pixels);
  }
  return crc32(sums).toString(16).padStart(8, "0");
}

for (const set of ["real", "converted"]) {
  const list = join(ROOT, "../shared", set, "expected.json");
  if (!existsSync(list)) {
    test(`the ${set} files`, { skip: `there is no ${list}` }, () => {});
    continue;
  }
  for (const [name, expected] of Object.entries(JSON.parse(readFileSync(list)))) {
    test(`${set}/${name}`, async (context) => {
      const file = open(context, join(list, "..", name));
      assert.equal(await digest(file.ask), expected.digest);
      await assertSameFindings(file);
      await assertSameBytes(file, { steps: [{ op: "erode", set: { radius: "1px" } }] });
    });
  }
}

const { formats, printers } = JSON.parse(await openInWorker(TOY)({ ask: "choices" }));
assert.ok(formats.length > 20 && printers.length > 20);

/** Some formats exist only with a printer's own screen. */
async function saving(ask, request) {
  return await ask({ ask: "save", ...request }).then(() => request, () => ({ ...request, resample: true }));
}

// These, and the GKtwo's ctb, need data that only a file from the vendor's slicer has.
for (const { extension } of formats.filter(({ extension }) => !["pp1", "pp1m", "jxs"].includes(extension))) {
  test(`our sample as ${extension}`, async (context) => {
    const file = open(context, TOY);
    const path = await assertSameBytes(file, await saving(file.ask, { extension }));
    assert.equal(extname(path), `.${extension}`);
    await assertSameFindings(open(context, path));
  });
}

// Each version of the two families that have several, among them those that need AES, SHA-256 and MD5.
const versions = new Map(printers.map((printer) => [`${printer.extension} ${printer.variant}`, printer]));
for (const [version, { maker, model, extension }] of versions) {
  if (!["ctb", "goo"].includes(extension) || version.includes("GKtwo")) continue;
  test(`our sample as ${version}`, async (context) => {
    const request = { extension, printer: `${maker} ${model}`, resample: true };
    await assertSameFindings(open(context, await assertSameBytes(open(context, TOY), request)));
  });
}

// Those that sort, or use trigonometry or powers, are the likeliest to differ.
const STEPS = [
  { op: "repair", set: { support: true, vent_diameter: "1mm" } },
  { op: "repair", set: { support: true, raise: "3mm" } },
  { op: "rotate", set: { degrees: 17, crop: true } },
  { op: "blur", set: { radius: "5px" } },
  { op: "lut", set: { gamma: 1.7 } },
  { op: "reheight", set: { to: "0.1mm" } },
  { op: "settings", set: { layers: "normal", exposure_s: 2.2 } },
  ...["elephant-foot", "edge-smoothing", "z-smoothing", "light-bleed"].map((recipe) => ({ recipe })),
];
for (const step of STEPS) {
  test(`our sample after ${JSON.stringify(step)}`, async (context) => {
    await assertSameBytes(open(context, TOY), { steps: [step] });
  });
}

test("a damaged file is refused, and never stops the engine", async (context) => {
  const file = open(context, TOY);
  let seed = 1;
  const roll = (limit) => (seed = Math.imul(seed, 1664525) + 1013904223 >>> 0, Math.floor(seed / 2 ** 32 * limit));
  let refusals = 0;
  for (const extension of ["goo", "ctb", "pwmo", "cxdlp", "cxdlpv4", "sl1", "pwsz", "lpz"]) {
    const steps = [{ op: "range", set: { last: 3 } }];
    const whole = await file.ask({ ask: "save", ...await saving(file.ask, { steps, extension }) });
    const path = join(file.folder, `damaged.${extension}`);
    for (let i = 0; i < 25; i++) {
      // Sizes and counts lie near the ends. These values wrap when they are multiplied in 32 bits.
      const bytes = Buffer.from(whole);
      const at = i % 2 ? roll(400) : bytes.length - 4 - roll(400);
      bytes.writeUInt32LE([2 ** 30, 2 ** 31 + 1, 2 ** 32 - 1, 64][roll(4)], at);
      writeFileSync(path, i ? bytes : whole.subarray(0, whole.length >> 1));
      await openInWorker(path)({ ask: "layer", layer: 3 }).catch((error) => {
        assert.ok(error.cause, `${extension}, case ${i}: ${error.message}`);
        refusals++;
      });
    }
  }
  assert.ok(refusals >= 8);
});
