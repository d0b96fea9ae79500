// The rows of a thread's regions, one for each level.

import {drawFitted} from './canvas.js';
import {formatDuration} from './format.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./track.js').Ruler} Ruler
 */

const BAND_HEIGHT = 16;
const MOST_BANDS = 8;
const NARROWEST_SLOW_CALL = 3;

/**
 * For each thread its waits, and then its calls at each level of regions.
 * @param {import('./profile.js').Profile} profile
 */
export function spansByLevel({threads, regions, spans}) {
  const levels = threads.map(() => [/** @type {number[]} */ ([])]);
  for (let span = 0; span < spans.length; span++) {
    const own = levels[spans.thread[span]];
    const {depth} = regions[spans.region[span]];
    if (depth <= MOST_BANDS) (own[depth] || (own[depth] = [])).push(span);
  }
  return levels.map((own) => own.filter(Boolean));
}

/**
 * The longest that comes within a pixel of a time, or -1.
 * @param {Scene} scene @param {Ruler} ruler @param {number[]} candidates @param {number} time
 */
export function spanAt({profile: {spans: {start, duration}}}, ruler, candidates, time) {
  const slack = 1.5 * ruler.duration / ruler.width;
  return candidates.reduce((best, span) => {
    const isNear = time + slack >= start[span] && time - slack < start[span] + duration[span];
    return isNear && (best < 0 || duration[span] > duration[best]) ? span : best;
  }, -1);
}

/**
 * Writes the name and the length of each span that has room for them.
 * @param {CanvasRenderingContext2D} pen @param {Scene} scene @param {Ruler} ruler
 * @param {number[]} spans @param {number} y
 */
export function labelSpans(pen, {profile: {spans: {start, duration}}, calls}, ruler, spans, y) {
  for (const span of spans) {
    const x = ruler.xOf(start[span]);
    const room = ruler.xOf(start[span] + duration[span]) - x - 7;
    if (room < 24) continue;
    const {name, waits} = calls.groupOf(span);
    const length = formatDuration(duration[span]);
    const spare = room - pen.measureText(`  ${length}`).width;
    const texts = [`${waits || name}  ${length}`, ...waits ? [length] : []];
    const text = texts.find((each) => pen.measureText(each).width <= room);
    if (text) {
      pen.fillText(text, x + 4, y);
    } else if (!waits) {
      drawFitted(pen, name, x + 4, y, spare > 50 ? spare : room);
      if (spare > 50) pen.fillText(`  ${length}`, x + 4 + spare, y);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen @param {import('./canvas.js').Colours} colour
 * @param {Scene} scene @param {Ruler} ruler @param {number[]} spans
 */
function drawCalls(pen, colour, scene, ruler, spans) {
  const {start, duration, region} = scene.profile.spans;
  const shown = spans.filter((span) => start[span] < ruler.end && start[span] + duration[span] >= ruler.start);
  const slow = shown.filter((span) => duration[span] > scene.calls.groupOf(span).slowAbove);
  for (const some of [shown, slow]) {
    let drawnUpTo = -1;
    for (const span of some) {
      const x = ruler.xOf(start[span]);
      const width = ruler.xOf(start[span] + duration[span]) - x;
      if (x + width - drawnUpTo < 0.25) continue;
      drawnUpTo = x + Math.max(width, 1);
      pen.fillStyle = some === slow ? colour('slow') : colour('region', region[span]);
      const narrowest = some === slow ? NARROWEST_SLOW_CALL : 1;
      pen.fillRect(x, 1, Math.max(width > 3 ? width - 1 : width, narrowest), BAND_HEIGHT - 2);
    }
  }
  pen.fillStyle = colour('frame-text');
  labelSpans(pen, scene, ruler, shown, BAND_HEIGHT / 2 + 0.5);
}

/** @param {Scene} scene @param {Ruler} ruler @param {number[]} spans @returns {import('./track.js').Track} */
export function regionTrack(scene, ruler, spans) {
  const {regions, spans: {region}} = scene.profile;
  const first = region[spans[0]];
  const isOne = spans.every((span) => region[span] === first);
  return {
    label: isOne ? regions[first].name : 'regions',
    height: BAND_HEIGHT,
    continues: true,
    choice: {view: 'regions', waits: '', ...isOne ? {region: first} : {}},
    spans,
    selectsSpans: true,
    draw: (pen, colour) => drawCalls(pen, colour, scene, ruler, spans),
    describe(time) {
      const span = spanAt(scene, ruler, spans, time);
      return span < 0 ? [] : [scene.calls.describe(span)];
    },
  };
}
