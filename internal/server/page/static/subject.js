// One host: why it is in its state, and what each rule made of it.

/** @import { Answer, Content, HostDetail, Inquiry, Reason } from "./types.js" */
import { inquiryButton } from "./deeper.js";
import { h } from "./dom.js";
import { moment, pairs, power, withMoments } from "./format.js";
import { hostOrderButtons } from "./hostorders.js";
import { hostState } from "./hosts.js";
import { badge, chip, factList, note, timeline } from "./parts.js";
import { decisionLink } from "./place.js";

/** @param {string} name @param {Content} content @param {Inquiry} [inquiry] from the whole log, once it has come */
export function subjectPanel(name, content, inquiry) {
  const body = [
    content.host ? host(content.host, content) : note("No host has this name. Rules may know it as another sort of subject."),
    h("h3", {}, "What each rule made of it"),
    inquiryButton("Ask the rules"),
    inquiry && h("ol.chain", {}, inquiry.rules.map(findings)),
  ];
  return { title: name, body };
}

/** @param {HostDetail} detail @param {Content} content */
function host({ tile, answer, reasons, orders, model = [], draw, labels = {}, latest }, content) {
  const facts = [
    ["state", hostState(tile)],
    ["since", `${moment(answer.since)} UTC`],
    ["power", draw.basis ? h("span", {}, `${power(draw.watts).join(" ")} `, badge(draw.basis, content)) : "unknown"],
    ...Object.entries(labels),
  ];
  return [
    factList(facts),
    h("h3", {}, `Why it is ${tile.state}`),
    reasons.length ? h("ul.reasons", {}, reasons.map((reason) => sentence(reason, "Decision"))) : note("That is not the loop's doing."),
    h("h3", {}, "Orders"),
    orders.length > 0 && h("ul.reasons.standing", {}, orders.map((order) => sentence(order, "Order"))),
    hostOrderButtons("open", [tile], content),
    model.length > 0 && [h("h3", {}, "What the loop expects of it"), factList(model)],
    h("h3", {}, "Latest plans, orders and actions"),
    h("div.latest", {}, timeline(latest, content, "None.")),
  ];
}

/** @param {Reason} reason @param {string} source what its link leads to */
function sentence({ text, decision, time }, source) {
  return h("li", {}, `${text[0].toUpperCase()}${withMoments(text.slice(1))}. `,
    decision && h("a", { href: decisionLink(decision) }, time ? `${source} of ${moment(time)}` : "See the plan"));
}

/** @param {Answer} answer */
function findings({ kind, name, rule, state, findings }) {
  return h("li", {},
    h("p", {}, h("span.kind", {}, kind), " ", h("b", {}, name), " ", state && chip(state)),
    note(rule),
    (findings ?? []).map(({ text, id, condition, values }) =>
      h("p", {}, id ? h("a", { href: decisionLink(id) }, text) : text, condition && [": ", h("code", {}, condition)], values && ` with ${pairs(values)}`)));
}
