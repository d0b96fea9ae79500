// Unpacks the profile that src/formats/page_data.c put into the page.

/**
 * @typedef {'user' | 'inlined' | 'kernel' | 'unknown' | 'waiting'} Kind
 * @typedef {{name: string, binary: string, kind: Kind}} Func
 * @typedef {{name: string, pid: number, tid: number, input: number}} Thread
 * @typedef {{thread: number, event: number, region: number}} Context
 * @typedef {{name: string, unit: 'ns' | 'us' | 'events' | 'samples'}} SampledEvent
 * @typedef {{name: string, start: string, facts: Record<string, string>}} Input
 * @typedef {{path: string, changed: boolean, lines: Record<string, string>}} SourceFile
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {number} duration Times are microseconds since the start of their input; 0 if unknown.
 * @property {Input[]} inputs
 * @property {string[]} warnings
 * @property {SampledEvent[]} events
 * @property {Thread[]} threads
 * @property {string[]} regions Paths such as "outer/inner". The first, "", stands for none.
 * @property {Context[]} contexts
 * @property {Func[]} functions
 * @property {SourceFile[]} files
 * @property {number[][]} spots For each sampled instruction: function, file and line, for the
 *   function that holds it and then for each inlined call.
 *
 * @typedef {object} Stacks A stack is its parent and one more function. 0 is the empty stack.
 * @property {number} length
 * @property {Uint32Array} parent Always the lower number.
 * @property {Uint32Array} func
 * @property {Uint32Array} firstChild
 * @property {Uint32Array} nextSibling
 * @property {Uint8Array} isOutermost Whether its function is not among its callers.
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
 *
 * @typedef {object} Spans A thread's stay in a region or, where the region is 0, its wait.
 * @property {number} length
 * @property {Uint32Array} thread
 * @property {Uint32Array} region
 * @property {Float64Array} start
 * @property {Float64Array} duration
 *
 * @typedef {Description & {stacks: Stacks, samples: Samples, spans: Spans}} Profile
 */

class ColumnReader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.next = 0;
  }

  // An unsigned LEB128 number. Shifts would cut it to 32 bits.
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.next++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /** @param {number} length */
  indexes(length) {
    const column = new Uint32Array(length);
    for (let i = 0; i < length; i++) column[i] = this.number();
    return column;
  }

  /**
   * Each is stored as its difference from the one before, with the sign in the lowest bit.
   * @param {number} length
   */
  amounts(length) {
    const column = new Float64Array(length);
    for (let i = 0, value = 0; i < length; i++) {
      const step = this.number();
      column[i] = value += step % 2 ? -(step - 1) / 2 : step / 2;
    }
    return column;
  }
}

/** @param {Stacks} stacks @param {number} functionCount */
function markOutermost({parent, func, firstChild, nextSibling, isOutermost}, functionCount) {
  const open = new Uint32Array(functionCount);
  for (let stack = firstChild[0]; stack;) {
    isOutermost[stack] = open[func[stack]]++ ? 0 : 1;
    let next = firstChild[stack];
    for (; stack && !next; stack = parent[stack]) {
      open[func[stack]]--;
      next = nextSibling[stack];
    }
    stack = next;
  }
}

/** @param {ColumnReader} reader @param {number} functionCount @returns {Stacks} */
function readStacks(reader, functionCount) {
  const length = reader.number();
  const stacks = {
    length,
    parent: reader.indexes(length),
    func: reader.indexes(length),
    firstChild: new Uint32Array(length),
    nextSibling: new Uint32Array(length),
    isOutermost: new Uint8Array(length),
  };
  for (let stack = 1; stack < length; stack++) {
    const parent = stacks.parent[stack] = stack - stacks.parent[stack];
    stacks.nextSibling[stack] = stacks.firstChild[parent];
    stacks.firstChild[parent] = stack;
  }
  markOutermost(stacks, functionCount);
  return stacks;
}

/** @param {ColumnReader} reader @returns {Samples} */
function readSamples(reader) {
  const length = reader.number();
  return {
    length,
    context: reader.indexes(length),
    time: reader.amounts(length),
    duration: reader.amounts(length),
    stack: reader.indexes(length),
    spot: reader.indexes(length),
    count: reader.amounts(length),
    weight: reader.amounts(length),
  };
}

/** @param {ColumnReader} reader @returns {Spans} */
function readSpans(reader) {
  const length = reader.number();
  return {
    length,
    thread: reader.indexes(length),
    region: reader.indexes(length),
    start: reader.amounts(length),
    duration: reader.amounts(length),
  };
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
  const description = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const reader = new ColumnReader(bytes.subarray(end + 1));
  const stacks = readStacks(reader, description.functions.length);
  return {...description, stacks, samples: readSamples(reader), spans: readSpans(reader)};
}
