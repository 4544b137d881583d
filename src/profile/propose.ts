/** Expectations that hold for these rows, with room for the next batch to differ as batches ordinarily do. */

import type { ExpectationJson, Kwargs } from "../../validators/expectations/model.ts";
import { type ColumnProfile, SHAPES } from "./describe.ts";

/** Fewer values than this say too little about the next ones. */
const ENOUGH = 20;
/** By chance alone, this many of a batch's values pass all those of the batch before about once in a thousand times. */
const STRAYS = 10;
const DAY_MS = 86_400_000;

/** In the spellings of pandas, Spark and SQL, as Great Expectations knows only those of the engine in use. */
const WHOLE = ["int", "int32", "int64", "IntegerType", "LongType", "INTEGER", "BIGINT"];
const TYPE_NAMES: readonly (readonly [RegExp, readonly string[]])[] = [
  [/^\w*int$/, WHOLE],
  // A file of fractions may happen to hold only whole ones.
  [/^(float|double|decimal)/, [...WHOLE, "float", "FloatType", "DoubleType", "DecimalType", "DOUBLE", "NUMERIC"]],
  [/^string/, ["str", "StringType", "VARCHAR", "TEXT"]],
  [/^boolean/, ["bool", "BooleanType", "BOOLEAN"]],
  [/^date/, ["DateType", "DATE"]],
  [/^timestamp/, ["datetime64", "TimestampType", "TIMESTAMP"]],
];

type Proposal = readonly [type: string, kwargs?: Kwargs, severity?: "warning"];

export function proposeExpectations(rowCount: number, columns: readonly ColumnProfile[]): ExpectationJson[] {
  const proposals: Proposal[] = [
    ["table_columns_to_match_set", { column_set: columns.map(({ name }) => name), exact_match: true }],
    // No upper bound: as a gate this counts the whole table, which grows.
    ["table_row_count_to_be_between", { min_value: Math.ceil(rowCount / 10) }, "warning"],
    ...columns.flatMap((column, index) =>
      forColumn(column, rowCount, index === 0).map(
        ([type, kwargs, severity]): Proposal => [type, { column: column.name, ...kwargs }, severity],
      ),
    ),
  ];
  return proposals.map(([type, kwargs = {}, severity]) => ({
    type: `expect_${type}`,
    kwargs,
    meta: {},
    ...(severity && { severity }),
  }));
}

function forColumn(column: ColumnProfile, rowCount: number, isFirst: boolean): Proposal[] {
  const present = rowCount - column.nulls;
  // With no values, a file's column has no type to speak of.
  if (present === 0 || (column.nulls > 0 && present < ENOUGH)) return [];
  const typeNames = TYPE_NAMES.find(([pattern]) => pattern.test(column.type))?.[1];
  const proposals = completeness(column.nulls, rowCount);
  if (typeNames) proposals.unshift(["column_values_to_be_in_type_list", { type_list: typeNames }]);
  if (present < ENOUGH) return proposals;
  const key = isKey(column, present, isFirst);
  if (key) proposals.push(["column_values_to_be_unique"]);
  if (column.min === undefined) return proposals;
  if (column.type === "string") return [...proposals, ...forText(column, present)];
  if (/^(date|timestamp)/.test(column.type)) return [...proposals, ...forTimes(column)];
  return column.extremes === 0 ? [...proposals, ...forNumbers(column, present, key)] : proposals;
}

function completeness(nulls: number, rowCount: number): Proposal[] {
  if (nulls === 0) return [["column_values_to_not_be_null"]];
  const share = nulls / rowCount;
  // Four standard errors of the difference between two batches, and a little for drift.
  const allowed = share + 4 * Math.sqrt((2 * share * (1 - share)) / rowCount) + 3 / rowCount + 0.02;
  return allowed < 0.95 ? [["column_values_to_not_be_null", mostly(allowed)]] : [];
}

/** Values can all differ by luck, so there must be a second sign. */
function isKey({ name, type, distinct, min, max }: ColumnProfile, present: number, isFirst: boolean): boolean {
  if (distinct !== present) return false;
  const luckyRepeats = present ** 2 / (2 * (Number(max) - Number(min) + 1));
  return /^(id|key|uuid|guid)$/i.test(name) || (isFirst && namesAnId(name)) || (isWhole(type) && luckyRepeats > STRAYS);
}

function forNumbers(column: ColumnProfile, present: number, key: boolean): Proposal[] {
  const [min, max, mean, stdev] = [Number(column.min), Number(column.max), Number(column.mean), Number(column.stdev)];
  // Identifiers, counters and times since 1970 move on with every batch.
  if (key || namesAnId(column.name) || (isWhole(column.type) && min > 1e5 && max - min < min / 10)) {
    return min >= 0 ? [["column_values_to_be_between", { min_value: 0 }]] : [];
  }
  const span = max - min || Math.max(Math.abs(max), 1);
  const floor = min >= 0 ? 0 : Number.NEGATIVE_INFINITY;
  const longTailed = Math.abs(column.skewness ?? 0) > 0.8 || Math.max(max - mean, mean - min) > 4 * stdev;
  // A bell that only just clears zero will cross it one day.
  const nearZero = !isWhole(column.type) && min > 0 && min < stdev && mean > 2 * stdev;
  const drift = (stdev || span) * Math.max(1, 8 / Math.sqrt(present)) * (longTailed ? 3 : 1);
  const margin = longTailed || present < 10 * ENOUGH ? span : span / 2;
  const range = between(Math.max(min - margin, floor), max + margin);
  // The allowance for a long tail must not let a negative amount through.
  const sign: Proposal[] = longTailed && min >= 0 && !nearZero ? [["column_min_to_be_between", { min_value: 0 }]] : [];
  return [
    ["column_values_to_be_between", { ...range, ...((longTailed || nearZero) && mostly(STRAYS / present)) }],
    ...sign,
    ["column_mean_to_be_between", between(Math.max(mean - drift, floor), mean + drift), "warning"],
  ];
}

function forText({ values, shape, minLength, maxLength }: ColumnProfile, present: number): Proposal[] {
  // A run of digits suggests a date or the name of a run, which the next batch will have its own of.
  if (values && present >= 5 * values.length && !values.some(({ value }) => /\d{4}/.test(value))) {
    // A small sample, or values that were barely seen, imply others that were not seen at all.
    const rare = values.filter(({ count }) => count < STRAYS).length;
    const isComplete = rare === 0 && present >= 100 * STRAYS;
    const set = values.map(({ value }) => value).sort();
    return [["column_values_to_be_in_set", { value_set: set, ...(!isComplete && mostly((STRAYS + rare) / present)) }]];
  }
  const [shortest, longest] = [Number(minLength), Number(maxLength)];
  const lengths: Proposal =
    shortest === longest && (shape === "uuid" || present >= 5 * ENOUGH)
      ? ["column_value_lengths_to_equal", { value: longest, ...(shape !== "uuid" && mostly(STRAYS / present)) }]
      : [
          "column_value_lengths_to_be_between",
          { min_value: Math.min(shortest, 1), max_value: 2 * longest + 10, ...mostly(STRAYS / present) },
        ];
  return shape ? [lengths, ["column_values_to_match_regex", { regex: SHAPES[shape] }]] : [lengths];
}

function forTimes({ min, max }: ColumnProfile): Proposal[] {
  const [first, last] = [Date.parse(String(min).slice(0, 10)), Date.parse(String(max).slice(0, 10))];
  const year = new Date(first - Math.max(last - first, 365 * DAY_MS)).getUTCFullYear();
  if (!(year >= 1000)) return [];
  // The upper bound follows the clock, since each batch is newer than the last.
  const days = 365 + 2 * Math.max(0, Math.ceil((last - Date.now()) / DAY_MS));
  const latest = days < 36_500 && { max_value: { $PARAMETER: `now() + timedelta(days=${days})` } };
  return [["column_values_to_be_between", { min_value: `${year}-01-01`, ...latest }]];
}

function isWhole(type: string): boolean {
  return /^\w*int$/.test(type);
}

function namesAnId(name: string): boolean {
  return /(^|[_ ])(id|key|no|number)$/i.test(name) || /[a-z](Id|ID|Key)$/.test(name);
}

/** Rounded down to a whole percent. */
function mostly(allowed: number): Kwargs {
  return { mostly: Math.max(1, Math.min(99, Math.floor((1 - allowed) * 100))) / 100 };
}

/** Rounded outwards to figures that a person would write. */
function between(low: number, high: number): Kwargs {
  // A step too fine for these numbers would round them inwards.
  const width = Math.max(high - low, Math.abs(low) * 1e-9, Math.abs(high) * 1e-9, 1e-300);
  const step = 10 ** (Math.floor(Math.log10(width)) - 1);
  const tidy = (steps: number): number => Number((steps * step).toPrecision(15));
  return { min_value: tidy(Math.floor(low / step)), max_value: tidy(Math.ceil(high / step)) };
}
