// Paints what all rows of the timeline share: the axis, the labels and the selected time.

import {drawFitted} from './canvas.js';
import {formatDuration} from './format.js';

/**
 * @typedef {import('./canvas.js').Colours} Colours
 * @typedef {import('./track.js').Ruler} Ruler
 */

export const AXIS_HEIGHT = 22;
const LABEL_MARGIN = 14;
const INDENT = 12;

/**
 * Where a row's label starts, or the arrow that opens it.
 * @param {import('./track.js').Track} track
 */
export function labelStart({indent = 0}) {
  return LABEL_MARGIN + indent * INDENT;
}

/**
 * A round step that gives about `count` marks.
 * @param {number} length @param {number} count
 */
function roundStep(length, count) {
  const power = 10 ** Math.floor(Math.log10(length / count));
  return Math.max(1, power * ([1, 2, 5].find((factor) => factor * power * count >= length) || 10));
}

/**
 * Like the two after it, this has the pen's origin at the left of the plot, and the labels to the left of that.
 * @param {CanvasRenderingContext2D} pen @param {Colours} colour
 * @param {import('./track.js').Track} track @param {number} labelWidth @param {boolean} hasKeys
 */
export function drawTrack(pen, colour, track, labelWidth, hasKeys) {
  const {label, note = '', height, group, continues} = track;
  pen.fillStyle = colour('line');
  if (!continues) pen.fillRect(-labelWidth, 0, pen.canvas.width, 1);
  pen.fillStyle = colour('chosen');
  if (hasKeys) pen.fillRect(-labelWidth, 1, labelWidth - 4, height - 1);
  pen.globalAlpha = track.isDimmed ? 0.35 : 1;

  const [x, y] = [labelStart(track) - labelWidth + (group ? INDENT : 0), height / 2 + 1];
  const noteStart = -8 - pen.measureText(note).width;
  pen.fillStyle = colour('muted');
  pen.fillText(note, noteStart, y);
  if (group) pen.fillText(group.isOpen ? '▾' : '▸', x - INDENT, y);
  pen.save();
  pen.fillStyle = colour(continues ? 'muted' : 'text');
  if (group) pen.font = `600 ${pen.font}`;
  drawFitted(pen, label, x, y, noteStart - x - 4);
  pen.restore();
  track.draw(pen, colour);
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Colours} colour @param {Ruler} ruler
 * @param {number} labelWidth @param {string} noteTitle
 */
export function drawAxis(pen, colour, ruler, labelWidth, noteTitle) {
  pen.fillStyle = colour('panel');
  pen.fillRect(-labelWidth, 0, pen.canvas.width, AXIS_HEIGHT);
  pen.fillStyle = colour('muted');
  pen.font = pen.font.replace('12px', '11px');
  pen.fillText('Threads', LABEL_MARGIN - labelWidth, AXIS_HEIGHT / 2);
  pen.fillText(noteTitle, -8 - pen.measureText(noteTitle).width, AXIS_HEIGHT / 2);
  const step = roundStep(ruler.duration, Math.max(ruler.width / 90, 1));
  for (let time = Math.ceil(ruler.start / step) * step; ruler.xOf(time) < ruler.width - 30; time += step) {
    const x = Math.round(ruler.xOf(time));
    pen.fillRect(x, AXIS_HEIGHT - 14, 0.5, 14);
    pen.fillText(formatDuration(time, 9), x + 5, AXIS_HEIGHT / 2);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Colours} colour @param {Ruler} ruler
 * @param {{from: number, to: number}} selected
 */
export function drawSelectedTime(pen, colour, ruler, {from, to}) {
  if (from <= ruler.start && to >= ruler.end) return;
  const {width, height} = pen.canvas;
  const [left, right] = [ruler.xOf(from), ruler.xOf(to)];
  pen.fillStyle = colour('veil');
  pen.fillRect(0, AXIS_HEIGHT, left, height);
  pen.fillRect(right, AXIS_HEIGHT, width, height);
  pen.fillStyle = colour('accent');
  pen.fillRect(left, AXIS_HEIGHT - 3, right - left, 3);
  for (const x of [left, right - 1]) pen.fillRect(x, AXIS_HEIGHT, 1, height);
}
