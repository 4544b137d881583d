/** What must be true of the side tables after a run: each input row and each attempt is accounted for exactly once. */

import { isDeepStrictEqual } from "node:util";
import { expectOrDrop, Table } from "../../src/index.ts";
import { byId } from "./audit.ts";

export const DROP_RULE = expectOrDrop("in a partition", "p < 2");

async function rowsIn(store) {
  return (await Table.exists(store)) ? (await (await Table.open(store)).snapshot()).toArray() : [];
}

export async function auditSides({ store, audit, rejections }) {
  const errors = (await rowsIn(store.sibling("errors"))).map((row) => ({
    ...row,
    id: Number(row.id),
    p: Number(row.p),
  }));
  const commits = audit.versions.filter(({ record }) => record.report && record.operation !== "restore");
  const writes = commits.filter(({ record }) => record.operation !== "contract");

  let accounted = 0;
  for (const { record, operation } of writes) {
    const held = errors.filter((row) => row.meta_lakegate_instant === record.instant);
    accounted += held.length;
    if (!isDeepStrictEqual(byId(held), byId(operation?.held ?? [])))
      audit.fail(`${operation?.name} has the wrong rows held`);
    if (record.operation === "replay") auditReplay(audit, record, errors);
  }
  if (accounted < errors.length) audit.fail("rows are held for an attempt that never committed");
  for (const { meta_lakegate_replayed_by: by } of errors) {
    if (by && !writes.some(({ record }) => record.instant === by)) audit.fail(`${by} marked a row and never committed`);
  }

  const stats = await rowsIn(store.sibling("stats"));
  const instants = (outcome) =>
    stats.flatMap((row) => (row.meta_lakegate_outcome === outcome ? row.meta_lakegate_instant : [])).sort();
  const all = stats.map((row) => row.meta_lakegate_instant).sort();
  if (new Set(all).size < all.length) audit.fail("an attempt is in the statistics twice");
  if (!isDeepStrictEqual(instants("committed"), writes.map(({ record }) => record.instant).sort())) {
    audit.fail("the statistics and the log disagree on what was committed");
  }
  const rejected = instants("rejected");
  if (rejected.some((instant) => !rejections.has(instant))) audit.fail("a rejection is in the statistics only");
  for (const { name, verb, outcome, report } of audit.operations) {
    const isJudged = verb !== "restore" && ["passed", "rejected"].includes(outcome) && report?.checks.length > 0;
    if (isJudged && !instants(outcome).includes(report.instant)) audit.fail(`${name} is not in the statistics`);
  }
  const detailed = (await rowsIn(store.sibling("stats_detailed"))).filter(({ rule }) => rule === DROP_RULE.name);
  if (!isDeepStrictEqual(detailed.map((row) => row.meta_lakegate_instant).sort(), all)) {
    audit.fail("the detailed statistics and the statistics disagree");
  }
}

/** A replay wrote the rows that it marked and no others, marked each row that it took, and undid no later write. */
function auditReplay(audit, { instant, report }, errors) {
  const marked = errors.filter((row) => row.meta_lakegate_replayed_by === instant);
  if (marked.length !== report.rows.input) audit.fail(`the replay ${instant} took a row that another has marked`);
  const written = marked.filter((row) => row.meta_lakegate_status === "replayed");
  audit.replays.set(report.version, (stored, history) => {
    for (const { id, meta_lakegate_version: heldAt } of written) {
      const rowIn = (rows) => rows.find((row) => row.id === id);
      const isUndone = rowIn(stored) && !isDeepStrictEqual(rowIn(stored), rowIn(history[Number(heldAt) - 1]));
      if (isUndone) audit.fail(`the replay ${instant} overwrote key ${id}, which had changed`);
    }
    const others = stored.filter(({ id }) => !written.some((row) => row.id === id));
    return [...others, ...written.map((row) => ({ ...row, p: 0 }))];
  });
}
