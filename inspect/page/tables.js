// The summary, the members, the handoffs and one entity's components.

/** @param {...(Node | string)} content */
function cell(...content) {
  return element("td", "", ...content);
}

/** @param {number | string} value */
function numberCell(value) {
  return element("td", "number", String(value));
}

/**
 * @param {number} key What a click on the row picks.
 * @param {boolean} isPicked
 * @param {HTMLElement[]} cells
 */
function row(key, isPicked, cells) {
  const made = element("tr", isPicked ? "picked" : "", ...cells);
  made.dataset.key = String(key);
  return made;
}

/** @param {string} id */
function scrollerOf(id) {
  return /** @type {HTMLElement} */ (byId(id).closest(".scroll"));
}

/**
 * Builds only the rows in view, and pads the table to the height of them all.
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} make
 */
function showRows(id, items, make) {
  const height = 23, inView = 14; // as style.css lays them out
  const first = Math.max(0, Math.min(Math.floor(scrollerOf(id).scrollTop / height), items.length - inView));
  const rows = items.slice(first, first + inView).map(make);
  show(byId(id), rows);
  const table = /** @type {HTMLElement} */ (byId(id).parentElement);
  table.style.margin = `${first * height}px 0 ${(items.length - first - rows.length) * height}px`;
}

/** @param {[string, Node | string | number]} pair */
function term([name, value]) {
  return [element("dt", "", name), element("dd", "", typeof value === "number" ? String(value) : value)];
}

function listSummary() {
  /** @type {[string, Node | string | number][]} */
  const facts = [
    ["This peer", badge(state.domain)], ["Host", badge(state.host)], ["Members", state.members.length],
    ["Entities", state.entities.length], ["Tick", state.tick],
    ["Confirming", state.confirming], ["Streams held back", `${Math.round(state.heldBack * 100)}%`],
    ["Signaling", state.server ? "connected" : "down"], ["Malformed", state.malformed],
  ];
  show(byId("summary"), facts.map((fact) => element("div", "", ...term(fact))));
}

function listMembers() {
  /** @type {Map<number, number>} */
  const held = new Map();
  for (const { holder } of state.entities) held.set(holder, (held.get(holder) ?? 0) + 1);
  const links = new Map(state.links.map((link) => [link.domain, link]));
  const rank = (/** @type {Member} */ m) => (m.domain === state.domain ? 0 : links.has(m.domain) ? 1 : 2);
  /** @type {Record<string, (m: Member) => number | undefined>} */
  const columns = { held: (m) => held.get(m.domain), rtt: (m) => links.get(m.domain)?.rtt, loss: (m) => links.get(m.domain)?.loss };
  const value = (/** @type {Member} */ m) => columns[picked.order ?? ""]?.(m) ?? -1;
  for (const header of byId("room").querySelectorAll("button")) {
    /** @type {HTMLElement} */ (header.parentElement).ariaSort = header.value === picked.order ? "descending" : null;
  }
  showRows("members", [...state.members].sort((a, b) => value(b) - value(a) || rank(a) - rank(b)), ({ domain }) => {
    const link = links.get(domain);
    return row(domain, domain === picked.member, [
      cell(badge(domain)), numberCell(domain), numberCell(held.get(domain) ?? 0),
      numberCell(link ? figure(link.rtt) : "–"), numberCell(link ? `${figure(link.loss * 100)}%` : "–"),
    ]);
  });
}

function listHandoffs() {
  showRows("handoffs", [...state.handoffs].reverse(), (h) => row(h.entity, h.entity === picked.entity, [
    numberCell(h.tick), cell(`${h.entity} `, element("bdi", "faint", h.kind)), cell(badge(h.from)), cell(badge(h.to)),
  ]));
}

/** Offers the entities whose id or kind has what is typed, which reaches those with no position. */
function suggestEntities(/** @type {string} */ typed) {
  const matches = state.entities.filter((e) => `${e.id} ${e.kind ?? ""}`.includes(typed)).slice(0, 50);
  show(byId("ids"), matches.map((e) => new Option(e.kind ?? "", String(e.id))));
}

/** @param {Detail} e */
function handoffsOf({ handoffs = [] }) {
  const rows = [...handoffs].reverse().flatMap((h) => term([`tick ${h.tick}`, element("span", "", badge(h.from), " → ", badge(h.to))]));
  return rows.length === 0 ? [] : [element("h3", "", "Its handoffs", element("small", "", " newest first")), element("dl", "", ...rows)];
}

/**
 * @param {Detail | undefined} e
 * @param {boolean} forgotten The peer no longer has the moment that the page shows.
 */
function listEntity(e, forgotten) {
  if (!e) {
    const hint = picked.entity === undefined
      ? "Pick an entity on the map or in the handoffs, or type its id, to see its components."
      : forgotten ? "The peer no longer has this moment. Resume to see the entity." : `There is no entity ${picked.entity}.`;
    show(byId("detail"), [element("p", "faint", hint)]);
    return;
  }
  /** @type {[string, Node | string | number][]} */
  const facts = [
    ["Id", e.id], ["Kind", e.kind ?? ""], ["Holder", badge(e.holder)],
    ["Policy", e.policy + (e.locked ? ", locked" : "") + (e.asleep ? ", asleep" : "")], ["Epoch", e.epoch],
    ["Spawner", badge(e.spawner)], ["Scope", e.scope], ["Position", e.at?.map((v) => v.toFixed(2)).join(", ") ?? ""],
    ["Changed", `tick ${e.changed}`],
  ];
  show(byId("detail"), [
    element("dl", "", ...facts.filter(([, value]) => value !== "").flatMap(term)),
    ...(e.components ?? []).flatMap(({ name, bytes, value }) => [
      element("h3", "", element("bdi", "", name), element("small", "", ` ${bytes} B`)), element("pre", "", value),
    ]),
    ...handoffsOf(e),
  ]);
}
