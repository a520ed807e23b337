// An agent's utilities. Each change is saved at once.
import { get } from "../api.js";
import { badge, button, checkRow } from "../controls.js";
import { openDialog } from "../dialog.js";
import { el, sync } from "../dom.js";
import { icon } from "../icons.js";
import { steadyButton } from "../steady.js";

/**
 * @param {boolean} mayEdit
 * @param {(edit: Api.Edit) => Promise<void>} save
 */
export function utilityRows(mayEdit, save) {
  /** @type {Api.Use[]} */
  let uses = [];
  const rows = el("div", "rows-list");
  const merge = el("div", "merge");
  const none = el("p", "hint", "None yet. A utility lets an agent do more than talk.");
  const add = button([icon("plus"), "Add a utility"], askWhich);

  /** @type {(name: string, state: "on" | "off" | "removed") => Promise<void>} */
  const set = (name, state) => save({ utilities: { [name]: state } });

  /** @param {Api.Use} use */
  function row(use) {
    const { name, inherited, conditional, unknown } = use;
    const badges = [inherited && badge(`Inherited from ${inherited}`, "accent"), conditional && badge("Only sometimes"), unknown && badge("Not found", "bad")];
    const remove = steadyButton(icon("trash"), () => set(name, "removed").then(() => add.focus()), "quiet square");
    remove.title = remove.ariaLabel = `Remove ${name}`;
    return el("div", "line", checkRow({ ...use, badges, locked: !mayEdit || unknown }, (on) => set(name, on ? "on" : "off")), mayEdit && !inherited && remove);
  }

  async function askWhich() {
    /** @type {{utilities: Api.Utility[]}} */
    const { utilities } = await get("utilities");
    const choices = utilities.filter(({ name }) => !uses.some((use) => use.name === name)).map(({ name, description }) => {
      const choose = button("Add", () => set(name, "on").then(() => dialog.close()), "small");
      choose.ariaLabel = `Add ${name}`;
      return el("div", "line choice", el("div", "grow", el("b", "", name), el("p", "hint", description)), choose);
    });
    const dialog = openDialog("Add a utility", choices.length ? el("div", "rows-list", choices) : el("p", "hint", "This agent has them all."));
  }

  return {
    element: el("div", "stack", none, rows, mayEdit && el("div", "", add), merge),
    /** @param {Api.Definition} definition */
    update({ type, utilities, merge_utilities: merges }) {
      uses = utilities;
      none.hidden = uses.length > 0;
      sync(rows, uses, row);
      const description = "Also use the utilities of the router or group that this agent works in.";
      sync(merge, type === "task" || type === "guide" ? [merges] : [], (on) =>
        checkRow({ name: "Merge utilities", description, on, locked: !mayEdit }, (wanted) => save({ merge_utilities: wanted })));
    },
  };
}
