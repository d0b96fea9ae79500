// The changes between two profiles, and their sampling error. src/profile/changes.c works out the same.

import {make} from './dom.js';
import {formatBytes, formatCount, formatDuration} from './format.js';
import {SampleSelection} from './selection.js';

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {{values: number[], delta: number, margin: number, isClear: boolean}} Change
 * @typedef {(selection: SampleSelection) => number} Reading Takes one weight from a selection.
 */

const Z_95 = 1.96;
/** @type {Record<string, number>} */
const SECONDS_PER_UNIT = {ns: 1e-9, us: 1e-6};

export class Comparison {
  /**
   * @param {Profile} profile @param {import('./profile.js').Compared} compared
   * @param {import('./stacks.js').Folding} folding @param {import('./state.js').State} state
   */
  constructor(profile, compared, folding, state) {
    const {context, weight, count} = profile.samples;
    this.compared = compared;
    this.isAbsolute = compared.isOfOneUnit && (state.by ? state.by === 'time' : compared.isAbsolute);
    /** @type {'self' | 'total'} */
    this.basis = (state.of ? state.of === 'total' : compared.withCallees) ? 'total' : 'self';
    this.units = profile.events.map(({unit}) => unit);

    /** @param {boolean[]} passes @param {Float64Array} weights */
    const select = (passes, weights) =>
      new SampleSelection(profile, folding, {passes, from: 0, to: Infinity, weight: weights});
    const amounts = weight.map((value, i) => value * (SECONDS_PER_UNIT[this.units[context[i]]] || 1));
    const squares = compared.variances.length ? Float64Array.from(compared.variances)
      : amounts.map((amount, i) => amount * amount / Math.max(count[i], 1));
    this.sides = [[true, false], [false, true]].map(
      (passes) => ({sums: select(passes, amounts), squares: select(passes, squares)}));
    /** Both sides together, so that code which has gone is still in the picture. */
    this.both = select([true, true],
      this.isAbsolute ? amounts : amounts.map((amount, i) => amount / compared.wholes[context[i]].sum));

    const {self, total} = this.both;
    this.changes = profile.functions.map((_, func) => this.change((selection) => selection[this.basis][func]));
    /** The functions to list, from the one that has grown most. */
    this.ranked = Array.from(profile.functions.keys())
      .filter((func) => (this.basis === 'self' ? self : total)[func] && this.reachesLimit(this.changes[func]))
      .sort((a, b) => Number(this.changes[b].delta.toPrecision(9)) - Number(this.changes[a].delta.toPrecision(9)) ||
        self[b] - self[a]);
    this.slower = this.ranked.filter((func) => this.clearDirection(func) > 0);
    this.faster = this.ranked.filter((func) => this.clearDirection(func) < 0).reverse();
  }

  /**
   * 1 or -1 if a function has clearly changed, and otherwise 0. A share also rises when other functions
   * get faster, so the amount must agree.
   * @param {number} func
   */
  clearDirection(func) {
    const shown = this.changes[func];
    if (!shown.isClear || !this.compared.isOfOneUnit) return 0;
    const {isClear, delta} = this.change((selection) => selection[this.basis][func], true);
    return isClear && delta * shown.delta > 0 ? Math.sign(delta) : 0;
  }

  /** @param {Change} change */
  reachesLimit({values}) {
    const {wholes, leastPercent} = this.compared;
    return values.some((value, side) => value >= leastPercent * (this.isAbsolute ? wholes[side].sum / 100 : 1));
  }

  /**
   * Samples fall as a Poisson process. One more is counted, so that having seen none is no certainty.
   * @param {Reading} read @returns {Change}
   */
  change(read, isAbsolute = this.isAbsolute) {
    let variance = 0;
    const values = this.sides.map((selections, side) => {
      const whole = this.compared.wholes[side];
      const [sum, squares] = [read(selections.sums), read(selections.squares)];
      const typical = whole.typical;
      const inside = squares + typical ** 2;
      const outside = Math.max(whole.squares - squares, 0) + typical ** 2;
      const share = (sum + typical) / (whole.sum + 2 * typical);
      variance += isAbsolute ? inside : ((1 - share) ** 2 * inside + share ** 2 * outside) * (100 / whole.sum) ** 2;
      return isAbsolute ? sum : 100 * sum / whole.sum;
    });
    const [delta, margin] = [values[1] - values[0], Z_95 * Math.sqrt(variance)];
    return {values, delta, margin, isClear: Math.abs(delta) > margin};
  }

  /** @param {number} amount @param {number} side */
  formatAmount(amount, side) {
    if (this.units[side] === 'bytes') return formatBytes(amount);
    return this.units[side] in SECONDS_PER_UNIT ? formatDuration(amount * 1e6) : formatCount(amount);
  }

  /** @param {number} value */
  format(value) {
    return this.isAbsolute ? this.formatAmount(value, 0) : `${value.toFixed(2)}%`;
  }

  /** @param {Change} change */
  formatValues({values}) {
    return values.map((value) => this.format(value)).join(' → ');
  }

  /**
   * In colour, and with a mark, if sampling alone is unlikely to have caused it.
   * @param {Change} change
   */
  deltaLabel({delta, isClear}) {
    return make('span', `delta ${!isClear ? 'muted' : delta > 0 ? 'more' : 'less'}`,
      `${delta < 0 ? '-' : '+'}${this.format(Math.abs(delta))}${isClear ? ' *' : ''}`);
  }
}
