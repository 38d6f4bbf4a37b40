// One decision: its causes, the candidates that were priced, and how it turned out.

/** @import { Account, Choice, Command, Content, Link, Prediction, Price, Trial } from "./types.js" */
import { inquiryButton } from "./deeper.js";
import { h } from "./dom.js";
import { change, clock, count, cpuTime, duration, figure, moment, number, pairs, signature, withMoments } from "./format.js";
import { badge, basisName, chip, factList, heading, note, orderButton, steps } from "./parts.js";
import { decisionLink, hostLink } from "./place.js";

/** @param {Content} content @param {Account} [full] the account from the whole log, once it has come */
export function decisionPanel(content, full) {
  const sketch = content.decision;
  // The sketch follows the decision as it goes on, and the full account is as old as the question.
  const links = Map.groupBy(sketch?.chain ?? [], (link) => link.id);
  for (const [id, states] of Map.groupBy(full?.chain ?? [], (link) => link.id)) links.set(id, [states[0], ...(links.get(id) ?? states).slice(1)]);
  const chain = [...links.values()];
  if (!chain.length) return { title: "Decision", body: [note("It is not among the latest decisions that have been read."), inquiryButton("Look for it")] };

  const [target] = chain[0];
  if (target.command) return orderPanel(target, target.command);
  const prediction = chain.flat().find((link) => link.prediction)?.prediction;
  const picked = chain.flat().find((link) => link.choice);
  const [who, trial, plan] = [sketch?.who ?? full?.who, sketch?.trial ?? full?.trial, sketch?.awaits];
  // A plan that was only shown stays planned, and the lists call it by its steps' state.
  const { state } = chain[0][chain[0].length - 1];
  const observed = state === "planned" && sketch?.steps?.some((step) => step.state === "observed");
  const body = [
    h("p", {}, chip(observed ? "observed" : state), " ", h("span.note", {}, `${target.kind} `, h("code", {}, target.id))),
    target.state !== "declined" && who && note(`Who: ${who}`),
    plan && h("div.buttons", {}, orderButton("approve", "Approve", content, plan), orderButton("reject", "Reject", content, plan)),
    h("h3", {}, "Chain of causes"),
    h("ol.chain", {}, chain.toReversed().map(cause)),
    inquiryButton("Show conditions and events"),
    picked?.choice && [h("h3", {}, "Choice of plan"), choice(picked, picked.choice)],
    prediction && [h("h3", {}, "Candidates ", badge("modelled", content)), candidates(prediction, target.state === "declined")],
    trial && [h("h3", {}, `Predicted against ${basisName("measured", content)}`), outcome(trial, content)],
    sketch?.steps && [h("h3", {}, "Steps"), steps(plan?.steps ?? sketch.steps), !plan && !!sketch.steps_left_out && note(`And ${number(sketch.steps_left_out)} more.`)],
  ];
  return { title: `${target.name} ${target.subject}`, body };
}

/** @param {Link} given @param {Command} command */
function orderPanel(given, { hosts, plan, for_s: length, by, reason }) {
  const mostLinked = 100;
  const linked = hosts?.slice(0, mostLinked).flatMap((host, i) => [i > 0 && ", ", h("a", { href: hostLink(host) }, host)]);
  const facts = Object.entries({
    given: `${moment(given.time)} UTC`,
    by: by || "no name was given",
    why: reason || "no reason was given",
    for: length && duration(length),
    hosts: hosts && [linked, hosts.length > mostLinked && ` and ${number(hosts.length - mostLinked)} more`],
    plan: plan && h("a", { href: decisionLink(plan) }, h("code", {}, plan)),
  });
  const body = [
    h("p", {}, chip(given.state), " ", h("span.note", {}, "order ", h("code", {}, given.id))),
    factList(facts),
  ];
  return { title: heading(given).join(" "), body };
}

/** @param {Link[]} states all that one decision went through */
function cause(states) {
  const [{ id, kind, subject, rule, time, condition, values, with: given, command, events = [], events_omitted: omitted }] = states;
  const [name, about] = heading(states[0]);
  return h("li", { "data-key": id },
    h("p", {}, h("span.kind", {}, kind), " ", h("a", { href: decisionLink(id) }, h("b", {}, name)), " ", subject ? h("a", { href: hostLink(subject) }, subject) : about),
    note(rule ? `${moment(time)} · ${rule}` : moment(time)),
    condition && h("p", {}, "when ", h("code", {}, condition)),
    (values ?? given) && h("p", {}, h("code", {}, pairs(values ?? given))),
    events.length > 0 && h("details", {}, h("summary", {}, count(events.length, "event"), !!omitted && `, and ${number(omitted)} left out`),
      events.map((event) => note(`${clock(event.time)} ${event.type}: ${pairs(event.data)}`))),
    h("p.states", {}, command
      ? [chip(states[0].state), h("span", {}, signature(command))]
      : states.map(({ state, reason }) => [chip(state), reason !== state && reason && h("span", {}, reason)])));
}

/** @param {Link} plan @param {Choice} made */
function choice({ name, state }, { by, utility, losers = [] }) {
  const worth = (/** @type {number | undefined} */ value) => (value === undefined ? "" : `, utility ${figure(value)}`);
  return [
    h("p", {}, h("b", {}, name), `${worth(utility)} (choose: ${by}) `, state !== "declined" && chip("chosen")),
    losers.map((loser) => note(`${loser.name}${worth(loser.utility)}: ${loser.reason}`)),
  ];
}

/** @param {Prediction} prediction @param {boolean} declined */
function candidates({ chosen, do_nothing: nothing, runners_up: others = [], horizon_s: horizon, unit }, declined) {
  const prices = [...new Map([chosen, ...others, nothing].map((price) => [JSON.stringify(price), price])).values()];
  const heads = [horizon ? `Over ${duration(horizon)}` : "Candidate", ...(unit ? [unit] : ["kWh", "CPU work held up", "Cost"])];
  /** @param {Price} price @param {number} rank */
  const row = ({ summary, joules, unserved_mi: unserved, cost }, rank) =>
    h("tr", {}, h("th", { scope: "row" }, summary, " ", rank === 0 && !declined && chip("chosen")),
      (unit ? [figure(cost)] : [number(joules / 3.6e6, 3), Math.round(unserved) ? cpuTime(unserved) : "none", number(cost / 3.6e6, 3)]).map((cell) => h("td", {}, cell)));
  return [
    h("table.prices", {}, h("thead", {}, h("tr", {}, heads.map((name) => h("th", { scope: "col" }, name)))),
      h("tbody", {}, prices.map(row))),
    note(unit ? `The strategy gave these prices in ${unit}. They say nothing of energy.` : "Work is held up when tasks want more CPU than they get. The cost is the energy, plus what that and the moves and boots weigh in kWh."),
  ];
}

/** @param {Trial} trial @param {Content} content */
function outcome({ predicted_kwh: predicted, measured_kwh: measured, lacking, hosts, horizon_s: horizon }, content) {
  return h("dl.facts", {},
    h("dt", {}, "predicted"), h("dd", {}, h("b", {}, change(predicted)), ` in ${duration(horizon)}, against doing nothing`),
    h("dt", {}, basisName("measured", content)),
    h("dd", {}, measured === undefined ? `nothing: ${withMoments(lacking)}` : [h("b", {}, change(measured)), `, against what ${hosts.join(", ")} drew before`]));
}
