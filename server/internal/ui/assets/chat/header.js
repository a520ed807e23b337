import { url } from "../api.js";
import { avatar, button, iconButton } from "../controls.js";
import { askToDelete, askToRename, takeOver } from "../conversations.js";
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { me } from "../session.js";

/**
 * The active agent's name, which links to its page. A router may hand a user to an agent that has none for them.
 * @param {Api.Agent[]} listed
 */
export function agentLink(listed) {
  const link = el("a", "agent-link");
  return {
    element: el("h1", "", link),
    /** @param {string} name */
    update(name) {
      if (me.admin || listed.some((agent) => agent.name === name)) link.href = url`#/agents/${name}`;
      else link.removeAttribute("href");
      fill(link, avatar(name), el("span", "clip", name));
    },
  };
}

/** @param {() => Api.Standing} standing */
export function chatMenu(standing) {
  const menu = el("div", { id: "chat-menu", class: "menu", popover: true });
  menu.addEventListener("click", () => menu.hidePopover());
  const opener = iconButton("more", "More", () => {});
  opener.popoverTargetElement = menu;
  menu.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const { id, taken_over_by: staff } = standing();
    const { bottom, right } = opener.getBoundingClientRect();
    menu.style.inset = `${bottom + 4}px ${innerWidth - right}px auto auto`;
    /** @type {(format: string, label: string) => HTMLElement} */
    const download = (format, label) => el("a", { class: "button quiet", href: url`api/conversations/${id}/export?format=${format}`, download: true }, icon("download"), label);
    fill(menu,
      button([icon("edit"), "Rename"], () => askToRename(standing()), "quiet"),
      me.admin && !staff && button([icon("person"), "Take over"], () => takeOver(id), "quiet"),
      download("markdown", "Download as text"), download("json", "Download as JSON"),
      button([icon("trash"), "Delete"], () => askToDelete(standing()), "quiet"));
  });
  return [opener, menu];
}
