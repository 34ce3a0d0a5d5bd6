// One peer's conversation with the engine: requests and their replies, events, and the frame.

import { bytesOf } from "./engine.js";
import { DunlinError, reasonOf } from "./error.js";
import { Foresight } from "./foresight.js";
import { formatRequest, parseLines } from "./line.js";
import { Listeners } from "./listeners.js";
import { Reads } from "./reads.js";
import { encode } from "./value.js";
import { World } from "./world.js";

/** @typedef {import("./line.js").Line} Line */
/** @typedef {import("./engine.js").Session} Session */
/** @typedef {(data: any, message: any) => unknown} Handler */

/** The sets that wait cross once they are as long as the engine lets the requests of one transaction be. */
const maxWaiting = 60_000;

export class Connection {
  world = new World();
  listeners = new Listeners();
  /** The engine's word on the current frame. Each frame has a new object. @type {Line} */
  frame = {};
  /** Resolves once the peer has stopped: to why, unless it left cleanly. @type {Promise<DunlinError | undefined>} */
  ended;
  /** Set while the engine may be running a handler or a hook of the game's, whose writes it must have at once. */
  calledBack = false;

  /** @type {Session | undefined} */
  #session;
  #hooks;
  /** @type {Map<number, {resolve(reply: Line): void, reject(error: DunlinError): void}>} */
  #calls = new Map();
  #lastCall = 0;
  #flushQueued = false;
  /** What has happened and the game has not yet heard. @type {Line[]} */
  #events = [];
  /** @type {Map<string, Handler>} */
  #handlers = new Map();
  /** Set while handlers run. @type {Reads | undefined} */
  #reads;
  #updating = false;
  #foresight;
  /** The sets that the world shows and the engine has not had, and the first one's req. The others' follow it. */
  #waiting = { rows: "", first: 0 };
  /** What find has returned since the engine was last called for anything but a set. @type {Map<string, import("./world.js").Copy[]>} */
  #found = new Map();

  /**
   * @param {(life: import("./engine.js").Life) => void} start
   * @param {import("./options.js").Options} options
   * @param {import("./options.js").Hooks} hooks
   * @param {() => void} started
   */
  constructor(start, options, hooks, started) {
    this.#hooks = hooks;
    this.#foresight = new Foresight(options, hooks);
    this.ended = new Promise((resolve) => start({
      // The engine calls these. What calls it back waits for a microtask, as the game's own code must.
      started: (session) => queueMicrotask(() => {
        this.#session = session;
        this.#take(session.flush());
        started();
      }),
      stopping: () => (this.#session = undefined),
      ended: (lines, code, reason = "") => queueMicrotask(() => {
        this.#take(lines);
        for (const call of this.#calls.values()) call.reject(new DunlinError("closed", "this peer has left the room"));
        this.frame = { ...this.frame, state: "closed", steps: 0 };
        this.#events.push(code ? { event: "closed", code, reason } : { event: "closed" });
        this.announce();
        resolve(code ? new DunlinError(code, reason) : undefined);
      }),
    }));
  }

  get open() {
    return this.#session !== undefined;
  }

  /** Returns the session, if it may be called now, once it has had every set so far. */
  session() {
    const session = this.#callable();
    this.#sendWaiting(session);
    this.#found.clear();
    return session;
  }

  #callable() {
    if (!this.#session) throw new DunlinError("closed", "this peer has left the room");
    if (this.#hooks.locked) throw new DunlinError("bad_request", "validate and distance must not call the peer");
    return this.#session;
  }

  /**
   * Makes a request. A write shows in the world before this returns.
   * @param {string} op
   * @param {Line} [fields]
   * @returns {Promise<Line>}
   */
  call(op, fields) {
    return new Promise((resolve, reject) => {
      const session = this.session();
      const req = ++this.#lastCall;
      const line = this.#format({ ...fields, req, op });
      this.#calls.set(req, { resolve, reject });
      this.#take(session.handle(line));
      this.#flushSoon();
    });
  }

  /**
   * Makes the request of that name.
   * @param {number} entity
   * @param {Line} change
   * @returns {Promise<unknown>}
   */
  set(entity, change) {
    return new Promise((resolve, reject) => {
      const session = this.#callable();
      const foreseen = !this.calledBack && this.#foresight.of(this.world.entities.get(entity), change, this.frame.tick);
      if (!foreseen) {
        this.call("set", { ...change, entity }).then(() => resolve(undefined), reject);
        return;
      }
      if (this.#waiting.rows.length > maxWaiting) this.#sendWaiting(session);
      const req = ++this.#lastCall;
      this.#calls.set(req, { resolve: () => resolve(undefined), reject });
      this.#waiting.first ||= req;
      this.#waiting.rows += `\n${req}\t${foreseen.row}`;
      this.world.apply(foreseen.event);
      this.#flushSoon();
    });
  }

  /** @param {Session} session */
  #sendWaiting(session) {
    const { rows, first } = this.#waiting;
    if (!rows) return;
    this.#waiting = { rows: "", first: 0 };
    const req = ++this.#lastCall;
    // One reply stands for all that have not failed by themselves.
    const settle = (/** @type {Line} */ reply) => {
      for (let own = first; own < req; own++) this.#settle(own, reply);
    };
    this.#calls.set(req, { resolve: settle, reject: ({ code, message }) => settle({ error: code, message }) });
    this.#take(session.setMany(String(req), rows.slice(1)));
  }

  /** @param {number} entity */
  get(entity) {
    const copy = this.world.entities.get(entity);
    if (copy) this.#reads?.of(entity);
    return copy;
  }

  /**
   * Returns the entities that the engine finds for a query. The list is the connection's own.
   * @param {Line} filter
   * @returns {readonly import("./world.js").Copy[]}
   */
  find(filter) {
    const session = this.#callable(), line = formatRequest(filter);
    let found = this.calledBack ? undefined : this.#found.get(line);
    if (!found) {
      found = [];
      for (const entity of new Uint32Array(bytesOf(session.find(line)).buffer)) {
        const copy = this.world.entities.get(entity);
        if (copy) found.push(copy);
      }
      this.#found.set(line, found);
    }
    return found;
  }

  /**
   * Makes a call in which the engine may call the game.
   * @param {(session: Session) => string} call
   */
  #callOut(call) {
    const session = this.session();
    this.calledBack = true;
    const lines = call(session);
    this.calledBack = false;
    this.#found.clear();
    this.#take(lines);
  }

  /** The first request that the running handler could not even make. @type {unknown} */
  #unmade;

  /** @param {Line} request */
  #format(request) {
    try {
      return formatRequest(request);
    } catch (thrown) {
      this.#unmade ??= thrown;
      throw thrown;
    }
  }

  /**
   * Makes a request that only looks, and returns its reply.
   * @param {string} op
   * @param {Line} [fields]
   */
  read(op, fields) {
    const lines = parseLines(this.session().read(formatRequest({ ...fields, op })));
    const reply = /** @type {Line} */ (lines.pop());
    lines.forEach((line) => this.#hear(line));
    if (!reply.ok) throw new DunlinError(reply.error, reply.message);
    return reply;
  }

  /** One turn's writes share a transaction. */
  #flushSoon() {
    if (this.#flushQueued) return;
    this.#flushQueued = true;
    queueMicrotask(() => {
      this.#flushQueued = false;
      if (this.#session) this.#take(this.session().flush());
    });
  }

  /**
   * @param {string} method
   * @param {Handler} handler
   */
  handle(method, handler) {
    this.#take(this.session().reserve(method, true));
    this.#handlers.set(method, handler);
    return () => {
      if (this.#handlers.get(method) !== handler) return;
      this.#handlers.delete(method);
      if (this.open) this.#take(this.session().reserve(method, false));
    };
  }

  /** Runs a frame: the world moves, the game hears the events, its handlers answer, and then its frame callbacks run. */
  update() {
    if (this.#updating) throw new DunlinError("bad_request", "update was called inside a frame");
    if (!this.#session) return;
    this.#updating = true;
    try {
      const before = this.frame.time;
      this.#callOut((session) => session.frame());
      const called = new Set(this.#events.filter((e) => e.event === "message" && e.entity).map((e) => e.channel));
      this.announce();
      for (const method of called) this.#answer(method);
      const { tick, steps, time } = this.frame;
      // A tab that was hidden, or a clock that has jumped, must not throw the game across the map.
      const seconds = Math.min(Math.max(time - before, 0) / 1000, 0.1);
      if (this.#session) this.listeners.tell("frame", { tick, steps, time, seconds });
    } finally {
      this.#updating = false;
    }
  }

  /** @param {string} method */
  #answer(method) {
    const handler = this.#handlers.get(method);
    if (!handler || !this.#session) return;
    const reads = (this.#reads = new Reads());
    this.world.entities.forEach((copy) => reads.watch(copy));
    this.#callOut((session) => session.answer(method, (text, lines) => {
      this.#take(lines);
      this.#unmade = undefined;
      reads.take(); // Those of a handler that threw.
      try {
        const [message] = parseLines(`[${text}]`);
        const reply = encode(handler(message.data, message));
        if (this.#unmade) throw this.#unmade;
        this.call("batch", { ops: [], reads: reads.take() }).catch(() => {}); // If it fails, so does the handler.
        return [reply];
      } catch (thrown) {
        return ["", reasonOf(thrown)];
      }
    }));
    this.#reads = undefined;
    this.world.entities.forEach((copy) => reads.unwatch(copy));
  }

  /** Tells the game the events so far. The world already shows them all. */
  announce() {
    for (const event of this.#events.splice(0)) this.listeners.tell(event.event, event);
  }

  /** @param {string} text */
  #take(text) {
    for (const line of parseLines(text)) this.#hear(line);
  }

  /** @param {Line} line */
  #hear(line) {
    if (line.event === "frame") {
      this.frame = line;
    } else if (line.event) {
      this.#reads?.unwatch(this.world.entities.get(line.entity));
      this.world.apply(line);
      this.#reads?.watch(this.world.entities.get(line.entity));
      if (!line.own) this.#events.push(line);
    } else {
      this.#settle(line.req, line);
    }
  }

  /**
   * @param {number} req
   * @param {Line} reply
   */
  #settle(req, reply) {
    const call = this.#calls.get(req);
    this.#calls.delete(req);
    if (reply.ok) call?.resolve(reply);
    else call?.reject(new DunlinError(reply.error, reply.message));
  }
}
