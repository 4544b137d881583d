/** Runs of one column's values in plain memory: what objects and Arrow become on their way to and from the engine. */

import { LakegateError } from "../errors.ts";
import { type DataType, field, type Schema } from "../schema/types.ts";
import { copyBytes } from "./bytes.ts";

/** The most rows that the engine takes or gives at a time. */
export const CHUNK_ROWS = 2048;

/** How deep arrays, maps and structs may nest in input. */
export const MAX_DEPTH = 32;

export type Column = FixedColumn | VariableColumn | ListColumn | StructColumn;

interface Slots {
  /** One byte for each value: 0 where it is NULL, else 1. */
  readonly present: Uint8Array;
}

/** Little-endian numbers, `widthOf` bytes each: dates in days, timestamps in microseconds, decimals unscaled. */
export interface FixedColumn extends Slots {
  readonly layout: "fixed";
  readonly bytes: Uint8Array;
}

/** Text or binary values. Text may also be given as its UTF-8 bytes. */
export interface VariableColumn extends Slots {
  readonly layout: "variable";
  readonly items: readonly (string | Uint8Array | undefined)[];
}

/** Arrays, or maps as arrays of key and value. Value `i` is the child's from `offsets[i]` up to `offsets[i + 1]`. */
export interface ListColumn extends Slots {
  readonly layout: "list";
  readonly offsets: Int32Array;
  readonly child: Column;
}

/** Where the struct is NULL, so is each of its members. */
export interface StructColumn extends Slots {
  readonly layout: "struct";
  readonly members: readonly Column[];
}

/** At most CHUNK_ROWS rows. */
export interface Chunk {
  readonly rowCount: number;
  readonly columns: readonly Column[];
}

/** Text or binary values that lie end to end: value `i` is the bytes from `offsets[i]` up to `offsets[i + 1]`. */
export interface PackedColumn extends Slots {
  readonly layout: "packed";
  readonly offsets: Int32Array;
  readonly bytes: Uint8Array;
}

/** Text or binary values that lie anywhere in one piece of memory. A NULL has the length 0. */
export interface SlicedColumn extends Slots {
  readonly layout: "sliced";
  readonly view: DataView;
  readonly starts: Int32Array;
  readonly lengths: Int32Array;
}

/** Values without nesting, with no string or array made for each. */
export type RawColumn = FixedColumn | SlicedColumn;

/** Its memory is used again for the next one. */
export interface BorrowedChunk {
  readonly rowCount: number;
  readonly columns: readonly RawColumn[];
}

/** A chunk on its way to the engine or to Arrow, which take packed values much faster than single ones. */
export interface InputChunk {
  readonly rowCount: number;
  readonly columns: readonly (Column | PackedColumn)[];
}

/** A copy that lasts. */
export function pack({ present, view, starts, lengths }: SlicedColumn): PackedColumn {
  const offsets = new Int32Array(present.length + 1);
  for (let row = 0; row < present.length; row++) offsets[row + 1] = (offsets[row] as number) + (lengths[row] as number);
  const bytes = new Uint8Array(offsets[present.length] as number);
  const target = viewOf(bytes);
  for (let row = 0; row < present.length; row++) {
    copyBytes(view, starts[row] as number, target, offsets[row] as number, lengths[row] as number);
  }
  return { layout: "packed", present, offsets, bytes };
}

/** The bytes that one value of a fixed-width type takes. */
export function widthOf(type: DataType): number {
  switch (type.kind) {
    case "boolean":
    case "byte":
      return 1;
    case "short":
      return 2;
    case "integer":
    case "float":
    case "date":
    case "void":
      return 4;
    case "decimal":
      return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    default:
      return 8;
  }
}

/** The type of a list column's child. */
export function elementOf(type: DataType): DataType {
  if (type.kind === "map") return { kind: "struct", fields: [field("key", type.key), field("value", type.value)] };
  return type.kind === "array" ? type.element : { kind: "void" };
}

/** The fields of a struct column's members. */
export function membersOf(type: DataType): Schema {
  return type.kind === "struct" ? type.fields : [];
}

export function nullColumn(length: number): FixedColumn {
  return { layout: "fixed", present: new Uint8Array(length), bytes: new Uint8Array(length * 4) };
}

export function viewOf(bytes: ArrayBufferView): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The signed integer in a slot of 2, 4, 8, 16 or 32 bytes. */
export function getInteger(view: DataView, index: number, width: number): bigint {
  const start = index * width;
  if (width === 2) return BigInt(view.getInt16(start, true));
  if (width === 4) return BigInt(view.getInt32(start, true));
  let value = view.getBigInt64(start + width - 8, true);
  for (let at = start + width - 16; at >= start; at -= 8) value = (value << 64n) | view.getBigUint64(at, true);
  return value;
}

export function setInteger(view: DataView, index: number, width: number, value: bigint): void {
  const start = index * width;
  if (width === 2) view.setInt16(start, Number(value), true);
  else if (width === 4) view.setInt32(start, Number(value), true);
  else view.setBigInt64(start, value, true);
  if (width === 16) view.setBigInt64(start + 8, value >> 64n, true);
}

/** Which slots of some other memory to take, in order. A negative position stands for NULL. */
export type Positions = Int32Array;

export function range(start: number, length: number): Positions {
  const positions = new Int32Array(length);
  for (let index = 0; index < length; index++) positions[index] = start + index;
  return positions;
}

export function presence(positions: Positions): Uint8Array {
  const present = new Uint8Array(positions.length);
  for (let index = 0; index < positions.length; index++) present[index] = (positions[index] ?? -1) < 0 ? 0 : 1;
  return present;
}

/** The positions, with NULL in place of each whose bit is clear. */
export function masked(positions: Positions, bitmap: Uint8Array, bitOffset: number): Positions {
  return positions.map((position) => (position >= 0 && bitAt(bitmap, bitOffset + position) ? position : -1));
}

export function bitAt(bitmap: Uint8Array, index: number): number {
  return ((bitmap[index >> 3] ?? 0) >> (index & 7)) & 1;
}

/** One bit for each byte, padded to whole 64-bit words, as both DuckDB and Arrow want it. */
export function packBits(flags: Uint8Array): Uint8Array<ArrayBuffer> {
  const bitmap = new Uint8Array(Math.ceil(flags.length / 64) * 8);
  for (let index = 0; index < flags.length; index++) {
    if (flags[index]) bitmap[index >> 3] = (bitmap[index >> 3] ?? 0) | (1 << (index & 7));
  }
  return bitmap;
}

/** Copies the slots at these positions. NULLs become zeros. */
export function gather(source: Uint8Array, width: number, positions: Positions): Uint8Array {
  const bytes = new Uint8Array(positions.length * width);
  for (let index = 0; index < positions.length; ) {
    const first = positions[index] ?? -1;
    let run = 1;
    if (first >= 0) {
      while (positions[index + run] === first + run) run++;
      bytes.set(source.subarray(first * width, (first + run) * width), index * width);
    }
    index += run;
  }
  return bytes;
}

/** Lays the lists at these positions end to end: their new offsets, and the positions of their elements. */
export function gatherLists(
  positions: Positions,
  startOf: (position: number) => number,
  lengthOf: (position: number) => number,
): { offsets: Int32Array; elements: Positions } {
  const offsets = new Int32Array(positions.length + 1);
  let total = 0;
  positions.forEach((position, index) => {
    if (position >= 0) total += lengthOf(position);
    offsets[index + 1] = total;
  });
  const elements = new Int32Array(total);
  positions.forEach((position, index) => {
    if (position < 0) return;
    const end = offsets[index + 1] ?? 0;
    for (let at = offsets[index] ?? 0, next = startOf(position); at < end; at++) elements[at] = next++;
  });
  return { offsets, elements };
}

/** Refuses maps with a NULL or repeated key, which the engine would take without looking. */
export function checkMapKeys(map: ListColumn, name: string): void {
  const keys = map.child.layout === "struct" ? map.child.members[0] : undefined;
  if (!keys) return;
  if (keys.present.includes(0)) {
    throw new LakegateError("invalid", `A map in column ${name} has a null key. Remove that entry.`);
  }
  for (let index = 0; index < map.present.length; index++) {
    const [start = 0, end = 0] = map.offsets.subarray(index, index + 2);
    const seen = new Set<string>();
    for (let at = start; at < end; at++) seen.add(identityOf(keys, at));
    if (seen.size < end - start) {
      throw new LakegateError("invalid", `A map in column ${name} has the same key twice. Keep one of the entries.`);
    }
  }
}

/** Text that two values of a column share only if they are the same. */
function identityOf(column: Column, index: number): string {
  if (!column.present[index]) return "null";
  switch (column.layout) {
    case "fixed": {
      const width = column.bytes.length / column.present.length;
      return column.bytes.subarray(index * width, (index + 1) * width).join(".");
    }
    case "variable": {
      const item = column.items[index] ?? "";
      return typeof item === "string" ? JSON.stringify(item) : `x${item.join(".")}`;
    }
    case "list": {
      const [start = 0, end = 0] = column.offsets.subarray(index, index + 2);
      return `[${Array.from(range(start, end - start), (at) => identityOf(column.child, at))}]`;
    }
    case "struct":
      return `{${column.members.map((member) => identityOf(member, index))}}`;
  }
}
