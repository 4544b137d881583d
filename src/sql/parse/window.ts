import { invalid, unsupported } from "../errors.ts";
import type { Frame } from "../tree.ts";
import type { Cursor } from "./cursor.ts";
import { expression } from "./expression.ts";
import type { SortKey, WindowSpec } from "./syntax.ts";

/** An ORDER BY clause, if one comes next. */
export function sortKeys(cursor: Cursor): SortKey[] {
  if (!cursor.accept("order", "by")) return [];
  return cursor.list(() => {
    const term = expression(cursor);
    const descending = cursor.acceptAny("asc", "desc") === "desc";
    const nullsFirst = cursor.accept("nulls", "first") || (!cursor.accept("nulls", "last") && !descending);
    return { term, descending, nullsFirst };
  });
}

export function windowSpec(cursor: Cursor): WindowSpec {
  return cursor.parenthesized(() => ({
    partitionBy: cursor.accept("partition", "by") ? cursor.list(() => expression(cursor)) : [],
    orderBy: sortKeys(cursor),
    frame: frame(cursor),
  }));
}

function frame(cursor: Cursor): Frame | undefined {
  const unit = cursor.acceptAny("rows", "range");
  if (!unit) return undefined;
  const between = cursor.accept("between");
  const start = bound(cursor);
  if (between) cursor.expect("and");
  const end = between ? bound(cursor) : 0;
  if (start > end || start === Number.POSITIVE_INFINITY || end === Number.NEGATIVE_INFINITY) {
    throw invalid("A window frame must not start after it ends.");
  }
  return { unit, start, end };
}

function bound(cursor: Cursor): number {
  if (cursor.accept("current", "row")) return 0;
  if (cursor.sees("interval"))
    throw unsupported("an interval as a window bound", "Order by a number of days or seconds.");
  const distance = cursor.accept("unbounded") ? Number.POSITIVE_INFINITY : Number(cursor.wholeNumber());
  const side = cursor.acceptAny("preceding", "following") ?? cursor.fail("PRECEDING or FOLLOWING");
  return side === "preceding" ? -distance : distance;
}
