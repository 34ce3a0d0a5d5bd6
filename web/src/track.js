// predict.Track, with its default style. It is here because in wasm it takes ten times as long.
// track.go explains each rule, and a browser test holds the two to the same results. Times are the room's, in milliseconds.

const maxSamples = 64;
const restAfter = 2500;
export const usualGap = 50;
const recent = 12;
const maxPace = 0.5;
const paceResponse = 400;
const extrapolation = 50;
const smoothing = 100;

/**
 * Turns the updates of one value into motion with no jumps. Each must be finite.
 * @template T
 */
export class Track {
  /** The newest sample is from show. */
  local = false;
  #style;
  /** Oldest first. @type {{at: number, latency: number, value: T}[]} */
  #samples = [];
  #now = 0;
  #cursor = 0;
  /** The delay at which playback would seldom run dry. */
  #wanted = 0;
  /** What is drawn is off by weight times (from - to). @type {{from: T, to: T, weight: number} | undefined} */
  #error;

  /** @param {import("./style.js").Style<T>} style */
  constructor(style) {
    this.#style = style;
  }

  /**
   * Records another peer's value for a time, as learnt now.
   * @param {number} now
   * @param {number} time
   * @param {T} value
   */
  add(now, time, value) {
    this.#advance(now);
    const at = Math.min(time, now), last = this.#samples.at(-1);
    if (!last) return this.#restart(at, value);
    if (at <= last.at) {
      if (!this.local) return;
      last.at = at - usualGap;
      this.#samples = [last];
    }
    const before = this.#played(), guessed = this.local || this.#cursor >= last.at;
    this.#cursor = Math.min(this.#cursor, last.at + extrapolation);
    this.local = false;
    this.#push(at, Math.min(now - at, restAfter), value);
    if (this.#skipRest() || guessed) this.correct(before, this.#played());
    this.#wanted = this.#delayNeeded();
  }

  /**
   * Makes a value that this peer simulates the present one, with no delay.
   * @param {number} now
   * @param {T} value
   */
  show(now, value) {
    this.#advance(now);
    if (this.#samples.length > 0 && !this.local) {
      this.correct(this.#played(), value);
      this.#samples = [];
    }
    if (this.#samples.at(-1)?.at === this.#now) this.#samples.pop();
    this.local = true;
    this.#cursor = this.#now;
    this.#push(this.#now, 0, value);
  }

  /**
   * Fades out the difference between what a value was thought to be and what it is.
   * @param {T} from
   * @param {T} to
   */
  correct(from, to) {
    this.#error = { from: this.#offset(from), to, weight: 1 };
    if (!this.#style.isFinite(this.#offset(to))) this.#error = undefined;
  }

  /** Returns the value to draw, which the caller must not change. @param {number} now */
  at(now) {
    if (this.#samples.length === 0) return undefined;
    this.#advance(now);
    const value = this.#offset(this.#played());
    return this.#style.isFinite(value) ? value : this.#samples[Math.min(this.#next(), this.#samples.length - 1)].value;
  }

  /**
   * @param {number} at
   * @param {T} value
   */
  #restart(at, value) {
    this.#samples = [{ at, latency: 0, value }];
    this.local = false;
    this.#cursor = at - usualGap;
    this.#error = undefined;
    this.#wanted = usualGap;
  }

  /**
   * @param {number} at
   * @param {number} latency
   * @param {T} value
   */
  #push(at, latency, value) {
    if (this.#samples.length === maxSamples) this.#samples.shift();
    this.#samples.push({ at, latency, value });
  }

  /** Finds a gap in which the value stood still, and resumes playback after it. */
  #skipRest() {
    const samples = this.#samples;
    const gap = (/** @type {number} */ i) => (i < 1 ? usualGap : Math.max(samples[i].at - samples[i - 1].at, usualGap));
    let i = samples.length - 1;
    if (gap(i) <= Math.max(restAfter, 3.5 * gap(i - 1))) {
      i--;
      if (i < 1 || gap(i) <= 4 * Math.max(gap(i - 1), gap(i + 1))) return false;
    }
    samples.splice(0, i);
    this.#cursor = Math.max(this.#cursor, samples[0].at - usualGap);
    return true;
  }

  #delayNeeded() {
    const samples = this.#samples;
    if (samples.length === 1) return usualGap + samples[0].latency;
    let gap = 0, worst = 0, second = 0, shortest = restAfter;
    for (let i = Math.max(samples.length - recent, 1); i < samples.length; i++) {
      const { at, latency } = samples[i];
      gap = Math.max(gap, at - samples[i - 1].at);
      shortest = Math.min(shortest, at - samples[i - 1].at);
      second = Math.max(second, Math.min(worst, latency));
      worst = Math.max(worst, latency);
    }
    for (let i = 1; i < samples.length - recent; i++) gap = Math.max(gap, Math.min(samples[i].at - samples[i - 1].at, 2 * shortest));
    return gap + (second || worst);
  }

  /** @param {number} now */
  #advance(now) {
    const elapsed = now - this.#now;
    if (elapsed < -restAfter && this.#samples.length > 0) { // Room time began again.
      this.#now = now;
      this.#restart(now, this.#samples[this.#samples.length - 1].value);
    }
    if (elapsed <= 0) return;
    const excess = this.local ? 0 : this.#now - this.#cursor - this.#wanted, limit = maxPace * elapsed;
    this.#cursor += elapsed + Math.min(Math.max(excess * Math.min(elapsed / paceResponse, 1), -limit), limit);
    this.#now = now;
    if (!this.#error) return;
    this.#error.weight *= Math.exp(-elapsed / smoothing);
    if (this.#error.weight < 1e-3) this.#error = undefined;
  }

  /** Returns the index of the first sample that is not before the cursor, which is seldom far from the end. */
  #next() {
    let i = this.#samples.length;
    while (i > 0 && this.#samples[i - 1].at >= this.#cursor) i--;
    return i;
  }

  #played() {
    const samples = this.#samples;
    let i = this.#next(), at = this.#cursor;
    if (i === 0 || samples.length === 1) return samples[0].value;
    if (i === samples.length) {
      i--;
      at = samples[i].at + guess(at - samples[i].at);
    }
    const a = samples[i - 1], b = samples[i];
    return at === b.at ? b.value : this.#style.lerp(a.value, b.value, (at - a.at) / (b.at - a.at));
  }

  /** @param {T} value */
  #offset(value) {
    if (!this.#error) return value;
    const { lerp } = this.#style, { from, to, weight } = this.#error;
    return lerp(to, lerp(value, lerp(to, from, weight), 0.5), 2);
  }
}

/** Returns how far to extrapolate after a silence. After a long one the guess is taken back. @param {number} silence */
function guess(silence) {
  const hold = 250, retreat = 4;
  return Math.max(Math.min(silence, extrapolation, extrapolation - (silence - extrapolation - hold) / retreat), 0);
}
