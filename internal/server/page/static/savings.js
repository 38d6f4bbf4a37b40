// The headline figures: power now, and what was or would have been saved.

/** @import { Child } from "./dom.js" */
/** @import { Amounts, Content, Estimate, Now } from "./types.js" */
import { h } from "./dom.js";
import { amount, count, day, list, moment, number, power } from "./format.js";
import { badge, note } from "./parts.js";

/** @type {{field: "kwh" | "money" | "co2_kg", title: string, unit: string, lacking: string}[]} */
const quantities = [
  { field: "kwh", title: "Energy", unit: "kWh", lacking: "" },
  { field: "money", title: "Money", unit: "", lacking: "No tariff gives a price" },
  { field: "co2_kg", title: "CO₂", unit: "kg", lacking: "No tariff gives the carbon" },
];

/** @param {string} title @param {Child} mark @param {string[]} figure @param {string} below */
const tile = (title, mark, [figure, unit], below) =>
  h("section.card", { "data-key": title }, h("div.heading", {}, h("h2", {}, title), mark), h("p.figure", {}, figure, " ", h("small", {}, unit)), note(below));

/** @param {Now} now @param {Content} content */
export function figures({ power: { actual, baseline }, saved: total, would_save: estimate }, content) {
  const share = 100 * (1 - actual.watts / baseline.watts);
  const present = actual.basis
    ? tile("Power now", badge(actual.basis, content), power(actual.watts),
      share >= 0.5 ? `${number(share)} % below the baseline of ${power(baseline.watts).join(" ")}` : `The baseline is ${power(baseline.watts).join(" ")}`)
    : tile("Power now", null, ["–"], "No host's watts are known");
  const saving = total.host_hours > 0 ? total : undefined;
  const saved = amounts("saved", saving, content, "Nothing so far", (field) => {
    const about = { kwh: confirmed(total.confirmed_percent, content), money: "In the tariff's currency", co2_kg: "Against the baseline" };
    return `${about[field]}, since ${date(total.since)}`;
  });
  if (!estimate) return h("div.tiles", {}, present, saved);
  const would = amounts("it would save", estimate.lacking ? undefined : estimate, content, "No estimate yet", (field) =>
    field === "kwh" ? `Of ${amount(estimate.baseline_kwh)} kWh` : "At the tariff");
  return [h("div.tiles", {}, present, would, saving && saved), note(terms(estimate))];
}

/** Words the part that meters confirm as the report does, never rounded up. @param {number} percent @param {Content} content */
function confirmed(percent, content) {
  const part = percent === 0 ? "none" : percent < 1 ? "under 1 %" : `${Math.floor(percent)} %`;
  return `${content.simulated ? "Simulated meters" : "Meters"} confirm ${part} of it`;
}

/** The day on which the ledger began, in its own time zone. It may be years ago. @param {string} time */
const date = (time) => `${day(time.slice(0, 10))}, ${time.slice(0, 4)}`;

/**
 * @param {string} verb
 * @param {Amounts | undefined} saving
 * @param {Content} content
 * @param {string} nothing what to say without a saving
 * @param {(field: "kwh" | "money" | "co2_kg", unit: string) => string} below
 */
function amounts(verb, saving, content, nothing, below) {
  return quantities.map(({ field, title, unit, lacking }) => {
    const value = saving?.[field];
    if (!saving || value === undefined) return tile(`${title} ${verb}`, null, ["–"], saving ? lacking : nothing);
    return tile(`${title} ${verb}`, badge(saving.basis, content), [field === "money" ? number(value, 2) : amount(value), unit], below(field, unit));
  });
}

const limits = { default: "under the default safety limits", config: "under the safety limits of the config", none: "without safety limits" };

/** @param {Estimate} estimate */
function terms(estimate) {
  if (estimate.lacking) return `There is no estimate of what acting would save: ${estimate.lacking}.`;
  const { added_unserved_percent: unserved, added_wait_s: wait, hosts_with_assumed_power: guessed } = estimate;
  const cost = list(unserved !== undefined && `${number(unserved, 2)} % more demand unserved`,
    wait !== undefined && `${number(wait)} s more waiting for the average job`, count(estimate.boots, "boot"), count(estimate.moves, "move"));
  return `What acting would have saved from ${moment(estimate.from)} to ${moment(estimate.to)}, ${limits[estimate.limits]}, against ${estimate.baseline}. It would have cost ${cost}.` +
    (guessed ? ` The watts of ${count(guessed, "host")} are a guess.` : "");
}
