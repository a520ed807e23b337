// What is not sent or saved yet outlives a reload, and stays in its own tab.
import { me } from "./session.js";

const prefix = () => `troupe:${location.pathname}:${me.id}:`;

/** What the browser had no room for. It lasts until the page is left. @type {Map<string, unknown>} */
const unkept = new Map();

addEventListener("beforeunload", (event) => unkept.size > 0 && event.preventDefault());

/**
 * @param {string} key
 * @param {unknown} value Undefined removes it.
 */
export function keep(key, value) {
  unkept.delete(key);
  try {
    sessionStorage.removeItem(prefix() + key);
    if (value !== undefined) sessionStorage.setItem(prefix() + key, JSON.stringify(value));
  } catch {
    if (value !== undefined) unkept.set(key, value);
  }
}

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @returns {T}
 */
export function kept(key, fallback) {
  if (unkept.has(key)) return /** @type {T} */ (unkept.get(key));
  try {
    return JSON.parse(sessionStorage.getItem(prefix() + key) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/**
 * Gives a field the text that it had, and keeps what is typed in it.
 * @param {string} key
 * @param {HTMLInputElement | HTMLTextAreaElement} input
 */
export function keepTyped(key, input) {
  input.value = kept(key, "");
  input.addEventListener("input", () => keep(key, input.value || undefined));
}
