/** The part of a write that depends on the table's metadata but not on its rows, and so survives a lost race. */

import { type KeyColumns, keyColumns } from "../contract/columns.ts";
import type { Contract } from "../contract/contract.ts";
import type { SourcePart } from "../dataset/source.ts";
import { assertWritable } from "../delta/protocol.ts";
import type { Snapshot, TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { LakegateError } from "../errors.ts";
import { blocksWrite, type CheckResult, type RowCheck } from "../plugin/index.ts";
import { backquote, formatSchema } from "../schema/ddl.ts";
import { findField } from "../schema/types.ts";
import type { Plan } from "../validation/plan.ts";
import { runRowChecks } from "../validation/row-checks.ts";
import type { Judging, Rows } from "../validation/subject.ts";
import { conformInput, type Incoming, rowsToStore } from "./incoming.ts";
import type { Request } from "./request.ts";
import { targetShape } from "./target-shape.ts";
import type { Terms, Writer } from "./writer.ts";

export interface Attempt {
  readonly writer: Writer;
  readonly session: Session;
  readonly request: Request;
  readonly parts: readonly SourcePart[];
  readonly instant: string;
}

export interface Prepared {
  readonly shape: TableShape;
  readonly contract: Contract;
  readonly keys: KeyColumns;
  readonly plan: Plan;
  readonly judging: Judging;
  /** Undefined for a delete by predicate. */
  readonly incoming: Incoming | undefined;
  /** Undefined for a partial update, whose rows are judged once they are merged. */
  readonly rowResults: readonly CheckResult[] | undefined;
  readonly inferredSchema: string | undefined;
}

/** Undefined if there is no table yet, and this write brings nothing to make one from. */
export async function prepare(
  { writer, session, request, parts, instant }: Attempt,
  stored: Snapshot | undefined,
  terms: Terms,
): Promise<Prepared | undefined> {
  const { operation, options, input } = request;
  assertKeyed(request, terms);
  if (stored) assertWritable(stored);
  else if (operation === "delete") return undefined;
  const mergeSchema = options.mergeSchema === true && operation !== "delete";
  const shape = await targetShape(session, stored, terms, { parts, mergeSchema, instant });
  if (!shape) return undefined;

  const { schema } = shape;
  const keys = keyColumns(terms.contract, schema, shape.partitionColumns);
  const plan = writer.plan(terms.contract, shape);
  const judging = writer.judging(session, terms.contract, schema, instant);
  const incoming = typeof input === "string" ? undefined : await conformInput(session, parts, schema, keys, operation);
  const added = schema.filter(({ name }) => !stored || !findField(stored.schema, name));
  const common = {
    shape,
    contract: terms.contract,
    keys,
    plan,
    judging,
    incoming,
    inferredSchema: formatSchema(added) || undefined,
  };
  if (options.partial) return { ...common, rowResults: undefined };
  const rows = incoming && operation !== "delete" ? rowsToStore(incoming, schema) : undefined;
  return { ...common, rowResults: await judgeRows(common, rows) };
}

/** The plan's row checks, and those of the schema's NOT NULL columns that fail. */
export async function judgeRows(
  { plan, judging }: Pick<Prepared, "plan" | "judging">,
  rows: Rows | undefined,
): Promise<CheckResult[]> {
  const notNull = judging.schema
    .filter(({ nullable }) => !nullable)
    .map(
      ({ name }): RowCheck => ({ kind: "row", name: `${name} NOT NULL`, predicate: `${backquote(name)} is not null` }),
    );
  const results = await runRowChecks(judging, [...notNull, ...plan.rows], rows);
  return results.filter((result, index) => index >= notNull.length || blocksWrite(result));
}

function assertKeyed({ operation, input }: Request, { contract }: Terms): void {
  if (contract.key.length > 0 || typeof input === "string") return;
  if (operation === "upsert") {
    throw new LakegateError("invalid", "The table has no key to upsert by. Use insert, or create a table with a key.");
  }
  if (operation === "delete") {
    throw new LakegateError("invalid", "The table has no key to delete by. Give a predicate instead of rows.");
  }
}
