// One peer's conversation with the engine: requests and their replies, events, and the frame.

import { DunlinError, reasonOf } from "./error.js";
import { formatRequest, parseLines } from "./line.js";
import { Listeners } from "./listeners.js";
import { encode } from "./value.js";
import { World } from "./world.js";

/** @typedef {import("./line.js").Line} Line */
/** @typedef {import("./engine.js").Session} Session */
/** @typedef {(data: any, message: any) => unknown} Handler */

export class Connection {
  world = new World();
  listeners = new Listeners();
  /** The engine's word on the current frame. Each frame has a new object. @type {Line} */
  frame = {};
  /** Resolves once the peer has stopped: to why, unless it left cleanly. @type {Promise<DunlinError | undefined>} */
  ended;

  /** @type {Session | undefined} */
  #session;
  #hooks;
  /** @type {Map<number, {resolve(reply: Line): void, reject(error: Error): void}>} */
  #calls = new Map();
  #lastCall = 0;
  #flushQueued = false;
  /** What has happened and the game has not yet heard. @type {Line[]} */
  #events = [];
  /** @type {Map<string, Handler>} */
  #handlers = new Map();
  #updating = false;

  /**
   * @param {(life: import("./engine.js").Life) => void} start
   * @param {import("./options.js").Hooks} hooks
   * @param {() => void} started
   */
  constructor(start, hooks, started) {
    this.#hooks = hooks;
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

  /** Returns the session, if it may be called now. */
  session() {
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
      if (this.#session) this.#take(this.#session.flush());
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
      this.#take(this.session().frame());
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
    this.#take(this.#session.answer(method, (text, lines) => {
      this.#take(lines);
      this.#unmade = undefined;
      try {
        const [message] = parseLines(`[${text}]`);
        const reply = handler(message.data, message);
        if (this.#unmade) throw this.#unmade;
        return [encode(reply)];
      } catch (thrown) {
        return ["", reasonOf(thrown)];
      }
    }));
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
      this.world.apply(line);
      if (!line.own) this.#events.push(line);
    } else {
      const call = this.#calls.get(line.req);
      this.#calls.delete(line.req);
      if (line.ok) call?.resolve(line);
      else call?.reject(new DunlinError(line.error, line.message));
    }
  }
}
