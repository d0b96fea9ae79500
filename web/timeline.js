// The timeline: stacks the rows that its sources make, and selects a time by mouse or by keys.

import {prepareCanvas, themeColours} from './canvas.js';
import {byId, clamp, directionOf, hideTooltip, make, scrollToShow, showTooltip} from './dom.js';
import {formatDuration} from './format.js';
import {HeapTracks} from './heap_tracks.js';
import {spanAt} from './span_tracks.js';
import {CommandTracks, RunningThreads} from './process_tracks.js';
import {ThreadTracks} from './thread_tracks.js';
import {AXIS_HEIGHT, drawAxis, drawSelectedTime, drawTrack, labelStart} from './timeline_drawing.js';
import {Ruler} from './track.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./track.js').Track & {top: number}} PlacedTrack
 */

/**
 * From the top down.
 * @type {(new (profile: import('./profile.js').Profile) => import('./track.js').TrackSource)[]}
 */
const TRACK_SOURCES = [HeapTracks, RunningThreads, CommandTracks, ThreadTracks];

const WIDEST_LABELS = 210;
const RIGHT_MARGIN = 14;
const SHORTEST_DRAG = 3;

export class Timeline {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = byId('timeline-scroller', HTMLElement);
    this.canvas = byId('timeline', HTMLCanvasElement);
    this.sources = TRACK_SOURCES.map((Source) => new Source(scene.profile));
    /** @type {PlacedTrack[]} */
    this.tracks = [];
    this.ruler = new Ruler(0, 0, 0);
    this.labelWidth = 0;
    /** The row that the keys act on, and the span that they last went to. */
    this.keyRow = this.keySpan = -1;
    this.revealedThread = -1;
    /** @type {{start: number, end: number} | null} */
    this.drag = null;

    byId('timeline-panel', HTMLElement).hidden = !scene.profile.duration;
    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('pointerdown', (event) => this.press(event));
    this.canvas.addEventListener('pointermove', (event) => this.move(event));
    this.canvas.addEventListener('pointerup', (event) => this.release(event));
    this.canvas.addEventListener('pointerleave', hideTooltip);
    this.canvas.addEventListener('keydown', (event) => this.onKey(event));
    this.canvas.addEventListener('blur', () => {
      this.keyRow = -1;
      hideTooltip();
      this.draw();
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const {profile, state} = this.scene = scene;
    if (!profile.duration) return;
    this.labelWidth = Math.min(WIDEST_LABELS, Math.round(innerWidth / 4));
    const width = Math.max(this.scroller.clientWidth - this.labelWidth - RIGHT_MARGIN, 1);
    const ruler = new Ruler(state.left, Math.min(state.right, profile.duration), width);
    if (JSON.stringify(ruler) !== JSON.stringify(this.ruler)) this.ruler = ruler;
    let bottom = AXIS_HEIGHT;
    this.tracks = this.sources.flatMap((source) => source.tracks(scene, this.ruler))
      .map((track) => ({...track, top: (bottom += track.height) - track.height}));
    byId('timeline-extent', HTMLElement).style.height = `${bottom}px`;

    if (state.thread >= 0 && state.thread !== this.revealedThread) {
      this.reveal(this.tracks.filter(({isDimmed, group}) => isDimmed === false && !group));
    }
    this.revealedThread = state.thread;
    this.draw();
  }

  /** @param {PlacedTrack[]} tracks */
  reveal(tracks) {
    const last = tracks[tracks.length - 1];
    if (last) scrollToShow(this.scroller, tracks[0].top - AXIS_HEIGHT, last.top + last.height);
  }

  draw() {
    const {clientWidth, clientHeight, scrollTop} = this.scroller;
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const colour = themeColours();
    pen.translate(this.labelWidth, 0);
    this.tracks.forEach((track, row) => {
      if (track.top + track.height < scrollTop || track.top > scrollTop + clientHeight) return;
      pen.save();
      pen.translate(0, track.top - scrollTop);
      drawTrack(pen, colour, track, this.labelWidth, row === this.keyRow);
      pen.restore();
    });
    const hasShares = this.tracks.some(({note}) => note && note.endsWith('%'));
    drawAxis(pen, colour, this.ruler, this.labelWidth, hasShares ? 'CPU' : '');
    drawSelectedTime(pen, colour, this.ruler, this.drag ? this.draggedTime(this.drag) : this.scene.state);
  }

  /** @param {MouseEvent} event */
  trackAt({offsetY}) {
    const y = offsetY + this.scroller.scrollTop;
    return this.tracks.find(({top, height}) => offsetY >= AXIS_HEIGHT && y >= top && y < top + height);
  }

  /** @param {{start: number, end: number}} drag */
  draggedTime({start, end}) {
    const {ruler, scene: {state}} = this;
    if (Math.abs(end - start) < SHORTEST_DRAG) return {from: state.left, to: state.right};
    return {from: ruler.timeAt(Math.min(start, end)), to: ruler.timeAt(Math.max(start, end))};
  }

  /** @param {PlacedTrack} track */
  toggle({group}) {
    if (group) group.toggle();
    this.show(this.scene);
  }

  /** @param {PointerEvent} event */
  press(event) {
    const track = this.trackAt(event);
    const x = event.offsetX - this.labelWidth;
    if (event.button) return;
    if (x >= -6) {
      this.drag = {start: x, end: x};
      this.canvas.setPointerCapture(event.pointerId);
    } else if (track && track.group && event.offsetX < labelStart(track) + 12) {
      this.toggle(track);
    } else if (track && track.choice) {
      this.update(track.choice);
    }
  }

  /** @param {PointerEvent} event */
  move(event) {
    const track = this.trackAt(event);
    const x = event.offsetX - this.labelWidth;
    this.canvas.style.cursor = x < -6 || (track && track.selectsSpans) ? 'pointer' : 'text';
    if (this.drag) {
      this.drag.end = x;
      const {from, to} = this.draggedTime(this.drag);
      showTooltip(event, Math.abs(x - this.drag.start) < SHORTEST_DRAG ? [] : [formatDuration(to - from)]);
      this.draw();
    } else if (track && x >= 0) {
      const time = this.ruler.timeAt(x);
      const lines = track.describe(time).map((line) => make('span', 'whole-line', line));
      showTooltip(event, [make('b', '', formatDuration(time, 4)), ...lines]);
    } else {
      showTooltip(event, track ? [track.label] : []);
    }
  }

  /** @param {PointerEvent} event */
  release(event) {
    const {drag, scene, ruler} = this;
    const track = this.trackAt(event);
    this.drag = null;
    if (!drag) return;
    const clicked = Math.abs(drag.end - drag.start) < SHORTEST_DRAG && track && track.selectsSpans && track.spans;
    const span = clicked ? spanAt(scene, ruler, clicked, ruler.timeAt(drag.start)) : -1;
    this.update(span < 0 ? this.draggedTime(drag) : scene.calls.select(span));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const across = directionOf(event, 'ArrowLeft', 'ArrowRight');
    const down = directionOf(event, 'ArrowUp', 'ArrowDown');
    const along = directionOf(event, 'p', 'n');
    const track = this.tracks[this.keyRow];
    if (across) this.moveSelectedTime(across, event.shiftKey);
    else if (down) this.goToRow(clamp(this.keyRow + down, 0, this.tracks.length - 1));
    else if (along) this.goToSpan(along);
    else if (event.key === 'Enter' && track && track.choice) this.update(track.choice);
    else if (event.key === ' ' && track) this.toggle(track);
    else return;
    event.preventDefault();
  }

  /** @param {number} row */
  goToRow(row) {
    this.keyRow = row;
    this.reveal(this.tracks.slice(row, row + 1));
    hideTooltip();
    this.draw();
  }

  /**
   * Selects the row's next or previous call or wait, and tells its length.
   * @param {number} direction
   */
  goToSpan(direction) {
    if (!this.tracks[this.keyRow]) this.goToRow(this.tracks.findIndex(({spans}) => spans && spans.length));
    if (this.keyRow < 0) return;
    const {spans = [], top, height} = this.tracks[this.keyRow];
    const {calls, state, profile: {spans: {start}}} = this.scene;
    const last = start[this.keySpan] === state.from ? spans.indexOf(this.keySpan) : -1;
    const earlier = spans.filter((each) => start[each] < state.from).length;
    const span = spans[last >= 0 ? last + direction : earlier - Number(direction < 0)];
    if (span === undefined) return;
    this.keySpan = span;
    const selected = calls.select(span);
    const isOutside = selected.from >= state.right || selected.to <= state.left;
    this.update(isOutside ? {...selected, left: 0, right: Infinity} : selected, 'time');
    const box = this.canvas.getBoundingClientRect();
    const clientX = box.x + this.labelWidth + this.ruler.xOf(selected.from);
    showTooltip({clientX, clientY: box.y + top + height / 2 - this.scroller.scrollTop}, [calls.describe(span)]);
  }

  /** @param {number} direction @param {boolean} onlyEnd */
  moveSelectedTime(direction, onlyEnd) {
    const {start, end, duration} = this.ruler;
    const step = Math.ceil(duration / 20);
    let from = Math.max(this.scene.state.from, start);
    let to = Math.min(this.scene.state.to, end);
    if (from <= start && to >= end) {
      to = from + step;
    } else if (onlyEnd) {
      to = Math.max(to + direction * step, from + 1);
    } else {
      const shift = clamp(direction * step, start - from, end - to);
      [from, to] = [from + shift, to + shift];
    }
    hideTooltip();
    this.update({from, to: Math.min(to, end)}, 'time');
  }
}
