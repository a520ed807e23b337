import { badge, pairs, verbatim } from "../controls.js";
import { el } from "../dom.js";

/**
 * Shows every argument whole, since someone may be about to approve it, and marks those that the model did not choose.
 * @param {Api.Call} call
 */
export function argumentsView({ arguments: values, bound }) {
  if (values === null || typeof values !== "object" || Array.isArray(values)) return verbatim(typeof values === "string" ? values : JSON.stringify(values));
  const rows = Object.entries(values);
  if (rows.length === 0) return el("p", "hint", "No arguments.");
  /** @param {string} name */
  const marks = (name) => Object.entries(bound ?? {})
    .filter(([path]) => path === name || (path.startsWith(`${name}.`) && !Object.hasOwn(values, path)))
    .map(([path, key]) => badge(`${path.slice(name.length + 1)} set from ${key}`.trim(), "accent"));
  return pairs(rows.map(([name, value]) => [visible(name), el("span", "argument", el("span", "", visible(textOf(value))), marks(name))]));
}

/** @param {Api.Json} value */
const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, JSON.stringify(value).length > 60 ? 2 : 0));

/** Spells out the marks that would hide text or turn it round. @param {string} text */
const visible = (text) => text.replace(/[\u200b\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
