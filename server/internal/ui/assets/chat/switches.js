import { button, checkRow } from "../controls.js";
import { openDialog } from "../dialog.js";
import { el, fill, sync } from "../dom.js";
import { plural } from "../format.js";
import { icon } from "../icons.js";

/**
 * Returns the utilities of an agent and of all that it can hand over to, since a switch holds for them too.
 * @param {Api.Agent[]} agents
 * @param {string} name
 */
export function utilitiesInReach(agents, name) {
  const byName = new Map(agents.map((agent) => [agent.name, agent]));
  const reached = new Set([name]);
  for (const each of reached) for (const member of byName.get(each)?.members ?? []) reached.add(member);
  return new Set([...reached].flatMap((each) => byName.get(each)?.utilities ?? []));
}

/**
 * The button that counts a conversation's utilities, and opens their switches.
 * @param {(name: string, on: boolean) => unknown} change
 * @param {boolean} reversible Whether one that is off can be switched on.
 */
export function utilitySwitches(change, reversible) {
  const rows = el("div", "rows-list");
  const element = button("", () => {
    openDialog("Utilities in this chat",
      el("p", "hint", reversible ? "What the agent can use here. Other chats stay as they are." : "What the agent can use here. Only an admin can switch one on again."), rows);
  }, "pill");
  element.ariaHasPopup = "dialog";
  return {
    element,
    /** @param {Api.Switch[]} utilities */
    update(utilities) {
      const count = utilities.filter(({ on }) => on).length;
      element.hidden = utilities.length === 0;
      element.ariaLabel = plural(count, "utility", "utilities");
      fill(element, icon("tools"), el("span", "", String(count), el("span", "wide-only", count === 1 ? " utility" : " utilities")));
      sync(rows, utilities, (utility) => checkRow({ ...utility, locked: !reversible && !utility.on }, (on) => change(utility.name, on)));
    },
  };
}
