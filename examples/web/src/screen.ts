// Drawing, and the pointer. On a tall screen the rink stands on end.

import { type Point, radius, rink, type Team } from "./rules";

export interface Skater {
  at: readonly number[];
  team: Team;
  name: string;
  me: boolean;
}

const colours = { red: "#d93a4a", blue: "#2272e0", ice: "#eef5fd", line: "#bfd2ea", ink: "#14213a" };
const element = (selector: string) => document.querySelector(selector)!;

export class Screen {
  /** Where the player is pointing, on the rink. */
  target?: Point;

  #canvas = element("canvas") as HTMLCanvasElement;
  #pen = this.#canvas.getContext("2d")!;

  constructor() {
    const aim = ({ offsetX, offsetY, isPrimary }: PointerEvent) => {
      const { x, y } = this.#toScreen.inverse().transformPoint({ x: offsetX * devicePixelRatio, y: offsetY * devicePixelRatio });
      if (isPrimary) this.target = [x, y];
    };
    this.#canvas.addEventListener("pointerdown", aim);
    this.#canvas.addEventListener("pointermove", aim);
  }

  say(text: string) {
    if (element("#status").textContent !== text) element("#status").textContent = text;
  }

  draw(skaters: Skater[], puck: readonly number[] | undefined, score: Partial<Record<Team, number>>) {
    element("#red").textContent = String(score.red ?? 0);
    element("#blue").textContent = String(score.blue ?? 0);
    this.say(skaters.length > 1 ? "Point to skate. Score in the other team's goal." : "Point to skate. A second window is a second player.");
    const toScreen = this.#toScreen;
    Object.assign(this.#canvas, this.#size);
    this.#pen.setTransform(toScreen);
    this.#drawIce();
    if (puck) this.#disc(puck, radius.puck, colours.ink);
    for (const { at, team, me } of skaters) {
      this.#disc(at, radius.player, colours[team]);
      this.#disc(at, radius.player / 2, me ? "#fff" : "#fff4");
    }
    for (const { at, name, me } of skaters) this.#label(toScreen, at, me ? "You" : name);
  }

  get #size() {
    return { width: Math.round(this.#canvas.clientWidth * devicePixelRatio), height: Math.round(this.#canvas.clientHeight * devicePixelRatio) };
  }

  /** It is not kept from the last frame, since the pointer may move between a resize and the next one. */
  get #toScreen() {
    const { width, height } = this.#size;
    const scale = Math.min(Math.max(width, height) / (2 * rink.length + 32), Math.min(width, height) / (2 * rink.width + 4));
    return new DOMMatrix().translate(width / 2, height / 2).rotate(height > width ? -90 : 0).scale(scale);
  }

  #drawIce() {
    const pen = this.#pen;
    for (const [team, side] of [["red", -1], ["blue", 1]] as const) {
      this.#fill(colours[team], () => pen.roundRect(side * rink.length - 16, -rink.goal, 32, 2 * rink.goal, 10));
    }
    this.#fill(colours.ice, () => pen.roundRect(-rink.length, -rink.width, 2 * rink.length, 2 * rink.width, 30));
    pen.save();
    pen.clip();
    Object.assign(pen, { strokeStyle: colours.line, lineWidth: 4 });
    pen.strokeRect(0, -rink.width, 0, 2 * rink.width);
    for (const x of [-rink.length, 0, rink.length]) {
      pen.beginPath();
      pen.arc(x, 0, rink.goal, 0, 2 * Math.PI);
      pen.stroke();
    }
    pen.restore();
  }

  #disc([x, y]: readonly number[], size: number, colour: string) {
    this.#fill(colour, () => this.#pen.arc(x, y, size, 0, 2 * Math.PI));
  }

  #fill(colour: string, outline: () => void) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    outline();
    this.#pen.fill();
  }

  /** Names stay upright, whichever way the rink stands. */
  #label(toScreen: DOMMatrix, [x, y]: readonly number[], text: string) {
    const at = toScreen.transformPoint({ x, y });
    const scale = Math.hypot(toScreen.a, toScreen.b);
    this.#pen.resetTransform();
    Object.assign(this.#pen, { fillStyle: colours.ink, font: `600 ${14 * devicePixelRatio}px system-ui, sans-serif`, textAlign: "center" });
    this.#pen.fillText(text, at.x, at.y - (radius.player + 10) * scale, 140 * devicePixelRatio);
  }
}
