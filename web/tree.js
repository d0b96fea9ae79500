// The trees behind the flame graphs. A node finds its children only when it is wide enough to draw.

import {joinNames, placeOfLink, splitNames} from './links.js';
import {addUpCallees, foldCallersAway} from './stacks.js';

/**
 * @typedef {import('./scene.js').Scene} Scene
 * @typedef {import('./selection.js').SampleSelection} SampleSelection
 * @typedef {'zoom' | 'upzoom' | 'callers' | 'callees'} ZoomKey
 *
 * @typedef {object} NodeContent
 * @property {number} func -1 for all
 * @property {import('./comparison.js').Reading} weightIn
 * @property {() => NodeContent[]} findChildren
 */

export class FlameNode {
  /** @param {FlameTree} tree @param {FlameNode | null} parent @param {NodeContent} content */
  constructor(tree, parent, content) {
    this.tree = tree;
    this.parent = parent;
    this.content = content;
    this.func = content.func;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number} */
    this.weight = content.weightIn(tree.scene.selection);
    /** @type {FlameNode[] | null} */
    this.found = null;
    /** @type {import('./comparison.js').Change | null} */
    this.knownChange = null;
  }

  /**
   * Heaviest first.
   * @returns {FlameNode[]}
   */
  get children() {
    this.found = this.found || this.content.findChildren().map((content) => new FlameNode(this.tree, this, content))
      .sort((a, b) => b.weight - a.weight || a.func - b.func);
    return this.found;
  }

  /** The nodes from the root down to this one. */
  get lineage() {
    const nodes = [];
    for (let node = /** @type {FlameNode | null} */ (this); node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  get path() {
    return joinNames(this.lineage.slice(1).map(({func}) => this.tree.scene.links.func[func]));
  }

  /** @param {import('./comparison.js').Comparison} comparison */
  change(comparison) {
    this.knownChange = this.knownChange || comparison.change(this.content.weightIn);
    return this.knownChange;
  }
}

export class FlameTree {
  /**
   * @param {Scene} scene @param {ZoomKey} zoomKey @param {NodeContent} root
   * @param {(func: number) => number[]} routeTo The functions below the root, up to a heavy frame of one.
   */
  constructor(scene, zoomKey, root, routeTo) {
    this.scene = scene;
    this.zoomKey = zoomKey;
    this.routeTo = routeTo;
    /** @type {FlameNode} */
    this.root = new FlameNode(this, null, root);
  }

  /**
   * Follows a path as far as it exists.
   * @param {string} path
   */
  follow(path) {
    let node = this.root;
    for (const link of splitNames(path)) {
      const place = placeOfLink(this.scene.profile, this.scene.links, node.children.map(({func}) => func), link);
      if (place < 0) break;
      node = node.children[place];
    }
    return node;
  }

  /**
   * A frame of the function, however narrow; or null.
   * @param {number} func
   */
  locate(func) {
    const node = this.follow(joinNames(this.routeTo(func).map((step) => this.scene.links.func[step])));
    return node.func === func ? node : null;
  }
}

/**
 * The functions of a stack, innermost first.
 * @param {import('./stacks.js').Stacks} stacks @param {number} stack
 */
function functionsOf({parent, func}, stack) {
  const list = [];
  for (; stack; stack = parent[stack]) list.push(func[stack]);
  return list;
}

/**
 * A tree of callees.
 * @param {Scene} scene @param {ZoomKey} zoomKey @param {import('./stacks.js').Folding} folding @param {number} root
 */
function downwardTree(scene, zoomKey, folding, root) {
  const {stacks} = folding;
  /** @type {Map<SampleSelection, Float64Array>} */
  const known = new Map();
  /** @param {SampleSelection} selection */
  const totalsIn = (selection) => {
    const totals = known.get(selection) ||
      (folding.map ? addUpCallees(stacks, folding.gather(selection.stackOwn)) : selection.stackTotal);
    known.set(selection, totals);
    return totals;
  };
  const totals = totalsIn(scene.selection);
  /** @param {number} stack @returns {NodeContent} */
  const contentOf = (stack) => ({
    func: stack ? stacks.func[stack] : -1,
    weightIn: (selection) => totalsIn(selection)[stack] || 0,
    findChildren() {
      const children = [];
      for (let child = stacks.firstChild[stack]; child; child = stacks.nextSibling[child]) {
        if (totals[child]) children.push(contentOf(child));
      }
      return children;
    },
  });
  return new FlameTree(scene, zoomKey, contentOf(root), (func) => {
    const widest = totals.reduce((best, total, stack) =>
      (stack && stacks.func[stack] === func && total > (best && totals[best]) ? stack : best), 0);
    return functionsOf(stacks, widest).reverse().slice(root ? 1 : 0);
  });
}

/**
 * A tree of callers.
 * @param {Scene} scene @param {ZoomKey} zoomKey @param {number} root A function, or -1.
 * @param {number[]} starts The selection's stacks to walk up from.
 * @param {'stackSelf' | 'stackTotal'} basis What each of them weighs.
 */
function upwardTree(scene, zoomKey, root, starts, basis) {
  const {recursion} = scene;
  const {stacks} = recursion;
  /**
   * @param {number} func @param {number[]} members Some of the starts.
   * @param {number[]} rests What is left of each, outside this node.
   * @returns {NodeContent}
   */
  const contentOf = (func, members, rests) => ({
    func,
    weightIn: (selection) => members.reduce((sum, stack) => sum + selection[basis][stack], 0),
    findChildren() {
      /** @type {Map<number, number[][]>} */
      const groups = new Map();
      rests.forEach((rest, i) => {
        if (!rest) return;
        let group = groups.get(stacks.func[rest]);
        if (!group) groups.set(stacks.func[rest], group = [[], []]);
        group[0].push(members[i]);
        group[1].push(stacks.parent[rest]);
      });
      return Array.from(groups, ([caller, group]) => contentOf(caller, group[0], group[1]));
    },
  });
  const rests = starts.map((stack) => (root < 0 ? recursion.of(stack) : stacks.parent[recursion.of(stack)]));
  return new FlameTree(scene, zoomKey, contentOf(root, starts, rests), (func) => {
    const hasIt = new Uint8Array(stacks.length);
    for (let stack = 1; stack < stacks.length; stack++) {
      hasIt[stack] = hasIt[stacks.parent[stack]] || Number(stacks.func[stack] === func);
    }
    const weights = starts.map((stack, i) => hasIt[rests[i]] * scene.selection[basis][stack]);
    const heaviest = weights.reduce((best, weight, i) => (weight > weights[best] ? i : best), 0);
    const route = functionsOf(stacks, rests[heaviest]);
    return route.slice(0, route.indexOf(func) + 1);
  });
}

/** @param {SampleSelection} selection @param {(stack: number) => unknown} isWanted */
function stacksWhere({stacks}, isWanted) {
  const found = [];
  for (let stack = 1; stack < stacks.length; stack++) {
    if (isWanted(stack)) found.push(stack);
  }
  return found;
}

/** @param {Scene} scene */
export function topDownTree(scene) {
  return downwardTree(scene, 'zoom', scene.recursion, 0);
}

/**
 * Its first row is the column Self.
 * @param {Scene} scene
 */
export function bottomUpTree(scene) {
  const {selection} = scene;
  return upwardTree(scene, 'upzoom', -1, stacksWhere(selection, (stack) => selection.stackSelf[stack]), 'stackSelf');
}

/**
 * All callers of a function merged, and all its callees merged. Both roots weigh its total.
 * @param {Scene} scene @param {number} func
 */
export function neighbourTrees(scene, func) {
  const {stacks, stackTotal} = scene.selection;
  const calls = stacksWhere(scene.selection,
    (stack) => stacks.func[stack] === func && stacks.isOutermost[stack] && stackTotal[stack]);
  const callees = foldCallersAway(stacks, func, Boolean(scene.state.recursion));
  return [
    upwardTree(scene, 'callers', func, calls, 'stackTotal'),
    downwardTree(scene, 'callees', callees, callees.stacks.firstChild[0]),
  ];
}
