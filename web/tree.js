// The trees behind the flame graph. A node finds its children only when it is wide enough to draw.

/** @typedef {import('./selection.js').SampleSelection} SampleSelection */

export class FlameNode {
  /**
   * @param {FlameNode | null} parent
   * @param {number} func -1 for the root
   * @param {number} weight
   * @param {(node: FlameNode) => FlameNode[]} findChildren
   */
  constructor(parent, func, weight, findChildren) {
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.func = func;
    this.weight = weight;
    this.findChildren = findChildren;
    /** @type {FlameNode[] | null} */
    this.found = null;
  }

  /**
   * Heaviest first.
   * @returns {FlameNode[]}
   */
  get children() {
    this.found = this.found ||
      this.findChildren(this).sort((a, b) => b.weight - a.weight || a.func - b.func);
    return this.found;
  }

  /** The nodes from below the root down to this one. */
  get lineage() {
    const nodes = [];
    for (let node = /** @type {FlameNode} */ (this); node.parent; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  get path() {
    return this.lineage.map((node) => node.func).join('.');
  }

  /**
   * Follows a path as far as it exists.
   * @param {string} path
   */
  follow(path) {
    let node = /** @type {FlameNode} */ (this);
    for (const step of path.split('.')) {
      const child = node.children.find((each) => String(each.func) === step);
      if (!child) break;
      node = child;
    }
    return node;
  }
}

/** @param {SampleSelection} selection */
export function topDownTree({profile, stackTotal}) {
  const {func, firstChild, nextSibling} = profile.stacks;
  /** @param {FlameNode | null} parent @param {number} stack @returns {FlameNode} */
  const nodeOf = (parent, stack) => new FlameNode(parent, stack ? func[stack] : -1, stackTotal[stack] || 0, (node) => {
    const children = [];
    for (let child = firstChild[stack]; child; child = nextSibling[child]) {
      if (stackTotal[child]) children.push(nodeOf(node, child));
    }
    return children;
  });
  return nodeOf(null, 0);
}

/** @param {SampleSelection} selection */
export function bottomUpTree({profile, stackSelf, weight}) {
  const {length, parent, func} = profile.stacks;
  /**
   * @param {FlameNode} node
   * @param {number[]} walks Pairs of a sampled stack and what is left of it, outside the node.
   * @returns {FlameNode[]}
   */
  const callersOf = (node, walks) => {
    /** @type {Map<number, {weight: number, walks: number[]}>} */
    const groups = new Map();
    for (let i = 0; i < walks.length; i += 2) {
      const rest = walks[i + 1];
      let group = groups.get(func[rest]);
      if (!group) groups.set(func[rest], group = {weight: 0, walks: []});
      group.weight += stackSelf[walks[i]];
      if (parent[rest]) group.walks.push(walks[i], parent[rest]);
    }
    return Array.from(groups, ([caller, group]) =>
      new FlameNode(node, caller, group.weight, (child) => callersOf(child, group.walks)));
  };
  /** @type {number[]} */
  const sampled = [];
  for (let stack = 1; stack < length; stack++) {
    if (stackSelf[stack]) sampled.push(stack, stack);
  }
  return new FlameNode(null, -1, weight, (root) => callersOf(root, sampled));
}
