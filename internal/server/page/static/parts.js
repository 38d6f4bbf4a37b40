// Small pieces that several views use.

/** @import { Child } from "./dom.js" */
/** @import { Content, Listing, Plan, Row, Step } from "./types.js" */
import { h } from "./dom.js";
import { change, clock, day, duration, names, number, pairs, signature } from "./format.js";
import { decisionLink, linkWith, place } from "./place.js";

/** @param {string} title @param {Child} tools @param {...Child} body */
export const card = (title, tools, ...body) =>
  h("section.card", { "data-key": title, "aria-label": title }, h("div.heading", {}, h("h2", {}, title), tools), ...body);

/** @param {...Child} text */
export const note = (...text) => h("p.note", {}, ...text);

/** A fact with no value is left out. @param {Child[][]} facts each a name and a value */
export const factList = (facts) => h("dl.facts", {}, facts.map(([name, value]) => !!value && [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string} state */
export const chip = (state) => h("span.chip", { "data-state": state }, state);

/** Nothing is measured on a simulated cluster. @param {string} basis @param {Content} content */
export const basisName = (basis, content) => (content.simulated && basis !== "modelled" ? "simulated" : basis);

/** Marks where a figure comes from. @param {string} basis @param {Content} content */
export const badge = (basis, content) => basis && h("span.badge", {}, basisName(basis, content));

/**
 * Links that each set one part of the place.
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} options titles by value
 * @param {string} usual the value that the address leaves out
 */
export function choice(label, name, options, usual = Object.keys(options)[0]) {
  const links = Object.entries(options).map(([value, title]) =>
    h("a", { href: linkWith({ [name]: value === usual ? "" : value }), "aria-current": String(value === (place()[name] ?? usual)) }, title),
  );
  return h("nav.choice", { "aria-label": label }, links);
}

/** A field whose text is one part of the place. @param {string} label @param {string} name */
export const search = (label, name) =>
  h("input", { type: "search", name, value: place()[name] ?? "", placeholder: label, "aria-label": label, autocomplete: "off", maxlength: 200 });

/** @param {string} order @param {string} title @param {Content} content @param {Plan} [plan] */
export const orderButton = (order, title, content, plan) =>
  h("button", {
    "data-key": plan ? order : order.replace(/resume|pause_shrinking/, "pause"),
    "data-order": order,
    "data-plan": plan?.id,
    "aria-label": plan && `${title} ${plan.name} of ${plan.subject}`,
    disabled: !content.may_order,
  }, title);

/** When a step is taken, and what it waits for. @param {Step} step */
function terms(step) {
  const all = [
    step.wait_s && `for ${step.wait_s} s`,
    step.until_clear && `until ${step.until_clear} clears`,
    step.on_failure && "on failure",
    step.late?.when && `if ${step.late.when}`,
  ].filter(Boolean);
  return all.length ? ` (${all.join(", ")})` : "";
}

/** @param {Step[]} all */
export const steps = (all = []) =>
  h("ol.steps", {}, all.map((step) => {
    const call = [h("code", {}, step.do), ` ${step.subject} `, h("span.note", {}, pairs(step.with) + terms(step))];
    return h("li", {}, step.state ? [h("a", { href: decisionLink(step.id) }, call), " ", chip(step.state)] : call);
  }));

/** @param {Listing} listing @param {Content} content @param {string} empty what to say if it has no rows */
export function timeline({ rows, more, reading }, content, empty, withMore = false) {
  const today = content.time.slice(0, 10);
  return [
    reading && note("Still reading the log. Newer decisions will follow."),
    rows.length ? h("ol.timeline", { "data-roving": true }, rows.map((decision) => row(decision, today))) : !reading && note(empty),
    withMore && more > 0 && note(`${number(more)} older ones are left out. Narrow the filter to see them.`),
  ];
}

/** Returns what a decision or an order is called, and what it is about. @param {Row} decision */
export function heading({ name, subject, command, summary, more_hosts: more }) {
  return command ? [name.replaceAll("_", " "), summary ?? names(command.hosts ?? [], 2, more)] : [name, subject];
}

/** @param {Row} decision */
function why({ command, summary, reason, state, with: given, values }) {
  if (command) return `${command.for_s ? `for ${duration(command.for_s)}` : ""}${signature(command)}`.replace(/^:? /, "");
  return [summary, reason !== state && reason].filter(Boolean).join(" · ") || pairs(given ?? values);
}

/** @param {Row} decision @param {string} today as YYYY-MM-DD */
function row(decision, today) {
  const { id, time, kind, series, state, command, predicted_kwh: predicted } = decision;
  const [name, subject] = heading(decision);
  const link = { href: decisionLink(id), "aria-current": String(id === place().decision), tabindex: -1 };
  return h("li", { "data-key": id, "data-kind": kind }, h("a", link,
    h("time", { datetime: time }, h("span", { "data-today": time.startsWith(today) }, `${day(time)} `), clock(time)),
    h("span.kind", {}, kind),
    h("span.what", {}, h("b", {}, name), series ? ` ${subject}{${series}}` : ` ${subject}`),
    h("span.why", {}, why(decision)),
    h("span.change", {}, predicted !== undefined && `${change(predicted)} predicted`),
    chip(command ? "order" : state),
  ));
}
