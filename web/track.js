// What a row of the timeline is. To add a kind of row, write a TrackSource in a module of its own,
// and list it in timeline.js and meson.build.

import {clamp} from './dom.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {Partial<import('./state.js').State>} StateChange
 *
 * @typedef {object} Track
 * @property {string} label
 * @property {number} height
 * @property {(pen: CanvasRenderingContext2D, colour: import('./canvas.js').Colours) => void} draw
 *   The pen's origin is the top left corner of the plot, which is as wide as the ruler.
 * @property {(time: number) => string[]} describe The lines of the tooltip.
 * @property {string} [note] A figure, shown at the end of the label.
 * @property {number} [indent] In levels.
 * @property {boolean} [continues] It belongs to the row above, so no line parts them.
 * @property {boolean} [isDimmed]
 * @property {StateChange} [choice] What a click on the label does.
 * @property {{isOpen: boolean, toggle: () => void}} [group] For a row that can hide those below it.
 * @property {number[]} [spans] Its calls or waits in the order of time, for the keys to step through.
 * @property {boolean} [selectsSpans] A click on one of them selects its time.
 *
 * @typedef {object} TrackSource
 * @property {(scene: Scene, ruler: Ruler) => Track[]} tracks
 *   Called for every change of state. The ruler is the same object while it is unchanged.
 */

/** Relates the stretch of time that is shown to pixels. */
export class Ruler {
  /** @param {number} start @param {number} end @param {number} width */
  constructor(start, end, width) {
    this.start = start;
    this.end = end;
    this.duration = end - start;
    this.width = width;
  }

  /** @param {number} time */
  xOf(time) {
    return this.width * clamp((time - this.start) / this.duration, 0, 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.start + Math.round(this.duration * clamp(x / this.width, 0, 1));
  }
}

/** A quantity over the ruler's time, in columns of equal length. */
export class Series {
  /** @param {Ruler} ruler @param {number} count */
  constructor(ruler, count) {
    this.ruler = ruler;
    this.values = new Float32Array(count);
    this.step = ruler.duration / count;
  }

  /** @param {number} time */
  columnOf(time) {
    return clamp(Math.floor((time - this.ruler.start) / this.step), 0, this.values.length - 1);
  }

  /** @param {number} time */
  at(time) {
    return this.values[this.columnOf(time)];
  }

  /**
   * Adds to each column the part of it, from 0 to 1, that lies between two times.
   * @param {number} from @param {number} to
   */
  cover(from, to) {
    const {step, values, ruler: {start, end}} = this;
    if (to <= start || from >= end) return;
    for (let column = this.columnOf(from), last = this.columnOf(to); column <= last; column++) {
      const left = start + column * step;
      values[column] += (Math.min(to, left + step) - Math.max(from, left)) / step;
    }
  }

  get mean() {
    return this.values.reduce((sum, value) => sum + value, 0) / this.values.length;
  }

  get peak() {
    return Math.max(...this.values);
  }
}

/**
 * Draws series on top of each other, the first lowest. What goes beyond `full` is cut off.
 * @param {CanvasRenderingContext2D} pen @param {{series: Series, colour: string}[]} layers
 * @param {number} full @param {number} height
 */
export function drawStacked(pen, layers, full, height) {
  const room = height - 3;
  const filled = new Float32Array(layers[0].series.values.length);
  for (const {series: {values, ruler}, colour} of layers) {
    const width = ruler.width / values.length;
    pen.beginPath();
    values.forEach((value, column) => {
      const tall = value > 0 ? Math.min(Math.max(room * value / full, 1), room - filled[column]) : 0;
      if (tall > 0) pen.rect(column * width, height - (filled[column] += tall), width, tall);
    });
    pen.fillStyle = colour;
    pen.fill();
  }
}
