/** A contract in plain words. */

import { describeMonitor } from "../../validators/drift/words.ts";
import type { Check, MonitorCheck, QueryCheck, RowCheck, Threshold } from "../plugin/index.ts";
import { sameName } from "../schema/types.ts";
import type { TableContract } from "../table/reading.ts";
import { countOf } from "../validation/results.ts";
import type { CheckFacts, Sentence } from "./model.ts";

const FATES = {
  warn: "A row that does not is still written, with a warning.",
  drop: "A row that does not is dropped.",
  quarantine: "A row that does not is quarantined.",
  fail: "If one does not, the write is rejected.",
} as const;

const SCOPES = {
  table: "the whole table",
  partitions: "the partitions that a write affects",
  batch: "the rows that are written",
  input: "the incoming rows",
  accepted: "the incoming rows that no rule removed",
} as const;

export function factsOfCheck(check: Check, columns: readonly string[]): CheckFacts {
  const { name } = check;
  if (check.kind === "code") {
    return { name, action: "fail", sentence: code`The custom validator ${name} must accept the write.` };
  }
  const { description, action = "fail", labels } = check;
  if (check.kind === "monitor") {
    const sentence = description ? [description] : ofMonitor(check);
    return {
      name,
      action: check.test && action,
      sentence,
      columns: columns.filter((column) => check.columns?.some((one) => sameName(one, column))),
    };
  }
  const sql = (check.kind === "row" ? `${check.predicate} ${check.among ?? ""}` : check.sql).toLowerCase();
  const words = new Set(
    Array.from(sql.matchAll(/'[^']*'|`([^`]+)`|([\p{L}\p{N}_]+)/gu), (found) => found[1] ?? found[2]),
  );
  return {
    name,
    action,
    group: labels?.suite,
    sentence: description ? [description] : check.kind === "row" ? ofRowCheck(check) : ofQueryCheck(check),
    columns: columns.filter((column) => words.has(column.toLowerCase())),
  };
}

export function factsOfTable({ key, keyScope, ordering, partitionBy, sensitive, guarded }: TableContract): Sentence[] {
  const within = keyScope === "partition" && partitionBy.length > 0 ? " within its partition" : "";
  const about = (columns: readonly string[], sentence: (names: string) => Sentence): Sentence[] =>
    columns.length > 0 ? [sentence(columns.join(", "))] : [];
  return [
    key.length > 0
      ? joined(code`Each row is identified by ${key.join(", ")}`, [`${within}.`])
      : ["The table has no key, so rows may repeat."],
    ...about(ordering, (names) => code`Of two rows with one key, the one with the greater ${names} wins.`),
    ...about(partitionBy, (names) => code`Rows are partitioned by ${names}.`),
    ...about(sensitive, (names) => code`Values of ${names} are sensitive, and are masked here.`),
    [guarded ? "Other engines may read the table, but not write to it." : "Other engines may write to it, unchecked."],
  ];
}

function ofRowCheck({ predicate, among, nullPasses, action = "fail", tolerates, failsAbove }: RowCheck): Sentence {
  const isLenient = action === "fail" && tolerates;
  return joined(
    among ? code`Every incoming row where ${among}` : ["Every incoming row"],
    code` must satisfy ${predicate}`,
    [nullPasses ? ", or make it null." : "."],
    [isLenient ? "" : ` ${FATES[action]}`],
    [tolerates ? ` Up to ${amount(tolerates)} may break it before the check ${isLenient ? "fails" : "warns"}.` : ""],
    [failsAbove ? ` More than ${amount(failsAbove)} rejects the write.` : ""],
  );
}

function ofQueryCheck({ sql, expect, scope, action }: QueryCheck): Sentence {
  const demand = (): Sentence => {
    if (expect.kind === "value") return code` must give ${expect.value}.`;
    if (expect.kind === "verdict") return [expect.expected ? ` must pass: ${expect.expected}.` : " must pass."];
    return [` must give ${expect.kind === "unchanged" ? "the same" : "different"} rows before and after the write.`];
  };
  return joined([`On ${SCOPES[scope]}, `], code`${sql}`, demand(), [action === "warn" ? " It only warns." : ""]);
}

function ofMonitor(check: MonitorCheck): Sentence {
  const phrase = describeMonitor(check, (text) => `\0${text}\0`).split("\0");
  const ending = check.action === "warn" ? ". It only warns." : ".";
  return joined([check.test ? "In each write, " : "The table "], phrase, [ending]);
}

function amount(threshold: Threshold): string {
  if ("rows" in threshold) return countOf(threshold.rows, "row");
  return `${Number((threshold.share * 100).toPrecision(6))}% of the rows`;
}

/** Each value in the template is shown as code. */
function code(words: TemplateStringsArray, ...values: string[]): Sentence {
  return words.flatMap((text, place) => [text, ...values.slice(place, place + 1)]);
}

function joined(...parts: Sentence[]): Sentence {
  return parts.reduce((whole, [first, ...rest]) => [...whole.slice(0, -1), `${whole.at(-1)}${first}`, ...rest]);
}
