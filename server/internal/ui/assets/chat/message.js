// The rows of a chat that hold words and files.
import { url } from "../api.js";
import { avatar } from "../controls.js";
import { el, fold } from "../dom.js";
import { fileSize } from "../format.js";
import { icon } from "../icons.js";
import { GrowingMarkdown, markdown, outsideLink } from "../markdown/render.js";

/** @import { Child } from "../dom.js" */

const pictures = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * A picture, or a link to download. A part at another address is never fetched.
 * @param {Api.Part} part
 * @param {string} conversation
 */
export function fileView({ text, media_type: type = "", name = "", url: address, data, blob, size }, conversation) {
  if (!type && !name && !address) return el("p", "plain", text);
  const source = blob ? url`api/conversations/${conversation}/files/${blob}?name=${name}` : undefined;
  const label = [icon("file"), el("span", "clip", name || address || "File"), size !== undefined && el("span", "hint", fileSize(size))];
  if (address) {
    const link = outsideLink(address);
    link.append(el("span", "file", label));
    return link;
  }
  if (!pictures.includes(type)) return el("a", { class: "file", href: source, download: name }, label);
  const image = el("img", { src: source ?? `data:${type};base64,${data}`, alt: name || "Image" });
  const link = el("a", { class: "picture", href: source, target: "_blank", rel: "noopener noreferrer" }, image);
  image.addEventListener("error", () => link.replaceChildren(el("span", "file", label)));
  return link;
}

/**
 * @param {Api.Part[] | undefined} parts
 * @param {string} conversation
 */
export const filesView = (parts, conversation) => !!parts?.length && el("div", "files", parts.map((part) => fileView(part, conversation)));

/**
 * @param {string | undefined} text
 * @param {Api.Part[] | undefined} parts
 * @param {string} conversation
 * @param {string} [byline] Who sent it in the user's name.
 */
export const userMessage = (text, parts, conversation, byline) => el("div", "message user",
  el("span", "unseen", "User:"), filesView(parts, conversation), text && el("p", { class: "bubble plain", dir: "auto" }, text), byline && el("p", "byline hint", byline));

/** @param {string} name */
export const speakerLabel = (name) => el("div", "speaker", avatar(name), el("span", "clip", name));

/**
 * @param {Api.Event} event
 * @param {string} conversation
 * @param {import("./menu.js").Offer} [offer] Without it, menus are shown as text.
 */
export const agentMessage = ({ reasoning, text, parts = [] }, conversation, offer) => el("div", { class: "message agent", dir: "auto" },
  reasoning && fold("reasoning", ["Reasoning"], () => el("p", "plain", reasoning)), text && markdown(text),
  filesView(parts.filter(({ menu }) => !menu || !offer), conversation), parts.map(({ menu }) => menu && offer?.draw(menu)));

/**
 * A line about the conversation, and not of it.
 * @param {import("../icons.js").IconName} name
 * @param {...Child} words
 */
export const note = (name, ...words) => el("p", `note note-${name}`, icon(name), el("span", "", words));

/** A message that is still being written. */
export class Draft {
  #text = new GrowingMarkdown();
  #reasoning = el("p", "plain");
  #fold = el("details", { class: "reasoning", hidden: true }, el("summary", "", "Reasoning"), el("div", "folded", this.#reasoning));
  #undrawn = "";
  #timer = 0;
  #delay = 0;
  hasText = false;

  /** @param {Child} label */
  constructor(label) {
    this.element = el("div", "row draft", label, el("div", { class: "message agent", dir: "auto" }, this.#fold, this.#text.element));
  }

  /** @param {Api.Event} delta */
  add({ text, reasoning }) {
    if (reasoning) {
      this.#fold.hidden = false;
      this.#reasoning.append(reasoning);
    }
    if (!text) return;
    this.hasText = true;
    this.#undrawn += text;
    this.#timer ||= setTimeout(() => this.#draw(), this.#delay);
  }

  dropReasoning() {
    this.#fold.hidden = true;
    this.#reasoning.replaceChildren();
  }

  /** However long a block grows, drawing it takes a small share of the time. */
  #draw() {
    const began = performance.now();
    this.#text.append(this.#undrawn);
    this.#undrawn = "";
    this.#timer = 0;
    this.#delay = Math.max(16, 8 * (performance.now() - began));
  }
}
