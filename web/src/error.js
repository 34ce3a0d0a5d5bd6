export class DunlinError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.name = "DunlinError";
    this.code = code;
  }
}

/** @param {unknown} thrown */
export function reasonOf(thrown) {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Shows an error of the game's as uncaught, without unwinding the code that called the game. @param {unknown} thrown */
export function report(thrown) {
  queueMicrotask(() => {
    throw thrown;
  });
}
