/** The typed form of each expectation. Arguments have GX's own names, so that its reference applies. */

import type { Severity } from "../../validators/expectations/model.ts";
import type { ExpectationResult, ResultFormat } from "./result.ts";

type Value = string | number | bigint | boolean | Date | null;
/** A value, or the name of a parameter or an expression that gives it. */
type Or<Given> = Given | { readonly $PARAMETER: string; readonly [standIn: `$PARAMETER.${string}`]: Given };

interface Common {
  /** Only rows that pass it are judged: pandas' text, `col("a") > 1`, Spark SQL, or GX's condition object. */
  row_condition?: string | object;
  /** Without it, the syntax is told from the text. */
  condition_parser?: "pandas" | "spark" | "great_expectations";
  /** As a gate, `critical`, the default, blocks a write, and the others warn. */
  severity?: Severity;
  /** Stands in place of the usual sentence. */
  description?: string;
  notes?: string | readonly string[];
  meta?: object;
  /** The default is `BASIC`. */
  result_format?: ResultFormat;
  /** Gives a failed result, in place of an error, if the expectation cannot run. */
  catch_exceptions?: boolean;
}

interface Mostly {
  /** The share of the tested rows, from 0 to 1, that must be as expected. The default is 1. */
  mostly?: Or<number>;
}

interface Range {
  /** Inclusive, unless `strict_min`. Leave it out for no lower bound. */
  min_value?: Or<Value>;
  /** Inclusive, unless `strict_max`. Leave it out for no upper bound. */
  max_value?: Or<Value>;
  strict_min?: boolean;
  strict_max?: boolean;
}

type Column = Common & { column: string };
/** Nulls are not tested, except by the two expectations about them. */
type Values = Column & Mostly;
type ValueSet = { value_set: Or<readonly Value[] | null> };
type MatchOn = { match_on?: "any" | "all" };
type Like = Values & { escape?: string };
type Queries = { base_query: string; comparison_query: string; comparison_data_source_name: string };
type Quantiles = {
  quantile_ranges: Or<{ quantiles: readonly number[]; value_ranges: readonly (readonly [Value, Value])[] }>;
};

interface Pair extends Common, Mostly {
  column_A: string;
  column_B: string;
  ignore_row_if?: "both_values_are_missing" | "either_value_is_missing" | "neither";
}

interface Columns extends Common, Mostly {
  column_list: readonly string[];
  ignore_row_if?: "all_values_are_missing" | "any_value_is_missing" | "never";
}

interface Divergence {
  partition_object:
    | { values: readonly Value[]; weights: readonly number[] }
    | { bins: readonly number[]; weights: readonly number[]; tail_weights?: readonly [number, number] }
    | null;
  threshold: Or<number | null>;
  tail_weight_holdout?: number;
  internal_weight_holdout?: number;
  bucketize_data?: boolean;
}

type Result = Promise<ExpectationResult>;

export interface ExpectationMethods {
  /** The column is there, at `column_index` (from 0) if that is given. */
  expectColumnToExist(args: Column & { column_index?: number }): Result;
  /** The columns are these, in this order. */
  expectTableColumnsToMatchOrderedList(args: Common & { column_list: Or<readonly string[] | null> }): Result;
  /** The columns are these, in any order. With `exact_match: false` there may be more. */
  expectTableColumnsToMatchSet(
    args: Common & { column_set: Or<readonly string[] | null>; exact_match?: boolean },
  ): Result;
  /** The number of columns is within the bounds. */
  expectTableColumnCountToBeBetween(args: Common & Range): Result;
  /** There are this many columns. */
  expectTableColumnCountToEqual(args: Common & { value: Or<number> }): Result;
  /** The number of rows is within the bounds. */
  expectTableRowCountToBeBetween(args: Common & Range): Result;
  /** There are this many rows. */
  expectTableRowCountToEqual(args: Common & { value: Or<number> }): Result;
  /** There are as many rows as in one of the batch's `views`. */
  expectTableRowCountToEqualOtherTable(args: Common & { other_table_name: string }): Result;
  /** The column has this type, by its name in pandas, Spark or SQL. */
  expectColumnValuesToBeOfType(args: Values & { type_: string }): Result;
  /** The same as `expectColumnValuesToBeOfType`. */
  expectColumnTypeToBe(args: Column & { type_: string }): Result;
  /** The column has one of these types. */
  expectColumnValuesToBeInTypeList(args: Values & { type_list: Or<readonly string[] | null> }): Result;
  /** Every value is null. */
  expectColumnValuesToBeNull(args: Values): Result;
  /** No value is null. Empty text and NaN are values. */
  expectColumnValuesToNotBeNull(args: Values): Result;
  /** No value occurs twice. Every copy of one that does is unexpected. */
  expectColumnValuesToBeUnique(args: Values): Result;
  /** Each value is within the bounds, of which there must be one or two. */
  expectColumnValuesToBeBetween(args: Values & Range): Result;
  /** Each value is in the set. */
  expectColumnValuesToBeInSet(args: Values & ValueSet): Result;
  /** No value is in the set. */
  expectColumnValuesToNotBeInSet(args: Values & ValueSet): Result;
  /** Each value is at least the one before it, in the order in which the rows are read. */
  expectColumnValuesToBeIncreasing(args: Values & { strictly?: boolean }): Result;
  /** Each value is at most the one before it, in the order in which the rows are read. */
  expectColumnValuesToBeDecreasing(args: Values & { strictly?: boolean }): Result;
  /** Each value is less than `threshold` sample standard deviations from the mean. */
  expectColumnValueZScoresToBeLessThan(args: Values & { threshold: Or<number>; double_sided?: boolean }): Result;
  /** Each value is within `multiplier` (1.5) times the spread of the quartiles or, with `std`, of the mean. */
  expectColumnValuesToNotBeOutliers(args: Values & { method?: "iqr" | "std"; multiplier?: Or<number> }): Result;
  /** The number of characters in each value is within the bounds. */
  expectColumnValueLengthsToBeBetween(args: Values & Range): Result;
  /** Each value has this many characters. */
  expectColumnValueLengthsToEqual(args: Values & { value: Or<number> }): Result;
  /** The regex is found in each value. Use ^ and $ to match the whole of it. */
  expectColumnValuesToMatchRegex(args: Values & { regex: Or<string> }): Result;
  /** The regex is found in no value. */
  expectColumnValuesToNotMatchRegex(args: Values & { regex: Or<string> }): Result;
  /** Any of the regexes, or all of them, are found in each value. */
  expectColumnValuesToMatchRegexList(args: Values & MatchOn & { regex_list: Or<readonly string[]> }): Result;
  /** None of the regexes is found in any value. */
  expectColumnValuesToNotMatchRegexList(args: Values & { regex_list: Or<readonly string[]> }): Result;
  /** Each whole value matches the SQL pattern, in which case matters. */
  expectColumnValuesToMatchLikePattern(args: Like & { like_pattern: Or<string> }): Result;
  /** No value matches the SQL pattern. */
  expectColumnValuesToNotMatchLikePattern(args: Like & { like_pattern: Or<string> }): Result;
  /** Each value matches any of the SQL patterns, or all of them. */
  expectColumnValuesToMatchLikePatternList(args: Like & MatchOn & { like_pattern_list: Or<readonly string[]> }): Result;
  /** No value matches any of the SQL patterns. */
  expectColumnValuesToNotMatchLikePatternList(args: Like & { like_pattern_list: Or<readonly string[]> }): Result;
  /** Each text is a real date or time in a format such as `%Y-%m-%d`. */
  expectColumnValuesToMatchStrftimeFormat(args: Values & { strftime_format: Or<string> }): Result;
  /** Each text is a date or a time in some usual form. */
  expectColumnValuesToBeDateutilParseable(args: Values): Result;
  /** Each text is JSON. */
  expectColumnValuesToBeJsonParseable(args: Values): Result;
  /** Each text is JSON that fits the schema. */
  expectColumnValuesToMatchJsonSchema(args: Values & { json_schema: object }): Result;
  /** The least value is within the bounds. It fails if there are no values. */
  expectColumnMinToBeBetween(args: Column & Range): Result;
  /** The greatest value is within the bounds. It fails if there are no values. */
  expectColumnMaxToBeBetween(args: Column & Range): Result;
  /** The mean is within the bounds. It fails if there are no values. */
  expectColumnMeanToBeBetween(args: Column & Range): Result;
  /** The middle value, or the mean of the two in the middle, is within the bounds. */
  expectColumnMedianToBeBetween(args: Column & Range): Result;
  /** The sum is within the bounds. It fails if there are no values. */
  expectColumnSumToBeBetween(args: Column & Range): Result;
  /** The sample standard deviation is within the bounds. It needs two values. */
  expectColumnStdevToBeBetween(args: Column & Range): Result;
  /** The number of distinct values, null apart, is within the bounds. */
  expectColumnUniqueValueCountToBeBetween(args: Column & Range): Result;
  /** Distinct values, as a share from 0 to 1 of all values, are within the bounds. */
  expectColumnProportionOfUniqueValuesToBeBetween(args: Column & Range): Result;
  /** The share of rows that have a value, from 0 to 1, is within the bounds. */
  expectColumnProportionOfNonNullValuesToBeBetween(args: Column & Range): Result;
  /** Each quantile is within its range. A quantile is one of the values, never between two. */
  expectColumnQuantileValuesToBeBetween(args: Column & Quantiles): Result;
  /** The column holds nothing but members of the set. */
  expectColumnDistinctValuesToBeInSet(args: Column & ValueSet): Result;
  /** The column holds every member of the set. */
  expectColumnDistinctValuesToContainSet(args: Column & ValueSet): Result;
  /** The column holds every member of the set, and nothing else. */
  expectColumnDistinctValuesToEqualSet(args: Column & ValueSet): Result;
  /** The most common value is in the set. A tie fails unless `ties_okay`. */
  expectColumnMostCommonValueToBeInSet(args: Column & ValueSet & { ties_okay?: boolean }): Result;
  /** The values' distribution diverges from `partition_object` by `threshold` at most. */
  expectColumnKlDivergenceToBeLessThan(args: Column & Divergence): Result;
  /** The two columns are equal in each row. */
  expectColumnPairValuesToBeEqual(args: Pair): Result;
  /** `column_A` is greater than `column_B` in each row. */
  expectColumnPairValuesAToBeGreaterThanB(args: Pair & { or_equal?: boolean }): Result;
  /** Each row's two values are one of these pairs. */
  expectColumnPairValuesToBeInSet(args: Pair & { value_pairs_set: Or<readonly (readonly [Value, Value])[]> }): Result;
  /** No two rows have the same values in these columns. Nulls equal each other. */
  expectCompoundColumnsToBeUnique(args: Columns): Result;
  /** Within each row, these columns all differ. */
  expectSelectColumnValuesToBeUniqueWithinRecord(args: Columns): Result;
  /** The same as `expectSelectColumnValuesToBeUniqueWithinRecord`. */
  expectMulticolumnValuesToBeUnique(args: Columns): Result;
  /** Within each row, these columns are all equal. Nulls equal each other. */
  expectMulticolumnValuesToBeEqual(args: Columns): Result;
  /** Within each row, these columns add up to `sum_total`. */
  expectMulticolumnSumToEqual(args: Columns & { sum_total: Or<number> }): Result;
  /** GX's UnexpectedRowsExpectation: a Spark SQL query on `{batch}` finds no row. */
  expectNoUnexpectedRows(args: Common & { unexpected_rows_query: string }): Result;
  /** Two queries give the same rows, in any order. Other tables come from the batch's `views`. */
  expectQueryResultsToMatchComparison(args: Common & Mostly & Queries): Result;
}
