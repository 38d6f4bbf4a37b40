// Says at the foot of the window what became of orders. Several may be under way, so each has a line.

import { byId, h } from "./dom.js";

const receipts = byId("receipts");
// How long good news stays, in milliseconds.
const shownFor = 6000;

/** Returns what removes the line again. @param {HTMLElement} line */
function show(line) {
  receipts.append(line);
  // To be shown anew brings it above a dialog that has been opened since.
  receipts.hidePopover();
  receipts.showPopover();
  return () => line.remove();
}

/** @param {string} text */
export function announce(text) {
  for (const earlier of receipts.querySelectorAll(".done")) earlier.remove();
  setTimeout(show(h("p.done", {}, text)), shownFor);
}

/** Returns what removes the line. @param {string} text */
export const announcePending = (text) => show(h("p", {}, text));

/** The line stays until it is dismissed. @param {string} text */
export function announceFailure(text) {
  const dismiss = h("button", {}, "Dismiss");
  dismiss.onclick = show(h("p.notice.bad", {}, text, dismiss));
}

export const clearReceipts = () => receipts.replaceChildren();
