// Adds up the samples that pass the filters. Every view shows one such selection.

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {import('./state.js').State} State
 */

/**
 * Which contexts are of the chosen event and region.
 * @param {Profile} profile @param {State} state
 */
export function contextsOf({contexts, regions}, state) {
  const wanted = regions[state.region];
  const inRegion = regions.map((path) => !wanted || `${path}/`.startsWith(`${wanted}/`));
  return contexts.map((context) => context.event === state.event && inRegion[context.region]);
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

/** @param {Map<number, number>} sums */
function heaviestFirst(sums) {
  return Array.from(sums, ([func, weight]) => ({func, weight})).sort((a, b) => b.weight - a.weight);
}

export class SampleSelection {
  /** @param {Profile} profile @param {State} state */
  constructor(profile, state) {
    this.profile = profile;
    this.unit = profile.events[state.event].unit;
    this.samples = 0;
    this.stackSelf = new Float64Array(profile.stacks.length);
    this.spotWeight = new Float64Array(profile.spots.length);
    // As in `uncork report`, an inlined call's own time is that of the function that holds it.
    this.self = new Float64Array(profile.functions.length);
    this.selfSamples = new Float64Array(profile.functions.length);
    this.total = new Float64Array(profile.functions.length);
    this.addSamples(state);

    const {length, parent, func, isOutermost} = profile.stacks;
    this.stackTotal = this.stackSelf.slice();
    for (let stack = length - 1; stack > 0; stack--) {
      this.stackTotal[parent[stack]] += this.stackTotal[stack];
      if (isOutermost[stack]) this.total[func[stack]] += this.stackTotal[stack];
    }
    this.weight = this.stackTotal[0] || 0;
  }

  /** @param {State} state */
  addSamples(state) {
    const {contexts, spots, samples} = this.profile;
    const {length, context, stack, spot, count, weight} = samples;
    const passes = contextsOf(this.profile, state).map(
      (fits, i) => fits && (state.thread < 0 || contexts[i].thread === state.thread));
    const spotSamples = new Float64Array(spots.length);
    for (let i = 0; i < length; i++) {
      const share = passes[context[i]] ? shareWithin(samples, i, state.from, state.to) : 0;
      if (!share) continue;
      this.stackSelf[stack[i]] += weight[i] * share;
      this.spotWeight[spot[i]] += weight[i] * share;
      spotSamples[spot[i]] += Math.ceil(count[i] * share);
    }
    spots.forEach(([holder], i) => {
      this.self[holder] += this.spotWeight[i];
      this.selfSamples[holder] += spotSamples[i];
      this.samples += spotSamples[i];
    });
  }

  /**
   * The weight of the stacks that have a marked function.
   * @param {boolean[]} marked
   */
  weightThrough(marked) {
    const {length, parent, func} = this.profile.stacks;
    const isBelow = new Uint8Array(length);
    let weight = 0;
    for (let stack = 1; stack < length; stack++) {
      isBelow[stack] = isBelow[parent[stack]] || Number(marked[func[stack]]);
      if (isBelow[stack]) weight += this.stackSelf[stack];
    }
    return weight;
  }

  /**
   * Of a recursion, the outermost call counts.
   * @param {number} callee
   */
  callers(callee) {
    const {length, parent, func, isOutermost} = this.profile.stacks;
    const sums = new Map();
    for (let stack = 1; stack < length; stack++) {
      if (func[stack] === callee && isOutermost[stack] && parent[stack]) {
        addTo(sums, func[parent[stack]], this.stackTotal[stack]);
      }
    }
    return heaviestFirst(sums);
  }

  /**
   * Of a recursion, the innermost call counts.
   * @param {number} caller
   */
  callees(caller) {
    const {length, parent, func} = this.profile.stacks;
    const callee = new Int32Array(length).fill(-1);
    const sums = new Map();
    for (let stack = 1; stack < length; stack++) {
      const above = parent[stack];
      if (func[stack] === caller || !above) continue;
      callee[stack] = func[above] === caller ? func[stack] : callee[above];
      if (callee[stack] >= 0) addTo(sums, callee[stack], this.stackSelf[stack]);
    }
    return heaviestFirst(sums);
  }

  /**
   * The weight of a function's lines, by file and line.
   * @param {number} wanted
   */
  lines(wanted) {
    /** @type {Map<number, Map<number, number>>} */
    const files = new Map();
    this.profile.spots.forEach((spot, i) => {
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

/**
 * Names such as "operator()" and "[truncated]" are meant literally; anything else may be a pattern.
 * Case matters only if the text has a capital.
 * @param {Profile} profile @param {string} text @returns {boolean[]} by function
 */
export function findFunctions({functions}, text) {
  const ignoresCase = text === text.toLowerCase();
  const literally = functions.map(({name}) => (ignoresCase ? name.toLowerCase() : name).includes(text));
  if (literally.includes(true)) return literally;
  try {
    const pattern = new RegExp(text, ignoresCase ? 'i' : '');
    return functions.map(({name}) => pattern.test(name));
  } catch (error) {
    return literally;
  }
}
