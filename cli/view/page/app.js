// Starts the viewer.

/**
 * @param {import("./transport.js").Transport} transport
 * @param {boolean} hasFile whether the engine holds a file already
 */
export function startViewer(transport, hasFile = false) {
  document.body.append(transport.open && !hasFile ? "Open a file." : "Opening the file.");
}
