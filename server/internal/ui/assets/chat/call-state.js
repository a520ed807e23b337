import { duration } from "../format.js";
import { bySender } from "../session.js";

/** @typedef {{tone: string, icon: import("../icons.js").IconName, words: string}} Look */

/** @type {Record<string, string>} */
const outcomes = { denied: "Denied", not_run: "Not run", invalid: "Invalid call", unknown: "Outcome unknown" };

/** @type {Record<Api.Need, string>} */
export const needs = { approval: "Needs approval", staff: "Needs staff approval", credential: "Needs your sign-in", result: "Needs a result" };

/** Whether an input ends the turn that runs or waits. @param {Api.Event} event */
export const cancels = ({ type, name }) => type === "cancel" || (type === "takeover" && !!name);

/** Two waits with the same key ask a person the same question. @param {Api.Wait} wait */
export const waitKey = (wait) => JSON.stringify([wait.id, wait.needs, wait.arguments]);

/** Folds a conversation's events into what has become of one call. */
export class CallState {
  /** @type {Api.Event | undefined} */
  start;
  /** @type {Api.Event | undefined} */
  result;
  /** The last that the running tool said of how far it has got. */
  progress = "";
  /** @type {Pick<Api.Wait, "needs" | "text"> | undefined} */
  #asked;
  /** @type {Api.Event | undefined} */
  #answer;
  /** @type {Api.Event | undefined} */
  #cancel;
  /** Whether a turn has ended since the answer. */
  #passedOver = false;
  #argumentsHidden;

  /**
   * @param {Api.Call} call
   * @param {object} known
   * @param {Pick<Api.Wait, "needs" | "text">} [known.asked] What it already waits for.
   * @param {boolean} [known.argumentsHidden] Inside a branch, a user gets them only with a later event.
   */
  constructor(call, { asked, argumentsHidden = false }) {
    this.call = call;
    this.#asked = asked;
    this.#argumentsHidden = argumentsHidden;
  }

  /** @param {Api.Event} event */
  take(event) {
    const { type, call_id: id, calls, needs: need, text } = event;
    if (this.result || (id && id !== this.call.id)) return;
    const tellsArguments = type === "tool_wait" || type === "tool_start" || (type === "turn_end" && this.#argumentsHidden);
    const filled = tellsArguments && calls?.find((call) => call.id === this.call.id);
    if (filled) [this.call, this.#argumentsHidden] = [filled, false];
    if (type === "tool_wait" && need) [this.#asked, this.#answer, this.start, this.#passedOver] = [{ needs: need, text }, undefined, undefined, false];
    else if (type === "tool_start") [this.#asked, this.start] = [undefined, event];
    else if (type === "tool_progress") this.progress = text ?? "";
    else if (type === "tool_result") [this.result, this.progress] = [event, ""];
    else if (type === "decision" || type === "client_result") this.#answer ??= event;
    else if (type === "turn_end") this.#passedOver = !!this.#answer;
    else if (cancels(event)) this.#cancel ??= event;
  }

  get argumentsHidden() {
    return this.#argumentsHidden;
  }

  /** What a person is asked now, if anything. Nobody is asked about arguments that they cannot see. @returns {Api.Wait | undefined} */
  get wait() {
    if (this.#argumentsHidden) return undefined;
    return this.#asked && !this.#answer && !this.#cancel && !this.result ? { ...this.call, needs: this.#asked.needs, text: this.#asked.text } : undefined;
  }

  get #denied() {
    return this.#answer?.type === "decision" && !this.#answer.approve;
  }

  /** @returns {Look} */
  get look() {
    const { start, result, wait } = this;
    if (wait) return { tone: "warn", icon: "shield", words: needs[wait.needs] };
    if (result?.outcome) return { tone: "", icon: "close", words: outcomes[result.outcome] ?? result.outcome };
    const took = start && result ? duration(Date.parse(result.time) - Date.parse(start.time)) : "";
    if (result) return result.error ? { tone: "bad", icon: "alert", words: `Failed ${took && `after ${took}`}` } : { tone: "good", icon: "check", words: took || "Answered" };
    if (this.#denied) return { tone: "", icon: "close", words: outcomes.denied };
    if (start) return { tone: "running", icon: "spinner", words: "Running" };
    return { tone: "", icon: "more", words: this.#cancel ? "Cancelled" : !this.#answer ? "Queued" : this.#answer.approve ? "Approved" : "Answered" };
  }

  /** Says who decided what, or is empty if nobody did. */
  get verdict() {
    const [answer, cancel, outcome] = [this.#answer, this.#cancel, this.result?.outcome];
    const doubt = outcome === "unknown" ? " It may or may not have taken effect." : "";
    if (this.#denied) return `Denied${bySender(answer)}.${doubt}`;
    const answered = answer ? `${answer.approve ? "Approved" : "Answered"}${bySender(answer)}. ` : "";
    if (cancel && (outcome || !(this.start || this.result))) {
      return answered + (cancel.type === "cancel" ? `Cancelled${bySender(cancel)}.` : `Cancelled when ${cancel.name} took over.`) + doubt;
    }
    if (outcome === "denied") return `${answered}Declined, because a message was sent instead.`;
    if (answer?.approve && outcome === "invalid") return `${answered}It did not run: its tool was changed or switched off.`;
    if (answer?.approve && this.#passedOver && !this.start && !this.result) return `${answered}It runs once the calls before it are decided.`;
    return (answered.trim() + doubt).trim();
  }
}
