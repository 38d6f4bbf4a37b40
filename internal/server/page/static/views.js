// The three views.

/** @import { Content, Listing, Now, Rule, Rulebook } from "./types.js" */
import { awaiting, pauseNotice } from "./bar.js";
import { powerCard } from "./chart.js";
import { h } from "./dom.js";
import { count, list, moment, number, withMoments } from "./format.js";
import { hostsCard } from "./hosts.js";
import { card, choice, note, search, timeline } from "./parts.js";
import { linkTo, linkWith, place } from "./place.js";
import { figures } from "./savings.js";

/** @param {Content} content */
export function view(content) {
  const { now, decisions, rulebook } = content;
  const body = now && decisions ? nowView(now, decisions, content) : decisions ? decisionsView(decisions, content) : rulebook && rulesView(rulebook);
  return [pauseNotice(content), awaiting(content), body];
}

/** @param {Now} now @param {Listing} plans @param {Content} content */
function nowView(now, plans, content) {
  const { first, total } = now.trouble;
  return [
    figures(now, content),
    total > 0 && h("details.notice", {}, h("summary", {}, withMoments(first[0]), total > 1 && h("b", {}, ` and ${number(total - 1)} more`)),
      h("ul", {}, first.slice(1).map((line) => h("li", {}, withMoments(line)))), note(h("code", {}, "mapek status --json"), " lists them all.")),
    h("div.pair", {}, powerCard(now.power, content),
      card("Latest plans and orders", h("a", { href: linkTo({ view: "decisions" }) }, "All decisions"), timeline(plans, content, "No plan has been made yet, and no order given."))),
    hostsCard(now.hosts, content),
    now.kept_on.length > 0 && keptOnCard(now.kept_on),
    now.budgets.total > 0 && limitsCard(now.budgets),
  ];
}

/** @param {Now["kept_on"]} causes */
function keptOnCard(causes) {
  return card("Keeping hosts on", null,
    h("dl.facts", {}, causes.map(({ cause, lines }) => [h("dt", {}, cause), h("dd", {}, lines.map((line) => h("div", {}, line)))])),
    note("The watts are modelled, and no host counts twice."));
}

/** @param {Now["budgets"]} budgets */
function limitsCard({ first, total }) {
  return card("Limits in force", null,
    h("dl.facts", {}, first.map(({ title, lines }) => [h("dt", {}, title), h("dd", {}, lines.map((line) => h("div", {}, line)))])),
    note("Shares are shown as numbers of hosts.", total > first.length && [" ", h("code", {}, "mapek status --json"), ` lists all ${number(total)} budgets.`]));
}

const shelves = { plans: "Plans and orders", orders: "Orders", actions: "Actions", declined: "Declined", requests: "Requests", symptoms: "Symptoms", all: "All" };

/** @param {Listing} listing @param {Content} content */
function decisionsView(listing, content) {
  const { rule } = place();
  const tools = [choice("Show", "show", shelves), search("Subject, rule, state, person or reason", "find")];
  return card("Decisions", tools,
    rule && note("Only those of the rule ", h("b", {}, rule), ". ", h("a", { href: linkWith({ rule: "" }) }, "Show every rule's")),
    timeline(listing, content, "None of the latest decisions is of this sort.", true));
}

/** @param {Rulebook} rulebook */
function rulesView({ rules, since, reading }) {
  const tables = Object.entries({ symptom: "Symptoms", request: "Requests", plan: "Plans" }).map(([kind, title]) => {
    const own = rules.filter((rule) => rule.kind === kind);
    const most = Math.max(1, ...own.map((rule) => rule.fired));
    return own.length > 0 && card(title, null, h("table.rules", {},
      h("thead", {}, h("tr", {}, ["Rule", "Looks at", "Fired", "Other states"].map((name) => h("th", { scope: "col" }, name)))),
      h("tbody", {}, own.map((rule) => ruleRow(rule, most)))));
  });
  return [tables, note(since ? `Counted over the decisions that are kept, since ${moment(since)} UTC.` : "Nothing has been decided yet.", reading && " Still reading the log.")];
}

/** @param {Rule} rule @param {number} most how often the busiest of its kind fired */
function ruleRow({ kind, name, place, description, on, when, fired, last, states = {}, trouble = {} }, most) {
  const { errors, first_error: firstError, unknown, gaps } = trouble;
  return h("tr", { "data-key": name },
    h("th", { scope: "row" }, h("a", { href: linkTo({ view: "decisions", show: `${kind}s`, rule: name }) }, name), note(place)),
    h("td", {}, on, when && [" when ", h("code", {}, when)], description && note(description)),
    h("td", {}, h("b", {}, fired ? number(fired) : "never"), h("meter", { value: fired, max: most, "aria-hidden": "true" }), last && note(`last ${moment(last)}`)),
    h("td.note", {}, list(...Object.entries(states).map(([state, n]) => `${number(n)} ${state}`), unknown && `${number(unknown)} unknown`, gaps && count(gaps, "gap")),
      !!errors && h("p.error", {}, `${count(errors, "error")}: ${firstError}`)));
}
