import { messageOf } from "../errors.ts";
import type { CheckResult } from "../plugin/index.ts";

export type Findings = Partial<CheckResult>;

/** A result with a message has failed, unless it says otherwise. */
export function resultOf(name: string, findings: Findings & Pick<CheckResult, "evaluation">): CheckResult {
  const status = findings.message === undefined ? "passed" : "failed";
  return { name, status, expected: null, actual: null, failedRows: null, sample: [], ...findings };
}

export function couldNotRun(name: string, evaluation: CheckResult["evaluation"], error: unknown): CheckResult {
  return resultOf(name, { status: "error", evaluation, message: `could not run: ${messageOf(error)}` });
}

export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
