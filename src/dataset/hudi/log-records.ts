/** What Avro and delete blocks hold. */

import type { DataType, Row } from "../../schema/types.ts";
import { type AvroType, avroType, decodeValue } from "./avro.ts";
import { COMPACT, damaged, decoding, unsupported } from "./errors.ts";
import { type DataBlock, Fields } from "./log-blocks.ts";

export function* avroRecords({ path, content }: DataBlock, type: AvroType): Generator<Row> {
  const fields = new Fields(content);
  const [version, count] = decoding(path, () => [fields.int(), fields.int()] as const);
  if (version < 1 || version > 3) throw unsupported(`Avro log blocks of version ${version}`, COMPACT);
  for (let index = 0; index < count; index++) {
    yield decoding(path, () => decodeValue(type, fields.bytes(fields.int())) as Row);
  }
  if (fields.left > 0) throw damaged(path, "has more records in a block than it counts");
}

const DECIMAL_SCALE = 15;

/** The union in which a delete carries its ordering value, after null, in the order of its branches. */
const WRAPPERS = {
  boolean: "boolean",
  integer: "int",
  long: "long",
  float: "float",
  double: "double",
  binary: "bytes",
  string: "string",
  date: "int",
  decimal: { type: "bytes", logicalType: "decimal", precision: 30, scale: DECIMAL_SCALE },
  time: "long",
  timestamp: "long",
};

const record = (name: string, fields: Record<string, unknown>) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([member, type]) => ({ name: member, type })),
});

const DELETES = avroType({
  type: "array",
  items: record("Delete", {
    key: ["null", "string"],
    partition: ["null", "string"],
    ordering: ["null", ...Object.entries(WRAPPERS).map(([kind, type]) => record(kind, { [kind]: type }))],
  }),
});

export interface Delete {
  readonly key: string | null;
  /** The kind of the ordering value, and the value. Absent for a delete that wins whatever the ordering. */
  readonly ordering: readonly [kind: string, value: unknown] | undefined;
}

export function deleteRecords({ path, content }: DataBlock): Delete[] {
  return decoding(path, () => {
    const fields = new Fields(content);
    const version = fields.int();
    if (version !== 3) throw unsupported(`delete blocks of version ${version} (Kryo)`, COMPACT);
    const deletes = decodeValue(DELETES, fields.bytes(fields.int())) as { key: string | null; ordering: Row | null }[];
    // Hudi writes the integer 0 where a delete has no ordering value.
    return deletes.map(({ key, ordering }) => ({
      key,
      ordering: ordering === null || ordering.integer === 0 ? undefined : Object.entries(ordering)[0],
    }));
  });
}

/** A delete's ordering value as a value of the ordering column. `inMicros` says what a bare long counts as a time. */
export function orderingValue([kind, value]: readonly [string, unknown], type: DataType, inMicros: boolean): unknown {
  if (type.kind === "decimal" && kind === "decimal") {
    return ((value as bigint) * 10n ** BigInt(type.scale)) / 10n ** BigInt(DECIMAL_SCALE);
  }
  const alike: Partial<Record<DataType["kind"], string[]>> = {
    long: ["integer"],
    double: ["float"],
    date: ["integer"],
    timestamp: inMicros ? ["long"] : [],
    timestamp_ntz: inMicros ? ["long", "timestamp"] : ["timestamp"],
  };
  if (kind === type.kind || alike[type.kind]?.includes(kind)) return value;
  throw unsupported(`deletes ordered by a ${kind}, where the ordering column is a ${type.kind}`, COMPACT);
}
