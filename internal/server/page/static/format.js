// Turns values into words. Times are in UTC, as in every command's output.

/** @param {number} value @param {number} digits */
export const number = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** Keeps about three digits. @param {number} value */
export const amount = (value) => number(value, Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2);

/** Shows a number of any size, such as a utility. @param {number} value */
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 8 });

/** @param {number} kWh */
export const change = (kWh) => `${Math.abs(kWh) < 0.0005 ? "" : kWh < 0 ? "−" : "+"}${number(Math.abs(kWh), 3)} kWh`;

/** @param {number} watts @returns {[string, string]} the figure and its unit */
export const power = (watts) => (watts < 1000 ? [number(watts), "W"] : [amount(watts / 1000), "kW"]);

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Lists the first few. @param {string[]} known @param {number} most @param {number} others how many more there are than are known */
export function names(known, most, others = 0) {
  const more = Math.max(known.length - most, 0) + others;
  return known.slice(0, most).join(", ") + (more ? ` and ${number(more)} more` : "");
}

/** Says who gave an order and why, as far as that is known. @param {{by?: string, reason?: string}} order */
export const signature = ({ by, reason }) => `${by ? ` by ${by}` : ""}${reason ? `: ${reason}` : ""}`;

// The power that connectors give each core, in millions of instructions a second.
const coreMIPS = 1000;

/** Words unserved demand as the time that one core would need for it, as the commands do. @param {number} instructions in millions */
export const cpuTime = (instructions) => (instructions < coreMIPS ? "under 1 s" : duration(instructions / coreMIPS));

/** @param {number} seconds */
export const duration = (seconds) =>
  seconds >= 3600 ? `${+(seconds / 3600).toFixed(1)} h` : seconds >= 60 ? `${+(seconds / 60).toFixed(1)} min` : `${Math.round(seconds)} s`;

/** @param {string} time */
export const clock = (time) => time.slice(11, 19);

/** @param {string} time */
export const day = (time) => new Date(time).toLocaleDateString("en", { timeZone: "UTC", month: "short", day: "numeric" });

/** @param {string} time */
export const moment = (time) => `${day(time)}, ${clock(time)}`;

/** Rewrites the times in a sentence of the server's. @param {string} text */
export const withMoments = (text = "") => text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, moment);

/** @param {import("./types.js").Data} data */
export const pairs = (data = {}) =>
  Object.entries(data)
    .map(([name, value]) => `${name} = ${typeof value === "number" ? +value.toFixed(3) : value === null ? "unknown" : JSON.stringify(value)}`)
    .join(", ");

/** @param {(string | false | 0 | undefined)[]} parts */
export const list = (...parts) => parts.filter(Boolean).join(", ");
