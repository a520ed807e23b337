import { get, request, url } from "../api.js";
import { avatar, badge, button, emptyState, field } from "../controls.js";
import { formDialog } from "../dialog.js";
import { el, sync } from "../dom.js";
import { plural } from "../format.js";
import { frame } from "../frame.js";
import { icon } from "../icons.js";
import { keep, keepTyped } from "../keep.js";
import { getProblems, problemView } from "../problems.js";
import { me } from "../session.js";
import { poll } from "../timing.js";

/** @type {Record<string, string>} */
const kinds = { router: "Router", group: "Group", guide: "Guide" };

/** @param {Api.AgentInfo} agent */
export const kindBadge = ({ type }) => type in kinds && badge(kinds[type], "accent");

/** @type {Record<string, string | undefined>} */
const audiences = { public: "Public", users: "For users", admins: "Admins only" };

export const noAgents = () => (me.admin
  ? emptyState("agents", "No agent can run", "Mend their files, or create a new one on the Agents page.")
  : emptyState("agents", "No agent is open to you", "An admin chooses which agents users can talk to."));

/** @param {string} name */
export const unknownAgent = (name) => (me.admin ? `There is no agent named ${name}` : `No agent named ${name} is open to you`);

/** @type {import("../main.js").Page} */
export async function agentsPage(signal) {
  const cards = el("div", "cards");
  const problems = el("div", { class: "stack", "aria-live": "polite" });
  const none = noAgents();
  const look = async () => {
    /** @type {Api.Agents} */
    const { agents, default: usual } = await get("agents", signal);
    none.hidden = agents.length > 0;
    sync(cards, agents.map((agent) => ({ ...agent, usual: agent.name === usual })), agentCard);
    // An agent whose file is broken may be missing from the list, so say why.
    if (me.admin) sync(problems, (await getProblems(signal)).filter(({ file }) => /(^|[\\/])agents[\\/]/i.test(file)), problemView);
  };
  await look();
  poll(3000, signal, look);
  return frame("Agents", [me.may_edit && button([icon("plus"), "New agent"], askForAgent, "primary")], problems, cards, none);
}

/** @param {Api.Agent & {usual: boolean}} agent */
function agentCard(agent) {
  const { name, description, members, utilities, usual, access = "" } = agent;
  const audience = me.admin && audiences[access];
  return el("article", "card agent-card",
    el("div", "line", avatar(name), el("h2", "grow clip", el("a", { href: url`#/agents/${name}` }, name)), kindBadge(agent), usual && badge("Default")),
    el("p", "hint", description || "No description."),
    el("div", "line", el("span", "grow hint", members?.length ? plural(members.length, "agent") : plural(utilities.length, "utility", "utilities"), audience && el("span", "block", audience)),
      el("a", { class: "button small", href: url`#/new/${name}`, "aria-label": `Chat with ${name}` }, icon("chat"), "Chat")));
}

function askForAgent() {
  const name = el("input", { required: true, autofocus: true, autocomplete: "off", placeholder: "travel-planner" });
  const description = el("input", { placeholder: "Plans trips and compares routes." });
  const instruction = el("textarea", { rows: 6, placeholder: "You help people plan their travel. Ask for the dates first." });
  const inputs = Object.entries({ name, description, instruction });
  for (const [key, input] of inputs) keepTyped(`new-agent:${key}`, input);
  const fields = [field("Name", name, "It becomes the name of the agent's file."), field("Description", description), field("Instruction", instruction)];
  formDialog({ title: "New agent", action: "Create" }, fields, async () => {
    /** @type {Api.Definition} */
    const made = await request("POST", "agents", { body: { name: name.value.trim(), description: description.value, instruction: instruction.value } });
    for (const [key] of inputs) keep(`new-agent:${key}`, undefined);
    location.hash = url`#/agents/${made.name}`;
  });
}
