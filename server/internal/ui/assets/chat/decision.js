// A call that waits for a person, in a chat or in the inbox.
import { hasStatus, request, url } from "../api.js";
import { checkRow, field } from "../controls.js";
import { listChanged } from "../conversations.js";
import { formDialog } from "../dialog.js";
import { el, fill } from "../dom.js";
import { titleOf } from "../format.js";
import { icon } from "../icons.js";
import { keep, keepTyped } from "../keep.js";
import { me } from "../session.js";
import { steadyButton } from "../steady.js";
import { argumentsView } from "./arguments.js";

/** One question about a call. What it shows never changes, and the verdict takes just the room that the buttons had. */
export class Decision {
  #conversation;
  #actions = el("div", "actions");
  #verdict = el("p", { class: "verdict hint", tabindex: -1 });

  /**
   * @param {Api.Conversation} conversation
   * @param {Api.Wait} wait
   */
  constructor(conversation, wait) {
    this.#conversation = conversation;
    this.wait = wait;
    const forOthers = wait.needs === "staff" && (!me.admin || (me.id !== "" && me.id === conversation.owner));
    const who = me.admin ? "This is your own chat, so another admin must decide." : "A member of staff will decide on this.";
    this.element = el("div", { class: "decision stack", role: "group", "aria-label": `Decide on ${wait.name}` },
      wait.text && el("p", "notice warn plain", wait.text), argumentsView(wait),
      forOthers && el("p", "hint until-decided", `${who} Until then, the agent answers no messages.`), this.#actions);
    fill(this.#actions, forOthers ? steadyButton("Withdraw", () => this.#post("cancel", undefined, "Cancelled.")) : [
      steadyButton("Deny", () => this.#askForReason()),
      wait.needs === "result"
        ? steadyButton("Give the result", () => this.#askForResult(), "primary")
        : steadyButton([icon("check"), "Approve"], () => this.#answer({ approve: true }, "Approved."), "primary"),
    ]);
  }

  get closed() {
    return this.#actions.contains(this.#verdict);
  }

  /** Puts words in the place of the buttons, for good. @param {string} verdict */
  close(verdict) {
    this.#verdict.title = this.#verdict.textContent = verdict || "This does not wait any more.";
    if (this.closed) return;
    const focused = this.#actions.contains(document.activeElement);
    this.element.classList.replace("decision", "decided");
    fill(this.#actions, this.#verdict);
    if (focused) this.#verdict.focus({ preventScroll: true });
  }

  /**
   * @param {string} route
   * @param {object | undefined} body
   * @param {string} verdict It stands until the log tells more.
   */
  async #post(route, body, verdict) {
    if (this.closed) throw new Error(`Nothing was sent, because this was settled meanwhile. ${this.#verdict.textContent}`);
    try {
      await request("POST", url`conversations/${this.#conversation.id}/` + route, { body });
      if (!this.closed) this.close(verdict);
    } catch (error) {
      throw hasStatus(error, 409) ? new Error("That changed nothing, because this was settled meanwhile. Its card says how.") : error;
    } finally {
      listChanged();
    }
  }

  /**
   * @param {{approve: boolean, reason?: string} | {result: string, error: boolean}} body
   * @param {string} verdict
   */
  #answer(body, verdict) {
    return this.#post(url`calls/${this.wait.id}`, body, verdict);
  }

  #askForReason() {
    const reason = el("input", { autofocus: true });
    this.#ask({ title: `Deny ${this.wait.name}?`, action: "Deny" }, reason, [field("Reason", reason, "Optional. The agent is told.")],
      () => this.#answer({ approve: false, reason: reason.value.trim() }, "Denied."));
  }

  #askForResult() {
    const result = el("textarea", { rows: 5, autofocus: true });
    let error = false;
    this.#ask({ title: `Result of ${this.wait.name}`, action: "Send" }, result, [
      field("Result", result, "This tool has no code on the server. The agent gets what you write."),
      checkRow({ name: "It failed", description: "The agent reads your text as the reason.", on: false }, (on) => (error = on)),
    ], () => this.#answer({ result: result.value, error }, "Answered."));
  }

  /**
   * Opens a form that names the chat and the arguments, since it covers the card.
   * @param {{title: string, action: string}} words
   * @param {HTMLInputElement | HTMLTextAreaElement} input What is typed in it is kept until it is sent.
   * @param {HTMLElement[]} fields
   * @param {() => Promise<void>} submit
   */
  #ask(words, input, fields, submit) {
    const key = `${words.action}:${this.#conversation.id}:${this.wait.id}`;
    keepTyped(key, input);
    const about = [el("p", "hint clip", titleOf(this.#conversation)), argumentsView(this.wait)];
    formDialog(words, [...about, ...fields], () => submit().then(() => keep(key, undefined)))
      .addEventListener("close", () => this.#verdict.focus({ preventScroll: true }));
  }
}
