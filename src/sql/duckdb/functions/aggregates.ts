/** Aggregate and window functions. */

import { isIntegral, isNested } from "../../../schema/types.ts";
import { nth } from "../../errors.ts";

import type { Aggregate, Window } from "../../tree.ts";
import { decimal, MAX_PRECISION } from "../../types.ts";
import { narrowed } from "../cast.ts";
import { sortable } from "../nested.ts";
import { as, fill } from "../template.ts";
import { duckdbType } from "../text.ts";
import { decimalTemplate } from "./decimals.ts";

/** Calls one of DuckDB's aggregates on the same rows, or on those of them that pass a further test. */
type Gather = (name: string, args?: readonly string[], test?: string) => string;

export function emitAggregate(
  node: Aggregate | Window,
  args: readonly string[],
  filter: string | undefined,
  over: string,
): string {
  const distinct = node.kind === "aggregate" && node.distinct ? "DISTINCT " : "";
  const gather: Gather = (name, given = args, test = undefined) => {
    const tests = [filter, test].filter(Boolean).join(" AND ");
    return `${name}(${distinct}${given.join(", ")})${tests && ` FILTER (WHERE ${tests})`}${over}`;
  };
  const { name, type } = node;
  const [value = "", second = ""] = args;
  const positional = (called: string) =>
    `${called}(${args.join(", ")}${node.ignoreNulls ? " IGNORE NULLS" : ""})${over}`;
  switch (name) {
    case "count":
      if (args.length < 2) return gather("count", args.length === 0 ? ["*"] : args);
      return gather("count", [`row(${args.join(", ")})`], args.map((arg) => `${arg} IS NOT NULL`).join(" AND "));
    case "count_if":
      return gather("count", [`CASE WHEN ${value} THEN 1 END`]);
    case "sum":
    case "try_sum":
      if (isIntegral(type) && name === "sum")
        return nth(node.args, 0).type.kind === "long" ? narrowed(gather("sum"), type) : as(gather("sum"), type);
      return `TRY_CAST(${gather("sum")} AS ${duckdbType(type)})`;
    case "avg": {
      const input = nth(node.args, 0).type;
      if (type.kind !== "decimal" || input.kind !== "decimal") return gather("avg");
      return fill(
        decimalTemplate("/", decimal(MAX_PRECISION, input.scale), decimal(20, 0), type),
        gather("sum"),
        gather("count"),
      );
    }
    case "min":
    case "max":
      return isNested(type) ? gather(`arg_${name}`, [value, sortable(value, type)]) : gather(name);
    case "min_by":
    case "max_by":
      return gather(`arg_${name.slice(0, 3)}_null`, [value, sortable(second, nth(node.args, 1).type)]);
    case "first":
    case "last":
      return over
        ? positional(`${name}_value`)
        : gather(name, args, node.ignoreNulls ? `${value} IS NOT NULL` : undefined);
    case "lag":
    case "lead":
    case "nth_value":
      return positional(name);
    case "row_number":
    case "rank":
    case "dense_rank":
    case "ntile":
      return as(gather(name), type);
    case "collect_list":
    case "collect_set": {
      const list = `coalesce(${gather("list", args, `${value} IS NOT NULL`)}, ${as("[]", type)})`;
      return name === "collect_set" ? `list_distinct(${list})` : list;
    }
    case "percentile":
      // Over a window, a list for each row would cost too much.
      return over
        ? gather("quantile_cont")
        : percentile(gather("list", [value], `${value} IS NOT NULL`), second, type.kind === "array");
    case "percentile_disc":
    case "percentile_approx":
      return gather("quantile_disc");
    case "skewness":
      // DuckDB's is that of a sample, and Spark's that of the whole population.
      return fill(
        "CASE WHEN $2 > 0 THEN CASE WHEN $1 > 2 THEN $0 * ($1 - 2) / sqrt($1 * ($1 - 1.0e0)) ELSE $2 * 0 END END",
        gather(name),
        gather("count"),
        gather("var_pop"),
      );
    case "kurtosis":
      return gather("kurtosis_pop");
    case "corr":
      return fill(
        "CASE WHEN $1 > 1 AND $2 <> 0 AND $3 <> 0 THEN $0 END",
        gather(name),
        ...["regr_count", "regr_sxx", "regr_syy"].map((each) => gather(each)),
      );
    default:
      return gather(name);
  }
}

/** Worked out from the sorted values by Spark's own formula, since DuckDB's differs in the last digit. */
function percentile(values: string, fractions: string, several: boolean): string {
  const at = (position: string) => `$0[CAST(${position} AS BIGINT) + 1]`;
  const place = "((len($0) - 1) * e)";
  const [below, above] = [`floor(${place})`, `ceil(${place})`];
  const between = `(${above} - ${place}) * ${at(below)} + (${place} - ${below}) * ${at(above)}`;
  const picked = `CASE WHEN ${at(below)} = ${at(above)} THEN ${at(below)} ELSE ${between} END`;
  const each = several ? `list_transform($1, lambda e: ${picked})` : `invoke(lambda e: ${picked}, $1)`;
  return fill(`CASE WHEN $0 IS NOT NULL THEN ${each} END`, `list_sort(${values})`, fractions);
}
