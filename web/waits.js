// The view of what threads waited for and who kept them waiting, over the whole recording.

import {byId, functionLabel, make, makeButton, withBar} from './dom.js';
import {formatCount, formatDuration, formatThread} from './format.js';

/**
 * @typedef {{name: string, cause: string, total: number}} BlameRow
 * @typedef {BlameRow & {count: number, longest: number, threads: number}} WaitRow
 * @typedef {{thread: number, holder: number, cause: string, stack: number[]}} Deadlocked
 * @typedef {{busy: WaitRow[], idle: WaitRow[], blames: BlameRow[], deadlocked: Deadlocked[]}} WaitTables
 */

export class Waits {
  /** @param {import('./scene.js').Scene} scene @param {import('./state.js').Update} update */
  constructor({profile}, update) {
    this.profile = profile;
    this.update = update;
    const {waits} = profile;
    byId('show-waits', HTMLElement).hidden = !waits;
    if (!waits) return;
    /** @param {WaitRow} row */
    const figures = ({count, longest, threads}) => [formatCount(count), formatDuration(longest), formatCount(threads)];
    const titles = ['Waited', 'Count', 'Longest', 'Threads', 'In', 'For'];
    byId('waits', HTMLElement).append(
      ...waits.deadlocked.length ? [make('h2', 'warning', 'Deadlock')] : [],
      ...waits.deadlocked.flatMap((thread) => this.describeDeadlocked(thread)),
      ...this.section('Waits', 'These are of the whole recording, summed over threads.', titles, waits.busy, figures),
      ...this.section('Who kept others waiting', 'For their stacks, make the page with --weight blame.',
        ['Caused', 'In', 'At'], waits.blames, () => []),
      ...this.section('Idle', 'These seem to wait for work, or for others to end.', titles, waits.idle, figures));
  }

  /** @param {Deadlocked} deadlocked */
  describeDeadlocked({thread, holder, cause, stack}) {
    const functions = stack.map((func) => this.profile.functions[func]).reverse()
      .filter(({kind}) => kind !== 'kernel' && kind !== 'waiting');
    return [make('p', '', `${formatThread(this.profile, thread)} waits for ${cause}, which thread ${holder} holds:`),
      make('ol', 'stack', ...functions.map((func) => make('li', '', functionLabel(func))))];
  }

  /** @param {string} name */
  linkTo(name) {
    const func = this.profile.functions.findIndex((each) => each.name === name);
    if (func < 0) return name;
    return makeButton('', () => this.update({view: 'functions', func}), functionLabel(this.profile.functions[func]));
  }

  /**
   * @template {BlameRow} Row
   * @param {string} title @param {string} remark @param {string[]} titles @param {Row[]} rows
   * @param {(row: Row) => string[]} figures
   */
  section(title, remark, titles, rows, figures) {
    if (!rows.length) return [];
    const headings = titles.map((text, i) => make('th', i < titles.length - 2 ? 'number' : '', text));
    const lines = rows.map((row) => make('tr', '',
      withBar(make('td', 'number', formatDuration(row.total)), row.total / rows[0].total),
      ...figures(row).map((text) => make('td', 'number', text)),
      make('td', '', this.linkTo(row.name)),
      make('td', 'cause', row.cause)));
    return [make('h2', '', title), make('p', 'muted', remark),
      make('table', '', make('thead', '', make('tr', '', ...headings)), make('tbody', '', ...lines))];
  }

  /** No selection changes it. */
  show() {}
}
