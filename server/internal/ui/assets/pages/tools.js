// Every utility, and what is wrong in the workspace's files, as they change.
import { get, url } from "../api.js";
import { needs } from "../chat/call-state.js";
import { badge, button, pairs } from "../controls.js";
import { el, fill, fold, sync } from "../dom.js";
import { plural } from "../format.js";
import { frame } from "../frame.js";
import { icon } from "../icons.js";
import { getProblems, problemView } from "../problems.js";
import { poll } from "../timing.js";
import { tryTool } from "./trial.js";

/** @type {import("../main.js").Page} */
export async function toolsPage(signal) {
  const problems = el("div", { class: "stack", "aria-live": "polite" });
  const fine = el("p", "line hint", icon("check"), "Every file in the workspace has loaded.");
  const cards = el("div", "card flush rows-list");
  const look = async () => {
    /** @type {[Api.Problem[], {utilities: Api.Utility[]}]} */
    const [faults, { utilities }] = await Promise.all([getProblems(signal), get("utilities", signal)]);
    fine.hidden = faults.length > 0;
    sync(problems, faults, problemView);
    // The workspace's own come first, since they are the ones that change.
    sync(cards, utilities.sort((a, b) => Number(!a.file) - Number(!b.file)), (utility) => utilityCard(utility, signal));
  };
  await look();
  poll(1500, signal, look);
  return frame("Tools", [], fine, problems, cards,
    el("p", "hint", "To add one, save a manifest as ", el("code", "", "tools/custom/NAME/manifest.json"), " in the workspace. It appears here by itself."));
}

/**
 * @param {Api.Utility} utility
 * @param {AbortSignal} signal
 */
function utilityCard(utility, signal) {
  const { name, description, file, tools, discovers } = utility;
  const summary = [
    el("span", "grow", el("b", "", name), description && el("span", "hint block", description), file && el("code", "hint block", file)),
    !file && badge("Built in"), badge(discovers ? "Server" : plural(tools.length, "tool")),
  ];
  return fold("utility", summary, () => (discovers ? serversTools(name, signal) : toolList(utility)));
}

/**
 * Asks again for as long as it is unfolded, since a server may start late or change its tools.
 * @param {string} name
 * @param {AbortSignal} signal
 */
function serversTools(name, signal) {
  const view = el("div", "", el("p", "line hint", icon("spinner"), "Asking its server…"));
  const look = async () => sync(view, [/** @type {Api.Utility} */ (await get(url`utilities/${name}`, signal))], toolList);
  look().catch((error) => fill(view, el("p", "failure", error.message)))
    .then(() => poll(3000, signal, async () => view.checkVisibility() && look()));
  return view;
}

/** @param {Api.Utility} utility */
function toolList({ name, tools, access, error }) {
  return el("div", "stack", error && el("p", "failure", error), access && pairs([["Reaches", access.join("\n")]]),
    tools.length === 0 && !error && el("p", "hint", "It offers no tools."),
    tools.map((tool) => {
      const open = button([icon("play"), "Try"], () => tryTool(name, tool), "small");
      open.ariaLabel = `Try ${tool.name}`;
      return el("div", "line tool", el("div", "grow",
        el("p", "line wrap", el("code", "", tool.name), tool.read_only && badge("Only reads", "good"), tool.approval && badge(needs[tool.approval], "warn")),
        el("p", "hint", tool.description)), open);
    }));
}
