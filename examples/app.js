// A program with one slow function, for the guide to Node.
/* eslint-env node */
const zlib = require('zlib');

function makeLines(count) {
  return Array.from({length: count}, (_, i) => `visitor ${i * 7919 % 5000}`);
}

function dedupe(lines) {
  const kept = [];
  for (const line of lines) {
    if (!kept.includes(line))
      kept.push(line);
  }
  return kept;
}

function main() {
  for (let round = 0; round < 4; round++) {
    const lines = makeLines(10000);
    zlib.deflateSync(dedupe(lines).join('\n'));
  }
}

main();
