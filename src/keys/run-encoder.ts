/** Lays entries out as a run's file, whose form `run.ts` describes. */

import { crc32 } from "node:zlib";
import { GrowingBytes } from "../engine/bytes.ts";
import { viewOf } from "../engine/column.ts";
import type { EntryLayout } from "./entries.ts";
import { bucketBitsFor, bucketOf, encodeDirectory, IN_MEMORY_BYTES, type Run } from "./run.ts";

export class RunEncoder {
  mayRepeat = false;
  readonly #layout: EntryLayout;
  readonly #entries: number;
  readonly #directory: Pick<Run, "bucketBits" | "offsets" | "checksums" | "covers">;
  /** The bucket being filled. */
  #bucket = 0;
  /** The last entry's `high`, as two words. */
  #last = [-1, -1];
  #directoryAt = 0;
  #size = 0;
  /** Filled in turn: fresh memory for each block would make Node collect its whole heap every few. */
  #block: GrowingBytes;
  #otherBlock = new GrowingBytes();

  constructor(layout: EntryLayout, entries: number, covers: readonly string[]) {
    const bucketBits = bucketBitsFor(entries);
    const buckets = 2 ** bucketBits;
    this.#layout = layout;
    this.#block = new GrowingBytes(
      0,
      Math.min(2 * IN_MEMORY_BYTES, entries * layout.leastSize + 12 * buckets + 128 * covers.length),
    );
    this.#entries = entries;
    this.#directory = {
      bucketBits,
      covers,
      offsets: new Float64Array(buckets + 1),
      checksums: new Uint32Array(buckets),
    };
  }

  /** The file's bytes, each block valid until the next has been taken. A run that is kept in memory is one block. */
  async *blocks(sorted: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const some of sorted) {
      this.#add(some);
      if (this.#block.length <= IN_MEMORY_BYTES) continue;
      yield this.#block.filled();
      [this.#block, this.#otherBlock] = [this.#otherBlock, this.#block];
      this.#block.length = 0;
    }
    this.#directory.offsets.fill(this.#directoryAt, this.#bucket + 1);
    const directory = encodeDirectory(this.#directory);
    this.#size = this.#directoryAt + directory.length;
    this.#block.append(directory);
    yield this.#block.filled();
  }

  run(path: string): Run {
    const file = { path, size: this.#size, entries: this.#entries, directoryAt: this.#directoryAt };
    const { buffer, length } = this.#block;
    // The cache counts a run by its size, so it must not keep much more memory alive.
    const kept = (): Buffer =>
      buffer.length > 1.25 * length ? Buffer.from(this.#block.filled()) : this.#block.filled();
    return { ...this.#directory, file, buckets: file.size <= IN_MEMORY_BYTES ? viewOf(kept()) : undefined };
  }

  #add(bytes: Uint8Array): void {
    const { bucketBits, offsets, checksums } = this.#directory;
    this.#block.append(bytes);
    const view = viewOf(bytes);
    let summedTo = 0;
    const sumTo = (end: number): void => {
      if (end > summedTo) checksums[this.#bucket] = crc32(bytes.subarray(summedTo, end), checksums[this.#bucket]);
      summedTo = end;
    };
    let [lastLower, lastUpper] = this.#last as [number, number];
    for (let start = 0; start < bytes.length; start = this.#layout.endOf(view, start)) {
      const lower = view.getInt32(start, true);
      const upper = view.getInt32(start + 4, true);
      if (upper === lastUpper && lower === lastLower) this.mayRepeat = true;
      lastLower = lower;
      lastUpper = upper;
      const bucket = bucketOf(upper, bucketBits);
      if (bucket === this.#bucket) continue;
      sumTo(start);
      offsets.fill(this.#directoryAt + start, this.#bucket + 1, bucket + 1);
      this.#bucket = bucket;
    }
    sumTo(bytes.length);
    this.#last = [lastLower, lastUpper];
    this.#directoryAt += bytes.length;
  }
}
