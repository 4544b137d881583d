/** Retyping, renaming, dropping and adding columns. */

import { type KeyColumns, keyColumns } from "../contract/columns.ts";
import { scanTable } from "../dataset/delta-scan.ts";
import { mappingMode } from "../delta/column-mapping.ts";
import { shapeActions } from "../delta/metadata.ts";
import type { Snapshot } from "../delta/snapshot.ts";
import { narrowSchema } from "../keys/key-sql.ts";
import type { Report } from "../plugin/index.ts";
import { formatSchema, formatType } from "../schema/ddl.ts";
import { field, findField } from "../schema/types.ts";
import type { Writer } from "../write/writer.ts";
import { type AlteredShape, alterShape, type ColumnChanges } from "./alter-shape.ts";
import { followColumns, type Lineage, reshapeRows } from "./lineage.ts";
import {
  commitProposal,
  type RevisionOptions,
  revise,
  rewriteFiles,
  type Turn,
  withContract,
  writableSnapshot,
} from "./revision.ts";
import { type RewrittenTombstones, rewriteTombstones } from "./rewrite-tombstones.ts";
import { assertKeysHold } from "./stored-keys.ts";

export interface AlterOptions extends ColumnChanges, RevisionOptions {}

export function alter(writer: Writer, options: AlterOptions): Promise<Report> {
  return revise(writer, "alter", options.signal, async (turn) => {
    const { session, store, terms } = turn;
    const snapshot = writableSnapshot(turn);
    const altered = alterShape(snapshot, options);
    if (shapeActions(snapshot, altered.shape).length === 0) return turn.unchanged;
    const contract = followColumns(terms.contract, snapshot.schema, altered.shape, (old) => altered.kept.get(old));
    const shape = withContract(turn, altered.shape, contract);
    const proposal = { shape, contract, force: options.force };
    if (filesStillFit(snapshot, altered)) return commitProposal(turn, proposal);

    const sourceOf: Lineage = ({ name }) => [...altered.kept].find(([, column]) => column.name === name)?.[0];
    const rows = await reshapeRows(session, scanTable(store, snapshot), shape.schema, sourceOf, { label: "the table" });
    const before = keyColumns(terms.contract, snapshot.schema, snapshot.partitionColumns);
    const after = keyColumns(contract, shape.schema, shape.partitionColumns);
    let tombstones: RewrittenTombstones | undefined;
    if (formatSchema(narrowSchema(before)) !== formatSchema(narrowSchema(after))) {
      await assertKeysHold(session, rows, after, "Different keys become equal in the new type. Delete one of each.");
      tombstones = await retypeTombstones(turn, before, after);
    }
    return commitProposal(turn, {
      ...proposal,
      removed: snapshot.files,
      added: await rewriteFiles(turn, shape, snapshot, rows),
      uploads: tombstones?.uploads ?? [],
      state: { indexes: {}, ...(tombstones && { tombstones: tombstones.files }) },
    });
  });
}

/** Without column mapping a file knows a column by its name, and a dropped one would come back if it were added again. */
function filesStillFit(stored: Snapshot, { shape, kept }: AlteredShape): boolean {
  const mapped = mappingMode(shape) !== "none";
  return stored.schema.every((old) => {
    const column = kept.get(old);
    return column ? formatType(column.type) === formatType(old.type) && (mapped || column.name === old.name) : mapped;
  });
}

function retypeTombstones(turn: Turn, before: KeyColumns, after: KeyColumns): Promise<RewrittenTombstones> {
  const schema = [...narrowSchema(after), field("expires", "long")];
  return rewriteTombstones(turn, turn.head.state.tombstones, before, after, (rows) =>
    reshapeRows(turn.session, rows, schema, ({ name }) => findField(rows.schema, name), {
      label: "the tombstones of deleted keys",
    }),
  );
}
