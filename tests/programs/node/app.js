// Works for the milliseconds in the first argument: in JavaScript, zlib, a regular expression, and
// asleep.
/* global Atomics, SharedArrayBuffer */
'use strict';
const zlib = require('zlib');

const text = Array.from({length: 4000}, (_, i) => `row ${i * 7919 % 1000}`).join();
const cell = new Int32Array(new SharedArrayBuffer(4));
const cpuTime = () => process.cpuUsage().user / 1000;

function count() {
  let sum = 0;
  for (let i = 0; i < 300000; i++) sum = (sum * 31 + i) % 65521;
  return sum;
}

function pack() {
  return zlib.deflateSync(text).length;
}

function match() {
  return /(\w+ \d+,){3}none/.test(text);
}

function nap() {
  return Atomics.wait(cell, 0, 0, Number(process.argv[3] || 0));
}

function work() {
  for (const end = cpuTime() + Number(process.argv[2]); cpuTime() < end;) {
    count();
    pack();
    match();
    nap();
  }
}

console.log(process.pid);
work();
