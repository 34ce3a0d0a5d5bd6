// Canvases and elements. What members wrote reaches the page only as text nodes and fillText.

const ink = { text: "#dde4ee", faint: "#93a0b4", line: "#283241", panel: "#161c24", warning: "#ff9d6b" };

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} colour
 * @param {string} text
 */
function swatch(colour, text) {
  const dot = element("span", "dot");
  dot.style.background = colour;
  return element("span", "", dot, element("bdi", "", text));
}

/** @param {number} domain */
function badge(domain) {
  return swatch(colourOf(domain), nameOf(domain));
}

/**
 * Replaces only the children that differ, so that text stays selected and clicks land.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
function show(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** The labels on the canvas that is being drawn. @type {{left: number, right: number, y: number}[]} */
let written = [];

/**
 * Clears a canvas and sizes it to the screen's pixels.
 * @param {string} id
 */
function surface(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const width = canvas.clientWidth, height = canvas.clientHeight;
  const across = Math.round(width * devicePixelRatio), down = Math.round(height * devicePixelRatio);
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width + 1, height + 1);
  pen.globalAlpha = 1;
  written = [];
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  return { pen, width, height };
}

/** @typedef {{x: number, y: number}} Point */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points
 * @param {string} colour
 */
function stroke(pen, points, colour, width = 1) {
  pen.beginPath();
  for (const { x, y } of points) pen.lineTo(x, y);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} radius
 * @param {string} colour
 */
function disc(pen, at, radius, colour, hollow = false) {
  pen.beginPath();
  pen.arc(at.x, at.y, radius, 0, 2 * Math.PI);
  pen.fillStyle = pen.strokeStyle = colour;
  pen.lineWidth = 1.5;
  if (hollow) pen.stroke();
  else pen.fill();
}

/**
 * Writes text on a backing, cut short if it is long, and moved to stay on the canvas.
 * If it would cover an earlier label, it writes nothing and returns false.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {Point} at
 * @param {string} colour
 * @param {CanvasTextAlign} align
 */
function label(pen, text, at, colour, align = "center") {
  const letters = [...text];
  if (letters.length > 18) text = letters.slice(0, 17).join("") + "…";
  const width = pen.measureText(text).width;
  const left = at.x - (align === "center" ? width / 2 : align === "right" ? width : 0);
  const x = Math.max(0, Math.min(left, pen.canvas.width / devicePixelRatio - width));
  if (written.some((w) => x < w.right + 3 && x + width > w.left - 3 && Math.abs(at.y - w.y) < 11)) return false;
  written.push({ left: x, right: x + width, y: at.y });
  pen.fillStyle = ink.panel + "d0";
  pen.fillRect(x - 2, at.y - 6, width + 4, 12);
  pen.fillStyle = colour;
  pen.fillText(text, x, at.y);
  return true;
}

/**
 * The key of the point nearest to a click, if one is within a finger's width.
 * @param {Map<number, Point>} points
 * @param {MouseEvent} click
 */
function nearest(points, click) {
  let best, least = 24;
  for (const [key, { x, y }] of points) {
    const distance = Math.hypot(x - click.offsetX, y - click.offsetY);
    if (distance < least) [best, least] = [key, distance];
  }
  return best;
}

/** The least of 1, 2, 5, 10, 20… that is at least x. @param {number} x */
function roundUp(x) {
  const power = 10 ** Math.floor(Math.log10(x));
  return power * ([1, 2, 5].find((step) => step * power >= x) ?? 10);
}

/** Three digits or so. @param {number} x */
function figure(x) {
  return x.toFixed(Math.abs(x) < 10 ? 1 : 0);
}
