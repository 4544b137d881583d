import type { KeyColumns } from "../contract/columns.ts";
import type { Relation } from "../engine/relation.ts";
import type { Upload } from "../store/store.ts";
import type { TombstoneFile } from "../timeline/record.ts";
import { liveTombstones, writeTombstones } from "../write/tombstones.ts";
import type { Turn } from "./revision.ts";

export interface RewrittenTombstones {
  readonly files: readonly TombstoneFile[];
  readonly uploads: readonly Upload[];
}

/** Stages new files in place of these tombstone files. `change` is given their live rows, with `expires`. */
export async function rewriteTombstones(
  { writer, store, session, instant }: Turn,
  files: readonly TombstoneFile[],
  before: KeyColumns,
  after: KeyColumns,
  change: (rows: Relation) => Relation | Promise<Relation>,
): Promise<RewrittenTombstones> {
  const live = liveTombstones({ store, keys: before, files, now: writer.timeline.clock.now() });
  if (!live) return { files: [], uploads: [] };
  const relation = await session.hold(await change(live));
  const expires = Math.max(...files.map((file) => file.expires));
  return writeTombstones(session, after, { relation, count: relation.rowCount }, expires, await instant.newFiles());
}
