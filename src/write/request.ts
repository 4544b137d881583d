import type { Input } from "../dataset/input.ts";
import type { SourcePart } from "../dataset/source.ts";
import type { Session } from "../engine/duckdb/session.ts";
import type { CheckResult, Operation, RowCounts } from "../plugin/index.ts";
import type { Trace } from "../telemetry/trace.ts";
import type { Advance } from "../timeline/positions.ts";
import type { Head } from "../timeline/timeline.ts";
import type { Candidate } from "./candidate.ts";
import type { ExtraEntries, Replay } from "./outbox.ts";

/** A write as the user asked for it. */
export interface Request {
  readonly operation: Operation;
  /** Rows or keys, or the Spark SQL predicate of a delete. */
  readonly input: Input | string | ((session: Session) => Promise<SourcePart[]>);
  readonly options: WriteOptions;
  /** Held in the error table if the write is committed, beside the rows that its rules hold. */
  readonly alsoHeld?: readonly ExtraEntries[] | undefined;
  /** Sees each try once it has been checked. If it throws, the write ends and leaves no trace. */
  readonly vet?: ((candidate: Candidate, head: Head) => Promise<void>) | undefined;
  /** The rows are a stream's batch, whose commit moves its position. `check` judges its counts. */
  readonly stream?: (Advance & { readonly check?: ((rows: RowCounts) => CheckResult) | undefined }) | undefined;
  readonly trace?: Trace | undefined;
  /** The rows come from the error table. */
  readonly replay?: Replay | undefined;
}

export interface WriteOptions<Column = string> {
  /** Add columns, and fields of structs, that the table lacks. Without it they are an error. */
  readonly mergeSchema?: boolean | undefined;
  /**
   * For `upsert`. With `true`, a null or missing value keeps the stored one. With a list, only those columns of a stored
   * row change, and a null clears them.
   */
  readonly partial?: boolean | readonly Column[] | undefined;
  /** For `insert`: what to do with a row whose key is already stored. The default is `fail`. */
  readonly onDuplicate?: "fail" | "skip" | undefined;
  /** `hold` quarantines a row with a value that does not convert to its column's type. The default is `fail`. */
  readonly onUnconvertible?: "fail" | "hold" | undefined;
  /** For `overwrite`: the whole table (the default), or only the partitions that the batch has rows for. */
  readonly replace?: "table" | "partitions" | undefined;
  /**
   * Names the batch. If a write with this key was committed within the table's retention time, nothing is written and
   * the outcome is `duplicate`. A rejected write does not use its key up.
   */
  readonly idempotencyKey?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export interface Progress {
  readonly step: "reading" | "merging" | "writing" | "checking" | "publishing";
  /** The number of input rows, once they have been read. */
  readonly rows?: number | undefined;
}
