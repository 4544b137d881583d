/** Whole-table counts, answered from the last commit's answer and the rows that this write adds and removes. */

import type { LakegateError } from "../errors.ts";
import type { CheckResult, JsonValue } from "../plugin/index.ts";
import { countMatches, isChecksFault } from "./count-matches.ts";
import { compareWithText } from "./expected.ts";
import type { CountCheck } from "./plan.ts";
import { couldNotRun, resultOf } from "./results.ts";
import { sampleWhere } from "./samples.ts";
import type { Judging, Rows, Transition } from "./subject.ts";

export type Metrics = Readonly<Record<string, JsonValue>>;

type Count = number | LakegateError;

export async function runCountChecks(
  judging: Judging,
  checks: readonly CountCheck[],
  transition: Transition,
  stored: Metrics,
): Promise<{ results: CheckResult[]; metrics: Metrics }> {
  const { before, after, written, removed } = transition;
  const nothingStays = before.count !== undefined && before.count === removed.count;
  const known = ({ predicate, fingerprint }: CountCheck): number | undefined =>
    predicate === "true" ? before.count : (stored[fingerprint] as number | undefined);
  const countIn = async (rows: Rows, subset: readonly CountCheck[]): Promise<Map<CountCheck, Count | undefined>> => {
    const predicates = subset.map(({ predicate }) => predicate);
    const counts = await countMatches(judging.session, rows, predicates);
    return new Map(subset.map((check, index) => [check, counts[index]]));
  };
  const [inWritten, inRemoved, scanned] = await Promise.all([
    countIn(written, checks),
    // If no stored row matched, no removed row did.
    countIn(removed, nothingStays ? [] : checks.filter((check) => known(check))),
    countIn(after, nothingStays ? [] : checks.filter((check) => known(check) === undefined)),
  ]);

  const results: CheckResult[] = [];
  const metrics: Record<string, number> = {};
  for (const check of checks) {
    const evaluation = scanned.has(check) ? "scan" : "incremental";
    try {
      const added = unwrap(inWritten.get(check));
      const untouched = scanned.has(check)
        ? unwrap(scanned.get(check)) - added
        : (nothingStays ? 0 : (known(check) ?? 0)) - unwrap(inRemoved.get(check));
      metrics[check.fingerprint] = added + untouched;
      results.push(await judge(judging, check, transition, { added, untouched, evaluation }));
    } catch (error) {
      if (!isChecksFault(error)) throw error;
      results.push(couldNotRun(check.name, evaluation, error));
    }
  }
  return { results, metrics };
}

function unwrap(count: Count = 0): number {
  if (typeof count === "number") return count;
  throw count;
}

async function judge(
  judging: Judging,
  { name, predicate, expected: text }: CountCheck,
  { written, after }: Transition,
  { added, untouched, evaluation }: { added: number; untouched: number; evaluation: CheckResult["evaluation"] },
): Promise<CheckResult> {
  const actual = added + untouched;
  const { expected, agrees } = await compareWithText(judging.session, actual, { kind: "long" }, text);
  // Only a count that should be zero is a count of bad rows.
  const failedRows = expected === 0 ? actual : null;
  if (agrees) return resultOf(name, { evaluation, expected, actual, failedRows });

  let message = `expected ${expected}, got ${actual}`;
  if (failedRows && untouched > 0 && written.count !== 0) {
    message += ` (${added > 0 ? untouched : "all"} in stored rows that this write did not touch)`;
  } else if (failedRows && untouched > 0) message += " (all in rows that were already stored)";
  const sample = failedRows ? await sampleWhere(judging, (added > 0 ? written : after).relation, predicate) : [];
  return resultOf(name, { evaluation, expected, actual, failedRows, sample, message });
}
