/** JavaScript callers have no compiler, and a misspelt `validators` would leave a table ungated without a word. */

import { LakegateError } from "../errors.ts";
import type { Operation } from "../plugin/index.ts";
import type { ContractChange, TableOptions, WriteOptions } from "./options.ts";

interface Rule {
  readonly wanted: string;
  readonly accepts: (value: unknown) => boolean;
}

type Rules<Options> = Record<keyof Options, Rule>;

const typed = (type: string, wanted: string): Rule => ({ wanted, accepts: (value) => typeof value === type });
const oneOf = (...choices: string[]): Rule => ({
  wanted: `one of ${choices.join(", ")}`,
  accepts: (value) => choices.includes(value as string),
});
const either = (first: Rule, second: Rule): Rule => ({
  wanted: `${first.wanted}, or ${second.wanted}`,
  accepts: (value) => first.accepts(value) || second.accepts(value),
});

const FLAG = typed("boolean", "true or false");
const OBJECT = typed("object", "an object");
const TEXT: Rule = { wanted: "text that is not empty", accepts: (value) => typeof value === "string" && value !== "" };
const LIST: Rule = { wanted: "a list", accepts: Array.isArray };
const NAMES: Rule = {
  wanted: "a list of names",
  accepts: (value) => Array.isArray(value) && value.every(TEXT.accepts),
};
const COLUMNS = either(TEXT, NAMES);
const OPERATION = oneOf("upsert", "insert", "overwrite", "delete");

const TABLE: Rules<TableOptions> = {
  name: TEXT,
  schema: either(TEXT, LIST),
  key: COLUMNS,
  keyScope: oneOf("table", "partition"),
  defaultKeyScope: oneOf("table", "partition"),
  ordering: COLUMNS,
  partitionBy: COLUMNS,
  tableType: oneOf("merge-on-read", "copy-on-write"),
  guarded: FLAG,
  sensitive: COLUMNS,
  validators: LIST,
  available: LIST,
  settings: OBJECT,
  write: OBJECT,
  s3: OBJECT,
  dryRun: FLAG,
  clock: OBJECT,
  signal: OBJECT,
};

const WRITE: Rules<WriteOptions> = {
  mergeSchema: FLAG,
  partial: either(FLAG, NAMES),
  onDuplicate: oneOf("fail", "skip"),
  replace: oneOf("table", "partitions"),
  idempotencyKey: TEXT,
  signal: OBJECT,
  onProgress: typed("function", "a function"),
};

const CONTRACT: Rules<ContractChange> = {
  validators: LIST,
  remove: NAMES,
  replace: FLAG,
  sensitive: NAMES,
  guarded: FLAG,
  fromNowOn: FLAG,
  signal: OBJECT,
};

/** The write options that have a meaning for one operation only. */
export const OPERATION_OF = { partial: "upsert", onDuplicate: "insert", replace: "overwrite" } as const;

export function assertTableOptions(options: TableOptions): void {
  assertOptions("table", options, TABLE);
  const { mergeSchema, partial, onDuplicate, replace } = WRITE;
  assertOptions("write", options.write ?? {}, { mergeSchema, partial, onDuplicate, replace, operation: OPERATION });
}

export function assertWriteOptions(operation: Operation, options: WriteOptions): void {
  assertOptions("write", { ...options, operation }, { ...WRITE, operation: OPERATION });
  for (const [name, only] of Object.entries(OPERATION_OF)) {
    if (options[name as keyof typeof OPERATION_OF] && operation !== only) {
      throw new LakegateError("invalid", `The option ${name} is for ${only}, not ${operation}. Leave it out.`);
    }
  }
}

export function assertContractChange(change: ContractChange): void {
  assertOptions("contract", change, CONTRACT);
}

function assertOptions(subject: string, options: object, rules: Record<string, Rule>): void {
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) {
      const known = Object.keys(rules).join(", ");
      throw new LakegateError("invalid", `"${name}" is not a ${subject} option. The options are ${known}.`);
    }
    if (value !== undefined && (value === null || !rule.accepts(value))) {
      throw new LakegateError("invalid", `The ${subject} option ${name} must be ${rule.wanted}.`);
    }
  }
}
