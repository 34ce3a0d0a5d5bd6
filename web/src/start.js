// The three ways to get a peer, and the loop that runs its frames.

import { Connection } from "./connection.js";
import { loadEngine, prepareFor } from "./engine.js";
import { DunlinError, reasonOf } from "./error.js";
import { formatSettings, Hooks } from "./options.js";
import { Peer } from "./peer.js";

/** @typedef {import("./options.js").Options} Options */

/**
 * @param {string | URL} url
 * @param {Options} [options]
 */
export async function join(url, options) {
  return start({ url: await prepareFor(url) }, options);
}

/** @param {Options} [options] */
export function offline(options) {
  return start({}, options);
}

/**
 * @param {Uint8Array | ArrayBuffer} save
 * @param {Options} [options]
 */
export async function load(save, options) {
  if (!(save instanceof Uint8Array || save instanceof ArrayBuffer)) throw new DunlinError("bad_save", "a save is a Uint8Array or an ArrayBuffer");
  return start({ save: new Uint8Array(save) }, options);
}

/**
 * @param {{url?: string, save?: Uint8Array}} from
 * @param {Options} [options]
 * @returns {Promise<Peer>}
 */
async function start(from, options = {}) {
  const settings = formatSettings(options);
  const engine = await loadEngine(options.wasm);
  const hooks = new Hooks();
  return new Promise((resolve, reject) => {
    const connection = new Connection((life) => engine({ ...from, settings, hooks: hooks.wrap(options), ...life }), options, hooks, () => {
      resolve(new Peer(connection));
      // The game gets one turn to add its listeners before the world is announced.
      setTimeout(() => {
        connection.announce();
        if (!options.manualFrames) runFrames(connection);
      });
    });
    // Once the peer has started, this rejects nothing.
    void connection.ended.then((failure) => {
      const { tokenFailure } = hooks;
      reject(tokenFailure ? new DunlinError("token_failed", `get a token: ${reasonOf(tokenFailure.cause)}`, tokenFailure) : failure);
    });
  });
}

/** A hidden tab gets no animation frames, so its peer stalls and hands its leases on. @param {Connection} connection */
function runFrames(connection) {
  if (typeof requestAnimationFrame === "function") {
    requestAnimationFrame(function frame() {
      if (connection.open) requestAnimationFrame(frame);
      connection.update();
    });
  } else {
    const frames = setInterval(() => connection.update(), 1000 / connection.frame.tickRate);
    void connection.ended.then(() => clearInterval(frames));
  }
}
