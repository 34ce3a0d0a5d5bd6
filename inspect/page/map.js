// The entities from above, each in the colour of its holder.

/** Where each entity was last drawn. @type {Map<number, Point>} */
const marks = new Map();

/** The part of the world in view. It is kept while it fits, so that the map holds still. */
let bounds = { left: 0, top: 0, right: 0, bottom: 0, step: 0 };

/** @param {number[][]} points */
function fitBounds(points) {
  let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
  for (const [x, y] of points) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  // The last term keeps a step from vanishing in the rounding of a huge coordinate.
  const step = roundUp(Math.max(right - left, bottom - top, 1, Math.hypot(left, top) * 1e-6) / 12);
  const inside = left >= bounds.left && top >= bounds.top && right <= bounds.right && bottom <= bounds.bottom;
  if (inside && step * 4 > bounds.step && bounds.step > 0) return;
  const floor = (/** @type {number} */ v) => Math.floor(v / step) * step;
  bounds = { left: floor(left), top: floor(top), right: floor(right) + step, bottom: floor(bottom) + step, step };
}

function drawMap() {
  const { pen, width, height } = surface("map");
  const points = state.entities.flatMap((e) => (e.at ? [e.at] : []));
  const unplaced = state.entities.length - points.length;
  marks.clear();
  if (points.length === 0) {
    byId("map-note").textContent = "none has a position";
    return;
  }
  fitBounds(points);
  const { left, top, right, bottom, step } = bounds;
  byId("map-note").textContent =
    `by holder; a square is ${+step.toPrecision(3)}` + (unplaced ? `; ${unplaced} with no position` : "");
  const scale = Math.min((width - 20) / (right - left), (height - 20) / (bottom - top));
  const project = (/** @type {number} */ x, /** @type {number} */ y) =>
    ({ x: width / 2 + (x - (left + right) / 2) * scale, y: height / 2 + (y - (top + bottom) / 2) * scale });
  for (let x = left; x < right + step / 2; x += step) stroke(pen, [project(x, top), project(x, bottom)], ink.line);
  for (let y = top; y < bottom + step / 2; y += step) stroke(pen, [project(left, y), project(right, y)], ink.line);

  const dense = points.length > 500, radius = dense ? 1.8 : 3.2;
  for (const e of state.entities) {
    if (!e.at) continue;
    const at = project(e.at[0], e.at[1]);
    marks.set(e.id, at);
    pen.globalAlpha = picked.member === undefined || picked.member === e.holder ? 1 : 0.18;
    pen.fillStyle = colourOf(e.holder);
    if (dense) pen.fillRect(at.x - 1.5, at.y - 1.5, 3, 3); // far quicker than a disc
    else disc(pen, at, radius, colourOf(e.holder));
    if (e.focus) disc(pen, at, radius * 2.1, colourOf(e.holder), true);
  }
  pen.globalAlpha = 1;
  for (const e of state.entities) {
    const at = marks.get(e.id);
    if (at && e.focus && (state.members.length <= 16 || picked.member === e.holder)) {
      label(pen, nameOf(e.holder), { x: at.x, y: at.y + (at.y < 24 ? 15 : -15) }, ink.text);
    }
    if (at && e.id === picked.entity) disc(pen, at, 10, ink.text, true);
  }
}
