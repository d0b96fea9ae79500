// What was recorded, where, and how well.

import {byId, make} from './dom.js';
import {formatCounted} from './format.js';

/** @param {import('./profile.js').Profile} profile */
export function describeProfile({title, inputs, warnings, notices}) {
  byId('title', HTMLElement).textContent = byId('title', HTMLElement).title = title;
  const badge = byId('warning-badge', HTMLElement);
  badge.textContent = `⚠ ${formatCounted(warnings.length, 'warning')}`;
  badge.hidden = !warnings.length;
  byId('warnings', HTMLElement).replaceChildren(...warnings.length
    ? warnings.map((text) => make('p', 'warning', text))
    : [make('p', 'muted', 'No warnings.')]);
  byId('notices', HTMLElement).replaceChildren(...notices.map((text) => make('p', 'notice', text)));
  for (const {name, facts} of inputs) {
    const rows = Object.entries(facts).flatMap(([key, value]) => [make('dt', '', key), make('dd', '', value)]);
    byId('inputs', HTMLElement).append(make('h2', '', name), make('dl', '', ...rows));
  }
}

/**
 * The option that selects the same time in uncork's other views; "" for several inputs.
 * @param {import('./scene.js').Scene} scene
 */
export function timeOption({profile: {inputs, duration}, state}) {
  if (inputs.length !== 1) return '';
  /** @param {number} microseconds @param {number} nanoseconds */
  const seconds = (microseconds, nanoseconds) => {
    const time = BigInt(inputs[0].start) + BigInt(microseconds * 1000 + nanoseconds);
    return String(time).padStart(10, '0').replace(/\d{9}$/, '.$&');
  };
  return `--time ${seconds(Math.min(state.from, duration), 0)},${seconds(Math.min(state.to, duration), -1)}`;
}
