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
 * @param {import('./profile.js').Func} func
 */
export function functionLabel({name, kind}) {
  const label = make('span', 'function', make('i', `swatch ${kind}`), make('span', 'name', name));
  if (kind === 'inlined') label.append(make('span', 'tag', 'inlined'));
  label.title = name;
  return label;
}

/**
 * The style sheet holds all colours, those of the canvases too.
 * @param {string} name
 */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Sizes and clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${themeValue('sans')}`;
  pen.textBaseline = 'middle';
  return pen;
}

/**
 * Writes as much of a text as fits.
 * @param {CanvasRenderingContext2D} pen @param {string} text
 * @param {number} x @param {number} y @param {number} room
 */
export function drawFitted(pen, text, x, y, room) {
  if (room < 16) return;
  let shown = text;
  let length = text.length;
  for (let width; length > 0 && (width = pen.measureText(shown).width) > room;) {
    length = Math.min(length - 1, Math.floor(length * room / width));
    shown = `${text.slice(0, length)}…`;
  }
  if (length > 0) pen.fillText(shown, x, y);
}

/** @param {MouseEvent} event @param {(Node | string)[]} content Nothing hides it. */
export function showTooltip(event, content) {
  const tooltip = byId('tooltip', HTMLElement);
  tooltip.hidden = !content.length;
  tooltip.replaceChildren(...content);
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const top = event.clientY + (fitsBelow ? 18 : -8 - tooltip.offsetHeight);
  tooltip.style.transform = `translate(${Math.max(left, 0)}px, ${top}px)`;
}
