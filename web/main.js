// Holds the state, wires the controls to it, and shows each change in every view.

import {describeProfile, timeOption} from './about.js';
import {showDetails} from './details.js';
import {byId} from './dom.js';
import {FlameGraph} from './flame.js';
import {formatCounted, formatDuration, formatShare, formatThread} from './format.js';
import {unpackProfile} from './profile.js';
import {findFunctions, SampleSelection} from './selection.js';
import {formatState, parseState, VIEWS, WHOLE_TIME} from './state.js';
import {FunctionTable} from './table.js';
import {Timeline} from './timeline.js';

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {import('./state.js').State} State
 *
 * @typedef {object} Scene A part that did not change is the same object as before.
 * @property {Profile} profile
 * @property {State} state
 * @property {SampleSelection} selection
 * @property {boolean[] | null} matches Of the search, by function.
 */

const MENUS = /** @type {const} */ (['thread', 'event', 'region']);
const FILTERS = /** @type {const} */ ([...MENUS, 'from', 'to']);
const PREFERS_DARK = matchMedia('(prefers-color-scheme: dark)');

/** @param {Profile} profile @param {State} state @param {Scene} [before] @returns {Scene} */
function sceneOf(profile, state, before) {
  return {
    profile,
    state,
    selection: before && FILTERS.every((key) => state[key] === before.state[key])
      ? before.selection : new SampleSelection(profile, state),
    matches: before && state.search === before.state.search
      ? before.matches : state.search ? findFunctions(profile, state.search) : null,
  };
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.scene = sceneOf(profile, parseState(location.hash, profile));
    this.update = this.update.bind(this);
    this.search = byId('search', HTMLInputElement);
    this.panels = [Timeline, FlameGraph, FunctionTable].map((Panel) => new Panel(this.scene, this.update));
    this.pendingSave = 0;
    describeProfile(profile);
    this.wireMenus();
    this.wireButtons();
    addEventListener('keydown', (event) => this.onKey(event));
    addEventListener('hashchange', () => this.show(parseState(location.hash, profile)));
    addEventListener('resize', () => this.show(this.scene.state));
    PREFERS_DARK.addEventListener('change', () => this.show(this.scene.state));
  }

  wireMenus() {
    const {profile} = this.scene;
    const choices = {
      thread: [new Option('All threads', '-1'),
        ...profile.threads.map((_, i) => new Option(formatThread(profile, i), String(i)))],
      event: profile.events.map(({name}, i) => new Option(name, String(i))),
      region: profile.regions.map((path, i) => new Option(path || 'All regions', String(i))),
    };
    for (const key of MENUS) {
      const menu = byId(key, HTMLSelectElement);
      for (const choice of choices[key]) menu.add(choice);
      menu.hidden = key === 'region' && profile.regions.length < 2;
      menu.addEventListener('change', () => this.update({[key]: Number(menu.value)}));
    }
    this.search.addEventListener('input', () => this.update({search: this.search.value}, {isPassing: true}));
  }

  wireButtons() {
    /** @param {string} id @param {() => void} action */
    const onClick = (id, action) => byId(id, HTMLElement).addEventListener('click', action);
    for (const view of VIEWS) onClick(`show-${view}`, () => this.update({view, zoom: ''}));
    onClick('warning-badge', () => this.update({view: 'about'}));
    onClick('reset-zoom', () => this.update({zoom: ''}));
    onClick('range', () => this.update(WHOLE_TIME));
    onClick('magnify', () => this.magnify());
    onClick('theme', () => this.switchTheme());
  }

  magnify() {
    const {profile, state: {from, to}} = this.scene;
    if (from < Math.min(to, profile.duration)) this.update({left: from, right: to});
  }

  focusView() {
    byId(this.scene.state.view === 'functions' ? 'table-scroller' : 'flame', HTMLElement).focus();
  }

  switchTheme() {
    this.update({theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark'});
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const {key, target} = event;
    const {state} = this.scene;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (key === 'Escape') {
      event.preventDefault();
      this.search.blur();
      this.update(state.search ? {search: ''} : state.zoom ? {zoom: ''} : WHOLE_TIME);
    } else if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement || hasModifier) {
      return;
    } else if (key === '/') {
      event.preventDefault();
      this.search.select();
    } else if (key.startsWith('Arrow') && target === document.body) {
      this.focusView();
    } else if (key === 'z') {
      this.magnify();
    } else if (key === 't') {
      this.switchTheme();
    } else if (key === '?' || VIEWS[Number(key) - 1]) {
      this.update({view: VIEWS[Number(key) - 1] || 'about', zoom: ''});
      this.focusView();
    }
  }

  /** @param {Partial<State>} change @param {{isPassing: boolean}} [how] */
  update(change, how) {
    this.show({...this.scene.state, ...change});
    const fragment = formatState(this.scene.state);
    // Browsers refuse to change the address as often as a held key repeats.
    if (how && how.isPassing) this.pendingSave = setTimeout(() => history.replaceState(null, '', fragment), 150);
    else if (fragment !== (location.hash || '#')) history.pushState(null, '', fragment);
  }

  /** @param {State} state */
  show(state) {
    clearTimeout(this.pendingSave);
    this.scene = sceneOf(this.scene.profile, state, this.scene);
    document.documentElement.dataset.theme = state.theme || (PREFERS_DARK.matches ? 'dark' : 'light');
    document.body.dataset.view = state.view;
    this.showControls();
    for (const panel of this.panels) panel.show(this.scene);
    showDetails(this.scene, this.update);
  }

  showControls() {
    const {profile, state, selection, matches} = this.scene;
    for (const key of MENUS) byId(key, HTMLSelectElement).value = String(state[key]);
    for (const view of VIEWS) {
      byId(`show-${view}`, HTMLElement).setAttribute('aria-pressed', String(view === state.view));
    }
    if (this.search.value !== state.search) this.search.value = state.search;
    byId('matched', HTMLElement).textContent =
      matches ? formatShare(selection.weightThrough(matches), selection.weight) : '';

    const end = Math.min(state.to, profile.duration);
    const length = end > state.from ? ` in ${formatDuration(end - state.from)}` : '';
    byId('summary', HTMLElement).textContent = formatCounted(selection.samples, 'sample') + length;
    const range = byId('range', HTMLElement);
    range.hidden = state.from === WHOLE_TIME.from && state.to === WHOLE_TIME.to;
    byId('magnify', HTMLElement).hidden = state.from === state.left && state.to === state.right;
    range.textContent = `${formatDuration(state.from, 4)} – ${formatDuration(end, 4)}  ✕`;
    range.title = timeOption(this.scene);
  }
}

unpackProfile(byId('data', HTMLScriptElement).text).then((profile) => {
  const page = new Page(profile);
  page.show(page.scene.state);
  performance.mark('usable');
}).catch((error) => {
  byId('loading', HTMLElement).textContent = `This page is damaged, or this browser is too old for it: ${error}`;
});
