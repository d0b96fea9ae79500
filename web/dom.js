// Small helpers for the document. Names only ever enter it as text nodes.

/** @template {HTMLElement} T @param {string} id @param {new () => T} type @returns {T} */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Gives an element a bar under its text.
 * @template {HTMLElement} T @param {T} element @param {number} share
 */
export function withBar(element, share) {
  element.classList.add('bar');
  element.style.setProperty('--share', `${100 * share}%`);
  return element;
}

/**
 * A function's name, after the colour of its kind.
 * @param {{name: string, kind: string}} func
 */
export function functionLabel({name, kind}) {
  const label = make('span', 'function', make('i', `swatch ${kind}`), make('span', 'name', name));
  if (kind === 'inlined') label.append(make('span', 'tag', 'inlined'));
  label.title = name;
  return label;
}

/** @param {string} className @param {() => void} action @param {(Node | string)[]} children */
export function makeButton(className, action, ...children) {
  const button = make('button', className, ...children);
  button.addEventListener('click', action);
  return button;
}

/**
 * A large number, between its title and a remark.
 * @param {string} title @param {Node | string} value @param {string} remark
 */
export function makeFigure(title, value, remark) {
  return make('div', 'figure', make('span', 'muted', title), make('b', '', value), make('span', 'muted', remark));
}

/**
 * -1 or 1 for the first or the second of two keys, and otherwise 0.
 * @param {KeyboardEvent} event @param {string} back @param {string} forward
 */
export function directionOf({key, altKey, ctrlKey, metaKey}, back, forward) {
  return altKey || ctrlKey || metaKey ? 0 : Number(key === forward) - Number(key === back);
}

/**
 * Scrolls no further than it takes to show what lies between two heights, or else the first.
 * @param {HTMLElement} scroller @param {number} top @param {number} bottom
 */
export function scrollToShow(scroller, top, bottom) {
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, bottom - scroller.clientHeight));
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}

export function hideTooltip() {
  byId('tooltip', HTMLElement).hidden = true;
}

/** @param {{clientX: number, clientY: number}} point @param {(Node | string)[]} content Nothing hides it. */
export function showTooltip(point, content) {
  const tooltip = byId('tooltip', HTMLElement);
  tooltip.hidden = !content.length;
  tooltip.replaceChildren(...content);
  const left = Math.min(point.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const fitsBelow = point.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const top = point.clientY + (fitsBelow ? 18 : -8 - tooltip.offsetHeight);
  tooltip.style.transform = `translate(${Math.max(left, 0)}px, ${top}px)`;
}
