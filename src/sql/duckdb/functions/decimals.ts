/** Decimal arithmetic with Spark's result types. It rounds half up, and what does not fit is NULL. */

import type { DecimalType } from "../../../schema/types.ts";
import { decimal, MAX_PRECISION } from "../../types.ts";
import { as, host } from "../template.ts";
import { duckdbType } from "../text.ts";

/** A template for `$0 operator $1`. */
export function decimalTemplate(operator: string, left: DecimalType, right: DecimalType, result: DecimalType): string {
  const exact = `TRY_CAST(${host("calculate", `'${operator}'`, "$0", "$1", String(result.scale))} AS ${duckdbType(result)})`;
  // DuckDB's 38 digits are enough for nearly all values, even where the types would allow more.
  const attempt = (sql: string) => `coalesce(TRY(${as(sql, result)}), ${exact})`;
  const scale = Math.max(left.scale, right.scale);
  const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
  if (operator === "+" || operator === "-") {
    return whole + scale < MAX_PRECISION
      ? as(`${as("$0", result)} ${operator} $1`, result)
      : attempt(`$0 ${operator} $1`);
  }
  if (operator === "*") {
    const product = `${as("$0", decimal(result.precision, left.scale))} * $1`;
    if (left.precision + right.precision < MAX_PRECISION) return as(product, result);
    return left.scale + right.scale < MAX_PRECISION ? attempt(product) : exact;
  }
  if (operator === "%" && whole + scale <= MAX_PRECISION) return as("$0 % nullif($1, 0)", result);
  const shift = result.scale - left.scale + right.scale;
  if (operator !== "/" || Math.max(shift, left.scale, right.scale, result.scale) >= MAX_PRECISION - 1) return exact;
  const power = (zeros: number) => `CAST('1${"0".repeat(zeros)}' AS HUGEINT)`;
  const units = (sql: string) => `abs(CAST(replace(CAST(${sql} AS VARCHAR), '.', '') AS HUGEINT))`;
  const quotient = `(2 * ${units("$0")} * ${power(shift)} // ${units("$1")} + 1) // 2 * sign($0) * sign($1)`;
  const unit = as(`'1e-${result.scale}'`, decimal(result.scale + 1, result.scale));
  return `CASE WHEN $1 <> 0 THEN ${attempt(`CAST(${quotient} AS DECIMAL(38,0)) * ${unit}`)} END`;
}
