// The flame graph. Its canvas is only as high as the window, and is redrawn on scrolling.

import {byId, drawFitted, functionLabel, make, prepareCanvas, showTooltip, themeValue} from './dom.js';
import {formatShare, formatWeight} from './format.js';
import {bottomUpTree, topDownTree} from './tree.js';

/**
 * @typedef {import('./tree.js').FlameNode} FlameNode
 * @typedef {import('./main.js').Scene} Scene
 * @typedef {{node: FlameNode, x: number, width: number}} Box
 */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.5;
const SHADES = 4;

/**
 * A name sets the shade, so a function looks the same everywhere.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash % SHADES;
}

export class FlameGraph {
  /** @param {Scene} scene @param {import('./state.js').Update} update */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = byId('flame-scroller', HTMLElement);
    this.canvas = byId('flame', HTMLCanvasElement);
    this.shades = scene.profile.functions.map(({name}) => shadeOf(name));
    this.root = this.focus = this.cursor = topDownTree(scene.selection);
    this.isBottomUp = false;
    /** @type {Box[][]} */
    this.rows = [];

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('mousemove', (event) => this.hover(event, this.nodeAt(event)));
    this.canvas.addEventListener('mouseleave', (event) => this.hover(event, null));
    this.canvas.addEventListener('click', (event) => this.zoomTo(this.nodeAt(event)));
    this.canvas.addEventListener('keydown', (event) => this.onKey(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    const isBottomUp = scene.state.view === 'bottom-up';
    if (scene.selection !== this.scene.selection || isBottomUp !== this.isBottomUp) {
      this.root = (isBottomUp ? bottomUpTree : topDownTree)(scene.selection);
      this.cursor = this.root.follow(this.cursor.path);
    }
    this.scene = scene;
    this.isBottomUp = isBottomUp;
    this.focus = this.root.follow(scene.state.zoom);
    this.layOut();
    if (!this.isShown(this.cursor)) this.cursor = this.focus;
    byId('flame-extent', HTMLElement).style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    byId('flame-status', HTMLElement).replaceChildren(...this.describe(this.cursor));
    byId('reset-zoom', HTMLElement).hidden = this.focus === this.root;
    this.draw();
  }

  layOut() {
    const width = this.scroller.clientWidth;
    const scale = width / this.focus.weight;
    this.rows = [this.root, ...this.focus.lineage].map((node) => [{node, x: 0, width}]);
    for (let above = this.rows[this.focus.depth]; above.length;) {
      const row = [];
      for (let {node, x} of above) {
        for (const child of node.children) {
          if (child.weight * scale < NARROWEST_FRAME) break;
          row.push({node: child, x, width: child.weight * scale});
          x += child.weight * scale;
        }
      }
      this.rows.push(above = row);
    }
  }

  /** @param {FlameNode} node */
  isShown(node) {
    return (this.rows[node.depth] || []).some((box) => box.node === node);
  }

  draw() {
    const {clientWidth, clientHeight, scrollTop} = this.scroller;
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const {profile: {functions}, selection, matches, state} = this.scene;
    /** @type {Record<string, string[]>} */
    const palette = {};
    /** @param {string} name @param {number} shade */
    const colour = (name, shade = 0) => {
      palette[name] = palette[name] || themeValue(name).split(' ');
      return palette[name][shade % palette[name].length];
    };
    const first = Math.floor(scrollTop / FRAME_HEIGHT);
    for (const {node, x, width} of this.rows.slice(first, first + clientHeight / FRAME_HEIGHT + 2).flat()) {
      const y = node.depth * FRAME_HEIGHT - scrollTop;
      const isFaded = !node.parent || (matches ? !matches[node.func] : node.depth < this.focus.depth);
      const inner = width > 2 ? width - 1 : width;
      pen.fillStyle = isFaded ? colour('faded') : colour(functions[node.func].kind, this.shades[node.func]);
      pen.fillRect(x, y, inner, FRAME_HEIGHT - 1);
      pen.fillStyle = colour(isFaded ? 'muted' : 'frame-text');
      const name = node.parent ? functions[node.func].name : selection.samples ? 'all' : 'no samples here';
      drawFitted(pen, name, x + 5, y + FRAME_HEIGHT / 2, width - 9);
      if (node.parent && node.func === state.func) {
        pen.strokeStyle = colour('text');
        pen.lineWidth = node === this.cursor ? 2 : 1;
        pen.strokeRect(x + pen.lineWidth / 2, y + pen.lineWidth / 2,
          Math.max(inner - pen.lineWidth, 0), FRAME_HEIGHT - 1 - pen.lineWidth);
      }
    }
  }

  /** @param {MouseEvent} event */
  nodeAt({offsetX, offsetY}) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FRAME_HEIGHT)] || [];
    const box = row.find(({x, width}) => offsetX >= x && offsetX < x + width);
    return box ? box.node : null;
  }

  /** @param {FlameNode} node */
  describe(node) {
    const {profile, selection} = this.scene;
    const func = profile.functions[node.func];
    return [
      make('b', 'share', formatShare(node.weight, selection.weight)),
      make('span', 'muted', formatWeight(node.weight, selection.unit)),
      func ? functionLabel(func) : make('span', 'name', 'all'),
      make('span', 'muted', func ? func.binary : ''),
    ];
  }

  /** @param {MouseEvent} event @param {FlameNode | null} node */
  hover(event, node) {
    this.canvas.style.cursor = node ? 'pointer' : '';
    showTooltip(event, node ? this.describe(node) : []);
  }

  /** @param {FlameNode | null} node */
  zoomTo(node) {
    if (!node) return;
    this.cursor = node;
    this.update({zoom: node.path, func: node.func});
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === 'Enter') this.zoomTo(this.cursor);
    const row = this.rows[this.cursor.depth].map((box) => box.node);
    const place = row.indexOf(this.cursor);
    /** @type {Record<string, FlameNode | null | undefined>} */
    const neighbours = {
      ArrowUp: this.cursor.parent,
      ArrowDown: this.cursor.children.find((child) => this.isShown(child)),
      ArrowLeft: row[place - 1],
      ArrowRight: row[place + 1],
    };
    if (!(event.key in neighbours) || event.altKey) return;
    event.preventDefault();
    this.cursor = neighbours[event.key] || this.cursor;
    const y = this.cursor.depth * FRAME_HEIGHT;
    const {scrollTop, clientHeight} = this.scroller;
    this.scroller.scrollTop = Math.min(y, Math.max(scrollTop, y + FRAME_HEIGHT - clientHeight));
    this.update({func: this.cursor.func}, {isPassing: true});
  }
}
