// Small helpers for drawing on a canvas.

/** @typedef {ReturnType<typeof themeColours>} Colours */

export const NARROWEST_TEXT = 20;

/**
 * The style sheet holds all colours, those of the canvases too.
 * @param {string} name
 */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** For one drawing: gives a colour by its name, and by its place if the name has several shades. */
export function themeColours() {
  /** @type {Record<string, string[]>} */
  const known = {};
  return (/** @type {string} */ name, shade = 0) => {
    known[name] = known[name] || themeValue(name).split(' ');
    return known[name][shade % known[name].length];
  };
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
  if (room < NARROWEST_TEXT) return;
  let shown = text;
  let length = text.length;
  for (let width; length > 0 && (width = pen.measureText(shown).width) > room;) {
    length = Math.min(length - 1, Math.floor(length * room / width));
    shown = `${text.slice(0, length)}…`;
  }
  if (length > 0) pen.fillText(shown, x, y);
}
