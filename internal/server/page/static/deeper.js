// Questions that go over the whole log. They can take long, so each is put once, and only for what is open.

import { Failure, get } from "./api.js";
import { h } from "./dom.js";
import { note } from "./parts.js";
import { place } from "./place.js";

/** @type {{about: string, stop: AbortController, answer?: any, failure?: string} | undefined} */
let inquiry;

/** Drops an inquiry into anything but what is open, and returns the present one. */
export function currentInquiry() {
  const { decision, host } = place();
  if (inquiry?.about !== (decision ?? host)) {
    inquiry?.stop.abort();
    inquiry = undefined;
  }
  return inquiry;
}

/** Asks about the decision or host that is open, and settles once the answer or a failure is in. */
export async function inquire() {
  const { decision, host } = place();
  inquiry?.stop.abort();
  const mine = (inquiry = /** @type {NonNullable<typeof inquiry>} */ ({ about: decision ?? host, stop: new AbortController() }));
  try {
    mine.answer = await (decision ? get("v1/explain/decision", { id: decision }, mine.stop.signal) : get("v1/explain/subject", { subject: host }, mine.stop.signal));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    mine.failure = error.message;
  }
}

/** The button that asks, with how far it has got. @param {string} title */
export function inquiryButton(title) {
  const { answer, failure } = inquiry ?? {};
  const busy = !!inquiry && !answer && !failure;
  return h("div.deeper", {},
    h("button", { id: "inquire", "aria-disabled": busy && "true" }, busy ? "Going over the log…" : answer ? "Ask again" : title),
    failure ? h("p.error", {}, failure) : note(answer ? answer.caveat : "This goes over the log, which takes a moment."));
}
