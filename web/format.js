// Numbers as people read them.

const WITH_COMMAS = new Intl.NumberFormat('en-US');

/** @param {number} count */
export function formatCount(count) {
  return WITH_COMMAS.format(Math.round(count));
}

/** @param {number} count @param {string} noun */
export function formatCounted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

/** @param {number} value @param {[number, string][]} units The largest first. @param {number} digits */
function formatScaled(value, units, digits) {
  const [scale, unit] = units.find(([size]) => Math.abs(value) >= size) || units[units.length - 1];
  return value ? `${Number((value / scale).toPrecision(digits))} ${unit}` : '0';
}

/** @param {number} microseconds */
export function formatDuration(microseconds, digits = 3) {
  return formatScaled(microseconds, [[1e6, 's'], [1e3, 'ms'], [1, 'µs'], [1e-3, 'ns']], digits);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return formatScaled(bytes, [[2 ** 30, 'GB'], [2 ** 20, 'MB'], [2 ** 10, 'KB'], [1, 'B']], 3);
}

/** @param {number} weight @param {import('./profile.js').Unit} unit */
export function formatWeight(weight, unit) {
  if (unit === 'ns' || unit === 'us') return formatDuration(unit === 'ns' ? weight / 1000 : weight);
  return unit === 'bytes' ? formatBytes(weight) : formatCounted(Math.round(weight), unit.slice(0, -1));
}

/** @param {number} weight @param {number} margin @param {import('./profile.js').Unit} unit */
export function formatEstimate(weight, margin, unit) {
  const error = unit === 'bytes' ? formatBytes(margin) : formatCount(margin);
  return formatWeight(weight, unit) + (margin >= 1 ? ` ± ${error}` : '');
}

/** @param {import('./profile.js').Profile} profile @param {number} input */
function inputSuffix({inputs}, input) {
  return inputs.length > 1 ? ` · ${inputs[input].name}` : '';
}

/** @param {import('./profile.js').Profile} profile @param {number} index */
export function formatThread(profile, index) {
  const {name, pid, tid, input} = profile.threads[index];
  if (tid < 0 && pid <= 0) return profile.inputs[input].name;
  return (tid < 0 ? `ended tasks of ${pid}` : `${name} ${tid}`) + inputSuffix(profile, input);
}

/** @param {import('./profile.js').Profile} profile @param {number} index */
export function formatProcess(profile, index) {
  const {name, pid, input} = profile.processes[index];
  return `${name} ${pid}${inputSuffix(profile, input)}`;
}
