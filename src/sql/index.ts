/** Spark SQL: text to a typed tree, and the tree to an engine's own SQL. */

export { compileQuery } from "./compile.ts";
export { growsWithRows } from "./conditions.ts";
export { emitDuckDb } from "./duckdb/plan.ts";
export { RAISED_PREFIX } from "./errors.ts";
export { HOST_FUNCTION, runOnHost } from "./host/index.ts";
export { type CountedRows, countedRows, quotedTables } from "./inspect.ts";
export { parseSchema, parseType } from "./parse/data-type.ts";
export * from "./public.ts";
export type { Expression, Plan, TypedQuery, ViewUse } from "./tree.ts";
