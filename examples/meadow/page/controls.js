// The keyboard, and walking towards a finger or the mouse.

/** @type {Record<string, [number, number]>} */
const directions = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1],
};

export class Controls {
  /** @type {Set<string>} */
  #down = new Set();
  /** Keys pressed since the last frame, so that the briefest tap still counts. @type {Set<string>} */
  #tapped = new Set();
  /** The fingers on the field, in the order in which they came. The first steers. @type {Map<number, PointerEvent>} */
  #pointers = new Map();

  /**
   * @param {HTMLElement} field
   * @param {HTMLElement} button
   */
  constructor(field, button) {
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !(event.code in directions || event.code === "Space")) return;
      event.preventDefault();
      this.#down.add(event.code);
      if (!event.repeat) this.#tapped.add(event.code);
    });
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("blur", () => this.#down.clear());
    // A second finger makes no click, so the button acts on the press.
    button.onpointerdown = (event) => {
      event.preventDefault();
      this.#tapped.add("Space");
    };
    button.onkeydown = (event) => event.code === "Enter" && this.#tapped.add("Space");
    field.onpointerdown = (event) => {
      field.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    };
    field.onpointermove = (event) => this.#pointers.has(event.pointerId) && this.#pointers.set(event.pointerId, event);
    field.onpointerup = field.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    field.oncontextmenu = (event) => event.preventDefault();
  }

  /**
   * @param {{x: number, y: number}} me Where the player is on the screen.
   * @returns {[x: number, y: number, use: boolean]}
   */
  read(me) {
    let x = 0, y = 0;
    for (const code of new Set([...this.#down, ...this.#tapped])) {
      x += directions[code]?.[0] ?? 0;
      y += directions[code]?.[1] ?? 0;
    }
    const [pointer] = this.#pointers.values();
    if (pointer) {
      const fullSpeed = 50; // pixels away
      const dx = pointer.clientX - me.x, dy = pointer.clientY - me.y;
      if (Math.hypot(dx, dy) > 6) [x, y] = [dx / fullSpeed, dy / fullSpeed];
    }
    const use = this.#tapped.has("Space");
    this.#tapped.clear();
    return [x, y, use];
  }
}
