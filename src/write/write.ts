import { encodeContract } from "../contract/contract.ts";
import { readInput } from "../dataset/input.ts";
import { Session } from "../engine/duckdb/session.ts";
import { blocksWrite, type Report, type RowCounts, ValidationFailedError } from "../plugin/index.ts";
import { contend } from "../timeline/contention.ts";
import { committedUnder, useKey } from "../timeline/idempotency.ts";
import { Instant } from "../timeline/instant.ts";
import { inTurn } from "../timeline/queue.ts";
import type { Head } from "../timeline/timeline.ts";
import { buildCandidate, type Candidate, changesTable } from "./candidate.ts";
import { type Attempt, type Prepared, prepare } from "./prepare.ts";
import type { Request } from "./request.ts";
import type { Writer } from "./writer.ts";

export const NO_ROWS: RowCounts = {
  input: 0,
  inserted: 0,
  updated: 0,
  deleted: 0,
  skipped: 0,
  dropped: 0,
  quarantined: 0,
};

/** What the checks made of a write at one head. There is no candidate if there was nothing to check. */
export interface Verdict {
  readonly report: Report;
  readonly candidate?: Candidate;
}

/** One write, from reading its input to its verdict or commit. Whoever begins one must end it. */
export class Write {
  readonly #attempt: Attempt;
  readonly #instant: Instant;
  #prepared:
    | { readonly metadata: unknown; readonly contract: string; readonly value: Prepared | undefined }
    | undefined;
  #judged: { readonly version: number | undefined; readonly verdict: Verdict } | undefined;

  private constructor(attempt: Attempt, instant: Instant) {
    this.#attempt = attempt;
    this.#instant = instant;
  }

  static async begin(writer: Writer, request: Request, announce: "now" | "if-slow"): Promise<Write> {
    const { input, options } = request;
    const session = new Session(options.signal);
    try {
      options.signal?.throwIfAborted();
      options.onProgress?.({ step: "reading" });
      const schema = writer.timeline.known?.snapshot?.schema;
      const parts = typeof input === "string" ? [] : await readInput(session, input, { schema });
      const instant = new Instant(writer.timeline, request.operation);
      if (!writer.dryRun) await instant.announce(announce);
      return new Write({ writer, session, request, parts, instant: instant.id }, instant);
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  /** Stages and checks the write against the newest version. */
  async check(): Promise<Verdict> {
    return this.#judge(await this.#attempt.writer.timeline.head(this.#attempt.session.signal));
  }

  /** Publishes the write, merging and checking it again whenever the table has moved on. Throws if it is rejected. */
  publish(): Promise<Report> {
    const { writer, session } = this.#attempt;
    return inTurn(writer.queue, session.signal, () =>
      contend(writer.timeline, this.#instant, session.signal, (head) => this.#publishOn(head)),
    );
  }

  async end(): Promise<void> {
    await Promise.allSettled([this.#attempt.session.close(), this.#instant.end()]);
  }

  async #publishOn(head: Head): Promise<Report | undefined> {
    const { writer, session, request } = this.#attempt;
    const { idempotencyKey, onProgress } = request.options;
    const verdict = await this.#judge(head);
    const { candidate } = verdict;
    if (verdict.report.outcome === "rejected") throw rejectionOf(verdict);
    // A batch with an idempotency key is committed even if it changes nothing now: resent later, it might.
    if (!candidate || writer.dryRun || (!changesTable(candidate) && idempotencyKey === undefined))
      return verdict.report;

    onProgress?.({ step: "publishing", rows: candidate.rows.input });
    const [, { indexes, uploads }] = await Promise.all([
      this.#instant.upload(candidate.uploads, session.signal),
      candidate.index(),
    ]);
    await this.#instant.upload(uploads, session.signal);
    session.signal?.throwIfAborted();
    const version = (head.snapshot?.version ?? -1) + 1;
    const report: Report = { ...verdict.report, outcome: "committed", version };
    const record = {
      ...this.#instant.record(),
      report: withoutSamples(report),
      state: { ...candidate.state, indexes },
    };
    const actions = [...candidate.actions];
    if (idempotencyKey !== undefined) actions.push(useKey(idempotencyKey, version, record.time));
    const files = [...candidate.uploads, ...uploads];
    const won = await this.#instant.committing(files, () => writer.timeline.publish(head, record, actions));
    if (!won) return undefined;
    candidate.local.clear();
    return report;
  }

  async #judge(head: Head): Promise<Verdict> {
    const { writer, session, request } = this.#attempt;
    const { snapshot } = head;
    const key = request.options.idempotencyKey;
    const original =
      key !== undefined && snapshot ? committedUnder(key, snapshot, writer.timeline.clock.now()) : undefined;
    if (original !== undefined) return { report: this.#report("duplicate", original) };

    const terms = await writer.termsAt(head, session.signal);
    const contract = encodeContract(terms.contract);
    const { metadata } = snapshot ?? {};
    if (this.#prepared?.contract !== contract || this.#prepared.metadata !== metadata) {
      this.#prepared = { metadata, contract, value: await prepare(this.#attempt, snapshot, terms) };
    }
    const prepared = this.#prepared.value;
    if (!prepared) return { report: this.#report("passed", null) };
    const previous = this.#judged?.verdict.candidate;
    if (this.#judged && this.#judged.version === snapshot?.version && previous?.prepared === prepared) {
      return this.#judged.verdict;
    }

    const candidate = await buildCandidate(this.#attempt, this.#instant, head, prepared, previous);
    const { rows, checks } = candidate;
    const { inferredSchema } = prepared;
    const outcome = checks.some(blocksWrite) ? "rejected" : "passed";
    const report = {
      ...this.#report(outcome, snapshot?.version ?? null),
      rows,
      checks,
      ...(inferredSchema && { inferredSchema }),
    };
    this.#judged = { version: snapshot?.version, verdict: { report, candidate } };
    if (outcome === "rejected" && !writer.dryRun) await this.#instant.reject(report);
    return this.#judged.verdict;
  }

  #report(outcome: Report["outcome"], version: number | null): Report {
    const { instant, request } = this.#attempt;
    return { outcome, version, instant, operation: request.operation, rows: NO_ROWS, checks: [] };
  }
}

export function rejectionOf({ report, candidate }: Verdict): ValidationFailedError {
  return new ValidationFailedError(report, candidate?.prepared.plan.broken[0]?.error.kind);
}

/** Rows cannot be erased from a commit, so none goes into one. */
export function withoutSamples(report: Report): Report {
  return { ...report, checks: report.checks.map((check) => ({ ...check, sample: [] })) };
}
