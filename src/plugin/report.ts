import type { RowAction } from "./check.ts";

/** What came of a write. Plain JSON throughout. */
export interface Report {
  /** `passed`: every check passed and nothing was published, as in a dry run or a batch that changes no row. */
  readonly outcome: "committed" | "rejected" | "duplicate" | "passed";
  /** The version that the write made or, if it made none, the one that it was checked against. Null before the first. */
  readonly version: number | null;
  /** The attempt's id on the timeline. */
  readonly instant: string;
  readonly operation: Operation | "contract" | "alter" | "restore" | "purge" | "replay";
  readonly rows: RowCounts;
  readonly checks: readonly CheckResult[];
  /** Columns that this write adds to the table with inferred types, as DDL. */
  readonly inferredSchema?: string;
  /** Why the error or statistics tables are behind. What they lack is kept, and a later write delivers it. */
  readonly sideTablesPending?: string;
}

export type Operation = "upsert" | "insert" | "overwrite" | "delete";

export interface RowCounts {
  readonly input: number;
  readonly inserted: number;
  readonly updated: number;
  readonly deleted: number;
  /** Input rows that changed nothing: a newer row for the key won, or there was nothing to delete. */
  readonly skipped: number;
  readonly dropped: number;
  readonly quarantined: number;
}

export interface CheckResult {
  readonly name: string;
  /** `error`: the check could not run, which rejects the write as a failure does. */
  readonly status: "passed" | "warned" | "failed" | "error";
  /** For a rule that has one. */
  readonly action?: RowAction;
  readonly expected: JsonValue;
  readonly actual: JsonValue;
  /** How many rows broke the check, where that has a meaning. */
  readonly failedRows: number | null;
  /** For a row check, how many rows it judged. */
  readonly testedRows?: number;
  /** The first rows of the check's named sub-queries. */
  readonly outputs?: Readonly<Record<string, readonly JsonRow[]>>;
  /** Some of the failed rows, with sensitive columns masked. */
  readonly sample: readonly JsonRow[];
  /** Computed from the batch alone, from a stored answer plus the change, or by reading the table. */
  readonly evaluation: "batch" | "incremental" | "scan";
  /** Why it did not pass. Lakegate puts no row values here; a custom validator's own message is kept as thrown. */
  readonly message?: string;
}

export type JsonValue = null | boolean | number | string | readonly JsonValue[] | JsonRow;

export interface JsonRow {
  readonly [column: string]: JsonValue;
}
