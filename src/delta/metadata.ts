/** Making and changing a table's protocol and metadata. */

import { isDeepStrictEqual } from "node:util";
import { LakegateError } from "../errors.ts";
import type { Schema } from "../schema/types.ts";
import type { Action, Metadata, Protocol } from "./actions.ts";
import { MAPPING_MODE, mappingMode } from "./column-mapping.ts";
import { GUARD_FEATURE, protocolWith, protocolWithoutGuard } from "./features.ts";
import { identifyFields } from "./field-ids.ts";
import {
  APPEND_ONLY,
  assertFeedNamesFree,
  CONSTRAINT_PREFIX,
  ENABLE_DELETION_VECTORS,
  INVARIANT,
  isGuarded,
  isOn,
} from "./protocol.ts";
import { encodeSchema } from "./schema-json.ts";
import { checkSchema, needsColumnMapping, resolvePartitionColumns } from "./schema-rules.ts";
import { allFields, typesWithin } from "./schema-walk.ts";
import { shapeOf, type TableShape } from "./snapshot.ts";

const MAX_FIELD_ID = "lakegate.maxFieldId";
const MAX_MAPPED_ID = "delta.columnMapping.maxColumnId";

export interface NewTable {
  readonly id: string;
  readonly name?: string | undefined;
  readonly schema: Schema;
  readonly partitionColumns?: readonly string[] | undefined;
  readonly configuration?: Readonly<Record<string, string>> | undefined;
  readonly guarded: boolean;
  readonly deletionVectors: boolean;
  readonly createdTime: number;
}

export interface TableChange {
  /** Fields are matched with the stored ones by name. Data files are not rewritten, so types must still fit them. */
  readonly schema?: Schema | undefined;
  /** Properties to set. An undefined value removes one. */
  readonly configuration?: Readonly<Record<string, string | undefined>> | undefined;
  readonly guarded?: boolean | undefined;
}

/** A new table, at the lowest protocol that it needs. */
export function createTable(table: NewTable): TableShape {
  const { id, name, schema, createdTime } = table;
  const blank: Metadata = {
    id,
    ...(name !== undefined && { name }),
    format: { provider: "parquet", options: {} },
    schemaString: "",
    partitionColumns: resolvePartitionColumns(schema, table.partitionColumns ?? []),
    configuration: { ...table.configuration, ...(table.deletionVectors && { [ENABLE_DELETION_VECTORS]: "true" }) },
    createdTime,
  };
  const metadata = withSchema(blank, schema, undefined);
  return shapeOf(protocolWith(undefined, neededFeatures(metadata, schema, table.guarded)), metadata);
}

/** The table after a change, with its protocol raised only if the change needs it. `shape` itself if nothing changes. */
export function changeTable(shape: TableShape, change: TableChange): TableShape {
  const properties = Object.entries({ ...shape.metadata.configuration, ...change.configuration });
  const configuration = Object.fromEntries(
    properties.filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
  const schema = change.schema ?? shape.schema;
  const sameColumns =
    isDeepStrictEqual(schema, shape.schema) &&
    configuration[MAPPING_MODE] === shape.metadata.configuration[MAPPING_MODE];
  const configured = { ...shape.metadata, configuration };
  const metadata = sameColumns ? configured : withSchema(configured, schema, shape);

  const guarded = change.guarded ?? isGuarded(shape);
  // What an adopted table already does without the feature for it is not ours to put right.
  const neededBefore = neededFeatures(shape.metadata, shape.schema, isGuarded(shape));
  const needed = neededFeatures(metadata, schema, guarded);
  const kept: Protocol = guarded ? shape.protocol : protocolWithoutGuard(shape.protocol);
  const protocol = needed.every((feature) => neededBefore.includes(feature)) ? kept : protocolWith(kept, needed);

  if (isDeepStrictEqual(metadata, shape.metadata)) {
    return protocol === shape.protocol ? shape : reshape(shape, protocol, shape.metadata);
  }
  return reshape(shape, protocol, metadata);
}

/** The actions that take a table from one shape to the other. */
export function shapeActions(before: TableShape | undefined, after: TableShape): Action[] {
  return [
    ...(isDeepStrictEqual(before?.protocol, after.protocol) ? [] : [{ protocol: after.protocol }]),
    ...(isDeepStrictEqual(before?.metadata, after.metadata) ? [] : [{ metaData: after.metadata }]),
  ];
}

function reshape(before: TableShape, protocol: Protocol, metadata: Metadata): TableShape {
  if (metadata.schemaString !== before.metadata.schemaString) return shapeOf(protocol, metadata);
  return { protocol, metadata, schema: before.schema, partitionColumns: metadata.partitionColumns };
}

function withSchema(metadata: Metadata, schema: Schema, before: TableShape | undefined): Metadata {
  checkSchema(schema);
  assertFeedNamesFree(metadata, schema);
  const { configuration } = metadata;
  const lost = metadata.partitionColumns.find((column) => !schema.some(({ name }) => name === column));
  if (lost !== undefined) {
    throw new LakegateError(
      "invalid",
      `The table is partitioned by ${lost}, so that column cannot be dropped or renamed.`,
    );
  }
  const modeBefore = before ? mappingMode(before) : "none";
  const wasMapped = modeBefore !== "none";
  const asked =
    configuration[MAPPING_MODE] !== before?.metadata.configuration[MAPPING_MODE] && asksForMapping(metadata);
  const mapped = wasMapped || asked || needsColumnMapping(schema, before?.schema ?? []);
  // Another writer's files have no field ids, so its table gets none until column mapping calls for them.
  if (before && !mapped && configuration[MAX_FIELD_ID] === undefined) {
    return { ...metadata, schemaString: encodeSchema(schema) };
  }

  const lastId = Math.max(Number(configuration[MAX_FIELD_ID] ?? 0), Number(configuration[MAX_MAPPED_ID] ?? 0));
  const identified = identifyFields(schema, before?.schema ?? [], { lastId, mapped, wasMapped, tableId: metadata.id });
  const highest = String(identified.lastId);
  return {
    ...metadata,
    schemaString: encodeSchema(identified.schema),
    configuration: {
      ...configuration,
      [MAX_FIELD_ID]: highest,
      ...(mapped && { [MAPPING_MODE]: wasMapped ? modeBefore : "name", [MAX_MAPPED_ID]: highest }),
    },
  };
}

function asksForMapping({ configuration }: Metadata): boolean {
  return (configuration[MAPPING_MODE] ?? "none").toLowerCase() !== "none";
}

function neededFeatures(metadata: Metadata, schema: Schema, guarded: boolean): string[] {
  const fields = allFields(schema).map(({ field }) => field);
  const types = fields.flatMap(({ type }) => typesWithin(type));
  const needs = {
    appendOnly: isOn(metadata, APPEND_ONLY),
    // Spark will not load a table with a NOT NULL column unless this is listed.
    invariants: fields.some((field) => !field.nullable || field.metadata?.[INVARIANT] !== undefined),
    checkConstraints: Object.keys(metadata.configuration).some((key) => key.startsWith(CONSTRAINT_PREFIX)),
    columnMapping: asksForMapping(metadata),
    deletionVectors: isOn(metadata, ENABLE_DELETION_VECTORS),
    timestampNtz: types.some(({ kind }) => kind === "timestamp_ntz"),
    [GUARD_FEATURE]: guarded,
  };
  return Object.entries(needs).flatMap(([feature, needed]) => (needed ? [feature] : []));
}
