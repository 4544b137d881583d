/** Follows one write through the pipeline, and turns what happens to it into events. */

import { type Check, type CheckResult, LakegateError, type Report, ValidationFailedError } from "../plugin/index.ts";
import type { Events, Step, Timed, WriteInfo } from "./events.ts";

/** What the pipeline tells of a write. Times are those of `performance.now()`. */
export interface Trace {
  /** A step lasts until the next begins, or until undefined is given. */
  step(step: Step | undefined): void;
  declare(checks: readonly Check[]): void;
  /** These results took from `since` until now. */
  judged(results: readonly CheckResult[], since: number): void;
}

/** For writes that share a commit, and so share its steps. */
export function traceAll(traces: readonly (Trace | undefined)[]): Trace {
  const each = (tell: (trace: Trace) => void): void => {
    for (const trace of traces) if (trace) tell(trace);
  };
  return {
    step: (step) => each((trace) => trace.step(step)),
    declare: (checks) => each((trace) => trace.declare(checks)),
    judged: (results, since) => each((trace) => trace.judged(results, since)),
  };
}

export class WriteTrace implements Trace {
  readonly #events: Events;
  readonly #write: WriteInfo;
  readonly #signal: AbortSignal | undefined;
  /** Both clocks are read for each write, because they drift apart in a long-running process. */
  readonly #startTime = Date.now();
  readonly #started = performance.now();
  readonly #checkTimes = new Map<string, Timed>();
  #declared: readonly Check[];
  #step: { readonly name: Step; readonly since: number } | undefined;
  #ended = false;

  constructor(events: Events, write: WriteInfo, stored: readonly Check[], signal: AbortSignal | undefined) {
    this.#events = events;
    this.#write = write;
    this.#declared = stored;
    this.#signal = signal;
    events.emit("start", { write, startTime: this.#startTime });
  }

  step(name: Step | undefined): void {
    if (this.#ended) return;
    if (this.#step) this.#events.emit("step", { ...this.#timed(this.#step.since), step: this.#step.name });
    this.#step = name && { name, since: performance.now() };
  }

  declare(checks: readonly Check[]): void {
    this.#declared = checks;
  }

  judged(results: readonly CheckResult[], since: number): void {
    const timed = this.#timed(since);
    for (const { name } of results) this.#checkTimes.set(name, timed);
  }

  /** Runs the rest of the write, and ends with whatever comes of it. */
  async follow(work: () => Promise<Report>): Promise<Report> {
    try {
      const report = await work();
      this.#conclude(report);
      return report;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  fail(error: unknown): void {
    if (error instanceof ValidationFailedError) this.#conclude(error.report, error);
    else if (this.#end()) {
      const stopped = this.#signal?.aborted === true && this.#signal.reason?.name !== "TimeoutError";
      const cancelled = stopped && !(error instanceof LakegateError && error.kind === "unknown-outcome");
      this.#events.emit("failed", { ...this.#timed(this.#started), error, cancelled });
    }
  }

  /** Does nothing to a write that has ended. */
  discard(): void {
    if (this.#end()) this.#events.emit("discarded", this.#timed(this.#started));
  }

  #conclude(report: Report, error?: ValidationFailedError): void {
    if (!this.#end()) return;
    const untimed = this.#timed(performance.now());
    for (const result of report.checks) {
      this.#events.emit("check", { ...(this.#checkTimes.get(result.name) ?? { ...untimed, durationMs: 0 }), result });
    }
    const judged = { ...this.#timed(this.#started), report, declared: this.#declared };
    if (report.outcome === "rejected") {
      this.#events.emit("rejected", { ...judged, error: error ?? new ValidationFailedError(report) });
      return;
    }
    this.#events.emit(report.outcome, judged);
    const warnings = report.checks.filter(({ status }) => status === "warned");
    if (warnings.length > 0) this.#events.emit("warned", { ...judged, warnings });
  }

  /** False if it had ended before. */
  #end(): boolean {
    if (this.#ended) return false;
    this.step(undefined);
    this.#ended = true;
    return true;
  }

  #timed(since: number): Timed {
    const startTime = this.#startTime + (since - this.#started);
    return { write: this.#write, startTime, durationMs: performance.now() - since };
  }
}
