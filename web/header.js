// The line at the top, the tabs, and the legend.

import {timeOption} from './about.js';
import {byId, make} from './dom.js';
import {formatCounted, formatDuration, formatEstimate} from './format.js';
import {marginOf} from './heap.js';
import {VIEWS, WHOLE_TIME} from './state.js';

/** @typedef {import('./scene.js').Scene} Scene */

const KIND_NAMES = {
  user: 'user',
  inlined: 'inlined',
  interpreted: 'interpreted',
  generated: 'JIT',
  kernel: 'kernel',
  waiting: 'waiting',
  unknown: 'unnamed',
};
const CHANGE_NAMES = {grown: 'grown', shrunk: 'shrunk', same: 'within the error'};

export class Header {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor({profile, calls}, update) {
    for (const view of VIEWS) byId(`show-${view}`, HTMLElement).addEventListener('click', () => update({view}));
    byId('warning-badge', HTMLElement).addEventListener('click', () => update({view: 'about'}));
    byId('range', HTMLElement).addEventListener('click', () => update(WHOLE_TIME));
    const regions = byId('show-regions', HTMLElement);
    regions.hidden = !calls.groups.length;
    if (profile.regions.length < 2) regions.textContent = 'Wait lengths';

    const kinds = new Set(/** @type {string[]} */ (profile.functions.map(({kind}) => kind)));
    const legend = profile.comparison ? Object.entries(CHANGE_NAMES)
      : Object.entries(KIND_NAMES).filter(([kind]) => kinds.has(kind));
    byId('legend', HTMLElement).append(...legend.flatMap(([kind, name]) => [make('i', `swatch ${kind}`), name]));
  }

  /** @param {Scene} scene */
  show(scene) {
    const {profile, state, selection, variances, unit} = scene;
    for (const view of VIEWS) {
      byId(`show-${view}`, HTMLElement).setAttribute('aria-pressed', String(view === state.view));
    }
    const end = Math.min(state.to, profile.duration);
    const length = end > state.from ? ` in ${formatDuration(end - state.from)}` : '';
    const estimate = variances ? `${formatEstimate(selection.weight, marginOf(variances.weight), unit)}, from ` : '';
    byId('summary', HTMLElement).textContent = estimate + formatCounted(selection.samples, 'sample') + length;
    const range = byId('range', HTMLElement);
    range.hidden = state.from === WHOLE_TIME.from && state.to === WHOLE_TIME.to;
    range.textContent = `${formatDuration(state.from, 4)} – ${formatDuration(end, 4)}  ✕`;
    range.title = timeOption(scene);
    byId('magnify', HTMLElement).hidden = state.from === state.left && state.to === state.right;
  }
}
