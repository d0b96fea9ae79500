// A row for each thread, under one for its process: how much it ran, and how much it waited.

import {formatProcess, formatThread, formatWeight} from './format.js';
import {contextsOf, threadsOf} from './selection.js';
import {labelSpans, regionTrack, spanAt, spansByLevel} from './span_tracks.js';
import {ALL_THREADS} from './state.js';
import {drawStacked, Series} from './track.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./track.js').Ruler} Ruler
 * @typedef {import('./track.js').Track} Track
 */

const THREAD_HEIGHT = 28;
const PROCESS_HEIGHT = 22;
const COLUMN_WIDTH = 3;
/** With more threads than this, only the busiest process starts open. */
const MOST_THREADS_AT_FIRST = 40;

/** @param {number} share */
function formatPercent(share) {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}

/** What each thread did in each column: the share of one CPU or, if the event tells no time, its weight. */
class Activity {
  /** @param {Scene} scene @param {Ruler} ruler */
  constructor({profile, state}, ruler) {
    const {length, context, time, duration, stack, count, weight} = profile.samples;
    // The heap has rows of its own.
    const firstOther = Math.max(profile.events.findIndex(({heap}) => !heap), 0);
    const event = profile.events[state.event].heap ? firstOther : state.event;
    const {unit, tick} = profile.events[event];
    const passes = contextsOf(profile, {...state, event});
    const isWait = profile.functions.map(({kind}) => kind === 'waiting');
    const microseconds = profile.weighsLatency ? 0 : unit === 'ns' ? 0.001 : unit === 'us' ? 1 : 0;
    this.ruler = ruler;
    this.key = `${state.event} ${state.region}`;
    this.isTime = Boolean(microseconds || tick);
    // With fewer samples than columns, a busy thread would look like a comb.
    const most = this.isTime ? ruler.duration / tick : length / 20 * ruler.duration / profile.duration;
    this.columns = Math.ceil(Math.min(ruler.width / COLUMN_WIDTH, Math.max(most, 40)));
    const idle = new Series(ruler, this.columns);
    const byThread = this.byThread = profile.threads.map(() => idle);
    for (let i = 0; i < length; i++) {
      if (!passes[context[i]] || duration[i] || isWait[profile.stacks.func[stack[i]]]) continue;
      const {thread} = profile.contexts[context[i]];
      const series = byThread[thread] === idle ? (byThread[thread] = this.series()) : byThread[thread];
      if (this.isTime) series.cover(time[i] - (weight[i] * microseconds || count[i] * tick), time[i]);
      else if (time[i] >= ruler.start && time[i] < ruler.end) series.values[series.columnOf(time[i])] += weight[i];
    }
    /** What fills a thread's row. */
    this.full = this.isTime ? 1 : byThread.reduce((peak, series) => Math.max(peak, series.peak), 0);
    this.byProcess = profile.processes.map(({threads}) => this.sum(threads));
  }

  /** @returns {Series} */
  series() {
    return new Series(this.ruler, this.columns);
  }

  /** @param {number[]} threads */
  sum(threads) {
    if (threads.length === 1) return this.byThread[threads[0]];
    const sum = this.series();
    for (const thread of threads) this.byThread[thread].values.forEach((value, i) => sum.values[i] += value);
    return sum;
  }

  /** @param {Series} series */
  note(series) {
    return this.isTime ? formatPercent(series.mean) : '';
  }

  /** @param {Scene} scene @param {number} value */
  describe({unit}, value) {
    return this.isTime ? `running: ${formatPercent(value)} of one CPU` : formatWeight(value, unit);
  }
}

export class ThreadTracks {
  /** @param {import('./profile.js').Profile} profile */
  constructor(profile) {
    this.levels = spansByLevel(profile);
    this.isOpen = profile.processes.map((_, i) => !i || profile.threads.length <= MOST_THREADS_AT_FIRST);
    /** @type {Activity | null} */
    this.activity = null;
  }

  /** @param {Scene} scene @param {Ruler} ruler */
  tracks(scene, ruler) {
    const {profile, state} = scene;
    if (!this.activity || this.activity.ruler !== ruler || this.activity.key !== `${state.event} ${state.region}`) {
      this.activity = new Activity(scene, ruler);
    }
    const {activity} = this;
    const isChosen = threadsOf(profile, state);
    return profile.processes.flatMap(({threads}, process) => {
      const indent = Number(threads.length > 1);
      const shown = threads.filter((thread) => !indent || this.isOpen[process] || thread === state.thread);
      const isDimmed = !threads.some((thread) => isChosen[thread]);
      return [
        ...indent ? [{...this.processTrack(scene, activity, process), isDimmed}] : [],
        ...shown.flatMap((thread) => [
          {...this.threadTrack(scene, activity, thread), indent},
          ...this.levels[thread].slice(1).map((spans) => ({...regionTrack(scene, ruler, spans), indent: indent + 1})),
        ].map((track) => ({...track, isDimmed: !isChosen[thread]}))),
      ];
    });
  }

  /** @param {Scene} scene @param {Activity} activity @param {number} process @returns {Track} */
  processTrack(scene, activity, process) {
    const series = activity.byProcess[process];
    return {
      label: formatProcess(scene.profile, process),
      note: activity.note(series),
      height: PROCESS_HEIGHT,
      choice: process === scene.state.process ? ALL_THREADS : {...ALL_THREADS, process},
      group: {isOpen: this.isOpen[process], toggle: () => this.isOpen[process] = !this.isOpen[process]},
      draw: (pen, colour) =>
        drawStacked(pen, [{series, colour: colour('process')}], Math.max(series.peak, activity.full), PROCESS_HEIGHT),
      describe: (time) => [activity.describe(scene, series.at(time))],
    };
  }

  /** @param {Scene} scene @param {Activity} activity @param {number} thread @returns {Track} */
  threadTrack(scene, activity, thread) {
    const {ruler, full} = activity;
    const running = activity.byThread[thread];
    const [waits] = this.levels[thread];
    const measureWaits = () => {
      const {start, duration, state} = scene.profile.spans;
      const byState = [activity.series(), activity.series()];
      for (const span of waits) byState[state[span] - 1].cover(start[span], start[span] + duration[span]);
      return {sleeping: byState[0], preempted: byState[1]};
    };
    return {
      label: formatThread(scene.profile, thread),
      note: activity.note(running),
      height: THREAD_HEIGHT,
      choice: thread === scene.state.thread ? ALL_THREADS : {...ALL_THREADS, thread},
      spans: waits,
      draw(pen, colour) {
        const {sleeping, preempted} = measureWaits();
        const layers = Object.entries({running, preempted, sleeping})
          .map(([name, series]) => ({series, colour: colour(name)}));
        // Counts and shares of time have no common scale, so counts lie in front.
        if (!activity.isTime) drawStacked(pen, layers.splice(1), 1, THREAD_HEIGHT);
        drawStacked(pen, layers, full, THREAD_HEIGHT);
        pen.fillStyle = colour('text');
        labelSpans(pen, scene, ruler, waits, THREAD_HEIGHT / 2 + 2);
      },
      describe(time) {
        const wait = spanAt(scene, ruler, waits, time);
        return [
          activity.describe(scene, running.at(time)),
          ...Object.entries(measureWaits()).filter(([, series]) => series.at(time) > 0)
            .map(([name, series]) => `${name}: ${formatPercent(Math.min(series.at(time), 1))} of the time`),
          ...wait < 0 ? [] : [`This wait, ${scene.calls.describe(wait)}`],
        ];
      },
    };
  }
}
