// Clock offsets and traffic over time. A sample is a second.

/** @typedef {{colour: string, values: (number | undefined)[]}} Series */

function drawCharts() {
  const neighbours = new Set(state.history.flatMap((m) => Object.keys(m.offsets)));
  drawChart("offsets", true, [...neighbours].map((domain) =>
    ({ colour: colourOf(+domain), values: state.history.map((m) => m.offsets[domain]) })));

  const sent = { colour: "#7cc4ff", values: state.history.map((m) => m.sent / 1000) };
  const received = { colour: "#ffc46b", values: state.history.map((m) => m.received / 1000) };
  drawChart("bytes", false, [sent, received]);
  show(byId("rates"), [
    swatch(sent.colour, `${figure(sent.values.at(-1) ?? 0)} sent`),
    swatch(received.colour, `${figure(received.values.at(-1) ?? 0)} received`),
  ]);
}

/**
 * @param {string} id
 * @param {boolean} signed Whether zero is in the middle.
 * @param {Series[]} series
 */
function drawChart(id, signed, series) {
  const { pen, width, height } = surface(id);
  const count = state.history.length, seconds = Math.max(30, Math.ceil(count / 30) * 30);
  const high = roundUp(series.flatMap((s) => s.values).reduce((/** @type {number} */ most, v) => Math.max(most, Math.abs(v ?? 0)), 1));
  const low = signed ? -high : 0, left = 38, bottom = height - 18;
  const y = (/** @type {number} */ v) => bottom - ((v - low) / (high - low)) * (bottom - 7);
  const x = (/** @type {number} */ age) => width - 1 - (age / seconds) * (width - 1 - left);

  for (const v of [low, (low + high) / 2, high]) {
    stroke(pen, [{ x: left, y: y(v) }, { x: width, y: y(v) }], ink.line);
    label(pen, String(v), { x: left - 6, y: y(v) }, ink.faint, "right");
  }
  label(pen, `${seconds} s ago`, { x: left, y: height - 6 }, ink.faint, "left");
  label(pen, "now", { x: width, y: height - 6 }, ink.faint, "right");
  for (const { colour, values } of series) {
    let run = /** @type {Point[]} */ ([]);
    [...values, undefined].forEach((v, i) => {
      if (v !== undefined) {
        run.push({ x: x(count - 1 - i), y: y(v) });
      } else if (run.length > 0) {
        stroke(pen, run, colour, 1.5);
        run = [];
      }
    });
  }
}
