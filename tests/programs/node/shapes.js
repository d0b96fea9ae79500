// Reaches spin() in each way of calling, for the milliseconds in the first argument. The tests
// know each line by its comment. A character beyond Latin-1 makes V8 keep this text in two bytes.
'use strict';
const {Worker, isMainThread, workerData} = require('worker_threads');

const duration = isMainThread ? Number(process.argv[2]) : workerData;
const cpuTime = () => process.cpuUsage().user / 1000;

function spin(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) % 65521; // the hot line
  return sum;
}

function small(count) {
  return spin(count) + 1; // small calls
}

function inlines() {
  let sum = 0;
  for (let i = 0; i < 20; i++)
    sum += small(100); // inlines calls
  return sum;
}

class Table {
  constructor() {
    this.sum = spin(2000); // Table calls
  }

  static get total() {
    return spin(2000); // get total calls
  }
}

const handlers = {};
handlers.inferred = function () {
  return spin(2000); // handlers.inferred calls
};

function sorts() {
  return [2, 1].sort( // sorts calls
    () => spin(2000)); // (anonymous) calls
}

function* produces() {
  yield spin(2000); // produces calls
}

function größe_日本_𠀋() {
  return spin(2000); // größe_日本_𠀋 calls
}

function recurses(depth) {
  return (depth ? recurses(depth - 1) : spin(20000)) + 1; // recurses calls
}

// Its many variables move its name to another place in V8's description of it.
const names = Array.from({length: 80}, (_, i) => `v${i}`);
const crowded = require('vm').runInThisContext(`(function crowded(spin) {
  let ${names.map(name => `${name} = 25`)};
  const sum = () => ${names.join('+')};
  return spin(sum());
})\n//# sourceURL=made.js`);

function repeat(way, argument) {
  for (const end = cpuTime() + duration; cpuTime() < end;)
    way(argument); // repeat calls
}

async function awaits() {
  await null;
  repeat(spin, 2000); // awaits calls
}

function constructs() {
  return new Table(); // constructs calls
}

function gets() {
  return Table.total; // gets calls
}

function consumes() {
  return produces().next(); // consumes calls
}

function inWorker() {
  repeat(spin, 2000); // inWorker calls
}

function main() {
  for (const way of [inlines, constructs, gets, handlers.inferred, sorts, consumes, größe_日本_𠀋])
    repeat(way);
  repeat(recurses, 100);
  repeat(crowded, spin);
  awaits().then(() => new Worker(__filename, {workerData: duration}));
}

setImmediate(isMainThread ? main : inWorker);
