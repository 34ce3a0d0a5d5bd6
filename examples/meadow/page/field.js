// The camera, and the little that the page remembers of each sprite in order to animate it.

import { hedge, paintGround } from "./ground.js";
import { drawGlow, drawLantern, drawName, drawPlayer, drawSheep } from "./sprites.js";

/** @typedef {import("./main.js").Sprite} Sprite */
/**
 * @typedef {object} Pose
 * @property {number} facing From -1, left, to 1, right.
 * @property {number} stride Radians through the walk.
 * @property {number} effort From 0, standing, to 1, walking.
 * @property {number} was The colour before the last handoff.
 * @property {number} since Seconds since then.
 * @typedef {Sprite & Pose} Actor
 */

const painters = new Map([["player", drawPlayer], ["sheep", drawSheep], ["lantern", drawLantern]]);

export class Field {
  /** Where the player is on the screen. */
  me = { x: 0, y: 0 };

  #canvas;
  /** @type {HTMLCanvasElement | undefined} */
  #ground;
  /** @type {Map<number, Actor>} */
  #actors = new Map();
  /** @type {{x: number, y: number} | undefined} */
  #camera;
  #time = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /**
   * @param {import("./main.js").Scene} scene
   * @param {number} time In seconds.
   */
  draw(scene, time) {
    const elapsed = Math.max(0.001, Math.min(time - this.#time, 0.1));
    this.#time = time;
    this.#actors = new Map(scene.sprites.map((s) => [s.id, animate(s, this.#actors.get(s.id), elapsed)]));
    const actors = [...this.#actors.values()].sort((a, b) => a.y - b.y);

    const pen = this.#aim(scene, actors.find((a) => a.me), elapsed);
    this.#ground ??= paintGround(scene.width, scene.height);
    pen.drawImage(this.#ground, -hedge, -hedge, scene.width + 2 * hedge, scene.height + 2 * hedge);
    for (const actor of actors) if (actor.kind === "lantern") drawGlow(pen, actor, time);
    for (const actor of actors) {
      pen.save();
      pen.translate(actor.x, actor.y);
      painters.get(actor.kind)?.(pen, actor, time);
      pen.restore();
    }
    for (const actor of actors) if (actor.kind === "player") drawName(pen, actor);
  }

  /**
   * Follows the player, but shows nothing beyond the hedge. Returns a pen in the meadow's units.
   * @param {import("./main.js").Scene} scene
   * @param {Actor | undefined} me
   * @param {number} elapsed
   */
  #aim(scene, me, elapsed) {
    const canvas = this.#canvas, width = canvas.clientWidth, height = canvas.clientHeight;
    const ratio = Math.min(devicePixelRatio, 2);
    if (canvas.width !== Math.round(width * ratio)) canvas.width = Math.round(width * ratio);
    if (canvas.height !== Math.round(height * ratio)) canvas.height = Math.round(height * ratio);
    const zoom = Math.max(0.8, width / (scene.width + hedge), height / (scene.height + hedge));

    const target = me ?? this.#camera ?? { x: scene.width / 2, y: scene.height / 2 };
    const camera = (this.#camera ??= { x: target.x, y: target.y });
    camera.x += (target.x - camera.x) * Math.min(1, elapsed * 5);
    camera.y += (target.y - camera.y) * Math.min(1, elapsed * 5);
    const corner = (/** @type {number} */ centre, /** @type {number} */ view, /** @type {number} */ size) =>
      Math.max(-hedge, Math.min(centre - view / 2, size + hedge - view));
    const left = corner(camera.x, width / zoom, scene.width), top = corner(camera.y, height / zoom, scene.height);
    this.me = { x: (target.x - left) * zoom, y: (target.y - top) * zoom };

    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    pen.setTransform(zoom * ratio, 0, 0, zoom * ratio, -left * zoom * ratio, -top * zoom * ratio);
    pen.lineCap = pen.lineJoin = "round";
    return pen;
  }
}

/**
 * @param {Sprite} sprite
 * @param {Actor | undefined} last
 * @param {number} elapsed
 * @returns {Actor}
 */
function animate(sprite, last, elapsed) {
  if (!last) return { ...sprite, facing: sprite.id % 2 ? 1 : -1, stride: 0, effort: 0, was: sprite.colour, since: 9 };
  const dx = sprite.x - last.x, moved = Math.hypot(dx, sprite.y - last.y);
  const ease = (/** @type {number} */ from, /** @type {number} */ to) => from + (to - from) * Math.min(1, elapsed * 12);
  const handedOn = sprite.colour !== last.colour;
  return {
    ...sprite,
    facing: ease(last.facing, Math.sign(Math.abs(dx) > elapsed * 6 ? dx : last.facing) || 1),
    stride: last.stride + Math.min(moved * 0.3, elapsed * 20),
    effort: ease(last.effort, moved > elapsed * 6 ? 1 : 0),
    was: handedOn ? last.colour : last.was,
    since: handedOn ? 0 : last.since + elapsed,
  };
}
