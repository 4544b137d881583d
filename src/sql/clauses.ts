/** Clauses that DuckDB and Spark spell alike. */

import type { Direction, Window } from "./tree.ts";

export function orderClause(keys: readonly string[], order: readonly Direction[]): string {
  const terms = order.map(
    ({ descending, nullsFirst }, index) =>
      `${keys[index]} ${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`,
  );
  return `ORDER BY ${terms.join(", ")}`;
}

/** `args` is the SQL of the window's arguments. `sortKey` gives what to sort by in place of the one at an index. */
export function overClause(
  { arity, order, frame }: Window,
  args: readonly string[],
  sortKey: (sql: string, index: number) => string = (sql) => sql,
): string {
  const orderStart = args.length - order.length;
  const keys = args.slice(orderStart).map((sql, index) => sortKey(sql, orderStart + index));
  const clauses = [
    orderStart > arity && `PARTITION BY ${args.slice(arity, orderStart).join(", ")}`,
    order.length > 0 && orderClause(keys, order),
    frame && `${frame.unit.toUpperCase()} BETWEEN ${bound(frame.start)} AND ${bound(frame.end)}`,
  ];
  return ` OVER (${clauses.filter(Boolean).join(" ")})`;
}

function bound(offset: number): string {
  if (offset === 0) return "CURRENT ROW";
  return `${Number.isFinite(offset) ? Math.abs(offset) : "UNBOUNDED"} ${offset < 0 ? "PRECEDING" : "FOLLOWING"}`;
}
