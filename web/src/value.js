// JavaScript values in the JSON of docs/stdio.md, where what JSON lacks is an object with one "$" key.
// A value comes back as it went, or is refused here.

import { DunlinError } from "./error.js";

/** The CBOR tag that is registered for a set. */
const setTag = 258;
/** CBOR's undefined, in base64. */
const cborUndefined = "9w==";
/** Above what a peer accepts. It ends the walk round a cycle. */
const maxDepth = 200;

/** A Go peer's value that JavaScript has no type for. It can be written back. */
export class Opaque {
  /** @param {Record<string, unknown>} marker */
  constructor(marker) {
    this.marker = marker;
  }
}

/**
 * @param {unknown} value
 * @param {number} [depth]
 * @returns {string}
 */
export function encode(value, depth = 0) {
  switch (typeof value) {
    case "boolean":
      return String(value);
    case "number":
      return encodeNumber(value);
    case "bigint":
      return Number.isSafeInteger(Number(value)) ? `{"$bigint":"${value}"}` : String(value);
    case "string":
      if (/\p{Surrogate}/u.test(value)) throw refusal("a string with half a surrogate pair");
      return JSON.stringify(value);
    case "undefined":
      return `{"$cbor":"${cborUndefined}"}`;
    case "object":
      if (depth > maxDepth) throw refusal("a value that contains itself, or is nested as deeply");
      return value === null ? "null" : encodeObject(value, depth + 1);
    default:
      throw refusal(`a ${typeof value}`);
  }
}

/** Only a safe integer goes as an integer, since a larger one would come back as a bigint. @param {number} n */
function encodeNumber(n) {
  if (!Number.isFinite(n)) return `{"$float":"${n}"}`;
  if (Object.is(n, -0)) return "-0.0";
  return Number.isInteger(n) && !Number.isSafeInteger(n) ? n.toExponential() : String(n);
}

/**
 * @param {object} value
 * @param {number} depth
 */
function encodeObject(value, depth) {
  const list = (/** @type {Iterable<unknown>} */ items) => `[${Array.from(items, (item) => encode(item, depth)).join()}]`;
  if (Array.isArray(value)) {
    if (Object.keys(value).length !== value.length) throw refusal("an array with holes or named properties");
    return list(value);
  }
  if (value instanceof Uint8Array) return `{"$bytes":"${toBase64(value)}"}`;
  if (value instanceof Map) return `{"$map":${list(value)}}`;
  if (value instanceof Set) return `{"$tag":[${setTag},${list(value)}]}`;
  if (value instanceof Opaque) return encodeFields(value.marker, depth);
  if (!isPlain(value)) throw refusal(`an instance of ${value.constructor?.name || "a class"}`);
  const keys = Object.keys(value);
  if (Object.getOwnPropertySymbols(value).length > 0) throw refusal("an object with a symbol for a key");
  const looksMarked = keys.length === 1 && keys[0].startsWith("$") && !isReference(value);
  return looksMarked ? `{"$object":${encodeFields(value, depth)}}` : encodeFields(value, depth);
}

/**
 * Encodes an object whose keys are names, and never markers.
 * @param {object} fields
 * @param {number} [depth]
 */
export function encodeFields(fields, depth = 0) {
  return `{${Object.entries(fields).map(([key, value]) => `${encode(key)}:${encode(value, depth)}`).join()}}`;
}

/** A plain object may come from another realm, such as an iframe. @param {object} value */
export function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** @param {{$entity?: unknown}} value */
function isReference({ $entity: id }) {
  return typeof id === "number" && Object.is(id >>> 0, id);
}

/** @param {string} what */
function refusal(what) {
  return new DunlinError("bad_request", `${what} would not come back as it went; use plain objects, arrays, Map, Set and Uint8Array`);
}

/**
 * Parses JSON whose integers may be too large for a number. Markers are left for decode.
 * @param {string} text
 */
export function parse(text) {
  if (!/(?:^|[:,[])-?\d{16,}(?:[,\]}]|$)/.test(text)) return JSON.parse(text);
  const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(text.replace(stringOrNumber, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `{"$bigint":"${token}"}` : token));
}

/**
 * Replaces the markers in parsed JSON, in place.
 * @param {any} json
 * @returns {unknown}
 */
export function decode(json) {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map(decode);
  const keys = Object.keys(json);
  return keys.length === 1 && keys[0].startsWith("$") ? decodeMarker(json, keys[0], json[keys[0]]) : decodeFields(json);
}

/** @param {Record<string, unknown>} fields */
export function decodeFields(fields) {
  for (const key of Object.keys(fields)) fields[key] = decode(fields[key]);
  return fields;
}

/**
 * A marker's key with content of another kind, such as {"$map": "dunes"}, is a plain object.
 * @param {Record<string, unknown>} json
 * @param {string} key
 * @param {any} content
 */
function decodeMarker(json, key, content) {
  if (typeof content === "string") {
    if (key === "$bytes") return fromBase64(content);
    if (key === "$float") return Number(content);
    if (key === "$bigint") return BigInt(content);
    if (key === "$cbor") return content === cborUndefined ? undefined : new Opaque(json);
  } else if (Array.isArray(content)) {
    if (key === "$map") return new Map(content.map(([k, v]) => [decode(k), decode(v)]));
    if (key === "$tag" && content[0] === setTag && Array.isArray(content[1])) return new Set(content[1].map(decode));
    if (key === "$tag") return new Opaque(decodeFields(json));
  } else if (key === "$object" && typeof content === "object" && content !== null) {
    return decodeFields(content);
  }
  return decodeFields(json);
}

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}
