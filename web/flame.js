// The flame graph: which one is shown, and which frame is named and kept in view. Its canvas is only
// as high as its panel, and is redrawn on scrolling.

import {prepareCanvas} from './canvas.js';
import {byId, directionOf, hideTooltip, make, scrollToShow, showTooltip} from './dom.js';
import {describeFrame, drawFrames, FRAME_HEIGHT} from './flame_drawing.js';
import {FlameLayout} from './flame_layout.js';
import {ARTICLES} from './state.js';
import {bottomUpTree, neighbourTrees, topDownTree} from './tree.js';

/**
 * @typedef {import('./tree.js').FlameNode} FlameNode
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./state.js').State} State
 */

/** How much is kept in view around a frame. */
const ROWS_AROUND = 3;
const TRUNK_SHARE = 2 / 3;
const SHORTEST_TRUNK = 12;
const SLIVER_SHARE = 0.05;
/** When one of these changes, or the zoom, the cursor goes to what matters then. */
const AIMING_KEYS = /** @type {const} */ (['search', 'func', 'fold', 'recursion']);

/**
 * The keys under which the state has the zooms of the graph that it shows. There may be no graph.
 * @param {State} state @returns {import('./tree.js').ZoomKey[]}
 */
export function zoomKeysOf({view, func}) {
  if (view === 'functions') return func >= 0 ? ['callers', 'callees'] : [];
  return ARTICLES.includes(view) ? [] : [view === 'bottom-up' ? 'upzoom' : 'zoom'];
}

export class FlameGraph {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = byId('flame-scroller', HTMLElement);
    this.canvas = byId('flame', HTMLCanvasElement);
    /** Which graph the trees are of, and what the cursor was last aimed by. */
    this.graph = this.aim = '';
    /** @type {import('./tree.js').FlameTree[]} */
    this.trees = [];
    /** @type {FlameNode[]} */
    this.zoomed = [];
    /** @type {FlameNode | null} */
    this.cursor = null;
    /** @type {FlameLayout | null} */
    this.layout = null;
    this.isMovingCursor = false;

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('mousemove', (event) => this.hover(event));
    this.canvas.addEventListener('mouseleave', hideTooltip);
    this.canvas.addEventListener('click', (event) => this.zoomTo(this.nodeAt(event)));
    this.canvas.addEventListener('keydown', (event) => this.onKey(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    const {state, selection, recursion} = scene;
    const keys = zoomKeysOf(state);
    const graph = keys.length > 1 ? `${keys} ${state.func}` : String(keys);
    const isNewGraph = graph !== this.graph;
    const isStale = isNewGraph || selection !== this.scene.selection || recursion !== this.scene.recursion;
    this.scene = scene;
    this.graph = graph;
    if (!graph) return;
    if (isStale) this.growTrees(isNewGraph);

    const aim = JSON.stringify([graph, ...[...keys, ...AIMING_KEYS].map((key) => state[key])]);
    const isAiming = aim !== this.aim && !this.isMovingCursor;
    this.aim = aim;
    this.zoomed = this.trees.map((tree) => tree.follow(state[tree.zoomKey]));
    if (isAiming || !this.cursor) this.cursor = this.findWhatMatters(isNewGraph);
    if (isNewGraph && graph === 'zoom' && !this.cursor.parent) this.cursor = this.endOfTrunk(this.cursor);
    this.layOut(this.cursor, isAiming || isNewGraph || isStale);
    this.showStatus(this.cursor);
    byId('reset-zoom', HTMLElement).hidden = this.zoomed.every((node) => !node.parent);
    this.draw();
  }

  /** @param {boolean} isNewGraph */
  growTrees(isNewGraph) {
    const {scene, cursor} = this;
    const {view, func} = scene.state;
    const half = cursor ? this.trees.indexOf(cursor.tree) : 0;
    this.trees = view === 'functions' ? neighbourTrees(scene, func)
      : [view === 'bottom-up' ? bottomUpTree(scene) : topDownTree(scene)];
    const again = cursor && !isNewGraph ? this.trees[half].follow(cursor.path) : null;
    this.cursor = cursor && again && again.depth === cursor.depth ? again : null;
    if (isNewGraph) [this.scroller.scrollTop, this.layout] = [0, null];
  }

  /**
   * A match of the search, the chosen function, or else the frame that is zoomed to.
   * @param {boolean} isNewGraph
   */
  findWhatMatters(isNewGraph) {
    const {state, matches, subject, comparison} = this.scene;
    const layout = new FlameLayout(this.zoomed, this.scroller.clientWidth, null);
    /** @param {(node: FlameNode) => unknown} isWanted */
    const widest = (isWanted) => {
      const box = layout.widest(({node, isAboveZoom}) => !isAboveZoom && isWanted(node));
      return box && box.node;
    };
    const zoomed = this.zoomed.find((node) => node.parent) || this.zoomed[this.zoomed.length - 1];
    const locate = () => this.trees.map((tree) => tree.locate(subject)).find(Boolean);
    if (matches && matches.byFunction[subject]) {
      const anyMatch = () => widest(({func}) => matches.byFunction[func]);
      return widest(({func}) => func === subject) || (state.func < 0 && anyMatch()) || locate() || anyMatch() || zoomed;
    }
    if (state.view === 'functions' || (state.func < 0 && (zoomed.parent || !comparison))) return zoomed;
    // Bottom up is for its first row, whatever lies deep below.
    if (state.view === 'bottom-up' && !zoomed.parent) {
      return widest(({func, depth}) => func === subject && depth === 1) || zoomed;
    }
    const frame = widest(({func}) => func === subject) || (!zoomed.parent && locate()) || zoomed;
    // A graph that opened far down, on a sliver, would look empty.
    const isFarDown = (frame.depth - zoomed.depth) * FRAME_HEIGHT > this.scroller.clientHeight;
    return isNewGraph && isFarDown && frame.weight < SLIVER_SHARE * zoomed.weight ? zoomed : frame;
  }

  /**
   * A runtime's start-up can fill the panel, and then the graph opens below it, where the time divides.
   * @param {FlameNode} root
   */
  endOfTrunk(root) {
    let node = root;
    while (node.children.length && node.children[0].weight > TRUNK_SHARE * root.weight) node = node.children[0];
    const fillsPanel = node.depth > Math.max(this.scroller.clientHeight / FRAME_HEIGHT, SHORTEST_TRUNK);
    return fillsPanel && this.scene.profile.functions[node.func].kind !== 'waiting' ? node : root;
  }

  /** @param {FlameNode} cursor @param {boolean} reveals */
  layOut(cursor, reveals) {
    const {scroller, layout: before} = this;
    // A match outside the zoom widens it, for as long as the cursor is there.
    const lineage = cursor.lineage;
    const zoomed = this.zoomed.map((node) => (node.tree !== cursor.tree || node.lineage.includes(cursor) ? node
      : node.lineage.reverse().find((each) => lineage.includes(each)) || node));
    const layout = this.layout = new FlameLayout(zoomed, scroller.clientWidth, cursor);
    byId('flame-extent', HTMLElement).style.height = `${layout.rows.length * FRAME_HEIGHT}px`;
    if (before) scroller.scrollTop += (layout.rootRow - before.rootRow) * FRAME_HEIGHT;
    const box = layout.widest(({node}) => node === cursor);
    if (!box || !(reveals || this.isMovingCursor)) return;

    const inView = Math.floor(scroller.clientHeight / FRAME_HEIGHT);
    const around = Math.min(ROWS_AROUND, Math.floor((inView - 1) / 2));
    let [above, below] = [around, around];
    if (!this.isMovingCursor && box.row === layout.rootRow) above = Math.min(box.row, Math.floor(inView * 0.6));
    if (!this.isMovingCursor) below = box.row < layout.rootRow ? around : inView - above - 1;
    const top = box.row * FRAME_HEIGHT - scroller.scrollTop;
    const isInView = top >= 0 && top + (around + 1) * FRAME_HEIGHT <= scroller.clientHeight;
    if (isInView && !layout.rootRow && (before || !this.zoomed[0].parent || box.row < inView / 2)) return;
    scrollToShow(scroller, (box.row - above) * FRAME_HEIGHT, (box.row + below + 1) * FRAME_HEIGHT);
  }

  /** @param {FlameNode} cursor */
  showStatus(cursor) {
    const {matches, state} = this.scene;
    const status = byId('flame-status', HTMLElement);
    status.replaceChildren(...describeFrame(this.scene, cursor));
    const isLost = matches && matches.ranked.length && !this.isMovingCursor && !matches.byFunction[cursor.func];
    if (isLost && state.func < 0) status.append(make('span', 'muted', 'No match has a frame in this graph.'));
  }

  draw() {
    const {clientWidth, clientHeight, scrollTop} = this.scroller;
    if (!this.layout || !this.graph) return;
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const first = Math.floor(scrollTop / FRAME_HEIGHT);
    pen.translate(0, -scrollTop);
    const boxes = this.layout.rows.slice(first, first + clientHeight / FRAME_HEIGHT + 2).flat();
    drawFrames(pen, this.scene, boxes, this.cursor, clientWidth);
  }

  /** @param {MouseEvent} event */
  nodeAt({offsetX, offsetY}) {
    const row = Math.floor((offsetY + this.scroller.scrollTop) / FRAME_HEIGHT);
    const box = this.layout && this.layout.boxAt(row, offsetX);
    return box ? box.node : null;
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const node = this.nodeAt(event);
    this.canvas.style.cursor = node ? 'pointer' : '';
    showTooltip(event, node ? describeFrame(this.scene, node) : []);
  }

  /**
   * Moving chooses the frame's function too, except in the graph that is about the chosen function.
   * @param {FlameNode} node @param {Partial<State>} change @param {string} [run]
   */
  moveTo(node, change, run) {
    this.cursor = node;
    this.isMovingCursor = true;
    this.update(this.trees.length > 1 ? change : {...change, func: node.func}, run);
    this.isMovingCursor = false;
  }

  /** @param {FlameNode | null} node */
  zoomTo(node) {
    if (!node) return;
    const trees = node.parent ? [node.tree] : this.trees;
    this.moveTo(node, Object.fromEntries(trees.map(({zoomKey}) => [zoomKey, node.path])));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === 'Enter') this.zoomTo(this.cursor);
    const [across, down] = [directionOf(event, 'ArrowLeft', 'ArrowRight'), directionOf(event, 'ArrowUp', 'ArrowDown')];
    const box = this.layout && this.layout.widest(({node}) => node === this.cursor);
    if (!(across || down) || !this.layout || !box) return;
    event.preventDefault();
    this.moveTo((this.layout.neighbour(box, across, down) || box).node, {}, 'cursor');
  }
}
