import type { CheckResult, RowCheck } from "../plugin/index.ts";
import { countMatches } from "./count-matches.ts";
import { couldNotRun, countOf, resultOf } from "./results.ts";
import { sampleWhere } from "./samples.ts";
import type { Judging, Rows } from "./subject.ts";

/** All the checks share one pass over the rows. */
export async function runRowChecks(
  judging: Judging,
  checks: readonly RowCheck[],
  rows: Rows | undefined,
): Promise<CheckResult[]> {
  if (!rows)
    return checks.map(({ name }) => resultOf(name, { evaluation: "batch", expected: 0, actual: 0, failedRows: 0 }));
  const violations = checks.map(({ predicate }) => `not coalesce(${predicate}, false)`);
  const counts = await countMatches(judging.session, rows, violations);
  const results: CheckResult[] = [];
  for (const [index, { name }] of checks.entries()) {
    const count = counts[index];
    if (typeof count !== "number") {
      results.push(couldNotRun(name, "batch", count));
      continue;
    }
    const failure = count > 0 && {
      message: `expected no row to break it, but ${countOf(count, "row")} did`,
      sample: await sampleWhere(judging, rows.relation, violations[index] as string),
    };
    results.push(resultOf(name, { evaluation: "batch", expected: 0, actual: count, failedRows: count, ...failure }));
  }
  return results;
}
