import { scanTable } from "../dataset/delta-scan.ts";
import { readInteger } from "../engine/duckdb/rows.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { query, type Relation } from "../engine/relation.ts";
import { coverageOf, rowsIn } from "./coverage.ts";
import type { IndexedTable } from "./find-rows.ts";
import { type IndexSpec, indexedValuesAndPlace } from "./index-spec.ts";
import { lookUp } from "./look-up.ts";
import { forgetRun, markDamaged, readRun } from "./run.ts";

/** Looks every live row up, and says where the answers differ from the data. `specs` is `indexingOf(…).stored`. */
export async function verifyIndexes(
  session: Session,
  source: IndexedTable,
  specs: readonly IndexSpec[],
): Promise<string[]> {
  const problems: string[] = [];
  for (const spec of specs) problems.push(...(await verifyIndex(session, source, spec)));
  return problems;
}

async function verifyIndex(
  session: Session,
  { store, table, indexes }: IndexedTable,
  spec: IndexSpec,
): Promise<string[]> {
  const runFiles = indexes[spec.signature] ?? [];
  const problems: string[] = [];
  for (const file of runFiles) {
    // What this process holds in memory says nothing about the file.
    forgetRun(store, file);
    if (await readRun(store, file, session.signal)) continue;
    markDamaged(store, file);
    problems.push(`The index file ${file.path} is missing or damaged. The next write makes it again.`);
  }
  const { runs } = await coverageOf(store, table.files, runFiles, session.signal);
  if (runs.length === 0) return problems;

  const covered = scanTable(store, table, { positions: true, files: new Set(runs.flatMap(({ files }) => files)) });
  const indexable = spec.columns.slice(0, spec.required).map(({ sql }) => `t.${sql} is not null`);
  const actual = query(`select ${indexedValuesAndPlace(spec, "t")} from covered t where ${indexable.join(" and ")}`, {
    covered,
  });
  const names = spec.columns.map(({ name }) => name).join(", ");
  const count = rowsIn(runs.flatMap(({ files }) => files));
  const search = (relation: Relation) =>
    lookUp(session, { store, files: table.files, spec, runs }, { relation, count });
  const keys = spec.columns.map((_, index) => `k${index}`).join(", ");
  // A value that is in a great many rows is too much to sort, which is no sign of damage.
  const looked = (await search(actual)) ?? (await search(query(`select distinct ${keys} from actual`, { actual })));
  if (!looked)
    return [...problems, `An index file on ${names} is damaged. The next write that meets it makes it again.`];
  const found = looked.rows ?? query("select * from actual where false", { actual });
  // One grouping does the work of EXCEPT ALL in both directions, in a fraction of the time.
  const sql = `
    select coalesce(sum(abs(surplus)), 0) from (
      select sum(side) as surplus from (select *, 1 as side from actual union all select *, -1 from found) entries
      group by ${actual.schema.map(({ name }) => name).join(", ")}
    ) compared`;
  const differences = await readInteger(session, query(sql, { actual, found }));
  return differences ? [...problems, `The index on ${names} and the data differ in ${differences} rows.`] : problems;
}
