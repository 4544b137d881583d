/** Turns input of any kind into rows of a schema, without bending a value. */

import type { Session } from "../../engine/duckdb/session.ts";
import { fixedSource, type Relation } from "../../engine/relation.ts";
import { LakegateError } from "../../errors.ts";
import type { Schema } from "../../schema/types.ts";
import { ROW, type SourcePart } from "../source.ts";
import { conform } from "./batch.ts";
import { inferSchema } from "./infer.ts";

export { ROW } from "../source.ts";
export { type Batch, conform } from "./batch.ts";
export { INFERRED } from "./convert.ts";
export { type InferOptions, inferSchema } from "./infer.ts";
export type { ConformOptions } from "./plan.ts";
export { ConversionError } from "./problems.ts";

/** The parts as one relation, in the given schema or an inferred one, without ROW. */
export async function typedRelation(
  session: Session,
  parts: readonly SourcePart[],
  schema?: Schema,
): Promise<Relation> {
  const columns = schema ?? (await inferSchema(session, parts));
  if (columns.length === 0) {
    throw new LakegateError("invalid", `There are no columns in ${parts[0]?.label ?? "the input"}. Give a schema.`);
  }
  const { relation } = await conform(session, parts, columns);
  return fixedSource(
    relation.schema.slice(0, -1),
    `SELECT * EXCLUDE (${ROW}) FROM (${await session.select(relation)})`,
  );
}
