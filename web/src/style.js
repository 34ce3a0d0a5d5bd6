// How each kind of value is drawn between two updates, as in predict's lerp.go.

/**
 * @template T
 * @typedef {object} Style
 * @property {(value: unknown) => T | undefined} read The value, if it is of this kind.
 * @property {(a: T, b: T, t: number) => T} lerp It gives a at 0 and b at 1, and carries on in a line beyond them.
 * @property {(value: T) => boolean} isFinite
 * @property {(a: T, b: T) => boolean} same
 * @property {(value: T) => T} copy
 */

/**
 * @param {Style<number>["lerp"]} lerp
 * @returns {Style<number>}
 */
const scalar = (lerp) => ({
  read: (value) => (typeof value === "number" ? value : undefined),
  lerp,
  isFinite: Number.isFinite,
  same: (a, b) => a === b,
  copy: (value) => value,
});

/** Turns the short way. @param {number} circle */
const turning = (circle) => scalar((a, b, t) => a + shortWay(b - a, circle) * t);

/** @type {(turn: number, circle: number) => number} */
const shortWay = (turn, circle) => turn - circle * Math.round(turn / circle);

/** @type {Style<number[]>} */
export const position = {
  read: (at) => (Array.isArray(at) ? [at[0], at[1], at[2] ?? 0] : undefined),
  lerp: (a, b, t) => [a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t],
  isFinite: (at) => Number.isFinite(at[0]) && Number.isFinite(at[1]) && Number.isFinite(at[2]),
  same: (a, b) => a[0] === b[0] && a[1] === b[1] && a[2] === b[2],
  copy: (at) => [at[0], at[1], at[2]],
};

/** A quaternion, with its real part last. @type {Style<number[]>} */
const rotation = {
  read: (q) => (Array.isArray(q) && q.length === 4 && q.every((n) => typeof n === "number") ? q : undefined),
  lerp(from, to, t) {
    const a = unit(from);
    const [x, y, z, w] = times([-a[0], -a[1], -a[2], a[3]], unit(to));
    const length = Math.sqrt(x * x + y * y + z * z);
    if (length === 0) return a;
    const half = shortWay(2 * Math.atan2(length, w), 2 * Math.PI) * t / 2;
    const scale = Math.sin(half) / length;
    return times(a, [x * scale, y * scale, z * scale, Math.cos(half)]);
  },
  isFinite: (q) => q.every(Number.isFinite),
  same: (a, b) => a.every((n, i) => n === b[i]),
  copy: (q) => q.slice(),
};

/** @param {number[]} q */
function unit([x, y, z, w]) {
  const length = Math.sqrt(x * x + y * y + z * z + w * w);
  return length === 0 ? [0, 0, 0, 1] : [x / length, y / length, z / length, w / length];
}

/** @type {(q: number[], r: number[]) => number[]} */
const times = ([x, y, z, w], [X, Y, Z, W]) => [
  w * X + x * W + y * Z - z * Y,
  w * Y - x * Z + y * W + z * X,
  w * Z + x * Y - y * X + z * W,
  w * W - x * X - y * Y - z * Z,
];

/** The styles of components, by the names that a game gives. @type {Record<string, Style<any>>} */
export const styles = { number: scalar((a, b, t) => a + (b - a) * t), angle: turning(2 * Math.PI), degrees: turning(360), rotation };
