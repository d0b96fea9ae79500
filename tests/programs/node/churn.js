// Makes functions of one shape and two names, runs them and has them collected, for the
// milliseconds in the first argument. So each comes to lie where one of the other name lay.
/* global gc */
'use strict';

const cpuTime = () => process.cpuUsage().user / 1000;

function left(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) % 65521;
  return sum;
}

function right(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 37 + i) % 65521;
  return sum;
}

for (let round = 0, end = cpuTime() + Number(process.argv[2]); cpuTime() < end; round++) {
  const [name, callee] = round % 2 ? ['callsLeft_', left] : ['callsRight', right];
  const made = require('vm').runInThisContext(`(function ${name}(callee) { return callee(20000) + ${round}; })`);
  for (let i = 0; i < 50; i++)
    made(callee);
  gc();
}
