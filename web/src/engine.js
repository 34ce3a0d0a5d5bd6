// Loads the wasm engine, once for all of a page's peers. ../engine has the other side of these types.

import { DunlinError, reasonOf } from "./error.js";

/**
 * @typedef {object} Session One peer. A method that returns text returns the lines so far, as a JSON list.
 * @property {(line: string) => string} handle
 * @property {(req: string, rows: string) => string} setMany
 * @property {(line: string) => string} read
 * @property {() => string} flush
 * @property {() => string} frame
 * @property {(method: string, on: boolean) => string} reserve
 * @property {(method: string, handler: (message: string, lines: string) => [reply: string, refusal?: string]) => string} answer
 * @property {() => Bytes} save
 * @property {(query: string) => Bytes} find
 * @property {() => string} stop
 */

/** @typedef {Uint8Array<ArrayBuffer> | {error: string, message: string}} Bytes Or why there are none. */

/**
 * @typedef {object} Life How the engine reports a peer's life.
 * @property {(session: Session) => void} started
 * @property {() => void} stopping The session may no longer be called.
 * @property {(lines: string, code?: string, reason?: string) => void} ended
 */

/** @typedef {{url?: string, save?: Uint8Array, settings: string, hooks: object}} Start With no url, it is offline. */
/** @typedef {(start: Start & Life) => void} Engine */

/** @param {Bytes} result */
export function bytesOf(result) {
  if ("error" in result) throw new DunlinError(result.error, result.message);
  return result;
}

/** What differs in Node, which ../node.js replaces. */
export const platform = {
  /** Adds whatever a peer that goes online needs. */
  async goOnline() {},

  /**
   * @param {string | URL} url
   * @returns {Promise<BufferSource>}
   */
  async read(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.arrayBuffer();
  },
};

/** Checks a room's URL, and gets ready to dial it. The error leaves the URL out, since it may hold a ticket. @param {string | URL} url */
export async function prepareFor(url) {
  const text = String(url).trim();
  if (!/^wss?:\/\/[^/?#]/i.test(text)) throw new DunlinError("bad_request", "bad URL: want ws://host:port/room or wss://host:port/room");
  await platform.goOnline();
  return text;
}

/** Go's loader works through globals. */
const globals = /** @type {any} */ (globalThis);

/** @type {Promise<Engine> | undefined} */
let engine;

/** @param {string | URL} [url] */
export function loadEngine(url = besideThePackage()) {
  engine ??= instantiate(url).catch((cause) => {
    engine = undefined;
    throw new DunlinError("load_failed", `load ${url}: ${reasonOf(cause)}`, { cause });
  });
  return engine;
}

/** Bundlers know this form of URL. In development, Vite before version 8 moves the code and leaves the wasm behind. */
function besideThePackage() {
  const url = new URL("../dunlin.wasm", import.meta.url);
  url.pathname = url.pathname.replace("/node_modules/.vite/", "/node_modules/dunlin/");
  return url;
}

/**
 * @param {string | URL} url
 * @returns {Promise<Engine>}
 */
async function instantiate(url) {
  const hadProcess = "process" in globals;
  try {
    // @ts-expect-error The build copies wasm_exec.js from the Go toolchain.
    const [wasm] = await Promise.all([platform.read(url), import("../wasm_exec.js")]);
    const go = new globals.Go();
    const { instance } = await WebAssembly.instantiate(wasm, go.importObject);
    return await new Promise((resolve, reject) => {
      globals.dunlinEngineStarted = resolve;
      go.run(instance).catch(reject);
    });
  } finally {
    delete globals.dunlinEngineStarted;
    // The loader leaves a stand-in for Node's process, and other libraries take one with no env for a broken Node.
    if (!hadProcess && globals.process) globals.process.env ??= {};
  }
}
