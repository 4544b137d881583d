/** Which rows break which rules, found in one pass however many rules there are. */

import { ROW } from "../dataset/source.ts";
import type { HeldRelation } from "../engine/duckdb/session.ts";
import { fixedSource, query, type Relation } from "../engine/relation.ts";
import type { LakegateError } from "../errors.ts";
import type { RowCheck } from "../plugin/index.ts";
import { sparkLiteral, TABLE_NAME } from "../sql/index.ts";
import { countMatches, isChecksFault } from "../validation/count-matches.ts";
import { breachOf } from "../validation/row-checks.ts";
import type { Judging } from "../validation/subject.ts";
import { throughKeyIndexes } from "./referenced-rows.ts";
import { asText, UNCONVERTED, type Unconvertible, withOriginals } from "./row-text.ts";

export interface Breaches {
  /** ROW, then v0, v1… as `breachOf` defines them, for each row that does not keep every rule. */
  readonly rows: HeldRelation;
  /** For each rule, the error that it raised, if any. */
  readonly errors: readonly (LakegateError | undefined)[];
}

/** The table's columns that a rule reads. */
export function columnsReadBy({ schema, views }: Judging, rule: RowCheck): ReadonlySet<string> {
  const sql = `select ${breachOf(rule)} from ${TABLE_NAME}`;
  const { reads } = query(sql, { ...views, [TABLE_NAME]: fixedSource(schema, "") }).query;
  return reads.get(TABLE_NAME)?.columns ?? new Set();
}

export async function findBreaches(judging: Judging, breaches: readonly string[], rows: Relation): Promise<Breaches> {
  const { session, views } = judging;
  const hold = async (expressions: readonly string[]): Promise<HeldRelation> => {
    const verdicts = expressions.map((breach, index) => `(${breach}) as v${index}`);
    const notable = expressions.map((_, index) => `coalesce(v${index}, true)`).join(" or ") || "false";
    const sql = `select * from (select ${[ROW, ...verdicts].join(", ")} from ${TABLE_NAME}) verdicts where ${notable}`;
    return session.hold(await throughKeyIndexes(session, query(sql, { ...views, [TABLE_NAME]: rows })));
  };
  try {
    return { rows: await hold(breaches), errors: [] };
  } catch (error) {
    if (!isChecksFault(error)) throw error;
    // A rule that raises must spoil no other.
    const counts = await countMatches(session, { relation: rows }, breaches, views);
    const errors = counts.map((count) => (typeof count === "number" ? undefined : count));
    return { rows: await hold(breaches.map((breach, index) => (errors[index] ? "false" : breach))), errors };
  }
}

/**
 * The breaches with UNCONVERTED, and with every row that has a value that did not convert. Such a value is NULL in
 * `rows`, so the rules that read it are asked again with its column as text, which is what Spark would have seen. A rule
 * that makes no sense of text keeps its verdict on the NULL.
 */
export async function withUnconvertible(
  judging: Judging,
  rules: readonly RowCheck[],
  { rows, isFragment }: { readonly rows: Relation; readonly isFragment: boolean },
  typed: Relation,
  unconvertible: Unconvertible,
): Promise<HeldRelation> {
  const read = rules.map((rule) => unconvertible.columns.filter((name) => columnsReadBy(judging, rule).has(name)));
  const text = withOriginals(
    asText(rows, (name) => unconvertible.columns.includes(name)),
    unconvertible,
  );
  const breaches = rules.map((rule, index) => (read[index]?.length ? breachOf(rule) : "false"));
  const again = await findBreaches(judging, breaches, text);

  const verdicts = read.map((columns, index) => {
    const from = (alias: string): string => `if(${alias}.${ROW} is null, false, ${alias}.v${index})`;
    const readsFault = columns.map((name) => `array_contains(u.${UNCONVERTED}, ${sparkLiteral(name)})`).join(" or ");
    // Part of a row says nothing about the columns that it leaves out.
    const otherwise = isFragment ? "cast(null as boolean)" : from("t");
    return `if(${readsFault || "false"}, ${from(again.errors[index] ? "t" : "a")}, ${otherwise})`;
  });
  const sql = `
    select t.*, cast(null as array<string>) as ${UNCONVERTED} from typed t left anti join faults u on t.${ROW} = u.${ROW}
    union all
    select ${[`u.${ROW}`, ...verdicts, `u.${UNCONVERTED}`].join(", ")}
    from faults u left join typed t on t.${ROW} = u.${ROW} left join again a on a.${ROW} = u.${ROW}`;
  return judging.session.hold(query(sql, { typed, again: again.rows, faults: unconvertible.rows }));
}
