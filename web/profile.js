// Unpacks the profile that src/formats/page.h put into the page.

import {ColumnReader} from './columns.js';
import {Heap} from './heap.js';
import {linkStacks} from './stacks.js';

/**
 * @typedef {'user' | 'inlined' | 'interpreted' | 'generated' | 'kernel' | 'unknown' | 'waiting'} Kind
 * @typedef {'ns' | 'us' | 'events' | 'samples' | 'bytes' | 'allocations'} Unit
 * @typedef {{name: string, binary: string, kind: Kind}} Func
 * @typedef {{name: string, processName: string, pid: number, tid: number, input: number}} Thread
 * @typedef {{name: string, pid: number, input: number, threads: number[]}} Process
 * @typedef {{name: string, parent: number, depth: number, names: string[]}} Region
 *   `names` lead from the outermost region to this one. Region 0 stands for none, and has depth 0.
 * @typedef {{thread: number, event: number, region: number}} Context
 * @typedef {{name: string, unit: Unit, tick: number, heap?: import('./heap.js').HeapWeight}} SampledEvent
 *   The weights of a heap come first, and all its samples have event 0.
 *   `tick` is the time that a sample stands for, or 0 if the event does not tell.
 * @typedef {{name: string, start: string, facts: Record<string, string>}} Input
 * @typedef {{path: string, absence: string, lines: Record<string, string>}} SourceFile
 *   `absence` says why there are no lines.
 *
 * @typedef {object} Command A process in the tree of all, which is listed depth first.
 * @property {string} label
 * @property {string} line Its command line, or empty.
 * @property {number} pid
 * @property {number} input
 * @property {number} depth
 * @property {number} start
 * @property {number} wall
 * @property {number} cpu
 *
 * @typedef {object} Compared Events 0 and 1 are the old and the new side.
 * @property {boolean} isAbsolute
 * @property {boolean} withCallees
 * @property {boolean} isOfOneUnit
 * @property {number} leastPercent
 * @property {number[]} variances By sample, if a heap is compared.
 * @property {{typical: number, sum: number, squares: number}[]} wholes
 *   These include what a filter has hidden. Times are in seconds.
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {number} duration Times are microseconds since the start of their input; 0 if unknown.
 * @property {Input[]} inputs
 * @property {string[]} warnings
 * @property {string[]} notices
 * @property {SampledEvent[]} events
 * @property {Thread[]} threads
 * @property {Command[]} commands
 * @property {boolean} weighsLatency Then a weight is less than the time that its sample stands for.
 * @property {Region[]} regions
 * @property {Context[]} contexts
 * @property {Func[]} functions
 * @property {SourceFile[]} files
 * @property {number[][]} spots For each sampled instruction: function, file and line, for the
 *   function that holds it and then for each inlined call.
 * @property {Compared | null} comparison
 * @property {import('./waits.js').WaitTables | null} waits
 *
 * @typedef {object} Samples
 * @property {number} length
 * @property {Uint32Array} context
 * @property {Float64Array} time
 * @property {Float64Array} duration Up to that time, for a span such as a wait; otherwise 0.
 * @property {Uint32Array} stack
 * @property {Uint32Array} spot
 * @property {Float64Array} count
 * @property {Float64Array} weight
 * @property {Uint32Array} holder The stack without the inlined calls at its end.
 *
 * @typedef {object} Spans A call of a region or, where the region is 0, a wait.
 * @property {number} length
 * @property {Uint32Array} thread
 * @property {Uint32Array} region
 * @property {Uint32Array} state For a wait, 1 is sleeping and 2 is preempted.
 * @property {Float64Array} start
 * @property {Float64Array} duration
 *
 * @typedef {object} Unpacked
 * @property {import('./stacks.js').Stacks} stacks
 * @property {Samples} samples
 * @property {Spans} spans
 * @property {Heap | null} heap
 * @property {Process[]} processes The busiest first, and so are the threads of each.
 *
 * @typedef {Description & Unpacked} Profile
 */

/** What a page may leave out. */
const EMPTY_DESCRIPTION = {
  duration: 0, notices: [], threads: [], regions: [], files: [], comparison: null, commands: [], weighsLatency: false,
  waits: null,
};

/** @param {ColumnReader} reader @param {number} functionCount */
function readStacks(reader, functionCount) {
  const length = reader.number();
  const parent = reader.indexes(length).map((distance, stack) => stack - distance);
  return linkStacks(parent, reader.indexes(length), functionCount);
}

/**
 * @param {ColumnReader} reader @param {import('./stacks.js').Stacks} stacks @param {number[][]} spots
 * @returns {Samples}
 */
function readSamples(reader, {parent, func}, spots) {
  const length = reader.number();
  const samples = {
    length,
    context: reader.indexes(length),
    time: reader.amounts(length),
    duration: reader.amounts(length),
    stack: reader.indexes(length),
    spot: reader.indexes(length),
    count: reader.amounts(length),
    weight: reader.amounts(length),
    holder: new Uint32Array(length),
  };
  const holders = Uint32Array.from(spots, (spot) => spot[0]);
  for (let i = 0; i < length; i++) {
    let stack = samples.stack[i];
    while (stack && func[stack] !== holders[samples.spot[i]]) stack = parent[stack];
    samples.holder[i] = stack || samples.stack[i];
  }
  return samples;
}

/** @param {ColumnReader} reader @returns {Spans} */
function readSpans(reader) {
  const length = reader.number();
  return {
    length,
    thread: reader.indexes(length),
    region: reader.indexes(length),
    state: reader.indexes(length),
    start: reader.amounts(length),
    duration: reader.amounts(length).map((nanoseconds) => nanoseconds / 1000),
  };
}

/** @param {{name: string, parent: number}[]} listed */
function nestRegions(listed) {
  /** @type {Region[]} */
  const regions = [{name: '', parent: 0, depth: 0, names: []}];
  for (const {name, parent} of listed) {
    regions.push({name, parent, depth: regions[parent].depth + 1, names: [...regions[parent].names, name]});
  }
  return regions;
}

/** @param {Description} description @param {Samples} samples */
function groupThreads({threads, contexts}, samples) {
  const counts = new Float64Array(threads.length);
  for (let i = 0; i < samples.length; i++) {
    if (!samples.duration[i]) counts[contexts[samples.context[i]].thread] += samples.count[i];
  }
  /** @type {Map<string, Process & {count: number}>} */
  const processes = new Map();
  for (const thread of Array.from(threads.keys()).sort((a, b) => counts[b] - counts[a])) {
    const {name, processName, pid, tid, input} = threads[thread];
    const process = processes.get(`${input} ${pid}`) || {name: processName || name, pid, input, threads: [], count: 0};
    processes.set(`${input} ${pid}`, process);
    if (tid === pid) process.name = name;
    process.threads.push(thread);
    process.count += counts[thread];
  }
  return Array.from(processes.values()).sort((a, b) => b.count - a.count);
}

/** @param {string} base64 @returns {Promise<Profile>} */
export async function unpackProfile(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = /** @type {ReadableStream} */ (new Response(packed).body);
  const unpacked = new Response(stream.pipeThrough(new DecompressionStream('gzip')));
  const bytes = new Uint8Array(await unpacked.arrayBuffer());

  const end = bytes.indexOf(0);
  /** @type {Description} */
  const description = {...EMPTY_DESCRIPTION, ...JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)))};
  for (const func of description.functions) {
    if (func.kind === 'user' && func.binary.startsWith('[JIT]')) func.kind = 'generated';
  }
  for (const event of description.weighsLatency ? description.events : []) event.name += ' (latency)';
  const reader = new ColumnReader(bytes.subarray(end + 1));
  const stacks = readStacks(reader, description.functions.length);
  const samples = readSamples(reader, stacks, description.spots);
  return {
    ...description,
    regions: nestRegions(description.regions),
    processes: groupThreads(description, samples),
    stacks,
    samples,
    spans: readSpans(reader),
    heap: description.events[0].heap ? new Heap(reader, samples.length) : null,
  };
}
