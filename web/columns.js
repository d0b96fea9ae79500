// Reads the columns of numbers that src/formats/page.h packs.

export class ColumnReader {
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
