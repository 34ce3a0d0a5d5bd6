// predict.View, over the page's copy of the world.

import { DunlinError } from "./error.js";
import { Figure } from "./figure.js";
import { maxDepth } from "./query.js";
import { position, styles } from "./style.js";
import { notes } from "./world.js";

/** @typedef {import("./world.js").Copy} Copy */

/** The past of one component, or of positions, from which each frame's values are worked out. */
export class Scene {
  #world;
  #component;
  /** @type {import("./style.js").Style<any>} */
  #style;
  /** @type {Map<Copy, Figure<any>>} */
  #figures = new Map();
  #frames = 0;
  #time = 0;
  /** The usual time between frames. */
  #interval = 0;

  /**
   * @param {import("./world.js").World} world
   * @param {string | undefined} component
   * @param {string} style
   */
  constructor(world, component, style) {
    if (!Object.hasOwn(styles, style)) throw new DunlinError("bad_request", `unknown style "${style}"; want one of ${Object.keys(styles).join(", ")}`);
    this.#world = world;
    this.#component = component;
    this.#style = component === undefined ? position : styles[style];
  }

  /** Returns the values to draw in a frame, in id order. @param {import("./line.js").Line} frame */
  draw({ time, tick, tickRate }) {
    const tickLength = 1000 / tickRate;
    if (this.#frames === 0) this.#interval = tickLength;
    else if (time > this.#time) this.#interval += (Math.min(time - this.#time, 2 * tickLength) - this.#interval) / 16;
    this.#frames++;
    this.#time = time;

    const now = { time, tick, tickLength, fast: this.#interval < tickLength * 0.9 };
    const copies = this.#world.inOrder(), figures = copies.map((copy) => this.#feed(now, copy));
    /** @type {Map<number, number | number[]>} */
    const drawn = new Map();
    figures.forEach((figure, i) => {
      if (this.#place(copies[i], figure)) drawn.set(copies[i].entity, this.#style.copy(figure?.drawn));
    });
    if (this.#figures.size > drawn.size) {
      for (const [copy, figure] of this.#figures) {
        if (figure.seen !== this.#frames) this.#figures.delete(copy);
      }
    }
    return drawn;
  }

  /**
   * Returns an entity's figure, if it has a value in sight.
   * @param {import("./figure.js").Moment} now
   * @param {Copy} copy
   */
  #feed(now, copy) {
    const { scope, unseen, tick } = copy[notes];
    const source = this.#component === undefined ? copy.position : copy.components[this.#component];
    if (unseen || source === undefined) return undefined;
    const parent = this.#component === undefined ? copy.parent : undefined;
    let figure = this.#figures.get(copy);
    // Nothing is interpolated from one scope or parent to another.
    if (!figure || figure.scope !== scope || figure.parent !== parent) {
      const was = figure;
      figure = new Figure(this.#style, scope, parent);
      figure.drawn = was?.drawn;
      figure.alighting = was?.scope === scope && !parent;
      this.#figures.set(copy, figure);
    }
    if (figure.feed(now, source, copy.held, tick)) figure.seen = this.#frames;
    return figure;
  }

  /**
   * Works out where a figure is drawn in this frame, and reports whether it is. A child's place follows from where its parent is drawn.
   * @param {Copy} copy
   * @param {Figure<any> | undefined} figure
   * @returns {boolean}
   */
  #place(copy, figure) {
    if (figure?.seen !== this.#frames) return false;
    if (figure.placed === this.#frames) return figure.drawn !== undefined;
    figure.placed = this.#frames;
    const own = figure.at(this.#time);
    figure.drawn = figure.parent ? undefined : own; // An offset from nothing is no place to draw.
    let ancestor = figure.parent && own ? this.#world.parentOf(copy) : undefined;
    for (let depth = 0; ancestor && depth < maxDepth; depth++, ancestor = this.#world.parentOf(ancestor)) {
      const above = this.#figures.get(ancestor);
      if (above && this.#place(ancestor, above)) {
        figure.drawn = [above.drawn[0] + own[0], above.drawn[1] + own[1], above.drawn[2] + own[2]];
        break;
      }
    }
    return figure.drawn !== undefined;
  }
}

/** The values of a scene as they should be drawn. They are worked out at the first read in each frame. */
export class View {
  #connection;
  #scene;
  /** @type {Map<number, number | number[]>} */
  #drawn = new Map();
  /** The frame that #drawn is for. @type {object | undefined} */
  #frame;

  /**
   * @param {import("./connection.js").Connection} connection
   * @param {Scene} scene
   */
  constructor(connection, scene) {
    this.#connection = connection;
    this.#scene = scene;
  }

  /** @param {number} entity */
  get(entity) {
    return this.#current().get(entity);
  }

  [Symbol.iterator]() {
    return this.#current().entries();
  }

  #current() {
    if (this.#frame !== this.#connection.frame) {
      this.#frame = this.#connection.frame;
      this.#drawn = this.#scene.draw(this.#frame);
    }
    return this.#drawn;
  }
}
