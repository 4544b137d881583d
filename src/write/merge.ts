/**
 * Merging by key. Incoming rows, stored rows and tombstones are all versions of a key, and one ranking picks its winner.
 * If that is an incoming row, the key's stored rows go and the winner is written, unless it is a delete.
 */

import type { KeyColumns } from "../contract/columns.ts";
import { ROW } from "../dataset/source.ts";
import { readIntegerColumns } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import type { EntrySorter } from "../keys/entry-sorter.ts";
import { findRows, type IndexedTable } from "../keys/find-rows.ts";
import type { IndexSpec } from "../keys/index-spec.ts";
import { keyNames, narrow, orderingNames, sameKey } from "../keys/key-sql.ts";
import type { Operation } from "../plugin/index.ts";
import { backquote } from "../schema/ddl.ts";
import {
  type Change,
  type CountedRows,
  noRows,
  onlyWrite,
  type Positions,
  positionsIn,
  readPlaces,
  readPositions,
} from "./change.ts";
import { columnList, type Incoming, rowsToStore } from "./incoming.ts";
import { mergePartialRows } from "./partial.ts";
import type { WriteOptions } from "./request.ts";

export interface Merge extends IndexedTable {
  readonly session: Session;
  readonly index: IndexSpec;
  readonly keys: KeyColumns;
  readonly incoming: Incoming;
  readonly operation: Operation;
  readonly partial: WriteOptions["partial"];
  /** Every stored file goes, so it does not matter where in them the replaced rows are. */
  readonly replacesAll: boolean;
  readonly tombstones: Relation | undefined;
  /** It is already known that no key is given twice. */
  readonly keysAreDistinct: boolean;
  /** The index entries of exactly the incoming rows, if they are being made anyway. */
  readonly entries: Promise<EntrySorter | undefined> | undefined;
}

/** The versions of the batch's keys, as narrow rows. */
interface Rivals {
  readonly arrivals: Relation;
  readonly stored: Relation | undefined;
  readonly tombstones: Relation | undefined;
}

/** What ranks ahead of the ordering columns. */
const PRECEDENCE: Record<Operation, string[]> = {
  upsert: [],
  insert: ["file is null"],
  overwrite: ["arrival is null"],
  delete: ["arrival is null"],
};

/** How many rows of a large batch are looked over for a repeated key before its files are written. */
const FIRST_ROWS = 20_000;

const WRITES = "arrival = winner and not deletes";
const REMOVED = "file is not null and winner is not null";

export async function mergeByKey(merge: Merge): Promise<Change> {
  const { session, table, keys, incoming, operation } = merge;
  const { batch } = incoming;
  if (batch.rowCount === 0) {
    return onlyWrite(operation === "delete" ? noRows(batch.relation) : rowsToStore(incoming, table.schema));
  }
  const arrivals = query(
    `select ${narrow(keys, "b")}, ${ROW} as arrival, ${incoming.deletes} as deletes from batch b`,
    {
      batch: batch.relation,
    },
  );
  const wanted = {
    relation: arrivals,
    count: batch.rowCount,
    ordering: orderingNames(keys),
    entries: await merge.entries,
  };
  const { rows: stored, outranked } = await findRows(session, merge, merge.index, wanted);
  const tombstones = operation === "upsert" || operation === "insert" ? merge.tombstones : undefined;
  const rivals = { arrivals, stored, tombstones };
  const replaced = await replacedIfAllWin(merge, rivals, outranked);
  if (replaced) {
    const change = onlyWrite(rowsToStore(incoming, table.schema));
    if (!stored) return change;
    return {
      ...change,
      versions: rankVersions(merge, rivals),
      removed: replaced,
      removedValues: carriedValues(merge.index, stored),
      storedKeys: stored,
      updated: stored.rowCount,
    };
  }

  const versions = await session.hold(rankVersions(merge, rivals));
  const where = (condition: string, columns: string): Relation =>
    query(`select ${columns} from versions where ${condition}`, { versions });
  const conditions = {
    written: WRITES,
    updated: `${WRITES} and stored_rows > 0`,
    deletedKeys: "arrival = winner and deletes and stored_rows > 0",
    tombstones: keys.ordering.length > 0 ? "arrival = winner and deletes and o0 is not null" : "false",
    duplicates: operation === "insert" ? "arrival <> winner or (arrival is not null and stored_rows > 0)" : "false",
  };
  const [counts, removed] = await Promise.all([
    countEach(session, versions, conditions),
    stored && !merge.replacesAll ? readPositions(session, table, where(REMOVED, "file, position")) : new Map(),
  ]);
  const inputRows = (condition: string, count: number): CountedRows => {
    const sql = `select ${columnList(table.schema, "b")} from batch b left semi join picked p on b.${ROW} = p.arrival`;
    return { relation: query(sql, { batch: batch.relation, picked: where(condition, "arrival") }), count };
  };

  const writesAll = counts.written === batch.rowCount - incoming.deleteCount;
  let written: CountedRows;
  let overlaid: Change["overlaid"];
  if (operation === "delete") written = noRows(batch.relation);
  else if (merge.partial) ({ written, overlaid } = await mergePartialRows(merge, versions, removed));
  else written = writesAll ? rowsToStore(incoming, table.schema) : inputRows(WRITES, counts.written);
  const narrowColumns = [...keyNames(keys), ...orderingNames(keys)].join(", ");
  return {
    written,
    overlaid,
    versions,
    winners: where("arrival = winner", `arrival as ${ROW}`),
    writtenInput: writesAll ? undefined : where(WRITES, "arrival"),
    removed,
    removedValues: stored && carriedValues(merge.index, stored, where(REMOVED, "file, position")),
    storedKeys: stored,
    updated: counts.updated,
    deletedKeys: counts.deletedKeys,
    tombstones: counts.tombstones
      ? { relation: where(conditions.tombstones, narrowColumns), count: counts.tombstones }
      : undefined,
    duplicates: counts.duplicates ? inputRows(conditions.duplicates, counts.duplicates) : undefined,
  };
}

/**
 * Usually each incoming row is alone with its key, or meets one stored row that is no newer. Seeing that is much cheaper
 * than ranking them. Resolves to the stored rows if it is so, and leaves every other case to the ranking.
 */
async function replacedIfAllWin(
  merge: Merge,
  rivals: Rivals,
  outranked: Positions | undefined,
): Promise<Positions | undefined> {
  const { session, table, keys, incoming, operation } = merge;
  if (incoming.deleteCount > 0 || merge.partial || (rivals.stored && operation !== "upsert")) return undefined;
  if (outranked && !rivals.tombstones) return outranked;
  if (merge.keysAreDistinct && !rivals.stored && !rivals.tombstones) return new Map();
  const noNewer = orderingNames(keys).reduceRight((rest, name) => {
    const [stored, arrived] = ["file", "arrival"].map((side) => `max(if(${side} is null, null, ${name}))`);
    return rest === "true"
      ? `${stored} <= ${arrived}`
      : `(${stored} < ${arrived} or ${stored} = ${arrived} and ${rest})`;
  }, "true");
  const { sql, views } = allVersions(keys, rivals);
  const contests = `
    select if(count(*) = 2 and ${noNewer}, max(file), null) as file, max(position) as position
    from (${sql}) versions group by ${keyNames(keys).join(", ")} having count(*) > 1`;
  // From a cluster, one row is enough to tell of any number of undecided keys.
  const decided = `select distinct file, if(file is null, null, position) as position from (${contests}) contests`;
  const places = await readPlaces(session, query(session.cluster ? decided : contests, views));
  return Number.isNaN(places.files[0]) ? undefined : positionsIn(table, places);
}

function allVersions(
  keys: KeyColumns,
  { arrivals, stored, tombstones }: Rivals,
): { sql: string; views: Record<string, Relation> } {
  const columns = [...keyNames(keys), ...orderingNames(keys)].join(", ");
  const nowhere = "cast(null as int) as file, cast(null as bigint) as position";
  const sources = [`select ${columns}, arrival, deletes, ${nowhere} from arrivals`];
  if (stored) sources.push(`select ${columns}, cast(null as bigint), false, file, position from stored`);
  if (tombstones) {
    // A key that has been stored again since its delete is judged against that row.
    const unstored = stored ? `left anti join stored s on ${sameKey(keys, "t", "s")}` : "";
    sources.push(`
      select ${columns}, cast(null as bigint), true, ${nowhere}
      from tombstones t left semi join arrivals a on ${sameKey(keys, "t", "a")} ${unstored}`);
  }
  return {
    sql: sources.join(" union all "),
    views: { arrivals, ...(stored && { stored }), ...(tombstones && { tombstones }) },
  };
}

/** Each version with its `place`, newest first, and its key's `winner`: an input row's number, or NULL. */
function rankVersions({ keys, operation, incoming }: Merge, rivals: Rivals): Relation {
  const newestFirst = [...orderingNames(keys), "arrival"].map((name) => `${name} desc nulls last`);
  const byKey = `partition by ${keyNames(keys).join(", ")}`;
  const all = allVersions(keys, rivals);
  let versions = all.sql;
  if (incoming.unorderedDeletes && incoming.deleteCount > 0 && keys.ordering.length > 0) {
    // A key's last unordered delete ranks below what arrived after it, and above all else.
    const cut = `max(if(deletes and o0 is null, arrival, null)) over (${byKey})`;
    versions = `select *, ${cut} as cut from (${versions}) uncut`;
    newestFirst.unshift("case when arrival > cut then 0 when arrival = cut then 1 else 2 end");
  }
  const ranking = `${byKey} order by ${[...PRECEDENCE[operation], ...newestFirst].join(", ")}`;
  const sql = `
    select *,
      row_number() over (${ranking}) as place,
      first_value(arrival) over (${ranking} rows between unbounded preceding and unbounded following) as winner,
      count(file) over (${ranking} rows between unbounded preceding and unbounded following) as stored_rows
    from (${versions}) versions`;
  return query(sql, all.views);
}

/** The top-level columns that came with the stored rows, for those of them that go: by default, all. */
function carriedValues({ carried }: IndexSpec, stored: Relation, removed?: Relation): Relation | undefined {
  const whole = new Map(
    [...carried].filter(([, { root, type }]) => root.type === type).map(([alias, { root }]) => [root.name, alias]),
  );
  if (whole.size === 0) return undefined;
  const columns = [...whole].map(([name, alias]) => `s.${alias} as ${backquote(name)}`);
  const all = `select ${columns.join(", ")} from stored s`;
  if (!removed) return query(all, { stored });
  const sql = `${all} left semi join removed r on s.file = r.file and s.position = r.position`;
  return query(sql, { stored, removed });
}

/** A cheap look at the first rows only. */
export async function startsWithRepeats(session: Session, keys: KeyColumns, { batch }: Incoming): Promise<boolean> {
  const first = query(`select ${narrow(keys, "b")} from batch b limit ${FIRST_ROWS}`, { batch: batch.relation });
  const sql = `select count(*) from (select 1 from given group by ${keyNames(keys).join(", ")} having count(*) > 1) repeats`;
  return (await readIntegerColumns(session, query(sql, { given: first })))[0]?.[0] !== 0;
}

async function countEach<Name extends string>(
  session: Session,
  versions: Relation,
  conditions: Record<Name, string>,
): Promise<Record<Name, number>> {
  const counts = Object.values(conditions).map((condition) => `count_if(${condition})`);
  const columns = await readIntegerColumns(session, query(`select ${counts.join(", ")} from versions`, { versions }));
  const entries = Object.keys(conditions).map((name, index) => [name, columns[index]?.[0]]);
  return Object.fromEntries(entries);
}
