// A function's hot lines, or the reason why there are none to show.

import {make, withBar} from './dom.js';
import {formatShare} from './format.js';

/** @typedef {import('./scene.js').Scene} Scene */

const MOST_HOT_LINES = 12;
const MOST_BARE_LINES = 4;
const LINES_AROUND = 2;
const DEEPEST_CONTINUATION = 12;

/**
 * A line that wraps goes on further in than it began.
 * @param {string} text
 */
function codeLine(text) {
  const code = make('code', '', text);
  const indent = text.replace(/\t/g, '  ').search(/\S|$/);
  code.style.setProperty('--continuation', `${Math.min(indent + 2, DEEPEST_CONTINUATION)}ch`);
  return code;
}

/** @param {Scene} scene @param {import('./profile.js').SourceFile} file @param {Map<number, number>} weights */
function sourceListing({selection}, {path, absence, lines}, weights) {
  const hottest = Array.from(weights).sort((a, b) => b[1] - a[1]).slice(0, absence ? MOST_BARE_LINES : MOST_HOT_LINES);
  const shown = new Set(hottest.map(([line]) => line));
  for (const [hot] of hottest) {
    for (let line = hot - LINES_AROUND; line <= hot + LINES_AROUND; line++) {
      if (line in lines) shown.add(line);
    }
  }
  const numbers = Array.from(shown).sort((a, b) => a - b);
  const indent = Math.min(...numbers.map((line) => (lines[line] || '').search(/\S/)).filter((at) => at >= 0));
  const listing = make('div', 'listing', ...numbers.map((line) => {
    const weight = weights.get(line) || 0;
    const share = make('span', 'number', weight ? formatShare(weight, selection.weight) : '');
    return make('div', `line${weight ? ' hot' : ''}${!absence && !shown.has(line - 1) ? ' after-gap' : ''}`,
      withBar(share, weight / hottest[0][1]), make('span', 'number muted', String(line)),
      codeLine((lines[line] || '').slice(indent)));
  }));
  const heading = make('h3', '', 'Hot lines ', make('span', 'path', path.replace(/.*\//, '')));
  heading.title = path;
  const reason = absence ? [make('p', 'muted absence', `The text of ${path} is left out, because ${absence}.`)] : [];
  return make('section', 'source', heading, ...reason, listing);
}

/** @param {Scene} scene @param {number} func */
export function hotLines(scene, func) {
  const {profile, selection} = scene;
  const listings = Array.from(selection.lines(func),
    ([file, weights]) => sourceListing(scene, profile.files[file], weights));
  const {kind, binary} = profile.functions[func];
  if (listings.length || !selection.self[func] || kind !== 'user' || !binary || scene.state.fold) return listings;
  const reason = `No source lines are known for this function. That takes debug information for ${binary}.`;
  return [make('section', 'source', make('h3', '', 'Hot lines'), make('p', 'muted absence', reason))];
}
