// The search box: how much matches, and Enter to go from one matching function to the next.

import {byId} from './dom.js';
import {formatCount, formatShare} from './format.js';

/** @typedef {import('./scene.js').Scene} Scene */

export class SearchBox {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.input = byId('search', HTMLInputElement);
    this.input.addEventListener('input', () => update({search: this.input.value, func: -1}, 'search'));
    this.input.addEventListener('keydown', ({key, shiftKey}) => {
      const {matches, state} = this.scene;
      if (key !== 'Enter' || !matches || !matches.ranked.length) return;
      const {ranked} = matches;
      const place = ranked.indexOf(state.func);
      update({func: ranked[(shiftKey ? Math.max(place, 0) - 1 + ranked.length : place + 1) % ranked.length]}, 'search');
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const {state, selection, comparison, matches} = this.scene = scene;
    if (this.input.value !== state.search) this.input.value = state.search;
    const [found, matched] = [byId('found', HTMLElement), byId('matched', HTMLElement)];
    found.textContent = matched.textContent = '';
    if (!matches) return;
    const {ranked, byFunction} = matches;
    const place = ranked.indexOf(state.func);
    found.classList.toggle('none', !ranked.length);
    found.textContent = !ranked.length ? (byFunction.includes(true) ? 'No match in the selection' : 'No match')
      : place < 0 ? `${formatCount(ranked.length)} found` : `${place + 1} of ${formatCount(ranked.length)}`;
    if (!ranked.length) return;
    matched.append(comparison ? comparison.deltaLabel(comparison.change((part) => part.weightThrough(byFunction)))
      : formatShare(selection.weightThrough(byFunction), selection.weight));
  }
}
