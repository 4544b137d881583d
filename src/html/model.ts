/** What a report's data files hold: written by the builder, and read by the page. Plain JSON throughout. */

import type { CheckResult, JsonRow, RowCounts } from "../plugin/report.ts";

export type Status = CheckResult["status"];

/** The last two are a checkpoint's, which judges rows and writes none. */
export type Outcome = "committed" | "rejected" | "unchecked" | "inflight" | "rolled-back" | "passed" | "failed";

/** Words and code in turn, starting with words. */
export type Sentence = readonly string[];

/** A value that is loaded on demand: its file's place in `Index.shards`, and its place in that file. */
export type Ref<_Value> = readonly [shard: number, place: number];

/** All that the first screen and the lists need. Attempts and checks are referred to by their places here. */
export interface Index {
  readonly subject: "table" | "project";
  readonly name: string;
  readonly builtAt: string;
  readonly facts: readonly Sentence[];
  readonly samples: boolean;
  /** Oldest first. */
  readonly attempts: readonly Attempt[];
  /** The attempts that say how things stand now: a table's latest, or the latest of each suite. */
  readonly standing: readonly number[];
  /** Before this attempt, a check that no row broke is counted, and its figures are not kept. */
  readonly detailedFrom: number;
  readonly checks: readonly CheckSummary[];
  readonly columns: readonly ColumnSummary[];
  readonly shards: readonly string[];
}

export interface AttemptFacts {
  readonly id: string;
  readonly time: string;
  readonly outcome: Outcome;
  /** Such as `upsert`, or a suite and its batch. */
  readonly operation: string;
  readonly version: number | null;
  readonly rows?: RowCounts | undefined;
}

export interface Attempt extends AttemptFacts {
  readonly passed: number;
  readonly warned: number;
  readonly failed: number;
  /** The first few checks that did not pass, worst first. */
  readonly blamed: readonly number[];
  readonly detail: Ref<AttemptDetail>;
}

export interface AttemptDetail {
  /** Worst first. */
  readonly results: readonly Result[];
  /** Every check that ran, where `results` leaves some out. */
  readonly ran?: Ref<readonly number[]> | undefined;
}

export interface Result
  extends Partial<Pick<CheckResult, "action" | "expected" | "actual" | "failedRows" | "testedRows" | "message">> {
  readonly check: number;
  readonly status: Status;
  readonly sample?: readonly JsonRow[];
}

export interface CheckFacts {
  readonly name: string;
  /** The suite that it belongs to. */
  readonly group?: string | undefined;
  readonly sentence?: Sentence | undefined;
  readonly action?: string | undefined;
  readonly columns?: readonly string[] | undefined;
}

export interface CheckSummary extends CheckFacts {
  readonly runs: number;
  readonly warned: number;
  readonly failed: number;
  readonly failedRows: number;
  /** Its last few results, oldest first. */
  readonly recent: readonly Status[];
  readonly history: Ref<readonly Point[]>;
}

export type Point = readonly [attempt: number, status: Status, actual: number | null, failedRows: number | null];

export interface ColumnFacts {
  readonly name: string;
  readonly type: string;
  /** Such as `key` or `sensitive`. */
  readonly roles: readonly string[];
}

export interface ColumnSummary extends ColumnFacts {
  readonly nullShare?: number | undefined;
  readonly distinct?: number | undefined;
  readonly profile?: Ref<ColumnProfile> | undefined;
}

export interface ColumnProfile {
  /** What the two sides are, such as `Version 12` and `Baseline`. */
  readonly sides: readonly [current: string, baseline: string | null];
  /** What the baseline is made of. */
  readonly baseline?: string | undefined;
  readonly figures: readonly (readonly [label: string, current: Figure, baseline: Figure])[];
  readonly drift: readonly (readonly [label: string, value: number])[];
  /** Ranges of a number, or categories. Empty where values may not be shown. */
  readonly bins: readonly Bin[];
}

export type Figure = number | string | null;

export interface Bin {
  readonly label: string | readonly [from: number, to: number];
  /** Shares of the values, from 0 to 1. */
  readonly current: number;
  readonly baseline: number | null;
}
