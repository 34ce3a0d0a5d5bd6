// The mesh: members on a ring, in domain order, so that nothing moves as links come and go.

/** Where each member was last drawn. @type {Map<number, Point>} */
const nodes = new Map();

/** With more members than this, only those in focus are named. */
const crowd = 32;

function drawGraph() {
  const { pen, width, height } = surface("graph");
  const count = state.members.length;
  const centre = { x: width / 2, y: height / 2 };
  const across = Math.max(20, Math.min(width / 2 - 62, height * 0.6)), down = Math.max(20, height / 2 - 28);
  const first = state.members.findIndex((m) => m.domain === state.domain);
  nodes.clear();
  state.members.forEach(({ domain }, i) => {
    const angle = ((i - first) / count) * 2 * Math.PI;
    nodes.set(domain, { x: centre.x + across * Math.sin(angle), y: centre.y - down * Math.cos(angle) });
  });

  const focus = picked.member !== undefined && nodes.has(picked.member) ? picked.member : state.domain;
  const edges = allEdges();
  const near = edges.filter(({ a, b }) => a === focus || b === focus);
  byId("graph-note").textContent = `${edges.length} links; round trip in ms · loss, from ${nameOf(focus)}`;

  pen.globalAlpha = count > crowd ? 0.16 : 0.35;
  for (const edge of edges) drawEdge(pen, edge, ink.faint, 1);
  pen.globalAlpha = 1;
  for (const edge of near) drawEdge(pen, edge, lossy(edge) ? ink.warning : colourOf(focus), 1.6);

  const radius = Math.max(2.5, Math.min(8, (down * 2.2) / count));
  for (const [domain, at] of nodes) {
    disc(pen, at, radius, colourOf(domain));
    if (domain === state.host) disc(pen, at, radius + 3.5, ink.text, true);
  }
  // The first label to ask for a place gets it.
  const neighbours = near.flatMap(({ a, b }) => [a, b]);
  for (const domain of new Set([focus, state.domain, state.host, ...neighbours, ...(count > crowd ? [] : nodes.keys())])) {
    const at = nodes.get(domain);
    if (!at) continue;
    const sideways = (at.x - centre.x) / across, upright = (at.y - centre.y) / down;
    label(pen, nameOf(domain), { x: at.x + sideways * (radius + 7), y: at.y + upright * (radius + 12) },
      domain === focus ? ink.text : ink.faint, Math.abs(sideways) < 0.1 ? "center" : sideways > 0 ? "left" : "right");
  }
  for (const edge of near) [0.6, 0.75, 0.45, 0.85].some((along) => labelEdge(pen, edge, focus, along));
}

/** @typedef {Edge & {link?: Link}} DrawnEdge */

/** The room's backbone, with this peer's own links as it measures them. @returns {DrawnEdge[]} */
function allEdges() {
  return [
    ...state.edges.filter(({ a, b }) => a !== state.domain && b !== state.domain),
    ...state.links.map((link) => ({ a: state.domain, b: link.domain, rtt: link.rtt, link })),
  ];
}

/** @param {DrawnEdge} edge */
function lossy(edge) {
  return (edge.link?.loss ?? 0) >= 0.05;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {DrawnEdge} edge
 * @param {string} colour
 * @param {number} width
 */
function drawEdge(pen, edge, colour, width) {
  const a = nodes.get(edge.a), b = nodes.get(edge.b);
  pen.setLineDash(edge.link?.backbone === false ? [4, 4] : []);
  if (a && b) stroke(pen, [a, b], colour, width);
  pen.setLineDash([]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {DrawnEdge} edge
 * @param {number} focus
 * @param {number} along How far from the focus to put the label, from 0 to 1.
 */
function labelEdge(pen, edge, focus, along) {
  const from = nodes.get(focus), to = nodes.get(edge.a === focus ? edge.b : edge.a);
  if (!from || !to) return false;
  const loss = Math.round((edge.link?.loss ?? 0) * 100);
  return label(pen, figure(edge.rtt) + (loss ? ` · ${loss}%` : ""),
    { x: from.x + (to.x - from.x) * along, y: from.y + (to.y - from.y) * along }, lossy(edge) ? ink.warning : ink.text);
}
