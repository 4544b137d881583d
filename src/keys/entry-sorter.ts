/**
 * Sorts entries sooner than the engine does, because digests are spread evenly: their first bits cut the entries into
 * shards that each fit in the processor's cache.
 */

import { join } from "node:path";
import { compareBytes, copyBytes, GrowingBytes } from "../engine/bytes.ts";
import { CHUNK_ROWS, viewOf } from "../engine/column.ts";
import { engineMemory } from "../engine/duckdb/instance.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";
import { LakegateError } from "../errors.ts";
import { onDisk, writePieces } from "../store/disk.ts";
import { readFileRanges, totalLength } from "../store/ranges.ts";
import type { ByteRange } from "../store/store.ts";
import { type EntryLayout, type EntryRows, hasSameDigest } from "./entries.ts";
import { bucketOf } from "./run.ts";

const SHARD_ENTRIES = 24_576;
const MOST_SHARD_BITS = 12;
/** Entries wait in memory up to this share of the engine's limit, and this size. The rest go to a temporary file. */
const [MEMORY_SHARE, MOST_MEMORY_BYTES] = [1 / 5, 512 * 2 ** 20];
/** A shard is larger only with long carried values, a value that is in a great many rows, or billions of rows. */
const MOST_SHARD_BYTES = 16 * 2 ** 20;
const MOST_INSERTED = 8;

export class EntrySorter {
  readonly #session: Session;
  readonly layout: EntryLayout;
  readonly #shardBits: number;
  readonly #mostRoom: number;
  /** Each shard has an equal part of the memory, of `#room` bytes, which it has filled up to its cursor. */
  #memory: Buffer;
  #room: number;
  #cursors: Int32Array;
  readonly #places = new Int32Array(CHUNK_ROWS);
  #spillPath: string | undefined;
  /** For each time that entries went to that file, where each shard's start, and where the last end. */
  readonly #segments: Float64Array[] = [];
  #gaveUp = false;
  /** How many have been sorted where they lie, if all are in memory. */
  #shardsInOrder = 0;

  constructor(session: Session, layout: EntryLayout, expectedCount: number) {
    this.#session = session;
    this.layout = layout;
    this.#shardBits = Math.min(MOST_SHARD_BITS, bitsFor(expectedCount / SHARD_ENTRIES));
    const shards = 2 ** this.#shardBits;
    this.#mostRoom = Math.floor(Math.min(MEMORY_SHARE * engineMemory(), MOST_MEMORY_BYTES) / shards);
    this.#room = Math.min(this.#mostRoom, Math.ceil((1.05 * expectedCount * layout.leastSize) / shards));
    this.#memory = Buffer.allocUnsafe(shards * this.#room);
    this.#cursors = new Int32Array(shards).map((_, shard) => shard * this.#room);
  }

  /** If not, sorting a shard would hold too much memory, and the event loop for too long. */
  get canSort(): boolean {
    const sizeOf = (shard: number): number => this.#waiting(shard).length + totalLength(this.#spilled(shard));
    return !this.#gaveUp && this.#cursors.every((_, shard) => sizeOf(shard) <= MOST_SHARD_BYTES);
  }

  async add(entries: EntryRows): Promise<void> {
    while (!this.#gaveUp) {
      const cursors = this.#cursors.slice();
      this.layout.allot(entries, cursors, this.#places);
      if (cursors.every((cursor, shard) => cursor <= (shard + 1) * this.#room)) {
        this.layout.encode(entries, viewOf(this.#memory), this.#places);
        this.#cursors = cursors;
        return;
      }
      if (this.#room < this.#mostRoom) await this.#grow();
      else if (this.#cursors.some((cursor, shard) => cursor > shard * this.#room)) await this.#spill();
      else this.#gaveUp = true;
    }
  }

  /** All the entries by their digests, in pieces that are each valid until the next. It can be read again, but not added to. */
  async *sorted(): AsyncGenerator<Uint8Array> {
    const [unsorted, sorted, work] = [new GrowingBytes(), new GrowingBytes(), new GrowingBytes()];
    const pace = pacer();
    for (let shard = 0; shard < this.#cursors.length; shard++) {
      const entries = this.#spillPath ? await this.#readBack(this.#spillPath, shard, unsorted) : this.#waiting(shard);
      if (this.#spillPath || shard === this.#shardsInOrder) {
        sortShard(viewOf(entries), this.layout, this.#shardBits, sorted, work);
        entries.set(sorted.filled());
        this.#shardsInOrder++;
      }
      yield entries;
      await pace();
      this.#session.assertLive();
    }
  }

  #spilled(shard: number): ByteRange[] {
    return this.#segments.map((starts) => ({ start: starts[shard] as number, end: starts[shard + 1] as number }));
  }

  #waiting(shard: number): Buffer {
    return this.#memory.subarray(shard * this.#room, this.#cursors[shard]);
  }

  async #grow(): Promise<void> {
    const room = Math.min(this.#mostRoom, 2 * this.#room + this.layout.leastSize);
    const memory = Buffer.allocUnsafe(this.#cursors.length * room);
    const cursors = new Int32Array(this.#cursors.length);
    const pace = pacer();
    for (let shard = 0; shard < cursors.length; shard++) {
      cursors[shard] = shard * room + this.#waiting(shard).copy(memory, shard * room);
      await pace();
    }
    [this.#memory, this.#room, this.#cursors] = [memory, room, cursors];
  }

  async #spill(): Promise<void> {
    this.#spillPath ??= join(await this.#session.folder(), "entries");
    const pieces = Array.from(this.#cursors, (_, shard) => this.#waiting(shard));
    const starts = [this.#segments.at(-1)?.at(-1) ?? 0];
    for (const [shard, { length }] of pieces.entries()) starts.push((starts[shard] as number) + length);
    await writePieces(this.#spillPath, pieces, "a");
    this.#segments.push(Float64Array.from(starts));
    this.#cursors = this.#cursors.map((_, shard) => shard * this.#room);
  }

  async #readBack(path: string, shard: number, target: GrowingBytes): Promise<Buffer> {
    const ranges = this.#spilled(shard);
    target.resize(totalLength(ranges));
    if (!(await onDisk(`read ${path}`, () => readFileRanges(path, ranges, target.filled())))) {
      throw new LakegateError("system", `The temporary file ${path} was removed or cut short while in use. Try again.`);
    }
    target.append(this.#waiting(shard));
    return target.filled();
  }
}

/** Counts the entries into about as many bins as there are entries, and then orders the few that share one. */
function sortShard(
  view: DataView,
  layout: EntryLayout,
  shardBits: number,
  target: GrowingBytes,
  work: GrowingBytes,
): void {
  const length = view.byteLength;
  const most = Math.floor(length / layout.leastSize);
  const binBits = Math.min(31 - shardBits, bitsFor(most));
  const [bits, bins] = [shardBits + binBits, 1 << binBits];
  work.resize(4 * (bins + 1 + most));
  const words = new Int32Array(work.buffer.buffer, work.buffer.byteOffset, bins + 1 + most);
  const [cursors, order] = [words.subarray(0, bins + 1).fill(0), words.subarray(bins + 1)];
  for (let at = 0; at < length; at = layout.endOf(view, at)) {
    const next = (bucketOf(view.getInt32(at + 4, true), bits) & (bins - 1)) + 1;
    cursors[next] = (cursors[next] as number) + 1;
  }
  for (let bin = 1; bin <= bins; bin++) cursors[bin] = (cursors[bin] as number) + (cursors[bin - 1] as number);
  for (let at = 0; at < length; at = layout.endOf(view, at)) {
    const bin = bucketOf(view.getInt32(at + 4, true), bits) & (bins - 1);
    order[cursors[bin] as number] = at;
    cursors[bin] = (cursors[bin] as number) + 1;
  }
  for (let bin = 0, start = 0; bin < bins; start = cursors[bin++] as number) {
    if ((cursors[bin] as number) - start > 1) sortBin(view, order, start, cursors[bin] as number);
  }
  target.resize(length);
  for (let index = 0, to = 0; to < length; index++) {
    const at = order[index] as number;
    const size = layout.endOf(view, at) - at;
    copyBytes(view, at, target.view, to, size);
    to += size;
  }
}

function sortBin(view: DataView, order: Int32Array, start: number, end: number): void {
  if (end - start > MOST_INSERTED) {
    // So many are nearly always those of one value.
    const bin = order.subarray(start, end);
    if (bin.some((at) => !hasSameDigest(view, at, view, bin[0] as number)))
      bin.sort((one, other) => compareDigests(view, one, other));
    return;
  }
  for (let index = start + 1; index < end; index++) {
    const at = order[index] as number;
    let to = index;
    for (; to > start && compareDigests(view, order[to - 1] as number, at) > 0; to--)
      order[to] = order[to - 1] as number;
    order[to] = at;
  }
}

/** By `high`, as a run must be. `low` then brings together the entries of one value. */
function compareDigests(view: DataView, one: number, other: number): number {
  return (
    view.getInt32(one + 4, true) - view.getInt32(other + 4, true) ||
    Math.sign(view.getUint32(one, true) - view.getUint32(other, true)) ||
    compareBytes(view, one + 8, view, other + 8, 8)
  );
}

function bitsFor(count: number): number {
  return Math.max(0, Math.ceil(Math.log2(count)));
}
