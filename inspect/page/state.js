// What the page knows. page.go joins these files into one module, in the order that it lists.

/**
 * @typedef {{domain: number, name: string}} Member
 * @typedef {{a: number, b: number, rtt: number}} Edge
 * @typedef {{domain: number, backbone: boolean, rtt: number, loss: number, offset: number}} Link
 * @typedef {{id: number, holder: number, kind?: string, focus?: boolean, at?: number[]}} Entity
 * @typedef {{sent: number, received: number, offsets: Record<string, number>}} Moment
 * @typedef {{tick: number, entity: number, kind: string, from: number, to: number}} Handoff
 * @typedef {{kind: string, count: number, bytes: number}} Cargo
 * @typedef {{packets: number, bytes: number, kinds?: Cargo[]}} Flow
 * @typedef {{tick: number, sent: Flow, received: Flow}} TickTraffic
 * @typedef {Entity & {policy: string, scope: string, spawner: number, epoch: number, changed: number,
 *   locked: boolean, asleep: boolean, handoffs?: Handoff[], components?: {name: string, bytes: number, value: string}[]}} Detail
 */

/** The holder of a shared entity. */
const nobody = 2047;

/** The server leaves out empty lists. */
const blank = {
  domain: nobody, host: nobody, tick: 0, server: false, malformed: 0, confirming: 0, heldBack: 0,
  members: /** @type {Member[]} */ ([]),
  edges: /** @type {Edge[]} */ ([]),
  links: /** @type {Link[]} */ ([]),
  entities: /** @type {Entity[]} */ ([]),
  history: /** @type {Moment[]} */ ([]),
  handoffs: /** @type {Handoff[]} */ ([]),
  ticks: /** @type {TickTraffic[]} */ ([]),
};

let state = blank;

/** What the reader has picked. */
const picked = {
  paused: false,
  member: /** @type {number | undefined} */ (undefined),
  entity: /** @type {number | undefined} */ (undefined),
  tick: /** @type {number | undefined} */ (undefined),
  /** The column by which members are sorted, worst first. */
  order: /** @type {string | undefined} */ (undefined),
};

/** Every member seen so far, so that the log can name those who have left. @type {Map<number, string>} */
const names = new Map();

/** @param {number} domain */
function nameOf(domain) {
  return domain === nobody ? "shared" : names.get(domain) || `#${domain}`;
}

/** Gives each key the next hue round the golden angle, which keeps any few of them apart. Hues five or eight apart are alike, so those differ in lightness. */
function palette(/** @type {number} */ start) {
  /** @type {Map<number | string, string>} */
  const colours = new Map();
  return (/** @type {number | string} */ key) => {
    const n = colours.size;
    const colour = colours.get(key) ?? `hsl(${(start + n * 137.508) % 360} 72% ${[66, 48, 82][n % 3]}%)`;
    colours.set(key, colour);
    return colour;
  };
}

const memberPalette = palette(205);

/** @param {number} domain */
function colourOf(domain) {
  return domain === nobody ? "#8893a3" : memberPalette(domain);
}
