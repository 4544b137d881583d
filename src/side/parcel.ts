/** A parcel holds what one attempt owes the side tables, from before its commit until they have it. */

import { writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { scanTable } from "../dataset/delta-scan.ts";
import { createTable } from "../delta/metadata.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import type { Schema } from "../schema/types.ts";
import { onDisk } from "../store/disk.ts";
import type { Store, StoredFile, Upload } from "../store/store.ts";
import { fileId } from "../timeline/ids.ts";
import type { FileSet } from "../timeline/instant.ts";
import { OUTBOX_FOLDER } from "../timeline/paths.ts";
import { decodeDocument, encodeDocument, type InstantRecord } from "../timeline/record.ts";
import type { CountedRows } from "../write/change.ts";
import { writeDataFiles } from "../write/data-files.ts";
import type { Holding } from "./error-rows.ts";
import type { Place } from "./places.ts";
import type { Statistics } from "./statistics.ts";

export interface Manifest {
  /** The parcel's files have held rows or, with no `holding`, a replay's marks. */
  readonly errors?: { readonly place: Place; readonly holding?: Holding } | undefined;
  readonly statistics?: { readonly place: Place; readonly rows: Statistics } | undefined;
  /** A rejected attempt's record on the timeline. */
  readonly rejection?: InstantRecord | undefined;
}

/** A parcel as a listing shows it. */
export interface Parcel {
  readonly id: string;
  readonly instant: string;
  /** The version whose commit it depends on. Undefined for an attempt that made none. */
  readonly version: number | undefined;
  /** Absent while it is being uploaded. */
  readonly manifest: string | undefined;
  readonly files: readonly StoredFile[];
}

const NAME = /^(?:v(\d+)|final)-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(\.json|-[\w-]+\.parquet)$/;

export async function listParcels(store: Store, signal: AbortSignal | undefined): Promise<Parcel[]> {
  const parcels = new Map<string, Parcel>();
  for (const file of await store.list(OUTBOX_FOLDER, { signal })) {
    const [, digits, id, ending] = NAME.exec(posix.basename(file.path)) ?? [];
    if (id === undefined) continue;
    const version = digits === undefined ? undefined : Number(digits);
    const parcel = parcels.get(id) ?? { id, instant: fileId(id, 0), version, manifest: undefined, files: [] };
    parcels.set(id, {
      ...parcel,
      ...(ending === ".json" ? { manifest: file.path } : { files: [...parcel.files, file] }),
    });
  }
  return [...parcels.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

export async function stageParcel(
  session: Session,
  { id, folder, time }: FileSet,
  version: number,
  manifest: Manifest,
  rows: CountedRows | undefined,
): Promise<Upload[]> {
  const prefix = `v${version}-${id}`;
  const localPath = join(folder, `${prefix}.json`);
  const options = { folder, prefix, rowCount: rows?.count ?? 0, modificationTime: time, dataChange: true };
  const [files] = await Promise.all([
    rows ? writeDataFiles(session, rows.relation, shapeFor(rows.relation.schema), options) : [],
    onDisk(`write ${localPath}`, () => writeFile(localPath, encodeDocument(manifest))),
  ]);
  return [
    ...files.map(({ add, localPath }) => ({ path: `${OUTBOX_FOLDER}/${add.path}`, localPath })),
    { path: `${OUTBOX_FOLDER}/${prefix}.json`, localPath },
  ];
}

/** Stores the parcel of an attempt that makes no commit. It is due at once. */
export function putFinalParcel(store: Store, instant: string, manifest: Manifest): Promise<void> {
  return store.put(`${OUTBOX_FOLDER}/final-${instant}.json`, encodeDocument(manifest));
}

/** Undefined if the parcel has been delivered. */
export async function readManifest(
  store: Store,
  { manifest }: Parcel,
  signal: AbortSignal | undefined,
): Promise<Manifest | undefined> {
  const bytes = manifest === undefined ? undefined : await store.get(manifest, { signal });
  return bytes && decodeDocument<Manifest>(bytes, manifest as string);
}

export function parcelRows(store: Store, { files }: Parcel, schema: Schema): Relation {
  const adds = files.map(({ path, size }) => ({
    path,
    size,
    partitionValues: {},
    modificationTime: 0,
    dataChange: true,
  }));
  return scanTable(store, { ...shapeFor(schema), files: adds });
}

/** The manifest goes last, so that while any of a parcel is left, someone comes back for it. */
export async function deleteParcel(
  store: Store,
  { manifest, files }: Parcel,
  signal: AbortSignal | undefined,
): Promise<void> {
  if (files.length > 0)
    await store.delete(
      files.map(({ path }) => path),
      { signal },
    );
  if (manifest) await store.delete([manifest], { signal });
}

function shapeFor(schema: Schema): TableShape {
  const nullable = schema.map((column) => ({ ...column, nullable: true }));
  return createTable({ id: "parcel", schema: nullable, guarded: false, deletionVectors: false, createdTime: 0 });
}
