/** Checks are plain JSON: this is the form in which a table stores them. */

export type Check = RowCheck | QueryCheck | CodeCheck;

/** A Spark SQL predicate that must be true for every incoming row. NULL is a violation. */
export interface RowCheck {
  readonly kind: "row";
  readonly name: string;
  readonly predicate: string;
}

/** A Spark SQL query on `<TABLE_NAME>` and what its answer must be. The planner decides how to compute it. */
export interface QueryCheck {
  readonly kind: "query";
  readonly name: string;
  readonly sql: string;
  readonly expect: Expectation;
  readonly scope: Scope;
}

export type Expectation =
  /** One row and one column, whose value is this text read as the column's type. */
  | { readonly kind: "value"; readonly value: string }
  /** The same rows before and after the write, as multisets. */
  | { readonly kind: "unchanged" }
  | { readonly kind: "changed" };

/** What `<TABLE_NAME>` holds: the whole table, the partitions that the write affects, or the rows that it writes. */
export type Scope = "table" | "partitions" | "batch";

/** A `PreCommitValidator`, stored by name only: opening a table never loads code. */
export interface CodeCheck {
  readonly kind: "code";
  readonly name: string;
}
