/**
 * Usually every incoming row wins its key. Betting on that, their files can be written and indexed before the merge has
 * said so: beside it for most batches, and in place of its search for repeated keys for a first load.
 */

import { usesDeletionVectors } from "../delta/protocol.ts";
import type { HeldEntries } from "../keys/build-run.ts";
import type { EntrySorter } from "../keys/entry-sorter.ts";
import type { IndexedTable } from "../keys/find-rows.ts";
import type { Instant } from "../timeline/instant.ts";
import type { Change } from "./change.ts";
import { writeDataFiles } from "./data-files.ts";
import { rowsToStore } from "./incoming.ts";
import { indexingOf, type RefreshedIndexes, refreshIndexes } from "./indexing.ts";
import { startsWithRepeats } from "./merge.ts";
import type { Attempt, Prepared } from "./prepare.ts";
import type { DataFiles } from "./stage.ts";

/** No promise rejects. What went wrong will go wrong again on the ordinary path, if it matters. */
export interface HeadStart {
  readonly files: Promise<DataFiles | undefined>;
  readonly indexed: Promise<RefreshedIndexes | undefined>;
  /** The key index's entries for all the incoming rows, if making their files gathers them. */
  readonly entries: Promise<EntrySorter | undefined> | undefined;
  /** For a first load, whether the index shows that no key is given twice. */
  readonly keysAreDistinct: boolean;
  /** Whether the files hold exactly what the merge writes. */
  fits(change: Change): boolean;
}

/** A larger batch keeps every core busy as it is, so that a lost bet costs more than a won one saves. */
const MOST_ROWS_BESIDE_MERGE = 250_000;
/** A larger batch is first looked over for a repeated key, with which the bet would be lost. */
const MOST_ROWS_UNSEEN = 30_000;

export async function takeHeadStart(
  { session, request }: Attempt,
  instant: Instant,
  { contract, keys, admission }: Prepared,
  source: IndexedTable,
): Promise<HeadStart | undefined> {
  const { table } = source;
  const incoming = admission?.accepted;
  const adds = (request.operation === "upsert" || request.operation === "insert") && !request.replay;
  if (!incoming || !adds || keys.key.length === 0 || !usesDeletionVectors(table) || session.cluster) return undefined;
  const rows = rowsToStore(incoming, table.schema);
  const isLoad = rows.count > MOST_ROWS_BESIDE_MERGE;
  if (rows.count === 0) return undefined;
  if (isLoad && table.files.length > 0) return undefined;
  if (rows.count > MOST_ROWS_UNSEEN && (await startsWithRepeats(session, keys, incoming))) return undefined;

  const { key, stored } = indexingOf(contract, table);
  const newFiles = await instant.newFiles();
  const { id, folder, time } = newFiles;
  let onEntries: (sorters?: HeldEntries["sorters"]) => void = () => {};
  const sorters = new Promise<HeldEntries["sorters"] | undefined>((resolve) => {
    onEntries = resolve;
  });
  const files = writeDataFiles(session, rows.relation, table, {
    folder,
    prefix: `part-${id}`,
    rowCount: rows.count,
    modificationTime: time,
    dataChange: true,
    indexes: stored,
    onEntries,
  }).finally(onEntries);
  const indexed = files
    .then((written) => {
      const after = { ...table, files: [...table.files, ...written.map(({ add }) => add)] };
      const local = new Map(written.map(({ add, localPath }) => [add.path, localPath]));
      return refreshIndexes(session, { ...source, table: after }, contract, newFiles, local, written);
    })
    .catch(() => undefined);
  return {
    entries: incoming.deleteCount === 0 ? sorters.then((made) => key && made?.get(key.signature)) : undefined,
    files: files.catch(() => undefined),
    indexed,
    keysAreDistinct: isLoad && (await indexed)?.mayRepeatKeys === false,
    fits: ({ written }) => written.count === rows.count,
  };
}
