// Everything that the views show for one state.

import {Calls} from './calls.js';
import {Comparison} from './comparison.js';
import {splitNames} from './links.js';
import {filterOf, SampleSelection} from './selection.js';
import {Folding, foldLibraries, foldRecursion} from './stacks.js';

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {import('./state.js').State} State
 *
 * @typedef {object} Matches
 * @property {boolean[]} byFunction
 * @property {number[]} ranked Those that are in the selection, the best first.
 *
 * @typedef {object} Scene A part that did not change is the same object as before.
 * @property {Profile} profile
 * @property {import('./links.js').Links} links
 * @property {Calls} calls
 * @property {State} state
 * @property {Folding} libraries Changes the numbers of every view.
 * @property {Folding} recursion Of the selection's stacks. It changes only the graphs.
 * @property {Comparison | null} comparison
 * @property {SampleSelection} selection
 * @property {SampleSelection | null} variances Of the selection's sums, if they are estimates of a heap.
 * @property {import('./profile.js').Unit} unit
 * @property {Matches | null} matches
 * @property {number} subject The chosen function, or else the one that matters most; -1 without samples.
 */

const FILTER_KEYS = /** @type {const} */ (['process', 'thread', 'event', 'region', 'from', 'to', 'fold', 'by', 'of']);

/**
 * Names such as "operator()" and "[truncated]" are meant literally; anything else may be a pattern.
 * Case matters only if the text has a capital.
 * @param {Profile} profile @param {string} text
 */
function findFunctions({functions}, text) {
  const ignoresCase = text === text.toLowerCase();
  const literally = functions.map(({name}) => (ignoresCase ? name.toLowerCase() : name).includes(text));
  if (literally.includes(true)) return literally;
  try {
    const pattern = new RegExp(text, ignoresCase ? 'i' : '');
    return functions.map(({name}) => pattern.test(name));
  } catch (error) {
    return literally;
  }
}

/** @param {Profile} profile @param {SampleSelection} selection @param {string} text @returns {Matches | null} */
function matchesOf(profile, {total}, text) {
  if (!text) return null;
  const byFunction = findFunctions(profile, text);
  const isExact = (/** @type {number} */ func) => Number(profile.functions[func].name === text);
  const ranked = Array.from(byFunction.keys()).filter((func) => byFunction[func] && total[func])
    .sort((a, b) => isExact(b) - isExact(a) || total[b] - total[a]);
  return {byFunction, ranked};
}

/** @param {Profile} profile @param {Folding} libraries @param {State} state */
function variancesOf(profile, libraries, state) {
  if (!profile.heap || !profile.events[state.event].heap) return null;
  const filter = filterOf(profile, state);
  return new SampleSelection(profile, libraries, {...filter, weight: profile.heap.variances(filter.weight)});
}

/** @param {Profile} profile @param {SampleSelection} selection */
function hottest({functions}, {self, samples}) {
  // That a thread waits says little without the caller, so running code comes first.
  const heat = self.map((weight, func) => (functions[func].kind === 'waiting' ? Math.sign(weight) / 2 : weight));
  return samples ? heat.reduce((best, weight, func) => (weight > heat[best] ? func : best), 0) : -1;
}

/**
 * @param {Profile} profile @param {import('./links.js').Links} links @param {State} state @param {Scene} [before]
 * @returns {Scene}
 */
export function sceneOf(profile, links, state, before) {
  /** @param {readonly (keyof State)[]} keys */
  const unchanged = (...keys) => (before && keys.every((key) => state[key] === before.state[key]) ? before : null);

  const {calls} = before || {calls: new Calls(profile)};
  const {libraries} = unchanged('fold') || {libraries: foldLibraries(profile, splitNames(state.fold))};
  const {recursion} = unchanged('fold', 'recursion') ||
    {recursion: state.recursion ? foldRecursion(libraries.stacks) : new Folding(libraries.stacks)};
  const {comparison} = unchanged(...FILTER_KEYS) ||
    {comparison: profile.comparison && new Comparison(profile, profile.comparison, libraries, state)};
  const {selection} = unchanged(...FILTER_KEYS) ||
    {selection: comparison ? comparison.both : new SampleSelection(profile, libraries, filterOf(profile, state))};
  const {variances} = unchanged(...FILTER_KEYS) || {variances: variancesOf(profile, libraries, state)};
  const {matches} = unchanged(...FILTER_KEYS, 'search') || {matches: matchesOf(profile, selection, state.search)};

  const changed = comparison ? [comparison.slower[0], comparison.faster[0], comparison.ranked[0]] : [];
  const candidates = [state.func, matches ? matches.ranked[0] : -1, ...changed];
  const [subject = hottest(profile, selection)] = candidates.filter((func) => func >= 0);
  return {
    profile, links, calls, state, libraries, recursion, comparison, selection, variances, matches, subject,
    unit: profile.events[state.event].unit,
  };
}
