import { button, field, form, iconButton, submitButton } from "./controls.js";
import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Opens a modal dialog, which is removed once it closes.
 * @param {string} title
 * @param {...Child} content
 */
export function openDialog(title, ...content) {
  const dialog = el("dialog", { "aria-label": title, closedby: "any" });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(el("header", "line", el("h2", "grow", title), iconButton("close", "Close", () => dialog.close())), el("div", "stack", content));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Opens a form, which closes once submit has succeeded. A stray click beside it does not close it.
 * @param {{title: string, action: string, danger?: boolean}} words
 * @param {Child[]} fields
 * @param {() => unknown} submit
 */
export function formDialog({ title, action, danger }, fields, submit) {
  const buttons = [button("Cancel", () => dialog.close()), submitButton(action, danger ? "danger" : "primary")];
  const dialog = openDialog(title, form(fields, buttons, async () => {
    await submit();
    dialog.close();
  }));
  dialog.setAttribute("closedby", "closerequest");
  return dialog;
}

/**
 * Asks for one line of text.
 * @param {{title: string, action: string, label: string, value?: string, maxlength?: number}} words
 * @param {(text: string) => unknown} submit
 */
export function askFor({ label, value, maxlength, ...words }, submit) {
  const input = el("input", { value, maxlength, autofocus: true });
  formDialog(words, [field(label, input)], () => submit(input.value.trim()));
  input.select();
}
