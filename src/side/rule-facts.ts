/** A check as Spark Expectations describes a rule. A check that came from one carries its fields as labels. */

import { createHash } from "node:crypto";
import { describeMonitor } from "../../validators/drift/words.ts";
import type { Check } from "../plugin/index.ts";
import type { Outcome } from "../write/outbox.ts";
import { folderName } from "./places.ts";

export interface Run {
  readonly productId: string;
  readonly tableName: string;
  readonly runId: string;
  readonly env: string;
}

export type RuleFacts = Record<
  | "rule_type"
  | "rule"
  | "action_if_failed"
  | "tag"
  | "description"
  | "column_name"
  | "priority"
  | "id_hash"
  | "expectation_hash",
  string
>;

export function runOf({ attempt, candidate }: Outcome, checks: readonly Check[]): Run {
  const label = (name: string): string | undefined =>
    checks.map((check) => labelsOf(check)[name]).find((value) => value);
  const tableName =
    label("table_name") ?? candidate.prepared.shape.metadata.name ?? folderName(attempt.writer.timeline.store);
  const productId = label("product_id") ?? tableName;
  return { productId, tableName, runId: `${productId}_${attempt.instant}`, env: label("dq_env") ?? "" };
}

export function labelsOf(check: Check): Readonly<Record<string, string>> {
  return (check.kind !== "code" && check.labels) || {};
}

export function expectationOf(check: Check): string {
  if (check.kind === "code") return "";
  if (check.kind === "monitor") return describeMonitor(check);
  return check.labels?.expectation ?? (check.kind === "row" ? check.predicate : check.sql);
}

export function factsOf(check: Check, { productId, tableName }: Run): RuleFacts {
  const { tag = "", description = "", priority = "medium", action = "fail" } = check.kind === "code" ? {} : check;
  const {
    rule = check.name,
    rule_type = check.kind === "row" ? "row_dq" : "query_dq",
    action_if_failed = action === "warn" ? "ignore" : action,
    column_name = "",
  } = labelsOf(check);
  const id_hash = md5([productId, tableName, rule, rule_type].map((part) => part.trim()).join("|"));
  const expectation_hash = md5(expectationOf(check));
  return { rule_type, rule, action_if_failed, tag, description, column_name, priority, id_hash, expectation_hash };
}

function md5(text: string): string {
  return createHash("md5").update(text).digest("hex");
}
