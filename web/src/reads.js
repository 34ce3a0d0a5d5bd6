// What a handler has read, which decides whether it falls with another group after a split.
// The page reads its own copy of the world, so the engine must be told.

/** @typedef {import("./world.js").Copy} Copy */

const bare = Symbol("bare");

/**
 * Returns a stand-in for an object, which reports each name that is looked up in it.
 * @template {object} T
 * @param {T} object
 * @param {(name: string) => void} report
 * @returns {T}
 */
function watched(object, report) {
  const noted = (/** @type {string | symbol} */ name) => {
    if (typeof name === "string") report(name);
    return name;
  };
  return new Proxy(object, {
    get: (target, name) => (name === bare ? target : Reflect.get(target, noted(name))),
    has: (target, name) => Reflect.has(target, noted(name)),
    getOwnPropertyDescriptor: (target, name) => Reflect.getOwnPropertyDescriptor(target, noted(name)),
  });
}

/**
 * @template {object} T
 * @param {T} object
 * @returns {T}
 */
const unwatched = (object) => /** @type {{[bare]?: T}} */ (object)[bare] ?? object;

export class Reads {
  /** @type {Map<number, {components: Set<string>, position: boolean}>} */
  #byEntity = new Map();

  /**
   * Notes that an entity has been looked up.
   * @param {number} entity
   */
  of(entity) {
    const read = this.#byEntity.get(entity) ?? { components: new Set(), position: false };
    this.#byEntity.set(entity, read);
    return read;
  }

  /**
   * Notes what is read of an entity from now on, even through an object that the game has kept.
   * @param {Copy | undefined} copy
   */
  watch(copy) {
    if (!copy) return;
    copy.components = watched(copy.components, (name) => this.of(copy.entity).components.add(name));
    copy.position &&= watched(copy.position, () => (this.of(copy.entity).position = true));
  }

  /** @param {Copy | undefined} copy */
  unwatch(copy) {
    if (!copy) return;
    copy.components = unwatched(copy.components);
    copy.position &&= unwatched(copy.position);
  }

  /** Returns what has been read since the last time, as a batch's "reads". */
  take() {
    const reads = [...this.#byEntity].map(([entity, { components, position }]) => ({ entity, components: [...components], position }));
    this.#byEntity.clear();
    return reads;
  }
}
