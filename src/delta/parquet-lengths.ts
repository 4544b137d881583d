/**
 * hyparquet believes the lengths in a file's pages, so a damaged one can make it loop for ever or fill the memory.
 * This walks the pages as it will, and tests those lengths first. Others only lead it off the end, where it throws.
 */

import type { ColumnMetaData, Compressors, FileMetaData, SchemaTree } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { getMaxDefinitionLevel, getMaxRepetitionLevel, getSchemaPath } from "hyparquet/src/schema.js";
import { readVarInt } from "hyparquet/src/thrift.js";

/** Writers pad a page's last run to a whole block of values. */
const MOST_PADDING = 1 << 16;

interface Reader {
  readonly view: DataView;
  offset: number;
}

interface Reading {
  readonly file: ArrayBuffer;
  readonly metadata: FileMetaData;
  readonly compressors?: Compressors | undefined;
  /** The top-level columns that will be read. All by default. */
  readonly columns?: readonly string[] | undefined;
}

/** Throws a plain error, as hyparquet does for the damage that it sees. */
export function assertSoundLengths({ file, metadata, compressors, columns }: Reading): void {
  for (const group of metadata.row_groups) {
    within(group.columns.length, 1, Number.POSITIVE_INFINITY);
    for (const { meta_data: chunk } of group.columns) {
      if (!chunk || (columns && !columns.includes(chunk.path_in_schema[0] ?? ""))) continue;
      const path = getSchemaPath(metadata.schema, chunk.path_in_schema);
      within(Number(group.num_rows), 0, valuesInPages(file, chunk, path, compressors));
    }
  }
}

function valuesInPages(
  file: ArrayBuffer,
  chunk: ColumnMetaData,
  path: SchemaTree[],
  compressors: Compressors | undefined,
): number {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const pages = readerOf(new Uint8Array(file).subarray(start, start + Number(chunk.total_compressed_size)));
  const expand = (bytes: Uint8Array, size: number): Reader => {
    within(size, 0, Number(chunk.total_uncompressed_size) + pages.view.byteLength);
    if (chunk.codec === "SNAPPY") skipSnappy(readerOf(bytes));
    return readerOf(decompressPage(bytes, size, chunk.codec, compressors));
  };
  let total = 0;
  while (pages.offset < pages.view.byteLength - 1) {
    const header = parquetHeader(pages);
    const { data_page_header: first, data_page_header_v2: second, uncompressed_page_size: size } = header;
    const stored = take(pages, header.compressed_page_size);
    const data = header.type === "DATA_PAGE_V2" ? second : header.type === "DATA_PAGE" ? first : undefined;
    if (!data) {
      expand(stored, size);
      continue;
    }
    const count = within(data.num_values, 0, Number(chunk.num_values) - total);
    total += count;

    // The second kind of page keeps its levels uncompressed, and their lengths in its header.
    const v2 = data === second ? second : undefined;
    const page = v2 ? readerOf(stored) : expand(stored, size);
    countAtLevel(page, getMaxRepetitionLevel(path), count, v2?.repetition_levels_byte_length);
    const present = countAtLevel(page, getMaxDefinitionLevel(path), count, v2?.definition_levels_byte_length);
    if (v2) within(v2.num_nulls, 0, count);
    const isCompressed = v2 && v2.is_compressed !== false && size !== page.offset;
    const values = isCompressed ? expand(stored.subarray(page.offset), size - page.offset) : page;
    if (present > 0) skipValues(values, data.encoding, chunk.type === "BOOLEAN", present);
  }
  return total;
}

/** Reads one kind of a page's levels, and counts those that are the highest possible. */
function countAtLevel(page: Reader, highest: number, count: number, length: number | undefined): number {
  if (highest === 0) {
    take(page, length ?? 0);
    return count;
  }
  const width = 32 - Math.clz32(highest);
  skipRuns({ ...page, offset: page.offset + (length === undefined ? 4 : 0) }, width, count);
  const levels = new Uint32Array(count);
  readRleBitPackedHybrid(page, width, levels, length);
  return levels.reduce((sum, level) => sum + Number(level === highest), 0);
}

function skipValues(values: Reader, encoding: string, isBoolean: boolean, count: number): void {
  if (encoding === "RLE" || encoding.endsWith("_DICTIONARY")) {
    const width = isBoolean ? 1 : values.view.getUint8(values.offset);
    values.offset += isBoolean ? 4 : 1;
    skipRuns(values, width, count);
  } else if (encoding === "DELTA_BINARY_PACKED") {
    assertSoundBlocks(values);
  } else if (encoding.startsWith("DELTA_")) {
    // The lengths of the values, which those of their shared prefixes come before.
    for (let lists = encoding === "DELTA_BYTE_ARRAY" ? 2 : 1; lists > 0; lists--) {
      assertSoundBlocks(values);
      const lengths = new Int32Array(count);
      deltaBinaryUnpack(values, count, lengths);
      for (const length of lengths) within(length, 0, values.view.byteLength);
    }
  }
}

/** Each run is one value repeated, or groups of eight that are packed into bits. */
function skipRuns(runs: Reader, width: number, count: number): void {
  // With no width there is one possible value, and a writer may leave the runs out.
  for (let left = count; left > 0 && (width > 0 || runs.offset < runs.view.byteLength); ) {
    const header = readVarInt(runs);
    const [isPacked, size] = [header & 1, header >>> 1];
    left -= within(isPacked ? 8 * size : size, 0, left + MOST_PADDING);
    runs.offset += isPacked ? Math.max(size * width, 1) : Math.ceil(width / 8);
  }
}

function assertSoundBlocks(values: Reader): void {
  const ahead = { ...values };
  const blockSize = within(readVarInt(ahead), 1, MOST_PADDING);
  within(readVarInt(ahead), 1, blockSize);
}

/** A literal whose length reads as negative would send the decompressor backwards. */
function skipSnappy(stream: Reader): void {
  readVarInt(stream);
  while (stream.offset < stream.view.byteLength) {
    const tag = stream.view.getUint8(stream.offset++);
    const [kind, size] = [tag & 3, tag >> 2];
    if (kind > 0) stream.offset += 1 << (kind - 1);
    else if (size < 60) stream.offset += size + 1;
    else take(stream, take(stream, size - 59).reduceRight((sum, byte) => sum * 256 + byte, 0) + 1);
  }
}

function readerOf(bytes: Uint8Array): Reader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

function take(reader: Reader, length: number): Uint8Array {
  const { view, offset } = reader;
  reader.offset += within(length, 0, view.byteLength - offset);
  return new Uint8Array(view.buffer, view.byteOffset + offset, length);
}

function within(length: number, least: number, most: number): number {
  if (Number.isInteger(length) && length >= least && length <= most) return length;
  throw new Error("a length in it is impossible");
}
