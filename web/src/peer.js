// The peer that a game holds. dunlin.d.ts describes each method.

import { bytesOf, prepareFor } from "./engine.js";
import { query } from "./query.js";
import { Scene, View } from "./view.js";

/** @typedef {import("./error.js").DunlinError} DunlinError */
/** @typedef {import("./line.js").Line} Line */
/** @typedef {import("../dunlin.js").Peer<any>} API */

/**
 * Makes one kind of failure into a result.
 * @template T
 * @param {string} code
 * @param {T} result
 */
const unless = (code, result) => (/** @type {DunlinError} */ error) => {
  if (error.code !== code) throw error;
  return result;
};

export class Peer {
  #connection;
  /** Views of one thing share its past. @type {Map<string, Scene>} */
  #scenes = new Map();

  /** @param {import("./connection.js").Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @type {(op: string, fields?: Line) => Promise<Line>} */
  #call = (op, fields) => this.#connection.call(op, fields);
  /** @type {(op: string, fields?: Line) => Promise<void>} */
  #do = async (op, fields) => void (await this.#call(op, fields));

  get domain() { return this.#connection.frame.domain; }
  get player() { return this.#connection.frame.player; }
  get host() { return this.#connection.frame.host; }
  get state() { return this.#connection.frame.state; }
  get tick() { return this.#connection.frame.tick; }
  get steps() { return this.#connection.frame.steps; }
  get tickRate() { return this.#connection.frame.tickRate; }
  get entities() { return this.#connection.world.entities; }
  get members() { return this.#connection.read("players").players; }
  get away() { return this.#connection.read("players").away ?? []; }
  get banned() { return this.#connection.read("players").banned ?? []; }

  /** @type {API["on"]} */ on = (name, listener) => this.#connection.listeners.add(name, listener);
  /** @type {API["update"]} */ update = () => this.#connection.update();

  /** @type {(entity: number) => unknown} */ get = (entity) => this.#connection.get(entity);
  /** @type {API["holds"]} */ holds = (entity) => this.#connection.get(entity)?.held ?? false;
  /** @type {(filter?: Line) => unknown[]} */
  query = (filter) => query(this.#connection, filter ?? {});
  /** @type {(filter?: Line) => unknown[]} */ held = (filter) => this.query({ ...filter, held: true });
  /** @type {API["details"]} */
  details = (entity) => (this.entities.has(entity) ? this.#connection.read("info", { entity }).info : undefined);
  /** @type {(component?: string, style?: string) => View} */
  view = (component, style = "number") => {
    const key = component === undefined ? "" : `${style} ${component}`;
    const scene = this.#scenes.get(key) ?? new Scene(this.#connection.world, component, style);
    this.#scenes.set(key, scene);
    return new View(this.#connection, scene);
  };

  /** @type {API["spawn"]} */ spawn = async (what) => (await this.#call("spawn", what)).entity;
  /** @type {API["set"]} */ set = (entity, change) => /** @type {Promise<void>} */ (this.#connection.set(entity, change ?? {}));
  /** @type {API["remove"]} */ remove = (entity, components) => this.#do("remove", { entity, components });
  /** @type {API["despawn"]} */ despawn = (entity) => this.#do("despawn", { entity });
  /** @type {API["attach"]} */ attach = (entity, parent, position) => this.#do("attach", { entity, parent, position });
  /** @type {API["detach"]} */ detach = (entity) => this.#do("detach", { entity });
  /** @type {API["batch"]} */ batch = async (ops, how) => (await this.#call("batch", { ...how, ops })).results;
  /** @type {API["add"]} */ add = (entity, counters) => this.#do("add", { entity, counters });

  /** @param {string} map */
  map = (map) => {
    const read = (/** @type {Line} */ which) => /** @type {Line[]} */ (this.#connection.read("entries", { ...which, map }).entries);
    const put = (/** @type {number} */ entity, /** @type {Line} */ entry) => this.#do("put", { entity, map, entries: [entry] });
    return /** @satisfies {import("../dunlin.js").SharedMap<any, any>} */ ({
      get: (entity, key) => (this.entities.has(entity) ? read({ entity, entries: [{ key }] })[0].value : undefined),
      all: (entity) => new Map(this.entities.has(entity) ? read({ entity }).map(({ key, value }) => [key, value]) : []),
      set: (entity, key, value) => put(entity, { key, value }),
      delete: (entity, key) => put(entity, { key }),
    });
  };

  /** @type {API["confirm"]} */ confirm = async (ops, how) => (await this.#call("confirm", { ...how, ops })).results;
  /** @type {API["outcome"]} */ outcome = (call) => this.#do("outcome", { call }).then(() => true, unless("not_confirmed", false));
  /** @type {API["goAlone"]} */ goAlone = () => this.#do("go_alone");
  /** @type {API["consider"]} */ consider = (on) => this.#do("consider", { on });
  /** @type {API["accept"]} */ accept = (id) => this.#do("accept", { id });
  /** @type {API["decline"]} */ decline = (id, reason) => this.#do("decline", { id, reason });

  /** @type {API["spawnOnce"]} */
  spawnOnce = async (key, first, ...others) => {
    const ops = [{ ...first, key }, ...others].map((what) => ({ ...what, op: "spawn" }));
    for (;;) {
      const known = await this.#call("keyed", { key }).catch(unless("no_entity", undefined));
      if (known) return known.entity;
      // Whoever won the race shows here a moment later, and a side with no quorum will have one or go on alone.
      const spawned = await this.#call("confirm", { ops }).catch(unless("conflict", undefined)).catch(unless("no_quorum", undefined));
      if (spawned) return spawned.results[0].entity;
      await new Promise((later) => setTimeout(later, 100));
    }
  };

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

  /** @param {string} name */
  method = (name) => ({
    call: (/** @type {number} */ entity, /** @type {unknown} */ data = null) => this.send({ entity, channel: name }, data),
    handle: (/** @type {import("./connection.js").Handler} */ handler) => this.#connection.handle(name, handler),
  });

  /** @type {API["channel"]} */
  channel = (name, how) => ({
    send: (peer, data, tick) => this.#do("send", { ...how, channel: name, peer, data, tick }),
    broadcast: (data, tick) => this.#do("broadcast", { ...how, channel: name, data, tick }),
    on: (listener) => this.#connection.listeners.add("message", (message) => {
      if (message.channel === name && !message.entity) listener(message.data, message);
    }),
  });

  /** @type {API["enter"]} */ enter = (scope) => this.#do("enter", { scope });
  /** @type {API["subscribe"]} */ subscribe = (scope, on) => this.#do("subscribe", { scope, on });
  /** @type {API["move"]} */ move = (entity, scope) => this.#do("move", { entity, scope });
  /** @type {API["travel"]} */ travel = (entity, scope, position) => this.#do("travel", { entity, scope, position });
  /** @type {API["clear"]} */ clear = (scope) => this.#do("clear", { scope });
  /** @type {API["prioritise"]} */ prioritise = (entity, priority) => this.#do("prioritise", { entity, priority });
  /** @type {API["keepNear"]} */ keepNear = (entity, on) => this.#do("keep_near", { entity, on });
  /** @type {API["setInterestRadius"]} */ setInterestRadius = (radius) => this.#do("interest", { radius });
  /** @type {API["scope"]} */ scope = async (scope) => (await this.#call("scope", { scope })).entity;

  /** @type {API["passHost"]} */ passHost = (peer) => this.#do("pass_host", { peer });
  /** @type {API["kick"]} */ kick = (peer, ban) => this.#do("kick", { peer, ban });
  /** @type {API["ban"]} */ ban = (player, on) => this.#do("ban", { player, on });
  /** @type {API["closeRoom"]} */ closeRoom = (on) => this.#do("close_room", { on });
  /** @type {API["describe"]} */ describe = (me) => this.#do("describe", me);
  /** @type {API["room"]} */ room = async () => (await this.#call("room")).entity;

  /** @type {API["world"]} */ world = async () => (await this.#call("world")).entities;
  /** @type {API["info"]} */ info = async (entity) => (await this.#call("info", { entity })).info;
  /** @type {API["players"]} */ players = async () => (await this.#call("players")).players;
  status = () => this.#call("status");

  /** @type {API["save"]} */ save = () => bytesOf(this.#connection.session().save());

  /** @type {API["open"]} */
  open = async (url) => this.#do("open", { url: await prepareFor(url) });

  /** @type {API["leave"]} */
  leave = async () => {
    await undefined; // The rest of the frame that asked to leave may still write.
    const leaving = this.#connection.open;
    if (leaving) this.#connection.session().stop();
    const failure = await this.#connection.ended;
    if (leaving && failure) throw failure;
  };
}
