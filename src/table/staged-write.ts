import { datasetOf } from "../dataset/dataset.ts";
import { fixedSource } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { Dataset, Report } from "../plugin/index.ts";
import type { Rows } from "../validation/subject.ts";
import { rejectionOf, type Verdict, type Write } from "../write/write.ts";

/** The table that a staged write belongs to. */
export interface Owner {
  publishing(publish: () => Promise<Report>): Promise<Report>;
  end(): Promise<void>;
}

/** A write that has been staged and checked, and that no reader can see. Publish it or discard it. */
export class StagedWrite {
  readonly before: Dataset;
  readonly after: Dataset;
  /** The incoming rows that no rule dropped or quarantined. Empty if the write was not merged, as for a duplicate. */
  readonly accepted: Dataset;
  /** Its outcome is `passed`, `rejected` or `duplicate`. */
  readonly report: Report;
  readonly #write: Write;
  readonly #verdict: Verdict;
  readonly #owner: Owner;
  #settled: "published" | "discarded" | undefined;

  /** `current` stands for both sides when there was nothing to check. */
  constructor(write: Write, verdict: Verdict, current: Dataset, owner: Owner) {
    const dataset = (rows: Rows | undefined): Dataset =>
      rows ? datasetOf(rows.relation, { count: rows.count }) : current;
    this.before = dataset(verdict.candidate?.transition.before);
    this.after = dataset(verdict.candidate?.transition.after);
    const accepted = verdict.candidate?.transition.accepted;
    this.accepted = accepted ? dataset(accepted) : datasetOf(fixedSource([], "SELECT NULL WHERE false"), { count: 0 });
    this.report = verdict.report;
    this.#write = write;
    this.#verdict = verdict;
    this.#owner = owner;
  }

  /** If the table has changed since staging, the write is merged and checked again. Throws if it is rejected. */
  async publish(): Promise<Report> {
    if (this.#settled) {
      throw new LakegateError("invalid", `This staged write was already ${this.#settled}. Stage the batch again.`);
    }
    this.#settled = "published";
    try {
      if (this.report.outcome === "rejected") throw rejectionOf(this.#verdict);
      return await this.#owner.publishing(() => this.#write.publish());
    } finally {
      await this.#owner.end();
    }
  }

  /** Removes the staged files. Does nothing after `publish`, so it is safe in a `finally`. */
  async discard(): Promise<void> {
    if (this.#settled) return;
    this.#settled = "discarded";
    await this.#owner.end();
  }
}
