// Draws the charts and the replay. The page defines `run` and `failures` first.

/**
 * @typedef {{at: number, peers: number[][], npcs: number[][], links: number[][]}} Frame
 * @typedef {{peer: number, from: number, to: number}} Tenure
 * @typedef {{warmup: number, size: number, radius: number, npcs: number, marks: {at: number, what: string}[],
 *   points: Record<string, number | null>[], frames: Frame[], tenures: (Tenure[] | null)[]}} Run
 * @typedef {{svg: SVGElement, x: (at: number) => number}} Timeline
 */

/** @type {Run} */
const { warmup, marks, points, frames, tenures } = run;
const end = Math.max(1, points.at(-1)?.at ?? 0, frames.at(-1)?.at ?? 0, marks.at(-1)?.at ?? 0, ...failures.map((f) => f.at_s));
const margin = { left: 48, right: 12, top: 16, bottom: 18 };

/** @type {((at: number) => void)[]} */
const cursors = [];

/** @param {string} id @returns {HTMLElement} */
const byID = (id) => document.getElementById(id);
const scrub = /** @type {HTMLInputElement} */ (byID("scrub"));

/** Neighbouring numbers get distant hues, and those five or eight apart, whose hues are alike, differ in lightness. @param {number} peer @returns {string} */
const colour = (peer) => `hsl(${(peer * 137.5 + 210) % 360} 65% ${[46, 30, 62][peer % 3]}%)`;

/**
 * @param {Element} parent @param {string} tag
 * @param {Record<string, string | number>} attributes @param {string} [text]
 * @returns {SVGElement}
 */
function add(parent, tag, attributes, text = "") {
  const inSVG = tag === "svg" || parent instanceof SVGElement;
  const element = inSVG ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/** The least round number that reaches value. @param {number} value @returns {number} */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * [1, 2, 3, 4, 5, 10].find((step) => step * power >= value);
}

/**
 * A plot against time, which draw fills. Faults, failures and the cursor go on top.
 * @param {Element} parent @param {number} height @param {(timeline: Timeline) => void} draw
 */
function timeline(parent, height, draw) {
  const width = Math.max(parent.clientWidth, 320);
  const svg = add(parent, "svg", { viewBox: `0 0 ${width} ${height}` });
  const scale = (width - margin.left - margin.right) / end;
  /** @param {number} at */
  const x = (at) => margin.left + at * scale;
  /** @param {number} at @param {string} kind */
  const rule = (at, kind) => add(svg, "line", { class: kind, x1: x(at), x2: x(at), y1: margin.top - 2, y2: height - margin.bottom });

  const shade = add(svg, "rect", { class: "warmup", x: x(0), y: margin.top, width: warmup * scale, height: height - margin.top - margin.bottom });
  add(shade, "title", {}, "warm-up");
  for (let at = 0, step = roundUp(end / 8); at <= end; at += step) {
    add(svg, "text", { x: x(at), y: height - 4, "text-anchor": "middle" }, `${+at.toFixed(1)}s`);
  }
  draw({ svg, x });
  let labelled = -Infinity;
  marks.forEach((mark, i) => {
    rule(mark.at, "mark");
    if (x(mark.at) - labelled < 14) return;
    labelled = x(mark.at);
    add(add(svg, "text", { x: labelled, y: 10, "text-anchor": "middle" }, String(i + 1)), "title", {}, mark.what);
  });
  for (const failure of failures) add(rule(failure.at_s, "failure"), "title", {}, failure.check);

  const cursor = rule(0, "cursor");
  cursors.push((at) => cursor.setAttribute("transform", `translate(${at * scale})`));
  svg.addEventListener("click", (event) => {
    const box = svg.getBoundingClientRect();
    const at = (((event.clientX - box.left) * width) / box.width - margin.left) / scale;
    showAt(at);
  });
}

/** @param {string} title @param {Record<string, string>} series the label of each field of a point */
function chart(title, series) {
  const height = 140;
  const fields = Object.keys(series);
  const styles = ["first", "second"];
  const heading = add(byID("charts"), "h3", {}, title);
  fields.forEach((field, i) => add(heading, "span", { class: styles[i] }, `— ${series[field]}`));
  const top = 2 * roundUp(Math.max(0, ...points.flatMap((point) => fields.map((field) => point[field] ?? 0))) / 2);
  /** @param {number} value */
  const y = (value) => height - margin.bottom - (value / top) * (height - margin.top - margin.bottom);

  timeline(byID("charts"), height, ({ svg, x }) => {
    for (const value of [0, top / 2, top]) {
      add(svg, "line", { class: "grid", x1: x(0), x2: x(end), y1: y(value), y2: y(value) });
      add(svg, "text", { x: margin.left - 6, y: y(value) + 4, "text-anchor": "end" }, String(+value.toPrecision(3)));
    }
    fields.forEach((field, i) => {
      const d = points.map((point, n) => {
        if (point[field] === null) return "";
        const place = `${x(point.at).toFixed(1)} ${y(point[field]).toFixed(1)}`;
        return n === 0 || points[n - 1][field] === null ? `M${place}h0` : `L${place}`;
      });
      add(svg, "path", { class: styles[i], d: d.join("") });
    });
  });
}

function drawTenures() {
  const row = 10;
  byID("holders").hidden = tenures.length === 0;
  if (tenures.length < run.npcs) byID("holders").firstElementChild.append(` (the first ${tenures.length} of ${run.npcs})`);
  timeline(byID("tenures"), margin.top + tenures.length * row + margin.bottom, ({ svg, x }) => {
    tenures.forEach((list, npc) => {
      const y = margin.top + npc * row;
      if (npc % 5 === 0) add(svg, "text", { x: margin.left - 6, y: y + row - 1, "text-anchor": "end" }, `npc${npc}`);
      let covered = 0;
      for (const { peer, from, to } of list ?? []) {
        /** @param {number} start @param {number} stop @param {number} inset */
        const bar = (start, stop, inset) => {
          const shape = { x: x(start), width: Math.max(x(stop) - x(start), 1), y: y + inset, height: row - 1 - inset, fill: colour(peer) };
          add(add(svg, "rect", shape), "title", {}, `npc${npc}: peer ${peer}, ${from}s to ${to}s`);
        };
        if (from < covered) bar(from, Math.min(to, covered), row / 2);
        if (to >= covered) bar(Math.max(from, covered), to, 0);
        covered = Math.max(covered, to);
      }
    });
  });
}

/** @param {number} side @returns {string} */
const sideName = (side) => String.fromCharCode(65 + (side % 26));

/** @param {Frame} frame */
function drawMap(frame) {
  const canvas = /** @type {HTMLCanvasElement} */ (byID("map"));
  const size = canvas.clientWidth, inset = 30;
  canvas.width = canvas.height = size * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const theme = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  /** @param {number} thousandths */
  const place = (thousandths) => inset + (thousandths / 1000) * (size - 2 * inset);
  /** @param {number} x @param {number} y @param {number} radius @param {string} fill */
  const disc = (x, y, radius, fill) => {
    pen.beginPath();
    pen.arc(place(x), place(y), radius, 0, 2 * Math.PI);
    pen.fillStyle = fill;
    pen.fill();
  };

  const avatars = new Map(frame.peers.map(([peer, x, y]) => [peer, [place(x), place(y)]]));
  for (const [a, b, broken] of frame.links) {
    if (!avatars.has(a) || !avatars.has(b)) continue;
    pen.globalAlpha = broken ? 0.9 : frame.links.length > 200 ? 0.15 : 0.35;
    pen.strokeStyle = theme.getPropertyValue(broken ? "--bad" : "--quiet");
    pen.setLineDash(broken ? [4, 4] : []);
    pen.beginPath();
    pen.moveTo(...avatars.get(a));
    pen.lineTo(...avatars.get(b));
    pen.stroke();
  }
  pen.globalAlpha = 1;
  for (const [peer, x, y] of frame.npcs) disc(x, y, 3, colour(peer));

  const radius = frame.peers.length > 64 ? 4 : 10;
  Object.assign(pen, { font: "bold 11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const split = frame.peers.some((peer) => peer[4] !== frame.peers[0][4]);
  for (const [peer, x, y, stopped, side] of frame.peers) {
    if (split) {
      disc(x, y, radius + 5, theme.getPropertyValue(["--first", "--second", "--good"][side % 3]));
      disc(x, y, radius + 2, theme.getPropertyValue("--shade"));
      pen.fillStyle = theme.getPropertyValue("--ink");
      if (radius > 4) pen.fillText(sideName(side), place(x) + radius + 12, place(y));
    }
    disc(x, y, radius, colour(peer));
    if (stopped) disc(x, y, radius - 2, theme.getPropertyValue("--paper"));
    pen.fillStyle = stopped ? colour(peer) : peer % 3 === 2 ? "#000" : "#fff";
    if (radius > 4) pen.fillText(String(peer), place(x), place(y) + 1);
  }
}

/** @param {number} index */
function show(index) {
  const frame = frames[index];
  if (!frame) return;
  scrub.value = String(index);
  byID("time").textContent = `${frame.at.toFixed(1)} s`;
  for (const move of cursors) move(frame.at);
  drawMap(frame);
  const sides = [...Map.groupBy(frame.peers, (peer) => peer[4]).entries()].sort(([a], [b]) => a - b);
  const named = sides.map(([side, peers]) => `${sideName(side)}: ${peers.map(([peer]) => peer).sort((a, b) => a - b).join(", ")}`);
  byID("sides").textContent = sides.length > 1 ? `The room is split. ${named.join(". ")}.` : "";
}

/** Shows the first frame from a time on. @param {number} at */
function showAt(at) {
  const index = frames.findIndex((frame) => frame.at >= at);
  show(index < 0 ? frames.length - 1 : index);
}

let playing = 0;

function playOrPause() {
  clearInterval(playing);
  playing = playing ? 0 : setInterval(() => show((scrub.valueAsNumber + 1) % frames.length), 50);
  byID("play").textContent = playing ? "Pause" : "Play";
}

chart("Transaction latency, ms", { latencyP50: "p50", latencyP99: "p99" });
chart("Upload, kB/s", { uploadMean: "mean", uploadMax: "busiest peer" });
chart("Clock spread, ms", { spreadP50: "p50", spreadMax: "max" });
for (const mark of marks) {
  add(add(byID("marks"), "li", {}), "button", { type: "button", class: "moment", "data-at": mark.at }, `${mark.at} s: ${mark.what}`);
}
for (const moment of document.querySelectorAll(".moment")) {
  moment.addEventListener("click", () => {
    showAt(Number(moment.getAttribute("data-at")));
    byID("replay").scrollIntoView({ block: "nearest" });
  });
}
drawTenures();

scrub.max = String(Math.max(frames.length - 1, 0));
scrub.addEventListener("input", () => show(scrub.valueAsNumber));
byID("play").addEventListener("click", playOrPause);
// The replay opens at the first failure, or else just after the first fault, or else after the warm-up. The last mark is the workload's end.
showAt(failures[0]?.at_s ?? (marks.length > 1 ? marks[0].at + 0.5 : warmup));
