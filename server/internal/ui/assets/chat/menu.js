// The buttons that an agent offers with a message.
import { el } from "../dom.js";
import { outsideLink } from "../markdown/render.js";

/** @param {Api.Button} button */
const replyOf = ({ label, reply }) => reply || label;

/** The menus that wait for the user's next message. */
export class Offer {
  /** The message that closed the offer. @type {string | undefined} */
  #answer;
  /** Set while no reply can be sent. */
  #paused = false;
  /** Each brings a menu that is drawn up to date. @type {(() => void)[]} */
  #updates = [];
  #send;

  /** @param {(text: string) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {string} answer */
  close(answer) {
    this.#answer = answer;
    for (const update of this.#updates) update();
  }

  /** @param {boolean} paused */
  pause(paused) {
    if (paused === this.#paused) return;
    this.#paused = paused;
    for (const update of this.#updates) update();
  }

  get #inert() {
    return this.#paused || this.#answer !== undefined;
  }

  /** @param {string} text */
  #reply(text) {
    if (this.#inert || !text) return;
    this.pause(true);
    this.#send(text);
  }

  /** @param {Api.Menu} menu */
  draw({ title, text, buttons = [], multiple }) {
    /** @type {Set<Api.Button>} */
    const ticked = new Set();
    /** @param {Api.Button} button */
    const press = (button) => {
      if (!multiple) return this.#reply(replyOf(button));
      if (!this.#inert && !ticked.delete(button)) ticked.add(button);
      update();
    };
    const controls = new Map(buttons.filter(({ url }) => !url).map((button) =>
      [button, el("button", { type: "button", class: "button", dir: "auto", title: button.reply, onclick: () => press(button) }, button.label)]));
    const submit = multiple && el("button", {
      type: "button", class: "button primary", onclick: () => this.#reply(buttons.filter((button) => ticked.has(button)).map(replyOf).join(", ")),
    }, "Send choices");
    // To disable a button instead would take the focus from it.
    const update = () => {
      for (const [button, control] of controls) {
        const answered = multiple ? `, ${this.#answer}, `.includes(`, ${replyOf(button)}, `) : this.#answer === replyOf(button);
        const chosen = this.#answer === undefined ? ticked.has(button) : answered;
        control.ariaDisabled = this.#inert ? "true" : null;
        control.ariaPressed = multiple || chosen ? String(chosen) : null;
      }
      if (submit) submit.ariaDisabled = this.#inert || ticked.size === 0 ? "true" : null;
    };
    this.#updates.push(update);
    update();
    return el("div", { class: title || text ? "offer boxed" : "offer", role: "group", "aria-label": title || "Choices" },
      title && el("b", "plain", title), text && el("p", "plain", text),
      buttons.length > 0 && el("div", "buttons", buttons.map((button) => controls.get(button) ?? link(button)), submit));
  }
}

/** An address that the page does not open is shown as text. @param {Api.Button} button */
function link({ label, url = "" }) {
  const element = outsideLink(url);
  const opens = element instanceof HTMLAnchorElement;
  element.className = opens ? "button link" : "plain hint";
  element.append(opens || label === url ? label : `${label}: ${url}`);
  return element;
}
