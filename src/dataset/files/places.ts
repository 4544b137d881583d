/** Files and folders, on a local disk or on S3, behind one shape. */

import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { LakegateError, messageOf } from "../../errors.ts";
import { isS3, openStore, type StoreOptions } from "../../store/open.ts";
import type { S3Store } from "../../store/s3/store.ts";
import type { CallOptions, Store } from "../../store/store.ts";

export interface Place {
  /** As a user would name it. */
  readonly path: string;
  /** Only a folder has this. It gives what the folder holds, by name. */
  readonly entries?: () => Promise<Entry[]>;
  /** Only a file on S3 has this. */
  readonly download?: (localPath: string, options: CallOptions) => Promise<void>;
}

type Entry = readonly [name: string, place: Place];

export async function placeAt(location: string, options: StoreOptions & CallOptions): Promise<Place> {
  if (isS3(location)) return placeOnS3(location, options);
  const path = /^[a-z][a-z\d+.-]+:\/\/|^file:/i.test(location) ? (await openStore(location)).location : location;
  return localPlace(path, await stat(path).catch((error) => failToRead(path, error)));
}

function localPlace(path: string, found: { isDirectory(): boolean }): Place {
  if (!found.isDirectory()) return { path };
  const entries = async (): Promise<Entry[]> => {
    const inside: Entry[] = [];
    for (const entry of await readdir(path, { withFileTypes: true }).catch((error) => failToRead(path, error))) {
      const child = join(path, entry.name);
      const target = entry.isSymbolicLink() ? await stat(child).catch((error) => failToRead(child, error)) : entry;
      inside.push([entry.name, localPlace(child, target)]);
    }
    return inside;
  };
  return { path, entries };
}

/** S3 has no folders: a location is one if it names no object and some keys lie under it. */
async function placeOnS3(location: string, { s3, signal }: StoreOptions & CallOptions): Promise<Place> {
  const { S3Store } = await import("../../store/s3/store.ts");
  const store = new S3Store(location, s3);
  const [, parentUrl, name] = /^(s3a?:\/\/.+)\/([^/]+)$/is.exec(location) ?? [];
  if (parentUrl !== undefined && name !== undefined) {
    const parent = new S3Store(parentUrl, s3);
    if (await parent.get(name, { range: { start: 0, end: 1 }, signal })) return listedFile(parent, name);
  }
  const keys = (await store.list("", { recursive: true, signal })).map(({ path }) => path);
  if (keys.length === 0) throw notFound(store.location);
  return listedFolder(store, "", keys);
}

function listedFile(store: Store, key: string): Place {
  const path = `${store.location}/${key}`;
  if (!isS3(store.location)) return { path };
  return { path, download: (localPath, options) => (store as S3Store).download(key, localPath, options) };
}

export function listedFolder(store: Store, prefix: string, keys: readonly string[]): Place {
  const entries = async (): Promise<Entry[]> => {
    // A subfolder's name keeps its slash until the end, because an object may have the same name.
    const groups = new Map<string, string[]>();
    for (const key of keys) {
      const name = key.slice(prefix.length, key.indexOf("/", prefix.length) + 1 || undefined);
      const group = groups.get(name);
      if (group) group.push(key);
      else groups.set(name, [key]);
    }
    return Array.from(
      groups,
      ([name, inside]): Entry =>
        name.endsWith("/")
          ? [name.slice(0, -1), listedFolder(store, prefix + name, inside)]
          : [name, listedFile(store, prefix + name)],
    );
  };
  return { path: `${store.location}/${prefix}`.slice(0, -1), entries };
}

export function failToRead(path: string, error: unknown): never {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") throw notFound(path);
  throw new LakegateError(code === "EACCES" ? "invalid" : "system", `Cannot read ${path}: ${messageOf(error)}`, {
    cause: error,
  });
}

function notFound(path: string): LakegateError {
  const hint = /[*?]/.test(path) ? "Patterns are not expanded: give the folder, or each file." : "Check the path.";
  return new LakegateError("not-found", `There is no file or folder ${path}. ${hint}`);
}
