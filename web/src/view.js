import { DunlinError } from "./error.js";

/** How many numbers a value has, in each of the engine's styles. @type {Record<string, number>} */
const widths = { position: 3, number: 1, angle: 1, degrees: 1, rotation: 4 };

/** The values of one component as they should be drawn. The engine works them out at the first read in each frame. */
export class View {
  #connection;
  #style;
  #component;
  /** @type {Map<number, number | number[]>} */
  #drawn = new Map();
  /** The frame that #drawn is for. @type {object | undefined} */
  #frame;

  /**
   * @param {import("./connection.js").Connection} connection
   * @param {string} style
   * @param {string} component
   */
  constructor(connection, style, component) {
    if (!Object.hasOwn(widths, style)) throw new DunlinError("bad_request", `unknown style "${style}"; want one of ${Object.keys(widths).join(", ")}`);
    this.#connection = connection;
    this.#style = style;
    this.#component = component;
  }

  /** @param {number} entity */
  get(entity) {
    return this.#current().get(entity);
  }

  [Symbol.iterator]() {
    return this.#current().entries();
  }

  #current() {
    if (this.#frame === this.#connection.frame || !this.#connection.open) return this.#drawn;
    this.#frame = this.#connection.frame;
    this.#drawn = new Map();
    const rows = new Float64Array(this.#connection.session().draw(this.#style, this.#component).buffer);
    const width = widths[this.#style];
    for (let at = 0; at < rows.length; at += 1 + width) {
      const value = [];
      for (let i = 1; i <= width; i++) value.push(rows[at + i]);
      this.#drawn.set(rows[at], width === 1 ? value[0] : value);
    }
    return this.#drawn;
  }
}
