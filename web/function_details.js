// One function: its shares, its hot lines, its callers and its callees.

import {functionLabel, make, makeButton, makeFigure, withBar} from './dom.js';
import {formatEstimate, formatShare} from './format.js';
import {marginOf} from './heap.js';
import {INLINED_SELF} from './listings.js';
import {hotLines} from './source.js';
import {libraryFolding} from './state.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./state.js').Update} Update
 * @typedef {import('./selection.js').SampleSelection} SampleSelection
 */

const MOST_NEIGHBOURS = 30;

/** @param {Scene} scene @param {string} title @param {import('./comparison.js').Reading} read */
function weightFigure({selection, variances, comparison, unit}, title, read) {
  const weight = read(selection);
  const amount = formatEstimate(weight, variances ? marginOf(read(variances)) : 0, unit);
  if (!comparison) return makeFigure(title, formatShare(weight, selection.weight), amount);
  const change = comparison.change(read);
  return makeFigure(`${title}, ±${comparison.format(change.margin)}`, comparison.deltaLabel(change),
    comparison.formatValues(change));
}

/**
 * In a comparison they are ordered by their change, and otherwise by their weight.
 * @param {Scene} scene @param {(selection: SampleSelection) => Map<number, number>} find
 */
function rankNeighbours({selection, comparison}, find) {
  const all = Array.from(find(selection));
  if (!comparison) {
    return all.map(([func, weight]) => ({
      func,
      rank: weight,
      label: () => withBar(make('span', 'number', formatShare(weight, selection.weight)), weight / selection.weight),
    }));
  }
  const parts = comparison.sides.flatMap(({sums, squares}) => [sums, squares]);
  const found = parts.map(find);
  return all.map(([func]) => {
    const change = comparison.change((part) => found[parts.indexOf(part)].get(func) || 0);
    return {func, rank: change.delta, label: () => make('span', 'number', comparison.deltaLabel(change))};
  });
}

/**
 * @param {Scene} scene @param {Update} update @param {string} title
 * @param {(selection: SampleSelection) => Map<number, number>} find
 */
function neighbourList(scene, update, title, find) {
  const neighbours = rankNeighbours(scene, find).sort((a, b) => b.rank - a.rank);
  const list = make('section', title.toLowerCase(), make('h3', '', title),
    ...neighbours.slice(0, MOST_NEIGHBOURS).map(({func, label}) =>
      makeButton('item', () => update({func}), label(), functionLabel(scene.profile.functions[func]))));
  if (neighbours.length > MOST_NEIGHBOURS) {
    list.append(make('p', 'muted', `and ${neighbours.length - MOST_NEIGHBOURS} more`));
  }
  list.hidden = !neighbours.length;
  return list;
}

/** @param {Scene} scene @param {Update} update */
export function functionDetails(scene, update) {
  const {profile, selection, comparison, state, subject} = scene;
  if (subject < 0) return [];
  const func = profile.functions[subject];
  const hasNoSelf = func.kind === 'inlined' && !selection.self[subject];
  const {isFolded, toggled} = libraryFolding(state, func.binary);
  const actions = make('p', 'actions', make('span', 'muted', func.binary));
  if (func.binary) actions.append(makeButton('chip', () => update(toggled), isFolded ? 'Unfold' : 'Fold'));
  if (state.view !== 'functions' || state.func !== subject) {
    actions.append(makeButton('chip', () => update({view: 'functions', func: subject}), 'Graph of callers'));
  }
  return [
    make('h2', '', functionLabel(func)),
    actions,
    make('div', 'figures',
      hasNoSelf ? makeFigure('Self', '–', 'inlined') : weightFigure(scene, 'Self', ({self}) => self[subject]),
      weightFigure(scene, 'Total', ({total}) => total[subject])),
    ...hasNoSelf ? [make('p', 'muted remark', INLINED_SELF)] : [],
    ...comparison ? [] : hotLines(scene, subject),
    neighbourList(scene, update, 'Callers', (part) => part.callers(subject)),
    neighbourList(scene, update, 'Callees', (part) => part.callees(subject)),
  ];
}
