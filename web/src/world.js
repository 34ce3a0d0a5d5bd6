/** @typedef {import("./line.js").Line} Line */
/** @typedef {{entity: number, kind?: string, parent?: number, position?: number[], components: Record<string, unknown>, held: boolean}} Copy */

/** The page's copy of the entities that its peer sees, kept from the events, so that a read never crosses into wasm. */
export class World {
  /** @type {Map<number, Copy>} */
  entities = new Map();
  /** When two entities swap ids, the one whose turn comes second waits here. @type {Map<number, Copy>} */
  #displaced = new Map();

  /** @param {Line} event */
  apply(event) {
    const copy = this.entities.get(event.entity);
    switch (event.event) {
      case "spawned":
      case "appeared":
        return this.#replace(event, copy);
      case "despawned":
      case "vanished":
        return void this.entities.delete(event.entity);
      case "rebound":
        return this.#rename(event.was, event.entity);
    }
    if (!copy) return;
    switch (event.event) {
      case "changed":
        return change(copy, event);
      case "acquired":
      case "lost":
        copy.held = event.event === "acquired";
        return;
      case "reparented":
        copy.parent = event.parent;
    }
  }

  /**
   * An entity keeps its object for life, so a game may hold on to it.
   * @param {Line} event
   * @param {Copy | undefined} copy
   */
  #replace({ entity, kind, parent, position, components, held = false }, copy) {
    const fresh = { entity, kind, parent, position: position?.slice(), components: { ...components }, held };
    this.entities.set(entity, copy ? Object.assign(copy, fresh) : fresh);
  }

  /**
   * @param {number} was
   * @param {number} entity
   */
  #rename(was, entity) {
    const source = this.#displaced.has(was) ? this.#displaced : this.entities;
    const copy = source.get(was);
    if (!copy) return;
    source.delete(was);
    const occupant = this.entities.get(entity);
    if (occupant) this.#displaced.set(entity, occupant);
    this.entities.set(entity, Object.assign(copy, { entity }));
    for (const child of this.entities.values()) {
      if (child.parent === was) child.parent = entity;
    }
  }
}

/**
 * @param {Copy} copy
 * @param {Line} event
 */
function change(copy, { position, components, removed }) {
  if (position) copy.position = position.slice();
  // A spread, unlike an assignment, takes a component that a cheat has named "__proto__" for data.
  if (removed || Object.keys(components).length > 0) copy.components = { ...copy.components, ...components };
  for (const name of removed ?? []) delete copy.components[name];
}
