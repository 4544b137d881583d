/** Parquet bytes as typed rows. hyparquet rounds decimals and timestamps, so it is asked only for the stored values. */

import {
  type Compressors,
  parquetMetadata,
  parquetReadObjects,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from "hyparquet";
import {
  decompressBrotli,
  decompressGzip,
  decompressLz4,
  decompressLz4Raw,
  decompressZstd,
} from "hyparquet-compressors";
import { assertSoundLengths } from "../delta/parquet-lengths.ts";
import type { View } from "../engine/alasql/run.ts";
import { MAX_DEPTH } from "../engine/column.ts";
import { LakegateError } from "../errors.ts";
import { type DataType, field, type PrimitiveKind, type Row } from "../schema/types.ts";
import { day, moment, textOf } from "../sql/alasql/cast.ts";
import { distinct, type Tuple, undecided, type Value } from "../sql/alasql/values.ts";
import { arrayOf, decimal, MAX_PRECISION, mapOf } from "../sql/types.ts";

/** A small file can stand for more values than memory holds. */
const MOST_VALUES = 20_000_000;

const CODECS: Compressors = {
  GZIP: decompressGzip,
  BROTLI: decompressBrotli,
  ZSTD: (input) => decompressZstd(input),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

interface Reader {
  readonly type: DataType;
  read(stored: never): Value;
}

export async function readParquet(bytes: Uint8Array<ArrayBuffer>): Promise<View> {
  if (![bytes.subarray(0, 4), bytes.subarray(-4)].every((magic) => textOf(magic) === "PAR1")) {
    throw new LakegateError(
      "invalid",
      "The bytes are not a whole, unencrypted Parquet file. Parse other formats first.",
    );
  }
  try {
    const metadata = parquetMetadata(bytes.buffer, { geoparquet: false });
    const chunks = metadata.row_groups.flatMap(({ columns }) => columns);
    const values = chunks.reduce((sum, chunk) => sum + Number(chunk.meta_data?.num_values), 0);
    if (!(values <= MOST_VALUES)) throw undecided(`for a Parquet file of more than ${MOST_VALUES} values`);
    const { type, read } = structReader(parquetSchema(metadata));
    assertSoundLengths({ file: bytes.buffer, metadata, compressors: CODECS });
    const stored = await parquetReadObjects({
      file: bytes.buffer,
      metadata: { ...metadata, schema: metadata.schema.map(({ converted_type, logical_type, ...bare }) => bare) },
      utf8: false,
      parsers: { timestampFromNanoseconds: (nanos: bigint) => nanos },
      compressors: CODECS,
    });
    return { schema: type.fields, rows: stored.map(read) };
  } catch (cause) {
    if (cause instanceof LakegateError) throw cause;
    throw new LakegateError("unsupported", "The Parquet file is damaged, or uses what cannot be read here.", { cause });
  }
}

function unknown({ path }: SchemaTree): LakegateError {
  return undecided(`for the Parquet column ${path.join(".")}, given how it is stored`);
}

function structReader(node: SchemaTree): { type: DataType & { kind: "struct" }; read(stored: Row): Tuple } {
  const members = node.children.map((child) => ({ name: child.element.name, ...readerOf(child) }));
  if (members.some(({ name }) => name === "__proto__")) throw unknown(node);
  return {
    type: { kind: "struct", fields: members.map(({ name, type }) => field(name, type)) },
    read: (stored) => members.map(({ name, read }) => (stored[name] == null ? null : read(stored[name] as never))),
  };
}

/** Lists and maps are read in their standard layout, of a group that holds one repeated group. */
function readerOf(node: SchemaTree): Reader {
  const { element, children, path } = node;
  if (element.repetition_type === "REPEATED" || path.length > 2 * MAX_DEPTH) throw unknown(node);
  const annotation = element.logical_type?.type ?? element.converted_type;
  const [repeated] = children;
  if (!repeated) return leafReader(element) ?? raise(unknown(node));
  if (!annotation) return structReader(node);
  const { name } = repeated.element;
  const entry = structReader(repeated);
  const [first, second, third] = entry.type.fields;
  const entries = (stored: Row): Tuple[] => ((stored[name] ?? []) as Row[]).map(entry.read);
  if (!first || third || children.length > 1 || repeated.element.repetition_type !== "REPEATED") throw unknown(node);
  if (annotation === "LIST" && !second && !/^array$|_tuple$/.test(name)) {
    return { type: arrayOf(first.type), read: (stored: Row) => entries(stored).map(([value = null]) => value) };
  }
  if (annotation !== "MAP" || !second) throw unknown(node);
  return {
    type: mapOf(first.type, second.type),
    read(stored: Row) {
      const pairs = entries(stored);
      const keys = pairs.map(([key = null]) => key);
      return keys.includes(null) || distinct(keys).length < keys.length ? raise(unknown(node)) : pairs;
    },
  };
}

const PLAIN: Partial<Record<string, PrimitiveKind>> = {
  BOOLEAN: "boolean",
  INT32: "integer",
  INT64: "long",
  FLOAT: "float",
  DOUBLE: "double",
  BYTE_ARRAY: "binary",
  FIXED_LEN_BYTE_ARRAY: "binary",
};
const INTEGERS: Partial<Record<number, PrimitiveKind>> = { 8: "byte", 16: "short", 32: "integer", 64: "long" };
const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };

function leafReader(element: SchemaElement): Reader | undefined {
  const { type: physical = "", converted_type: converted, logical_type: logical, name } = element;
  const annotation = logical?.type ?? converted;
  const timestamp = (kind: PrimitiveKind, unit: keyof typeof NANOS_IN): Reader => ({
    type: { kind },
    read(stored: bigint) {
      const nanos = stored * NANOS_IN[unit];
      return nanos % 1000n === 0n ? moment(nanos / 1000n) : raise(undecided(`for ${name}, which has nanoseconds`));
    },
  });
  if (physical === "INT96") return timestamp("timestamp_ntz", "NANOS");
  if (logical?.type === "TIMESTAMP")
    return timestamp(logical.isAdjustedToUTC ? "timestamp" : "timestamp_ntz", logical.unit);
  const [, unsigned, width] = /^(U?)INT_(\d+)$/.exec(converted ?? "") ?? [];
  const integer = logical?.type === "INTEGER" ? logical : width && { bitWidth: Number(width), isSigned: !unsigned };
  if (integer) {
    const { bitWidth, isSigned } = integer;
    const kind = INTEGERS[isSigned ? bitWidth : 2 * bitWidth];
    const read = (stored: number | bigint): bigint =>
      (isSigned ? BigInt.asIntN : BigInt.asUintN)(bitWidth, BigInt(stored));
    return { type: kind ? { kind } : decimal(20, 0), read };
  }
  switch (annotation) {
    case undefined: {
      const kind = PLAIN[physical];
      return kind && { type: { kind }, read: kind === "integer" ? BigInt : (stored: Value) => stored };
    }
    case "NULL":
      return { type: { kind: "void" }, read: () => null };
    case "STRING":
    case "UTF8":
    case "ENUM":
      return {
        type: { kind: "string" },
        read: (stored: Uint8Array) => textOf(stored) ?? raise(undecided(`for ${name}, whose text is not UTF-8`)),
      };
    case "DATE":
      return { type: { kind: "date" }, read: day };
    case "TIMESTAMP_MILLIS":
    case "TIMESTAMP_MICROS":
      return timestamp("timestamp_ntz", annotation === "TIMESTAMP_MILLIS" ? "MILLIS" : "MICROS");
    case "DECIMAL": {
      const { precision = 0, scale = 0 } = logical?.type === "DECIMAL" ? logical : element;
      const isUsual = precision > 0 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision;
      return isUsual ? { type: decimal(precision, scale), read: unscaledIn } : undefined;
    }
    default:
      return undefined;
  }
}

function unscaledIn(stored: number | bigint | Uint8Array): bigint {
  if (typeof stored !== "object") return BigInt(stored);
  return BigInt.asIntN(
    8 * stored.length,
    stored.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n),
  );
}

function raise(error: Error): never {
  throw error;
}
