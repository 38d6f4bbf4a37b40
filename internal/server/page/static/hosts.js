// The hosts by rack. However many there are, they are one stop for the Tab key.

/** @import { Content, Group, Hosts, Tile } from "./types.js" */
import { h } from "./dom.js";
import { count, list, number } from "./format.js";
import { hostOrderButtons } from "./hostorders.js";
import { searchHosts } from "./hostsearch.js";
import { card, note, search } from "./parts.js";
import { linkWith, place } from "./place.js";
import { shortNames } from "./shortnames.js";

// Past this many, a host is a small square without words.
const mostWithWords = 200;

/** @param {Tile} host */
export const hostState = ({ state, load, speed, orders = [] }) =>
  list(state, ...orders, state === "on" && (load === undefined ? "load unknown" : `load ${load} %`), speed && `frequency ${speed} %`);

/** @param {Group[]} groups */
const hostsOf = (groups) => groups.flatMap((group) => group.hosts);

/** @param {Group[]} shown */
const isDense = (shown) => hostsOf(shown).length > mostWithWords;

/** @param {Group[]} groups */
const found = (groups, text = place().name ?? "") => searchHosts(groups, text, place().by ?? "rack");

/** Returns the hosts that the search shows. @param {Hosts} hosts */
export const foundHosts = ({ groups }) => hostsOf(found(groups));

/** @param {Hosts} hosts @param {Content} content */
export function hostsCard({ groups, labels }, content) {
  const { by = "rack", name: sought = "" } = place();
  const shown = found(groups);
  const tools = [
    legend(hostsOf(groups), isDense(shown)),
    labels.length > 1 && h("select", { name: "by", "aria-label": "Group by" }, labels.map((label) => h("option", { value: label, selected: label === by }, `By ${label}`))),
    search("Name, pattern or state", "name"),
  ];
  if (!groups.length) return card("Hosts", null, note("No sensor has reported a host yet."));
  if (!shown.length) return card("Hosts", tools, note("No host matches. Try a name, ", h("code", {}, "web-*"), ", ", h("code", {}, "h1,h2"), " or ", h("code", {}, "asleep -h3"), "."));
  return card("Hosts", tools, sought.trim() && result(hostsOf(shown), sought.trim(), groups, content), racks(shown, groups));
}

/** @param {Tile[]} all @param {boolean} dense */
function legend(all, dense) {
  const states = Object.entries(Object.groupBy(all, (host) => host.state)).sort(([a], [b]) => b.localeCompare(a));
  const orders = Object.entries(Object.groupBy(all.flatMap((host) => host.orders ?? []), (order) => order));
  return h("ul.legend", {},
    states.map(([state, some = []]) => h("li", {}, h("span.host", { "data-state": state, "data-load": state === "on" && 6 }), `${number(some.length)} ${state}`)),
    orders.map(([order, some = []]) => h("li", {}, dense && h("span.host", { "data-state": "on", "data-ordered": true }), `${number(some.length)} `, h("mark", {}, order))));
}

/** What a search has found, with the orders for it. @param {Tile[]} hosts @param {string} sought @param {Group[]} groups @param {Content} content */
function result(hosts, sought, groups, content) {
  const isName = hosts.length === 1 && hosts[0].name.toLowerCase() === sought.toLowerCase();
  const wider = `*${sought}*`;
  const others = isName ? hostsOf(found(groups, wider)).length - 1 : 0;
  return h("div.found", {},
    h("p", { role: "status" }, h("b", {}, `${count(hosts.length, "host")} found`), " ",
      others > 0 && h("a", { href: linkWith({ name: wider }) }, `Show ${number(others)} more with ${sought} in the name`)),
    hostOrderButtons("found", hosts, content));
}

/** @param {Group[]} shown @param {Group[]} groups all of them */
function racks(shown, groups) {
  const { by = "rack", host: open } = place();
  const dense = isDense(shown);
  const short = shortNames(dense ? [] : hostsOf(groups).map((host) => host.name));
  const letters = Math.max(0, ...hostsOf(shown).map((host) => short.get(host.name)?.length ?? 0));
  const size = dense ? undefined : letters <= 7 ? "short" : letters <= 11 ? "medium" : "long";
  const drawn = shown.map((group) => {
    const title = group.name || (groups.length > 1 ? `No ${by}` : "All hosts");
    return h("div.rack", { "data-key": group.name, role: "group", "aria-label": title, "data-large": group.hosts.length > (dense ? 100 : 16) },
      h("p", { "aria-hidden": "true" }, h("b", {}, title), ` ${number(group.hosts.filter((host) => host.state === "on").length)} of ${number(group.hosts.length)} on`),
      h("div.slots", {}, group.hosts.map((host) => tile(host, short.get(host.name), host.name === open))));
  });
  return [
    h("div.racks", { role: "listbox", "aria-label": "Hosts", "data-roving": true, "data-dense": dense, "data-names": size }, drawn),
    dense && note("A square fills with its host's load, and the bar on top is its frequency, where that is not the highest. Search to see names."),
  ];
}

/** @param {Tile} host @param {string | undefined} shortName none for a small square @param {boolean} open */
function tile(host, shortName, open) {
  const { name, state, load, speed, orders } = host;
  const dense = shortName === undefined;
  const attributes = {
    "data-key": name, role: "option", tabindex: -1, title: `${name}: ${hostState(host)}`, "aria-selected": open && "true", "data-state": state,
    "data-load": load === undefined ? state === "on" && "unknown" : load > 100 ? "over" : Math.ceil(load / 10),
    "data-speed": dense && !!speed && speed < 100 && Math.ceil(speed / 25),
    "data-ordered": !!orders,
  };
  if (dense) return h("div.host", attributes);
  return h("div.host", { ...attributes, "aria-label": attributes.title },
    h("span", {}, shortName),
    state === "on" ? h("b", {}, load === undefined ? "load ?" : `${load} %`) : h("i", {}, state),
    orders ? orders.map((order) => h("mark", {}, order)) : !!speed && speed < 100 && h("small", {}, `speed ${speed} %`));
}
