/** Parquet's page headers and footer. The ids and codes are those of parquet.thrift. */

import { bytesOf } from "../engine/column.ts";
import type { DataType } from "../schema/types.ts";
import { type Bounds, numberOf } from "./bounds.ts";
import { ThriftWriter } from "./thrift.ts";
import { storedWidth } from "./values.ts";

export interface ParquetColumn {
  /** In UTF-8. */
  readonly name: Uint8Array;
  readonly type: DataType;
  readonly fieldId: number | undefined;
}

/** Where one column lies in the file, and what it holds. */
export interface ColumnChunk {
  readonly start: number;
  /** Past `start` if a dictionary comes first. */
  readonly dataAt: number;
  /** Before and after compression, with the pages' headers. */
  readonly size: number;
  readonly storedSize: number;
  readonly isCompressed: boolean;
  readonly nullCount: number;
  readonly bounds: Bounds | undefined;
}

export const MAGIC = Buffer.from("PAR1");
const ROOT_NAME = Buffer.from("schema");
/** Some readers ignore statistics unless this has the form "<name> version <version>". */
const CREATED_BY = Buffer.from("lakegate version 1.0.0");
const [BOOLEAN, INT32, INT64, FLOAT, DOUBLE, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY] = [0, 1, 2, 4, 5, 6, 7];
const [DATA_PAGE, DICTIONARY_PAGE] = [0, 2];
const [PLAIN, PLAIN_DICTIONARY, RLE] = [0, 2, 3];
const [UNCOMPRESSED, SNAPPY] = [0, 1];
const OPTIONAL = 1;
/** Parquet's older annotations. A time without a zone has none, since they would say that it is in UTC. */
const CONVERTED_TYPES: Partial<Record<DataType["kind"], number>> = {
  string: 0,
  decimal: 5,
  date: 6,
  timestamp: 10,
  byte: 15,
  short: 16,
};
const LONGEST_BOUND = 256;
/** About what a page's header, and a column's entries in the footer, take. */
const [HEADER_BYTES, COLUMN_BYTES] = [40, 160];

export function encodePageHeader(
  kind: "dictionary" | "codes" | "plain",
  valueCount: number,
  size: number,
  storedSize: number,
): Buffer {
  const out = new ThriftWriter(HEADER_BYTES);
  const isData = kind !== "dictionary";
  out.message(() => {
    out.i32(1, isData ? DATA_PAGE : DICTIONARY_PAGE);
    out.i32(2, size);
    out.i32(3, storedSize);
    out.struct(isData ? 5 : 7, () => {
      out.i32(1, valueCount);
      out.i32(2, kind === "plain" ? PLAIN : PLAIN_DICTIONARY);
      if (isData) for (const levels of [3, 4]) out.i32(levels, RLE);
    });
  });
  return out.bytes();
}

/** All that follows the row group. */
export function encodeFooter(
  columns: readonly ParquetColumn[],
  chunks: readonly ColumnChunk[],
  rowCount: number,
): Buffer {
  const out = new ThriftWriter(COLUMN_BYTES * columns.length);
  out.message(() => {
    out.i32(1, 1);
    out.structs(2, [undefined, ...columns], (column) => {
      if (column) return writeSchemaElement(out, column);
      out.binary(4, ROOT_NAME);
      out.i32(5, columns.length);
    });
    out.i64(3, rowCount);
    out.structs(4, [chunks], () => writeRowGroup(out, columns, chunks, rowCount));
    out.binary(6, CREATED_BY);
    // Each column's bounds follow the order of its type.
    out.structs(7, columns, () => out.struct(1));
  });
  const footerSize = Buffer.allocUnsafe(4);
  footerSize.writeUInt32LE(out.length);
  out.raw(footerSize);
  out.raw(MAGIC);
  return out.bytes();
}

function writeSchemaElement(out: ThriftWriter, { name, type, fieldId }: ParquetColumn): void {
  const physical = physicalType(type);
  out.i32(1, physical);
  if (physical === FIXED_LEN_BYTE_ARRAY) out.i32(2, storedWidth(type));
  out.i32(3, OPTIONAL);
  out.binary(4, name);
  out.i32(6, CONVERTED_TYPES[type.kind]);
  if (type.kind === "decimal") {
    out.i32(7, type.scale);
    out.i32(8, type.precision);
  }
  out.i32(9, fieldId);
  if (type.kind !== "timestamp" && type.kind !== "timestamp_ntz") return;
  // The logical type is a timestamp, in UTC or not, whose unit is microseconds.
  out.struct(10, () =>
    out.struct(8, () => {
      out.boolean(1, type.kind === "timestamp");
      out.struct(2, () => out.struct(2));
    }),
  );
}

function writeRowGroup(
  out: ThriftWriter,
  columns: readonly ParquetColumn[],
  chunks: readonly ColumnChunk[],
  rowCount: number,
): void {
  const total = (key: "size" | "storedSize"): number => chunks.reduce((sum, chunk) => sum + chunk[key], 0);
  out.structs(1, chunks, (chunk, index) => {
    const { name, type } = columns[index] as ParquetColumn;
    const hasDictionary = chunk.dataAt > chunk.start;
    out.i64(2, 0);
    out.struct(3, () => {
      out.i32(1, physicalType(type));
      out.i32s(2, [hasDictionary ? PLAIN_DICTIONARY : PLAIN, RLE]);
      out.binaries(3, [name]);
      out.i32(4, chunk.isCompressed ? SNAPPY : UNCOMPRESSED);
      out.i64(5, rowCount);
      out.i64(6, chunk.size);
      out.i64(7, chunk.storedSize);
      out.i64(9, chunk.dataAt);
      if (hasDictionary) out.i64(11, chunk.start);
      out.struct(12, () => writeStatistics(out, type, chunk));
    });
  });
  out.i64(2, total("size"));
  out.i64(3, rowCount);
  out.i64(5, MAGIC.length);
  out.i64(6, total("storedSize"));
}

function writeStatistics(out: ThriftWriter, type: DataType, { nullCount, bounds }: ColumnChunk): void {
  out.i64(3, nullCount);
  if (!bounds || Math.max(bounds.min.length, bounds.max.length) > LONGEST_BOUND) return;
  out.binary(5, statistic(bounds.max, type, 0));
  out.binary(6, statistic(bounds.min, type, -0));
}

/** A boolean is one byte, and bounds take in both zeros. */
function statistic(bound: Buffer, type: DataType, zero: number): Uint8Array {
  if (type.kind === "boolean") return bound.subarray(0, 1);
  if ((type.kind !== "float" && type.kind !== "double") || numberOf(bound, type) !== 0) return bound;
  return bytesOf(type.kind === "float" ? Float32Array.of(zero) : Float64Array.of(zero));
}

function physicalType(type: DataType): number {
  switch (type.kind) {
    case "boolean":
      return BOOLEAN;
    case "float":
      return FLOAT;
    case "double":
      return DOUBLE;
    case "string":
    case "binary":
      return BYTE_ARRAY;
    default: {
      const width = storedWidth(type);
      return width === 4 ? INT32 : width === 8 ? INT64 : FIXED_LEN_BYTE_ARRAY;
    }
  }
}
