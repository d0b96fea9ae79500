// The calls of one region, or the waits of one kind: a histogram of their lengths, and the slowest.

import {functionLabel, make, makeButton, withBar} from './dom.js';
import {formatCount, formatCounted, formatDuration, formatThread} from './format.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./state.js').Update} Update
 * @typedef {import('./calls.js').CallGroup} CallGroup
 */

const BINS = 30;
const MOST_CALLS = 20;
const SHORTEST_CALL = 0.001;

/** Divides the durations on a logarithmic scale, so that one slow call leaves room for the usual ones. */
class Histogram {
  /** @param {CallGroup} group */
  constructor(group) {
    this.least = Math.max(group.percentile(0), SHORTEST_CALL);
    this.ratio = Math.max(group.percentile(100) / this.least, 1.01);
    this.counts = new Array(BINS).fill(0);
    for (const duration of group.durations) this.counts[this.binOf(duration)]++;
  }

  /** @param {number} duration */
  binOf(duration) {
    return Math.min(Math.floor(BINS * Math.log(Math.max(duration / this.least, 1)) / Math.log(this.ratio)), BINS - 1);
  }

  /** @param {number} bin */
  edge(bin) {
    return formatDuration(this.least * this.ratio ** (bin / BINS));
  }
}

/** @param {Scene} scene @param {Update} update @param {number} span @param {number} longest */
function callButton({profile, calls, state}, update, span, longest) {
  const {start, duration, thread} = profile.spans;
  const selected = calls.select(span);
  const around = 2 * (selected.to - selected.from);
  const stretch = {left: Math.max(selected.from - around, 0), right: selected.to + around};
  const isChosen = state.from === selected.from && state.to === selected.to && state.thread === selected.thread;
  return makeButton(`item${isChosen ? ' chosen' : ''}`, () => update({...selected, ...stretch}),
    withBar(make('span', 'number', formatDuration(duration[span])), duration[span] / longest),
    make('span', 'name', formatThread(profile, thread[span])),
    make('span', 'muted when', `at ${formatDuration(start[span], 4)}`));
}

export class CallDetails {
  /** @param {Scene} scene @param {CallGroup} group */
  constructor({profile: {spans: {duration}}}, group) {
    this.group = group;
    this.histogram = new Histogram(group);
    this.slowestFirst = group.spans.slice().sort((a, b) => duration[b] - duration[a]);
    /** The bar whose calls are listed; -1 for all. */
    this.bin = -1;
  }

  /** @param {Update} update */
  bars(update) {
    const {histogram, group} = this;
    const most = Math.max(...histogram.counts);
    return histogram.counts.map((count, bin) => {
      const bar = makeButton(bin === this.bin ? 'chosen' : '', () => {
        this.bin = bin === this.bin ? -1 : bin;
        update({});
      });
      bar.title = `${formatCounted(count, group.noun)} of ${histogram.edge(bin)} to ${histogram.edge(bin + 1)}`;
      bar.disabled = !count;
      bar.style.setProperty('--share', `${count && 8 + 92 * count / most}%`);
      return bar;
    });
  }

  /** @param {Scene} scene @param {Update} update */
  content(scene, update) {
    const {group, histogram, bin} = this;
    const {duration} = scene.profile.spans;
    const listed = this.slowestFirst.filter((span) => bin < 0 || histogram.binOf(duration[span]) === bin);
    const title = bin < 0 ? `${group.waits ? 'Longest' : 'Slowest'} ${group.noun}s`
      : `${formatCounted(listed.length, group.noun)} of ${histogram.edge(bin)} to ${histogram.edge(bin + 1)}`;
    const [median, p99] = [50, 99].map((percent) => formatDuration(group.percentile(percent)));
    return [
      make('h2', '', functionLabel({name: group.fullName, kind: group.waits || 'region'})),
      make('p', 'muted', `${formatCounted(group.spans.length, group.noun)} in all; median ${median}, p99 ${p99}`),
      make('div', 'histogram', ...this.bars(update)),
      make('div', 'scale muted', ...[0, BINS / 2, BINS].map((edge) => make('span', '', histogram.edge(edge)))),
      make('section', 'calls', make('h3', '', title),
        ...listed.slice(0, MOST_CALLS).map((span) => callButton(scene, update, span, group.percentile(100))),
        make('p', 'muted', listed.length > MOST_CALLS ? `and ${formatCount(listed.length - MOST_CALLS)} more` : '')),
    ];
  }
}
