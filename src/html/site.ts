/** From attempts and their results to a site: a small index, and details that load on demand. */

import { pacer } from "../engine/pace.ts";
import type { CheckResult } from "../plugin/index.ts";
import { type SiteFiles, SiteWriter } from "./files.ts";
import type {
  Attempt,
  AttemptDetail,
  AttemptFacts,
  CheckFacts,
  CheckSummary,
  ColumnFacts,
  ColumnProfile,
  ColumnSummary,
  Index,
  Point,
  Ref,
  Result,
} from "./model.ts";

export interface Source extends Pick<Index, "subject" | "name" | "facts" | "samples" | "standing"> {
  readonly attempts: readonly SourceAttempt[];
  /** Today's checks. Others are listed too, if an attempt ran them. */
  readonly checks: readonly CheckFacts[];
  readonly columns: readonly SourceColumn[];
  /** Takes from a result what may not be shown. */
  disclose(result: CheckResult, attempt: AttemptFacts): CheckResult;
}

export interface SourceAttempt extends AttemptFacts {
  readonly results: readonly CheckResult[];
}

export interface SourceColumn extends ColumnFacts, Pick<ColumnSummary, "nullShare" | "distinct"> {
  readonly profile?: ColumnProfile | undefined;
}

/** The newest results are kept whole up to this many. Beyond, only those that found something are. */
export const DETAILED_RESULTS = 100_000;
const RECENT = 20;
const BLAMED = 5;
const SEVERITY = { error: 0, failed: 0, warned: 1, passed: 2 } as const;

interface Tally {
  readonly facts: CheckFacts;
  readonly points: Point[];
  runs: number;
}

/** The checks that an attempt ran. Most attempts run the same ones as the attempt before. */
interface Lineup {
  readonly names: readonly string[];
  readonly checks: readonly number[];
  ref?: Ref<readonly number[]>;
}

export async function buildSite(source: Source, live = false): Promise<SiteFiles> {
  const { subject, name, facts, samples, standing } = source;
  const writer = new SiteWriter();
  const pace = pacer();
  const detailedFrom = firstDetailed(source.attempts);
  const tallies = source.checks.map((facts): Tally => ({ facts, points: [], runs: 0 }));
  const places = new Map(source.checks.map(({ name }, place) => [name, place]));
  const placeOf = ({ name, action }: CheckResult): number => {
    if (!places.has(name)) places.set(name, tallies.push({ facts: { name, action }, points: [], runs: 0 }) - 1);
    return places.get(name) as number;
  };

  const attempts: Attempt[] = [];
  let lineup: Lineup = { names: [], checks: [] };
  for (const [at, { results: all, ...attempt }] of source.attempts.entries()) {
    const { names } = lineup;
    if (all.length > 0 && (all.length !== names.length || all.some(({ name }, place) => name !== names[place]))) {
      lineup = { names: all.map(({ name }) => name), checks: all.map(placeOf) };
    }
    const results: Result[] = [];
    for (let place = 0; place < all.length; place++) {
      const found = all[place] as CheckResult;
      const check = lineup.checks[place] as number;
      const tally = tallies[check] as Tally;
      tally.runs++;
      if (at < detailedFrom && found.status === "passed" && !found.failedRows) continue;
      const shown = source.disclose(found, attempt);
      tally.points.push([at, shown.status, typeof shown.actual === "number" ? shown.actual : null, shown.failedRows]);
      results.push(resultOf(check, shown));
    }
    results.sort((a, b) => SEVERITY[a.status] - SEVERITY[b.status] || (b.failedRows ?? 0) - (a.failedRows ?? 0));
    const isPartial = results.length < all.length;
    if (isPartial) lineup.ref ??= writer.put(lineup.checks);
    const unpassed = results.filter(({ status }) => status !== "passed");
    const warned = unpassed.filter(({ status }) => status === "warned").length;
    attempts.push({
      ...attempt,
      passed: all.length - unpassed.length,
      warned,
      failed: unpassed.length - warned,
      blamed: unpassed.slice(0, BLAMED).map(({ check }) => check),
      detail: writer.put<AttemptDetail>({ results, ran: isPartial ? lineup.ref : undefined }),
    });
    await pace();
  }

  const checks: CheckSummary[] = [];
  for (const tally of tallies) {
    checks.push({ ...summaryOf(tally, detailedFrom), history: writer.put(tally.points) });
    await pace();
  }
  const columns = source.columns.map(({ profile, ...column }) => ({
    ...column,
    profile: profile && writer.put(profile),
  }));
  const builtAt = new Date().toISOString();
  return writer.finish(
    { subject, name, builtAt, facts, samples, attempts, standing, detailedFrom, checks, columns },
    live,
  );
}

function firstDetailed(attempts: readonly SourceAttempt[]): number {
  let kept = 0;
  const over = attempts.findLastIndex(({ results }) => {
    kept += results.length;
    return kept > DETAILED_RESULTS;
  });
  return over + 1;
}

function resultOf(check: number, result: CheckResult): Result {
  const { name: _name, evaluation: _evaluation, outputs: _outputs, sample, ...shown } = result;
  return { check, ...shown, ...(sample.length > 0 && { sample }) };
}

function summaryOf({ facts, points, runs }: Tally, detailedFrom: number): Omit<CheckSummary, "history"> {
  const count = (severity: number): number => points.filter(([, status]) => SEVERITY[status] === severity).length;
  return {
    ...facts,
    runs,
    failed: count(SEVERITY.failed),
    warned: count(SEVERITY.warned),
    failedRows: points.reduce((sum, [, , , rows]) => sum + (rows ?? 0), 0),
    recent: points.slice(-RECENT).flatMap(([at, status]) => (at < detailedFrom ? [] : status)),
  };
}
