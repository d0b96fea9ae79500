// The side panel, which is about a function, or about the calls of a region.

import {CallDetails} from './call_details.js';
import {byId} from './dom.js';
import {functionDetails} from './function_details.js';

/** @typedef {import('./scene.js').Scene} Scene */

export class Details {
  /** @param {Scene} _ @param {import('./state.js').Update} update */
  constructor(_, update) {
    this.update = update;
    this.panel = byId('details', HTMLElement);
    /** @type {CallDetails | null} */
    this.calls = null;
    /**
     * What the panel is about, and then what else its content was made from.
     * @type {unknown[]}
     */
    this.sources = [];
  }

  /** @param {Scene} scene */
  show(scene) {
    const {state, selection, subject} = scene;
    const isOnCalls = state.view === 'regions' || (state.region && state.func < 0 && !state.search);
    const group = isOnCalls && scene.calls.chosen(state);
    if (group && !(this.calls && this.calls.group === group)) this.calls = new CallDetails(scene, group);
    const calls = group && this.calls;
    /** @type {unknown[]} */
    const sources = calls ? [calls, selection, calls.bin] : [subject, selection, state.view, state.func];
    if (sources.every((source, i) => source === this.sources[i])) return;

    const {panel} = this;
    const isSameSubject = sources[0] === this.sources[0];
    const hadFocus = panel.contains(document.activeElement);
    const focused = Array.from(panel.querySelectorAll('button')).findIndex((button) => button.matches(':focus'));
    const {scrollTop} = panel;
    this.sources = sources;
    panel.replaceChildren(...calls ? calls.content(scene, this.update) : functionDetails(scene, this.update));
    panel.scrollTop = isSameSubject ? scrollTop : 0;
    if (hadFocus) ((isSameSubject && panel.querySelectorAll('button')[focused]) || panel).focus({preventScroll: true});
  }
}
