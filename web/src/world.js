/** @typedef {import("./line.js").Line} Line */
/**
 * @typedef {object} Notes What the binding knows of an entity, beyond what the game reads.
 * @property {number} tick The writer's, for the last change.
 * @property {string} scope As of the last change.
 * @property {boolean} shared
 * @property {boolean} unseen This peer holds it, in a scope that it does not see.
 */
/** @typedef {{entity: number, kind?: string, parent?: number, position?: number[], components: Record<string, unknown>, held: boolean, [notes]: Notes}} Copy */

export const notes = Symbol("notes");

/** The page's copy of the entities that its peer sees, kept from the events, so that a read never crosses into wasm. */
export class World {
  /** @type {Map<number, Copy>} */
  entities = new Map();
  /** When two entities swap ids, the one whose turn comes second waits here. @type {Map<number, Copy>} */
  #displaced = new Map();
  /** What inOrder has returned since an entity last came or went. @type {Map<string | undefined, Copy[]>} */
  #lists = new Map();

  /**
   * The entities of a kind, or all of them, in id order. The list is the world's own.
   * @param {string} [kind]
   * @returns {readonly Copy[]}
   */
  inOrder(kind) {
    let list = this.#lists.get(kind);
    if (!list) {
      list = kind === undefined ? [...this.entities.values()].sort((a, b) => a.entity - b.entity) : this.inOrder().filter((copy) => copy.kind === kind);
      this.#lists.set(kind, list);
    }
    return list;
  }

  /** @param {Copy} copy */
  parentOf(copy) {
    return copy.parent ? this.entities.get(copy.parent) : undefined;
  }

  /** @param {Line} event */
  apply(event) {
    const copy = this.entities.get(event.entity);
    switch (event.event) {
      case "spawned":
      case "appeared":
        return this.#replace(event, copy);
      case "despawned":
      case "vanished":
        this.#lists.clear();
        return void this.entities.delete(event.entity);
      case "rebound":
        this.#lists.clear();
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
  #replace({ entity, kind, parent, position, components, held = false, tick, scope = "", shared = false, unseen = false }, copy) {
    const fresh = { entity, kind, parent, position: position?.slice(), components: { ...components }, held, [notes]: { tick, scope, shared, unseen } };
    if (!copy) this.#lists.clear();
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
function change(copy, { position, components, removed, tick, scope = "" }) {
  copy[notes].tick = tick;
  copy[notes].scope = scope;
  if (position) copy.position = position.slice();
  // A spread, unlike an assignment, takes a component that a cheat has named "__proto__" for data.
  if (removed || Object.keys(components).length > 0) copy.components = { ...copy.components, ...components };
  for (const name of removed ?? []) delete copy.components[name];
}
