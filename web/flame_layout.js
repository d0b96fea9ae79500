// Where the frames of a flame graph lie.

/**
 * @typedef {import('./tree.js').FlameNode} FlameNode
 * @typedef {{node: FlameNode, row: number, x: number, width: number, isAboveZoom: boolean}} Box
 */

const NARROWEST_FRAME = 0.5;
const NARROWEST_KEPT_FRAME = 3;

/**
 * @param {FlameNode} zoomed @param {number} width @param {Set<FlameNode>} kept
 * @returns {Box[][]} From the root on.
 */
function rowsOf(zoomed, width, kept) {
  const scale = width / zoomed.weight;
  const rows = zoomed.lineage.map((node) => [{node, row: 0, x: 0, width, isAboveZoom: node !== zoomed}]);
  for (;;) {
    const row = [];
    for (let {node, x} of rows[rows.length - 1]) {
      for (const child of node.children) {
        const wide = Math.max(child.weight * scale, kept.has(child) ? NARROWEST_KEPT_FRAME : 0);
        if (wide >= NARROWEST_FRAME) {
          row.push({node: child, row: 0, x: Math.min(x, width - wide), width: wide, isAboveZoom: false});
        } else if (!kept.has(node)) {
          break;
        }
        x += child.weight * scale;
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

export class FlameLayout {
  /**
   * @param {FlameNode[]} zoomed For each tree, the node that gets the whole width. Of two trees, the
   *   first grows upwards from the root of the second.
   * @param {number} width @param {FlameNode | null} kept Is laid out however narrow it is.
   */
  constructor(zoomed, width, kept) {
    const lineage = new Set(kept ? kept.lineage : []);
    const halves = zoomed.map((node) => rowsOf(node, width, lineage));
    const above = halves.length > 1 ? halves[0].slice(1).reverse() : [];
    this.rootRow = above.length;
    this.rows = [...above, ...halves[halves.length - 1]];
    this.rows.forEach((boxes, row) => boxes.forEach((box) => box.row = row));
  }

  /** @param {number} row @param {number} x */
  boxAt(row, x) {
    return (this.rows[row] || []).find((box) => x >= box.x && x < box.x + box.width);
  }

  /**
   * The widest box that passes, and of equal ones the nearest to the root.
   * @param {(box: Box) => unknown} passes
   */
  widest(passes) {
    return this.rows.flat().filter(passes).sort((a, b) => b.width - a.width || a.node.depth - b.node.depth).shift();
  }

  /**
   * The box beside one, or above or below it.
   * @param {Box} box @param {number} across @param {number} down
   */
  neighbour(box, across, down) {
    const row = this.rows[box.row + down] || [];
    if (across) return row[row.indexOf(box) + across];
    const {node} = box;
    return row.find((other) => other.node === node.parent || other.node.parent === node) ||
      (box.row === this.rootRow || box.row + down === this.rootRow ? row[0] : undefined);
  }
}
