// Draws Markdown. It is parsed here and not on the server so that a reply which streams
// costs no request, and only its last blocks are drawn again.
import { button, verbatim } from "../controls.js";
import { el } from "../dom.js";
import { toast } from "../feedback.js";
import { icon } from "../icons.js";
import { parse } from "./parse.js";

/** @import { Token } from "../third_party/markdown-it.js" */

/** Longer text is shown as it is. */
const maxLength = 200_000;
const maxNesting = 16;
const maxAddress = 8000;

/** @param {string} text */
export function markdown(text) {
  return text.length > maxLength ? verbatim(text) : drawBlocks(el("div", "markdown"), parse(text));
}

/** Markdown that arrives in pieces. */
export class GrowingMarkdown {
  element = el("div", "markdown");
  /** The source of the last blocks, which more text may still change. */
  #tail = "";
  /** @type {Element[]} */
  #tailElements = [];

  /** @param {string} text */
  append(text) {
    this.#tail += text;
    const lines = this.#tail.split(/\r\n?|\n/);
    const tokens = this.#tail.length > maxLength ? undefined : parse(this.#tail);
    const elements = tokens ? [...drawBlocks(el("div"), tokens).children] : [verbatim(this.#tail)];
    const firstLines = tokens?.flatMap(({ level, map }) => (level === 0 && map ? [map[0]] : [])) ?? [];
    // A block that has not changed keeps its element, and so any selection in it.
    let same = 0;
    for (; this.#tailElements[same]?.isEqualNode(elements[same] ?? null); same++) elements[same] = this.#tailElements[same];
    for (const old of this.#tailElements.slice(same)) old.remove();
    for (const element of elements.slice(same)) this.element.append(element);
    // Only two whole lines make sure that a block has begun, and so that those before it are over.
    const settled = Math.max(firstLines.findLastIndex((line) => line + 2 < lines.length), 0);
    this.#tailElements = elements.slice(settled);
    if (settled > 0) this.#tail = lines.slice(firstLines[settled]).join("\n");
  }
}

/**
 * A link to another site, or plain text if the address is of any other kind.
 * @param {string} address
 * @returns {HTMLElement}
 */
export function outsideLink(address) {
  if (address.length > maxAddress || !/^(?:https?:\/\/|mailto:)/i.test(address) || !URL.canParse(address)) return el("span");
  const { href } = new URL(address);
  return el("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" });
}

/**
 * @param {HTMLElement} root
 * @param {Token[]} tokens
 */
function drawBlocks(root, tokens) {
  const open = [root];
  for (const token of tokens) {
    const parent = open[open.length - 1];
    if (token.nesting < 0) {
      open.pop();
    } else if (token.type === "inline") {
      drawInline(parent, token.children ?? []);
      markTask(parent, token.content);
    } else {
      const element = blockElement(token);
      parent.append(token.tag === "table" ? el("div", { class: "table", tabindex: 0 }, element) : element);
      if (token.tag === "p" && parent.localName === "li" && !token.hidden) parent.parentElement?.classList.add("loose");
      if (token.nesting > 0) open.push(element);
    }
  }
  return root;
}

/**
 * @param {Token} token
 * @returns {HTMLElement}
 */
function blockElement(token) {
  const { tag } = token;
  switch (tag) {
    case "code":
      return codeBlock(token.info.trim().split(/\s/, 1)[0], token.content.replace(/\n$/, ""));
    case "h1": case "h2": case "h3": case "h4": case "h5": case "h6": // below the page's own headings
      return el(/** @type {const} */ (["h3", "h4", "h5"])[Number(tag[1]) - 1] ?? "h6");
    case "ol":
      return el(tag, { start: token.attrGet("start") ?? 1 });
    case "th": case "td":
      return el(tag, /right|center/.exec(String(token.attrGet("style")))?.[0]);
    case "p": case "hr": case "blockquote": case "ul": case "li": case "table": case "thead": case "tbody": case "tr":
      return el(tag);
    default:
      return el("div");
  }
}

/**
 * Turns the [ ] or [x] that begins a list's item into a checkbox.
 * @param {HTMLElement} block
 * @param {string} source
 */
function markTask(block, source) {
  const mark = /^\[[ x]\][ \t]/i.exec(source)?.[0];
  const { parentElement: item, firstChild: text } = block;
  if (!mark || block.localName !== "p" || item?.localName !== "li" || block.previousSibling || !(text instanceof Text)) return;
  text.deleteData(0, mark.length);
  item.className = "task";
  item.prepend(el("input", { type: "checkbox", disabled: true, checked: mark[1] !== " ", "aria-label": "Done" }));
}

/**
 * @param {string} language
 * @param {string} text
 */
function codeBlock(language, text) {
  const code = el("code", "", text);
  const copy = button([icon("copy"), "Copy"], async () => {
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(text);
    } else { // on a page that came by plain HTTP
      getSelection()?.selectAllChildren(code);
      document.execCommand("copy");
    }
    toast("Copied.");
  }, "quiet small");
  return el("div", "code", el("div", "line", el("span", "grow clip hint", language), copy), el("pre", { tabindex: 0 }, code));
}

/**
 * @param {HTMLElement} root
 * @param {Token[]} tokens
 * @param {number} depth How many inline elements are around them.
 */
function drawInline(root, tokens, depth = 0) {
  const open = [root];
  for (const token of tokens) {
    const parent = open[open.length - 1];
    const level = depth + open.length;
    if (token.nesting < 0) {
      open.pop();
    } else if (token.nesting > 0 || token.type === "image") {
      const element = level > maxNesting ? parent : parent.appendChild(inlineElement(token));
      if (token.children) drawInline(element, token.children, level);
      else open.push(element);
    } else if (token.tag === "br" || token.tag === "code") {
      parent.append(el(token.tag, "", token.content));
    } else if (token.content) {
      parent.append(token.content);
    }
  }
}

/** @param {Token} token */
function inlineElement(token) {
  if (token.tag === "em" || token.tag === "strong") return el(token.tag);
  if (token.tag === "s") return el("del");
  const link = outsideLink(String(token.attrGet("href") ?? token.attrGet("src")));
  // An image is only a link, since fetching it would tell its host whatever the address holds.
  if (token.tag === "img") link.append(el("span", "badge", "Image"), " ");
  return link;
}
