import { fromBase64, toBase64 } from "./value.js";

/**
 * @param {Pick<Storage, "getItem" | "setItem">} [storage]
 * @param {string} [name]
 */
export function storedKey(storage = sessionStorage, name = "dunlin.key") {
  const stored = storage.getItem(name);
  if (stored !== null) return fromBase64(stored);
  const key = crypto.getRandomValues(new Uint8Array(32));
  storage.setItem(name, toBase64(key));
  return key;
}
