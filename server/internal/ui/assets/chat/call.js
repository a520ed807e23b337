import { verbatim } from "../controls.js";
import { el, fill } from "../dom.js";
import { excerpt } from "../format.js";
import { icon } from "../icons.js";
import { me } from "../session.js";
import { argumentsView } from "./arguments.js";
import { CallState, waitKey } from "./call-state.js";
import { Decision } from "./decision.js";
import { filesView } from "./message.js";
import { Thread } from "./thread.js";

/** @import { Look } from "./call-state.js" */

/** A tool call, from when it is asked for until it has a result. */
export class CallCard {
  #state;
  /** The latest question that the card has shown. It stays once it is answered. @type {Decision | undefined} */
  #decision;
  /** How the work of a group's member stands. It has no events of its own. @type {Look | undefined} */
  #memberLook;
  /** @type {Thread | undefined} */
  #thread;
  /** @type {{details: HTMLDetailsElement} & Record<"card" | "summary" | "input" | "result" | "after" | "files", HTMLElement> | undefined} */
  #view;
  #unfolded = false;
  /** How many calls inside this one wait for somebody. */
  #innerWaits = 0;

  /**
   * @param {Api.Call} call
   * @param {Api.Conversation} conversation
   * @param {CallCard} [outer] The call in whose branch this one is.
   */
  constructor(call, conversation, outer) {
    this.#state = new CallState(call, { argumentsHidden: !!outer && !me.sees.results });
    this.conversation = conversation;
    this.outer = outer;
  }

  /**
   * A card for the branch in which a parallel group's member works.
   * @param {string} name
   * @param {Api.Conversation} conversation
   * @param {CallCard} [outer]
   */
  static forMember(name, conversation, outer) {
    const card = new CallCard({ id: "", name, arguments: {} }, conversation, outer);
    card.#memberLook = { tone: "running", icon: "spinner", words: "Working in parallel" };
    return card;
  }

  /** @param {boolean} done */
  finish(done) {
    this.#memberLook = done ? { tone: "good", icon: "check", words: "Worked in parallel" } : { tone: "", icon: "close", words: "Stopped" };
    this.#update();
  }

  /** The rows of the agent that works inside this call. */
  get thread() {
    if (!this.#thread) {
      this.#thread = new Thread();
      if (this.#unfolded) this.#view?.result.before(this.#thread.show());
    }
    return this.#thread;
  }

  get settled() {
    return this.#state.result !== undefined;
  }

  /** @param {Api.Event} event */
  take(event) {
    const waited = Number(!!this.#state.wait);
    this.#state.take(event);
    this.#update(event.type === "tool_wait");
    const change = Number(!!this.#state.wait) - waited;
    for (let card = this.outer; card && change; card = card.outer) {
      card.#innerWaits += change;
      card.#update();
    }
  }

  draw() {
    const summary = el("summary");
    const details = el("details", { ontoggle: () => this.#unfold() }, summary);
    const [after, files] = [el("div", "after"), el("div", "after")];
    this.#view = { card: el("div", "", details, after, files), details, summary, input: el("div", "stack"), result: el("div", "stack"), after, files };
    this.#update();
    return this.#view.card;
  }

  /** @returns {Look} */
  #look() {
    return this.#innerWaits > 0 ? { tone: "warn", icon: "shield", words: "Waiting" } : this.#memberLook ?? this.#state.look;
  }

  #update(askedAnew = false) {
    if (!this.#view) return;
    const { card, details, summary, after, files } = this.#view;
    const { call, start, result, wait, verdict } = this.#state;
    if (!wait) {
      this.#decision?.close(verdict);
    } else if (!this.#decision || askedAnew || waitKey(wait) !== waitKey(this.#decision.wait)) {
      if (after.contains(document.activeElement)) summary.focus();
      this.#decision?.close("The call has changed.");
      this.#decision = new Decision(this.conversation, wait);
      fill(after, this.#decision.element);
    }
    if (!this.#decision) fill(after, verdict && el("p", "verdict hint", verdict));
    // The answer gets the buttons.
    fill(files, filesView(result?.parts?.filter(({ menu }) => !menu), this.conversation.id));

    const look = this.#look();
    const gist = this.#state.progress || (!result && start?.text) || (this.#decision ? "" : gistOf(call.arguments));
    card.className = `call ${look.tone}`;
    fill(summary, icon(look.icon), el("b", "clip", call.name), el("span", "grow clip hint", gist), el("span", "state", look.words));
    if (this.#innerWaits > 0) details.open = true;
    if (this.#unfolded) this.#drawDetails();
  }

  #unfold() {
    if (this.#unfolded || !this.#view) return;
    this.#unfolded = true;
    this.#view.details.append(el("div", "folded stack", this.#view.input, this.#thread?.show(), this.#view.result));
    this.#drawDetails();
  }

  #drawDetails() {
    if (!this.#view || this.#memberLook) return;
    const { call, result, argumentsHidden } = this.#state;
    fill(this.#view.input, el("h3", "caption", "Arguments"), argumentsHidden ? el("p", "hint", "Only staff can see them.") : argumentsView(call));
    if (!result || !me.sees.results) return;
    fill(this.#view.result, el("h3", "caption", "Result"), result.text ? verbatim(result.text) : el("p", "hint", "No text."));
  }
}

/** @param {Api.Json} values */
function gistOf(values) {
  const all = values !== null && typeof values === "object" ? Object.values(values).flat() : [values];
  return excerpt(all.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(", "), 120);
}
