import { el } from "../dom.js";
import { capitalized } from "../format.js";
import { bySender } from "../session.js";
import { cancels } from "./call-state.js";
import { CallCard } from "./call.js";
import { Offer } from "./menu.js";
import { agentMessage, note, userMessage } from "./message.js";
import { Thread } from "./thread.js";

/** The calls by which guides and routers work. Their effects are shown, and the inspector has the calls. */
const plumbing = ["take_turn", "route_to_agent", "fallback_to_router"];

/** The variables that the server sets from a user's token, and the one that the page sets. */
const identity = ["user_id", "user_name", "user_email", "user_time_zone"];

/** Why a reply is not whole. @type {Record<string, string | undefined>} */
const finishes = {
  length: "This reply was cut off, because it reached the model's output limit.",
  filtered: "The model's provider refused this reply, or cut it short.",
};

/** Folds events into the rows of a chat. An event adds a row or changes a card, and touches nothing else. */
export class Transcript {
  thread = new Thread();
  #conversation;
  /** @type {Map<string, CallCard>} */
  #cards = new Map();
  /** Those without a result. @type {Set<CallCard>} */
  #unsettled = new Set();
  /** The cards of a parallel group's members in this turn, by path. @type {Map<string, CallCard>} */
  #members = new Map();
  /** The threads that may have drafts. @type {Set<Thread>} */
  #writing = new Set();
  /** Whom each router has handed the conversation to, by its path. @type {Map<string, string>} */
  #holders = new Map();
  #staff = "";
  /** The input that is ending this turn. @type {Api.Event | undefined} */
  #cancel;
  /** The finish that a reply of this turn is marked with, so that the turn's end need not repeat it. */
  #marked = "";
  #reply;

  /**
   * @param {Api.Conversation} conversation
   * @param {(text: string) => void} reply Sends the reply of a button.
   */
  constructor(conversation, reply) {
    this.#conversation = conversation;
    this.#reply = reply;
    this.offer = new Offer(reply);
  }

  dropDrafts() {
    for (const thread of this.#writing) thread.dropDrafts();
    this.#writing.clear();
  }

  /** @param {Api.Event} event */
  take(event) {
    const { type, path = "", name = "", text } = event;
    if (type === "notice") return event.seq && text ? this.thread.add(() => note("info", capitalized(text))) : undefined;
    if (event.call_id) return this.#cards.get(event.call_id)?.take(event);
    if (cancels(event)) this.#cancel = event;
    if (cancels(event) || type === "turn_end") this.#tellUnsettled(event);
    const branch = this.#branchOf(path);
    const thread = branch?.thread ?? this.thread;
    switch (type) {
      case "delta":
        this.#writing.add(thread);
        return thread.write(event);
      case "reset":
        return thread.dropDraft(path);
      case "message":
        return this.#takeMessage(event, thread, branch);
      case "turn_resume":
        return this.dropDrafts();
      case "turn_end":
        return this.#endTurn(event);
      case "route":
        return this.#handOver(event, thread);
      case "takeover":
        this.#staff = name;
        return thread.add(() => note("person", name ? `${capitalized(name)} took over from the agent` : "Handed back to the agent"));
      case "switch":
        return thread.add(() => note("tools", Object.entries(event.switches ?? {}).map(([utility, on]) => `${utility} switched ${on ? "on" : "off"}`).join(", "), bySender(event)));
      case "state":
        return this.#noteState(event);
      case "summary":
        return thread.add(() => note("file", "The agent now works from a summary of the earlier messages"));
      case "question":
        return thread.add(() => note("person", text || "Your turn"));
    }
  }

  /** @param {Api.Event} event */
  #tellUnsettled(event) {
    for (const card of this.#unsettled) {
      if (card.settled) this.#unsettled.delete(card);
      else card.take(event);
    }
  }

  /**
   * Returns the card of the innermost branch on a path.
   * @param {string} path
   * @returns {CallCard | undefined}
   */
  #branchOf(path) {
    const start = path.lastIndexOf("/#");
    if (start < 0) return undefined;
    const [id, member = ""] = path.slice(start + "/#".length).split("/").map(decodeURIComponent);
    const key = `${path.slice(0, start)}/#${id}`;
    const call = this.#cards.get(id); // an old call's id may be a member's number
    let card = call && !call.settled ? call : this.#members.get(key);
    if (!card) {
      const outer = this.#branchOf(path.slice(0, start));
      const made = (card = CallCard.forMember(member, this.#conversation, outer));
      this.#members.set(key, made);
      (outer?.thread ?? this.thread).add(() => made.draw());
    }
    return card;
  }

  /**
   * @param {Api.Event} event
   * @param {Thread} thread
   * @param {CallCard} [branch]
   */
  #takeMessage(event, thread, branch) {
    const { id, owner } = this.#conversation;
    if (event.role === "user") {
      this.offer.close(event.text ?? "");
      this.offer = new Offer(this.#reply);
      const byOther = !!owner && !!event._troupe?.by && event._troupe.by !== owner;
      thread.add(() => userMessage(event.text, event.parts, id, byOther ? `Sent${bySender(event)}` : ""));
      return this.#noteState(event);
    }
    const speaker = event.path === "staff" ? capitalized(this.#staff || "staff") : event.agent;
    const calls = event.calls?.filter((call) => !plumbing.includes(call.name)) ?? [];
    thread.settleDraft(event);
    const offer = branch ? undefined : this.offer;
    if (event.text || event.reasoning || event.parts) thread.add(() => agentMessage(event, id, offer), speaker);
    const marked = this.#markFinish(thread, event._troupe?.finish);
    if (!branch) this.#marked = marked;
    for (const call of calls) {
      const card = new CallCard(call, this.#conversation, branch);
      this.#cards.set(call.id, card);
      this.#unsettled.add(card);
      thread.add(() => card.draw(), speaker);
    }
  }

  /** Says who set which variables. The inspector has their values. @param {Api.Event} input */
  #noteState(input) {
    const changes = Object.entries(input.state ?? {}).filter(([key]) => !identity.includes(key)).map(([key, value]) => `${key} ${value ? "set" : "removed"}`);
    if (changes.length > 0 && bySender(input)) this.thread.add(() => note("edit", changes.join(", "), bySender(input)));
  }

  /**
   * Says why a reply ended early, and returns the finish if it did.
   * @param {Thread} thread
   */
  #markFinish(thread, finish = "") {
    const words = finish === "stopped" ? `Stopped${bySender(this.#cancel)} before the reply was complete.` : finishes[finish];
    if (words) thread.add(() => note(finish === "stopped" ? "stop" : "info", words));
    return words ? finish : "";
  }

  /** @param {Api.Event} end */
  #endTurn({ status, text, _troupe: { finish } = {} }) {
    const [marked, stopped] = [this.#marked, `Stopped${bySender(this.#cancel)}.`];
    this.dropDrafts();
    this.#marked = "";
    if (status === "waiting" && !this.#staff) return;
    this.#cancel = undefined;
    for (const card of this.#members.values()) card.finish(status === "done");
    this.#members.clear();
    if (finish !== marked && finish !== "stopped") this.#markFinish(this.thread, finish);
    if (status === "cancelled" && marked !== "stopped" && !this.#staff) this.thread.add(() => note("stop", stopped));
    if (status === "failed") this.thread.add(() => note("alert", el("b", "", "No answer. "), text));
  }

  /**
   * @param {Api.Event} move
   * @param {Thread} thread
   */
  #handOver({ path = "", agent, name = "", text, chosen_by }, thread) {
    if (name === (this.#holders.get(path) ?? "")) return;
    this.#holders.set(path, name);
    thread.add(() => note("handover", name ? "Handed to " : "Back with ", el("b", "", name || agent), text && ` · ${text}`, chosen_by === "model" && " · chosen by the model"));
  }
}
