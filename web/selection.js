// Adds up the samples that pass the filters. Every view shows one such selection.

import {addUpCallees} from './stacks.js';

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {import('./state.js').State} State
 *
 * @typedef {object} SampleFilter
 * @property {boolean[]} passes By context.
 * @property {number} from
 * @property {number} to
 * @property {Float64Array} weight What each sample counts for.
 */

/**
 * Which contexts are of the chosen event and region.
 * @param {Profile} profile @param {State} state
 */
export function contextsOf({contexts, regions, events}, state) {
  const event = events[state.event].heap ? 0 : state.event;
  /** @type {boolean[]} */
  const isInside = [];
  regions.forEach(({parent}, region) => isInside.push(region === state.region || (region > 0 && isInside[parent])));
  return contexts.map((context) => context.event === event && isInside[context.region]);
}

/**
 * Which threads are chosen, by themselves or by their process.
 * @param {Profile} profile @param {State} state
 */
export function threadsOf({threads, processes}, state) {
  const ofProcess = state.process >= 0 ? processes[state.process].threads : [];
  const chosen = new Set(state.thread >= 0 ? [state.thread] : ofProcess);
  return threads.map((_, thread) => !chosen.size || chosen.has(thread));
}

/** @param {Profile} profile @param {State} state @returns {SampleFilter} */
export function filterOf(profile, state) {
  const threads = threadsOf(profile, state);
  const passes = contextsOf(profile, state).map((fits, i) => fits && threads[profile.contexts[i].thread]);
  const {heap} = profile.events[state.event];
  const weight = profile.heap && heap ? profile.heap.weigh(heap, state.to) : profile.samples.weight;
  return {passes, from: state.from, to: state.to, weight};
}

/**
 * How much of a sample lies between two times, from 0 to 1.
 * @param {import('./profile.js').Samples} samples @param {number} i @param {number} from @param {number} to
 */
export function shareWithin({time, duration}, i, from, to) {
  if (!duration[i]) return Number(time[i] >= from && time[i] < to);
  return Math.max(Math.min(time[i], to) - Math.max(time[i] - duration[i], from), 0) / duration[i];
}

/** @param {Map<number, number>} sums @param {number} key @param {number} weight */
function addTo(sums, key, weight) {
  if (weight) sums.set(key, (sums.get(key) || 0) + weight);
}

export class SampleSelection {
  /** @param {Profile} profile @param {import('./stacks.js').Folding} folding @param {SampleFilter} filter */
  constructor(profile, folding, {passes, from, to, weight}) {
    const {samples, functions} = profile;
    const [own, held, heldSamples] = [0, 0, 0].map(() => new Float64Array(profile.stacks.length));
    const {length, context, stack, holder, spot, count} = samples;
    const spotWeight = new Float64Array(profile.spots.length);
    for (let i = 0; i < length; i++) {
      const share = passes[context[i]] && (weight[i] || !profile.heap) ? shareWithin(samples, i, from, to) : 0;
      if (!share) continue;
      own[stack[i]] += weight[i] * share;
      held[holder[i]] += weight[i] * share;
      heldSamples[holder[i]] += Math.ceil(count[i] * share);
      spotWeight[spot[i]] += weight[i] * share;
    }

    this.spots = profile.spots;
    this.spotWeight = spotWeight;
    this.stacks = folding.stacks;
    /** Of the samples that have exactly this stack. */
    this.stackOwn = folding.gather(own);
    /** As in `uncork report`, self includes the inlined calls of a function, and they have none. */
    this.stackSelf = folding.gather(held);
    this.stackTotal = addUpCallees(this.stacks, this.stackOwn);
    this.weight = this.stackTotal[0] || 0;
    this.samples = 0;
    this.self = new Float64Array(functions.length);
    this.selfSamples = new Float64Array(functions.length);
    this.total = new Float64Array(functions.length);
    this.addUpFunctions(folding.gather(heldSamples));
  }

  /** @param {Float64Array} stackSamples */
  addUpFunctions(stackSamples) {
    const {length, func, isOutermost} = this.stacks;
    for (let stack = 1; stack < length; stack++) {
      this.samples += stackSamples[stack];
      this.selfSamples[func[stack]] += stackSamples[stack];
      this.self[func[stack]] += this.stackSelf[stack];
      if (isOutermost[stack]) this.total[func[stack]] += this.stackTotal[stack];
    }
  }

  /**
   * The weight of the stacks that have a marked function.
   * @param {boolean[]} marked
   */
  weightThrough(marked) {
    const {length, parent, func} = this.stacks;
    const isBelow = new Uint8Array(length);
    let weight = 0;
    for (let stack = 1; stack < length; stack++) {
      isBelow[stack] = isBelow[parent[stack]] || Number(marked[func[stack]]);
      if (isBelow[stack]) weight += this.stackOwn[stack];
    }
    return weight;
  }

  /**
   * Of a recursion, the outermost call counts.
   * @param {number} callee
   */
  callers(callee) {
    const {length, parent, func, isOutermost} = this.stacks;
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (let stack = 1; stack < length; stack++) {
      if (func[stack] === callee && isOutermost[stack] && parent[stack]) {
        addTo(sums, func[parent[stack]], this.stackTotal[stack]);
      }
    }
    return sums;
  }

  /**
   * Of a recursion, the innermost call counts.
   * @param {number} caller
   */
  callees(caller) {
    const {length, parent, func} = this.stacks;
    const callee = new Int32Array(length).fill(-1);
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (let stack = 1; stack < length; stack++) {
      const above = parent[stack];
      if (func[stack] === caller || !above) continue;
      callee[stack] = func[above] === caller ? func[stack] : callee[above];
      if (callee[stack] >= 0) addTo(sums, callee[stack], this.stackOwn[stack]);
    }
    return sums;
  }

  /**
   * The weight of a function's lines, by file and line.
   * @param {number} wanted
   */
  lines(wanted) {
    /** @type {Map<number, Map<number, number>>} */
    const files = new Map();
    this.spots.forEach((spot, i) => {
      let at = spot.length - 3;
      while (at >= 0 && spot[at] !== wanted) at -= 3;
      if (at < 0 || !spot[at + 2] || !this.spotWeight[i]) return;
      const lines = files.get(spot[at + 1]) || new Map();
      addTo(lines, spot[at + 2], this.spotWeight[i]);
      files.set(spot[at + 1], lines);
    });
    return files;
  }
}
