/**
 * Foreign keys. Where rules only ask whether the batch's values are among another table's keys, that table is cut down
 * to the keys that its index finds, and its data files are not read.
 */

import { CONTRACT_PROPERTY, decodeContract } from "../contract/contract.ts";
import { versionBehind } from "../dataset/open.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { type QueryRelation, query, type Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import { findRows } from "../keys/find-rows.ts";
import type { IndexSpec } from "../keys/index-spec.ts";
import { backquote, formatType } from "../schema/ddl.ts";
import { isIntegral } from "../schema/types.ts";
import { TABLE_NAME } from "../sql/index.ts";
import { contains, type Expression, type Plan, type Subquery } from "../sql/tree.ts";
import { systemClock } from "../timeline/clock.ts";
import { Timeline } from "../timeline/timeline.ts";
import { plansIn } from "../validation/metrics/rowwise.ts";
import { indexingOf } from "./indexing.ts";

/** `values in (select columns from view)`: for each of the view's columns, the value as SQL on the batch. */
interface Lookup {
  readonly view: string;
  readonly values: ReadonlyMap<string, string>;
}

/** A query with the same answer. `<TABLE_NAME>` is the batch. */
export async function throughKeyIndexes(session: Session, rules: QueryRelation): Promise<QueryRelation> {
  const { views, query: typed } = rules;
  if (typed.reads.size < 2 || session.cluster) return rules;
  const plans = plansIn(typed);
  const scansOf = (name: string): Plan[] => plans.filter((plan) => plan.kind === "view" && plan.name === name);
  const batchColumns = new Set(scansOf(TABLE_NAME).flatMap(({ columns }) => columns.map(({ id }) => id)));
  const lookups = plans.flatMap(membershipTestsIn).flatMap((test) => lookupOf(test, batchColumns) ?? []);

  const narrowed = { ...views };
  for (const [name, { columns }] of typed.reads) {
    const own = lookups.filter(({ view }) => view === name);
    if (name === TABLE_NAME || own.length !== scansOf(name).length) continue;
    const view = views[name] as Relation;
    narrowed[name] = (await keysFound(session, view, columns, own, views[TABLE_NAME] as Relation)) ?? view;
  }
  return { ...rules, views: narrowed };
}

/** Undefined unless the view is a table whose key is all that is read, and is what each lookup gives. */
async function keysFound(
  session: Session,
  view: Relation,
  read: ReadonlySet<string>,
  lookups: readonly Lookup[],
  batch: Relation,
): Promise<Relation | undefined> {
  const { store, snapshot } = versionBehind(view) ?? {};
  const contract = snapshot?.metadata.configuration[CONTRACT_PROPERTY];
  if (!store || !snapshot || !contract) return undefined;
  const key = storedKeyIndex(contract, snapshot);
  if (!key || read.size !== key.columns.length) return undefined;
  const givesKey = ({ values }: Lookup): boolean =>
    key.columns.every(({ root, type }) => root.type === type && values.has(root.name));
  if (!lookups.every(givesKey)) return undefined;

  const wanted = await session.hold(query(lookups.map((lookup) => keysOf(lookup, key)).join(" union all "), { batch }));
  const { indexes } = await new Timeline(store, systemClock).stateAt(snapshot);
  const source = { store, table: snapshot, indexes };
  const { rows: found } = await findRows(session, source, key, { relation: wanted, count: wanted.rowCount });
  const names = key.columns.map(({ root }, index) => `k${index} as ${backquote(root.name)}`).join(", ");
  const keys = query(`select ${names} from found${found ? "" : " where false"}`, { found: found ?? wanted });
  return { kind: "source", schema: view.schema, select: (reader) => reader.select(keys) };
}

function storedKeyIndex(contract: string, table: TableShape): IndexSpec | undefined {
  try {
    const { key, stored } = indexingOf(decodeContract(contract), table);
    return stored.find((spec) => spec === key);
  } catch (error) {
    // A table's rows can be read even where its contract cannot.
    if (error instanceof LakegateError) return undefined;
    throw error;
  }
}

function keysOf({ values }: Lookup, { columns }: IndexSpec): string {
  const keys = columns.map(({ root, type }, index) => {
    const value = values.get(root.name);
    return `${isIntegral(type) ? `try_cast(${value} as ${formatType(type)})` : value} as k${index}`;
  });
  return `select distinct ${keys.join(", ")} from batch`;
}

function membershipTestsIn(plan: Plan): Subquery[] {
  const tests: Subquery[] = [];
  for (const expression of plan.kind === "project" ? plan.expressions : []) {
    contains(expression, (part) => {
      if (part.kind === "subquery" && part.form === "in") tests.push(part);
      return false;
    });
  }
  return tests;
}

function lookupOf({ args, plan: candidates }: Subquery, batchColumns: ReadonlySet<number>): Lookup | undefined {
  let plan = candidates;
  let columns: readonly Expression[] = plan.columns;
  for (; plan.kind === "project" || plan.kind === "filter"; plan = plan.input) {
    if (plan.kind === "filter") continue;
    const sources = new Map(plan.expressions.map((expression, index) => [plan.columns[index]?.id, uncast(expression)]));
    if (![...sources.values()].every(({ kind }) => kind === "column")) return undefined;
    columns = columns.map((column) => (column.kind === "column" && sources.get(column.id)) || column);
  }
  if (plan.kind !== "view") return undefined;
  const values = new Map<string, string>();
  for (const [index, column] of columns.entries()) {
    const own = plan.columns.find(({ id }) => column.kind === "column" && column.id === id);
    const value = pathOf(uncast(args[index] as Expression), batchColumns);
    if (!own || !value) return undefined;
    values.set(own.name, value);
  }
  return { view: plan.name, values };
}

/** Between whole numbers, a cast changes no value. Any other could make unequal values equal. */
function uncast(value: Expression): Expression {
  const [inner] = value.args;
  return value.kind === "cast" && inner && isIntegral(value.type) && isIntegral(inner.type) ? uncast(inner) : value;
}

function pathOf(value: Expression, batchColumns: ReadonlySet<number>): string | undefined {
  if (value.kind === "column") return batchColumns.has(value.id) ? backquote(value.name) : undefined;
  if (value.kind !== "member") return undefined;
  const parent = pathOf(value.args[0] as Expression, batchColumns);
  return parent && `${parent}.${backquote(value.name)}`;
}
