// The table of functions. It grows as it is scrolled, so its length costs nothing.

import {byId, functionLabel, make, withBar} from './dom.js';
import {formatCount, formatShare} from './format.js';

/** @typedef {import('./main.js').Scene} Scene */

const ROWS_AT_ONCE = 100;

/** @param {Scene} scene @returns {(a: number, b: number) => number} */
function comparison({profile: {functions}, selection: {self, total, selfSamples}, state}) {
  const column = state.sort.replace('-', '');
  const sign = column === state.sort ? 1 : -1;
  if (column === 'name' || column === 'binary') {
    const {compare} = new Intl.Collator('en');
    return (a, b) => sign * compare(functions[a][column], functions[b][column]) || self[b] - self[a];
  }
  const values = column === 'self' ? self : column === 'total' ? total : selfSamples;
  return (a, b) => sign * (values[a] - values[b]) || total[b] - total[a];
}

export class FunctionTable {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = byId('table-scroller', HTMLElement);
    this.body = byId('functions', HTMLTableSectionElement);
    this.headings = Array.from(this.scroller.querySelectorAll('th'));
    /** @type {number[]} */
    this.order = [];

    for (const heading of this.headings) {
      const {sort: first = ''} = heading.dataset;
      const reversed = first.startsWith('-') ? first.slice(1) : `-${first}`;
      heading.addEventListener('click', () => update({sort: this.scene.state.sort === first ? reversed : first}));
    }
    this.scroller.addEventListener('scroll', () => {
      const {scrollTop, clientHeight, scrollHeight} = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
    });
    this.scroller.addEventListener('keydown', (event) => this.onKey(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    const before = this.scene;
    const {profile, selection, matches, state} = this.scene = scene;
    if (!this.order.length || selection !== before.selection || matches !== before.matches ||
        state.sort !== before.state.sort) {
      this.order = Array.from(profile.functions.keys())
        .filter((func) => (selection.total[func] || selection.self[func]) && (!matches || matches[func]))
        .sort(comparison(scene));
      this.body.replaceChildren();
      this.addRows();
    }
    for (const heading of this.headings) {
      const isSorted = state.sort.replace('-', '') === String(heading.dataset.sort).replace('-', '');
      heading.setAttribute('aria-sort', !isSorted ? 'none' : state.sort[0] === '-' ? 'descending' : 'ascending');
    }
    Array.from(this.body.rows).forEach((row, i) => row.classList.toggle('chosen', this.order[i] === state.func));
  }

  addRows() {
    const {profile, selection, state} = this.scene;
    /** @param {number} weight */
    const shareCell = (weight) =>
      withBar(make('td', 'number', formatShare(weight, selection.weight)), weight / selection.weight);
    const shown = this.body.rows.length;
    for (const func of this.order.slice(shown, shown + ROWS_AT_ONCE)) {
      const row = make('tr', func === state.func ? 'chosen' : '',
        shareCell(selection.self[func]),
        shareCell(selection.total[func]),
        make('td', 'number muted', formatCount(selection.selfSamples[func])),
        make('td', '', functionLabel(profile.functions[func])),
        make('td', 'muted', profile.functions[func].binary));
      row.addEventListener('click', () => this.update({func}));
      this.body.append(row);
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const direction = Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp');
    if (!direction || !this.order.length) return;
    event.preventDefault();
    const wanted = this.order.indexOf(this.scene.state.func) + direction;
    const place = Math.min(Math.max(wanted, 0), this.order.length - 1);
    while (place >= this.body.rows.length) this.addRows();
    this.body.rows[place].scrollIntoView({block: 'nearest'});
    this.update({func: this.order[place]}, {isPassing: true});
  }
}
