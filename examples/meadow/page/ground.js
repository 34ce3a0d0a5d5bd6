// The grass, flowers and hedge, painted once. They come from a fixed seed, so every player sees the same.

import { blob, line } from "./sprites.js";

/** How far the picture reaches beyond the meadow. */
export const hedge = 170;

/**
 * @param {number} width
 * @param {number} height
 */
export function paintGround(width, height) {
  const canvas = document.createElement("canvas"), detail = devicePixelRatio > 1 ? 2 : 1.25;
  canvas.width = (width + 2 * hedge) * detail;
  canvas.height = (height + 2 * hedge) * detail;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  pen.scale(detail, detail);
  pen.translate(hedge, hedge);
  pen.lineCap = pen.lineJoin = "round";

  let seed = 7;
  const random = (low = 0, high = 1) => low + ((seed = (seed * 48271) % 2147483647) / 2147483647) * (high - low);
  /** @type {(count: number, paint: (x: number, y: number) => void) => void} */
  const scatter = (count, paint) => {
    for (let i = 0; i < count; i++) paint(random(-60, width + 60), random(-90, height + 60));
  };

  pen.fillStyle = "#9ccb74";
  pen.fillRect(-hedge, -hedge, width + 2 * hedge, height + 2 * hedge);
  scatter(60, (x, y) => { // sun and shade
    const radius = random(90, 260), tint = random() < 0.5 ? "#cbe58c" : "#6fb26a";
    const patch = pen.createRadialGradient(x, y, 0, x, y, radius);
    patch.addColorStop(0, tint + "70");
    patch.addColorStop(1, tint + "00");
    blob(pen, patch, x, y, radius);
  });
  scatter(520, (x, y) => { // tufts
    const shade = random() < 0.7 ? "#5f9f5a80" : "#d9efa490", tall = random(5, 10);
    for (const lean of [-1, 0, 1]) line(pen, shade, 1.5, [x + lean * 2, y], [x + lean * 4.5, y - tall + Math.abs(lean) * 2]);
  });
  scatter(16, (x, y) => { // stones
    const size = random(5, 10);
    blob(pen, "#1c3a2822", x + 1, y + size * 0.4, size * 1.2, size * 0.5);
    blob(pen, "#aab3a5", x, y, size, size * 0.68);
    blob(pen, "#ccd3c4", x - size * 0.2, y - size * 0.2, size * 0.62, size * 0.38);
  });
  scatter(44, (cx, cy) => { // drifts of flowers
    const petal = ["#fffdf4", "#fffdf4", "#ffe27a", "#f9c9dc"][Math.floor(random(0, 4))];
    for (let n = random(3, 9); n > 0; n--) {
      const x = cx + random(-42, 42), y = cy + random(-24, 24);
      line(pen, "#5f9f5a", 1.2, [x, y], [x, y + 7]);
      for (let i = 0; i < 5; i++) blob(pen, petal, x + Math.cos(i * 1.257) * 2.4, y + Math.sin(i * 1.257) * 2.4, 1.7);
      blob(pen, "#f2a93b", x, y, 1.3);
    }
  });

  /** @type {{x: number, y: number, size: number, hue: number}[]} */
  const trees = [];
  for (const out of [100, 160]) {
    const plant = (/** @type {number} */ x, /** @type {number} */ y) =>
      trees.push({ x: x + random(-14, 14), y: y + random(-12, 12), size: random(42, 58), hue: random(112, 150) });
    for (let x = -hedge; x < width + hedge; x += 64) {
      plant(x, -out - 10);
      plant(x, height + out);
    }
    for (let y = -hedge; y < height + hedge; y += 60) {
      plant(-out, y);
      plant(width + out, y);
    }
  }
  for (const { x, y, size } of trees) blob(pen, "#1c3a2820", x + 8, y + 20, size * 1.15, size);
  for (const { x, y, size, hue } of trees.sort((a, b) => a.y - b.y)) {
    [[1, 0, 27], [0.8, -0.14, 34], [0.46, -0.32, 41]].forEach(([scale, shift, lightness]) => {
      for (let i = 0; i < 7; i++) {
        const r = size * scale, turn = i * 0.9 + hue;
        blob(pen, `hsl(${hue} 36% ${lightness}%)`, x + shift * size * 0.6 + Math.cos(turn) * r * 0.5, y + shift * size + Math.sin(turn) * r * 0.5, r * 0.54);
      }
    });
  }
  return canvas;
}
