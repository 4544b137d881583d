/** An entry is a 16-byte digest, a file's number in its run, a position in that file, and the carried values. */

import { compareBytes, compareItems, copyBytes } from "../engine/bytes.ts";
import { type Column, type FixedColumn, type RawColumn, type SlicedColumn, viewOf, widthOf } from "../engine/column.ts";
import type { DataType } from "../schema/types.ts";
import type { IndexSpec } from "./index-spec.ts";
import { bucketOf } from "./run.ts";

export const FILE_AT = 16;
export const POSITION_AT = 20;
const VALUES_AT = 24;

/** Each value starts with a byte that is 0 for NULL. Text and binary go on with a 4-byte length. */
const VARIABLE_HEADER = 5;

/** Where an entry is. */
export interface Entry {
  readonly bytes: DataView;
  readonly at: number;
}

/** Entries to be, one for each row in which `high` is not NULL. */
export interface EntryRows {
  readonly high: FixedColumn;
  readonly low: FixedColumn;
  readonly files: Words;
  /** Two words for each row, as a column of longs has them. */
  readonly positions: Words;
  readonly carried: readonly RawColumn[];
}

export class EntryLayout {
  readonly #types: readonly DataType[];
  /** Zero for text and binary. */
  readonly #widths: readonly number[];
  /** An entry's size without its text and binary values. */
  readonly leastSize: number;
  readonly #isFixed: boolean;

  constructor(carried: readonly DataType[]) {
    this.#types = carried;
    this.#widths = carried.map((type) => (type.kind === "string" || type.kind === "binary" ? 0 : widthOf(type)));
    this.leastSize = this.#widths.reduce((size, width) => size + (width ? 1 + width : VARIABLE_HEADER), VALUES_AT);
    this.#isFixed = !this.#widths.includes(0);
  }

  /** Where the entry that starts at `at` ends. */
  endOf(bytes: DataView, at: number): number {
    if (this.#isFixed) return at + this.leastSize;
    let end = at + VALUES_AT;
    for (const width of this.#widths) end += width ? 1 + width : VARIABLE_HEADER + bytes.getUint32(end + 1, true);
    return end;
  }

  /** Whether the first `count` values of one entry sort no later than another's. False too if a NULL or NaN is met. */
  isNoNewer(one: Entry, other: Entry, count: number): boolean {
    let [left, right] = [one.at + VALUES_AT, other.at + VALUES_AT];
    for (let index = 0; index < count; index++) {
      if (!one.bytes.getUint8(left) || !other.bytes.getUint8(right)) return false;
      const width = this.#widths[index] as number;
      const order = compareValues(this.#types[index] as DataType, width, one.bytes, left + 1, other.bytes, right + 1);
      if (order !== 0) return order < 0;
      const size = width ? 1 + width : VARIABLE_HEADER + one.bytes.getUint32(left + 1, true);
      left += size;
      right += size;
    }
    return true;
  }

  /** Moves each row's shard on by the size of its entry, and notes in `places` where that was. */
  allot({ high, carried }: EntryRows, cursors: Int32Array, places: Int32Array): void {
    const { present } = high;
    const words = wordsOf(high);
    const shardBits = Math.log2(cursors.length) | 0;
    const sizes = places.fill(this.leastSize, 0, present.length);
    for (const column of carried) {
      if (column.layout === "fixed") continue;
      for (let row = 0; row < present.length; row++) (sizes[row] as number) += column.lengths[row] as number;
    }
    for (let row = 0; row < present.length; row++) {
      const shard = bucketOf(words[2 * row + 1] as number, shardBits);
      const at = cursors[shard] as number;
      if (present[row]) cursors[shard] = at + (sizes[row] as number);
      places[row] = present[row] ? at : -1;
    }
  }

  /** Sets every byte of the entries, at the places that were allotted. */
  encode({ high, low, files, positions, carried }: EntryRows, view: DataView, places: Int32Array): void {
    const count = high.present.length;
    const [highWords, lowWords] = [wordsOf(high), wordsOf(low)];
    for (let row = 0; row < count; row++) {
      const at = places[row] as number;
      if (at < 0) continue;
      view.setUint32(at, highWords[2 * row] as number, true);
      view.setUint32(at + 4, highWords[2 * row + 1] as number, true);
      view.setUint32(at + 8, lowWords[2 * row] as number, true);
      view.setUint32(at + 12, lowWords[2 * row + 1] as number, true);
      view.setUint32(at + FILE_AT, files[row] as number, true);
      view.setUint32(at + POSITION_AT, positions[2 * row] as number, true);
      places[row] = at + VALUES_AT;
    }
    for (const [index, column] of carried.entries()) {
      if (column.layout === "fixed") encodeFixed(column, this.#widths[index] as number, view, places);
      else encodeSliced(column, view, places);
    }
  }

  /** The carried values of some entries, as columns. */
  decode(entries: readonly Entry[]): Column[] {
    const cursors = entries.map(({ at }) => at + VALUES_AT);
    return this.#widths.map((width): Column => {
      const present = new Uint8Array(entries.length);
      const fixed = new Uint8Array(entries.length * width);
      const items: (Uint8Array | undefined)[] = [];
      for (const [row, { bytes }] of entries.entries()) {
        const at = cursors[row] as number;
        present[row] = bytes.getUint8(at);
        for (let byte = 0; byte < width; byte++) fixed[row * width + byte] = bytes.getUint8(at + 1 + byte);
        const length = width || bytes.getUint32(at + 1, true);
        const start = at + (width ? 1 : VARIABLE_HEADER);
        if (!width)
          items.push(present[row] ? new Uint8Array(bytes.buffer, bytes.byteOffset + start, length) : undefined);
        cursors[row] = start + length;
      }
      return width ? { layout: "fixed", present, bytes: fixed } : { layout: "variable", present, items };
    });
  }
}

export function hasSameDigest(one: DataView, oneAt: number, other: DataView, otherAt: number): boolean {
  return (
    one.getInt32(oneAt, true) === other.getInt32(otherAt, true) &&
    compareBytes(one, oneAt + 4, other, otherAt + 4, FILE_AT - 4) === 0
  );
}

type Words = Uint32Array;

/** A column of ints or longs as 32-bit words, the low one first. */
export function wordsOf(column: Column): Words {
  const { bytes } = column as FixedColumn;
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}

/** NaN if either is. */
function compareValues(
  { kind }: DataType,
  width: number,
  left: DataView,
  leftAt: number,
  right: DataView,
  rightAt: number,
): number {
  if (width === 0) return compareItems(left, leftAt, right, rightAt);
  if (kind === "float") return left.getFloat32(leftAt, true) - right.getFloat32(rightAt, true);
  if (kind === "double") return left.getFloat64(leftAt, true) - right.getFloat64(rightAt, true);
  let order = left.getInt8(leftAt + width - 1) - right.getInt8(rightAt + width - 1);
  for (let byte = width - 2; byte >= 0 && order === 0; byte--)
    order = left.getUint8(leftAt + byte) - right.getUint8(rightAt + byte);
  return order;
}

function encodeFixed({ present, bytes }: FixedColumn, width: number, view: DataView, places: Int32Array): void {
  const values = viewOf(bytes);
  for (let row = 0; row < present.length; row++) {
    const at = places[row] as number;
    if (at < 0) continue;
    view.setUint8(at, present[row] as number);
    copyBytes(values, row * width, view, at + 1, width);
    places[row] = at + 1 + width;
  }
}

function encodeSliced(
  { present, view: values, starts, lengths }: SlicedColumn,
  view: DataView,
  places: Int32Array,
): void {
  for (let row = 0; row < present.length; row++) {
    const at = places[row] as number;
    if (at < 0) continue;
    const length = lengths[row] as number;
    view.setUint8(at, present[row] as number);
    view.setUint32(at + 1, length, true);
    copyBytes(values, starts[row] as number, view, at + VARIABLE_HEADER, length);
    places[row] = at + VARIABLE_HEADER + length;
  }
}

export function layoutOf({ carried }: IndexSpec): EntryLayout {
  return new EntryLayout([...carried.values()].map(({ type }) => type));
}
