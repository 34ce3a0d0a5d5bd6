// A client for a signal server's lobbies. docs/lobbies.md has the HTTP API, whose objects these methods return.

import { DunlinError, reasonOf } from "./error.js";

/** @typedef {import("../dunlin.js").Lobbies} API */
/** @typedef {import("../dunlin.js").LobbyStatus} Status */
/** @typedef {(method: string, path: string, body?: object) => Promise<any>} Ask */

const patience = 10_000;

export class Lobbies {
  #server;
  #token;

  /**
   * @param {string | URL} server
   * @param {{token?: import("../dunlin.js").Token}} [options]
   */
  constructor(server, { token } = {}) {
    this.#server = String(server).replace(/^ws/, "http").replace(/\/$/, "");
    this.#token = token;
    if (!/^https?:\/\//.test(this.#server)) throw new DunlinError("bad_request", "want a server like https://host:port");
  }

  /** @type {API["create"]} */
  create = async (settings = {}) => new Owner(this.#ask, await this.#ask("POST", "rooms", settings));

  /** @type {API["reclaim"]} */
  reclaim = async (code, key) => new Owner(this.#ask, await this.#ask("PATCH", pathOf(code), { owner_key: key }));

  /** @type {API["list"]} */
  list = ({ metadata = {}, ...filter } = {}) => {
    const terms = [...Object.entries(filter), ...Object.entries(metadata).map(([key, value]) => [`meta.${key}`, value])];
    const query = new URLSearchParams(terms.filter(([, value]) => value !== undefined).map((term) => term.map(String)));
    return this.#ask("GET", `rooms?${query}`);
  };

  /** @type {API["get"]} */ get = (code) => this.#ask("GET", pathOf(code));
  /** @type {API["join"]} */ join = (code, password = "") => this.#ask("POST", `${pathOf(code)}/join`, { password });
  /** @type {API["match"]} */ match = (wanted = {}) => this.#ask("POST", "match", wanted);

  /** @type {Ask} */
  #ask = async (method, path, body) => {
    const token = await this.#askToken();
    const headers = { ...body && { "Content-Type": "application/json" }, ...token && { Authorization: `Bearer ${token}` } };
    /** @type {Response} */
    let response;
    try {
      // A redirect would turn a POST into a GET, whose answer would be taken for a lobby.
      const request = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) };
      response = await fetch(`${this.#server}/v1/${path}`, { ...request, redirect: "error" });
    } catch (cause) {
      throw new DunlinError("server_unreachable", `reach ${this.#server}: ${reasonOf(cause)}`, { cause });
    }
    const answer = await response.json().catch(() => undefined);
    if (!response.ok && answer?.error) throw new DunlinError(answer.error, answer.message);
    if (!response.ok || !answer) throw new DunlinError("server_unreachable", `the answer is not from a server with lobbies (HTTP ${response.status})`);
    if (answer.url) answer.url = this.#server.replace("http", "ws") + answer.url;
    return answer;
  };

  async #askToken() {
    try {
      return typeof this.#token === "function" ? await this.#token() : this.#token;
    } catch (cause) {
      throw new DunlinError("token_failed", `get a token: ${reasonOf(cause)}`, { cause });
    }
  }
}

/** Keeps whatever a player typed or pasted within one segment of the path. @param {string} code */
function pathOf(code) {
  return `rooms/${encodeURIComponent(String(code).replace(/[.\s]/g, "")) || "-"}`;
}

class Owner {
  #ask;
  #status;
  /** Each update waits for the last, whose key it needs. @type {Promise<unknown>} */
  #updates = Promise.resolve();

  /**
   * @param {Ask} ask
   * @param {Status} status
   */
  constructor(ask, status) {
    this.#ask = ask;
    this.#status = status;
  }

  get room() { return this.#status.room; }
  get player() { return this.#status.player; }
  get url() { return this.#status.url; }
  get key() { return this.#status.owner_key; }

  /** @param {import("../dunlin.js").LobbyChange} change */
  update(change) {
    const updated = this.#updates.then(async () => {
      this.#status = await this.#ask("PATCH", pathOf(this.room.code), { ...change, owner_key: this.key });
      return this.#status;
    });
    this.#updates = updated.catch(() => {});
    return updated;
  }
}
