/** Thrift's compact protocol, as far as Parquet's page headers and footer need it. Fields go in by rising id. */

import { GrowingBytes } from "../engine/bytes.ts";

const [TRUE, FALSE, I32, I64, BINARY, LIST, STRUCT] = [1, 2, 5, 6, 8, 9, 12];

/** Collects a message's bytes. A general Thrift library takes longer over a small file's footer than all else in it. */
export class ThriftWriter {
  readonly #out: GrowingBytes;
  #lastId = 0;

  constructor(capacity: number) {
    this.#out = new GrowingBytes(0, capacity);
  }

  get length(): number {
    return this.#out.length;
  }

  bytes(): Buffer {
    return this.#out.filled();
  }

  /** Bytes that are no part of a message. */
  raw(bytes: Uint8Array): void {
    this.#out.append(bytes);
  }

  /** A struct that is not a field: a whole message, or an item of a list. */
  message(fields?: () => void): void {
    const outerId = this.#lastId;
    this.#lastId = 0;
    fields?.();
    this.#byte(0);
    this.#lastId = outerId;
  }

  struct(id: number, fields?: () => void): void {
    this.#field(id, STRUCT);
    this.message(fields);
  }

  structs<Item>(id: number, items: readonly Item[], fields: (item: Item, index: number) => void): void {
    this.#list(id, STRUCT, items.length);
    for (const [index, item] of items.entries()) this.message(() => fields(item, index));
  }

  boolean(id: number, value: boolean): void {
    this.#field(id, value ? TRUE : FALSE);
  }

  /** Left out if it is undefined. */
  i32(id: number, value: number | undefined): void {
    if (value === undefined) return;
    this.#field(id, I32);
    this.#signed(value);
  }

  i32s(id: number, values: readonly number[]): void {
    this.#list(id, I32, values.length);
    for (const value of values) this.#signed(value);
  }

  /** A file ends long before any of its numbers needs 32 bits. */
  i64(id: number, value: number): void {
    this.#field(id, I64);
    this.#signed(value);
  }

  binary(id: number, value: Uint8Array): void {
    this.#field(id, BINARY);
    this.#sized(value);
  }

  binaries(id: number, values: readonly Uint8Array[]): void {
    this.#list(id, BINARY, values.length);
    for (const value of values) this.#sized(value);
  }

  #field(id: number, type: number): void {
    this.#byte(((id - this.#lastId) << 4) | type);
    this.#lastId = id;
  }

  #list(id: number, type: number, length: number): void {
    this.#field(id, LIST);
    this.#byte((Math.min(length, 15) << 4) | type);
    if (length >= 15) this.#unsigned(length);
  }

  #sized(value: Uint8Array): void {
    this.#unsigned(value.length);
    this.raw(value);
  }

  #signed(value: number): void {
    this.#unsigned((value << 1) ^ (value >> 31));
  }

  #unsigned(value: number): void {
    const out = this.#out;
    out.reserve(5);
    out.length = writeVarint(out.buffer, out.length, value);
  }

  #byte(value: number): void {
    const out = this.#out;
    out.reserve(1);
    out.buffer[out.length++] = value;
  }
}

/** Seven bits to a byte, the lowest first. Returns where it ends. */
export function writeVarint(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value >>> 0;
  for (; rest > 0x7f; rest >>>= 7) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}
