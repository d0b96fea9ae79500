// The bars between the panels, which resize them by mouse or by keys.

import {byId, clamp, directionOf} from './dom.js';

/** `sign` tells whether the panel grows as its bar moves right or down. */
const SPLITTERS = /** @type {const} */ ([
  {key: 'timeline', panel: 'timeline-scroller', isWide: true, sign: 1},
  {key: 'table', panel: 'table-scroller', isWide: true, sign: -1},
  {key: 'side', panel: 'details', isWide: false, sign: -1},
]);
const KEY_STEP = 40;
const [SMALLEST, LARGEST] = [30, 850];

export class Splitters {
  /** @param {import('./scene.js').Scene} _ @param {import('./state.js').Update} update */
  constructor(_, update) {
    for (const {key, panel, isWide, sign} of SPLITTERS) {
      const bar = byId(`${key}-splitter`, HTMLElement);
      const size = () => byId(panel, HTMLElement)[isWide ? 'offsetHeight' : 'offsetWidth'];
      const resize = (/** @type {number} */ pixels) =>
        update({[key]: clamp(Math.round(1000 * pixels / (isWide ? innerHeight : innerWidth)), SMALLEST, LARGEST)});
      const placeOf = (/** @type {PointerEvent} */ event) => sign * (isWide ? event.clientY : event.clientX);
      let offset = 0;
      bar.addEventListener('pointerdown', (event) => {
        offset = size() - placeOf(event);
        bar.setPointerCapture(event.pointerId);
        event.preventDefault();
      });
      bar.addEventListener('pointermove', (event) => {
        if (bar.hasPointerCapture(event.pointerId)) resize(offset + placeOf(event));
      });
      bar.addEventListener('dblclick', () => update({[key]: 0}));
      bar.addEventListener('keydown', (event) => {
        const direction = directionOf(event, isWide ? 'ArrowUp' : 'ArrowLeft', isWide ? 'ArrowDown' : 'ArrowRight');
        if (direction) resize(size() + sign * direction * KEY_STEP);
      });
    }
  }

  /** @param {import('./scene.js').Scene} scene */
  show({state}) {
    for (const {key, isWide} of SPLITTERS) {
      document.body.style.setProperty(`--${key}-size`, state[key] ? `${state[key] / 10}${isWide ? 'vh' : 'vw'}` : '');
    }
  }
}
