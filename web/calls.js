// The calls of each region and the waits of each kind, with how long they took.

import {formatDuration} from './format.js';

/** @typedef {import('./profile.js').Profile} Profile */

const WAIT_NAMES = ['sleeping', 'preempted'];
/** A rare call stands out if it took this many times the median, and is within this factor of the slowest. */
const SLOW_FACTOR = 5;

export class CallGroup {
  /** @param {Profile} profile @param {number} region @param {string} waits Its name if it is no region. */
  constructor(profile, region, waits) {
    this.region = region;
    this.waits = waits;
    this.name = waits ? `[${waits}]` : profile.regions[region].name;
    this.fullName = waits ? this.name : profile.regions[region].names.join(' › ');
    this.noun = waits ? 'wait' : 'call';
    /** @type {number[]} */
    this.spans = [];
    this.durations = new Float64Array(0); // the shortest first
    this.total = 0;
    this.slowAbove = Infinity;
  }

  /** @param {import('./profile.js').Spans} spans */
  measure({duration}) {
    this.durations = Float64Array.from(this.spans, (span) => duration[span]).sort();
    this.total = this.durations.reduce((sum, each) => sum + each, 0);
    this.slowAbove =
      Math.max(SLOW_FACTOR * this.percentile(50), this.percentile(95), this.percentile(100) / SLOW_FACTOR);
  }

  /**
   * As in `uncork stat`, the least duration that so many calls did not exceed.
   * @param {number} percent
   */
  percentile(percent) {
    return this.durations[Math.max(Math.ceil(this.durations.length * percent / 100) - 1, 0)];
  }
}

export class Calls {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.byRegion = profile.regions.map((_, region) => new CallGroup(profile, region, ''));
    this.byState = WAIT_NAMES.map((name) => new CallGroup(profile, 0, name));
    for (let span = 0; span < profile.spans.length; span++) this.groupOf(span).spans.push(span);
    this.groups = [...this.byRegion, ...this.byState].filter(({spans}) => spans.length);
    for (const group of this.groups) group.measure(profile.spans);
  }

  /** @param {number} span */
  groupOf(span) {
    const {region, state} = this.profile.spans;
    return region[span] ? this.byRegion[region[span]] : this.byState[state[span] - 1];
  }

  /**
   * The one that the state names; or else the one with the most time, which is a region if there are any.
   * @param {import('./state.js').State} state @returns {CallGroup | undefined}
   */
  chosen(state) {
    return this.groups.find(({waits}) => waits && waits === state.waits) ||
      this.groups.find(({region}) => region && region === state.region) ||
      this.groups.slice().sort((a, b) => Number(!a.region) - Number(!b.region) || b.total - a.total)[0];
  }

  /** @param {number} span */
  describe(span) {
    return `${this.groupOf(span).fullName}: ${formatDuration(this.profile.spans.duration[span])}`;
  }

  /**
   * The change of state that selects just its time, on its thread.
   * @param {number} span
   */
  select(span) {
    const {start, duration, thread} = this.profile.spans;
    return {from: start[span], to: start[span] + Math.ceil(duration[span] || 1), thread: thread[span], process: -1};
  }
}
