// The menus beside the tabs: the filters, what a comparison compares, and what is folded.

import {byId, make} from './dom.js';
import {formatProcess, formatThread} from './format.js';
import {ALL_THREADS, libraryFolding, recursionFolding} from './state.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {(state: import('./state.js').State) => import('./state.js').FoldSwitch} FoldingOf
 */

/** @param {Profile} profile */
function threadChoices(profile) {
  return profile.processes.map(({threads}, process) => {
    const options = threads.map((thread) => new Option(formatThread(profile, thread), `thread ${thread}`));
    if (options.length === 1) return options[0];
    const group = make('optgroup', '', new Option(`All of ${formatProcess(profile, process)}`, `process ${process}`));
    group.label = formatProcess(profile, process);
    for (const option of options) group.append(option);
    return group;
  });
}

/**
 * Those in most stacks come first.
 * @param {Profile} profile
 */
function binariesOf({stacks, functions}) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const func of stacks.func.subarray(1)) {
    counts.set(functions[func].binary, (counts.get(functions[func].binary) || 0) + 1);
  }
  return Array.from(counts).sort((a, b) => b[1] - a[1]).map(([binary]) => binary).filter(Boolean);
}

export class Menus {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    const {profile, profile: {comparison, events, regions}} = this.scene = scene;
    this.update = update;
    /**
     * @param {string} id @param {unknown} isShown @param {(value: string) => void} action
     * @param {HTMLElement[]} choices
     */
    const wire = (id, isShown, action, choices = []) => {
      const menu = byId(id, HTMLSelectElement);
      for (const choice of choices) menu.append(choice);
      menu.hidden = !isShown;
      menu.classList.toggle('minor', menu.length < 2);
      menu.addEventListener('change', () => action(menu.value));
    };
    wire('thread', profile.threads.length > 1, (value) => {
      const [key, number] = value.split(' ');
      update({...ALL_THREADS, [key]: Number(number)});
    }, threadChoices(profile));
    wire('event', !comparison, (value) => update({event: Number(value)}),
      events.map(({name}, i) => new Option(name, `${i}`)));
    wire('region', regions.length > 1, (value) => update({region: Number(value), waits: '', func: -1}),
      regions.map(({names}, i) => new Option(i ? names.join(' › ') : 'All regions', `${i}`)));
    wire('by', comparison && comparison.isOfOneUnit, (by) => update({by}));
    wire('of', comparison, (of) => update({of}));
    if (events[0].unit !== 'ns' && events[0].unit !== 'us') byId('by', HTMLSelectElement).options[1].text = 'By count';

    this.folds = byId('folds', HTMLDetailsElement);
    /** @type {{box: HTMLInputElement, folding: FoldingOf}[]} */
    this.switches = [];
    this.folds.addEventListener('toggle', () => this.listFolds(), {once: true});
    addEventListener('pointerdown', (event) => {
      if (!event.composedPath().includes(this.folds)) this.folds.open = false;
    });
  }

  listFolds() {
    /** @param {string} text @param {FoldingOf} folding */
    const add = (text, folding) => {
      const box = Object.assign(make('input', ''), {type: 'checkbox'});
      box.addEventListener('change', () => this.update(folding(this.scene.state).toggled));
      byId('fold-list', HTMLElement).append(make('label', '', box, text));
      this.switches.push({box, folding});
    };
    add('Recursion', recursionFolding);
    for (const binary of binariesOf(this.scene.profile)) add(binary, (state) => libraryFolding(state, binary));
    this.show(this.scene);
  }

  /** @param {Scene} scene */
  show(scene) {
    const {state, comparison} = this.scene = scene;
    const values = {
      thread: state.process >= 0 ? `process ${state.process}` : `thread ${state.thread}`,
      event: state.event,
      region: state.region,
      ...comparison && {by: comparison.isAbsolute ? 'time' : 'share', of: comparison.basis},
    };
    for (const [id, value] of Object.entries(values)) byId(id, HTMLSelectElement).value = String(value);
    for (const {box, folding} of this.switches) box.checked = folding(state).isFolded;
    this.folds.classList.toggle('active', Boolean(state.fold || state.recursion));
  }
}
