// What a comparison opens with: the change of the whole, and the functions that got slower or faster.

import {byId, functionLabel, make, makeButton} from './dom.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./comparison.js').Comparison} Comparison
 */

const MOST_NAMED = 4;

/** @param {Scene} scene @param {Comparison} comparison @param {import('./state.js').Update} update */
function wholeChange({profile: {events}}, comparison, update) {
  const {wholes, isOfOneUnit} = comparison.compared;
  const [before, after] = wholes.map(({sum}, side) => `${comparison.formatAmount(sum, side)} ${events[side].name}`);
  const percent = 100 * (wholes[1].sum / wholes[0].sum - 1);
  const text = !isOfOneUnit || !wholes[0].sum ? `${before} → ${after}`
    : `${comparison.formatAmount(wholes[0].sum, 0)} → ${after} (${percent < 0 ? '' : '+'}${percent.toFixed(1)}%)`;
  // Shares hide a function that took nearly all the time before, too.
  const offer = isOfOneUnit && !comparison.isAbsolute
    ? [makeButton('chip', () => update({by: 'time'}), 'The same work? Compare amounts, not shares')] : [];
  return [make('dt', '', 'In all'), make('dd', '', text, ...offer)];
}

export class Verdict {
  /** @param {Scene} _ @param {import('./state.js').Update} update */
  constructor(_, update) {
    this.update = update;
    /** @type {Comparison | null} */
    this.shown = null;
  }

  /** @param {Scene} scene */
  show(scene) {
    const {comparison, profile, unit} = scene;
    if (!comparison || comparison === this.shown) return;
    this.shown = comparison;
    /** @param {string} title @param {number[]} functions */
    const row = (title, functions) => [make('dt', '', title), make('dd', '', ...functions.slice(0, MOST_NAMED).map(
      (func) => makeButton('culprit', () => this.update({view: 'functions', func}),
        comparison.deltaLabel(comparison.changes[func]), functionLabel(profile.functions[func]))))];
    const [more, less] = ['events', 'bytes', 'allocations'].includes(unit) ? ['More', 'Less'] : ['Slower', 'Faster'];
    const {slower, faster, ranked, changes} = comparison;
    const grown = ranked.filter((func) => changes[func].isClear && changes[func].delta > 0);
    const nothing = `No function${comparison.isAbsolute ? '' : '’s share'} has grown beyond the sampling error.`;
    byId('verdict', HTMLElement).replaceChildren(
      ...slower.length ? row(more, slower)
        : grown.length ? row('Larger share', grown)
          : [make('dt', '', more), make('dd', 'muted', nothing)],
      ...faster.length ? row(less, faster) : [],
      ...wholeChange(scene, comparison, this.update));
  }
}
