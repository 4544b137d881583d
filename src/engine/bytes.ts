/** Work on short runs of bytes, four at a time. For a value of a few words, a native call costs more than the loop. */

/** From this length on, a native call copies sooner. */
const LEAST_NATIVE_COPY = 256;

export function copyBytes(source: DataView, from: number, target: DataView, to: number, length: number): void {
  if (length < 4) {
    for (let at = 0; at < length; at++) target.setUint8(to + at, source.getUint8(from + at));
  } else if (length < LEAST_NATIVE_COPY) {
    const last = length - 4;
    for (let at = 0; at < last; at += 4) target.setInt32(to + at, source.getInt32(from + at, true), true);
    target.setInt32(to + last, source.getInt32(from + last, true), true);
  } else copyNatively(source, from, target, to, length);
}

/** The same for UTF-8, eight bytes at a time. No eight bytes of it spell a NaN, the one double whose bits might change. */
export function copyText(source: DataView, from: number, target: DataView, to: number, length: number): void {
  if (length < 8 || length >= LEAST_NATIVE_COPY) copyBytes(source, from, target, to, length);
  else {
    const last = length - 8;
    for (let at = 0; at < last; at += 8) target.setFloat64(to + at, source.getFloat64(from + at, true), true);
    target.setFloat64(to + last, source.getFloat64(from + last, true), true);
  }
}

function copyNatively(source: DataView, from: number, target: DataView, to: number, length: number): void {
  const bytes = new Uint8Array(source.buffer, source.byteOffset + from, length);
  new Uint8Array(target.buffer, target.byteOffset, target.byteLength).set(bytes, to);
}

/** Negative if the left bytes sort first, and zero if they are the same. */
export function compareBytes(left: DataView, leftAt: number, right: DataView, rightAt: number, length: number): number {
  let at = 0;
  while (at + 4 <= length && left.getInt32(leftAt + at, true) === right.getInt32(rightAt + at, true)) at += 4;
  if (at + 4 <= length) return left.getUint32(leftAt + at) < right.getUint32(rightAt + at) ? -1 : 1;
  for (; at < length; at++) {
    const difference = left.getUint8(leftAt + at) - right.getUint8(rightAt + at);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** The same for two values that each follow their 4-byte length. */
export function compareItems(left: DataView, leftAt: number, right: DataView, rightAt: number): number {
  const leftLength = left.getInt32(leftAt, true);
  const rightLength = right.getInt32(rightAt, true);
  return (
    compareBytes(left, leftAt + 4, right, rightAt + 4, Math.min(leftLength, rightLength)) || leftLength - rightLength
  );
}

/** Bytes that are added to at their end. The room past `length` holds whatever was there before. */
export class GrowingBytes {
  buffer: Buffer;
  view: DataView;
  length: number;

  /** Starts out with this many bytes, which are not set. */
  constructor(length = 0, room = 0) {
    this.buffer = Buffer.allocUnsafe(length + room);
    this.view = new DataView(this.buffer.buffer, this.buffer.byteOffset, this.buffer.length);
    this.length = length;
  }

  /** Makes room for this many more. `buffer` and `view` may then be new. */
  reserve(more: number): void {
    const needed = this.length + more;
    if (needed <= this.buffer.length) return;
    // Room that is never written takes no memory, so growing in long steps only saves copies.
    const larger = Buffer.allocUnsafe(Math.max(needed, this.buffer.length * (needed < 2 ** 22 ? 4 : 2)));
    larger.set(this.filled());
    this.buffer = larger;
    this.view = new DataView(larger.buffer, larger.byteOffset, larger.length);
  }

  /** Forgets what it held. The bytes are not set. */
  resize(length: number): void {
    this.length = 0;
    this.reserve(length);
    this.length = length;
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  filled(): Buffer {
    return this.buffer.subarray(0, this.length);
  }
}
