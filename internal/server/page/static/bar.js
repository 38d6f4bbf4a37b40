// What is in sight in every view: the mode, a pause, the orders, and plans that await approval.

/** @import { Content, Plan } from "./types.js" */
import { h } from "./dom.js";
import { change, clock, cpuTime, day, duration, figure, number, signature } from "./format.js";
import { card, note, orderButton } from "./parts.js";
import { decisionLink, linkTo, place } from "./place.js";

/** @type {Record<string, string>} */
const meanings = { observe: "a dry run: nothing is changed", approve: "plans wait for a person", act: "plans run by themselves" };

/** @param {Content} content */
export function bar(content) {
  const tabs = Object.entries({ "": "Now", decisions: "Decisions", rules: "Rules" }).map(([view, title]) =>
    h("a", { href: linkTo({ view }), "aria-current": (view || "now") === (place().view ?? "now") && "page" }, title),
  );
  return [
    h("nav.tabs", { "aria-label": "Views" }, tabs),
    h("time.note", { datetime: content.time }, content.simulated && "Simulated cluster · ", `${day(content.time)}, ${clock(content.time).slice(0, 5)} UTC`),
    h("p.mode", { "data-mode": content.paused ? "paused" : content.mode },
      h("b", {}, content.paused ? pauseName(content) : `Mode: ${content.mode}`), " ", content.paused ? `mode: ${content.mode}` : meanings[content.mode]),
    h("div.buttons", {},
      !content.may_order && h("span.badge", {}, "read-only token"),
      content.paused ? orderButton("resume", "Resume", content) : orderButton("pause", "Pause", content),
      orderButton("wake_all", "Wake all", content),
      h("button.quiet", { id: "sign-out" }, "Sign out")),
  ];
}

/** @param {Content} content of a loop that is paused */
export const pauseName = ({ halted }) => (halted ? "Paused" : "Shrinking paused");

/** @param {Content} content */
export function pauseNotice(content) {
  const { paused, halted } = content;
  if (!paused) return null;
  return h("div.notice.paused", { "data-key": "paused" },
    h("p", {}, h("b", {}, `${pauseName(content)}${paused.order === "wake_all" ? " with wake all" : ""}${signature(paused)}.`), " ",
      halted ? "No new step starts until the loop is resumed, not even a wake." : "The loop still wakes hosts and relieves overload, but switches none off until it is resumed."),
    orderButton(halted ? "pause_shrinking" : "pause", halted ? "Let it wake hosts" : "Pause everything", content));
}

/** @param {Content} content */
export function awaiting(content) {
  const { first, total } = content.awaiting;
  /** @param {Plan} plan */
  const item = (plan) =>
    h("li", { "data-key": plan.id },
      h("a", { href: decisionLink(plan.id) }, h("b", {}, plan.name), ` ${plan.subject} `, h("span.note", {}, gist(plan))),
      h("div.buttons", {}, orderButton("approve", "Approve", content, plan), orderButton("reject", "Reject", content, plan)));
  return total > 0 && card("Awaiting approval", h("span.chip", { "data-state": "awaiting" }, number(total)),
    h("ul.awaiting", {}, first.map(item)), total > first.length && note(`${number(total - first.length)} more follow these.`));
}

/** Says in a line what a plan does. @param {Plan} plan */
export function gist({ prediction, steps = [] }) {
  if (!prediction) return [...new Set(steps.map((step) => step.do))].join(", ");
  const { chosen, do_nothing: nothing, horizon_s: horizon, unit } = prediction;
  if (unit) return `${chosen.summary} · ${figure(chosen.cost)} ${unit} against ${figure(nothing.cost)} for doing nothing${horizon ? `, in ${duration(horizon)}` : ""}`;
  const unserved = Math.round(chosen.unserved_mi - nothing.unserved_mi);
  const service = unserved ? ` and ${cpuTime(Math.abs(unserved))} ${unserved < 0 ? "less" : "more"} CPU work held up` : "";
  return `${chosen.summary} · ${change((chosen.joules - nothing.joules) / 3.6e6)}${service} in ${duration(horizon)}, modelled`;
}
