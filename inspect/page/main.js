// Polling, and what the reader can do.

const pollInterval = 250;

function render() {
  const start = performance.now();
  drawGraph();
  drawMap();
  drawCharts();
  drawPackets();
  listSummary();
  listMembers();
  listHandoffs();
  performance.clearMeasures("render");
  performance.measure("render", { start });
}

async function refreshEntity() {
  const id = picked.entity;
  const answer = id === undefined ? undefined : await fetch(`?entity=${id}&tick=${state.tick}`).catch(() => null);
  if (answer === null) return; // poll says that the peer is gone
  const detail = answer?.status === 200 ? await answer.json() : undefined;
  if (id === picked.entity) listEntity(detail, answer?.status === 410);
}

/** One request is in flight at a time, so a slow page or peer only lowers the rate. */
async function poll() {
  try {
    if (picked.paused || document.hidden) return;
    const fresh = await (await fetch("?state")).json();
    byId("notice").hidden = true;
    if (picked.paused) return;
    state = { ...blank, ...fresh };
    for (const { domain, name } of state.members) names.set(domain, name);
    render();
    await refreshEntity();
  } catch (error) {
    byId("notice").textContent = `The peer does not answer, so this is the last that it showed. (${error})`;
    byId("notice").hidden = false;
  } finally {
    setTimeout(poll, pollInterval);
  }
}

/** @param {boolean} paused */
function pause(paused) {
  picked.paused = paused;
  if (!paused) picked.tick = undefined;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  byId("pause").setAttribute("aria-pressed", String(paused));
  render();
}

/** @param {number | undefined} domain */
function pickMember(domain) {
  picked.member = domain === picked.member ? undefined : domain;
  render();
}

/** @param {number | undefined} id */
function pickEntity(id) {
  picked.entity = id;
  render();
  refreshEntity();
}

/** @param {number} index */
function pickTick(index) {
  picked.tick = state.ticks[Math.max(0, Math.min(index, state.ticks.length - 1))]?.tick;
  pause(true);
}

/** The key of the row under a pointer. @param {Event} event */
function keyOf(event) {
  const key = /** @type {HTMLElement} */ (event.target).closest("tr")?.dataset.key;
  return key === undefined ? undefined : Number(key);
}

const finder = /** @type {HTMLInputElement} */ (byId("find"));
finder.onfocus = () => suggestEntities(finder.value);
finder.oninput = () => {
  suggestEntities(finder.value);
  pickEntity(/^\d+$/.test(finder.value) ? Number(finder.value) : undefined);
};
byId("pause").onclick = () => pause(!picked.paused);
byId("graph").onclick = (click) => pickMember(nearest(nodes, click));
byId("map").onclick = (click) => pickEntity(nearest(marks, click));
// A live row may be replaced between press and release, which would swallow a click.
byId("members").onpointerup = (event) => pickMember(keyOf(event));
byId("handoffs").onpointerup = (event) => pickEntity(keyOf(event));
for (const header of byId("room").querySelectorAll("button")) {
  header.onclick = () => {
    picked.order = header.value === picked.order ? undefined : header.value;
    scrollerOf("members").scrollTop = 0;
    listMembers();
  };
}
byId("ticks").onclick = (click) => pickTick(tickAt(click));
byId("ticks").onkeydown = ({ key }) => {
  const step = key === "ArrowLeft" ? -1 : key === "ArrowRight" ? 1 : 0;
  const at = state.ticks.findIndex((t) => t.tick === picked.tick);
  if (step) pickTick(at < 0 ? state.ticks.length - 1 : at + step);
};
scrollerOf("members").onscroll = listMembers;
scrollerOf("handoffs").onscroll = listHandoffs;
addEventListener("resize", render);
poll();
