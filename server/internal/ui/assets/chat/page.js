// A conversation: its events go in here, and out to the parts that show them.
import { get, request, url } from "../api.js";
import { button, iconButton } from "../controls.js";
import { listChanged, onListChange, takeOver } from "../conversations.js";
import { el, fill, oncePerFrame } from "../dom.js";
import { announce } from "../feedback.js";
import { titleOf } from "../format.js";
import { setTitle, topBar } from "../frame.js";
import { icon } from "../icons.js";
import { me } from "../session.js";
import { ignoreFailedRequest, inOrder } from "../timing.js";
import { Composer } from "./composer.js";
import { GuidePanel } from "./guide.js";
import { agentLink, chatMenu } from "./header.js";
import { Inspector } from "./inspector.js";
import { lettersFor, onOutboxChange, send } from "./outbox.js";
import { fitsBeside, SidePanel } from "./panel.js";
import { showPending } from "./pending.js";
import { followEnd } from "./scroll.js";
import { follow, history } from "./stream.js";
import { utilitiesInReach, utilitySwitches } from "./switches.js";
import { Transcript } from "./transcript.js";

/** After these the server is asked again where the conversation stands. */
const turningPoints = ["turn_start", "turn_end", "route", "speaker", "switch", "takeover"];

/** @type {import("../main.js").Page} */
export async function chatPage(signal, id) {
  /** @type {[Api.Standing, Api.Agents]} */
  const [standing, { agents }] = await Promise.all([get(url`conversations/${id}`, signal), get("agents", signal)]);
  return new Chat(standing, await history(id, signal), agents, signal).element;
}

class Chat {
  /** The stored events, of which the first has seq 1. @type {Api.Event[]} */
  #log = [];
  #standing;
  #turnOpen = false;
  /** Who has taken the conversation over. */
  #staff = "";
  /** The runner's latest word on a retry or the like. */
  #notice = "";
  #refusal = "";
  #guideOffered = false;

  #title = el("span", "chat-title clip hint wide-only");
  #switches = utilitySwitches((name, on) => this.#ask("PATCH", { switches: { [name]: on } }), me.admin);
  #panel = new SidePanel();
  #guide = new GuidePanel();
  #pending = el("div", "rows");
  #activity = el("p", "activity");
  #connection = el("p", { class: "connection", role: "status" });
  #banner = el("div", "banner");
  #bannerText = "";
  #declines = el("p", "declines hint", "A call is waiting. Sending a message declines it, even if the message says yes.");

  /** What has been switched in this chat, by its name in lower case. @type {Map<string, boolean>} */
  #switched = new Map();

  #agents;
  #agent;
  #transcript;
  #inspector;
  #composer;
  #guideTab;
  #next = inOrder();
  #drawSoon = oncePerFrame(() => this.#draw());
  #refreshSoon = oncePerFrame(() => this.#ask("GET").catch(ignoreFailedRequest));

  /**
   * @param {Api.Standing} standing
   * @param {Api.Event[]} events
   * @param {Api.Agent[]} agents Those that the reader may start.
   * @param {AbortSignal} signal
   */
  constructor(standing, events, agents, signal) {
    const { id } = standing;
    this.signal = signal;
    this.#standing = standing;
    this.#agents = agents;
    this.#agent = agentLink(agents);
    this.#transcript = new Transcript(standing, (text) => {
      send({ text, files: [], conversation: id, staff: false, after: this.#log.length });
      toEnd();
    });
    this.#inspector = new Inspector(id, this.#log);
    for (const event of events) this.#take(event);

    const { scroller, jump, toEnd } = followEnd(el("div", "column", this.#transcript.thread.show(), this.#pending, this.#activity), signal);
    this.#transcript.thread.extendIn(scroller, signal);
    this.#composer = new Composer(id, {
      send: (message) => {
        send({ ...message, conversation: id, staff: this.#speaksAsStaff, after: this.#log.length });
        toEnd();
      },
      stop: () => request("POST", url`conversations/${id}/cancel`),
    });
    /** @type {import("./panel.js").Tab} */
    const inspectorTab = { title: "Inspector", content: this.#inspector, opener: iconButton("inspect", "Inspector", () => this.#panel.toggle(inspectorTab)) };
    /** @type {import("./panel.js").Tab} */
    const guideTab = { title: "Progress", content: this.#guide, opener: button("", () => this.#panel.toggle(guideTab), "pill") };
    this.#guideTab = guideTab;
    const chat = el("div", "page chat",
      topBar(this.#agent.element, this.#title, el("span", "spacer"), guideTab.opener, this.#switches.element, me.admin && inspectorTab.opener, chatMenu(() => this.#standing)),
      this.#connection, scroller, el("div", "column dock", jump, this.#banner, this.#declines, this.#composer.element));
    this.#composer.takeDropsOn(chat);
    this.element = el("div", "split", chat, this.#panel.element);

    this.#showStanding(standing);
    if (standing.seq < this.#log.length) this.#refreshSoon();
    onListChange(this.#refreshSoon, signal);
    onOutboxChange(this.#drawSoon, signal);
    this.#follow();
  }

  get #speaksAsStaff() {
    return me.admin && this.#staff !== "";
  }

  #follow() {
    follow(this.#standing.id, this.#log.length, this.signal, {
      event: (event) => {
        this.#take(event);
        this.#react(event);
      },
      connected: () => {
        this.#connection.replaceChildren();
        this.#transcript.dropDrafts();
      },
      lost: () => fill(this.#connection, icon("spinner"), "Connection lost. Reconnecting…"),
      refused: (error) => {
        this.#connection.replaceChildren();
        this.#refusal = error.status === 404 ? "This chat has been deleted." : error.message;
        this.#drawSoon();
      },
    });
  }

  /** @param {Api.Event} event */
  #take(event) {
    this.#transcript.take(event);
    if (!event.seq) return;
    this.#log.push(event);
    this.#inspector.take(event);
    if (event.type.startsWith("turn_")) this.#turnOpen = event.type !== "turn_end";
    if (event.type === "takeover") this.#staff = event.name ?? "";
    for (const [name, on] of Object.entries(event.switches ?? {})) this.#switched.set(name.toLowerCase(), on);
    if (event.type === "guide" && !event.path?.includes("#")) this.#guide.take(/** @type {Api.Progress} */ (event));
  }

  /** Does what only an event that has just happened calls for. @param {Api.Event} event */
  #react({ type, seq, role, agent, path, text = "", state, status }) {
    const notice = type === "notice" && !seq ? text : "";
    if (seq || notice !== this.#notice) this.#drawSoon();
    this.#notice = notice;
    if (type === "turn_start" || type === "turn_end") listChanged();
    if (state || role === "user" || turningPoints.includes(type)) this.#refreshSoon();
    if (type === "message" && role === "assistant" && text && !path?.includes("#")) announce(`${agent}: ${text}`);
    if (type === "notice" && seq) announce(text);
    if (type === "tool_wait") announce("A tool call is waiting for a decision.");
    if (status === "failed") announce(`No answer. ${text}`);
  }

  /**
   * Reads or changes where the conversation stands.
   * @param {"GET" | "PATCH"} method
   * @param {object} [body]
   */
  #ask(method, body) {
    return this.#next(async () => this.#showStanding(await request(method, url`conversations/${this.#standing.id}`, { body, signal: this.signal })));
  }

  /** @param {Api.Standing} standing */
  #showStanding(standing) {
    this.#standing = standing;
    setTitle(titleOf(standing));
    this.#title.textContent = standing.title ?? "";
    this.#agent.update(standing.active_agent);
    const inReach = utilitiesInReach(this.#agents, standing.agent);
    const elsewhere = (/** @type {string} */ name) => inReach.has(name) && !this.#switched.has(name.toLowerCase());
    this.#switches.update(standing.utilities.map((utility) => ({ ...utility, on: utility.on || elsewhere(utility.name) })));
    this.#inspector.showState(standing.state);
    this.#draw();
  }

  #draw() {
    const { id, active_agent: agent, status, seq, waiting } = this.#standing;
    const working = !this.#staff && !this.#refusal && (this.#turnOpen || (status === "running" && seq >= this.#log.length));
    this.#activity.hidden = !working;
    this.#activity.textContent = this.#notice || (this.#turnOpen ? `${agent} is working` : `Waiting for ${agent}`);
    this.#composer.update(this.#speaksAsStaff ? "Reply to the user" : this.#staff ? "Message staff" : `Message ${agent}`, working);
    const letters = lettersFor(id, this.#log);
    showPending(this.#pending, letters, (message) => this.#composer.restore(message));
    this.#drawBanner();
    this.#transcript.offer.pause(this.#speaksAsStaff || !!this.#composer.element.hidden || letters.some(({ refusal }) => !refusal));
    this.#declines.hidden = working || this.#composer.element.hidden || waiting.length === 0 || waiting.some(({ needs }) => needs === "staff");

    const { opener } = this.#guideTab;
    opener.hidden = !this.#guide.progress;
    if (opener.textContent !== this.#guide.summary) fill(opener, icon("form"), el("span", "wide-only", this.#guide.summary));
    opener.ariaLabel = `Progress: ${this.#guide.summary}`;
    if (this.#guide.progress && !this.#guideOffered && !this.#panel.tab && fitsBeside()) this.#panel.open(this.#guideTab);
    this.#guideOffered = !!this.#guide.progress;
    this.#panel.tab?.content.update();
  }

  /** Says why a message would not get the usual answer, or not be the writer's own. */
  #drawBanner() {
    const { id, agent, owner, state } = this.#standing;
    const ended = !!this.#guide.progress?.ended && !this.#guide.progress.path;
    const takenOver = this.#speaksAsStaff ? "The agent is paused. You are answering in its place." : this.#staff && "You are talking to a member of staff.";
    const visiting = owner && owner !== me.id ? `This is ${state?.user_name || state?.user_email || owner}'s chat. What you send goes in their name, unless you take over.` : "";
    const text = this.#refusal || takenOver || (ended ? `This conversation is finished${this.#guide.incomplete ? ", but its form lacks required answers" : ""}.` : visiting);
    this.#composer.element.hidden = !!this.#refusal || (ended && !this.#staff);
    if (text === this.#bannerText) return;
    this.#bannerText = text;
    announce(text);
    const action = this.#composer.element.hidden
      ? el("a", { class: "button small", href: this.#agents.some(({ name }) => name === agent) ? url`#/new/${agent}` : "#/" }, "Start another")
      : me.admin && (this.#staff ? button("Hand back", () => request("DELETE", url`conversations/${id}/takeover`), "small") : button("Take over", () => takeOver(id), "small"));
    fill(this.#banner, text ? [el("span", "grow", text), action] : []);
  }
}
