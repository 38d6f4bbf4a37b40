// Finds hosts. Orders can be given to all that a search finds, so a word means as few hosts as it can.

/** @import { Group, Tile } from "./types.js" */

/** @typedef {(host: Tile, group: string) => boolean} Test */

const states = ["on", "off", "asleep", "booting", "stopping", "failed", "unknown"];
const orders = ["held", "draining", "drained", "waking", "emptying", "testing"];

/**
 * Returns the groups with only those hosts that fit every word. A word that starts with "-" leaves hosts
 * out, and one with commas fits if any of its parts does.
 * @param {Group[]} groups
 * @param {string} text
 * @param {string} label by which the hosts are grouped
 */
export function searchHosts(groups, text, label) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return groups;
  const known = new Set(groups.flatMap((group) => group.hosts.map((host) => host.name.toLowerCase())));
  /** @type {Test[]} */
  const tests = words.map((word) => {
    const negated = word.startsWith("-") && !known.has(word);
    const parts = known.has(word) ? [word] : word.slice(negated ? 1 : 0).split(",").filter(Boolean);
    const options = parts.map((part) => testFor(part, known, label.toLowerCase()));
    return (host, group) => options.some((fits) => fits(host, group)) !== negated;
  });
  return groups
    .map((group) => ({ ...group, hosts: group.hosts.filter((host) => tests.every((fits) => fits(host, group.name))) }))
    .filter((group) => group.hosts.length);
}

/** @param {string} word @param {Set<string>} known every host's name @param {string} label @returns {Test} */
function testFor(word, known, label) {
  if (known.has(word)) return (host) => host.name.toLowerCase() === word;
  if (states.includes(word)) return (host) => host.state === word;
  if (orders.includes(word)) return (host) => !!host.orders?.includes(word);
  if (word.startsWith(`${label}=`)) return (_, group) => matches(word.slice(label.length + 1), group.toLowerCase());
  if (/[*?]/.test(word)) return (host) => matches(word, host.name.toLowerCase());
  return (host) => host.name.toLowerCase().includes(word);
}

/**
 * Reports whether a pattern with * and ? fits all of a name. Unlike a regular expression, it is quick however many stars there are.
 * @param {string} pattern
 * @param {string} name
 */
function matches(pattern, name) {
  let inPattern = 0;
  let inName = 0;
  /** @type {{at: number, takesUpTo: number} | undefined} */
  let star;
  while (inName < name.length) {
    if (pattern[inPattern] === "*") {
      star = { at: inPattern++, takesUpTo: inName };
    } else if (pattern[inPattern] === "?" || pattern[inPattern] === name[inName]) {
      inPattern++;
      inName++;
    } else if (star) {
      inPattern = star.at + 1;
      inName = ++star.takesUpTo;
    } else {
      return false;
    }
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
