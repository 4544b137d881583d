import type { Report, RowCounts } from "../plugin/index.ts";
import type { WriteOptions } from "../write/request.ts";
import type { Transform } from "./transform.ts";

export interface StreamOptions
  extends Pick<WriteOptions, "mergeSchema" | "partial" | "onDuplicate" | "onUnconvertible"> {
  /** The table stores the position under this name. The default is the source's. */
  readonly name?: string | undefined;
  /** The default is the table's `defaultOperation`. */
  readonly operation?: "upsert" | "insert" | "delete" | undefined;
  /** Runs on each batch, before the checks. */
  readonly transform?: Transform | undefined;
  /** The columns that the transform is given, as DDL. The default is to infer them from each batch. */
  readonly sourceSchema?: string | undefined;
  /** A batch closes at this many rows. The default is 200,000. */
  readonly batchRows?: number | undefined;
  /** A batch closes at this many bytes of messages or files. The default is 64 MiB. */
  readonly batchBytes?: number | undefined;
  /** A batch closes this long after its first row came. The default is 1,000. */
  readonly batchMs?: number | undefined;
  /** End when all that is there now has been written. */
  readonly once?: boolean | undefined;
  /** `quarantine` holds all of a rejected batch in the error table, and goes on. The default is `stop`. */
  readonly onRejected?: "stop" | "quarantine" | undefined;
  /** Awaited after each commit. If it throws, the stream stops. */
  readonly onBatch?: ((batch: BatchResult) => unknown) | undefined;
  /** Stops reading. What has been read is written, and then the stream resolves. */
  readonly signal?: AbortSignal | undefined;
}

export interface BatchResult {
  readonly report: Report;
  /** Why the batch was quarantined whole: a `ValidationFailedError`, or the fault in its rows. */
  readonly rejection?: Error | undefined;
}

export interface StreamResult {
  readonly name: string;
  readonly batches: number;
  /** Summed over the batches. */
  readonly rows: RowCounts;
}
