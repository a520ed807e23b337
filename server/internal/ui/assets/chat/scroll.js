import { iconButton } from "../controls.js";
import { el } from "../dom.js";
import { noticeMoves } from "../steady.js";

/**
 * Keeps the end of growing content in view, until the reader scrolls up.
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 */
export function followEnd(content, signal) {
  const scroller = el("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Messages" }, content);
  let following = true;
  let lastTop = 0;
  const toEnd = () => {
    following = jump.hidden = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
    noticeMoves(true);
  };
  const jump = iconButton("down", "Go to the latest message", () => (toEnd(), scroller.focus()));
  jump.className = "button square round jump";
  jump.hidden = true;
  scroller.addEventListener("scroll", () => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
    following = jump.hidden = atEnd || (following && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  }, { passive: true });
  // Unfolding a card must not push it out of sight.
  content.addEventListener("click", ({ target }) => target instanceof Element && target.closest("summary") && scroller.scrollTop > 0 && (following = false));
  const observer = new ResizeObserver(() => following && toEnd());
  observer.observe(content);
  observer.observe(scroller);
  signal.addEventListener("abort", () => observer.disconnect());
  return { scroller, jump, toEnd };
}
