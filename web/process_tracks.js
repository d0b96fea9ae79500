// The rows for a program of several threads or processes: how many run, and the tree of commands.

import {formatDuration} from './format.js';
import {ALL_THREADS} from './state.js';
import {drawStacked, Series} from './track.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./track.js').Ruler} Ruler
 * @typedef {import('./track.js').Track} Track
 * @typedef {import('./profile.js').Command} Command
 */

const RUNNING_HEIGHT = 34;
const RUNNING_COLUMN_WIDTH = 3;
/** Fewer would make the number flicker. */
const TICKS_IN_COLUMN = 4;
const COMMAND_HEIGHT = 18;
const DEEPEST_COMMAND_INDENT = 7;
const LONGEST_SHOWN_LINE = 600;

/** The number of threads on a CPU, which is the CPU time in each moment over its length. */
export class RunningThreads {
  constructor() {
    /** @type {Series | null} */
    this.series = null;
    this.event = -1;
  }

  /** @param {Scene} scene @param {Ruler} ruler */
  measure({profile, state}, ruler) {
    const {length, context, time, duration, count} = profile.samples;
    const {tick} = profile.events[state.event];
    const columns = Math.min(ruler.width / RUNNING_COLUMN_WIDTH, ruler.duration / tick / TICKS_IN_COLUMN);
    const series = new Series(ruler, Math.ceil(columns));
    for (let i = 0; i < length; i++) {
      if (duration[i] || profile.contexts[context[i]].event !== state.event) continue;
      series.cover(time[i] - count[i] * tick, time[i]);
    }
    return series;
  }

  /** @param {Scene} scene @param {Ruler} ruler @returns {Track[]} */
  tracks(scene, ruler) {
    const {profile: {threads, events, inputs}, state: {event}} = scene;
    if (threads.length < 2 || inputs.length > 1 || !events[event].tick) return [];
    if (!this.series || this.series.ruler !== ruler || this.event !== event) this.series = this.measure(scene, ruler);
    this.event = event;
    const {series} = this;
    // Time without samples is placed only roughly, so the highest few columns may be too high.
    const sorted = series.values.slice().sort();
    const full = Math.max(Math.round(sorted[Math.floor(0.98 * sorted.length)]), 2);
    return [{
      label: 'Running threads',
      note: series.mean.toFixed(1),
      height: RUNNING_HEIGHT,
      draw(pen, colour) {
        drawStacked(pen, [{series, colour: colour('process')}], full, RUNNING_HEIGHT);
        // What stays below this line is serial.
        pen.fillStyle = colour('muted');
        pen.fillRect(0, Math.round(RUNNING_HEIGHT - (RUNNING_HEIGHT - 3) / full), ruler.width, 0.5);
      },
      describe: (time) => [`running threads: ${series.at(time).toFixed(1)}`],
    }];
  }
}

/** @param {Command} command */
function formatCommandLine({line, label}) {
  const half = LONGEST_SHOWN_LINE / 2;
  return line.length > LONGEST_SHOWN_LINE ? `${line.slice(0, half)} … ${line.slice(-half)}` : line || label;
}

/** @param {Command} command */
function formatCommandTimes({cpu, wall}) {
  return `CPU ${formatDuration(cpu)}, wall ${formatDuration(wall)}`;
}

/**
 * A bar for its life, filled as far as it ran. Its times stand beside it if there is room.
 * @param {CanvasRenderingContext2D} pen @param {import('./canvas.js').Colours} colour
 * @param {Ruler} ruler @param {Command} command
 */
function drawCommand(pen, colour, ruler, command) {
  const {start, wall, cpu} = command;
  if (start > ruler.end || start + wall < ruler.start) return;
  const left = ruler.xOf(start);
  const width = Math.max(ruler.xOf(start + wall) - left, 1);
  const height = COMMAND_HEIGHT - 3;
  const busy = Math.min(cpu / wall || 0, 1);
  pen.fillStyle = colour('sleeping');
  pen.fillRect(left, 2, width, height);
  pen.fillStyle = colour('running');
  pen.fillRect(left, 2 + height * (1 - busy), width, height * busy);

  const text = formatCommandTimes(command);
  const needed = pen.measureText(text).width + 10;
  const isInside = width >= needed;
  pen.fillStyle = colour(!isInside ? 'muted' : busy > 0.5 ? 'frame-text' : 'text');
  const x = isInside ? left : left + width + needed <= ruler.width ? left + width : left - needed;
  pen.fillText(text, x + 5, COMMAND_HEIGHT / 2 + 1);
}

export class CommandTracks {
  /** @param {import('./profile.js').Profile} profile */
  constructor({commands, processes}) {
    // Otherwise the threads' rows tell as much.
    this.commands = commands.length > 1 && commands.some(({depth, line}) => depth || line) ? commands : [];
    this.isOpen = commands.map(() => true);
    const places = new Map(processes.map(({input, pid}, place) => [`${input} ${pid}`, place]));
    /** Undefined for a command without samples. */
    this.processOf = commands.map(({input, pid}) => places.get(`${input} ${pid}`));
  }

  /** @param {Scene} scene @param {Ruler} ruler */
  tracks({state}, ruler) {
    let closedAt = Infinity;
    return this.commands.flatMap((command, i) => {
      if (command.depth > closedAt) return [];
      closedAt = this.isOpen[i] ? Infinity : command.depth;
      const process = this.processOf[i];
      const hasChildren = i + 1 < this.commands.length && this.commands[i + 1].depth > command.depth;
      /** @type {Track} */
      const track = {
        label: command.label,
        height: COMMAND_HEIGHT,
        indent: Math.min(command.depth, DEEPEST_COMMAND_INDENT) + Number(!hasChildren), // past the arrow
        continues: i > 0,
        draw: (pen, colour) => drawCommand(pen, colour, ruler, command),
        describe: () => [formatCommandLine(command), `pid ${command.pid}: ${formatCommandTimes(command)}`],
      };
      if (process !== undefined) track.choice = process === state.process ? ALL_THREADS : {...ALL_THREADS, process};
      if (state.process >= 0 && process !== state.process) track.isDimmed = true;
      if (hasChildren) track.group = {isOpen: this.isOpen[i], toggle: () => this.isOpen[i] = !this.isOpen[i]};
      return [track];
    });
  }
}
