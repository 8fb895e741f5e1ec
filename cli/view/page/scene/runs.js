// A layer as runs, in the bytes that engine/layer.h describes, and its picture at any zoom.

export class Runs {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    const size = new Uint32Array(bytes, 0, 2);
    this.width = size[0];
    this.height = size[1];
    /** Where each row's runs begin, and then the runs: the column after each, times 256, plus its grey. */
    this.words = new Uint32Array(bytes, 8);
  }

  /**
   * The index of the run that holds a pixel.
   * @param {number} x
   * @param {number} y
   */
  find(x, y) {
    const { words } = this;
    let low = words[y], high = words[y + 1] - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (words[middle] >>> 8 <= x) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number[]} pixel */
  grey([x, y]) {
    return this.words[this.find(x, y)] & 255;
  }

  /** The x, y, width and height of what is lit; null if nothing is. */
  litBox() {
    const { words, width, height } = this;
    let left = width, right = 0, top = height, bottom = 0;
    for (let y = 0; y < height; y++) {
      const first = words[y], last = words[y + 1] - 1;
      if (first === last && !(words[first] & 255)) continue;
      left = Math.min(left, words[first] & 255 ? 0 : words[first] >>> 8);
      right = Math.max(right, words[last] & 255 ? width : words[last - 1] >>> 8);
      top = Math.min(top, y);
      bottom = y + 1;
    }
    return bottom ? [left, top, right - left, bottom - top] : null;
  }
}

/** The light of a pixel is in both layers, only in the upper, or only in the other. */
const CHANNELS = 3;
/** Whatever is fully lit is at least this bright, however small a share of a dot it is. */
const LEAST_BRIGHTNESS = 0.4;

/**
 * One row of dots. Each takes the mean light of the pixels under it, so the work grows with the runs in sight and with
 * the dots, and never with the pixels.
 */
class DotRow {
  /**
   * @param {number} count of dots
   * @param {number} origin the column at the left side of the first
   * @param {number} step columns to a dot; below 0 if they run to the left
   */
  constructor(count, origin, step) {
    this.count = count;
    this.isReversed = step < 0;
    this.left = Math.min(origin, origin + count * step);
    this.perColumn = 1 / Math.abs(step);
    /** For each dot and channel, how much more light it has than the dot before. */
    this.rises = new Float64Array(CHANNELS * (count + 2));
    this.brightest = new Uint8Array(count + 1);
  }

  /**
   * @param {Runs} upper
   * @param {Runs} other
   * @param {number} y
   */
  add(upper, other, y) {
    const { left, perColumn, count, rises, brightest } = this;
    const start = Math.max(Math.floor(left), 0), end = Math.min(Math.ceil(left + count / perColumn), upper.width);
    if (start >= end) return;
    const a = upper.words, b = other.words;
    let i = upper.find(start, y), j = other.find(start, y);
    let both = 0, onlyUpper = 0, onlyOther = 0;
    for (let x = start;;) {
      const one = x < end ? a[i] & 255 : 0, two = x < end ? b[j] & 255 : 0, shared = Math.min(one, two);
      const place = Math.min(Math.max((x - left) * perColumn, 0), count), dot = Math.floor(place);
      const late = place - dot, early = 1 - late, at = CHANNELS * dot;
      rises[at] += (shared - both) * early;
      rises[at + 1] += (one - shared - onlyUpper) * early;
      rises[at + 2] += (two - shared - onlyOther) * early;
      rises[at + 3] += (shared - both) * late;
      rises[at + 4] += (one - shared - onlyUpper) * late;
      rises[at + 5] += (two - shared - onlyOther) * late;
      if (x >= end) return;
      if (one > brightest[dot] && perColumn < 1) brightest[dot] = one;
      both = shared, onlyUpper = one - shared, onlyOther = two - shared;
      x = Math.min(a[i] >>> 8, b[j] >>> 8, end);
      if (a[i] >>> 8 === x) i++;
      if (b[j] >>> 8 === x) j++;
    }
  }

  /**
   * Puts out the mean of the rows that were added, and forgets them.
   * @param {number} rows
   * @param {number[][]} colours of the channels
   * @param {Uint8ClampedArray} out red, green, blue and opacity
   */
  put(rows, [[r0, g0, b0], [r1, g1, b1], [r2, g2, b2]], out) {
    const { count, rises, brightest, isReversed } = this;
    let both = 0, onlyUpper = 0, onlyOther = 0;
    for (let dot = 0; dot < count; dot++) {
      both += rises[CHANNELS * dot], onlyUpper += rises[CHANNELS * dot + 1], onlyOther += rises[CHANNELS * dot + 2];
      const light = both + onlyUpper + onlyOther;
      if (light < 1e-3) continue;
      const at = 4 * (isReversed ? count - 1 - dot : dot);
      out[at] = (both * r0 + onlyUpper * r1 + onlyOther * r2) / light;
      out[at + 1] = (both * g0 + onlyUpper * g1 + onlyOther * g2) / light;
      out[at + 2] = (both * b0 + onlyUpper * b1 + onlyOther * b2) / light;
      out[at + 3] = Math.max(light / rows, LEAST_BRIGHTNESS * brightest[dot]);
    }
    rises.fill(0);
    brightest.fill(0);
  }
}

/**
 * Paints two layers of one size into a clear picture. What is dark in both stays clear.
 * @param {ImageData} picture
 * @param {Runs} upper
 * @param {Runs} other may be `upper` itself
 * @param {{origin: number[], step: number[]}} window the pixel at the picture's corner, and how far a dot moves it
 * @param {number[][]} colours for what is lit in both, only in `upper`, and only in `other`
 */
export function paintRuns({ data, width, height }, upper, other, { origin, step }, colours) {
  const dots = new DotRow(width, origin[0], step[0]);
  const [half, stride] = [Math.max(Math.abs(step[1]), 1) / 2, 4 * width];
  let previous = NaN;
  for (let row = 0; row < height; row++) {
    const middle = origin[1] + (row + 0.5) * step[1];
    const first = Math.round(middle - half), end = Math.max(Math.round(middle + half), first + 1);
    if (first === previous) {
      data.copyWithin(row * stride, (row - 1) * stride, row * stride);
    } else if (end > 0 && first < upper.height) {
      for (let y = Math.max(first, 0); y < Math.min(end, upper.height); y++) dots.add(upper, other, y);
      dots.put(end - first, colours, data.subarray(row * stride));
    }
    previous = first;
  }
}
