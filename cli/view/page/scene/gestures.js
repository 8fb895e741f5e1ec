// Turns the mouse, fingers and keys into the few gestures that both views know. Places are in CSS pixels.

/**
 * @typedef {object} Gestures
 * @property {(by: number[], at: number[], from: number[]) => void} drag with the main button or one finger
 * @property {(by: number[]) => void} pan with another button, Shift or Space, or two fingers
 * @property {(factor: number, at?: number[]) => void} zoom
 * @property {(at: number[]) => void} tap Enter taps the middle
 * @property {(at: number[] | null) => void} hover
 * @property {(by: number[], shifted: boolean) => void} arrow X runs to the right, and Y down
 * @property {() => void} fit
 * @property {(completed: boolean) => void} [end] of a drag; it is not completed if a second finger came
 * @property {(by: number) => void} [step] to another layer
 */

/** A press that moves no further than this is a tap. */
const TAP_REACH = 5;
const KEY_ZOOM = 1.4;

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(a: number[], b: number[]) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(event: MouseEvent) => number[]} */
const placeOf = (event) => [event.offsetX, event.offsetY];

/**
 * @param {HTMLElement} element
 * @param {Gestures} on
 */
function followPointers(element, on) {
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  /** @type {"tap" | "drag" | "pan"} */
  let gesture = "tap";
  let start = [0, 0];
  let spaceIsDown = false;
  element.addEventListener("keydown", (event) => (spaceIsDown ||= event.key === " "));
  for (const type of ["keyup", "blur"]) element.addEventListener(type, () => (spaceIsDown = false));

  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    if (pointers.size && gesture === "drag") on.end?.(false);
    gesture = pointers.size || event.button !== 0 || event.shiftKey || spaceIsDown ? "pan" : "tap";
    pointers.set(event.pointerId, start = placeOf(event));
  });
  element.addEventListener("pointermove", (event) => {
    const [at, last] = [placeOf(event), pointers.get(event.pointerId)];
    if (!last) return on.hover(at);
    if (gesture === "tap" && distance(at, start) <= TAP_REACH) return;
    pointers.set(event.pointerId, at);
    const by = at.map((value, axis) => (value - last[axis]) / pointers.size);
    if (gesture !== "pan") {
      gesture = "drag";
      return on.drag(by, at, start);
    }
    on.pan(by);
    const other = [...pointers.values()].find((place) => place !== at);
    if (!other || !distance(last, other) || !distance(at, other)) return;
    on.zoom(distance(at, other) / distance(last, other), at.map((value, axis) => (value + other[axis]) / 2));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(type, (event) => {
      if (!pointers.delete(event.pointerId)) return;
      if (gesture === "drag") on.end?.(type === "pointerup");
      else if (gesture === "tap" && type === "pointerup") on.tap(start);
    });
  }
  element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && on.hover(null));
}

/** @type {(element: HTMLElement, on: Gestures, event: KeyboardEvent) => boolean} Whether the key means something. */
function pressKey(element, on, { key, shiftKey }) {
  if (key in ARROWS) on.arrow(ARROWS[key], shiftKey);
  else if (key === "+" || key === "=") on.zoom(KEY_ZOOM);
  else if (key === "-" || key === "_") on.zoom(1 / KEY_ZOOM);
  else if (key === "0" || key === "Home") on.fit();
  else if (key === "Enter") on.tap([element.clientWidth / 2, element.clientHeight / 2]);
  else if (on.step && (key === "PageUp" || key === "PageDown")) on.step(key === "PageUp" ? 1 : -1);
  else return key === " ";
  return true;
}

/**
 * @param {HTMLElement} element
 * @param {Gestures} on
 */
export function followGestures(element, on) {
  element.style.touchAction = "none";
  followPointers(element, on);
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    // With Shift, some systems turn the wheel sideways. A pinch on a touchpad comes with Ctrl, in small steps.
    const pixels = (event.deltaY || (event.shiftKey ? event.deltaX : 0)) * (event.deltaMode ? 30 : 1);
    if (event.shiftKey && on.step) on.step(-Math.sign(pixels));
    else on.zoom(Math.exp(-pixels / (event.ctrlKey && Math.abs(pixels) < 50 ? 100 : 400)), placeOf(event));
  }, { passive: false });
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !pressKey(element, on, event)) return;
    event.preventDefault();
    event.stopPropagation();
  });
}
