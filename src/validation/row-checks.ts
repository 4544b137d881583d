/** What a row check means: which rows break it, and what so many of them make of it. */

import type { CheckResult, JsonRow, RowCheck, Threshold } from "../plugin/index.ts";
import { countMatches } from "./count-matches.ts";
import { couldNotRun, countOf, resultOf } from "./results.ts";
import { sampleWhere } from "./samples.ts";
import type { Judging, Rows } from "./subject.ts";

export interface RowTally {
  readonly failed: number;
  readonly tested: number;
}

/** Spark SQL that is true for a row that breaks the check, false for one that keeps it, and NULL for one not tested. */
export function breachOf({ predicate, nullPasses = false, among }: RowCheck): string {
  const breach = `not coalesce(${predicate}, ${nullPasses})`;
  return among === undefined ? breach : `case when (${among}) then ${breach} end`;
}

export function removesRows({ action }: RowCheck): boolean {
  return action === "drop" || action === "quarantine";
}

export function rowResultOf(check: RowCheck, tally: RowTally, sample: readonly JsonRow[]): CheckResult {
  const { name, action, tolerates = { rows: 0 }, failsAbove } = check;
  const { failed, tested } = tally;
  const findings = {
    evaluation: "batch" as const,
    ...(action && { action }),
    expected: 0,
    actual: failed,
    failedRows: failed,
    testedRows: tested,
    sample,
  };
  const limit = [failsAbove, (action ?? "fail") === "fail" ? tolerates : undefined].find(
    (threshold) => threshold && exceeds(tally, threshold),
  );
  if (limit) {
    const rows = "share" in limit ? `${failed} of ${countOf(tested, "row")}` : countOf(failed, "row");
    return resultOf(name, { ...findings, message: `expected ${describe(limit)} to break it, but ${rows} did` });
  }
  if (!exceeds(tally, tolerates)) return resultOf(name, findings);
  return resultOf(name, {
    ...findings,
    status: "warned",
    message: `${countOf(failed, "row")} broke it (action: ${action})`,
  });
}

/** Judges rows that stay as they are. All the checks share one pass over them. */
export async function runRowChecks(judging: Judging, checks: readonly RowCheck[], rows: Rows): Promise<CheckResult[]> {
  const breaches = checks.map(breachOf);
  const tests = checks.map(({ among = "true" }) => among);
  const predicates = [...new Set([...breaches, ...tests])];
  const counts = await countMatches(judging.session, rows, predicates, judging.views);
  const results: CheckResult[] = [];
  for (const [index, check] of checks.entries()) {
    const breach = breaches[index] as string;
    const [failed, tested] = [breach, tests[index] as string].map((sql) => counts[predicates.indexOf(sql)]);
    if (typeof failed === "number" && typeof tested === "number") {
      const sample = failed > 0 ? await sampleWhere(judging, rows.relation, breach) : [];
      results.push(rowResultOf(check, { failed, tested }, sample));
    } else results.push(couldNotRun(check.name, "batch", typeof failed === "number" ? tested : failed));
  }
  return results;
}

function exceeds({ failed, tested }: RowTally, threshold: Threshold): boolean {
  return "share" in threshold ? failed / tested > threshold.share : failed > threshold.rows;
}

function describe(threshold: Threshold): string {
  if ("share" in threshold) return `at most ${Number((threshold.share * 100).toPrecision(12))}% of the rows`;
  return threshold.rows === 0 ? "no row" : `at most ${countOf(threshold.rows, "row")}`;
}
