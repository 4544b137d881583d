/** Checks are plain JSON: this is the form in which a table stores them. */

import type { MonitorCheck } from "./monitor.ts";

export type Check = RowCheck | QueryCheck | MonitorCheck | CodeCheck;

export interface Labelled {
  readonly name: string;
  readonly tag?: string;
  readonly description?: string;
  /** Filters alerts. The default is `medium`. */
  readonly priority?: "low" | "medium" | "high";
  /** What a front end wants kept with the check, such as the fields of the rule that it came from. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** What becomes of a row that breaks a rule. Dropped and quarantined rows both go to the error table. */
export type RowAction = "warn" | "drop" | "quarantine" | "fail";

/** A Spark SQL predicate that must be true for every incoming row. It may hold windows and sub-queries. */
export interface RowCheck extends Labelled {
  readonly kind: "row";
  readonly predicate: string;
  /** The default is `fail`, which rejects the write. */
  readonly action?: RowAction;
  /** The predicate may also be NULL. */
  readonly nullPasses?: boolean;
  /** Only rows for which this is true are tested, and a share is a share of them. */
  readonly among?: string;
  /** Up to here the check counts as passed, and does not fail or warn. Its rows are still dropped or quarantined. */
  readonly tolerates?: Threshold;
  /** Above this the write is rejected, whatever the action. */
  readonly failsAbove?: Threshold;
  /** Rows that break a `warn` rule are written, and copied to the error table too. */
  readonly copiesWarned?: boolean;
}

/** A number of rows, or a share from 0 to 1 of the rows tested. */
export type Threshold = { readonly rows: number } | { readonly share: number };

/**
 * A Spark SQL query and what its answer must be. The planner decides how to compute it. Beside `<TABLE_NAME>` it may
 * read `WRITE_VIEW`, and the views that the writer was given.
 */
export interface QueryCheck extends Labelled {
  readonly kind: "query";
  readonly sql: string;
  readonly expect: Expectation;
  readonly scope: Scope;
  /** The default is `fail`. A check that cannot run rejects the write either way. */
  readonly action?: "warn" | "fail";
  /** A query for the rows that break the check, run only for the sample of one that does not pass. */
  readonly offenders?: string;
  /** Queries, by name, whose first rows are kept in the report and the statistics. */
  readonly outputs?: Readonly<Record<string, string>>;
}

export type Expectation =
  /** One row and one column, whose value is this text read as the column's type. */
  | { readonly kind: "value"; readonly value: string }
  /**
   * One row, whose column `passed` is true. Its columns `actual`, `expected` and `failed_rows`, where it has them, go
   * into the report. So does `expected` here, where the query has no such column.
   */
  | { readonly kind: "verdict"; readonly expected?: string }
  /** The same rows before and after the write, as multisets. */
  | { readonly kind: "unchanged" }
  | { readonly kind: "changed" };

/** What `<TABLE_NAME>` holds. */
export type Scope =
  | "table"
  /** The partitions that the write affects. */
  | "partitions"
  /** The rows that it writes. */
  | "batch"
  /** The incoming rows, before any is dropped. A `delete` has none, and does not run such a check. */
  | "input"
  /** The incoming rows that no rule dropped or quarantined, before they are merged. Likewise. */
  | "accepted";

/** A view of one row, with the longs `rows_before`, `rows_after`, `inserted`, `updated` and `deleted`. */
export const WRITE_VIEW = "lakegate_write";

/** A `PreCommitValidator`, stored by name only: opening a table never loads code. */
export interface CodeCheck {
  readonly kind: "code";
  readonly name: string;
}
