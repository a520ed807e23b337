// What can be done to a conversation from more than one page.
import { get, request, url } from "./api.js";
import { askFor, formDialog } from "./dialog.js";
import { el } from "./dom.js";
import { titleOf } from "./format.js";

const changes = new EventTarget();

/** Says that a conversation has come, gone, or changed its title or status. */
export const listChanged = () => changes.dispatchEvent(new Event("change"));

/**
 * @param {() => unknown} listener
 * @param {AbortSignal} [signal]
 */
export const onListChange = (listener, signal) => changes.addEventListener("change", listener, { signal });

/** @param {Api.Conversation} conversation */
export function askToRename({ id, title: value }) {
  askFor({ title: "Rename this chat", action: "Rename", label: "Title", value, maxlength: 200 }, async (title) => {
    await request("PATCH", url`conversations/${id}`, { body: { title } });
    listChanged();
  });
}

/** @param {Api.Conversation} conversation */
export function askToDelete(conversation) {
  const warning = el("p", "", el("b", "", titleOf(conversation)), " will be removed for good, with its files and forms.");
  formDialog({ title: "Delete this chat?", action: "Delete", danger: true }, [warning], async () => {
    const leaving = location.hash === url`#/chat/${conversation.id}`;
    await request("DELETE", url`conversations/${conversation.id}`);
    if (leaving) location.replace("#/");
    listChanged();
  });
}

/**
 * Takes a conversation over. It asks first if that would cancel calls.
 * @param {string} id
 * @param {() => unknown} [then]
 */
export async function takeOver(id, then) {
  const take = () => request("PUT", url`conversations/${id}/takeover`).then(then);
  /** @type {Api.Standing} */
  const { waiting } = await get(url`conversations/${id}`);
  if (waiting.length === 0) return take();
  const warning = el("p", "", "This cancels ", el("b", "", waiting.map(({ name }) => name).join(", ")),
    ", and any approved call that has not started. Handing the chat back does not restore them.");
  formDialog({ title: "Take this chat over?", action: "Cancel the calls and take over", danger: true }, [warning], take);
}
