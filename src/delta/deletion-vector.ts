/** Reading and extending the sets of deleted rows that go with data files. */

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import type * as Roaring from "roaring-wasm";
import { pacer } from "../engine/pace.ts";
import { LakegateError } from "../errors.ts";
import { mapConcurrently } from "../store/concurrency.ts";
import type { CallOptions, Store } from "../store/store.ts";
import type { AddFile, DeletionVector } from "./actions.ts";
import {
  bitmapIn,
  damagedVector,
  decodeVectorName,
  decodeZ85,
  encodeVectorName,
  FILE_HEADER,
  FRAME_BYTES,
  frameBitmap,
  unframe,
} from "./deletion-vector-format.ts";
import { storePath } from "./paths.ts";
import { loosenedStats, storedRowCount } from "./stats.ts";

export interface VectorOptions extends CallOptions {
  /** Local paths, by store path, of files that are staged and not in the store yet. */
  readonly local?: ReadonlyMap<string, string> | undefined;
}

export interface Deletion {
  readonly file: AddFile;
  /** Counted from 0 in the whole file, in any order. */
  readonly positions: Uint32Array;
}

export interface ExtendedVectors {
  /** The new vectors, for the caller to store. Absent if there are none. */
  readonly file?: { readonly path: string; readonly bytes: Uint8Array };
  /** One for each file that loses a row. `after` is undefined if it has none left. */
  readonly changes: { readonly before: AddFile; readonly after: AddFile | undefined }[];
}

/** How many vectors to ask a store for at once. */
export const VECTOR_CONCURRENCY = 64;
const ENTRY_OVERHEAD = 400;

/** Stored vectors never change. They are kept compressed, which is the cheap form to extend, and as positions. */
const bitmaps = boundedCache<Uint8Array>(64 * 2 ** 20);
const positionLists = boundedCache<Uint32Array>(64 * 2 ** 20);
/** For each data file, the key of the vector that was last extended. */
const lastExtended = new LRUCache<string, string>({ max: 10_000 });

/** The positions of a file's deleted rows, ascending. The array is shared: do not change it. */
export async function readDeletedRows(store: Store, add: AddFile, options: VectorOptions = {}): Promise<Uint32Array> {
  if (!add.deletionVector) return new Uint32Array();
  const key = cacheKey(store, add.deletionVector);
  let positions = positionLists.get(key);
  if (!positions) {
    positions = await withBitmap(add, await loadBitmap(store, add, options), (bitmap) => bitmap.toUint32Array());
    if (!ascends(positions)) throw damagedVector(add.path, "its rows are out of order");
    positionLists.set(key, positions);
  }
  return positions;
}

/** The bitmap's library takes this on trust, and searches for a row rely on it. */
function ascends(positions: Uint32Array): boolean {
  for (let at = 1; at < positions.length; at++) {
    if ((positions[at - 1] as number) >= (positions[at] as number)) return false;
  }
  return true;
}

/** Fetches vectors that may soon be needed, if one round trip will do it. A failure shows when one of them is. */
export async function readVectorsAhead(store: Store, files: readonly AddFile[], options: CallOptions): Promise<void> {
  const unread = files.filter(({ deletionVector: vector }) => vector && !bitmaps.has(cacheKey(store, vector)));
  if (unread.length > VECTOR_CONCURRENCY) return;
  await Promise.allSettled(unread.map((file) => loadBitmap(store, file, options)));
}

/** Deletes more rows, from each file at most once. `uuid` names the file of new vectors, and must be fresh. */
export async function extendDeletionVectors(
  store: Store,
  deletions: readonly Deletion[],
  uuid: string,
  options: VectorOptions = {},
): Promise<ExtendedVectors> {
  const loaded = await mapConcurrently(deletions, VECTOR_CONCURRENCY, async (deletion) => ({
    ...deletion,
    stored: await loadBitmap(store, deletion.file, options),
    rowCount: storedRowCount(deletion.file) ?? (await readRowCount(store, deletion.file, options)),
  }));
  const name = encodeVectorName(uuid);
  const frames = [FILE_HEADER];
  const changes: ExtendedVectors["changes"] = [];
  let offset = FILE_HEADER.length;
  const pace = pacer();
  for (const { file, positions, stored, rowCount } of loaded) {
    await pace();
    const { bytes, cardinality } = await withBitmap(file, stored, (bitmap) => {
      addRows(bitmap, positions);
      if (!bitmap.isEmpty && bitmap.maximum() >= rowCount) {
        throw new LakegateError("corrupt", `A row to delete lies past the end of ${file.path}, of ${rowCount} rows.`);
      }
      bitmap.runOptimize();
      return { bytes: bitmap.serialize("portable"), cardinality: bitmap.size };
    });
    if (cardinality === (file.deletionVector?.cardinality ?? 0)) continue;
    if (cardinality === rowCount) {
      changes.push({ before: file, after: undefined });
      continue;
    }
    const frame = frameBitmap(bytes);
    const sizeInBytes = frame.length - FRAME_BYTES;
    const deletionVector: DeletionVector = { storageType: "u", pathOrInlineDv: name, offset, sizeInBytes, cardinality };
    bitmaps.set(cacheKey(store, deletionVector), bytes);
    retire(store, file);
    const stats = loosenedStats(file, rowCount);
    changes.push({ before: file, after: { ...file, dataChange: true, stats, deletionVector } });
    frames.push(frame);
    offset += frame.length;
  }
  if (offset === FILE_HEADER.length) return { changes };
  return { file: { path: decodeVectorName(name, uuid), bytes: Buffer.concat(frames) }, changes };
}

/** The store path of the file that holds a data file's vector. Undefined if it has none, or has it in the log. */
export function deletionVectorPath(
  file: Pick<AddFile, "path" | "deletionVector">,
  location: string,
): string | undefined {
  const vector = file.deletionVector;
  if (!vector || vector.storageType === "i") return undefined;
  if (vector.storageType === "p") return storePath(vector.pathOrInlineDv, location);
  if (vector.storageType !== "u") throw damagedVector(file.path, "its storage type is unknown");
  return storePath(encodeURI(decodeVectorName(vector.pathOrInlineDv, file.path)), location);
}

async function loadBitmap(store: Store, add: AddFile, options: VectorOptions): Promise<Uint8Array | undefined> {
  if (!add.deletionVector) return undefined;
  const key = cacheKey(store, add.deletionVector);
  const cached = bitmaps.get(key);
  if (cached) return cached;
  const found = bitmapIn(await fetchVector(store, add, add.deletionVector, options), add.path);
  // A copy, so that the cache does not keep alive a larger buffer than it counts.
  const bitmap = found && new Uint8Array(found);
  bitmaps.set(key, bitmap);
  return bitmap;
}

/** A vector's bytes, past the cache. */
export async function fetchVector(
  store: Store,
  add: AddFile,
  { pathOrInlineDv, sizeInBytes, offset = FILE_HEADER.length }: DeletionVector,
  { local, signal }: VectorOptions,
): Promise<Buffer> {
  const path = deletionVectorPath(add, store.location);
  if (path === undefined) return decodeZ85(pathOrInlineDv, add.path).subarray(0, sizeInBytes);
  const range = { start: offset, end: offset + sizeInBytes + FRAME_BYTES };
  const staged = local?.get(path);
  const frame = staged
    ? (await readFile(staged, { signal })).subarray(range.start, range.end)
    : await store.get(path, { range, signal });
  if (!frame) throw damagedVector(add.path, `${path} is missing from ${store.location}`);
  return unframe(frame, sizeInBytes, add.path);
}

/** Adding rows one by one to a bitmap's runs would move the later ones each time. */
function addRows(bitmap: Roaring.RoaringBitmap32, positions: Uint32Array): void {
  const added = new (bitmap.constructor as typeof Roaring.RoaringBitmap32)();
  try {
    added.addMany(positions);
    bitmap.orInPlace(added);
  } finally {
    added.dispose();
  }
}

/** Lends a file's bitmap, which lives in WebAssembly memory that the garbage collector does not free promptly. */
async function withBitmap<Result>(
  add: AddFile,
  bytes: Uint8Array | undefined,
  work: (bitmap: Roaring.RoaringBitmap32) => Result,
): Promise<Result> {
  const bitmap = new (await roaring())();
  try {
    try {
      if (bytes) bitmap.deserialize(bytes, "portable");
    } catch (error) {
      throw damagedVector(add.path, "it is not a roaring bitmap", error);
    }
    if (bitmap.size !== (add.deletionVector?.cardinality ?? 0)) {
      throw damagedVector(add.path, "it does not hold as many rows as the log says");
    }
    if (bitmap.size > (storedRowCount(add) ?? bitmap.size)) {
      throw damagedVector(add.path, "it holds more rows than the file");
    }
    return work(bitmap);
  } finally {
    bitmap.dispose();
  }
}

let library: Promise<typeof Roaring.RoaringBitmap32> | undefined;

function roaring(): Promise<typeof Roaring.RoaringBitmap32> {
  if (!library) {
    // It is CommonJS, which `import` would first search for its exports.
    const loaded = createRequire(import.meta.url)("roaring-wasm") as typeof Roaring;
    library = loaded.roaringLibraryInitialize().then(() => loaded.RoaringBitmap32);
  }
  return library;
}

/** A file with a vector must state its number of rows, which another writer may have left out of the log. */
async function readRowCount(store: Store, add: AddFile, { signal }: CallOptions): Promise<number> {
  const { parquetMetadataAsync } = await import("hyparquet");
  const path = storePath(add.path, store.location);
  const slice = async (start: number, end = add.size): Promise<ArrayBuffer> => {
    const bytes = await store.get(path, { range: { start, end }, signal });
    if (!bytes) throw new LakegateError("corrupt", `The data file ${path} is missing from ${store.location}.`);
    return new Uint8Array(bytes).buffer;
  };
  return Number((await parquetMetadataAsync({ byteLength: add.size, slice })).num_rows);
}

/** The vector that was just extended is read until its write is published. The one before it is not read again. */
function retire(store: Store, { path, deletionVector }: AddFile): void {
  if (!deletionVector) return;
  const [file, key] = [`${store.location}\0${path}`, cacheKey(store, deletionVector)];
  const older = lastExtended.get(file);
  if (older !== undefined && older !== key) for (const cache of [bitmaps, positionLists]) cache.delete(older);
  lastExtended.set(file, key);
}

function cacheKey(store: Store, { storageType, pathOrInlineDv, offset, cardinality }: DeletionVector): string {
  return `${store.location}\0${storageType}${pathOrInlineDv}@${offset}#${cardinality}`;
}

function boundedCache<Value extends ArrayBufferView>(maxSize: number): LRUCache<string, Value> {
  return new LRUCache({ maxSize, sizeCalculation: (value, key) => value.byteLength + key.length + ENTRY_OVERHEAD });
}
