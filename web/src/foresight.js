// A call into the engine costs more than a set does. So a set whose outcome the page can foresee
// is shown at once, and waits to cross with the turn's others. sets.go in package stdio reads the rows.

import { isPosition } from "./query.js";
import { encode, isPlain } from "./value.js";
import { notes } from "./world.js";

/** @typedef {import("./line.js").Line} Line */

const tiers = new Set(["components", "streamed", "physics"]);
/** A longer row could pass one of the limits on sizes, which only the engine knows. */
const maxRow = 4096;

export class Foresight {
  #step;
  #hooks;
  #options;

  /**
   * @param {import("./options.js").Options} options
   * @param {import("./options.js").Hooks} hooks
   */
  constructor({ positionStep = 0, validate, validatePosition }, hooks) {
    this.#step = positionStep;
    this.#hooks = hooks;
    this.#options = { validate, validatePosition };
  }

  /**
   * Returns a set as a row, and as the event that the engine would echo. It returns nothing unless the set only replaces
   * plain values, on an entity that this peer may write.
   * @param {import("./world.js").Copy | undefined} copy
   * @param {Line} change
   * @param {number} tick
   */
  of(copy, change, tick) {
    if (!copy || !(copy.held || copy[notes].shared)) return undefined;
    const { validate, validatePosition } = this.#options;
    const event = { event: "changed", entity: copy.entity, tick, scope: copy[notes].scope, components: /** @type {Line} */ ({}), position: /** @type {number[] | undefined} */ (undefined) };
    let place = "", values = "";
    for (const field of Object.keys(change)) {
      const given = change[field];
      if (field === "position" && isPosition(given)) {
        const position = /** @type {[number, number]} */ (event.position = given.map(this.#round));
        if (validatePosition && this.#hooks.judge(() => validatePosition([...position]))) return undefined;
        place = given.map((n) => encode(n)).join();
      } else if (tiers.has(field) && typeof given === "object" && given !== null && isPlain(given)) {
        for (const name of Object.keys(given)) {
          if (!Object.hasOwn(copy.components, name) || name in event.components) return undefined;
          values += `\t${field}\t${name}\t${encode(given[name])}`;
          const value = event.components[name] = values.length < maxRow ? plainCopy(given[name]) : undefined;
          if (value === undefined || validate && this.#hooks.judge(() => validate(name, plainCopy(value)))) return undefined;
        }
      } else if (given !== undefined) {
        return undefined;
      }
    }
    return { row: `${copy.entity}\t${place}${values}`, event };
  }

  /** As the engine rounds: halves go away from zero, and there is no -0. @param {number} n */
  #round = (n) => {
    const rounded = Math.sign(n) * Math.round(Math.abs(n / this.#step)) * this.#step + 0;
    return Number.isFinite(rounded) ? rounded : n;
  };
}

/**
 * Returns a value as it would come back, with its keys sorted, or undefined if there is more to it than primitives, arrays and plain objects.
 * @param {unknown} value
 * @returns {unknown}
 */
function plainCopy(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map(plainCopy);
    return items.includes(undefined) ? undefined : items;
  }
  if (!isPlain(value)) return undefined;
  const fields = Object.entries(value).map(([key, item]) => /** @type {const} */ ([key, plainCopy(item)]));
  return fields.some(([, item]) => item === undefined) ? undefined : Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
}
