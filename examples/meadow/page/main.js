// Starts the game, and passes each frame's input in and its scene out. The rules are all in Go.

import { Field } from "./field.js";
import { Controls } from "./controls.js";
import { colourOf } from "./sprites.js";

/**
 * @typedef {{id: number, kind: string, x: number, y: number, colour: number, holder: number,
 *   name?: string, me?: boolean, carried?: boolean}} Sprite
 * @typedef {{width: number, height: number, sprites: Sprite[], action: string, state: string}} Scene
 */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const field = new Field(/** @type {HTMLCanvasElement} */ (byId("field")));
const controls = new Controls(byId("field"), byId("use"));

/** @param {(x: number, y: number, use: boolean) => string | null} frame */
function play(frame) {
  requestAnimationFrame(function animate(now) {
    const text = frame(...controls.read(field.me));
    if (text === null) return;
    requestAnimationFrame(animate);
    const scene = JSON.parse(text);
    field.draw(scene, now / 1000);
    showPanels(scene);
  });
}

let shown = "";

/** Names are other people's text, so they go in as text nodes. @param {Scene} scene */
function showPanels({ sprites, action, state }) {
  const players = sprites.filter((s) => s.kind === "player").map(({ name = "", me, colour, holder }) =>
    ({ name, me, colour, flock: sprites.filter((s) => s.kind === "sheep" && s.holder === holder).length }));
  const showing = JSON.stringify([players, action, state]);
  if (showing === shown) return;
  shown = showing;

  players.sort((a, b) => Number(b.me ?? false) - Number(a.me ?? false) || a.colour - b.colour);
  byId("players").replaceChildren(...players.map(({ name, me, colour, flock }) => {
    const [item, who, count] = ["li", "bdi", "span"].map((tag) => document.createElement(tag));
    item.className = me ? "me" : "";
    item.style.setProperty("--colour", colourOf(colour));
    who.textContent = me ? `${name} (you)` : name;
    count.textContent = `${flock} sheep`;
    item.append(who, count);
    return item;
  }));
  byId("use").textContent = action;
  byId("use").hidden = action === "";
  byId("status").textContent = state === "isolated" ? "Cut off from the others. Looking for them…" : "";
}

/** @param {string} reason */
function fail(reason) {
  byId("status").textContent = `${reason}. Reload to try again.`;
}

/** The name of a player who gives none. The tab keeps it over a reload. */
function guestName() {
  const guests = ["Wren", "Lark", "Finch", "Robin", "Pipit", "Linnet", "Swift", "Martin", "Siskin", "Heron"];
  const drawn = guests[Math.floor(Math.random() * guests.length)];
  try {
    return (sessionStorage.guest ??= drawn);
  } catch {
    return drawn; // The player has turned storage off.
  }
}

async function start() {
  const { room, loopback } = await (await fetch("settings.json")).json();
  const name = new URLSearchParams(location.search).get("name") ?? "";
  const globals = /** @type {any} */ (globalThis); // Go comes from wasm_exec.js
  globals.meadow = { room: location.origin.replace("http", "ws") + room, name, guest: guestName(), loopback, play, fail };
  const go = new globals.Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("meadow.wasm"), go.importObject);
  byId("status").textContent = "Finding the others…";
  go.run(instance);
}

start().catch((error) => fail(error.message));
