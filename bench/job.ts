/** What the benchmark asks of a system, and what the system answers. Each job runs in a process of its own. */

export interface Job {
  readonly table: string;
  readonly key: readonly string[];
  readonly partitionBy: readonly string[];
  /** A predicate for each rule. No row of the table may match one. */
  readonly badRows: readonly string[];
  /** A Parquet file from which to create the table. Without one, the table exists. */
  readonly base?: string;
  /** Parquet files to upsert. The first commit is the warm-up. */
  readonly batches: readonly string[];
  /** Past this much time in commits, the remaining batches are skipped. One commit always follows the warm-up. */
  readonly budgetMs?: number;
  /** Done last, and not timed. */
  readonly audit?: {
    /** A DuckDB expression over the table's rows. */
    readonly fingerprint: string;
    /** A Parquet file with an update that breaks a rule. */
    readonly breach: string;
  };
  readonly lakegate?: LakegateSettings;
}

export interface LakegateSettings {
  /** How a batch is handed over. The default is objects. */
  readonly input?: "arrow";
  readonly tableType?: "copy-on-write";
  /** More checks, as `query#expected`. */
  readonly checks?: readonly string[];
  readonly memoryLimit?: string;
  /** This many upserts start together, and are timed as one commit. */
  readonly concurrency?: number;
}

export interface Timing {
  readonly ms: number;
  /** From Lakegate only: when the work began, by `monotonicMs`, and the longest that the event loop stood still. */
  readonly startedAt?: number;
  readonly stallMs?: number;
}

export interface Measured {
  readonly version: string;
  readonly load?: Timing | undefined;
  /** Each is an upsert with its checks. */
  readonly commits: readonly Timing[];
  readonly batchesDone: number;
  /** Resident memory, before the audit. */
  readonly peakBytes: number;
  readonly audit?: { readonly fingerprint: string; readonly caughtBreach: boolean } | undefined;
}

/** A clock that all processes of the machine share. */
export const monotonicMs = (): number => Number(process.hrtime.bigint()) / 1e6;
