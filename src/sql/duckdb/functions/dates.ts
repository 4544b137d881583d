import { nth } from "../../errors.ts";
import { constant } from "../../functions/signature.ts";
import { INTEGER } from "../../types.ts";
import { floorDivide } from "../cast.ts";
import { as, chosen, type Forms, fill, host, instant, wallClock } from "../template.ts";
import { formatByPattern, parseByPattern } from "./date-patterns.ts";

const EPOCH = "DATE '1970-01-01'";
const MAKE_DATE = "TRY_CAST(printf('%04d-%d-%d', $0, $1, $2) AS DATE)";
const DAY_MICROS = 86_400_000_000;
const MONTHS: Record<string, number> = { year: 12, quarter: 3, month: 1 };
const MICROS: Record<string, number> = {
  week: 7 * DAY_MICROS,
  day: DAY_MICROS,
  hour: 3_600_000_000,
  minute: 60_000_000,
  second: 1_000_000,
  millisecond: 1000,
};

const int = (sql: string) => as(sql, INTEGER);
const monthsApart = (later: string, earlier: string) =>
  `((year(${later}) - year(${earlier})) * 12 + month(${later}) - month(${earlier}))`;
const intoMonth = (wall: string) => `(epoch_us(${wall}) - epoch_us(date_trunc('month', ${wall})))`;
const isMonthEnd = (wall: string) => `day(${wall}) = day(last_day(${wall}))`;

export const DATES: Forms = {
  ...Object.fromEntries(
    ["year", "quarter", "month", "weekofyear", "day", "dayofyear"].map((part) => [part, int(`${part}($0)`)]),
  ),
  ...Object.fromEntries(["hour", "minute", "second"].map((part) => [part, int(`${part}(${wallClock("$0")})`)])),
  current_timestamp: "get_current_timestamp()",
  dayofweek: int("dayofweek($0) + 1"),
  dayofweek_iso: int("isodow($0)"),
  weekday: int("isodow($0) - 1"),
  yearofweek: int("isoyear($0)"),
  "exact second": `CAST(microsecond(${wallClock("$0")}) * 0.000001 AS DECIMAL(8,6))`,
  dayname: "left(dayname($0), 3)",
  monthname: "left(monthname($0), 3)",
  date_format: ({ node, args }) => formatByPattern(nth(args, 0), String(constant(node.args[1]))),
  "parse timestamp": ({ node, args }) => parseByPattern(nth(args, 0), String(constant(node.args[1]))),
  date_add: "($0 + $1)",
  date_sub: "($0 - $1)",
  add_months: "CAST($0 + to_months($1) AS DATE)",
  datediff: int("$0 - $1"),
  months_between: ({ node, args }) => {
    const days = `CAST(${intoMonth("$0")} // 1000000 - ${intoMonth("$1")} // 1000000 AS DOUBLE) / ${31 * 86_400}`;
    const months = `${monthsApart("$0", "$1")} + CASE WHEN day($0) = day($1) OR (${isMonthEnd("$0")} AND ${isMonthEnd("$1")}) THEN 0 ELSE ${days} END`;
    if (constant(node.args[2]) === null) return "CAST(NULL AS DOUBLE)";
    return fill(
      constant(node.args[2]) ? `(floor((${months}) * 1e8 + 0.5) / 1e8)` : `(${months})`,
      ...args.slice(0, 2).map(wallClock),
    );
  },
  timestampadd: chosen(({ node }) => {
    const unit = String(constant(node.args[0]));
    const step = MONTHS[unit]
      ? `to_months(${int(`$1 * ${MONTHS[unit]}`)})`
      : `to_microseconds($1 * ${MICROS[unit] ?? 1})`;
    return node.type.kind === "timestamp" ? instant(`${wallClock("$2")} + ${step}`) : `($2 + ${step})`;
  }),
  timestampdiff: ({ node, args }) => {
    const unit = String(constant(node.args[0]));
    if (!MONTHS[unit]) return `((epoch_us(${args[2]}) - epoch_us(${args[1]})) // ${MICROS[unit] ?? 1})`;
    // As Java does it: a last day that is not complete does not count, and then neither does a last month.
    const [from, to] = ["$0", "$1"].map((wall) => `CAST(${wall} AS TIME)`);
    const end = `(CAST($1 AS DATE) + CASE WHEN $1 > $0 AND ${to} < ${from} THEN -1 WHEN $1 < $0 AND ${to} > ${from} THEN 1 ELSE 0 END)`;
    return fill(
      `((${monthsApart(end, "$0")} * 32 + day(${end}) - day($0)) // ${32 * MONTHS[unit]})`,
      ...args.slice(1).map(wallClock),
    );
  },
  last_day: "last_day($0)",
  next_day: `($0 + ${int("($1 - isodow($0) + 7) % 7 + 1")})`,
  date_trunc: chosen(({ node }) =>
    node.type.kind === "date" ? "CAST(date_trunc($0, $1) AS DATE)" : instant(`date_trunc($0, ${wallClock("$1")})`),
  ),
  make_date: MAKE_DATE,
  make_timestamp: `CASE WHEN $3 BETWEEN 0 AND 23 AND $4 BETWEEN 0 AND 59 AND $5 BETWEEN 0 AND 60 THEN
    make_timestamptz(epoch_us(${MAKE_DATE}) + CAST((($3 * 60 + $4) * 60 + $5) * 1000000 AS BIGINT)) END`,
  unix_date: int(`$0 - ${EPOCH}`),
  date_from_unix_date: `(${EPOCH} + $0)`,
  "whole seconds": "(epoch_us($0) // 1000000)",
  unix_seconds: floorDivide("epoch_us($0)", 1_000_000),
  unix_millis: floorDivide("epoch_us($0)", 1000),
  unix_micros: "epoch_us($0)",
  timestamp_millis: "make_timestamptz(CAST($0 AS BIGINT) * 1000)",
  timestamp_micros: "make_timestamptz(CAST($0 AS BIGINT))",
  from_utc_timestamp: `make_timestamptz(CAST(${host("from_utc", "epoch_us($0)", "$1")} AS BIGINT))`,
  to_utc_timestamp: `make_timestamptz(CAST(${host("to_utc", "epoch_us($0)", "$1")} AS BIGINT))`,
};
