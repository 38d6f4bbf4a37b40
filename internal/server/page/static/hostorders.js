// The orders for single hosts: their buttons, and what the dialog asks and says.

/** @import { Question } from "./dialog.js" */
/** @import { Content, Tile } from "./types.js" */
import { h } from "./dom.js";
import { count, names } from "./format.js";
import { note } from "./parts.js";

/** @param {Tile} host */
const isOn = (host) => host.state === "on";

/**
 * `suits` leaves out the hosts for which an order means nothing. Whether it is safe is for the loop to say.
 * @type {Record<string, {verb: string, title: (whom: string) => string, means: string, suits: (host: Tile) => boolean, unsuited?: string}>}
 */
const orders = {
  wake: {
    verb: "Wake",
    title: (whom) => `Wake ${whom}`,
    means: "A host is switched on, and is then the loop's again. To keep it on, hold it instead.",
    suits: (host) => !isOn(host),
    unsuited: "already on",
  },
  sleep: {
    verb: "Sleep",
    title: (whom) => `Put ${whom} to sleep`,
    means: "A host's work moves to running hosts, and it is switched off. The loop may wake it again, unless it is drained too.",
    suits: isOn,
    unsuited: "not on",
  },
  hold: {
    verb: "Hold",
    title: (whom) => `Hold ${whom} on`,
    means: "A host is woken if need be, and the loop does not switch it off while the hold lasts.",
    suits: () => true,
  },
  drain: {
    verb: "Drain",
    title: (whom) => `Drain ${whom}`,
    means: "A host is closed to work and emptied whatever that costs, and others are woken if need be. It stays on and closed until it is released.",
    suits: () => true,
  },
  release: {
    verb: "Release",
    title: (whom) => `Release ${whom}`,
    means: "The orders that stand for a host end, and it is the loop's again.",
    suits: (host) => !!host.orders,
    unsuited: "under no order",
  },
  power_test: {
    verb: "Power test",
    title: (whom) => `Switch ${whom} off and on again`,
    means: "A host is emptied, switched off and woken, and both are timed. If the wake fails, someone has to switch it on by other means.",
    suits: () => true,
  },
};

/** @param {"open" | "found"} scope the host in the panel, or those that the search shows @param {Tile[]} hosts @param {Content} content */
export function hostOrderButtons(scope, hosts, content) {
  const buttons = Object.entries(orders).map(([order, { verb, suits, unsuited }]) => {
    const idle = !hosts.some(suits);
    const attributes = { "data-key": order, "data-order": order, "data-hosts": scope, disabled: !content.may_order };
    // It keeps its place and the focus, as it does not when it is disabled outright.
    return h("button", { ...attributes, "aria-disabled": idle && "true", title: idle && unsuited }, verb);
  });
  return h("div.buttons.orders", { role: "group", "aria-label": "Orders" }, buttons);
}

/** The hosts are fixed now, so the order is for those that the dialog names. @param {string} order @param {Tile[]} among @param {Content} content @returns {Question} */
export function hostQuestion(order, among, content) {
  const { verb, title, means, suits, unsuited } = orders[order];
  const hosts = among.filter(suits).map((host) => host.name);
  const leftOut = among.length - hosts.length;
  const heading = title(hosts.length === 1 ? hosts[0] : count(hosts.length, "host"));
  return {
    verb,
    title: heading,
    text: [
      h("p", {}, means),
      hosts.length > 1 && h("p.named", {}, names(hosts, 60)),
      leftOut > 0 && note(`This leaves out ${count(leftOut, "host")} that ${leftOut === 1 ? "is" : "are"} ${unsuited}.`),
      content.mode === "observe" && h("p.notice", {}, "The loop only observes, so this order will change nothing."),
    ],
    fields: order === "hold" ? holdFields() : undefined,
    command: (fields) => ({ order, hosts, for_s: Number(fields.get("length")) * Number(fields.get("unit")) || undefined }),
    done: ({ mode }) => `${heading}: ${mode === "observe" ? "logged, but the loop only observes and changes nothing" : "ordered"}.`,
  };
}

const secondsIn = { minutes: 60, hours: 3600, days: 86400, "until released": 0 };

function holdFields() {
  const length = /** @type {HTMLInputElement} */ (
    h("input", { type: "number", name: "length", value: 2, min: 1, max: 3650, required: true, "aria-label": "Length of the hold" }));
  const unit = /** @type {HTMLSelectElement} */ (h("select", { name: "unit", "aria-label": "Unit" },
    Object.entries(secondsIn).map(([name, seconds]) => h("option", { value: seconds, selected: name === "hours" }, name))));
  unit.onchange = () => {
    length.hidden = length.disabled = unit.value === "0";
  };
  return h("div.length", {}, h("b", {}, "For how long"), length, unit);
}
