/** One column's values for one file, gathered in Parquet's plain encoding. */

import { copyBytes, copyText, GrowingBytes } from "../engine/bytes.ts";
import {
  type FixedColumn,
  type Positions,
  type RawColumn,
  type SlicedColumn,
  viewOf,
  widthOf,
} from "../engine/column.ts";
import type { DataType } from "../schema/types.ts";

/** Values that lie end to end. With a `width` of 0, each follows its 4-byte length. */
export interface PlainRun {
  readonly view: DataView;
  readonly start: number;
  readonly end: number;
  readonly width: number;
}

/** Left free before the values, so that a page without NULLs can be made of them where they are. */
export const HEADROOM = 12;

/** Zero for text and binary. Parquet has no integer narrower than 32 bits, and booleans wait here as such integers. */
export function storedWidth(type: DataType): number {
  return type.kind === "string" || type.kind === "binary" ? 0 : Math.max(4, widthOf(type));
}

/** The size of a column's values in the plain encoding, if none were NULL. */
export function plainSize(column: RawColumn, type: DataType): number {
  const count = column.present.length;
  let size = count * (storedWidth(type) || 4);
  if (column.layout === "sliced") for (let row = 0; row < count; row++) size += column.lengths[row] as number;
  return size;
}

export class PlainValues {
  readonly type: DataType;
  readonly bytes: GrowingBytes;
  rowCount = 0;
  nullCount = 0;
  /** A set bit for each NULL. It may end before the rows do. */
  #nulls: Uint8Array | undefined;

  /** `room` is a guess at the values' size. */
  constructor(type: DataType, room: number) {
    this.bytes = new GrowingBytes(HEADROOM, room);
    this.type = type;
  }

  /** Those that are not NULL. */
  get run(): PlainRun {
    return { view: this.bytes.view, start: HEADROOM, end: this.bytes.length, width: storedWidth(this.type) };
  }

  append(column: RawColumn, rows: Positions, mayHaveNulls: boolean): void {
    const valued = mayHaveNulls ? this.#noteNulls(column.present, rows) : rows;
    if (column.layout === "sliced") appendSliced(this.bytes, column, this.type.kind === "string", valued);
    else appendFixed(this.bytes, column, widthOf(this.type), valued);
    this.rowCount += rows.length;
  }

  /** A set bit for each row that has a value. */
  presence(): Uint8Array {
    const rowsAt = (index: number): number => 0xff >> Math.max(0, 8 * (index + 1) - this.rowCount);
    return new Uint8Array(Math.ceil(this.rowCount / 8)).map((_, index) => rowsAt(index) & ~(this.#nulls?.[index] ?? 0));
  }

  /** Returns the other rows. */
  #noteNulls(present: Uint8Array, rows: Positions): Positions {
    const needed = Math.ceil((this.rowCount + rows.length) / 8);
    if (needed > (this.#nulls?.length ?? 0)) this.#nulls = Buffer.concat([this.#nulls ?? NO_BYTES], 2 * needed);
    const nulls = this.#nulls ?? NO_BYTES;
    const valued = new Int32Array(rows.length);
    let count = 0;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] as number;
      const bit = this.rowCount + index;
      if (present[row]) valued[count++] = row;
      else nulls[bit >> 3] = (nulls[bit >> 3] as number) | (1 << (bit & 7));
    }
    this.nullCount += rows.length - count;
    return valued.subarray(0, count);
  }
}

const NO_BYTES = new Uint8Array();

function appendSliced(target: GrowingBytes, column: SlicedColumn, isText: boolean, rows: Positions): void {
  const { view: source, starts, lengths } = column;
  let size = 4 * rows.length;
  for (let index = 0; index < rows.length; index++) size += lengths[rows[index] as number] as number;
  target.reserve(size);
  const { view } = target;
  let at = target.length;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] as number;
    const length = lengths[row] as number;
    view.setInt32(at, length, true);
    if (isText) copyText(source, starts[row] as number, view, at + 4, length);
    else copyBytes(source, starts[row] as number, view, at + 4, length);
    at += 4 + length;
  }
  target.length = at;
}

function appendFixed(target: GrowingBytes, { bytes }: FixedColumn, width: number, rows: Positions): void {
  const stored = Math.max(4, width);
  target.reserve(rows.length * stored);
  const { view } = target;
  const source = viewOf(bytes);
  let at = target.length;
  for (let index = 0; index < rows.length; index++, at += stored) {
    const from = (rows[index] as number) * width;
    if (width === 8) {
      view.setInt32(at, source.getInt32(from, true), true);
      view.setInt32(at + 4, source.getInt32(from + 4, true), true);
    } else if (width === 4) view.setInt32(at, source.getInt32(from, true), true);
    else if (width === 2) view.setInt32(at, source.getInt16(from, true), true);
    else if (width === 1) view.setInt32(at, source.getInt8(from), true);
    // The widest decimals are big-endian.
    else for (let byte = 0; byte < 16; byte += 4) view.setInt32(at + 12 - byte, source.getInt32(from + byte, true));
  }
  target.length = at;
}
