import { report } from "./error.js";

/** A game's listeners, by the name of their event. One that throws does not keep the event from the others. */
export class Listeners {
  /** Each list is replaced and never changed, so a listener may add or remove others. @type {Map<string, {listener: (event: any) => void}[]>} */
  #byName = new Map();

  /**
   * @param {string} name
   * @param {(event: any) => void} listener
   * @returns {() => void} What removes it.
   */
  add(name, listener) {
    const entry = { listener };
    this.#byName.set(name, [...this.#byName.get(name) ?? [], entry]);
    return () => {
      entry.listener = () => {};
      this.#byName.set(name, this.#byName.get(name)?.filter((other) => other !== entry) ?? []);
    };
  }

  /**
   * @param {string} name
   * @param {object} event
   */
  tell(name, event) {
    for (const { listener } of this.#byName.get(name) ?? []) {
      try {
        listener(event);
      } catch (thrown) {
        report(thrown);
      }
    }
  }
}
