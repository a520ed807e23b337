// What the tests ask of a page. They find things as a person does: by what is visible, and by its name.
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter((e) => e.checkVisibility({ visibilityProperty: true }));
  const nameOf = (e) => (e.ariaLabel ?? e.labels?.[0]?.querySelector("b, .label")?.textContent ?? e.labels?.[0]?.textContent ?? (e.querySelector("b") ?? e.querySelector(".clip, .grow"))?.textContent ?? e.textContent).trim();
  const control = (name, card) => all("a, button, summary, input, textarea, select", all("dialog").at(-1)).findLast((e) => nameOf(e) === name && !e.ariaBusy && !e.closest("[inert]")
    && (!card || e.closest(".call, article")?.textContent.includes(card)));
  return {
    texts: (selector) => all(selector).map((e) => e.innerText.replace(/\s+/g, " ").trim()),
    value: (name) => (control(name).type === "checkbox" ? String(control(name).checked) : control(name).value),
    focus: (name, card) => !control(name, card).focus(),
    select(name) {
      control(name).focus();
      control(name).select();
      return true;
    },
    /** Where to click a control, once it is at rest and nothing covers it. */
    async aim(name, card) {
      const e = control(name, card);
      e.scrollIntoView({ block: "nearest" });
      const centre = () => ((box) => [box.x + box.width / 2, box.y + box.height / 2])(e.getBoundingClientRect());
      const before = centre();
      if (e.closest(".row-actions")) e.focus({ focusVisible: true });
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      if (e.ariaDisabled || String(before) !== String(centre()) || !e.contains(document.elementFromPoint(...before))) throw new Error("it is off, moves, or is covered");
      return before;
    },
    /** What a screen reader could not name, and what sticks out of the window. */
    faults() {
      const unnamed = all("a, button, summary, input, textarea, select").filter((e) => !nameOf(e) && !e.querySelector("img[alt]"));
      const wide = all("html, .scroller, .top-bar, dialog").filter((e) => e.scrollWidth > e.clientWidth + 1);
      return [...unnamed, ...wide].map((e) => e.outerHTML.slice(0, 200));
    },
  };
})()
