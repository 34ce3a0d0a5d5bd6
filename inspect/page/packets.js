// What each tick's packets carried, as stacked bars and as a table.

const kindPalette = palette(160);
const framing = "headers";
const tickSlots = 120, tickMargin = 44;

/** @param {string} kind */
function kindColour(kind) {
  return kind === framing ? "#5b687b" : kindPalette(kind);
}

/** A flow's messages, and the bytes that are left over. @param {Flow} flow */
function cargoOf(flow) {
  const kinds = [...(flow.kinds ?? [])].sort((a, b) => a.kind.localeCompare(b.kind));
  const rest = kinds.reduce((bytes, c) => bytes - c.bytes, flow.bytes);
  return [{ kind: framing, count: flow.packets, bytes: Math.max(0, rest) }, ...kinds];
}

/** The index of the tick under a click. @param {MouseEvent} click */
function tickAt(click) {
  const slot = (byId("ticks").clientWidth - tickMargin) / tickSlots;
  return Math.floor((click.offsetX - tickMargin) / slot) - (tickSlots - state.ticks.length);
}

function drawPackets() {
  const { pen, width, height } = surface("ticks");
  const most = roundUp(Math.max(100, ...state.ticks.flatMap((t) => [t.sent.bytes, t.received.bytes])));
  const middle = height / 2, scale = (middle - 7) / most, slot = (width - tickMargin) / tickSlots;
  for (const v of [-most, 0, most]) {
    const y = middle + v * scale;
    stroke(pen, [{ x: tickMargin, y }, { x: width, y }], ink.line);
    label(pen, String(Math.abs(v)), { x: tickMargin - 6, y }, ink.faint, "right");
  }
  state.ticks.forEach((t, i) => {
    const x = width - (state.ticks.length - i) * slot;
    pen.globalAlpha = picked.tick === undefined || picked.tick === t.tick ? 1 : 0.3;
    for (const { flow, way } of [{ flow: t.sent, way: -1 }, { flow: t.received, way: 1 }]) {
      let y = middle + way;
      for (const { kind, bytes } of cargoOf(flow)) {
        pen.fillStyle = kindColour(kind);
        pen.fillRect(x, y, slot * 0.8, way * bytes * scale);
        y += way * bytes * scale;
      }
    }
  });
  listCargo(state.ticks.filter((t) => picked.tick === undefined || picked.tick === t.tick));
}

/** @param {TickTraffic[]} ticks */
function listCargo(ticks) {
  /** Messages and bytes sent, then messages and bytes received. @type {Map<string, number[]>} */
  const totals = new Map();
  for (const t of ticks) {
    [t.sent, t.received].forEach((flow, way) => {
      for (const { kind, count, bytes } of cargoOf(flow)) {
        const total = totals.get(kind) ?? [0, 0, 0, 0];
        total[2 * way] += count;
        total[2 * way + 1] += bytes;
        totals.set(kind, total);
      }
    });
  }
  byId("span").textContent = picked.tick === undefined ? `Last ${ticks.length} ticks` : `Tick ${picked.tick}`;
  show(byId("cargo"), [...totals].sort(([a], [b]) => a.localeCompare(b)).map(([kind, total]) =>
    element("tr", "", cell(swatch(kindColour(kind), kind)), ...total.map(numberCell))));
}
