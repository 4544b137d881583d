import type { Check } from "./check.ts";
import type { Dataset } from "./dataset.ts";
import type { Operation } from "./report.ts";

/** A check written as code. Throw to reject the write. */
export abstract class PreCommitValidator {
  /** The table stores this name, and refuses to take rows from a writer that has no validator with it. */
  abstract readonly name: string;
  /** A run that takes longer rejects the write. The default is five minutes. */
  declare readonly timeoutMs?: number;

  /**
   * Runs once for each try at publishing, so again if another writer commits first.
   *
   * @param before The whole table as readers see it now.
   * @param after The whole table as they would see it if this write were published.
   * @param partitionsAffected Partitions that gain or lose rows, such as `region=eu/day=2026-01-31`. A table with no
   *   partition columns has one partition, `""`.
   */
  abstract validateRecordsBeforeAndAfter(
    before: Dataset,
    after: Dataset,
    partitionsAffected: ReadonlySet<string>,
    context: ValidationContext,
  ): void | Promise<void>;
}

export interface ValidationContext {
  readonly operation: Operation;
  /** Rows whose key the table did not hold. */
  readonly inserted: Dataset;
  /** The new form of rows that replace stored ones. */
  readonly updated: Dataset;
  /** Stored rows that go and are not replaced. */
  readonly deleted: Dataset;
  /** The attempt's id on the timeline. */
  readonly instant: string;
  /** The writer's settings. They are never stored. */
  readonly settings: Readonly<Record<string, string>>;
  /** Fires when the time limit passes or the write is cancelled. */
  readonly signal: AbortSignal;
}

/** What a `validators` list holds. Front ends such as `singleResult` give checks, or lists of them. */
export type Validator = PreCommitValidator | Check | readonly Validator[];
