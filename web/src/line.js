// Requests, replies and events, as the lines of docs/stdio.md.

import { DunlinError } from "./error.js";
import { decode, decodeFields, encode, encodeFields, isPlain, parse } from "./value.js";

/** @typedef {Record<string, any>} Line */

/** The fields that hold components by name. */
const tiers = new Set(["components", "streamed", "physics", "confirmed"]);
/** The fields that hold further requests, or further entities. */
const lists = new Set(["ops", "expect", "entities", "changes", "entries"]);

/**
 * @param {Line} request
 * @returns {string}
 */
export function formatRequest(request) {
  const fields = Object.entries(request).filter(([, value]) => value !== undefined);
  return `{${fields.map(([name, value]) => `${JSON.stringify(name)}:${formatField(name, value)}`).join()}}`;
}

/**
 * @param {string} name
 * @param {any} value
 */
function formatField(name, value) {
  if (lists.has(name) && Array.isArray(value)) return `[${value.map((item) => formatRequest(item ?? {})).join()}]`;
  if (!tiers.has(name) || typeof value !== "object" || value === null || Array.isArray(value)) return encode(value);
  if (!isPlain(value)) throw new DunlinError("bad_request", `${name} must be a plain object of names and values`);
  const missing = Object.keys(value).find((component) => value[component] === undefined);
  if (missing !== undefined) throw new DunlinError("bad_request", `component "${missing}" is undefined; write null, or remove it`);
  return encodeFields(value);
}

/**
 * @param {string} text A JSON list of lines.
 * @returns {Line[]}
 */
export function parseLines(text) {
  /** @type {Line[]} */
  const lines = parse(text);
  if (text.includes('{"$') || /\d{16}/.test(text)) lines.forEach(decodeLine);
  return lines;
}

/** @param {Line} line */
function decodeLine(line) {
  if (line.components) decodeFields(line.components);
  if (line.info) decodeLine(line.info);
  for (const name of ["data", "value", "key"]) {
    if (name in line) line[name] = decode(line[name]);
  }
  // A coordinate of 1e17 is written with no point, and must not turn into a bigint.
  for (const name of ["position", "world_position"]) {
    if (line[name]) line[name] = line[name].map((/** @type {unknown} */ n) => Number(decode(n)));
  }
  for (const entries of Object.values(line.maps ?? {})) entries.forEach(decodeLine);
  for (const name of lists) line[name]?.forEach(decodeLine);
}
