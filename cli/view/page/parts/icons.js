// The page's icons: outlines on a grid of 24 by 24.
import { svg } from "../../../../ops/report/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";

const PATHS = {
  logo: "M3 5h18M7 12h10M11 19h2",
  open: "M3 19V5h6l2 3h10v11z",
  save: "M12 4v11M7 10l5 5 5-5M5 20h14",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  redo: "m16 5 4 4-4 4M20 9H10a5 5 0 0 0 0 10h4",
  theme: `${RING}v18M12 8h7.5M12 12h9M12 16h7.5`,
  help: `${RING}M9.5 9.5a2.5 2.5 0 1 1 4 2c-1 .7-1.5 1.2-1.5 2M12 17v.01`,
  close: "m6 6 12 12M18 6 6 18",
  previous: "m14 6-6 6 6 6",
  next: "m10 6 6 6-6 6",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  look: "m6 3 13 9-6 1.5L10 20z",
  support: "M4 4h16M12 4l-2 5v11M12 4l2 5v11M7 20h10",
  hole: `${RING}M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6`,
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  brush: "m20 4-9 10M11 14c-3-2-5 0-5 2s-1 3-3 4c6 1 10-2 8-6",
  erase: "m4 14 10-10 7 7-9 9H9zM9 9l7 7M12 20h8",
  mend: "m4 20 11-11M17 3v2M21 7h-2M20 12l-1-1M12 4l1 1M20 4l-.5.5",
  lock: "M6 11h12v9H6zM9 11V7a3 3 0 0 1 6 0v4",
  error: "M8 3h8l5 5v8l-5 5H8l-5-5V8zM12 8v5M12 16.5v.01",
  warning: "M12 3.5 22 20H2zM12 10v4M12 17v.01",
  note: `${RING}M12 11v6M12 7.5v.01`,
  good: `${RING}M8 12l3 3 5-6`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @type {(name: IconName) => SVGElement} */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
