/** What a table's protocol asks of readers and writers, and whether Lakegate can do it. */

import { LakegateError } from "../errors.ts";
import { backquote, formatType, quotedPath } from "../schema/ddl.ts";
import { isObject } from "../schema/json-shape.ts";
import { type Field, field, findField, type Schema } from "../schema/types.ts";
import { assertExpression } from "../sql/index.ts";
import { damagedLog, type Metadata, type Protocol } from "./actions.ts";
import { mappingMode } from "./column-mapping.ts";
import { GUARD_FEATURE, LISTING_READER, LISTING_WRITER, readerFeatures, supports, writerFeatures } from "./features.ts";
import { allFields } from "./schema-walk.ts";
import type { TableShape } from "./snapshot.ts";

export const APPEND_ONLY = "delta.appendOnly";
export const ENABLE_DELETION_VECTORS = "delta.enableDeletionVectors";
export const ENABLE_CHANGE_FEED = "delta.enableChangeDataFeed";
export const ENABLE_COMMIT_TIMESTAMPS = "delta.enableInCommitTimestamps";
export const CONSTRAINT_PREFIX = "delta.constraints.";
export const INVARIANT = "delta.invariants";
export const CHANGE_TYPE = "_change_type";
/** What the readers of a change feed add to the table's columns. */
export const FEED_COLUMNS: Schema = [
  field(CHANGE_TYPE, "string"),
  field("_commit_version", "long"),
  field("_commit_timestamp", "timestamp"),
];

/** A predicate, in Spark SQL, that must be true of every new row. NULL is a violation. */
export interface Constraint {
  readonly name: string;
  readonly predicate: string;
}

const READABLE: ReadonlySet<string> = new Set([
  "columnMapping",
  "deletionVectors",
  "timestampNtz",
  "typeWidening",
  "typeWidening-preview",
  "v2Checkpoint",
  "vacuumProtocolCheck",
  // Some writers list these on every table. A variant column itself is refused when the schema is read.
  "variantType",
  "variantType-preview",
  "variantShredding",
  "variantShredding-preview",
]);

const WRITABLE: ReadonlySet<string> = new Set([
  ...READABLE,
  "appendOnly",
  "invariants",
  "checkConstraints",
  "changeDataFeed",
  "generatedColumns",
  "domainMetadata",
  // Our data files always hold their partition columns.
  "materializePartitionColumns",
  GUARD_FEATURE,
]);

/** Features that ask nothing of a writer until they are in use, each with the test for that. */
const WRITABLE_WHILE_IDLE: ReadonlyMap<string, (shape: TableShape) => boolean> = new Map([
  ["inCommitTimestamp", propertyIsOn(ENABLE_COMMIT_TIMESTAMPS)],
  ["icebergCompatV1", propertyIsOn("delta.enableIcebergCompatV1")],
  ["icebergCompatV2", propertyIsOn("delta.enableIcebergCompatV2")],
  ["identityColumns", someFieldHas("delta.identity.start")],
  ["allowColumnDefaults", someFieldHas("CURRENT_DEFAULT")],
  // Writers must number rows as soon as this is listed, whether or not it is enabled.
  ["rowTracking", ({ metadata }) => !isOn(metadata, "delta.rowTrackingSuspended")],
]);

export function assertReadable({ protocol }: { readonly protocol: Protocol }): void {
  if (protocol.minReaderVersion > LISTING_READER) throw refusal("read", `reader version ${protocol.minReaderVersion}`);
  refuseFeatures(
    "read",
    readerFeatures(protocol).filter((feature) => !READABLE.has(feature)),
  );
}

export function assertWritable(shape: TableShape): void {
  assertMaintainable(shape);
  refuseFeatures(
    "write to",
    writerFeatures(shape.protocol).filter((feature) => WRITABLE_WHILE_IDLE.get(feature)?.(shape)),
  );
  mappingMode(shape);
}

/** Enough for work that changes no rows, such as a checkpoint: every feature is one whose state we know how to keep. */
export function assertMaintainable({ protocol }: TableShape): void {
  assertReadable({ protocol });
  if (protocol.minWriterVersion > LISTING_WRITER) {
    throw refusal("write to", `writer version ${protocol.minWriterVersion}`);
  }
  refuseFeatures(
    "write to",
    writerFeatures(protocol).filter((feature) => !WRITABLE.has(feature) && !WRITABLE_WHILE_IDLE.has(feature)),
  );
}

/** The table's CHECK constraints, invariants, generation expressions and limits of length. NOT NULL is in the schema. */
export function constraintsOf({ metadata, schema }: TableShape): Constraint[] {
  const checks = Object.entries(metadata.configuration)
    .filter(([key]) => key.toLowerCase().startsWith(CONSTRAINT_PREFIX))
    .map(([key, predicate]) => ({ name: `CHECK constraint ${key.slice(CONSTRAINT_PREFIX.length)}`, predicate }));
  const invariants = allFields(schema)
    .filter(({ field }) => field.metadata?.[INVARIANT] !== undefined)
    .map(({ field, path }) => ({
      name: `invariant on ${path.join(".")}`,
      predicate: invariantPredicate(field.metadata?.[INVARIANT], path.join(".")),
    }));
  const generated = schema.flatMap((column) => {
    const value = generationOf(column);
    return value
      ? { name: `generated column ${column.name}`, predicate: `${backquote(column.name)} <=> ${value}` }
      : [];
  });
  return [...checks, ...invariants, ...generated, ...schema.flatMap((column) => lengthLimits(column, []))];
}

/** Spark stores `char(n)` and `varchar(n)` as strings, and keeps the declared type beside them. */
function lengthLimits({ name, type, metadata }: Field, parent: readonly string[]): Constraint[] {
  const path = [...parent, name];
  if (type.kind === "struct") return type.fields.flatMap((member) => lengthLimits(member, path));
  const [declared, limit] = /^(?:var)?char\((\d+)\)$/i.exec(String(metadata?.__CHAR_VARCHAR_TYPE_STRING)) ?? [];
  const column = quotedPath(path);
  return declared
    ? [{ name: `${path.join(".")} ${declared}`, predicate: `coalesce(length(${column}), 0) <= ${limit}` }]
    : [];
}

/** The value that a generated column must have, as Spark SQL of the column's type. */
export function generationOf({ type, metadata }: Field): string | undefined {
  const expression = metadata?.["delta.generationExpression"];
  if (expression === undefined) return undefined;
  return `cast((${assertExpression(String(expression))}) as ${formatType(type)})`;
}

export function hasChangeFeed({ metadata }: { readonly metadata: Metadata }): boolean {
  return isOn(metadata, ENABLE_CHANGE_FEED);
}

/** The feed's readers fail if the name of one of their columns is taken. */
export function assertFeedNamesFree(metadata: Metadata, schema: Schema): void {
  const taken = FEED_COLUMNS.find(({ name }) => findField(schema, name))?.name;
  if (taken === undefined || !hasChangeFeed({ metadata })) return;
  throw new LakegateError("invalid", `The table's change data feed needs the name ${taken}. Rename that column.`);
}

export function isAppendOnly({ metadata }: TableShape): boolean {
  return isOn(metadata, APPEND_ONLY);
}

/** Whether a writer may add deletion vectors. A reader applies them whatever this says. */
export function usesDeletionVectors({ protocol, metadata }: TableShape): boolean {
  return supports(protocol, "deletionVectors") && isOn(metadata, ENABLE_DELETION_VECTORS);
}

export function isGuarded({ protocol }: TableShape): boolean {
  return supports(protocol, GUARD_FEATURE);
}

export function isOn({ configuration }: Metadata, property: string): boolean {
  return configuration[property]?.toLowerCase() === "true";
}

function propertyIsOn(property: string): (shape: TableShape) => boolean {
  return ({ metadata }) => isOn(metadata, property);
}

function someFieldHas(key: string): (shape: TableShape) => boolean {
  return ({ schema }) => allFields(schema).some(({ field }) => field.metadata?.[key] !== undefined);
}

/** An invariant is JSON inside a string: `{"expression": {"expression": "x > 3"}}`. */
function invariantPredicate(stored: unknown, column: string): string {
  let cause: unknown;
  try {
    const json: unknown = JSON.parse(String(stored));
    const predicate = isObject(json) && isObject(json.expression) ? json.expression.expression : undefined;
    if (typeof predicate === "string") return predicate;
  } catch (error) {
    cause = error;
  }
  throw damagedLog("The table's schema", `the invariant on ${column} cannot be read`, cause);
}

function refuseFeatures(verb: string, features: readonly string[]): void {
  if (features.length > 0) throw refusal(verb, `feature${features.length > 1 ? "s" : ""} ${features.join(", ")}`);
}

function refusal(verb: string, requirement: string): LakegateError {
  return new LakegateError(
    "unsupported",
    `Lakegate cannot ${verb} this table: it needs the Delta ${requirement}. Use an engine that supports that.`,
  );
}
