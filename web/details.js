// One function: its shares, its hot lines, its callers and its callees.

import {byId, functionLabel, make, withBar} from './dom.js';
import {formatShare, formatWeight} from './format.js';

/** @typedef {import('./main.js').Scene} Scene */

const MOST_NEIGHBOURS = 30;
const MOST_HOT_LINES = 12;
const LINES_AROUND = 2;

/** @param {Scene} scene @param {string} title @param {number} weight */
function figure({selection}, title, weight) {
  return make('div', 'figure', make('span', 'muted', title),
    make('b', '', formatShare(weight, selection.weight)),
    make('span', 'muted', formatWeight(weight, selection.unit)));
}

/**
 * @param {Scene} scene @param {import('./state.js').Update} update
 * @param {string} title @param {{func: number, weight: number}[]} neighbours
 */
function neighbourList({profile, selection}, update, title, neighbours) {
  const list = make('section', title.toLowerCase(), make('h3', '', title));
  for (const {func, weight} of neighbours.slice(0, MOST_NEIGHBOURS)) {
    const share = withBar(make('span', 'number', formatShare(weight, selection.weight)), weight / selection.weight);
    const button = make('button', 'neighbour', share, functionLabel(profile.functions[func]));
    button.addEventListener('click', () => {
      update({func});
      byId('details', HTMLElement).focus();
    });
    list.append(button);
  }
  if (neighbours.length > MOST_NEIGHBOURS) {
    list.append(make('p', 'muted', `and ${neighbours.length - MOST_NEIGHBOURS} more`));
  }
  list.hidden = !neighbours.length;
  return list;
}

/** @param {Scene} scene @param {import('./profile.js').SourceFile} file @param {Map<number, number>} weights */
function sourceListing({selection}, file, weights) {
  const hottest = Array.from(weights).sort((a, b) => b[1] - a[1]).slice(0, MOST_HOT_LINES);
  const shown = new Set(hottest.map(([line]) => line));
  for (const [hot] of hottest) {
    for (let line = hot - LINES_AROUND; line <= hot + LINES_AROUND; line++) {
      if (line in file.lines) shown.add(line);
    }
  }
  const heading = make('h3', '', 'Hot lines ', make('span', 'path', file.path.replace(/.*\//, '')));
  heading.title = file.path;
  const hasText = Object.keys(file.lines).length > 0;
  const listing = make('div', 'listing');
  for (const line of Array.from(shown).sort((a, b) => a - b)) {
    const weight = weights.get(line) || 0;
    const share = make('span', 'number', weight ? formatShare(weight, selection.weight) : '');
    listing.append(make('div', `line${weight ? ' hot' : ''}${hasText && !shown.has(line - 1) ? ' after-gap' : ''}`,
      withBar(share, weight / hottest[0][1]), make('span', 'number muted', String(line)),
      make('code', '', file.lines[line] || '')));
  }
  const section = make('section', 'source', heading, listing);
  if (file.changed) section.append(make('p', 'muted', 'The file has changed since, so its text is left out.'));
  return section;
}

/**
 * Until the user picks a function, it is the hottest.
 * @param {Scene} scene @param {import('./state.js').Update} update
 */
export function showDetails(scene, update) {
  const {profile, selection, state} = scene;
  const {self} = selection;
  const index = state.func >= 0 ? state.func : self.reduce((best, weight, i) => (weight > self[best] ? i : best), 0);
  const func = profile.functions[index];
  byId('details', HTMLElement).replaceChildren(...!selection.samples ? [] : [
    make('h2', '', functionLabel(func)),
    make('p', 'muted', func.binary),
    make('div', 'figures', figure(scene, 'Self', self[index]), figure(scene, 'Total', selection.total[index])),
    ...Array.from(selection.lines(index), ([file, weights]) => sourceListing(scene, profile.files[file], weights)),
    neighbourList(scene, update, 'Callers', selection.callers(index)),
    neighbourList(scene, update, 'Callees', selection.callees(index)),
  ]);
}
