// What the user is looking at, and its form in the URL's fragment.

import {joinNames, placeOfLink, splitNames} from './links.js';

const DEFAULT_STATE = {
  view: 'top-down',
  process: -1,
  thread: -1,
  event: 0,
  region: 0,
  waits: '', // the kind of wait whose lengths are shown
  from: 0, // microseconds
  to: Infinity, // the first that is left out
  left: 0, // the stretch that the timeline shows
  right: Infinity,
  search: '',
  func: -1,
  // For each graph, the names on the way to its widest frame.
  zoom: '',
  upzoom: '',
  callers: '',
  callees: '',
  fold: '', // the names of binaries
  recursion: '',
  sort: '',
  by: '', // these two are for a comparison
  of: '',
  theme: '',
  timeline: 0, // the sizes of panels, in thousandths of the window
  table: 0,
  side: 0,
};

/**
 * @typedef {typeof DEFAULT_STATE} State
 * @typedef {(change: Partial<State>, run?: string) => void} Update
 *   Successive changes of one run, such as the keys of a search, are one step for Back.
 */

export const VIEWS = ['top-down', 'bottom-up', 'functions', 'about', 'regions', 'waits'];
/** These are text, in an element of their name. */
export const ARTICLES = ['about', 'waits'];
export const WHOLE_TIME = {from: 0, to: Infinity, left: 0, right: Infinity};
export const ALL_THREADS = {process: -1, thread: -1};
const NO_ZOOM = {zoom: '', upzoom: '', callers: '', callees: ''};
/** Back leaves these as they are. */
export const PREFERENCES = /** @type {const} */ (['theme', 'timeline', 'table', 'side']);

const NAMED_KEYS = /** @type {const} */ (['process', 'thread', 'event', 'region', 'func']);
const NUMBER_KEYS = /** @type {const} */ (['from', 'to', 'left', 'right', 'timeline', 'table', 'side']);
const TEXT_KEYS = /** @type {const} */ (['search', 'zoom', 'upzoom', 'callers', 'callees', 'fold', 'sort']);
const WORDS = {
  view: VIEWS,
  waits: ['sleeping', 'preempted'],
  recursion: ['folded'],
  by: ['share', 'time'],
  of: ['self', 'total'],
  theme: ['light', 'dark'],
};

/**
 * Whether something is folded, and the change that turns it round. A zoom's path would no longer exist.
 * @typedef {{isFolded: boolean, toggled: Partial<State>}} FoldSwitch
 */

/** @param {State} state @returns {FoldSwitch} */
export function recursionFolding({recursion}) {
  return {isFolded: Boolean(recursion), toggled: {...NO_ZOOM, recursion: recursion ? '' : 'folded'}};
}

/** @param {State} state @param {string} binary @returns {FoldSwitch} */
export function libraryFolding({fold}, binary) {
  const others = splitNames(fold).filter((name) => name !== binary);
  const isFolded = splitNames(fold).includes(binary);
  return {isFolded, toggled: {...NO_ZOOM, fold: joinNames(isFolded ? others : [...others, binary])}};
}

/**
 * What makes no sense for this profile keeps its default. `missing` has the names that it lacks.
 * @param {string} fragment @param {import('./profile.js').Profile} profile @param {import('./links.js').Links} links
 */
export function parseState(fragment, profile, links) {
  const given = new URLSearchParams(fragment.slice(1));
  const state = {...DEFAULT_STATE};
  for (const key of TEXT_KEYS) state[key] = given.get(key) || '';
  for (const key of NUMBER_KEYS) {
    if (/^\d+$/.test(given.get(key) || '')) state[key] = Number(given.get(key));
  }
  if (state.left >= Math.min(state.right, profile.duration)) [state.left, state.right] = [0, Infinity];
  for (const key of /** @type {(keyof WORDS)[]} */ (Object.keys(WORDS))) {
    state[key] = WORDS[key].find((word) => word === given.get(key)) || state[key];
  }

  const functions = Array.from(profile.functions.keys());
  const findFunction = (/** @type {string} */ link) => placeOfLink(profile, links, functions, link);
  const zoomed = [state.zoom, state.upzoom, state.callers, state.callees].flatMap((path) => splitNames(path).slice(-1));
  const missing = new Set(zoomed.filter((link) => findFunction(link) < 0));
  for (const key of NAMED_KEYS) {
    const link = given.get(key);
    if (link === null) continue;
    const found = key === 'func' ? findFunction(link) : links[key].indexOf(link);
    if (found >= 0) state[key] = found;
    else missing.add(link);
  }
  return {state, missing: Array.from(missing)};
}

/** @param {State} state @param {import('./links.js').Links} links */
export function formatState(state, links) {
  const fragment = new URLSearchParams();
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(state))) {
    if (state[key] !== DEFAULT_STATE[key]) fragment.set(key, String(state[key]));
  }
  for (const key of NAMED_KEYS) {
    if (fragment.has(key)) fragment.set(key, links[key][state[key]]);
  }
  return `#${String(fragment).replace(/%(3B|3A|2F)/g, decodeURIComponent)}`;
}
