// What the table lists: functions, their changes, or regions and waits.

import {functionLabel, make, withBar} from './dom.js';
import {formatCount, formatDuration, formatShare, formatEstimate} from './format.js';
import {marginOf} from './heap.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 *
 * @typedef {object} Column
 * @property {string} key For the state's `sort`.
 * @property {string} title
 * @property {(row: number) => number | string} value Numbers are first sorted downwards, and texts upwards.
 * @property {(row: number) => HTMLElement} cell
 * @property {string} [className] "number" aligns it to the right, and "minor" hides it in a small panel.
 * @property {string} [hint]
 *
 * @typedef {object} Listing
 * @property {Column[]} columns
 * @property {() => number[]} rows In the order that breaks ties.
 * @property {string} sort What it is sorted by at first.
 * @property {number} chosen
 * @property {(row: number) => Partial<import('./state.js').State>} choice
 * @property {string} emptyText
 */

export const INLINED_SELF = 'The self time of an inlined call counts for the function that it was inlined into.';

/**
 * @param {string} key @param {string} title @param {(row: number) => number} value
 * @param {(value: number, row: number) => Node | string} format @returns {Column}
 */
function numberColumn(key, title, value, format, className = 'number') {
  return {key, title, value, className, cell: (row) => make('td', className, format(value(row), row))};
}

/**
 * @param {Scene} scene @param {Column[]} numbers @param {() => number[]} rows @param {string} sort
 * @returns {Listing}
 */
function ofFunctions({profile: {functions}, matches, state}, numbers, rows, sort) {
  return {
    columns: [...numbers, {
      key: 'name',
      title: 'Function',
      value: (func) => functions[func].name,
      cell: (func) => make('td', '', functionLabel(functions[func])),
    }, {
      key: 'binary',
      title: 'Binary',
      className: 'binary minor',
      value: (func) => functions[func].binary,
      cell: (func) => make('td', 'muted minor', functions[func].binary),
    }],
    rows: () => rows().filter((func) => !matches || matches.byFunction[func]),
    sort,
    chosen: state.func,
    choice: (func) => ({view: 'functions', func}),
    emptyText: matches ? `No function here matches “${state.search}”.` : 'No samples are selected.',
  };
}

/** @param {Scene} scene */
function functionListing(scene) {
  const {profile: {functions}, selection: {self, total, selfSamples, weight}, variances, unit} = scene;
  /** @param {number} part */
  const shareCell = (part) => withBar(make('td', 'number', formatShare(part, weight)), part / weight);
  const inlinedCell = () => Object.assign(make('td', 'number muted', '–'), {title: INLINED_SELF});
  return ofFunctions(scene, [{
    key: 'self',
    title: 'Self',
    className: 'number',
    hint: 'In the function itself, with the calls that were inlined into it',
    value: (func) => self[func],
    cell: (func) => (functions[func].kind === 'inlined' && !self[func] ? inlinedCell() : shareCell(self[func])),
  }, {
    key: 'total',
    title: 'Total',
    className: 'number',
    hint: 'With the function anywhere in the stack',
    value: (func) => total[func],
    cell: (func) => shareCell(total[func]),
  },
  ...!variances ? [] : [{
    ...numberColumn('estimate', 'Estimate', (func) => total[func],
      (value, func) => formatEstimate(value, marginOf(variances.total[func]), unit), 'number minor'),
    hint: 'The total, and how far it may be off at 95% confidence',
  }],
  numberColumn('samples', 'Samples', (func) => selfSamples[func], formatCount, 'number muted minor'),
  ], () => Array.from(functions.keys()).filter((func) => total[func]).sort((a, b) => total[b] - total[a]), '-self');
}

/** @param {Scene} scene @param {import('./comparison.js').Comparison} comparison */
function changeListing(scene, comparison) {
  const {changes, ranked} = comparison;
  const format = (/** @type {number} */ value) => comparison.format(value);
  return ofFunctions(scene, [
    numberColumn('change', 'Change', (func) => Number(changes[func].delta.toPrecision(9)),
      (_, func) => comparison.deltaLabel(changes[func])),
    {
      ...numberColumn('error', 'Error', (func) => changes[func].margin, (margin) => `±${format(margin)}`,
        'number muted minor'),
      hint: 'The change that sampling alone could cause, at 95% confidence. * marks a larger one.',
    },
    numberColumn('old', 'Old', (func) => changes[func].values[0], format, 'number minor'),
    numberColumn('new', 'New', (func) => changes[func].values[1], format, 'number minor'),
  ], () => ranked, '-change');
}

/** @param {Scene} scene @returns {Listing} */
function callListing({profile, calls, state}) {
  const {groups} = calls;
  const format = (/** @type {number} */ value) => formatDuration(value);
  /** @param {import('./calls.js').CallGroup} group */
  const label = ({name, waits, region}) => {
    const outer = profile.regions[region].names.slice(0, -1);
    const element = functionLabel({name, kind: waits || 'region'});
    if (outer.length) element.append(make('span', 'tag outer', `in ${outer.join(' › ')}`));
    return element;
  };
  return {
    columns: [
      numberColumn('calls', 'Count', (row) => groups[row].spans.length, formatCount, 'number minor'),
      numberColumn('time', 'Total', (row) => groups[row].total, format, 'number minor'),
      numberColumn('median', 'Median', (row) => groups[row].percentile(50), format),
      numberColumn('p99', 'p99', (row) => groups[row].percentile(99), format, 'number minor'),
      numberColumn('longest', 'Longest', (row) => groups[row].percentile(100), format),
      {
        key: 'region',
        title: groups.some(({region}) => region) ? 'Region' : 'Wait',
        value: (row) => groups[row].fullName,
        cell: (row) => make('td', '', label(groups[row])),
      },
    ],
    rows: () => Array.from(groups.keys()),
    sort: '-time',
    chosen: groups.findIndex((group) => group === calls.chosen(state)),
    choice: (row) => ({region: groups[row].region, waits: groups[row].waits}),
    emptyText: 'This profile has no regions, and no waits.',
  };
}

/** @param {Scene} scene */
export function listingOf(scene) {
  if (scene.state.view === 'regions') return callListing(scene);
  return scene.comparison ? changeListing(scene, scene.comparison) : functionListing(scene);
}
