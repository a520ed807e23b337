// The page on which a chat begins. Nothing is stored until its first message.
import { get, hasStatus, newKey, request, url } from "../api.js";
import { Composer } from "../chat/composer.js";
import { agentLink } from "../chat/header.js";
import { send } from "../chat/outbox.js";
import { utilitiesInReach, utilitySwitches } from "../chat/switches.js";
import { avatar, button, emptyState } from "../controls.js";
import { listChanged } from "../conversations.js";
import { el } from "../dom.js";
import { toast } from "../feedback.js";
import { titleFrom } from "../format.js";
import { frame, setTitle, topBar } from "../frame.js";
import { icon } from "../icons.js";
import { keep, kept } from "../keep.js";
import { me } from "../session.js";
import { persist } from "../timing.js";
import { noAgents, unknownAgent } from "./agents.js";

/** How many other agents are offered before the link to all. */
const maxOffered = 8;

/** @type {import("../main.js").Page} */
export async function startPage(signal, name) {
  /** @type {Api.Agents} */
  const { agents, default: usual } = await get("agents", signal);
  const sought = (name || usual || agents[0]?.name)?.toLowerCase();
  const agent = agents.find((other) => other.name.toLowerCase() === sought || other.id === name);
  if (!agent) {
    return frame("New chat", [], name ? emptyState("agents", unknownAgent(name), el("a", { class: "button", href: "#/agents" }, "See the agents")) : noAgents());
  }

  const slot = `switches:${agent.name}`;
  /** @type {Map<string, boolean>} */
  const switched = new Map(kept(slot, []));
  const inReach = utilitiesInReach(agents, agent.name);
  /** @type {Omit<Api.Switch, "on">[]} */
  const utilities = me.admin ? /** @type {{utilities: Api.Utility[]}} */ (await get("utilities", signal)).utilities : agent.utilities.map((name) => ({ name }));
  const showSwitches = () => switches.update(utilities.map(({ name, description }) => ({ name, description, on: switched.get(name) ?? inReach.has(name) })));
  const switches = utilitySwitches((utility, on) => {
    if (on === inReach.has(utility)) switched.delete(utility);
    else switched.set(utility, on);
    keep(slot, [...switched]);
    showSwitches();
  }, true);
  showSwitches();

  let id = "";
  /** @param {import("../chat/outbox.js").Message} [message] */
  const begin = async (message) => {
    // A switch that was kept may be that of a utility which has left the workspace since.
    const known = [...switched].filter(([name]) => utilities.some((utility) => utility.name === name));
    const made = await create({ agent: agent.name, title: message && titleFrom(message), begin: !message, switches: Object.fromEntries(known) });
    id = made.id;
    keep(slot, undefined);
    if (message) send({ ...message, conversation: id, staff: false, after: made.seq });
  };
  const open = async () => {
    await composer?.moveTo(id);
    if (!signal.aborted) location.hash = url`#/chat/${id}`;
  };
  /** @type {Composer | undefined} */
  const composer = agent.speaks_first ? undefined : new Composer("new", { send: begin, sent: open });
  composer?.update(`Message ${agent.name}`);

  const link = agentLink(agents);
  link.update(agent.name);
  setTitle("New chat");
  const page = el("div", "page", topBar(link.element, el("span", "spacer"), switches.element),
    el("div", "scroller", el("div", "column start", avatar(agent.name), el("h2", "", `Chat with ${agent.name}`),
      el("p", "hint", agent.description || "Ask anything, or drop in a file."),
      composer?.element ?? button([icon("play"), "Start the conversation"], () => begin().then(open), "primary"),
      others(agents.filter((other) => other !== agent)))));
  composer?.takeDropsOn(page);
  return page;
}

/**
 * Creates a conversation once, also if the page is reloaded before the answer.
 * @param {{agent: string, title?: string, begin: boolean, switches: Record<string, boolean>}} body
 */
async function create(body) {
  const slot = `creating:${body.agent}`;
  const key = kept(slot, newKey());
  keep(slot, key);
  /** @type {(state?: object) => Promise<Api.Standing>} */
  const post = (state) => persist(() => request("POST", "conversations", { body: { ...body, state }, key }), () => toast("The server cannot be reached. Still trying…"));
  const standing = await post({ user_time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone }).catch((error) => {
    if (hasStatus(error, 400) || hasStatus(error, 403)) return post(); // a zone that the server refuses must not stop the chat
    throw error;
  });
  keep(slot, undefined);
  listChanged();
  return standing;
}

/** @param {Api.Agent[]} agents */
function others(agents) {
  return agents.length > 0 && el("nav", { class: "others", "aria-label": "Other agents" }, el("p", "hint", "Or talk to"),
    agents.slice(0, maxOffered).map(({ name, description }) => el("a", { class: "button pill", href: url`#/new/${name}`, title: description }, avatar(name), el("span", "clip", name))),
    agents.length > maxOffered && el("a", { class: "button pill", href: "#/agents" }, "All agents"));
}
