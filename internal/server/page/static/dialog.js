// Confirms an order and sends it. Each is confirmed first, since a list may move under the pointer.

/** @import { Child } from "./dom.js" */
/** @import { Command, Receipt } from "./types.js" */
import { Failure, order } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { recoverFocus } from "./focus.js";
import { withMoments } from "./format.js";
import { announce, announceFailure, announcePending } from "./receipts.js";

/**
 * @typedef {object} Question
 * @property {string} verb is on the button that sends it
 * @property {string} title says what is ordered, as in "Drain n2"
 * @property {Child} text
 * @property {Node} [fields] ask for more than a reason and a name
 * @property {(fields: FormData) => Command} command
 * @property {(receipt: Receipt) => string} done
 */

const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
const reason = /** @type {HTMLInputElement} */ (byId("reason"));
const by = /** @type {HTMLInputElement} */ (byId("by"));

/**
 * One opening of the dialog. An answer touches the dialog only while its own opening is the present one.
 * @typedef {{question: Question, sending: boolean, removeNotice?: () => void}} Opening
 * @type {Opening | undefined}
 */
let present;

/** Asks whether the user means it, gives the order, and then calls back. @param {Question} question @param {() => void} given */
export function confirmOrder(question, given) {
  const opening = { question, sending: false };
  present = opening;
  patch(byId("confirm-title"), `${question.title}?`);
  patch(byId("confirm-text"), h("div", {}, question.text));
  byId("confirm-fields").replaceChildren(question.fields ?? "");
  reason.value = "";
  drawProgress(opening);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!opening.sending) send(opening).finally(given);
  };
  dialog.showModal();
}

/** @param {Opening} opening @param {string} [problem] */
function drawProgress({ question, sending }, problem) {
  patch(byId("refusal"), problem);
  patch(byId("sending"), sending && "The order has been sent. Closing this does not cancel it.");
  patch(byId("cancel"), sending ? "Close" : "Cancel");
  patch(byId("go"), sending ? "Sending…" : question.verb);
  // A button that is disabled outright would lose the focus.
  byId("go").ariaDisabled = sending ? "true" : null;
}

/** @param {Opening} opening */
async function send(opening) {
  const { question } = opening;
  const command = { ...question.command(new FormData(form)), by: by.value, reason: reason.value };
  opening.sending = true;
  drawProgress(opening);
  try {
    const receipt = await order(command);
    opening.sending = false;
    if (present === opening) closeDialog();
    announce(question.done(receipt));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    opening.sending = false;
    const refused = error.status >= 400 && error.status < 500;
    const problem = `${refused ? "Refused" : "It may or may not have arrived"}: ${withMoments(error.message)}.`;
    if (present === opening) drawProgress(opening, problem);
    else announceFailure(`${question.title}. ${problem}`);
  } finally {
    opening.removeNotice?.();
  }
}

export function closeDialog() {
  const opening = present;
  present = undefined;
  if (!opening) return;
  dialog.close();
  recoverFocus();
  if (opening.sending) {
    opening.removeNotice = announcePending(`${opening.question.title}: already sent, so not cancelled. Waiting for the answer…`);
  }
}

byId("cancel").onclick = closeDialog;
// Escape closes it without asking. The event comes a moment later, when the next one may be open.
dialog.onclose = () => {
  if (!dialog.open) closeDialog();
};
// An Enter key that is held down would confirm what it has just opened.
dialog.onkeydown = (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
};
