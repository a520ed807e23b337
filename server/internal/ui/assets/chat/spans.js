// What happened in a turn, and for how long.

/**
 * @typedef {object} Span
 * @property {"model" | "reply" | "read" | "tool" | "wait"} kind A reply may come from a template, or from a model that reports no tokens.
 * @property {string} name
 * @property {number} depth How many branches it is inside.
 * @property {number} start
 * @property {number} [end] Absent while it goes on.
 * @property {boolean} [failed]
 * @property {Api.Usage} [usage]
 * @property {object[]} records What the log says about it.
 */

/** @param {string} path */
const branchOf = (path) => /^.*\/#[^/]*/s.exec(path)?.[0] ?? "";

/** Inputs can come at any time, so they do not tell when a model was called. @param {Api.Event} event */
const isInput = (event) => event.role === "user" || event.path === "staff" || ["state", "switch", "cancel", "takeover"].includes(event.type);

/** @param {Api.Event[]} events Those of one turn. */
export function spansOf(events) {
  /** @type {Span[]} */
  const spans = [];
  /** When something last happened in each branch. A model's call starts then. @type {Map<string, number>} */
  const latest = new Map();
  /** @type {Map<string, {call: Api.Call, span?: Span}>} */
  const calls = new Map();
  for (const event of events) {
    if (isInput(event)) continue;
    const { type, path = "", usage } = event;
    const time = Date.parse(event.time);
    const branch = branchOf(path);
    const depth = path.split("/#").length - 1;
    const start = Math.max(latest.get(branch) ?? latest.get(branchOf(path.slice(0, path.lastIndexOf("/#")))) ?? time, latest.get("#resumed") ?? 0);
    latest.set(type === "turn_start" || type === "turn_resume" ? "#resumed" : branch, time);
    if (type === "turn_start") latest.set("", time);

    // A guide's message is taken from its call, which has a span already.
    const relayed = spans.findLast((span) => span.depth === depth)?.name === "take_turn";
    if (type === "file_text") {
      spans.push({ kind: "read", name: event.name ?? "", depth, start, end: time, failed: event.error, records: [event] });
    } else if (usage || event.status === "failed" || (type === "message" && (event.calls || !relayed))) {
      const name = type === "turn_end" ? "Failure" : type === "message" ? event.agent ?? "" : `${event.agent} (${type})`;
      const kind = type === "message" && !usage && !event.calls ? "reply" : "model";
      spans.push({ kind, name, depth, start, end: time, usage, failed: type === "turn_end", records: [event] });
    }
    if (type === "message") for (const call of event.calls ?? []) calls.set(call.id, { call });

    const entry = calls.get(event.call_id ?? "");
    if (!entry) continue;
    const opens = type === "tool_start" || type === "tool_wait" || (type === "tool_result" && !entry.span);
    if (entry.span) entry.span.end ??= time;
    if (opens) spans.push((entry.span = { kind: type === "tool_wait" ? "wait" : "tool", name: entry.call.name, depth, start: time, records: [entry.call] }));
    if (!entry.span) continue;
    entry.span.records.push(event);
    if (type === "tool_result") Object.assign(entry.span, { end: entry.span.end ?? time, failed: event.error });
  }
  return spans;
}
