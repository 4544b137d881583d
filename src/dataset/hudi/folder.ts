import { realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { LakegateError } from "../../errors.ts";
import { mapConcurrently } from "../../store/concurrency.ts";
import { DISK_CONCURRENCY, onDisk, unlessMissing } from "../../store/disk.ts";
import { LocalStore } from "../../store/local.ts";
import { checkPath } from "../../store/paths.ts";
import type { Store } from "../../store/store.ts";
import { damaged } from "./errors.ts";

/** A table that came in an archive can hold links, and must not make us read where they lead. */
export async function assertInside(store: Store, paths: readonly string[]): Promise<void> {
  if (!(store instanceof LocalStore)) return;
  const find = (path: string) => onDisk(`find ${path}`, () => unlessMissing(realpath(path)));
  const root = join((await find(store.location)) ?? store.location, sep);
  await mapConcurrently(paths, DISK_CONCURRENCY, async (path) => {
    const link = join(store.location, checkPath(path));
    if ((await find(link))?.startsWith(root) !== false) return;
    throw new LakegateError("invalid", `${link} leads out of the table by a symbolic link. Put a copy in its place.`);
  });
}

export async function readWhole(store: Store, path: string, signal: AbortSignal | undefined): Promise<Buffer> {
  await assertInside(store, [path]);
  const bytes = await store.get(path, { signal });
  if (!bytes) throw damaged(path, "is missing");
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
