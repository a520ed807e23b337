// The side panel of a guided conversation.
import { url } from "../api.js";
import { badge } from "../controls.js";
import { el, fill, sync } from "../dom.js";
import { answerText, inWords, plural } from "../format.js";

/** @typedef {{title: string, when: "past" | "now" | "next", turns?: number}} Stop */

export class GuidePanel {
  /** The latest progress. @type {Api.Progress | undefined} */
  progress;
  /** The topics of this form's turns so far. @type {string[]} */
  #topics = [];
  #turns = el("div", "stack");
  #agenda = el("ol", "timeline");
  #count = el("span", "hint");
  #fields = el("div", "answers");
  #link = el("a", "button small", "All forms");
  element = el("div", "guide stack roomy", this.#turns,
    el("section", "agenda stack", el("h3", "caption", "Agenda"), this.#agenda),
    el("section", "stack", el("div", "line", el("h3", "caption grow", "Form"), this.#count), this.#fields), this.#link);

  /** @param {Api.Progress} progress */
  take(progress) {
    if (progress.turns === 1) this.#topics = [];
    if (progress.topic && progress.topic !== this.#topics.at(-1)) this.#topics.push(progress.topic);
    this.progress = progress;
  }

  get incomplete() {
    return !!this.progress?.ended && !!this.progress.missing?.length;
  }

  get summary() {
    const { ended, remaining, turns = 0 } = this.progress ?? {};
    return this.incomplete ? "Incomplete" : ended ? "Finished" : remaining === undefined ? `Turn ${turns}` : `${plural(remaining, "turn")} left`;
  }

  update() {
    if (!this.progress) return;
    const { agent = "", artifact, fields, missing, ended, remaining, turns } = this.progress;
    const answers = new Map(Object.entries(artifact ?? {}));
    fill(this.#turns, el("p", "figure", this.summary),
      remaining !== undefined && el("progress", { value: turns, max: ended ? turns : turns + remaining, "aria-label": "Turns used" }));
    sync(this.#agenda, this.#stops(this.progress), ({ title, when, turns: planned }) =>
      el("li", { class: when, "aria-current": when === "now" && "step" }, el("span", "grow", title), planned !== undefined && el("span", "hint", plural(planned, "turn"))));
    this.#count.textContent = `${fields.filter((name) => answers.has(name)).length} of ${fields.length} filled`;
    const rows = fields.map((name) => ({ name, answer: answerText(answers.get(name)), required: missing?.includes(name), ended }));
    sync(this.#fields, rows, ({ name, answer, required }) => el("div", answer ? "answer filled" : "answer",
      el("span", "line hint", el("span", "grow", inWords(name)), required && badge(ended ? "Missing" : "Required", ended ? "warn" : "")),
      el("p", "plain", answer || "—")));
    this.#link.href = url`#/agents/${agent}/forms`;
  }

  /** @param {Api.Progress} progress */
  #stops({ agenda, topic, ended }) {
    /** @type {Stop[]} */
    const stops = this.#topics.map((title, i) => ({ title, when: !ended && title === topic && i === this.#topics.length - 1 ? "now" : "past" }));
    for (const { title, resource } of ended ? [] : agenda ?? []) {
      const last = stops.at(-1);
      if (last?.when === "now" && last.title === title) last.turns = resource + 1;
      else stops.push({ title, when: "next", turns: resource });
    }
    return stops;
  }
}
