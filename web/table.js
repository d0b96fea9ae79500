// The table. It grows as it is scrolled, so its length costs nothing.

import {byId, clamp, directionOf, make} from './dom.js';
import {listingOf} from './listings.js';

/** @typedef {import('./scene.js').Scene} Scene */

const ROWS_AT_ONCE = 100;
const MOST_ROWS_TO_REVEAL = 2000;

export class Table {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.update = update;
    this.scroller = byId('table-scroller', HTMLElement);
    this.body = byId('rows', HTMLTableSectionElement);
    this.listing = listingOf(scene);
    /** @type {number[]} */
    this.order = [];
    /**
     * What the rows were made from.
     * @type {unknown[]}
     */
    this.sources = [];
    this.revealed = '';

    this.scroller.addEventListener('scroll', () => {
      const {scrollTop, clientHeight, scrollHeight} = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
    });
    this.scroller.addEventListener('keydown', (event) => this.onKey(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    const {selection, matches, state} = scene;
    const {chosen} = this.listing = listingOf(scene);
    const sources = [state.sort, ...state.view === 'regions' ? ['regions', null] : [selection, matches]];
    if (sources.some((source, i) => source !== this.sources[i])) this.fill(state.sort);
    this.sources = sources;

    // A function that was chosen in a graph leaves the top of the table in view.
    const place = this.order.indexOf(chosen);
    const revealed = ['functions', 'regions'].includes(state.view) ? `${state.view} ${chosen}` : '';
    if (revealed && revealed !== this.revealed && place >= 0 && place < MOST_ROWS_TO_REVEAL) this.reveal(place);
    this.revealed = revealed;
    Array.from(this.body.rows).forEach((row, i) => row.classList.toggle('chosen', i === place));
  }

  /** @param {string} wanted */
  fill(wanted) {
    const {columns, rows, emptyText} = this.listing;
    const columnOf = (/** @type {string} */ sort) => columns.find(({key}) => sort === key || sort === `-${key}`);
    const sort = columnOf(wanted) ? wanted : this.listing.sort;
    const {value} = columnOf(sort) || columns[0];
    const sign = sort.startsWith('-') ? -1 : 1;
    const {compare} = new Intl.Collator('en');
    this.order = rows().map((row) => ({row, by: value(row)}))
      .sort((a, b) => sign * (typeof a.by === 'string' ? compare(a.by, String(b.by)) : a.by - Number(b.by)))
      .map(({row}) => row);

    const focused = Array.from(this.scroller.querySelectorAll('th')).findIndex((th) => th.matches(':focus-within'));
    const headings = columns.map((column) => this.heading(column, sort));
    byId('headings', HTMLElement).replaceChildren(...headings);
    if (focused >= 0 && headings[focused]) headings[focused].getElementsByTagName('button')[0].focus();
    byId('table-empty', HTMLElement).textContent = this.order.length ? '' : emptyText;
    this.body.replaceChildren();
    this.addRows();
    this.scroller.scrollTop = 0;
  }

  /** @param {import('./listings.js').Column} column @param {string} sort */
  heading({key, title, className = '', hint = ''}, sort) {
    const [first, second] = className.includes('number') ? [`-${key}`, key] : [key, `-${key}`];
    const heading = make('th', className, make('button', '', title));
    heading.title = hint;
    heading.dataset.sort = key;
    heading.setAttribute('aria-sort', sort === key ? 'ascending' : sort === `-${key}` ? 'descending' : 'none');
    heading.addEventListener('click', () => this.update({sort: sort === first ? second : first}));
    return heading;
  }

  addRows() {
    const {columns, chosen} = this.listing;
    const shown = this.body.rows.length;
    for (const row of this.order.slice(shown, shown + ROWS_AT_ONCE)) {
      const element = make('tr', row === chosen ? 'chosen' : '', ...columns.map(({cell}) => cell(row)));
      element.addEventListener('click', () => this.update(this.listing.choice(row)));
      this.body.append(element);
    }
  }

  /** @param {number} place */
  reveal(place) {
    while (place >= this.body.rows.length) this.addRows();
    this.body.rows[place].scrollIntoView({block: 'nearest'});
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const direction = directionOf(event, 'ArrowUp', 'ArrowDown');
    const entersRow = event.key === 'Enter' && event.target === this.scroller;
    if (!(direction || entersRow) || !this.order.length) return;
    event.preventDefault();
    const place = clamp(this.order.indexOf(this.listing.chosen) + direction, 0, this.order.length - 1);
    this.update(this.listing.choice(this.order[place]), 'row');
    this.reveal(place);
  }
}
