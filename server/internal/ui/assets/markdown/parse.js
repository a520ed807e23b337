// Sets up markdown-it. Only its parser is used, because its renderer writes HTML as a string.
import MarkdownIt from "../third_party/markdown-it.js";

/** @import { BlockRule, BlockState } from "../third_party/markdown-it.js" */

const maxDepth = 12;
const maxColumns = 40;
/** How many empty cells may be added to the short rows of a text's tables. */
const maxAddedCells = 10_000;

// The parser drops whatever lies deeper than maxNesting. A list takes two levels, so maxDepth is reached first.
const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 2 * maxDepth + 1 });

// Addresses stay as they were written. outsideLink decides which of them become links.
parser.validateLink = () => true;
parser.normalizeLink = parser.normalizeLinkText = (address) => address;
parser.linkify.set({ fuzzyEmail: false });
parser.linkify.add("www.", {
  validate: (text, at) => parser.linkify.testSchemaAt(text, "//", at),
  normalize: (match) => void (match.url = `https://${match.url}`),
});

// Models write <br> to break a line in a table's cell.
parser.inline.ruler.before("autolink", "br", (state, silent) => {
  const tag = state.src[state.pos] === "<" && /^<br ?\/?>/i.exec(state.src.slice(state.pos, state.pos + "<br />".length));
  if (!tag) return false;
  if (!silent) state.push("hardbreak", "br", 0);
  state.pos += tag[0].length;
  return true;
});

class DepthState extends parser.block.State {
  /** How many quotes and list items are open. */
  depth = 0;

  /** @type {BlockState["push"]} */
  push(type, tag, nesting) {
    if (tag === "li" || tag === "blockquote") this.depth += nesting;
    return super.push(type, tag, nesting);
  }
}
parser.block.State = DepthState;

const paragraph = /** @type {BlockRule} */ (parser.block.ruler.getRules("").at(-1));

// A list or a quote that is too deep, or a table that is too wide, is read as a paragraph.
parser.block.ruler.before("table", "limits", (state, line, end, silent) => {
  const [first, second] = [line, line + 1].map((n) => state.src.slice(state.bMarks[n] + state.tShift[n], state.eMarks[n]));
  const deep = /** @type {DepthState} */ (state).depth >= maxDepth && /^[-+*>\d]/.test(first);
  const wide = first.includes("|") && !/[^-:|\s]/.test(second) && (second.match(/-+/g) ?? []).length > maxColumns;
  return (deep || wide) && paragraph(state, line, end, silent);
});

/** @param {string} text */
export const parse = (text) => parser.parse(text, { tableCellBudget: maxAddedCells });
