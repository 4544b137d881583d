/** What checks are run on. */

import type { Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import type { Operation, PreCommitValidator, Schema } from "../plugin/index.ts";
import type { Trace } from "../telemetry/trace.ts";

export interface Rows {
  readonly relation: Relation;
  /** Where it is known without a read. */
  readonly count?: number | undefined;
}

export interface BeforeAndAfter {
  readonly before: Rows;
  readonly after: Rows;
}

/** A table on both sides of a write. `after` is `before` without `removed` and with `written`. */
export interface Transition extends BeforeAndAfter {
  readonly operation: Operation;
  readonly written: Rows;
  readonly removed: Rows;
  /** The incoming rows before and after some are dropped or quarantined. A delete has neither. */
  readonly input?: Rows | undefined;
  readonly accepted?: Rows | undefined;
  readonly partitionsAffected: ReadonlySet<string>;
  /** Both sides, cut down to the affected partitions. */
  inAffectedPartitions(): BeforeAndAfter;
  /**
   * Given that no two rows had the same values in these columns before, nulls apart, whether that certainly still holds.
   * False where it cannot be told without reading the table.
   */
  keepsUnique(columns: readonly string[]): Promise<boolean>;
  /** `written` and `removed`, split by whether a key is in both. */
  byKey(): { readonly inserted: Rows; readonly updated: Rows; readonly deleted: Rows };
}

/** What a run of checks has at hand. */
export interface Judging {
  readonly session: Session;
  readonly schema: Schema;
  readonly sensitive: Schema;
  /** Other data that checks may read, by the names that they use for it. */
  readonly views?: Readonly<Record<string, Relation>> | undefined;
  readonly trace?: Trace | undefined;
  readonly instant: string;
  readonly settings: Readonly<Record<string, string>>;
  readonly code: ReadonlyMap<string, PreCommitValidator>;
}
