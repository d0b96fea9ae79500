// What a link calls each function, thread, process, event and region. These are names, never numbers
// or ids, so that a link still holds after the program has been profiled again.

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {Record<'func' | 'thread' | 'process' | 'event' | 'region', string[]>} Links
 */

/** @param {string[]} names */
export function joinNames(names) {
  return names.map((name) => name.replace(/[\\;]/g, '\\$&')).join(';');
}

/** @param {string} text */
export function splitNames(text) {
  return (text.match(/(\\[^]|[^\\;])+/g) || []).map((name) => name.replace(/\\([^])/g, '$1'));
}

/**
 * The second of one name becomes "name#2", and so on.
 * @template {{name: string}} T @param {T[]} items @param {(a: T, b: T) => number} order
 */
function numberedNames(items, order) {
  const links = items.map(({name}) => name);
  const counts = new Map();
  for (const i of Array.from(items.keys()).sort((a, b) => order(items[a], items[b]))) {
    const count = (counts.get(links[i]) || 0) + 1;
    counts.set(links[i], count);
    if (count > 1) links[i] += `#${count}`;
  }
  return links;
}

/** @param {import('./profile.js').Func[]} functions */
function functionLinks(functions) {
  const names = functions.map(({name, kind}) => (kind === 'inlined' ? `${name} (inlined)` : name));
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) || 0) + 1);
  return names.map((name, i) => (counts.get(name) > 1 ? `${name} @ ${functions[i].binary}` : name));
}

/** @param {Profile} profile @returns {Links} */
export function linksOf({functions, threads, processes, events, regions}) {
  return {
    func: functionLinks(functions),
    thread: numberedNames(threads, (a, b) => a.input - b.input || a.tid - b.tid),
    process: numberedNames(processes, (a, b) => a.input - b.input || a.pid - b.pid),
    event: numberedNames(events, () => 0),
    region: regions.map(({names}) => joinNames(names)),
  };
}

/**
 * A name without what a compiler may decide otherwise the next time: a clone's suffix, and in generated
 * code the tier and the line.
 * @param {string} name
 */
function stemOf(name) {
  return name.replace(/(\.(part|isra|constprop|llvm)\.\d+)+$/, '').replace(/^JS:[~^*+]?(.*?)(:\d+)*$/, '$1');
}

/**
 * Which of some functions a link means, or -1. Since the link was made, the function may have become
 * inlined, or have gained or lost a namesake.
 * @param {Profile} profile @param {Links} links @param {number[]} candidates @param {string} link
 */
export function placeOfLink({functions}, links, candidates, link) {
  const exact = candidates.findIndex((func) => links.func[func] === link);
  const stem = stemOf(link.replace(/( \(inlined\))?( @ .*)?$/, ''));
  return exact >= 0 ? exact : candidates.findIndex((func) => stemOf(functions[func].name) === stem);
}
