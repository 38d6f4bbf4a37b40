// Shortens hosts' names for their tiles, so that no two read alike.

// How many letters fit on one line of the widest tile.
const mostLetters = 16;

/**
 * Returns the forms of a name, from the best for a tile to the name itself. Hosts are mostly told apart by how their
 * names end, so the domain goes first, and then the leading parts.
 * @param {string} name
 */
function formsOf(name) {
  if (name.length <= mostLetters) return [name];
  const isAddress = /^[\d.]+$/.test(name);
  const bare = (!isAddress && name.split(".")[0]) || name;
  if (bare.length <= mostLetters) return [bare, name];
  // Shortest first.
  const ends = [...bare.matchAll(/[-_:/]/g)].map(({ index }) => `…${bare.slice(index + 1)}`).filter((end) => end.length > 2).reverse();
  const longestThatFits = ends.findLastIndex((end) => end.length <= mostLetters);
  return [...ends.slice(Math.max(longestThatFits, 0)), bare, name];
}

/**
 * Returns what to show for each name: its first form that is no form of another.
 * @param {string[]} names of all the hosts, so that a search changes no tile
 */
export function shortNames(names) {
  const forms = names.map((name) => [...new Set(formsOf(name))]);
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const form of forms.flat()) uses.set(form, (uses.get(form) ?? 0) + 1);
  return new Map(names.map((name, i) => [name, forms[i].find((form) => uses.get(form) === 1) ?? name]));
}
