// The cards of the inbox. One is open while it asks for something, and has ended once no event can change it.
import { url } from "../api.js";
import { CallState, cancels, waitKey } from "../chat/call-state.js";
import { Decision } from "../chat/decision.js";
import { history } from "../chat/stream.js";
import { avatar, badge } from "../controls.js";
import { takeOver } from "../conversations.js";
import { el, fill } from "../dom.js";
import { excerpt, shortTime, titleOf } from "../format.js";
import { icon } from "../icons.js";
import { me } from "../session.js";
import { steadyButton } from "../steady.js";
import { ignoreFailedRequest } from "../timing.js";

/** Among how many of a taken-over chat's latest events its last message is sought. */
const lookBack = 10;

/**
 * @param {Api.Waiting} conversation
 * @param {HTMLElement} body
 */
function card(conversation, body) {
  const { id, agent, owner, updated, taken_over_by: staff } = conversation;
  const href = url`#/chat/${id}`;
  return el("article", "card stack",
    el("div", "line", avatar(agent),
      el("div", "grow", el("h2", "clip", el("a", { href }, titleOf(conversation))), el("p", "hint clip", [agent, me.admin && owner, shortTime(updated)].filter(Boolean).join(" · "))),
      me.admin && !staff && steadyButton("Take over", () => takeOver(id, () => (location.hash = href)), "small until-decided")),
    body);
}

/** One wait of one call. If the call waits again, that is another card. */
export class WaitCard {
  ended = false;
  #state;
  #decision;
  #head = el("div", "head");
  #call;

  /**
   * @param {Api.Waiting} conversation
   * @param {Api.Wait} wait
   */
  constructor(conversation, wait) {
    this.key = waitKey(wait);
    this.#state = new CallState(wait, { asked: wait });
    this.#decision = new Decision(conversation, wait);
    this.#call = el("div", "", this.#head, el("div", "after", this.#decision.element));
    this.element = card(conversation, this.#call);
    this.#drawHead(this.#state.look);
  }

  get open() {
    return !this.#decision.closed;
  }

  /** @param {Api.Event} event */
  take(event) {
    if (this.ended) return;
    const { wait: before, verdict } = this.#state;
    this.#state.take(event);
    const { wait, result, look } = this.#state;
    if (wait && (!before || waitKey(wait) !== this.key)) return this.end(`${verdict} It asks again, in a card below.`.trim());
    if (wait) return;
    this.#decision.close(this.#state.verdict);
    this.#drawHead(look);
    this.ended = !!result;
  }

  /** @param {string} reason */
  end(reason) {
    if (this.ended) return;
    this.ended = true;
    this.#decision.close(reason);
    this.#drawHead({ tone: "", icon: "more", words: "" });
  }

  /** @param {import("../chat/call-state.js").Look} look */
  #drawHead(look) {
    this.#call.className = `call ${look.tone}`;
    fill(this.#head, icon(look.icon), el("b", "grow clip", this.#state.call.name), el("span", "state", look.words));
  }
}

/** A chat that waits for no call, but for staff who have taken it over, or for a message. */
export class ChatCard {
  key = "";
  ended = false;
  #staff;
  #status = el("p", "clip");
  /** @type {Api.Event | undefined} */
  #lastMessage;

  /**
   * @param {Api.Waiting} conversation
   * @param {AbortSignal} signal
   */
  constructor(conversation, signal) {
    this.#staff = conversation.taken_over_by;
    this.element = card(conversation, this.#status);
    this.#draw();
    if (!this.#staff || !me.admin) return;
    history(conversation.id, signal, Math.max(conversation.seq - lookBack, 0))
      .then((events) => events.filter(({ type }) => type === "message").forEach((message) => this.take(message)), ignoreFailedRequest);
  }

  get open() {
    return !this.ended;
  }

  /** @param {Api.Event} event */
  take(event) {
    if (this.ended) return;
    if (!this.#staff) return event.type === "turn_start" || cancels(event) ? this.end("This does not wait any more.") : undefined;
    if (event.type === "takeover" && !event.name) return this.end("Handed back to the agent.");
    if (event.type === "takeover") this.#staff = event.name;
    if (event.type === "message" && event.seq > (this.#lastMessage?.seq ?? 0)) this.#lastMessage = event;
    this.#draw();
  }

  #draw() {
    const { role, text = "" } = this.#lastMessage ?? {};
    fill(this.#status, this.#staff ? badge(`Taken over by ${this.#staff}`, "accent") : badge("Waiting for a message"),
      me.admin && role === "user" && [" ", badge("Needs an answer", "warn"), ` ${excerpt(text, 120)}`]);
  }

  /** @param {string} reason */
  end(reason) {
    this.ended = true;
    this.#status.classList.add("decided");
    fill(this.#status, badge(reason));
  }
}
