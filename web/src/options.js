// Splits a game's options into settings, which cross to the engine as JSON, and hooks, which the engine calls.

import { DunlinError, reasonOf, report } from "./error.js";
import { decode, parse } from "./value.js";

/** @typedef {import("../dunlin.js").JoinOptions<any>} Options */

export class Hooks {
  /** Set while a hook runs that the engine calls with its lock held, when a call on the peer would never return. */
  locked = false;
  /** Why the last dial had no token, if it had none. @type {{cause: unknown} | undefined} */
  tokenFailure;

  /** The hooks as the engine takes them. None throws, since that would end the engine. @param {Options} options */
  wrap({ token, lobby, approve, admit, distance, validate, validatePosition, log }) {
    return {
      token: (/** @type {(token: string, failure?: string) => void} */ answer) => void this.#askToken(token, lobby, answer),
      approve: approve && ((/** @type {number} */ entity, /** @type {number} */ asker) => attempt(() => approve(entity, asker) === true, false)),
      admit: admit && ((/** @type {string[]} */ ...[player, subject, name, meta]) => attempt(() => {
        const verdict = admit({ player, subject: subject || undefined, name, meta: JSON.parse(meta) ?? undefined });
        if (verdict !== true) return typeof verdict === "string" ? verdict : "the host said no";
      }, "the host could not decide")),
      distance: distance && ((/** @type {number[]} */ ...n) =>
        this.#underLock(() => Number(distance([n[0], n[1], n[2]], [n[3], n[4], n[5]])), Infinity)),
      validate: validate && ((/** @type {string} */ json, /** @type {string} */ name) => this.judge(() => validate(name, decode(parse(json))))),
      validatePosition: validatePosition && ((/** @type {string} */ json) => this.judge(() => validatePosition(JSON.parse(json)))),
      log: log && ((/** @type {string} */ line) => queueMicrotask(() => log(line.trimEnd()))),
    };
  }

  /**
   * @param {Options["token"]} token
   * @param {Options["lobby"]} lobby
   * @param {(token: string, failure?: string) => void} answer
   */
  async #askToken(token, lobby, answer) {
    await undefined; // The game's function must not run inside the engine's call.
    try {
      // A server that has restarted learns the lobby from this. If it cannot, the lobby still admits its tickets.
      await lobby?.update({}).catch(() => {});
      const text = typeof token === "function" ? await token() : token ?? "";
      if (typeof text !== "string") throw new TypeError(`a token is a string, not ${typeof text}`);
      this.tokenFailure = undefined;
      answer(text, undefined);
    } catch (cause) {
      this.tokenFailure = { cause };
      answer("", reasonOf(cause));
    }
  }

  /** Returns why a value is refused, or undefined. A check that throws has met a value that it did not expect. @param {() => boolean} check */
  judge(check) {
    return this.#underLock(() => {
      try {
        return check() === true ? undefined : "the game's validation refused it";
      } catch (thrown) {
        return reasonOf(thrown);
      }
    }, undefined);
  }

  /**
   * @template T
   * @param {() => T} hook
   * @param {T} otherwise
   */
  #underLock(hook, otherwise) {
    this.locked = true;
    const result = attempt(hook, otherwise);
    this.locked = false;
    return result;
  }
}

/**
 * @template T
 * @param {() => T} hook
 * @param {T} otherwise
 */
function attempt(hook, otherwise) {
  try {
    return hook();
  } catch (thrown) {
    report(thrown);
    return otherwise;
  }
}

/** The options that stay on this side. */
const notSettings = new Set(["token", "lobby", "approve", "admit", "distance", "validate", "validatePosition", "log", "wasm", "manualFrames"]);

/** @param {Options} options */
export function formatSettings({ key, iceServers, ...options }) {
  try {
    return JSON.stringify({
      ...Object.fromEntries(Object.entries(options).filter(([name]) => !notSettings.has(name))),
      key: key && [...key],
      iceServers: iceServers?.map(({ urls, username, credential }) => ({ urls: [urls].flat(), username, credential })),
    }, (name, value) => {
      if (typeof value === "function" || Number.isNaN(value)) throw new TypeError(`${name} cannot be ${typeof value === "function" ? "a function" : "NaN"}`);
      return value === Infinity ? Number.MAX_SAFE_INTEGER : value;
    });
  } catch (cause) {
    throw new DunlinError("bad_request", `bad options: ${reasonOf(cause)}`, { cause });
  }
}
