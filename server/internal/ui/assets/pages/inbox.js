// What waits for a person. A card keeps its place and its size, and new ones go below, so no button ever moves.
import { hasStatus, list } from "../api.js";
import { waitKey } from "../chat/call-state.js";
import { history } from "../chat/stream.js";
import { button, emptyState } from "../controls.js";
import { onListChange } from "../conversations.js";
import { el } from "../dom.js";
import { frame } from "../frame.js";
import { ignoreFailedRequest, inOrder, poll } from "../timing.js";
import { ChatCard, WaitCard } from "./inbox-cards.js";

const pageSize = 25;
/** How far down the listing a chat is sought that newer ones have pushed off its page. One request tells, in place of one for each. */
const maxSought = 1000;

/** The cards of a conversation that may still change, and how far its log has been read. */
class Watch {
  /** @type {(WaitCard | ChatCard)[]} */
  cards = [];
  #listed;

  /** @param {Api.Waiting} conversation */
  constructor(conversation) {
    this.id = conversation.id;
    this.seq = conversation.seq;
    this.#listed = JSON.stringify(conversation);
  }

  /**
   * Only the log tells what became of a call: a chat also leaves the listing while it runs, or for a later page.
   * @param {Api.Waiting | undefined} listed
   * @param {AbortSignal} signal
   */
  async catchUp(listed, signal) {
    if (listed && JSON.stringify(listed) === this.#listed) return;
    try {
      for (const event of await history(this.id, signal, this.seq)) {
        this.seq = event.seq;
        for (const card of this.cards) card.take(event);
      }
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      this.seq = Infinity;
      for (const card of this.cards) card.end("This chat has been deleted.");
    }
    this.#listed = JSON.stringify(listed);
    this.cards = this.cards.filter((card) => !card.ended);
  }

  /**
   * Returns a card for each wait that has none.
   * @param {Api.Waiting} listed
   * @param {AbortSignal} signal
   * @returns {(WaitCard | ChatCard)[]}
   */
  add(listed, signal) {
    if (listed.seq < this.seq) return []; // the log has gone on since it was listed
    const open = this.cards.filter((card) => card.open).map(({ key }) => key);
    const added = listed.waiting.length > 0
      ? listed.waiting.filter((wait) => !open.includes(waitKey(wait))).map((wait) => new WaitCard(listed, wait))
      : this.cards.length === 0 ? [new ChatCard(listed, signal)] : [];
    this.cards.push(...added);
    return added;
  }
}

/** @type {import("../main.js").Page} */
export async function inboxPage(signal) {
  let count = pageSize;
  /** @type {Map<string, Watch>} */
  const watches = new Map();
  /** @type {(WaitCard | ChatCard)[]} */
  let shown = [];
  const next = inOrder();
  const cards = el("div", "stack roomy");
  const none = emptyState("inbox", "Nothing is waiting", "When an agent needs an approval before it uses a tool, the request appears here.");
  const more = button("Show more", () => ((count += pageSize), look()));
  const inbox = el("div", "inbox stack roomy", cards, none, more);
  const clear = button("Clear decided", () => {
    for (const card of shown) if (!card.open) card.element.remove();
    shown = shown.filter((card) => card.open);
    inbox.style.minHeight = "";
    clear.hidden = true;
    inbox.closest("main")?.focus();
  }, "small");

  const look = () => next(async () => {
    /** @type {Api.Listing<Api.Waiting>} */
    const page = await list("waiting?", count);
    // If the page got shorter while it is scrolled to its end, all of it would slide down.
    inbox.style.minHeight = `${inbox.getBoundingClientRect().height}px`;
    const listed = new Map(page.conversations.map((conversation) => [conversation.id, conversation]));
    const pushedOff = page.next && [...watches.keys()].some((id) => !listed.has(id));
    /** @type {Api.Conversation[]} */
    const all = pushedOff ? (await list("conversations?status=waiting", maxSought)).conversations : [];
    const unchanged = (/** @type {Watch} */ watch) => all.some(({ id, seq }) => id === watch.id && seq === watch.seq);
    await Promise.all([...watches.values()].map((watch) => unchanged(watch) || watch.catchUp(listed.get(watch.id), signal)));
    const room = count - [...watches.values()].filter((watch) => watch.cards.length > 0).length;
    const unwatched = page.conversations.filter(({ id }) => !watches.has(id));
    for (const conversation of unwatched.slice(0, Math.max(room, 0))) watches.set(conversation.id, new Watch(conversation));
    const added = page.conversations.flatMap((conversation) => watches.get(conversation.id)?.add(conversation, signal) ?? []);
    for (const watch of watches.values()) if (watch.cards.length === 0) watches.delete(watch.id);
    shown.push(...added);
    cards.append(...added.map((card) => card.element));
    more.hidden = !page.next && unwatched.length <= room;
    none.hidden = !more.hidden || shown.some((card) => card.open);
    clear.hidden = shown.every((card) => card.open);
  });
  const lost = el("span", { class: "connection clip", role: "status" });
  await look();
  poll(3000, signal, () => look().then(() => lost.replaceChildren(), (error) => {
    lost.textContent = "Connection lost. These cards may be out of date.";
    throw error;
  }));
  onListChange(() => look().catch(ignoreFailedRequest), signal);
  return frame("Inbox", [lost, clear], inbox);
}
