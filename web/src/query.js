// Queries, answered from the page's copy of the world as far as that knows.

import { DunlinError } from "./error.js";

/** @typedef {import("./line.js").Line} Line */
/** @typedef {import("./world.js").Copy} Copy */
/** @typedef {import("./world.js").World} World */

/** The depth of the deepest family. */
export const maxDepth = 8;

/**
 * @param {import("./connection.js").Connection} connection
 * @param {Line} filter
 * @returns {Copy[]}
 */
export function query(connection, filter) {
  const { world } = connection;
  const { kind, with: component, near, radius, parent, held, scope, player, ...unknown } = filter;
  check(filter, Object.keys(unknown));
  let candidates;
  if (connection.calledBack) {
    // What a handler has looked at decides what falls with it after a split, so the engine must see the whole query.
    candidates = connection.find(filter);
  } else if (held || player || scope !== undefined) {
    candidates = connection.find({ held, scope, player }); // No event says what sleeps, or what has changed scope.
  } else {
    candidates = world.inOrder(kind || undefined);
  }
  return candidates.filter((copy) => (!kind || copy.kind === kind)
    && (!component || Object.hasOwn(copy.components, component))
    && (parent === undefined || copy.parent === parent)
    && (!near || isWithin(world, copy, near, radius)));
}

/**
 * @param {Line} filter
 * @param {string[]} unknown
 */
function check({ kind = "", with: component = "", parent = 0, near, radius }, unknown) {
  if (unknown.length > 0) throw new DunlinError("bad_request", `unknown field "${unknown[0]}"`);
  if (typeof kind !== "string" || typeof component !== "string" || typeof parent !== "number") {
    throw new DunlinError("bad_request", `"kind" and "with" are strings, and "parent" is an entity`);
  }
  if ((near !== undefined || radius !== undefined) && !(isPosition(near) && Number.isFinite(radius))) {
    throw new DunlinError("bad_request", `a query by distance needs "near", 2 or 3 numbers, and "radius"`);
  }
}

/**
 * @param {unknown} value
 * @returns {value is number[]}
 */
export function isPosition(value) {
  return Array.isArray(value) && Number.isFinite(value[0]) && Number.isFinite(value[1]) && (value.length === 2 || value.length === 3 && Number.isFinite(value[2]));
}

/**
 * An entity's place is the sum of its family's positions, and it has none unless the root has one.
 * @param {World} world
 * @param {Copy | undefined} copy
 * @param {number[]} near
 * @param {number} radius
 */
function isWithin(world, copy, near, radius) {
  let x = 0, y = 0, z = 0;
  for (let depth = 0; copy && depth <= maxDepth; depth++) {
    const at = copy.position;
    if (at) {
      x += at[0];
      y += at[1];
      z += at[2] ?? 0;
    }
    if (!copy.parent) return at !== undefined && Math.sqrt((x - near[0]) ** 2 + (y - near[1]) ** 2 + (z - (near[2] ?? 0)) ** 2) <= radius;
    copy = world.parentOf(copy);
  }
  return false;
}
