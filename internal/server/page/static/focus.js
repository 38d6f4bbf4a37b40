// Keeps the keyboard's place when the control that had the focus goes away, as a plan's does once it is answered.

import { byId } from "./dom.js";

/** The last control outside the dialog to have the focus. @type {{element: HTMLElement, inPanel: boolean, inAwaiting: boolean} | undefined} */
let last;

document.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
  last = { element: target, inPanel: !!target.closest("#panel"), inAwaiting: !!target.closest(".awaiting") };
});

const isLost = () => document.activeElement === document.body || !document.activeElement?.checkVisibility();

/** Gives the focus back to that control, or to what is nearest to where it was. */
export function recoverFocus() {
  if (!last || !isLost()) return;
  const { element, inPanel, inAwaiting } = last;
  // The next plan's link is taken rather than its button, so that no stray key begins another approval.
  const nearest = [element, inAwaiting && document.querySelector(".awaiting a"), inPanel && byId("panel-title")]
    .find((each) => each instanceof HTMLElement && each.checkVisibility());
  if (nearest instanceof HTMLElement) {
    nearest.focus({ preventScroll: true });
    return;
  }
  const main = byId("main");
  main.tabIndex = -1;
  main.addEventListener("blur", () => main.removeAttribute("tabindex"), { once: true });
  main.focus({ preventScroll: true });
}

/** @param {() => void} redraw */
export function keepingFocus(redraw) {
  const hadFocus = document.activeElement !== document.body;
  redraw();
  if (hadFocus) recoverFocus();
}
