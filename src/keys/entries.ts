/** An entry is a 16-byte digest, a file's number in its run, a position in that file, and the carried values. */

import { type Column, type FixedColumn, type VariableColumn, viewOf, widthOf } from "../engine/column.ts";
import type { DataType } from "../schema/types.ts";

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

export class EntryLayout {
  /** Zero for text and binary. */
  readonly #widths: readonly number[];
  /** An entry's size without its text and binary values. */
  readonly #leastSize: number;
  readonly #isFixed: boolean;

  constructor(carried: readonly DataType[]) {
    this.#widths = carried.map((type) => (type.kind === "string" || type.kind === "binary" ? 0 : widthOf(type)));
    this.#leastSize = this.#widths.reduce((size, width) => size + (width ? 1 + width : VARIABLE_HEADER), VALUES_AT);
    this.#isFixed = !this.#widths.includes(0);
  }

  /** Where the entry that starts at `at` ends. */
  endOf(bytes: DataView, at: number): number {
    if (this.#isFixed) return at + this.#leastSize;
    let end = at + VALUES_AT;
    for (const width of this.#widths) end += width ? 1 + width : VARIABLE_HEADER + bytes.getUint32(end + 1, true);
    return end;
  }

  /** Entries, end to end, from the columns high, low, file (int), position (long) and the carried ones. */
  encode(rowCount: number, columns: readonly Column[]): { bytes: Buffer; starts: Uint32Array } {
    const [high, low, file, position] = columns.slice(0, 4).map(wordsOf) as [Words, Words, Words, Words];
    const carried = columns.slice(4);
    const starts = new Uint32Array(rowCount + 1);
    for (let row = 0; row < rowCount; row++) {
      let size = this.#leastSize;
      if (!this.#isFixed) for (const column of carried) size += variableSize(column, row);
      starts[row + 1] = (starts[row] as number) + size;
    }
    const bytes = Buffer.alloc(starts[rowCount] as number);
    const view = viewOf(bytes);
    for (let row = 0; row < rowCount; row++) {
      const at = starts[row] as number;
      for (let word = 0; word < 2; word++) {
        view.setUint32(at + 4 * word, high[2 * row + word] as number, true);
        view.setUint32(at + 8 + 4 * word, low[2 * row + word] as number, true);
      }
      view.setUint32(at + FILE_AT, file[row] as number, true);
      view.setUint32(at + POSITION_AT, position[2 * row] as number, true);
    }
    const cursors = starts.map((start) => start + VALUES_AT);
    for (const [index, width] of this.#widths.entries()) {
      if (width) encodeFixed(carried[index] as FixedColumn, width, bytes, cursors);
      else encodeVariable(carried[index] as VariableColumn, bytes, cursors);
    }
    return { bytes, starts };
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

type Words = Uint32Array;

/** A column of ints or longs as 32-bit words, the low one first. */
export function wordsOf(column: Column): Words {
  const { bytes } = column as FixedColumn;
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}

function variableSize(column: Column, row: number): number {
  return column.layout === "variable" ? Buffer.byteLength(column.items[row] ?? "") : 0;
}

function encodeFixed({ present, bytes: values }: FixedColumn, width: number, bytes: Buffer, cursors: Words): void {
  for (let row = 0; row < present.length; row++) {
    const at = cursors[row] as number;
    bytes[at] = present[row] as number;
    for (let byte = 0; byte < width; byte++) bytes[at + 1 + byte] = values[row * width + byte] as number;
    cursors[row] = at + 1 + width;
  }
}

function encodeVariable({ present, items }: VariableColumn, bytes: Buffer, cursors: Words): void {
  for (let row = 0; row < present.length; row++) {
    const at = cursors[row] as number;
    const item = items[row] ?? "";
    const start = at + VARIABLE_HEADER;
    if (typeof item !== "string") bytes.set(item, start);
    const length = typeof item === "string" ? bytes.write(item, start) : item.length;
    bytes[at] = present[row] as number;
    bytes.writeUInt32LE(length, at + 1);
    cursors[row] = start + length;
  }
}
