// What the user is looking at. It lives in the URL's fragment, so a link or Back restores it.

const DEFAULT_STATE = {
  view: 'top-down',
  thread: -1,
  event: 0,
  region: 0,
  from: 0, // microseconds
  to: Infinity, // the first that is left out
  left: 0, // the stretch that the timeline shows
  right: Infinity,
  search: '',
  zoom: '', // the functions on the way to the widest frame, with dots between
  func: -1,
  sort: '-self',
  theme: '',
};

/**
 * @typedef {typeof DEFAULT_STATE} State
 * @typedef {(change: Partial<State>, how?: {isPassing: boolean}) => void} Update
 *   A passing change, such as one key of a search, is no step for Back.
 */

export const VIEWS = ['top-down', 'bottom-up', 'functions', 'about'];
export const WHOLE_TIME = {from: 0, to: Infinity, left: 0, right: Infinity};

/**
 * What makes no sense for this profile keeps its default.
 * @param {string} fragment @param {import('./profile.js').Profile} profile @returns {State}
 */
export function parseState(fragment, profile) {
  const given = new URLSearchParams(fragment.slice(1));
  /**
   * @param {'thread' | 'event' | 'region' | 'func' | 'from' | 'to' | 'left' | 'right'} key
   * @param {number} limit
   */
  const number = (key, limit) => {
    const text = given.get(key) || '';
    return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : DEFAULT_STATE[key];
  };
  /** @param {'view' | 'sort' | 'theme'} key @param {string[]} words */
  const word = (key, words) => words.find((each) => each === given.get(key)) || DEFAULT_STATE[key];
  return {
    view: word('view', VIEWS),
    thread: number('thread', profile.threads.length),
    event: number('event', profile.events.length),
    region: number('region', profile.regions.length),
    from: number('from', Infinity),
    to: number('to', Infinity),
    left: number('left', Math.min(number('right', Infinity), profile.duration)),
    right: number('right', Infinity) || Infinity,
    search: given.get('search') || '',
    zoom: given.get('zoom') || '',
    func: number('func', profile.functions.length),
    sort: word('sort', ['self', 'total', 'samples', 'name', 'binary'].flatMap((c) => [c, `-${c}`])),
    theme: word('theme', ['light', 'dark']),
  };
}

/** @param {State} state */
export function formatState(state) {
  const fragment = new URLSearchParams();
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(state))) {
    if (state[key] !== DEFAULT_STATE[key]) fragment.set(key, String(state[key]));
  }
  return `#${fragment}`;
}
