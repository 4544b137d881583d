/** Data-quality rules in code: a typed API and ready-made checks. */

export type { Limit, RuleOptions } from "./options.ts";
export {
  allowedValues,
  type FreshnessOptions,
  foreignKey,
  freshness,
  hasFormat,
  maxChanged,
  maxDeleted,
  type Reference,
  type RowCheckOptions,
  unique,
} from "./ready-made.ts";
export {
  expect,
  expectAll,
  expectAllOrDrop,
  expectAllOrFail,
  expectAllOrQuarantine,
  expectOrDrop,
  expectOrFail,
  expectOrQuarantine,
  type Predicates,
  type RowRuleOptions,
} from "./row-rules.ts";
export type { RuleSelection } from "./selection.ts";
export { type AggregateRuleOptions, expectAggregate, expectQuery, type QueryRuleOptions } from "./verdict-rules.ts";
