// Keeps a press that was meant for one thing from deciding another.
import { button } from "./controls.js";
import { oncePerFrame } from "./dom.js";
import { toast } from "./feedback.js";

/** For how many milliseconds a press may still be meant for what was there before. */
const reactionTime = 1000;

/** @typedef {{box: DOMRect, layout: string}} Place Scrolling changes its box, and not its layout. */

/** @type {Map<Element, Place>} */
let places = new Map();
/** Where buttons were a moment ago. @type {{control: Element, box: DOMRect, time: number}[]} */
let vacated = [];
/** @type {DOMRect | undefined} */
let pointer;

/**
 * A button for what cannot be undone. It ignores the second click of a double click, and is
 * off for a moment after it has come under the pointer or into the place of another such button.
 * @type {typeof button}
 */
export function steadyButton(label, action, className = "") {
  const control = button(label, action, `steady ${className}`);
  control.addEventListener("click", (event) => {
    noticeMoves();
    if (event.detail > 1 || control.ariaDisabled) event.stopImmediatePropagation();
    if (event.detail <= 1 && control.ariaDisabled) toast("That button had only just come there, so nothing was done.");
  }, { capture: true });
  return control;
}

/** @param {boolean} [pageScrolled] Otherwise a scroll is the reader's own, who knows what it brings. */
export function noticeMoves(pageScrolled = false) {
  const [before, time] = [places, Number(document.timeline.currentTime)];
  const reachable = document.querySelector(":modal") ? [] : [...document.querySelectorAll(".steady")].filter((control) => control.checkVisibility({ visibilityProperty: true }));
  places = new Map(reachable.map((control) => [control, placeOf(control)]));
  /** @param {Element} control */
  const moved = (control) => {
    const [was, is] = [before.get(control), places.get(control)];
    return !was || !is || ((was.box.x !== is.box.x || was.box.y !== is.box.y) && (pageScrolled || was.layout !== is.layout));
  };
  vacated = vacated.filter((place) => time - place.time < reactionTime);
  for (const [control, { box }] of before) if (moved(control)) vacated.push({ control, box, time });
  for (const [control, { box }] of places) {
    if (!moved(control)) continue;
    const underPointer = overlap(box, pointer) && !overlap(before.get(control)?.box, pointer);
    if (underPointer || vacated.some((place) => place.control !== control && overlap(place.box, box))) hold(control);
  }
}

/** @param {Element} control */
function placeOf(control) {
  const box = control.getBoundingClientRect();
  const { scrollTop = 0, scrollHeight = 0 } = control.closest(".scroller") ?? {};
  return { box, layout: [box.x, box.y + scrollTop, scrollHeight].map(Math.round).join() };
}

/** @type {(a?: DOMRect, b?: DOMRect) => boolean} */
const overlap = (a, b) => !!a && !!b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** @param {Element} control */
function hold(control) {
  for (const earlier of control.getAnimations()) earlier.cancel();
  control.ariaDisabled = "true";
  control.animate({ opacity: [0.3, 0.6] }, reactionTime).onfinish = () => (control.ariaDisabled = null);
}

const noticeSoon = oncePerFrame(noticeMoves);
new MutationObserver(noticeSoon).observe(document.body, { subtree: true, childList: true, attributes: true });
for (const type of ["scroll", "resize"]) addEventListener(type, noticeSoon, { capture: true, passive: true });
for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
  addEventListener(type, ({ clientX, clientY }) => (pointer = new DOMRect(clientX, clientY, 1, 1)), { capture: true, passive: true });
}

/** @type {Element | null} */
let firstClicked = null;
// The second click of a double click is not meant for what the first has uncovered.
addEventListener("click", (event) => {
  const control = event.target instanceof Element ? event.target.closest("a, button, label, summary") : null;
  if (event.detail === 1) firstClicked = control;
  if (event.detail <= 1 || control === firstClicked) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, { capture: true });

// A held Enter would press whatever gets the focus next, such as the button of the dialog that it has opened.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
}, { capture: true });
