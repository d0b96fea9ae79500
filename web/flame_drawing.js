// Paints the boxes of a flame graph, and tells in words what one stands for.

import {NARROWEST_TEXT, drawFitted, themeColours} from './canvas.js';
import {functionLabel, make} from './dom.js';
import {formatShare, formatWeight} from './format.js';
import {splitNames} from './links.js';

/**
 * @typedef {import('./flame_layout.js').Box} Box
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./tree.js').FlameNode} FlameNode
 */

export const FRAME_HEIGHT = 20;
const SHADES = 4;
const WIDEST_CALLOUT = 420;
const WIDEST_NAMELESS_FRAME = 90;
// A dot ends a package or a class, unless it starts a compiler's suffix.
const OUTERMOST_SCOPE = /^…?[\w$/]+(<…>)?(::|\.(?!\d|(cold|part|isra|constprop|lto_priv|llvm)\b))/;
const INNERMOST_ARGUMENTS = /(?<=\w<)(?!…>)([^<>]|<…>)+(?=>)/g;

/**
 * A name sets the shade, so a function looks the same everywhere.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash % SHADES;
}

/** @param {Scene} scene @param {FlameNode} node @returns {[string, number]} A colour's name and shade. */
function colourOf({profile, comparison}, node) {
  if (!comparison) return [profile.functions[node.func].kind, shadeOf(profile.functions[node.func].name)];
  const {isClear, delta, values} = node.change(comparison);
  // The deepest shade is for a doubling or a halving, and beyond.
  const shade = Math.min(Math.floor(2 * (SHADES - 1) * Math.abs(delta) / Math.max(...values)), SHADES - 1);
  return isClear ? [delta > 0 ? 'grown' : 'shrunk', shade] : ['same', 0];
}

/**
 * A name's end tells the most, so its template arguments and its outer scopes go first.
 * @param {CanvasRenderingContext2D} pen @param {string} name @param {number} room
 */
function shortenToFit(pen, name, room) {
  let shown = name;
  for (const part of [INNERMOST_ARGUMENTS, OUTERMOST_SCOPE]) {
    for (let before = ''; shown !== before && room >= NARROWEST_TEXT && pen.measureText(shown).width > room;) {
      before = shown;
      shown = shown.replace(part, '…');
    }
  }
  return shown;
}

/**
 * Names a frame that is too narrow for its name.
 * @param {CanvasRenderingContext2D} pen @param {import('./canvas.js').Colours} colour
 * @param {Box} box @param {string} name @param {number} room
 */
function drawCallout(pen, colour, {row, x, width}, name, room) {
  const wanted = pen.measureText(name).width + 11;
  if (wanted <= width || width > WIDEST_NAMELESS_FRAME) return;
  const wide = Math.min(wanted, WIDEST_CALLOUT, Math.max(x, room - x - width) - 3);
  const left = x + width + wide + 3 <= room ? x + width + 2 : x - wide - 3;
  pen.fillStyle = colour('text');
  pen.fillRect(left, row * FRAME_HEIGHT, wide, FRAME_HEIGHT - 1);
  pen.fillStyle = colour('page');
  drawFitted(pen, name, left + 5, (row + 0.5) * FRAME_HEIGHT, wide - 9);
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Scene} scene
 * @param {Box[]} boxes @param {FlameNode | null} cursor @param {number} room
 */
export function drawFrames(pen, scene, boxes, cursor, room) {
  const {profile: {functions}, selection, matches, state} = scene;
  const colour = themeColours();
  // The graph of one function is what the search was for, so all of it keeps its colours.
  const marked = matches && matches.ranked.length && state.view !== 'functions' ? matches.byFunction : null;
  const folded = new Set(splitNames(state.fold));
  for (const {node, row, x, width, isAboveZoom} of boxes) {
    const func = functions[node.func];
    const y = row * FRAME_HEIGHT;
    const isFaded = !func || (marked && !marked[node.func]);
    pen.globalAlpha = isAboveZoom && !isFaded ? 0.4 : 1;
    pen.fillStyle = isFaded ? colour('faded') : colour(...colourOf(scene, node));
    pen.fillRect(x, y, width > 2 ? width - 1 : marked && !isFaded ? 2 : width, FRAME_HEIGHT - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = colour(isFaded ? 'muted' : isAboveZoom ? 'text' : 'frame-text');
    const name = !func ? (selection.samples ? 'all' : 'no samples here')
      : folded.has(func.binary) ? `${func.name}  ▸ ${func.binary}` : shortenToFit(pen, func.name, width - 9);
    drawFitted(pen, name, x + 5, y + FRAME_HEIGHT / 2, width - 9);
  }
  pen.strokeStyle = colour('text');
  for (const {node, row, x, width} of boxes) {
    if (node.func < 0 || (node !== cursor && (node.func !== state.func || width < 4))) continue;
    const line = pen.lineWidth = node === cursor ? 2 : 1;
    pen.strokeRect(x + line / 2, row * FRAME_HEIGHT + line / 2, Math.max(width - 1 - line, 0), FRAME_HEIGHT - 1 - line);
  }
  const box = boxes.find(({node}) => node === cursor && node.func >= 0);
  if (box) drawCallout(pen, colour, box, functions[box.node.func].name, room);
}

/** @param {Scene} scene @param {FlameNode} node */
export function describeFrame({profile, selection, comparison, unit}, node) {
  const func = profile.functions[node.func];
  const amounts = comparison
    ? [comparison.deltaLabel(node.change(comparison)), comparison.formatValues(node.change(comparison))]
    : [formatShare(node.weight, selection.weight), formatWeight(node.weight, unit)];
  return [
    make('b', 'share', amounts[0]),
    make('span', 'muted', amounts[1]),
    func ? functionLabel(func) : make('span', 'name', 'all'),
    make('span', 'muted binary', func ? func.binary : ''),
  ];
}
