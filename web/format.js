// Numbers as people read them.

const WITH_COMMAS = new Intl.NumberFormat('en-US');

/** @param {number} count */
export function formatCount(count) {
  return WITH_COMMAS.format(count);
}

/** @param {number} count @param {string} noun */
export function formatCounted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** @param {number} microseconds @param {number} digits */
export function formatDuration(microseconds, digits = 3) {
  const [scale, unit] = microseconds >= 1e6 ? [1e6, 's'] : microseconds >= 1e3 ? [1e3, 'ms'] : [1, 'µs'];
  return `${Number((microseconds / scale).toPrecision(digits))} ${unit}`;
}

/** @param {number} weight @param {import('./profile.js').SampledEvent['unit']} unit */
export function formatWeight(weight, unit) {
  if (unit === 'ns' || unit === 'us') return formatDuration(unit === 'ns' ? weight / 1000 : weight);
  return formatCounted(weight, unit.slice(0, -1));
}

/** @param {import('./profile.js').Profile} profile @param {number} index */
export function formatThread({threads, inputs}, index) {
  const {name, tid, input} = threads[index];
  if (tid < 0) return inputs[input].name;
  return `${name} ${tid}${inputs.length > 1 ? ` · ${inputs[input].name}` : ''}`;
}
