/** What the benchmark asks of a system, and what the system answers. Each runs in a process of its own. */

export interface Job {
  readonly table: string;
  readonly base: string;
  readonly batches: readonly string[];
  readonly badRows: readonly string[];
  readonly fingerprintSql: string;
  /** The number of batches after which the rows are fingerprinted. */
  readonly compareAfter: number;
}

export interface Measured {
  readonly version: string;
  readonly loadMs: number;
  /** One for each batch: the upsert and its checks. */
  readonly upsertMs: readonly number[];
  readonly peakBytes: number;
  readonly fingerprint: string;
}
