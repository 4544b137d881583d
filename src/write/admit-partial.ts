/** Row checks for a partial update, which judge each key's merged row. If that is removed, so are the rows it came from. */

import { ROW } from "../dataset/source.ts";
import { query, type Relation } from "../engine/relation.ts";
import { type Change, type CountedRows, SUBJECT } from "./change.ts";
import { columnList, type Incoming, withoutRows } from "./incoming.ts";
import { type Admission, admit, type Prepared } from "./prepare.ts";
import { screen } from "./screen.ts";

export async function admitPartial(
  prepared: Prepared,
  incoming: Incoming,
  merge: (incoming: Incoming) => Promise<Change>,
): Promise<{ admission: Admission; change: Change }> {
  const { judging, keys, shape, unconvertible } = prepared;
  const { session } = judging;
  const loose = await unmergeable(prepared, incoming);
  const trial = await merge(loose ? await withoutRows(session, incoming, keys, loose) : incoming);

  const columns = `${columnList(shape.schema)}, ${ROW}`;
  const pieces: { rows: Relation; sources: Relation }[] = trial.overlaid ? [trial.overlaid] : [];
  let count = trial.written.count;
  if (loose) {
    const rows = await session.hold(
      query(`select ${columns} from loose where not ${incoming.deletes}`, { loose: loose.relation }),
    );
    pieces.push({ rows, sources: query(`select ${ROW}, ${ROW} as ${SUBJECT} from loose`, { loose: loose.relation }) });
    count += rows.rowCount;
  }
  const [first, second] = pieces;
  const both = (name: "rows" | "sources"): Relation | undefined =>
    first && second
      ? query("select * from a union all select * from b", { a: first[name], b: second[name] })
      : first?.[name];
  const rows = both("rows");
  const screening = await screen(prepared, rows && { rows, count, unconvertible, sources: both("sources") });
  const admission = await admit(prepared, incoming, screening);
  const removedMerged = (screening.offenders?.removed.count ?? 0) > (loose?.count ?? 0);
  return { admission, change: removedMerged ? await merge(admission.accepted as Incoming) : trial };
}

/** Rows with a null key or ordering value, or with a value that did not convert. These are judged as they are. */
async function unmergeable(
  { judging, keys, unconvertible }: Prepared,
  incoming: Incoming,
): Promise<CountedRows | undefined> {
  if (!incoming.fault && !unconvertible) return undefined;
  const faults = [...keys.key, ...keys.ordering].map(({ sql }) => `b.${sql} is null`);
  if (unconvertible) faults.push(`b.${ROW} in (select ${ROW} from faults)`);
  const views = { batch: incoming.batch.relation, ...(unconvertible && { faults: unconvertible.rows }) };
  const relation = await judging.session.hold(query(`select * from batch b where ${faults.join(" or ")}`, views));
  return { relation, count: relation.rowCount };
}
