import { Track, usualGap } from "./track.js";

/** How many ticks a value that has changed within a tick is taken for one that moves with every frame. */
const freeTicks = 12;

/** @typedef {{time: number, tick: number, tickLength: number, fast: boolean}} Moment `fast` means that frames outnumber ticks. */

/**
 * One entity's value in a view, for as long as it keeps its scope and its parent.
 * @template T
 */
export class Figure {
  /** Where the last frame drew it. @type {T | undefined} */
  drawn;
  /** The last frames of its scene in which it had a value, and in which it was placed. */
  seen = 0;
  placed = 0;
  /** `drawn` is still from when it had a parent. */
  alighting = false;

  #style;
  #track;
  /** What the world had at the last look, and that as a finite value of the style. @type {unknown} */
  #source;
  /** @type {T | undefined} */
  #value;
  /** The time of the last value that the track had from another peer. */
  #receivedAt = -Infinity;
  /** For what this peer simulates: its last value, and the one that it had `stride` ticks before. @type {{tick: number, stride: number, freeUntil: number, before: T, value: T} | undefined} */
  #trail;

  /**
   * @param {import("./style.js").Style<T>} style
   * @param {string} scope
   * @param {number | undefined} parent
   */
  constructor(style, scope, parent) {
    this.#style = style;
    this.#track = new Track(style);
    this.scope = scope;
    this.parent = parent;
  }

  /**
   * Takes in what the world has, and reports whether that is of the style. A NaN or an infinity is passed over.
   * @param {Moment} now
   * @param {unknown} source
   * @param {boolean} held
   * @param {number} written The writer's tick.
   */
  feed(now, source, held, written) {
    let changed = false;
    if (source !== this.#source) {
      const value = this.#style.read(source);
      if (value === undefined) return false;
      if (!this.#style.isFinite(value)) return true;
      changed = this.#value === undefined || !this.#style.same(value, this.#value);
      this.#source = source;
      this.#value = value;
    }
    const value = /** @type {T} */ (this.#value);
    if (held) this.#follow(now, value);
    else if (changed || this.#trail) this.#receive(now, written * now.tickLength, value);
    return true;
  }

  /** Returns its own value to draw, apart from its parent's. @param {number} time */
  at(time) {
    const own = this.#track.at(time);
    if (!this.alighting || own === undefined || this.drawn === undefined) return own;
    this.alighting = false;
    this.#track.correct(this.drawn, own);
    return this.#track.at(time);
  }

  /**
   * Where frames outnumber ticks, a value that moves by ticks would stand still in some, so it is drawn between them.
   * @param {Moment} now
   * @param {T} value
   */
  #follow({ time, tick, tickLength, fast }, value) {
    if (!this.#trail || tick < this.#trail.tick) this.#trail = { tick, stride: 1, freeUntil: 0, before: value, value };
    const trail = this.#trail;
    if (tick > trail.tick) {
      trail.stride = tick - trail.tick;
      trail.tick = tick;
      trail.before = trail.value;
    } else if (!this.#style.same(trail.value, value)) {
      trail.freeUntil = tick + freeTicks;
    }
    trail.value = value;
    const between = fast && tick >= trail.freeUntil && !this.#style.same(trail.before, value);
    const alpha = Math.min(Math.max(time / tickLength - tick, 0), 1);
    this.#track.show(time, between ? this.#style.lerp(trail.before, value, (trail.stride - 1 + alpha) / trail.stride) : value);
    this.#receivedAt = -Infinity;
  }

  /**
   * @param {Moment} now
   * @param {number} written
   * @param {T} value
   */
  #receive({ time }, written, value) {
    // A new holder may restate an older tick. Its value stands all the same.
    this.#receivedAt = Math.min(written > this.#receivedAt ? written : this.#receivedAt + usualGap, time);
    this.#trail = undefined;
    this.#track.add(time, this.#receivedAt, value);
  }
}
