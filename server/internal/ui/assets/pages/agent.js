// One agent: an admin edits its file here, and anyone else reads about it.
import { get, hasStatus, request, url } from "../api.js";
import { avatar, badge } from "../controls.js";
import { el, fill, sync } from "../dom.js";
import { frame } from "../frame.js";
import { icon } from "../icons.js";
import { problemView } from "../problems.js";
import { promptView } from "../prompt.js";
import { me } from "../session.js";
import { inOrder, poll } from "../timing.js";
import { kindBadge, unknownAgent } from "./agents.js";
import { Editor } from "./editor.js";
import { utilityRows } from "./uses.js";

/** @import { Child } from "../dom.js" */

/** @type {(title: string, ...content: Child[]) => HTMLElement} */
const section = (title, ...content) => el("section", "card stack", el("h2", "", title), content);

/** @type {import("../main.js").Page} */
export const agentPage = (signal, name) => (me.admin ? editable(signal, name) : readOnly(signal, name));

/**
 * @param {Api.AgentInfo} agent
 * @param {...Child} content
 */
function agentFrame({ name, type }, ...content) {
  return frame(name, [
    type === "guide" && el("a", { class: "button", href: url`#/agents/${name}/forms` }, icon("form"), "Forms"),
    el("a", { class: "button primary", href: url`#/new/${name}` }, icon("chat"), "Chat"),
  ], ...content);
}

/** @param {Api.AgentInfo} agent */
function profile(agent) {
  const { name, description, model, file, members = [] } = agent;
  return el("div", "profile", avatar(name), el("div", "grow stack",
    el("p", "", description || "No description."),
    el("p", "line wrap hint", kindBadge(agent), model && badge(model), file && el("code", "", file)),
    !!members?.length && el("p", "line wrap", el("span", "hint", "Works with"), members.map((member) => el("a", { class: "button pill small", href: url`#/agents/${member}` }, member)))));
}

/**
 * @param {HTMLElement} parent
 * @param {string} name
 */
async function showPrompt(parent, name) {
  /** @type {Api.Prompt | Error} */
  const prompt = await get(url`agents/${name}/prompt`).catch((error) => error);
  fill(parent, prompt instanceof Error ? el("p", "hint", prompt.message) : promptView(prompt));
}

/** @type {import("../main.js").Page} */
async function readOnly(signal, name) {
  /** @type {Api.Agents} */
  const { agents } = await get("agents", signal);
  const agent = agents.find((other) => other.name === name || other.id === name);
  if (!agent) throw new Error(`${unknownAgent(name)}.`);
  const prompt = el("div");
  if (me.sees.prompts) await showPrompt(prompt, name);
  return agentFrame(agent, profile(agent),
    section("Utilities", el("p", "line wrap hint", agent.utilities.length ? agent.utilities.map((utility) => badge(utility)) : "This agent has none.")),
    me.sees.prompts && section("What the model is sent", prompt));
}

/** @type {import("../main.js").Page} */
async function editable(signal, name) {
  const path = url`agents/${name}`;
  /** @type {Api.Definition} */
  let definition = await get(path, signal);
  const mayEdit = me.may_edit && definition.editable;
  const [top, problems, prompt] = [el("div"), el("div", { class: "stack", "aria-live": "polite" }), el("div")];
  const [next, nextPrompt] = [inOrder(), inOrder()];

  /** @param {Api.Definition} latest */
  function show(latest) {
    const changed = JSON.stringify(latest) !== JSON.stringify(definition) || !top.hasChildNodes();
    definition = latest;
    if (!changed) return;
    fill(top, profile(latest));
    sync(problems, latest.problems, problemView);
    editor.offer(latest);
    uses.update(latest);
    nextPrompt(() => showPrompt(prompt, name)); // it may have to wait for a utility's server
  }

  /**
   * @param {Api.Edit} edit
   * @param {() => string} version That which the edit was made to, once the edits before it are done.
   */
  const save = (edit, version = () => definition.version) => next(async () => {
    try {
      /** @type {Api.Definition} */
      const saved = await request("PATCH", path, { body: { ...edit, version: version() } });
      if (!edit.utilities && edit.merge_utilities === undefined) editor.saved(saved);
      show(saved);
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      show(await get(path));
      throw new Error("Nothing was saved, because the file has changed meanwhile.");
    }
  });

  const editor = new Editor(definition, mayEdit, save);
  const uses = utilityRows(mayEdit, save);
  show(definition);
  poll(3000, signal, () => next(async () => show(await get(path, signal))));
  const why = definition.editable ? "This server does not allow changes to its agents." : "This agent has no file, so it cannot be changed here.";
  return agentFrame(definition, top, problems, !mayEdit && el("p", "notice", why),
    section("Utilities", uses.element), section("Instruction and settings", editor.element), section("What the model is sent", prompt));
}
