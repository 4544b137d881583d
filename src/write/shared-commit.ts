/**
 * Small writes that wait on one another can be published as one. That is done only where it provably gives each the
 * verdict and the counts that it would have had alone. Otherwise each is written alone.
 */

import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import { query } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { Report, Row, RowCounts } from "../plugin/index.ts";
import { traceAll } from "../telemetry/trace.ts";
import type { Head } from "../timeline/timeline.ts";
import type { Plan } from "../validation/plan.ts";
import type { Candidate } from "./candidate.ts";
import type { Request } from "./request.ts";
import { NO_ROWS, Write } from "./write.ts";
import type { Writer } from "./writer.ts";

interface Waiting {
  readonly request: Request;
  readonly rows: readonly Row[];
  readonly settle: (report: Report | Promise<Report>) => void;
}

/** The JavaScript kind of the values seen so far in one place, and of their fields or elements. */
interface Kinds {
  own?: unknown;
  readonly parts: Map<string, Kinds>;
}

const DEEPEST = 8;
const MOST_ROWS_EACH = 1000;
const MOST_ROWS_IN_ALL = 20_000;

class CannotShare extends Error {}

export class SharedCommits {
  readonly #writer: Writer;
  readonly #waiting: Waiting[] = [];
  #busy = false;
  /** The metadata under which the checks were found not to allow it. */
  #refusedUnder: unknown;

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  write(request: Request): Promise<Report> {
    const rows = plainRows(request);
    if (!rows || this.#writer.dryRun) return this.#alone(request);
    if (this.#busy) request.trace?.step("waiting");
    const report = new Promise<Report>((settle) => this.#waiting.push({ request, rows, settle }));
    if (!this.#busy) void this.#drain();
    return report;
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting.length > 0) {
      const group = this.#nextGroup();
      if (group.length > 1 && (await this.#together(group))) continue;
      for (const { request, settle } of group) {
        const report = this.#alone(request);
        settle(report);
        await Promise.allSettled([report]);
      }
    }
    this.#busy = false;
  }

  #nextGroup(): Waiting[] {
    const { metadata } = this.#writer.timeline.known?.snapshot ?? {};
    if (!metadata || metadata === this.#refusedUnder) return this.#waiting.splice(0, 1);
    const { operation, options } = (this.#waiting[0] as Waiting).request;
    let total = 0;
    const end = this.#waiting.findIndex(({ request, rows }) => {
      total += rows.length;
      return (
        total > MOST_ROWS_IN_ALL ||
        request.operation !== operation ||
        request.options.onDuplicate !== options.onDuplicate
      );
    });
    return this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
  }

  /** False if nothing was published, and each must be written alone. */
  async #together(group: readonly Waiting[]): Promise<boolean> {
    let shares: RowCounts[] = [];
    const kinds: Kinds = { parts: new Map() };
    const vet = async (candidate: Candidate, head: Head): Promise<void> => {
      if (!judgesEachRowAlone(candidate.prepared.plan)) {
        this.#refusedUnder = head.snapshot?.metadata;
        throw new CannotShare();
      }
      const found = isSpotless(candidate, head) && (await shareOut(candidate, group));
      if (!found) throw new CannotShare();
      shares = found;
    };
    const input = group.flatMap(({ rows }) => rows);
    if (!input.every((row) => keepsKinds(row, kinds, 0))) return false;
    const trace = traceAll(group.map(({ request }) => request.trace));
    const published = this.#alone({ ...(group[0] as Waiting).request, input, vet, trace });
    const [outcome] = await Promise.allSettled([published]);
    const mayHaveLanded = (error: unknown): boolean =>
      error instanceof LakegateError && error.kind === "unknown-outcome";
    if (outcome.status === "rejected" && !mayHaveLanded(outcome.reason)) {
      trace.step("waiting");
      return false;
    }
    for (const [index, { settle }] of group.entries()) {
      settle(published.then((report) => ownReport(report, shares[index] as RowCounts)));
    }
    return true;
  }

  async #alone(request: Request): Promise<Report> {
    const write = await Write.begin(this.#writer, request, "if-slow");
    try {
      return await write.publish();
    } finally {
      await write.end();
    }
  }
}

/** The rows of a small write that asks for nothing of its own. */
function plainRows({ operation, input, options, trace: _trace, ...more }: Request): readonly Row[] | undefined {
  const { onDuplicate: _, ...others } = options;
  const isPlain = [...Object.values(others), ...Object.values(more)].every((value) => !value);
  const isObject = (row: unknown): boolean =>
    typeof row === "object" && row !== null && [Object.prototype, null].includes(Object.getPrototypeOf(row));
  const isSmall = Array.isArray(input) && input.length > 0 && input.length <= MOST_ROWS_EACH && input.every(isObject);
  return isPlain && isSmall && (operation === "upsert" || operation === "insert") ? (input as Row[]) : undefined;
}

/** A column of mixed kinds is read as text, so one write's values could change how another's convert. */
function keepsKinds(value: unknown, seen: Kinds, depth: number): boolean {
  if (value === null || value === undefined) return true;
  const kind = typeof value === "object" ? Object.prototype.toString.call(value) : typeof value;
  seen.own ??= kind;
  if (seen.own !== kind || depth > DEEPEST) return false;
  if (typeof value !== "object" || ArrayBuffer.isView(value)) return true;
  const fits = (part: unknown, name: string): boolean => {
    if (!seen.parts.has(name)) seen.parts.set(name, { parts: new Map() });
    return keepsKinds(part, seen.parts.get(name) as Kinds, depth + 1);
  };
  if (value instanceof Map) return [...value].every(([key, part]) => fits(key, "key") && fits(part, "value"));
  if (Array.isArray(value)) return value.every((part) => fits(part, "element"));
  return Object.entries(value).every(([name, part]) => fits(part, name.toLowerCase()));
}

/** Whether every check only says that no row, taken by itself, is bad. */
function judgesEachRowAlone({ rows, queries, monitors, code }: Plan): boolean {
  const looksAround = /\b(over|select)\b/i;
  return (
    code.length + monitors.length === 0 &&
    queries.every(({ badRows }) => badRows) &&
    rows.every(({ predicate, among }) => among === undefined && !looksAround.test(predicate))
  );
}

/** No bad row was stored, and none is now. So none was in between, since no write replaces another's rows. */
function isSpotless({ prepared, checks, transition }: Candidate, { state }: Head): boolean {
  const wasClean = (key: string): boolean => JSON.stringify(state.metrics[key]) === "{}";
  return (
    checks.every(({ status, failedRows }) => status === "passed" && failedRows === 0) &&
    (transition.before.count === 0 || prepared.plan.queries.every(({ badRows }) => badRows && wasClean(badRows.key)))
  );
}

/** Each write's own counts. Undefined if two of them compete for a key. */
async function shareOut({ change, prepared }: Candidate, group: readonly Waiting[]): Promise<RowCounts[] | undefined> {
  const { versions } = change;
  if (!versions) return group.map(({ rows }) => ({ ...NO_ROWS, input: rows.length, inserted: rows.length }));
  const sql =
    "select arrival, winner, int(deletes), stored_rows from versions where arrival is not null and winner is not null";
  const columns = await readIntegerColumns(prepared.judging.session, query(sql, { versions }));
  const shares = group.map(({ rows }) => ({ ...NO_ROWS, input: rows.length, skipped: rows.length }));
  const owners = group.flatMap(({ rows }, index) => rows.map(() => shares[index]));
  for (const row of columns[0]?.keys() ?? []) {
    const [arrival = 0, winner = 0, deletes, stored = 0] = columns.map((column) => column[row]);
    const share = owners[arrival];
    if (!share || share !== owners[winner]) return undefined;
    if (arrival !== winner || (deletes && stored === 0)) continue;
    const replaced = deletes ? 0 : Math.min(stored, 1);
    share.skipped--;
    share.inserted += deletes ? 0 : 1 - replaced;
    share.updated += replaced;
    share.deleted += stored - replaced;
  }
  return shares;
}

function ownReport(shared: Report, rows: RowCounts): Report {
  const checks = shared.checks.map((check) => (check.testedRows ? { ...check, testedRows: rows.input } : check));
  return { ...shared, rows, checks };
}
