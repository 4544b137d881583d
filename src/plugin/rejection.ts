import { type ErrorKind, LakegateError } from "../errors.ts";
import type { CheckResult, Report } from "./report.ts";

export function blocksWrite(result: CheckResult): boolean {
  return result.status === "failed" || result.status === "error";
}

/** A check refused the write, and the table is as it was. */
export class ValidationFailedError extends LakegateError {
  override readonly name = "ValidationFailedError";
  readonly #report: Report;

  /** The kind is `invalid` or `unsupported` when the fault is in a check's own text, not in the rows. */
  constructor(report: Report, kind: ErrorKind = "rejected") {
    const failures = report.checks.filter(blocksWrite).map(({ name, message }) => `\n  - ${name}: ${message}`);
    super(kind, `At least one pre-commit validation failed${failures.join("")}`);
    this.#report = report;
  }

  /** A getter, so that a logger that prints the error does not print its sample rows. */
  get report(): Report {
    return this.#report;
  }
}
