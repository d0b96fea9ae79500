// Stacks as a tree, and the ways to fold one such tree into a smaller one.

/**
 * @typedef {object} Stacks A stack is its parent and one more function. 0 is the empty stack.
 * @property {number} length
 * @property {Uint32Array} parent Always the lower number.
 * @property {Uint32Array} func
 * @property {Uint32Array} firstChild
 * @property {Uint32Array} nextSibling
 * @property {Uint8Array} isOutermost Whether its function is not among its callers.
 * @property {number} functionCount
 */

/** @param {Stacks} stacks */
function markOutermost({parent, func, firstChild, nextSibling, isOutermost, functionCount}) {
  const open = new Uint32Array(functionCount);
  for (let stack = firstChild[0]; stack;) {
    isOutermost[stack] = open[func[stack]]++ ? 0 : 1;
    let next = firstChild[stack];
    for (; stack && !next; stack = parent[stack]) {
      open[func[stack]]--;
      next = nextSibling[stack];
    }
    stack = next;
  }
}

/** @param {Uint32Array} parent @param {Uint32Array} func @param {number} functionCount @returns {Stacks} */
export function linkStacks(parent, func, functionCount) {
  const {length} = parent;
  const [firstChild, nextSibling] = [new Uint32Array(length), new Uint32Array(length)];
  for (let stack = 1; stack < length; stack++) {
    nextSibling[stack] = firstChild[parent[stack]];
    firstChild[parent[stack]] = stack;
  }
  const stacks = {length, parent, func, firstChild, nextSibling, isOutermost: new Uint8Array(length), functionCount};
  markOutermost(stacks);
  return stacks;
}

/**
 * The weight of each stack together with all that it calls.
 * @param {Stacks} stacks @param {Float64Array} own
 */
export function addUpCallees({length, parent}, own) {
  const totals = own.slice();
  for (let stack = length - 1; stack > 0; stack--) totals[parent[stack]] += totals[stack];
  return totals;
}

class StackBuilder {
  /** @param {number} functionCount */
  constructor(functionCount) {
    this.functionCount = functionCount;
    this.parent = [0];
    this.func = [0];
    /** @type {Map<number, number>} */
    this.numbers = new Map();
  }

  /** @param {number} parent @param {number} func */
  push(parent, func) {
    const key = parent * this.functionCount + func;
    let stack = this.numbers.get(key);
    if (!stack) {
      this.numbers.set(key, stack = this.parent.length);
      this.parent.push(parent);
      this.func.push(func);
    }
    return stack;
  }

  /**
   * The same, except that a call which repeats an earlier one, from the same caller, joins that one.
   * A function alone would not do: a dispatcher or a library without names recurs between unrelated calls.
   * @param {number} parent @param {number} func
   */
  pushOnce(parent, func) {
    const caller = this.func[parent];
    if (parent && func === caller) return parent;
    for (let earlier = parent; this.parent[earlier]; earlier = this.parent[earlier]) {
      if (this.func[earlier] === func && this.func[this.parent[earlier]] === caller) return earlier;
    }
    return this.push(parent, func);
  }
}

/** Smaller stacks, and which of them each of the original ones has become. */
export class Folding {
  /**
   * @param {Stacks} original
   * @param {(builder: StackBuilder, parent: number, stack: number) => number} [place]
   *   Gives the new number for a stack, from the new number of its parent. Without it nothing changes.
   */
  constructor(original, place) {
    this.stacks = original;
    /** @type {Uint32Array | null} */
    this.map = null;
    if (!place) return;
    const builder = new StackBuilder(original.functionCount);
    const map = this.map = new Uint32Array(original.length);
    for (let stack = 1; stack < original.length; stack++) {
      map[stack] = place(builder, map[original.parent[stack]], stack);
    }
    this.stacks = linkStacks(Uint32Array.from(builder.parent), Uint32Array.from(builder.func), builder.functionCount);
  }

  /** @param {number} stack */
  of(stack) {
    return this.map ? this.map[stack] : stack;
  }

  /** @param {Float64Array} weights By original stack. */
  gather(weights) {
    if (!this.map) return weights;
    const sums = new Float64Array(this.stacks.length);
    this.map.forEach((folded, stack) => sums[folded] += weights[stack]);
    return sums;
  }
}

/**
 * Of each run of frames in one of these binaries, only the first stays.
 * @param {import('./profile.js').Profile} profile @param {string[]} binaries
 */
export function foldLibraries({stacks, functions}, binaries) {
  if (!binaries.length) return new Folding(stacks);
  const library = functions.map(({binary}) => binaries.indexOf(binary));
  return new Folding(stacks, (builder, parent, stack) => {
    const func = stacks.func[stack];
    const isInner = parent && library[func] >= 0 && library[func] === library[builder.func[parent]];
    return isInner ? parent : builder.push(parent, func);
  });
}

/**
 * Each round of a recursion, direct or not, joins the first.
 * @param {Stacks} stacks
 */
export function foldRecursion(stacks) {
  return new Folding(stacks, (builder, parent, stack) =>
    builder[stacks.isOutermost[stack] ? 'push' : 'pushOnce'](parent, stacks.func[stack]));
}

/**
 * Each stack from the outermost call of one function on. Those without it become empty.
 * @param {Stacks} stacks @param {number} root @param {boolean} foldsRecursion
 */
export function foldCallersAway(stacks, root, foldsRecursion) {
  return new Folding(stacks, (builder, parent, stack) => {
    const func = stacks.func[stack];
    if (!parent && func !== root) return 0;
    return foldsRecursion ? builder.pushOnce(parent, func) : builder.push(parent, func);
  });
}
