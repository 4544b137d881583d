/** Checks on rows as they stand, with no write in hand. */

import { query } from "../engine/relation.ts";
import type { Check, CheckResult } from "../plugin/index.ts";
import type { Metrics } from "./metrics/measure-table.ts";
import type { Plan } from "./plan.ts";
import { runRowChecks } from "./row-checks.ts";
import type { Judging, Rows, Transition } from "./subject.ts";
import { inPlanOrder, runTableChecks } from "./table-checks.ts";

/** False for a check that has a meaning only for a batch or a change. */
export function judgesState(check: Check): boolean {
  if (check.kind !== "query") return true;
  return ["value", "verdict"].includes(check.expect.kind) && ["table", "partitions"].includes(check.scope);
}

/** Row checks judge every row. The rest see a write that changes nothing. */
export async function checkStandingRows(
  judging: Judging,
  plan: Plan,
  rows: Rows,
): Promise<{ results: CheckResult[]; metrics: Metrics }> {
  const none: Rows = { relation: query("select * from standing where false", { standing: rows.relation }), count: 0 };
  const sides = { before: rows, after: rows };
  const transition: Transition = {
    ...sides,
    operation: "upsert",
    written: none,
    removed: none,
    partitionsAffected: new Set(),
    inAffectedPartitions: () => sides,
    keepsUnique: async () => false,
    byKey: () => ({ inserted: none, updated: none, deleted: none }),
  };
  const rowResults = await runRowChecks(judging, plan.rows, rows);
  const { results, metrics } = await runTableChecks(judging, plan, transition, {});
  const scanned = rowResults.map((result): CheckResult => ({ ...result, evaluation: "scan" }));
  return { results: inPlanOrder(plan, [...scanned, ...results]), metrics };
}
