// Dunlin for JavaScript. dunlin.d.ts describes all of it.

export { DunlinError } from "./src/error.js";
export { storedKey } from "./src/key.js";
export { Lobbies } from "./src/lobby.js";
export { join, load, offline } from "./src/start.js";
export { Opaque } from "./src/value.js";
