// The package as Node imports it: the same API, with the wasm read from disk and a WebRTC that Node lacks.

import { readFile } from "node:fs/promises";

import { platform } from "./src/engine.js";
import { DunlinError, reasonOf } from "./src/error.js";

export * from "./dunlin.js";

const download = platform.read;

platform.read = (url) => (/^https?:/.test(String(url)) ? download(url) : readFile(String(url).startsWith("file:") ? new URL(url) : url));

platform.goOnline = async () => {
  try {
    await import("./src/node-network.js");
  } catch (cause) {
    throw new DunlinError("load_failed", `load the ws and node-datachannel packages: ${reasonOf(cause)}`, { cause });
  }
};
