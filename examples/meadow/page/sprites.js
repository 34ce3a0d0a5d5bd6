// How each kind of thing looks. The pen's origin is at its feet.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {import("./field.js").Actor} Actor */

const hues = [8, 212, 42, 285, 178, 330, 245, 24];
const dark = "#3b3440";

/**
 * A player's colour, or grey for -1.
 * @param {number} index
 */
export function colourOf(index, lightness = 58) {
  if (index < 0) return `hsl(0 0% ${lightness}%)`;
  // More hues could not be told apart, so each comes again darker, then paler, then both: 32 in all, a full room.
  const round = Math.floor(index / hues.length);
  return `hsl(${hues[index % hues.length]} ${round & 2 ? 36 : 82}% ${round & 1 ? lightness * 0.62 : lightness}%)`;
}

/**
 * @param {Pen} pen
 * @param {string | CanvasGradient} fill
 * @param {number} x
 * @param {number} y
 * @param {number} across
 */
export function blob(pen, fill, x, y, across, down = across, turn = 0) {
  pen.beginPath();
  pen.ellipse(x, y, across, down, turn, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {string} colour
 * @param {number} width
 * @param {...[number, number]} points
 */
export function line(pen, colour, width, ...points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {string} colour
 * @param {number} radius
 */
function ring(pen, colour, radius) {
  pen.beginPath();
  pen.ellipse(0, 0, radius, radius * 0.45, 0, 0, 2 * Math.PI);
  pen.strokeStyle = colour;
  pen.lineWidth = 2.5;
  pen.stroke();
}

const fleece = [[-13, -19, 8], [-7, -26, 8.5], [3, -27, 8.5], [11, -21, 8], [8, -14, 7.5], [-1, -13, 8], [-9, -13, 7], [0, -20, 10], [-21, -21, 3.5]];

/** @type {(pen: Pen, sheep: Actor, time: number) => void} */
export function drawSheep(pen, sheep, time) {
  blob(pen, "#1c3a2830", 0, 0, 21, 6.5);
  const fade = Math.min(1, sheep.since / 0.7);
  if (fade < 1) { // a ripple marks the handoff
    pen.globalAlpha = 1 - fade;
    ring(pen, colourOf(sheep.colour), 22 + 34 * fade);
    pen.globalAlpha = 1;
  }
  pen.scale(sheep.facing, 1);
  const swing = Math.sin(sheep.stride) * 3.5 * sheep.effort;
  [-11, -6, 5, 10].forEach((x, i) => line(pen, dark, 3.2, [x, -10], [x + (i % 2 ? swing : -swing), -1]));
  pen.translate(0, -Math.abs(swing) * 0.4);

  const wool = (/** @type {number} */ colour) => {
    for (const [x, y, r] of fleece) blob(pen, colourOf(colour, 66), x, y + 1, r + 1);
    for (const [x, y, r] of fleece) blob(pen, colourOf(colour, 80), x, y - 1, r - 0.5);
    for (const [x, y, r] of fleece.slice(0, 3)) blob(pen, colourOf(colour, 89), x + 1, y - 2, r * 0.5);
  };
  if (fade < 0.5) wool(sheep.was);
  pen.globalAlpha = Math.min(1, fade * 2);
  wool(sheep.colour);
  pen.globalAlpha = 1;

  const nibble = (1 - sheep.effort) * (1 + Math.sin(time * 5 + sheep.id) * 0.1); // head down while it stands
  pen.translate(18 + nibble * 2, -23 + nibble * 12);
  pen.rotate(0.35 + nibble * 0.6);
  blob(pen, dark, 1, 0, 8, 6);
  blob(pen, dark, -6, -1, 5, 2.2, -0.9);
  blob(pen, "#fff", 2.5, -1.8, 1.4);
  blob(pen, colourOf(sheep.colour, 86), -3, -5, 4, 3);
}

/** A player is a dunlin: a round shorebird with a long bill. @type {(pen: Pen, bird: Actor, time: number) => void} */
export function drawPlayer(pen, bird, time) {
  blob(pen, "#1c3a2838", 0, 0, 17, 5.5);
  if (bird.me) ring(pen, "#fffdf4", 25);
  pen.scale(bird.facing * 1.15, 1.15);
  const swing = Math.sin(bird.stride) * 6 * bird.effort;
  for (const [hip, foot] of [[-3, -3 + swing], [3, 3 - swing]]) line(pen, dark, 1.8, [hip, -13], [foot, -1], [foot + 3.5, -1]);
  pen.translate(0, -Math.abs(swing) * 0.3 + Math.sin(time * 2.4 + bird.id) * 0.6);

  const coat = colourOf(bird.colour, 54), wing = colourOf(bird.colour, 40);
  blob(pen, wing, -16, -26, 9, 3.4, 0.4);
  blob(pen, coat, 0, -23, 16, 12.5);
  blob(pen, "#fffdf4", 4, -18.5, 11.5, 7.5, -0.35);
  blob(pen, coat, 9, -35, 9);
  blob(pen, wing, -5, -25, 11, 6.5, -0.15);
  line(pen, dark, 2, [17, -35], [24, -34], [30, -31.5]);
  blob(pen, "#fffdf4", 11.5, -36.5, 3.2);
  blob(pen, dark, 12.2, -36.5, 1.8);
}

/** A lantern's light lies on the grass, under everything else. @type {(pen: Pen, lantern: Actor, time: number) => void} */
export function drawGlow(pen, { id, x, y }, time) {
  const radius = 60 + Math.sin(time * 3 + id) * 4;
  const glow = pen.createRadialGradient(x, y - 10, 4, x, y - 10, radius);
  glow.addColorStop(0, "#fff3b0d0");
  glow.addColorStop(1, "#fff3b000");
  blob(pen, glow, x, y - 10, radius);
}

/** @type {(pen: Pen, lantern: Actor, time: number) => void} */
export function drawLantern(pen, lantern, time) {
  blob(pen, "#1c3a2830", 0, 0, 9, 3.2);
  if (lantern.carried) pen.translate(0, -7 + Math.sin(time * 6) * 1.5);
  line(pen, dark, 1.5, [-4, -23], [-3, -29], [3, -29], [4, -23]);
  blob(pen, "#ffb02e", 0, -12, 8.5, 10);
  blob(pen, "#fff6c9", 0, -12, 4.5, 7.5);
  line(pen, dark, 3.5, [-5, -22], [5, -22]);
  line(pen, dark, 3.5, [-5, -2], [5, -2]);
}

/** @type {(pen: Pen, player: Actor) => void} */
export function drawName(pen, { name = "", x, y, colour }) {
  const letters = [...name];
  const text = letters.length > 16 ? letters.slice(0, 15).join("") + "…" : name;
  pen.font = "700 13px ui-rounded, system-ui, sans-serif";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  const half = Math.min(pen.measureText(text).width, 160) / 2;
  line(pen, "#fffdf4e6", 20, [x - half, y - 68], [x + half, y - 68]);
  pen.fillStyle = colourOf(colour, 28);
  pen.fillText(text, x, y - 67.5, 160);
}
