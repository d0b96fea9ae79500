// Two rows on one scale: the heap over time, and the resident memory of all processes.

import {formatBytes} from './format.js';
import {marginOf} from './heap.js';
import {filterOf} from './selection.js';
import {drawStacked, Series} from './track.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./track.js').Ruler} Ruler
 * @typedef {import('./track.js').Track} Track
 */

const HEAP_HEIGHT = 56;
const HEAP_COLUMN_WIDTH = 2;

/**
 * Follows some levels through their steps. A column gets all of them as they were when the first was highest in it,
 * so that a brief peak still shows.
 * @param {Ruler} ruler @param {Float64Array} times Of the steps.
 * @param {number[]} levels @param {(step: number) => void} take Changes them.
 */
function followLevels(ruler, times, levels, take) {
  const all = levels.map(() => new Series(ruler, Math.ceil(ruler.width / HEAP_COLUMN_WIDTH)));
  const [{values: highest, step: length}] = all;
  let step = 0;
  for (; step < times.length && times[step] <= ruler.start; step++) take(step);
  for (let column = 0; column < highest.length; column++) {
    const keep = () => all.forEach(({values}, i) => values[column] = levels[i]);
    keep();
    for (; step < times.length && times[step] < ruler.start + (column + 1) * length; step++) {
      take(step);
      if (levels[0] > highest[column] && times[step + 1] !== times[step]) keep();
    }
  }
  return all;
}

/**
 * The heap of the chosen threads and region, its variance, and the part that was allocated in the selected time.
 * @param {Scene} scene @param {import('./heap.js').Heap} heap @param {Ruler} ruler
 */
function followHeap({profile, state}, {changes, doubt}, ruler) {
  const {passes, from, to} = filterOf(profile, {...state, event: 0});
  const {context, time} = profile.samples;
  const isPart = from > 0 || to < profile.duration;
  const levels = [0, 0, 0];
  const [whole, variance, selected] = followLevels(ruler, changes.time, levels, (step) => {
    const [sample, bytes] = [changes.sample[step], changes.bytes[step]];
    if (!passes[context[sample]]) return;
    levels[0] += bytes;
    levels[1] += bytes * Math.abs(bytes) * doubt[sample];
    if (isPart && time[sample] >= from && time[sample] < to) levels[2] += bytes;
  });
  return {whole, variance, selected, isPart};
}

export class HeapTracks {
  constructor() {
    /** @type {{ruler: Ruler, selection: unknown, tracks: Track[]} | null} */
    this.last = null;
  }

  /** @param {Scene} scene @param {Ruler} ruler */
  tracks(scene, ruler) {
    const {profile: {heap}, selection} = scene;
    if (!heap || !heap.changes.length) return [];
    if (!this.last || this.last.ruler !== ruler || this.last.selection !== selection) {
      this.last = {ruler, selection, tracks: HeapTracks.make(scene, heap, ruler)};
    }
    return this.last.tracks;
  }

  /** @param {Scene} scene @param {import('./heap.js').Heap} heap @param {Ruler} ruler @returns {Track[]} */
  static make(scene, heap, ruler) {
    const {whole, variance, selected, isPart} = followHeap(scene, heap, ruler);
    const level = [0];
    const [resident] = followLevels(ruler, heap.resident.time, level, (step) => level[0] = heap.resident.bytes[step]);
    const full = Math.max(whole.peak, resident.peak);
    /** @type {Track} */
    const heapTrack = {
      label: 'Heap',
      note: formatBytes(whole.peak),
      height: HEAP_HEIGHT,
      choice: {event: 0},
      draw(pen, colour) {
        drawStacked(pen, [{series: whole, colour: colour('heap')}], full, HEAP_HEIGHT);
        drawStacked(pen, [{series: selected, colour: colour('accent')}], full, HEAP_HEIGHT);
      },
      describe: (time) => [
        `held: ${formatBytes(whole.at(time))} ± ${formatBytes(marginOf(Math.max(variance.at(time), 0)))}`,
        ...isPart ? [`of that, allocated in the selected time: ${formatBytes(selected.at(time))}`] : [],
      ],
    };
    return !heap.resident.length ? [heapTrack] : [heapTrack, {
      label: 'Resident',
      note: formatBytes(resident.peak),
      height: HEAP_HEIGHT,
      draw: (pen, colour) => drawStacked(pen, [{series: resident, colour: colour('resident')}], full, HEAP_HEIGHT),
      describe: (time) => [`in memory, of all processes: ${formatBytes(resident.at(time))}`],
    }];
  }
}
