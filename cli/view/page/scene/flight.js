// Moves a camera smoothly from one pose to another.

const FLIGHT_MS = 450;

export class Flight {
  #request = 0;

  /**
   * @param {number[]} from
   * @param {number[]} to
   * @param {(pose: number[]) => void} move is called for each frame, last of all with `to`
   */
  start(from, to, move) {
    this.stop();
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return move(to);
    const started = performance.now();
    const advance = () => {
      const time = Math.min((performance.now() - started) / FLIGHT_MS, 1);
      const share = time * time * (3 - 2 * time);
      this.#request = time < 1 ? requestAnimationFrame(advance) : 0;
      move(from.map((value, i) => value + (to[i] - value) * share));
    };
    this.#request = requestAnimationFrame(advance);
  }

  stop() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
  }

  get isUnderWay() {
    return this.#request !== 0;
  }
}
