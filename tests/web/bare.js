// The single file's transport with no viewer around it, for tests and benchmarks to call.
import { workerTransport } from "../../cli/view/web/transport.js";

// The policy lets no blob be fetched, so they are kept here by address, for tests that change the worker's script.
const blobs = new Map();
const { createObjectURL } = URL;
URL.createObjectURL = (blob) => {
  const address = createObjectURL(blob);
  blobs.set(address, blob);
  return address;
};

Object.assign(globalThis, { transport: workerTransport(), blobs });
document.body.append(Object.assign(document.createElement("input"), { type: "file" }));
