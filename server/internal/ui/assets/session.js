import { get, request } from "./api.js";

/** Who is signed in. It is set before any page is drawn. @type {Api.Caller} */
export let me;

export async function identify() {
  me = await get("me");
}

/** Returns " by" and who sent an input, or nothing if the log does not say. @param {Api.Event | undefined} input */
export function bySender(input) {
  const by = input?._troupe?.by;
  return !by ? "" : ` by ${by === me.id ? "you" : by === "(server token)" ? "an admin" : by}`;
}

export async function signOut() {
  await request("DELETE", "session");
  for (const key of Object.keys(sessionStorage)) if (key.startsWith("troupe:")) sessionStorage.removeItem(key);
  location.replace("./");
}
