/** The one place that touches the memory of DuckDB's vectors. The bindings' wrappers cost a call for every value. */

import type * as Bindings from "@duckdb/node-bindings";
import { LakegateError } from "../../errors.ts";
import { formatType } from "../../schema/ddl.ts";
import type { DataType } from "../../schema/types.ts";
import { GrowingBytes } from "../bytes.ts";
import {
  bytesOf,
  CHUNK_ROWS,
  type Column,
  elementOf,
  gather,
  gatherLists,
  masked,
  nullColumn,
  type PackedColumn,
  type Positions,
  packBits,
  presence,
  type RawColumn,
  range,
  type SlicedColumn,
  type VariableColumn,
  viewOf,
  widthOf,
} from "../column.ts";
import { native } from "./instance.ts";
import { isStoredAs } from "./types.ts";

/** A string's slot is its length, then either its bytes, if they fit, or a prefix and a pointer. */
const STRING_SLOT = 16;
const INLINE_BYTES = 12;
/** A list's slot is an offset and a length, of 64 bits each. */
const LIST_SLOT = 16;
/** The most bytes between two values that are copied together. Less than a page, so the gap is mapped memory too. */
const SPAN_GAP = 256;
/** What 32-bit offsets can reach, with room for the gaps. */
const MOST_RAW_BYTES = 2 ** 31 - 2 ** 21;
const EVERY_ROW = range(0, CHUNK_ROWS);
const NO_NULLS = new Uint8Array(CHUNK_ROWS).fill(1);

/** The memory of the values, among those from `first` up to `end`, that are too long for their slots. */
interface Span {
  readonly first: number;
  readonly end: number;
  readonly bytes: Buffer;
  /** The low 32 bits of its address. */
  readonly address: number;
}

/** Fills a fresh vector, whose type must be the one that the column was laid out for. */
export function writeVector(vector: Bindings.Vector, column: Column | PackedColumn): void {
  const duckdb = native();
  const { present } = column;
  if (present.includes(0)) {
    const bitmap = packBits(present);
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, bitmap.buffer, 0, bitmap.length);
  }
  switch (column.layout) {
    case "fixed":
      copyInto(vector, column.bytes);
      break;
    case "variable":
      writeItems(vector, column.items);
      break;
    case "packed":
      writePacked(vector, column);
      break;
    case "list": {
      const { offsets, child } = column;
      const slots = new Uint32Array((present.length * LIST_SLOT) / 4);
      for (let index = 0; index < present.length; index++) {
        slots[index * 4] = offsets[index] ?? 0;
        slots[index * 4 + 2] = (offsets[index + 1] ?? 0) - (offsets[index] ?? 0);
      }
      copyInto(vector, bytesOf(slots));
      duckdb.list_vector_reserve(vector, child.present.length);
      duckdb.list_vector_set_size(vector, child.present.length);
      writeVector(duckdb.list_vector_get_child(vector), child);
      break;
    }
    case "struct":
      for (const [index, member] of column.members.entries()) {
        writeVector(duckdb.struct_vector_get_child(vector, index), member);
      }
  }
}

function copyInto(vector: Bindings.Vector, bytes: Uint8Array): void {
  if (bytes.length > 0) {
    native().copy_data_to_vector(vector, 0, bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
  }
}

/** Short values go in together, as finished slots. Each of the others needs a call, to be given memory. */
function writeItems(vector: Bindings.Vector, items: VariableColumn["items"]): void {
  const duckdb = native();
  const slots = new Uint8Array(items.length * STRING_SLOT);
  const long: number[] = [];
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    if (item !== undefined && !inline(item, slots, index * STRING_SLOT)) long.push(index);
  }
  copyInto(vector, slots);
  for (const index of long) {
    const item = items[index] ?? "";
    if (typeof item === "string") duckdb.vector_assign_string_element(vector, index, item);
    else duckdb.vector_assign_string_element_len(vector, index, item);
  }
}

/** The vector takes all the bytes as one value, and then each slot is pointed at its own part of that. */
function writePacked(vector: Bindings.Vector, { present, offsets, bytes }: PackedColumn): void {
  const duckdb = native();
  const first = offsets[0] as number;
  const span = bytes.subarray(first, offsets[present.length]);
  const source = viewOf(span);
  const slots = new DataView(new ArrayBuffer(present.length * STRING_SLOT));
  let address: number | undefined;
  let highWord = 0;
  for (let index = 0; index < present.length; index++) {
    const slot = index * STRING_SLOT;
    const start = (offsets[index] as number) - first;
    const length = (offsets[index + 1] as number) - first - start;
    // A pointer past the value would be one into memory that is not ours.
    if (start < 0 || length < 0 || start + length > span.length) throw new RangeError("Packed offsets must rise.");
    if (!present[index]) continue;
    slots.setUint32(slot, length, true);
    if (length <= INLINE_BYTES) {
      for (let at = 0; at < length; at++) slots.setUint8(slot + 4 + at, span[start + at] as number);
      continue;
    }
    if (address === undefined) {
      duckdb.vector_assign_string_element_len(vector, index, span);
      const assigned = viewOf(duckdb.vector_get_data(vector, slot + STRING_SLOT));
      if (assigned.getUint32(slot, true) !== span.length) throw new RangeError("Packed text must be UTF-8.");
      [address, highWord] = [assigned.getUint32(slot + 8, true), assigned.getUint32(slot + 12, true)];
    }
    slots.setUint32(slot + 4, source.getUint32(start, true), true);
    slots.setUint32(slot + 8, address + start, true);
    slots.setUint32(slot + 12, address + start < 2 ** 32 ? highWord : highWord + 1, true);
  }
  copyInto(vector, bytesOf(slots));
}

function inline(item: string | Uint8Array, slots: Uint8Array, start: number): boolean {
  if (item.length > INLINE_BYTES) return false;
  if (typeof item === "string") {
    for (let at = 0; at < item.length; at++) {
      const code = item.charCodeAt(at);
      if (code > 0x7f) return false;
      slots[start + 4 + at] = code;
    }
  } else slots.set(item, start + 4);
  slots[start] = item.length;
  return true;
}

/**
 * Copies the values at these positions out of a vector of `size` slots. Other slots are left alone: under a NULL or
 * between lists they can hold stale pointers.
 */
export function readVector(vector: Bindings.Vector, size: number, type: DataType, wanted: Positions): Column {
  if (type.kind === "void") return nullColumn(wanted.length);
  const duckdb = native();
  const positions = presentPositions(vector, size, type, wanted);
  const present = presence(positions);
  const slots = (width: number): Buffer => slotsOf(vector, size, width);
  switch (type.kind) {
    case "string":
    case "binary":
      return { layout: "variable", present, items: readItems(slots(STRING_SLOT), positions, type.kind === "string") };
    case "array":
    case "map": {
      const lists = viewOf(slots(LIST_SLOT));
      const { offsets, elements } = gatherLists(
        positions,
        (position) => lists.getUint32(position * LIST_SLOT, true),
        (position) => lists.getUint32(position * LIST_SLOT + 8, true),
      );
      const childSize = duckdb.list_vector_get_size(vector);
      const child = readVector(duckdb.list_vector_get_child(vector), childSize, elementOf(type), elements);
      return { layout: "list", present, offsets, child };
    }
    case "struct": {
      const members = type.fields.map((member, index) =>
        readVector(duckdb.struct_vector_get_child(vector, index), size, member.type, positions),
      );
      return { layout: "struct", present, members };
    }
    default:
      return { layout: "fixed", present, bytes: gather(slots(widthOf(type)), widthOf(type), positions) };
  }
}

/** A vector holds more bytes than its reader would take. */
export class OversizedChunk extends Error {}

/** Reads one column of chunk after chunk into the same memory. Node collects its whole heap for every few fresh megabytes. */
export class RawReader {
  readonly #type: DataType;
  readonly #mostBytes: number;
  readonly #bytes = new GrowingBytes();
  #starts = new Int32Array();
  #lengths = new Int32Array();

  /** The type has no nesting. Past `mostBytes` in one vector, `OversizedChunk` is thrown. */
  constructor(type: DataType, mostBytes = MOST_RAW_BYTES) {
    this.#type = type;
    this.#mostBytes = mostBytes;
  }

  read(vector: Bindings.Vector, size: number): RawColumn {
    const type = this.#type;
    const all = EVERY_ROW.subarray(0, size);
    const positions = presentPositions(vector, size, type, all);
    const present = positions === all ? NO_NULLS.subarray(0, size) : presence(positions);
    if (type.kind === "string" || type.kind === "binary") {
      return { layout: "sliced", present, ...this.#slice(slotsOf(vector, size, STRING_SLOT), positions) };
    }
    const slots = slotsOf(vector, size, widthOf(type));
    return { layout: "fixed", present, bytes: positions === all ? slots : gather(slots, widthOf(type), positions) };
  }

  /** Lays the slots, which hold the short values, and then the memory of the long ones end to end. */
  #slice(slots: Buffer, positions: Positions): Pick<SlicedColumn, "view" | "starts" | "lengths"> {
    const size = positions.length;
    if (size > this.#starts.length) [this.#starts, this.#lengths] = [new Int32Array(size), new Int32Array(size)];
    const [starts, lengths, bytes] = [this.#starts, this.#lengths, this.#bytes];
    const words = new Uint32Array(slots.buffer, slots.byteOffset, 4 * size);
    const { total, longest } = measure(words, positions, starts, lengths);
    if (total > this.#mostBytes) throw new OversizedChunk();
    bytes.length = 0;
    bytes.append(slots);
    for (const span of longest > INLINE_BYTES ? spansOf(slots, positions) : []) {
      pointInto(span, bytes.length, words, starts, lengths);
      bytes.append(span.bytes);
    }
    return { view: bytes.view, starts, lengths };
  }
}

function measure(
  words: Uint32Array,
  positions: Positions,
  starts: Int32Array,
  lengths: Int32Array,
): { total: number; longest: number } {
  let [total, longest] = [0, 0];
  for (let row = 0; row < positions.length; row++) {
    const length = positions[row] === row ? (words[4 * row] as number) : 0;
    starts[row] = row * STRING_SLOT + 4;
    lengths[row] = length;
    total += length;
    if (length > longest) longest = length;
  }
  return { total, longest };
}

function pointInto(
  { first, end, address }: Span,
  copyAt: number,
  words: Uint32Array,
  starts: Int32Array,
  lengths: Int32Array,
): void {
  const shift = (copyAt - address) | 0;
  for (let row = first; row < end; row++) {
    if ((lengths[row] as number) > INLINE_BYTES) starts[row] = ((words[4 * row + 2] as number) | 0) + shift;
  }
}

/** The wanted positions, with NULL in place of each at which the vector has one. The same array if there is none. */
function presentPositions(vector: Bindings.Vector, size: number, type: DataType, wanted: Positions): Positions {
  const duckdb = native();
  if (!isStoredAs(duckdb.vector_get_column_type(vector), type)) {
    throw new LakegateError("system", `The engine gave another type where ${formatType(type)} was due. Report this.`);
  }
  const validity: Uint8Array | null = size > 0 ? duckdb.vector_get_validity(vector, Math.ceil(size / 64) * 8) : null;
  return validity?.some((byte) => byte !== 0xff) ? masked(wanted, validity, 0) : wanted;
}

/** A copy. */
function slotsOf(vector: Bindings.Vector, size: number, width: number): Buffer {
  return size > 0 ? (native().vector_get_data(vector, size * width) as Buffer) : Buffer.alloc(0);
}

function readItems(slots: Buffer, positions: Positions, asText: boolean): VariableColumn["items"] {
  const view = viewOf(slots);
  const items = new Array<string | Uint8Array | undefined>(positions.length);
  const read = (source: Buffer, from: number, length: number): string | Uint8Array =>
    asText ? source.toString("utf8", from, from + length) : new Uint8Array(source.subarray(from, from + length));
  for (let index = 0; index < positions.length; index++) {
    const slot = (positions[index] as number) * STRING_SLOT;
    const length = slot < 0 ? -1 : view.getUint32(slot, true);
    if (length >= 0 && length <= INLINE_BYTES) items[index] = read(slots, slot + 4, length);
  }
  for (const { first, end, bytes, address } of spansOf(slots, positions)) {
    for (let index = first; index < end; index++) {
      const slot = (positions[index] as number) * STRING_SLOT;
      const length = slot < 0 ? -1 : view.getUint32(slot, true);
      if (length > INLINE_BYTES) items[index] = read(bytes, view.getUint32(slot + 8, true) - address, length);
    }
  }
  return items;
}

/** Long values mostly lie side by side in memory, and one call for a whole span of them is many times quicker. */
function spansOf(slots: Buffer, positions: Positions): Span[] {
  const view = viewOf(slots);
  const spans: Span[] = [];
  for (let first = 0; first < positions.length; ) {
    let lowestSlot = (positions[first] as number) * STRING_SLOT;
    if (lowestSlot < 0 || view.getUint32(lowestSlot, true) <= INLINE_BYTES) {
      first++;
      continue;
    }
    const highWord = view.getInt32(lowestSlot + 12, true);
    let address = view.getUint32(lowestSlot + 8, true);
    let limit = address;
    let end = first;
    for (; end < positions.length; end++) {
      const slot = (positions[end] as number) * STRING_SLOT;
      const length = slot < 0 ? 0 : view.getUint32(slot, true);
      if (length <= INLINE_BYTES) continue;
      const start = view.getUint32(slot + 8, true);
      const isNear = start <= limit + SPAN_GAP && start + length >= address - SPAN_GAP;
      if (!isNear || view.getInt32(slot + 12, true) !== highWord) break;
      if (start < address) {
        address = start;
        lowestSlot = slot;
      }
      limit = Math.max(limit, start + length);
    }
    const pointer = slots.byteOffset + lowestSlot + 8;
    const bytes = native().get_data_from_pointer(slots.buffer as ArrayBuffer, pointer, limit - address) as Buffer;
    spans.push({ first, end, bytes, address });
    first = end;
  }
  return spans;
}
