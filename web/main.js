// Holds the state, handles the keys that work everywhere, and shows each change in every panel.

import {describeProfile} from './about.js';
import {Address} from './address.js';
import {Details} from './details.js';
import {byId, hideTooltip} from './dom.js';
import {FlameGraph, zoomKeysOf} from './flame.js';
import {Header} from './header.js';
import {linksOf} from './links.js';
import {Menus} from './menus.js';
import {unpackProfile} from './profile.js';
import {sceneOf} from './scene.js';
import {SearchBox} from './search.js';
import {Splitters} from './splitters.js';
import {ALL_THREADS, formatState, libraryFolding, parseState, PREFERENCES, recursionFolding} from './state.js';
import {ARTICLES, VIEWS, WHOLE_TIME} from './state.js';
import {Table} from './table.js';
import {Timeline} from './timeline.js';
import {Verdict} from './verdict.js';
import {Waits} from './waits.js';

/** @typedef {import('./state.js').State} State */

/** Those that change the layout come before those that measure it. */
const PANELS = [Splitters, Header, Menus, SearchBox, Verdict, Waits, Timeline, Table, FlameGraph, Details];
const PREFERS_DARK = matchMedia('(prefers-color-scheme: dark)');

class Page {
  /** @param {import('./profile.js').Profile} profile */
  constructor(profile) {
    const links = linksOf(profile);
    const {state, missing} = parseState(location.hash, profile, links);
    this.scene = sceneOf(profile, links, state);
    this.address = new Address();
    this.panels = PANELS.map((Panel) => new Panel(this.scene, (change, run) => this.update(change, run)));
    describeProfile(profile);
    byId('reset-zoom', HTMLElement).addEventListener('click', () => this.update(this.noZoom()));
    byId('magnify', HTMLElement).addEventListener('click', () => this.magnify());
    byId('theme', HTMLElement).addEventListener('click', () => this.switchTheme());
    byId('search', HTMLElement).addEventListener('blur', () => this.address.endRun());
    addEventListener('keydown', (event) => this.onKey(event));
    addEventListener('hashchange', () => this.followAddress());
    addEventListener('resize', () => this.show(this.scene.state));
    PREFERS_DARK.addEventListener('change', () => this.show(this.scene.state));
    this.tellMissing(missing);
    const [slowest] = this.scene.comparison && !location.hash ? this.scene.comparison.slower : [];
    this.show(slowest === undefined ? state : {...state, view: 'functions', func: slowest});
    if (slowest !== undefined) history.replaceState(null, '', formatState(this.scene.state, links));
  }

  /** @param {string[]} names */
  tellMissing(names) {
    const notice = byId('missing', HTMLElement);
    notice.hidden = !names.length;
    notice.textContent = `This link names ${names.map((name) => `“${name}”`).join(' and ')}, which this profile lacks.`;
  }

  followAddress() {
    const {profile, links, state: before} = this.scene;
    const {state, missing} = parseState(location.hash, profile, links);
    const kept = PREFERENCES.filter((key) => before[key] && before[key] !== state[key]);
    this.address.forget();
    hideTooltip();
    this.tellMissing(missing);
    this.show({...state, ...Object.fromEntries(kept.map((key) => [key, before[key]]))});
    if (kept.length) this.address.amend(formatState(this.scene.state, links));
  }

  noZoom() {
    return Object.fromEntries(zoomKeysOf(this.scene.state).map((key) => [key, '']));
  }

  magnify() {
    const {profile, state: {from, to}} = this.scene;
    if (from < Math.min(to, profile.duration)) this.update({left: from, right: to});
  }

  focusView() {
    const {view} = this.scene.state;
    const isOnTable = view === 'functions' || view === 'regions';
    byId(ARTICLES.includes(view) ? view : isOnTable ? 'table-scroller' : 'flame', HTMLElement).focus();
  }

  switchTheme() {
    this.update({theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark'});
  }

  /** Undoes the first of these that is in force. */
  escape() {
    const folds = byId('folds', HTMLDetailsElement);
    if (folds.open) {
      folds.open = false;
      return;
    }
    const state = /** @type {Record<string, unknown>} */ (this.scene.state);
    const steps = [{search: ''}, this.noZoom(), WHOLE_TIME, ALL_THREADS, {region: 0, waits: ''}, {func: -1}];
    const focused = document.activeElement;
    if (focused instanceof HTMLInputElement || focused instanceof HTMLSelectElement) focused.blur();
    hideTooltip();
    this.update(steps.find((step) => Object.entries(step).some(([key, value]) => state[key] !== value)) || {});
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const {key, target} = event;
    const {profile, state, subject} = this.scene;
    const isTyping = target === byId('search', HTMLElement) || target instanceof HTMLSelectElement;
    const view = key === '?' ? 'about' : VIEWS[Number(key) - 1];
    if (key === 'Escape') {
      event.preventDefault();
      this.escape();
    } else if (isTyping || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (key === '/') {
      event.preventDefault();
      byId('search', HTMLInputElement).focus();
      byId('search', HTMLInputElement).select();
    } else if (key.startsWith('Arrow') && target === document.body) {
      this.focusView();
    } else if (key === 'z') {
      this.magnify();
    } else if (key === 't') {
      this.switchTheme();
    } else if (key === 'r') {
      this.update(recursionFolding(state).toggled);
    } else if (key === 'l' && subject >= 0 && profile.functions[subject].binary) {
      this.update(libraryFolding(state, profile.functions[subject].binary).toggled);
    } else if (view && !byId(`show-${view}`, HTMLElement).hidden) {
      this.update({view});
      this.focusView();
    }
  }

  /** @param {Partial<State>} change */
  update(change, run = '') {
    const {state, links} = this.scene;
    const isOtherFunction = change.func !== undefined && change.func !== state.func;
    this.tellMissing([]);
    this.show({...state, ...isOtherFunction && {callers: '', callees: ''}, ...change});
    const fragment = formatState(this.scene.state, links);
    if (PREFERENCES.some((key) => key in change)) this.address.amend(fragment);
    else this.address.step(fragment, run);
  }

  /** @param {State} state */
  show(state) {
    this.scene = sceneOf(this.scene.profile, this.scene.links, state, this.scene);
    document.documentElement.dataset.theme = state.theme || (PREFERS_DARK.matches ? 'dark' : 'light');
    document.body.dataset.view = state.view;
    document.body.classList.toggle('no-graph', !zoomKeysOf(state).length);
    for (const panel of this.panels) panel.show(this.scene);
  }
}

unpackProfile(byId('data', HTMLScriptElement).text).then((profile) => {
  new Page(profile);
  performance.mark('usable');
}).catch((error) => {
  delete document.body.dataset.view;
  byId('loading', HTMLElement).textContent = `This page is damaged, or this browser is too old for it: ${error}`;
});
