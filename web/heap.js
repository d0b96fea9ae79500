// The sampled allocations that src/formats/page_heap.c packs, and what they count for.

/**
 * @typedef {'live' | 'peak' | 'allocated' | 'allocations' | 'held'} HeapWeight
 *   `live` is at the end of the recording, and `held` at the end of the selected time.
 */

const DOUBT_SCALE = 1e6;
const Z_AT_95 = 1.96;

/**
 * How far a sum with that variance may be off, at 95% confidence.
 * @param {number} variance
 */
export function marginOf(variance) {
  return Z_AT_95 * Math.sqrt(variance);
}

export class Heap {
  /** @param {import('./columns.js').ColumnReader} reader @param {number} sampleCount */
  constructor(reader, sampleCount) {
    const blockCount = reader.number();
    const samples = reader.amounts(blockCount);
    const bySample = () => {
      const column = new Float64Array(sampleCount);
      reader.amounts(blockCount).forEach((value, block) => column[samples[block]] = value);
      return column;
    };
    this.weights = {live: bySample(), peak: bySample(), allocated: bySample(), allocations: bySample()};
    /** A sample's weight, squared and times this, is its variance. */
    this.doubt = bySample().map((scaled) => scaled / DOUBT_SCALE);

    const length = reader.number();
    const sample = reader.amounts(length).map((block) => samples[block]);
    const [time, bytes, isRelease] = [reader.amounts(length), reader.amounts(length), reader.indexes(length)];
    /** In the order of time. A release has negative bytes. */
    this.changes = {length, sample, time, bytes: bytes.map((amount, i) => (isRelease[i] ? -amount : amount))};
    const looks = reader.number();
    this.resident = {length: looks, time: reader.amounts(looks), bytes: reader.amounts(looks)};
  }

  /**
   * What each sample counts for.
   * @param {HeapWeight} weight @param {number} to The end of the selected time.
   */
  weigh(weight, to) {
    if (weight !== 'held') return this.weights[weight];
    const {length, sample, time, bytes} = this.changes;
    if (to > time[length - 1]) return this.weights.live;
    const held = new Float64Array(this.doubt.length);
    for (let i = 0; i < length && time[i] < to; i++) held[sample[i]] += bytes[i];
    return held;
  }

  /** @param {Float64Array} weights */
  variances(weights) {
    return weights.map((weight, i) => weight * weight * this.doubt[i]);
  }
}
