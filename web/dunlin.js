// Dunlin for a web page: the operations and events of `peer stdio`, as methods and listeners.
// dunlin.d.ts describes them.

/** @typedef {import("./dunlin.js").JoinOptions} JoinOptions */
/** @typedef {Record<string, any>} Line One line of the protocol. */
/** @typedef {{handle(line: string): void, flush(): void, frame(): void, stop(): void}} Session */
/**
 * @typedef {object} Hooks How the engine reports a peer's life.
 * @property {(handle: Session["handle"], flush: () => void, frame: () => void, stop: () => void) => void} started
 * @property {(text: string) => void} line
 * @property {() => void} stopping The session's functions may no longer be called.
 * @property {(reason?: string) => void} ended
 */
/** @typedef {(url: string, options: string, hooks: Hooks) => void} Engine */

// What Go's loader adds to the page, and the parts of JSON that TypeScript does not know yet.
const globals = /** @type {any} */ (globalThis);

export class DunlinError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "DunlinError";
    this.code = code;
  }
}

/** @type {Promise<Engine> | undefined} */
let engine;

/**
 * @param {string} url
 * @param {JoinOptions} [options]
 * @returns {Promise<Peer>}
 */
export async function join(url, { wasm = new URL("dunlin.wasm", import.meta.url), key, ...options } = {}) {
  engine ??= load(wasm).catch((error) => {
    engine = undefined;
    throw new DunlinError("join_failed", `load ${wasm}: ${error.message}`);
  });
  const start = await engine;
  const settings = JSON.stringify({ ...options, key: key && [...key] });
  return new Promise((resolve, reject) => new Peer((hooks) => start(url, settings, hooks), resolve, reject));
}

/**
 * @param {string | URL} url
 * @returns {Promise<Engine>}
 */
async function load(url) {
  const [response] = await Promise.all([fetch(url), import(new URL("wasm_exec.js", import.meta.url).href)]);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const go = new globals.Go();
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), go.importObject);
  return new Promise((resolve) => {
    globals.dunlinEngineStarted = resolve;
    go.run(instance);
  }).finally(() => delete globals.dunlinEngineStarted);
}

class Peer {
  /** This peer's domain. */
  domain = 0;

  /** @type {Session | undefined} */
  #session;
  #events = new EventTarget();
  /** @type {Map<number, {resolve(reply: Line): void, reject(error: Error): void}>} */
  #calls = new Map();
  #lastCall = 0;
  /** What the engine has said and the game has not yet heard. @type {Line[]} */
  #inbox = [];
  #held = true;
  /** @type {Promise<unknown>} */
  #closed;

  /**
   * @param {(hooks: Hooks) => void} start
   * @param {(peer: Peer) => void} joined
   * @param {(error: Error) => void} failed
   */
  constructor(start, joined, failed) {
    this.#closed = new Promise((resolve) => this.on("closed", resolve));
    start({
      line: (text) => this.#hear(parse(text)),
      started: (handle, flush, frame, stop) => {
        this.#session = { handle, flush, frame, stop };
        this.domain = this.#inbox.shift()?.domain; // the first line is "ready"
        joined(this);
        // The game gets one turn to add its listeners before the world is announced.
        setTimeout(() => {
          this.#held = false;
          this.#deliver();
          this.#animate();
        });
      },
      stopping: () => (this.#session = undefined),
      ended: (reason) => {
        failed(new DunlinError("join_failed", reason ?? "")); // does nothing once joined
        this.#hear({ event: "closed", reason });
      },
    });
  }

  /** A hidden tab gets no animation frames, so its peer stalls and hands its leases on. */
  #animate = () => {
    if (!this.#session) return;
    requestAnimationFrame(this.#animate);
    this.#session.frame();
  };

  /** The game's code never runs inside the engine's. @param {Line} line */
  #hear(line) {
    if (this.#inbox.push(line) === 1) queueMicrotask(() => this.#deliver());
  }

  #deliver() {
    if (this.#held) return;
    for (const line of this.#inbox.splice(0)) {
      if (line.event === "domain") this.domain = line.domain;
      if (line.event) this.#events.dispatchEvent(new CustomEvent(line.event, { detail: line }));
      const call = this.#calls.get(line.req);
      this.#calls.delete(line.req);
      if (line.ok) call?.resolve(line);
      else call?.reject(new DunlinError(line.error, line.message));
    }
  }

  /**
   * @param {string} name
   * @param {(event: Line) => void} listener
   */
  on(name, listener) {
    const forward = (/** @type {Event} */ event) => listener(/** @type {CustomEvent} */ (event).detail);
    this.#events.addEventListener(name, forward);
    return () => this.#events.removeEventListener(name, forward);
  }

  /**
   * @param {string} op
   * @param {Line} [fields]
   * @returns {Promise<Line>}
   */
  #call(op, fields) {
    return new Promise((resolve, reject) => {
      if (!this.#session) throw new DunlinError("closed", "this peer has left the room");
      const req = ++this.#lastCall, line = stringify({ req, ...fields, op });
      this.#calls.set(req, { resolve, reject });
      this.#session.handle(line);
      queueMicrotask(() => this.#session?.flush()); // so that one turn's writes share a transaction
    });
  }

  /** @type {(op: string, fields: Line) => Promise<void>} */
  #do = async (op, fields) => void (await this.#call(op, fields));

  /** @typedef {import("./dunlin.js").Peer} API */
  /** @type {API["spawn"]} */ spawn = async (what) => (await this.#call("spawn", what)).entity;
  /** @type {API["set"]} */ set = (entity, change) => this.#do("set", { ...change, entity });
  /** @type {API["remove"]} */ remove = (entity, components) => this.#do("remove", { entity, components });
  /** @type {API["despawn"]} */ despawn = (entity) => this.#do("despawn", { entity });
  /** @type {API["batch"]} */ batch = async (ops) => (await this.#call("batch", { ops })).results;

  /** @type {API["request"]} */ request = async (entity) => (await this.#call("request", { entity })).epoch;
  /** @type {API["release"]} */ release = (entity) => this.#do("release", { entity });
  /** @type {API["give"]} */ give = (entity, peer) => this.#do("give", { entity, peer });
  /** @type {API["lock"]} */ lock = (entity, on) => this.#do("lock", { entity, on });
  /** @type {API["focus"]} */ focus = (entity, on) => this.#do("focus", { entity, on });

  /** @type {API["send"]} */ send = async (to, data) => (await this.#call("send", { ...to, data })).data;
  /** @type {API["broadcast"]} */ broadcast = (data, how) => this.#do("broadcast", { ...how, data });
  /** @type {API["listen"]} */ listen = (channel, on) => this.#do("listen", { channel, on });
  /** @type {API["reply"]} */ reply = (id, data) => this.#do("reply", { id, data });
  /** @type {API["refuse"]} */ refuse = (id, reason) => this.#do("refuse", { id, reason });

  /** @type {API["enter"]} */ enter = (scope) => this.#do("enter", { scope });
  /** @type {API["subscribe"]} */ subscribe = (scope, on) => this.#do("subscribe", { scope, on });
  /** @type {API["move"]} */ move = (entity, scope) => this.#do("move", { entity, scope });
  /** @type {API["scope"]} */ scope = async (scope) => (await this.#call("scope", { scope })).entity;

  /** @type {API["passHost"]} */ passHost = (peer) => this.#do("pass_host", { peer });
  /** @type {API["kick"]} */ kick = (peer, ban) => this.#do("kick", { peer, ban });

  /** @type {API["world"]} */ world = async () => (await this.#call("world")).entities;
  /** @type {API["info"]} */ info = async (entity) => (await this.#call("info", { entity })).info;
  /** @type {API["players"]} */ players = async () => (await this.#call("players")).players;
  status = () => this.#call("status");

  async leave() {
    this.#session?.stop();
    await this.#closed;
  }
}

/** Integers that a number would round become bigints. @param {string} text */
function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text); // a reviver is slow
  return globals.JSON.parse(text, (/** @type {string} */ _, /** @type {unknown} */ value, /** @type {{source?: string}} */ { source = "" } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value);
}

/** @param {Line} request */
function stringify(request) {
  return JSON.stringify(request, (_, value) => (typeof value === "bigint" ? globals.JSON.rawJSON(String(value)) : value));
}
