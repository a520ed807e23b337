import { ApiError, get, parse, url } from "../api.js";
import { backoff, pause } from "../timing.js";

/** A connection can die without a sign, so one that is silent for this long is replaced. */
const maxSilence = 45_000;

/**
 * @typedef {object} Listener
 * @property {(event: Api.Event) => void} event Gets each stored event once, and deltas.
 * @property {() => void} connected The drafts so far will be sent again.
 * @property {() => void} lost
 * @property {(error: ApiError) => void} refused The stream is over.
 */

/**
 * Reads all the events that a conversation has now, or those after a seq.
 * @param {string} id
 * @param {AbortSignal} signal
 */
export async function history(id, signal, after = 0) {
  /** @type {Api.Event[]} */
  const events = [];
  for (let more = true; more; ) {
    /** @type {{events: Api.Event[], more: boolean}} */
    const page = await get(url`conversations/${id}/events?after=${events.at(-1)?.seq ?? after}`, signal);
    events.push(...page.events);
    more = page.more;
  }
  return events;
}

/**
 * Follows a conversation until signal is aborted. It reconnects by itself, because a browser
 * gives up on an error status. A hidden tab lets go, because a browser allows a host six connections.
 * @param {string} id
 * @param {number} after
 * @param {AbortSignal} signal
 * @param {Listener} listener
 */
export async function follow(id, after, signal, listener) {
  let failures = 0;

  /** @returns {Promise<boolean>} Whether it ended in a failure. */
  const connect = () => new Promise((resolve) => {
    const source = new EventSource(url`api/conversations/${id}/events?after=${after}`);
    const over = new AbortController();
    let silence = 0;
    const end = (failed = false) => {
      source.close();
      over.abort();
      clearTimeout(silence);
      resolve(failed);
    };
    const heard = () => {
      clearTimeout(silence);
      silence = setTimeout(() => end(), maxSilence);
    };
    heard();
    source.onopen = () => {
      failures = 0;
      listener.connected();
    };
    source.onmessage = ({ data }) => {
      heard();
      /** @type {Api.Event} */
      const event = parse(data);
      after = event.seq || after;
      listener.event(event);
    };
    source.onerror = () => end(true);
    signal.addEventListener("abort", () => end(), over);
    document.addEventListener("visibilitychange", () => end(), over);
    addEventListener("online", () => end(), over);
  });

  while (!signal.aborted) {
    if (document.hidden) {
      await pause(maxSilence);
    } else if (await connect()) {
      listener.lost();
      await pause(backoff(failures++));
      // An EventSource does not tell why it failed.
      const error = await get(url`conversations/${id}/events?after=${after}&limit=1`, signal).catch((failure) => failure);
      if (error instanceof ApiError && !error.passing && error.status !== 429) return listener.refused(error);
    }
  }
}
