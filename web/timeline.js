// A row for each thread: how busy it was, where it waited, and its regions. Dragging selects a time.

import {byId, drawFitted, make, prepareCanvas, showTooltip, themeValue} from './dom.js';
import {formatDuration, formatThread} from './format.js';
import {contextsOf, shareWithin} from './selection.js';

/**
 * @typedef {import('./main.js').Scene} Scene
 * @typedef {{thread: number, top: number, height: number, spans: number[]}} Track
 */

const LABEL_WIDTH = 190;
const RIGHT_MARGIN = 14;
const AXIS_HEIGHT = 22;
const GRAPH_HEIGHT = 28;
const BAND_HEIGHT = 15;
const MOST_BANDS = 4;
const SHORTEST_DRAG = 3;

/**
 * A round step that gives about `count` marks.
 * @param {number} length @param {number} count
 */
function roundStep(length, count) {
  const power = 10 ** Math.floor(Math.log10(length / count));
  return Math.max(1, power * ([1, 2, 5].find((factor) => factor * power * count >= length) || 10));
}

export class Timeline {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = byId('timeline-scroller', HTMLElement);
    this.canvas = byId('timeline', HTMLCanvasElement);
    this.bands = scene.profile.regions.map((path) => (path ? path.split('/').length : 0));
    this.tracks = this.arrangeTracks();
    /** @type {{key: string, byThread: Float64Array[], peak: number}} */
    this.activity = {key: '', byThread: [], peak: 0};
    /** @type {{start: number, end: number} | null} */
    this.drag = null;

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('pointerdown', (event) => this.press(event));
    this.canvas.addEventListener('pointermove', (event) => this.move(event));
    this.canvas.addEventListener('pointerup', () => this.release());
    this.canvas.addEventListener('pointerleave', (event) => showTooltip(event, []));
    this.canvas.addEventListener('keydown', (event) => this.onKey(event));
  }

  /** The busiest come first. */
  arrangeTracks() {
    const {threads, contexts, samples, spans} = this.scene.profile;
    const counts = new Float64Array(threads.length);
    for (const context of samples.context) counts[contexts[context].thread]++;
    /** @type {Track[]} */
    const tracks = threads.map((_, thread) => ({thread, top: 0, height: GRAPH_HEIGHT, spans: []}));
    for (let span = 0; span < spans.length; span++) {
      const track = tracks[spans.thread[span]];
      const band = this.bands[spans.region[span]];
      if (band > MOST_BANDS) continue;
      track.spans.push(span);
      track.height = Math.max(track.height, GRAPH_HEIGHT + band * BAND_HEIGHT);
    }
    let top = AXIS_HEIGHT;
    for (const track of tracks.sort((a, b) => counts[b.thread] - counts[a.thread])) {
      track.top = top;
      top += track.height + 1;
    }
    byId('timeline-extent', HTMLElement).style.height = `${top}px`;
    this.scroller.hidden = !this.scene.profile.duration;
    return tracks;
  }

  /** The stretch that is shown. */
  get start() {
    return this.scene.state.left;
  }

  get end() {
    return Math.min(this.scene.state.right, this.scene.profile.duration);
  }

  get duration() {
    return this.end - this.start;
  }

  get width() {
    return Math.max(this.scroller.clientWidth - LABEL_WIDTH - RIGHT_MARGIN, 1);
  }

  /** @param {number} time */
  xOf(time) {
    return LABEL_WIDTH + this.width * Math.min(Math.max((time - this.start) / this.duration, 0), 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.start + Math.round(this.duration * Math.min(Math.max((x - LABEL_WIDTH) / this.width, 0), 1));
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    const key = [scene.state.event, scene.state.region, this.start, this.end, this.width].join();
    if (!this.duration) return;
    if (key !== this.activity.key) this.activity = {key, ...this.measureActivity()};
    this.draw();
  }

  measureActivity() {
    const {profile, state} = this.scene;
    const {samples} = profile;
    const {length, context, time, stack, weight} = samples;
    const passes = contextsOf(profile, state);
    const isWait = profile.functions.map(({kind}) => kind === 'waiting');
    // With fewer samples than columns, a busy thread would look like a comb.
    const {start, end, duration} = this;
    const columns = Math.ceil(Math.min(this.width / 3, Math.max(length / 20 * duration / profile.duration, 40)));
    /** @type {Float64Array[]} */
    const byThread = [];
    let peak = 0;
    const step = duration / columns;
    const columnOf = (/** @type {number} */ at) => Math.min(Math.max(Math.floor((at - start) / step), 0), columns - 1);
    for (let i = 0; i < length; i++) {
      const waits = isWait[profile.stacks.func[stack[i]]];
      if (!passes[context[i]] || waits || !shareWithin(samples, i, start, end)) continue;
      const {thread} = profile.contexts[context[i]];
      const sums = byThread[thread] || (byThread[thread] = new Float64Array(columns));
      const [first, last] = [columnOf(time[i] - samples.duration[i]), columnOf(time[i])];
      for (let column = first; column <= last; column++) {
        const from = start + column * step;
        const share = samples.duration[i] ? shareWithin(samples, i, from, from + step) : 1;
        peak = Math.max(peak, sums[column] += weight[i] * share);
      }
    }
    return {byThread, peak};
  }

  draw() {
    const {clientWidth, clientHeight, scrollTop} = this.scroller;
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    for (const track of this.tracks) {
      const y = track.top - scrollTop;
      if (y + track.height > 0 && y < clientHeight) this.drawTrack(pen, track, y);
    }
    this.drawAxis(pen);
    const {from, to} = this.drag ? this.draggedTime(this.drag) : this.scene.state;
    if (from <= this.start && to >= this.end) return;
    const [left, right] = [this.xOf(from), this.xOf(to)];
    pen.fillStyle = themeValue('veil');
    pen.fillRect(LABEL_WIDTH, AXIS_HEIGHT, left - LABEL_WIDTH, clientHeight);
    pen.fillRect(right, AXIS_HEIGHT, clientWidth, clientHeight);
    pen.fillStyle = themeValue('accent');
    pen.fillRect(left, AXIS_HEIGHT - 3, right - left, 3);
    for (const x of [left, right - 1]) pen.fillRect(x, AXIS_HEIGHT, 1, clientHeight);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxis(pen) {
    pen.fillStyle = themeValue('panel');
    pen.fillRect(0, 0, this.scroller.clientWidth, AXIS_HEIGHT);
    pen.fillStyle = themeValue('muted');
    pen.font = `11px ${themeValue('sans')}`;
    pen.fillText('Threads', 14, AXIS_HEIGHT / 2);
    const step = roundStep(this.duration, Math.max(this.width / 90, 1));
    const first = Math.ceil(this.start / step) * step;
    for (let time = first; this.xOf(time) < LABEL_WIDTH + this.width - 30; time += step) {
      const x = Math.round(this.xOf(time));
      pen.fillRect(x, AXIS_HEIGHT - 14, 0.5, 14);
      pen.fillText(time ? formatDuration(time, 9) : '0', x + 5, AXIS_HEIGHT / 2);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} y */
  drawTrack(pen, track, y) {
    const {profile, state} = this.scene;
    pen.fillStyle = themeValue('line');
    pen.fillRect(0, y + track.height, this.scroller.clientWidth, 1);
    pen.globalAlpha = state.thread < 0 || state.thread === track.thread ? 1 : 0.35;
    pen.fillStyle = themeValue('text');
    drawFitted(pen, formatThread(profile, track.thread), 14, y + GRAPH_HEIGHT / 2, LABEL_WIDTH - 22);
    this.drawSpans(pen, track, y);

    const sums = this.activity.byThread[track.thread] || [];
    pen.beginPath();
    sums.forEach((sum, column) => {
      const height = sum && Math.max(1, (GRAPH_HEIGHT - 4) * sum / this.activity.peak);
      const width = this.width / sums.length;
      pen.rect(LABEL_WIDTH + column * width, y + GRAPH_HEIGHT - height, width, height);
    });
    pen.fillStyle = themeValue('running');
    pen.fill();
    pen.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} y */
  drawSpans(pen, track, y) {
    const {spans, regions} = this.scene.profile;
    const [waiting, inRegion, text] = ['waiting', 'region', 'frame-text'].map(
      (name) => themeValue(name).split(' '));
    const drawnUpTo = new Float64Array(MOST_BANDS + 1);
    for (const span of track.spans) {
      const region = spans.region[span];
      const band = this.bands[region];
      if (spans.start[span] >= this.end || spans.start[span] + spans.duration[span] < this.start) continue;
      const x = this.xOf(spans.start[span]);
      const width = Math.max(this.xOf(spans.start[span] + spans.duration[span]) - x, 0.5);
      if (Math.abs(x + width - drawnUpTo[band]) < 0.25) continue;
      drawnUpTo[band] = x + width;
      if (!band) {
        pen.fillStyle = waiting[0];
        pen.fillRect(x, y + GRAPH_HEIGHT / 2 - 2, width, 6);
        continue;
      }
      const top = y + GRAPH_HEIGHT + (band - 1) * BAND_HEIGHT + 1;
      pen.fillStyle = inRegion[region % inRegion.length];
      pen.fillRect(x, top, width > 3 ? width - 1 : width, BAND_HEIGHT - 1);
      pen.fillStyle = text[0];
      drawFitted(pen, regions[region].replace(/.*\//, ''), x + 4, top + BAND_HEIGHT / 2, width - 7);
    }
  }

  /** @param {MouseEvent} event */
  trackAt({offsetY}) {
    const y = offsetY + this.scroller.scrollTop;
    return this.tracks.find(({top, height}) => offsetY >= AXIS_HEIGHT && y >= top && y <= top + height);
  }

  /** @param {{start: number, end: number}} drag */
  draggedTime({start, end}) {
    if (Math.abs(end - start) < SHORTEST_DRAG) return {from: this.start, to: this.scene.state.right};
    return {from: this.timeAt(Math.min(start, end)), to: this.timeAt(Math.max(start, end))};
  }

  /** @param {PointerEvent} event */
  press(event) {
    const track = this.trackAt(event);
    if (event.button) return;
    if (event.offsetX >= LABEL_WIDTH - 8) {
      this.drag = {start: event.offsetX, end: event.offsetX};
      this.canvas.setPointerCapture(event.pointerId);
    } else if (track) {
      this.update({thread: track.thread === this.scene.state.thread ? -1 : track.thread});
    }
  }

  /** @param {PointerEvent} event */
  move(event) {
    this.canvas.style.cursor = event.offsetX < LABEL_WIDTH - 8 ? 'pointer' : 'text';
    showTooltip(event, this.describe(event));
    if (!this.drag) return;
    this.drag.end = event.offsetX;
    this.draw();
  }

  /** @param {PointerEvent} event */
  describe(event) {
    const {profile} = this.scene;
    const {start, duration, region} = profile.spans;
    const track = this.trackAt(event);
    if (!track || this.drag) return [];
    if (event.offsetX < LABEL_WIDTH) return [formatThread(profile, track.thread)];
    const time = this.timeAt(event.offsetX);
    const here = track.spans.filter((span) => time >= start[span] && time < start[span] + duration[span]);
    return [make('b', '', formatDuration(time, 4)), ...here.map((span) =>
      make('span', 'whole-line', `${profile.regions[region[span]] || 'waiting'}: ${formatDuration(duration[span])}`))];
  }

  release() {
    const {drag} = this;
    this.drag = null;
    if (drag) this.update(this.draggedTime(drag));
  }

  /**
   * Arrows move the selected time; with Shift they move only its end.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const direction = Number(event.key === 'ArrowRight') - Number(event.key === 'ArrowLeft');
    if (!direction || event.altKey) return;
    event.preventDefault();
    const step = Math.ceil(this.duration / 20);
    let from = Math.max(this.scene.state.from, this.start);
    let to = Math.min(this.scene.state.to, this.end);
    if (from <= this.start && to >= this.end) {
      to = from + step;
    } else if (event.shiftKey) {
      to = Math.max(to + direction * step, from + 1);
    } else {
      const shift = Math.min(Math.max(direction * step, this.start - from), this.end - to);
      [from, to] = [from + shift, to + shift];
    }
    this.update({from, to: Math.min(to, this.end)}, {isPassing: true});
  }
}
